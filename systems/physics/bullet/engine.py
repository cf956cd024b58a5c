"""Bullet behind the seam."""

import sys
import weakref
from collections.abc import Callable, Iterable
from itertools import chain, repeat

import numpy as np

from jostle.components import PhysicsSettings
from jostle.components.spatial import ORIGIN, Vec
from jostle.systems import arrays, vectors
from jostle.systems.arrays import NO_SLOTS, Array, Slots
from jostle.systems.physics.bullet.bodies import Body, Driven, Planar, body_class
from jostle.systems.physics.bullet.bounces import add_bounces
from jostle.systems.physics.bullet.client import pb, solver_settings
from jostle.systems.physics.bullet.shapes import Shapes
from jostle.systems.physics.bullet.touches import Point, Touches
from jostle.systems.physics.engine3d import SLEEP_SPEED, Engine3D, damping_factor
from jostle.systems.physics.filters import Filters
from jostle.systems.physics.seam import Contact
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tunnelling import FAST, hold_back, stop_strikers, swept_box
from jostle.systems.world.state import State

_NATIVE = np.dtype(
    [("id", int), ("planar", bool), ("framed", bool), ("frame", float, 7), ("awake", bool), ("slow_for", float)]
)
_SLOW_BEFORE_SLEEP = 1.0
"""Seconds. A sleeper shows only by a velocity of exactly zero, which a thrown body can have for one step."""
_SAFE_PARTS = (5_000 if sys.platform == "darwin" else 40_000) // 12
"""With more dynamic parts, all contact points might not fit pybullet's buffer, and it then reads past their end."""
_WASTE = 5_000
"""pybullet frees little but whole worlds, so the world is built anew when this many bodies' worth is dead."""


