"""Tools for objects and soft bodies."""

from collections.abc import Mapping
from typing import Any

from jostle.components import Cloth, Collider, Cube, FieldError, JostleError, SoftBody
from jostle.components.schema.field_types import FLAG, NAME, Choice, Integer, ListOf, Maybe, fold, read_within, show
from jostle.components.schema.fields import Nested, Record, setting
from jostle.components.shapes import SHAPES
from jostle.runtime.mcp.project import Project
from jostle.runtime.mcp.tool import Tool
from jostle.runtime.scenes.editing import SceneFile
from jostle.runtime.scenes.schema import object_properties, properties_of
from jostle.runtime.scenes.tables import Table, components_of, object_table

_OBJECT = object_properties({"type": "object", "description": "The keys of an object."})
_COLLIDER_NAMES = {"isSensor": "trigger", "collisionGroupId": "group_id", "collisionSubGroupId": "sub_group_id"}
_COLLISION_TYPE = Choice("none", "triangles", "hull", "auto")
_COLLISION_DOC = (
    '"none" makes it visual only: drawn, with no collider. That is the only value for a primitive; null undoes it. '
    "A mesh takes the others too. Use this, not isSensor, for decoration."
)
_SHORTHANDS = {name: _OBJECT["collider"]["properties"][field] for name, field in _COLLIDER_NAMES.items()}
_SHORTHANDS["collisionType"] = {**_COLLISION_TYPE.schema(), "description": _COLLISION_DOC}

_SHAPE_FIELDS = {name: schema for shape in SHAPES.values() for name, schema in properties_of(shape).items()}
_SOFT_TYPE = Choice(*SHAPES, "cloth", box="cube")
_SOFT_KEYS = {
    **{key: _OBJECT[key] for key in ("name", "tags", "position", "rotation", "scale", "parent")},
    **properties_of(Cloth),
    **{name: schema for name, schema in properties_of(SoftBody).items() if name != "enabled"},
    **{name: _SHAPE_FIELDS[name] for name in ("radius", "half_height", "vertices", "file")},
    "size": {
        "anyOf": [properties_of(record)["size"] for record in (Cube, Cloth)],
        "description": "A cube's [x, y, z], or a cloth's [x, z].",
    },
    **{key: _OBJECT[key] for key in ("collider", "material", "script")},
}


class Listing(Record):
    ids: tuple[str, ...] | None = setting(Maybe(ListOf(NAME)), "Only these objects.", default=None)
    tag: str | None = setting(Maybe(NAME), "Only objects with this tag.", default=None)
    offset: int = setting(Integer(0), "How many to skip.", default=0)
    limit: int = setting(Integer(1, 10_000), "The most to give.", default=200)


class Existing(Record):
    id: str = setting(NAME, "The object's id, as scene_objects_list gives it.")


class NewSoftBody(Record):
    type: str = setting(_SOFT_TYPE, "The shape to deform, or cloth.", default="sphere")


class SoftSwitch(Existing):
    enabled: bool = setting(FLAG, "The switch. Off leaves the same shape at the same size, rigid.", default=True)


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
        id = file.add({key: value for key, value in keys.items() if key not in _SHORTHANDS})
        _change(file, id, {key: value for key, value in keys.items() if key in _SHORTHANDS}, asked=keys)
    return _described(file, id) | answer


def scene_objects_update(project: Project, arguments: Existing, keys: Table) -> Table:
    """Changes any fields of an object; give only those to change. Tables merge and lists replace. null takes a field
    or a whole component out of the file, so that the prefab's value or the default applies. Editing a prefab
    instance's child gives that instance its own copy of the prefab's children."""
    with project.edit() as (file, answer):
        _change(file, arguments.id, keys)
    return _described(file, arguments.id) | answer


def scene_objects_delete(project: Project, arguments: Existing) -> Table:
    """Removes an object and its children. It is refused while a joint or a camera names one of them."""
    with project.edit() as (file, answer):
        answer["deleted"] = file.delete(arguments.id)
    return answer


def soft_bodies_create(project: Project, arguments: NewSoftBody, keys: Table) -> Table:
    """Adds a soft body, or a cloth hung from pinned vertices. A cube is a solid lattice, tuned with volume_compliance;
    other shapes are shells that pressure holds up. Each vertex weighs 1 kg, so the default sphere weighs 162 kg and
    needs impulses in the hundreds. A step costs vertices times solver_iterations."""
    changes = _sorted_into_components(keys, arguments.type)
    if arguments.type != "cloth":
        changes["shape"] = {"type": arguments.type, **changes.get("shape", {})}
    with project.edit() as (file, answer):
        id = file.add(changes if changes.get("id") else {"name": f"soft {arguments.type}", **changes})
        _change(file, id, {}, asked=changes)
    return _described(file, id) | answer


