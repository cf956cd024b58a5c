"""Finds the shortest way between two spots. Searches are generators, which pause after each share of work."""

from heapq import heappop, heappush
from itertools import count, pairwise
from math import hypot
from typing import Any, NamedTuple

from jostle.components.limits import MAX_PATH_POLYGONS, MAX_PATH_TILES
from jostle.systems.features.navigation.mesh import NavMesh, Spot, UnbakedError, when_baked
from jostle.systems.features.navigation.tiles import TILE, Polygon, Portal, Tile
from jostle.systems.features.navigation.work import Work

_SHARE = 16
"""Polygons between two pauses."""
_GREED = 1.02
"""Weighs the distance that is left. A path may be this much longer for it, and is found several times as fast."""
_MOST_REGIONS = 400


class Route(NamedTuple):
    corners: list[Spot]
    """From the start to the end."""
    polygons: list[Polygon]
    gave_up: bool = False
    """The search reached its limit, and this is only the best start."""


def island_between(mesh: NavMesh, a: Spot, b: Spot) -> Work[dict[Polygon, None] | None]:
    """All the regions joined to one of two spots, if the other is not among them.

    It spreads from both in turn, so it costs only what the smaller island does.
    """
    ends, order = (a.polygon.region[0], b.polygon.region[0]), count()
    seen = [{region: None} for region in ends]
    fronts = [[(0.0, 0, region)] for region in ends]
    for turn in range(_MOST_REGIONS):
        side, (x, z, _) = turn % 2, (b, a)[turn % 2]
        if not fronts[side]:
            return seen[side]
        region = heappop(fronts[side])[2]
        if region in seen[1 - side]:
            break
        for other in (yield from when_baked(mesh.regions_beside, region)):
            if other not in seen[side]:
                seen[side][other], tile = None, other.tile
                distance = hypot(tile.x + tile.size / 2 - x, tile.z + tile.size / 2 - z)
                heappush(fronts[side], (distance, next(order), other))
        if turn % _SHARE == _SHARE - 1:
            yield None
    return None


def nearest_reachable(mesh: NavMesh, start: Spot, x: float, y: float, z: float) -> Work[Spot]:
    """The spot that best matches a point, among those that there is a way to."""
    ruled_out: dict[Polygon, None] = {}
    while hypot(x - start.x, z - start.z) > 1:
        for reach in (TILE / 4, TILE):
            yield None
            near = yield from when_baked(mesh.spots_near, x, y, z, reach)
            for _, spot in sorted(near, key=lambda pair: pair[0]):
                if spot.polygon.region[0] in ruled_out:
                    continue
                island = yield from island_between(mesh, start, spot)
                if island is None:
                    return spot
                if start.polygon.region[0] in island:
                    spots = (Spot(*each.nearest(x, z), each) for region in island for each in region.region)
                    return min(spots, key=lambda spot: mesh.mismatch(spot, x, y, z))
                ruled_out |= island
        x, z = x + (start.x - x) / 4, z + (start.z - z) / 4
    return start


def straight(mesh: NavMesh, start: Spot, goal: Spot) -> Route | None:
    """The route, if it is one short line."""
    passed: list[Polygon] = []
    seen = hypot(goal.x - start.x, goal.z - start.z) < 16 * TILE and mesh.sees(start, goal, passed)
    return Route([start, goal], passed) if seen else None


def route(mesh: NavMesh, start: Spot, goal: Spot) -> Work[Route]:
    if line := (yield from when_baked(straight, mesh, start, goal)):
        return line
    portals, gave_up = yield from _corridor(mesh, start, goal)
    last = portals[-1][4] if portals else start.polygon
    end = goal if last is goal.polygon else Spot(*last.nearest(goal.x, goal.z), last)
    corners = _pull_tight(start, portals, end)
    # The corridor may bend round the corner of a polygon where nothing stands.
    kept, passed = [start], [start.polygon, *(portal[4] for portal in portals)]
    for number, (corner, following) in enumerate(pairwise(corners[1:]), 1):
        if number % _SHARE == 0:
            yield None
        if not (yield from when_baked(mesh.sees, kept[-1], following, passed)):
            kept.append(corner)
    return Route([*kept, end], passed, gave_up)


