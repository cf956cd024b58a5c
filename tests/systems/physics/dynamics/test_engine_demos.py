"""The demos of the 3D engines show what they say."""

import pytest

import jostle
from jostle.runtime.cli.commands import demo_files
from support import ENGINES, near, needs_3d


@needs_3d
def test_each_lane_of_the_terrain_has_its_own_feel(engine):
    with jostle.Game.load(demo_files()["terrain"], engine=engine) as game:
        game.step(120)
        ice, grass, rubber = (game.object(f"{lane}-crate").position[2] + 11 for lane in ("ice", "grass", "rubber"))
        # Two seconds on a slope of 0.36, with frictions of 0.039, 0.274 and 0.671.
        assert (ice, grass, rubber) == near((5.58, 1.5, 0), 0.25)
        assert game.object("rubber-ball").position[1] > 3.5
        assert game.object("ice-ball").position[1] == near(0.5, 0.02)
        assert not game.journal.errors
        assert not game.journal.warnings


@pytest.mark.skipif("rapier" not in ENGINES, reason="the demo names Rapier")
def test_the_avalanche_pours_three_thousand_bodies_down_the_mountain():
    with jostle.Game.load(demo_files()["avalanche"]) as game:
        start = game.poses()[1]
        game.step(90)
        moved = (game.poses()[1][:, :3] - start[:, :3])[:, 1] < -1e-3
        _, y, z = game.poses()[1][moved, :3].T
        assert game.engine == "rapier"
        assert moved.sum() == 3000
        assert (z - start[moved, 2]).mean() > 2
        assert (y > -z / 2).all()
        assert not game.journal.errors
