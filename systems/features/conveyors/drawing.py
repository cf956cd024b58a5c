"""Draws the stripes on belts, and their debug view."""

from pathlib import Path
from typing import cast

from jostle.components import Conveyor
from jostle.systems.base import vectors
from jostle.systems.rendering.debug_context import MOST_LABELS, MOST_PAIRS, DebugContext, ViewFunctions
from jostle.systems.rendering.instances import Floats, Instance, rgb
from jostle.systems.rendering.plugin import RenderPlugin
from jostle.systems.world.node import Node

COLORS = {"belt": rgb("#ffd000")}
_STRIPES = Path(__file__).with_name("belt.glsl")


class ConveyorDrawing(RenderPlugin):
    keys, color = (Conveyor.key,), rgb("#454b55")

    def adjust(self, node: Node, instance: Instance, previous: Floats | None) -> Instance:
        velocity, phase = cast(Conveyor, node.get(Conveyor)).velocity, 0.0
        if previous:
            # The stripes carry on from where they are when the speed changes.
            phase = previous[3] + (vectors.length(previous[:3]) - vectors.length(velocity)) * self.app.world.time
        return instance._replace(style=instance.style.with_snippet(_STRIPES), params=(*velocity, phase))

    def debug_views(self) -> ViewFunctions:
        return {"conveyors": self._conveyors}

    def _conveyors(self, debug: DebugContext) -> None:
        belts = [solid for solid in debug.solids if "conveyor" in solid.node.components][:MOST_PAIRS]
        debug.outline(belts, COLORS["belt"])
        for index, solid in enumerate(belts):
            pose, form = debug.interpolator.pose_of(solid.node), solid.parts[0].form
            top = vectors.to_world(pose, vectors.add(form.centre, (0.0, form.half[1] + form.radius, 0.0)))
            velocity = vectors.rotate(pose[3:], solid.surface_velocity)
            debug.draw.arrows(vectors.add_scaled(top, velocity, -0.5), velocity, COLORS["belt"], 4.0, on_top=True)
            if index < MOST_LABELS:
                debug.draw.label(f"{vectors.length(velocity):.3g} m/s", top, lift=18)
