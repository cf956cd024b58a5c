"""The pymunk backend.

A pymunk step moves bodies first and solves second, so a velocity that a script sets would carry a body into a wall
before any contact could resist. Each body is therefore kept one substep of free flight behind the pose that the
world sees: the step's first move only catches up with that pose, and the solver acts before the body goes on.
"""

from collections.abc import Callable
from itertools import compress
from typing import TypeVar

import numpy as np
import pymunk

from jostle.components import PhysicsSettings
from jostle.components.limits import MAX_COORDINATE, MAX_SPEED
from jostle.components.spatial import ZERO, Pose, Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import FEW, NO_SLOTS, Array, Slots
from jostle.systems.base.slots import State
from jostle.systems.physics.backend import Contact, Engine, SolvedContact
from jostle.systems.physics.backends.pymunk.body2d import (
    Body2D,
    set_angle,
    set_force,
    set_position,
    set_spin,
    set_torque,
    set_velocity,
    turned,
)
from jostle.systems.physics.backends.pymunk.body_table import BodyTable
from jostle.systems.physics.backends.pymunk.contact_events import ContactEvents
from jostle.systems.physics.backends.pymunk.damping import Damping
from jostle.systems.physics.backends.pymunk.solver import SWAYING, fit_tolerances, new_space, substeps_in
from jostle.systems.physics.filters import Filters
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tolerances import PYMUNK_SLEEP_SPEED

T = TypeVar("T")
_STATIC, _KINEMATIC = pymunk.Body.STATIC, pymunk.Body.KINEMATIC


