"""`physics.threads` changes how long a step takes, and nothing else."""

import random

import pytest

import jostle
from support import floor, lua

pytest.importorskip("rapier3d")


def hashes(threads):
    """Of a heap with events, bounces and a belt, which call back into Python from Rapier's threads."""
    rng, script = random.Random(3), lua("function init() gameObject.registerForCollisions() end")
    heap = [
        {
            "position": [n % 6 * 1.3, 1 + n // 36 * 1.3, n // 6 % 6 * 1.3],
            "rotation": [rng.uniform(0, 90) for _ in range(3)],
            "shape": {"type": rng.choice(["cube", "sphere", "cylinder"])},
            "collider": {"restitution": 0.5 * (n % 20 == 0)},
            "body": {},
            **({"script": script} if n % 10 == 0 else {}),
        }
        for n in range(216)
    ]
    belt = {"position": [0, 0, 0], "shape": {"type": "cube", "size": [2, 0.2, 2]}, "conveyor": {}}
    with jostle.Game({"physics": {"threads": threads}, "objects": [floor(), belt, *heap]}, engine="rapier") as game:
        found = []
        for _ in range(4):
            game.step(15)
            found.append(game.state_hash())
        assert game.simulation.physics.dynamics.engine.world.num_threads == threads
        return found, list(game.journal.contacts)


def test_the_run_is_the_same_on_any_number_of_threads():
    alone, contacts = hashes(1)
    assert len(set(alone)) == 4 and contacts
    assert hashes(2) == hashes(3) == (alone, contacts)
