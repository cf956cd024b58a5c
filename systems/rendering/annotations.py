"""What the game itself puts over the shapes: its text components, and the marks that scripts draw."""

from collections.abc import Iterable

import numpy as np

from jostle.systems.base.output import Label, Line, Marker
from jostle.systems.features.water.volumes import active_volumes
from jostle.systems.rendering.looks import is_drawn, rigid_pieces
from jostle.systems.rendering.sketch import MARGIN, Sketch, globe
from jostle.systems.rendering.stage import Stage

_MOST_GLOBES = 3000
"""Beyond these, a sphere is drawn as a dot."""


def sketch_underwater(sketch: Sketch, stage: Stage) -> None:
    """From inside water, everything is seen through it."""
    for volume in active_volumes(stage.world):
        if (volume.depth_of(sketch.view.position) or 0) > 0 and is_drawn(volume.node):
            red, green, blue, opacity = rigid_pieces(volume.node)[0].values[4:8]
            sketch.boxes((0, 0, *sketch.screen), (red, green, blue, 0.6 * opacity))
            return


def sketch_texts(sketch: Sketch, stage: Stage) -> None:
    for node in sorted(stage.texts, key=lambda node: node.entity):
        text, anchor = stage.texts[node], stage.texts[node].anchor
        if not is_drawn(node) and "material" in node.components:
            continue
        align = (
            0.0 if "left" in anchor else 1.0 if "right" in anchor else 0.5,
            0.0 if "bottom" in anchor else 1.0 if "top" in anchor else 0.5,
        )
        x, y = (MARGIN + align[axis] * (sketch.screen[axis] - 2 * MARGIN) + text.offset[axis] for axis in (0, 1))
        opacity = getattr(node.components.get("material"), "opacity", 1.0)
        sketch.text(text.value, (x, y), text.size, (*map(float, text.color), opacity), align)


def sketch_marks(sketch: Sketch, marks: Iterable[Line | Marker | Label]) -> None:
    rows, globes = [], 0
    for mark in marks:
        if isinstance(mark, Line):
            rows.append((*mark.start, *mark.end, *mark.color, 1.0, 2.0))
        elif isinstance(mark, Marker):
            globes += 1
            if globes <= _MOST_GLOBES:
                sketch.lines(globe(mark.centre, mark.radius), mark.color, 2.0, xray=False)
            else:
                rows.append((*mark.centre, *mark.centre, *mark.color, 1.0, 4.0))
        elif len(mark.position) == 3:
            sketch.label(mark.text, mark.position, mark.size, mark.color)
        elif not sketch.full:
            sketch.text(mark.text, (mark.position[0], mark.position[1]), mark.size, mark.color)
    if rows:
        sketch.segments.append(np.array(rows))
