"""The built-in debug views, and the order in which they and the features' are drawn."""

from collections import deque

import numpy as np

from jostle.components.spatial import NO_ROTATION, Pose
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import Box
from jostle.systems.geometry.placed import Form
from jostle.systems.physics.queries.results import ContactPoint
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.system import Physics
from jostle.systems.physics.tolerances import CONTACT_MARGIN
from jostle.systems.rendering import wireframes
from jostle.systems.rendering.annotations import draw_marks
from jostle.systems.rendering.debug_context import MOST_LABELS, MOST_PAIRS, MOST_SHAPES, DebugContext
from jostle.systems.rendering.draw_list import Color, DrawList
from jostle.systems.rendering.extensions import DebugDraw, DebugView
from jostle.systems.rendering.instances import rgb
from jostle.systems.rendering.render_scene import RenderScene
from jostle.systems.world.node import Node

COLORS: dict[str, Color] = {
    "awake": rgb("#19e84f"),
    "asleep": rgb("#2a5cff"),
    "static": rgb("#20262e"),
    "kinematic": rgb("#b13cff"),
    "bounds": rgb("#ff7a00"),
    "contact": rgb("#ff1f1f"),
    "normal": rgb("#ffe600"),
    "miss": rgb("#00a2ff"),
    "hit": rgb("#ff1f4f"),
    "mass": rgb("#ff00c8"),
}
_MOST_TRACES, _TRACE_SECONDS = 2000, 0.75


