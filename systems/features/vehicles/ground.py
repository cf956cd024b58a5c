"""What each wheel stands on."""

import math
from typing import NamedTuple

from jostle.components.spatial import UP, ZERO, Vec
from jostle.systems.base import vectors
from jostle.systems.features.vehicles.layout import WheelMount
from jostle.systems.geometry.convex import Cylinder
from jostle.systems.geometry.placed import Bounds, Form, Placed
from jostle.systems.physics.queries.narrow_phase import cast_at
from jostle.systems.physics.queries.results import Filter, Hit
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.surfaces import surface_velocity_along
from jostle.systems.physics.system import Physics

_MIN_GROUND_MASS = 0.005
"""Wheels pass through bodies lighter than this share of the chassis, which they would only fling."""
_STEEPEST = 0.3
"""The cosine beyond which a surface is a wall, which is the chassis's to hit."""


class Road(NamedTuple):
    solid: Solid
    point: Vec
    normal: Vec
    friction: float
    velocity: Vec


class Ground:
    """The solids in a box that a vehicle's wheels can ride on."""

    def __init__(self, physics: Physics, me: Solid, box: Bounds) -> None:
        self.solids: list[Solid] = []
        others = set()
        for solid in physics.broadphase.within(*box):
            heavy = solid.mass.mass >= _MIN_GROUND_MASS * me.mass.mass
            bears = solid is not me and solid.role == "rigid" and physics.filters.collide(me, solid)
            if bears and (heavy if solid.dynamic else solid.node.parent is not me.node):
                self.solids.append(solid)
            else:
                others.add(solid.node)
        self._queries, self._filter = physics.queries, Filter(ignore=others)
        self._only = self.solids[0].placed()[0] if len(self.solids) == 1 == len(self.solids[0].parts) else None

    def _cast(self, origin: Vec, travel: Vec, radius: float) -> Hit | None:
        """With one shape under it, as on open ground, there is nothing for the index to choose."""
        if self._only is None:
            return self._queries.closest(origin, travel, radius, self._filter)
        found = cast_at(self._only, origin, travel, radius, self._queries.index)
        if found is None or not found[0]:
            return None
        point = vectors.add_scaled(vectors.add_scaled(origin, travel, found[0]), found[1], -radius)
        return Hit(found[0], self.solids[0], point, found[1], 0)

    def lower(
        self, frame: Placed[Form], mount: WheelMount, steer: float, fall: float, grip: float
    ) -> tuple[float, Road | None]:
        """Sweeps a wheel from above full compression to full droop after this step. Gives its rise, and what it met.

        A ball is quickest, and is as good as the wheel unless it touches with a side that the wheel lacks. A ray
        finds the floor where the sweep starts inside a mesh or meets a wall.
        """
        radius, up = mount.radius, frame.direction_out(UP)
        top = mount.travel + radius / 2
        reach = top + mount.travel + fall
        origin, travel = vectors.add_scaled(frame.point_out(mount.position), up, top), vectors.scaled(up, -reach)
        hit = self._cast(origin, travel, radius)
        axle = frame.direction_out((math.cos(steer), 0.0, math.sin(steer)))
        if hit and abs(vectors.dot(hit.normal, axle)) * radius > mount.width / 2:
            pose = (*origin, *vectors.quat_from_axes(up, axle, vectors.cross(up, axle)))
            hit = next(
                iter(
                    self._queries.cast_shape(Placed(Cylinder(radius, mount.width / 2), pose), travel, self._filter, 1)
                ),
                None,
            )
        if hit is None or vectors.dot(hit.normal, up) < _STEEPEST:
            start, length = vectors.add_scaled(origin, up, radius / 2), reach + 1.5 * radius
            hit = self._cast(start, vectors.scaled(up, -length), 0.0)
            if hit is None or vectors.dot(hit.normal, up) < _STEEPEST:
                return top - reach, None
            rise, point = top + 1.5 * radius - hit.fraction * length, hit.point
        else:
            rise = top - hit.fraction * reach
            point = vectors.add_scaled(vectors.add_scaled(origin, travel, hit.fraction), hit.normal, -radius)
        solid = hit.solid
        velocity = ZERO if solid.motion == "static" else solid.velocity_at(point)
        if solid.surface_velocity != ZERO:
            velocity = vectors.add(velocity, surface_velocity_along(solid, hit.normal))
        return rise, Road(solid, point, hit.normal, math.sqrt(solid.parts[hit.part or 0].friction * grip), velocity)
