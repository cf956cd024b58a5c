"""The Rapier backend."""

import os
from collections.abc import Iterable, Mapping
from operator import attrgetter
from struct import Struct

import numpy as np
import rapier3d as rp

from jostle.components import PhysicsSettings
from jostle.components.limits import MAX_SPEED
from jostle.components.spatial import Pose, Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Slots
from jostle.systems.base.slots import State
from jostle.systems.geometry.convex import Box
from jostle.systems.geometry.triangles import TriangleMesh
from jostle.systems.physics.backend import Contact, SolvedContact
from jostle.systems.physics.backends.rapier.builders import (
    body_of,
    collider_key,
    collider_of,
    extra_shapes,
    is_stiffened,
    isometry,
    mass_of,
    tune,
)
from jostle.systems.physics.backends.rapier.contact_events import ContactEvents
from jostle.systems.physics.backends.rapier.hooks import Hooks
from jostle.systems.physics.backends.rapier.readback import Readback
from jostle.systems.physics.backends.rapier.solver import SUBSTEPS, configure
from jostle.systems.physics.backends.rapier.squeezing import Squeezing
from jostle.systems.physics.backends.rapier.wheels import Wheels
from jostle.systems.physics.corrections.turning import Turning
from jostle.systems.physics.engine3d import Engine3D
from jostle.systems.physics.filters import Filters
from jostle.systems.physics.solid import Part, Solid
from jostle.systems.physics.tolerances import HARD_LANDING_SPEED, SLEEP_SPEED, refinement

_MOST_ITERATIONS, _SMALL_ITERATIONS = 16, 6
"""Of a substep. With fewer a motor creeps under load and a chain stretches; and a stack of small bodies leans."""
_NUDGE = 0.002
"""In its own units. Rapier reuses a contact until its points have slid a millimetre."""
_FEW_COLLIDERS = 16
"""A world this small steps on the calling thread. Handing it to a pool of its own costs more than the step."""
_FIRST_PROCESS = os.getpid()
"""A fork of it lacks the threads of every pool, the one that Rapier otherwise shares included."""
_POSE = Struct("7d")
_index_of = attrgetter("index")


