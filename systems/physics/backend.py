"""The engine seam, in two halves: `Engine` for dynamics, and `RayIndex` for geometry.

An engine is a cache of the solids. It reads poses and velocities from the world's state and writes them back,
in world units. It decides no rule, and it never calls a script.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, Protocol

from jostle.components import PhysicsSettings
from jostle.components.joint import JointType
from jostle.components.spatial import Pose, Vec
from jostle.systems.base.arrays import Slots
from jostle.systems.base.slots import State
from jostle.systems.physics.filters import Filters
from jostle.systems.physics.solid import Solid

Capability = Literal[
    "free bodies",
    "three dimensions",
    "partial overlaps in Z",
    "moving conveyors",
    "joints out of the plane",
    "slider joints",
    "distance joints",
    "cone joints",
    "joint limits",
    "joint motors",
    "joint springs",
    "breakable joints",
    "loaded chains",
    "heavily loaded chains",
]
"""What some engine cannot do."""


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
    lacks: ClassVar[frozenset[Capability]] = frozenset()

    def __init__(self, state: State, settings: PhysicsSettings, filters: Filters) -> None:
        self.state, self.settings, self.filters = state, settings, filters
        self.jointed: dict[Solid, int] = {}
        """How many joints each solid has. This and the next two are kept up to date for the engine."""
        self.partners: dict[Solid, dict[Solid, int]] = {}
        """Who is jointed to whom."""
        self.apart: dict[tuple[Solid, Solid], int] = {}
        """Jointed pairs that do not collide, in both orders."""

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


class MotorDef(NamedTuple):
    velocity: float
    max_force: float
    """May be infinite."""


class SpringDef(NamedTuple):
    stiffness: float
    damping: float
    rest: float


@dataclass(slots=True, eq=False)
class JointDef:
    """A joint as an engine sees it, in radians and world units. Only `motor` changes in place.

    The joint's axis is X of each frame. As authored, the two frames coincide, except on a distance joint, whose
    limits and rest are whole lengths. A cone's upper limit is its half angle.
    """

    type: JointType
    a: Solid | None
    b: Solid | None
    """None is the world. At least one of the two is dynamic."""
    frame_a: Pose
    frame_b: Pose
    """In the solid's frame, or the world's."""
    limits: tuple[float, float] | None
    motor: MotorDef | None
    spring: SpringDef | None
    breakable: bool
    collide: bool
    needs: frozenset[Capability]
    planar: bool = False
    """Whether its dynamic ends are locked to XY. The world's Z is then the frames' X, or Z on a slider. No cone is."""


class JointBackend(ABC):
    """An engine's joints. A link is removed before either of its solids is removed or teleported."""

    lacks: ClassVar[frozenset[Capability]] = frozenset()

    @abstractmethod
    def add(self, link: JointDef) -> None: ...

    @abstractmethod
    def remove(self, link: JointDef) -> None: ...

    def drive(self, link: JointDef) -> None:
        """Takes in new values of a motor that the link already had."""
        raise NotImplementedError(f"{type(self).__name__} declares that it has no joint motors.")

    def prepare(self, dt: float) -> None:
        """Called before each step of an engine that holds links."""
        return

    def force(self, link: JointDef) -> float:
        """The newtons that a breakable link carried in the last step."""
        raise NotImplementedError(f"{type(self).__name__} declares that it has no breakable joints.")
