"""A shape at a pose in the world."""

from typing import Generic, TypeVar

from jostle.components.spatial import Pose, Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import Box, Convex, RayHit
from jostle.systems.geometry.triangles import TriangleMesh

Form = Convex | TriangleMesh
F_co = TypeVar("F_co", bound=Form, covariant=True)
Bounds = tuple[Vec, Vec]


class Placed(Generic[F_co]):
    __slots__ = ("form", "matrix", "pose", "position")

    def __init__(self, form: F_co, pose: Pose, matrix: vectors.Matrix | None = None) -> None:
        self.form, self.pose, self.position = form, pose, pose[:3]
        self.matrix = matrix or vectors.matrix_of(pose[3:])

    def moved_to(self, position: Vec) -> "Placed[F_co]":
        return Placed(self.form, (*position, *self.pose[3:]), self.matrix)

    def direction_in(self, direction: Vec) -> Vec:
        (a, b, c, d, e, f, g, h, i), (x, y, z) = self.matrix, direction
        return (a * x + d * y + g * z, b * x + e * y + h * z, c * x + f * y + i * z)

    def direction_out(self, direction: Vec) -> Vec:
        (a, b, c, d, e, f, g, h, i), (x, y, z) = self.matrix, direction
        return (a * x + b * y + c * z, d * x + e * y + f * z, g * x + h * y + i * z)

    def point_in(self, point: Vec) -> Vec:
        (a, b, c, d, e, f, g, h, i), (x, y, z) = self.matrix, self.position
        x, y, z = point[0] - x, point[1] - y, point[2] - z
        return (a * x + d * y + g * z, b * x + e * y + h * z, c * x + f * y + i * z)

    def point_out(self, point: Vec) -> Vec:
        (a, b, c, d, e, f, g, h, i), (x, y, z), (px, py, pz) = self.matrix, point, self.position
        return (a * x + b * y + c * z + px, d * x + e * y + f * z + py, g * x + h * y + i * z + pz)

    def support(self, x: float, y: float, z: float) -> Vec:
        """The core's farthest point in a world direction."""
        (a, b, c, d, e, f, g, h, i), (px, py, pz) = self.matrix, self.position
        x, y, z = self.form.support(a * x + d * y + g * z, b * x + e * y + h * z, c * x + f * y + i * z)
        return (a * x + b * y + c * z + px, d * x + e * y + f * z + py, g * x + h * y + i * z + pz)

    def has_face_towards(self, direction: Vec, slope: float) -> bool:
        """Whether a flat face looks along a unit direction, to within a slope. A triangle mesh has none."""
        local = self.direction_in(direction)
        corners = self.form.face(local) if isinstance(self.form, Convex) else []
        heights = [vectors.dot(corner, local) for corner in corners]
        return len(heights) > 2 and max(heights) - min(heights) < slope * self.form.reach

    def ray(self, origin: Vec, travel: Vec) -> RayHit | None:
        hit = self.form.ray(self.point_in(origin), self.direction_in(travel))
        return hit and (hit[0], self.direction_out(hit[1]))

    def bounds(self, margin: float = 0.0) -> Bounds:
        """The tightest box along the world's axes."""
        pad, support = self.form.radius + margin, self.support
        if type(self.form) is Box:
            (a, b, c, d, e, f, g, h, i), (x, y, z), (hx, hy, hz) = self.matrix, self.position, self.form.half
            rx = abs(a) * hx + abs(b) * hy + abs(c) * hz
            ry = abs(d) * hx + abs(e) * hy + abs(f) * hz
            rz = abs(g) * hx + abs(h) * hy + abs(i) * hz
            return (x - rx - pad, y - ry - pad, z - rz - pad), (x + rx + pad, y + ry + pad, z + rz + pad)
        return (
            (support(-1, 0, 0)[0] - pad, support(0, -1, 0)[1] - pad, support(0, 0, -1)[2] - pad),
            (support(1, 0, 0)[0] + pad, support(0, 1, 0)[1] + pad, support(0, 0, 1)[2] + pad),
        )

    def seen_from(self, other: "Placed[Form]") -> "Placed[F_co]":
        return Placed(self.form, vectors.relative(other.pose, self.pose))
