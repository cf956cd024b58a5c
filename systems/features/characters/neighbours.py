"""The solids near each character, found for all of them at once."""

from collections.abc import Iterator

import numpy as np

from jostle.systems.features.characters.state import CharacterState
from jostle.systems.geometry.placed import Bounds
from jostle.systems.physics.broadphase import overlapping_pairs
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.system import Physics


def find_neighbours(physics: Physics, movers: list[CharacterState], dt: float) -> Iterator[tuple[list[Solid], Bounds]]:
    """For each in turn: the solids that can be in a box during this step, and that box."""
    physics.broadphase.refresh()
    state, by_slot = physics.world.state, physics.solids.by_slot
    rows = np.array([_row(mover) for mover in movers])
    centres, reaches = rows[:, :3], rows[:, 3:6] + np.abs(rows[:, 6:9] + rows[:, 9:12]) * dt
    # Each box grows by its solid's travel, both ways: a kinematic body has made its move, and the others have not.
    count = state.count
    travel = np.abs(state.velocity[:count, :3].T) * dt
    boxes = physics.broadphase.boxes[:, :count] - np.concatenate([travel, travel])
    slots = [mover.solid.slot for mover in movers]
    boxes[:, slots] = np.concatenate([centres - reaches, -centres - reaches], axis=1).T
    reaches = reaches + rows[:, 12:]
    lower, upper = centres - reaches, centres + reaches
    owners, near = overlapping_pairs(np.concatenate([lower, -upper], axis=1).T, boxes)
    found: list[list[Solid]] = [[] for _ in movers]
    for owner, slot in zip(owners.tolist(), near.tolist(), strict=True):
        found[owner].append(by_slot[slot])
    return zip(found, zip(map(tuple, lower.tolist()), map(tuple, upper.tolist()), strict=True), strict=True)


def _row(mover: CharacterState) -> tuple[float, ...]:
    """Its place, its size, two velocities, and the room that it needs to look for steps."""
    nearby = mover.nearby
    side, above = nearby.radius, mover.step_height + nearby.radius / 2
    return (*mover.position, *nearby.extent, *mover.velocity, *mover.ground_velocity, side, above, side)
