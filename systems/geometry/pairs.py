"""Tests between any two shapes. A triangle mesh is taken apart into the triangles that matter."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from jostle.components.spatial import Quat, Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import Ball, Convex
from jostle.systems.geometry.manifold import manifold, middle
from jostle.systems.geometry.placed import Form, Placed
from jostle.systems.geometry.separation import Gap, separation, touching
from jostle.systems.geometry.triangles import TriangleMesh

SWEEP_TOLERANCE = 1e-6
_TURNING_TOLERANCE = 1e-4


class Impact(NamedTuple):
    fraction: float
    point: Vec
    normal: Vec
    """Out of the shape that was hit."""


def pieces_near(
    shape: Placed[Any], other: Placed[Form], margin: float, travel: Vec | None = None
) -> list[Placed[Convex]]:
    """The convex pieces of `shape` that `other` can come within `margin` of."""
    mesh = shape.form
    if not isinstance(mesh, TriangleMesh):
        return [shape]
    found = mesh.along(*other.seen_from(shape).bounds(margin), travel and shape.direction_in(travel))
    return [Placed(triangle, shape.pose, shape.matrix) for triangle in mesh.pieces(found)]


def _piece_pairs(a: Placed[Form], b: Placed[Form], margin: float) -> Iterator[tuple[Placed[Convex], Placed[Convex]]]:
    for piece_a in pieces_near(a, b, margin):
        for piece_b in pieces_near(b, piece_a, margin):
            yield piece_a, piece_b


def _contains(outer: Placed[Form], inner: Placed[Form]) -> bool:
    mesh = outer.form
    return isinstance(mesh, TriangleMesh) and mesh.filled and mesh.contains(outer.point_in(inner.support(0, 1, 0)))


def overlaps(a: Placed[Form], b: Placed[Form], within: float = 0.0) -> bool:
    return any(touching(*pair, within) for pair in _piece_pairs(a, b, within)) or _contains(a, b) or _contains(b, a)


def nearest_gap(a: Placed[Form], b: Placed[Form], within: float) -> Gap | None:
    """The deepest or nearest contact, with its point moved to the middle of a flat contact."""
    gaps = ((gap, pair) for pair in _piece_pairs(a, b, within) if (gap := separation(*pair, within)))
    found = min(gaps, key=lambda entry: entry[0].distance, default=None)
    if found is None:
        return None
    gap, pair = found
    point = middle(*pair, gap)
    return Gap(gap.distance, vectors.add_scaled(point, gap.normal, gap.distance), point, gap.normal)


def contact_points(a: Placed[Form], b: Placed[Form], within: float) -> list[Gap]:
    gaps = ((gap, pair) for pair in _piece_pairs(a, b, within) if (gap := separation(*pair, within)))
    return [point for gap, pair in gaps for point in manifold(*pair, gap, within)]


def sweep(shape: Placed[Convex], travel: Vec, target: Placed[Form], end_rotation: Quat | None = None) -> Impact | None:
    """The first touch of a moving shape. Its fraction is 0 if it starts in touch."""
    turn = vectors.turn_between(shape.pose[3:], end_rotation) if end_rotation else None
    if type(shape.form) is Ball or not (turn and any(turn)):
        turn = None
    envelope = Placed(Ball(shape.form.reach), shape.pose) if turn else shape
    if _contains(target, shape):
        return Impact(0.0, shape.position, (0.0, 0.0, 0.0))
    touches: list[tuple[float, Placed[Convex], Placed[Convex], Gap]] = []
    limit = 1.0
    slack = 10 * SWEEP_TOLERANCE / max(vectors.length(travel), 1e-3)
    pieces = pieces_near(target, envelope, SWEEP_TOLERANCE, travel)
    if len(pieces) > 8:
        # Meeting the near triangles first lets the far ones be dismissed in one try.
        pieces.sort(key=lambda piece: vectors.dot(piece.support(*vectors.negated(travel)), travel))
    for piece in pieces:
        if touch := advance(shape, travel, piece, limit, turn):
            touches.append((touch[0], touch[1], piece, touch[2]))
            limit = min(limit, touch[0] + slack)
    if not touches:
        return None
    fraction, _, _, gap = min(touches, key=lambda touch: touch[0])
    if fraction == 0:
        return Impact(0.0, gap.on_b, gap.normal)
    level = [touch for touch in touches if touch[0] <= limit and vectors.dot(touch[3].normal, gap.normal) > 0.999]
    points = [middle(*touch[1:]) for touch in level]
    return Impact(fraction, vectors.mean(points), gap.normal)


def advance(
    shape: Placed[Convex], travel: Vec, target: Placed[Convex], limit: float = 1.0, turn: Vec | None = None
) -> tuple[float, Placed[Convex], Gap] | None:
    """Conservative advancement: each stride is the longest that cannot pass the plane between the shapes."""
    fraction, moved = 0.0, shape
    tolerance = _TURNING_TOLERANCE if turn else SWEEP_TOLERANCE
    core_reach = shape.form.reach - shape.form.radius
    normal = None
    for _ in range(4000 if turn else 64):
        gap = separation(moved, target)
        if gap is None:
            return None
        if gap.distance <= tolerance:
            # So close, rounding decides the direction; the last stride's is better.
            return fraction, moved, gap._replace(normal=normal) if normal and gap.distance < tolerance / 4 else gap
        normal = gap.normal
        closing = -vectors.dot(travel, normal)
        if turn:
            closing += vectors.length(vectors.cross(turn, normal)) * core_reach
        if closing <= 0:
            return None
        stride = (gap.distance - tolerance / 2) / closing
        if fraction + stride > limit:
            return None
        fraction += max(stride, 2.5e-4) if turn and stride * closing < 20 * tolerance else stride
        position = vectors.add_scaled(shape.position, travel, fraction := min(fraction, limit))
        if turn:
            rotation = vectors.multiply(vectors.quat_from_turn(vectors.scaled(turn, fraction)), shape.pose[3:])
            moved = Placed(shape.form, (*position, *rotation))
        else:
            moved = shape.moved_to(position)
    return None
