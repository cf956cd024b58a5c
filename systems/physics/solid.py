"""A solid is what the components of an object amount to in physics. Engines and queries see only this."""

import math
from dataclasses import dataclass, field
from functools import lru_cache
from operator import attrgetter
from typing import Literal, NamedTuple

import numpy as np

from jostle.components import Body
from jostle.components.body import Motion
from jostle.components.spatial import NO_ROTATION, ORIGIN, ZERO, Pose, Quat, Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.geometry.convex import Ball, Box, Capsule, Convex, Cylinder
from jostle.systems.geometry.placed import Bounds, Form, Placed
from jostle.systems.physics.locks import Freedom
from jostle.systems.physics.tolerances import Units, units_of
from jostle.systems.world.node import Node

_AXES = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
DENSITY = 1000.0
ALL_LAYERS = 0xFFFF
GROUPED = 1 << 16
"""A bit above the layers, which lets a grouped collider past an engine's masks, so that its group can decide."""
Role = Literal["rigid", "trigger", "capsule", "soft"]
"""Engines hold rigid solids, and capsules as kinematic ones. They never see triggers or soft solids."""


class Part(NamedTuple):
    form: Form
    offset: Pose
    """In the object's frame, with scale already applied."""
    friction: float
    restitution: float
    shape_number: int = 1
    """The one-based `shape_index`. The surfaces of one mesh share theirs."""


class MassProperties(NamedTuple):
    mass: float
    centre: Vec
    """In the object's frame."""
    inertia: Vec
    """About the principal axes."""
    axes: Quat
    """Turns the principal axes into the object's frame."""

    def inertia_about_z(self, rotation: Quat) -> float:
        return self.inertia_about((0.0, 0.0, 1.0), rotation)

    def inertia_about(self, axis: Vec, rotation: Quat) -> float:
        """About an axis in the world, when the object has this rotation."""
        axis = vectors.unrotate(vectors.multiply(rotation, self.axes), axis)
        return vectors.dot(vectors.times(axis, axis), self.inertia)


MASSLESS = MassProperties(0.0, ZERO, ZERO, NO_ROTATION)


@dataclass(slots=True, eq=False)
class Solid:
    """A change to the components makes a new Solid. Only `watched`, caches and components' `numbers` do not."""

    node: Node
    slot: int
    role: Role
    motion: Motion
    parts: tuple[Part, ...]
    mass: MassProperties
    category: int
    mask: int
    group: int | None
    sub_group: int
    surface_velocity: Vec
    """How fast friction carries what touches it, in the object's frame."""
    gravity_factor: float
    linear_damping: float
    angular_damping: float
    freedom: Freedom
    lock_2d: bool
    lock_rotation: bool
    """About every axis."""
    allow_sleep: bool
    members: tuple[Node, ...] = ()
    """The children that a compound is made of, in the order of its parts."""
    one_way: bool = False
    tiled: bool = False
    """Whether it is level geometry, whose parts meet each other and those of its like on every side."""
    factors: tuple[float, ...] = ()
    """If any, what scales its response along and about the world's axes; see corrections/solver.py."""
    owner: Node | None = None
    """The parent that it collides for. That hears of its contacts too, and a cast that ignores that ignores it."""
    watched: bool = field(default=False, compare=False)
    """Whether anything wants to hear of its contacts."""
    _placed: list[Placed[Form]] = field(default_factory=list, compare=False)
    _placed_at: int = field(default=-1, compare=False)

    @property
    def in_engine(self) -> bool:
        return self.role == "rigid" or self.role == "capsule"

    @property
    def dynamic(self) -> bool:
        """A rigid body that forces move."""
        return self.motion == "dynamic" and self.role == "rigid"

    @property
    def inner(self) -> float:
        """Half of the thickness of its thinnest part."""
        return self.parts[0].form.inner if len(self.parts) == 1 else min(part.form.inner for part in self.parts)

    @property
    def thickness(self) -> float:
        """Of its thickest part."""
        return 2 * (self.parts[0].form.inner if len(self.parts) == 1 else max(part.form.inner for part in self.parts))

    @property
    def is_round(self) -> bool:
        """Whether it has no flat side."""
        return all(part.form.radius for part in self.parts)

    def units(self, gravity: Vec) -> Units:
        return _units_of(self.thickness, vectors.length(gravity) * abs(self.gravity_factor))

    def placed(self) -> list[Placed[Form]]:
        """Its parts in the world, now."""
        stamp = self.node.world.state.moved_at[self.slot]
        if stamp != self._placed_at:
            self._placed, self._placed_at = self.placed_at(self.node.pose), stamp
        return self._placed

    def forget_place(self) -> None:
        """For when it goes to a world with another clock."""
        self._placed_at = -1

    def placed_at(self, pose: Pose) -> list[Placed[Form]]:
        return [Placed(p.form, pose if p.offset is ORIGIN else vectors.compose(pose, p.offset)) for p in self.parts]

    def bounds(self) -> Bounds:
        return union([part.bounds() for part in self.placed()])

    def centre_of_mass(self) -> Vec:
        pose = self.node.pose
        return pose[:3] if self.mass.centre is ZERO else vectors.to_world(pose, self.mass.centre)

    def velocity_at(self, point: Vec) -> Vec:
        """Of the surface at a world point, without its surface velocity."""
        velocity = self.node.world.state.velocity[self.slot].tolist()
        return vectors.add(velocity, vectors.cross(velocity[3:], vectors.sub(point, self.centre_of_mass())))

    def mass_along(self, direction: Vec) -> float:
        """What resists a push on a dynamic body's balance point. Infinite where a lock takes all of the push."""
        if not self.freedom.pinned:
            return self.mass.mass
        give = vectors.dot(direction, self.shift_from(direction))
        return 1 / give if give else math.inf

    def shift_from(self, impulse: Vec) -> Vec:
        """The change of velocity that an impulse makes in a dynamic body, within its locks."""
        return vectors.scaled(vectors.times(impulse, self.freedom.moves), 1 / self.mass.mass)

    def spin_from(self, angular_impulse: Vec) -> Vec:
        """The change of angular velocity that an angular impulse makes, within the body's locks."""
        if self.lock_rotation or not self.dynamic:
            return ZERO
        if self.lock_2d:
            return (0.0, 0.0, angular_impulse[2] / self.mass.inertia_about_z(self.node.pose[3:]))
        x, y, z = _inverse_inertia(self.mass, self.node.pose[3:], self.freedom.turns)
        return vectors.dot(x, angular_impulse), vectors.dot(y, angular_impulse), vectors.dot(z, angular_impulse)

    def same_as(self, other: "Solid") -> bool:
        return bool(_DEFINING(self) == _DEFINING(other))


