from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from jostle.components.schema.field_types import (
    DATA,
    FLAG,
    NAME,
    NOT_NEGATIVE,
    TEXT,
    VECTOR,
    FieldError,
    FilePath,
    Integer,
    ListOf,
    MapOf,
    Number,
    OneOrList,
    Vector,
)
from jostle.components.schema.fields import Component, setting
from jostle.components.spatial import Vec

GID = Integer(0, 2**32 - 1)
ROLES = ("solid", "one_way", "triggers")


class Tilemap(Component):
    """A map from the Tiled editor. The object's position is its bottom left corner."""

    key = "tilemap"
    gives_shape = True
    excludes = ("character", "soft_body", "cloth", "water", "collider.compound", "collider.trigger")
    file: str = setting(FilePath(".tmx", ".tmj", ".json"), "The map.")
    solid: tuple[str, ...] = setting(OneOrList(NAME), "The layers that collide.", default=())
    one_way: tuple[str, ...] = setting(OneOrList(NAME), "The layers that collide only from above.", default=())
    triggers: tuple[str, ...] = setting(OneOrList(NAME), "The layers that are triggers.", default=())
    prefabs: Mapping[str, str] = setting(
        MapOf(NAME),
        "By Tiled class or layer name: the prefab that each object or tile becomes.",
        default=MappingProxyType({}),
    )
    order: float = setting(
        Number(), "Among sprites, for each layer with no `order` property. Just behind their default.", default=-0.5
    )

    def validate(self) -> None:
        listed: dict[str, str] = {}
        for role in ROLES:
            for name in getattr(self, role):
                if listed.setdefault(name, role) != role:
                    raise FieldError(f'lists "{name}", which {listed[name]} lists too. Keep it in one.', role)


class MapObject(Component):
    """What a tile map puts on each collider and prefab that it makes. It is for scripts to read."""

    key = "map_object"
    gives_shape = True
    layer: str = setting(TEXT, "The name of its Tiled layer.", default="")
    properties: Mapping[str, Any] = setting(
        MapOf(DATA), "Its custom properties. A collider has its layer's too.", default=MappingProxyType({})
    )
    size: tuple[float, float] = setting(
        Vector(NOT_NEGATIVE, "xy"), "Of its object or tile in Tiled, in the map's units.", default=(0.0, 0.0)
    )
    points: tuple[Vec, ...] = setting(
        ListOf(VECTOR), "Of its polygon or polyline, from the map's bottom left corner.", default=()
    )
    gid: int = setting(GID, "The tile that is drawn in place of its shape, or 0.", default=0)
    collider: bool = setting(FLAG, "Whether it collides as the map has it.", default=False)

    def lint(self) -> str | None:
        return "has a map_object, which does nothing unless a tile map made it. Remove it."
