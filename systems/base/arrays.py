"""Arithmetic on many vectors and quaternions at once, one a row."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Slots = NDArray[np.intp]
Mask = NDArray[np.bool_]

NO_SLOTS: Slots = np.zeros(0, np.intp)
CORNERS: Array = np.array([(x, y, z) for x in (-1.0, 1.0) for y in (-1.0, 1.0) for z in (-1.0, 1.0)])
"""Of a cube of half size 1."""
FEW = 16
"""With fewer rows than this, the fixed cost of a call to numpy is most of its cost."""
_UNTHREADED = 10_000
"""For a longer dot product, BLAS wakes its threads."""
_NEXT, _LAST = [1, 2, 0], [2, 0, 1]


def put_rows(array: Array, slots: Slots, rows: Array) -> None:
    """`array[slots] = rows`, three times as fast for many. `array.take(slots, axis=0)` is the same for reading."""
    if len(slots) < FEW:
        array[slots] = rows
        return
    whole_row = f"V{array.strides[0]}"
    array.view(whole_row).put(slots, np.ascontiguousarray(rows, array.dtype).view(whole_row))


def within(rows: Array, limit: float) -> bool:
    """Whether no number is larger than `limit` either way, or NaN. The sum of squares often tells it sooner."""
    return bool((rows.size < _UNTHREADED and np.vdot(rows, rows) <= limit * limit) or np.abs(rows).max() <= limit)


def cross(a: Array, b: Array) -> Array:
    # Several times faster than np.cross on short arrays.
    return a[..., _NEXT] * b[..., _LAST] - a[..., _LAST] * b[..., _NEXT]


def dot(a: Array, b: Array) -> Array:
    products: Array = np.einsum("...i,...i->...", a, b)
    return products


def lengths(rows: Array) -> Array:
    return np.sqrt(dot(rows, rows))


def transform(matrices: Array, vectors: Array) -> Array:
    """Each vector by its own matrix."""
    products: Array = np.einsum("nij,nj->ni", matrices, vectors)
    return products


def rotate(quats: Array, vectors: Array) -> Array:
    twice = 2 * cross(quats[..., :3], vectors)
    return vectors + quats[..., 3:] * twice + cross(quats[..., :3], twice)


def inverse(quats: Array) -> Array:
    inverted: Array = quats * np.array((-1.0, -1.0, -1.0, 1.0))
    return inverted


def multiply(a: Array, b: Array) -> Array:
    vector = a[..., 3:] * b[..., :3] + b[..., 3:] * a[..., :3] + cross(a[..., :3], b[..., :3])
    scalar = a[..., 3] * b[..., 3] - dot(a[..., :3], b[..., :3])
    return np.concatenate([vector, scalar[..., None]], axis=-1)


def _matrix_terms() -> Array:
    """A rotation matrix is linear in the sixteen products of its quaternion's parts."""
    basis = np.eye(4)
    pure = basis[:3, None, None]
    turned = multiply(multiply(basis[None, :, None], pure), inverse(basis)[None, None])
    return turned[..., :3].transpose(1, 2, 3, 0).reshape(16, 9)


_MATRIX_TERMS = _matrix_terms()


def matrices(quats: Array) -> Array:
    """(N, 3, 3) rotation matrices."""
    return ((quats[:, :, None] * quats[:, None, :]).reshape(-1, 16) @ _MATRIX_TERMS).reshape(-1, 3, 3)


def quats_from_turns(turns: Array) -> Array:
    angles = np.sqrt(dot(turns, turns))[:, None]
    return np.concatenate([turns * (0.5 * np.sinc(angles / (2 * np.pi))), np.cos(angles / 2)], axis=1)


def turns_between(start: Array, end: Array) -> Array:
    """The shortest turns, as axes times radians."""
    change = multiply(end, inverse(start))
    sines = np.sqrt(dot(change[:, :3], change[:, :3]))
    angles = np.copysign(2 * np.arctan2(sines, np.abs(change[:, 3])), change[:, 3])
    turns: Array = change[:, :3] * (angles / np.maximum(sines, 1e-30))[:, None]
    return turns


def components(count: int, a: Slots, b: Slots) -> Slots:
    """For each node of a graph whose edges join `a` to `b`, the lowest node that it is connected to."""
    labels = np.arange(count)
    while (labels[a] != labels[b]).any():
        np.minimum.at(labels, np.maximum(labels[a], labels[b]), np.minimum(labels[a], labels[b]))
        while (labels[labels] != labels).any():
            labels = labels[labels]
    return labels
