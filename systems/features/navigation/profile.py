"""Whom a navigation mesh is baked for, and the grid that it is baked on."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from jostle.components.spatial import Vec
from jostle.systems.base.arrays import Array
from jostle.systems.base.vectors import Floats

RADIUS = 2.0
"""A character's radius, in cells. Baking and searching measure everything in cells, so any scale costs the same."""
_SHIFT_X, _SHIFT_Z = 0.2360679, 0.3819660
"""Levels are built on round numbers. These keep the samples off their edges and diagonals."""
_RUNG = 1.4

View = Literal["3d", "side", "top"]


@dataclass(frozen=True)
class Profile:
    """Its fields are in world units. On the grid Y is up, and in the top view the grid's Z is the world's Y."""

    radius: float
    height: float
    max_slope: float
    step_height: float
    layers: int
    view: View = "3d"
    plane: float = 0.0
    """The Z at which a 2D game is played."""

    @cached_property
    def cell(self) -> float:
        return self.radius / RADIUS

    @cached_property
    def headroom(self) -> float:
        return 2 * RADIUS if self.view == "top" else max(self.height / self.cell, 2 * RADIUS) + 0.02

    @cached_property
    def step(self) -> float:
        """A round base rolls over a little, whatever the setting. Under half the headroom, a step has one meaning."""
        return min(max(self.step_height / self.cell, RADIUS / 4) + 1e-6, 0.49 * self.headroom)

    @cached_property
    def min_ground_y(self) -> float:
        return math.cos(math.radians(min(self.max_slope, 80))) - 1e-6

    def rounded_up(self) -> "Profile":
        """One of a few that many sizes share. Whoever fits this profile can go wherever that one can."""
        radius, height = (_RUNG ** math.ceil(math.log(size, _RUNG)) for size in (self.radius, self.height))
        step = self.step_height and _RUNG ** math.floor(math.log(self.step_height, _RUNG))
        return replace(self, radius=radius, height=height, step_height=step, max_slope=self.max_slope // 5 * 5)

    def to_grid(self, point: Floats) -> Vec:
        cell = self.cell
        if self.view == "top":
            return point[0] / cell + _SHIFT_X, 0.0, point[1] / cell + _SHIFT_Z
        return point[0] / cell + _SHIFT_X, point[1] / cell, (point[2] / cell if self.view == "3d" else 0.0) + _SHIFT_Z

    def to_world(self, x: float, y: float, z: float) -> Vec:
        x, z = (x - _SHIFT_X) * self.cell, (z - _SHIFT_Z) * self.cell
        return (x, z, self.plane) if self.view == "top" else (x, y * self.cell, z if self.view == "3d" else self.plane)

    def flat_to_grid(self, place: complex) -> complex:
        """For a place on the ground, whose real part is X."""
        return place / self.cell + complex(_SHIFT_X, _SHIFT_Z)

    def flat_to_world(self, place: complex) -> complex:
        return (place - complex(_SHIFT_X, _SHIFT_Z)) * self.cell

    def rows_to_grid(self, points: Array) -> Array:
        placed: Array = points / self.cell
        if self.view == "top":
            placed[:, 2], placed[:, 1] = placed[:, 1], 0.0
        elif self.view == "side":
            placed[:, 2] = 0.0
        placed += (_SHIFT_X, 0.0, _SHIFT_Z)
        return placed
