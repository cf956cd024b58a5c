"""A recording is written whatever happens around the run, and plays in another release."""

import io
import json
import os
import signal
import subprocess
import sys

import pytest

import jostle
from jostle.runtime.cli.commands import main
from jostle.runtime.replay.recording import Recording
from jostle.runtime.replay.release import VERSION
from support import jostle_command

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and a POSIX shell")


@pytest.fixture
def run(tmp_path):
    (tmp_path / "main.toml").write_text("""[[objects]]
script.source = '''function update()
    print("line", game.getStep(), input.isDown("space"), ("."):rep(500))
    gameObject.setPosition(game.getStep() % 1000, 0, 0)
end
function final() game.save("ended", true) end'''""")
    return ["run", str(tmp_path), "--headless"]


@pytest.mark.parametrize("flag", ["--record", "--screenshot"])
@pytest.mark.parametrize(
    "name", ["main.toml/run.png", "x" * 300 + ".png", "folder.png"], ids=["file", "long", "folder"]
)
def test_an_unwritable_path_is_refused_before_the_run(run, tmp_path, capsys, flag, name):
    (tmp_path / "folder.png").mkdir()
    assert main([*run, flag, str(tmp_path / name)]) == 2
    output = capsys.readouterr()
    assert (output.out, ".png" in output.err) == ("", True)
    assert sorted(os.listdir(tmp_path)) == ["folder.png", "main.toml"]


@posix
@pytest.mark.parametrize("ending", ["| head -1", "2>&1 | head -1", ">&-", ">&- 2>&- <&-", ">/dev/full"])
def test_a_closed_or_full_output_changes_nothing(run, tmp_path, ending):
    if "full" in ending and not os.path.exists("/dev/full"):
        pytest.skip("needs /dev/full")
    # More is printed than a pipe can hold, so the game is still writing when `head` ends.
    options = [*run, "--steps", "200" if "head" in ending else "20", "--record"]
    main([*options, str(tmp_path / "heard.json")])
    command = ["bash", "-o", "pipefail", "-c", f'"$@" {ending}', "-", *jostle_command(*options, tmp_path / "run.json")]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr.count("\n"), "No space" in done.stderr) == (0, *["full" in ending] * 2)
    assert (tmp_path / "run.json").read_text() == (tmp_path / "heard.json").read_text()


def test_a_reader_that_leaves_loses_no_recording_on_any_system(run, tmp_path):
    command = jostle_command(*run, "--steps", 1500, "--record", tmp_path / "run.json")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait(120)) == (b"", 0)
    assert len(Recording.load(tmp_path / "run.json").hashes) == 1500


def test_a_pipe_closed_as_windows_reports_it_changes_nothing(run, tmp_path, capsys, monkeypatch):
    class Closed(io.StringIO):
        def write(self, text):
            raise OSError(22, "Invalid argument")

    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", Closed())
        assert main([*run, "--steps", "9", "--record", str(tmp_path / "run.json")]) == 0
    assert (capsys.readouterr().err, main([*run, "--replay", str(tmp_path / "run.json")])) == ("", 0)
    assert "9 steps" in capsys.readouterr().out


@posix
@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM"])
def test_a_run_ended_from_outside_keeps_its_recording_and_its_last_save(run, tmp_path, name):
    number, command = getattr(signal, name), jostle_command(*run, "--steps", 10**9, "--record", tmp_path / "run.json")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        try:
            for _ in range(20):
                process.stdout.readline()
            process.send_signal(number)
            assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 130)
        finally:
            process.kill()
    assert len(jostle.Recording.load(tmp_path / "run.json").hashes) >= 19
    assert main([*run, "--replay", str(tmp_path / "run.json")]) == 0
    with jostle.Game(folder=tmp_path) as game:
        assert game.saves.load("ended")


@pytest.mark.parametrize(("release", "status"), [(None, 0), ("0.1.5", 0), ("9.0.0", 0), (VERSION, 1)])
def test_a_differing_hash_fails_only_in_the_release_that_made_it(run, tmp_path, capsys, release, status):
    file, keys = tmp_path / "run.json", tmp_path / "keys.json"
    keys.write_text('[{"step": 5, "press": "space"}]')
    main([*run, "--steps", "5", "--input", str(keys), "--record", str(file)])
    document = json.loads(file.read_text())
    assert document.pop("release") == VERSION
    document["hashes"] = document["hashes"][:8] + "0" * 32
    file.write_text(json.dumps(document | ({"release": release} if release else {"format": 1})))
    capsys.readouterr()
    assert main([*run, "--replay", str(file)]) == status
    output = capsys.readouterr()
    (line,) = output.err.splitlines()
    assert (line.startswith("warning:"), "step 2" in line, "line\t5\ttrue" in output.out) == (not status, True, True)
