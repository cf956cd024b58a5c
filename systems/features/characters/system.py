"""Steps every character, and reports their contacts."""

import marshal
import math
from functools import partial
from struct import Struct
from typing import Any

import numpy as np

from jostle.components import Character
from jostle.components.limits import MAX_COORDINATE
from jostle.components.spatial import ZERO, Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import FEW, Array, Slots
from jostle.systems.features.characters import table
from jostle.systems.features.characters.controller import Controller
from jostle.systems.features.characters.free_space import find_patch
from jostle.systems.features.characters.neighbours import Neighbours, by_slot
from jostle.systems.features.characters.obstacle import Hit
from jostle.systems.features.characters.patch_walking import UPRIGHT, PatchWalking
from jostle.systems.features.characters.state import CharacterState
from jostle.systems.features.characters.walking import NEAR
from jostle.systems.geometry.convex import Box
from jostle.systems.geometry.placed import Bounds, Placed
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
_POSE = Struct("7d")


class Characters(StatefulProcessor[Character, CharacterState]):
    def __init__(self, physics: Physics, fluids: list[FluidSource]) -> None:
        super().__init__(physics, Character, CharacterState)
        self._state, self._fluids = physics.world.state, fluids
        self._active: list[CharacterState] = []
        """The enabled ones, as this step began."""
        self._enabled: list[CharacterState] = []
        self._listed: Slots | None = None
        """The enabled ones now, and their slots until one comes or goes."""
        self._entities = b""
        self._table = table.Table(self._state)
        self._neighbours, self._patches = Neighbours(physics, self._table), PatchWalking(self._state, self._table)
        physics.motions.steer = self.steer
        self._placed: dict[Solid, list[Placed[Any]]] = {}
        """Where characters and soft bodies are, within this step."""
        self._seen = self._placed_at = 0
        """The state's clock before and after the last step's moves."""
        self._gravity = 0.0
        self._reporting = False

    def velocity(self, node: Node) -> Vec:
        mover = self.state_of(node)
        return mover.in_plane(mover.velocity)

    def velocities(self, slots: Slots) -> Array:
        self.refresh()
        velocities: Array = self._table.rows[slots, table.VELOCITY]
        return velocities

    def steer(self, slots: Slots, velocities: Array) -> None:
        """`set_velocity` for many. One that stays on its patch needs only its row."""
        self.refresh()
        rows = self._table.rows
        plain = (rows[slots, table.ROOM] > 0) & (velocities[:, 1] == 0)
        rows[slots[plain], table.VELOCITY] = velocities[plain]
        for slot, (x, y, z) in zip(slots[~plain].tolist(), velocities[~plain].tolist(), strict=True):
            self._world.node_at(slot).state(CharacterState).set_velocity((x, y, z))

    def packed_rows(self) -> tuple[bytes, bytes] | None:
        """For scripts, if there are many: the velocity and flags of each, and their entities."""
        self.refresh()
        slots = self._list() if self._listed is None else self._listed
        if len(slots) < FEW:
            return None
        return self._table.rows[:, : table.FLAGS + 1][slots].tobytes(), self._entities

    def process(self, dt: float) -> None:
        self.refresh()
        world, state = self._world, self._state
        slots = self._list() if self._listed is None else self._listed
        self._active = movers = self._enabled
        if not movers:
            return
        gravity, volumes = world.physics.gravity[1], volumes_of(self._fluids)
        controller = Controller(self._physics.motions, volumes, gravity, 1 / world.physics.scale, dt)
        held = self._patches.holders(slots, self._placed_at) if gravity == self._gravity else np.zeros(len(slots), bool)
        for index in (~held).nonzero()[0].tolist():
            self._prepare(movers[index], controller)
        self._neighbours.find(slots, dt)
        for index in self._near_water(slots, volumes) if volumes else ():
            movers[index].leave_patch()
            movers[index].put_off_search()
        moved, rest = self._patches.walk(movers, slots, dt)
        if rest:
            for index in rest:
                if held[index]:
                    self._prepare(movers[index], controller)
            calm, boxes = gravity == self._gravity and not volumes, self._neighbours.boxes(slots[rest], dt).tolist()
            for index, (x0, y0, z0, x1, y1, z1) in zip(rest, boxes, strict=True):
                if self._step(movers[index], ((x0, y0, z0), (x1, y1, z1)), controller, calm):
                    moved.append(movers[index].slot)
            self._placed.clear()
        self._seen, self._gravity = state.clock, gravity
        if moved:
            slots = slots if len(moved) == len(slots) else np.array(moved)
            world.hierarchy.simulated(slots)
            state.placed_at[slots] = state.clock
        self._placed_at = state.clock

    def hashed_state(self) -> bytes | None:
        self.refresh()
        ecs = self._world.ecs
        rows = [
            ecs.entities[entity][CharacterState].summary() for entity in sorted(ecs.holders.get(CharacterState, ()))
        ]
        return marshal.dumps(rows, 2) if rows else None

    def _near_water(self, slots: Slots, volumes: list[FluidVolume]) -> list[int]:
        indices: list[int] = overlapping_pairs(self._neighbours.near.boxes[:, slots], _boxes_of(volumes))[0].tolist()
        return indices

    def _list(self) -> Slots:
        of = self._physics.solids.of
        self._enabled = [mover for node, mover in self._world.each(CharacterState) if node in of]
        self._listed = np.array([mover.slot for mover in self._enabled], np.intp)
        self._entities = np.array([mover.solid.node.entity for mover in self._enabled], np.int64).tobytes()
        return self._listed

    def _prepare(self, mover: CharacterState, controller: Controller) -> None:
        """Readies it for a full step."""
        mover.leave_patch()
        self._follow_object(mover)
        controller.read_ground(mover)
        self._table.write(mover.slot, table.GROUND_VELOCITY.start, *mover.ground_velocity)

    def _step(self, mover: CharacterState, box: Bounds, controller: Controller, calm: bool) -> bool:
        """A full step. Returns whether it moved."""
        nearby, solids, before = mover.nearby, mover.walls, mover.position + mover.rotation
        if mover.company:
            solids, mover.company = sorted(solids + mover.company, key=by_slot), []
        if not (mover.resting and calm and self._undisturbed(mover, solids)):
            nearby.gather(solids, box)
            controller.step(mover)
            mover.note_flags()
            self._placed.pop(mover.solid, None)
        if solids is mover.walls and mover.ground and not (mover.collisions or mover.swimming):
            upright, step = abs(mover.rotation[0]) + abs(mover.rotation[2]) < UPRIGHT, self._world.step
            if upright and step >= mover.next_search and solids == nearby.solids:
                if patch := find_patch(nearby, mover.position, mover.ground, NEAR * nearby.skin):
                    mover.enter_patch(patch)
                else:
                    mover.put_off_search()
        if (pose := mover.position + mover.rotation) == before:
            return False
        if math.hypot(*pose) > MAX_COORDINATE:
            pose = tuple(np.clip(pose, -MAX_COORDINATE, MAX_COORDINATE).tolist())
        _POSE.pack_into(self._state.pose, mover.slot * _POSE.size, *pose)  # type: ignore[arg-type]
        return True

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
        mover.catch_up()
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
        self._neighbours.near.changed[node.slot] = self._listed = None
        state.leave_patch()
        state.join(self._table, node.slot)
        if solid is None:
            state.ground = None
        else:
            state.nearby.find, state.nearby.place = partial(self._find, state), self._place
            state.configure(solid, component)
        state.note_flags()

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        super()._solid_changed(old, new)
        if old is not None and old.role == "capsule":
            self._listed = None

    def _follow_object(self, mover: CharacterState) -> None:
        """Takes in what scripts did to the object, and to its ground."""
        x, y, z, qx, qy, qz, qw = mover.solid.node.pose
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

    def _find(self, mover: CharacterState, lower: Vec, upper: Vec) -> list[Solid]:
        near = self._physics.broadphase.within(lower, upper)
        return [solid for solid in near if self._neighbours.blocks(mover, solid)]

    def _place(self, solid: Solid) -> list[Placed[Any]]:
        if solid.role == "rigid":
            return solid.placed()
        if solid not in self._placed:
            if mover := solid.node.get_state(CharacterState):
                mover.catch_up()
            self._placed[solid] = [mover.nearby.capsule.moved_to(mover.position)] if mover else [*solid.placed()]
        return self._placed[solid]


def _boxes_of(volumes: list[FluidVolume]) -> Array:
    bounds = (Placed(Box(volume.half), volume.pose).bounds() for volume in volumes)
    return np.array([lower + vectors.negated(upper) for lower, upper in bounds]).T
