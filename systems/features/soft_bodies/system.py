"""Keeps a body for each soft object, and steps them."""

from typing import TYPE_CHECKING

import esper
import numpy as np

from jostle.components import Body, Cloth, Collider, JostleError, Shape, SoftBody
from jostle.components.spatial import ORIGIN
from jostle.systems.base import vectors
from jostle.systems.features.soft_bodies.body import SoftBodyState
from jostle.systems.features.soft_bodies.budget import Budget
from jostle.systems.features.soft_bodies.meshes import RestMesh, cloth_mesh, mesh_of
from jostle.systems.features.soft_bodies.pool import Pool
from jostle.systems.features.soft_bodies.tuning import tune
from jostle.systems.physics.fluids import FluidSource, volumes_of
from jostle.systems.physics.solid import DEFAULT_BODY, MassProperties, Part, Solid
from jostle.systems.physics.system import Physics
from jostle.systems.world.node import Node

if TYPE_CHECKING:
    from jostle.systems.features.soft_bodies.stepper import Stepper

_RIGID_ONLY = ("lock_2d", "lock_position", "lock_rotation", "center_of_mass")


class SoftBodies(esper.Processor):
    """A disabled body keeps its state, and so its form and its motion."""

    def __init__(self, physics: Physics, fluids: list[FluidSource]) -> None:
        self._physics, self._world, self._fluids = physics, physics.world, fluids
        self._budget = Budget(self._world)
        self._pool: Pool | None = None
        self._stepper: Stepper | None = None
        self._switched = self._world.watch("soft_body", "cloth")
        self._reset, self._woken = self._world.watch("reset"), self._world.watch("wake")
        self._changed_slots: set[int] = set()
        self._conditions: object = None
        physics.solids.listeners.append(self._solid_changed)

    def process(self, dt: float) -> None:
        self._refresh()
        bodies = self._world.each(SoftBodyState)
        if not bodies:
            if self._stepper is not None:
                self._report_contacts()
                self._stepper = None
            return
        physics_settings = self._world.physics
        if self._conditions != (physics_settings.gravity, physics_settings.scale, dt):
            self._conditions = (physics_settings.gravity, physics_settings.scale, dt)
            for _, body in bodies:
                self._tune(body)
        pool = self._pool = self._pool or Pool([body for _, body in bodies])
        moved = pool.bodies["pose"] != self._world.state.pose.take(pool.bodies["slot"], axis=0)
        for index in moved.any(axis=1).nonzero()[0] if np.count_nonzero(moved) else ():
            pool.members[index].follow_object()
        for index in (pool.bodies["pinned"] & pool.bodies["enabled"]).nonzero()[0]:
            pool.members[index].follow_parent()
        if self._stepper is None:
            # The kernels load here, and never within a script's call, which has a time limit.
            from jostle.systems.features.soft_bodies.stepper import Stepper

            self._stepper = Stepper(self._physics)
        changed, self._changed_slots = self._changed_slots, set()
        self._stepper.step(pool, changed, volumes_of(self._fluids), dt)
        self._report_contacts()

    def _report_contacts(self) -> None:
        of = self._physics.solids.of
        found = (contact for _, body in self._world.each(SoftBodyState) for contact in body.contacts)
        self._physics.contacts.report("soft bodies", (c for c in found if of.get(c.a.node) is c.a and c.b.node in of))

    def enabled(self) -> list[SoftBodyState]:
        self._refresh()
        for _, body in self._world.each(SoftBodyState):
            body.follow_object()
        return [body for node, body in self._world.each(SoftBodyState) if node.active]

    def mass_of(self, node: Node) -> MassProperties:
        body: SoftBodyState = node.held[SoftBodyState]
        return body.mass

    def current(self, node: Node) -> SoftBodyState:
        self._refresh()
        body: SoftBodyState = node.held[SoftBodyState]
        body.follow_object()
        return body

    def _refresh(self) -> None:
        if self._switched:
            self._physics.solids.refresh()
            self._budget.refresh()
            for node in self._switched.drain():
                if not (node.alive and self._is_soft(node)):
                    self._drop(node)
        for node in self._reset.drain() if self._reset else ():
            if body := node.get_state(SoftBodyState):
                body.reset()
            elif self._stepper is not None and node.alive:
                self._stepper.coupling.next_push[node.slot] = 0
        for node in self._woken.drain() if self._woken else ():
            if body := node.get_state(SoftBodyState):
                body.wake()

    def parts_of(self, node: Node, collider: Collider) -> tuple[Part, ...]:
        try:
            self._budget.admit(node)
            mesh = self._mesh_for(node)
        except JostleError as error:
            self._world.journal.warn(f'"{node.id}" has no soft body. {error}')
            return ()
        body = node.get_state(SoftBodyState)
        if body is None:
            body = node.set_state(SoftBodyState(node, mesh))
        elif mesh is not body.mesh:
            body.follow_object()
            body.refit(mesh)
        self._make_dynamic(node, collider)
        self._tune(body)
        body.record["friction"], body.record["restitution"] = collider.friction, collider.restitution
        return (Part(body.form, ORIGIN, collider.friction, collider.restitution),)

    def _mesh_for(self, node: Node) -> RestMesh:
        if cloth := node.get(Cloth):
            return cloth_mesh(cloth, node.scale)
        return mesh_of(node.get(Shape) or Shape(), node.get(SoftBody) or SoftBody(), node.scale, self._world.folder)

    def _make_dynamic(self, node: Node, collider: Collider) -> None:
        """These changes outlast the switch, so turning it off leaves a rigid body that falls."""
        collider.trigger = collider.compound = False
        if body := node.get(Body):
            body.motion = "dynamic"
            for name in _RIGID_ONLY:
                if all(
                    getattr(body, name) != getattr(usual, name)
                    for usual in (DEFAULT_BODY, self._physics.solids.inherited_body)
                ):
                    self._world.journal.warn(f'"{node.id}" is soft, so body.{name} does nothing. Remove it.')
        elif "cloth" not in node.components:
            self._world.add_component(node, Body())

    def _tune(self, body: SoftBodyState) -> None:
        node, physics_settings = body.node, self._world.physics
        motion, settings = node.get(Body) or DEFAULT_BODY, node.get(Cloth) or node.get(SoftBody) or SoftBody()
        wanted = (
            body.mesh,
            settings.to_table(),
            physics_settings.gravity,
            motion.gravity_factor,
            physics_settings.scale,
            physics_settings.rate,
        )
        if wanted != body.tuned_for:
            gravity = vectors.length(physics_settings.gravity) * abs(motion.gravity_factor)
            body.edges, body.tets = tune(
                body.record, body.mesh, settings, gravity, physics_settings.scale, self._world.dt
            )
            body.tuned_for, self._pool = wanted, None
            body.wake()
        for name in ("gravity_factor", "linear_damping", "angular_damping"):
            body.record[name] = getattr(motion, name)
        body.record["may_sleep"] = motion.allow_sleep

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        solid = new or old
        if solid is None or not (self._pool or self._world.each(SoftBodyState)):
            return
        if any(side and side.role != "trigger" for side in (old, new)):
            self._changed_slots.add(solid.slot)
        node = solid.node
        if body := node.get_state(SoftBodyState):
            body.record["enabled"] = new is not None and new.role == "soft"
            if node.alive and self._is_soft(node):
                body.wake()
            else:
                self._drop(node)

    def _is_soft(self, node: Node) -> bool:
        return self._physics.solids.role(node.components) == "soft"

    def _drop(self, node: Node) -> None:
        if (body := node.get_state(SoftBodyState)) is None:
            return
        node.drop_state(SoftBodyState)
        self._pool = None
        if not self._is_soft(node):
            self._budget.admit(node)
        if node.alive and any(body.mesh.centre):
            # The rigid shape lies about its own origin again, and not about its vertices' mean.
            body.follow_object()
            frame = body.frame()
            origin = vectors.to_world(frame, vectors.negated(body.mesh.centre))
            self._world.hierarchy.set_world(node, (*origin, *frame[3:]), jump=True)