class RapierEngine(Engine3D):
    name = "rapier"
    rebound_speed, foresight = HARD_LANDING_SPEED, 1 + 1 / SUBSTEPS
    gets_wrong = frozenset({"overloaded chains", "heavy bodies on light ones in a heap"})

    def __init__(self, state: State, settings: PhysicsSettings, filters: Filters, tier: int) -> None:
        super().__init__(state, settings, filters, tier)
        self.world = rp.PhysicsWorld(gravity=vectors.scaled(settings.gravity, self.zoom), auto_update_query=False)
        self.world.physics_pipeline.counters.disable()
        self.bodies: dict[Solid, tuple[rp.RigidBodyHandle, rp.RigidBody]] = {}
        self._solids: dict[int, Solid] = {}
        """By the index of a collider."""
        self._parts: dict[int, Part] = {}
        self._readback = Readback(self, self.world)
        self._last_key: object = None
        self._last: tuple[list[Part], list[rp.ColliderBuilder]] = [], []
        """The colliders of the last solid added, which the next is often a copy of, and the part of each."""
        self._pool_process: int | None = None
        self.wheels, self._turning = Wheels(self, self.world, lambda solid: self.bodies[solid][1]), Turning(self)
        self._hooks = Hooks(self, self._solids, self._parts, self.wheels.spins)
        self._squeezing = Squeezing(self, self.world, self._solids, lambda solid: self.bodies[solid][1])
        self._events = ContactEvents(self.world, self._solids, self.zoom)
        self._refinements: Mapping[Solid, int] = {}
        self._dt = 1 / settings.rate
        self._tuned_units: object = ()
        self._unjoined: dict[Solid, None] = {}
        """Solids whose flush neighbours are not known yet."""
        self._unlisted: dict[Solid, tuple[Vec, Vec]] = {}

    def add(self, solid: Solid) -> None:
        builder = body_of(solid, self.start_pose(solid), self.admit(solid), zoom := self.zoom)
        if (key := collider_key(solid)) != self._last_key:
            shapes = [*((part, None) for part in solid.parts), *extra_shapes(solid, zoom)]
            self._last_key = key
            self._last = [part for part, _ in shapes], [collider_of(solid, zoom, *each) for each in shapes]
        parts, colliders = self._last
        handle = self.world.add_body(builder, [*colliders])
        body = self.world.rigid_bodies[handle]
        self.bodies[solid] = handle, body
        indices = list(map(_index_of, body.colliders))
        self._solids.update(dict.fromkeys(indices, solid))
        self._parts.update(zip(indices, parts, strict=True))
        mesh, count = isinstance(parts[0].form, TriangleMesh), len(solid.parts)
        if solid.one_way:
            numbers = [*range(count), *(solid.parts.index(part) for part in parts[count:] if not mesh)]
            self._hooks.one_way_parts.update(zip(indices, numbers, strict=False))
        if mesh:
            self._hooks.open_edges.update(indices[count:])
        self._filter_by_depth(solid)
        self._readback.add(solid, handle, body)
        self.wheels.add(solid)
        if solid.dynamic:
            self._untuned[solid] = None
            self.set_velocity(solid)
        elif solid.tiled or isinstance(solid.parts[0].form, Box) or len(solid.parts) > 1:
            self._unjoined[solid] = None

    def remove(self, solid: Solid) -> None:
        self._hooks.separate(solid)
        handle, body = self.bodies.pop(solid)
        for collider in body.colliders:
            del self._solids[collider.index], self._parts[collider.index]
            self._hooks.open_edges.discard(collider.index)
            self._hooks.one_way_parts.pop(collider.index, None)
        self._unjoined.pop(solid, None)
        self._readback.remove(solid)
        self.wheels.remove(solid)
        self._squeezing.factors.pop(solid, None)
        self.dismiss(solid)
        self.world.remove_body(handle)

    def resurface(self, solid: Solid) -> None:
        parts = *solid.parts, *(part for part, _ in extra_shapes(solid, self.zoom))
        for handle, part in zip(self.bodies[solid][1].colliders, parts, strict=True):
            if part.friction != self._parts[handle.index].friction:
                collider = self.world.colliders[handle]
                # A contact at rest is recycled, with its old friction, unless the shape is set too.
                collider.friction, collider.shape = part.friction, collider.shape
            self._parts[handle.index] = part

    def reweigh(self, solid: Solid) -> None:
        self.dismiss(solid)
        self.admit(solid)
        self._set_mass(solid, self.start_pose(solid))
        self._untuned[solid] = None

    def teleport(self, solid: Solid) -> None:
        body, pose = self.bodies[solid][1], self.start_pose(solid)
        body.position = isometry(pose, self.zoom)
        self._filter_by_depth(solid)
        if not solid.dynamic:
            self._hooks.separate(solid)
            self._unjoined[solid] = None
        elif is_stiffened(solid):
            self._set_mass(solid, pose)
        self.wake(solid)

    def _filter_by_depth(self, solid: Solid) -> None:
        """In a 2D scene, what lies off the plane must miss shapes that were made deeper for Rapier."""
        if self.settings.dimensions == 2 and (solid.node.pose[2] or any(part.offset[2] for part in solid.parts)):
            for handle in self.bodies[solid][1].colliders:
                self.world.colliders[handle].active_hooks |= rp.ActiveHooks.FILTER_CONTACT_PAIRS

    def _set_mass(self, solid: Solid, pose: Pose) -> None:
        body, factor = self.bodies[solid][1], self._squeezing.factors.get(solid, 1.0)
        ratio = float(self.table["mass_ratio"][solid.slot])
        body.set_additional_mass_properties(mass_of(solid, pose, ratio * factor, self.zoom), False)
        body.gravity_scale = solid.gravity_factor / factor

    def restore(self, solid: Solid) -> None:
        self.bodies[solid][1].is_enabled = True
        super().restore(solid)

    def set_velocity(self, solid: Solid) -> None:
        body = self.bodies[solid][1]
        x, y, z, about_x, about_y, about_z = self.state.velocity[solid.slot].tolist()
        # Rapier reads a tuple several times faster than its own Vec3.
        body.linvel = x * self.zoom, y * self.zoom, z * self.zoom  # type: ignore[assignment]
        body.angvel = about_x, about_y, about_z  # type: ignore[assignment]
        self.wake(solid)

    def set_velocities(self, solids: list[Solid]) -> None:
        slots = np.array([solid.slot for solid in solids], np.intp)
        velocities = self.state.velocity.take(slots, axis=0)
        (x, y, z), spin = (velocities.T[:3] * self.zoom).tolist(), velocities.T[3:].tolist()
        for solid, linear, angular in zip(solids, zip(x, y, z, strict=True), zip(*spin, strict=True), strict=True):
            body = self.bodies[solid][1]
            body.linvel = linear  # type: ignore[assignment]
            if not solid.lock_rotation:
                body.angvel = angular  # type: ignore[assignment]
        # A new velocity restarts a body's time to sleep. One that it had already does not, which matters if it is slow.
        slow = arrays.lengths(velocities[:, :3]) < 4 * SLEEP_SPEED * self.units[slots, 1]
        for index in (slow | ~self._readback.active.take(slots)).nonzero()[0].tolist():
            self.wake(solids[index])

    def move(self, solid: Solid) -> None:
        body, at = self.bodies[solid][1], solid.slot * _POSE.size
        (x, y, z, qx, qy, qz, qw), start = solid.node.pose, _POSE.unpack_from(self.state.previous, at)  # type: ignore[arg-type]
        body.set_next_kinematic_translation((x, y, z) if self.zoom == 1 else vectors.scaled((x, y, z), self.zoom))
        if (qx, qy, qz, qw) != start[3:]:
            body.set_next_kinematic_rotation(rp.Rotation3(qw, qx, qy, qz))
        if z != start[2]:
            self._filter_by_depth(solid)
        self._moving[solid] = None
        self._hooks.separate(solid)
        self._unjoined.pop(solid, None)

    def wake(self, solid: Solid) -> None:
        if solid.dynamic:
            self.world.wake_up(self.bodies[solid][0], True)
            self._readback.wake(solid.slot)

    def hold(self, solid: Solid, force: vectors.Floats | None) -> bool:
        body = self.bodies[solid][1]
        body.reset_forces(False)
        body.reset_torques(False)
        if force:
            row = self.table[solid.slot]
            body.add_force(vectors.scaled(force, float(row["mass_ratio"]) * self.zoom), False)
            body.add_torque(vectors.times(force[3:], (row["turns"] * row["mass_ratio"] * self.zoom**2).tolist()), False)
        return True

    def set_gravity(self, gravity: Vec) -> None:
        self.world.gravity = rp.Vec3(*vectors.scaled(gravity, self.zoom))
        for solid in self.bodies:
            self.wake(solid)

    def step(self, dt: float, forced: list[Solid]) -> Slots:
        if self._untuned or self._least_units is not self._tuned_units or dt != self._dt:
            self._tune(dt)
        process = os.getpid()
        if self._pool_process != process and (len(self._solids) > _FEW_COLLIDERS or process != _FIRST_PROCESS):
            self.world.set_num_threads(self.settings.threads)
            self._pool_process = process
        if self._unjoined:
            self._join_boxes()
        wheels, before, moving = self.wheels, self.velocity_before, self._moving
        pushed = self._push(forced, dt) if forced else ()
        nudged = self._nudge_stale_boxes() if self._hooks.stuck else ()
        wheels.take_spin(self._readback.awake(), moving, dt)
        wheels.switch_hooks(self._turning.carriers)
        # Only for the step, since the garbage collector cannot see a cycle that passes through the native world.
        self.world.physics_hooks = self._hooks
        try:
            self.world.step()
        finally:
            self.world.physics_hooks = None
        for collider, offset in nudged:
            collider.translation_wrt_parent = offset
        for body in pushed:
            body.reset_forces(False)
            body.reset_torques(False)
        slots, self._moving = self._readback.read(), {}
        if self._squeezing.loads or self._squeezing.factors:
            for solid in self._squeezing.update(before, dt):
                self._set_mass(solid, tuple(self.state.pose[solid.slot].tolist()))
        if wheels.spins:
            wheels.give_back(dt)
        carriers = [solid.slot for solid in moving if solid.role == "rigid"] if moving else []
        self._turning.correct(slots, carriers, before, dt)
        return self.corrected(slots, moving, before, dt)

    def solved_contacts(self, solid: Solid) -> list[SolvedContact]:
        found, shrink = [], 1 / self.zoom
        for own in self.bodies[solid][1].colliders:
            part = self._parts[own.index]
            pose = vectors.compose(self.state.previous[solid.slot].tolist(), part.offset)
            for pair in self.world.narrow_phase.contact_pairs_with(own):
                if not pair.has_any_active_contact:
                    continue
                first = pair.collider1 == own
                theirs = pair.collider2 if first else pair.collider1
                other = self._solids[theirs.index]
                their_part = self._parts[theirs.index]
                feel = max(part.restitution, their_part.restitution), (part.friction * their_part.friction) ** 0.5
                poses = self.state.pose if other.motion == "static" else self.state.previous
                their_pose = vectors.compose(poses[other.slot].tolist(), their_part.offset)
                for manifold in pair.manifolds:
                    normal = vectors.rotate(pose[3:], (-(manifold.local_n1 if first else manifold.local_n2)).to_tuple())
                    for contact in manifold.points:
                        on, under = (contact.local_p1, contact.local_p2)[:: 1 if first else -1]
                        point = vectors.to_world(pose, vectors.scaled(on.to_tuple(), shrink))
                        # A recycled contact still has the distance at which it was found.
                        ground = vectors.to_world(their_pose, vectors.scaled(under.to_tuple(), shrink))
                        gap = vectors.dot(vectors.sub(point, ground), normal)
                        found.append(SolvedContact(solid, other, point, normal, gap, *feel))
        return found

    def velocity_lag(self, bodies: Iterable[Solid]) -> float:
        return 0.5 / (SUBSTEPS + max(self.bodies[solid][1].additional_solver_iterations for solid in bodies))

    def refine(self, factors: Mapping[Solid, int], loads: Mapping[Solid, float]) -> None:
        self._squeezing.loads = loads
        old, self._refinements = self._refinements, factors
        for solid in (*old, *factors):
            if solid in self.bodies and old.get(solid) != factors.get(solid):
                self.set_iterations(solid)

    def set_iterations(self, solid: Solid) -> None:
        """An island takes the most that any of its bodies asks for."""
        body, factor = self.bodies[solid][1], self._refinements.get(solid, 1)
        time_unit = solid.units(self.settings.gravity).time
        finer = refinement(time_unit, self._dt, most=16)
        body.additional_solver_iterations = SUBSTEPS * max(factor - 1, 2 * finer if finer > 1 else 0)
        passes = _MOST_ITERATIONS if solid in self.jointed else factor * (_SMALL_ITERATIONS if time_unit < 1 else 1)
        body.additional_pgs_iterations = min(passes, _MOST_ITERATIONS) - 1

    def contact_changes(self) -> tuple[list[Contact], list[tuple[Solid, Solid]]]:
        return self._events.changes()

    def close(self) -> None:
        self.world.clear()

    def _tune(self, dt: float) -> None:
        if self._settings_changed(dt):
            self._dt = dt
            configure(self.world, dt, self.length_unit, self.time_unit, self.zoom)
        for solid in self._untuned:
            tune(self.bodies[solid][1], solid, dt, solid.units(self.settings.gravity), self.length_unit)
            self.set_iterations(solid)
        self._untuned, self._tuned_units = {}, self._least_units

    def _push(self, forced: list[Solid], dt: float) -> list[rp.RigidBody]:
        """Gives them `state.force`, within the locks, and cut to what adds at most the greatest speed in a step."""
        pushed, slots = [self.bodies[solid][1] for solid in forced], np.array([solid.slot for solid in forced])
        forces, rows = self.state.force.take(slots, axis=0), self.table.take(slots)
        if self._locked:
            forces[:, 3:] *= rows["turns"]
        if not arrays.within(forces, min(rows["mass"].tolist() + rows["inertia"].tolist()) * MAX_SPEED / dt):
            for columns, inertia in ((forces[:, :3], rows["mass"]), (forces[:, 3:], rows["inertia"])):
                most = inertia * (MAX_SPEED / dt)
                columns *= (most / np.maximum(np.abs(columns).max(axis=1), most))[:, None]
        forces *= rows["mass_ratio"][:, None]
        if self.zoom != 1:
            forces *= (self.zoom,) * 3 + (self.zoom**2,) * 3
        for body, (x, y, z, about_x, about_y, about_z) in zip(pushed, forces.tolist(), strict=True):
            body.add_force((x, y, z))
            body.add_torque((about_x, about_y, about_z))
        return pushed

    def near(self, lower: Vec, upper: Vec) -> Iterable[Solid]:
        found: list[rp.ColliderHandle] = []
        box = rp.Aabb(vectors.scaled(lower, self.zoom), vectors.scaled(upper, self.zoom))
        self.world.query_pipeline.intersect_aabb_conservative(box, found.append)
        solids = {self._solids[collider.index]: None for collider in found}
        for solid, (low, high) in self._unlisted.items():
            if min(*vectors.sub(upper, low), *vectors.sub(high, lower)) >= 0:
                solids[solid] = None
        return solids

    def _join_boxes(self) -> None:
        # Rapier's tree holds all but these. Rebuilding it costs as much as the level is large.
        if len(self._unjoined) > _FEW_COLLIDERS:
            self.world.update_query_pipeline()
        else:
            self._unlisted = {solid: solid.bounds() for solid in self._unjoined}
        for solid in self._unjoined:
            for handle in self._hooks.join(solid, lambda solid: self.bodies[solid][1].colliders):
                self.world.colliders[handle].active_hooks |= rp.ActiveHooks.MODIFY_SOLVER_CONTACTS
        self._unjoined, self._unlisted = {}, {}

    def _nudge_stale_boxes(self) -> list[tuple[rp.Collider, rp.Vec3]]:
        """Shifts them along the seam, which makes Rapier find their contacts afresh. Returns where they belong."""
        nudged = []
        for handle, solid, along in self._hooks.stuck.values():
            if self._solids.get(handle.index) is solid and solid not in self._moving:
                collider = self.world.colliders[handle]
                offset = collider.translation_wrt_parent or rp.Vec3(0, 0, 0)
                shift = vectors.scaled(vectors.unrotate(solid.node.pose[3:], along), _NUDGE)
                collider.translation_wrt_parent = vectors.add(offset.to_tuple(), shift)
                nudged.append((collider, offset))
        self._hooks.stuck.clear()
        return nudged


class Magnified(RapierEngine):
    """Rapier loses the contacts between faces under 1.9 cm across, so it is given a larger world."""

    zoom = 16.0