_DEFINING = attrgetter(*(name for name in Solid.__annotations__ if not name.startswith("_") and name != "watched"))
DEFAULT_BODY = Body()
_units_of = lru_cache(maxsize=256)(units_of)
_SYMMETRIC = (Ball, Box, Capsule, Cylinder)


def union(boxes: list[Bounds]) -> Bounds:
    if len(boxes) == 1:
        return boxes[0]
    (x0, y0, z0), (x1, y1, z1) = (zip(*side, strict=True) for side in zip(*boxes, strict=True))
    return (min(x0), min(y0), min(z0)), (max(x1), max(y1), max(z1))


def mass_properties(forms: tuple[tuple[Convex, Pose], ...], mass: float | None, shift: Vec) -> MassProperties:
    """`shift` moves the balance point and leaves the inertia as it is."""
    if len(forms) == 1 and forms[0][1] is ORIGIN and type(form := forms[0][0]) in _SYMMETRIC:
        return _primitive_mass(form, mass, shift)
    return (_cached_mass_properties if len(forms) <= 16 else _mass_properties)(forms, mass, shift)


def _primitive_mass(form: Convex, mass: float | None, shift: Vec) -> MassProperties:
    mass = mass or DENSITY * form.volume
    return MassProperties(
        mass, shift if vectors.length(shift) > 1e-12 else ZERO, vectors.scaled(_moments(form), mass), NO_ROTATION
    )


@lru_cache(maxsize=1024)
def _moments(form: Convex) -> list[float]:
    moments = form.inertia().diagonal().tolist()
    return [max(moment, max(moments) * 1e-6) for moment in moments]


def _mass_properties(forms: tuple[tuple[Convex, Pose], ...], mass: float | None, shift: Vec) -> MassProperties:
    volumes, offsets = np.array([form.volume for form, _ in forms]), np.array([offset for _, offset in forms])
    shares, turns = volumes / volumes.sum(), arrays.matrices(offsets[:, 3:])
    centroids = offsets[:, :3] + np.einsum("nij,nj->ni", turns, [form.centroid for form, _ in forms])
    centre = shares @ centroids
    arms = centroids - centre
    inertias = {form: form.inertia() for form in dict.fromkeys(form for form, _ in forms)}
    own = turns @ np.array([inertias[form] for form, _ in forms]) @ turns.transpose(0, 2, 1)
    spread = (arms.T * shares) @ arms
    tensor = np.einsum("n,nij->ij", shares, own) + np.eye(3) * np.trace(spread) - spread
    moments, axes = np.diag(tensor), NO_ROTATION
    if np.abs(tensor - np.diag(moments)).max() > 1e-9 * moments.max():
        moments, columns = np.linalg.eigh(tensor)
        first, second, _ = columns.T.tolist()
        axes = vectors.quat_from_axes(first, second, vectors.cross(first, second))
    mass = mass or float(DENSITY * volumes.sum())
    balance = vectors.add(centre.tolist(), shift)
    inertia = vectors.scaled(np.maximum(moments, moments.max() * 1e-6).tolist(), mass)
    return MassProperties(mass, balance if vectors.length(balance) > 1e-12 else ZERO, inertia, axes)


_cached_mass_properties = lru_cache(maxsize=1024)(_mass_properties)


@lru_cache(maxsize=64)
def _inverse_inertia(mass: MassProperties, rotation: Quat, turns: Vec) -> list[Vec]:
    """Its rows, in the world. A contact solver asks for it many times in a step."""
    frame, inverse = vectors.multiply(rotation, mass.axes), np.zeros((3, 3))
    if all(turns):
        return [vectors.rotate(frame, vectors.over(vectors.unrotate(frame, axis), mass.inertia)) for axis in _AXES]
    free, axes = np.flatnonzero(turns), np.reshape(vectors.matrix_of(frame), (3, 3))
    inverse[np.ix_(free, free)] = np.linalg.inv((axes[free] * mass.inertia) @ axes[free].T)
    return [(x, y, z) for x, y, z in inverse.tolist()]
