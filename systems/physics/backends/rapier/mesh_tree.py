"""Rays and balls against one mesh, natively and in its own frame. Where rounding could matter, it does not answer."""

import math
from typing import Literal

import numpy as np
import rapier3d as rp

from jostle.components.spatial import Vec
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.geometry.convex import INSIDE, RayHit
from jostle.systems.physics.tolerances import QUERY_ERROR

_ROUNDING = 5e-7
_SWEEP_ERROR = 5e-4
"""Of Rapier's sweep, as a share of the sizes of the triangle and the ball, and of one unit."""
_MOST_STRIDES = 64
_WHOLE_WAY = rp.ShapeCastOptions(1.0)


class Tree:
    """Colliders that can be queried, without the rest of a world."""

    def __init__(self) -> None:
        self.colliders, self.broad_phase = rp.ColliderSet(), rp.BroadPhaseBvh()
        self._bodies, self._islands = rp.RigidBodySet(), rp.IslandManager()
        self.pipeline = rp.QueryPipeline(self.broad_phase, rp.NarrowPhase(), self._bodies, self.colliders)

    def refit(self) -> None:
        """It visits every collider."""
        self.pipeline.update(self._bodies, self.colliders)

    def remove(self, handle: rp.ColliderHandle) -> None:
        self.colliders.remove(handle, self._islands, self._bodies)


class MeshTree(Tree):
    def __init__(self, vertices: Array, triangles: Slots, metre: float) -> None:
        super().__init__()
        corners = vertices[triangles]
        self._reach = float(np.abs(vertices).max())
        self._sweep_error = _SWEEP_ERROR * float(np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max())
        self._tolerance = QUERY_ERROR * metre
        self.colliders.insert(rp.Collider.trimesh(vertices.astype(np.float32), triangles.astype(np.uint32)))
        self.refit()

    def ray(self, origin: Vec, travel: Vec) -> RayHit | Literal[False] | None:
        """A ray can slip between two triangles, or graze one. So a second one, just beside it, must agree."""
        x, y, z = origin
        noise = _ROUNDING * (self._reach + math.hypot(x, y, z))
        if noise > self._tolerance:
            return False
        found = self.pipeline.cast_ray_and_get_normal(rp.Ray(origin, travel), 1.0, True)
        beside = self.pipeline.cast_ray(rp.Ray((x + 0.8 * noise, y + 0.5 * noise, z + 0.3 * noise), travel), 1.0, True)
        if found is None or beside is None:
            return False if found or beside else None
        fraction, length = found[1].toi, math.hypot(*travel)
        if abs(fraction - beside[1]) * length > self._tolerance or fraction * length < 100 * noise:
            return False
        return fraction, found[1].normal.to_tuple()

    def touches(self, centre: Vec, radius: float) -> bool | None:
        """None where it is too close to tell."""
        noise = 4 * _ROUNDING * (self._reach + math.hypot(*centre)) + 1e-8
        found = self.pipeline.project_point(centre, False, None, radius + 2 * noise)
        gap = math.dist(found[1].point.to_tuple(), centre) - radius if found else math.inf
        return gap < 0 if abs(gap) > noise else None

    def sweep(self, origin: Vec, travel: Vec, radius: float) -> RayHit | Literal[False] | None:
        """Rapier sweeps a slightly larger ball, and the ball itself then advances by the mesh's nearest point."""
        (x, y, z), (dx, dy, dz), length = origin, travel, math.hypot(*travel)
        noise = _ROUNDING * (self._reach + math.hypot(x, y, z))
        if noise > self._tolerance or noise > radius / 1000:
            return False
        margin = (1 + radius) * _SWEEP_ERROR + self._sweep_error + 4 * noise
        larger = rp.SharedShape.ball(radius + margin)
        # A stride this long can pass only what the ball would graze by less than the tolerance.
        fraction, stride, clear = 0.0, math.sqrt(4 * min(self._tolerance, radius / 1000) * radius), True
        for _ in range(_MOST_STRIDES):
            if clear:
                start = rp.Isometry3.from_translation(x + dx * fraction, y + dy * fraction, z + dz * fraction)
                found = self.pipeline.cast_shape(start, travel, larger, _WHOLE_WAY)
                if found is None or (fraction := fraction + found[1].time_of_impact) > 1:
                    return None
            centre = cx, cy, cz = x + dx * fraction, y + dy * fraction, z + dz * fraction
            projected = self.pipeline.project_point(centre, False)
            point = px, py, pz = projected[1].point.to_tuple() if projected else centre
            distance = math.dist(point, centre)
            gap = distance - radius
            if fraction == 0 and gap < 4 * noise:
                return INSIDE if gap < -4 * noise else False
            if gap < -self._tolerance or distance < radius / 2:
                return False
            nx, ny, nz = (cx - px) / distance, (cy - py) / distance, (cz - pz) / distance
            closing = -(dx * nx + dy * ny + dz * nz)
            if gap < noise:
                # At a flat angle, rounding moves the hit a long way.
                if noise * length >= self._tolerance * closing or not 0 < (fraction := fraction + gap / closing) < 1:
                    return False
                if gap > -noise:
                    return fraction, (nx, ny, nz)
            elif fraction == 1:
                return None
            else:
                ahead = max(gap, stride) / length
                fraction = min(1.0, fraction + (min(gap / closing, ahead) if closing > 0 else ahead))
            clear = gap > 2 * margin and closing <= 0
        return False
