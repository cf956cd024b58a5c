"""Walks in bulk the characters that have nothing but flat, static ground ahead.

After a full step, a character gets a convex patch of its ground on which it meets nothing. Until it leaves the patch,
or its neighbours change, its step is one addition.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from jostle.components.spatial import UP, ZERO, Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.base.slots import State
from jostle.systems.features.characters.obstacle import Edge, Hit
from jostle.systems.features.characters.state import CharacterState
from jostle.systems.features.characters.walking import NEAR
from jostle.systems.geometry.convex import Convex
from jostle.systems.geometry.placed import Placed

_SIDES = 8
"""A patch has this many sides. A circle stands in for any farther ones."""
_UPRIGHT = 1e-10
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

    def find(self, mover: CharacterState) -> bool:
        """Gives a character among static obstacles the patch around it, if there is one."""
        ground = mover.ground
        if ground is None or any(ground.solid.surface_velocity):
            return False
        # Rounded, so that what the obstacles remember of the last search serves again.
        slot, (x, y, z) = mover.solid.slot, (round(part, 12) for part in ground.normal)
        x, y, z = up = UP if y == 1 else (x, y, z)
        if (sides := _sides_around(mover, ground, up)) is None:
            return False
        sides = sorted(sides) + [(math.inf, 0.0, 0.0)] * (_SIDES + 1)
        self.valid[slot], self._sides[slot], self.positions[slot] = True, sides[:_SIDES], mover.position
        self._patches[slot] = (*mover.position, -x / y, -z / y, sides[_SIDES][0], not mover.lock_2d)
        return True

    def holds(self, slots: Slots, poses: Array, velocities: Array) -> Mask:
        """Who has a patch, and has been neither moved, tilted nor told to jump."""
        held: Mask = self.valid[slots] & (poses[:, :3] == self.positions.take(slots, axis=0)).all(axis=1)
        held &= (velocities[:, 1] == 0) & (np.abs(poses[:, 3]) + np.abs(poses[:, 5]) < _UPRIGHT)
        return held

    def walk(self, slots: Slots, poses: Array, velocities: Array, dt: float) -> tuple[Mask, Array]:
        """For those that have a patch: whether the step stays on it, and where it ends."""
        patches, sides = self._patches.take(slots, axis=0), self._sides.take(slots, axis=0)
        ends = poses[:, :3].copy()
        ends[:, 0] += velocities[:, 0] * dt
        ends[:, 2] += velocities[:, 2] * dt * patches[:, 6]
        x, z = ends[:, 0] - patches[:, 0], ends[:, 2] - patches[:, 2]
        ends[:, 1] = patches[:, 1] + x * patches[:, 3] + z * patches[:, 4]
        room = sides[:, :, 0] + sides[:, :, 1] * x[:, None] + sides[:, :, 2] * z[:, None]
        stays: Mask = (room > 0).all(axis=1) & (np.hypot(x, z) < patches[:, 5])
        return stays, ends


def _sides_around(mover: CharacterState, ground: Hit, up: Vec) -> list[Side] | None:
    nearby = mover.nearby
    if abs(mover.rotation[0]) + abs(mover.rotation[2]) >= _UPRIGHT or not 0.5 < ground.distance / nearby.skin < 1.4:
        return None
    level, flush = vectors.dot(up, ground.point), nearby.skin / 20
    faces, others = [], []
    for obstacle in nearby.obstacles:
        if obstacle.up != up:
            piece = obstacle.piece
            top = vectors.dot(up, piece.support(*up)) + piece.form.radius
            obstacle.up, obstacle.top, obstacle.edges = up, top, None
        if obstacle.top > level + flush:
            others.append(obstacle)
        elif obstacle.top > level - flush and obstacle.solid is ground.solid:
            if obstacle.edges is None:
                obstacle.edges = _face(obstacle.piece, up, obstacle.top - flush)
            faces.append(obstacle.edges)
    sides = _open_edges(faces, ground.point[0], ground.point[2])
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


def _face(piece: Placed[Convex], up: Vec, lowest: float) -> list[Edge]:
    """The edges of the piece's top, if that is flat. They always wind the same way."""
    corners = [piece.point_out(corner) for corner in piece.form.face(piece.direction_in(up))]
    if piece.form.radius or len(corners) < 3 or any(vectors.dot(corner, up) < lowest for corner in corners):
        return []
    loop = [(x, z) for x, _, z in corners]
    edges, (x, z) = list(zip(loop, [*loop[1:], loop[0]], strict=True)), loop[0]
    area = sum((ax - x) * (bz - z) - (az - z) * (bx - x) for (ax, az), (bx, bz) in edges)
    return edges if area > 0 else [(b, a) for a, b in edges] if area < 0 else []


def _open_edges(faces: list[list[Edge]], x: float, z: float) -> list[Side] | None:
    """A side towards each edge that no other face continues. None unless the point is on a face."""
    if not any(face and all((a[0] - x) * (b[1] - z) >= (a[1] - z) * (b[0] - x) for a, b in face) for face in faces):
        return None
    edges, sides = {edge for face in faces for edge in face}, []
    for a, b in edges:
        if (b, a) not in edges:
            ax, az, dx, dz = a[0] - x, a[1] - z, b[0] - a[0], b[1] - a[1]
            along = min(1.0, max(0.0, -(ax * dx + az * dz) / (dx * dx + dz * dz)))
            ax, az = ax + dx * along, az + dz * along
            if (distance := math.hypot(ax, az)) < 1e-9 * math.hypot(dx, dz):
                return None
            sides.append((distance, -ax / distance, -az / distance))
    return sides
