"""Bots find planted faults, and each finding's recording shows it."""

import itertools
import json
import sys
import threading
import time
from types import SimpleNamespace

import psutil
import pytest
import tomlkit

import jostle
from jostle.runtime.playtest import isolation
from jostle.runtime.playtest.jobs import Job
from jostle.runtime.playtest.playing import do
from jostle.runtime.replay.recording import Recording
from jostle.systems.scripting.system import Scripting
from jostle.systems.world import schedule
from support import ball, block, call_jostle, cube, floor, lua, save_file_for, trigger

HERO = """function update()
  gameObject.setLinearVelocity(input.getAxis("left", "right") * 8, gameObject.getLinearVelocity().y, 0)
  game.save("played", true)
  if input.isDown("right") and input.wasPressed("jump") then local sword = nil; sword.swing() end
end"""
BOMB = 'function update() if input.wasPressed("b") then gameObject.addImpulse(0, 1e5, 0) end end'
FAULTY = [
    block("ledge", (0, -0.5, 0), (3, 1, 9)),
    cube("hero", script=lua(HERO), body={"lock_rotation": True}),
    cube("bomb", (0, 0.5, 3), script=lua(BOMB)),
]
SHORT = ("--runs", 3, "--steps", 330)
ACTIONS = {"left": ["a", "pad_left_stick_left"], "right": ["d"], "jump": ["space"]}


def write_game(folder, objects, **scene):
    folder.mkdir(exist_ok=True)
    (folder / "main.toml").write_text(tomlkit.dumps({"actions": ACTIONS, **scene, "objects": objects}))
    return folder


def playtest(folder, *options):
    result = call_jostle("playtest", folder, "--json", "--out", folder.parent / "out", *options)
    assert result.stdout, result.stderr
    report = json.loads(result.stdout)
    assert result.returncode == bool(report["findings"])
    return report


def play_here(tmp_path, *objects, steps=400, seed=0, **scene):
    """One bot's findings, with no process of its own."""
    return do(Job(str(write_game(tmp_path, list(objects), **scene)), None, seed, steps), lambda *_: None).findings


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = write_game(tmp_path_factory.mktemp("playtest") / "game", FAULTY)
    return folder, playtest(folder, *SHORT, "--jobs", 2)


def test_each_planted_fault_is_found_once_with_a_recording_that_shows_it(found):
    folder, report = found
    findings = {finding["kind"]: finding for finding in report["findings"]}
    assert (report["runs"], len(report["findings"])) == (3, 3)
    assert "sword" in findings["script_error"]["message"]
    assert '"hero" fell out' in findings["fell"]["message"]
    assert '"bomb" blew up' in findings["blew_up"]["message"]
    assert max(finding["runs"] for finding in findings.values()) > 1
    shown = {
        "script_error": lambda game: game.journal.errors,
        "fell": lambda game: game.object("hero").position.y < -40,
        "blew_up": lambda game: game.object("bomb").velocity.y > 500,
    }
    for kind, finding in findings.items():
        recording = Recording.load(finding["recording"])
        with jostle.Game.load(folder, replay=recording) as game:
            game.step(finding["step"] - 1)
            assert kind == "fell" or not shown[kind](game)
            game.step()
            assert shown[kind](game)
            game.step(len(recording.hashes) - game.steps)
            assert (game.diverged_at, recording.seed, game.steps) == (None, finding["seed"], finding["step"] + 30)


def test_one_job_finds_the_same_and_no_save_is_touched(found):
    folder, report = found
    assert playtest(folder, *SHORT, "--jobs", 1) == report
    assert not save_file_for(folder).exists()


def test_a_cluster_is_sent_the_game_and_finds_the_same(found):
    from distributed import LocalCluster

    folder, report = found
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(
        n_workers=1, threads_per_worker=2, processes=True, scheduler_kwargs={"dashboard": False}, **loopback
    ) as cluster:
        assert playtest(folder, *SHORT, "--cluster", cluster.scheduler_address) == report


def test_a_sound_game_has_no_findings(tmp_path):
    respawn = "function update() if gameObject.getPosition().y < -50 then gameObject.resetPhysicsState(9, 0, 0) end end"
    bullet = ball("bullet", (0, 5, 0), 0.05, body={"velocity": [900, -5, 0], "gravity_factor": 0})
    assert not play_here(tmp_path, floor(4), cube(), ball("diver", (9, 0, 0), script=lua(respawn)), bullet)
    assert not play_here(tmp_path, floor(4), ball("diver", (9, 0, 0)), trigger("deep", (0, -500, 0)))


def test_a_character_that_falls_is_found(tmp_path):
    (finding,) = play_here(tmp_path, floor(4), {"id": "walker", "position": [9, 1, 0], "character": {}})
    assert (finding.kind, 210 <= finding.step <= 270) == ("fell", True)


