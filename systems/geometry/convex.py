"""Convex shapes in their own frame. Each is a core, such as a point or a segment, swollen by `radius`."""

import math
from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from jostle.components.limits import MAX_COORDINATE
from jostle.components.spatial import ZERO, Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.geometry.quickhull import quickhull

RayHit = tuple[float, Vec]
"""The fraction along the ray, and the outward normal there."""
INSIDE: RayHit = (0.0, ZERO)
FLAT = 2e-3
"""A direction within this sine of a face's normal counts as square on to it."""


class Convex(ABC):
    """Immutable, and shared between objects of one size, so engines can cache by identity."""

    radius = 0.0
    centre: Vec = ZERO
    half: Vec = ZERO
    """`centre` and `half` give the box around the core."""
    centroid: Vec = ZERO
    volume = 0.0
    inner = 0.0
    """The radius of a ball about the centroid that fits inside."""

    @property
    def reach(self) -> float:
        """The radius of a ball about the origin that holds the shape."""
        return vectors.length(self.centre) + vectors.length(self.half) + self.radius

    @abstractmethod
    def inertia(self) -> Array:
        """The tensor of one kilogram, about the centroid."""

    @abstractmethod
    def support(self, x: float, y: float, z: float) -> Vec:
        """The core's farthest point in a direction."""

    @abstractmethod
    def face(self, direction: Vec) -> list[Vec]:
        """The core's face, edge or point that looks most towards a unit direction, as a loop."""

    @abstractmethod
    def ray(self, origin: Vec, travel: Vec) -> RayHit | None:
        """Where a segment enters, or INSIDE if it starts in or on the shape."""

    def nearest(self, point: Vec) -> Vec | None:
        """The core's nearest point, for the shapes that have a formula."""
        return None


class Ball(Convex):
    def __init__(self, radius: float) -> None:
        self.radius = self.inner = radius
        self.volume = 4 / 3 * math.pi * radius**3

    def inertia(self) -> Array:
        return np.eye(3) * (0.4 * self.radius**2)

    def support(self, x: float, y: float, z: float) -> Vec:
        return ZERO

    def face(self, direction: Vec) -> list[Vec]:
        return [ZERO]

    def nearest(self, point: Vec) -> Vec:
        return ZERO

    def ray(self, origin: Vec, travel: Vec) -> RayHit | None:
        span = _span_in_round(origin, travel, self.radius)
        if span is None or span[1] < 0 or span[0] > 1:
            return None
        return INSIDE if span[0] <= 0 else (span[0], vectors.unit(vectors.add_scaled(origin, travel, span[0])))


class Box(Convex):
    def __init__(self, half: Vec) -> None:
        self.half = half
        self.inner = min(half)
        self.volume = 8 * half[0] * half[1] * half[2]

    def inertia(self) -> Array:
        x, y, z = (side * side / 3 for side in self.half)
        return np.diag((y + z, x + z, x + y))

    def support(self, x: float, y: float, z: float) -> Vec:
        hx, hy, hz = self.half
        return (hx if x > 0 else -hx, hy if y > 0 else -hy, hz if z > 0 else -hz)

    def face(self, direction: Vec) -> list[Vec]:
        axis = max(range(3), key=lambda index: abs(direction[index]))
        corners = []
        for first, second in ((1, 1), (-1, 1), (-1, -1), (1, -1)):
            signs = [0.0] * 3
            signs[axis], signs[axis - 2], signs[axis - 1] = math.copysign(1, direction[axis]), first, second
            corners.append(vectors.times(signs, self.half))
        return corners

    def nearest(self, point: Vec) -> Vec:
        (x, y, z), (hx, hy, hz) = point, self.half
        return (
            hx if x > hx else -hx if x < -hx else x,
            hy if y > hy else -hy if y < -hy else y,
            hz if z > hz else -hz if z < -hz else z,
        )

    def ray(self, origin: Vec, travel: Vec) -> RayHit | None:
        enter, leave, entered = 0.0, 1.0, -1
        for axis, half in enumerate(self.half):
            start, step = origin[axis], travel[axis]
            if step == 0:
                if abs(start) > half:
                    return None
                continue
            side = half if step > 0 else -half
            near, far = (-side - start) / step, (side - start) / step
            if near > enter:
                enter, entered = near, axis
            if far < leave:
                leave = far
        if enter > leave:
            return None
        if entered < 0:
            return INSIDE
        sign = -1.0 if travel[entered] > 0 else 1.0
        return enter, ((sign, 0.0, 0.0), (0.0, sign, 0.0), (0.0, 0.0, sign))[entered]


