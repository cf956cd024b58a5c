"""Tables of plain data."""

from collections.abc import Mapping
from typing import Any


def merged(base: Any, override: Any) -> Any:
    """Tables merge at every depth; anything else replaces."""
    if not (isinstance(base, Mapping) and isinstance(override, Mapping)):
        return override
    return {**base, **{key: merged(base.get(key), value) for key, value in override.items()}}
