"""Each agent's route, and its place on the route and on the mesh.

What every step needs is in columns. An agent is looked at by itself only at a corner, at the edge of its polygon, or
when it has strayed.
"""

import math
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.features.navigation import paths, search
from jostle.systems.features.navigation.lagging import LaggingMesh
from jostle.systems.features.navigation.mesh import NavMesh, Spot, UnbakedError, when_baked
from jostle.systems.features.navigation.meshes import REACH
from jostle.systems.features.navigation.profile import RADIUS
from jostle.systems.features.navigation.roster import AgentState, Plane, on_ground
from jostle.systems.features.navigation.tiles import TILE, Polygon
from jostle.systems.features.navigation.work import Work
from jostle.systems.world.world import World

_OVERHANG = 0.75
"""How many cells beyond the mesh an agent may step, to pass another."""
_MOST_WAIT = 10
"""Steps that an agent stands while tiles are baked, before it sets off without the whole route."""
_LEAD = 3 * TILE
"""How far it then plans."""


class _Found(NamedTuple):
    mesh: NavMesh
    start: Spot | None
    points: list[Vec]
    gave_up: bool
    cut_off: bool = False


class Routes:
    def __init__(self, world: World) -> None:
        self._world, state = world, world.state
        self._state, column = state, partial(state.column, self, state=True)
        self.routed: Mask = column("routed", dtype=bool)
        self.leg: Plane = column("leg", 3, dtype=complex)
        """Its start, its end, and the mean of its direction and the next leg's. That is 0 on the last leg."""
        self.beyond: Array = column("beyond")
        """The length of the legs after it."""
        self.ends: Plane = column("ends", 2, dtype=complex)
        """Where its goal was when the route was planned, and where the route ends."""
        self.unfinished: Mask = column("unfinished", dtype=bool)
        """The search gave up, and must go on from the route's end."""
        self.cut_off: Mask = column("cut_off", dtype=bool)
        """The route does not reach the ground that its goal stands on."""
        self.adrift: Mask = column("adrift", dtype=bool)
        """There was no ground to start from, as on a moving platform."""
        self.goal_height: Array = column("goal_height")
        self._bounds: Array = state.column(self, "_bounds", 6)
        """Its polygon on the ground: the least and most depth, then the start and slope of each side."""

    def plan(self, agent: AgentState, goal: Vec, beside: Vec | None, lost: bool) -> Work[bool]:
        """Gives whether the search gave up. While a far way is baked, one that is `lost` sets off towards its goal.

        The route ends at `beside`, if there is a way there.
        """
        work, since, set_off = self._search(agent, goal, beside), self._world.step, False
        while True:
            try:
                waits = next(work)
            except StopIteration as stop:
                found = stop.value
                break
            yield waits
            if waits and lost and self._world.step > since + _MOST_WAIT:
                profile, here = agent.mesh.profile, self._position(agent)
                lead, whole = _LEAD * profile.cell, math.dist(here, goal)
                left = abs(self.leg[agent.slot, 1] - on_ground(profile, here)) + self.beyond[agent.slot]
                if whole > lead and (not set_off or left < lead / 2):
                    waypoint = vectors.add_scaled(here, vectors.sub(goal, here), lead / whole)
                    self._follow(agent, goal, (yield from self._search(agent, waypoint)))
                    self.unfinished[agent.slot] = set_off = True
                    since = self._world.step + _MOST_WAIT
        if set_off:
            found = yield from self._search(agent, goal, beside)
        self._follow(agent, goal, found)
        return bool(found.gave_up)

    def _search(self, agent: AgentState, goal: Vec, beside: Vec | None = None) -> Work[_Found]:
        mesh = agent.mesh
        start = yield from when_baked(mesh.locate, *mesh.profile.to_grid(self._position(agent)), REACH)
        if start is None:
            return _Found(mesh, None, [], False)
        x, y, z = mesh.profile.to_grid(goal)
        ground = (yield from when_baked(mesh.locate, *mesh.profile.to_grid(beside), RADIUS / 2)) if beside else None
        if ground is None or (yield from search.island_between(mesh, start, ground)):
            ground = yield from when_baked(mesh.locate, x, y, z, REACH)
        route = (end := ground) and (yield from when_baked(search.straight, mesh, start, end))
        if not route:
            if end is None or (yield from search.island_between(mesh, start, end)):
                end = yield from search.nearest_reachable(mesh, start, x, y, z)
            route = yield from search.route(mesh, start, end)
        cut_off = ground is not None and route.corners[-1].polygon is not ground.polygon
        return _Found(mesh, start, (yield from paths.clear_of_walls(mesh, route)), route.gave_up, cut_off)

    def _follow(self, agent: AgentState, goal: Vec, found: _Found) -> None:
        mesh, start, points, gave_up, cut_off = found
        profile = mesh.profile
        slot, here = agent.slot, self._position(agent)
        self.routed[slot], self.goal_height[slot] = True, goal[1]
        self.unfinished[slot], self.cut_off[slot], self.adrift[slot] = gave_up, cut_off, start is None
        agent.corners = points[:0:-1] or [profile.to_grid(here)]
        self.ends[slot] = on_ground(profile, goal), on_ground(profile, profile.to_world(*agent.corners[0]))
        if start and math.dist(start[:2], profile.to_grid(here)[::2]) > RADIUS and mesh is agent.mesh:
            # It stands off the mesh, or has walked on while the route was found.
            try:
                now = self._locate(agent)
                direct = now is not None and now[:2] != start[:2] and self._sees(agent, now, agent.corners[-1])
            except UnbakedError:
                direct = False
            if not direct:
                agent.corners.append(points[0])
        else:
            self._enter(agent, start.polygon if start and mesh is agent.mesh else None)
        self._begin_leg(agent, on_ground(profile, here))

    def turn_corner(self, agent: AgentState) -> None:
        agent.corners.pop()
        self._begin_leg(agent, self.leg[agent.slot, 1])

    def still_leads(self, agent: AgentState) -> bool:
        """For one that has strayed: whether a corner of its route is in sight. If so it heads there."""
        spot, corners = self._locate(agent), agent.corners
        if spot and len(corners) > 1 and self._sees(agent, spot, corners[-2]):
            corners.pop()
        elif not (spot and self._sees(agent, spot, corners[-1])):
            return False
        self._begin_leg(agent, on_ground(agent.mesh.profile, self._position(agent)))
        return True

    def take_up(self, agents: list[AgentState], ground: LaggingMesh) -> list[bool]:
        """After their mesh has changed: whether each one's route comes near what changed."""
        if not agents:
            return []
        for agent in agents:
            self._enter(agent, None)
        routes = [[*agent.corners, ground.mesh.profile.to_grid(self._position(agent))] for agent in agents]
        legs = np.array([(a[0], a[2], b[0], b[2]) for route in routes for a, b in pairwise(route)]).T[:, :, None]
        changes, rates = ground.changes.T[:, None], 1 / (legs[2:] - legs[:2] + 1e-12)
        ends = (changes[:2] - legs[:2]) * rates, (changes[2:] - legs[:2]) * rates
        met = (np.minimum(*ends).max(axis=0, initial=0) <= np.maximum(*ends).min(axis=0, initial=1)).any(axis=1)
        firsts = np.cumsum([0, *(len(agent.corners) for agent in agents[:-1])])
        crosses: list[bool] = np.logical_or.reduceat(met, firsts).tolist()
        return crosses

    def leaving(self, slots: Slots, places: Plane) -> Mask:
        """Which places are outside their agent's polygon."""
        low, high, left, left_slope, right, right_slope = self._bounds.take(slots, axis=0).T
        x, z = places.real, places.imag - low
        outside: Mask = (z < 0) | (places.imag >= high) | (x < left + left_slope * z) | (x > right + right_slope * z)
        return outside

    def move(self, agent: AgentState, here: complex, there: complex) -> complex:
        """Follows a move across the mesh. Gives where it may end, which is never far off the edge."""
        if agent.polygon is None:
            self._locate(agent)
        if (polygon := agent.polygon) is None:
            return there
        mesh = agent.mesh
        start, end = mesh.profile.flat_to_grid(here), mesh.profile.flat_to_grid(there)
        spot = Spot(*polygon.nearest(start.real, start.imag), polygon)
        polygon, inside = mesh.walk(spot, end.real, end.imag)
        if not inside:
            around = (polygon, *(portal[4] for portal in mesh.portals(polygon)))
            edges = [complex(*each.nearest(end.real, end.imag)) for each in around]
            gaps = [abs(end - edge) for edge in edges]
            gap, most = min(gaps), max(_OVERHANG, abs(start - complex(spot.x, spot.z)))
            polygon, edge = around[gaps.index(gap)], edges[gaps.index(gap)]
            if gap > most:
                there += (edge - end) * (1 - most / gap) * mesh.profile.cell
        if polygon is not agent.polygon:
            self._enter(agent, polygon)
        return there

    def forget(self, agent: AgentState) -> None:
        agent.corners, self.routed[agent.slot] = [], False
        self._enter(agent, None)

    def _sees(self, agent: AgentState, spot: Spot, corner: Vec) -> bool:
        """A corner may lie just off the mesh."""
        x, y, z = corner
        polygon = agent.mesh.walk(spot, x, z)[0]
        near = math.dist(polygon.nearest(x, z), (x, z)) < 1
        return near and abs(polygon.height(x, z) - y) < agent.mesh.profile.headroom / 2

    def _position(self, agent: AgentState) -> Vec:
        x, y, z = self._state.pose[agent.slot, :3].tolist()
        return x, y, z

    def _locate(self, agent: AgentState) -> Spot | None:
        spot = agent.mesh.locate(*agent.mesh.profile.to_grid(self._position(agent)), REACH)
        self._enter(agent, spot and spot.polygon)
        return spot

    def _enter(self, agent: AgentState, polygon: Polygon | None) -> None:
        agent.polygon = polygon
        if polygon is None:
            self._bounds[agent.slot] = 0
            return
        profile, depth = agent.mesh.profile, polygon.z1 - polygon.z0
        corner = profile.flat_to_world(complex(polygon.left0, polygon.z0))
        self._bounds[agent.slot] = (
            *(corner.imag, corner.imag + depth * profile.cell, corner.real, (polygon.left1 - polygon.left0) / depth),
            *(corner.real + (polygon.right0 - polygon.left0) * profile.cell, (polygon.right1 - polygon.right0) / depth),
        )

    def _begin_leg(self, agent: AgentState, start: complex) -> None:
        profile = agent.mesh.profile
        end, *later = places = [profile.flat_to_world(complex(x, z)) for x, _, z in reversed(agent.corners)]
        mean = _unit(_unit(end - start) + _unit(later[0] - end)) or 1 if later else 0
        self.leg[agent.slot] = start, end, mean
        self.beyond[agent.slot] = sum(abs(b - a) for a, b in pairwise(places))


def _unit(vector: complex) -> complex:
    return vector / abs(vector) if vector else 0j
