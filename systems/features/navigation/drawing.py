"""The `navigation` debug view."""

from functools import lru_cache
from itertools import pairwise

import numpy as np

from jostle.components import Character
from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array
from jostle.systems.features.navigation.agents import Agents
from jostle.systems.features.navigation.mesh import NavMesh
from jostle.systems.features.navigation.meshes import Meshes
from jostle.systems.features.navigation.roster import AgentState
from jostle.systems.features.navigation.tiles import TILE, Polygon, Tile
from jostle.systems.rendering.debug_context import MOST_LABELS, MOST_PAIRS, DebugContext, ViewFunctions
from jostle.systems.rendering.instances import rgb
from jostle.systems.rendering.plugin import RenderPlugin

COLORS = {"walkable": rgb("#00b8ff"), "edge": rgb("#0030d0"), "path": rgb("#ff2bd6")}
_SHOWN = 6
"""Tiles to each side of the middle of the view."""
_HATCH = 4
"""Cells between the lines that fill the walkable ground."""


class NavigationDrawing(RenderPlugin):
    def debug_views(self) -> ViewFunctions:
        return {"navigation": self._navigation}

    def _navigation(self, debug: DebugContext) -> None:
        meshes, agents, draw = self.app[Meshes], self.app[Agents], debug.draw
        mesh = meshes.current(next(iter(agents.profiles()), None) or meshes.default_profile(0.0))
        x, _, z = mesh.profile.to_grid(self._focus(debug, mesh))
        reach, depth = _SHOWN * TILE, 0 if mesh.profile.view == "side" else _SHOWN * TILE
        x, z = x // TILE * TILE, z // TILE * TILE
        window = (x - reach, z - depth, x + reach + TILE, z + depth + TILE)
        flat = mesh.profile.view != "3d"
        for tile in mesh.tiles_in(window[0], window[1], window[2] - 1, window[3] - 1):
            fill, edges = _lines(mesh, tile, window if tile.size > TILE else None)
            draw.lines(
                fill, (*COLORS["walkable"], 0.7), 3.0 if mesh.profile.view == "side" else 1.2, xray=False, on_top=flat
            )
            draw.lines(edges, COLORS["edge"], 2.2, xray=False, on_top=flat)
        busy = [(node, agent) for node, agent in self.app.world.each(AgentState) if agent.ground]
        for index, (node, agent) in enumerate(busy[:MOST_PAIRS]):
            place, profile = debug.interpolator.pose_of(node)[:3], agent.mesh.profile
            corners = [profile.to_world(x, y + 0.5, z) for x, y, z in reversed(agent.corners)]
            half = (node.get(Character) or Character()).height * node.scale[1] / 2 * (profile.view != "top")
            points = np.array([vectors.sub(place, (0, 0.9 * half, 0)), *corners])
            draw.lines(np.stack([points[:-1], points[1:]], axis=1), COLORS["path"], 2.5, on_top=flat)
            draw.dots(points[1:], COLORS["path"], 6.0)
            if index < MOST_LABELS:
                draw.label(agents.status(node), vectors.add(place, (0, half, 0)), lift=14)
        debug.legend += COLORS.items()

    def _focus(self, debug: DebugContext, mesh: NavMesh) -> Vec:
        view = debug.draw.view
        if mesh.profile.view != "3d":
            return view.position
        sight = vectors.scaled(view.forward, 1e5 * mesh.profile.cell)
        hit = debug.physics.queries.closest(view.position, sight)
        return hit.point if hit else view.position


@lru_cache(maxsize=512)
def _lines(mesh: NavMesh, tile: Tile, window: tuple[float, ...] | None) -> tuple[Array, Array]:
    """The lines across a tile's polygons, and those along the mesh's edge."""
    fill: list[Vec] = []
    edges: list[Vec] = []

    def add(lines: list[Vec], polygon: Polygon, x0: float, z0: float, x1: float, z1: float) -> None:
        count = 1 if polygon.level else int(max(abs(x1 - x0), abs(z1 - z0)) / 2 / tile.pitch) + 1
        places = [(x0 + (x1 - x0) * n / count, z0 + (z1 - z0) * n / count) for n in range(count + 1)]
        points = [mesh.profile.to_world(x, polygon.height(x, z) + 0.3, z) for x, z in places]
        lines += [point for pair in pairwise(points) for point in pair]

    west, south, east, north = window or (tile.x, tile.z, tile.x + tile.size, tile.z + tile.size)
    for polygon in tile.polygons:
        z0, z1 = int(max(polygon.z0, south)), int(min(polygon.z1, north))
        for z in range(z0 + -z0 % _HATCH, z1, _HATCH):
            if mesh.profile.view != "side" or z == 0:
                left, right = polygon.span(z + 0.5)
                add(fill, polygon, max(left, west), z + 0.5, min(right, east), z + 0.5)
        if window is None and mesh.profile.view != "side":
            for start, end in _open_edges(mesh, polygon):
                add(edges, polygon, *start, *end)
    return np.array(fill), np.array(edges)


def _open_edges(mesh: NavMesh, polygon: Polygon) -> list[tuple[tuple[float, float], tuple[float, float]]]:
    """The stretches of its sides that are no portal."""
    found, portals = [], mesh.portals(polygon)
    for z, left, right in ((polygon.z0, polygon.left0, polygon.right0), (polygon.z1, polygon.left1, polygon.right1)):
        cuts = sorted([left, right, *(x for p in portals if p[1] == p[3] == z for x in (p[0], p[2]))])
        found += [((a, z), (b, z)) for a, b in zip(cuts[::2], cuts[1::2], strict=True) if a < b]
    for x0, x1 in ((polygon.left0, polygon.left1), (polygon.right0, polygon.right1)):
        cuts = sorted([polygon.z0, polygon.z1, *(z for p in portals if p[0] == p[2] == x0 for z in (p[1], p[3]))])
        found += [((x0, a), (x1, b)) for a, b in zip(cuts[::2], cuts[1::2], strict=True) if a < b]
    return found
