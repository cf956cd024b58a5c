"""Finds a hard blow that is about to pass squarely through several bodies and into a wall, as when a stack lands.

A solver passes it on by one body an iteration. It then stops half way, and throws the bodies apart.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from jostle.components.spatial import Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.physics.broadphase import Broadphase, overlapping_pairs, swept
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.solids import Solids
from jostle.systems.world.node import Node

_HARD = 6.0
"""A speed, in a body's own units of length and time."""
_SQUARE, _STEADY = 0.99999, 0.02
"""The cosine between its way and one of its axes, and its corners' speed of turning over its own. What hits askew
scatters anyway."""
_ALONE, _CLOSE, _ALIKE = 3, 0.25, 2
"""A solver stops one body on others of its own mass, up to this many times `_HARD`. It is not alone if another is
within this share of a step behind it, and masses are alike within this ratio."""
_LONGEST_ROW = 32
_AHEAD, _LOOK_STEPS = 2, 8
"""In steps: how far ahead a blow is seen, and a time in which gravity adds under half of `_HARD`."""


class Blow(NamedTuple):
    ram: Solid
    wall: Solid
    heaviest: Solid
    lightest: Solid
    hardness: float
    """The row's momentum over the mass of its lightest body, in the ram's units of length a second."""


class Blows:
    def __init__(self, solids: Solids, broadphase: Broadphase) -> None:
        self._solids, self._broadphase, self._world, self._state = solids, broadphase, solids.world, solids.world.state
        self._least: Array = self._state.column(self, "_least", reset=False)
        """The speed from which a dynamic body with a flat side hits hard. Zero for anything else."""
        self._count = 0
        self._watched: dict[int, None] = {}
        """The slots of those that may soon be fast enough. For the others, a look every few steps will do."""
        self._pushing: list[int] = []
        """Those that have a body ahead of them, and no wall yet."""
        self.in_file: dict[int, int] = {}
        """The slots of those that fly close behind one another, and the step in which each was last seen to."""

    def add(self, solid: Solid) -> None:
        if not solid.parts[0].form.radius:
            length, _, time = solid.units(self._world.physics.gravity)
            self._least[solid.slot], self._watched[solid.slot] = _HARD * length / time, None
            self._count += 1

    def remove(self, solid: Solid) -> None:
        self._count -= bool(self._least[solid.slot])
        self._least[solid.slot] = 0
        self.in_file.pop(solid.slot, None)

    def is_due(self, driven: Collection[Node]) -> bool:
        """`driven` are the objects whose velocity was set for this step."""
        return bool(self._count and (self._watched or driven or not self._world.step % _LOOK_STEPS))

    def lately_in_file(self, steps: int) -> list[int]:
        self.in_file = {slot: step for slot, step in self.in_file.items() if step > self._world.step - steps}
        return list(self.in_file)

    def find(self, driven: Collection[Node], masses: Array, dt: float) -> Iterator[Blow]:
        """`masses` is by slot, and zero for what is not dynamic."""
        state, broadphase, pushing, self._pushing = self._state, self._broadphase, self._pushing, []
        if not len(rams := self._fast_and_square(driven)):
            return
        broadphase.refresh()
        motion, halves = state.velocity[rams], broadphase.local[rams, 3:6]
        # Thinner, so as not to meet what it slides on.
        speeds, inset = arrays.lengths(motion[:, :3]), halves.min(axis=1) / 2
        cores, velocities = broadphase.boxes[:, rams] + inset, motion[:, :3].T
        rows, others = overlapping_pairs(swept(cores, velocities * (inset / speeds + _AHEAD * dt)), broadphase.boxes)
        if (filed := np.isin(others, rams) & (others != rams[rows])).any():
            self.in_file.update(dict.fromkeys(np.union1d(rams[rows[filed]], others[filed]).tolist(), self._world.step))
        meets = arrays.lengths(motion[rows, :3] - state.velocity[others, :3]) > speeds[rows] / 2
        meets |= np.isin(rams, pushing)[rows] if pushing else False
        meets &= (arrays.lengths(motion[:, 3:]) * arrays.lengths(halves) < _STEADY * speeds)[rows]
        if not meets.any():
            return
        # Following a row is slow, and a grid of falling crates has one in each column.
        rows, own, theirs = rows[meets], masses[rams[rows[meets]]], masses[others[meets]]
        hard = speeds > _ALONE * self._least[rams]
        hard[rows[(theirs > 0) & (np.maximum(own, theirs) > _ALIKE * np.minimum(own, theirs))]] = True
        rows = np.unique(rows)
        wakes = swept(cores[:, rows], -velocities[:, rows] * (inset / speeds + _CLOSE * dt)[rows])
        ahead, behind = overlapping_pairs(wakes, broadphase.boxes[:, rams])
        hard[rows[ahead[rows[ahead] != behind]]] = True
        for slot in np.sort(rams[rows[hard[rows]]]).tolist():
            if blow := self._follow(self._solids.by_slot[slot], dt):
                yield blow

    def _fast_and_square(self, driven: Collection[Node]) -> Slots:
        state = self._state
        if self._world.step % _LOOK_STEPS:
            slots = np.fromiter(self._watched | {node.slot: None for node in driven if node.alive}, np.intp)
        else:
            slots = state.awake.nonzero()[0]
        slots = slots[self._least.take(slots) > 0]
        velocities, self._watched = state.velocity.take(slots, axis=0)[:, :3], {}
        speeds, least = arrays.lengths(velocities), self._least.take(slots)
        if len(rows := (speeds > least / 2).nonzero()[0]):
            # What is thrown along the ground also falls a little.
            ways = velocities[rows] * (np.abs(velocities[rows]) > speeds[rows, None] / 10)
            along = np.abs(arrays.rotate(arrays.inverse(state.pose[slots[rows], 3:]), ways)).max(axis=1)
            rows = rows[along > _SQUARE * arrays.lengths(ways)]
            self._watched = dict.fromkeys(slots[rows].tolist())
        return slots[rows[speeds[rows] > least[rows]]]

    def _follow(self, ram: Solid, dt: float) -> Blow | None:
        velocity = self._state.velocity[ram.slot, :3].tolist()
        way, reach = vectors.unit(velocity), vectors.length(velocity) * _AHEAD * dt
        *row, wall = self._row(ram, way, reach)
        if wall.dynamic:
            self._pushing += [ram.slot] * bool(row)
            return None
        speeds = {solid: vectors.dot(self._state.velocity[solid.slot].tolist(), way) for solid in row}
        for solid in self._row(ram, vectors.negated(way), reach)[1:]:
            speed = vectors.dot(self._state.velocity[solid.slot].tolist(), way)
            if not solid.dynamic or speed < self._least[ram.slot]:
                break
            speeds[solid] = speed
        if len(speeds) < 2:
            return None
        lightest, *_, heaviest = sorted(speeds, key=lambda solid: solid.mass.mass)
        speed = sum(solid.mass.mass * speed for solid, speed in speeds.items()) / lightest.mass.mass
        return Blow(ram, wall, heaviest, lightest, speed / ram.units(self._world.physics.gravity).length)

    def _row(self, first: Solid, way: Vec, reach: float) -> list[Solid]:
        """Each is the next in the way of the last, within `reach`. One that cannot move ends it."""
        row, sides = [first], [abs(part) for part in way]
        while (body := row[-1]).dynamic and len(row) <= _LONGEST_ROW:
            origin, (lower, upper) = body.centre_of_mass(), self._broadphase.box_of(body.slot, -body.inner / 2)
            travel = vectors.scaled(way, body.inner / 2 + reach)
            ray = vectors.add_scaled(travel, way, vectors.dot(vectors.sub(upper, lower), sides) / 2)
            met = []
            for _, other in self._broadphase.along(lower, upper, travel):
                if other.role != "rigid" or other in row or not self._solids.filters.collide(body, other):
                    continue
                if other.dynamic:
                    met.append((vectors.dot(vectors.sub(other.centre_of_mass(), origin), way), other.slot))
                else:
                    # The box of a ramp or a terrain says little.
                    hits = filter(None, (part.ray(origin, ray) for part in other.placed()))
                    met += [(fraction * vectors.length(ray), other.slot) for fraction, _ in hits]
            if not (ahead := [each for each in met if each[0] > 0]):
                break
            row.append(self._solids.by_slot[min(ahead)[1]])
        return row
