"""`jostle export`, with the two downloads replaced. tests/builds and tests/windows run real builds."""

import json
import os
import plistlib
import shutil
import sys
import tarfile
import zipfile
from functools import cache
from importlib import metadata
from pathlib import Path

import pytest
from PIL import Image

import jostle
from jostle.runtime.export import exporter, interpreter, packages, trial
from jostle.runtime.export.project import file_name
from jostle.runtime.export.targets import TARGETS
from jostle.systems.base import build
from support import ENGINES, ball, call_jostle, lua, symlink

SCENE = 'id = "me.game"\nname = "Été: 2"\n'
BALL = '[[objects]]\nid = "ball"\nshape = { type = "sphere" }\nbody = {}\n'
REAL = {"try_out": trial.try_out, "install_wheels": packages.install_wheels, "fetch_python": interpreter.fetch_python}
ABSENT_MODULES = exporter.Needs.absent_modules
PROVIDERS = cache(metadata.packages_distributions)


@pytest.fixture
def fetched(tmp_path, monkeypatch):
    """The libraries that each target asked for. The short run happens in this process, which is quicker."""
    asked = {}

    def fetch_python(target):
        for file in (target.interpreter, "licenses/python/LICENSE"):
            (tmp_path / target.name / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / target.name / file).touch()
        return tmp_path / target.name

    def install_wheels(target, requirements, versions, *_):
        asked[target.name] = " ".join(requirements)
        assert f"pytest=={pytest.__version__}" in versions

    def try_out(entry, absent):
        with jostle.Game.load(entry, keep_saves=False) as game:
            return trial.observe(game)

    monkeypatch.setattr(interpreter, "fetch_python", fetch_python)
    monkeypatch.setattr(packages, "install_wheels", install_wheels)
    monkeypatch.setattr(packages, "copy_jostle", lambda *_, **__: None)
    monkeypatch.setattr(exporter, "try_out", try_out)
    monkeypatch.setattr(exporter.Needs, "absent_modules", lambda *_, **__: [])
    monkeypatch.setattr(metadata, "packages_distributions", PROVIDERS)
    monkeypatch.chdir(tmp_path)
    return asked


@pytest.fixture
def real_run(fetched, monkeypatch):
    monkeypatch.setattr(exporter, "try_out", REAL["try_out"])
    monkeypatch.setattr(exporter.Needs, "absent_modules", ABSENT_MODULES)


def write(files, folder="game"):
    for name, text in files.items():
        os.makedirs(os.path.dirname(f"{folder}/{name}"), exist_ok=True)
        with open(f"{folder}/{name}", "w", encoding="utf-8") as file:
            file.write(text)


def export(path="game", systems="linux", *more):
    done = call_jostle("export", path, "--for", systems, *more)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(path="game", systems="linux", *more):
    """Nothing may have changed."""
    before = tree(".")
    done = call_jostle("export", path, "--for", systems, *more)
    assert done.returncode == 2, done.stdout
    assert {name: held for name, held in tree(".").items() if name.split("/")[0] not in TARGETS} == {
        name: held for name, held in before.items() if name.split("/")[0] not in TARGETS
    }
    return done.stderr


def tree(folder):
    top = Path(folder)
    return {path.relative_to(top).as_posix(): path.is_file() and path.read_bytes() for path in top.rglob("*")}


def shipped(build="dist/Été 2-linux"):
    return sorted(name for name, held in tree(f"{build}/data/game").items() if held is not False)


def test_each_system_gets_a_folder_with_its_launcher_and_an_archive_of_the_same(fetched):
    write({"main.toml": SCENE + '[window]\nicon = "icon.png"\n'})
    Image.new("RGB", (8, 4), "red").save("game/icon.png")
    said = export("game", "linux, windows,macos")
    assert "never been run on macOS" in said and len(os.listdir("dist")) == 6
    launchers = {"linux": "Été 2", "windows": "Été 2.exe", "macos": "Été 2.app/Contents/MacOS/Été 2"}
    for system, launcher in launchers.items():
        name = f"Été 2-{system}"
        shutil.unpack_archive(f"dist/{name}{TARGETS[system].archive}", "unpacked")
        assert tree(f"unpacked/{name}") == tree(f"dist/{name}") and tree(f"dist/{name}")[launcher]
    with tarfile.open("dist/Été 2-linux.tar.gz") as tar, zipfile.ZipFile("dist/Été 2-macos.zip") as zipped:
        assert tar.getmember("Été 2-linux/Été 2").mode == 0o755
        assert zipped.getinfo(f"Été 2-macos/{launchers['macos']}").external_attr >> 16 & 0o777 == 0o755
    contents = Path("dist/Été 2-macos/Été 2.app/Contents")
    about = plistlib.loads((contents / "Info.plist").read_bytes())
    assert (about["CFBundleExecutable"], about["CFBundleIdentifier"]) == ("Été 2", "me.game")
    icon = Image.open(contents / "Resources" / about["CFBundleIconFile"]).convert("RGBA").resize((8, 8))
    assert icon.getpixel((4, 4)) == (255, 0, 0, 255) and icon.getpixel((4, 0))[3] < 20


