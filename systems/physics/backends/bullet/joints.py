"""Fixed, point and free hinge joints, all made of ball joints: pybullet has no other that holds these bodies."""

import math
from typing import get_args

from jostle.components.spatial import ZERO, Pose, Vec
from jostle.systems.base import vectors
from jostle.systems.physics.backend import JointBackend, JointCapability, JointDef
from jostle.systems.physics.backends.bullet.client import pb
from jostle.systems.physics.backends.bullet.engine import BulletEngine
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.tolerances import JOINT_ERROR

_PINS: dict[tuple[str, bool], list[Vec]] = {
    ("point", False): [ZERO],
    ("point", True): [ZERO],
    ("hinge", False): [(-1, 0, 0), (1, 0, 0)],
    ("hinge", True): [ZERO],
    ("fixed", False): [(0, 1, 0), (0, -0.5, 0.87), (0, -0.5, -0.87)],
    ("fixed", True): [(0, -1, 0), (0, 1, 0)],
}
"""By type and by whether it is planar: where the ball joints go, in the joint's frame, for a body of unit size."""
_POINT_IMPULSE = 500.0
"""pybullet caps what a ball joint between plain bodies can do in a step, so a heavy load takes several."""
_MOST_COPIES = 256
_EASY_LEVERAGE = 40
"""A small body on a long arm needs more iterations than the solver has, and each copy of its joint adds as many."""
_MOST_FOR_LEVERAGE = 32
_UNLIMITED = 1e30

_End = tuple[int, int, Pose]
"""A native body, its link, and the joint's frame as that sees it."""


