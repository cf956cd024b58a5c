"""Warnings about what is valid in a scene, but most likely a mistake."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from jostle.components import Component, JostleError, Material, Mesh, PhysicsSettings, Shape
from jostle.components.blueprint import Blueprint
from jostle.components.schema.field_types import suggest
from jostle.systems.assets.models import read_model
from jostle.systems.world.world import World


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
        for key, part in held.items():
            if part.requires and part.requires not in held:
                yield entry, f"{place} has no {part.requires}, so its {key} does nothing. Add {part.requires} = {{}}."
        mode = "camera" in held and not (held["camera"].target or entry.transform.parent) and held["camera"].mode
        if mode == "follow" or (mode == "third_person" and not any(part.moves_object for part in held.values())):
            yield entry, f"{place} has a {mode} camera with nothing to follow. Give it a target."
        unseen = "collider" in held and held["collider"].visual_only and entry.identity.id not in parents
        if unseen and "body" in held and held["body"].motion == "dynamic":
            yield entry, f"{place} is visual_only, so its dynamic body does nothing. Remove one of the two."
        yield from ((entry, f"{place} {problem}") for part in held.values() if (problem := part.lint()))


class LookWarnings:
    """About shapes that were meant as an object's look, in the scene or given in play."""

    def __init__(self, world: World, entries: Iterable[Blueprint]) -> None:
        declared = world.catalog.declared
        self._world, self._replacing = world, {key for key, part in declared.items() if part.replaces_shape}
        self.changed = world.watch("shape", *self._replacing, *(key for key in declared if declared[key].replaces_look))
        self._warned: set[tuple[str, str]] = set()
        for entry in entries:
            self._check(str(entry.identity.id), entry.components)

    def check_changed(self, dt: float) -> None:
        for node in self.changed.drain() if self.changed else ():
            if node.alive and (Mesh in node.held or not self._replacing.isdisjoint(node.components)):
                self._check(node.id, list(node.held.values()))

    def _check(self, id: str, components: list[Any]) -> None:
        if (shape := next((part for part in components if isinstance(part, Shape)), None)) is None:
            return
        parts = [part for part in components if isinstance(part, Component)]
        file = shape.file if isinstance(shape, Mesh) else ""
        unused = next((part.replaces_shape for part in parts if part.replaces_shape), "")
        if not (file or unused) or any(part.replaces_look for part in parts) or (file, unused) in self._warned:
            return
        warn, model = self._world.journal.warn, f'model = {{ file = "{file}" }}'
        if unused:
            remedy = f"Use {model}" if file else "For its look, use a model, a sprite or a visual_only child"
            warn(f'"{id}" {unused}, so its shape is not used. {remedy}.')
        elif all(part.visible for part in parts if isinstance(part, Material)):
            with suppress(JostleError):
                if read_model(self._world.folder, file).rig.clips:
                    warn(f'"{id}" has a shape whose file has animations, which a shape does not play. Add {model}.')
        else:
            return
        self._warned.add((file, unused))