class BulletEngine(Engine3D):
    name = "bullet"
    lacks = frozenset({"moving conveyors"})

    def __init__(self, state: State, settings: PhysicsSettings, filters: Filters) -> None:
        super().__init__(state, settings, filters)
        self.client: int = pb.connect(pb.DIRECT)
        self._disconnect = weakref.finalize(self, pb.disconnect, self.client)
        self.bodies: dict[Solid, Body] = {}
        self.renewed: list[Callable[[list[Solid]], None]] = []
        """Told when held solids get new native bodies unasked. The constraints on the old ones are gone."""
        self._by_id: dict[int, Body] = {}
        self._native = np.zeros(0, _NATIVE)
        self._shapes = Shapes(self.client)
        self._touches = Touches(self.client, self._by_id)
        self._gravity = settings.gravity
        self._tuned_for = (0.0, 0.0)
        self._untuned: dict[Solid, None] = {}
        self._moving: dict[Solid, None] = {}
        self._belts: dict[Solid, None] = {}
        self._damped: dict[Solid, None] = {}
        self._lifted: dict[Solid, None] = {}
        """Those with a gravity factor."""
        self._grouped: dict[Solid, None] = {}
        self._bouncy: dict[Solid, None] = {}
        self._watched: dict[Solid, None] = {}
        self._dynamic_parts = 0
        self._weight_when_new = 0
        self._removed = 0
        self._stepped: Slots = NO_SLOTS
        self._points: list[Point] | None = None
        pb.setGravity(*self._gravity, self.client)

    def add(self, solid: Solid) -> None:
        self.admit(solid)
        self._build(solid)
        self._dynamic_parts += solid.dynamic * len(solid.parts)
        for members, belongs in (
            (self._belts, any(solid.belt) and not solid.dynamic),
            (self._lifted, solid.dynamic and solid.gravity_factor != 1),
            (self._grouped, solid.group is not None),
            (self._bouncy, any(part.restitution for part in solid.parts)),
            (self._watched, solid.watched),
        ):
            if belongs:
                members[solid] = None

    def remove(self, solid: Solid) -> None:
        self._touches.forget(solid)
        self._free(solid)
        self.dismiss(solid)
        self._removed += 1
        self._native["awake"][solid.slot] = False
        self._dynamic_parts -= solid.dynamic * len(solid.parts)
        groups = self._untuned, self._moving, self._belts, self._damped, self._lifted, self._grouped, self._bouncy
        for members in (*groups, self._watched):
            members.pop(solid, None)

    def teleport(self, solid: Solid) -> None:
        if not self.bodies[solid].place(self.start_pose(solid)):
            self._renew([solid])
        if solid.dynamic:
            self.set_velocity(solid)

    def restore(self, solid: Solid) -> None:
        self.teleport(solid)

    def set_velocity(self, solid: Solid) -> None:
        self.bodies[solid].set_velocity(self.state.velocity[solid.slot].tolist())
        self.wake(solid)

    def move(self, solid: Solid) -> None:
        self._moving[solid] = None

    def wake(self, solid: Solid) -> None:
        if solid.dynamic:
            self.bodies[solid].wake()
            self._native["awake"][solid.slot], self._native["slow_for"][solid.slot] = True, 0.0

    def set_gravity(self, gravity: Vec) -> None:
        # Each body keeps its own copy, and a sleeper's is not updated.
        for solid in self.bodies:
            self.wake(solid)
        self._gravity = gravity
        pb.setGravity(*gravity, self.client)

    def refilter(self, a: Solid, b: Solid) -> None:
        """Gives a pair a rule of its own, which overrides the layers. For when `apart` has changed, too."""
        first, second, collide = self.bodies[a], self.bodies[b], self.may_touch(a, b)
        for one in first.ids:
            for other in second.ids:
                pb.setCollisionFilterPair(one, other, first.link, second.link, collide, self.client)
        first.ruled.add(second.id)
        second.ruled.add(first.id)

    def step(self, dt: float, forced: list[Solid]) -> Slots:
        if self._removed and self._shapes.weight > _WASTE + 2 * self._weight_when_new and self._mostly_waste():
            self._renew_world()
        self._tune(dt)
        native, state = self._native, self.state
        for solid in forced:
            if native["slow_for"][solid.slot] or not native["awake"][solid.slot]:
                self.wake(solid)
        moving, self._moving, self._points = self._moving, {}, None
        for solid in moving | self._belts:
            body = self.bodies[solid]
            assert isinstance(body, Driven)
            body.drive(self.start_pose(solid), state.velocity[solid.slot].tolist())
        awake = native["awake"].nonzero()[0]
        if not len(awake):
            self._stepped = NO_SLOTS
            return NO_SLOTS
        self._apply_groups(moving, dt)
        self._push(forced, dt)
        before = state.velocity[: state.count].copy() if self._bouncy else state.velocity
        pb.stepSimulation(self.client)
        slots = self._read_back(awake, dt)
        self._stepped = np.concatenate([slots, np.array([solid.slot for solid in moving], np.intp)])
        if self._watched:
            self._contact_points()
        if self._bouncy:
            self._bounce(slots, before, dt)
        self._stop_tunnelling(slots, moving, dt)
        return slots

    def contact_changes(self) -> tuple[list[Contact], list[tuple[Solid, Solid]]]:
        if not self._watched or not len(self._stepped):
            return [], []
        return self._touches.changes(self._contact_points(), set(self._stepped.tolist()), self.length_unit)

    def close(self) -> None:
        self._disconnect()

    def _grow(self, size: int) -> None:
        super()._grow(size)
        self._native = np.concatenate([self._native, np.zeros(size - len(self._native), _NATIVE)])

    def _build(self, solid: Solid) -> None:
        ratio = float(self.table["mass_ratio"][solid.slot])
        body = self.bodies[solid] = body_class(solid)(self.client, self._shapes, solid, self.start_pose(solid), ratio)
        self._by_id.update(dict.fromkeys(body.ids, body))
        self._native[solid.slot] = (body.id, isinstance(body, Planar), body.frame is not ORIGIN, body.frame, False, 0)
        self._untuned[solid] = None
        if solid.dynamic:
            self.set_velocity(solid)

    def _free(self, solid: Solid) -> None:
        body = self.bodies.pop(solid)
        body.free()
        for id in body.ids:
            del self._by_id[id]

    def _mostly_waste(self) -> bool:
        return self._removed > len(self.bodies) or self._shapes.weight > 20 * (_WASTE + self._weight_when_new)

    def _renew_world(self) -> None:
        pb.resetSimulation(physicsClientId=self.client)
        pb.setGravity(*self._gravity, self.client)
        self._by_id.clear()
        self._shapes, self._tuned_for, self._removed = Shapes(self.client), (0.0, 0.0), 0
        pb.setPhysicsEngineParameter(physicsClientId=self.client, **solver_settings(1.0))
        self._renew(list(self.bodies))
        self._weight_when_new = self._shapes.weight

    def _renew(self, solids: list[Solid]) -> None:
        old = [self.bodies[solid].ids for solid in solids]
        if self._by_id:
            for solid in solids:
                self._free(solid)
            self._removed += len(solids)
        for solid in solids:
            self._build(solid)
        new = chain.from_iterable(self.bodies[solid].ids for solid in solids)
        self._touches.renumber(dict(zip(chain.from_iterable(old), new, strict=True)))
        for solid in solids:
            for other in self.partners.get(solid, ()):
                if (solid, other) in self.apart:
                    self.refilter(solid, other)
        for listener in self.renewed:
            listener(solids)

    def _tune(self, dt: float) -> None:
        if self._tuned_for != (dt, self.length_unit):
            self._tuned_for, self._untuned = (dt, self.length_unit), dict.fromkeys(self.bodies)
            pb.setPhysicsEngineParameter(physicsClientId=self.client, **solver_settings(dt, self.length_unit))
        for solid in self._untuned:
            self._damped.pop(solid, None)
            if self.bodies[solid].tune(dt, self.length_unit):
                self._damped[solid] = None
        self._untuned = {}

    def _near(self, lower: Vec, upper: Vec) -> Iterable[Solid]:
        found = pb.getOverlappingObjects(lower, upper, self.client) or ()
        return {body.solid: None for id, _ in found if (body := self._by_id.get(id))}

    def _apply_groups(self, moving: dict[Solid, None], dt: float) -> None:
        """A group overrides the layers by a rule for each pair, made only once the two come close."""
        state, awake, reach = self.state, self._native["awake"], self.table["reach"]
        for solid in self._grouped:
            if not (awake[solid.slot] or solid in moving):
                continue
            centre = vectors.to_world(state.previous[solid.slot].tolist(), solid.mass.centre)
            room = [1.8 * reach[solid.slot] + 2 * dt * vectors.length(state.velocity[solid.slot].tolist())] * 3
            ruled = self.bodies[solid].ruled
            for other in self._near(vectors.sub(centre, room), vectors.add(centre, room)):
                if other.group == solid.group and other is not solid and self.bodies[other].id not in ruled:
                    by_layers = bool(solid.category & other.mask and other.category & solid.mask)
                    if (solid.dynamic or other.dynamic) and self.filters.collide(solid, other) != by_layers:
                        self.refilter(solid, other)

    def _push(self, forced: list[Solid], dt: float) -> None:
        state, native = self.state, self._native
        for solid in self._damped:
            if native["awake"][solid.slot]:
                velocity = state.velocity[solid.slot].tolist()
                linear = vectors.scaled(velocity, damping_factor(solid.linear_damping, dt))
                angular = vectors.scaled(velocity[3:], damping_factor(solid.angular_damping, dt))
                if (damped := [*linear, *angular]) != velocity:
                    self.bodies[solid].set_velocity(damped)
        for solid in self._lifted:
            body = self.bodies[solid]
            lift = vectors.scaled(self._gravity, body.mass * (solid.gravity_factor - 1))
            body.push(lift, (), body.native_pose(self.start_pose(solid))[:3])
        if forced:
            slots = np.array([solid.slot for solid in forced])
            centres = state.pose[slots, :3] + arrays.rotate(state.pose[slots, 3:], native["frame"][slots, :3])
            for solid, row, centre in zip(
                forced, self.native_forces(slots, dt).tolist(), centres.tolist(), strict=True
            ):
                self.bodies[solid].push(row[:3], row[3:], centre)

    def _read_back(self, awake: Slots, dt: float) -> Slots:
        """Bullet does not say whom it woke, so the sleepers that may have been are asked for their velocity."""
        native, table = self._native, self.table
        asleep = table["dynamic"] & ~native["awake"]
        found, fresh = [awake], awake
        self._read(awake, dt)
        while len(fresh) and asleep.any():
            if np.count_nonzero(asleep) < 8 * len(fresh):
                asked = asleep.nonzero()[0].tolist()
            else:
                asked = list(
                    {other.slot: None for solid in table["solid"][fresh] for other in self._within_reach(solid)}
                )
                asked = [slot for slot in asked if asleep[slot]]
            asleep[asked] = False
            fresh = np.array([slot for slot in asked if self.bodies[table["solid"][slot]].moves()], np.intp)
            self._read(fresh, dt)
            found.append(fresh)
        return np.concatenate(found)

    def _within_reach(self, solid: Solid) -> Iterable[Solid]:
        return chain(self._near(*swept_box(self, solid)), self.partners.get(solid, ()))

    def _read(self, slots: Slots, dt: float) -> None:
        native, rows = self._native, np.empty((len(slots), 13))
        planar = native["planar"][slots]
        ids = native["id"][slots[~planar]].tolist()
        for columns, getter in ((slice(7), pb.getBasePositionAndOrientation), (slice(7, 13), pb.getBaseVelocity)):
            numbers = chain.from_iterable(chain.from_iterable(map(getter, ids, repeat(self.client))))
            rows[~planar, columns] = np.fromiter(numbers, float).reshape(-1, 7 if columns.stop == 7 else 6)
        if planar.any():
            rows[planar] = [self._by_id[id].read() for id in native["id"][slots[planar]].tolist()]
        if (framed := native["framed"][slots]).any():
            frames = native["frame"][slots[framed]]
            rows[framed, 3:7] = turns = arrays.multiply(rows[framed, 3:7], arrays.inverse(frames[:, 3:]))
            rows[framed, :3] -= arrays.rotate(turns, frames[:, :3])
        fastest = np.abs(rows[:, 7:]).max(axis=1)
        slow_for = native["slow_for"][slots] = (native["slow_for"][slots] + dt) * (fastest < SLEEP_SPEED)
        awake = (fastest != 0) | (slow_for < _SLOW_BEFORE_SLEEP)
        awake[~awake] = [not self._by_id[id].sleeps for id in native["id"][slots[~awake]].tolist()]
        native["awake"][slots] = self.state.awake[slots] = awake
        self.store(slots, rows[:, :7], rows[:, 7:])

    def _contact_points(self) -> list[Point]:
        """At least those of the watched and the bouncy."""
        if self._points is None:
            wanted = len(self._watched) + len(self._bouncy)
            solids: Iterable[Solid]
            if self._dynamic_parts > _SAFE_PARTS:
                solids = [solid for solid in self.table["solid"][self._stepped] if solid.dynamic]
                if all(solid.dynamic for solid in chain(self._watched, self._bouncy)):
                    solids = self._watched | self._bouncy
            elif wanted * 8 < len(self.bodies):
                solids = self._watched | self._bouncy
            else:
                self._points = list(pb.getContactPoints(physicsClientId=self.client))
                return self._points
            ids = [id for solid in solids for id in self.bodies[solid].ids]
            self._points = [point for id in ids for point in pb.getContactPoints(id, physicsClientId=self.client)]
        return self._points

    def _bounce(self, slots: Slots, before: Array, dt: float) -> None:
        change = np.abs(self.state.velocity[slots] - before[slots])
        jolts = change[:, :3].sum(axis=1) + change[:, 3:].sum(axis=1) * self.table["reach"][slots]
        jolted = self._native["id"][slots[jolts > self.settings.bounce_threshold / 4]]
        if len(jolted):
            add_bounces(self, self._by_id, self._contact_points(), set(jolted.tolist()), before, dt)

    def _stop_tunnelling(self, slots: Slots, moving: dict[Solid, None], dt: float) -> None:
        """Bullet's own sweeps miss compounds and locked bodies, and hold back bodies that only travel together."""
        state, table = self.state, self.table
        travel = state.pose[slots, :3] - state.previous[slots, :3]
        fast = slots[arrays.dot(travel, travel) > (FAST * table["core"][slots]) ** 2]
        for solid in table["solid"][fast]:
            hold_back(self, solid, self._near(*swept_box(self, solid)))
        stop_strikers(self, moving, self._near, dt)
