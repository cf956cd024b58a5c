"""Keeps an engine in step with the solids, and steps it."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from jostle.components.blueprint import Blueprint
from jostle.systems.base import arrays
from jostle.systems.base.arrays import NO_SLOTS, Array, Mask, Slots
from jostle.systems.base.garbage import collector_paused
from jostle.systems.physics.backend import Engine
from jostle.systems.physics.broadphase import Broadphase
from jostle.systems.physics.coplanar_boxes import Tiles
from jostle.systems.physics.engine_choice import Backend, EngineChooser
from jostle.systems.physics.joint_sync import JointSync
from jostle.systems.physics.loads import Loads
from jostle.systems.physics.motion import Motions, velocities_between
from jostle.systems.physics.one_way import OneWay
from jostle.systems.physics.snapshots import Movers, Snapshots
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.solids import Solids
from jostle.systems.physics.spaces import Space, Spaces
from jostle.systems.physics.supports import Supports
from jostle.systems.physics.tiers import Tiers
from jostle.systems.physics.waking import Waking
from jostle.systems.world.node import Node

_NO_PATHS = (NO_SLOTS, np.zeros((0, 7)))
_SWEEPING = ("trigger", "soft")
_SMALL_TABLE, _PICKING = 128, 4
"""Copying a whole column beats picking rows from it up to this many slots, and this many more for each that moved."""


class Dynamics:
    def __init__(self, solids: Solids, broadphase: Broadphase, motions: Motions) -> None:
        self.solids, self.broadphase, self.motions = solids, broadphase, motions
        self.world, self.state = solids.world, solids.world.state
        self.joints = JointSync()
        solids.jointed = self.joints.on
        self.supports = Supports(solids, motions)
        self._movers = Movers(self.state)
        self._velocities = Snapshots(self._movers)
        self._copy_of = self._velocities.copier()
        self.one_way = OneWay(solids, broadphase, Snapshots(self._movers))
        self.chooser = EngineChooser(solids)
        self._loads = Loads(solids, broadphase, self.joints, self.chooser)
        self._tiers = Tiers(solids, broadphase, self.joints)
        self._spaces: Spaces | None = None
        self._running = False
        self.held: dict[Node, Solid] = {}
        """What the engine holds, which lags behind the solids until the next step."""
        self.tiles = Tiles()
        self.pending: dict[Node, None] = {}
        """Objects that the engine must add, remove or build anew."""
        self.rebuilt: list[Node] = []
        """Objects that the engine built anew for the last step, and whose contacts it so forgot."""
        self.velocity_before: Array = np.zeros((0, 6))
        """`state.velocity` as the engine's last step began."""
        self.paths: tuple[Slots, Array] = _NO_PATHS
        """What moved in the last step, and the poses that it moved from. Kept only for triggers and soft bodies."""
        self._sweepers = 0
        """How many of those there are."""
        self._moved = self._parents = NO_SLOTS
        """What the engine last moved, and those of them that have children."""
        self._families = self.world.watch("children")
        self.stepped_at = 0
        """The state's clock when the engine last agreed with it."""
        self._is_held: Mask = self.state.column(self, "_is_held", dtype=bool, reset=False)
        self._is_dynamic: Mask = self.state.column(self, "_is_dynamic", dtype=bool, reset=False)
        self._has_bodies = False
        """Whether the engine holds a dynamic one."""
        self._held_at: Array = self.state.column(self, "_held_at", 7, reset=False)
        """Where the engine has each solid. A teleport overwrites `state.previous`, and a new object a freed slot."""
        self._in_engine: Mask = self.state.column(self, "_in_engine", dtype=bool, reset=False)
        self._is_kinematic: Mask = self.state.column(self, "_is_kinematic", dtype=bool, reset=False)
        """These two follow the solids, and not the engine."""
        self._kinematics = 0
        self._moving = NO_SLOTS
        """The kinematic solids that moved in the last step."""
        self._unsent: Mask = self.state.column(self, "_unsent", dtype=bool, reset=False)
        self._lagging = False
        """Whether some moves are unsent from before this step."""
        self._measured_at = -1
        """The state's clock when the velocities of kinematic solids were last worked out."""
        self._gravity = self.world.physics.gravity
        self._waking = Waking(solids, broadphase, motions)
        solids.listeners.append(self._solid_changed)

    @property
    def engine(self) -> Engine:
        return self.spaces.main.engine

    @property
    def spaces(self) -> Spaces:
        """Until the first step, those that would take it."""
        if self._spaces is None or not self._running:
            return self._switch_to(self.chooser.choose(self._off_their_planes(self._placed()), running=False))
        return self._spaces

    def start(self, prefabs: list[Blueprint]) -> None:
        """Call this once the scene's objects exist. It raises if a named engine cannot run them."""
        self.chooser.start(prefabs)

    def rebuild(self, node: Node) -> None:
        self.pending[node] = None

    def prepare(self, dt: float) -> None:
        """Moves kinematic objects and works out their velocities, which the forces phase then reads."""
        self.solids.refresh()
        for node in self.pending if self._running else ():
            if node.alive and node not in self.held:
                # What joins the game has not travelled from where it was made or disabled.
                self.state.previous[node.slot] = self.state.pose[node.slot]
        if self.supports.kept:
            self.supports.refresh()
        self.motions.move_kinematic(dt)
        if len(self._moving) or (self._kinematics and self.state.clock != self.stepped_at):
            self._measure_kinematic(self._placed(), dt)
        self._measured_at = self.state.clock

    def step(self, dt: float) -> None:
        """Each stage is asked only if it has work, since in a small scene the asking is most of the cost."""
        state, motions, supports = self.state, self.motions, self.supports
        self.solids.refresh()
        placed = self._placed() if state.clock != self.stepped_at else NO_SLOTS
        self.rebuilt = []
        if loaded := self._loads.is_due(motions.unsent_velocities):
            self._loads.measure(dt, motions.unsent_velocities)
        if new_gravity := self._gravity != self.world.physics.gravity:
            self.chooser.look_again()
        spaces = self._spaces
        if spaces is None or not self._running or len(placed) or any(self.chooser.work):
            tilted = self._off_their_planes(placed) if len(placed) else ()
            spaces = self._switch_to(self.chooser.choose(tilted, running=self._running))
            self._running = True
        if self.joints.wanted or (len(placed) and self.tiles.of):
            self._loosen_tiles(placed)
        if new_gravity:
            self._tiers.start(spaces.main.engine.tier_of)
        for solid in (regrouped := self._tiers.regroup(dt) if any(self._tiers.work) else ()):
            self.rebuild(solid.node)
        if exchanged := bool(self.pending or self.solids.resurfaced or self.solids.reweighed):
            self._send_numbers(spaces)
            if self.pending:
                self._exchange(spaces)
            for space in spaces.all:
                space.engine.refit(dt)
        if spaces.waiting:
            spaces.prepare(placed, self.joints.unsent_ends())
        if len(placed) or len(self._moving) or self._lagging:
            self._send_poses(spaces, placed, dt)
        if self._waking.disturbed or len(self._moving):
            self._waking.wake((self._is_dynamic > state.awake).nonzero()[0], self._moving, self._held_at)
        if new_gravity:
            self._gravity, self._loads.busy = self.world.physics.gravity, True
            spaces.set_gravity(self._gravity)
        if any(supports.work):
            supports.send(spaces, self.held, self.rebuilt, dt)
        forced = self._send_pushes(spaces) if motions.forced or motions.unsent_velocities else []
        if self.joints.wanted:
            self.joints.send(self.held, dt)
        if loaded:
            self._loads.send(spaces, regrouped=bool(regrouped))
        self.velocity_before = self._copy_of(state.velocity)
        self.one_way.begin_step(self.velocity_before)
        # With no body to move, an engine steps only to take in what has come and gone.
        moved = spaces.step(dt, forced, self.velocity_before) if self._has_bodies or exchanged else NO_SLOTS
        if loaded:
            self._loads.review(spaces, self.velocity_before, dt)
        if supports.kept:
            supports.after_step()
        if motions.forced:
            motions.drop_forces()
        self.paths = _NO_PATHS
        if len(moved):
            state.touch(moved)
        if state.clock != self.stepped_at:
            self._note_moves(moved)

    def _note_moves(self, moved: Slots) -> None:
        """Ends a step in which the engine moved these bodies, or something else has moved."""
        state = self.state
        if self._sweepers or len(state.pose) > _SMALL_TABLE + _PICKING * len(moved):
            travelled = state.since(state.moved_at, self.stepped_at)
            if self._sweepers:
                self.paths = travelled, state.previous.take(travelled, axis=0)
            first, last = (travelled.item(0), travelled.item(-1) + 1) if len(travelled) else (0, 0)
            if last - first <= _SMALL_TABLE + _PICKING * len(travelled):
                state.previous[first:last] = self._held_at[first:last] = state.pose[first:last]
            else:
                poses = state.pose.take(travelled, axis=0)
                arrays.put_rows(state.previous, travelled, poses)
                arrays.put_rows(self._held_at, travelled, poses)
        else:
            state.previous[...] = self._held_at[...] = state.pose
        self.stepped_at = state.clock
        # An engine may give the same array for as long as the same bodies move.
        if moved is not self._moved or self._families:
            self._families.clear()
            self._moved, self._parents = moved, moved[state.has_children[moved]]
        if len(self._parents):
            self.world.hierarchy.carry_children(self._parents, jump=False)

    def close(self) -> None:
        for space in self._spaces.all if self._spaces else ():
            space.engine.close()

    def _switch_to(self, backend: Backend) -> Spaces:
        """An engine is only a cache, so another is filled by the path that builds a scene."""
        if self._spaces is None or type(self._spaces.main.engine) is not backend.engine:
            self.close()
            self._spaces, self._gravity = Spaces(partial(self._new_space, backend)), self.world.physics.gravity
            self._tiers.start(backend.engine.tier_of)
            self.joints.move_to(self._spaces)
            self.rebuilt += self.held
            self.pending = dict.fromkeys((*self.held, *self.pending))
            self.held.clear()
            self.tiles = Tiles(planar="three dimensions" in backend.lacks)
            self._moving = NO_SLOTS
            self._unsent[:] = self._is_held[:] = self._is_dynamic[:] = False
        return self._spaces

    def _new_space(self, backend: Backend, tier: int) -> Space:
        kind = backend.magnified if tier else backend.engine
        engine = kind(self.state, self.world.physics, self.solids.filters, tier)
        engine.one_way, engine.report = self.one_way, self.chooser.report
        engine.snapshots = Snapshots(self._movers), Snapshots(self._movers)
        engine.is_borne = lambda solid: bool(self.supports.resting[solid.slot])
        return Space(engine, backend.joints(engine))

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        if new is not None and old is new:
            self.state.awake[new.slot] = new.motion == "dynamic"
            return
        if old is None and new is not None and new.motion == "static":
            self._in_engine[new.slot], self._is_kinematic[new.slot], self.pending[new.node] = True, False, None
            self.state.velocity[new.slot] = 0
            return
        for each, change in ((old, -1), (new, 1)):
            if each is not None:
                self._sweepers += change * (each.role in _SWEEPING)
                self._kinematics += change * (each.motion == "kinematic")
        if (solid := new or old) is not None:
            self._in_engine[solid.slot] = new is not None and new.in_engine
            self._is_kinematic[solid.slot] = new is not None and new.motion == "kinematic"
            self._movers.mask[solid.slot] = new is not None and new.motion != "static" and new.role != "trigger"
            self._movers.age = 0
            if solid.node in self.held or (new is not None and new.in_engine):
                self.pending[solid.node] = None
            else:
                self.pending.pop(solid.node, None)
        if new is None or new.motion != "dynamic":
            if old is not None and old.node.alive:
                self.state.awake[old.slot] = False
        else:
            self.state.awake[new.slot] = True
        if new is not None and new.dynamic and not all(free := new.freedom.moves + new.freedom.turns):
            self.state.velocity[new.slot, np.logical_not(free)] = 0
        if new is not None and new.role == "rigid" and new.motion == "static":
            self.state.velocity[new.slot] = 0

    def _send_numbers(self, spaces: Spaces) -> None:
        """The engine keeps these solids, and so their contacts."""
        resurfaced, reweighed = self.solids.resurfaced, self.solids.reweighed
        bounces: dict[Space, list[Solid]] = {}
        for solid in resurfaced | reweighed:
            node = solid.node
            if self.held.get(node) is not solid or node in self.pending:
                continue
            if self.tiles.of.get(node) or any(solid.slot in space.scenery.waiting for space in spaces.all):
                # Boxes merge by their surfaces.
                self.rebuild(node)
                continue
            for space in spaces.holding(solid):
                if parts := resurfaced.get(solid):
                    space.engine.resurface(solid)
                    if bool(parts[0].restitution) != bool(solid.parts[0].restitution):
                        bounces.setdefault(space, []).append(solid)
                if solid in reweighed:
                    space.engine.measure(solid)
                    space.engine.reweigh(solid)
            if solid.dynamic:
                self.state.awake[solid.slot] = True
                spaces.wake(solid)
            else:
                self._waking.disturbed.append((solid, node.pose))
        resurfaced.clear()
        reweighed.clear()
        for space, solids in bounces.items():
            for solid in solids:
                space.impacts.remove(solid)
            space.impacts.add_all(solids)

    @collector_paused()
    def _exchange(self, spaces: Spaces) -> None:
        nodes = list(self.pending)
        self.pending.clear()
        self._measured_at, self._movers.age, self._copy_of = -1, 0, self._velocities.copier()
        leaving = []
        for node in nodes:
            if old := self.held.pop(node, None):
                self._waking.disturbed.append((old, tuple(self._held_at[old.slot].tolist())))
                self.joints.release(old)
                leaving.append(old)
                self._is_held[old.slot] = self._is_dynamic[old.slot] = self._unsent[old.slot] = False
                self.rebuilt.append(node)
        self._moving = self._moving[self._is_held[self._moving]]
        joining = [solid for node in nodes if (solid := self.solids.of.get(node)) and solid.in_engine]
        if joining:
            self._hold(joining)
        self._has_bodies = bool(self._is_dynamic.any())
        spaces.exchange(*self.tiles.exchange(leaving, joining), self._tiers.of)

    def _hold(self, joining: list[Solid]) -> None:
        state, slots = self.state, np.array([solid.slot for solid in joining])
        fresh = slots[[solid.motion != "kinematic" for solid in joining]]
        state.previous[fresh] = state.pose[fresh]
        self._is_dynamic[slots] = state.awake[slots] = [solid.dynamic for solid in joining]
        self._held_at[slots], self._is_held[slots] = state.previous[slots], True
        self.held.update((solid.node, solid) for solid in joining)
        if self.stepped_at:
            self._waking.disturbed += [(solid, solid.node.pose) for solid in joining if not solid.dynamic]

    def _loosen_tiles(self, placed: Slots) -> None:
        """A box that is moved, or that a joint holds, must be a body of its own."""
        tiles = self.tiles
        nodes = map(self.world.node_at, placed[~self._is_kinematic[placed]].tolist() if len(placed) else ())
        moved = [node for node in nodes if node in tiles.of and node not in self.pending]
        for node in moved + self.joints.unsent_ends():
            if node.active and node not in tiles.loose:
                tiles.loose.add(node)
                if node in tiles.of:
                    self.rebuild(node)

    def _placed(self) -> Slots:
        """The engine's solids whose pose was set since it last stepped."""
        state = self.state
        return ((state.placed_at > self.stepped_at) & self._in_engine).nonzero()[0]

    def _off_their_planes(self, placed: Slots) -> Iterator[Solid]:
        """A move along X and Y has no bearing on the choice of engine."""
        if len(placed):
            changed = (self.state.pose[placed, 2:] != self._held_at[placed, 2:]).any(axis=1)
            yield from map(self.solids.by_slot.__getitem__, placed[changed | (not self._running)].tolist())

    def _measure_kinematic(self, placed: Slots, dt: float) -> None:
        state = self.state
        if len(self._moving) and placed.tobytes() != self._moving.tobytes():
            state.velocity[stopped := self._moving[self._is_kinematic.take(self._moving)]] = 0
            state.touch(stopped)
        if len(placed) and len(slots := placed[self._is_kinematic.take(placed)]):
            start, end = state.previous.take(slots, axis=0), state.pose.take(slots, axis=0)
            arrays.put_rows(state.velocity, slots, velocities_between(start, end, dt))
            state.touch(slots)

    def _send_poses(self, spaces: Spaces, placed: Slots, dt: float) -> None:
        state, by_slot = self.state, self.solids.by_slot
        if self._measured_at != state.clock:
            self._measure_kinematic(placed, dt)
        glides = self._is_kinematic.take(placed)
        stopping, self._moving = self._moving, placed[glides]
        for slot in placed[~glides | (state.jumped_at.take(placed) > self.stepped_at)].tolist():
            solid = by_slot[slot]
            if solid.motion != "kinematic":
                state.previous[slot] = state.pose[slot]
                state.jumped_at[slot] = state.clock
                state.awake[slot] = solid.dynamic
                if not solid.dynamic:
                    self._movers.age = 0
                if math.dist(self._held_at[slot, :3].tolist(), state.pose[slot, :3].tolist()) > solid.inner:
                    self.one_way.forget(solid)
            self._waking.disturbed += (solid, tuple(self._held_at[slot].tolist())), (solid, solid.node.pose)
            if solid.node not in self.tiles.of:
                self._teleport(spaces, solid)
        self._unsent[self._moving] = self._unsent[stopping] = True
        # Until the engine has a body to push, it need not know where the kinematic ones are.
        if not self._has_bodies:
            self._lagging = True
            return
        unsent = list(map(by_slot.__getitem__, self._unsent.nonzero()[0].tolist()))
        for solid in unsent if self._lagging else ():
            self._teleport(spaces, solid)
        spaces.move(unsent)
        self._unsent[:] = self._lagging = False
        for partners in (space.engine.partners for space in spaces.all):
            for slot in self._moving.tolist() if partners else ():
                for partner in partners.get(by_slot[slot], ()):
                    spaces.wake(partner)

    def _teleport(self, spaces: Spaces, solid: Solid) -> None:
        self.joints.release(solid)
        for space in spaces.holding(solid):
            space.engine.teleport(solid)

    def _send_pushes(self, spaces: Spaces) -> list[Solid]:
        if unsent := self.motions.unsent_velocities:
            spaces.set_velocities(
                [solid for solid in map(self.held.get, unsent) if solid and solid.motion == "dynamic"]
            )
            unsent.clear()
        return [solid for node in self.motions.forced if (solid := self.held.get(node)) and solid.dynamic]
