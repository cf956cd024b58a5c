"""Draws characters' capsules, and their debug view."""

from pathlib import Path
from typing import cast

import numpy as np

from jostle.components import Character
from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.features.characters.system import Characters
from jostle.systems.geometry.forms import capsule_form
from jostle.systems.rendering.appearance import is_drawn, primitive
from jostle.systems.rendering.debug_context import MOST_LABELS, MOST_PAIRS, MOST_SHAPES, DebugContext, ViewFunctions
from jostle.systems.rendering.draw_list import circle
from jostle.systems.rendering.instances import Instance, rgb
from jostle.systems.rendering.plugin import RenderPlugin
from jostle.systems.world.node import Node

COLORS = {"character": rgb("#00d9e8"), "ground": rgb("#2bff00")}
_COLOR, _VISOR = rgb("#ff8a3d"), Path(__file__).with_name("visor.glsl")


class CharacterDrawing(RenderPlugin):
    keys = (Character.key,)

    def instances(self, node: Node) -> list[Instance]:
        character, (x, y, z) = cast(Character, node.get(Character)), node.scale
        capsule = primitive(node, capsule_form(character.radius * max(x, z), character.height * y), _COLOR)
        return (
            [capsule._replace(style=capsule.style._replace(defines=(), snippets=(_VISOR,)))] if is_drawn(node) else []
        )

    def debug_views(self) -> ViewFunctions:
        return {"colliders": self._colliders, "characters": self._characters, "velocities": self._velocities}

    def _colliders(self, debug: DebugContext) -> None:
        debug.outline_role("capsule", "character", COLORS["character"])

    def _velocities(self, debug: DebugContext) -> None:
        if capsules := [solid for solid in debug.solids if solid.role == "capsule"][:MOST_SHAPES]:
            rows = [(*self.app[Characters].velocity(solid.node), 0.0, 0.0, 0.0) for solid in capsules]
            debug.velocity_arrows(capsules, np.array(rows))

    def _characters(self, debug: DebugContext) -> None:
        capsules = [solid for solid in debug.solids if solid.role == "capsule"][:MOST_PAIRS]
        debug.outline(capsules, COLORS["character"])
        for index, solid in enumerate(capsules):
            form, pose = solid.parts[0].form, debug.interpolator.pose_of(solid.node)
            height: Vec = (0.0, form.half[1] + form.radius, 0.0)
            mover = self.app[Characters].state_of(solid.node)
            state = "swimming" if mover.swimming else "in the air"
            if normal := mover.ground and mover.ground.normal:
                feet = vectors.sub(pose, height)
                debug.draw.arrows(feet, vectors.scaled(normal, 1.3 * height[1]), COLORS["ground"], 3.0, on_top=True)
                turn = np.reshape(vectors.matrix_of(vectors.looking_along(normal)), (3, 3))
                debug.draw.lines(circle(2) * 1.6 * form.radius @ turn.T + feet, COLORS["ground"])
                state = f"grounded, {np.degrees(np.arccos(min(normal[1], 1.0))):.0f}°"
            if index < MOST_LABELS:
                debug.draw.label(state, vectors.add(pose, height), lift=14)
