"""The obstacles near one character, and the sweeps and rays that it makes among them."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from jostle.components.spatial import NO_ROTATION, UP, ZERO, Pose, Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Slots
from jostle.systems.features.characters.ledge import Ledge
from jostle.systems.features.characters.obstacle import SKIN, Hit, Obstacle
from jostle.systems.geometry.convex import Box, Convex, Triangle
from jostle.systems.geometry.placed import Bounds, Placed
from jostle.systems.geometry.triangles import TriangleMesh
from jostle.systems.physics.solid import Solid, union

Filter = Callable[[Solid], bool] | None
_LEVEL = 1 - 1e-14
_MOST_SPARE, _HANDFUL = 8.0, 16
"""In radii, how far afield pieces are gathered, so long as that finds no more than a handful."""


@dataclass(slots=True)
class _Entry:
    parts: list[Placed[Any]]
    obstacles: dict[tuple[int, int], Obstacle]
    """By part and triangle."""
    valid_in: Bounds | None
    """For a solid that was taken apart: the box in which these pieces are all that matter."""


class ObstacleCache:
    """Keeps the obstacles of solids that have not moved, and looks further afield when a move needs it."""

    find: Callable[[Vec, Vec], list[Solid]]
    place: Callable[[Solid], list[Placed[Any]]]
    owner: Solid

    def __init__(self) -> None:
        self.obstacles: list[Obstacle] = []
        self.solids: list[Solid] = []
        self.shifted: tuple[Solid, Vec] | None = None
        """A body to be seen where the coming step will take it."""
        self._entries: dict[Solid, _Entry] = {}
        self._box: Bounds = (ZERO, ZERO)
        self._known: Bounds | None = None
        self._spare = 1.0
        self.all_still = True
        """Whether no rigid solid among them can move."""

    def fit(self, form: Convex, pose: Pose) -> None:
        """Gives the capsule its size and tilt."""
        self.capsule = Placed(form, pose)
        self.half_axis = self.capsule.direction_out(form.half)
        self.radius, self.skin = form.radius, form.radius * SKIN
        x, y, z = self.half_axis
        self.extent = (abs(x) + form.radius, abs(y) + form.radius, abs(z) + form.radius)
        self._entries, self.solids = {}, []

    def gather(self, solids: list[Solid], box: Bounds) -> None:
        """`solids` are all that the capsule can meet inside `box`. The same list again means that none has moved."""
        if solids is self.solids and (self._known is None or _contains(self._known, box)):
            self._box = box
            return
        entries, known, self.all_still = {}, None, True
        obstacles: list[Obstacle] = []
        for solid in solids:
            parts, entry = self.place(solid), self._entries.get(solid)
            if self.shifted and self.shifted[0] is solid:
                parts = [part.moved_to(vectors.add(part.position, self.shifted[1])) for part in parts]
            if entry is None or entry.parts is not parts or (entry.valid_in and not _contains(entry.valid_in, box)):
                entry = self._convex_pieces(solid, parts, box, entry)
                if solid.one_way:
                    _introduce(entry.obstacles.values())
            entries[solid] = entry
            if solid.motion != "static" and solid.role == "rigid":
                self.all_still = False
            obstacles += entry.obstacles.values()
            if entry.valid_in:
                known = _common(known, entry.valid_in) if known else entry.valid_in
        self._entries, self.solids, self.obstacles, self._box, self._known = entries, solids, obstacles, box, known

    def cover(self, position: Vec, travel: Vec = ZERO) -> None:
        """Makes sure that everything along a move is known."""
        (x, y, z), (dx, dy, dz), (ex, ey, ez) = position, travel, self.extent
        (x0, y0, z0), (x1, y1, z1) = self._box
        x0, y0, z0, x1, y1, z1 = x0 + ex, y0 + ey, z0 + ez, x1 - ex, y1 - ey, z1 - ez
        starts_inside = x0 < x < x1 and y0 < y < y1 and z0 < z < z1
        if starts_inside and x0 < x + dx < x1 and y0 < y + dy < y1 and z0 < z + dz < z1:
            return
        room = (ex + self.radius, ey + self.radius, ez + self.radius)
        ends = (position, vectors.add(position, travel))
        box = union([(vectors.sub(end, room), vectors.add(end, room)) for end in ends])
        self.gather(list(dict.fromkeys([*self.solids, *self.find(*box)])), box)

    def known_box(self) -> Bounds | None:
        """In which every piece is known of the solids that were taken apart."""
        return self._known

    def sweep(self, position: Vec, travel: Vec, blocks: Filter = None) -> tuple[Vec, float, Hit | None]:
        """Where a move ends, the fraction of it that was made, and what stopped it."""
        self.cover(position, travel)
        (x, y, z), (dx, dy, dz) = position, travel
        limit, first, lowest = 1.0, None, min(y, y + dy)
        for obstacle in self.obstacles:
            (nx, ny, nz), keep = obstacle.normal, obstacle.skin * 0.5
            clearance = nx * x + ny * y + nz * z - obstacle.offset - keep
            if clearance > 0 and clearance + (nx * dx + ny * dy + nz * dz) * limit > 0:
                continue
            if lowest - obstacle.clear_above > keep or (blocks and not blocks(obstacle.solid)):
                continue
            fraction = obstacle.time_of_impact(position, travel, limit)
            if fraction is not None:
                limit, first = fraction, obstacle
                if fraction == 0:
                    return position, 0.0, obstacle.hit()
        return (x + dx * limit, y + dy * limit, z + dz * limit), limit, first.hit() if first else None

    def within(self, position: Vec, skins: float) -> list[Obstacle]:
        """The obstacles that are nearer than so many of their skins, measured."""
        (x, y, z), found = position, []
        for obstacle in self.obstacles:
            if y - obstacle.clear_above < (gap := skins * obstacle.skin):
                nx, ny, nz = obstacle.normal
                near = nx * x + ny * y + nz * z - obstacle.offset < gap and obstacle.measure(position) < gap
                if near and obstacle.holds():
                    found.append(obstacle)
        return found

    def support(self, position: Vec, skins: float) -> Hit | None:
        """Of the obstacles within so many skins, the one that faces most upwards."""
        (x, y, z), best, upmost = position, None, 1e-3
        for obstacle in self.obstacles:
            nx, ny, nz = obstacle.normal
            if nx * x + ny * y + nz * z - obstacle.offset >= (gap := skins * obstacle.skin):
                continue
            near = y - obstacle.clear_above < gap and obstacle.measure(position) < gap
            if near and obstacle.normal[1] > upmost and obstacle.holds():
                best, upmost = obstacle, obstacle.normal[1]
                if upmost > _LEVEL:
                    break
        return best.hit() if best else None

    def ray_down(self, origin: Vec, depth: float) -> Vec | None:
        """The normal of the first surface, which is zero if the ray starts inside something."""
        travel = (0.0, -depth, 0.0)
        hits = (
            hit
            for obstacle in self.obstacles
            if (hit := obstacle.piece.ray(origin, travel))
            and not (isinstance(obstacle, Ledge) and vectors.dot(hit[1], obstacle.facing) <= 0)
        )
        first = min(hits, default=None)
        return first and first[1]

    def _obstacle(self, solid: Solid, piece: Placed[Convex]) -> Obstacle:
        if solid.one_way:
            return Ledge(solid, piece, self.capsule, self.half_axis, self.owner)
        return Obstacle(solid, piece, self.capsule, self.half_axis)

    def _convex_pieces(self, solid: Solid, parts: list[Placed[Any]], box: Bounds, old: _Entry | None) -> _Entry:
        if len(parts) == 1 and not isinstance((piece := parts[0]).form, TriangleMesh):
            kept = old.obstacles[0, 0] if old and not solid.one_way else None
            if (
                old
                and kept
                and kept.piece.matrix == piece.matrix
                and kept.piece.form is piece.form
                and solid.role != "soft"
            ):
                kept.shift_to(piece)
                old.parts = parts
                return old
            return _Entry(parts, {(0, 0): self._obstacle(solid, piece)}, None)
        # Room to spare saves searching a mesh that stays put on every step.
        spare = self.radius * self._spare if solid.motion == "static" else 0.0
        centre = vectors.mean(box)
        half = vectors.add(vectors.sub(box[1], centre), (spare, spare / 4, spare))
        region, reach = Placed(Box(half), (*centre, *NO_ROTATION)), vectors.length(half)
        known = old.obstacles if old and old.parts is parts else {}
        obstacles: dict[tuple[int, int], Obstacle] = {}
        for number, part in enumerate(parts):
            if isinstance(part.form, TriangleMesh):
                keys = [(number, index) for index in part.form.along(*region.seen_from(part).bounds()).tolist()]
                if new := [key for key in keys if key not in known]:
                    known.update(zip(new, self._triangles(solid, part, np.array(new)[:, 1], centre), strict=True))
                obstacles.update([(key, known[key]) for key in keys])
            elif math.dist(part.position, centre) <= reach + part.form.reach:
                obstacles[number, 0] = known.get((number, 0)) or self._obstacle(solid, part)
        if spare and len(obstacles) > _HANDFUL:
            self._spare = max(self._spare / 2, 1.0)
        elif spare and 0 < len(obstacles) <= _HANDFUL // 2:
            self._spare = min(self._spare * 2, _MOST_SPARE)
        return _Entry(parts, obstacles, (vectors.sub(centre, half), vectors.add(centre, half)))

    def _triangles(self, solid: Solid, part: Placed[TriangleMesh], indices: Slots, centre: Vec) -> Iterator[Obstacle]:
        """Each starts with a plane between its box and the capsule's, so that most are never measured."""
        corners = part.form.corners[indices] @ np.reshape(part.matrix, (3, 3)).T + part.position
        lower, upper, core = corners.min(axis=1) - centre, corners.max(axis=1) - centre, np.abs(self.half_axis)
        gaps = np.maximum(-upper - core, 0) - np.maximum(lower - core, 0)
        gaps[~gaps.any(axis=1)] = UP
        normals = gaps / arrays.lengths(gaps)[:, None]
        offsets = (corners @ normals[:, :, None]).max(axis=(1, 2)) + np.abs(normals @ self.half_axis) + self.radius
        planes = zip(map(tuple, normals.tolist()), offsets.tolist(), corners[:, :, 1].max(axis=1).tolist(), strict=True)
        for triangle, plane in zip(part.form.pieces(indices), planes, strict=True):
            obstacle = self._obstacle(solid, Placed(triangle, part.pose, part.matrix))
            (obstacle.normal, obstacle.offset, obstacle.top), obstacle.up = plane, UP
            obstacle.clear_above, obstacle.side = obstacle.top + self.extent[1], (*obstacle.normal, obstacle.offset)
            yield obstacle


def _introduce(obstacles: Iterable[Obstacle]) -> None:
    """Tells the pieces of one solid of each other. Triangles bury nothing."""
    ledges = [each for each in obstacles if isinstance(each, Ledge) and not isinstance(each.piece.form, Triangle)]
    pieces = [ledge.piece for ledge in ledges]
    for ledge in ledges:
        ledge.siblings = pieces


def _common(a: Bounds, b: Bounds) -> Bounds:
    (x0, y0, z0), (x1, y1, z1) = map(max, a[0], b[0]), map(min, a[1], b[1])
    return (x0, y0, z0), (x1, y1, z1)


def _contains(outer: Bounds, inner: Bounds) -> bool:
    ((x0, y0, z0), (x1, y1, z1)), ((a0, b0, c0), (a1, b1, c1)) = outer, inner
    return x0 <= a0 and y0 <= b0 and z0 <= c0 and a1 <= x1 and b1 <= y1 and c1 <= z1
