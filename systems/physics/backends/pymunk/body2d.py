"""A solid in the plane: a pymunk body at its centre of mass, with a shape for each outline."""

import math
from typing import NamedTuple

import pymunk

from jostle.components.spatial import NO_ROTATION, ORIGIN, Pose, Quat
from jostle.systems.base import vectors
from jostle.systems.physics.backends.pymunk.outlines import Outline, Point, outlines_of
from jostle.systems.physics.depth import Depth, depth_of
from jostle.systems.physics.solid import GROUPED, Solid

set_angle, set_position, set_velocity, set_spin, set_force, set_torque = (
    vars(pymunk.Body)[name].fset for name in ("angle", "position", "velocity", "angular_velocity", "force", "torque")
)
"""pymunk's own __setattr__ doubles what these cost."""


class Piece(NamedTuple):
    body2d: "Body2D"
    shape: pymunk.Shape
    outline: Outline
    depth: Depth
    part: int
    """The index into the solid's parts."""

    @property
    def restitution(self) -> float:
        return self.body2d.solid.parts[self.part].restitution


class Body2D:
    """The solid's rotation is its `tilt`, then the body's angle about Z. A new tilt or Z needs a new Body2D."""

    def __init__(self, solid: Solid, pose: Pose, body: pymunk.Body | None = None, *, shared: bool = False) -> None:
        """A `shared` body holds other solids too, and stays unturned at the origin."""
        self.solid, self.z, self.shared = solid, pose[2], shared
        self.tilt: Quat = NO_ROTATION
        x, y, z, w = pose[3:]
        if math.hypot(x, y) > 1e-9:
            self.tilt = vectors.multiply(turn_about_z(-2 * math.atan2(z, w)), pose[3:])
        self.centre: Point = vectors.rotate(self.tilt, solid.mass.centre)[:2]
        """Of mass, from the solid's origin, at angle zero."""
        if shared:
            self.tilt, self.centre = pose[3:], (-pose[0], -pose[1])
        self.body = body or pymunk.Body(body_type=pymunk.Body.DYNAMIC if solid.dynamic else pymunk.Body.STATIC)
        if solid.dynamic:
            self.body.mass = solid.mass.mass
            self.body.moment = math.inf if solid.lock_rotation else solid.mass.inertia_about_z(self.tilt)
        self.pieces = self._build_pieces()

    def fits(self, pose: Pose) -> bool:
        x, y, _, _ = vectors.multiply(pose[3:], vectors.inverse(self.tilt))
        return not self.shared and abs(pose[2] - self.z) < 1e-9 and math.hypot(x, y) < 1e-8

    def angle_at(self, pose: Pose) -> float:
        """Within half a turn of the body's own, because joints count whole turns."""
        _, _, z, w = vectors.multiply(pose[3:], vectors.inverse(self.tilt))
        return self.body.angle + math.remainder(2 * math.atan2(z, w) - self.body.angle, math.tau)

    def local(self, point: vectors.Floats) -> Point:
        """From the solid's frame to the body's."""
        x, y, _ = vectors.rotate(self.tilt, point[:3])
        return x - self.centre[0], y - self.centre[1]

    def _build_pieces(self) -> list[Piece]:
        solid, pieces = self.solid, []
        frame = (-self.centre[0], -self.centre[1], 0.0, *self.tilt)
        if solid.group is None:
            filter = pymunk.ShapeFilter(0, solid.category, solid.mask | GROUPED)
        else:
            filter = pymunk.ShapeFilter(0, GROUPED, pymunk.ShapeFilter.ALL_MASKS())
        for number, part in enumerate(solid.parts):
            near, far, centre, prism = depth_of(part, frame)
            depth = Depth(near + self.z, far + self.z, centre + self.z, prism)
            pose = frame if part.offset is ORIGIN else vectors.compose(frame, part.offset)
            for outline in outlines_of(part.form, pose, None if solid.dynamic else centre):
                shape = _shape(self.body, outline)
                # pymunk multiplies the two frictions.
                shape.friction, shape.filter = math.sqrt(part.friction), filter
                pieces.append(Piece(self, shape, outline, depth, number))
        return pieces


def turn_about_z(angle: float) -> Quat:
    return (0.0, 0.0, math.sin(angle / 2), math.cos(angle / 2))


def turned(point: Point, angle: float) -> Point:
    cos, sin = math.cos(angle), math.sin(angle)
    return point[0] * cos - point[1] * sin, point[0] * sin + point[1] * cos


def _shape(body: pymunk.Body, outline: Outline) -> pymunk.Shape:
    points, radius, middle, _ = outline
    if len(points) > 2:
        return pymunk.Poly(body, points)
    if len(points) == 2 and points[0] != points[1]:
        return pymunk.Segment(body, points[0], points[1], radius)
    return pymunk.Circle(body, radius, middle)
