"""The demos of compounds, conveyors, triggers and water show what they say."""

import math

import pytest

import jostle
from jostle.runtime.cli.commands import demo_files
from support import near, needs_3d

pytestmark = needs_3d


@pytest.fixture
def demo(engine):
    games = []
    yield lambda name: games.append(jostle.Game.load(demo_files()[name], engine=engine)) or games[-1]
    for game in games:
        assert not game.journal.errors
        assert not game.journal.warnings
        game.close()


def test_the_factory_sorts_every_parcel_into_the_bin_of_its_colour(demo):
    game = demo("factory")
    game.step(1500)
    # Twenty parcels have been dropped by now, and the longest way takes ten seconds.
    assert game.state["sorted"] >= 12
    assert game.state["astray"] == 0
    bins = {c["a"] for c in game.report()["contacts"] if c["a"].endswith("/inside") and c["b"].startswith("parcel")}
    assert len(bins) == 3
    assert game.object("first").position == (-3.4, 1.9, 0)


def test_one_chair_lands_whole_and_the_other_falls_apart(demo):
    game = demo("furniture")
    game.step(240)
    assert game.object("whole").up == near((0, 1, 0), 0.01)
    assert game.object("whole/rail").world_position.y == near(0.96 + 1.08, 0.02)
    assert game.object("loose/rail").world_position.y < 0.7
    seat, cushion = (game.object(f"loose/{id}").world_position for id in ("seat", "seat/cushion"))
    assert math.dist(seat, cushion) == near(math.hypot(0.1, 0.06))


def test_the_boat_keeps_its_cargo_against_the_current_that_carries_the_rest_away(demo):
    game = demo("harbour")
    game.step(720)
    boat = game.object("boat")
    assert math.dist(boat.position, (2, 0.15, 2)) < 3
    assert boat.up.y > 0.99
    assert all(math.dist(crate.position, boat.position) < 2.5 for crate in game.object("cargo").children)
    plank, ingot = (
        game.object(next(id for id in game.poses()[0] if id.startswith(kind))) for kind in ("plank", "ingot")
    )
    assert plank.position.x > -4
    assert abs(plank.forward.y) > 0.99
    assert ingot.position.y < -3.5
    game.input.feed_tables([{"step": game.steps + 1, "press": key} for key in ("up", "left")])
    game.step(90)
    assert boat.velocity.x < -0.5
    assert boat.angular_velocity.y > 0.1
