"""What agents do when they are held up: keep to one hand, wait, make way, or try each side."""

from functools import partial
from typing import NamedTuple

import numpy as np

from jostle.systems.base.arrays import Array, Mask
from jostle.systems.base.slots import State
from jostle.systems.features.navigation.roster import Plane, Roster, unit
from jostle.systems.features.navigation.steering import Crowd

PATIENCE = 0.5
"""Seconds without headway after which an agent is held up."""
_SLOWED, _YIELD_FOR = 0.2, 0.3
_VEER = 1.2
"""Radians."""


class Intent(NamedTuple):
    """A row for each agent."""

    velocity: Plane
    """Straight along its route, and 0 where it has stopped."""
    speed: Array
    goal: Plane
    left: Array
    """The length of its route."""
    stopped: Mask
    """As of the last step."""


class Traffic:
    def __init__(self, state: State) -> None:
        column = partial(state.column, self, state=True)
        self.stalled: Array = column("stalled")
        """How long it has tried without making headway."""
        self._headway: Array = column("_headway")
        self._yields: Array = column("_yields", 4)
        """For how much longer it makes way, in which direction, and for an agent of which rank."""

    def clear(self, slot: int) -> None:
        self.stalled[slot] = self._headway[slot] = self._yields[slot] = 0

    def adjust(self, roster: Roster, intent: Intent, crowd: Crowd, moved: Plane, dt: float) -> tuple[Plane, Mask]:
        """Gives the velocities that they now want, and who waits behind others."""
        slots, count, heading = roster.slots, roster.count, unit(intent.velocity)
        trying = intent.velocity != 0
        headway = np.maximum(self._headway[slots] + (moved * heading.conj()).real, -2 * roster.radii)
        slow = trying & (headway <= np.minimum(roster.radii, intent.speed * _SLOWED / 2))
        close = np.flatnonzero(crowd.close() & (crowd.other < count))
        own, other, towards = crowd.own[close], crowd.other[close], crowd.towards[close]
        rivals = np.abs(intent.goal[own] - intent.goal[other]) < crowd.reach[close]
        # Behind those that have stopped at its own goal, it looks for a place for a moment, and then waits.
        behind = rivals & intent.stopped[other] & (intent.left[other] < intent.left[own])
        queued = np.bincount(own, behind & ((towards * heading[own].conj()).real > 0.2), count) > 0
        # It also waits for one that has no goal, such as the player, to step off its goal.
        in_place = (crowd.other >= count) & (np.abs(crowd.place - intent.goal[crowd.own]) < crowd.reach)
        queued[crowd.own[in_place & crowd.close()]] = True
        stalled = self.stalled[slots] = (self.stalled[slots] + dt) * np.where(slow, 1, queued / 2)
        self._headway[slots], yields = headway * slow, self._yields.take(slots, axis=0)
        waits = queued & (stalled > 2 * PATIENCE)
        if stalled.max() <= _SLOWED and not yields[:, 0].any():
            return intent.velocity, waits

        yields[:, 0] -= dt
        yielding = yields[:, 0] > 0
        course = np.where(yielding, yields[:, 1] + 1j * yields[:, 2], heading)[own]
        bearing = towards * course.conj()
        in_way = bearing.real > 0.3
        # Otherwise the older of two goes first, and those that make way for it pass the push on.
        ranks = np.where(yielding, yields[:, 3], np.where(trying & ~waits, np.arange(count), 2 * count))
        held_up = stalled > PATIENCE
        # Outside any crowd round their goal, rivals that slow each other are wedged in a doorway.
        wedged = (stalled > _SLOWED) & (intent.left > roster.radii * (4 + 2 * np.sqrt(count)))
        urged = (held_up | yielding)[own] | yielding[other] | (wedged[own] & rivals)
        pressing = in_way & (ranks[own] < ranks[other]) & urged
        jammed = ~waits & (wedged | (stalled > 3 * PATIENCE))
        pushes = np.flatnonzero(pressing & (~rivals | yielding[own] | (jammed[own] & jammed[other])))
        pushes = pushes[np.argsort(-ranks[own[pushes]], kind="stable")]
        away = unit(towards[pushes] + 0.5j * course[pushes] * np.sign(bearing[pushes].imag + 0.1))
        yields[other[pushes]] = np.column_stack(
            [0 * away.real + _YIELD_FOR, away.real, away.imag, ranks[own[pushes]] + 1e-3]
        )
        yielding = yields[:, 0] > 0
        self._yields[slots] = yields * yielding[:, None]

        # Cross traffic clears fastest if all veer to one hand. What the mesh does not know of may be on either.
        phase = (stalled - PATIENCE) % 4
        veer = held_up * np.where(phase < 0.8, _VEER, np.where((phase > 1.2) & (phase < 3), -_VEER, 0))
        veer[own[in_way | behind]] = 0
        crossing = own[in_way & ~rivals & trying[other]]
        veer[crossing] = -_VEER * (stalled[crossing] > _SLOWED) * (stalled[crossing] < 2 * PATIENCE)
        # Those in a queue fan out from its middle, so that a crowd surrounds its goal.
        fanning = queued & (queued.sum() > 2)
        veer = np.where(fanning, np.copysign(_VEER, -(heading * heading[queued].sum().conj()).imag), veer)
        making_way = (yields[:, 1] + 1j * yields[:, 2]) * intent.speed
        return np.where(yielding, making_way, intent.velocity * ~waits * np.exp(1j * veer)), waits