class PymunkEngine(Engine):
    name = "pymunk"
    lacks = frozenset({"free bodies", "three dimensions", "partial overlaps in Z", "axis locks"})
    gets_wrong = frozenset({"heavily loaded chains", "heavy bodies on light ones", "hard blows through a stack"})
    second_best_at = frozenset({"contacts between very different masses"})

    def __init__(self, state: State, settings: PhysicsSettings, filters: Filters, tier: int) -> None:
        super().__init__(state, settings, filters, tier)
        self.space = new_space(settings, tier)
        self.substeps = substeps_in(1 / settings.rate, tier)
        self.substep = 1 / settings.rate / self.substeps
        self.bodies: dict[int, Body2D] = {}
        """By slot."""
        self.after_substep: Callable[[], None] | None = None
        self._rows, self._events = BodyTable(self.space, state), ContactEvents(self, self.space)
        self._damping = Damping(state, self.bodies, 1 / settings.rate)
        self._awake = NO_SLOTS
        """The dynamic bodies that were awake as the last step began or ended."""
        self._fitted: tuple[object, ...] = ()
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

    def resurface(self, solid: Solid) -> None:
        for piece in self.bodies[solid.slot].pieces:
            # pymunk multiplies the two frictions. With none at all, a contact would keep the grip that it last had.
            piece.shape.friction = solid.parts[piece.part].friction ** 0.5 or 1e-30

    def reweigh(self, solid: Solid) -> None:
        body2d = self.bodies[solid.slot]
        body2d.body.mass = solid.mass.mass
        if not solid.lock_rotation:
            body2d.body.moment = solid.mass.inertia_about_z(body2d.tilt)
        self._damping.add(body2d)
        self.hold(solid, None)

    def teleport(self, solid: Solid) -> None:
        self._put(solid, self.start_pose(solid))

    def set_velocity(self, solid: Solid) -> None:
        body = self.bodies[solid.slot].body
        motion = body.angle, *body.position, *body.velocity, body.angular_velocity
        self._redirect(body, motion, self.state.velocity[solid.slot].tolist())

    def set_velocities(self, solids: list[Solid]) -> None:
        """pymunk reads in bulk, but its bulk write would wake every body."""
        if len(solids) >= FEW:
            slots = np.array([solid.slot for solid in solids])
            awake, motions = self._rows.motions(slots)
            slots, solids = slots[awake], list(compress(solids, (~awake).tolist()))
            for slot, motion, velocity in zip(
                slots.tolist(), motions.tolist(), self.state.velocity[slots].tolist(), strict=True
            ):
                self._redirect(self.bodies[slot].body, motion, velocity)
        super().set_velocities(solids)

    def _redirect(self, body: pymunk.Body, motion: vectors.Floats, velocity: vectors.Floats) -> None:
        """Gives it a velocity, and moves it to where a substep at that ends at the pose that the world sees."""
        (angle, x, y, old_vx, old_vy, old_spin), (vx, vy, _, _, _, spin) = motion, velocity
        lag, self._quiet = self.substep, False
        set_position(body, (x + (old_vx - vx) * lag, y + (old_vy - vy) * lag))
        set_velocity(body, (vx, vy))
        if spin != old_spin:
            set_angle(body, angle + (old_spin - spin) * lag)
            set_spin(body, spin)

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

    @classmethod
    def tier_of(cls, solid: Solid, gravity: Vec) -> int:
        sways = solid.thickness < SWAYING * vectors.length(gravity) and not solid.is_round
        return max(super().tier_of(solid, gravity), sways and bool(solid.gravity_factor))

    def step(self, dt: float, forced: list[Solid]) -> Slots:
        if self._quiet and not forced:
            return NO_SLOTS
        state, rows = self.state, self._rows
        if self._arriving:
            self._admit()
        for solid in self._sleepless:
            self.wake(solid)
        for solid in self._turning_belts:
            self._run_belt(self.bodies[solid.slot], solid.node.pose)
        if (sizes := (self.length_unit, self.speed_unit)) != self._fitted:
            fit_tolerances(self.space, *sizes)
            self._fitted = sizes
        # The state says who was awake after the last step, and who has been woken since.
        if (awake := (state.awake & rows.dynamic).nonzero()[0]).tobytes() != self._awake.tobytes():
            self._awake = awake
        pushes, start = self._pushes(forced) if forced else (), state.previous
        for index in range(self.substeps):
            for body, force, torque in pushes:
                set_force(body, force)
                set_torque(body, torque)
            if index == 0:
                self._damping.apply(self._awake, self.substep, self.space)
            before = self.snapshots[1].of(state.velocity) if index else self.velocity_before
            self.space.step(self.substep)
            if self.after_substep:
                self.after_substep()
            rows.read()
            if len(rows.moved):
                start = self._publish(start, before, (index + 1) / self.substeps)
        self._quiet = not len(rows.moved)
        return self._awake if rows.awake.tobytes() == self._awake.tobytes() else self._note_sleep(rows.awake)

    def _publish(self, start: Array, before: Array, done: float) -> Array:
        """Writes a substep to the state and has it corrected. Returns the poses that the next one starts from."""
        rows, state = self._rows, self.state
        if len(wild := rows.write(self.substep)):
            self._tame(wild)
        goals = [(slot, state.pose[slot].tolist()) for slot in rows.driven.tolist()] if done < 1 else []
        for slot, goal in goals:
            origin = state.previous[slot].tolist()
            place = vectors.add_scaled(origin, vectors.sub(goal, origin), done)
            state.pose[slot] = (
                *place,
                *(goal[3:] if origin[3:] == goal[3:] else vectors.slerp(origin[3:], goal[3:], done)),
            )
        if len(self.correct(rows.moved, start, before, self.substep)):
            rows.read()
        ends = self.snapshots[0].of(state.pose) if done < 1 else state.pose
        for slot, goal in goals:
            state.pose[slot] = goal
        return ends

    def restore(self, solid: Solid) -> None:
        self.keep_within_limits(solid)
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
        if body2d.solid.dynamic:
            self._damping.add(body2d)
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
        set_angle(body, angle - spin * lag)
        set_position(body, (pose[0] + cx - vx * lag, pose[1] + cy - vy * lag))
        set_velocity(body, (vx, vy))
        set_spin(body, spin)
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
        pushes, most = [], MAX_SPEED / self.substep
        forces = self.state.force.take([solid.slot for solid in forced], axis=0).tolist()
        for solid, (x, y, _, _, _, torque) in zip(forced, forces, strict=True):
            body, limit = self.bodies[solid.slot].body, solid.mass.mass * most
            if abs(x) > limit or abs(y) > limit:
                x, y = min(max(x, -limit), limit), min(max(y, -limit), limit)
            if torque:
                limit = 0.0 if solid.lock_rotation else body.moment * most
                torque = min(max(torque, -limit), limit)
            pushes.append((body, (x, y), torque))
        return pushes

    def _note_sleep(self, awake: Slots) -> Slots:
        """Returns those that are awake, and those that have just fallen asleep."""
        state = self.state
        fell_asleep = state.awake & self._rows.dynamic
        fell_asleep[awake] = False
        asleep = fell_asleep.nonzero()[0]
        state.velocity[asleep] = state.awake[asleep] = False
        state.awake[awake] = True
        return np.concatenate([awake, asleep])

    def _tame(self, slots: Slots) -> None:
        """Gives these the speeds that the state has, and brings back any that has left the world."""
        state = self.state
        for slot in slots.tolist():
            body2d, (vx, vy, _, _, _, spin) = self.bodies[slot], state.velocity[slot].tolist()
            if not (np.abs(state.pose[slot]) <= MAX_COORDINATE).all():
                state.pose[slot], state.velocity[slot], body2d.body.angle = state.previous[slot], 0, 0.0
                self.teleport(body2d.solid)
            elif (*body2d.body.velocity, body2d.body.angular_velocity) != (vx, vy, spin):
                body2d.body.velocity, body2d.body.angular_velocity = (vx, vy), spin


def _scattered(things: list[T]) -> list[T]:
    """Shuffles short runs, which keeps neighbours near in memory. Steps of the golden ratio spread them evenly."""
    return [things[index] for index in sorted(range(len(things)), key=lambda index: index // 32 * 0.6180339887 % 1)]


def _falling_at(
    factor: float, x: float = 0.0, y: float = 0.0
) -> Callable[[pymunk.Body, pymunk.Vec2d, float, float], None]:
    def update(body: pymunk.Body, gravity: pymunk.Vec2d, damping: float, dt: float) -> None:
        pymunk.Body.update_velocity(body, (gravity[0] * factor + x, gravity[1] * factor + y), damping, dt)

    return update
