"""The Bullet backend."""

import math
import sys
import weakref
from collections.abc import Callable, Iterable
from itertools import chain

import numpy as np

from jostle.components import PhysicsSettings
from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import NO_SLOTS, Slots
from jostle.systems.base.slots import State
from jostle.systems.geometry.convex import Cylinder
from jostle.systems.geometry.triangles import TriangleMesh
from jostle.systems.physics.backend import Contact, SolvedContact, union
from jostle.systems.physics.backends.bullet.bodies import Body, KinematicBody, body_class
from jostle.systems.physics.backends.bullet.body_sync import BodySync
from jostle.systems.physics.backends.bullet.client import (
    CONTACT_ERP,
    DISTANCE,
    FORCE,
    NORMAL,
    ON_A,
    ON_B,
    A,
    B,
    Point,
    pb,
    solver_settings,
)
from jostle.systems.physics.backends.bullet.contact_events import ContactEvents
from jostle.systems.physics.backends.bullet.lone_points import LonePoints
from jostle.systems.physics.backends.bullet.shapes import Shapes
from jostle.systems.physics.backends.bullet.substeps import substeps
from jostle.systems.physics.corrections.inner_edges import Seams, correct_ghosts
from jostle.systems.physics.corrections.solver import Substep
from jostle.systems.physics.corrections.turning import Turning
from jostle.systems.physics.engine3d import Engine3D
from jostle.systems.physics.filters import Filters
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tolerances import BULLET_MARGIN, LEVEL, refinement

_SAFE_PARTS = (5_000 if sys.platform == "darwin" else 40_000) // 12
"""With more dynamic parts, all contact points might not fit pybullet's buffer, and it then reads past their end."""
_LOCKED_FALLS = 150
"""A locked body counts as large if it is this many times as thick as gravity sinks it in a step."""
_SMALL_ON_SEAMS = 15 * BULLET_MARGIN
"""An inner radius beside which Bullet's margin turns a contact's normal."""
_LEAK_LIMIT = 5_000
"""pybullet leaks each removed body, so the world is rebuilt once the leak exceeds the live bodies by this many."""


