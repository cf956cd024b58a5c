"""Steps every character, and reports their contacts."""

import marshal
import math
from functools import partial
from itertools import chain, compress
from typing import Any

import numpy as np

from jostle.components import Character
from jostle.components.limits import MAX_COORDINATE
from jostle.components.spatial import ZERO, Pose, Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.features.characters.controller import Controller
from jostle.systems.features.characters.free_space import FreeSpace
from jostle.systems.features.characters.neighbours import Neighbours
from jostle.systems.features.characters.obstacle import Hit
from jostle.systems.features.characters.state import CharacterState
from jostle.systems.features.characters.walking import NEAR
from jostle.systems.geometry.convex import Box
from jostle.systems.geometry.placed import Placed
from jostle.systems.physics.backend import Contact
from jostle.systems.physics.broadphase import overlapping_pairs
from jostle.systems.physics.contacts import key_of
from jostle.systems.physics.fluids import FluidSource, FluidVolume, volumes_of
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.stateful import StatefulProcessor
from jostle.systems.physics.system import Physics
from jostle.systems.world.node import Node

_EXIT_GAP = 0.1
"""A contact lasts until the gap is this share of the radius."""
_SEARCH_EVERY = 6
"""Steps. On rough ground a patch is left at once, and finding one costs as much as a full step."""


