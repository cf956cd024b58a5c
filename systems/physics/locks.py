"""The world axes that a body may move along and turn about."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from jostle.components import Body
from jostle.components.spatial import ZERO, Vec

_ALL = (1.0, 1.0, 1.0)


class Freedom(NamedTuple):
    """1 for each axis that is free, and 0 for one that is locked."""

    moves: Vec
    turns: Vec

    @property
    def planar(self) -> bool:
        """Whether it keeps to XY, by `lock_2d` or by locks that come to the same."""
        return not (self.moves[2] or self.turns[0] or self.turns[1])

    @property
    def pinned(self) -> bool:
        """Whether its position has a lock other than that of the plane."""
        return self.moves != (1.0, 1.0, float(not self.planar))

    @property
    def by_axis(self) -> bool:
        """Whether its locks are other than those of the plane and of all rotation, which every engine has."""
        return self.pinned or not (self.planar or self.turns in (_ALL, ZERO))


def freedom_of(body: Body) -> Freedom:
    return _freedom(body.lock_2d, body.lock_position, body.lock_rotation)


@cache
def _freedom(lock_2d: bool, position: bool | Sequence[str], rotation: bool | Sequence[str]) -> Freedom:
    return Freedom(_free(position, "z" * lock_2d), _free(rotation, "xy" * lock_2d))


def _free(locked: bool | Sequence[str], also: str) -> Vec:
    names = {*also, *("xyz" * locked if isinstance(locked, bool) else locked)}
    return float("x" not in names), float("y" not in names), float("z" not in names)
