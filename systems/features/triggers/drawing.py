"""The debug view of triggers."""

from jostle.systems.geometry.pairs import overlaps
from jostle.systems.rendering.debug_context import MOST_PAIRS, DebugContext, ViewFunctions
from jostle.systems.rendering.instances import rgb
from jostle.systems.rendering.plugin import RenderPlugin

COLORS = {"trigger": rgb("#d9a400"), "occupied": rgb("#fff700")}


class TriggerDrawing(RenderPlugin):
    def debug_views(self) -> ViewFunctions:
        return {"colliders": self._colliders, "triggers": self._triggers}

    def _colliders(self, debug: DebugContext) -> None:
        debug.outline_role("trigger", "trigger", COLORS["trigger"])

    def _triggers(self, debug: DebugContext) -> None:
        for solid in [solid for solid in debug.solids if solid.role == "trigger"][:MOST_PAIRS]:
            # Static solids are left out, or the floor under a trigger would keep it lit.
            near = (
                other for other in debug.neighbours(solid, 0.0) if other.motion != "static" and other.role != "trigger"
            )
            parts = (part for other in near for part in other.placed())
            occupied = any(overlaps(own, part) for part in parts for own in solid.placed())
            debug.outline([solid], COLORS["occupied" if occupied else "trigger"], 4.0 if occupied else 1.6)
