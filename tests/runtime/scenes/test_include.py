"""Scenes that include other files."""

import pytest

import jostle
from jostle.components import Body, JostleError, Material, Script
from jostle.runtime.reload.reloader import Reloader
from jostle.runtime.scenes.editing import SceneFile
from jostle.runtime.window.editor import Editor
from support import call_jostle

COMMON = """name = "Common"
physics = { gravity = [0, -20, 0], rate = 120 }
actions = { jump = ["space"], fire = ["x"] }
prefabs.coin = { shape = { type = "sphere", radius = 0.2 }, material = { color = "#ffff00" }, script = "coin.lua" }
prefabs.sign = { children = [{ id = "label", position = [0, 1, 0] }] }

[[objects]]
id = "player"
position = [1, 2, 3]
shape = { type = "cube" }
body = { mass = 5, gravity_factor = 0 }
children = [{ id = "hat", position = [0, 1, 0] }]

[[objects]]
prefab = "coin"

[[objects]]
prefab = "sign"
"""


@pytest.fixture
def write(tmp_path):
    def files(main, **others):
        for name, text in {"main.toml": main, "parts/common.toml": COMMON, "parts/coin.lua": "", **others}.items():
            path = tmp_path / (name if "." in name else f"{name}.toml")
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
        return tmp_path

    return files


def test_included_files_come_first_and_the_including_file_wins(write):
    main = """include = ["parts/common.toml"]
    Physics = { Rate = 30 }
    actions = { jump = ["w"] }
    prefabs.coin = { shape = { radius = 0.4 }, material = { opacity = 0.5 } }
    objects = [{ prefab = "coin" }, { id = "player", body = { Mass = 7 } }, { id = "hat", scale = 2 }]"""
    with jostle.Game.load(write(main)) as game:
        assert [each.id for each in game.objects()] == ["player", "hat", "coin", "sign", "sign/label", "coin-2"]
        assert (game.physics.gravity, game.physics.rate) == ((0, -20, 0), 30)
        scene, player, coin = game.simulation.scene, game.object("player"), game.object("coin")
        assert (scene.name, scene.actions) == ("main", {"jump": ("w",), "fire": ("x",)})
        assert (player.position, player.mass, player[Body].gravity_factor) == ((1, 2, 3), 7, 0)
        assert (game.object("hat").world_position, game.object("hat").scale) == ((1, 3, 3), (2, 2, 2))
        assert (coin.get("shape", "radius"), coin[Material].color, coin[Material].opacity) == (0.4, (1, 1, 0), 0.5)
        assert coin[Script].file == "parts/coin.lua"


def test_a_diamond_is_included_once_and_dimensions_reach_every_file(write):
    sides = {
        "left": 'include = "base.json"\nobjects = [{ id = "left" }, { id = "base", position = [1, 2] }]',
        "right": 'include = ["./base.json"]\nphysics.dimensions = 2\nobjects = [{ id = "right" }]',
        "base.json": '{"objects": [{"id": "base", "shape": {"type": "circle"}}]}',
    }
    with jostle.Game.load(write('include = ["left.toml", "right.toml"]', **sides)) as game:
        assert [each.id for each in game.objects()] == ["base", "left", "right"]
        assert game.object("base").position == (1, 2, 0)


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ('include = ["main.toml"]', "a.toml: include: a file cannot include itself: main.toml -> a.toml -> main.toml"),
        ('include = ["b.toml"]', 'a.toml: include: The file "b.toml" does not exist'),
        ('include = ["../b.toml"]', "a.toml: include: .* is outside the game's folder"),
        ("include = [3]", "a.toml, line 1: include.1: got 3"),
        ("\n\nname = oops", "a.toml, line 3"),
        ("format = 9", "a.toml: format: is 9"),
        ("physics.rate = 0", "a.toml, line 1: physics.rate: got 0"),
        ('objects = [{ id = "x", body = { mass = -1 } }]', 'a.toml, line 1: object "x": body.mass'),
        ('objects = [{ id = "x", parent = "y" }]', 'a.toml, line 1: object "x": parent: no object has the id "y"'),
        ("prefabs.p = { bodi = {} }", 'a.toml, line 1: prefab "p": bodi'),
    ],
)
def test_a_mistake_is_reported_once_with_its_own_file(write, part, message):
    with pytest.raises(JostleError, match=f"^{message}") as raised:
        jostle.Game.load(write('include = ["a.toml"]\nphysics.scale = 1', a=part))
    assert "\n" not in str(raised.value)


def test_check_judges_a_fragment_within_the_scenes_that_include_it(write):
    main = 'include = ["a.toml"]\nphysics.dimensions = 2\nprefabs.p = {}'
    result = call_jostle("check", write(main, a='objects = [{ prefab = "p", position = [1, 2] }]') / "a.toml")
    assert result.returncode == 0
    assert "main.toml is fine" in result.stdout
    result = call_jostle("check", write(main, a='objects = [{ prefab = "q" }]') / "a.toml")
    assert (result.returncode, result.stderr.count('a.toml, line 1: object number 1: prefab: "q"')) == (2, 1)


def test_saving_an_included_file_updates_the_running_game(write):
    folder = write('include = ["parts/common.toml"]')
    with jostle.Game.load(folder) as game:
        assert folder / "parts/common.toml" in game.simulation.scene.folder.used
        reloader = Reloader(game)
        (folder / "parts/common.toml").write_text(COMMON.replace("mass = 5", "mass = 6"))
        reloader.reload("parts/common.toml")
        reloader.close()
        assert (reloader.problem, game.object("player").mass) == (None, 6)


def test_edits_to_included_objects_are_saved_as_overrides(write):
    folder = write('include = ["parts/common.toml"]\n')
    with jostle.Game.load(folder) as game:
        editor = Editor(game)
        editor.set_field(game.object("player").node, "body", "mass", None)
        for id in ("hat", "coin", "sign/label"):
            editor.set_field(game.object(id).node, "transform", "scale", [2, 2, 2])
        assert editor.save() == "Saved main.toml."
        file = SceneFile(game.simulation.scene)
        with pytest.raises(JostleError, match=r"included from parts/common\.toml"):
            file.delete("coin")
        with pytest.raises(JostleError, match="taken"):
            file.add({"id": "sign"})
    assert (folder / "parts/common.toml").read_text() == COMMON
    with jostle.Game.load(folder) as game:
        assert [each.id for each in game.objects() if each.scale == (2, 2, 2)] == ["hat", "coin", "sign/label"]
        assert (len(game.objects()), game.object("player").mass) == (5, pytest.approx(1000))


def test_an_override_is_not_blamed_for_the_included_files_mistake(write):
    hero = '[[objects]]\nid = "hero"\n'
    with pytest.raises(jostle.SceneError) as caught:
        jostle.Game.load(write(f'include = "base.toml"\n{hero}scale = 0', base=f"{hero}character.heigth = 2"))
    assert [problem.split(": ")[:3:2] for problem in caught.value.problems] == [
        ["base.toml, line 3", "character.heigth"],
        ["main.toml, line 4", "scale"],
    ]
