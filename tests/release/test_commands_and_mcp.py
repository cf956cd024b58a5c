"""The commands, flags, exit statuses, report fields and MCP tools of the release."""

import json
import os
import re
import signal
import sys
from importlib.metadata import entry_points

import anyio
import pytest
from mcp import Client, StdioServerParameters
from PIL import Image

VIEWS = "colliders,bounds,contacts,triggers,queries,velocities,mass,joints,water,conveyors,characters,soft,names,stats"


def test_command_names(command, as_released):
    seen = {}
    for name in ("", "demo", "run", "new", "check", "bench", "mcp"):
        status, text = command(*name.split(), "--help")
        seen[f"jostle {name}"] = {"status": status, **dict.fromkeys(re.findall(r"--[a-z][a-z-]*[a-z]\b", text), True)}
    seen["demos"] = {line.split()[0]: True for line in command("demo", "--list")[1].splitlines()}
    as_released(seen)
    assert re.match(r"jostle \d", command("--version")[1]) and entry_points(group="console_scripts", name="jostle")


def test_report(command, folder, as_released):
    scene = json.loads((folder / "yard.json").read_text())
    source = "function init() print(math.random(1000)) end\nfunction update() if input.isDown('jump') then error('Oops') end end"
    scene["objects"][1] |= {"body": {"velocity": [0, -6, 0]}, "script": {"source": source}}
    scene["objects"].append({"id": "off", "enabled": False, "script": {"source": ""}})
    (folder / "yard.json").write_text(json.dumps(scene))
    (folder / "keys.json").write_text('[{"step": 3, "press": "jump"}, {"step": 6, "release": "jump"}]')
    options = ["--steps", 40, "--seed", 5, "--engine", "rapier", "--all-contacts", "--input", folder / "keys.json"]
    status, output = command("run", folder / "yard.json", "--headless", "--json", *options)
    report = json.loads(output)
    assert re.fullmatch("[0-9a-f]+", report.pop("state_hash")) and isinstance(report.pop("warnings"), list)
    assert "Oops" in report["script_errors"][0].pop("message")
    as_released({"status": status, **report})


def test_record_and_replay(command, folder):
    run = ["run", folder / "played.toml", "--headless", "--json"]
    status, output = command(*run, "--record", folder / "run.json")
    assert (status, json.loads(output)["steps"]) == (0, 600)
    assert command(*run, "--replay", folder / "run.json") == (0, output)
    (folder / "played.lua").write_text(
        "function update() if game.getStep() == 3 then gameObject.setPosition(1, 0, 0) end end"
    )
    status, output = command(*run, "--replay", folder / "run.json")
    assert status == 1 and 1 <= json.loads(output)["diverged_at"] <= 3


def test_pictures(command, folder, opengl):
    pictures = ["--screenshot", folder / "last.png", "--video", folder / "all.gif", "--debug", VIEWS]
    assert command("run", folder / "yard.json", "--headless", "--steps", 6, *pictures)[0] == 0
    for name, kind in (("last.png", "PNG"), ("all.gif", "GIF")):
        with Image.open(folder / name) as picture:
            assert picture.format == kind


@pytest.mark.parametrize("template", ["3d", "2d"])
def test_new_check_and_run(command, tmp_path, template):
    game = tmp_path / "new"
    assert command("new", game, "--template", template)[0] == 0
    assert (game / ".jostle/prefab.schema.json").exists() and (game / ".luarc.json").exists()
    assert [
        command(*words)[0] for words in (["check", game], ["run", game, "--headless", "--steps", 2], ["new", game])
    ] == [0, 0, 2]
    (game / "main.toml").write_text("objects = 3")
    assert [command(*words)[0] for words in (["check", game], ["run", game, "--headless"], ["run", "--wrong"])] == [
        2,
        2,
        2,
    ]


