"""Finds what each body displaces of each water, and pushes the body. Every body is handled at once, in arrays."""

import esper
import numpy as np

from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.features.water.body_tables import BodyTables, Rows, expand_runs
from jostle.systems.features.water.forces import Submersion, free_velocity, total_force, total_torque
from jostle.systems.features.water.immersion import immerse
from jostle.systems.features.water.volumes import active_volumes
from jostle.systems.geometry.convex import Box
from jostle.systems.geometry.placed import Placed
from jostle.systems.physics.fluids import FluidVolume
from jostle.systems.physics.system import Physics
from jostle.systems.world.node import Node

_LOOK_AHEAD = 0.75
"""How far into the step a body is measured. An engine holds a force through its substeps, so lift measured at the
start would come late, and would feed the bobbing."""
_WATER = np.dtype(
    [
        *(("position", float, 3), ("turn", float, (3, 3)), ("half", float, 3), ("current", float, 3)),
        # One of the first two is zero.
        *(("buoyancy", float), ("density", float), ("linear_drag", float), ("angular_drag", float)),
    ]
)


class Waters(esper.Processor):
    """A body may rest in still water. One that was asleep wakes when water reaches it, and when its water changes."""

    def __init__(self, physics: Physics) -> None:
        self._physics, self._state = physics, physics.world.state
        self._supports = physics.dynamics.supports
        self._last: dict[Node, tuple[tuple[object, ...], Slots]] = {}
        """Each water as it was in the last step, and the solids that it reached."""
        self._tables: BodyTables | None = None
        self._submerged: Array = self._state.column(self, "_submerged")

    def submerged(self, node: Node) -> float:
        """The fraction of a rigid body's volume that was in water in the last step."""
        return float(self._submerged[node.slot])

    def process(self, dt: float) -> None:
        volumes = active_volumes(self._physics.world)
        if not (volumes or self._last):
            return
        found = [self._physics.broadphase.slots_in(*Placed(Box(v.half), v.pose).bounds()) for v in volumes]
        described = list(map(_describe, volumes))
        stirred = self._stirred(volumes, described, found)
        self._supports.release(stirred)
        self._submerged[~self._supports.resting] = 0
        if not volumes:
            return
        tables = self._tables = self._tables or BodyTables(self._physics.solids)
        slots, water_of = np.concatenate(found), np.repeat(np.arange(len(found)), list(map(len, found)))
        dynamic = (tables.rows_for(slots) >= 0) & ~self._supports.resting[slots]
        if dynamic.any():
            slots, body_of = slots[dynamic], np.arange(np.count_nonzero(dynamic))
            if len(volumes) > 1:
                slots, body_of = np.unique(slots, return_inverse=True)
            waters = np.array(described, _WATER).take(water_of[dynamic])
            ahead = self._state.velocity[slots] * (_LOOK_AHEAD * dt)
            self._push(_Overlaps(tables, slots, self._state.pose[slots], ahead, body_of, waters), slots, stirred, dt)

    def _stirred(self, volumes: list[FluidVolume], described: list[tuple[object, ...]], found: list[Slots]) -> Slots:
        """The solids in a water that flows, or that has just come, gone, moved or changed."""
        last, self._last, stirred = self._last, {}, [arrays.NO_SLOTS]
        for volume, description, slots in zip(volumes, described, found, strict=True):
            self._last[volume.node] = description, slots
            was, reached = last.pop(volume.node, ((), arrays.NO_SLOTS))
            if was != description or any(volume.water.current):
                stirred += slots, reached
        return np.concatenate(stirred + [reached for _, reached in last.values()])

    def _push(self, overlaps: "_Overlaps", slots: Slots, stirred: Slots, dt: float) -> None:
        bodies, wet, gravity = overlaps.bodies, overlaps.submersion(), np.array(self._physics.world.physics.gravity)
        velocity, applied = self._state.velocity[slots], self._state.force[slots]
        free = free_velocity(bodies, wet, velocity[:, :3], applied[:, :3], gravity, dt)
        drag = overlaps.drag(free - wet.current, wet)
        force = total_force(bodies, wet, velocity[:, :3], free, drag, gravity, dt)
        torque = total_torque(bodies, wet, overlaps.turns, velocity[:, 3:], applied[:, 3:], gravity, dt)
        rows = wet.fraction > 0
        self._submerged[slots] = wet.fraction
        self._supports.bear(slots[rows], (np.concatenate([force, torque], axis=1) - applied)[rows])
        self._supports.keep_awake(stirred)


