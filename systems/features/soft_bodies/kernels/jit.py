"""How kernels are compiled."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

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


def preload(function: Any, *arguments: Any) -> None:
    """Compiles a kernel for such arguments, or reads it from disk, without running it."""
    if not function.signatures:
        function.compile(tuple(map(numba.typeof, arguments)))


def is_compiled(function: Any) -> bool:
    """Whether a kernel is in memory or on disk."""
    folder = function.stats.cache_path
    return bool(function.signatures or (folder and any(Path(folder).glob(f"*{function.__qualname__}*"))))
