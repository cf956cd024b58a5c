"""What a backend implements: `Engine` for dynamics and `JointBackend` for joints.

An engine is a cache of the solids. It reads poses and velocities from the world's state and writes them back,
in world units. It decides no rule, and it never calls a script.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, Protocol

import numpy as np

from jostle.components import PhysicsSettings
from jostle.components.body import JointType
from jostle.components.limits import MAX_COORDINATE, MAX_SPEED
from jostle.components.spatial import Pose, Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.base.slots import State
from jostle.systems.physics.filters import Filters
from jostle.systems.physics.snapshots import Snapshots
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tolerances import refinement, tier_units, units_of
from jostle.systems.world.node import Node

_FINEST = 5
"""The tier of bodies under 0.4 mm thick."""

JointCapability = Literal[
    "slider joints",
    "distance joints",
    "cone joints",
    "joint limits",
    "joint motors",
    "joint springs",
    "breakable joints",
]
Capability = (
    Literal["free bodies", "three dimensions", "partial overlaps in Z", "moving conveyors", "joints out of the plane"]
    | Literal["joints", "bodies with lock_2d", "loaded chains", "heavily loaded chains", "overloaded chains"]
    | Literal[
        "heavy bodies on light ones", "heavy bodies on light ones in a heap", "contacts between very different masses"
    ]
    | Literal["contacts with a triangle mesh", "jointed bodies on seams", "small riders on a turning body"]
    | Literal["hard blows through a stack", "small bodies bouncing on seams", "cylinders that meet side-on"]
    | Literal["flat-sided bodies", "flat contacts with a hull or a cylinder", "flat landings on a hull or a cylinder"]
    | Literal["small bodies", "very thin bodies", "small faces", "broad 2D shapes", "axis locks", "one-way colliders"]
    | JointCapability
)
"""What some engine cannot do, or does badly."""


class Contact(NamedTuple):
    a: Solid
    b: Solid
    point: Vec
    normal: Vec
    """From b towards a."""
    depth: float


class SolvedContact(NamedTuple):
    """A point that the solver was given, as the step began."""

    a: Solid
    b: Solid
    point: Vec
    normal: Vec
    """From b towards a."""
    gap: float
    restitution: float
    friction: float
    given: float = 0.0
    """The impulse that it gave along the normal, where a correction may need to take that back."""


class OneWayRule(Protocol):
    """See one_way.py."""

    def meet(self, a: Solid, part_a: int | None, b: Solid, part_b: int | None) -> bool: ...
    def bears(self, visitor: Solid, ledge: Solid) -> bool: ...


def union(slots: Slots, more: Iterable[int]) -> Slots:
    """In order of first appearance, where numpy's would sort."""
    return np.fromiter(dict.fromkeys([*slots.tolist(), *more]), np.intp)


def faintest_blow(restitution: float) -> float:
    """As a share of the bounce threshold. The more elastic the bodies, the fainter the blow that they still return."""
    return min(1.0, 0.02 + 2 * (1 - restitution))


