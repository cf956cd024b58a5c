"""What a scene may say, but most likely did not mean."""

from collections.abc import Iterator, Mapping

from jostle.components import PhysicsSettings
from jostle.components.blueprint import Blueprint
from jostle.components.schema.field_types import suggest
from jostle.systems.world.spawning import expand

_SHAPED = {"shape", "character", "cloth", "water"}


def doubts(objects: list[Blueprint], prefabs: Mapping[str, Blueprint], physics: PhysicsSettings) -> Iterator[str]:
    """A script, or a prefab's instance, can supply what is missing, so those have the benefit of the doubt."""
    entries = [*objects, *(entry for name, top in prefabs.items() for entry in expand(top, name, None))]
    parents = {entry.transform.parent for entry in entries}
    layers = {part.layer for entry in entries for part in entry.components if getattr(part, "key", "") == "collider"}
    layers |= {"default", *(physics.layers or ())}
    for entry in entries:
        held = {getattr(part, "key", ""): part for part in entry.components}
        place = f'object "{entry.identity.id}"'
        for name in ("collider" in held and held["collider"].collides_with) or ():
            if name not in layers:
                yield f'{place} collides with the layer "{name}", which nothing is on. {suggest(name, sorted(layers))}'
        if "script" in held or entry.identity.id in prefabs:
            continue
        if held.keys().isdisjoint(_SHAPED) and entry.identity.id not in parents:
            glides = "body" in held and held["body"].motion == "kinematic"
            for key in ("collider", "vehicle", "soft_body", "conveyor", *(() if glides else ("body",))):
                if key in held:
                    yield f"{place} has a {key} but no shape, so the {key} does nothing. Add a shape."
        unseen = "collider" in held and held["collider"].visual_only and entry.identity.id not in parents
        if unseen and "body" in held and held["body"].motion == "dynamic":
            yield f"{place} is visual_only, so its dynamic body does nothing. Remove one of the two."
        if "camera" in held and held["camera"].mode == "follow" and held["camera"].target is None:
            yield f"{place} has a follow camera with nothing to follow. Give it a target."
