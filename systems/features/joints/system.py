"""Turns joint components into the engine's links, and breaks those that carry too much."""

from collections.abc import Container, Sequence

import esper

from jostle.components import FieldError, Joint
from jostle.components.blueprint import Blueprint
from jostle.components.schema.field_types import suggest
from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.features.joints.corners import hopping_wheel
from jostle.systems.features.joints.state import JointState, drive_of, placement_of, settings_of
from jostle.systems.physics.backend import JointDef
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.system import Physics
from jostle.systems.world.node import Node

_X = (1.0, 0.0, 0.0)


class Joints(esper.Processor):
    """A joint that breaks, or loses a body, is removed from its object. The object stays."""

    def __init__(self, physics: Physics) -> None:
        self._physics, self._world, self._links = physics, physics.world, physics.dynamics.joints
        self._joints_on: dict[Node, dict[Node, None]] = {}
        self._breakable: dict[Node, float] = {}
        self._hopping: dict[Node, tuple[Solid, int, float]] = {}
        self._warned_of_corners = False
        self._following: dict[Node, int] = {}
        """Joints with an end that is no rigid body, and so is followed from here; with the clock when it last was."""
        self._changed = self._world.watch("joint")
        self._destroyed = self._world.watch("destroyed")
        self._stale: dict[Node, None] = {}
        physics.solids.listeners.append(self._solid_changed)
        self._world.checks.setdefault("joint", []).append(self._check)
        self._world.vetoes.append(self._veto)
        self._world.after_batch.append(self.settle)

    def process(self, dt: float) -> None:
        self.settle()
        moved_at = self._world.state.moved_at
        for node, seen in self._following.items():
            if any(moved_at[body.slot] > seen and not self._solid(body) for body in node.held[JointState].bodies()):
                self._stale[node] = None
        if self._stale:
            self._physics.solids.refresh()
            stale, self._stale = self._stale, {}
            for node in stale:
                self._relink(node)

    def settle(self) -> None:
        """Takes the frames of new joints, and removes those that have lost a body."""
        if self._joints_on:
            self._physics.solids.refresh()
        for body in self._destroyed.drain() if self._destroyed else ():
            for node in list(self._joints_on.get(body, ())):
                state, joint = node.held[JointState], node.get(Joint)
                if node.alive and joint and placement_of(joint) == state.placement:
                    self._world.remove_component(node, Joint)
        while self._changed:
            for node in self._changed.drain():
                self._update(node)

    def find_broken(self, dt: float) -> list[tuple[Node, float]]:
        """Each joint that the last step broke, with the force that did it."""
        forces = ((node, self._links.force(node)) for node in self._breakable)
        broken = [(node, force) for node, force in forces if force > self._breakable[node]]
        for node, _ in broken:
            self._world.remove_component(node, Joint)
            self._update(node)
        return broken

    def frames(self) -> list[tuple[Node, Vec, Vec, Vec]]:
        """Each joint at work, with its anchors on a and on b, and its axis, in the world."""
        found = []
        for node, state in self._world.each(JointState):
            if node.active and all(body.active for body in state.bodies()):
                a, b = state.a.in_world(), state.b.in_world()
                found.append((node, a[:3], b[:3], vectors.rotate(b[3:], _X)))
        return found

    def _update(self, node: Node) -> None:
        joint, state = node.get(Joint) if node.alive else None, node.get_state(JointState)
        if state and (joint is None or placement_of(joint) != state.placement):
            self._forget(node, state)
            state = None
        if joint is None:
            return
        if state is None:
            if missing := next((id for id in (joint.a, joint.b) if id and id not in self._world.nodes), None):
                self._world.journal.warn(f'The joint "{node.id}" is removed, because there is no object "{missing}".')
                self._world.remove_component(node, Joint)
                return
            state = node.set_state(JointState(node, joint, self._physics))
            for body in state.bodies():
                self._joints_on.setdefault(body, {})[node] = None
        self._breakable.pop(node, None)
        if joint.break_force is not None:
            self._breakable[node] = joint.break_force
        link, motor = self._links.wanted.get(node), drive_of(joint)
        if link is None or not node.active or state.settings != settings_of(joint):
            self._stale[node] = None
        elif link.motor and motor:
            self._links.drive(node, motor)
            self._warn_of_corners(node, motor.velocity)

    def _forget(self, node: Node, state: JointState) -> None:
        node.drop_state(JointState)
        for body in state.bodies():
            self._joints_on.get(body, {}).pop(node, None)
            if not self._joints_on.get(body):
                self._joints_on.pop(body, None)
        self._breakable.pop(node, None)
        self._following.pop(node, None)
        self._hopping.pop(node, None)
        self._stale.pop(node, None)
        self._links.put(node, None)

    def _relink(self, node: Node) -> None:
        state, joint, link = node.held[JointState], node.get(Joint), None
        self._following.pop(node, None)
        if joint and node.active and all(body.active for body in state.bodies()):
            a, b = self._solid(state.a.node), self._solid(state.b.node)
            if a is not b and any(end and end.dynamic for end in (a, b)):
                link, state.settings = state.link(joint, a, b), settings_of(joint)
                if not all(map(self._solid, state.bodies())):
                    self._following[node] = self._world.state.clock
            self._warn_if_inert(node, state, link)
        self._links.put(node, link)
        self._hopping.pop(node, None)
        if link and link.motor and (wheel := hopping_wheel(link, self._world.physics.gravity)):
            self._hopping[node] = wheel
            self._warn_of_corners(node, link.motor.velocity)

    def _warn_of_corners(self, node: Node, spin: float) -> None:
        if node in self._hopping and abs(spin) > self._hopping[node][2] and not self._warned_of_corners:
            (wheel, corners, most), self._warned_of_corners = self._hopping[node], True
            self._world.journal.warn(
                f'The wheel "{wheel.node.id}" has {corners} corners, so it hops when "{node.id}" turns it at over '
                f"{most:.0f} radians a second. Make it a cylinder or a circle, and any model a visual_only child."
            )

    def _warn_if_inert(self, node: Node, state: JointState, link: JointDef | None) -> None:
        """Warns of a joint that cannot do what it seems meant to."""
        warn, solids = self._world.journal.warn, [self._physics.solids.of.get(body) for body in state.bodies()]
        for body, solid in zip(state.bodies(), solids, strict=True):
            if solid and solid.role == "soft":
                warn(
                    f'The joint "{node.id}" cannot pull on the soft body "{body.id}". Join rigid bodies, or pin cloth.'
                )
            elif solid and solid.role == "capsule" and link is None:
                warn(
                    f'The joint "{node.id}" cannot pull on the character "{body.id}". '
                    "Move it with setCharacterVelocity (character_velocity in Python), "
                    "or make it a dynamic capsule with body.lock_rotation."
                )
            elif not self._solid(body) and self._physics.solids.children_collide(body):
                warn(
                    f'The joint "{node.id}" cannot move "{body.id}", whose children provide its collision. '
                    "Set collider.compound = true on it, or name one of the children."
                )
        if link is None and not any(solid and solid.motion == "kinematic" for solid in solids):
            warn(f'The joint "{node.id}" holds nothing. It needs two separate bodies or the world, and one dynamic.')
        joint = node.get(Joint)
        if joint and link and link.type == "fixed" != joint.type:
            axis = "the axis [0, 0, 1]" if joint.type == "hinge" else "an axis in XY"
            warn(f'The {joint.type} "{node.id}" cannot move, because its bodies have lock_2d. Give it {axis}.')

    def _solid(self, node: Node | None) -> Solid | None:
        """The body that an object is, or is a part of."""
        if node is None:
            return None
        solid = self._physics.solids.of.get(node)
        if solid is None and node.parent is not None:
            whole = self._physics.solids.of.get(node.parent)
            solid = whole if whole and node in whole.members else None
        return solid if solid and solid.in_engine else None

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        for solid in (old, new) if self._joints_on else ():
            for body in (solid.node, *solid.members) if solid else ():
                self._stale.update(self._joints_on.get(body, ()))

    def _check(self, joint: Joint, node: Node | None) -> None:
        if node is not None:
            old = node.get(Joint)
            self._require_bodies(joint, (old.a, old.b) if old else ())

    def _veto(self, entries: Sequence[Blueprint]) -> None:
        joints = [part for entry in entries for part in entry.components if isinstance(part, Joint)]
        new = {entry.identity.id or entry.identity.name for entry in entries} if joints else set()
        for joint in joints:
            try:
                self._require_bodies(joint, new)
            except FieldError as error:
                raise error.within("joint") from None

    def _require_bodies(self, joint: Joint, accepted: Container[str | None]) -> None:
        for field, id in (("a", joint.a), ("b", joint.b)):
            if id is not None and id not in accepted and id not in self._world.nodes:
                raise FieldError(f'no object has the id "{id}". {suggest(id, self._world.nodes)}', field)
