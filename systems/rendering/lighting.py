"""The lights of a frame, and where its shadow maps lie. Positions are relative to the eye."""

import math
from typing import NamedTuple

import numpy as np

from jostle.components.spatial import Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array
from jostle.systems.base.viewpoint import FORWARD, View
from jostle.systems.rendering.meshes import Floats32
from jostle.systems.rendering.render_scene import POSITION, RADIUS, ROTATION, SCALE, SHADOW, DrawCall, RenderScene

MOST_LIGHTS = 16
_SUN = vectors.unit((-0.48, 0.78, 0.52))
_SUNLIGHT = (1.0, 0.95, 0.86)
_DARKEST = 0.06


class Lighting(NamedTuple):
    sun: Vec
    """Towards the brightest directional light, which casts the shadows."""
    sunlight: Vec
    daylight: float
    """How bright the sky is, and the light from it."""
    lights: Array
    """The other lights: a position and 1, or a direction and 0."""
    light_colors: Array


def lighting_of(scene: RenderScene, view: View) -> Lighting:
    suns, lights = [], []
    for node, light in scene.lights.items():
        pose, (red, green, blue) = (
            scene.interpolator.pose_of(node),
            (float(part) ** 2.2 * light.intensity for part in light.color),
        )
        if light.type == "directional":
            suns.append((vectors.negated(vectors.rotate(pose[3:], FORWARD)), (red, green, blue)))
        elif light.intensity:
            lights.append(((*vectors.sub(pose, view.position), 1.0), (red, green, blue)))
    suns.sort(key=lambda sun: -sum(sun[1]))
    suns = suns or [(_SUN, _SUNLIGHT)]
    lights.sort(key=lambda light: -sum(light[1]) / (1 + vectors.dot(light[0], light[0])))
    others = [*(((*direction, 0.0), color) for direction, color in suns[1:]), *lights][:MOST_LIGHTS]
    daylight = min(max(sum(max(color) for _, color in suns), _DARKEST), 1.0)
    return Lighting(*suns[0], daylight, np.array([place for place, _ in others]), np.array([c for _, c in others]))


def subject_distance(view: View, instances: Floats32) -> float:
    """How far away the things are that the viewer is likely to look at."""
    if view.focus:
        return view.focus
    some = instances[:: len(instances) // 500 + 1, POSITION]
    depths = some @ np.array(view.forward)
    ahead = depths[depths > 0.5 * np.linalg.norm(some, axis=1)]
    return float(np.median(ahead)) if len(ahead) else 10.0


def drop_unseen_casters(instances: Floats32, calls: list[DrawCall]) -> None:
    """A shape around the eye turns every face away, so it is not drawn. This takes its shadow away too."""
    places = instances[:, POSITION]
    near = (np.einsum("ij,ij->i", places, places) < instances[:, RADIUS] ** 2).nonzero()[0]
    if not len(near):
        return
    around = instances[near].astype(float)
    eyes = np.einsum("nji,nj->ni", arrays.matrices(around[:, ROTATION]), -around[:, POSITION])
    # Without its straight part, a capsule is a ball.
    eyes[:, 1] -= np.clip(eyes[:, 1], -around[:, SCALE][:, 3], around[:, SCALE][:, 3])
    eyes /= around[:, SCALE][:, :3]
    owners = np.searchsorted([call.stop for call in calls], near, side="right")
    for number in set(owners.tolist()):
        if not (mesh := calls[number].mesh).two_sided:
            points, normals, own = mesh.vertices[:, :3], mesh.vertices[:, 4:7], owners == number
            inside = (eyes[own] @ normals.T <= arrays.dot(points, normals)).all(axis=1)
            instances[near[own][inside], SHADOW] = 0


def shadow_spheres(view: View, aspect: float, focus: float, instances: Floats32, most: int) -> list[tuple[Vec, float]]:
    """The centre and radius that each shadow map covers, the finest first."""
    centres, radii = instances[:, POSITION].T.astype(float), instances[:, RADIUS]
    lower, upper = (centres - radii).min(axis=1), (centres + radii).max(axis=1)
    middle = (lower + upper) / 2
    whole = float((np.linalg.norm(centres - middle[:, None], axis=0) + radii).max())
    spheres: list[tuple[Vec, float]] = []
    for depth in (2.2 * focus,) if most == 1 else (1.6 * focus, 7 * focus):
        across = view.half_height_at(depth) * math.hypot(aspect, 1)
        radius = across * (1.3 + len(spheres)) if view.half_height else max(0.55 * depth, 0.85 * across)
        centre = vectors.scaled(view.forward, focus if view.half_height else 0.6 * depth)
        if whole < 1.2 * radius:
            x, y, z = middle.tolist()
            return [*spheres, ((x, y, z), _quantized(1.1 * whole))]
        spheres.append((centre, _quantized(radius)))
    return spheres


def shadow_matrix(sun: Vec, centre: Vec, radius: float, eye: Vec, size: int) -> Array:
    """Into the cube from -1 to 1. The map moves by whole texels, or the edges of shadows would crawl."""
    axes = np.reshape(vectors.matrix_of(vectors.looking_along(vectors.negated(sun))), (3, 3)).T
    texel, shift = 2 * radius / size, axes @ eye
    snapped = np.round((axes @ centre + shift) / texel) * texel - shift
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = axes / radius, -snapped / radius
    matrix[2] *= -0.5
    return matrix


def _quantized(radius: float) -> float:
    return float(2 ** (math.ceil(4 * math.log2(max(radius, 1e-6))) / 4))
