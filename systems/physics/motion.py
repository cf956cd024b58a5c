"""Forces, impulses, velocities and teleports, as scripts and Python ask for them. A read after a write sees it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from jostle.components import Body, Vec3
from jostle.components.limits import MAX_COORDINATE, MAX_SPEED
from jostle.components.spatial import ZERO, Quat, Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.physics.rules import PhysicsRules
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.solids import Solids
from jostle.systems.world.app import Stateful
from jostle.systems.world.node import Node

_STILL = [0.0] * 6
_FEW = 8
"""Below this many, plain arithmetic beats the fixed cost of numpy's calls."""


@dataclass(slots=True)
class KinematicVelocity:
    """What a kinematic object was told to keep. `state.velocity` is what it really has, a parent's motion included."""

    velocity: list[float]


class Motions(Stateful):
    def __init__(self, solids: Solids) -> None:
        self._solids, self._world, self._state = solids, solids.world, solids.world.state
        self.unsent_velocities: dict[Node, None] = {}
        """Bodies whose new velocity has not been sent to the engine."""
        self.forced: dict[Node, None] = {}
        self.unsettled = self._world.watch("body", "collider", "shape", numbers=False)
        self._kinematic: dict[Node, Body] = {}
        self._capsules: set[Node] = set()
        """These two follow from the components, as of the last `settle`."""
        self.steer: Callable[[Slots, Array], None] | None = None
        """Takes the linear velocities that `set_velocities` is given for characters."""
        self._world.live_fields.update(dict.fromkeys(Body.live_fields, self))

    # The live fields of a body.

    def take(self, node: Node, values: dict[str, Any]) -> None:
        if "velocity" in values or "angular_velocity" in values:
            self._state.velocity[node.slot] = (*values.pop("velocity", ZERO), *values.pop("angular_velocity", ZERO))

    def read(self, node: Node, name: str) -> Vec3:
        velocity = self.velocity(node)
        return Vec3(*(velocity[:3] if name == "velocity" else velocity[3:]))

    def write(self, node: Node, name: str, value: Vec) -> None:
        self.set_velocity(node, *((value, None) if name == "velocity" else (None, value)))

    def give_back(self, node: Node) -> dict[str, Any]:
        velocity = self._state.velocity[node.slot].tolist()
        return {"velocity": tuple(velocity[:3]), "angular_velocity": tuple(velocity[3:])}

    def hashed_state(self) -> object:
        self._solids.refresh()
        self.settle()
        return None

    def watch(self, rules: PhysicsRules) -> None:
        if rules.replaces_collider:
            self._world.watch(rules.key, into=self.unsettled)

    def velocity(self, node: Node) -> list[float]:
        if self.unsettled:
            self.settle()
        if node in self._capsules:
            return _STILL
        kept = node.get_state(KinematicVelocity)
        return kept.velocity if kept else self._state.velocity[node.slot].tolist()

    def has_kinematic_velocity(self, node: Node) -> bool:
        return node.get_state(KinematicVelocity) is not None

    def is_kinematic(self, node: Node) -> bool:
        """Whether it keeps the velocity that it is given, as of the last `settle`."""
        return node in self._kinematic

    def set_velocities(self, slots: Slots, velocities: Array) -> None:
        """(N, 6), for enabled bodies that move, and characters, already within their locks and the speed limit."""
        self.settle()
        state, nodes = self._state, list(map(self._world.by_slot.__getitem__, slots.tolist()))
        if self.steer and any(steered := list(map(self._capsules.__contains__, nodes))):
            chosen = np.array(steered)
            self.steer(slots[chosen], velocities[chosen, :3])
            if not all(steered):
                self.set_velocities(slots[~chosen], velocities[~chosen])
            return
        arrays.put_rows(state.velocity, slots, velocities)
        state.touch(slots)
        if all(dynamic := state.free_moving.take(slots).tolist()):
            state.awake[slots] = True
            self.unsent_velocities.update(dict.fromkeys(nodes))  # type: ignore[arg-type]
            return
        for slot, free, velocity in zip(slots.tolist(), dynamic, velocities.tolist(), strict=True):
            if free:
                state.awake[slot], self.unsent_velocities[self._world.node_at(slot)] = True, None
            else:
                _keep(self._world.node_at(slot), velocity)

    def set_velocity(self, node: Node, linear: Vec | None = None, angular: Vec | None = None) -> None:
        self.settle()
        if node in self._kinematic:
            old = kept.velocity if (kept := node.get_state(KinematicVelocity)) else _STILL
            self._state.velocity[node.slot] = velocity = [*(linear or old[:3]), *(angular or old[3:])]
            self._state.touch(node.slot)
            _keep(node, velocity)
        elif solid := self._movable(node, quiet=not any((*(linear or ZERO), *(angular or ZERO)))):
            if solid.role == "soft" and (rules := self._solids.supplier(node.components)):
                rules.set_velocity(solid, linear, angular)
            else:
                old = self._state.velocity[node.slot].tolist()
                self._write_velocity(solid, linear or old[:3], angular or old[3:])

    def push(self, node: Node, linear: Vec, angular: Vec = ZERO, point: Vec | None = None, *, instant: bool) -> None:
        """An impulse if `instant`, else a force for the next step. `point` is in world space."""
        solid = self._movable(node)
        if solid is None:
            return
        if point is not None:
            angular = vectors.add(angular, vectors.cross(vectors.sub(point, solid.centre_of_mass()), linear))
        if solid.role == "soft" and (rules := self._solids.supplier(node.components)):
            rules.push(solid, linear, angular, instant=instant)
        elif instant:
            old = self._state.velocity[node.slot].tolist()
            spin = solid.spin_from(angular) if any(angular) else ZERO
            if solid.factors:
                linear, spin = vectors.times(linear, solid.factors[:3]), vectors.times(spin, solid.factors[3:])
            self._write_velocity(
                solid, vectors.add_scaled(old, linear, 1 / solid.mass.mass), vectors.add(old[3:], spin)
            )
        elif node.active:
            # More than this would pass the speed limit within the step, and could overflow an engine's numbers.
            most = MAX_SPEED * self._world.physics.rate
            force, torque = _capped(linear, most * solid.mass.mass), _capped(angular, most * min(solid.mass.inertia))
            self._state.force[node.slot] += (*force, *torque)
            self.forced[node] = None

    def push_many(self, slots: Slots, forces: Array) -> None:
        """(N, 6) forces and torques for the next step. A slot may come more than once."""
        self._solids.refresh()
        by_slot, most, capped = self._solids.by_slot, MAX_SPEED * self._world.physics.rate, []
        for index, (slot, force) in enumerate(zip(slots.tolist(), forces.tolist(), strict=True)):
            solid = by_slot.get(slot)
            # A body that is too light for its push takes the path that caps it.
            if (
                solid is not None
                and solid.dynamic
                and math.hypot(*force) <= most * min(solid.mass.mass, *solid.mass.inertia)
            ):
                self.forced[solid.node] = None
            else:
                capped.append(index)
                self.push(self._world.node_at(slot), tuple(force[:3]), tuple(force[3:]), instant=False)
        if capped:
            slots, forces = np.delete(slots, capped), np.delete(forces, capped, axis=0)
        np.add.at(self._state.force, slots, forces)

    def drop_paused_forces(self, dt: float) -> None:
        """A script that pushes from `update` goes on doing so in a pause. Those pushes must not add up."""
        if not dt:
            self.drop_forces()

    def drop_forces(self) -> None:
        slots = [node.slot for node in self.forced if node.alive]
        for rows in slots if len(slots) < _FEW else [slots]:
            self._state.force[rows] = 0
        self.forced.clear()

    def clear_forces(self, node: Node) -> None:
        self._state.force[node.slot] = 0

    def reset(self, node: Node, position: Vec, rotation: Quat | None = None) -> None:
        """Teleports, stops and wakes. Systems with motion of their own watch the key "reset"."""
        self._world.hierarchy.set_world(node, (*position, *(rotation or node.pose[3:])), jump=True)
        node.drop_state(KinematicVelocity)
        self._state.velocity[node.slot] = self._state.force[node.slot] = 0
        self.wake(node)
        self._world.notify(node, "reset")

    def wake(self, node: Node) -> None:
        solid = self._solids.get(node)
        if solid is not None and solid.motion == "dynamic":
            self.unsent_velocities[node] = None
            self._state.awake[node.slot] = True
            self._world.notify(node, "wake")

    def move_kinematic(self, dt: float) -> None:
        """Moves each kinematic object by its velocity. The solids are up to date."""
        if self.unsettled:
            self.settle()
        if not self._kinematic:
            return
        moving = {node.slot: kept.velocity for node, kept in self._world.each(KinematicVelocity) if node.active}
        if not moving:
            return
        state, slots = self._state, np.array(list(moving))
        state.velocity[slots] = list(moving.values())
        # Children go after their parents, so that each adds its own motion to its parent's.
        levels, above = [slots], state.parent.take(slots)
        while np.count_nonzero(deeper := above >= 0):
            levels[-1:] = levels[-1][~deeper], levels[-1][deeper]
            above = state.parent[above[deeper]]
        for depth, level in enumerate(levels):
            poses = _advanced(state.pose.take(level, axis=0), state.velocity.take(level, axis=0) * dt)
            arrays.put_rows(state.pose, level, poses)
            if depth:
                parents = state.parent[level]
                back = arrays.inverse(state.pose[parents, 3:])
                state.local[level, :3] = (
                    arrays.rotate(back, poses[:, :3] - state.pose[parents, :3]) / state.scale[parents]
                )
                state.local[level, 3:] = arrays.multiply(back, poses[:, 3:])
                self._world.notify_all(map(self._world.node_at, level.tolist()), "offset")
                self._world.hierarchy.turned(level[state.velocity[level, 3:].any(axis=1)])
            self._world.hierarchy.simulated(level)
            state.placed_at[level] = state.clock

    def settle(self) -> None:
        """A body that turns kinematic, or starts so, keeps the velocity that it had."""
        self._solids.settle()
        solids = self._solids.of
        for node in self.unsettled.drain() if self.unsettled else ():
            body = node.get(Body)
            self._capsules.discard(node)
            if not body and node not in self._kinematic and (solid := solids.get(node)) and solid.motion == "static":
                # Most of a large scene. It was stopped when it became static.
                continue
            if node.alive and self._solids.is_capsule(node):
                self._capsules.add(node)
            if not (node.alive and body and self._solids.moves_by_velocity(node)):
                self._kinematic.pop(node, None)
                node.drop_state(KinematicVelocity)
                if node.alive and (body is None or body.motion == "static") and not self._state.free_moving[node.slot]:
                    self._state.velocity[node.slot] = 0
            elif self._kinematic.get(node) is not body:
                self._kinematic[node] = body
                _keep(node, self._state.velocity[node.slot].tolist())

    def _write_velocity(self, solid: Solid, linear: vectors.Floats, angular: vectors.Floats) -> None:
        moves, turns = solid.freedom
        velocity = [part if free else 0.0 for part, free in zip((*linear, *angular), moves + turns, strict=True)]
        fastest = max(map(abs, velocity))
        self._state.velocity[solid.slot] = (
            velocity if fastest <= MAX_SPEED else np.multiply(velocity, MAX_SPEED / fastest)
        )
        self._state.awake[solid.slot] = True
        self._state.touch(solid.slot)
        self.unsent_velocities[solid.node] = None

    def _movable(self, node: Node, *, quiet: bool = False) -> Solid | None:
        """The dynamic solid that an object has, or would have if it were enabled. Explains a surprising lack."""
        solid = self._solids.get(node) if node.active else self._solids.if_enabled(node)
        if solid is not None and solid.motion == "dynamic":
            return solid
        warn = self._world.journal.warn
        if (rules := self._solids.supplier(node.components)) and rules.push_warning:
            warn(rules.push_warning.format(id=node.id))
        elif solid is None and not quiet:
            whole = self._solids.of.get(node.parent) if node.parent else None
            if whole is not None and node in whole.members:
                warn(f'"{node.id}" is part of the compound "{whole.node.id}", so pushing it does nothing. Push that.')
            elif self._solids.children_collide(node):
                warn(
                    f'"{node.id}" has no body, because its children provide its collision, so pushing it does '
                    "nothing. Set collider.compound = true on it, or make the children visual_only."
                )
            elif (body := node.get(Body)) and body.motion == "dynamic":
                warn(f'"{node.id}" has a body but nothing solid, so pushing it does nothing. Give it a solid shape.')
        return None


