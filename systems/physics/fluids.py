"""Boxes of fluid, which a feature supplies and others float in."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

from jostle.components.spatial import Pose, Vec
from jostle.systems.base import vectors
from jostle.systems.world.node import Node


class Fluid(Protocol):
    buoyancy: float
    density: float | None
    """In place of `buoyancy`, where it is given."""
    linear_drag: float
    angular_drag: float
    current: Vec


class FluidVolume(NamedTuple):
    """The surface is the box's top face. `half` has the object's scale applied."""

    node: Node
    water: Fluid
    pose: Pose
    half: Vec

    def depth_of(self, point: Vec) -> float | None:
        """How far a world point is under the surface: negative above it, None beside or below the box."""
        x, y, z = vectors.to_local(self.pose, point)
        return None if abs(x) > self.half[0] or abs(z) > self.half[2] or y < -self.half[1] else self.half[1] - y


class FluidSource(NamedTuple):
    volumes: Callable[[], list[FluidVolume]]


def volumes_of(sources: Iterable[FluidSource]) -> list[FluidVolume]:
    return [volume for source in sources for volume in source.volumes()]
