"""The debug view of joints."""

import numpy as np

from jostle.systems.features.joints.system import Joints
from jostle.systems.rendering.debug_context import MOST_SHAPES, DebugContext, ViewFunctions
from jostle.systems.rendering.instances import rgb
from jostle.systems.rendering.plugin import RenderPlugin

COLORS = {"joint": rgb("#ffb300"), "axis": rgb("#0070ff")}


class JointDrawing(RenderPlugin):
    def debug_views(self) -> ViewFunctions:
        return {"joints": self._joints}

    def _joints(self, debug: DebugContext) -> None:
        frames = self.app[Joints].frames()[:MOST_SHAPES]
        on_a, on_b, axes = (np.array([frame[part] for frame in frames]).reshape(-1, 3) for part in (1, 2, 3))
        for node, *anchors, _ in frames:
            for side, anchor in zip("ab", anchors, strict=True):
                if body := self.app.world.nodes.get(getattr(node.components.get("joint"), side, None) or ""):
                    debug.draw.lines((anchor, body.pose[:3]), COLORS["joint"], 1.2)
        debug.draw.lines(np.hstack([on_a, on_b]), COLORS["joint"], 3.0)
        debug.draw.arrows(on_a, axes * 36 * debug.draw.point_size(on_a)[:, None], COLORS["axis"], on_top=True)
        debug.draw.dots(np.concatenate([on_a, on_b]), COLORS["joint"], 9)