def _keep(node: Node, velocity: list[float]) -> None:
    if not any(velocity):
        node.drop_state(KinematicVelocity)
    elif kept := node.get_state(KinematicVelocity):
        kept.velocity = velocity
    else:
        node.set_state(KinematicVelocity(velocity))


def _capped(vector: Vec, most: float) -> Vec:
    size = vectors.length(vector)
    return vector if size <= most else vectors.scaled(vector, most / size)


def velocities_between(starts: Array, ends: Array, dt: float) -> Array:
    """From rows of poses, within the speed limit."""
    change = ends[:, :6] - starts[:, :6]
    if len(starts) < _FEW:
        for row, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
            if start[3:] != end[3:]:
                change[row, 3:] = vectors.turn_between(start[3:], end[3:])
    elif np.count_nonzero(starts[:, 3:] != ends[:, 3:]):
        change[:, 3:] = arrays.turns_between(starts[:, 3:], ends[:, 3:])
    change /= dt
    return change if arrays.within(change, MAX_SPEED) else change.clip(-MAX_SPEED, MAX_SPEED)


def _advanced(poses: Array, steps: Array) -> Array:
    """Changes `poses`."""
    poses[:, :3] += steps[:, :3]
    if len(poses) < _FEW:
        for row, (_, _, _, *turn) in enumerate(steps.tolist()):
            if any(turn):
                turned = vectors.multiply(vectors.quat_from_turn(turn), poses[row, 3:].tolist())
                poses[row, 3:] = vectors.normalised(turned)
    elif np.count_nonzero(steps[:, 3:]):
        rotations = arrays.multiply(arrays.quats_from_turns(steps[:, 3:]), poses[:, 3:])
        poses[:, 3:] = rotations / arrays.lengths(rotations)[:, None]
    return poses if arrays.within(poses, MAX_COORDINATE) else poses.clip(-MAX_COORDINATE, MAX_COORDINATE)
