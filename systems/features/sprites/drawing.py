"""Turns all sprites into one batch of quads, with no loop over those that have not changed."""

import math
from collections.abc import Iterator
from typing import cast

import numpy as np

from jostle.components import Material, Sprite
from jostle.components.spatial import ONE
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.base.viewpoint import View
from jostle.systems.features.animation.system import Animations
from jostle.systems.features.sprites.batch import FACING, FILTER, ORDER, PARALLAX, REPEAT, Batch
from jostle.systems.features.sprites.frame_table import FrameTable
from jostle.systems.features.sprites.sheets import AnimatedSheet
from jostle.systems.features.sprites.system import Sprites
from jostle.systems.rendering import quads
from jostle.systems.rendering.instances import DEFAULT_MATERIAL, Instance, is_visible
from jostle.systems.rendering.interpolation import Interpolator
from jostle.systems.rendering.meshes import Floats32
from jostle.systems.rendering.plugin import RenderPlugin
from jostle.systems.rendering.quads import ACROSS, CORNER, TILING, UP, Quads
from jostle.systems.world.app import App
from jostle.systems.world.node import Node

_MOST_COPIES = 2000
"""Each way from the camera, for a repeating sprite that runs to the horizon."""


class SpriteDrawing(RenderPlugin):
    keys = (Sprite.key,)
    overrides = True

    def __init__(self, app: App, interpolator: Interpolator) -> None:
        super().__init__(app, interpolator)
        self._world, self._sprites, self._animations = app.world, app[Sprites], app[Animations]
        self._changed, self._table = app.world.watch(Sprite.key), FrameTable()
        app.world.watch(Material.key, into=self._changed)
        self._ages: Slots = app.world.state.column(self, "_ages", dtype=np.intp)
        """The entity of each object whose sprite is drawn, and otherwise 0."""
        self._values: Array = app.world.state.column(self, "_values", FILTER + 1, reset=False, transposed=True)
        self._most_entries, self._batch = 256, self._gathered()

    def close(self) -> None:
        self._world.unwatch(self._changed)

    def instances(self, node: Node) -> list[Instance] | None:
        sprite = node.get(Sprite)
        return [] if sprite and self._sprites.sheet_of(node, sprite) else None

    def quads(self, view: View, size: tuple[int, int]) -> Iterator[Quads]:
        self._refresh()
        if not len(slots := self._batch.slots):
            return
        batch, poses = self._batch, self.interpolator.poses.take(slots, axis=0).T
        if len(batch.animated):
            # A frame changes with a step, as a script sees it do.
            times = batch.starts + self._animations.times(slots[batch.animated])
            batch.show(batch.animated, self._table.frames_at(times))
        # Positions are made relative to the eye in double precision, or far from the origin they would jitter.
        places = poses[:3] - np.reshape(view.position, (3, 1))
        if batch.scrolls:
            places[:2] += quads.parallax_shift(view, batch.values[PARALLAX].T).T
        across, up, flat = _axes(poses[3:].astype(np.float32, order="C"), batch.values[FACING], view)
        texel = batch.texel * self._world.state.scale.take(slots, axis=0).T[:2].astype(np.float32)
        across *= texel[0]
        up *= texel[1]
        rows, (left, bottom, width, height) = batch.rows, batch.box
        corners = places + (across * left + up * bottom)
        rows[:, : UP.stop] = np.concatenate([corners, across * width, up * height], dtype=np.float32).T
        for index in batch.repeating:
            periods = self._table.columns(batch.frames[index : index + 1])[6:8, 0] * batch.values[REPEAT, index]
            plane = np.array([corners[:, index], across[:, index], up[:, index]])
            _repeat(rows[index], plane, periods, view, size)
        held = np.isin(slots, self.interpolator.held) if self.interpolator.held else None
        for which, in_front in [(slice(None), False)] if held is None else [(~held, False), (held, True)]:
            shown = rows[which], self._table.images, batch.values[ORDER][which], batch.ages[which]
            yield Quads(*shown, view.position, flat=flat, anchors=places.T[which], in_front=in_front)

    def _refresh(self) -> None:
        if rebuilt := len(self._table) > self._most_entries:
            # Dropping what is no longer used keeps a game that swaps images or animations from growing.
            self._table = FrameTable()
            self._changed.update(dict.fromkeys(node for node, _ in self._world.each(Sprite)))
        self._animations.refresh()
        for node in (changed := self._changed.drain()):
            if node.alive:
                sprite = node.get(Sprite)
                found = self._sprites.sheet_of(node, sprite) if sprite and is_visible(node) else None
                self._ages[node.slot] = node.entity if found else 0
                if found:
                    self._values[:, node.slot] = self._values_of(node, cast(Sprite, sprite), found)
        if changed or rebuilt:
            self._batch = self._gathered()
        if rebuilt:
            self._most_entries = 2 * len(self._table) + 256

    def _gathered(self) -> Batch:
        slots = self._ages[: self._world.state.count].nonzero()[0]
        # Oldest first, which leaves little for the renderer to sort.
        slots = slots[self._ages[slots].argsort(kind="stable")]
        values = self._values.take(slots, axis=1)
        return Batch(slots, self._ages[slots], values, self._table, self._sprites.pixels_per_unit)

    def _values_of(self, node: Node, sprite: Sprite, found: AnimatedSheet) -> tuple[float, ...]:
        shown, material = self._sprites.shown(node, sprite, found), node.get(Material) or DEFAULT_MATERIAL
        first, parallax, repeat = self._table.first_of(found.sheet), sprite.parallax, sprite.repeat
        return (
            *((first + shown, -1.0) if isinstance(shown, int) else (first, self._table.start_of(shown))),
            *(sprite.order, 2 if sprite.upright else sprite.billboard, *(sprite.size or (0.0, 0.0)), *sprite.pivot),
            *(-1.0 if sprite.flip_x else 1.0, -1.0 if sprite.flip_y else 1.0),
            *(parallax if isinstance(parallax, tuple) else (parallax, parallax)),
            *(("x" in repeat, "y" in repeat) if isinstance(repeat, tuple) else (repeat, repeat)),
            *(material.color if isinstance(material.color, tuple) else ONE),
            *(material.opacity, material.flash, quads.FILTERS.index(material.filter)),
        )


