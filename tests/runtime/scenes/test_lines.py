"""A mistake in a scene is told with its line. In these scenes, that is the one marked with # here."""

import json
import sys

import pytest

import jostle
from support import call_jostle

OTHER = '[[objects]]\nname = "crate"\nshape.type = "cube"\nbody.mass = 1\n'
CASES = {
    "a dotted key": {"main.toml": OTHER + '[[objects]]\nname = "crate"\nshape.type = "cube"\nbody.mass = -1 # here'},
    "under a header": {"main.toml": OTHER + "[objects.collider]\ntrigger = true\nfriction = -1 # here"},
    "another spelling": {"main.toml": OTHER + "[objects.Collider]\ntrigger = true\nsubGroupId = -1 # here"},
    "an unknown key": {"main.toml": OTHER + "colour = 1 # here"},
    "a missing field": {"main.toml": OTHER + "[[objects]]\nid = 'j'\n[objects.joint] # here\ntype = 'hinge'"},
    "an entry of a list": {"main.toml": OTHER + "tags = [\n'a',\n5, # here\n'b']"},
    "an inline child": {"main.toml": OTHER + "children = [\n{},\n{ position = 'up' }, # here\n{}]"},
    "a child's header": {"main.toml": OTHER + "[[objects.children]]\n[[objects.children]]\nscale = 0 # here"},
    "after a long text": {"main.toml": OTHER + "script.source = '''\n--[[objects]]\n\n'''\nscale = 0 # here"},
    "a setting": {"main.toml": "[physics]\nrate = 30\ngravity = 'down' # here"},
    "an action": {"main.toml": "[actions]\nrun = ['a']\njump = ['spaec'] # here"},
    "an unnamed object's link": {"main.toml": OTHER * 3 + "[[objects]]\n\ncamera.target = 'nobody' # here"},
    "a repeated id": {"main.toml": "[[objects]]\nid = 'a'\n[[objects]]\n\nid = 'a' # here"},
    "a prefab": {"main.toml": "[prefabs.a]\nscale = 1\n[prefabs.b]\nname = 'b'\nscale = 0 # here"},
    "a prefab's file": {"main.toml": "prefabs.a = 'a.toml'", "a.toml": "name = 'a'\n\nscale = 0 # here"},
    "a prefab's child": {"main.toml": "prefabs.a = 'a.toml'", "a.toml": "[[children]]\n\nscale = 0 # here"},
    "an included file": {"main.toml": "include = 'a.toml'\n" + OTHER, "a.toml": OTHER + "scale = 0 # here"},
    "an override": {
        "main.toml": "include = 'a.toml'\n[[objects]]\nid = 'a'\nscale = 0 # here",
        "a.toml": OTHER + "[[objects]]\nid = 'a'\nscale = 1",
    },
    "a link under an override": {
        "main.toml": "include = 'a.toml'\n[[objects]]\nid = 'a'\nscale = 2",
        "a.toml": OTHER + "[[objects]]\nid = 'a'\ncamera.target = 'nobody' # here",
    },
    "a missing image": {"main.toml": OTHER + "[[objects]]\n\nsprite.image = 'gone.png' # here"},
    "a missing font": {"main.toml": OTHER + "[[objects]]\ntext.font = 'gone.ttf' # here"},
    "a missing texture": {"main.toml": OTHER + "material.glow = 1\nmaterial.texture = 'gone.png' # here"},
    "a missing icon": {"main.toml": "[window]\ntitle = 'a'\nicon = 'gone.png' # here"},
    "an included sky": {
        "main.toml": "include = 'a.toml'\nenvironment.ambient = '#888888'",
        "a.toml": "\nenvironment.sky = 'gone.png' # here",
    },
    "an inline script": {"main.toml": OTHER + "script.source = 'if' # here"},
    "an inline module": {"main.toml": OTHER + "script.source = 'require \"gone\"' # here"},
    "an inline sound": {"main.toml": OTHER + "script.source = 'audio.play(\"gone.wav\")' # here"},
    "inline data": {"main.toml": OTHER + "script.source = 'game.readData(\"gone.txt\")' # here"},
    "a script's sound": {
        "main.toml": OTHER + "script = 'a.lua'",
        "a.lua": "\naudio.play('gone.wav') -- # here\naudio.play('gone.wav')",
    },
    "a sound in properties": {
        "main.toml": OTHER + "script.source = ''\nscript.properties.tune = 'a.wav' # here",
        "a.wav": "no sound",
    },
    "a refused count of dimensions": {"main.toml": "[physics]\ngravity = [0, -9]\ndimensions = '2D' # here"},
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("files", CASES.values(), ids=CASES)
def test_a_problem_names_its_line(tmp_path, files, newline):
    for name, text in files.items():
        (tmp_path / name).write_text(text, newline=newline)
    name, text = next(each for each in files.items() if "# here" in each[1])
    line = text.partition("# here")[0].count("\n") + 1
    checked = call_jostle("check", tmp_path)
    problem, count = (checked.stderr + checked.stdout).splitlines()
    assert problem.startswith(f"{name}, line {line}: ") and count == "1 problem in main.toml."


def test_json_has_lines_too(tmp_path):
    text = json.dumps({"objects": [{"scale": 1}, {"id": "b", "scale": 0}]}, indent=1)
    (tmp_path / "main.json").write_text(text)
    line = text.splitlines().index('   "scale": 0') + 1
    with pytest.raises(jostle.SceneError, match=f"main.json, line {line}: "):
        jostle.Game.load(tmp_path / "main.json")


def test_a_warning_names_the_line_of_its_object(tmp_path):
    (tmp_path / "main.toml").write_text(OTHER + "[[objects]]\nbody = {}")
    with jostle.Game.load(tmp_path) as game:
        assert game.report()["warnings"][0].startswith('main.toml, line 5: object "object" has a body but no shape')


@pytest.mark.parametrize(
    ("path", "remedy"),
    [
        ("jump.lua", 'The game\'s folder has "scripts/jump.lua".'),
        ("scripts/twice.lua", 'The game\'s folder has "scripts/twice.lua.txt".'),
        ("scripts\\twice.lua", "A backslash in it was read as an escape."),
        pytest.param(
            "C:/Users/me/run.lua", "outside the game's folder" if sys.platform == "win32" else "It names a drive."
        ),
    ],
)
def test_a_missing_file_is_looked_for(tmp_path, path, remedy):
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts" / "jump.lua").touch()
    (tmp_path / "scripts" / "twice.lua.txt").touch()
    (tmp_path / "main.toml").write_text(f'[[objects]]\nscript = "{path}"')
    with pytest.raises(jostle.SceneError) as caught:
        jostle.Game.load(tmp_path)
    assert remedy in str(caught.value)


def test_a_scripts_missing_file_is_named_in_the_folder_that_exists(tmp_path):
    for folder in ("scripts", "data"):
        (tmp_path / folder).mkdir()
    (tmp_path / "data" / "waves.txt").touch()
    (tmp_path / "scripts" / "a.lua").write_text('game.readData("data/wavs.txt")')
    (tmp_path / "main.toml").write_text('[[objects]]\nscript = "scripts/a.lua"')
    checked = call_jostle("check", tmp_path)
    assert 'The file "data/wavs.txt" does not exist. Did you mean "waves.txt"?' in checked.stderr + checked.stdout


def test_a_missing_icon_fails_the_check_and_the_game_goes_on(tmp_path):
    (tmp_path / "main.toml").write_text('window.icon = "gone.png"')
    checked = call_jostle("check", tmp_path)
    assert checked.returncode == 2 and 'window.icon. The file "gone.png" does not exist' in checked.stderr
    assert call_jostle("run", tmp_path, "--headless", "--steps", 1).returncode == 0


def test_a_missing_texture_is_a_warning_in_play_but_may_not_leave_the_folder(tmp_path):
    (tmp_path / "main.toml").write_text(OTHER + "material.texture = 'gone.png'")
    with jostle.Game.load(tmp_path) as game:
        game.step(2)
        (warning,) = game.report()["warnings"]
    assert all(words in warning for words in ('"crate"', '"gone.png"', "Check the path"))
    (tmp_path / "main.toml").write_text(OTHER + "material.texture = '../gone.png'")
    with pytest.raises(jostle.SceneError, match="outside the game's folder"):
        jostle.Game.load(tmp_path)
