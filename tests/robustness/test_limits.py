"""Each limit is refused by a process that has little memory and little time."""

import json
import os
import struct
import subprocess
import sys

import pytest

from support import jostle_command

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps the process with rlimits")


def capped():
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (1200 * 2**20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (15, 15))


def one(**keys):
    return json.dumps({"objects": [keys]})


LIMITS = {
    "64 MB": lambda: " " * 65 * 2**20,
    "200,000 objects": lambda: json.dumps({"objects": [{"shape": {"type": "cube"}}] * 200_001}),
    "64 levels": lambda: '{"objects": ' + '[{"children": ' * 50_000 + "[]" + "}]" * 50_000 + "}",
    "1,000,000": lambda: one(shape={"type": "mesh", "file": "huge.stl"}),
    "100,000": lambda: one(cloth={"segments": [400, 400]}),
    "1e+09": lambda: one(position=[0, 1e10, 0]),
    "256 MB": lambda: one(script={"source": "local s, t = ('x'):rep(1e7), {} while true do t[#t + 1] = s .. #t end"}),
    "2 seconds": lambda: one(script={"source": "while true do end"}),
}


@pytest.mark.parametrize("limit", LIMITS)
def test_a_limit_is_named(limit, tmp_path):
    (tmp_path / "scene.json").write_text(LIMITS[limit]())
    with (tmp_path / "huge.stl").open("wb") as file:
        file.write(bytes(80) + struct.pack("<I", 1_000_001))
        file.truncate(84 + 50 * 1_000_001)
    command = jostle_command("run", tmp_path / "scene.json", "--headless", "--steps", 1)
    env = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=capped, env=env)
    assert (done.returncode, limit in done.stderr) == (1 if limit in ("256 MB", "2 seconds") else 2, True), done.stderr
