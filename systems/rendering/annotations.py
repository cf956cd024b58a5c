"""What the game itself puts over the shapes: its text components, and the marks that scripts draw."""

from collections.abc import Iterable
from functools import lru_cache
from operator import attrgetter

import numpy as np

from jostle.components import Material, Text
from jostle.components.text import fractions_of
from jostle.systems.base.output import Label, Line, Marker
from jostle.systems.rendering import fonts
from jostle.systems.rendering.draw_list import MARGIN, DrawList, wire_sphere
from jostle.systems.rendering.instances import is_visible
from jostle.systems.rendering.optional_files import load_for
from jostle.systems.rendering.overlay import Group, Mark, Moved, Paragraph, TextLine
from jostle.systems.rendering.render_scene import RenderScene
from jostle.systems.world.node import Node

_MOST_SPHERES = 3000
"""Beyond these, a sphere is drawn as a dot."""


def draw_texts(draw: DrawList, scene: RenderScene) -> None:
    """Labels in the world from far to near, then text on the screen by age, then what plugins put over both."""
    loose, known = sorted(scene.texts, key=attrgetter("entity")), scene.paragraphs
    for plugin in scene.plugins:
        loose = plugin.unclaimed_texts(loose)
    made_for, hovering, fixed = (draw.screen, scene.world.folder.version), list[Paragraph](), list[Paragraph]()
    for node in loose:
        if (paragraph := known.get(node)) is None or paragraph.made_for != made_for:
            paragraph = known[node] = _paragraph_of(draw, node, scene.texts[node], made_for)
        if paragraph.shown:
            (fixed if paragraph.slot is None else hovering).append(paragraph)
    if hovering:
        places = scene.interpolator.poses[np.array([paragraph.slot for paragraph in hovering]), :3]
        for index, x, y in draw.hovering(places, np.array([paragraph.reach for paragraph in hovering])):
            group, left, bottom = hovering[index].moved
            draw.add_text(Moved(group, x + left, y + bottom), len(group.marks))
    for paragraph in fixed:
        x, y, width, height = paragraph.reach
        if -width < x < draw.screen[0] and -height < y < draw.screen[1]:
            draw.add_text(paragraph.moved, len(paragraph.moved.group.marks))
    for plugin in scene.plugins:
        plugin.draw_interface(draw)


def _paragraph_of(draw: DrawList, node: Node, text: Text, made_for: object) -> Paragraph:
    font, size = load_for(node, text, "font") or fonts.usual_font(), text.size
    color = (*map(float, text.color), getattr(node.get(Material), "opacity", 1.0))
    shade = None if isinstance(text.outline_color, str) else text.outline_color
    style = TextLine("", font, size, (0.0, 0.0), color, text.outline, shade)
    align = (0.5, 0.5) if text.world else fractions_of(text.anchor)
    x, y = (0.0 if text.world else MARGIN + align[axis] * (draw.screen[axis] - 2 * MARGIN) for axis in (0, 1))
    across = fractions_of(text.align)[0] if text.align else align[0]
    group, width, height = _paragraph(draw.wrap(text.value, size, text.width, font), style, text.width, across)
    x, y = x + text.offset[0] - align[0] * width, y + text.offset[1] - align[1] * height
    reach = (x - size, y - size, width + 2 * size, height + 2 * size)
    return Paragraph(Moved(group, x, y), reach, node.slot if text.world else None, is_visible(node), made_for)


@lru_cache(maxsize=2048)
def _paragraph(
    lines: tuple[str, ...], style: TextLine, width: float | None, across: float
) -> tuple[Group, float, float]:
    """With its bottom left at the origin, and its size."""
    lengths, pitch = [style.font.width_of(line, style.size) for line in lines], round(style.size * fonts.LINE_HEIGHT)
    width = width or max(lengths)
    marks: list[Mark] = [
        style._replace(line=line, corner=(across * (width - length), (len(lines) - number) * pitch))
        for number, (line, length) in enumerate(zip(lines, lengths, strict=True), 1)
        if line.strip()
    ]
    return Group(marks), width, pitch * len(lines)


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