class BulletJoints(JointBackend):
    lacks = frozenset(get_args(JointCapability))

    def __init__(self, engine: BulletEngine) -> None:
        self._engine = engine
        self._ids: dict[JointDef, list[int]] = {}
        self._points: dict[JointDef, list[Vec]] = {}
        self._capped: dict[JointDef, None] = {}
        self._ground: int | None = None
        self._proxies: dict[JointDef, tuple[Solid, int]] = {}
        """Plain bodies that follow kinematic solids, which are multibodies."""
        self._spare: list[int] = []
        engine.on_rebuilt.append(self._rebuild)

    def add(self, spec: JointDef) -> None:
        self._ids[spec] = []
        self._connect(spec)
        self._refilter(spec)

    def remove(self, spec: JointDef) -> None:
        if self._is_articulated(spec):
            # Removing a multibody's constraint also frees a plain one that happens to be last in pybullet's table.
            for plain in self._capped:
                self._disconnect(plain)
        self._disconnect(spec)
        del self._ids[spec], self._points[spec]
        self._capped.pop(spec, None)
        if spec in self._proxies:
            self._spare.append(self._proxies.pop(spec)[1])
        self._refilter(spec)

    def prepare(self, dt: float) -> None:
        awake = self._engine.state.awake
        self._move_proxies()
        for spec in self._capped:
            if not self._ids[spec]:
                self._connect(spec)
            elif any(awake[end.slot] for end in spec.ends) and self._is_strained(spec):
                copies = len(self._ids[spec]) // len(self._points[spec])
                if copies < self._copies(self._load(spec), dt):
                    self._pin(spec, copies)

    def _move_proxies(self) -> None:
        for solid, id in self._proxies.values():
            pose, velocity = self._engine.start_pose(solid), self._engine.state.velocity[solid.slot].tolist()
            pb.resetBasePositionAndOrientation(id, pose[:3], pose[3:], self._engine.client)
            pb.resetBaseVelocity(id, velocity[:3], velocity[3:], self._engine.client)

    def _connect(self, spec: JointDef) -> None:
        ends = [(end, frame) for end, frame in ((spec.a, spec.frame_a), (spec.b, spec.frame_b)) if end and end.dynamic]
        middle = ZERO
        if spec.type == "fixed":
            # A weld is the same wherever it is, and is easiest to solve at the lighter body's centre.
            lighter, frame = min(ends, key=lambda entry: entry[0].mass.mass)
            middle = vectors.to_local(frame, lighter.mass.centre)
        arms = [(end.mass, math.dist(vectors.to_world(frame, middle), end.mass.centre)) for end, frame in ends]
        # Much nearer together or farther apart, the ball joints would nearly repeat each other and converge slowly.
        spread = max(max(arm, 1.5 * math.sqrt(_geometric_mean(m.inertia) / m.mass)) for m, arm in arms)
        self._points[spec] = [vectors.add_scaled(middle, way, spread) for way in _PINS[spec.type, spec.planar]]
        leverage = max(m.mass * arm**2 / max(m.inertia) for m, arm in arms)
        copies = min(math.ceil(leverage / _EASY_LEVERAGE), _MOST_FOR_LEVERAGE)
        if not self._is_articulated(spec):
            self._capped[spec] = None
            mass = max(self._mass(end) for end, _ in ends)
            copies = max(copies, self._copies(mass, 1 / self._engine.settings.rate / 4))
        self._pin(spec, max(copies, 1))

    def _pin(self, spec: JointDef, copies: int) -> None:
        client, articulated = self._engine.client, self._is_articulated(spec)
        (parent, parent_link, first), (child, child_link, second) = self._ends(spec)
        for point in self._points[spec] * copies:
            pivots = vectors.to_world(first, point), vectors.to_world(second, point)
            ends = parent, parent_link, child, child_link
            id = pb.createConstraint(*ends, pb.JOINT_POINT2POINT, ZERO, *pivots, physicsClientId=client)
            self._ids[spec].append(id)
            if articulated:
                pb.changeConstraint(id, maxForce=_UNLIMITED, physicsClientId=client)

    def _is_strained(self, spec: JointDef) -> bool:
        a, b = self._engine.joint_frames(spec)
        gaps = (math.dist(vectors.to_world(a, point), vectors.to_world(b, point)) for point in self._points[spec])
        return max(gaps) > JOINT_ERROR * self._engine.length_unit

    def _mass(self, solid: Solid) -> float:
        return solid.mass.mass * float(self._engine.table["mass_ratio"][solid.slot])

    def _copies(self, mass: float, dt: float) -> int:
        """Enough to swing a mass at sixteen times gravity."""
        return min(math.ceil(mass * 160 * self._engine.length_unit * dt / _POINT_IMPULSE), _MOST_COPIES)

    def _load(self, spec: JointDef) -> float:
        """The mass of the bodies that joints connect it to."""
        group = spec.dynamic_ends
        seen = set(group)
        for member in group:
            fresh = [other for other in self._engine.partners.get(member, ()) if other.dynamic and other not in seen]
            group += fresh
            seen.update(fresh)
        return sum(self._mass(member) for member in group)

    def _disconnect(self, spec: JointDef) -> None:
        for id in self._ids[spec]:
            pb.removeConstraint(id, self._engine.client)
        self._ids[spec] = []

    def _is_articulated(self, spec: JointDef) -> bool:
        """Locked bodies are multibodies, whose constraints are of another kind."""
        return any(end.lock_2d for end in spec.dynamic_ends)

    def _ends(self, spec: JointDef) -> tuple[_End, _End]:
        """A locked body must come first."""
        a, b = self._end(spec, spec.a, spec.frame_a), self._end(spec, spec.b, spec.frame_b)
        return (a, b) if spec.a and spec.a.dynamic and spec.a.lock_2d else (b, a)

    def _end(self, spec: JointDef, solid: Solid | None, frame: Pose) -> _End:
        """A multibody's constraint on a body that is not in the solver reads memory out of bounds."""
        articulated, kinematic = self._is_articulated(spec), solid is not None and solid.motion == "kinematic"
        if solid is not None and (solid.dynamic or (kinematic and articulated)):
            body = self._engine.bodies[solid]
            return body.id, body.link, vectors.relative(body.frame, frame)
        if solid is not None and kinematic:
            if spec not in self._proxies:
                self._proxies[spec] = solid, self._spare.pop() if self._spare else self._new_anchor()
            return self._proxies[spec][1], -1, frame
        if not articulated and self._ground is None:
            self._ground = self._new_anchor()
        ground = -1 if articulated or self._ground is None else self._ground
        return ground, -1, vectors.compose(solid.node.pose, frame) if solid else frame

    def _new_anchor(self) -> int:
        return int(pb.createMultiBody(0.0, useMaximalCoordinates=True, physicsClientId=self._engine.client))

    def _refilter(self, spec: JointDef) -> None:
        if spec.a and spec.b and not spec.collide:
            self._engine.refilter(spec.a, spec.b)

    def _rebuild(self, solids: list[Solid]) -> None:
        """Single bodies are built anew only when teleported, with no joints on. So this is the whole world."""
        if len(solids) == len(self._engine.bodies) and not pb.getNumConstraints(self._engine.client):
            self._ground, self._proxies, self._spare = None, {}, []
            for spec in self._ids:
                self._ids[spec] = []
                self._connect(spec)
            self._move_proxies()


def _geometric_mean(values: vectors.Floats) -> float:
    """Importing `statistics` for it would slow every launch."""
    return math.exp(math.fsum(map(math.log, values)) / len(values))
