"""Gives physics the shapes of the children that collide for a map."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import ClassVar

from jostle.components import Collider, MapObject, Tilemap
from jostle.components.limits import MAX_COORDINATE, MIN_SIZE
from jostle.components.spatial import NO_ROTATION, ORIGIN, Pose, Vec
from jostle.systems.features.tilemaps.level import Origin
from jostle.systems.features.tilemaps.merging import Shapes, upright
from jostle.systems.features.tilemaps.outlines import Outline
from jostle.systems.geometry.convex import Box, Convex
from jostle.systems.geometry.forms import prism_form
from jostle.systems.geometry.placed import Bounds
from jostle.systems.physics.rules import Components, PhysicsRules
from jostle.systems.physics.solid import Part, Role, Solid
from jostle.systems.world.node import Node


@dataclass(eq=False)
class Outlines:
    """Derived from the map and its changes, which are hashed."""

    shapes: Callable[[], list[Shapes]]
    """In pixels, in groups. They are worked out only when physics asks, so many changes in a step cost one rebuild."""
    origin: tuple[float, float]
    """The pixel at which the object stands."""
    pixels_per_unit: float
    made: dict[tuple[object, ...], tuple[Shapes, list[Part]]] = field(default_factory=dict)
    """The last parts of each group, which serve again while it is the same list."""


class SolidRules(PhysicsRules):
    key, replaces_collider = MapObject.key, True
    role: ClassVar[Role] = "rigid"

    def applies(self, components: Components) -> bool:
        is_trigger = "collider" in components and components["collider"].trigger
        tag = components[self.key]
        return bool(isinstance(tag, MapObject) and tag.collider and is_trigger == (self.role == "trigger"))

    def parts(self, node: Node, collider: Collider) -> tuple[Part, ...]:
        outlines = node.get_state(Outlines)
        if outlines is None or collider.visual_only:
            return ()
        old, outlines.made, inputs = outlines.made, {}, (node.scale, collider.friction, collider.restitution)
        for shapes in outlines.shapes():
            key = (id(shapes), inputs)
            outlines.made[key] = old.get(key) or (shapes, list(_parts_of(shapes, outlines, node.scale, collider)))
        return tuple(chain.from_iterable(parts for _, parts in outlines.made.values()))

    def adjust(self, solid: Solid) -> None:
        solid.tiled = not solid.members
        solid.owner = origin.level.node if (origin := solid.node.get_state(Origin)) else None


class TriggerRules(SolidRules):
    role = "trigger"


class MapRules(PhysicsRules):
    key, affects_solid = Tilemap.key, False

    def __init__(self, bounds: Callable[[Node], Bounds | None]) -> None:
        self._bounds = bounds

    def bounds(self, node: Node) -> Bounds | None:
        return self._bounds(node)


def _parts_of(shapes: Shapes, outlines: Outlines, scale: Vec, collider: Collider) -> Iterator[Part]:
    (sx, sy, sz), (x0, y0) = scale, outlines.origin
    sx, sy = sx / outlines.pixels_per_unit, -sy / outlines.pixels_per_unit
    for outline, (friction, restitution) in shapes:
        if box := upright(outline):
            left, top, right, bottom = box
            x, y = (left + right) / 2, (top + bottom) / 2
            form = _box(((right - left) / 2 * sx, (top - bottom) / 2 * sy, sz / 2))
        else:
            x, y = outline[0]
            form = _prism(tuple([(round(u - x, 6), round(v - y, 6)) for u, v in outline]), (sx, sy, sz))
        offset: Pose = ORIGIN if (x, y) == (x0, y0) else ((x - x0) * sx, (y - y0) * sy, 0.0, *NO_ROTATION)
        friction = collider.friction if friction is None else friction
        yield Part(form, offset, friction, collider.restitution if restitution is None else restitution)


@lru_cache(maxsize=4096)
def _box(half: Vec) -> Convex:
    x, y, z = (min(max(length, MIN_SIZE / 2), MAX_COORDINATE) for length in half)
    return Box((x, y, z))


@lru_cache(maxsize=4096)
def _prism(outline: Outline, scale: Vec) -> Convex:
    return prism_form(outline, scale)
