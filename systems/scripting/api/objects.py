"""An object's identity, life and data."""

from typing import Annotated, Any

from jostle.components import FieldError, JostleError, Vec3
from jostle.components.schema.field_types import DATA, NAME, ROTATION, Kind, ListOf, Vector
from jostle.systems.base.values import Quaternion
from jostle.systems.scripting.functions import Library
from jostle.systems.scripting.marshalling import InLua
from jostle.systems.scripting.system import Scripting
from jostle.systems.world import access
from jostle.systems.world.node import Node
from jostle.systems.world.world import World

identity, life, fields = Library(section="Identity"), Library(section="Life"), Library(section="Data")
Name = Annotated[str, NAME]
_UNCHECKED = InLua(check="$value")
"""For an argument that the function's own Lua copies."""


@identity.using(property=True, when_destroyed=True, in_lua="return self.id")
def get_id(node: Node, /) -> str:
    """Works on a destroyed object too."""
    return node.id


@identity.using(property=True, cached=True)
def get_name(node: Node, /) -> str:
    """Names need not be unique."""
    return node.name


@identity.using(in_lua="return objects.recall(self, host.tags)[$tag] == true")
def has_tag(node: Node, /, tag: str) -> bool:
    """Whether its `tags` hold this one."""
    return tag in node.identity.tags


@identity.using(property=True, when_destroyed=True, in_lua="return self.alive")
def is_valid(node: Node, /) -> bool:
    """False once the object has left the game."""
    return node.alive


@identity.using(python=None, query=True)
def get_object_by_name(world: World, /, name: str) -> Node | None:
    """One object of that name."""
    return world.named(name)


@identity.using(python=None, in_lua="return game_object.tagged(binding, $tag)")
def get_objects_by_tag(world: World, /, tag: str) -> list[Node]:
    """Oldest first."""
    return world.tagged(tag)


@identity.using(property=True, cached=True)
def get_parent(node: Node, /) -> Node | None:
    """Nil at the top of the hierarchy."""
    return node.parent


@identity.using(property=True, labels=("", "second argument"))
def set_parent(world: World, node: Node, /, parent: Node | None, keep_world_pose: bool = True) -> None:
    """Nil detaches it. It stays where it is, unless `keepWorldPose` is false."""
    world.hierarchy.set_parent(node, parent, keep_world=keep_world_pose)


@identity.using(property=True, cached=True)
def get_children(node: Node, /) -> list[Node]:
    """Its direct children."""
    return list(node.children)


@life.using(when_destroyed=True)
def destroy(node: Node, /) -> None:
    """At the end of the step, with its children. Safe anywhere, and twice."""
    node.world.destroy(node)


@life.using(property=True, python="enabled", cached=True)
def is_enabled(node: Node, /) -> bool:
    """Its own switch, whatever its parent's is."""
    return node.identity.enabled


@life.property
def set_enabled(node: Node, /, enabled: bool) -> None:
    """A disabled object is out of physics, queries, drawing and `update`."""
    node.identity.enabled = enabled


def _typed(value: Any, kind: Kind | None) -> Any:
    """Marks the field's vectors and quaternions, which Lua has types for."""
    kind = kind and kind.form_of(value)
    if value is not None and isinstance(kind, ListOf) and isinstance(kind.kind, Vector):
        return [_typed(entry, kind.kind) for entry in value]
    if value is not None and ((isinstance(kind, Vector) and len(kind.axes) == 3) or kind is ROTATION):
        return (Quaternion if kind is ROTATION else Vec3)(*value)
    return value


@fields.using(
    labels=("component",),
    in_lua="local known = fields.get(self, $component, $field) if known ~= nil then return known end $call",
)
def get(
    node: Node, /, component: Name, field: Name
) -> Annotated[Any, InLua(encode="to_lua(_typed(*{0}))", give="{0}[0]")]:
    """Any field of a scene, such as `get("joint", "motor.velocity")`. Nil if the scene gives it no such component,
    even a `collider`, and where `"auto"`, `"none"` or `"all"` stands for no value."""
    return access.get_field(node, component, field)


@fields.using(
    labels=("component",),
    in_lua="""if fields.set(self, $component, $field, $value) then return end
    local bytes
    $value, bytes = data.export_sized("set", $value)
    $call
    local blank = type($value) == "string" and "" or {}
    objects.note_stored(self, $component .. "." .. $field, bytes, function(entity)
      binding(entity, $component, $field, blank)
    end)""",
)
def set(node: Node, /, component: Name, field: Name, value: Annotated[Any, _UNCHECKED]) -> None:
    """Checked as in a scene. Adds the component if it is absent, so a `body` field makes a static shape dynamic."""
    try:
        access.set_field(node, component, field, value)
    except FieldError as error:
        if value is not None or not error.problem.startswith("is not a known") or error.problem.endswith("?"):
            raise
        raise JostleError(
            f'set needs a component, a field and a value, but got only "{component}" and "{field}". '
            'Give all three, as in set("text", "value", "Hello").'
        ) from None


@fields.using(
    python=None,
    in_lua="""local bytes
    $fields, bytes = data.export_sized("addComponent", $fields or {})
    $call
    objects.note_stored(self, $component, bytes, function(entity) host.remove_component(entity, $component) end)""",
)
def add_component(
    node: Node, /, component: str, fields: Annotated[Any, _UNCHECKED, InLua(annotation="table")] = None
) -> None:
    """Takes the table that a scene would hold. Replaces one that is there."""
    access.add_component(node, component, fields)


@fields.using(python=None, in_lua="$call objects.note_stored(self, $component, 0)")
def remove_component(node: Node, /, component: str) -> None:
    """Does nothing if it is absent."""
    access.remove_component(node, component)


@fields.using(in_lua='messages.post(self, $name, data.copy("send", $data), context.script.object.id)')
def send(scripts: Scripting, node: Node, /, name: Name, data: Annotated[Any, DATA, _UNCHECKED] = None) -> None:
    """Its scripts get a copy of `data` in `onMessage`, in the next step."""
    scripts.send(node, name, data)
