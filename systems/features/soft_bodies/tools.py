"""Tools that add and change soft bodies and cloth in a scene's file."""

from collections.abc import Mapping

from jostle.components import Cloth, Cube, FieldError, JostleError, SoftBody
from jostle.components.schema.field_types import FLAG, Choice, Schema, fold
from jostle.components.schema.fields import Nested, Record, setting
from jostle.components.shapes import SHAPES, SHAPES_2D
from jostle.systems.world.authoring import Editor, EditTool, Existing, Keys

_SHAPES = {word: shape for word, shape in SHAPES.items() if shape not in SHAPES_2D}
_OBJECT_KEYS = ("name", "tags", "position", "rotation", "scale", "parent", "collider", "material", "script")


def _schemas(*records: type[Record]) -> dict[str, Schema]:
    return {name: schema for record in records for name, schema in Nested(record).schema()["properties"].items()}


_SHAPE_FIELDS = _schemas(*_SHAPES.values())
_FIELDS = {
    **{name: schema for name, schema in _schemas(Cloth, SoftBody).items() if name != "enabled"},
    **{name: _SHAPE_FIELDS[name] for name in ("radius", "half_height", "vertices", "file")},
    "size": {
        "anyOf": [_schemas(record)["size"] for record in (Cube, Cloth)],
        "description": "A cube's [x, y, z], or a cloth's [x, z].",
    },
}


class NewSoftBody(Record):
    type: str = setting(Choice(*_SHAPES, "cloth", box="cube"), "The shape to deform, or cloth.", default="sphere")


class SoftSwitch(Existing):
    enabled: bool = setting(FLAG, "The switch. Off leaves the same shape at the same size, rigid.", default=True)


def soft_bodies_create(editor: Editor, arguments: NewSoftBody, keys: Keys) -> str:
    """Adds a soft body, or a cloth hung from pinned vertices. A cube is a solid lattice, tuned with volume_compliance;
    other shapes are shells that pressure holds up. Each vertex weighs 1 kg, so the default sphere weighs 162 kg and
    needs impulses in the hundreds. A step costs vertices times solver_iterations."""
    changes = _sorted_into_components(keys, arguments.type)
    if arguments.type != "cloth":
        changes["shape"] = {"type": arguments.type, **changes.get("shape", {})}
    return editor.add(changes if changes.get("id") else {"name": f"soft {arguments.type}", **changes})


def soft_bodies_update(editor: Editor, arguments: SoftSwitch, keys: Keys) -> str:
    """Changes a soft body or a cloth, or turns the soft-body switch of any shape on or off. Turning it on makes the
    object dynamic and clears trigger and compound. The size is the shape's own. null restores a field's default."""
    parts = editor.components(arguments.id)
    if "cloth" not in parts and "shape" not in parts:
        raise JostleError(f'"{arguments.id}" has no shape to deform. Give it one with scene_objects_update.')
    if "cloth" in parts and not arguments.enabled:
        raise FieldError("cloth has no rigid form to switch to. Delete the object instead.", "enabled")
    changes = _sorted_into_components(keys, "cloth" if "cloth" in parts else parts["shape"].type)
    if "cloth" not in parts and "enabled" in vars(arguments):
        changes["soft_body"]["enabled"] = arguments.enabled
    editor.change(arguments.id, changes)
    return arguments.id


def _sorted_into_components(keys: Keys, kind: str) -> Keys:
    homes: dict[str, type[Record]] = (
        {"cloth": Cloth} if kind == "cloth" else {"shape": SHAPES[kind], "soft_body": SoftBody}
    )
    changes: Keys = {key: value for key, value in keys.items() if key in ("id", *_OBJECT_KEYS)}
    for name, value in keys.items():
        home = next((key for key, record in homes.items() if name in record.fields), None)
        if home is not None:
            changes.setdefault(home, {})[name] = value
        elif name not in changes and value is not None:
            known = ", ".join(name for record in homes.values() for name in record.fields if name in _FIELDS)
            raise FieldError(f"does not apply to a {kind}. Use any of: {known}.", name)
    changes.setdefault("cloth" if kind == "cloth" else "soft_body", {})
    return changes


def _make_soft(editor: Editor, id: str, asked: Keys) -> Keys:
    """What the switch overrides is cleared in the file. Asking for it in the same call is refused."""
    parts = editor.components(id) if asked.keys() & {"soft_body", "cloth", "shape", "body", "collider"} else {}
    if "cloth" not in parts and not ("soft_body" in parts and parts["soft_body"].enabled):
        return {}

    def given(key: str, field: str) -> bool:
        return isinstance(table := asked.get(key), Mapping) and fold(field) in map(fold, table)

    if getattr(parts.get("shape"), "collision", None) == "none":
        raise JostleError(f'"{id}": a soft body cannot be visual only. Turn one of the two off.')
    changes: Keys = {}
    for field in ("trigger", "compound"):
        if getattr(parts.get("collider"), field, False):
            if given("collider", field):
                raise JostleError(f'"{id}": a soft body cannot be a {field}. Turn one of the two off.')
            changes.setdefault("collider", {})[field] = False
    if "body" in parts and parts["body"].motion != "dynamic":
        if given("body", "motion"):
            raise JostleError(f'"{id}": a soft body is always dynamic. Turn the soft body off first.')
        changes["body"] = {"motion": "dynamic"}
    elif "cloth" not in parts:
        changes["body"] = {}
    return changes


RULES = (_make_soft,)
TOOLS = (
    EditTool(soft_bodies_create, NewSoftBody, ("id", *_OBJECT_KEYS), _FIELDS),
    EditTool(soft_bodies_update, SoftSwitch, _OBJECT_KEYS, _FIELDS),
)
