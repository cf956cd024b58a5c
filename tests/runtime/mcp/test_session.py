"""`jostle mcp` as a process of its own, through the SDK's client and over the bare wire."""

import base64
import io
import json
import os
import subprocess
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters
from PIL import Image

from support import near

COMMAND = [sys.executable, "-m", "jostle", "mcp"]
LIFT = """
function init() gameObject.registerForCollisions() end
function onTriggerEnter(other)
  game.save("visits", 1)
  print("entered by " .. other.id)
  other.resetPhysicsState(5, 2, 0)
end
"""


def in_session(folder, steps):
    async def run():
        server = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], str(folder)], env=dict(os.environ))
        async with Client(server) as client:
            await steps(client)

    anyio.run(run)


def test_a_scene_is_built_run_and_mended(tmp_path):
    game = tmp_path / "game"
    game.mkdir()
    (game / "main.toml").write_text("# Mine.\n")

    async def steps(client):
        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result.content[0].text
            assert json.loads(result.content[0].text) == result.structured_content
            return result.structured_content

        await call(
            "scene_objects_create", id="floor", position=[0, -0.5, 0], shape={"type": "box", "size": [30, 1, 30]}
        )
        await call("scene_objects_create", id="ball", position=[0, 5, 0], shape={"type": "sphere"}, body={})
        await call("scene_objects_create", id="zone", position=[0, 2, 0], shape={"type": "cube"})
        await call("scripts_write", path="scripts/lift.lua", source=LIFT)
        await call("scene_objects_update", id="zone", isSensor=True, script="scripts/lift.lua")

        report = await call("physics_run_simulation", steps=180)
        assert [(c["type"], c["trigger"]) for c in report["contacts"]] == [("enter", True), ("exit", True)]
        assert report["objects"]["ball"]["position"] == near([0, 0.5, 0], 0.02)
        (error,) = report["script_errors"]
        assert (error["file"], error["line"], error["object"]) == ("scripts/lift.lua", 6, "zone")

        source = (await call("scripts_read", path=error["file"]))["source"]
        mended = source.replace("other.reset", "gameObject.getObject(other.id).reset")
        await call("scripts_write", path=error["file"], source=mended)
        report = await call("physics_run_simulation", steps=180)
        assert report["objects"]["ball"]["position"] == near([5, 0.5, 0], 0.02)
        assert (report["script_errors"], report["log"]) == ([], ["entered by ball"])
        assert (await call("scenes_check"))["problems"] == []

    in_session(game, steps)
    assert (game / "main.toml").read_text().startswith("# Mine.\n")
    files = [path.relative_to(tmp_path).as_posix() for path in sorted(tmp_path.rglob("*")) if path.is_file()]
    assert files == ["game/main.toml", "game/scripts/lift.lua"]


def test_a_screenshot_shows_the_scene(tmp_path):
    (tmp_path / "main.toml").write_text(
        '[window]\nbackground = "#0000ff"\n[[objects]]\nshape = { type = "sphere" }\n'
        'material = { color = "#ff0000", glow = 1 }'
    )

    results = []

    async def steps(client):
        for _ in range(2):
            results.append(await client.call_tool("scenes_screenshot", {"size": [160, 120], "path": "shots/a.png"}))

    in_session(tmp_path, steps)
    first, second = results
    if first.is_error and "OpenGL" in first.content[0].text and not os.environ.get("CI"):
        pytest.skip(first.content[0].text)
    data = base64.b64decode(first.content[1].data)
    image = Image.open(io.BytesIO(data)).convert("RGB")
    (red, _, blue), (corner_red, _, corner_blue) = image.getpixel((80, 60)), image.getpixel((1, 1))
    assert image.size == (160, 120) and red > 200 > 60 > blue and corner_blue > 150 > corner_red
    assert second.is_error and (tmp_path / "shots" / "a.png").read_bytes() == data


def test_standard_output_carries_only_the_protocol(tmp_path):
    (tmp_path / "main.toml").write_text('[[objects]]\nid = "a"\nscript = { source = "print(1)" }')
    # Stands in for an engine that prints: C's buffer is flushed only as the process ends.
    noisy = (
        "import ctypes, os, sys; from jostle.runtime import cli; from jostle.runtime.api import game; step = game.Game.step\n"
        "def loud(self): print('python'); os.write(1, b'raw'); ctypes.CDLL('ucrtbase' if os.name == 'nt' else None).puts(b'native'); step(self)\n"
        "game.Game.step = loud; cli.main(['mcp', sys.argv[1]])"
    )
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    calls = [("physics_run_simulation", {"steps": 1}), ("scene_objects_update", {"id": "a", "scale": float("nan")})]
    requests = [("initialize", hello), *(("tools/call", {"name": name, "arguments": given}) for name, given in calls)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", noisy, tmp_path], text=True, **pipes) as server:
        replies = []
        for number, (method, parameters) in enumerate(requests):
            print(
                json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": parameters}), file=server.stdin
            )
            if method == "initialize":
                print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=server.stdin)
            server.stdin.flush()
            replies.append(json.loads(server.stdout.readline())["result"])
        rest, noise = server.communicate(timeout=60)
    assert (rest, server.returncode) == ("", 0)
    assert all(word in noise for word in ("python", "raw", "native"))
    assert replies[1]["structuredContent"]["log"] == ["1"]
    assert replies[2]["isError"] and "scale: got nan" in replies[2]["content"][0]["text"]


def test_a_missing_scene_is_refused_at_the_start(tmp_path):
    done = subprocess.run([*COMMAND, tmp_path / "gone.toml"], capture_output=True, text=True, input="", timeout=60)
    assert (done.returncode, done.stdout) == (2, "") and "does not exist" in done.stderr
