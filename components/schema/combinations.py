"""Components that are each valid, but not on one object."""

from collections.abc import Iterable
from typing import Any

from jostle.components.schema.field_types import FieldError
from jostle.components.schema.fields import Component

_RIVALS = ("character", "vehicle", "water", "soft_body", "cloth")
COMBINING_KEYS = frozenset((*_RIVALS, "collider"))


def check_together(components: Iterable[Any]) -> None:
    """Of two components with one key, the later counts."""
    held: dict[str, Any] = {c.key: c for c in components if isinstance(c, Component) and hasattr(c, "key")}
    if "soft_body" in held and not held["soft_body"].enabled:
        del held["soft_body"]
    rivals = [key for key in _RIVALS if key in held]
    if len(rivals) > 1:
        raise FieldError(f"An object cannot have both {rivals[0]} and {rivals[1]}. Put one on a separate object.")
    if "collider" in held and held["collider"].visual_only and ("soft_body" in held or "cloth" in held):
        raise FieldError("A soft body cannot be visual_only. Remove one of the two.")
