"""Keeps Lua's copy of the solids current, so that most of a script's queries never leave Lua. See proxies.lua.

A static solid is fixed until it first moves, and each of its parts is listed by its own box. A moving one is listed by
the ball that holds it. When many move, their poses cross as one block, and only those that change cells are named.
"""

from collections.abc import Callable
from functools import lru_cache
from struct import Struct
from typing import Any

import numpy as np

from jostle.components.spatial import ORIGIN, ZERO
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.geometry.convex import Ball, Box, Capsule, Cylinder
from jostle.systems.geometry.placed import Form, Placed
from jostle.systems.physics.broadphase import local_box
from jostle.systems.physics.queries.narrow_phase import ball_touches_form, cast_at_form, shape_touches
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.system import Physics

_MOST_PROXIES = 40_000
"""They take about a kilobyte each of the scripts' memory. Past this, Python answers."""
_MOST_MOVING_PARTS = 8
_CELL = 7.3
"""A cell's width, in half widths of the usual solid. A round number would put whole rows of tiles on its borders."""
_SHIFT = np.array((0.5, 0.125, 0.5))
_FEW = 16
_KINDS: dict[type, int] = {Ball: 0, Box: 1, Capsule: 2, Cylinder: 3}
_PART, _WHOLE = 4, 5
_FIXED, _SOFT = -1.0, -2.0
_SOLID, _SHAPE, _NUMBER, _POSE = Struct("7q8d"), Struct("10d"), Struct("q"), Struct("7d")


