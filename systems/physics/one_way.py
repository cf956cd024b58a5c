"""One-way colliders: each convex part is solid only to what meets it from above, along its object's +Y.

Above means clear of the part, give or take a `slack`. What is deeper than that passes, so little needs remembering,
and dropping through is only a move down by more than the slack.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from jostle.components.spatial import UP, ZERO, Pose, Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array
from jostle.systems.geometry.convex import Convex
from jostle.systems.geometry.pairs import pieces_near, sweep
from jostle.systems.geometry.placed import Form, Placed
from jostle.systems.geometry.separation import Gap, separation
from jostle.systems.physics.broadphase import Broadphase
from jostle.systems.physics.part_bounds import PartBounds
from jostle.systems.physics.snapshots import Snapshots
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.solids import Solids
from jostle.systems.world.node import Node

_FACE, _CORNER = 0.1, 0.7
"""The least upward share of a normal that is met from above: on a flat face, and on a corner or a curve."""
_Key = tuple[Solid, Solid, int]
"""A visitor, a one-way solid, and the index of one of its parts."""


def slack(visitor: Solid, ledge: Solid) -> float:
    """More than an engine lets a body sink as it rests."""
    length = visitor.units(visitor.node.world.physics.gravity).length
    return max(0.04 * visitor.thickness / 2, 0.008 * length) * (3 if ledge.dynamic else 1)


def from_above(piece: Placed[Convex], normal: Vec, up: Vec) -> bool:
    """Whether a contact with this normal is on top of the piece."""
    if (rise := vectors.dot(normal, up)) > _CORNER or rise < _FACE:
        return rise > _CORNER
    inward = piece.direction_in(normal)
    heights = [vectors.dot(corner, inward) for corner in piece.form.face(inward)]
    return len(heights) > 2 and max(heights) - min(heights) < 1e-4 * piece.form.reach


def is_buried(point: Vec, others: Iterable[Placed[Form]]) -> bool:
    """Whether a point just over one part is inside another. The cuts through a polygon are no floors."""
    return any((hit := other.ray(point, (0.0, 1e-9, 0.0))) and not hit[0] for other in others)


class _Step(NamedTuple):
    """The poses and velocities with which it began, and which parts were solid in it."""

    poses: Array
    velocities: Array
    answers: dict[_Key, bool]

    def pose_of(self, solid: Solid) -> Pose:
        return tuple(self.poses[solid.slot].tolist())

    def travel(self, visitor: Solid, ledge: Solid, point: Vec) -> Vec:
        """Of a point of the visitor, as the ledge sees it."""
        physics, speeds = visitor.node.world.physics, []
        for solid in (visitor, ledge):
            velocity = self.velocities[solid.slot].tolist()
            arm = vectors.sub(point, vectors.to_world(self.pose_of(solid), solid.mass.centre))
            speeds.append(vectors.add(velocity, vectors.cross(velocity[3:], arm)))
        fall = visitor.gravity_factor * visitor.dynamic / physics.rate
        return vectors.scaled(vectors.add_scaled(vectors.sub(*speeds), physics.gravity, fall), 1 / physics.rate)


_NO_STEP = _Step(np.zeros((0, 7)), np.zeros((0, 6)), {})


class OneWay:
    """Answers engines as they step, from the poses and velocities with which the step began."""

    def __init__(self, solids: Solids, broadphase: Broadphase, poses: Snapshots) -> None:
        self._solids, self._broadphase, self._parts = solids, broadphase, PartBounds(solids)
        self._world, self._state, self._poses = solids.world, solids.world.state, poses
        self._ledges = 0
        self._now = self._before = _NO_STEP
        self._changing: dict[Node, Solid | None] = {}
        self._former: dict[Node, Solid | None] = {}
        """What each solid that changed just before this step was. One that was made or teleported has no past."""
        solids.listeners.append(self._solid_changed)

    def begin_step(self, velocities: Array) -> None:
        if not self._ledges:
            return
        self._former, self._changing = self._changing, {}
        self._before, self._now = self._now, _Step(self._poses.of(self._state.previous), velocities, {})

    def forget(self, solid: Solid) -> None:
        """For one that has been teleported."""
        if self._ledges:
            self._changing[solid.node] = None

    def meet(self, a: Solid, part_a: int | None, b: Solid, part_b: int | None) -> bool:
        """Whether two parts collide in this step. None stands for any part.

        A one-way body still lands on what does not move freely, and of two either may land on the other.
        """
        sides = [
            (visitor, ledge, part)
            for visitor, ledge, part in ((a, b, part_b), (b, a, part_a))
            if ledge.one_way and (visitor.dynamic or visitor.role == "capsule")
        ]
        return not sides or any(
            self._answer((visitor, ledge, number))
            for visitor, ledge, part in sides
            for number in (range(len(ledge.parts)) if part is None else (part,))
        )

    def bears(self, visitor: Solid, ledge: Solid) -> bool:
        """Whether some part was solid to it in the last step."""
        return any(self._before.answers.get((visitor, ledge, number)) for number in range(len(ledge.parts)))

    def drop(self, visitor: Solid) -> bool:
        """Moves it just into the one-way parts that it rests on, unless something else holds it up as well."""
        self._broadphase.refresh()
        pose, room = visitor.node.pose, 6 * slack(visitor, visitor)
        lower, upper = self._broadphase.box_of(visitor.slot, room)
        centre, reach = vectors.mean((lower, upper)), math.dist(lower, upper) / 2
        shift, others = ZERO, []
        for solid in self._broadphase.within(lower, upper):
            if solid is visitor or solid.role != "rigid" or not self._solids.filters.collide(visitor, solid):
                continue
            up, least = vectors.rotate(solid.node.pose[3:], UP), slack(visitor, solid)
            for _, part in self._parts.near(solid, centre, reach):
                for gap, _, _ in _gaps(visitor.placed(), part, least):
                    if not solid.one_way:
                        others += [gap.normal] * (not solid.dynamic)
                    elif gap.distance > -least and (rise := vectors.dot(gap.normal, up)) > _FACE:
                        down = vectors.scaled(up, -(max(gap.distance, 0.0) + 2 * least) / max(rise, _CORNER))
                        shift = max(shift, down, key=vectors.length)
        if shift is ZERO or any(vectors.dot(normal, vectors.unit(shift)) < -_CORNER for normal in others):
            return False
        if visitor.dynamic:
            shift = vectors.times(shift, visitor.freedom.moves)
        self._world.hierarchy.set_world(visitor.node, (*vectors.add(pose, shift), *pose[3:]))
        # A character does not travel there, or the step would begin with it still on top.
        self._state.previous[visitor.slot, :3] += shift
        self.forget(visitor)
        return True

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        self._ledges += bool(new and new.one_way) - bool(old and old.one_way)
        if new is not None and self._ledges:
            self._changing.setdefault(new.node, old)
        if not self._ledges:
            self._now = self._before = _NO_STEP

    def _answer(self, key: _Key) -> bool:
        if key not in self._now.answers:
            self._now.answers[key] = self._is_solid(self._now, *key, held=self._was_solid(key))
        return self._now.answers[key]

    def _was_solid(self, key: _Key) -> bool:
        """Then it stays solid, however deep a hard landing has sunk the body.

        An engine may first ask when the two overlap already, so the last step can be judged in hindsight.
        """
        visitor, ledge, number = self._former.get(key[0].node, key[0]), key[1], key[2]
        if not (visitor and self._former.get(ledge.node, ledge)) or max(visitor.slot, ledge.slot) >= len(
            self._before.poses
        ):
            return False
        known = self._before.answers.get((visitor, ledge, number))
        return self._is_solid(self._before, visitor, ledge, number, held=False) if known is None else known

    def _is_solid(self, step: _Step, visitor: Solid, ledge: Solid, number: int, *, held: bool) -> bool:
        start, frame = step.pose_of(visitor), step.pose_of(ledge)
        part, up, least = ledge.parts[number], vectors.rotate(frame[3:], UP), slack(visitor, ledge)
        # Lifted, a body that slides from one part to the next is above that too, and not beside it.
        lifted = visitor.placed_at((*vectors.add_scaled(start, up, least), *start[3:]))
        placed, travel = Placed(part.form, vectors.compose(frame, part.offset)), step.travel(visitor, ledge, start[:3])
        within = math.inf if isinstance(part.form, Convex) else vectors.length(travel) + lifted[0].form.reach
        found = min(_gaps(lifted, placed, within), key=lambda entry: entry[0].distance, default=None)
        if found is None:
            return True
        gap, shape, piece = found
        normal, point = gap.normal, gap.on_b
        # A flat body that has sunk by more than its depth would leave soonest along Z, which tells nothing.
        edgeways = visitor.lock_2d and abs(normal[2]) > _CORNER
        if held and gap.distance < 2 * least and (edgeways or vectors.dot(normal, up) > _FACE):
            return True
        if gap.distance < 0 or vectors.dot(step.travel(visitor, ledge, gap.on_a), normal) > least / 100:
            return False
        # Seen across a corner, only its path tells whether it will come down on the top or pass the side.
        if 0 < vectors.dot(normal, up) < 0.999 and (impact := sweep(shape, travel, piece)):
            normal, point = impact.normal, impact.point
        if not from_above(piece, normal, up):
            return False
        if len(ledge.parts) == 1:
            return True
        over = vectors.to_world(ledge.node.pose, vectors.to_local(frame, vectors.add_scaled(point, normal, least)))
        return not is_buried(over, (other for at, other in self._parts.near(ledge, over, 0.0) if at != number))


def _gaps(
    shapes: list[Placed[Form]], part: Placed[Form], within: float
) -> Iterator[tuple[Gap, Placed[Convex], Placed[Convex]]]:
    """With the visitor's piece and the part's. Each normal points at the visitor."""
    for whole in shapes:
        for shape in pieces_near(whole, part, within):
            for piece in pieces_near(part, shape, within):
                if gap := separation(shape, piece, within):
                    yield gap, shape, piece