class DebugViews:
    def __init__(self, scene: RenderScene) -> None:
        self._scene, self._physics, self._world = scene, scene.app[Physics], scene.world
        self._contact_cache: dict[tuple[Solid, Solid], tuple[int, list[ContactPoint]]] = {}

    def listen(self, views: set[str]) -> None:
        """Readies what the views need. Queries are traced only while their view is on."""
        app, queries = self._scene.app, self._physics.queries
        for feature in app.features if views else ():
            if any(
                isinstance(view, DebugView) and view.installs and view.name in views for view in feature.declarations
            ):
                app.install(feature)
        if ("queries" in views) != (queries.traces is not None):
            queries.traces = deque(maxlen=_MOST_TRACES) if "queries" in views else None

    def draw(self, draw: DrawList, views: set[str]) -> None:
        debug, simple = DebugContext(draw, self._physics, self._scene.interpolator), DebugDraw()
        below = {"bounds": self._bounds, "colliders": self._colliders}
        above = {"queries": self._queries, "mass": self._mass, "velocities": self._velocities}
        above |= {"contacts": self._contacts, "names": self._names}
        for layer in (below, *(plugin.debug_views() for plugin in self._scene.plugins), above):
            for name, draw_view in layer.items():
                if name in views:
                    draw_view(debug)
        draw.legend(debug.legend)
        for view in self._scene.app.all(DebugView):
            if view.draw and view.name in views:
                view.draw(simple)
        draw_marks(draw, simple.marks)

    def _colliders(self, debug: DebugContext) -> None:
        """Features draw the debug.solids that are not rigid."""
        by_kind: dict[str, list[Solid]] = {"awake": [], "asleep": [], "static": [], "kinematic": []}
        for solid in debug.solids[:MOST_SHAPES]:
            if solid.role == "rigid":
                sleep = "awake" if self._world.state.awake[solid.slot] else "asleep"
                by_kind[sleep if solid.motion == "dynamic" else solid.motion].append(solid)
        for kind, alike in by_kind.items():
            if alike:
                debug.outline(alike, COLORS[kind])
                debug.legend.append((kind, COLORS[kind]))

    def _bounds(self, debug: DebugContext) -> None:
        # The exact bounds are what scripts get. In a crowd, the broadphase's boxes stand in for the farther ones.
        exact, rest = debug.solids[:MOST_PAIRS], [solid.slot for solid in debug.solids[MOST_PAIRS:MOST_SHAPES]]
        corners = np.array([solid.bounds() for solid in exact]).reshape(-1, 6)
        corners = np.concatenate([corners, self._physics.broadphase.boxes[:, rest].T * (1, 1, 1, -1, -1, -1)])
        debug.draw.lines(wireframes.boxes(corners[:, :3], corners[:, 3:]), COLORS["bounds"])

    def _contacts(self, debug: DebugContext) -> None:
        known, self._contact_cache, moved_at = self._contact_cache, {}, self._world.state.moved_at
        for solid in debug.solids:
            if len(self._contact_cache) >= MOST_PAIRS:
                break
            if solid.role == "trigger" or (solid.role == "rigid" and not solid.dynamic):
                continue
            for other in debug.neighbours(solid, CONTACT_MARGIN / self._world.physics.scale):
                if (
                    other.role != "trigger"
                    and (other, solid) not in self._contact_cache
                    and len(self._contact_cache) < MOST_PAIRS
                ):
                    stamp = int(max(moved_at[solid.slot], moved_at[other.slot]))
                    entry = known.get((solid, other))
                    if entry is None or entry[0] != stamp:
                        entry = (stamp, self._physics.queries.contact_points(solid, other, 8))
                    self._contact_cache[solid, other] = entry
        if points := [point for _, found in self._contact_cache.values() for point in found]:
            places, normals = np.array([p.on_b for p in points]), np.array([p.normal_on_b for p in points])
            debug.draw.arrows(places, normals * 26 * debug.draw.point_size(places)[:, None], COLORS["normal"])
            debug.draw.dots(places, COLORS["contact"])

    def _queries(self, debug: DebugContext) -> None:
        now, lifetime = self._world.step, _TRACE_SECONDS * self._world.physics.rate
        rays, hits = [], []
        shapes: dict[tuple[float, ...], list[tuple[Form, Pose]]] = {}
        for step, (kind, start, travel, points) in self._physics.queries.traces or ():
            if now - step >= lifetime:
                continue
            strength = 1.0 if step == now else round(0.1 + 0.3 * (1 - (now - step) / lifetime), 1)
            color = (*COLORS["hit" if points else "miss"], strength)
            hits += [(*point, *point, *color, 8.0 if step == now else 4.0) for point in points]
            if kind == "box":
                half = vectors.scaled(vectors.sub(start[1], start[0]), 0.5)
                shapes.setdefault(color, []).append((Box(half), (*vectors.mean(start), *NO_ROTATION)))
            elif kind != "ray":
                ends = {start.position, vectors.add(start.position, travel)}
                shapes.setdefault(color, []).extend((start.form, (*end, *start.pose[3:])) for end in sorted(ends))
            if any(travel):
                origin = start if kind == "ray" else start.position
                rays.append((*origin, *vectors.add(origin, travel), *color, 2.0))
        for color, forms in shapes.items():
            debug.draw.lines(wireframes.placed(forms), color)
        if rays or hits:
            debug.draw.xray.append(np.array(rays + hits))

    def _velocities(self, debug: DebugContext) -> None:
        # No engine moves a capsule, so its feature draws its velocity.
        moving = [solid for solid in debug.solids if solid.motion != "static" and solid.role != "capsule"][:MOST_SHAPES]
        debug.velocity_arrows(moving, self._world.state.velocity[[solid.slot for solid in moving]])

    def _mass(self, debug: DebugContext) -> None:
        heavy = [solid for solid in debug.solids if solid.motion == "dynamic"][:MOST_SHAPES]
        centres = [vectors.to_world(debug.interpolator.pose_of(solid.node), solid.mass.centre) for solid in heavy]
        debug.draw.dots(centres, (1.0, 1.0, 1.0), 12)
        debug.draw.dots(centres, COLORS["mass"], 9)
        for solid, centre in zip(heavy[:MOST_LABELS], centres, strict=False):
            debug.draw.label(f"{solid.mass.mass:.4g} kg", centre, lift=16)

    def _names(self, debug: DebugContext) -> None:
        state, view = self._world.state, debug.draw.view
        slots = state.used[: state.count].nonzero()[0]
        offsets = debug.interpolator.poses[slots, :3] - view.position
        taken: set[tuple[float, float]] = set()
        for slot in slots[np.argsort(np.linalg.norm(offsets, axis=1), kind="stable")][:MOST_SHAPES].tolist():
            node = self._world.node_at(slot)
            place = debug.interpolator.pose_of(node)
            pixel = view.pixel_of(place, debug.draw.screen) if _has_a_place(node) else None
            # Where names would pile up, the nearest wins.
            if pixel and (cell := (pixel[0] // 50, pixel[1] // 16)) not in taken:
                taken.add(cell)
                debug.draw.label(node.name[:40], place)


def _has_a_place(node: Node) -> bool:
    """What is on the screen, a camera or a script alone is not anywhere in particular."""
    parts = [part for key, part in node.components.items() if key not in ("identity", "transform")]
    return node.active and not (parts and all(getattr(part, "placeless", False) for part in parts))
