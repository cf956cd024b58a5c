"""The JSON Schema of a scene, from the field declarations. It names each key in its plain spelling only."""

from jostle.components import Identity, Script, Shape, Transform
from jostle.components.schema.catalog import BUILT_IN, Catalog
from jostle.components.schema.field_types import NAME, Schema
from jostle.components.schema.fields import Nested, Record
from jostle.components.shapes import SHAPE_TYPE, SHAPES
from jostle.runtime.scenes.scene import FORMAT, PACKAGE, header_of

LUA_ANNOTATIONS = PACKAGE / "assets" / "editor" / "jostle.lua"
PREFAB_DOC = "The name of a prefab. This object's keys override the prefab's."
CHILDREN_DOC = "Objects that have this one as their parent."
_AN_OBJECT = {"$ref": "#/definitions/object"}


def scene_schema() -> Schema:
    """A scene that is surely 3D may not place its objects with the short spellings of 2D."""
    schema = _file_schema("A Jostle scene", {"$schema": {"type": "string"}, **header_properties(_AN_OBJECT)})
    in_3d = {"items": {"$ref": "#/definitions/in3d"}}
    placing = {"position": {"minItems": 3}, "rotation": {"not": {"type": "number"}}, "children": in_3d}
    schema["definitions"]["in3d"] = {"properties": placing}
    surely_3d = {"include": False, "physics": {"properties": {"dimensions": {"const": 3}}}}
    return schema | {
        "if": {"properties": surely_3d},
        "then": {"properties": {"objects": in_3d, "prefabs": {"additionalProperties": in_3d["items"]}}},
    }


def prefab_schema() -> Schema:
    return _file_schema("A Jostle prefab", {"format": {"const": FORMAT}, **object_properties(_AN_OBJECT)})


def _file_schema(title: str, properties: dict[str, Schema]) -> Schema:
    """Draft 7, which editors read."""
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": title,
        **table_schema(properties),
        "definitions": {"object": table_schema(object_properties(_AN_OBJECT))},
    }


def table_schema(properties: dict[str, Schema]) -> Schema:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def properties_of(record: type[Record]) -> dict[str, Schema]:
    properties: dict[str, Schema] = Nested(record).schema()["properties"]
    return properties


def header_properties(an_object: Schema) -> dict[str, Schema]:
    properties = properties_of(header_of(Catalog()))
    properties["prefabs"]["additionalProperties"] = {"anyOf": [an_object, {"type": "string"}]}
    properties["objects"] |= {"type": "array", "items": an_object}
    return properties


def object_properties(a_child: Schema) -> dict[str, Schema]:
    """No field is required, because a prefab may supply it."""
    properties = properties_of(Identity) | properties_of(Transform)
    properties["prefab"] = {**NAME.schema(), "description": PREFAB_DOC}
    properties["children"] = {"type": "array", "items": a_child, "description": CHILDREN_DOC}
    for component in BUILT_IN:
        schema = Nested(component).schema()
        if component is Shape:
            schema = {"anyOf": [_shape_schema(shape) for shape in SHAPES.values()]}
        elif component is Script:
            one = [{"type": "string"}, schema]
            schema = {"anyOf": [*one, {"type": "array", "items": {"anyOf": one}}]}
        if component not in (Identity, Transform):
            properties[component.key] = {**schema, "description": component.__doc__}
    return properties


def _shape_schema(shape: type[Shape]) -> Schema:
    words = [word for word in SHAPE_TYPE.schema()["enum"] if SHAPE_TYPE.read(word) == shape.type]
    return table_schema({"type": {"enum": words, "description": shape.__doc__}, **properties_of(shape)})
