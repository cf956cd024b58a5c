"""A short cut for a character that has nothing but flat, static ground ahead.

After a full step it gets a patch of its ground on which it meets nothing. Until it leaves the patch, or its neighbours
change, its step is one addition.
"""

import math

from jostle.components.spatial import UP, Vec
from jostle.systems.base import vectors
from jostle.systems.features.characters.obstacle import Edge, Hit, Obstacle
from jostle.systems.features.characters.obstacle_cache import ObstacleCache
from jostle.systems.geometry.convex import Convex
from jostle.systems.geometry.placed import Placed


class Patch:
    __slots__ = ("_edges", "_feet", "_limits", "_margin", "_obstacles", "plane")

    def __init__(
        self, nearby: ObstacleCache, position: Vec, ground: Hit, edges: list[Edge], others: list[Obstacle], gap: float
    ) -> None:
        self._edges, self._obstacles, self._margin = edges, others, gap
        self._feet = ground.point[0] - position[0], ground.point[2] - position[2]
        x, y, z = _rounded(ground.normal)
        self.plane = (*position, -x / y, -z / y)
        """Where the capsule was when it got the patch, and the rise along X and Z."""
        # Only the nearby pieces of a mesh or a compound are known, and the capsule must stay among them.
        known, reach = nearby.known_box(), vectors.scaled(nearby.extent, 1.1)
        self._limits = known and (vectors.add(known[0], reach), vectors.sub(known[1], reach))

    def room_after(self, start: Vec, end: Vec) -> float:
        """Seen from above, how far round the end of a move the patch goes on. Not positive if the move leaves it."""
        (x0, y0, z0), (x, y, z), (_, _, _, rise_x, rise_z), room = start, end, self.plane, math.inf
        if self._limits:
            (a0, b0, c0), (a1, b1, c1) = self._limits
            room = min(x - a0, a1 - x, z - c0, c1 - z, min(y - b0, b1 - y) / (math.hypot(rise_x, rise_z) + 1e-12))
        at_x, at_z = x0 + self._feet[0], z0 + self._feet[1]
        for (ax, az), (bx, bz) in self._edges:
            dx, dz, ax, az = bx - ax, bz - az, at_x - ax, at_z - az
            along = (ax * dx + az * dz) / (dx * dx + dz * dz)
            along = 0.0 if along < 0 else 1.0 if along > 1 else along
            ax, az = ax - dx * along, az - dz * along
            if (distance := math.hypot(ax, az)) < 1e-9 * (abs(dx) + abs(dz)):
                return 0.0
            room = min(room, distance + (ax * (x - x0) + az * (z - z0)) / distance)
        for obstacle in self._obstacles if room > 0 else ():
            nx, ny, nz, offset = obstacle.side
            offset += self._margin
            if (gap := nx * x + ny * y + nz * z - offset) <= 0 or nx * x0 + ny * y0 + nz * z0 <= offset:
                if obstacle.measure(start) <= self._margin:
                    return 0.0
                nx, ny, nz, offset = obstacle.side = (*obstacle.normal, obstacle.offset)
                if (gap := nx * x + ny * y + nz * z - offset - self._margin) <= 0:
                    return 0.0
            room = min(room, gap / (math.hypot(nx + ny * rise_x, nz + ny * rise_z) + 1e-12))
        return room


def find_patch(nearby: ObstacleCache, position: Vec, ground: Hit, gap: float) -> Patch | None:
    """For an upright character among static obstacles, from which it must keep a `gap`."""
    if any(ground.solid.surface_velocity) or not 0.5 < ground.distance / nearby.skin < 1.4:
        return None
    up = _rounded(ground.normal)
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
            faces += [obstacle.edges] if obstacle.edges else []
    x, _, z = ground.point
    if not any(all((a[0] - x) * (b[1] - z) >= (a[1] - z) * (b[0] - x) for a, b in face) for face in faces):
        return None
    edges = {edge for face in faces for edge in face}
    return Patch(nearby, position, ground, [(a, b) for a, b in edges if (b, a) not in edges and a != b], others, gap)


def _rounded(normal: Vec) -> Vec:
    """So that what the obstacles remember of the last search serves again."""
    x, y, z = normal
    return UP if y > 1 - 5e-13 else (round(x, 12), round(y, 12), round(z, 12))


def _face(piece: Placed[Convex], up: Vec, lowest: float) -> list[Edge]:
    """The edges of the piece's top, if that is flat. They always wind the same way."""
    corners = [piece.point_out(corner) for corner in piece.form.face(piece.direction_in(up))]
    if piece.form.radius or len(corners) < 3 or any(vectors.dot(corner, up) < lowest for corner in corners):
        return []
    loop = [(x, z) for x, _, z in corners]
    edges, (x, z) = list(zip(loop, [*loop[1:], loop[0]], strict=True)), loop[0]
    area = sum((ax - x) * (bz - z) - (az - z) * (bx - x) for (ax, az), (bx, bz) in edges)
    return edges if area > 0 else [(b, a) for a, b in edges] if area < 0 else []
