"""Short ways to write soft bodies, and to look at their vertices."""

import numpy as np

from jostle.systems.features.soft_bodies.system import SoftBodies

KINDS = ("cube", "sphere", "cylinder", "capsule")
RADIUS = 0.02
"""The automatic vertex radius of a body of a metre or more."""


def shape(kind, size=1):
    """Its height is `size`."""
    return {
        "cube": {"type": "cube", "size": [size] * 3},
        "sphere": {"type": "sphere", "radius": size / 2},
        "cylinder": {"type": "cylinder", "radius": size / 2, "half_height": size / 2},
        "capsule": {"type": "capsule", "radius": size / 4, "half_height": size / 4},
        "mesh": {"type": "mesh", "file": "model.obj"},
    }[kind]


def jelly(kind="sphere", position=(0, 0.52, 0), size=1, id="jelly", soft=None, **keys):
    return {"id": id, "position": list(position), "shape": shape(kind, size), "soft_body": soft or {}, **keys}


def sheet(position=(0, 3, 0), id="sheet", cloth=None, **keys):
    return {"id": id, "position": list(position), "cloth": cloth or {}, **keys}


def soft_state(game, id="jelly"):
    return next(entry for entry in game.simulation.app[SoftBodies].enabled() if entry.node.id == id)


def vertices(game, id="jelly"):
    return soft_state(game, id).x.copy()


def distortion(rest, now):
    """The farthest that a vertex is from its place, once the two forms are laid over each other."""
    rest, now = rest - rest.mean(axis=0), now - now.mean(axis=0)
    left, _, right = np.linalg.svd(rest.T @ now)
    left[:, 2] *= np.sign(np.linalg.det(left @ right))
    return np.linalg.norm(rest @ left @ right - now, axis=1).max()


def write_model(folder, points, triangles, name="model.obj"):
    """Every triangle gets vertices of its own, as in an export with hard edges."""
    corners = np.asarray(points, float)[np.asarray(triangles)].reshape(-1, 3)
    lines = [f"v {x} {y} {z}" for x, y, z in corners.tolist()]
    lines += [f"f {first} {first + 1} {first + 2}" for first in range(1, len(corners), 3)]
    (folder / name).write_text("\n".join(lines))


def write_egg(folder, size=1, centre=(0, 0, 0), *, open_top=False):
    """642 vertices, once welded."""
    import trimesh

    ball = trimesh.creation.icosphere(3, size / 2)
    faces = ball.faces[ball.triangles_center[:, 1] < 0.3 * size] if open_top else ball.faces
    write_model(folder, ball.vertices * (1, 0.7, 0.8) + centre, faces)
