"""Joints between bodies that are locked to XY. Holding what the lock already holds would upset a solver."""

import math

from jostle.components.spatial import Pose, Quat
from jostle.systems.base import vectors
from jostle.systems.physics.backend import JointDef

_X, _Z = (1.0, 0.0, 0.0), (0.0, 0.0, 1.0)


def leaves_plane(type: str, axis: vectors.Floats) -> bool:
    """Whether a joint with this unit axis would move its bodies out of XY."""
    return (type == "hinge" and abs(axis[2]) < 1 - 1e-6) or (type == "slider" and abs(axis[2]) > 1e-3)


def flatten(link: JointDef, rotation: Quat) -> None:
    """Makes a link `planar`. `rotation` is that of its frame on b, in the world."""
    link.planar = True
    axis = vectors.rotate(rotation, _X)
    if leaves_plane(link.type, axis):
        link.type, link.limits, link.motor, link.spring = "fixed", None, None, None
    if link.type in ("hinge", "distance"):
        return
    if link.type == "slider":
        along = vectors.unit((axis[0], axis[1], 0.0))
        wanted = vectors.quat_from_axes(along, vectors.cross(_Z, along), _Z)
    else:
        wanted = vectors.quat_from_axes(_Z, _X, vectors.cross(_Z, _X))
    turn = vectors.multiply(vectors.inverse(rotation), wanted)
    link.frame_a, link.frame_b = _turned(link.frame_a, turn), _turned(link.frame_b, turn)
    if link.type == "cone" and link.limits:
        # An axis that leans out of the plane swings less than its body turns.
        sine, lean = math.sin(link.limits[1] / 2), math.hypot(axis[0], axis[1])
        swing = 2 * math.asin(sine / lean) if sine < lean else None
        link.type, link.limits = "hinge", None if swing is None else (-swing, swing)


def _turned(frame: Pose, turn: Quat) -> Pose:
    return (*frame[:3], *vectors.multiply(frame[3:], turn))