def test_only_the_games_own_files_are_shipped(fetched):
    kept = ["art/hero.png", "art/keep.psd", "data.json", "lib/a.lua", "notes/dist/readme.txt"]
    secret = [".git/config", ".env", "art/.draft.png", "env/pyvenv.cfg", "env/lib/x.py", "conda/conda-meta/history"]
    litter = ["art/hero.psd", "drafts/one.toml", "__pycache__/bot.pyc", "art/Thumbs.db", "art/raw/big.png"]
    write(dict.fromkeys([*kept, *secret, *litter], ""))
    exclude = "exclude = ['*.psd', '!keep.psd', 'drafts/', 'art\\raw']\n"
    write({"main.toml": SCENE + exclude, "data.json": '{"format": 1, "seed": 2}', "lib/a.lua": 'load("/art/hero.psd")'})
    assert call_jostle("run", "game", "--headless", "--steps", 2, "--record", "game/best run.replay").returncode == 0
    export("game", "linux,windows,macos", "--out", "game/old")
    shutil.move("game/old/Été 2-windows.zip", "game/renamed.zip")
    with zipfile.ZipFile("game/levels.zip", "w") as levels:
        levels.writestr("build.json", "{}")
    assert 'lib/a.lua names "/art/hero.psd", which is not shipped' in export("game", "linux", "--out", "game")
    assert shipped("game/Été 2-linux") == sorted([*kept, "main.toml", "levels.zip"])


def test_a_level_that_stays_behind_is_named_wherever_the_game_names_it(fetched):
    door = '<map><export target="raw.json"/><property name="to" type="file" value="../two.toml"/></map>'
    button = """[[objects]]\nscript.source = 'function go() game.loadScene("%s") end'\n"""
    exclude = "# Not 'notes.txt'.\nexclude = ['two.toml',\n 'notes.txt', 'raw.json']\n"
    write({"main.toml": SCENE + exclude, "maps/one.tmx": door, "one.toml": button % "three.toml"})
    write(dict.fromkeys(["two.toml", "notes.txt", "raw.json"], ""))
    said = export("game", "linux")
    assert 'maps/one.tmx names "../two.toml"' in said and '"three.toml" does not exist' in said
    assert "notes.txt" not in said and "raw.json" not in said


def test_a_link_is_followed_only_within_the_game(fetched, tmp_path):
    write({"main.toml": SCENE, "art/a.txt": "art", ".env": "secret", "../private.txt": "secret"})
    links = {"same": "art", "art/loop": ".", "out.txt": "../private.txt", "env.txt": ".env", "broken": "nowhere"}
    for link, target in links.items():
        symlink(tmp_path / "game" / link, tmp_path / "game" / target)
    said = call_jostle("export", "game", "--for", "linux").stdout
    assert shipped() == ["art/a.txt", "main.toml", "same/a.txt"] and '"out.txt" is a link' in said


@pytest.mark.parametrize(
    ("files", "systems", "words"),
    [
        ({"main.toml": 'name = "No id"'}, "linux", 'Add id = "game.'),
        ({"main.toml": SCENE + BALL + "mas = 1"}, "linux", "1 problem in main.toml"),
        ({"main.toml": SCENE + "exclude = 3"}, "linux", "main.toml: exclude:"),
        ({"main.toml": SCENE + "exclude = ['*.toml']"}, "linux", '"main.toml" starts the game'),
        ({"main.toml": SCENE + f"exclude = ['*.lua']\n{BALL}script = 'a.lua'", "a.lua": ""}, "linux", "out of exclude"),
        ({"main.toml": SCENE + '[window]\nicon = "a.png"', "a.png": "text"}, "linux", '"a.png" is not a readable'),
        (
            {"main.toml": SCENE, "two.toml": '[physics]\nengine = "bullet"\n' + BALL},
            "windows",
            "two.toml names the bul",
        ),
        ({"main.toml": SCENE}, "linux,amiga", '"windows"'),
        ({"other.toml": SCENE}, "linux", "has no main.toml"),
        ({"main.py": "import jostle\nimport no_such_library"}, "linux", 'main.py, line 2: "no_such_library"'),
        ({"main.py": "import part", "part.py": "def f():\n  import tkinter"}, "linux", "part.py, line 2: tkinter"),
        ({"main.py": "x = ("}, "linux", "main.py, line 1"),
    ],
)
def test_a_mistake_is_refused_before_any_download(fetched, files, systems, words):
    write(files)
    assert words in refusal("game", systems) and not fetched


