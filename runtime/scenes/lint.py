"""Warnings about what is valid in a scene, but most likely a mistake."""

from collections.abc import Iterator, Mapping
from typing import Any

from jostle.components import Component, PhysicsSettings
from jostle.components.blueprint import Blueprint
from jostle.components.schema.field_types import suggest


def lint(
    entries: list[Blueprint], prefabs: Mapping[str, Blueprint], physics: PhysicsSettings
) -> Iterator[tuple[Blueprint, str]]:
    """A script, or a prefab's instance, can supply what is missing, so those objects are skipped."""
    parents = {entry.transform.parent for entry in entries}
    layers = {part.layer for entry in entries for part in entry.components if getattr(part, "key", "") == "collider"}
    layers |= {"default", *(physics.layers or ())}
    for entry in entries:
        held: dict[str, Any] = {part.key: part for part in entry.components if isinstance(part, Component)}
        place = f'object "{entry.identity.id}"'
        for name in ("collider" in held and held["collider"].collides_with) or ():
            if name not in layers:
                yield (
                    entry,
                    f'{place} collides with the layer "{name}", which nothing is on. {suggest(name, sorted(layers))}',
                )
        if "script" in held or entry.identity.id in prefabs:
            continue
        if not any(part.gives_shape for part in held.values()) and entry.identity.id not in parents:
            for key, part in held.items():
                if part.needs_shape and not (key == "body" and part.motion == "kinematic"):
                    yield entry, f"{place} has a {key} but no shape, so the {key} does nothing. Add a shape."
        unseen = "collider" in held and held["collider"].visual_only and entry.identity.id not in parents
        if unseen and "body" in held and held["body"].motion == "dynamic":
            yield entry, f"{place} is visual_only, so its dynamic body does nothing. Remove one of the two."
        yield from ((entry, f"{place} {problem}") for part in held.values() if (problem := part.lint()))