class Capsule(Convex):
    """A capsule along Y."""

    def __init__(self, radius: float, half_height: float) -> None:
        self.radius = self.inner = radius
        self.half_height = half_height
        self.half = (0.0, half_height, 0.0)
        self.volume = math.pi * radius**2 * (2 * half_height + 4 / 3 * radius)

    def inertia(self) -> Array:
        r, h = self.radius, self.half_height
        tube = 2 * h / (2 * h + 4 / 3 * r)
        across = tube * (r * r / 4 + h * h / 3) + (1 - tube) * (0.4 * r * r + h * h + 0.75 * h * r)
        return np.diag((across, r * r * (0.5 * tube + 0.4 * (1 - tube)), across))

    def support(self, x: float, y: float, z: float) -> Vec:
        return (0.0, self.half_height if y > 0 else -self.half_height, 0.0)

    def face(self, direction: Vec) -> list[Vec]:
        return [self.half, vectors.negated(self.half)]

    def nearest(self, point: Vec) -> Vec:
        return (0.0, max(-self.half_height, min(self.half_height, point[1])), 0.0)

    def ray(self, origin: Vec, travel: Vec) -> RayHit | None:
        if math.dist(origin, self.nearest(origin)) <= self.radius:
            return INSIDE
        spans = [_span_in_round(vectors.sub(origin, end), travel, self.radius) for end in self.face(ZERO)]
        tube = _span_in_round((origin[0], 0.0, origin[2]), (travel[0], 0.0, travel[2]), self.radius)
        if tube and abs(origin[1] + tube[0] * travel[1]) <= self.half_height:
            spans.append(tube)
        fraction = min((span[0] for span in spans if span and 0 <= span[0] <= 1), default=None)
        if fraction is None:
            return None
        point = vectors.add_scaled(origin, travel, fraction)
        return fraction, vectors.unit(vectors.sub(point, self.nearest(point)))


class Cylinder(Convex):
    """A cylinder along Y."""

    def __init__(self, rim: float, half_height: float) -> None:
        self.rim, self.half_height = rim, half_height
        self.half = (rim, half_height, rim)
        self.inner = min(rim, half_height)
        self.volume = 2 * math.pi * rim**2 * half_height

    def inertia(self) -> Array:
        across = self.rim**2 / 4 + self.half_height**2 / 3
        return np.diag((across, self.rim**2 / 2, across))

    def support(self, x: float, y: float, z: float) -> Vec:
        flat = math.hypot(x, z)
        factor = self.rim / flat if flat > 1e-30 else 0.0
        return (x * factor, self.half_height if y > 0 else -self.half_height, z * factor)

    def face(self, direction: Vec) -> list[Vec]:
        x, y, z = self.support(*direction)
        if abs(direction[1]) < 0.7:
            return [(x, y, z), (x, -y, z)]
        angles = (math.atan2(z, x) + math.tau * index / 16 for index in range(16))
        return [(self.rim * math.cos(angle), y, self.rim * math.sin(angle)) for angle in angles]

    def nearest(self, point: Vec) -> Vec:
        factor = self.rim / max(self.rim, math.hypot(point[0], point[2]))
        return (point[0] * factor, max(-self.half_height, min(self.half_height, point[1])), point[2] * factor)

    def ray(self, origin: Vec, travel: Vec) -> RayHit | None:
        tube = _span_in_round((origin[0], 0.0, origin[2]), (travel[0], 0.0, travel[2]), self.rim)
        caps = _span_in_round((0.0, origin[1], 0.0), (0.0, travel[1], 0.0), self.half_height)
        if tube is None or caps is None or max(tube[0], caps[0], 0) > min(tube[1], caps[1], 1):
            return None
        if max(tube[0], caps[0]) <= 0:
            return INSIDE
        if caps[0] > tube[0]:
            return caps[0], (0.0, -math.copysign(1, travel[1]), 0.0)
        x, _, z = vectors.add_scaled(origin, travel, tube[0])
        return tube[0], vectors.unit((x, 0.0, z))


