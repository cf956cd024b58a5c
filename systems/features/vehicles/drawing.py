"""Draws the wheels."""

from collections.abc import Iterator
from pathlib import Path

from jostle.components.spatial import Pose, quat_from_euler
from jostle.systems.base import vectors
from jostle.systems.features.vehicles.system import Vehicles
from jostle.systems.rendering import meshes
from jostle.systems.rendering.appearance import is_drawn
from jostle.systems.rendering.instances import Instance, Style, rgb
from jostle.systems.rendering.plugin import RenderPlugin

_STYLE = Style(meshes.lods(meshes.cylinder)[-1:], snippets=(Path(__file__).with_name("wheel.glsl"),))
_TYRE = (*rgb("#2a2c31"), 1.0)
_AXLE = quat_from_euler((0.0, 0.0, 90.0))


class VehicleDrawing(RenderPlugin):
    keys, dynamic = ("vehicle",), True

    def extra_instances(self) -> Iterator[tuple[Pose, Instance]]:
        for chassis, local, radius, width in self.app[Vehicles].wheels():
            if is_drawn(chassis):
                offset = (*local[:3], *vectors.multiply(local[3:], _AXLE))
                pose = vectors.compose(self.interpolator.pose_of(chassis), offset)
                yield pose, Instance(_STYLE, (radius, width / 2, radius, 0.0), radius + width, _TYRE)
