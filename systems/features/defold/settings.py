"""What a script has set on a collision object that no component holds, and what that does to its solid."""

from dataclasses import dataclass, field

from jostle.components.spatial import NO_ROTATION, ZERO, Vec
from jostle.systems.physics.locks import Freedom
from jostle.systems.physics.solid import MASSLESS, MassProperties, Solid
from jostle.systems.physics.system import Physics
from jostle.systems.world.node import Node

ACTIVE_TAG, ISLAND_SLEEPING, WANTS_DEACTIVATION, DISABLE_DEACTIVATION, DISABLE_SIMULATION = 1, 2, 3, 4, 5
DISABLE_WORLD_GRAVITY, GYROSCOPIC_IMPLICIT_BODY = 1, 8
UNSCALED = (1.0,) * 6
_INERTIA_RANGE = 1e6
"""How far a moment may be from the shape's own. An engine has no infinite moment, so the most stands for that."""


@dataclass(slots=True)
class BulletSettings:
    flags: int = GYROSCOPIC_IMPLICIT_BODY
    factors: tuple[float, ...] = UNSCALED
    """Linear, then angular."""
    coasting: tuple[bool, ...] = (False,) * 6
    """The axes with a factor of 0 along which it has a velocity of its own, and which so cannot be locked."""
    inertia: Vec | None = None
    activation: int | None = None
    """A state that the body's sleep and its `allow_sleep` cannot tell."""
    resumes_with: tuple[float, ...] = (0.0,) * 6
    """The velocity that it had before DISABLE_SIMULATION."""
    thresholds: tuple[float, float] | None = None
    """With these it sleeps by Bullet's rule, and not the engine's."""
    dampings: dict[str, tuple[float, float]] = field(default_factory=dict)
    """By the body's field: the value that the script gave, and the one that the field took."""
    unused: dict[str, float] = field(default_factory=dict)
    """Values that Jostle has no need of."""
    simulated_mass: MassProperties | None = field(default=None, compare=False)
    """What its solid would have, while DISABLE_SIMULATION makes that static."""

    @property
    def response(self) -> tuple[float, ...]:
        """With no inertia at all, nothing turns it."""
        return (*self.factors[:3], *ZERO) if self.inertia == ZERO else self.factors


_DEFAULTS = BulletSettings()


def settings_of(node: Node) -> BulletSettings:
    """For reading only."""
    return node.get_state(BulletSettings) or _DEFAULTS


def rebuild(node: Node) -> None:
    node.world.notify(node, "body")


def adjust(physics: Physics, solid: Solid) -> None:
    if (settings := solid.node.get_state(BulletSettings)) is None:
        return
    settings.simulated_mass = None
    if not solid.dynamic:
        return
    if settings.inertia and any(settings.inertia):
        least, most = min(solid.mass.inertia) / _INERTIA_RANGE, max(solid.mass.inertia) * _INERTIA_RANGE
        x, y, z = (min(max(moment, least), most) if moment else most for moment in settings.inertia)
        solid.mass = solid.mass._replace(inertia=(x, y, z), axes=NO_ROTATION)
    if settings.activation == DISABLE_SIMULATION:
        settings.simulated_mass, solid.mass, solid.motion = solid.mass, MASSLESS, "static"
    elif settings.response != UNSCALED:
        _lock_or_scale(physics, solid, settings)


def _lock_or_scale(physics: Physics, solid: Solid, settings: BulletSettings) -> None:
    """A factor of 0 becomes a lock where the engine has that lock. The rest are applied after each step."""
    (moves, turns), response = solid.freedom, settings.response
    x, y, z, a, b, c = (
        free * bool(factor or coasts)
        for free, factor, coasts in zip(moves + turns, response, settings.coasting, strict=True)
    )
    for freedom in (Freedom((x, y, z), (a, b, c)), Freedom(moves, (a, b, c))):
        if not freedom.by_axis or physics.dynamics.chooser.allows("axis locks"):
            solid.freedom, solid.lock_2d, solid.lock_rotation = freedom, freedom.planar, not any(freedom.turns)
            break
    free_axes = solid.freedom.moves + solid.freedom.turns
    factors = tuple(factor if free else 1.0 for factor, free in zip(response, free_axes, strict=True))
    solid.factors = () if factors == UNSCALED else factors


def simulated_mass(physics: Physics, node: Node) -> MassProperties | None:
    """Of a dynamic body, even one whose simulation is disabled. None for any other object."""
    solid = physics.solid_of(node)
    if solid is None:
        return None
    return solid.mass if solid.motion == "dynamic" else settings_of(node).simulated_mass