@pytest.mark.skipif(sys.platform != "linux", reason="other systems cannot hold these files")
@pytest.mark.parametrize(("names", "system"), [(["aux.lua"], "windows"), (["a?/b"], "windows"), (["A", "a"], "macos")])
def test_a_name_that_would_not_unpack_is_refused(fetched, names, system):
    write({"main.toml": SCENE, **dict.fromkeys(names, "")})
    assert f'"{names[0]}"' in refusal("game", system)


@pytest.mark.parametrize(
    ("name", "file"),
    [("../a/b", "a b"), ("Con", "Game Con"), ("data", "Game data"), ("???", "Game"), ("-x\n$(y).", "x $(y)")],
)
def test_any_name_makes_a_file_name(name, file):
    assert file_name(name) == file and len(file_name("語" * 300).encode()) <= 100


def test_only_the_same_games_earlier_build_is_replaced(fetched):
    write({"main.toml": SCENE, "old.txt": ""})
    export()
    os.rename("game/old.txt", "game/new.txt")
    write({"half": ""}, killed := "dist/.jostle-export-0123abcd")
    os.utime(killed, (0, 0))
    export()
    assert shipped() == ["main.toml", "new.txt"] and len(os.listdir("dist")) == 2

    write({"README.txt": "mine"}, "dist/Été 2-linux")
    assert "README.txt" in refusal()
    os.remove("dist/Été 2-linux/README.txt")
    write({"main.toml": SCENE.replace("me.game", "me.other")})
    assert 'is a build of "me.game"' in refusal()
    for name in ("Été 2-windows/notes.txt", "Été 2-macos.zip"):
        write({name: "mine"}, "dist")
    assert "not a build" in refusal("game", "windows") and "not a build" in refusal("game", "macos")
    assert "another --out" in refusal("game", "linux", "--out", "game/new.txt/dist")


def test_a_failure_or_an_interrupt_leaves_the_earlier_build_and_nothing_else(fetched, monkeypatch):
    write({"main.toml": SCENE})
    export("game", "linux,windows")
    write({"new.txt": ""})
    before, replace = tree("dist"), os.replace

    def locked(source, target):
        if str(source) == os.path.join("dist", "Été 2-windows"):
            raise OSError(16, "It is in use")
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", locked)
        assert "Close the game" in refusal("game", "linux,windows")

    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(packages, "compile_modules", interrupt)
    assert call_jostle("export", "game").returncode == call_jostle("export", "game", "--out", "a/b").returncode == 130
    assert tree("dist") == before and not os.path.exists("a")


def test_a_failed_download_says_what_to_do(fetched, monkeypatch, tmp_path_factory):
    async def unreachable(*_, **__):
        raise RuntimeError("dns error")

    write({"main.toml": SCENE})
    cache = tmp_path_factory.mktemp("cache")
    for module in (interpreter, packages):
        monkeypatch.setattr(module, "cache_folder", lambda: cache)
    with monkeypatch.context() as patch:
        patch.setattr(interpreter, "fetch_python", REAL["fetch_python"])
        patch.setattr(interpreter.rattler, "solve", unreachable)
        assert "conda-forge: dns error\nCheck your connection" in refusal()
    monkeypatch.setattr(packages, "install_wheels", REAL["install_wheels"])
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_NO_CACHE", "1")
    assert "libraries for windows could not be fetched" in refusal("game", "windows") and not list(cache.glob("[pt]*"))


def test_without_its_extra_the_command_says_how_to_get_it(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("jostle.runtime.export.")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "pathspec", None)
    done = call_jostle("export", ".")
    assert done.returncode == 2 and '-m pip install "distlib' in done.stderr and "py-rattler" in done.stderr


@pytest.mark.parametrize(
    ("name", "text", "soft"),
    [
        ("a.toml", "# A cloth would be nice.\nid = 'cloth'\ntexture = 'art/cloth.png'", False),
        ("tools.py", "Cloth()", False),
        ("a.toml", "[prefabs.flag.cloth]", True),
        ("a.toml", "softBody.pressure = 1", True),
        ("a.json", '{"soft-body": {}}', True),
        ("a.lua", 'gameObject.addComponent("soft_body")', True),
    ],
)
def test_only_a_game_with_soft_bodies_gets_their_compiler(fetched, name, text, soft):
    write({"main.toml": SCENE, name: text})
    assert (f"{name} uses soft bodies" in export()) == ("numba" in fetched["linux"]) == soft
    assert "lupa" in fetched["linux"] and "watchfiles" not in fetched["linux"]


