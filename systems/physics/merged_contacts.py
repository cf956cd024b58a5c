"""Turns an engine's contacts with a merged box into contacts with the tiles that it stands for."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from jostle.components.spatial import NO_ROTATION, ZERO
from jostle.systems.base import vectors
from jostle.systems.base.slots import State
from jostle.systems.geometry.convex import Box
from jostle.systems.geometry.pairs import nearest_gap, overlaps
from jostle.systems.geometry.placed import Form, Placed
from jostle.systems.physics.backend import Contact, Engine
from jostle.systems.physics.coplanar_boxes import Block, Tiles
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.spaces import Spaces
from jostle.systems.physics.tolerances import CONTACT_BEGIN, CONTACT_END
from jostle.systems.world.node import Node

Pair = tuple[Solid, Solid]


@dataclass(slots=True)
class _Touch:
    block: Block
    tiles: dict[Solid, None] = field(default_factory=dict)
    checked_at: int = -1


class TileContacts:
    def __init__(self, state: State) -> None:
        self._state = state
        self._touches: dict[Pair, _Touch] = {}
        """By the body and the merged box."""

    def forgotten(self, tiles: Tiles, rebuilt: set[Node]) -> Iterator[Pair]:
        """The bodies and tiles whose contact the engine has lost, since a side was built anew."""
        for body, whole in list(self._touches):
            if whole not in tiles.merged or body.node in rebuilt:
                yield from ((body, tile) for tile in self._touches.pop((body, whole)).tiles)

    def changes(self, spaces: Spaces, tiles: Tiles) -> tuple[list[Contact], list[Pair]]:
        found, parted = spaces.contact_changes()
        if not tiles.merged:
            return found, parted
        began: list[Contact] = []
        ended: list[Pair] = []
        for contact in found:
            if contact.a in tiles.merged:
                contact = contact._replace(a=contact.b, b=contact.a, normal=vectors.negated(contact.normal))
            began += (
                self._land(spaces.of(contact.a).engine, contact, block)
                if (block := tiles.merged.get(contact.b))
                else [contact]
            )
        for pair in parted:
            touch = self._touches.pop(pair, None) or self._touches.pop((pair[1], pair[0]), None)
            body = pair[0] if pair[0].dynamic else pair[1]
            if touch is not None:
                ended += [(body, tile) for tile in touch.tiles]
            elif not any(side in tiles.merged for side in pair):
                ended.append(pair)
        for (body, whole), touch in self._touches.items():
            if touch.checked_at < self._state.moved_at[body.slot]:
                touch.checked_at = self._state.clock
                now = _touched(body.placed(), touch, float(spaces.of(body).engine.units[body.slot, 0]))
                if now and now != touch.tiles:
                    ended += [(body, tile) for tile in touch.tiles if tile not in now]
                    if entered := [tile for tile in now if tile not in touch.tiles]:
                        began += _on_tiles(_contact_of(body, whole), entered)
                    touch.tiles = now
        return [contact for contact in began if contact.a.watched or contact.b.watched], ended

    def _land(self, engine: Engine, contact: Contact, block: Block) -> list[Contact]:
        """The body may have bounced away and turned since, so it is put back on the face, at both rotations."""
        body, whole, point, normal, _ = contact
        touch = self._touches.setdefault((body, whole), _Touch(block, checked_at=self._state.clock))
        down, pose = vectors.negated(normal), body.node.pose
        level = vectors.dot(whole.placed()[0].support(*normal), normal)
        turn = vectors.scaled(self._state.velocity[body.slot, 3:].tolist(), -1 / engine.settings.rate)
        for rotation in dict.fromkeys((pose[3:], vectors.multiply(vectors.quat_from_turn(turn), pose[3:]))):
            parts = body.placed_at((*pose[:3], *rotation))
            height = min(vectors.dot(part.support(*down), normal) - part.form.radius for part in parts) - level
            parts = body.placed_at((*vectors.add_scaled(pose, down, height), *rotation))
            touch.tiles |= _touched(parts, touch, float(engine.units[body.slot, 0]))
        touch.tiles = touch.tiles or {block.tile_at(point): None}
        return _on_tiles(contact, list(touch.tiles))


def _touched(parts: list[Placed[Form]], touch: _Touch, unit: float) -> dict[Solid, None]:
    """The engine says that the body touches some tile, so where only one is near, that one needs no test."""
    frame, near = touch.block.frame, []
    for part in parts:
        local = part if frame is NO_ROTATION else Placed(part.form, vectors.relative((*ZERO, *frame), part.pose))
        near += [(part, local, tile) for tile in touch.block.tiles_in(*local.bounds(CONTACT_END * unit))]
    margins = unit * CONTACT_BEGIN, unit * CONTACT_END
    return {
        tile.first: None
        for part, local, tile in near
        if len(near) == 1 or _meets(part, local, tile, margins[tile.first in touch.tiles])
    }


def _meets(part: Placed[Form], local: Placed[Form], tile: Block, margin: float) -> bool:
    """Two boxes are parted along their faces' normals only, which is quick, and exact for one that lies flat."""
    if not isinstance(local.form, Box):
        return overlaps(part, tile.first.placed()[0], margin)
    (x0, y0, z0), (x1, y1, z1), (x, y, z) = tile.lower, tile.upper, local.position
    hx, hy, hz = (x1 - x0) / 2, (y1 - y0) / 2, (z1 - z0) / 2
    x, y, z, (u, v, w) = x0 + hx - x, y0 + hy - y, z0 + hz - z, local.form.half
    a, b, c, d, e, f, g, h, i = local.matrix
    return margin >= max(
        abs(x) - hx - abs(a * u) - abs(b * v) - abs(c * w),
        abs(y) - hy - abs(d * u) - abs(e * v) - abs(f * w),
        abs(z) - hz - abs(g * u) - abs(h * v) - abs(i * w),
        abs(a * x + d * y + g * z) - u - abs(a * hx) - abs(d * hy) - abs(g * hz),
        abs(b * x + e * y + h * z) - v - abs(b * hx) - abs(e * hy) - abs(h * hz),
        abs(c * x + f * y + i * z) - w - abs(c * hx) - abs(f * hy) - abs(i * hz),
    )


def _contact_of(body: Solid, whole: Solid) -> Contact:
    gaps = (nearest_gap(part, whole.placed()[0], math.inf) for part in body.placed())
    gap = min(filter(None, gaps), key=lambda gap: gap.distance)
    return Contact(body, whole, gap.on_b, gap.normal, max(0.0, -gap.distance))


def _on_tiles(contact: Contact, tiles: list[Solid]) -> list[Contact]:
    """Each has the normal of the whole surface, and the point of its own tile that is nearest to the contact's."""
    contacts = []
    for tile in tiles:
        box = tile.placed()[0]
        assert isinstance(box.form, Box)
        inside = [
            min(max(at, -half), half) for at, half in zip(box.point_in(contact.point), box.form.half, strict=True)
        ]
        contacts.append(contact._replace(b=tile, point=vectors.to_world(box.pose, inside)))
    return contacts