class Proxies:
    def __init__(self, physics: Physics, enter: Callable[..., Any]) -> None:
        self._physics, self._solids, self._state, self._enter = physics, physics.solids, physics.world.state, enter
        self._reaches: Array = self._state.column(self, "_reaches", reset=False)
        """Of a moving solid. Otherwise `_FIXED`, `_SOFT`, or 0 where Lua has none."""
        self._places: Array = self._state.column(self, "_places", 7, reset=False)
        """The pose of a fixed solid, or the lowest and highest cells of a moving one."""
        self._changed: dict[int, Solid | None] = dict(self._solids.by_slot)
        self._mobile: set[int] = set()
        """The entities of the static solids that have moved."""
        self._parts = sum(len(solid.parts) for solid in self._solids.of.values())
        self._cell, self._until_resize, self._seen = 0.0, 0, self._state.clock
        self._solids.listeners.append(self._solid_changed)

    def update_proxies(self) -> tuple[bool, bool]:
        """Whether Lua may answer queries, and whether the debug view wants to see them."""
        self._solids.refresh()
        usable = self._parts <= _MOST_PROXIES
        if usable and (self._changed or self._seen != self._state.clock or not self._cell):
            self._send()
        elif not usable and self._cell:
            self._enter(b"mirror_solids", 1.0, b"", b"", b"")
            self._cell = self._until_resize = 0
        return usable, self._physics.queries.traces is not None

    # The tests that Lua leaves to Python, each in the part's own frame.

    def cast_at_part(self, slot: int, part: int, radius: float, *ray: float) -> tuple[float, ...]:
        form, (x, y, z, dx, dy, dz) = self._solids.by_slot[slot].parts[part].form, ray
        hit = cast_at_form(form, (x, y, z), (dx, dy, dz), radius, self._physics.queries.index)
        return (hit[0], *hit[1]) if hit else ()

    def ball_touches_part(self, slot: int, part: int, radius: float, x: float, y: float, z: float) -> bool:
        form = self._solids.by_slot[slot].parts[part].form
        return ball_touches_form(form, (x, y, z), radius, self._physics.queries.index)

    def box_touches_part(self, slot: int, part: int, x: float, y: float, z: float, *pose: Any) -> bool:
        """The pose is the part's, from the box."""
        placed = Placed(self._solids.by_slot[slot].parts[part].form, pose)
        return shape_touches(placed, Placed(Box((x, y, z)), ORIGIN))

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        if old is new:
            return
        self._parts += (len(new.parts) if new else 0) - (len(old.parts) if old else 0)
        self._until_resize -= 1
        if new:
            self._changed[new.slot] = new
        elif old:
            self._changed[old.slot] = None
            self._mobile.discard(old.node.entity)

    def _send(self) -> None:
        state, changed, seen = self._state, self._changed, self._seen
        cell = self._resize() if self._until_resize <= 0 else None
        slots, self._seen = state.since(state.moved_at, seen), state.clock
        if changed:
            self._reaches[list(changed)] = 0
        reaches = self._reaches[slots]
        for slot in slots[reaches < 0].tolist():
            if self._reaches[slot] == _SOFT or state.pose[slot].tolist() != self._places[slot].tolist():
                solid = changed[slot] = self._solids.by_slot[slot]
                self._mobile.add(solid.node.entity)
        slots, poses = slots[reaches > 0], None
        # Copying a pose costs about a fiftieth of naming one.
        if len(slots) > _FEW + state.count // 50:
            slots, poses = self._changing_cells(slots, seen), state.pose[: state.count].tobytes()
        else:
            self._places[slots] = np.nan
        moves = np.concatenate([slots[:, None], state.pose.take(slots, axis=0)], axis=1)
        solids = b"".join([self._row(slot, solid) for slot, solid in changed.items()])
        changed.clear()
        self._enter(b"mirror_solids", cell, poses, solids, moves.tobytes())

    def _changing_cells(self, slots: Slots, seen: int) -> Slots:
        """Also those that were put somewhere, since Lua may have followed a script's write by itself."""
        positions, reaches = self._state.pose.take(slots, axis=0)[:, :3], self._reaches[slots][:, None]
        cells = np.zeros((len(slots), 7))
        cells[:, :3] = np.floor((positions - reaches) / self._cell + _SHIFT)
        cells[:, 3:6] = np.floor((positions + reaches) / self._cell + _SHIFT)
        differ = (cells != self._places.take(slots, axis=0)).any(axis=1) | (self._state.placed_at[slots] > seen)
        self._places[slots[differ]] = cells[differ]
        named: Slots = slots[differ]
        return named

    def _resize(self) -> float | None:
        """A new width for the cells, if the solids have come to need one. Lua then lists everything again."""
        solids = list(self._solids.of.values())
        self._until_resize, moving = len(solids) + _FEW, [solid for solid in solids if solid.motion != "static"]
        cell = _CELL * min(map(_usual_half_width, (solids, moving) if len(moving) >= _FEW else (solids,)))
        if self._cell / 2 <= cell <= 2 * self._cell:
            return None
        self._cell, self._reaches[:] = cell, 0
        self._changed.update(self._solids.by_slot)
        return cell

    def _row(self, slot: int, solid: Solid | None) -> bytes:
        if solid is None:
            return _SOLID.pack(slot, 0, 0, 0, 0, 0, 0, 0, *ORIGIN)
        node, parts, pose = solid.node, solid.parts, solid.node.pose
        fixed = solid.motion == "static" and node.entity not in self._mobile
        if solid.role == "soft" or (not fixed and len(parts) > _MOST_MOVING_PARTS):
            shapes = [(*_shape(_WHOLE, *local_box(solid)), ORIGIN, 0)]
        else:
            shapes = [(*_shape_of(part.form), part.offset, part.shape_number) for part in parts]
        if fixed or solid.role == "soft":
            reach, self._places[slot] = _SOFT if solid.role == "soft" else _FIXED, pose
        else:
            reach = max(own + vectors.length(offset[:3]) for _, own, offset, _ in shapes)
            self._places[slot] = np.nan
        self._reaches[slot] = reach
        facts = node.entity, solid.owner.entity if solid.owner else -1, solid.category, solid.mask
        rows = (_NUMBER.pack(number) + shape + _POSE.pack(*offset) for shape, _, offset, number in shapes)
        return _SOLID.pack(slot, len(shapes), *facts, solid.role == "trigger", reach, *pose) + b"".join(rows)


def _usual_half_width(solids: list[Solid]) -> float:
    sample = solids[:: len(solids) // 50 + 1]
    forms = [part.form for solid in sample for part in solid.parts[:: len(solid.parts) // 8 + 1]]
    halves = sorted(max(form.half) + form.radius for form in forms) or [1.0]
    return halves[(len(halves) - 1) // 2] or 1.0


@lru_cache(maxsize=256)
def _primitive(form: Form) -> tuple[bytes, float]:
    return _shape(_KINDS[type(form)], *ZERO, *form.half, form.radius)


def _shape_of(form: Form) -> tuple[bytes, float]:
    return _primitive(form) if type(form) in _KINDS else _shape(_PART, *form.centre, *form.half, form.radius)


def _shape(kind: int, *box: float) -> tuple[bytes, float]:
    """From a box as `local_box` gives it: the row, and the radius of a ball about the origin that holds it."""
    reach = vectors.length(box[:3]) + vectors.length(box[3:6]) + box[6]
    # More than a sweep's tolerance and any rounding.
    margin = 4e-6 + 1e-9 * reach
    return _SHAPE.pack(kind, *box, reach + margin, margin), reach + margin
