"""How kernels are compiled, and their arithmetic on vectors held as tuples."""

import math
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from jostle.components.spatial import Quat, Vec
from jostle.systems.base import vectors

F = TypeVar("F", bound=Callable[..., Any])
TINY = 1e-100
# Kernels allocate nothing, and without reference counts they compile and run much faster.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "fastmath": {"contract", "nsz"},
}
_HERE = Path(__file__).parent
_SOURCES = [*sorted(_HERE.glob("*.py")), _HERE.parent / "records.py", Path(vectors.__file__)]
_DIGEST = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES if path.is_file()))


def inner(function: F) -> F:
    """Compiles a function that only kernels call."""
    options: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}
    return cast(F, numba.njit(**options)(function))


def kernel(function: F) -> F:
    """Compiles a function that Python calls, and keeps it on disk where there is somewhere to write."""
    # numba notices edits to the function's own file only, so the name of the cached code covers the others.
    function.__qualname__ += f"_{_DIGEST:08x}"
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:
        return cast(F, numba.njit(**_OPTIONS)(function))


def is_compiled(function: Any) -> bool:
    """Whether a kernel is in memory or on disk."""
    folder = function.stats.cache_path
    return bool(function.signatures or (folder and any(Path(folder).glob(f"*{function.__qualname__}*"))))


add, sub = inner(vectors.add), inner(vectors.sub)
scaled, add_scaled = inner(vectors.scaled), inner(vectors.add_scaled)
times, dot, cross = inner(vectors.times), inner(vectors.dot), inner(vectors.cross)
rotate, multiply = inner(vectors.rotate), inner(vectors.multiply)


@inner
def read(field: Any) -> Vec:
    return (field[0], field[1], field[2])


@inner
def write(field: Any, value: Vec) -> None:
    field[0], field[1], field[2] = value


@inner
def row(points: Any, index: int) -> Vec:
    return (points[index, 0], points[index, 1], points[index, 2])


@inner
def move(points: Any, index: int, direction: Vec, amount: float) -> None:
    points[index, 0] += direction[0] * amount
    points[index, 1] += direction[1] * amount
    points[index, 2] += direction[2] * amount


@inner
def read_quat(field: Any) -> Quat:
    return (field[0], field[1], field[2], field[3])


@inner
def undone(q: Quat) -> Quat:
    return (-q[0], -q[1], -q[2], q[3])


@inner
def length(a: Vec) -> float:
    return math.sqrt(a[0] * a[0] + a[1] * a[1] + a[2] * a[2])


@inner
def lowest(a: Vec, b: Vec) -> Vec:
    return (min(a[0], b[0]), min(a[1], b[1]), min(a[2], b[2]))


@inner
def highest(a: Vec, b: Vec) -> Vec:
    return (max(a[0], b[0]), max(a[1], b[1]), max(a[2], b[2]))


@inner
def turn_by(field: Any, turn: Vec) -> None:
    """Turns the quaternion in a field about a world vector, by its length in radians."""
    angle = length(turn) + TINY
    x, y, z = scaled(turn, math.sin(angle / 2) / angle)
    x, y, z, w = multiply((x, y, z, math.cos(angle / 2)), read_quat(field))
    size = math.sqrt(x * x + y * y + z * z + w * w)
    field[0], field[1], field[2], field[3] = x / size, y / size, z / size, w / size
