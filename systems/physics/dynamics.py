"""Keeps an engine in step with the solids, and steps it."""

import numpy as np

from jostle.components.blueprint import Blueprint
from jostle.components.limits import MAX_SPEED
from jostle.components.spatial import Pose
from jostle.systems import arrays
from jostle.systems.arrays import NO_SLOTS, Array, Slots
from jostle.systems.physics.broadphase import Broadphase, box_around
from jostle.systems.physics.choice import engine_class
from jostle.systems.physics.motion import Motions
from jostle.systems.physics.seam import Engine
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.solids import Solids
from jostle.systems.world.node import Node

_NEIGHBOUR_MARGIN = 0.05


class Dynamics:
    def __init__(self, solids: Solids, broadphase: Broadphase, motions: Motions) -> None:
        self.solids, self.broadphase, self.motions = solids, broadphase, motions
        self.world, self.state = solids.world, solids.world.state
        self.engine: Engine = engine_class(self.world.physics.engine)(self.state, self.world.physics, solids.filters)
        self.held: dict[Node, Solid] = {}
        """What the engine holds, which lags behind the solids until the next step."""
        self.pending: dict[Node, None] = {}
        """Objects that the engine must add, remove or build anew."""
        self.rebuilt: list[Node] = []
        """Objects that the engine built anew for the last step, and whose contacts it so forgot."""
        self.velocity_before: Array = np.zeros((0, 6))
        """`state.velocity` as the engine's last step began."""
        self.paths: tuple[Slots, Array] = (NO_SLOTS, np.zeros((0, 7)))
        """What moved in the last step, and the poses that it moved from."""
        self.stepped_at = 0
        """The state's clock when the engine last agreed with it."""
        self._is_held = np.zeros(0, bool)
        self._moving: dict[Node, None] = {}
        self._gravity = self.world.physics.gravity
        self._disturbed: list[tuple[Solid, Pose]] = []
        """Places that a solid has left or entered, where sleepers must wake."""
        solids.listeners.append(self._solid_changed)

    def start(self, prefabs: list[Blueprint]) -> None:
        self.solids.refresh()

    def rebuild(self, node: Node) -> None:
        self.pending[node] = None

    def prepare(self, dt: float) -> None:
        """Moves kinematic objects and works out their velocities, which characters and vehicles then read."""
        self.solids.refresh()
        self.motions.glide(dt)
        self._measure_kinematic(self._placed_solids(), dt)

    def step(self, dt: float) -> None:
        self.solids.refresh()
        self._send_solids()
        self._send_poses(dt)
        self._wake_neighbours()
        if self._gravity != self.world.physics.gravity:
            self._gravity = self.world.physics.gravity
            self.engine.set_gravity(self._gravity)
        forced = self._send_pushes()
        state = self.state
        self.velocity_before = state.velocity[: state.count].copy()
        moved = self.engine.step(dt, forced)
        if self.motions.forced:
            state.force[[node.slot for node in self.motions.forced if node.alive]] = 0
            self.motions.forced.clear()
        if len(moved):
            state.touch(moved)
        travelled = state.since(state.moved_at, self.stepped_at)
        self.paths = (travelled, state.previous[travelled])
        state.previous[travelled] = state.pose[travelled]
        self.stepped_at = state.clock
        self.world.hierarchy.carry_children(moved, jump=False)

    def close(self) -> None:
        self.engine.close()

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        if (solid := new or old) is not None and (solid.in_engine or solid.node in self.held):
            self.pending[solid.node] = None
        if new is None or new.motion != "dynamic":
            if old is not None and old.node.alive:
                self.state.awake[old.slot] = False
        else:
            self.state.awake[new.slot] = True
        if new is not None and new.dynamic and (new.lock_2d or new.lock_rotation):
            self.state.velocity[new.slot, slice(2, 5) if new.lock_2d else slice(0)] = 0
            self.state.velocity[new.slot, slice(3, 6) if new.lock_rotation else slice(0)] = 0
        if new is not None and new.role == "rigid" and new.motion == "static":
            self.state.velocity[new.slot] = 0

    def _send_solids(self) -> None:
        self.rebuilt = []
        if len(self._is_held) < self.state.count:
            self._is_held = np.concatenate([self._is_held, np.zeros(len(self.state.pose) - len(self._is_held), bool)])
        nodes = list(self.pending)
        self.pending.clear()
        for node in nodes:
            if old := self.held.pop(node, None):
                self._disturbed.append((old, node.last_pose or tuple(self.state.previous[old.slot].tolist())))
                self.engine.remove(old)
                self._is_held[old.slot] = False
                self._moving.pop(node, None)
                self.rebuilt.append(node)
        for node in nodes:
            solid = self.solids.of.get(node)
            if solid is not None and solid.in_engine:
                if solid.motion != "kinematic":
                    self.state.previous[solid.slot] = self.state.pose[solid.slot]
                self.engine.add(solid)
                self.held[node], self._is_held[solid.slot] = solid, True
                if not solid.dynamic and self.stepped_at:
                    self._disturbed.append((solid, node.pose))

    def _placed_solids(self) -> list[Solid]:
        """The engine's solids whose pose was set since it last stepped."""
        state, by_slot = self.state, self.solids.by_slot
        slots = state.since(state.placed_at, self.stepped_at)
        if len(slots) > 64 and not self.pending and len(self._is_held) >= state.count:
            slots = slots[self._is_held[slots]]
        return [solid for slot in slots.tolist() if (solid := by_slot.get(slot)) and solid.in_engine]

    def _measure_kinematic(self, placed: list[Solid], dt: float) -> None:
        state = self.state
        nodes = dict.fromkeys(solid.node for solid in placed if solid.motion == "kinematic") | self._moving
        slots: Slots = np.array([node.slot for node in nodes if node.active], np.intp)
        if len(slots):
            start, end = state.previous[slots], state.pose[slots]
            change = np.concatenate([end[:, :3] - start[:, :3], arrays.turns_between(start[:, 3:], end[:, 3:])], axis=1)
            state.velocity[slots] = np.clip(change / dt, -MAX_SPEED, MAX_SPEED)
            state.touch(slots)

    def _send_poses(self, dt: float) -> None:
        state, placed = self.state, self._placed_solids()
        self._measure_kinematic(placed, dt)
        stopping, self._moving = self._moving, {}
        for solid in placed:
            slot = solid.slot
            if solid.motion != "kinematic":
                self._disturbed.append((solid, tuple(state.previous[slot].tolist())))
                state.previous[slot] = state.pose[slot]
                state.jumped_at[slot] = state.clock
            if state.jumped_at[slot] > self.stepped_at:
                self._disturbed.append((solid, solid.node.pose))
                self.engine.teleport(solid)
            if solid.motion == "kinematic":
                self._moving[solid.node] = None
        for node in self._moving | stopping:
            self.engine.move(self.held[node])
            if node in self._moving:
                self._disturbed.append((self.held[node], node.pose))

    def _wake_neighbours(self) -> None:
        disturbed, self._disturbed = self._disturbed, []
        state, by_slot = self.state, self.solids.by_slot
        if not disturbed or not (state.free_moving & ~state.awake).any():
            return
        margin = _NEIGHBOUR_MARGIN / self.world.physics.scale
        for solid, pose in disturbed:
            slots = self.broadphase.slots_in(*box_around(solid, pose, margin))
            for slot in slots[state.free_moving[slots] & ~state.awake[slots]].tolist():
                self.motions.wake(by_slot[slot].node)

    def _send_pushes(self) -> list[Solid]:
        for node in self.motions.kicked:
            if (solid := self.held.get(node)) and solid.dynamic:
                self.engine.set_velocity(solid)
        self.motions.kicked.clear()
        return [solid for node in self.motions.forced if (solid := self.held.get(node)) and solid.dynamic]
