"""The tables that Python fills and the kernels work on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Table = NDArray[Any]
BOX, CAPSULE, CYLINDER, HULL, MESH = range(5)
"""The kinds of piece. A ball is a capsule of no length."""
NONE = -1
SUBSTEPS = 3
"""In each round. A round is one of the solver's iterations, and starts with a search for contacts."""
LEAF = 4
"""Triangles in each of the smallest boxes of a tree."""


def _record(*, whole: str = "", real: str = "", vector: str = "", **shaped: Any) -> np.dtype[Any]:
    fields: list[Any] = [(name, np.intp) for name in whole.split()] + [(name, float) for name in real.split()]
    fields += [(name, float, 3) for name in vector.split()] + [(name, *kind) for name, kind in shaped.items()]
    return np.dtype(fields, align=True)


VERTEX = _record(real="free gap", vector="velocity before pull external rest normal local")
"""`free` is the inverse mass: 1, or 0 when pinned. `external` is the step's acceleration from scripts and water, and
`pull` the round's from everything but constraints. `gap`, `normal` and `local` are scratch space for the kernels."""

_INDEX = (np.uint32,)
"""numba checks a signed index for counting from the end, which slows the innermost loops."""

EDGE = _record(real="length stretch squeeze", a=_INDEX, b=_INDEX)
"""`stretch` and `squeeze` are its compliances when longer and shorter than `length`."""

TET = _record(real="volume compliance", a=_INDEX, b=_INDEX, c=_INDEX, d=_INDEX)
"""`volume` is six times the real one."""

_TREE = "first_triangle end_triangle first_box end_box"

SOFT = _record(
    whole=f"first_vertex end_vertex first_edge end_skin_edge end_edge first_tet end_tet {_TREE} "
    "pinned closed firm fitted penetrated slot enabled asleep may_sleep iterations",
    real="size spacing margin exit_gap friction restitution bounce volume bulk inflation stiffness damping "
    "gravity_factor linear_damping angular_damping recovery wobble speed_gain fastest sleep_time "
    "load rolling lag load_damping start_volume gradient2",
    vector="centre velocity spin drift ghost_spin lower upper local_lower local_upper",
    rotation=(float, 4),
    pose=(float, 7),
    reach=(float, 6),
)
"""One soft body.

firm: closed, and holding its form well enough for its faces to tell inside from outside.
fitted: its tree of boxes is up to date. penetrated: for how many more rounds to search for points deep inside it.
margin: the vertex radius. exit_gap: the gap at which a contact ends. recovery: the speed at which overlaps part.
bulk, inflation: the stiffness of a shell's volume, and the pressure times volume that stretches its skin.
stiffness: of shape matching, as a frequency squared. drift: the velocity of its pins.
wobble: its vertices' top speed about their mean. speed_gain: the most that a vertex's velocity may change in a round.
fastest: the top speed of a vertex over the last step. sleep_time: how long it has been still.
load: the force on its surface in the last round. rolling: the slowing of its spin for each newton of that.
lag: how long an edge takes to follow a force. load_damping: more damping for each newton of load beyond its weight.
ghost_spin: the angular momentum that solver error added in the last round.
start_volume, gradient2: its volume as the round began, and the square of that volume's gradient.
pose: the object's pose that the vertices agree with. reach: a box, as the broadphase's, of all it may hit in a step.
"""

RIGID = _record(
    whole="moving movable touched supported",
    vector="centre velocity spin acceleration twist inverse_mass shift turn ground",
    rotation=(float, 4),
    inverse_inertia=(float, (3, 3)),
)
"""A proxy for a solid during one step. `shift` and `turn` are how far it has gone in the current round.

`ground` sums the normals of what it rests on that cannot move.
"""

PIECE = _record(
    whole=f"rigid kind first_point end_point first_plane end_plane {_TREE}",
    real="radius reach friction restitution padding",
    vector="half offset belt position",
    tilt=(float, 4),
    rotation=(float, 4),
)
"""One part of a solid. `offset` and `tilt` place it about the centre of mass, `position` and `rotation` in the world.

`padding` is the share of the vertex radius that is kept clear of it. Its points are the corners that can poke a face.
"""

PAIR = _record(whole="soft other piece", real="gap load weight", vector="normal point")
"""A soft body, and either a piece or another soft body. The kernels sum up how they touched."""

CONTACT = _record(
    whole="pair count a b",
    real="gap base friction share give load",
    vector="point normal belt arm_a arm_b",
    ids=(np.intp, 4),
    weights=(float, 4),
)
"""Keeps a weighted sum of `count` vertices, plus a point of rigid `a`, less one of rigid `b`, in front of a plane.

`share` is the inverse mass of that sum, and `give` how much of a push the rigid bodies take.
"""

WATER = _record(real="buoyancy density linear_drag angular_drag", vector="centre half current", rotation=(float, 4))
"""`density` is negative where `buoyancy` holds."""
