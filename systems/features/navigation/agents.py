"""Steps every agent: what it is after, when it needs a new route, how it moves, and when it has arrived."""

import math
from contextlib import suppress
from functools import partial

import numpy as np

from jostle.components import Agent, Character, Script
from jostle.components.spatial import ZERO, Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.features.characters.state import CharacterState
from jostle.systems.features.characters.system import Characters
from jostle.systems.features.navigation import steering
from jostle.systems.features.navigation.following import Routes
from jostle.systems.features.navigation.lagging import LaggingMesh
from jostle.systems.features.navigation.mesh import UnbakedError
from jostle.systems.features.navigation.meshes import MOST_EXACT_SIZES, Meshes
from jostle.systems.features.navigation.planner import CUT_OFF, LOST, OUTDATED, Planner
from jostle.systems.features.navigation.profile import Profile
from jostle.systems.features.navigation.roster import AgentState, Plane, Roster, flattened, unit
from jostle.systems.features.navigation.traffic import PATIENCE, Intent, Traffic
from jostle.systems.features.navigation.work import Work
from jostle.systems.geometry.pairs import overlaps
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.stateful import StatefulProcessor
from jostle.systems.physics.system import Physics
from jostle.systems.world.node import Node

STATUSES = ("idle", "moving", "arrived", "blocked", "unreachable")
IDLE, MOVING, ARRIVED, BLOCKED, UNREACHABLE = range(5)
_DRIFT = 0.25
"""A route is planned again once its goal has moved by this share of its length."""
_AIM_GAP, _STOP_GAP = 0.25, 0.75
"""In radii: how far before a static solid its route ends, and where it may stop, as the mesh can end a cell early."""
_RETRY_EVERY = 30
_CHECK_EVERY = 10
"""Steps between looks at an agent that has strayed from its leg."""