def test_demo_and_bench(command):
    status, output = command("demo", "--headless", "--steps", 1, "--json", "--engine", "auto")
    assert (status, output) == command("demo", "playground", "--headless", "--steps", 1, "--json") and status == 0
    status, output = command("bench", "balls", "--engine", "pymunk", "--steps", 1)
    assert status == 0 and "balls" in output


def test_ctrl_c(command, folder, monkeypatch):
    class Interrupted:
        """A terminal at which Ctrl-C is pressed as the game prints."""

        def __init__(self, stream):
            self.stream = stream

        def __getattr__(self, name):
            return getattr(self.stream, name)

        def write(self, text):
            if "stop" in text:
                signal.raise_signal(signal.SIGINT)

    (folder / "played.lua").write_text("function update() if game.getStep() == 3 then print('stop') end end")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", Interrupted(sys.stdout))
            assert command("run", folder / "played.toml", "--headless")[0] == 130
    finally:
        signal.signal(signal.SIGINT, before)


RUN = {"steps": 2, "engine": "rapier", "seed": 3, "input": [{"step": 1, "press": "a"}], "time_limit": 600}
CALLS = [
    (
        "scenes_update",
        {
            "name": "N",
            "description": "D",
            "physics": {"gravity": [0, 0, 0]},
            "window": {"title": "T"},
            "actions": {"go": ["a"]},
            "collision_groups": [{"group_id": 1}],
            "prefabs": {"box": {"shape": {"type": "cube"}}},
        },
    ),
    ("scripts_write", {"path": "a.lua", "source": "function update() print(input.isDown('go')) end"}),
    ("scripts_read", {"path": "a.lua"}),
    (
        "scene_objects_create",
        {"id": "a", "prefab": "box", "tags": ["t"], "body": {"mass": 2}, "script": "a.lua", "isSensor": False},
    ),
    (
        "scene_objects_update",
        {"id": "a", "position": [0, 1, 0], "collisionGroupId": 1, "collisionSubGroupId": 2, "material": None},
    ),
    ("scene_objects_create", {"id": "b", "shape": {"type": "sphere"}, "collisionType": "none"}),
    ("soft_bodies_create", {"id": "c", "type": "cube", "size": [1, 2, 1], "resolution": 2, "position": [5, 0, 0]}),
    ("soft_bodies_update", {"id": "c", "enabled": False, "solverIterations": 3}),
    ("scene_objects_delete", {"id": "c"}),
    ("scene_objects_list", {"ids": ["a", "b"], "tag": "t", "offset": 0, "limit": 1}),
    ("scenes_get", {}),
    ("scenes_check", {}),
    ("scripts_api", {}),
    ("physics_run_simulation", {**RUN, "all_contacts": True, "ids": ["a"]}),
    ("scenes_screenshot", {**RUN, "debug": ["bounds"], "size": [32, 32], "path": "shot.png"}),
]


def test_mcp(folder, opengl, schema_facts, as_released):
    (folder / "main.toml").write_text("")
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "jostle", "mcp", str(folder)], env=dict(os.environ)
    )

    async def session():
        async with Client(server) as client:
            return (await client.list_tools()).tools, [await client.call_tool(*call) for call in CALLS]

    tools, results = anyio.run(session)
    # Inside an argument that is a scene's table, the keys are a scene's.
    seen = {
        f"{tool.name}({path})": facts
        for tool in tools
        for path, facts in schema_facts(tool.input_schema).items()
        if path.isidentifier()
    }
    for number, ((name, _), result) in enumerate(zip(CALLS, results, strict=True), 1):
        assert not result.is_error, result.content[0].text
        free = ("summary", "annotations", "state_hash", "warnings")
        seen[f"call {number} {name}"] = {
            key: type(value).__name__ if key in free else value for key, value in result.structured_content.items()
        }
    as_released(seen)
    assert results[-1].content[-1].mime_type == "image/png" and (folder / "shot.png").exists()
