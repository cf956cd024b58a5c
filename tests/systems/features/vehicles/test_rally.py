"""The rally demo, which drives a vehicle from Lua."""

import math

import jostle
from jostle.runtime.cli.commands import demo_files
from support import needs_3d


@needs_3d
def test_it_laps_on_the_road_and_then_obeys_the_keys(engine):
    with jostle.Game.load(demo_files()["rally"], engine=engine) as game:
        car, highest = game.object("car"), 0
        while not game.journal.log and game.steps < 1800:
            before = car.position
            game.step(5)
            assert math.dist(before, car.position) < 3 and car.up.y > 0.9
            highest = max(highest, car.position.y)
        assert game.journal.log[0].startswith("Lap 1") and highest > 1.6
        game.input.feed_tables([{"step": game.steps + 1, "press": key} for key in ("w", "d")])
        game.step(2)
        assert car.vehicle_input == (1, 1, 0, 0)
        assert not game.journal.errors and not game.journal.warnings
