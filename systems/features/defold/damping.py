"""Bullet's damping, the share of speed that is lost in a second, as a body's damping for each step.

Bullet's ends at 1. A greater value goes to the body as it is.
"""

from jostle.components import Body
from jostle.components.body import DAMPING
from jostle.components.schema.field_types import Number, read_within
from jostle.systems.features.defold.settings import BulletSettings, settings_of
from jostle.systems.features.tweens.system import Channel
from jostle.systems.physics.engine3d import damping_factor
from jostle.systems.scripting.functions import PRIVATE, Library
from jostle.systems.world import access
from jostle.systems.world.node import Node

private = Library(PRIVATE)


@private
def get_damping(node: Node, field: str) -> float:
    given, taken = settings_of(node).dampings.get(field, (0.0, 0.0))
    return given if taken == _per_step(node, field) else _share_lost(node, field)


@private
def set_damping(node: Node, field: str, damping: float) -> None:
    dt = 1 / node.world.physics.rate
    _write(node, field, damping, damping if damping > 1 else min((1 - (1 - damping) ** dt) / dt, DAMPING.high))


def channel(node: Node, field: str, target: object) -> Channel:
    """A tween keeps to the meaning of its target, so that it does not jump on passing 1."""
    if read_within(DAMPING, target, field) <= 1:
        return Channel(Number(0, 1), lambda: _share_lost(node, field), lambda now: set_damping(node, field, now))
    return Channel(DAMPING, lambda: _per_step(node, field), lambda now: _write(node, field, now, now))


def _per_step(node: Node, field: str) -> float:
    return getattr(node.get(Body), field, 0.0)


def _share_lost(node: Node, field: str) -> float:
    rate = node.world.physics.rate
    return float(1 - damping_factor(_per_step(node, field), 1 / rate) ** rate)


def _write(node: Node, field: str, given: float, taken: float) -> None:
    access.set_field(node, Body.key, field, taken)
    node.state(BulletSettings).dampings[field] = given, taken