class Engine(ABC):
    name: ClassVar[str]
    lacks: ClassVar[frozenset[Capability]] = frozenset()
    """`auto` moves on from these. Named, the engine refuses them."""
    gets_wrong: ClassVar[frozenset[Capability]] = frozenset()
    """As measured. `auto` moves on from these too. Named, the engine takes them, and warns once."""
    second_best_at: ClassVar[frozenset[Capability]] = frozenset()
    """A later engine is faster or more exact, so `auto` moves on. Named, the engine takes them with no warning."""
    foresight: ClassVar[float] = 1.0
    """In steps, how long before it would touch the solver begins to brake a body."""
    overlap_recovery: ClassVar[float] = 0.0
    """The share of an overlap that it undoes in a step by giving the bodies speed, which they then keep."""
    rebound_speed: ClassVar[float] = math.inf
    """In units of speed, the least impact after which it may throw back a body that has no restitution."""
    zoom: ClassVar[float] = 1.0
    """Its native lengths over the world's. Speeds and forces go as lengths do, and torques as their squares."""
    visits_statics: ClassVar[bool] = False
    """Whether each static solid that it holds adds to the cost of its step."""
    correct: Callable[[Slots, Array, Array, float], Slots]
    """`Impacts.correct`, for the engine to call after each substep, with its results in the state."""
    is_borne: Callable[[Solid], bool]
    """Whether a force that it was given to `hold` balances a body's weight."""
    report: Callable[[Capability, Solid, Solid], None]
    """For the engine to call when two solids turn out to need something that it `gets_wrong`."""
    velocity_before: Array
    """`state.velocity` as this step began."""
    snapshots: tuple[Snapshots, Snapshots]
    """For the poses and the velocities between its substeps."""
    one_way: OneWayRule
    """For the engine to ask about each pair of parts in which a solid is one-way."""

    def __init__(self, state: State, settings: PhysicsSettings, filters: Filters, tier: int) -> None:
        self.state, self.settings, self.filters, self.tier = state, settings, filters, tier
        self.jointed: dict[Solid, dict[Node, None]] = {}
        """The joints on each solid. This and the next two are kept up to date for the engine."""
        self.partners: dict[Solid, dict[Solid, int]] = {}
        """Who is jointed to whom."""
        self.apart: dict[tuple[Solid, Solid], int] = {}
        """Jointed pairs that do not collide, in both orders."""
        self.units = state.column(self, "units", 3, fill=math.inf, reset=False)
        """The `Units` of each dynamic body, for its tolerances. Infinite in other slots."""
        self._least_units: list[float] | None = None

    @property
    def length_unit(self) -> float:
        """That of its tier. In tier 0 it is the least body's, if that is greater or there is no gravity."""
        return (self._least_units or self._least())[0]

    @property
    def speed_unit(self) -> float:
        return (self._least_units or self._least())[1]

    @property
    def time_unit(self) -> float:
        return (self._least_units or self._least())[2]

    def _least(self) -> list[float]:
        if self._least_units is None:
            gravity = vectors.length(self.settings.gravity)
            length, speed, time = tier_units(self.tier, gravity)
            if not self.tier and (own := [float(column.min()) for column in self.units.T[:2]])[0] < math.inf:
                length, speed = (max(length, own[0]), max(speed, own[1])) if gravity else own
            self._least_units = [length, speed, time]
        return self._least_units

    @classmethod
    def tier_of(cls, solid: Solid, gravity: Vec) -> int:
        """The least tier whose settings suit a dynamic body. Balls do not stack, so they need one later."""
        time = units_of(solid.thickness, vectors.length(gravity) * max(abs(solid.gravity_factor), 1)).time
        if not solid.gravity_factor or (solid.is_round and refinement(time, 1 / 60) == 1):
            return 0
        return min(math.ceil(-math.log2(time)), _FINEST)

    def measure(self, solid: Solid, *, held: bool = True) -> None:
        """Call this before `add`, and with `held` off after `remove`."""
        if solid.dynamic:
            self.units[solid.slot], self._least_units = solid.units(self.settings.gravity) if held else math.inf, None

    def refit(self, dt: float) -> bool:
        """Called when solids have come or gone."""
        return False

    def bounce_threshold(self, contact: SolvedContact | None = None, speed: float = 0.0) -> float:
        """At a contact whose sides met at this speed, or for any bodies. One that the scene sets always holds."""
        if "bounce_threshold" in vars(self.settings):
            return self.settings.bounce_threshold
        if contact is None:
            return self.speed_unit
        usual: float = min(self.units.item(contact.a.slot, 1), self.units.item(contact.b.slot, 1))
        gravity = self.settings.gravity
        # It lets things come to rest under gravity. A fast body that glances off a wall is not doing that.
        glances = speed > usual and abs(vectors.dot(gravity, contact.normal)) <= vectors.length(gravity) / 10
        return usual * faintest_blow(contact.restitution) if glances else usual

    def velocity_lag(self, bodies: Iterable[Solid]) -> float:
        """By how much of a substep the velocity of these touching bodies is older than their position, as they fall."""
        return 0.5

    def may_touch(self, a: Solid, b: Solid) -> bool:
        return self.filters.collide(a, b) and (a, b) not in self.apart

    def start_pose(self, solid: Solid) -> Pose:
        return tuple((self.state.previous if solid.motion == "kinematic" else self.state.pose)[solid.slot].tolist())

    def joint_frames(self, spec: "JointDef") -> list[Pose]:
        """In the world, as the step begins."""
        ends = (spec.a, spec.frame_a), (spec.b, spec.frame_b)
        return [vectors.compose(self.start_pose(end), frame) if end else frame for end, frame in ends]

    def free_velocity(self, solid: Solid, velocity: vectors.Floats, dt: float) -> Vec:
        """After a step of gravity and forces alone."""
        falling = vectors.add_scaled(velocity, self.settings.gravity, solid.gravity_factor * dt)
        pushed = vectors.add_scaled(falling, self.state.force[solid.slot].tolist(), dt / solid.mass.mass)
        return vectors.times(pushed, solid.freedom.moves)

    @abstractmethod
    def add(self, solid: Solid) -> None:
        """A dynamic solid starts awake at `state.pose`; a kinematic one at `state.previous`, and is then moved."""

    def add_all(self, solids: list[Solid]) -> None:
        """In order. An engine that can make many bodies at once overrides this."""
        for solid in solids:
            self.measure(solid)
            self.add(solid)

    @abstractmethod
    def remove(self, solid: Solid) -> None:
        """Its contacts are forgotten, and not reported as ended. Its slot may already be another object's."""

    @abstractmethod
    def resurface(self, solid: Solid) -> None:
        """Takes in new friction and restitution of a solid's parts, none of which is a mesh."""

    @abstractmethod
    def reweigh(self, solid: Solid) -> None:
        """Takes in a new mass, gravity factor and damping of a dynamic solid that has no joint."""

    @abstractmethod
    def teleport(self, solid: Solid) -> None:
        """Puts it where `add` would, without pushing anything on the way."""

    @abstractmethod
    def set_velocity(self, solid: Solid) -> None:
        """Gives a dynamic solid `state.velocity`, and wakes it."""

    def set_velocities(self, solids: list[Solid]) -> None:
        for solid in solids:
            self.set_velocity(solid)

    def keep_within_limits(self, solid: Solid) -> None:
        for row, limit in ((self.state.pose[solid.slot], MAX_COORDINATE), (self.state.velocity[solid.slot], MAX_SPEED)):
            row.clip(-limit, limit, out=row)

    def restore(self, solid: Solid) -> None:
        """Gives a dynamic body the state's pose and velocity, after they were corrected above the engine."""
        self.teleport(solid)
        self.set_velocity(solid)

    @abstractmethod
    def solved_contacts(self, solid: Solid) -> list[SolvedContact]:
        """Those of a dynamic solid in the last substep, each with it as `a`."""

    @abstractmethod
    def move(self, solid: Solid) -> None:
        """Takes a kinematic solid to `state.pose` during the next step, at `state.velocity`.

        Called before each step in which it moves, and once more, with no velocity, when it stops.
        """

    @abstractmethod
    def wake(self, solid: Solid) -> None: ...

    @abstractmethod
    def hold(self, solid: Solid, force: vectors.Floats | None) -> bool:
        """Keeps a force and a torque on a body, without keeping it awake, until None. False if it cannot."""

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

    def refine(self, factors: Mapping[Solid, int], loads: Mapping[Solid, float]) -> None:
        """From now on the islands of these bodies, and no others, need so many times the usual substeps.

        `loads` is the mass of the heaviest body that presses on each light one.
        An engine that cannot act on these lists the loads that it `gets_wrong`.
        """
        return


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
    """A joint as an engine sees it, in radians and world units. Only `motor` and `stall` change in place.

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
    strength: float
    """The newtons at which it gives way, within the step. Infinite unless it can break."""
    collide: bool
    needs: frozenset[Capability]
    planar: bool = False
    """Whether its dynamic ends are locked to XY. The world's Z is then the frames' X, or Z on a slider. No cone is."""
    stall: float = math.inf
    """The most that its motor may push with, while something is in the way; see pinches.py."""

    @property
    def ends(self) -> list[Solid]:
        return [end for end in (self.a, self.b) if end is not None]

    @property
    def dynamic_ends(self) -> list[Solid]:
        return [end for end in (self.a, self.b) if end is not None and end.dynamic]


class JointBackend(ABC):
    """An engine's joints. A joint is removed before either of its solids is removed or teleported."""

    lacks: ClassVar[frozenset[Capability]] = frozenset()

    @abstractmethod
    def add(self, spec: JointDef) -> None: ...

    @abstractmethod
    def remove(self, spec: JointDef) -> None: ...

    def drive(self, spec: JointDef) -> None:
        """Takes in new values, or a new `stall`, of a motor that the joint already had."""
        raise NotImplementedError(f"{type(self).__name__} declares that it has no joint motors.")

    def prepare(self, dt: float) -> None:
        """Called before each step of an engine that holds joints."""
        return

    def force(self, spec: JointDef) -> float:
        """The newtons that a breakable joint carried in the last step."""
        raise NotImplementedError(f"{type(self).__name__} declares that it has no breakable joints.")

    def effort(self, spec: JointDef) -> float:
        """The force or torque of a joint's motor in the last substep."""
        raise NotImplementedError(f"{type(self).__name__} declares that it has no joint motors.")
