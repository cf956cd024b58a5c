"""What a query asks for, and what it finds."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from jostle.components.spatial import Vec
from jostle.systems.physics.solid import ALL_LAYERS, Solid
from jostle.systems.world.node import Node


class Filter(NamedTuple):
    category_bits: int = ALL_LAYERS
    mask_bits: int = ALL_LAYERS
    include_triggers: bool = True
    ignore: Collection[Node] = ()
    report_initial_overlaps: bool = False

    def admits(self, solid: Solid) -> bool:
        return bool(
            solid.category & self.mask_bits
            and solid.mask & self.category_bits
            and (self.include_triggers or solid.role != "trigger")
            and solid.node not in self.ignore
            and solid.owner not in self.ignore
        )


EVERYTHING = Filter()
SOLIDS = Filter(include_triggers=False)


@dataclass(slots=True)
class Hit:
    fraction: float
    solid: Solid
    point: Vec
    normal: Vec
    part: int | None
    """The index into `solid.parts`. None for an overlap at the start."""
    inside: bool = False

    @property
    def shape_index(self) -> int | None:
        return None if self.part is None else self.solid.parts[self.part].shape_number


class ContactPoint(NamedTuple):
    a: Solid
    b: Solid
    on_a: Vec
    on_b: Vec
    normal_on_b: Vec
    distance: float
