"""The pymunk backend.

A pymunk step moves bodies first and solves second, so a velocity that a script sets would carry a body into a wall
before any contact could resist. Each body is therefore kept one substep of free flight behind the pose that the
world sees: the step's first move only catches up with that pose, and the solver acts before the body goes on.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import pymunk

from jostle.components import PhysicsSettings
from jostle.components.limits import MAX_COORDINATE, MAX_SPEED
from jostle.components.spatial import ZERO, Pose, Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import NO_SLOTS, Array, Slots, within
from jostle.systems.base.slots import State
from jostle.systems.physics.backend import Contact, Engine, SolvedContact
from jostle.systems.physics.backends.pymunk.body2d import Body2D, turned
from jostle.systems.physics.backends.pymunk.body_table import BodyTable
from jostle.systems.physics.backends.pymunk.contact_events import ContactEvents
from jostle.systems.physics.backends.pymunk.solver import fit_tolerances, new_space, substeps_in
from jostle.systems.physics.filters import Filters
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tolerances import PYMUNK_SLEEP_SPEED, refinement

T = TypeVar("T")
_STATIC, _KINEMATIC = pymunk.Body.STATIC, pymunk.Body.KINEMATIC
_SLIGHT = 0.001
"""Setting a torque is slow, so a body that loses less than this share of its spin in a step loses it in batches."""
_set_torque = vars(pymunk.Body)["torque"].fset
"""Nearly every moving body has angular damping, and pymunk's own __setattr__ doubles what that costs."""


