"""Steps every agent: what it is after, when it needs a new route, how it moves, and when it has arrived."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from jostle.components import Agent
from jostle.components.spatial import Vec
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.features.characters.state import CharacterState
from jostle.systems.features.navigation import steering
from jostle.systems.features.navigation.following import AgentState, Routes, flattened, unit
from jostle.systems.features.navigation.meshes import Meshes
from jostle.systems.features.navigation.planner import LaggingMesh, Planner
from jostle.systems.features.navigation.profile import Profile
from jostle.systems.features.navigation.search import Work
from jostle.systems.features.navigation.steering import Crowd, Plane
from jostle.systems.physics.broadphase import overlapping_pairs
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.stateful import StatefulProcessor
from jostle.systems.physics.system import Physics
from jostle.systems.world.node import Node

STATUSES = ("idle", "moving", "arrived", "blocked", "unreachable")
IDLE, MOVING, ARRIVED, BLOCKED, UNREACHABLE = range(5)
_DRIFT = 0.25
"""A route is planned again once its goal has moved by this share of its length."""
_CHECK_EVERY = 10
"""Steps between looks at an agent that has strayed from its leg."""
_PATIENCE = 0.5
"""Seconds without headway after which an agent is held up."""
_YIELD_FOR = 0.3
_AXES = {"3d": (0.0, 1.0), "top": (1.0, 0.0), "side": (0.0, 0.0)}


class _Roster(NamedTuple):
    """All characters, with the agents that have a goal first. It lasts until one of them or a target changes."""

    agents: list[AgentState]
    movers: list[CharacterState]
    slots: Slots
    axes: Array
    radii: Array
    halves: Array
    """Half of each one's height."""
    lengths: Array
    """Half of the straight part of a capsule that lies on the ground, as in the top view."""
    masks: Slots
    """Each one's layer, and the layers that it meets."""