def test_errors_of_different_inline_scripts_are_different_findings(tmp_path):
    failing = [{"id": id, "script": lua('function update() error("oops") end')} for id in ("bat1", "bat2", "door")]
    findings = play_here(tmp_path, *failing, steps=5)
    assert [finding.message.split('"')[1] for finding in findings] == ["bat1", "door"]


def test_bots_work_menus_and_go_on_after_one_quits(tmp_path):
    def fails(kind, callback, test, **fields):
        return {kind: fields, "script": lua(f"function {callback}(value) if {test} then error('by {kind}') end end")}

    controls = [
        fails("button", "onClick", "true"),
        fails("slider", "onChange", "value > 0.7"),
        fails("text_input", "onChange", "#value > 0"),
        {"button": {}, "script": lua("function onClick() game.quit() end")},
    ]
    for index, control in enumerate(controls):
        control["script"]["source"] = "\n" * index + control["script"]["source"]
    menu = {
        "widget": {"layout": "column"},
        "script": lua("function init() game.setPaused(true) end"),
        "children": controls,
    }
    findings = play_here(tmp_path, menu, steps=1500)
    assert {finding.message.rpartition(" ")[2] for finding in findings} == {"button", "slider", "text_input"}


def test_a_slow_step_is_found_by_its_processor_time(tmp_path, monkeypatch):
    """The clock here is the number of lines that the game has printed."""
    journals, load = [], jostle.Game.load
    monkeypatch.setattr(jostle.Game, "load", lambda *a, **k: journals.append((game := load(*a, **k)).journal) or game)
    monkeypatch.setattr(time, "thread_time", lambda: len(journals[-1].log) / 100)
    work = "function update() for _ = 1, ({[1] = 50, [20] = 4, [40] = 6})[game.getStep()] or 0 do print() end end"
    (finding,) = play_here(tmp_path, {"script": lua(work)}, steps=50)
    assert (finding.kind, finding.step) == ("slow_step", 40)


def test_a_slow_step_names_the_script(tmp_path, monkeypatch):
    """Every step is slow by this clock, and on a busy machine every system waits far longer than the script works."""
    monkeypatch.setattr(schedule, "time", SimpleNamespace(perf_counter=itertools.count(step=1e12).__next__))
    monkeypatch.setattr(time, "thread_time", itertools.count().__next__)
    monkeypatch.setattr(
        Scripting, "take_timings", lambda self, take=Scripting.take_timings: dict.fromkeys(take(self), 1e9)
    )
    (finding,) = play_here(tmp_path, {"script": lua("function update() end")}, steps=3)
    assert "mostly in inline script" in finding.message


@pytest.mark.parametrize("kind", ["crash", "hang"])
def test_a_playtest_survives_a_run_that_dies_or_hangs(tmp_path, monkeypatch, kind):
    folder, receive = write_game(tmp_path / "game", [floor(), cube()]), isolation._pass_on
    struck = threading.Event()

    class Striking:
        def __init__(self, replies):
            self.replies = replies

        def put(self, reply):
            if type(reply) is tuple and reply[0] == 20 and not struck.is_set():
                struck.set()
                (child,) = (p for p in psutil.Process().children() if "jostle.runtime.playtest.worker" in p.cmdline())
                child.kill() if kind == "crash" else child.suspend()
                monkeypatch.setattr(isolation, "STEP_PATIENCE", 0.2)
            elif reply is None:
                monkeypatch.setattr(isolation, "STEP_PATIENCE", 60)
            self.replies.put(reply)

    monkeypatch.setattr(isolation, "_pass_on", lambda stream, replies: receive(stream, Striking(replies)))
    report = playtest(folder, "--runs", 2, "--steps", 3000, "--jobs", 1)
    (finding,) = report["findings"]
    assert (report["runs"], finding["kind"], finding["seed"], finding["runs"]) == (2, kind, 0, 1)
    recording = Recording.load(finding["recording"])
    with jostle.Game.load(folder, replay=recording) as game:
        game.step(finding["step"] - 1)
        assert (game.diverged_at, len(recording.hashes)) == (None, finding["step"])
        assert recording.input


def test_mistakes_are_refused_before_any_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bad = call_jostle("playtest", write_game(tmp_path / "bad", [{"shap": {}}]))
    assert (bad.returncode, '"shape"' in bad.stderr) == (2, True)
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "jostle.runtime.playtest.cluster", raising=False)
    lacking = call_jostle("playtest", write_game(tmp_path / "good", [floor()]), "--cluster", "tcp://127.0.0.1:1")
    assert (lacking.returncode, "pip install" in lacking.stderr) == (2, True)
    assert not (tmp_path / "playtest").exists()
