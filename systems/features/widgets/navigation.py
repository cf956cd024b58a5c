"""Which control an arrow key moves the focus to."""

from collections.abc import Mapping

from jostle.systems.features.widgets.tree import Box
from jostle.systems.rendering.overlay import Rect

_AXIS_AND_SIGN = {"left": (0, -1), "right": (0, 1), "down": (1, -1), "up": (1, 1)}
ARROWS = {f"{device}{way}": way for device in ("", "pad_", "pad_left_stick_") for way in _AXIS_AND_SIGN}
_SIDEWAYS_COST = 3.0


def neighbour(start: Rect, way: str, others: Mapping[Box, Rect]) -> Box | None:
    """The nearest one that lies that way. At the end of a line it goes round to the other end."""
    axis, sign = _AXIS_AND_SIGN[way]
    ahead, behind = [], []
    for order, (box, rect) in enumerate(others.items()):
        shift = sign * (_middle(rect, axis) - _middle(start, axis))
        along, aside = _gap(start, rect, axis), _gap(start, rect, 1 - axis)
        if along > -min(start[2 + axis], rect[2 + axis]) / 2:
            if shift > 0:
                ahead.append((along + _SIDEWAYS_COST * max(aside, 0), order, box))
            elif aside < 0:
                behind.append((-along, order, box))
    return min(ahead or behind)[2] if ahead or behind else None


def _middle(rect: Rect, axis: int) -> float:
    return rect[axis] + rect[2 + axis] / 2


def _gap(one: Rect, other: Rect, axis: int) -> float:
    """Negative where they overlap."""
    return abs(_middle(one, axis) - _middle(other, axis)) - (one[2 + axis] + other[2 + axis]) / 2
