"""Keeps Lua's copies of objects current, and takes in its writes in bulk.

Lua asks once for what it reads. Poses and velocities are then sent as they change. What follows from an object's
components is dropped when they change, and asked for again.
"""

from array import array
from collections.abc import Callable
from struct import iter_unpack
from typing import Any

import numpy as np

from jostle.components.schema.field_types import Color, Flag, Number, Vector, bare
from jostle.components.schema.fields import Component, Record
from jostle.components.text import Caption
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.physics.motion import KinematicVelocity
from jostle.systems.physics.system import Physics
from jostle.systems.world.node import Node

_WIDTHS = {Caption: -1, Flag: 0, Number: 1, Vector: 3, Color: 3}
_MASS = "body", "mass"
_ROTATION = 0
_FEW_BYTES = 256


class Mirror:
    def __init__(self, physics: Physics, enter: Callable[..., Any]) -> None:
        self._physics, self._world, self._state, self._enter = physics, physics.world, physics.world.state, enter
        world, state = self._world, self._state
        self._posed: Array = state.column(self, "_posed")
        """By slot: the entity whose pose Lua holds, or 0."""
        self._moving: Array = state.column(self, "_moving")
        """The same for velocities."""
        self._awake: Mask = state.column(self, "_awake", dtype=bool)
        """As Lua has it."""
        self._held: dict[Node, None] = {}
        """The objects of which Lua holds anything."""
        self._fields: list[tuple[type[Component], str, int]] = []
        self._any_moving = False
        self.seen = state.clock
        # Nothing that Lua copies follows from these but their own fields, and no query reads them.
        looks = [key for key, declared in world.catalog.declared.items() if declared.looks_only]
        inherited = [key for key in (*world.catalog.declared, "parent") if key not in (*looks, "script")]
        self._inherited, self._reshaped = world.watch(*inherited, numbers=False), world.watch("children", "wake")
        self._retagged = world.watch("tags")
        self.edited = world.watch(*inherited, "children", "wake", "tags", "scale", "cache", *looks)
        self._inherited.clear()
        self.edited.clear()

    # What Lua asks for.

    def follow_pose(self, entity: int) -> tuple[Any, ...]:
        """The parent, whether it moves freely of that, and its pose: in the world if so, and otherwise local."""
        node = self.hold(entity)
        self._posed[node.slot] = entity
        if node.parent is None:
            return None, False, *node.pose
        self._world.settle()
        free = bool(self._state.free_moving[node.slot])
        return node.parent.entity, free, *(node.pose if free else self._state.local[node.slot].tolist())

    def follow_velocity(self, entity: int) -> tuple[Any, ...]:
        node, motions = self.hold(entity), self._physics.motions
        motions.settle()
        solid = self._physics.solids.get(node)
        facts: tuple[Any, ...] = ()
        if solid and solid.dynamic:
            facts = (
                True,
                sum(1 << axis for axis, free in enumerate(solid.freedom.moves + solid.freedom.turns) if not free),
                bool(solid.factors),
            )
        if not facts and not (node.active and motions.is_kinematic(node)):
            return ()
        self._moving[node.slot], self._any_moving = entity, True
        return self._velocity_rows(np.array([node.slot])), *facts

    def describe_field(self, component: bytes, field: bytes) -> tuple[Any, ...]:
        """Its number, width and range, whether the range is all that there is to check, and is a mass."""
        world, key, name = self._world, component.decode("latin-1"), field.decode("latin-1")
        declared = world.catalog.declared.get(key)
        if not (declared and declared.is_built_in() and name in declared.fields) or name in declared.live_fields:
            return ()
        kind: Any = bare(declared.fields[name].kind)
        width = _WIDTHS.get(type(kind))
        if width is None or (width > 1 and len(kind.axes) != width) or key == "script":
            return ()
        if (declared, name, width) not in self._fields:
            self._fields.append((declared, name, width))
        part = kind.part if width > 1 else kind if width > 0 else Number()
        combines = key in declared.combining or declared.excludes
        checked = key in world.checks or combines or declared.validate is not Record.validate
        writable = declared.looks_only and not checked
        return (
            self._fields.index((declared, name, width)),
            width,
            part.low,
            part.high,
            writable or name in declared.looks or name in declared.numbers,
            (key, name) == _MASS,
        )

    def read_field(self, entity: int, number: int) -> tuple[Any, ...]:
        declared, name, width = self._fields[number]
        component = self._world.by_entity[entity].get(declared)
        value = getattr(component, name, None) if width >= 0 else None
        return component is not None, *(value if isinstance(value, tuple) else [value])

    def hold(self, entity: int) -> Node:
        node = self._world.by_entity[entity]
        self._held[node] = None
        return node

    def forget(self, node: Node) -> None:
        self._held.pop(node, None)

    # What Lua is told.

    def update(self) -> None:
        if self.edited:
            self._drop_edited()
        state, seen = self._state, self.seen
        self.seen = state.clock
        if not self._held or (seen == state.clock and not self._any_moving):
            return
        moved = state.moved_at[: state.count] > seen
        if seen != state.clock and len(slots := np.logical_and(moved, self._posed[: state.count]).nonzero()[0]):
            rows = np.empty((len(slots), 8))
            rows[:, 0], rows[:, 1:] = self._posed[slots], state.pose.take(slots, axis=0)
            following = ((state.parent[slots] >= 0) & ~state.free_moving[slots]).nonzero()[0]
            if len(following):
                rows[following, 1:] = state.local[slots[following]]
            self._enter(b"mirror_poses", rows.tobytes())
        if self._any_moving:
            # Falling asleep leaves no stamp.
            moved |= self._awake[: state.count] != state.awake[: state.count]
            if len(slots := np.logical_and(moved, self._moving[: state.count]).nonzero()[0]):
                self._enter(b"mirror_velocities", self._velocity_rows(slots))

    def _velocity_rows(self, slots: Slots) -> bytes:
        state, rows = self._state, np.zeros((len(slots), 9))
        rows[:, 7] = self._awake[slots] = state.awake[slots]
        rows[:, 0], rows[:, 1:7] = self._moving[slots], state.velocity.take(slots, axis=0)
        for index in (~state.free_moving[slots]).nonzero()[0].tolist():
            if kept := self._world.node_at(slots[index]).get_state(KinematicVelocity):
                rows[index, 1:7] = kept.velocity
            else:
                rows[index, 8] = 1
        return rows.tobytes()

    def _drop_edited(self) -> None:
        """What a solid is follows from its ancestors and its descendants, so their edits count as its own."""
        inherited, reshaped = self._inherited.drain(), self._reshaped.drain()
        whole = _with_ancestors([*inherited, *reshaped])
        below = set(inherited)
        for node in inherited:
            inherited.extend(new := [child for child in node.children if child not in below])
            below.update(new)
        whole.update(dict.fromkeys(inherited))
        dropped = array("q")
        for node in (whole | _with_ancestors(self.edited.drain())).keys() & self._held.keys():
            dropped.extend((node.entity, node in whole))
            if node in whole and node.alive:
                self._posed[node.slot] = self._moving[node.slot] = 0
                del self._held[node]
        if dropped:
            self._enter(b"drop_copies", dropped.tobytes())
        if self._retagged.drain():
            self._enter(b"drop_tag_lists")

    # What Lua has written. It knows that already, so none of it is sent back.

    def write_poses(self, positions: bytes, transforms: bytes) -> None:
        """A transform is a slot, which part it sets, how many positions came before it, and the value."""
        world, state, solids = self._world, self._state, self._physics.solids.of
        self._catch_up()
        if len(positions) + len(transforms) <= _FEW_BYTES and self._write_roots(positions, transforms):
            return
        moves, others = np.frombuffer(positions).reshape(-1, 4), np.frombuffer(transforms).reshape(-1, 7)
        move_slots, other_slots = moves[:, 0].astype(np.intp), others[:, 0].astype(np.intp)
        edits = {"position": (move_slots, moves[:, 1:])}
        if transforms:
            turns = others[:, 1] == _ROTATION
            edits["rotation"] = other_slots[turns], others[turns, 3:]
            edits["scale"] = other_slots[~turns], others[~turns, 3:6]
        if world.hierarchy.moves_freely(np.concatenate([move_slots, other_slots])).any():
            self._write_in_order(moves.tolist(), others.tolist())
        else:
            world.hierarchy.set_many(edits)
        self.seen = state.clock
        # Lua does not work out what a new scale does to a mass.
        for node in self.edited.drain() if self.edited else ():
            if node in solids or node.parent in solids or not node.active:
                self.edited[node] = None
        self._catch_up()

    def _write_roots(self, positions: bytes, transforms: bytes) -> bool:
        """For a script that moves its object and then looks around: numpy's fixed cost would be most of the query's."""
        state = self._state
        edits = [(int(slot), 0, value) for slot, *value in iter_unpack("4d", positions)]
        for slot, part, _, *value in iter_unpack("7d", transforms):
            if part != _ROTATION:
                return False
            edits.append((int(slot), 3, value))
        for slot, _, _ in edits:
            if state.has_children[slot] or state.parent[slot] >= 0:
                return False
        for slot, column, value in edits:
            state.pose[slot, column : column + len(value)] = value
            state.placed_at[slot] = state.touch(slot)
        self.seen = state.clock
        return True

    def _write_in_order(self, moves: list[list[float]], others: list[list[float]]) -> None:
        edits = [(index + 0.5, slot, "position", value) for index, (slot, *value) in enumerate(moves)]
        for slot, part, place, *value in others:
            edits.append((place, slot, "rotation", value) if part == _ROTATION else (place, slot, "scale", value[:3]))
        for _, slot, name, value in sorted(edits, key=lambda edit: edit[0]):
            self._world.hierarchy.write(self._world.node_at(int(slot)), name, tuple(value))

    def write_values(self, forces: bytes, velocities: bytes, fields: bytes, texts: Any) -> None:
        world, motions = self._world, self._physics.motions
        self._catch_up()
        if forces:
            rows = np.frombuffer(forces).reshape(-1, 7)
            motions.push_many(rows[:, 0].astype(np.intp), rows[:, 1:])
        if velocities:
            rows = np.frombuffer(velocities).reshape(-1, 7)
            motions.set_velocities(slots := rows[:, 0].astype(np.intp), rows[:, 1:])
            self._awake[slots] = self._state.awake[slots]
        words, reweighed = dict(texts.items()) if fields else {}, []
        for row, (slot, number, x, y, z, _, _) in enumerate(np.frombuffer(fields).reshape(-1, 7).tolist()):
            node, (declared, name, width) = world.node_at(int(slot)), self._fields[int(number)]
            values, value = node.held[declared].__dict__, (x, y, z) if width > 1 else x if width else x > 0
            if row in words:
                value = declared.fields[name].kind.read(words[row].decode("utf-8", "surrogateescape"))
            if values.get(name) != value:
                values[name] = value
                world.field_changed(node, node.held[declared], name)
                if (declared.key, name) == _MASS:
                    reweighed.append(node)
        self.edited.clear()
        self.seen = self._state.clock
        if reweighed:
            self._enter(b"drop_masses", array("q", [node.entity for node in _with_ancestors(reweighed)]).tobytes())

    def _catch_up(self) -> None:
        if self.edited or self.seen != self._state.clock:
            self.update()


def _with_ancestors(nodes: list[Node]) -> dict[Node, None]:
    found = dict.fromkeys(nodes)
    for node in nodes:
        above = node.parent
        while above is not None and above not in found:
            found[above], above = None, above.parent
    return found
