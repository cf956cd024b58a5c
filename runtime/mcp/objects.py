"""Tools for objects."""

from collections.abc import Mapping
from functools import wraps
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from jostle.components import Collider, FieldError
from jostle.components.schema.field_types import NAME, Choice, Integer, ListOf, Maybe, fold, read_within, show
from jostle.components.schema.fields import Nested, Record, setting
from jostle.runtime.mcp.project import Project
from jostle.runtime.mcp.tool import Tool
from jostle.runtime.scenes.editing import SceneFile
from jostle.runtime.scenes.schema import object_properties
from jostle.runtime.scenes.tables import Table, components_of, object_table
from jostle.systems.features import FEATURES
from jostle.systems.world.authoring import EditRule, EditTool, Existing

OBJECT = object_properties({"type": "object", "description": "The keys of an object."})
_COLLIDER_NAMES = {"isSensor": "trigger", "collisionGroupId": "group_id", "collisionSubGroupId": "sub_group_id"}
_COLLISION_TYPE = Choice("none", "triangles", "hull", "auto")
_COLLISION_DOC = (
    '"none" makes it visual only: drawn, with no collider. That is the only value for a primitive; null undoes it. '
    "A mesh takes the others too. Use this, not isSensor, for decoration."
)
SHORTHANDS = {name: OBJECT["collider"]["properties"][field] for name, field in _COLLIDER_NAMES.items()}
SHORTHANDS["collisionType"] = {**_COLLISION_TYPE.schema(), "description": _COLLISION_DOC}
_FEATURES_TOOLS = [import_module(name) for feature in FEATURES if find_spec(name := f"{feature.package}.tools")]
_RULES: list[EditRule] = [rule for module in _FEATURES_TOOLS for rule in module.RULES]


class Listing(Record):
    ids: tuple[str, ...] | None = setting(Maybe(ListOf(NAME)), "Only these objects.", default=None)
    tag: str | None = setting(Maybe(NAME), "Only objects with this tag.", default=None)
    offset: int = setting(Integer(0), "How many to skip.", default=0)
    limit: int = setting(Integer(1, 10_000), "The most to give.", default=200)


def scene_objects_list(project: Project, arguments: Listing) -> Table:
    """Lists objects as they are authored, with prefabs merged in. Fields that have their defaults are left out."""
    file = project.open()
    entries = file.scene.objects if arguments.ids is None else [file.entry(id) for id in dict.fromkeys(arguments.ids)]
    entries = [entry for entry in entries if arguments.tag in (None, *entry.identity.tags)]
    shown = [object_table(entry, file.scene.catalog) for entry in entries[arguments.offset :][: arguments.limit]]
    return {"objects": shown, "total": len(entries), "problems": file.problems}


def scene_objects_create(project: Project, arguments: Record, keys: Table) -> Table:
    """Adds an object to the scene. A shape alone is solid and static; add "body": {} to make it fall."""
    with project.edit() as (file, answer):
        id = _Editor(file).add(keys)
    return described(file, id) | answer


def scene_objects_update(project: Project, arguments: Existing, keys: Table) -> Table:
    """Changes any fields of an object; give only those to change. Tables merge and lists replace. null takes a field
    or a whole component out of the file, so that the prefab's value or the default applies. Editing a prefab
    instance's child gives that instance its own copy of the prefab's children. Editing an included object
    overrides it in this scene."""
    with project.edit() as (file, answer):
        _Editor(file).change(arguments.id, keys)
    return described(file, arguments.id) | answer


def scene_objects_delete(project: Project, arguments: Existing) -> Table:
    """Removes an object and its children. It is refused while a joint or a camera names one of them."""
    with project.edit() as (file, answer):
        answer["deleted"] = file.delete(arguments.id)
    return answer


class _Editor:
    """Takes the shorthands too, and applies the features' rules after each change."""

    def __init__(self, file: SceneFile) -> None:
        self._file = file

    def add(self, keys: Table) -> str:
        id = self._file.add({key: value for key, value in keys.items() if key not in SHORTHANDS})
        self._finish(id, keys)
        return id

    def change(self, id: str, keys: Table) -> None:
        self._file.update(id, {key: value for key, value in keys.items() if key not in SHORTHANDS})
        self._finish(id, keys)

    def components(self, id: str) -> dict[str, Any]:
        self._file.check()
        return components_of(self._file.entry(id), self._file.scene.catalog)

    def _finish(self, id: str, asked: Table) -> None:
        # A shorthand would write over it before the scene is checked.
        if not isinstance(collider := asked.get("collider"), Mapping | None):
            read_within(Nested(Collider), collider, "collider")
        fields = {field: asked[name] for name, field in _COLLIDER_NAMES.items() if name in asked}
        for field, value in fields.items():
            self._set_collider(id, field, value)
        if "collisionType" in asked:
            self._set_collision_type(id, asked["collisionType"])
        if asked.keys() & SHORTHANDS:
            asked = asked | {"collider": {**(collider or {}), **fields}}
        for rule in _RULES:
            if changes := rule(self, id, asked):
                self._file.update(id, changes)

    def _set_collider(self, id: str, field: str, value: Any) -> None:
        if value is not None or "collider" in self.components(id):
            self._file.set_field(id, "collider", field, value)

    def _set_collision_type(self, id: str, value: Any) -> None:
        shape = self.components(id).get("shape")
        if shape is None:
            raise FieldError(f'"{id}" has no valid shape. Give it one first.', "collisionType")
        if shape.type == "mesh":
            self._file.set_field(id, "shape", "collision", read_within(Maybe(_COLLISION_TYPE), value, "collisionType"))
        elif value is None or (isinstance(value, str) and fold(value) == "none"):
            self._set_collider(id, "visual_only", value and True)
        else:
            problem = f'got {show(value)}, but "none" is the only one that a {shape.type} accepts.'
            raise FieldError(f"{problem} null restores its collider.", "collisionType")


def _offered(tool: EditTool) -> Tool:
    @wraps(tool.run)
    def run(project: Project, arguments: Record, keys: Table) -> Table:
        with project.edit() as (file, answer):
            id = tool.run(_Editor(file), arguments, keys)
        return described(file, id) | answer

    return Tool(run, tool.arguments, {**{key: OBJECT[key] for key in tool.object_keys}, **tool.fields}, writes=True)


def described(file: SceneFile, id: str) -> Table:
    return {"id": id, "object": object_table(file.entry(id), file.scene.catalog) if file.has(id) else None}


TOOLS = (
    Tool(scene_objects_list, Listing),
    Tool(scene_objects_create, scene_keys=OBJECT | SHORTHANDS, writes=True),
    Tool(scene_objects_update, Existing, SHORTHANDS | OBJECT, writes=True, general=True),
    Tool(scene_objects_delete, Existing, writes=True),
    *(_offered(tool) for module in _FEATURES_TOOLS for tool in module.TOOLS),
)
