"""The bundled scenes. Each feature's own tests check what its demos show."""

import math

import pytest

import jostle
from jostle.components import Capsule, Cube, Hull, Sphere
from jostle.runtime.cli.commands import DEMOS, demo_files, main
from support import call_jostle, needs_3d


@pytest.mark.parametrize("name", demo_files())
def test_every_demo_checks_and_runs_cleanly(name, capsys):
    assert main(["check", str(DEMOS / f"{name}.toml")]) == 0
    assert main(["demo", name, "--headless", "--steps", "20"]) == 0
    assert capsys.readouterr().err == ""


def test_the_list_has_a_name_and_a_description_on_each_line():
    lines = [line.split(maxsplit=1) for line in call_jostle("demo", "--list").stdout.splitlines()]
    assert [name for name, _description in lines] == list(demo_files())


@needs_3d
def test_playground_balls_knock_crates_off_and_the_pit_returns_them(engine):
    with jostle.Game.load(DEMOS / "playground.toml", engine=engine) as game:
        game.step(600)
        fallen = {c["b"].split("#")[0] for c in game.report()["contacts"] if c["a"] == "pit"}
        assert (game.state["hits"] >= 3, "crate" in fallen, game.journal.errors) == (True, True, {})
        assert game.poses()[1][:, 1].min() > -10


def test_lidar_rover_roams_and_touches_nothing():
    with jostle.Game.load(DEMOS / "lidar.toml") as game:
        rover, travelled = game.object("rover"), 0
        for _ in range(30):
            start = rover.position
            game.step(10)
            travelled += math.dist(start, rover.position)
            assert game.queries.contact_test(rover) == []
        assert (travelled > 6, len(game.output.marks) > 150) == (True, True)


def test_shape_casts_leave_each_shape_just_touching():
    with jostle.Game.load(DEMOS / "shape-casts.toml") as game:
        game.step(100)
        for name, kind in (("sphere", Sphere), ("box", Cube), ("capsule", Capsule), ("hull", Hull)):
            probe = game.object(name)
            x, y, z = probe.position
            touched = [
                game.queries.overlap_shape(probe[kind], (x, y + lift, z), rotation=probe.rotation)
                for lift in (0.01, -0.01)
            ]
            assert [len(found) for found in touched] == [0, 1]


@needs_3d
def test_explosion_throws_a_standing_tower_outwards(engine):
    with jostle.Game.load(DEMOS / "explosion.toml", engine=engine) as game:

        def distances():
            return [math.hypot(brick.position.x, brick.position.z) for brick in game.objects("brick")]

        game.step(85)
        assert max(distances()) < 3.4
        game.step(90)
        assert sum(distance > 4.5 for distance in distances()) > 80
