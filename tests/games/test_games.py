"""The games, played through the command line. `make_inputs.py` writes the input files."""

import json
import re
from pathlib import Path

import pytest

from support import ENGINES_3D, call_jostle, run_jostle

INPUTS = Path(__file__).with_name("inputs")


def report_of(*arguments, run=call_jostle):
    result = run("demo", *arguments, "--headless", "--json")
    assert result.returncode == 0, result.stderr or json.loads(result.stdout)["script_errors"]
    report = json.loads(result.stdout)
    assert report["warnings"] == []
    return report


def played(name, *options):
    inputs = INPUTS / f"{name}.json"
    return report_of(name, "--input", inputs, "--steps", json.loads(inputs.read_text())[-1]["step"] + 30, *options)


@pytest.fixture
def played_twice(tmp_path):
    """Plays a game, then replays its recording in another process."""

    def play(name):
        report = played(name, "--record", tmp_path / "run.json")
        again = report_of(name, "--replay", tmp_path / "run.json", run=run_jostle)
        assert [again[key] for key in ("steps", "state_hash", "log")] == [
            report[key] for key in ("steps", "state_hash", "log")
        ]
        return report

    return play


def numbers_in(pattern, report):
    found = re.search(pattern, "\n".join(report["log"]))
    assert found, report["log"]
    return [int(number) for number in found.groups()]


def touched(report):
    """The names, without their numbers, of all that entered a contact."""
    return {re.sub(r"[-#]\d+$", "", contact[side]) for contact in report["contacts"] for side in "ab"}


def test_pinball_is_played_to_its_end_on_pymunk_and_replays(played_twice):
    report = played_twice("pinball")
    (points,) = numbers_in(r"Game over: (\d+) points", report)
    assert (report["engine"], points > 0) == ("pymunk", True)


def test_platformer_is_won_and_replays(played_twice):
    report = played_twice("platformer")
    points, coins, lives = numbers_in(r"You win! (\d+) points, (\d+) coins, (\d+) lives", report)
    assert (lives, coins >= 10, points > 100 * coins + 200 * lives) == (5, True, True)
    assert {"belt", "ferry", "elevator", "checkpoint", "slime", "spring", "star"} <= touched(report)


def check_round(report):
    strokes = [numbers_in(rf"Hole {hole}: (\d+) strokes", report)[0] for hole in (1, 2, 3)]
    assert numbers_in(r"Round over: (\d+) strokes", report) == [sum(strokes)]
    assert [c["type"] for c in report["contacts"] if {c["a"], c["b"]} == {"ball", "cup"}].count("enter") >= 3


def test_minigolf_is_holed_three_times_and_replays(played_twice):
    check_round(played_twice("minigolf"))


@pytest.mark.parametrize("engine", ENGINES_3D[:-1])
def test_the_same_putts_go_round_on_another_engine(engine):
    check_round(played("minigolf", "--engine", engine))


def test_caverns_is_played_from_its_title_to_its_ending_on_pymunk():
    report = played("caverns")
    gems, total, falls = numbers_in(r"Escaped with (\d+) of (\d+) gems and (\d+) falls", report)
    assert (report["engine"], 10 < gems < total, falls) == ("pymunk", True, 0)
