import copy
import gc
import os
import sys
import tempfile
from pathlib import Path

import pytest

import jostle
from support import ENGINES, NO_GRAVITY, checked


def pytest_configure(config):
    if os.environ.get("CI") and len(ENGINES) < 3:
        raise pytest.UsageError(f"CI must run all three engines, and has only {ENGINES}.")


_modules_frozen = 0


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    # Each restart runs the collector, which would otherwise walk thousands of tests, and every library imported.
    global _modules_frozen
    if len(sys.modules) > _modules_frozen + 20:
        _modules_frozen = len(sys.modules)
        gc.collect()
        gc.freeze()


def pytest_unconfigure():
    # Native libraries would report what is frozen as leaked.
    gc.unfreeze()


@pytest.fixture
def tmp_path(tmp_path_factory):
    """pytest's own lists the folders of all earlier tests, to number the next."""
    return Path(tempfile.mkdtemp(dir=tmp_path_factory.getbasetemp(), prefix="test"))


@pytest.fixture(autouse=True)
def _own_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("JOSTLE_DATA", str(tmp_path / "user-data"))


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


def _lock_to_plane(table, inherited=False):
    if not isinstance(table, dict):
        return
    if "body" in table:
        inherited = table["body"].get("motion", "dynamic") == "dynamic"
    collider = table.get("collider", {})
    solid_shape = "shape" in table and not collider.get("visual_only")
    if inherited and ("body" in table or solid_shape) and not collider.get("trigger"):
        table.setdefault("body", {}).setdefault("lock_2d", True)
    if "character" in table:
        table["character"].setdefault("lock_2d", True)
        inherited = False
    for child in table.get("children", ()):
        _lock_to_plane(child, inherited)


@pytest.fixture
def play(engine, tmp_path):
    """Starts a game of some objects on each engine in turn. On pymunk, dynamic bodies and characters get `lock_2d`.

    Its folder is `tmp_path`. The test fails if a script does, unless `errors` is true.
    """
    games = []

    def start(*objects, physics=None, errors=False, all_contacts=True, components=(), seed=0, **scene):
        scene = copy.deepcopy({**scene, "physics": physics or {}, "objects": list(objects)})
        if engine == "pymunk":
            for table in (*scene["objects"], *scene.get("prefabs", {}).values()):
                _lock_to_plane(table)
        options = {"all_contacts": all_contacts, "components": components, "seed": seed}
        game = jostle.Game(scene, engine=engine, folder=tmp_path, **options)
        games.append((game, errors))
        return game

    yield start
    failures = [str(error) for game, errors in games if not errors for error in game.journal.errors.values()]
    for game, _ in games:
        game.close()
    assert not failures


@pytest.fixture
def in_lua(play):
    """Runs some Lua on the object "probe", as a coroutine that may `wait(steps)`, and fails unless it ends.

    There is no gravity unless `physics` says so.
    """

    def run(source, *objects, probe=None, steps=300, **scene):
        script = checked(f"function init() timer.run(function() {source}\ngame.state.ended = true end) end")
        game = play(*objects, {**(probe or {}), "id": "probe", "script": script}, **{"physics": NO_GRAVITY, **scene})
        while game.steps < steps and not game.state.get("ended") and (scene.get("errors") or not game.journal.errors):
            game.step()
        assert game.state.get("ended"), [str(error) for error in game.journal.errors.values()]
        return game

    return run
