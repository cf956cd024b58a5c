"""What a Tiled object or a tile collides as: convex outlines, in pixels."""

import math
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from jostle.components.limits import MAX_POLYGON_VERTICES
from jostle.components.outline import area, outline_problem
from jostle.systems.assets.tiled.model import Affine, Point, Properties, Tile, TiledObject, rectangle
from jostle.systems.geometry.polygons import convex_parts

Outline = tuple[Point, ...]
_SQUARE: Outline = ((0, 0), (1, 0), (1, 1), (0, 1))
_ROUND_POINTS = 32
_HALF_LINE = 0.5
"""A polyline is a pixel thick, and a point a pixel wide."""
_SNAP = 0.02
"""A corner drawn within this share of a tile from its edge is meant to be on it, and would otherwise leave a step."""


class Surface(NamedTuple):
    """From custom properties of these names. None leaves the value to the map's collider."""

    friction: float | None = None
    restitution: float | None = None

    def under(self, properties: Properties) -> "Surface":
        given = zip(self, map(properties.get, self._fields), (100.0, 1.0), strict=True)
        return Surface(*(min(max(new, 0.0), most) if type(new) in (int, float) else old for old, new, most in given))  # type: ignore[type-var]


def outlines_of(entry: TiledObject) -> list[Outline]:
    """From its position, before it is turned."""
    if entry.tile:
        return tile_outlines(entry.tile, entry.tile.fitted(*entry.box, entry.gid))
    return _shape_outlines(entry)


def tile_outlines(tile: Tile, place: Affine) -> list[Outline]:
    """`place` maps the unit square of its picture. A tile with no shapes is solid all over."""
    to_unit = rectangle(0, 0, 1 / tile.picture.width, 1 / tile.picture.height)
    found = []
    for shape in tile.shapes:
        if shape.shape == "point" and len(tile.shapes) > 1:
            continue  # A marker beside the shapes, such as where a torch's flame goes.
        for outline in (_mapped(to_unit.after(shape.frame), outline) for outline in outlines_of(shape)):
            snapped = tuple(dict.fromkeys((_snapped(u), _snapped(v)) for u, v in outline))
            straight = shape.shape in ("rectangle", "polygon") and abs(area(snapped)) > abs(area(outline)) / 2
            found.append(snapped if straight else outline)
    return [_mapped(place, outline) for outline in found or [_SQUARE]]


def _snapped(share: float) -> float:
    return 0.0 if abs(share) < _SNAP else 1.0 if abs(share - 1) < _SNAP else share


def _mapped(place: Affine, outline: Outline) -> Outline:
    """Rounded, so that edges which should meet are equal."""
    return tuple((round(x, 9), round(y, 9)) for x, y in (place.point(*corner) for corner in outline))


def _shape_outlines(entry: TiledObject) -> list[Outline]:
    (width, height), points = entry.size, [point for point, _ in groupby(entry.points)]
    if entry.shape == "polygon" and len(points) > 2:
        if len(points) <= MAX_POLYGON_VERTICES and not outline_problem(tuple(points)):
            return convex_parts(points)
        # One that crosses itself has no clear inside, and collides as its edges.
        points += points[:1] if points[0] != points[-1] else []
    if len(points) > 1:
        return list(_strips(points))
    if not (width and height):
        return [_mapped(rectangle(-_HALF_LINE, -_HALF_LINE, width + 1, height + 1), _SQUARE)]
    if entry.shape not in ("ellipse", "capsule"):
        return [_mapped(rectangle(0, 0, width, height), _SQUARE)]
    rx, ry = (min(width, height) / 2,) * 2 if entry.shape == "capsule" else (width / 2, height / 2)
    angles = (math.tau * index / _ROUND_POINTS for index in range(_ROUND_POINTS))
    spokes = ((math.cos(angle), math.sin(angle)) for angle in angles)
    return [
        tuple(
            (
                width / 2 + rx * x + math.copysign(width / 2 - rx, x),
                height / 2 + ry * y + math.copysign(height / 2 - ry, y),
            )
            for x, y in spokes
        )
    ]


def _strips(points: list[Point]) -> Iterator[Outline]:
    """One for each segment. Neighbours share a mitred end, so that no corner sticks out, but at a sharp turn."""
    normals = [
        ((ay - by) / math.dist((ax, ay), (bx, by)), (bx - ax) / math.dist((ax, ay), (bx, by)))
        for (ax, ay), (bx, by) in pairwise(points)
    ]
    for index, (nx, ny) in enumerate(normals):
        sides = []
        for (x, y), (ox, oy) in zip(
            points[index : index + 2],
            (normals[max(index - 1, 0)], normals[min(index + 1, len(normals) - 1)]),
            strict=True,
        ):
            cosine = nx * ox + ny * oy
            dx, dy = ((nx + ox) / (1 + cosine), (ny + oy) / (1 + cosine)) if cosine > 0 else (nx, ny)
            sides.append([(x + dx * side, y + dy * side) for side in (_HALF_LINE, -_HALF_LINE)])
        yield (*sides[0], *reversed(sides[1]))