class Polytope(Convex):
    """The convex hull of some points. Flat input is thickened slightly, so it always has an inside."""

    def __init__(self, points: Array, faces: tuple[Slots, Array] | None = None) -> None:
        """`faces` are the hull's triangles and their normals, where those are known already."""
        middle = points.mean(axis=0)
        spread, axes = np.linalg.eigh((points - middle).T @ (points - middle) / len(points))
        epsilon = max(1e-6, 1e-6 * math.sqrt(max(spread[2], 0)))
        for axis in axes.T[spread < epsilon * epsilon]:
            points = np.concatenate([points + axis * epsilon, points - axis * epsilon])
            faces = None
        triangles, normals = faces or quickhull(points - middle)
        used, renumbered = np.unique(triangles, return_inverse=True)
        self.vertices: Array = points[used]
        self.triangles = renumbered.reshape(-1, 3)
        """Wound anticlockwise, seen from outside."""
        self.normals: Array = normals
        self.offsets: Array = np.einsum("ij,ij->i", normals, points[triangles[:, 0]])
        a, b, c = (self.vertices[self.triangles[:, corner]] - middle for corner in range(3))
        volumes = np.einsum("ij,ij->i", np.cross(a, b), c) / 6
        self.triangles[volumes < 0] = self.triangles[volumes < 0, ::-1]
        volumes = np.abs(volumes)
        self.volume = float(volumes.sum())
        shift = volumes @ (a + b + c) / (4 * self.volume)
        self.centroid = _as_vec(middle + shift)
        second = sum(np.einsum("i,ij,ik->jk", volumes, v, v) for v in (a, b, c, a + b + c)) / (20 * self.volume)
        self._covariance: Array = second - np.outer(shift, shift)
        lower, upper = self.vertices.min(axis=0), self.vertices.max(axis=0)
        self.centre, self.half = _as_vec((lower + upper) / 2), _as_vec((upper - lower) / 2)
        self.inner = float((self.offsets - self.normals @ self.centroid).min())

    def scaled(self, scale: Vec) -> "Polytope":
        """Stretching keeps the same faces, so they are not searched for again."""
        points = self.vertices * scale
        if not all(scale) or np.abs(points).max() > MAX_COORDINATE:
            return Polytope(np.clip(points, -MAX_COORDINATE, MAX_COORDINATE))
        normals = self.normals / scale
        return Polytope(points, (self.triangles, normals / np.linalg.norm(normals, axis=1, keepdims=True)))

    @cached_property
    def _points(self) -> list[Vec]:
        return [(x, y, z) for x, y, z in self.vertices.tolist()]

    def inertia(self) -> Array:
        tensor: Array = np.eye(3) * np.trace(self._covariance) - self._covariance
        return tensor

    def support(self, x: float, y: float, z: float) -> Vec:
        return self._points[int(self.vertices.dot((x, y, z)).argmax())]

    def face(self, direction: Vec) -> list[Vec]:
        # Only a face that holds the farthest point can be the one in contact.
        at_tip = (self.triangles == self.vertices.dot(direction).argmax()).any(axis=1)
        normal = self.normals[np.where(at_tip, self.normals.dot(direction), -2).argmax()]
        corners = self.vertices[np.unique(self.triangles[self.normals @ normal > 1 - 1e-8])]
        across = np.array(vectors.perpendicular(normal.tolist()))
        spokes = corners - corners.mean(axis=0)
        order = np.arctan2(spokes @ np.cross(normal, across), spokes @ across).argsort()
        return [_as_vec(corner) for corner in corners[order]]

    def ray(self, origin: Vec, travel: Vec) -> RayHit | None:
        heights, rates = self.normals.dot(origin) - self.offsets, self.normals.dot(travel)
        outside = heights > 0
        if not outside.any():
            return INSIDE
        if (rates[outside] >= 0).any():
            return None
        entries = -heights[outside] / rates[outside]
        fraction = float(entries.max())
        if fraction > 1 or (heights + rates * fraction).max() > 1e-9 * (1 + self.reach):
            return None
        return fraction, _as_vec(self.normals[outside][entries.argmax()])


class Triangle(Convex):
    """One triangle of a mesh, solid from both sides."""

    def __init__(self, a: Vec, b: Vec, c: Vec) -> None:
        self.corners = [a, b, c]
        self._normal: Vec | None = None

    def inertia(self) -> Array:
        return np.zeros((3, 3))

    def support(self, x: float, y: float, z: float) -> Vec:
        a, b, c = self.corners
        on_a, on_b, on_c = (
            a[0] * x + a[1] * y + a[2] * z,
            b[0] * x + b[1] * y + b[2] * z,
            c[0] * x + c[1] * y + c[2] * z,
        )
        return (a if on_a > on_c else c) if on_a > on_b else (b if on_b > on_c else c)

    def face(self, direction: Vec) -> list[Vec]:
        return self.corners

    def normal(self) -> Vec:
        if self._normal is None:
            a, b, c = self.corners
            self._normal = vectors.unit(vectors.cross(vectors.sub(b, a), vectors.sub(c, a)))
        return self._normal

    def ray(self, origin: Vec, travel: Vec) -> RayHit | None:
        a, b, c = self.corners
        normal = self.normal()
        rate = vectors.dot(normal, travel)
        fraction = vectors.dot(normal, vectors.sub(a, origin)) / rate if rate else -1.0
        if not 0 <= fraction <= 1:
            return None
        point = vectors.add_scaled(origin, travel, fraction)
        for start, end in ((a, b), (b, c), (c, a)):
            edge = vectors.sub(end, start)
            # The slack closes the cracks between neighbours.
            if vectors.dot(normal, vectors.cross(edge, vectors.sub(point, start))) < -1e-9 * vectors.length(edge):
                return None
        return INSIDE if fraction == 0 else (fraction, normal if rate < 0 else vectors.negated(normal))


def _as_vec(array: Array) -> Vec:
    x, y, z = array.tolist()
    return (x, y, z)


def _span_in_round(origin: Vec, travel: Vec, radius: float) -> tuple[float, float] | None:
    """The fractions between which a line is within `radius` of zero."""
    speed = vectors.dot(travel, travel)
    if speed < 1e-200:
        return (-math.inf, math.inf) if vectors.length(origin) <= radius else None
    # Measured from the nearest approach, which keeps its precision when the origin is far away.
    middle = -vectors.dot(origin, travel) / speed
    nearest = vectors.add_scaled(origin, travel, middle)
    room = radius * radius - vectors.dot(nearest, nearest)
    if room < 0:
        return None
    half = math.sqrt(room / speed)
    return middle - half, middle + half