class Agents(StatefulProcessor[Agent, AgentState]):
    def __init__(self, physics: Physics, meshes: Meshes, characters: Characters) -> None:
        super().__init__(physics, Agent, AgentState)
        self._meshes, self._characters, self._state = meshes, characters, physics.world.state
        self._routes, self._planner, self._traffic = Routes(physics.world), Planner(meshes.baker), Traffic(self._state)
        self._grounds: dict[Profile, LaggingMesh] = {}
        self._roster: Roster | None = None
        self._came_or_went = physics.world.watch("identity")
        self._chasers: dict[str, dict[Node, None]] = {}
        self._arrivals: list[Node] = []
        self._outdated: list[AgentState] = []
        """Those whose mesh changed while their route was being found."""
        self._settings: object = None
        cache, column = partial(self._state.column, self), partial(self._state.column, self, state=True)
        self._orders: Array = cache("_orders", 6)
        """Its speed, stop distance, turn speed in radians, and destination."""
        self._targets: Slots = cache("_targets", dtype=np.intp, fill=-1)
        self._status: Slots = column("_status", dtype=np.intp)
        self._announced: Mask = column("_announced", dtype=bool)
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
        target = self._target_of(node, component.target)
        if (goal := target.id if target else component.destination) != state.goal:
            state.goal, self._announced[slot] = goal, False
        # The scene's check has said so already, unless a script might have added the character.
        if goal and not node.get(Character) and (node.get(Script) or node not in self._world.untouched):
            self._world.journal.warn(
                f'"{node.base_id}" has no character, so its agent does nothing. Add character = {{}}.'
            )
        if solid is None or solid.role != "capsule" or not goal:
            return self._rest(node, state)
        profile = self._meshes.profile_of(solid)
        if state.ground is None or state.size != profile:
            self._forget_route(state)
            state.size, state.ground, self._roster = profile, self._ground_for(profile), None
        turn = math.radians(component.turn_speed) * (profile.view == "3d")
        self._orders[slot] = component.speed, component.stop_distance, turn, *(component.destination or (0, 0, 0))
        self._targets[slot] = target.slot if target else -1
        if not self._announced[slot] and self._status[slot] in (IDLE, ARRIVED):
            self._status[slot] = MOVING

    def process(self, dt: float) -> None:
        self.refresh()
        if self._roster is None:
            self._roster = Roster(self._physics, self._meshes)
            self._grounds = {agent.mesh.profile: agent.ground for agent in self._roster.agents if agent.ground}
        roster, routes = self._roster, self._routes
        if not (count := roster.count):
            return
        slots, poses = roster.slots, self._state.pose.take(roster.all_slots, axis=0)
        places, orders = flattened(poses, roster.all_axes), self._orders.take(slots, axis=0)
        here, speeds, targets = places[:count], orders[:, 0], self._targets[slots]
        goals = np.where(targets[:, None] >= 0, self._state.pose.take(targets, axis=0)[:, :3], orders[:, 3:])
        before, given = self._motion.take(slots, axis=0).T
        goal, moved = flattened(goals, roster.axes), here - before

        self._follow_changes(roster.agents)
        for index in np.flatnonzero(np.abs(moved) > 2 * (speeds * dt + roster.radii)).tolist():
            self._forget_route(roster.agents[index])
        self._plan(roster, here, goals, goal)
        self._keep_to_routes(roster, here, speeds * dt, given != 0)

        # On the last leg it heads for where the goal is now, if that was on the mesh.
        _, corner, mean = routes.leg.take(slots, axis=0).T
        planned, end = routes.ends.take(slots, axis=0).T
        ahead = np.where((mean == 0) & (np.abs(planned - end) < roster.radii / 8), goal, corner) - here
        left, routed = np.abs(ahead) + routes.beyond[slots], routes.routed[slots]
        gap = np.where(mean == 0, np.abs(goal - here), left + np.abs(goal - end))
        was = self._status[slots]
        arrived = routed & self._arrived(roster, poses, goals, gap, left, orders[:, 1], was == ARRIVED)
        for slot in slots[arrived & ~self._announced[slots]].tolist():
            self._arrivals.append(self._world.node_at(slot))
        self._announced[slots] = arrived | (~routed & self._announced[slots])
        # The end of an old route says nothing of a goal that has moved since.
        stuck = routed & ~arrived & (left <= roster.radii * np.where(was == UNREACHABLE, 1, 1 / 8))
        stuck &= (was == UNREACHABLE) | (np.abs(goal - planned) <= roster.radii)
        stuck |= routed & ~arrived & routes.adrift[slots]

        going, heading = routed & ~arrived & ~stuck, unit(ahead)
        intent = Intent(heading * np.minimum(speeds, left / dt) * going, speeds, goal, left, was > MOVING)
        others = np.reshape([mover.actual for mover in roster.movers[count:]], (-1, 3))
        velocities = np.concatenate([given, flattened(others, roster.all_axes[count:])])
        crowd = steering.crowd_of(roster, places, poses[:, 1], velocities, speeds * (was == MOVING), targets)
        velocity, waits = self._traffic.adjust(roster, intent, crowd, moved * (given != 0), dt)
        if len(crowd.own) and velocity.any():
            velocity = steering.avoid(velocity, left, crowd, dt)
        self._drive(roster, here, velocity, dt)
        self._status[slots] = np.where(arrived, ARRIVED, np.where(stuck, UNREACHABLE, np.where(waits, BLOCKED, MOVING)))
        for index in np.flatnonzero(stuck & (was != UNREACHABLE) & (roster.lengths[:count] > 0)).tolist():
            self._warn_of_length(self._world.node_at(slots[index]))
        facing = np.where(going, heading, (goal - here) * (targets >= 0))
        self._turn(slots, poses[:count], np.where(np.abs(velocity) > speeds / 4, velocity, facing), orders[:, 2] * dt)

    def _warn_of_length(self, node: Node) -> None:
        """Seen from above, a character of the default height is too long for a door that looks wide enough."""
        if (character := node.get(Character)) and character.height == Character.fields["height"].default:
            self._world.journal.warn(
                f"An agent found no way to its goal. Seen from above, its character is {character.height:g} long "
                f"along Y, and needs doors as wide. For a disc, set character.height = {2 * character.radius:g}."
            )

    # Goals

    def _target_of(self, node: Node, id: str | None) -> Node | None:
        if id is None:
            return None
        self._chasers.setdefault(id, {})[node] = None
        if (target := self._world.nodes.get(id)) is None:
            self._world.warn_if_unknown(node, "agent.target", id)
        elif target in node.family():
            whom = "itself" if target is node else "its own child"
            self._world.journal.warn(
                f'"{node.base_id}" has an agent that targets {whom}. Set agent.target to another object.'
            )
            return None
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
            self._traffic.clear(agent.slot)
            self._status[agent.slot] = self._announced[agent.slot] = self._motion[agent.slot] = 0
        agent.ground = None

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        super()._solid_changed(old, new)
        if "capsule" in (old and old.role, new and new.role):
            self._roster = None

    def _arrived(
        self, roster: Roster, poses: Array, goals: Array, gap: Array, left: Array, stops: Array, had: Mask
    ) -> Mask:
        """`gap` is the whole way to the goal, and `left` is the route, which may end short of it."""
        broadphase, targets = self._physics.broadphase, self._targets[roster.slots]
        local = broadphase.local.take(targets, axis=0)
        solid = (targets >= 0) & (local[:, 6] >= 0)
        arrived: Mask = left <= stops + 3 * roster.radii + 1.5 * solid * (local[:, 3:6].max(axis=1) + local[:, 6])
        if not len(rows := np.flatnonzero(arrived)):
            return arrived
        # The box around its target is the first test of whether they touch.
        broadphase.refresh()
        radii, axes, solid, goals = roster.radii[rows], roster.axes[rows], solid[rows], goals[rows]
        boxes = np.where(solid[:, None], broadphase.boxes[:, targets[rows]].T, np.hstack([goals, -goals]))
        outside = np.maximum(boxes[:, :3] - poses[rows, :3], poses[rows, :3] + boxes[:, 3:])
        outside[:, 1] -= roster.halves[rows] + roster.lengths[rows]
        outside = np.maximum(outside, 0)
        # One that has arrived lets its goal go a little farther, or it would start and stop in every step.
        slack, apart = radii * had[rows], np.abs(flattened(outside, axes))
        in_sight = np.abs(flattened(goals - poses[rows, :3], axes)) > gap[rows] - radii / 8
        in_sight |= had[rows] & ~self._state.free_moving[targets[rows]]
        # What a wall or a drop keeps it from is not near, unless they touch.
        joined = ~self._routes.cut_off[roster.slots[rows]]
        near = joined & (gap[rows] <= np.maximum(stops[rows], radii / 8) + slack)
        beside = solid & in_sight & (apart <= 1.25 * radii + slack)
        for index in np.flatnonzero(solid & ~near & ~had[rows] & (apart <= 2 * radii)).tolist():
            beside[index] = self._touches(roster.movers[rows[index]], targets[rows[index]], radii[index])
        near |= beside
        near |= joined & (left[rows] <= radii / 8 + slack) & (apart <= 2 * radii + slack)
        arrived[rows] = near & (outside[:, 1] * roster.upright[rows] <= np.maximum(stops[rows], radii) + slack)
        return arrived

    def _touches(self, mover: CharacterState, target: int, radius: float) -> bool:
        """So that its target gets a contact. No route leads into a static solid, so to be beside that must do."""
        if (other := self._physics.solids.of.get(self._world.node_at(target))) is None:
            return True
        if other.role == "trigger":
            return any(point.distance < 0 for point in self._physics.queries.contact_points(mover.solid, other))
        if other.motion == "static":
            (own,) = mover.solid.placed()
            return any(overlaps(own, part, radius * _STOP_GAP) for part in other.placed())
        return any(hit.solid is other for hit in mover.collisions)

    # Routes

    def _ground_for(self, profile: Profile) -> LaggingMesh:
        if profile not in self._grounds and len(self._grounds) >= MOST_EXACT_SIZES:
            profile = profile.rounded_up()
        if profile not in self._grounds:
            self._grounds[profile] = self._meshes.for_agents(profile)
        return self._grounds[profile]

    def _forget_route(self, agent: AgentState) -> None:
        self._planner.cancel(agent.slot)
        self._routes.forget(agent)

    def _ask(self, agent: AgentState, reason: int = OUTDATED) -> None:
        self._planner.ask(agent.slot, partial(self._find_route, agent, reason == LOST), reason)

    def _find_route(self, agent: AgentState, lost: bool) -> Work[None]:
        mesh = agent.mesh
        if (yield from self._routes.plan(agent, self._goal_of(agent.slot), self._beside_target(agent), lost)):
            self._meshes.warn_of_long_search()
        if agent.mesh is not mesh:
            self._outdated.append(agent)

    def _goal_of(self, slot: int) -> Vec:
        target = self._targets[slot]
        x, y, z = (self._state.pose[target, :3] if target >= 0 else self._orders[slot, 3:]).tolist()
        return x, y, z

    def _beside_target(self, agent: AgentState) -> Vec | None:
        """On the near side of a target that is a static solid, whose own position is within it."""
        target, profile = self._targets[agent.slot], agent.mesh.profile
        solid = self._physics.solids.of.get(self._world.node_at(target)) if target >= 0 else None
        if solid is None or solid.role != "rigid" or solid.motion != "static":
            return None
        goal, (x, y, z) = self._goal_of(agent.slot), self._state.pose[agent.slot, :3].tolist()
        start = x, y if profile.view == "top" else goal[1], z
        way = vectors.sub(goal, start)
        fraction, normal = min(filter(None, (part.ray(start, way) for part in solid.placed())), default=(0.0, ZERO))
        surface = vectors.add_scaled(start, way, fraction)
        return vectors.add_scaled(surface, normal, profile.radius * (1 + _AIM_GAP)) if fraction else None

    def _follow_changes(self, agents: list[AgentState]) -> None:
        self._meshes.baker.begin_step()
        for ground in self._grounds.values():
            if ground.due(self._world.step):
                ground.look(self._meshes.snapshot())
            if ground.advance(self._world.step):
                # Any change may open a shorter way, but one on the route cannot wait.
                routed = [agent for agent in agents if agent.ground is ground and agent.corners]
                for agent, crosses in zip(routed, self._routes.take_up(routed, ground), strict=True):
                    self._ask(agent, CUT_OFF if crosses else OUTDATED)

    def _plan(self, roster: Roster, here: Plane, goals: Array, goal: Plane) -> None:
        routes, slots, count = self._routes, roster.slots, roster.count
        shift, left = np.abs(goal - routes.ends[slots, 0]), np.abs(routes.leg[slots, 1] - here) + routes.beyond[slots]
        rise = np.abs(goals[:, 1] - routes.goal_height[slots]) * roster.upright[:count]
        stale = (shift > np.maximum(_DRIFT * left, roster.radii / 2)) | (
            rise > np.maximum(_DRIFT * left, roster.halves[:count])
        )
        if self._world.step % _RETRY_EVERY == 0:
            stale |= routes.adrift[slots] | (routes.unfinished[slots] & (left < 16 * roster.radii))
        # A goal that has leapt, as a new destination does, leaves the route of no use.
        useless = ~routes.routed[slots] | (shift > left + 8 * roster.radii)
        for index in np.flatnonzero(stale | useless).tolist():
            self._ask(roster.agents[index], LOST if useless[index] else OUTDATED)
        self._planner.run()
        while self._outdated:
            self._ask(self._outdated.pop())

    def _keep_to_routes(self, roster: Roster, here: Plane, strides: Array, moving: Mask) -> None:
        routes, slots, radii = self._routes, roster.slots, roster.radii
        start, end, mean = routes.leg.take(slots, axis=0).T
        past, routed = here - end, routes.routed[slots]
        distance, beyond = np.abs(past), (past * mean.conj()).real > 0
        turns = routed & (mean != 0) & (distance < np.where(beyond, 6 * radii, np.maximum(strides * 0.6, radii / 4)))
        for index in np.flatnonzero(turns).tolist():
            routes.turn_corner(roster.agents[index])
        strayed = (np.abs((past * unit(end - start).conj()).imag) > radii / 2) | (
            self._traffic.stalled[slots] > PATIENCE
        )
        due = ((slots + self._world.step) % _CHECK_EVERY == 0) & routed & ~turns & moving
        for index in np.flatnonzero(strayed & due).tolist():
            with suppress(UnbakedError):
                if not routes.still_leads(roster.agents[index]):
                    self._ask(roster.agents[index])

    # Motion

    def _drive(self, roster: Roster, here: Plane, velocity: Plane, dt: float) -> None:
        """Keeps the velocities on the mesh, in place, and hands them to the characters."""
        # Seen from the side, there is no way round.
        velocity.imag *= roster.axes.any(axis=1)
        there = here + velocity * dt
        for index in np.flatnonzero((velocity != 0) & self._routes.leaving(roster.slots, there)).tolist():
            start = complex(here[index])
            try:
                velocity[index] = (self._routes.move(roster.agents[index], start, complex(there[index])) - start) / dt
            except UnbakedError:
                velocity[index] = 0
        self._motion[roster.slots, 0], self._motion[roster.slots, 1] = here, velocity
        wanted, upright = self._characters.velocities(roster.slots), roster.upright[: roster.count]
        wanted[:, 0], wanted[:, 2] = velocity.real, velocity.imag * upright
        wanted[:, 1] = np.where(upright, wanted[:, 1], velocity.imag)
        self._characters.steer(roster.slots, wanted)

    def _turn(self, slots: Slots, poses: Array, facing: Plane, most: Array) -> None:
        """About Y, until its forward, which is -Z, points along `facing`."""
        yaw = 2 * np.arctan2(poses[:, 4], poses[:, 6])
        turn = (np.arctan2(-facing.real, -facing.imag) - yaw + math.pi) % math.tau - math.pi
        if len(rows := np.flatnonzero((np.abs(turn) > 1e-3) & (most > 0) & (facing != 0))):
            half, slots = (yaw + turn.clip(-most, most))[rows] / 2, slots[rows]
            self._state.pose[slots, 3:] = np.column_stack([0 * half, np.sin(half), 0 * half, np.cos(half)])
            self._world.hierarchy.simulated(slots)