class Agents(StatefulProcessor[Agent, AgentState]):
    def __init__(self, physics: Physics, meshes: Meshes) -> None:
        super().__init__(physics, Agent, AgentState)
        self._meshes, self._state = meshes, physics.world.state
        self._routes, self._planner = Routes(self._state), Planner()
        self._grounds: dict[Profile, LaggingMesh] = {}
        self._roster: _Roster | None = None
        self._came_or_went = physics.world.watch("identity")
        self._chasers: dict[str, dict[Node, None]] = {}
        self._arrivals: list[Node] = []
        self._settings: object = None
        cache, column = partial(self._state.column, self), partial(self._state.column, self, state=True)
        self._orders: Array = cache("_orders", 6)
        """Its speed, stop distance, turn speed in radians, and destination."""
        self._targets: Slots = cache("_targets", dtype=np.intp, fill=-1)
        self._status: Slots = column("_status", dtype=np.intp)
        self._announced: Mask = column("_announced", dtype=bool)
        self._stalls: Array = column("_stalls", 2)
        """How long it has tried without making headway, and how much it has made."""
        self._yields: Array = column("_yields", 4)
        """For how much longer it makes way, in which direction, and for an agent of which rank."""
        self._motion: Plane = column("_motion", 2, dtype=complex)
        """Where it was in the last step, and the velocity that it was given."""

    def status(self, node: Node) -> str:
        self.state_of(node)
        return STATUSES[self._status[node.slot]]

    def path(self, node: Node) -> list[Vec]:
        agent = self.state_of(node)
        return [agent.mesh.profile.to_world(*corner) for corner in reversed(agent.corners)]

    def take_arrivals(self) -> list[Node]:
        arrivals, self._arrivals = self._arrivals, []
        return arrivals

    def profiles(self) -> list[Profile]:
        return list(self._grounds)

    def refresh(self) -> None:
        world = self._world
        for node in self._came_or_went.drain() if self._came_or_went else ():
            self._changed.update(self._chasers.pop(node.id, ()))
        settings = (*vars(self._meshes.settings).values(), world.physics.gravity[1] == 0)
        if settings != self._settings:
            self._settings = settings
            self._changed.update((node, None) for node, _ in world.each(AgentState))
        for node in self._changed:
            if (agent := node.get_state(AgentState)) and not (node.alive and node.get(Agent)):
                self._rest(node, agent)
        super().refresh()

    def configure(self, node: Node, state: AgentState, component: Agent, solid: Solid | None) -> None:
        slot = state.slot = node.slot
        if component.target != state.target:
            state.chasing, self._announced[slot] = component.target is not None, False
        elif component.destination != state.destination and component.destination is not None:
            state.chasing, self._announced[slot] = False, False
        if component.destination != state.destination and component.target is None:
            self._announced[slot] = False
        state.target, state.destination = component.target, component.destination
        target = self._target_of(node, state)
        if solid is None or solid.role != "capsule" or not (target or state.destination):
            return self._rest(node, state)
        profile = self._meshes.profile_of(solid)
        if state.ground is None or state.mesh.profile != profile:
            if profile not in self._grounds:
                self._grounds[profile] = LaggingMesh(self._meshes, profile)
            self._forget_route(state)
            state.ground, self._roster = self._grounds[profile], None
        turn = math.radians(component.turn_speed) * (profile.view == "3d")
        self._orders[slot] = component.speed, component.stop_distance, turn, *(state.destination or (0, 0, 0))
        self._targets[slot] = target.slot if target else -1
        if not self._announced[slot] and self._status[slot] in (IDLE, ARRIVED):
            self._status[slot] = MOVING

    def process(self, dt: float) -> None:
        self.refresh()
        roster = self._roster = self._roster or self._list()
        if not (count := len(roster.agents)):
            return
        routes, agents, slots, axes = self._routes, roster.agents, roster.slots[:count], roster.axes[:count]
        radii, poses = roster.radii[:count], self._state.pose.take(roster.slots, axis=0)
        places, orders, targets = flattened(poses, roster.axes), self._orders.take(slots, axis=0), self._targets[slots]
        here, speeds = places[:count], orders[:, 0]
        goals = np.where(targets[:, None] >= 0, self._state.pose[targets, :3], orders[:, 3:])
        goal, moved = flattened(goals, axes), here - self._motion[slots, 0]

        self._follow_changes(agents)
        teleported = routes.routed[slots] & (np.abs(moved) > 2 * (speeds * dt + radii))
        for index in np.flatnonzero(teleported).tolist():
            self._forget_route(agents[index])
        self._plan(roster, here, goals, goal)
        self._keep_to_routes(roster, here, speeds * dt)

        # On the last leg it heads for where the goal is now, if that was on the mesh.
        legs, end = routes.leg.take(slots, axis=0), routes.route_end.take(slots, axis=0)
        short = np.abs(flattened(routes.planned_for.take(slots, axis=0) - end, axes))
        last = legs[:, 2] == 0
        ahead = np.where(last & (short < radii / 8), goal, legs[:, 1]) - here
        left = np.abs(ahead) + routes.beyond[slots]
        gap = np.where(last, np.abs(goal - here), left + np.abs(goal - flattened(end, axes)))
        status = self._judge(roster, poses, goals, goal - here, gap, left, orders[:, 1])

        going = routes.routed[slots] & ((status == MOVING) | (status == BLOCKED))
        heading = unit(ahead)
        wanted = heading * np.minimum(speeds, left / dt) * going
        velocity = self._steer(roster, poses, places, wanted, left, goal, status, moved, dt)
        there = here + velocity * dt
        for index in np.flatnonzero((velocity != 0) & routes.leaving(slots, there)).tolist():
            start = complex(here[index])
            velocity[index] = (routes.move(agents[index], start, complex(there[index])) - start) / dt
        self._drive(roster, velocity)
        self._motion[slots, 0], self._motion[slots, 1], self._status[slots] = here, velocity, status
        facing = np.where(
            np.abs(velocity) > speeds / 4, velocity, np.where(going, heading, (goal - here) * (targets >= 0))
        )
        self._turn(slots, poses[:count], facing, orders[:, 2] * dt)

    # Goals

    def _target_of(self, node: Node, state: AgentState) -> Node | None:
        """With no destination to go to, it chases its target whichever was set last."""
        if state.target is None or not (state.chasing or state.destination is None):
            return None
        self._chasers.setdefault(state.target, {})[node] = None
        target = self._world.nodes.get(state.target)
        if target is None and not self._world.id_taken(state.target) and "#" not in state.target:
            self._world.journal.warn(
                f'The agent "{node.id}" has the target "{state.target}", but no object has that id.'
            )
        return target if target and target.active else None

    def _rest(self, node: Node, agent: AgentState) -> None:
        """An agent with nothing to do stops, and leaves its character to the scripts."""
        if agent.ground is None:
            return
        self._planner.cancel(agent.slot)
        self._roster = None
        if node.alive:
            self._routes.forget(agent)
            if mover := node.get_state(CharacterState):
                mover.set_velocity((0.0, mover.velocity[1] * (agent.mesh.profile.view != "top"), 0.0))
            for column in (self._status, self._announced, self._stalls, self._yields, self._motion):
                column[agent.slot] = 0
        agent.ground = None

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        super()._solid_changed(old, new)
        if "capsule" in (old and old.role, new and new.role):
            self._roster = None

    def _list(self) -> _Roster:
        world, solids = self._world, self._physics.solids.of
        agents = {node: agent for node, agent in world.each(AgentState) if agent.ground}
        others = (node for node, _ in world.each(CharacterState) if node in solids and node not in agents)
        nodes = [*agents, *others] if agents else []
        self._grounds = {agent.mesh.profile: agent.ground for agent in agents.values() if agent.ground}
        views = [
            (agents[node].mesh.profile if node in agents else self._meshes.profile_of(solids[node])).view
            for node in nodes
        ]
        axes, forms = (
            np.reshape([_AXES[view] for view in views], (-1, 2)),
            [solids[node].parts[0].form for node in nodes],
        )
        radii, straights = np.array([form.radius for form in forms]), np.array([form.half[1] for form in forms])
        return _Roster(
            list(agents.values()),
            [node.state(CharacterState) for node in nodes],
            np.array([node.slot for node in nodes], np.intp),
            *(axes, radii, radii + straights, straights * axes[:, 0]),
            np.array([(solids[node].category, solids[node].mask) for node in nodes], np.intp),
        )

    # Routes

    def _forget_route(self, agent: AgentState) -> None:
        self._planner.cancel(agent.slot)
        self._routes.forget(agent)

    def _ask(self, agent: AgentState, urgent: bool = False) -> None:
        self._planner.ask(agent.slot, partial(self._find_route, agent), urgent)

    def _find_route(self, agent: AgentState) -> Work[None]:
        if (yield from self._routes.plan(agent, partial(self._goal_of, agent.slot))):
            self._meshes.warn_of_long_search()

    def _goal_of(self, slot: int) -> Vec:
        target = self._targets[slot]
        x, y, z = (self._state.pose[target, :3] if target >= 0 else self._orders[slot, 3:]).tolist()
        return x, y, z

    def _follow_changes(self, agents: list[AgentState]) -> None:
        for ground in self._grounds.values():
            if ground.advance(self._world.step):
                for agent in agents:
                    # Any change may open a shorter way, but one on the route cannot wait.
                    if agent.ground is ground and agent.corners:
                        self._ask(agent, self._routes.crosses_changes(agent) and len(agents) <= 16)

    def _plan(self, roster: _Roster, here: Plane, goals: Array, goal: Plane) -> None:
        routes, count = self._routes, len(here)
        slots, axes = roster.slots[:count], roster.axes[:count]
        planned, routed = routes.planned_for.take(slots, axis=0), routes.routed[slots]
        shift, left = (
            np.abs(goal - flattened(planned, axes)),
            np.abs(routes.leg[slots, 1] - here) + routes.beyond[slots],
        )
        stale = shift > np.maximum(_DRIFT * left, roster.radii[:count] / 2)
        stale |= np.abs(goals[:, 1] - planned[:, 1]) * (1 - axes[:, 0]) > np.maximum(
            _DRIFT * left, roster.halves[:count]
        )
        # A goal that has leapt, as a new destination does, leaves the route of no use.
        useless = ~routed | (shift > left + 8 * roster.radii[:count])
        for index in np.flatnonzero(stale | useless).tolist():
            self._ask(roster.agents[index], useless[index])
        self._planner.run()

    def _keep_to_routes(self, roster: _Roster, here: Plane, strides: Array) -> None:
        routes, count = self._routes, len(here)
        slots, radii = roster.slots[:count], roster.radii[:count]
        start, end, mean = routes.leg.take(slots, axis=0).T
        past, routed = here - end, routes.routed[slots]
        distance = np.abs(past)
        turns = (distance < np.maximum(strides * 0.6, radii / 4)) | (
            ((past * mean.conj()).real > 0) & (distance < 6 * radii)
        )
        turns &= routed & (mean != 0)
        for index in np.flatnonzero(turns).tolist():
            routes.turn_corner(roster.agents[index])
        aside = np.abs((past * unit(end - start).conj()).imag)
        strayed = (aside > radii / 2) | (self._stalls[slots, 0] > _PATIENCE)
        due = ((slots + self._world.step) % _CHECK_EVERY == 0) & routed & ~turns & (self._motion[slots, 1] != 0)
        for index in np.flatnonzero(strayed & due).tolist():
            if not routes.still_leads(roster.agents[index]):
                self._ask(roster.agents[index])

    def _judge(
        self, roster: _Roster, poses: Array, goals: Array, offset: Plane, gap: Array, left: Array, stops: Array
    ) -> Slots:
        """Gives each one's status, and notes who arrives. `gap` is the whole way to the goal, and `left` the route."""
        count, routes = len(gap), self._routes
        slots, radii, axes = roster.slots[:count], roster.radii[:count], roster.axes[:count]
        targets, status, routed = self._targets[slots], self._status[slots], routes.routed[slots]
        # It can come no nearer than to touch: a character, or the box around another solid.
        self._physics.broadphase.refresh()
        boxes = self._physics.broadphase.boxes[:, targets].T
        solid = (targets >= 0) & np.isfinite(boxes[:, 0])
        boxes = np.where(solid[:, None], boxes, np.hstack([goals, -goals]))
        outside = np.maximum(np.maximum(boxes[:, :3] - poses[:count, :3], poses[:count, :3] + boxes[:, 3:]), 0)
        outside[:, 1] = np.maximum(outside[:, 1] - roster.halves[:count] + radii * axes[:, 0], 0)
        apart, slack = np.abs(flattened(outside, axes)), np.where(status == ARRIVED, radii, 0)
        at_end = left <= radii / 8 + slack
        touching = solid & (np.abs(offset) > gap - radii / 8) & (apart <= 1.25 * radii + slack)
        near = (gap <= np.maximum(stops, radii / 8) + slack) | touching | (at_end & (apart <= 2 * radii + slack))
        level = outside[:, 1] * (1 - axes[:, 0]) <= stops + slack
        arrived = routed & near & level
        for index in np.flatnonzero(arrived & ~self._announced[slots]).tolist():
            self._arrivals.append(self._world.node_at(int(slots[index])))
        self._announced[slots] = arrived | (~routed & self._announced[slots])
        # The end of an old route says nothing of a goal that has moved since.
        current = np.abs(flattened(goals - routes.planned_for.take(slots, axis=0), axes)) <= radii
        stuck = routed & (left <= radii / 8 + radii * (status == UNREACHABLE)) & (current | (status == UNREACHABLE))
        return np.where(arrived, ARRIVED, np.where(stuck, UNREACHABLE, np.where(status == BLOCKED, BLOCKED, MOVING)))

    # Motion

    def _crowd(self, roster: _Roster, poses: Array, places: Plane, speeds: Array, velocities: Plane) -> Crowd:
        count, radii, lengths = len(speeds), roster.radii, roster.lengths
        levels, halves = poses[:, 1] * (1 - roster.axes[:, 0]), roster.halves * (1 - roster.axes[:, 0]) + 1e-9
        centres, sizes = np.array([places.real, levels, places.imag]), np.array([radii, 0.8 * halves, radii + lengths])
        boxes = np.concatenate([centres - sizes, -centres - sizes])
        sight = (speeds * steering.LOOK_AHEAD + 1.5 * radii[:count]) * np.array([[1], [0], [1], [1], [0], [1]])
        own, other = overlapping_pairs(boxes[:, :count] - sight, boxes)
        layers, masks = roster.masks.T
        met = (own != other) & (roster.slots[other] != self._targets[roster.slots[own]])
        met &= (layers[own] & masks[other] != 0) & (layers[other] & masks[own] != 0)
        own, other = own[met], other[met]
        offsets = places[other] - places[own]
        if lengths.any():
            length = lengths[own] + lengths[other]
            offsets -= 1j * offsets.imag.clip(-length, length)
        distances = np.abs(offsets)
        towards = np.where(distances > 0, offsets / (distances + 1e-300), np.sign(other - own))
        return Crowd(own, other, towards, distances, radii[own] + radii[other], velocities[other])

    def _steer(
        self, roster: _Roster, poses: Array, places: Plane, wanted: Plane, left: Array, goal: Plane, status: Slots,
        moved: Plane, dt: float,
    ) -> Plane:  # fmt: skip
        """Also sets `status` for those that wait behind others."""
        count = len(wanted)
        slots, radii, speeds = roster.slots[:count], roster.radii[:count], self._orders[roster.slots[:count], 0]
        heading, trying = unit(wanted), wanted != 0
        stalled, headway = self._stalls.take(slots, axis=0).T
        headway = np.maximum(headway + (moved * heading.conj()).real * (self._motion[slots, 1] != 0), -2 * radii)
        under_way = ~trying | (headway > np.minimum(radii, speeds * _PATIENCE / 3))
        stalled, headway = np.where(under_way, 0, stalled + dt), np.where(under_way, 0, headway)
        others = flattened(np.reshape([mover.actual for mover in roster.movers[count:]], (-1, 3)), roster.axes[count:])
        crowd = self._crowd(roster, poses, places, speeds, np.concatenate([self._motion[slots, 1], others]))
        held_up, crowded, yields = stalled > _PATIENCE, np.zeros(count, bool), self._yields.take(slots, axis=0)
        status[status == BLOCKED] = MOVING
        if held_up.any() or yields[:, 0].any():
            close = np.flatnonzero(crowd.close() & (crowd.other < count))
            own, other, towards = crowd.own[close], crowd.other[close], crowd.towards[close]
            yields[:, 0] = np.maximum(yields[:, 0] - dt, 0)
            yielding = yields[:, 0] > 0
            course = np.where(yielding, yields[:, 1] + 1j * yields[:, 2], heading)
            in_way = (towards * course[own].conj()).real > 0.3
            rivals = np.abs(goal[own] - goal[other]) < crowd.reach[close]
            # Behind those that have stopped at its own goal, it waits.
            stopped = self._status[slots] > MOVING
            queued = in_way & rivals & stopped[other] & (left[other] < left[own])
            waits = (np.bincount(own, queued, count) > 0) & (stalled > 2 * _PATIENCE)
            # Otherwise the older of two goes first, and those that make way for it pass the push on.
            ranks = np.where(yielding, yields[:, 3], np.where(trying & ~waits, np.arange(count), 2 * count))
            insists = (held_up | yielding | (yields[:, 3] < 0))[own] | (yielding[other] & (ranks[other] > ranks[own]))
            pushes = in_way & insists & (ranks[own] < ranks[other]) & (~rivals | yielding[own]) & ~waits[own]
            order = np.flatnonzero(pushes)[np.argsort(-ranks[own[pushes]], kind="stable")]
            away = unit(
                towards[order]
                + course[own[order]] * 0.5j * np.sign((towards[order] * course[own[order]].conj()).imag + 0.1)
            )
            yields[other[order]] = np.column_stack(
                [np.full(len(order), _YIELD_FOR), away.real, away.imag, ranks[own[order]] + 1e-3]
            )
            yielding = yields[:, 0] > 0
            self._yields[slots] = yields * yielding[:, None]
            crowded[own[in_way]] = True
            status[waits] = BLOCKED
            # Held up by what the mesh does not know of, such as a crate, it tries each side in turn.
            phase = (stalled - _PATIENCE) % 4
            veer = np.where(held_up & ~crowded, np.select([phase < 0.8, phase < 1.2, phase < 3], [1.2, 0, -1.2]), 0)
            wanted = np.where(
                yielding, (yields[:, 1] + 1j * yields[:, 2]) * speeds, wanted * ~waits * np.exp(1j * veer)
            )
        self._stalls[slots, 0], self._stalls[slots, 1] = stalled, headway
        velocity = steering.avoid(wanted, left, crowd, dt) if len(crowd.own) else wanted
        # From the side, there is no way round.
        return np.where(roster.axes[:count].any(axis=1), velocity, velocity.real)

    def _drive(self, roster: _Roster, velocity: Plane) -> None:
        rows = zip(
            roster.movers, velocity.real.tolist(), velocity.imag.tolist(), roster.axes[:, 0].tolist(), strict=False
        )
        for mover, x, z, top_down in rows:
            mover.set_velocity((x, z, 0.0) if top_down else (x, mover.velocity[1], z))

    def _turn(self, slots: Slots, poses: Array, facing: Plane, most: Array) -> None:
        """About Y, until its forward, which is -Z, points along `facing`."""
        yaw = 2 * np.arctan2(poses[:, 4], poses[:, 6])
        turn = (np.arctan2(-facing.real, -facing.imag) - yaw + math.pi) % math.tau - math.pi
        if len(rows := np.flatnonzero((np.abs(turn) > 1e-3) & (most > 0) & (facing != 0))):
            half, slots = (yaw + turn.clip(-most, most))[rows] / 2, slots[rows]
            self._state.pose[slots, 3:] = np.column_stack([0 * half, np.sin(half), 0 * half, np.cos(half)])
            self._world.hierarchy.simulated(slots)
