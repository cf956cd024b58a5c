"""What each wheel stands on."""

import math
from typing import NamedTuple

from jostle.components.spatial import UP, ZERO, Vec
from jostle.systems.base import vectors
from jostle.systems.features.vehicles.layout import WheelMount
from jostle.systems.geometry.convex import Cylinder
from jostle.systems.geometry.placed import Bounds, Form, Placed
from jostle.systems.physics.queries.results import Filter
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


def solids_under(physics: Physics, me: Solid, box: Bounds) -> tuple[list[Solid], Filter]:
    """Those in a box that wheels can ride on, and a filter that leaves out the rest."""
    ground, others = [], []
    for solid in physics.broadphase.within(*box):
        heavy = solid.mass.mass >= _MIN_GROUND_MASS * me.mass.mass
        bears = solid is not me and solid.role == "rigid" and physics.filters.collide(me, solid)
        if bears and (heavy if solid.dynamic else solid.node.parent is not me.node):
            ground.append(solid)
        else:
            others.append(solid.node)
    return ground, Filter(ignore=frozenset(others))


def lower_wheel(
    physics: Physics, frame: Placed[Form], mount: WheelMount, steer: float, fall: float, filter: Filter, grip: float
) -> tuple[float, Road | None]:
    """Sweeps a wheel from above full compression to full droop after this step. Gives its rise, and what it met.

    A ball is quickest, and is as good as the wheel unless it touches with a side that the wheel lacks. A ray finds the
    floor where the sweep starts inside a mesh or meets a wall.
    """
    queries, radius, up = physics.queries, mount.radius, frame.direction_out(UP)
    top = mount.travel + radius / 2
    reach = top + mount.travel + fall
    origin, travel = vectors.add_scaled(frame.point_out(mount.position), up, top), vectors.scaled(up, -reach)
    hit = queries.closest(origin, travel, radius, filter)
    axle = frame.direction_out((math.cos(steer), 0.0, math.sin(steer)))
    if hit and abs(vectors.dot(hit.normal, axle)) * radius > mount.width / 2:
        pose = (*origin, *vectors.quat_from_axes(up, axle, vectors.cross(up, axle)))
        hit = next(iter(queries.cast_shape(Placed(Cylinder(radius, mount.width / 2), pose), travel, filter, 1)), None)
    if hit is None or vectors.dot(hit.normal, up) < _STEEPEST:
        start, length = vectors.add_scaled(origin, up, radius / 2), reach + 1.5 * radius
        hit = queries.closest(start, vectors.scaled(up, -length), 0.0, filter)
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