def soft_bodies_update(project: Project, arguments: SoftSwitch, keys: Table) -> Table:
    """Changes a soft body or a cloth, or turns the soft-body switch of any shape on or off. Turning it on makes the
    object dynamic and clears trigger and compound. The size is the shape's own. null restores a field's default."""
    with project.edit() as (file, answer):
        parts = _parts(file, arguments.id)
        if "cloth" not in parts and "shape" not in parts:
            raise JostleError(f'"{arguments.id}" has no shape to deform. Give it one with scene_objects_update.')
        if "cloth" in parts and not arguments.enabled:
            raise FieldError("cloth has no rigid form to switch to. Delete the object instead.", "enabled")
        changes = _sorted_into_components(keys, "cloth" if "cloth" in parts else parts["shape"].type)
        if "cloth" not in parts and "enabled" in vars(arguments):
            changes["soft_body"]["enabled"] = arguments.enabled
        _change(file, arguments.id, changes)
    return _described(file, arguments.id) | answer


def _sorted_into_components(keys: Table, kind: str) -> Table:
    homes: dict[str, type[Record]] = (
        {"cloth": Cloth} if kind == "cloth" else {"shape": SHAPES[kind], "soft_body": SoftBody}
    )
    changes: Table = {key: value for key, value in keys.items() if key in _OBJECT}
    for name, value in keys.items():
        home = next((key for key, record in homes.items() if name in record.fields), None)
        if home is not None:
            changes.setdefault(home, {})[name] = value
        elif name not in changes and value is not None:
            known = ", ".join(name for record in homes.values() for name in record.fields if name in _SOFT_KEYS)
            raise FieldError(f"does not apply to a {kind}. Use any of: {known}.", name)
    changes.setdefault("cloth" if kind == "cloth" else "soft_body", {})
    return changes


def _change(file: SceneFile, id: str, keys: Table, asked: Table | None = None) -> None:
    """`asked` is all that the call gave, where part of it is in the file already."""
    asked = asked or keys
    # A shorthand would write over it before the scene is checked.
    if not isinstance(asked.get("collider"), Mapping | None):
        read_within(Nested(Collider), asked["collider"], "collider")
    file.update(id, {key: value for key, value in keys.items() if key not in _SHORTHANDS})
    for name, field in _COLLIDER_NAMES.items():
        if name in keys:
            _set_collider(file, id, field, keys[name])
    if "collisionType" in keys:
        _set_collision_type(file, id, keys["collisionType"])
    if not asked.keys() & {"soft_body", "cloth", "shape", "body", "collider", *_SHORTHANDS}:
        return
    parts = _parts(file, id)
    if "cloth" in parts or ("soft_body" in parts and parts["soft_body"].enabled):
        _make_soft(file, id, parts, asked)


def _set_collider(file: SceneFile, id: str, field: str, value: Any) -> None:
    if value is not None or "collider" in _parts(file, id):
        file.set_field(id, "collider", field, value)


def _set_collision_type(file: SceneFile, id: str, value: Any) -> None:
    shape = _parts(file, id).get("shape")
    if shape is None:
        raise FieldError(f'"{id}" has no valid shape. Give it one first.', "collisionType")
    if shape.type == "mesh":
        file.set_field(id, "shape", "collision", read_within(Maybe(_COLLISION_TYPE), value, "collisionType"))
    elif value is None or (isinstance(value, str) and fold(value) == "none"):
        _set_collider(file, id, "visual_only", value and True)
    else:
        problem = (
            f'got {show(value)}, but "none" is the only one that a {shape.type} accepts. null restores its collider.'
        )
        raise FieldError(problem, "collisionType")


def _make_soft(file: SceneFile, id: str, parts: dict[str, Any], asked: Table) -> None:
    """What the switch overrides is cleared in the file. Asking for it in the same call is refused."""

    def given(key: str, field: str) -> bool:
        return isinstance(table := asked.get(key), Mapping) and fold(field) in map(fold, table)

    if getattr(parts.get("shape"), "collision", None) == "none":
        raise JostleError(f'"{id}": a soft body cannot be visual only. Turn one of the two off.')
    for field in ("trigger", "compound"):
        if getattr(parts.get("collider"), field, False):
            if given("collider", field) or (field == "trigger" and asked.get("isSensor")):
                raise JostleError(f'"{id}": a soft body cannot be a {field}. Turn one of the two off.')
            file.update(id, {"collider": {field: False}})
    if "body" in parts and parts["body"].motion != "dynamic":
        if given("body", "motion"):
            raise JostleError(f'"{id}": a soft body is always dynamic. Turn the soft body off first.')
        file.update(id, {"body": {"motion": "dynamic"}})
    elif "cloth" not in parts:
        file.update(id, {"body": {}})


def _parts(file: SceneFile, id: str) -> dict[str, Any]:
    file.check()
    return components_of(file.entry(id), file.scene.catalog)


def _described(file: SceneFile, id: str) -> Table:
    return {"id": id, "object": object_table(file.entry(id), file.scene.catalog) if file.has(id) else None}


TOOLS = (
    Tool(scene_objects_list, Listing),
    Tool(scene_objects_create, scene_keys=_OBJECT | _SHORTHANDS, writes=True),
    Tool(scene_objects_update, Existing, _SHORTHANDS | _OBJECT, writes=True, general=True),
    Tool(scene_objects_delete, Existing, writes=True),
    Tool(soft_bodies_create, NewSoftBody, {"id": _OBJECT["id"], **_SOFT_KEYS}, writes=True),
    Tool(soft_bodies_update, SoftSwitch, _SOFT_KEYS, writes=True),
)
