"""Warnings about what is valid in a scene, but most likely a mistake."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from jostle.components import Collider, Component, JostleError, Material, Mesh, PhysicsSettings, Shape
from jostle.components.blueprint import Blueprint
from jostle.components.schema.field_types import suggest
from jostle.systems.assets.models import read_model
from jostle.systems.world.world import World


def lint(
    entries: list[Blueprint], prefabs: Mapping[str, Blueprint], physics: PhysicsSettings
) -> Iterator[tuple[Blueprint, str]]:
    parents = {entry.transform.parent for entry in entries}
    layers = {part.layer for entry in entries for part in entry.components if isinstance(part, Collider)}
    layers |= {"default", *(physics.layers or ())}
    # Repeated objects share their components, so each combination is checked once.
    known: dict[tuple[object, ...], list[str]] = {}
    for entry in entries:
        name, transform = entry.identity.id, entry.transform
        context = name in prefabs, name in parents, bool(transform.parent), any(transform.position)
        if (problems := known.get(key := (context, *map(id, entry.components)))) is None:
            held = {part.key: part for part in entry.components if isinstance(part, Component)}
            problems = known[key] = list(_problems(held, layers, *context))
        for problem in problems:
            yield entry, f'object "{name}" {problem}'


def _problems(
    held: dict[str, Any], layers: set[str], is_prefab: bool, is_parent: bool, is_child: bool, is_placed: bool
) -> Iterator[str]:
    for name in ("collider" in held and held["collider"].collides_with) or ():
        if name not in layers:
            yield f'collides with the layer "{name}", which nothing is on. {suggest(name, sorted(layers))}'
    only_text = "text" in held and held.keys() <= {"text", "script", "material"} and not is_parent
    if only_text and is_placed and not held["text"].to_table().keys() & {"world", "anchor", "offset"}:
        yield "has text, which is placed on the screen and not by position. Use text.offset, or text.world = true."
    # A script, or a prefab's instance, can supply what is missing.
    if "script" in held or is_prefab:
        return
    if not is_parent:
        yield from _shapeless(held)
    for key, part in held.items():
        if part.requires and part.requires not in held:
            yield f"has no {part.requires}, so its {key} does nothing. Add {part.requires} = {{}}."
    mode = "camera" in held and not (held["camera"].target or is_child) and held["camera"].mode
    moves = any(part.moves_object for part in held.values())
    if mode == "follow" or (mode in ("third_person", "follow_2d") and not moves):
        yield f"has a {mode} camera with nothing to follow. Give it a target."
    unseen = "collider" in held and held["collider"].visual_only and not is_parent
    if unseen and "body" in held and held["body"].motion == "dynamic":
        yield "is visual_only, so its dynamic body does nothing. Remove one of the two."
    yield from filter(None, (part.lint() for part in held.values()))


def _shapeless(held: Mapping[str, Any]) -> Iterator[str]:
    if not any(part.gives_shape for part in held.values()):
        for key, part in held.items():
            if part.needs_shape and not (key == "body" and part.motion == "kinematic"):
                yield f"has a {key} but no shape, so the {key} does nothing. Add a shape."


class ShapeWarnings:
    """About a sprite or a model that was meant to collide. `lint` must leave out what a script could yet mend."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.changed = world.watch(*(key for key, part in world.catalog.declared.items() if part.replaces_look))

    def check_changed(self, dt: float) -> None:
        for node in self.changed.drain():
            name, spawned, _ = node.id.partition("#")
            held = node.components
            if ("collider" in held or "body" in held) and (spawned or "script" in held) and not node.children:
                for problem in _shapeless(held) if node.alive else ():
                    self._world.journal.warn(f'"{name}" {problem}')


@cache
def _may_warn(kind: type) -> bool:
    return issubclass(kind, Mesh) or bool(getattr(kind, "replaces_shape", ""))


class LookWarnings:
    """About shapes that were meant as an object's look, in the scene or given in play."""

    def __init__(self, world: World, entries: Iterable[Blueprint]) -> None:
        replacing = [key for key, part in world.catalog.declared.items() if part.replaces_shape or part.replaces_look]
        self._world, self.changed = world, world.watch("shape", *replacing)
        self._warned: set[tuple[str, str]] = set()
        for entry in entries:
            if any(map(_may_warn, map(type, entry.components))):
                self._check(str(entry.identity.id), entry.components)

    def check_changed(self, dt: float) -> None:
        for node in self.changed.drain() if self.changed else ():
            if node.alive and any(map(_may_warn, node.held)):
                self._check(node.id, list(node.held.values()))

    def _check(self, id: str, components: list[Any]) -> None:
        if (shape := next((part for part in components if isinstance(part, Shape)), None)) is None:
            return
        parts = [part for part in components if isinstance(part, Component)]
        file = shape.file if isinstance(shape, Mesh) else ""
        unused = next((part.replaces_shape for part in parts if part.replaces_shape), "")
        if any(part.replaces_look for part in parts) or (file, unused) in self._warned:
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
