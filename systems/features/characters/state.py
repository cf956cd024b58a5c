"""One character's state between steps."""

import math
from dataclasses import dataclass, field, fields

from jostle.components import Character
from jostle.components.limits import MAX_SPEED
from jostle.components.spatial import NO_ROTATION, ZERO, Quat, Vec
from jostle.systems.base import vectors
from jostle.systems.features.characters import table
from jostle.systems.features.characters.free_space import Patch
from jostle.systems.features.characters.obstacle import Hit
from jostle.systems.features.characters.obstacle_cache import ObstacleCache
from jostle.systems.geometry.convex import Convex
from jostle.systems.physics.solid import Solid

_CLEAR = 0.08
"""Of its radius: the room round a character in which it notices another. A contact must have ended beyond it."""
_SEARCH_EVERY = 3
"""Steps. On rough ground a patch is left at once, and finding one costs half of a full step."""


@dataclass(eq=False)
class CharacterState:
    inherited: Vec = ZERO
    """The level part of `velocity` that came from the ground it left, and that landing takes back."""
    drift: Vec = ZERO
    """What a current adds."""
    ground: Hit | None = None
    ground_velocity: Vec = ZERO
    bearing: tuple[Solid, float] | None = None
    """The body that it stood on in the last step, and how fast that rose."""
    load: float = 0.0
    """How hard it pressed on that body."""
    swimming: bool = False
    just_placed: bool = True
    trapped: bool = False
    """No way out of the geometry was found, so there is no use in searching again from here."""
    resting: bool = False
    """Its step can be skipped until it is told to move, or something near it moves."""
    collisions: list[Hit] = field(default_factory=list)
    """What stopped its moves in this step."""
    approach: Vec = ZERO
    """The velocity with which it hit them, in the world."""
    pushed: dict[Solid, Vec] = field(default_factory=dict)
    """The bodies among them, each with the velocity that it had until then."""
    next_search: int = 0
    """The step from which it may look for a patch again."""

    growth: float = 0.0
    """How far its feet have sunk into one-way ground because it grew. The next step lifts it by that."""

    def __post_init__(self) -> None:
        self.nearby, self.lock_2d = ObstacleCache(), False
        self.position: Vec = ZERO
        self.rotation: Quat = NO_ROTATION
        self.table, self.slot = table.Table(), 0
        self.patch: Patch | None = None
        """While it has one, only its row is kept up to date. `catch_up` sets `position` and `approach` from that."""
        self.walls: list[Solid] = []
        """The static solids near it, in order of slot. A change makes a new list."""
        self.company: list[Solid] = []
        """The others that it can meet in this step."""

    @property
    def velocity(self) -> Vec:
        """What scripts read and set. Relative to the ground, or to the water."""
        return self.table.read(self.slot, 0, 3)  # type: ignore[no-any-return]

    @velocity.setter
    def velocity(self, velocity: Vec) -> None:
        self.table.write(self.slot, 0, *velocity)

    @property
    def actual(self) -> Vec:
        """How it really moved in the last step."""
        return self.table.read(self.slot, table.ACTUAL.start, 3)  # type: ignore[no-any-return]

    @actual.setter
    def actual(self, velocity: Vec) -> None:
        self.table.write(self.slot, table.ACTUAL.start, *velocity)

    def join(self, shared: table.Table, slot: int) -> None:
        shared.rows[slot] = self.table.rows[self.slot]
        self.table, self.slot = shared, slot

    def stop(self) -> None:
        self.leave_patch()
        new, self.velocity, self.actual = CharacterState(), ZERO, ZERO
        vars(self).update({entry.name: getattr(new, entry.name) for entry in fields(self)})
        self.note_flags()

    def note_flags(self) -> None:
        self.table.write(self.slot, table.FLAGS, table.GROUNDED * bool(self.ground) + table.PLANAR * self.lock_2d)

    def summary(self) -> tuple[object, ...]:
        """What decides its future, in plain values for the state hash."""
        ground, bearing = self.ground and self.ground[1:], self.bearing and self.bearing[1]
        velocities = self.velocity, self.inherited, self.drift, self.actual, self.ground_velocity
        return velocities, ground, bearing, self.load, self.swimming, self.just_placed, self.trapped

    def footing(self, ground: Hit) -> Hit:
        """Its ground, with the point at which it stands now."""
        if not self.patch:
            return ground
        (x, y, z), nearby = self.position, self.nearby
        lowest = (x, y - nearby.extent[1] + nearby.radius, z)
        return ground._replace(point=vectors.add_scaled(lowest, ground.normal, -nearby.radius - ground.distance))

    def enter_patch(self, patch: Patch) -> None:
        self.patch = patch
        self.table.write(self.slot, table.GROUND_VELOCITY.start, *ZERO)
        self.table.write(
            self.slot, table.POSITION.start, *self.position, 0.0, 0.0, 1e-300, *patch.plane, not self.lock_2d
        )

    def put_off_search(self) -> None:
        self.next_search = self.solid.node.world.step + _SEARCH_EVERY

    def catch_up(self) -> None:
        if self.patch:
            x, _, z = self.actual
            self.position, self.approach = self.table.read(self.slot, table.POSITION.start, 3), (x, 0.0, z)

    def leave_patch(self) -> None:
        if self.patch:
            self.catch_up()
            self.ground, self.resting, self.patch = self.ground and self.footing(self.ground), False, None
            self.table.write(self.slot, table.ROOM, 0.0)

    def configure(self, solid: Solid, character: Character) -> None:
        self.solid, self.mass, self.lock_2d = solid, character.mass, solid.lock_2d
        self.nearby.owner = solid
        self.step_height = character.step_height * solid.node.scale[1]
        self.min_ground_y = math.cos(math.radians(character.max_slope)) - 1e-6
        """The least Y that the normal of its ground can have."""
        self.resting = self.trapped = False
        ledge = self.ground if self.ground and self.ground.solid.one_way else None
        before = self._height_over(ledge) if ledge else 0.0
        self.turn_to(solid.node.pose[3:], refit=True)
        self.growth += self._height_over(ledge) - before if ledge else 0.0

    def _height_over(self, ground: Hit) -> float:
        return abs(self.nearby.half_axis[1]) + self.nearby.radius / ground.normal[1]

    def turn_to(self, rotation: Quat, *, refit: bool = False) -> None:
        """Only a tilt matters to a capsule."""
        self.rotation = rotation
        form = self.solid.parts[0].form
        assert isinstance(form, Convex)
        if refit or math.dist(vectors.rotate(rotation, form.half), self.nearby.half_axis) > 1e-9:
            self.nearby.fit(form, (*self.position, *rotation))
            self.resting, (x, _, z), radius = False, self.nearby.half_axis, form.radius
            margin, span = (radius, self.step_height + radius / 2, radius), math.hypot(x, z) + radius * (1 + _CLEAR)
            self.table.write(self.slot, table.EXTENT.start, *self.nearby.extent, *margin, span)

    def set_velocity(self, velocity: Vec) -> None:
        if velocity != (old := self.velocity):
            if velocity[1]:
                self.leave_patch()
            x, _, z = self.inherited
            self.inherited = (x if velocity[0] == old[0] else 0.0, 0.0, z if velocity[2] == old[2] else 0.0)
            self.velocity, self.resting = velocity, False

    def leave_ground(self) -> None:
        x, y, z = self.ground_velocity
        self.velocity, self.inherited = limited(vectors.add(self.velocity, (x, y, z))), (x, 0.0, z)
        self.ground, self.ground_velocity = None, ZERO

    def land(self, ground: Hit) -> None:
        x, _, z = vectors.sub(self.velocity, self.inherited)
        self.ground, self.velocity, self.inherited, self.drift = ground, (x, 0.0, z), ZERO, ZERO

    def in_plane(self, vector: Vec) -> Vec:
        return (vector[0], vector[1], 0.0) if self.lock_2d else vector


def limited(velocity: Vec) -> Vec:
    fastest = max(map(abs, velocity))
    return velocity if fastest <= MAX_SPEED else vectors.scaled(velocity, MAX_SPEED / fastest)
