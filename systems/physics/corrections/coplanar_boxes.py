"""Boxes that lie flush, and the contacts on their buried edges, which would trip a sliding body."""

from functools import cached_property
from typing import cast

from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import Box
from jostle.systems.geometry.placed import Form, Placed
from jostle.systems.physics.solid import Solid

_PARALLEL = 1 - 1e-6


class CoplanarBox:
    def __init__(self, solid: Solid, placed: Placed[Form], gravity: Vec) -> None:
        self.solid, self.placed, self.box = solid, placed, cast(Box, placed.form)
        self.neighbours: dict[CoplanarBox, list[Vec]] = {}
        """With the normals of the faces that the two share."""
        self._gravity = gravity

    @cached_property
    def _faces(self) -> list[tuple[Vec, float]]:
        """Those that things slide on: the top, and the broadest. A floor's rim is often flush with a wall."""
        up, placed, faces = vectors.unit(vectors.negated(self._gravity)), self.placed, []
        for axis, half in enumerate(self.box.half):
            for sign in (1, -1):
                normal = vectors.scaled(placed.matrix[axis::3], sign)
                if half == self.box.inner or vectors.dot(normal, up) > 0.5:
                    faces.append((normal, vectors.dot(normal, placed.position) + half))
        return faces

    def shared_faces(self, other: "CoplanarBox", tolerance: float) -> list[Vec]:
        return [
            normal
            for normal, height in self._faces
            for other_normal, other_height in other._faces
            if abs(height - other_height) <= tolerance and vectors.dot(normal, other_normal) > _PARALLEL
        ]

    def join(self, other: "CoplanarBox", tolerance: float) -> bool:
        if shared := self.shared_faces(other, tolerance):
            self.neighbours[other] = other.neighbours[self] = shared
        return bool(shared)

    def leave(self) -> None:
        for other in self.neighbours:
            del other.neighbours[self]

    def holds(self, point: Vec, tolerance: float) -> bool:
        probe = self.placed.point_in(point)
        return all(abs(at) <= half + tolerance for at, half in zip(probe, self.box.half, strict=True))

    def squarely(self, normal: Vec) -> bool:
        """Whether a contact is with the open face, as nearly all are."""
        return any(vectors.dot(faces[0], normal) > _PARALLEL for faces in self.neighbours.values())

    def covering(self, point: Vec, normal: Vec, tolerance: float) -> list["CoplanarBox"]:
        """The neighbours that go on where a contact, with its outward normal, says that this tile ends."""
        found = []
        for other, faces in self.neighbours.items():
            for face in faces:
                rise = vectors.dot(normal, face)
                if -0.01 < rise < _PARALLEL:
                    beyond = vectors.unit(vectors.add_scaled(normal, face, -rise))
                    if other.holds(vectors.add_scaled(point, beyond, 3 * tolerance), tolerance):
                        found.append(other)
        return found
