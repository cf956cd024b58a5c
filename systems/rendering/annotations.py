"""What the game itself puts over the shapes: its text components, and the marks that scripts draw."""

from collections.abc import Iterable

import numpy as np

from jostle.systems.base.output import Label, Line, Marker
from jostle.systems.rendering.draw_list import MARGIN, DrawList, wire_sphere
from jostle.systems.rendering.instances import is_visible
from jostle.systems.rendering.render_scene import RenderScene

_MOST_SPHERES = 3000
"""Beyond these, a sphere is drawn as a dot."""


def draw_texts(draw: DrawList, scene: RenderScene) -> None:
    for node in sorted(scene.texts, key=lambda node: node.entity):
        text, anchor = scene.texts[node], scene.texts[node].anchor
        if not is_visible(node):
            continue
        align = (
            0.0 if "left" in anchor else 1.0 if "right" in anchor else 0.5,
            0.0 if "bottom" in anchor else 1.0 if "top" in anchor else 0.5,
        )
        x, y = (MARGIN + align[axis] * (draw.screen[axis] - 2 * MARGIN) + text.offset[axis] for axis in (0, 1))
        opacity = getattr(node.components.get("material"), "opacity", 1.0)
        draw.text(text.value, (x, y), text.size, (*map(float, text.color), opacity), align)


def draw_marks(draw: DrawList, marks: Iterable[Line | Marker | Label]) -> None:
    rows, spheres = [], 0
    for mark in marks:
        if isinstance(mark, Line):
            rows.append((*mark.start, *mark.end, *mark.color, 1.0, 2.0))
        elif isinstance(mark, Marker):
            spheres += 1
            if spheres <= _MOST_SPHERES:
                draw.lines(wire_sphere(mark.centre, mark.radius), mark.color, 2.0, xray=False)
            else:
                rows.append((*mark.centre, *mark.centre, *mark.color, 1.0, 4.0))
        elif len(mark.position) == 3:
            draw.label(mark.text, mark.position, mark.size, mark.color)
        elif not draw.full:
            draw.text(mark.text, (mark.position[0], mark.position[1]), mark.size, mark.color)
    if rows:
        draw.depth_tested.append(np.array(rows))
