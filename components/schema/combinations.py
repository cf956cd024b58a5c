"""Components that are each valid, but not on one object."""

from collections.abc import Collection
from typing import Any

from jostle.components.schema.field_types import FieldError
from jostle.components.schema.fields import Component


def check_together(components: Collection[Any]) -> None:
    """Of two components with one key, the later counts. One whose `enabled` is off does not count."""
    for component in components:
        if getattr(component, "excludes", None):
            break
    else:
        return
    held = {c.key: c for c in components if isinstance(c, Component) and hasattr(c, "key")}
    held = {key: component for key, component in held.items() if getattr(component, "enabled", True)}
    for key, component in held.items():
        for other, _, flag in (entry.partition(".") for entry in component.excludes):
            if not flag and other in held:
                raise FieldError(f"An object cannot have both {key} and {other}. Put one on a separate object.")
            if flag and getattr(held.get(other), flag, False):
                raise FieldError(f"A {key.replace('_', ' ')} cannot be {flag}. Remove one of the two.")
