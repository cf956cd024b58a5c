"""A joint's frames, taken when it was made, and the engine's joint that they give now."""

import math
from dataclasses import dataclass
from typing import Any

from jostle.components import Joint
from jostle.components.spatial import Pose, Quat, Vec
from jostle.systems.base import vectors
from jostle.systems.features.joints.planar import flatten
from jostle.systems.features.joints.rules import JointRules
from jostle.systems.physics.backend import JointDef, MotorDef, SpringDef
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.system import Physics
from jostle.systems.world.node import Node

CONE_DEGREES = 45.0
_ON_SURFACE = 1e-3
_YIELDING = 1.25
"""Times its `break_force`, the most that a joint holds. The margin lets a blow be measured as more than that force."""


@dataclass(slots=True)
class Attachment:
    node: Node | None
    """None is the world."""
    frame: Pose
    """In the object's frame before scale, so that a resized body keeps the joint at the same spot."""

    @classmethod
    def at(cls, node: Node | None, frame: Pose) -> "Attachment":
        if node is None:
            return cls(None, frame)
        local = vectors.relative(node.pose, frame)
        return cls(node, (*vectors.over(local, node.scale), *local[3:]))

    def in_world(self) -> Pose:
        return vectors.compose(self.node.pose, self._scaled(self.node)) if self.node else self.frame

    def on(self, solid: Solid | None) -> Pose:
        if solid is None:
            return self.in_world()
        if solid.node is self.node:
            return self._scaled(solid.node)
        return vectors.relative(solid.node.pose, self.in_world())

    def _scaled(self, node: Node) -> Pose:
        return (*vectors.times(self.frame, node.scale), *self.frame[3:])


@dataclass(init=False)
class JointState:
    a: Attachment
    b: Attachment
    length: float
    rotation: Quat

    def __init__(self, node: Node, joint: Joint, physics: Physics) -> None:
        self.placement = placement_of(joint)
        self.settings: tuple[Any, ...] | None = None
        """Of the link that the engine was last given, the motor's values apart."""
        a, b = physics.world.nodes[joint.a], physics.world.nodes[joint.b] if joint.b else None
        pose = node.pose
        axis = vectors.rotate(pose[3:], vectors.unit(joint.axis))
        across = vectors.perpendicular(axis)
        rotation = vectors.quat_from_axes(axis, across, vectors.cross(axis, across))
        on_a = on_b = vectors.to_world(pose, vectors.times(joint.anchor, node.scale))
        if joint.type == "distance":
            if b is not None and not _contains(physics, b, on_b):
                on_b = b.pose[:3]
            if on_a == on_b or not _contains(physics, a, on_a):
                on_a = a.pose[:3]
        self.length = math.dist(on_a, on_b)
        self.a, self.b = Attachment.at(a, (*on_a, *rotation)), Attachment.at(b, (*on_b, *rotation))
        self.rotation = pose[3:]

    def bodies(self) -> list[Node]:
        return [end.node for end in (self.a, self.b) if end.node is not None]

    def link(self, joint: Joint, a: Solid | None, b: Solid | None) -> JointDef:
        def measured(value: float) -> float:
            if joint.type == "distance":
                return max(self.length + value, 0.0)
            return value if joint.type == "slider" else math.radians(value)

        limits, spring = joint.limits, joint.spring
        if limits is None and joint.type == "cone":
            limits = (0.0, CONE_DEGREES)
        elif limits is None and joint.type == "distance" and not (spring or joint.motor):
            limits = (0.0, 0.0)
        span = (measured(limits[0]), measured(limits[1])) if limits else None
        pull = SpringDef(spring.stiffness, spring.damping, measured(spring.rest)) if spring else None
        link = JointDef(
            *(joint.type, a, b, self.a.on(a), self.b.on(b), span, drive_of(joint), pull),
            *(math.inf if joint.break_force is None else _YIELDING * joint.break_force + 1e-9, joint.collide_connected),
            frozenset(JointRules().needs(joint, self.rotation)),
        )
        if joint.type == "distance" and span and span[1] < _ON_SURFACE:
            # A rod of no length has no direction to pull in.
            link.type, link.limits, link.motor, link.spring = "point", None, None, None
        if all(end.lock_2d for end in (a, b) if end and end.dynamic):
            flatten(link, self.b.in_world()[3:])
        return link


def placement_of(joint: Joint) -> tuple[Any, ...]:
    """A change to any of these makes the joint anew, at the pose that the bodies have then."""
    return joint.type, joint.a, joint.b, joint.anchor, joint.axis


def settings_of(joint: Joint) -> tuple[Any, ...]:
    spring = joint.spring and (joint.spring.stiffness, joint.spring.damping, joint.spring.rest)
    return joint.limits, spring, joint.motor is None, joint.break_force, joint.collide_connected


def drive_of(joint: Joint) -> MotorDef | None:
    motor = joint.motor
    return MotorDef(motor.velocity, math.inf if motor.max_force is None else motor.max_force) if motor else None


def _contains(physics: Physics, node: Node, point: Vec) -> bool:
    lower, upper = physics.bounds_of(node)
    return all(low - _ON_SURFACE <= at <= high + _ON_SURFACE for low, at, high in zip(lower, point, upper, strict=True))