def test_a_script_that_asks_for_what_was_left_out_is_told_each_time(monkeypatch):
    monkeypatch.setattr(build, "current", build.Build("Game"))
    monkeypatch.setitem(sys.modules, "numba", None)
    with jostle.Game(
        {"objects": [ball(script=lua('function update() gameObject.addComponent("soft_body") end'))]}
    ) as game:
        game.step(2)
        (error,) = game.journal.errors.values()
        assert "without support for soft_body" in error.message and error.count == 2


@pytest.mark.parametrize("template", ["2d", "3d"])
def test_a_starter_names_its_engine_and_exports_as_it_is(fetched, template):
    call_jostle("new", "game", "--template", template)
    said = export("game", "windows")
    assert "warning" not in said and f"on {'pymunk' if template == '2d' else 'rapier'}, as it will on windows" in said


def test_a_demo_takes_its_levels_and_none_of_the_other_demos(fetched):
    assert "warning" not in export("minigolf")
    (files,) = (shipped(build) for build in Path("dist").iterdir() if build.is_dir())
    assert {"assets/scenes/minigolf/hole-3.toml", "assets/meshes/hole-3.obj", "assets/sounds/win.wav"} <= {*files}
    assert not [file for file in files if "pinball." in file or "/pinball/" in file or file.endswith(".py")]
    assert not {"assets/sounds/flipper.wav", "assets/meshes/slime.obj", "assets/textures/playfield.png"} & {*files}
    assert "numba" not in fetched["linux"]


def test_a_broken_level_gets_a_warning_and_an_included_part_does_not(fetched):
    part = '[[objects]]\nprefab = "ball"\n'
    write({"main.toml": SCENE + 'include = ["part.toml"]\n[prefabs.ball]\n', "part.toml": part, "two.toml": part})
    said = export()
    assert "warning: two.toml has a problem" in said and "part.toml has" not in said


@pytest.mark.skipif("bullet" not in ENGINES, reason="needs an engine that Windows lacks")
def test_the_game_is_tried_on_the_engine_that_the_target_has(real_run, fetched):
    write({"main.toml": SCENE + BALL})
    said = export("game", "windows")
    assert "you play on bullet, and the windows build has rapier" in said and "pybullet" not in fetched["windows"]


def test_a_script_error_in_the_short_run_stops_the_export_and_saves_nothing(real_run):
    script = 'function update() game.save("a", 1) if game.getStep() == 100 then error("oops") end end'
    write({"main.toml": f"{SCENE}{BALL}script = 'a.lua'", "a.lua": script})
    assert 'a.lua:1: in update of "ball": oops' in refusal()


def test_a_python_game_brings_the_libraries_that_it_imports(real_run, fetched):
    script = "import jostle, lib.rules\nopen('made.txt', 'w')\njostle.Game({'id': 'me.py'}).run()"
    rules = "from . import more\ntry:\n  import no_such_library\nexcept ImportError:\n  pass"
    more = "def later():\n  from jsonschema import validate\nimport tomlkit"
    write({"sumo.py": script, "lib/rules.py": rules, "lib/more.py": more, "test_sumo.py": "import pytest"})
    assert "lib/more.py, line 3, adds tomlkit" in export("game/sumo.py")
    assert "jsonschema tomlkit" in fetched["linux"] and "pytest" not in fetched["linux"]
    assert "made.txt" not in shipped("dist/sumo-linux") and not os.path.exists("game/made.txt")
    assert json.loads(Path("dist/sumo-linux/data/build.json").read_text())["entry"] == "sumo.py"

    write({"sumo.py": "__import__('pytest')"})
    assert 'The build lacks "pytest"' in refusal("game/sumo.py")


def test_a_python_game_beside_the_scene_gets_a_warning(fetched):
    play = "import os, jostle\njostle.Game.load('.').run()"
    write({"main.toml": SCENE + BALL, "main.py": play, "art.py": "run.run()", "test_it.py": "import jostle"})
    (warning,) = [line for line in export().splitlines() if "never runs" in line]
    assert f"`jostle export {Path('game/main.py').resolve()}`" in warning
    assert "`python main.py`" in call_jostle("run", "game/main.py", "--headless").stderr
