"""Every distance and speed that physics treats as small, in units that follow a body's size and weight.

`units_of` gives them. What a solver can set only for a whole world follows its tier (`Engine.length_unit`).
"""

import math
from typing import NamedTuple

_EARTH = 9.81
_ORDINARY = (0.1, 4.0)
"""The thicknesses that the tolerances suit as they are, in world units."""
_PIXELS = 10
"""Gravity this many times Earth's means that a unit is no metre."""

REST_OVERLAP = 0.0005
"""Of a body at rest, on Bullet."""
PYMUNK_OVERLAP = 0.002
"""With less, a light body under a heavy one keeps losing its contact."""
FLUSH = 0.001
"""Faces this far apart count as coplanar."""
BULLET_MARGIN = 0.001
"""In world units, at any size: pybullet cannot set it on every shape."""
MESH_MARGIN = 0.002
"""A little more than Bullet's collision margin on a mesh."""
LEVEL = 0.003
"""Bullet's collision margins, plus how far a resting body sinks between steps."""
CONTACT_BEGIN, CONTACT_END = 0.002, 0.01
"""The gaps within which Bullet's contacts begin, and beyond which they end."""
PREDICTION, RECYCLING = 0.005, 0.01
"""The gap within which an engine makes a contact, and the movement within which Rapier reuses one."""
CONTACT_MARGIN = 0.02
"""The gap within which contact tests find points, and a contact outlasts the rebuilding of a body."""
WAKE_MARGIN = 0.05
"""Sleepers this near to a solid that moved are woken."""
PROXY_MARGIN = 0.001
"""How much larger than its solid a proxy in the spatial index is, at least."""
PROXY_SKIN = 0.25
"""How far a moving solid can go before the index must be refitted, at first."""
QUERY_STRIDE = 32.0
"""The longest cast that the index takes in one piece."""
QUERY_ERROR = 0.001
"""The most that a native test of a mesh may be off by."""
JOINT_ERROR = 0.01
"""A joint that has opened this far is overloaded."""

SLEEP_SPEED = 0.01
"""Also in radians a second. Anything faster is visible, and so stays awake."""
PYMUNK_SLEEP_SPEED = 0.005
SUPPORT_SPEED, SUPPORT_DRIFT = 0.002, 0.002
"""A body that water or springs hold up rests below this speed, until it has drifted this far. Also in radians."""
GHOST_JOLT_SPEED = 0.04
"""The least change of velocity that a ghost contact is blamed for."""
HARD_LANDING_SPEED = 2.0
JOINT_RECOVERY_SPEED = 20.0
"""At which a joint that was torn apart, as by a teleport, closes again on pymunk."""


class Units(NamedTuple):
    length: float
    speed: float
    time: float
    """Under a second for a body that is small beside its gravity, and so falls through its own length sooner."""


def metre_under(gravity: float) -> float:
    return gravity / _EARTH or 1.0


def units_of(thickness: float, gravity: float) -> Units:
    """In world units and seconds.

    Gravity tells how long a metre is, so a scene that is scaled with its gravity has its units scaled too. Where the
    body is small beside that metre, the speed shrinks as that of a fall through its own length does.
    """
    metre = metre_under(gravity)
    if _ORDINARY[0] <= thickness <= _ORDINARY[1] and metre < _PIXELS:
        return Units(1.0, 1.0, 1.0)
    length = min(max(metre, thickness), thickness / _ORDINARY[0])
    return Units(length, min(math.sqrt(length * metre), metre), min(math.sqrt(length / metre), 1.0) if gravity else 1.0)


def tier_units(tier: int, gravity: float) -> Units:
    """The least of any body in a tier. From each tier to the next, lengths are quartered and times halved."""
    metre, time = metre_under(gravity), 0.5**tier
    if not tier and 1 < metre < _PIXELS:
        metre = 1.0
    return Units(metre * time * time, metre * time, time)


def refinement(time_unit: float, dt: float, most: int = 8) -> int:
    """How many times shorter a step must be for a body with this unit of time."""
    return max(1, min(int(dt * 60 / time_unit + 0.25), round(most * dt * 60)))
