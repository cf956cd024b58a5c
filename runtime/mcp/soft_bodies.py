"""Tools for soft bodies and cloth. The server offers them if the catalog has those components."""

from collections.abc import Mapping

from jostle.components import Cloth, Cube, FieldError, JostleError, SoftBody
from jostle.components.schema.field_types import FLAG, Choice, fold
from jostle.components.schema.fields import Record, setting
from jostle.components.shapes import SHAPES, SHAPES_2D
from jostle.runtime.mcp.objects import EDIT_RULES, OBJECT, SHORTHANDS, Existing, change, described, parts_of
from jostle.runtime.mcp.project import Project
from jostle.runtime.mcp.tool import Tool
from jostle.runtime.scenes.editing import SceneFile
from jostle.runtime.scenes.schema import properties_of
from jostle.runtime.scenes.tables import Table

_SHAPES = {word: shape for word, shape in SHAPES.items() if shape not in SHAPES_2D}
_SHAPE_FIELDS = {name: schema for shape in _SHAPES.values() for name, schema in properties_of(shape).items()}
_SOFT_TYPE = Choice(*_SHAPES, "cloth", box="cube")
_SOFT_KEYS = {
    **{key: OBJECT[key] for key in ("name", "tags", "position", "rotation", "scale", "parent")},
    **properties_of(Cloth),
    **{name: schema for name, schema in properties_of(SoftBody).items() if name != "enabled"},
    **{name: _SHAPE_FIELDS[name] for name in ("radius", "half_height", "vertices", "file")},
    "size": {
        "anyOf": [properties_of(record)["size"] for record in (Cube, Cloth)],
        "description": "A cube's [x, y, z], or a cloth's [x, z].",
    },
    **{key: OBJECT[key] for key in ("collider", "material", "script")},
}


class NewSoftBody(Record):
    type: str = setting(_SOFT_TYPE, "The shape to deform, or cloth.", default="sphere")


class SoftSwitch(Existing):
    enabled: bool = setting(FLAG, "The switch. Off leaves the same shape at the same size, rigid.", default=True)


def soft_bodies_create(project: Project, arguments: NewSoftBody, keys: Table) -> Table:
    """Adds a soft body, or a cloth hung from pinned vertices. A cube is a solid lattice, tuned with volume_compliance;
    other shapes are shells that pressure holds up. Each vertex weighs 1 kg, so the default sphere weighs 162 kg and
    needs impulses in the hundreds. A step costs vertices times solver_iterations."""
    changes = _sorted_into_components(keys, arguments.type)
    if arguments.type != "cloth":
        changes["shape"] = {"type": arguments.type, **changes.get("shape", {})}
    with project.edit() as (file, answer):
        id = file.add(changes if changes.get("id") else {"name": f"soft {arguments.type}", **changes})
        change(file, id, {}, asked=changes)
    return described(file, id) | answer


def soft_bodies_update(project: Project, arguments: SoftSwitch, keys: Table) -> Table:
    """Changes a soft body or a cloth, or turns the soft-body switch of any shape on or off. Turning it on makes the
    object dynamic and clears trigger and compound. The size is the shape's own. null restores a field's default."""
    with project.edit() as (file, answer):
        parts = parts_of(file, arguments.id)
        if "cloth" not in parts and "shape" not in parts:
            raise JostleError(f'"{arguments.id}" has no shape to deform. Give it one with scene_objects_update.')
        if "cloth" in parts and not arguments.enabled:
            raise FieldError("cloth has no rigid form to switch to. Delete the object instead.", "enabled")
        changes = _sorted_into_components(keys, "cloth" if "cloth" in parts else parts["shape"].type)
        if "cloth" not in parts and "enabled" in vars(arguments):
            changes["soft_body"]["enabled"] = arguments.enabled
        change(file, arguments.id, changes)
    return described(file, arguments.id) | answer


def _sorted_into_components(keys: Table, kind: str) -> Table:
    homes: dict[str, type[Record]] = (
        {"cloth": Cloth} if kind == "cloth" else {"shape": SHAPES[kind], "soft_body": SoftBody}
    )
    changes: Table = {key: value for key, value in keys.items() if key in OBJECT}
    for name, value in keys.items():
        home = next((key for key, record in homes.items() if name in record.fields), None)
        if home is not None:
            changes.setdefault(home, {})[name] = value
        elif name not in changes and value is not None:
            known = ", ".join(name for record in homes.values() for name in record.fields if name in _SOFT_KEYS)
            raise FieldError(f"does not apply to a {kind}. Use any of: {known}.", name)
    changes.setdefault("cloth" if kind == "cloth" else "soft_body", {})
    return changes


def _make_soft(file: SceneFile, id: str, asked: Table) -> None:
    """What the switch overrides is cleared in the file. Asking for it in the same call is refused."""
    parts = (
        parts_of(file, id) if asked.keys() & {"soft_body", "cloth", "shape", "body", "collider", *SHORTHANDS} else {}
    )
    if "cloth" not in parts and not ("soft_body" in parts and parts["soft_body"].enabled):
        return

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


EDIT_RULES.append(_make_soft)
TOOLS = (
    Tool(soft_bodies_create, NewSoftBody, {"id": OBJECT["id"], **_SOFT_KEYS}, writes=True),
    Tool(soft_bodies_update, SoftSwitch, _SOFT_KEYS, writes=True),
)
