"""Walks in bulk the characters that have nothing but flat, static ground ahead.

After a full step, a character gets a convex patch of its ground on which it meets nothing. Until it leaves the patch,
or its neighbours change, its step is one addition.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from jostle.components.spatial import ZERO, Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.base.slots import State
from jostle.systems.features.characters.obstacle import Hit
from jostle.systems.features.characters.state import CharacterState
from jostle.systems.features.characters.walking import NEAR
from jostle.systems.geometry.convex import Convex
from jostle.systems.geometry.placed import Placed

_SIDES = 8
"""A patch has this many sides. A circle stands in for any farther ones."""
_UPRIGHT = 1e-10
Point = tuple[float, float]
Side = tuple[float, float, float]
"""Seen from above: how far away it is, then the X and Z of its inward normal."""


class FreeSpace:
    def __init__(self, state: State) -> None:
        column = partial(state.column, self)
        self.valid: Mask = column("valid", dtype=bool)
        self._sides: Array = column("_sides", _SIDES, 3, reset=False)
        self._patches: Array = column("_patches", 7, reset=False)
        """Where the capsule was when it got the patch, the rise along X and Z, the circle, and 0 for `lock_2d`."""
        self.positions: Array = column("positions", 3, reset=False)

    def find(self, mover: CharacterState, ground: Hit) -> None:
        """Gives a character the patch around it, if there is one."""
        if (sides := _sides_around(mover, ground)) is None:
            return
        slot, (x, y, z) = mover.solid.slot, ground.normal
        sides = sorted(sides) + [(math.inf, 0.0, 0.0)] * (_SIDES + 1)
        self.valid[slot], self._sides[slot], self.positions[slot] = True, sides[:_SIDES], mover.position
        self._patches[slot] = (*mover.position, -x / y, -z / y, sides[_SIDES][0], not mover.lock_2d)

    def walk(self, slots: Slots, poses: Array, velocities: Array, dt: float) -> tuple[Mask, Array]:
        """Whose step stays on its patch, and where each such step ends."""
        patches, sides = self._patches.take(slots, axis=0), self._sides.take(slots, axis=0)
        ends = poses[:, :3].copy()
        stays: Mask = self.valid[slots] & (ends == self.positions.take(slots, axis=0)).all(axis=1)
        stays &= (velocities[:, 1] == 0) & (np.abs(poses[:, 3]) + np.abs(poses[:, 5]) < _UPRIGHT)
        ends[:, 0] += velocities[:, 0] * dt
        ends[:, 2] += velocities[:, 2] * dt * patches[:, 6]
        x, z = ends[:, 0] - patches[:, 0], ends[:, 2] - patches[:, 2]
        ends[:, 1] = patches[:, 1] + x * patches[:, 3] + z * patches[:, 4]
        room = sides[:, :, 0] + sides[:, :, 1] * x[:, None] + sides[:, :, 2] * z[:, None]
        stays &= (room > 0).all(axis=1) & (np.hypot(x, z) < patches[:, 5])
        return stays, ends


def _sides_around(mover: CharacterState, ground: Hit) -> list[Side] | None:
    nearby, up = mover.nearby, ground.normal
    if abs(mover.rotation[0]) + abs(mover.rotation[2]) >= _UPRIGHT or not 0.5 < ground.distance / nearby.skin < 1.4:
        return None
    level, flush = vectors.dot(up, ground.point), nearby.skin / 20
    faces, others = [], []
    for obstacle in nearby.obstacles:
        piece = obstacle.piece
        top = vectors.dot(up, piece.support(*up)) + piece.form.radius - level
        if top > flush:
            others.append(obstacle)
        elif top > -flush and obstacle.solid is ground.solid and (face := _face(piece, ground, flush)):
            faces.append(face)
    sides = _open_edges(faces)
    if sides is None:
        return None
    planes = list(_limits(mover))
    for obstacle in others:
        gap = obstacle.measure(mover.position) - NEAR * nearby.skin
        planes.append((gap, obstacle.normal))
    for gap, (x, y, z) in planes:
        if gap <= 0:
            return None
        x, z = x - y * up[0] / up[1], z - y * up[2] / up[1]
        if (rate := math.hypot(x, z)) > 1e-12:
            sides.append((gap / rate, x / rate, z / rate))
    return sides


def _limits(mover: CharacterState) -> Iterator[tuple[float, Vec]]:
    """Only the nearby pieces of a mesh or a compound are known. These planes keep the capsule among them."""
    nearby = mover.nearby
    if known := nearby.known_box():
        for axis, (at, low, high) in enumerate(zip(mover.position, *known, strict=True)):
            normal, reach = (float(axis == 0), float(axis == 1), float(axis == 2)), nearby.extent[axis] * 1.1
            yield at - low - reach, normal
            yield high - at - reach, vectors.sub(ZERO, normal)


def _face(piece: Placed[Convex], ground: Hit, flush: float) -> list[Point] | None:
    """The piece's face in the ground's plane, seen from above the contact, and always wound the same way."""
    if piece.form.radius:
        return None
    face = piece.form.face(piece.direction_in(ground.normal))
    corners = [vectors.sub(piece.point_out(corner), ground.point) for corner in face]
    if len(corners) < 3 or any(vectors.dot(corner, ground.normal) < -flush for corner in corners):
        return None
    loop = [(x, z) for x, _, z in corners]
    area = sum(ax * bz - az * bx for (ax, az), (bx, bz) in _edges(loop))
    return None if abs(area) < flush * flush else loop if area > 0 else loop[::-1]


def _open_edges(faces: list[list[Point]]) -> list[Side] | None:
    """A side towards each edge that no other face continues. None unless the contact is on a face."""
    loops = [_edges(face) for face in faces]
    if not any(all(ax * bz >= az * bx for (ax, az), (bx, bz) in loop) for loop in loops):
        return None
    edges, sides = {edge for loop in loops for edge in loop}, []
    for a, b in edges:
        if (b, a) not in edges and a != b:
            dx, dz = b[0] - a[0], b[1] - a[1]
            along = min(1.0, max(0.0, -(a[0] * dx + a[1] * dz) / (dx * dx + dz * dz)))
            x, z = a[0] + dx * along, a[1] + dz * along
            if (distance := math.hypot(x, z)) < 1e-9 * math.hypot(dx, dz):
                return None
            sides.append((distance, -x / distance, -z / distance))
    return sides


def _edges(loop: list[Point]) -> list[tuple[Point, Point]]:
    return list(zip(loop, [*loop[1:], loop[0]], strict=True))
