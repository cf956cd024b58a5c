"""Paths whose letter case differs from the files', on a disk that ignores it and on one that does not."""

import time
import wave
from pathlib import Path

import pytest

import jostle
from jostle.runtime.reload.reloader import Reloader
from jostle.runtime.scenes.checking import check

TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
FILES = {
    "main.toml": '[[objects]]\nid = "a"\nscript = "Lua/Hero.lua"\nshape = { type = "mesh", file = "ROCK.obj" }',
    "lua/hero.lua": 'local lib = require("Lib")\nfunction update() game.state.seen = { 1, lib.n() } end\n'
    'function final() audio.play("Jump.wav") game.loadScene("two.toml") end',
    "lua/lib.lua": "return { n = function() return 1 end }",
    "rock.obj": TETRAHEDRON,
    "two.toml": "",
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "lua").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    with wave.open(str(tmp_path / "jump.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(160))
    return tmp_path


@pytest.fixture
def any_case(folder, monkeypatch):
    """Where the disk minds case, `resolve` is made to answer as on Windows: with the stored name."""
    if not (folder / "MAIN.toml").exists():
        stored, resolve = {str(path).lower(): path for path in folder.rglob("*")}, Path.resolve
        monkeypatch.setattr(Path, "resolve", lambda path, **keys: resolve(stored.get(str(path).lower(), path), **keys))


@pytest.mark.usefixtures("any_case")
def test_a_script_a_module_and_a_mesh_reload(folder):
    with jostle.Game.load(folder) as game:
        reloader, waiting = Reloader(game), {"lua/hero.lua", "lua/lib.lua", "rock.obj"}
        for name in waiting:
            (folder / name).write_text(FILES[name].replace(" 1", " 20", 1))
        deadline = time.monotonic() + 20
        while waiting := waiting - {name.lower() for name in reloader.poll()}:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        reloader.close()
        game.step()
        assert game.state["seen"] == [20, 20]
        assert game.report()["objects"]["a"]["bounds"]["upper"][0] == pytest.approx(20, abs=0.1)


@pytest.mark.usefixtures("any_case")
def test_check_warns_of_each_file(folder):
    problems, summary = check(folder)
    meant = sorted(line.split('"')[3] for line in summary.splitlines() if "Letter case" in line)
    assert (problems, meant) == ([], ["jump.wav", "lua/hero.lua", "lua/lib.lua", "rock.obj"])


def test_check_names_the_cause_on_this_disk(folder):
    problems, summary = check(folder)
    assert 'Did you mean "lua/hero.lua"? Letter case' in "\n".join([*problems, summary])
