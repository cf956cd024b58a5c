"""The engine seam, in two halves: `Engine` for dynamics, and `RayIndex` for geometry.

An engine is a cache of the solids. It reads poses and velocities from the world's state and writes them back,
in world units. It decides no rule, and it never calls a script.
"""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple, Protocol

from jostle.components import PhysicsSettings
from jostle.components.spatial import Vec
from jostle.systems.arrays import Slots
from jostle.systems.physics.filters import Filters
from jostle.systems.physics.solid import Solid
from jostle.systems.world.state import State


class Contact(NamedTuple):
    a: Solid
    b: Solid
    point: Vec
    normal: Vec
    """From b towards a."""
    depth: float


class RayIndex(Protocol):
    """An engine's own tree of colliders, as they were when it last stepped."""

    def first_hit(self, origin: Vec, travel: Vec) -> tuple[Solid, float, Vec] | None:
        """The solid, the fraction and the normal. The fraction is 0 when the ray starts inside."""


class Engine(ABC):
    name: ClassVar[str]

    def __init__(self, state: State, settings: PhysicsSettings, filters: Filters) -> None:
        self.state, self.settings, self.filters = state, settings, filters

    @abstractmethod
    def add(self, solid: Solid) -> None:
        """A dynamic solid starts awake at `state.pose`; a kinematic one at `state.previous`, and is then moved."""

    @abstractmethod
    def remove(self, solid: Solid) -> None:
        """Its contacts are forgotten, and not reported as ended. Its slot may already be another object's."""

    @abstractmethod
    def teleport(self, solid: Solid) -> None:
        """Puts it where `add` would, without pushing anything on the way."""

    @abstractmethod
    def set_velocity(self, solid: Solid) -> None:
        """Gives a dynamic solid `state.velocity`, and wakes it."""

    @abstractmethod
    def move(self, solid: Solid) -> None:
        """Takes a kinematic solid to `state.pose` during the next step, at `state.velocity`.

        Called before each step in which it moves, and once more, with no velocity, when it stops.
        """

    @abstractmethod
    def wake(self, solid: Solid) -> None: ...

    @abstractmethod
    def set_gravity(self, gravity: Vec) -> None:
        """Also wakes every body."""

    @abstractmethod
    def step(self, dt: float, forced: list[Solid]) -> Slots:
        """Applies `state.force` to `forced`, waking them, for this step only.

        Writes `state.pose`, `state.velocity` and `state.awake` of the dynamic bodies that moved or fell asleep,
        and returns their slots. A sleeper's velocity is zero.
        """

    @abstractmethod
    def contact_changes(self) -> tuple[list[Contact], list[tuple[Solid, Solid]]]:
        """The pairs that began and that ceased to touch in the last step, once a pair, where a side is watched.

        A pair that did both within the step is in both lists. Sleep ends no contact.
        """

    @abstractmethod
    def close(self) -> None: ...

    def ray_index(self) -> RayIndex | None:
        """Queries are answered above the seam. An engine offers an index only where it is both faster and exact."""
        return None