class BulletEngine(Engine3D):
    name = "bullet"
    overlap_recovery, rebound_speed = CONTACT_ERP, 0.3
    visits_statics = True
    lacks = frozenset({"moving conveyors", "axis locks", "one-way colliders"})
    gets_wrong = frozenset(
        {
            "very thin bodies",
            "broad 2D shapes",
            "loaded chains",
            "heavily loaded chains",
            "heavy bodies on light ones",
            "hard blows through a stack",
            "jointed bodies on seams",
            "small bodies bouncing on seams",
            "small riders on a turning body",
            "flat landings on a hull or a cylinder",
            "cylinders that meet side-on",
        }
    )
    second_best_at = frozenset(
        {
            "contacts with a triangle mesh",
            "flat contacts with a hull or a cylinder",
            "small bodies",
            "joints",
            "bodies with lock_2d",
            "contacts between very different masses",
        }
    )

    def __init__(self, state: State, settings: PhysicsSettings, filters: Filters, tier: int) -> None:
        super().__init__(state, settings, filters, tier)
        self.client: int = pb.connect(pb.DIRECT)
        self._disconnect = weakref.finalize(self, pb.disconnect, self.client)
        self.bodies: dict[Solid, Body] = {}
        self.on_rebuilt: list[Callable[[list[Solid]], None]] = []
        """Called when native bodies are rebuilt, which drops their constraints."""
        self._by_id: dict[int, Body] = {}
        self._sync = BodySync(self, self.client)
        self._shapes = Shapes(self.client)
        self._turning = Turning(self)
        self._events = ContactEvents(self.client, self._by_id)
        self._gravity = settings.gravity
        self._belts: dict[Solid, None] = {}
        self._seams = Seams(self)
        self._seamed: dict[Solid, None] = {}
        """Solids that lie flush with another, and compounds, meshes and the parts of levels."""
        self._grouped: dict[Solid, None] = {}
        self._planar: dict[Solid, None] = {}
        self._watched: dict[Solid, None] = {}
        self._dynamic_parts = 0
        self._leaked = 0
        self._substeps, self._dt, self._warned = 1, 1 / settings.rate, False
        self._lone_points = LonePoints(self, self._seamed)
        self._changes: tuple[list[Contact], list[tuple[Solid, Solid]]] = [], []
        self._stepped: Slots = NO_SLOTS
        self._points: list[Point] | None = None
        self._on_seams: dict[Solid, list[SolvedContact]] = {}
        """Each body's contacts with the seamed solids that pushed it, once corrected."""
        self._prepare_world()

    def add(self, solid: Solid) -> None:
        if isinstance(solid.parts[0].form, TriangleMesh) and not self._shapes.on_triangles:
            self._shapes.on_triangles = True
            if self._dynamic_parts:
                self._rebuild_world()
        self.admit(solid)
        self._lone_points.add(solid)
        self._build(solid)
        self._find_seams(solid)
        self._dynamic_parts += _count_parts(solid)
        for members, belongs in (
            (self._belts, any(solid.surface_velocity) and not solid.dynamic),
            (self._grouped, solid.group is not None),
            (self._planar, solid.dynamic and solid.lock_2d),
            (self._watched, solid.watched),
        ):
            if belongs:
                members[solid] = None

    def add_all(self, solids: list[Solid]) -> None:
        # pybullet numbers a batch as if no id had ever been freed.
        if not self._leaked:
            self._shapes.expect(solid for solid in solids if body_class(solid) is Body and not solid.dynamic)
        super().add_all(solids)

    def remove(self, solid: Solid) -> None:
        self._events.forget(solid)
        self._free(solid)
        self.dismiss(solid)
        self._lone_points.remove(solid)
        self._sync.remove(solid)
        self._dynamic_parts -= _count_parts(solid)
        self._seams.forget(solid)
        for members in (self._belts, self._seamed, self._grouped, self._planar, self._watched):
            members.pop(solid, None)

    def resurface(self, solid: Solid) -> None:
        self.bodies[solid].resurface()

    def reweigh(self, solid: Solid) -> None:
        self.dismiss(solid)
        (body := self.bodies[solid]).reweigh(self.admit(solid))
        self._sync.remove(solid)
        self._sync.add(body)
        self._untuned[solid] = None

    def teleport(self, solid: Solid) -> None:
        if not self.bodies[solid].place(self.start_pose(solid)):
            old = {solid: self.bodies[solid].ids}
            self._free(solid)
            self._rebuild(old)
        if solid.dynamic:
            self.set_velocity(solid)
        else:
            self._find_seams(solid)

    def set_velocity(self, solid: Solid) -> None:
        self.bodies[solid].set_velocity(self.state.velocity[solid.slot].tolist())
        self.wake(solid)

    def move(self, solid: Solid) -> None:
        self._moving[solid] = None

    def wake(self, solid: Solid) -> None:
        if solid.dynamic:
            self._sync.wake(solid)

    def hold(self, solid: Solid, force: vectors.Floats | None) -> bool:
        self._sync.hold(solid.slot, force)
        return True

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
        first.pair_filtered.add(second.id)
        second.pair_filtered.add(first.id)

    def refit(self, dt: float) -> bool:
        # A locked body's contacts start each step from nothing, so a stack of them sways unless they are large.
        least = vectors.length(self.settings.gravity) * dt * dt * _LOCKED_FALLS
        swaying = [solid for solid in self._planar if 2 * solid.inner < least]
        self._substeps = max(refinement(self.time_unit, dt), 1 + bool(swaying))
        if self._planar and not self._warned:
            self._warn_of_shared_solver(swaying)
        return False

    def _warn_of_shared_solver(self, swaying: list[Solid]) -> None:
        """pybullet has one setting for a whole world, so what a locked body needs changes how all the others move."""
        causes, bodies = swaying or list(self._planar), self.solids_at(self.table["dynamic"].nonzero()[0])
        if other := min(set(bodies).difference(causes), key=lambda solid: solid.slot, default=None):
            self._warned, more = True, "substeps" if swaying else "iterations"
            other.node.world.journal.warn(
                f'"{causes[0].node.id}" has lock_2d, so every body takes more {more} on the bullet engine. Others, '
                f'such as "{other.node.id}", then cost more and move a little differently. '
                'Use engine = "auto" or "rapier".'
            )

    def step(self, dt: float, forced: list[Solid]) -> Slots:
        if self._substeps == 1:
            slots = self._substep(dt, forced)
            self._changes = self._new_changes()
            return slots
        moving, moved, began = self._moving, [], []
        ended: dict[frozenset[Solid], tuple[Solid, Solid]] = {}
        for _ in substeps(self.state, np.array([solid.slot for solid in moving], np.intp), self._substeps, dt):
            self._moving = moving
            moved.append(self._substep(dt / self._substeps, forced))
            contacts, pairs = self._new_changes()
            began += [contact for contact in contacts if not ended.pop(frozenset(contact[:2]), None)]
            ended.update((frozenset(pair), pair) for pair in pairs)
        self._changes = began, list(ended.values())
        return np.unique(np.concatenate(moved))

    def _substep(self, dt: float, forced: list[Solid]) -> Slots:
        if self._leaked > _LEAK_LIMIT + self._shapes.memory - self._leaked:
            self._rebuild_world()
        self._tune(dt)
        self._dt = dt
        state = self.state
        moving, self._moving, self._points, self._on_seams = self._moving, {}, None, {}
        for solid in moving | self._belts:
            body = self.bodies[solid]
            assert isinstance(body, KinematicBody)
            if solid in moving:
                self._seams.forget(solid)
            body.drive(self.start_pose(solid), state.velocity[solid.slot].tolist(), dt)
        if not (forced or self._sync.awake.any()):
            self._stepped = NO_SLOTS
            return NO_SLOTS
        self._sync.push(forced, self._gravity, dt)
        self._apply_groups(moving, dt)
        before = self.velocity_before if self._substeps == 1 else state.velocity[: state.count].copy()
        pb.stepSimulation(self.client)
        slots = self._sync.read_back(dt, self._within_reach)
        self._stepped = np.concatenate([slots, np.array([solid.slot for solid in moving], np.intp)])
        if self._watched:
            self._contact_points()
        if self._seamed:
            slots = self._correct_ghosts(Substep(self, state.previous, before, dt), slots)
        self._turning.correct(slots, [solid.slot for solid in moving if solid.role == "rigid"], before, dt)
        self._lone_points.look(slots, self._turning.carriers, before, dt)
        return self.corrected(slots, moving, before, dt)

    def solved_contacts(self, solid: Solid) -> list[SolvedContact]:
        points = (
            point for id in self.bodies[solid].ids for point in pb.getContactPoints(id, physicsClientId=self.client)
        )
        plain = [self._solved(point) for point in points if self._by_id[point[B]].solid not in self._seamed]
        return plain + self._on_seams.get(solid, [])

    def _solved(self, point: Point, *, flipped: bool = False) -> SolvedContact:
        own, theirs, on, normal = point[A], point[B], point[ON_A], point[NORMAL]
        if flipped:
            own, theirs, on, normal = theirs, own, point[ON_B], vectors.negated(normal)
        (a, one), (b, other) = [(self._by_id[id].solid, self._by_id[id].parts[id]) for id in (own, theirs)]
        feel = max(one.restitution, other.restitution), math.sqrt(one.friction * other.friction)
        given = point[FORCE] * self._dt / self.table["mass_ratio"][a.slot] if a in self.jointed else 0.0
        return SolvedContact(a, b, on, normal, point[DISTANCE], *feel, given if b in self._seamed else 0.0)

    def _correct_ghosts(self, step: Substep, slots: Slots) -> Slots:
        """Returns `slots`, and any others that it woke."""
        idle: dict[Solid, list[SolvedContact]] = {}
        for point in self._contact_points():
            a, b = self._by_id[point[A]].solid, self._by_id[point[B]].solid
            if (flipped := a in self._seamed) or b in self._seamed:
                found = self._on_seams if point[FORCE] > 0 else idle
                found.setdefault(b if flipped else a, []).append(self._solved(point, flipped=flipped))
        solved = dict(self._on_seams)
        changed = correct_ghosts(step, self._seams, self._on_seams, idle)
        for solid, contacts in solved.items():
            if solid in self.jointed and solid.slot in changed:
                # A correction knows nothing of joints, so a cart still hops a little.
                self.report("jointed bodies on seams", solid, contacts[0].b)
            elif solid.inner < _SMALL_ON_SEAMS and contacts[0].restitution:
                self.report("small bodies bouncing on seams", solid, contacts[0].b)
            # Bullet keeps a point for as long as a body goes on along its normal, however deep.
            deepest = min((each.gap for each in self._on_seams[solid]), default=0.0)
            if min(each.gap for each in contacts) < deepest - LEVEL * self.length_unit:
                self.bodies[solid].forget_contacts()
        return union(slots, changed) if changed else slots

    def contact_changes(self) -> tuple[list[Contact], list[tuple[Solid, Solid]]]:
        return self._changes

    def _new_changes(self) -> tuple[list[Contact], list[tuple[Solid, Solid]]]:
        if not self._watched or not len(self._stepped):
            return [], []
        return self._events.changes(self._contact_points(), set(self._stepped.tolist()), self.length_unit)

    def close(self) -> None:
        self._disconnect()

    def _prepare_world(self) -> None:
        pb.setGravity(*self._gravity, self.client)
        pb.setPhysicsEngineParameter(physicsClientId=self.client, **solver_settings(1 / self.settings.rate))

    def _find_seams(self, solid: Solid) -> None:
        if solid.dynamic:
            return
        self._seams.forget(solid)
        if len(solid.parts) > 1 or solid.tiled or isinstance(solid.parts[0].form, TriangleMesh):
            self._seamed[solid] = None
        if not solid.tiled:
            self._seamed.update((piece.solid, None) for *pair, _ in self._seams.flush(solid) for piece in pair)

    def _build(self, solid: Solid) -> None:
        ratio = float(self.table["mass_ratio"][solid.slot])
        body = self.bodies[solid] = body_class(solid)(self.client, self._shapes, solid, self.start_pose(solid), ratio)
        self._by_id.update(dict.fromkeys(body.ids, body))
        self._sync.add(body)
        if solid.dynamic:
            self._untuned[solid] = None
            self.set_velocity(solid)

    def _free(self, solid: Solid) -> None:
        body = self.bodies.pop(solid)
        body.free()
        self._leaked += body.memory
        for id in body.ids:
            del self._by_id[id]

    def _rebuild_world(self) -> None:
        pb.resetSimulation(physicsClientId=self.client)
        self._prepare_world()
        self._by_id.clear()
        self._shapes.forget()
        self._tuned_for, self._leaked = (0.0,), 0
        self._rebuild({solid: body.ids for solid, body in self.bodies.items()})

    def _rebuild(self, old_ids: dict[Solid, list[int]]) -> None:
        solids = list(old_ids)
        for solid in solids:
            self._build(solid)
        new = chain.from_iterable(self.bodies[solid].ids for solid in solids)
        self._events.renumber(dict(zip(chain.from_iterable(old_ids.values()), new, strict=True)))
        for solid in solids:
            for other in self.partners.get(solid, ()):
                if (solid, other) in self.apart:
                    self.refilter(solid, other)
        for listener in self.on_rebuilt:
            listener(solids)

    def _tune(self, dt: float) -> None:
        if self._settings_changed(dt, bool(self._planar)):
            settings = solver_settings(dt, self.length_unit, locked_bodies=bool(self._planar))
            pb.setPhysicsEngineParameter(physicsClientId=self.client, **settings)
        for solid in self._untuned:
            self._sync.tune(self.bodies[solid], dt)
        self._untuned = {}

    def near(self, lower: Vec, upper: Vec) -> Iterable[Solid]:
        found = pb.getOverlappingObjects(lower, upper, self.client) or ()
        return {body.solid: None for id, _ in found if (body := self._by_id.get(id))}

    def _apply_groups(self, moving: dict[Solid, None], dt: float) -> None:
        """A group overrides the layers by a rule for each pair, made only once the two come close."""
        state, awake, reach = self.state, self._sync.awake, self.table["reach"]
        for solid in self._grouped:
            if not (awake[solid.slot] or solid in moving):
                continue
            centre = vectors.to_world(state.previous[solid.slot].tolist(), solid.mass.centre)
            room = [1.8 * reach[solid.slot] + 2 * dt * vectors.length(state.velocity[solid.slot].tolist())] * 3
            pair_filtered = self.bodies[solid].pair_filtered
            for other in self.near(vectors.sub(centre, room), vectors.add(centre, room)):
                if other.group == solid.group and other is not solid and self.bodies[other].id not in pair_filtered:
                    by_layers = bool(solid.category & other.mask and other.category & solid.mask)
                    if (solid.dynamic or other.dynamic) and self.filters.collide(solid, other) != by_layers:
                        self.refilter(solid, other)

    def _within_reach(self, solid: Solid) -> Iterable[Solid]:
        ends = self.state.previous[solid.slot].tolist(), self.state.pose[solid.slot].tolist()
        room = [float(self.table["reach"][solid.slot]) + vectors.length(solid.mass.centre)] * 3
        lower, upper = vectors.sub(list(map(min, *ends)), room), vectors.add(list(map(max, *ends)), room)
        return chain(self.near(lower, upper), self.partners.get(solid, ()))

    def _contact_points(self) -> list[Point]:
        """At least those of the watched and the seamed. Asking by body scans all the pairs each time."""
        if self._points is None:
            wanted = self._watched, self._seamed
            few = self._dynamic_parts // 8 if self._dynamic_parts <= _SAFE_PARTS else math.inf
            solids: Iterable[Solid]
            if sum(map(len, wanted)) < min(few, len(self._stepped)) and (
                few < math.inf or all(solid.dynamic for solid in chain(*wanted))
            ):
                solids = dict.fromkeys(chain(*wanted))
            elif len(self._stepped) < few:
                solids = [solid for solid in self.solids_at(self._stepped) if solid.dynamic]
            else:
                self._points = list(pb.getContactPoints(physicsClientId=self.client))
                return self._points
            ids = [id for solid in solids for id in self.bodies[solid].ids]
            self._points = [point for id in ids for point in pb.getContactPoints(id, physicsClientId=self.client)]
        return self._points


def _count_parts(solid: Solid) -> int:
    """The dynamic ones. A cylinder can have a box within it."""
    return sum(1 + isinstance(part.form, Cylinder) for part in solid.parts) if solid.dynamic else 0