class _Overlaps:
    """One step's overlaps of bodies with waters. Private arrays have a row for each part in each overlap."""

    def __init__(
        self, tables: BodyTables, slots: Slots, poses: Array, ahead: Array, body_of: Slots, waters: Rows
    ) -> None:
        self.bodies = bodies = tables.bodies.take(tables.rows_for(slots))
        self.turns = arrays.matrices(poses[:, 3:])
        overlap, rows = expand_runs(bodies["start"][body_of], bodies["count"][body_of])
        self._body = body = body_of[overlap]
        self._in_order = bool((body[1:] > body[:-1]).all())
        self._parts, self._waters = parts, waters = tables.parts.take(rows), waters.take(overlap)
        centres = poses[:, :3] + arrays.transform(self.turns, bodies["centre"]) + ahead[:, :3]
        # Close enough to the quaternion of a small turn, and much cheaper.
        swing = np.concatenate([ahead[:, 3:] / 2, np.ones((len(ahead), 1))], axis=1)
        self._part_turns = turns = (arrays.matrices(_unit(swing)) @ self.turns).take(body, axis=0)
        arms = parts["arm"]
        if tables.offset_parts:
            arms, self._part_turns = arrays.transform(turns, arms), turns @ parts["turn"]
        into_water = waters["turn"].transpose(0, 2, 1)
        places, turns = (
            arrays.transform(into_water, centres[body] - waters["position"] + arms),
            into_water @ self._part_turns,
        )
        lower, upper = -waters["half"] - places, waters["half"] - places
        self._fraction, shift = immerse(parts, tables.meshes, turns, lower, upper)
        self._arms, self._depths = arms + arrays.transform(waters["turn"], shift), upper[:, 1] - shift[:, 1]
        under = self._fraction
        if len(body_of) > len(slots) or (under < 1).any():
            under = self._under_surface(tables.meshes, turns, lower, upper)
        emerged = np.bincount(overlap, 1 - under) > 1e-9
        self._at_surface = emerged[overlap]
        if len(body_of) > len(slots):
            # Where waters overlap they share the body: it is no wetter than the highest surface makes it.
            most = np.zeros(len(slots))
            np.maximum.at(most, body_of, np.bincount(overlap, under * parts["volume"]))
            total = self._sum(self._fraction * parts["volume"])
            self._fraction = self._fraction * (most / np.maximum(total, np.maximum(most, 1e-300)))[body]
            self._at_surface &= (most < bodies["volume"] * (1 - 1e-9))[body]
        self._density = waters["density"] + waters["buoyancy"] * (bodies["mass"] / bodies["volume"])[body]

    def submersion(self) -> Submersion:
        waters, volumes = self._waters, self._fraction * self._parts["volume"]
        shares, displaced = volumes / self.bodies["volume"][self._body], volumes * self._density
        # A water with no drag still has a current, which the loss of speed at the surface is relative to.
        grips = shares * (1e-9 + self._density * waters["linear_drag"])
        normal = self._sum(shares[:, None] * waters["turn"][:, :, 1])
        return Submersion(
            fraction=self._sum(shares),
            displaced=self._sum(displaced),
            moment=self._sum(displaced[:, None] * self._arms),
            stiffness=self._sum(displaced / np.maximum(self._depths, 1e-12)),
            at_surface=self._sum(shares * self._at_surface),
            normal=_unit(normal),
            current=self._sum(grips[:, None] * waters["current"]) / np.maximum(self._sum(grips), 1e-300)[:, None],
            angular_drag=self._sum(shares * waters["angular_drag"]),
        )

    def drag(self, slip: Array, wet: Submersion) -> Array:
        """The drag on each body at a speed of 1, from the wet outline that it shows to the flow."""
        parts, heading = self._parts, _unit(slip)
        facing = np.abs(np.einsum("nji,nj->ni", self._part_turns, heading[self._body]))
        areas = arrays.dot(facing, parts["faces"]) + parts["disc"] + parts["tube"] * np.hypot(*facing.T[::2])
        areas *= self._fraction
        drag = self._sum(0.5 * self._density * self._waters["linear_drag"] * areas)
        # The parts of a compound hide each other, so it shows no more than its box would.
        half = self.bodies["half"]
        box = arrays.dot(np.abs(np.einsum("nji,nj->ni", self.turns, heading)), 4 * half.prod(axis=1)[:, None] / half)
        shown: Array = drag * np.minimum(1, box * wet.fraction / np.maximum(self._sum(areas), 1e-300))
        return shown

    def _under_surface(self, meshes: Array, turns: Array, lower: Array, upper: Array) -> Array:
        """The fractions that would be wet if each water had no sides and no bottom."""
        parts, under = self._parts, self._fraction.copy()
        reach = arrays.lengths(parts["half"]) + np.abs(parts["middle"]).sum(axis=1)
        room = np.minimum(-lower.max(axis=1), np.minimum(upper[:, 0], upper[:, 2]))
        near = ((under < 1) & (room < reach + parts["radius"])).nonzero()[0]
        if len(near):
            endless = np.full((len(near), 3), np.inf)
            top = np.where((False, True, False), upper[near], endless)
            under[near] = immerse(parts[near], meshes, turns[near], -endless, top)[0]
        return under

    def _sum(self, values: Array) -> Array:
        """Over the rows of each body."""
        if len(values) == len(self.bodies) and self._in_order:
            return values
        if values.ndim > 1:
            return np.stack([self._sum(column) for column in values.T], axis=1)
        return np.asarray(np.bincount(self._body, values, len(self.bodies)), float)


def _describe(volume: FluidVolume) -> tuple[object, ...]:
    water, turn = volume.water, vectors.matrix_of(volume.pose[3:])
    fluid = (water.buoyancy, 0.0) if water.density is None else (0.0, water.density)
    box = (volume.pose[:3], (turn[:3], turn[3:6], turn[6:]), volume.half)
    return *box, water.current, *fluid, water.linear_drag, water.angular_drag


def _unit(directions: Array) -> Array:
    return directions / np.maximum(arrays.lengths(directions), 1e-300)[:, None]
