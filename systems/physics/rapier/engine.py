from typing import Any

import numpy as np
import rapier3d as rp

from jostle.components import PhysicsSettings
from jostle.components.spatial import Vec
from jostle.systems.arrays import Slots
from jostle.systems.geometry.convex import Ball, Box, Drum, Pill, Polytope
from jostle.systems.physics.filters import Filters
from jostle.systems.physics.seam import Contact, Engine
from jostle.systems.physics.solid import Solid
from jostle.systems.world.state import State


def isometry(pose: Any) -> rp.Isometry3:
    return rp.Isometry3(tuple(pose[:3]), rp.Rotation3(pose[6], pose[3], pose[4], pose[5]))


def shape_of(form: Any) -> rp.SharedShape:
    if isinstance(form, Ball):
        return rp.SharedShape.ball(form.radius)
    if isinstance(form, Box):
        return rp.SharedShape.cuboid(*form.half)
    if isinstance(form, Pill):
        return rp.SharedShape.capsule_y(form.half_height, form.radius)
    if isinstance(form, Drum):
        return rp.SharedShape.cylinder(form.half_height, form.rim)
    if isinstance(form, Polytope):
        return rp.SharedShape.convex_hull(form.vertices.astype(np.float32))
    return rp.SharedShape.trimesh(
        form.vertices.astype(np.float32), form.triangles.astype(np.uint32), rp.TriMeshFlags.FIX_INTERNAL_EDGES
    )


class RapierEngine(Engine):
    name = "rapier"

    def __init__(self, state: State, settings: PhysicsSettings, filters: Filters) -> None:
        super().__init__(state, settings, filters)
        self.world = rp.PhysicsWorld(gravity=settings.gravity, auto_update_query=False)
        self.world.set_num_threads(1)
        self.world.event_handler = self.events = rp.ChannelEventCollector()
        self.bodies: dict[Solid, tuple[Any, Any]] = {}
        self.by_body: dict[Any, tuple[Solid, Any]] = {}
        self.by_collider: dict[Any, Solid] = {}
        self.active: set[Any] = set()
        self.touching: dict[tuple[Solid, Solid], int] = {}

    def add(self, solid: Solid) -> None:
        kind = {
            "dynamic": rp.RigidBody.dynamic,
            "static": rp.RigidBody.fixed,
            "kinematic": rp.RigidBody.kinematic_position_based,
        }
        builder = kind[solid.motion]().position(self._start(solid))
        if solid.dynamic:
            mass = solid.mass
            x, y, z, w = mass.axes
            builder = builder.additional_mass_properties(
                rp.MassProperties(mass.centre, mass.mass, mass.inertia, rp.Rotation3(w, x, y, z))
            )
            builder = (
                builder.gravity_scale(solid.gravity_factor)
                .linear_damping(solid.linear_damping)
                .angular_damping(solid.angular_damping)
                .can_sleep(solid.allow_sleep)
            )
            builder = builder.enabled_translations((True, True, not solid.lock_2d))
            free = not solid.lock_rotation
            builder = builder.enabled_rotations((free and not solid.lock_2d, free and not solid.lock_2d, free))
        colliders = [
            rp.Collider.new(shape_of(part.form))
            .position(isometry(part.offset))
            .density(0)
            .friction(part.friction)
            .restitution(part.restitution)
            .friction_combine_rule(rp.CoefficientCombineRule.GEOMETRIC_MEAN)
            .restitution_combine_rule(rp.CoefficientCombineRule.MAX)
            .collision_groups(rp.InteractionGroups(rp.Group(solid.category), rp.Group(solid.mask)))
            .active_events(rp.ActiveEvents.COLLISION_EVENTS if solid.watched else rp.ActiveEvents.NONE)
            for part in solid.parts
        ]
        handle = self.world.add_body(builder, colliders)
        body = self.world.rigid_bodies[handle]
        self.bodies[solid], self.by_body[handle] = (handle, body), (solid, body)
        self.by_collider.update(dict.fromkeys(body.colliders, solid))
        if solid.dynamic:
            self.set_velocity(solid)

    def _start(self, solid: Solid) -> rp.Isometry3:
        return isometry((self.state.previous if solid.motion == "kinematic" else self.state.pose)[solid.slot].tolist())

    def remove(self, solid: Solid) -> None:
        handle, body = self.bodies.pop(solid)
        for collider in body.colliders:
            del self.by_collider[collider]
        del self.by_body[handle]
        self.active.discard(handle)
        self.world.remove_body(handle)

    def teleport(self, solid: Solid) -> None:
        self.bodies[solid][1].position = self._start(solid)

    def set_velocity(self, solid: Solid) -> None:
        handle, body = self.bodies[solid]
        velocity = self.state.velocity[solid.slot].tolist()
        body.linvel, body.angvel = tuple(velocity[:3]), tuple(velocity[3:])
        self.world.wake_up(handle, True)

    def move(self, solid: Solid) -> None:
        self.bodies[solid][1].set_next_kinematic_position(isometry(self.state.pose[solid.slot].tolist()))

    def wake(self, solid: Solid) -> None:
        self.world.wake_up(self.bodies[solid][0], True)

    def set_gravity(self, gravity: Vec) -> None:
        self.world.gravity = gravity
        self.world.wake_up_all(True)

    def step(self, dt: float, forced: list[Solid]) -> Slots:
        state = self.state
        self.world.integration_parameters.dt = dt
        for solid in forced:
            force, body = state.force[solid.slot].tolist(), self.bodies[solid][1]
            body.add_force(tuple(force[:3]), True)
            body.add_torque(tuple(force[3:]), True)
        self.world.step()
        for solid in forced:
            self.bodies[solid][1].reset_forces(False)
            self.bodies[solid][1].reset_torques(False)
        active = set(self.world.active_bodies())
        slots = []
        for handle in active | self.active:
            solid, body = self.by_body[handle]
            if solid.dynamic:
                turn = body.rotation
                state.pose[solid.slot] = (*body.translation, turn.i, turn.j, turn.k, turn.w)
                state.velocity[solid.slot] = (*body.linvel, *body.angvel)
                state.awake[solid.slot] = handle in active
                slots.append(solid.slot)
        self.active = active
        return np.array(slots, np.intp)

    def contact_changes(self) -> tuple[list[Contact], list[tuple[Solid, Solid]]]:
        began, ended = [], []
        for event in self.events.drain_collision_events():
            a, b = self.by_collider.get(event.collider1), self.by_collider.get(event.collider2)
            if a is None or b is None:
                continue
            key = (a, b) if a.slot < b.slot else (b, a)
            count = self.touching[key] = self.touching.get(key, 0) + (1 if event.started else -1)
            if count == 1 and event.started:
                pair = self.world.narrow_phase.contact_pair(event.collider1, event.collider2)
                first = self.by_collider[pair.collider1]
                manifold = next((m for m in pair.manifolds if m.points), None)
                if manifold:
                    point = self.world.colliders[pair.collider1].position.transform_point(manifold.points[0].local_p1)
                    began.append(
                        Contact(
                            b if first is a else a,
                            first,
                            tuple(point),
                            tuple(manifold.data.normal),
                            max(0, -manifold.points[0].dist),
                        )
                    )
            elif count <= 0:
                del self.touching[key]
                ended.append(key)
        return began, ended

    def close(self) -> None:
        self.world.clear()
