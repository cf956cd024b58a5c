"""A scene, a save and a recording of the release open whole."""

import hashlib
import json
import os
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

import jostle

FROZEN = Path(__file__).parent / "frozen"
SAVING = """
game.save("best", 7)
game.save("place", vmath.vector3(1, 2, 3))
game.save("all", { name = "Zoë", whole = 3, part = 0.5, no = false, list = { 1, "two", { 3 } }, far = math.huge,
  sparse = { [5] = true, ["$odd"] = 1 }, turn = vmath.quat(0, 1, 0, 0), four = vmath.vector4(1, 2, 3, 4), id = hash("x") })
"""
LOADING = """
local all = game.load("all")
assert(game.load("best") == 7 and game.load("place") == vmath.vector3(1, 2, 3))
assert(all.name == "Zoë" and math.type(all.whole) == "integer" and all.part == 0.5 and all.no == false)
assert(all.list[2] == "two" and all.list[3][1] == 3 and all.far == math.huge and all.sparse[5] and all.sparse["$odd"] == 1)
assert(all.turn == vmath.quat(0, 1, 0, 0) and all.four == vmath.vector4(1, 2, 3, 4) and all.id == hash("x"))
print("whole")
"""


def scripted(source, folder):
    return jostle.Game({"objects": [{"script": {"source": source}}]}, folder=folder)


def save_file(folder, data=None):
    """Where the release kept the saves of a folder."""
    name = f"{folder.name}-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]}.json"
    file = Path(data or os.environ["JOSTLE_DATA"], "saves", name)
    file.parent.mkdir(parents=True, exist_ok=True)
    return file


def test_scene_values(folder, as_released):
    written = tomllib.loads((folder / "main.toml").read_text())
    with jostle.Game.load(folder) as game:
        seen = {thing.id: {"pose": [thing.world_position, thing.world_rotation]} for thing in game.objects()}
        for table in written["objects"]:
            thing = game.object(table.get("id") or table["name"])
            seen[thing.id] |= {"identity": [thing.name, thing.get("identity", "tags"), thing.enabled, thing.parent]}
            for key in table.keys() - {"position", "script"}:
                for field in table[key].keys() - {"type"} if isinstance(table[key], dict) else ():
                    seen[thing.id][f"{key}.{field}"] = thing.get(key, field)
            seen[thing.id] = dict(sorted(seen[thing.id].items())) | {"bounds": thing.bounds, "mass": thing.mass}
        seen["physics"] = {key: getattr(game.physics, key) for key in written["physics"]}
        seen["prefabs"] = [
            game.object("heavy").get("body", "linear_damping"),
            game.object("exit/lamp").get("light", "color"),
        ]
        game.step(5)
        seen["run"] = {key: game.report()[key] for key in ("engine", "time", "log", "script_errors")}
    as_released(seen)


@pytest.mark.parametrize("variable", ["JOSTLE_DATA", *["XDG_DATA_HOME"] * (sys.platform == "linux")])
def test_save(folder, variable, freezing, tmp_path, monkeypatch):
    monkeypatch.delenv("JOSTLE_DATA")
    monkeypatch.setenv(variable, str(tmp_path / ("jostle" if variable == "JOSTLE_DATA" else "")))
    file = save_file(folder, tmp_path / "jostle")
    if freezing:
        scripted(SAVING, folder).close()
        shutil.copy(file, FROZEN / "save.json")
    shutil.copy(FROZEN / "save.json", file)
    for visit in range(2):
        with scripted(LOADING, folder) as game:
            assert (game.report()["script_errors"], game.report()["log"]) == ([], ["whole"])
            assert game.saves.load("visits") == (visit or None)
            game.saves.save("visits", visit + 1)


def record(folder):
    """Holds each kind of input and of edit. Without its collision groups, the puck would stop at the gate."""
    shutil.copy(FROZEN / "save.json", save_file(folder))
    entries = [
        {"step": 2, "press": "pad_right_trigger", "strength": 0.75},
        {"step": 4, "press": "jump"},
        {"step": 5, "mouse": [30, 40], "scroll": 2},
        {"step": 8, "release": "jump"},
        {"step": 9, "release": "pad_right_trigger"},
        {"step": 10, "look": [3, 4], "screen": [320, 200]},
        {"step": 52, "press": "left"},
    ]
    edits = [
        ("puck", "impulse", [0, 0, -1], [0, 0.1, 0]),
        (None, "restart"),
        ("puck", "set", "body", "mass", 4),
        (None, "groups", [{"group_id": 1, "disabled_pairs": [[0, 1]]}]),
        ("puck", "velocity", [0, 0, 20], [0, 1, 0]),
        ("puck", "force", [0, 240, 0]),
        (None, "physics", "gravity", [0, -3, 0]),
    ]
    with jostle.Game.load(folder / "played.toml", seed=11, record=True, all_contacts=True) as game:
        game.input.feed_tables(entries)
        game.step(6)
        for edit in edits:
            game.step(5)
            game.perform(*edit)
        game.step(60 - game.steps)
        game.save_recording(FROZEN / "recording.json")
        return outcome(game)


def outcome(game):
    """The state hash is no part of it: what it covers may change from one release to the next."""
    report = game.report()
    return {key: report[key] for key in ("steps", "objects", "contacts", "log", "script_errors")} | game.state


def test_recording_outcome(folder, as_released, freezing, command):
    recorded = record(folder) if freezing else None
    scene, file = folder / "played.toml", FROZEN / "recording.json"
    with jostle.Game.load(scene, replay=jostle.Recording.load(file)) as game:
        assert game.replaying
        game.step(60)
        seen = outcome(game)
        assert not game.replaying
    as_released(recorded or seen)
    assert (seen["starts"], seen["objects"]["puck"]["mass"]) == (2, 4)
    assert seen["objects"]["puck"]["position"][2] > 9

    status, output = command("run", scene, "--headless", "--json", "--replay", file)
    report = json.loads(output)
    assert (status, report["steps"], report["objects"], report["log"]) == (0, 60, seen["objects"], seen["log"])
