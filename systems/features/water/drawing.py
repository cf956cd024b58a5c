"""Draws water, the tint under it, and its debug view."""

from pathlib import Path
from typing import cast

import numpy as np

from jostle.components import Water
from jostle.systems.base import vectors
from jostle.systems.features.water.system import Waters
from jostle.systems.features.water.volumes import active_volumes, half_size
from jostle.systems.geometry.convex import Box
from jostle.systems.rendering import meshes, wireframes
from jostle.systems.rendering.debug_context import MOST_LABELS, MOST_PAIRS, DebugContext, ViewFunctions
from jostle.systems.rendering.draw_list import DrawList
from jostle.systems.rendering.instances import Instance, Style, is_visible, rgb, with_material
from jostle.systems.rendering.plugin import RenderPlugin
from jostle.systems.world.node import Node

COLORS = {"water": rgb("#0040ff"), "current": rgb("#00ffd0")}
_COLOR = (*rgb("#1488c4"), 0.62)
_STYLE = Style((meshes.cube(),), snippets=(Path(__file__).with_name("water.glsl"),), volume=True)


class WaterDrawing(RenderPlugin):
    keys = (Water.key,)

    def instances(self, node: Node) -> list[Instance]:
        water = cast(Water, node.get(Water))
        half, current = half_size(water, node.scale), vectors.unrotate(node.pose[3:], water.current)
        return [with_material(node, Instance(_STYLE, (*half, 0.0), vectors.length(half), _COLOR, (*current, 0.0)))]

    def draw_overlay(self, draw: DrawList) -> None:
        for volume in active_volumes(self.app.world):
            if (volume.depth_of(draw.view.position) or 0) > 0 and is_visible(volume.node):
                red, green, blue, opacity = self.instances(volume.node)[0].color
                draw.boxes((0, 0, *draw.screen), (red, green, blue, 0.6 * opacity))
                return

    def debug_views(self) -> ViewFunctions:
        return {"water": self._water}

    def _water(self, debug: DebugContext) -> None:
        spots = np.array([(x, 1.0, z) for x in (-0.6, 0.0, 0.6) for z in (-0.6, 0.0, 0.6)])
        for volume in active_volumes(self.app.world)[:MOST_PAIRS]:
            debug.draw.lines(wireframes.placed([(Box(volume.half), volume.pose)]), COLORS["water"], 2.2)
            if any(volume.water.current):
                starts = [vectors.to_world(volume.pose, spot) for spot in (spots * volume.half).tolist()]
                debug.draw.arrows(
                    starts, np.tile(volume.water.current, (len(starts), 1)), COLORS["current"], on_top=True
                )
        wet = [
            (solid, share)
            for solid in debug.solids
            if solid.dynamic and (share := self.app[Waters].submerged(solid.node))
        ]
        for solid, share in wet[:MOST_LABELS]:
            debug.draw.label(f"{share:.0%} under", debug.interpolator.pose_of(solid.node), lift=-16)
