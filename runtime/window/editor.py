"""The inspector's edits: each reaches the running game at once, and the scene file when it is saved."""

import dataclasses
import reprlib
from contextlib import suppress
from typing import Any

from jostle.components import Body, Collider, CollisionGroup, JostleError
from jostle.components.schema.field_types import read_within
from jostle.components.schema.fields import Field, Record
from jostle.runtime.replay.runner import Runner
from jostle.runtime.scenes.editing import SceneFile
from jostle.systems.physics.system import Physics
from jostle.systems.world.access import find_component, get_field
from jostle.systems.world.app import App
from jostle.systems.world.node import Node
from jostle.systems.world.view_hints import ViewHint

_SURFACE_FIELDS = ("friction", "restitution")
_VELOCITIES = ("velocity", "angular_velocity")
_SIMULATED = {("transform", "position"), ("transform", "rotation"), *(("body", name) for name in _VELOCITIES)}


def sections_of(node: Node, app: App) -> dict[str, tuple[Any, dict[str, Field]]]:
    """The components to show, each with the fields that mean something for this object.

    A component that the object lacks, but whose defaults apply to it, is shown with those.
    """
    solids, drawn = app[Physics].solids, {"shape", *(hint.key for hint in app.all(ViewHint) if hint.half_size)}
    solid = solids.get(node) if node.active else solids.if_enabled(node)
    sections = {}
    for key, declared in node.world.catalog.declared.items():
        component = find_component(node, key)
        if component is None and key == "body" and solid and solid.role == "rigid":
            component = Body(motion=solid.motion)
        elif component is None and (
            (key == "material" and node.components.keys() & drawn)
            or (key == "collider" and (solid or "shape" in node.components))
        ):
            component = declared()
        if component is None:
            continue
        fields = dict(component.fields if isinstance(component, Record) else declared.fields)
        if isinstance(component, Body) and not (solid and solid.dynamic):
            moves = component.motion != "static" and solids.role(node.components) not in ("soft", "capsule")
            fields = {name: fields[name] for name in ("motion", *(_VELOCITIES if moves else ()))}
        elif isinstance(component, Body) and any(rules.mass(node) for rules in solids.rules_of(node.components)):
            del fields["mass"]
        elif isinstance(component, Collider) and (solid is None or solid.role == "trigger"):
            fields = {name: field for name, field in fields.items() if name not in _SURFACE_FIELDS}
        sections[key] = (component, fields)
    return sections


def state_of(node: Node) -> dict[str, dict[str, str]]:
    """The object's state components as text, by type and field, less their caches."""
    return {
        kind.__name__: {f.name: reprlib.repr(getattr(state, f.name)) for f in dataclasses.fields(state) if f.compare}
        for kind, state in node.held.items()
        if dataclasses.is_dataclass(state)
        and not isinstance(state, Record)
        and kind not in node.world.catalog.declared.values()
    }


class Editor:
    """Values are in the form that a scene file holds. A refused edit raises JostleError and changes nothing."""

    def __init__(self, game: Runner) -> None:
        self._game = game
        self._simulation, self._file = game.simulation, game.simulation.scene.file
        self._fields: dict[tuple[str, str, str], Any] = {}
        self._settings: dict[tuple[str, str], Any] = {}
        self._groups: list[dict[str, Any]] | None = None

    @property
    def unsaved(self) -> int:
        return len(self._fields) + len(self._settings) + (self._groups is not None)

    def groups(self) -> list[dict[str, Any]]:
        if self._groups is not None:
            return self._groups
        return [_table_of(group) for group in self._game.simulation.scene.groups]

    def set_field(self, node: Node, component: str, field: str, value: Any) -> None:
        authored = self._authored(node, component, field, value) if (component, field) in _SIMULATED else value
        solid = self._game.simulation.physics.solids.get(node)
        inherited = solid.motion if component == "body" and "body" not in node.components and solid else None
        self._game.perform(node.id, "set", component, field, value)
        if inherited and field != "motion":
            self.set_field(node, "body", "motion", inherited)
        if (component, field) == ("shape", "type"):
            self._fields = {key: held for key, held in self._fields.items() if key[:2] != (node.id, "shape")}
        self._fields.pop((node.id, component, field), None)
        self._fields[node.id, component, field] = authored

    def set_setting(self, table: str, field: str, value: Any) -> None:
        if table == "physics":
            self._game.perform(None, "physics", field, value)
        elif table != "window":
            self._game.perform(None, "setting", table, field, value)
        else:
            setattr(self._game.simulation.scene.window, field, value)
            self._game.simulation.adopt(self._game.simulation.scene)
        for key in [key for key in self._settings if key[0] == table and key[1].startswith(f"{field}.")]:
            del self._settings[key]
        self._settings[table, field] = value

    def set_groups(self, tables: list[dict[str, Any]]) -> None:
        self._game.perform(None, "groups", tables)
        self._groups = tables

    def reapply(self) -> None:
        """A restart or a reload builds the game from its file again. Unsaved edits are made again."""
        simulation = self._game.simulation
        if simulation is self._simulation:
            return
        self._simulation = simulation
        if simulation.scene.file != self._file:
            self._file = simulation.scene.file
            self._forget()
        edits: list[tuple[Any, ...]] = [
            (id, "set", component, field, value)
            for (id, component, field), value in self._fields.items()
            if (component, field) not in _SIMULATED or simulation.world.time <= 4 * simulation.world.dt
        ]
        edits += [(None, *key, value) for key, value in self._settings.items() if key[0] == "physics"]
        tables = simulation.scene.settings
        edits += [(None, "setting", *key, value) for key, value in self._settings.items() if key[0] in tables]
        for edit in edits if self._groups is None else [*edits, (None, "groups", self._groups)]:
            # The file may have lost the object meanwhile.
            with suppress(JostleError):
                self._game.perform(*edit)

    def save(self) -> str:
        """Returns what to tell the user."""
        file = SceneFile(self._game.simulation.scene)
        skipped = list(dict.fromkeys(id for id, _, _ in self._fields if not file.has(id)))
        with file.together():
            for (id, component, field), value in self._fields.items():
                if id not in skipped:
                    file.set_field(id, component, field, value)
            for (table, field), value in self._settings.items():
                file.set_setting(table, field, value)
            if self._groups is not None:
                file.set_groups(self._groups)
        file.save()
        self._forget()
        left_out = f" Not in the file, so left out: {', '.join(skipped[:5])}." if skipped else ""
        return f"Saved {self._file}.{left_out}"

    def _forget(self) -> None:
        self._fields, self._settings, self._groups = {}, {}, None

    def _authored(self, node: Node, component: str, field: str, value: Any) -> Any:
        """The file's value with only the changed parts replaced: the rest of `value` is where physics put it."""
        now, kind = get_field(node, component, field)
        if kind is None or len(value) != 3:
            return value
        read_within(kind, value, component, field)
        before = self._fields.get((node.id, component, field))
        if before is None:
            blueprint = next((b for b in self._game.simulation.scene.objects if b.identity.id == node.id), None)
            parts = [blueprint.transform, *blueprint.components] if blueprint else []
            record = next((part for part in parts if getattr(part, "key", "") == component), Body())
            before = kind.write(getattr(record, field)) if hasattr(record, field) else value
        shown = kind.write(now) if now is not None else before
        return [old if abs(new - live) < 1e-9 else new for old, new, live in zip(before, value, shown, strict=True)]


def _table_of(group: CollisionGroup) -> dict[str, Any]:
    return {name: field.kind.write(getattr(group, name)) for name, field in group.fields.items()}
