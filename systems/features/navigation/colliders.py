"""Follows the static colliders, and gives snapshots of them that never change."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jostle.components.spatial import ORIGIN, Pose
from jostle.systems.base import vectors
from jostle.systems.base.arrays import NO_SLOTS, Array, Mask, Slots
from jostle.systems.geometry.placed import Form, Placed
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.system import Physics


class Piece(NamedTuple):
    """One part of a collider. It equals the same part after its solid is rebuilt, so a tile map changes by tiles."""

    form: Form
    pose: Pose
    offset: Pose
    layer: int
    one_way: bool

    def placed(self) -> Placed[Form]:
        return Placed(self.form, self.pose if self.offset is ORIGIN else vectors.compose(self.pose, self.offset))


class Snapshot(NamedTuple):
    """A row for each piece."""

    pieces: NDArray[Any]
    boxes: Array
    """The lower corner, then the upper."""
    layers: Slots
    owners: Slots
    serials: Slots

    def changes_since(self, old: "Snapshot") -> Array:
        """The box of each piece that came or went."""
        found: dict[Piece, list[float]] = {}
        for one, other in ((self, old), (old, self)):
            rows = ~np.isin(one.serials, other.serials)
            for piece, box in dict(zip(one.pieces[rows], one.boxes[rows].tolist(), strict=True)).items():
                if found.pop(piece, None) is None:
                    found[piece] = box
        return np.reshape(sorted(found.values()), (-1, 6))


class StaticColliders:
    def __init__(self, physics: Physics) -> None:
        self._solids, self._state = physics.solids, physics.world.state
        self._static: Mask = self._state.column(self, "_static", dtype=bool, reset=False)
        self._replaced: set[int] = set()
        self._seen = self._serial = 0
        self._latest = Snapshot(np.zeros(0, object), np.zeros((0, 6)), NO_SLOTS, NO_SLOTS, NO_SLOTS)
        for solid in physics.solids.of.values():
            self._solid_changed(None, solid)
        physics.solids.listeners.append(self._solid_changed)

    def snapshot(self) -> Snapshot:
        """The same one, for as long as nothing changes."""
        self._solids.refresh()
        state = self._state
        if state.clock != self._seen:
            self._replaced.update(np.flatnonzero(self._static & (state.moved_at > self._seen)).tolist())
            self._seen = state.clock
        if self._replaced:
            self._update(sorted(self._replaced))
            self._replaced.clear()
        return self._latest

    def _update(self, slots: list[int]) -> None:
        old = self._latest
        stale = np.flatnonzero(np.isin(old.owners, slots))
        gone = dict(zip(zip(old.owners[stale].tolist(), old.pieces[stale], strict=True), stale.tolist(), strict=True))
        new = [
            (slot, piece)
            for slot in slots
            if self._static[slot]
            for piece in _pieces_of(self._solids.by_slot[slot])
            if gone.pop((slot, piece), None) is None
        ]
        if not (new or gone):
            return
        added = (
            np.fromiter((piece for _, piece in new), object, len(new)),
            np.reshape([piece.placed().bounds() for _, piece in new], (-1, 6)),
            np.array([piece.layer for _, piece in new], np.intp),
            np.array([slot for slot, _ in new], np.intp),
            np.arange(self._serial, self._serial + len(new)),
        )
        self._serial += len(new)
        dropped = list(gone.values())
        self._latest = Snapshot(
            *(np.concatenate([np.delete(a, dropped, axis=0), b]) for a, b in zip(old, added, strict=True))
        )

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        if solid := new or old:
            static = new is not None and new.role == "rigid" and new.motion == "static" and new.mask != 0
            if static or self._static[solid.slot]:
                self._replaced.add(solid.slot)
            self._static[solid.slot] = static


def _pieces_of(solid: Solid) -> dict[Piece, None]:
    pose = solid.node.pose
    return {Piece(part.form, pose, part.offset, solid.category, solid.one_way): None for part in solid.parts}