class PymunkEngine(Engine):
    name = "pymunk"
    lacks = frozenset({"free bodies", "three dimensions", "partial overlaps in Z", "axis locks"})
    gets_wrong = frozenset({"heavily loaded chains", "heavy bodies on light ones"})
    second_best_at = frozenset({"contacts between very different masses"})

    def __init__(self, state: State, settings: PhysicsSettings, filters: Filters) -> None:
        super().__init__(state, settings, filters)
        self.space = new_space(settings)
        self.substeps = substeps_in(1 / settings.rate)
        self.substep = 1 / settings.rate / self.substeps
        self.bodies: dict[int, Body2D] = {}
        """By slot."""
        self.after_substep: Callable[[], None] | None = None
        self._rows, self._events = BodyTable(self.space, state), ContactEvents(self, self.space)
        self._quiet = False
        """Whether everything slept in the last step, and nothing has been touched since."""
        self._arriving: dict[Body2D, None] = {}
        self._sleepless: dict[Solid, None] = {}
        self._fixed_type: set[Solid] = set()
        self._turning_belts: dict[Solid, None] = {}
        self._level = pymunk.Body(body_type=_STATIC)
        """Holds all level geometry that has not moved, because reading poses back visits static bodies too."""

    def add(self, solid: Solid) -> None:
        shared = solid.tiled and solid.motion == "static"
        body2d = Body2D(solid, self.start_pose(solid), self._level if shared else None, shared=shared)
        self._install(body2d, self.start_pose(solid))
        if solid.dynamic and solid.gravity_factor != 1:
            body2d.body.velocity_func = _falling_at(solid.gravity_factor)
        if solid.dynamic and not solid.allow_sleep:
            self._sleepless[solid] = None
        if solid.dynamic and any(solid.surface_velocity):
            self._turning_belts[solid] = None

    def remove(self, solid: Solid) -> None:
        body2d, self._quiet = self.bodies.pop(solid.slot), False
        self._uninstall(body2d)
        if not body2d.shared:
            self.space.remove(body2d.body)
        self._events.forget(solid)
        self._sleepless.pop(solid, None)
        self._fixed_type.discard(solid)
        self._turning_belts.pop(solid, None)

    def teleport(self, solid: Solid) -> None:
        self._put(solid, self.start_pose(solid))

    def set_velocity(self, solid: Solid) -> None:
        body, lag, self._quiet = self.bodies[solid.slot].body, self.substep, False
        vx, vy, _, _, _, spin = self.state.velocity[solid.slot].tolist()
        (x, y), (old_vx, old_vy) = body.position, body.velocity
        body.position, body.velocity = (x + (old_vx - vx) * lag, y + (old_vy - vy) * lag), (vx, vy)
        body.angle += (body.angular_velocity - spin) * lag
        body.angular_velocity = spin

    def move(self, solid: Solid) -> None:
        vx, vy, _, _, _, spin = self.state.velocity[solid.slot].tolist()
        # Nothing sleeps on one of pymunk's kinematic bodies, so a solid is one only while it moves.
        body, kind = self.bodies[solid.slot].body, _KINEMATIC if vx or vy or spin else _STATIC
        if body.body_type != kind and solid not in self._fixed_type:
            self._wake_around(solid)
            body.body_type = kind
        self._put(solid, self.start_pose(solid), (vx, vy, spin))

    def wake(self, solid: Solid) -> None:
        self._quiet = False
        self.bodies[solid.slot].body.activate()

    def hold(self, solid: Solid, force: vectors.Floats | None) -> bool:
        """Setting a force or a torque would wake the body. A force can pass as gravity, but a torque cannot."""
        body = self.bodies[solid.slot].body
        if force and abs(force[5]) > body.moment * PYMUNK_SLEEP_SPEED:
            return False
        if force or solid.gravity_factor != 1:
            x, y, _ = vectors.scaled(force or ZERO, 1 / solid.mass.mass)
            body.velocity_func = _falling_at(solid.gravity_factor, x, y)
        else:
            body.velocity_func = pymunk.Body.update_velocity
        return True

    def set_gravity(self, gravity: Vec) -> None:
        self.space.gravity = gravity[:2]
        for body2d in self.bodies.values():
            self.wake(body2d.solid)

    def refit(self, dt: float) -> bool:
        """Substeps only ever shorten, since each change wakes every body."""
        finer = refinement(self.time_unit, dt, most=4)
        wanted = substeps_in(dt) * (2 * finer if finer > 1 else 1)
        if wanted <= self.substeps:
            return False
        self.substeps, self.substep = wanted, dt / wanted
        self._admit()
        for body2d in list(self.bodies.values()):
            if body2d.solid.dynamic:
                self.teleport(body2d.solid)
        return True

    def step(self, dt: float, forced: list[Solid]) -> Slots:
        if self._quiet and not forced:
            return NO_SLOTS
        self._admit()
        for solid in self._sleepless:
            self.wake(solid)
        for solid in self._turning_belts:
            self._run_belt(self.bodies[solid.slot], solid.node.pose)
        fit_tolerances(self.space, self._rows.thinnest(), self.length_unit, self.speed_unit)
        pushes = self._pushes(forced)
        awake, state = NO_SLOTS, self.state
        start = state.previous
        for index in range(self.substeps):
            for body, force, torque in pushes:
                body.force, body.torque = force, torque
            if index == 0:
                self._damp(dt)
            before = state.velocity[: state.count].copy()
            self.space.step(self.substep)
            if self.after_substep:
                self.after_substep()
            if len(awake := self._rows.read()):
                self._limit_speeds(awake)
                start, awake = self._publish(awake, start, before, (index + 1) / self.substeps)
        self._quiet = not len(awake)
        return self._write_back(awake[self._rows.dynamic[awake]])

    def _publish(self, awake: Slots, start: Array, before: Array, done: float) -> tuple[Array, Slots]:
        """Writes a substep to the state and has it corrected. Returns the poses that it ends with, and who is awake."""
        rows, state = self._rows, self.state
        dynamic = rows.dynamic[awake]
        bodies, driven = awake[dynamic], awake[~dynamic]
        rows.write(bodies, state, self.substep)
        if len(bodies) and not within(rows.motion.take(bodies, axis=0), MAX_COORDINATE / 2):
            self._bring_back(bodies)
        goals = state.pose[driven]
        for slot, goal in zip(driven.tolist(), goals.tolist(), strict=True):
            origin = state.previous[slot].tolist()
            place = vectors.add_scaled(origin, vectors.sub(goal, origin), done)
            state.pose[slot] = (*place, *vectors.slerp(origin[3:], goal[3:], done))
        if len(self.correct(awake, start, before, self.substep)):
            awake = rows.read()
        ends = state.pose[: state.count].copy()
        state.pose[driven] = goals
        return ends, awake

    def restore(self, solid: Solid) -> None:
        self._place(self.bodies[solid.slot], self.start_pose(solid), None)

    def solved_contacts(self, solid: Solid) -> list[SolvedContact]:
        return self._events.solved(self.bodies[solid.slot])

    def contact_changes(self) -> tuple[list[Contact], list[tuple[Solid, Solid]]]:
        return self._events.changes()

    def close(self) -> None:
        # Freeing a space ends its contacts, which must not call back into an engine that is being collected.
        self._events.close()
        self.bodies.clear()

    def ready_for_joint(self, solid: Solid) -> Body2D:
        """A body cannot change its type once it has had a joint."""
        body2d = self.bodies[solid.slot]
        if solid.motion == "kinematic" and body2d.body.body_type != _KINEMATIC:
            self._wake_around(solid)
            body2d.body.body_type = _KINEMATIC
        self._fixed_type.add(solid)
        return body2d

    def _wake_around(self, solid: Solid) -> None:
        """pymunk files a sleeper's contacts by the other body's type, so none may sleep through a change."""
        touching: list[pymunk.Body] = []
        self.bodies[solid.slot].body.each_arbiter(lambda arbiter: touching.extend(arbiter.bodies))
        for body in touching:
            body.activate()

    def _install(self, body2d: Body2D, pose: Pose, velocity: Vec | None = None) -> None:
        self.bodies[body2d.solid.slot] = body2d
        self._rows.add(body2d)
        self._events.add(body2d)
        self._place(body2d, pose, velocity)
        self._arriving[body2d] = None

    def _admit(self) -> None:
        """pymunk never balances its trees, and a row of things added in order would make one a long chain."""
        if not self._arriving:
            return
        bodies, self._arriving = list(self._arriving), {}
        self.space.add(*_scattered([*{body2d.body: None for body2d in bodies if body2d.body.space is None}]))
        self.space.add(*_scattered([piece.shape for body2d in bodies for piece in body2d.pieces]))

    def _uninstall(self, body2d: Body2D) -> None:
        self._admit()
        self.space.remove(*(piece.shape for piece in body2d.pieces))
        self._events.remove(body2d)
        self._rows.remove(body2d)
        for piece in body2d.pieces:
            piece.shape.body = None

    def _put(self, solid: Solid, pose: Pose, velocity: Vec | None = None) -> None:
        body2d = self.bodies[solid.slot]
        if not body2d.fits(pose):
            self._uninstall(body2d)
            self._install(Body2D(solid, pose, None if body2d.shared else body2d.body), pose, velocity)
            return
        self._place(body2d, pose, velocity)
        if body2d.body.body_type == _STATIC:
            self.space.reindex_shapes_for_body(body2d.body)

    def _place(self, body2d: Body2D, pose: Pose, velocity: Vec | None) -> None:
        """`velocity` is along X, along Y and about Z."""
        solid, body, lag, self._quiet = body2d.solid, body2d.body, self.substep, False
        if solid.dynamic:
            vx, vy, _, _, _, spin = self.state.velocity[solid.slot].tolist()
        else:
            vx, vy, spin = velocity or (0.0, 0.0, 0.0)
        angle = body2d.angle_at(pose)
        cx, cy = turned(body2d.centre, angle)
        motion = angle - spin * lag, pose[0] + cx - vx * lag, pose[1] + cy - vy * lag, vx, vy, spin
        body.angle, body.position, body.velocity, body.angular_velocity = motion[0], motion[1:3], (vx, vy), spin
        self._rows.motion[solid.slot] = motion
        if solid.dynamic:
            # A move of no length drops the push out of overlaps that the body had at its old place.
            pymunk.Body.update_position(body, 0.0)
        if any(solid.surface_velocity):
            self._run_belt(body2d, pose)

    def _run_belt(self, body2d: Body2D, pose: Pose) -> None:
        velocity = vectors.rotate(pose[3:], body2d.solid.surface_velocity)[:2]
        for piece in body2d.pieces:
            if piece.shape.surface_velocity != velocity:
                piece.shape.surface_velocity = velocity

    def _pushes(self, forced: list[Solid]) -> list[tuple[pymunk.Body, tuple[float, float], float]]:
        if not forced:
            return []
        slots = [solid.slot for solid in forced]
        most = self._rows.inertia[slots][:, [0, 0, 1]] * (MAX_SPEED / self.substep)
        pushes = np.clip(self.state.force[slots][:, [0, 1, 5]], -most, most).tolist()
        return [(self.bodies[slot].body, (x, y), torque) for slot, (x, y, torque) in zip(slots, pushes, strict=True)]

    def _damp(self, dt: float) -> None:
        """pymunk damps only a whole space. Any push wakes a body, so those that are about to sleep are left alone."""
        rows, bodies, state = self._rows, self.bodies, self.state
        slots = (state.awake & rows.dynamic).nonzero()[0]
        velocity, (mass, moment) = state.velocity.take(slots, axis=0), rows.inertia.take(slots, axis=0).T
        linear, angular = np.minimum(rows.drag.take(slots, axis=0) * dt, 1).T
        owed = rows.owed.take(slots) + angular
        angular = np.where(angular < _SLIGHT, np.where(owed > 3.5 * angular, 8 * angular, 0.0), angular)
        rows.owed[slots] = owed - angular
        linear, angular = linear / -self.substep, angular / -self.substep
        vx, vy, spin = velocity[:, 0], velocity[:, 1], velocity[:, 5]
        moving = vx * vx + vy * vy + spin * spin * moment / mass > self.space.idle_speed_threshold**2
        dragged, slowed = moving & (linear != 0), moving & (angular * spin != 0)
        forces = velocity[dragged, :2] * (linear * mass)[dragged, None]
        for slot, force in zip(slots[dragged].tolist(), forces.tolist(), strict=True):
            bodies[slot].body.force += force
        torques = (angular * moment * spin + state.force[slots, 5])[slowed]
        for slot, torque in zip(slots[slowed].tolist(), torques.tolist(), strict=True):
            _set_torque(bodies[slot].body, torque)

    def _limit_speeds(self, awake: Slots) -> None:
        if within(motion := self._rows.motion.take(awake, axis=0), MAX_SPEED):
            return
        sizes = np.abs(motion)
        for slot in awake[~(sizes[:, 3:] <= MAX_SPEED).all(axis=1)].tolist():
            self._rows.motion[slot, 3:] = np.clip(np.nan_to_num(self._rows.motion[slot, 3:]), -MAX_SPEED, MAX_SPEED)
            vx, vy, spin = self._rows.motion[slot, 3:].tolist()
            body = self.bodies[slot].body
            body.velocity, body.angular_velocity = (vx, vy), spin

    def _write_back(self, awake: Slots) -> Slots:
        rows, state = self._rows, self.state
        # The state says who was awake before the step, and who has been woken since the last.
        fell_asleep = state.awake & rows.dynamic
        fell_asleep[awake] = False
        asleep = fell_asleep.nonzero()[0]
        if len(asleep):
            rows.motion[asleep, 3:] = state.velocity[asleep] = state.awake[asleep] = False
        state.awake[awake] = True
        return np.concatenate([awake, asleep])

    def _bring_back(self, slots: Slots) -> None:
        state = self.state
        for slot in slots[~(np.abs(state.pose[slots]) <= MAX_COORDINATE).all(axis=1)].tolist():
            state.pose[slot], state.velocity[slot] = state.previous[slot], 0
            self.bodies[slot].body.angle = 0.0
            self.teleport(self.bodies[slot].solid)


def _scattered(things: list[T]) -> list[T]:
    """Shuffles short runs, which keeps neighbours near in memory. Steps of the golden ratio spread them evenly."""
    return [things[index] for index in sorted(range(len(things)), key=lambda index: index // 32 * 0.6180339887 % 1)]


def _falling_at(
    factor: float, x: float = 0.0, y: float = 0.0
) -> Callable[[pymunk.Body, pymunk.Vec2d, float, float], None]:
    def update(body: pymunk.Body, gravity: pymunk.Vec2d, damping: float, dt: float) -> None:
        pymunk.Body.update_velocity(body, (gravity[0] * factor + x, gravity[1] * factor + y), damping, dt)

    return update
