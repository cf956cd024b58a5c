"""A save that stops partway, at any byte, and then ends."""

from types import SimpleNamespace

import pytest

import jostle
from jostle.runtime.reload import reloader as reload

FILES = {
    "main.toml": """[[objects]]
id = "hero"
position = [0, 10, 0]
shape = { type = "cube" }
body = { gravity_factor = 0, velocity = [6, 0, 0], lock_2d = true }
script = "hero.lua"
[[objects]]
prefab = "pet"
[prefabs]
pet = "pet.toml"
[physics]
scale = 0.5
""",
    "pet.toml": 'shape = { type = "sphere" }\nbody = { lock_2d = true }\nscript = "pet.lua"\n',
    "pet.lua": "local age = 0\nfunction update() age = age + 1 game.state.age = age end\n",
    "hero.lua": """local lib = require("lib")
local score = 10
function update()
  score, total = score + 1, total + 2
  game.state.seen = { score, total, lib.tick() }
end
total = 100
""",
    "lib.lua": """local M, calls = { sum = 50 }, 0
function M.tick()
  calls, M.sum = calls + 1, M.sum + 3
  return calls, M.sum
end
return M
""",
}


class Run:
    """The test says which file was saved, and what the time is."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.now, self.saved = folder, 0.0, []
        for name, text in FILES.items():
            (folder / name).write_text(text)
        monkeypatch.setattr(reload, "time", SimpleNamespace(monotonic=lambda: self.now))
        monkeypatch.setattr(reload.Watcher, "changed", lambda _: [self.saved.pop()] if self.saved else [])
        self.game, self.twin = jostle.Game.load(folder), jostle.Game.load(folder)
        self.reloader = reload.Reloader(self.game)

    def save(self, name, text, seconds):
        # Truncating would wait for the disk.
        (self.folder / name).unlink()
        (self.folder / name).write_text(text)
        self.saved.append(name)
        self.reloader.poll()
        self.now += seconds
        self.reloader.poll()
        self.game.step()
        self.twin.step()

    def assert_untouched(self):
        ours, theirs = ((dict(game.state), game.report()["objects"]) for game in (self.game, self.twin))
        assert ours == theirs


@pytest.fixture
def run(tmp_path, monkeypatch):
    run = Run(tmp_path, monkeypatch)
    with run.game, run.twin:
        yield run
    run.reloader.close()


@pytest.mark.parametrize("name", FILES)
def test_a_file_cut_at_any_byte_loses_nothing(run, name):
    for cut in range(len(FILES[name]) + 1):
        # Each save is an edit, so that the half is not just the start of what is running.
        whole = "\n" * (1 + cut % 2) + FILES[name]
        run.save(name, whole[:cut], 0.9 * reload.GRACE)
        run.assert_untouched()
        run.save(name, whole, 0.9 * reload.GRACE)
        run.assert_untouched()
        assert run.reloader.problem is None and not run.game.journal.errors, whole[:cut]


@pytest.mark.parametrize("name", FILES)
def test_an_empty_file_is_never_taken_in(run, name):
    run.save(name, "", 1000)
    assert name.endswith(".lua") or f"{name} is empty" in run.reloader.problem
    run.save("lib.lua", FILES["lib.lua"], 1000)
    run.save(name, FILES[name], 1000)
    run.assert_untouched()
    assert run.reloader.problem is None


def test_a_removal_that_stands_takes_effect(run):
    run.save("main.toml", FILES["main.toml"].replace('[[objects]]\nprefab = "pet"\n', ""), 0)
    assert len(run.game.objects()) == 2
    run.now += reload.GRACE
    assert run.reloader.poll() == ["main.toml"] and len(run.game.objects()) == 1


def test_an_edit_that_removes_nothing_does_not_wait(run):
    run.save("main.toml", FILES["main.toml"].replace("[0, 10, 0]", "[0, 20, 0]"), 0)
    run.save("pet.lua", FILES["pet.lua"].replace("+ 1", "+ 100"), 0)
    assert (run.game.object("hero").position.y, run.game.state["age"]) == (20, 101)