def _corridor(mesh: NavMesh, start: Spot, goal: Spot) -> Work[tuple[list[Portal], bool]]:
    """A* over portals. If it cannot reach the goal, it gives the way to where it came nearest. Then whether it gave up.

    Each entry carries the last corner of its path, and the cone that can be seen from there, so a cost is the length
    of a taut path. Costs between the middles of portals would be far off on large polygons.
    """
    (x, z, first), (goal_x, goal_z, last) = start, goal
    order, portals_of = count(1), mesh.portals
    heap: list[Any] = [(0.0, 0, (x, z, x, z, first), None, x, z, 0.0, x, z, x, z)]
    costs: dict[int, float] = {}
    tiles: set[Tile] = set()
    nearest, best = float("inf"), None
    for expanded in range(1, MAX_PATH_POLYGONS):
        while heap and costs.get(id(heap[0][2]), 0.0) < 0:
            heappop(heap)
        if not heap or len(tiles) > MAX_PATH_TILES:
            break
        _, _, entered, before, x, z, gone, cone_lx, cone_lz, cone_rx, cone_rz = heappop(heap)
        trail, polygon = (entered, before), entered[4]
        if polygon is last:
            best, heap = trail, []
            break
        costs[id(entered)] = -1.0
        tiles.add(polygon.tile)
        if (left := hypot(entered[0] - goal_x, entered[1] - goal_z)) < nearest:
            nearest, best = left, trail
        behind = before and before[0][4]
        ax, az, bx, bz = cone_lx - x, cone_lz - z, cone_rx - x, cone_rz - z
        try:
            portals = portals_of(polygon)
        except UnbakedError:
            portals = yield from when_baked(portals_of, polygon)
        for portal in portals:
            lx, lz, rx, rz, beyond = portal
            known = costs.get(id(portal))
            if beyond is behind or (known is not None and known < 0):
                continue
            from_x, from_z, so_far, clx, clz, crx, crz = x, z, gone, lx, lz, rx, rz
            if ax * (rz - z) > az * (rx - x) and ax * (lz - z) >= az * (lx - x):
                # Out of sight to the left. The path turns at the cone's corner, and perhaps again at the way in.
                from_x, from_z, so_far = cone_lx, cone_lz, gone + hypot(ax, az)
                dx, dz = entered[0] - from_x, entered[1] - from_z
                if dx * (rz - from_z) > dz * (rx - from_x) and dx * (lz - from_z) >= dz * (lx - from_x):
                    from_x, from_z, so_far = entered[0], entered[1], so_far + hypot(dx, dz)
                elif dx * (lz - from_z) > dz * (lx - from_x):
                    clx, clz = entered[:2]
            elif bx * (lz - z) < bz * (lx - x) and bx * (rz - z) <= bz * (rx - x):
                from_x, from_z, so_far = cone_rx, cone_rz, gone + hypot(bx, bz)
                dx, dz = entered[2] - from_x, entered[3] - from_z
                if dx * (lz - from_z) < dz * (lx - from_x) and dx * (rz - from_z) <= dz * (rx - from_x):
                    from_x, from_z, so_far = entered[2], entered[3], so_far + hypot(dx, dz)
                elif dx * (rz - from_z) < dz * (rx - from_x):
                    crx, crz = entered[2:4]
            else:
                if ax * (lz - z) > az * (lx - x):
                    clx, clz = cone_lx, cone_lz
                if bx * (rz - z) < bz * (rx - x):
                    crx, crz = cone_rx, cone_rz
            # The point of the portal that lies best on the way to the goal.
            if lz == rz:
                near, far = abs(lz - from_z), abs(lz - goal_z)
                at_x, at_z = from_x + (goal_x - from_x) * near / (near + far or 1), lz
                low, high = (lx, rx) if lx < rx else (rx, lx)
                at_x = low if at_x < low else high if at_x > high else at_x
            else:
                near, far = abs(lx - from_x), abs(lx - goal_x)
                at_x, at_z = lx, from_z + (goal_z - from_z) * near / (near + far or 1)
                low, high = (lz, rz) if lz < rz else (rz, lz)
                at_z = low if at_z < low else high if at_z > high else at_z
            dx, dz = at_x - from_x, at_z - from_z
            if (clx - from_x) * dz > (clz - from_z) * dx:
                cost = hypot(clx - from_x, clz - from_z) + hypot(at_x - clx, at_z - clz)
            elif (crx - from_x) * dz < (crz - from_z) * dx:
                cost = hypot(crx - from_x, crz - from_z) + hypot(at_x - crx, at_z - crz)
            else:
                cost = hypot(dx, dz)
            left = hypot(goal_x - at_x, goal_z - at_z)
            cost += so_far + left
            if known is None or cost < known:
                costs[id(portal)] = cost
                rank = cost + (_GREED - 1) * left
                heappush(heap, (rank, next(order), portal, trail, from_x, from_z, so_far, clx, clz, crx, crz))
        if expanded % _SHARE == 0:
            yield None
    found = []
    while best and best[1]:
        found.append(best[0])
        best = best[1]
    return found[::-1], bool(heap)


def _pull_tight(start: Spot, portals: list[Portal], end: Spot) -> list[Spot]:
    """The funnel algorithm."""
    gates, corners = [*portals, (end.x, end.z, end.x, end.z, end.polygon)], [start]
    x, z, _ = start
    ax = az = bx = bz = 0.0
    index = left = right = 0
    while index < len(gates):
        lx, lz, rx, rz, _ = gates[index]
        lx, lz, rx, rz = lx - x, lz - z, rx - x, rz - z
        turn = None
        if bx * rz - bz * rx >= 0:
            if ax * rz - az * rx > 0:
                turn = left, 0
            else:
                bx, bz, right = rx, rz, index
        if turn is None and ax * lz - az * lx <= 0:
            if bx * lz - bz * lx < 0:
                turn = right, 2
            else:
                ax, az, left = lx, lz, index
        if turn:
            index, gate = turn[0], gates[turn[0]]
            x, z = gate[2:4] if turn[1] else gate[:2]
            corners.append(Spot(x, z, gate[4]))
            ax = az = bx = bz = 0.0
        index += 1
    return [*corners, end]