class Characters(StatefulProcessor[Character, CharacterState]):
    def __init__(self, physics: Physics, fluids: list[FluidSource]) -> None:
        super().__init__(physics, Character, CharacterState)
        self._state, self._fluids = physics.world.state, fluids
        self._active: list[CharacterState] = []
        """The enabled ones, as this step began."""
        self._listed: Slots | None = None
        """Their slots, until one comes or goes."""
        self._free, self._neighbours = FreeSpace(self._state), Neighbours(physics)
        self._placed: dict[Solid, list[Placed[Any]]] = {}
        """Where characters and soft bodies are, within this step."""
        self._seen = 0
        self._gravity = 0.0
        self._reporting = False

    def velocity(self, node: Node) -> Vec:
        mover = self.state_of(node)
        return mover.in_plane(mover.velocity)

    def process(self, dt: float) -> None:
        self.refresh()
        world, state = self._world, self._state
        if self._listed is None:
            of = self._physics.solids.of
            self._active = [mover for node, mover in world.each(CharacterState) if node in of]
            self._listed = np.array([mover.solid.slot for mover in self._active], np.intp)
        movers, slots = self._active, self._listed
        if not movers:
            return
        gravity, volumes = world.physics.gravity[1], volumes_of(self._fluids)
        controller = Controller(self._physics.motions, volumes, gravity, 1 / world.physics.scale, dt)
        if gravity != self._gravity:
            self._free.valid[:] = False
        starts = state.pose.take(slots, axis=0)
        velocities = np.fromiter(chain.from_iterable([mover.velocity for mover in movers]), float).reshape(-1, 3)
        had_patch = self._free.holds(slots, starts, velocities)
        stays, ends = self._free.walk(slots, starts, velocities, dt)
        self._prepare(~had_patch, starts, controller)
        self._neighbours.find(slots, starts[:, :3], velocities, dt)
        dry = had_patch.copy()
        if volumes:
            dry[overlapping_pairs(self._neighbours.boxes, _boxes_of(volumes))[0]] = False
        alone, unchanged = self._neighbours.compare(dry, self._seen, lambda at, solid: self._blocks(movers[at], solid))
        free = alone & unchanged & stays
        self._prepare(had_patch & ~free, starts, controller)
        if (renewed := alone & ~free).any():
            # Most often it has only reached the end of what was searched, and a new patch begins where it stands.
            for index, near, box in self._neighbours.of(renewed):
                mover = movers[index]
                mover.nearby.gather([solid for solid in near if self._blocks(mover, solid)], box)
                renewed[index] = self._free.find(mover)
            stays, ends = self._free.walk(slots, starts, velocities, dt)
            free |= renewed & stays
        self._free.valid[slots], self._free.positions[slots] = free, ends
        walked = (
            zip(*ends[free].T.tolist(), strict=True),
            zip(*((ends - starts[:, :3])[free].T / dt).tolist(), strict=True),
        )
        for mover, position, (x, y, z) in zip(compress(movers, free.tolist()), *walked, strict=True):
            mover.position, mover.actual, mover.approach, mover.on_patch = position, (x, y, z), (x, 0.0, z), True
        poses = starts.copy()
        poses[:, :3] = ends
        if not free.all():
            poses[~free] = self._step_singly(~free, controller, gravity == self._gravity and not volumes)
        self._seen, self._gravity = state.clock, gravity
        if (moved := (poses != starts).any(axis=1)).any():
            slots = slots[moved]
            state.pose[slots] = poses[moved].clip(-MAX_COORDINATE, MAX_COORDINATE)
            world.hierarchy.simulated(slots)
            state.placed_at[slots] = state.clock

    def hashed_state(self) -> bytes | None:
        self.refresh()
        ecs = self._world.ecs
        rows = [
            ecs.entities[entity][CharacterState].summary() for entity in sorted(ecs.holders.get(CharacterState, ()))
        ]
        return marshal.dumps(rows, 2) if rows else None

    def _prepare(self, chosen: Mask, poses: Array, controller: Controller) -> None:
        """Readies some characters for a full step."""
        if chosen.any():
            movers = list(compress(self._active, chosen.tolist()))
            for mover, pose in zip(movers, poses[chosen].tolist(), strict=True):
                mover.leave_patch()
                self._follow_object(mover, pose)
                controller.read_ground(mover)
            self._neighbours.describe(movers)

    def _step_singly(self, chosen: Mask, controller: Controller, calm: bool) -> list[Pose]:
        poses, step = [], self._world.step
        for index, near, box in self._neighbours.of(chosen):
            mover = self._active[index]
            solids = [solid for solid in near if self._blocks(mover, solid)]
            if not (mover.resting and calm and self._undisturbed(mover, solids)):
                mover.nearby.gather(solids, box)
                controller.step(mover)
                self._placed.pop(mover.solid, None)
            poses.append(mover.position + mover.rotation)
            due = step >= mover.next_search and mover.ground and not (mover.collisions or mover.swimming)
            if due and solids == mover.nearby.solids and all(solid.motion == "static" for solid in solids):
                mover.next_search = step + _SEARCH_EVERY
                self._free.find(mover)
        self._placed.clear()
        return poses

    def report_contacts(self, dt: float) -> None:
        contacts = self._physics.contacts
        if not (self._reporting or (self._active and (contacts.watch_all or contacts.listeners))):
            return
        found = [(mover, hit) for mover in self._active for hit in self._contacts_of(mover, dt)]
        reported = (Contact(mover.solid, t.solid, t.point, t.normal, max(0.0, -t.distance)) for mover, t in found)
        contacts.report("characters", reported)
        self._reporting = bool(found)
        for mover, hit in found:
            pair = contacts.pairs.get(key_of(mover.solid, hit.solid))
            if pair and not pair.entered:
                # The controller has already stopped the character, so its velocity tells nothing of the impact.
                other = mover.pushed.get(hit.solid) or self._velocity_before(hit)
                pair.speed = max(0.0, vectors.dot(vectors.sub(other, mover.approach), hit.normal))

    def _velocity_before(self, hit: Hit) -> Vec:
        if hit.solid.role == "capsule":
            return hit.solid.node.state(CharacterState).approach
        before = self._physics.dynamics.velocity_before[hit.solid.slot].tolist()
        return vectors.add(before, vectors.cross(before[3:], vectors.sub(hit.point, hit.solid.centre_of_mass())))

    def _contacts_of(self, mover: CharacterState, dt: float) -> list[Hit]:
        """One for each solid that it met in this step, or has not yet parted from."""
        me, nearby, pairs = mover.solid, mover.nearby, self._physics.contacts.pairs
        found = {hit.solid: hit for hit in reversed(mover.collisions) if me.watched or hit.solid.watched}
        if mover.ground and (me.watched or mover.ground.solid.watched):
            found.setdefault(mover.ground.solid, mover.footing(mover.ground))
        for obstacle in nearby.obstacles:
            solid = obstacle.solid
            if not (me.watched or solid.watched) or solid in found:
                continue
            if key_of(me, solid) in pairs:
                # A body that is being pushed keeps one step ahead.
                lead = vectors.length(mover.approach) * dt if solid.motion != "static" else 0.0
                gap = _EXIT_GAP * nearby.radius + lead
            else:
                gap = 0.0 if solid.motion == "dynamic" or solid.one_way else NEAR * obstacle.skin
            if gap and obstacle.within(mover.position, gap):
                found[solid] = obstacle.hit()
        return list(found.values())

    def configure(self, node: Node, state: CharacterState, component: Character, solid: Solid | None) -> None:
        self._free.valid[node.slot], self._listed = False, None
        state.leave_patch()
        if solid is None:
            state.ground = None
        else:
            state.nearby.find, state.nearby.place = partial(self._find, state), self._place
            state.configure(solid, component)

    def stop(self, node: Node, state: CharacterState) -> None:
        self._free.valid[node.slot] = False
        state.stop()

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        super()._solid_changed(old, new)
        if old is not None and old.role == "capsule":
            self._listed = None

    def _follow_object(self, mover: CharacterState, pose: list[float]) -> None:
        """Takes in what scripts did to the object, and to its ground."""
        x, y, z, qx, qy, qz, qw = pose
        if (x, y, z) != mover.position:
            if math.dist((x, y, z), mover.position) > mover.nearby.radius:
                # A teleport. As a kinematic move it would give the capsule a huge velocity, and fling bodies.
                self._world.hierarchy.set_world(mover.solid.node, (x, y, z, qx, qy, qz, qw), jump=True)
                mover.ground, mover.actual, mover.trapped, mover.just_placed = None, ZERO, False, True
            mover.position, mover.resting = (x, y, z), False
        if (qx, qy, qz, qw) != mover.rotation:
            mover.turn_to((qx, qy, qz, qw))
        ground = mover.ground
        if ground and (now := self._physics.solids.of.get(ground.solid.node)) is not ground.solid:
            mover.ground, mover.resting = ground._replace(solid=now) if now else None, False

    def _undisturbed(self, mover: CharacterState, solids: list[Solid]) -> bool:
        moved_at, seen = self._state.moved_at, self._seen
        return solids == mover.nearby.solids and all(moved_at[solid.slot] <= seen for solid in solids)

    def _blocks(self, mover: CharacterState, solid: Solid) -> bool:
        if solid is mover.solid or solid.role == "trigger" or not self._physics.filters.collide(mover.solid, solid):
            return False
        # Its own children are no obstacles: they move with it, so it could never get clear of them.
        node: Node | None = solid.node
        while node is not None and node.parent is not None and not self._state.free_moving[node.slot]:
            node = node.parent
        return node is not mover.solid.node

    def _find(self, mover: CharacterState, lower: Vec, upper: Vec) -> list[Solid]:
        return [solid for solid in self._physics.broadphase.within(lower, upper) if self._blocks(mover, solid)]

    def _place(self, solid: Solid) -> list[Placed[Any]]:
        if solid.role == "rigid":
            return solid.placed()
        if solid not in self._placed:
            mover = solid.node.get_state(CharacterState)
            self._placed[solid] = [mover.nearby.capsule.moved_to(mover.position)] if mover else [*solid.placed()]
        return self._placed[solid]


def _boxes_of(volumes: list[FluidVolume]) -> Array:
    bounds = (Placed(Box(volume.half), volume.pose).bounds() for volume in volumes)
    return np.array([lower + vectors.negated(upper) for lower, upper in bounds]).T