def _axes(rotations: Floats32, facing: Array, view: View) -> tuple[Floats32, Floats32, bool]:
    """Each sprite's X and Y axes as columns, and whether all lie flat in the world's XY plane."""
    x, y, z, w = rotations
    across = 2 * np.array([0.5 - y * y - z * z, x * y + z * w, x * z - y * w])
    up = 2 * np.array([x * y - z * w, 0.5 - x * x - z * z, y * z + x * w])
    if facing.any():
        right, above = (np.reshape(vectors.rotate(view.rotation, axis), (3, 1)) for axis in ((1, 0, 0), (0, 1, 0)))
        level = right * ((1,), (0,), (1,)) / (math.hypot(right[0, 0], right[2, 0]) + 1e-12)
        across[:, facing == 1], up[:, facing == 1] = right, above
        across[:, facing == 2], up[:, facing == 2] = level, ((0,), (1,), (0,))
    return across, up, not (across[2].any() or up[2].any())


def _repeat(row: Floats32, plane: Array, periods: Array, view: View, size: tuple[int, int]) -> None:
    """Stretches a quad over all that is seen of its plane, along each axis that has a period in pixels.

    `plane` is its corner relative to the eye, then a pixel's step across and up.
    """
    corner, steps = plane[0], plane[1:]
    normal, to_pixels = np.cross(*steps), np.linalg.pinv(steps)
    rays = np.array([view.ray((x, y), size) for x in (0, size[0]) for y in (0, size[1])])
    origins, directions = rays[:, 0] - view.position - corner, rays[:, 1]
    with np.errstate(divide="ignore", invalid="ignore"):
        reaches = -(origins @ normal) / (directions @ normal)
    eye, most = -corner @ to_pixels, _MOST_COPIES * periods
    low, high = eye - most, eye + most
    if np.isfinite(reaches).all() and (view.half_height or (reaches > 0).all()):
        seen = (origins + directions * reaches[:, None]) @ to_pixels
        low, high = seen.min(axis=0), seen.max(axis=0)
    for axis, edge in enumerate((ACROSS, UP)):
        if period := periods[axis]:
            start = (low[axis] // period) * period
            length = high[axis] - start + 1
            corner = corner + steps[axis] * start
            row[edge], row[TILING.start + axis], row[TILING.start + 2 + axis] = steps[axis] * length, length, period
    row[CORNER] = corner
