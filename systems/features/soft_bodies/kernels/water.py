"""Lift and drag on the vertices of a soft body."""

from typing import Any

from jostle.components.spatial import Vec
from jostle.systems.features.soft_bodies.kernels.fields import read, row, write
from jostle.systems.features.soft_bodies.kernels.jit import TINY, kernel
from jostle.systems.features.soft_bodies.kernels.quat import inverse, read_quat, rotate
from jostle.systems.features.soft_bodies.kernels.solve import enclosed
from jostle.systems.features.soft_bodies.kernels.vec import add, add_scaled, cross, dot, length, scaled, sub

_SKIN_DRAG = 0.02
"""The share of a sheet's area that drags when it moves edge on."""


@kernel
def apply_water(bodies: Any, number: int, pool: Any, waters: Any, which: int, gravity: Vec, dt: float) -> None:
    """Adds one water's effect on one body to its vertices' `external`."""
    body, water, x, vertices = bodies[number], waters[which], pool[0], pool[1]
    volume = enclosed(body, x, vertices, pool[3])
    rotation, count = read_quat(water.rotation), body.end_vertex - body.first_vertex
    up, band = rotate(rotation, (0.0, 1.0, 0.0)), body.spacing if body.closed else body.spacing / 2
    wet = beside = mean_depth = 0.0
    inertia, displaced = TINY, (0.0, 0.0, 0.0)
    for index in range(body.first_vertex, body.end_vertex):
        vertex = vertices[index]
        # The lift holds for a whole step, and would feed a bob if it went by where the vertex is now.
        ahead = add_scaled(row(x, index), up, dot(read(vertex.velocity), up) * dt)
        x_in, height, z_in = rotate(inverse(rotation), sub(ahead, read(water.centre)))
        depth = min(max(water.half[1] - height, 0.0), 2 * water.half[1])
        vertex.local[0], mean_depth = depth, mean_depth + depth / count
        # The depth, summed over a closed surface, is the volume below the waterline.
        displaced = add_scaled(displaced, read(vertex.normal), -depth / 6)
        vertex.gap = min(max((water.half[1] - height) / band + 0.5, 0.0), 1.0) if height > -water.half[1] else 0.0
        if abs(x_in) > water.half[0] or abs(z_in) > water.half[2]:
            beside, vertex.gap = beside + vertex.gap, 0.0
        wet += vertex.gap
        inertia += dot(read(vertex.rest), read(vertex.rest)) * 2 / 3
    if wet == 0:
        return
    within = wet / (wet + beside)
    fraction = min(max(dot(displaced, up) / body.volume, 0.0), 1.0) * within if body.closed else wet / count
    density = water.density if water.density >= 0 else water.buoyancy * count / body.volume
    # An oscillation with a period under a step would be unstable.
    gravity = scaled(gravity, body.gravity_factor)
    buoyancy = min(density * body.volume / count, max(2.0, band / (4 * length(gravity) * dt * dt + TINY)))
    pressure = buoyancy * count / max(volume, body.volume) * dot(gravity, up) * within
    # Sampling the depth at the vertices alone leaves a sideways push, which still water does not have.
    sideways = scaled(add_scaled(displaced, up, -dot(displaced, up)), pressure / count)
    current = read(water.current)
    crossing = fraction if wet < count else 0.0
    bobbing = dot(sub(read(body.velocity), current), up) * min(crossing, 1 / dt)
    braking = min(water.angular_drag * fraction * body.size * body.size * count / inertia + crossing, 0.5 / dt)
    for index in range(body.first_vertex, body.end_vertex):
        vertex = vertices[index]
        slip, area = sub(read(vertex.velocity), current), scaled(read(vertex.normal), 1 / 6)
        if body.closed:
            # Leaving out the mean pressure changes neither lift nor torque, and spares a deep body from being crushed.
            lift, swept = (
                add_scaled(sideways, area, pressure * (vertex.local[0] - mean_depth)),
                abs(dot(area, slip)) / 2,
            )
        else:
            lift = scaled(gravity, -buoyancy * vertex.gap)
            swept = abs(dot(area, slip)) + _SKIN_DRAG * length(area) * length(slip)
        drag = 0.5 * density * water.linear_drag * swept * vertex.gap
        external = add_scaled(add_scaled(lift, slip, -drag / (1 + 2 * drag * dt)), up, -bobbing)
        external = add_scaled(external, cross(read(body.spin), sub(row(x, index), read(body.centre))), -braking)
        write(vertex.external, add(read(vertex.external), external))
