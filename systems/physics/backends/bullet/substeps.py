"""A step in several parts. pybullet's own substeps would hide the contacts of all but the last."""

from collections.abc import Iterator

import numpy as np

from jostle.systems.base import arrays
from jostle.systems.base.arrays import Slots
from jostle.systems.base.slots import State


def substeps(state: State, kinematic: Slots, count: int, dt: float) -> Iterator[None]:
    """Shows each part to the engine as a whole step, from `state.previous`, with kinematic bodies on their way."""
    starts, ends, held = state.previous[: state.count].copy(), state.pose[kinematic], slice(state.count)
    for index in range(1, count + 1):
        left = state.velocity[kinematic] * (dt * (index / count - 1))
        turns = arrays.multiply(arrays.quats_from_turns(left[:, 3:]), ends[:, 3:])
        state.pose[kinematic] = np.hstack([ends[:, :3] + left[:, :3], turns])
        yield
        state.previous[held] = state.pose[held]
    state.previous[held], state.pose[kinematic] = starts, ends
