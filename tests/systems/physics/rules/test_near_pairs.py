"""The kept pairs hold all that a search from scratch would find."""

import random

import numpy as np
import pytest

import jostle
from jostle.systems.physics.broadphase import overlapping_pairs
from jostle.systems.physics.near_pairs import SEEKS, SEEN, SHIFT, NearPairs
from support import NO_GRAVITY

SHAPES = [{"type": "cube", "size": [4, 0.3, 0.6]}, {"type": "capsule"}, {"type": "sphere"}, {"type": "cylinder"}]
MARGIN = 0.1


@pytest.mark.parametrize("seed", range(4))
def test_no_pair_is_missed_whatever_moves_turns_comes_or_goes(seed):
    rng = random.Random(seed)

    def place():
        return [rng.uniform(-8, 8), rng.uniform(-2, 2), rng.uniform(-8, 8)]

    tables = [{"position": place(), "shape": rng.choice(SHAPES), "collider": {"trigger": n < 15}} for n in range(40)]
    with jostle.Game({"physics": NO_GRAVITY, "objects": tables}) as game:
        physics, state, things = game.simulation.physics, game.simulation.world.state, game.objects()
        near = NearPairs(
            physics.solids,
            physics.broadphase,
            lambda s: SEEKS if s.role == "trigger" else SEEN,
            lambda _: (MARGIN,) * 3,
        )
        told, searches = set(), 0
        for _ in range(150):
            for thing in things[::7]:
                thing.position = np.add(thing.position, (0.02, 0, -0.01)).tolist()
            thing, roll = rng.choice(things), rng.randrange(20)
            if roll < 3:
                thing.rotation = (0, rng.uniform(0, 360), 0)
            elif roll == 3:
                thing.rotation = [rng.uniform(0, 360) for _ in range(3)]
            elif roll == 4:
                thing.position = place()
            elif roll == 5:
                thing.enabled = not thing.enabled
            elif roll == 6:
                thing.scale = rng.uniform(0.3, 2)
            physics.broadphase.refresh()
            slots, codes = np.arange(state.count), near.codes
            ended, begun = near.update([(slots, np.full((len(slots), 1), 0.02))])
            told, searches = told - set(ended.tolist()) | set(begun.tolist()), searches + (near.codes is not codes)
            assert sorted(told) == near.codes.tolist()
            boxes, seekers = physics.broadphase.boxes - 0.02, near.seeks.nonzero()[0]
            rows, others = overlapping_pairs(boxes[:, seekers] - MARGIN, boxes)
            for a, b in zip(seekers[rows].tolist(), others.tolist(), strict=True):
                assert a == b or (b << SHIFT | a if near.seeks[b] and b < a else a << SHIFT | b) in told
        assert told
        assert searches < 100
