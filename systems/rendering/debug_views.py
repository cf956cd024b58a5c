"""The debug views that are drawn in the world. Each only reads, so a run is the same with or without them."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from jostle.components.schema.field_types import COLOR
from jostle.components.spatial import NO_ROTATION, ORIGIN, Pose, Vec
from jostle.systems.base import vectors
from jostle.systems.features.characters.system import Characters
from jostle.systems.features.joints.system import Joints
from jostle.systems.features.water.system import Waters
from jostle.systems.features.water.volumes import active_volumes
from jostle.systems.geometry.convex import Box
from jostle.systems.geometry.pairs import overlaps
from jostle.systems.geometry.placed import Form
from jostle.systems.physics.queries.results import ContactPoint
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.system import Physics
from jostle.systems.physics.tolerances import CONTACT_MARGIN
from jostle.systems.rendering import wireframes
from jostle.systems.rendering.draw_list import Color, DrawList, circle
from jostle.systems.rendering.render_scene import RenderScene, Skin
from jostle.systems.world.node import Node

COLORS: dict[str, Color] = {
    name: COLOR.read(code)
    for name, code in {
        "awake": "#19e84f",
        "asleep": "#2a5cff",
        "static": "#20262e",
        "kinematic": "#b13cff",
        "trigger": "#d9a400",
        "character": "#00d9e8",
        "soft": "#ff2fa0",
        "occupied": "#fff700",
        "bounds": "#ff7a00",
        "contact": "#ff1f1f",
        "normal": "#ffe600",
        "miss": "#00a2ff",
        "hit": "#ff1f4f",
        "velocity": "#00c853",
        "spin": "#d500f9",
        "mass": "#ff00c8",
        "joint": "#ffb300",
        "axis": "#0070ff",
        "water": "#0040ff",
        "current": "#00ffd0",
        "belt": "#ffd000",
        "ground": "#2bff00",
        "pin": "#ffee00",
    }.items()
}
KINDS = ("awake", "asleep", "static", "kinematic", "trigger", "character", "soft")
_MOST_SHAPES, _MOST_PAIRS, _MOST_LABELS, _MOST_TRACES = 3000, 200, 60, 2000
_TRACE_SECONDS = 0.75
_ARROW_SECONDS = 0.25
"""A velocity's arrow reaches to where the body will be after this long."""


class DebugViews:
    """In a crowded scene, each view shows what is on screen and nearest to the camera."""

    def __init__(
        self, physics: Physics, scene: RenderScene, characters: Characters, joints: Joints, waters: Waters
    ) -> None:
        self._physics, self._scene, self._world = physics, scene, physics.world
        self._characters, self._joints, self._waters = characters, joints, waters
        self._touches: dict[tuple[Solid, Solid], tuple[int, list[ContactPoint]]] = {}
        self._skins: Sequence[Skin] = ()

    def listen(self, views: set[str]) -> None:
        """Queries are noted only while they are wanted."""
        queries = self._physics.queries
        if ("queries" in views) != (queries.traces is not None):
            queries.traces = deque(maxlen=_MOST_TRACES) if "queries" in views else None

    def draw(self, draw: DrawList, views: set[str], skins: Sequence[Skin]) -> None:
        self._skins = skins
        painters: dict[str, Callable[[DrawList, list[Solid]], None]] = {
            "bounds": self._bounds,
            "colliders": self._colliders,
            "triggers": self._triggers,
            "soft": self._soft,
            "water": self._water,
            "conveyors": self._conveyors,
            "queries": self._queries,
            "mass": self._mass,
            "characters": self._walkers,
            "velocities": self._velocities,
            "joints": self._links,
            "contacts": self._contacts,
            "names": self._names,
        }
        if chosen := [paint for name, paint in painters.items() if name in views]:
            solids = self._in_sight(draw)
            for paint in chosen:
                paint(draw, solids)

    def _in_sight(self, draw: DrawList) -> list[Solid]:
        self._physics.broadphase.refresh()
        by_slot, view = self._physics.solids.by_slot, draw.view
        slots = np.fromiter(by_slot, np.intp, len(by_slot))
        boxes = self._physics.broadphase.boxes[:, slots].T
        centres, radii = (boxes[:, :3] - boxes[:, 3:]) / 2, np.linalg.norm(boxes[:, :3] + boxes[:, 3:], axis=1) / 2
        x, y, z = ((centres - view.position) @ np.reshape(vectors.matrix_of(view.rotation), (3, 3))).T
        half = view.half_height or (radii - z) * view.half_height_at(1.0)
        seen = (np.abs(y) < half + radii) & (np.abs(x) < half * draw.screen[0] / draw.screen[1] + radii)
        nearest = slots[seen][np.argsort((-z - radii)[seen], kind="stable")]
        return [by_slot[slot] for slot in nearest.tolist()]

    def _outline(self, draw: DrawList, solids: Iterable[Solid], color: Color, width: float = 2.0) -> None:
        forms: list[tuple[Form, Pose]] = []
        for solid in solids:
            pose = self._scene.interpolator.pose_of(solid.node) if solid.role != "soft" else solid.node.pose
            for part in solid.parts:
                forms.append((part.form, pose if part.offset is ORIGIN else vectors.compose(pose, part.offset)))
        draw.lines(wireframes.placed(forms), color, width)

    def _kind(self, solid: Solid) -> str:
        if solid.role != "rigid":
            return "character" if solid.role == "capsule" else solid.role
        if solid.motion != "dynamic":
            return solid.motion
        return "awake" if self._world.state.awake[solid.slot] else "asleep"

    def _colliders(self, draw: DrawList, solids: list[Solid]) -> None:
        by_kind: dict[str, list[Solid]] = {}
        for solid in solids[:_MOST_SHAPES]:
            by_kind.setdefault(self._kind(solid), []).append(solid)
        for kind, alike in by_kind.items():
            if kind != "soft":
                self._outline(draw, alike, COLORS[kind])
        for skin in self._skins:
            draw.lines(self._scene.points_of(skin)[skin.edges], COLORS["soft"], 1.0, xray=False)
        draw.legend([(kind, COLORS[kind]) for kind in KINDS if kind in by_kind])

    def _bounds(self, draw: DrawList, solids: list[Solid]) -> None:
        # The exact bounds are what scripts get. In a crowd, the broadphase's boxes stand in for the farther ones.
        exact, rest = solids[:_MOST_PAIRS], [solid.slot for solid in solids[_MOST_PAIRS:_MOST_SHAPES]]
        corners = np.array([solid.bounds() for solid in exact]).reshape(-1, 6)
        corners = np.concatenate([corners, self._physics.broadphase.boxes[:, rest].T * (1, 1, 1, -1, -1, -1)])
        draw.lines(wireframes.boxes(corners[:, :3], corners[:, 3:]), COLORS["bounds"])

    def _neighbours(self, solid: Solid, margin: float) -> Iterable[Solid]:
        broadphase, collide = self._physics.broadphase, self._physics.filters.collide
        near = broadphase.within(*broadphase.box_of(solid.slot, margin))
        return (other for other in near if other is not solid and collide(solid, other))

    def _contacts(self, draw: DrawList, solids: list[Solid]) -> None:
        known, self._touches, moved_at = self._touches, {}, self._world.state.moved_at
        for solid in solids:
            if len(self._touches) >= _MOST_PAIRS:
                break
            if solid.role == "trigger" or (solid.role == "rigid" and not solid.dynamic):
                continue
            for other in self._neighbours(solid, CONTACT_MARGIN / self._world.physics.scale):
                if other.role != "trigger" and (other, solid) not in self._touches and len(self._touches) < _MOST_PAIRS:
                    stamp = int(max(moved_at[solid.slot], moved_at[other.slot]))
                    entry = known.get((solid, other))
                    if entry is None or entry[0] != stamp:
                        entry = (stamp, self._physics.queries.contact_points(solid, other, 8))
                    self._touches[solid, other] = entry
        if points := [point for _, found in self._touches.values() for point in found]:
            places, normals = np.array([p.on_b for p in points]), np.array([p.normal_on_b for p in points])
            draw.arrows(places, normals * 26 * draw.point_size(places)[:, None], COLORS["normal"])
            draw.dots(places, COLORS["contact"])

    def _triggers(self, draw: DrawList, solids: list[Solid]) -> None:
        for solid in [solid for solid in solids if solid.role == "trigger"][:_MOST_PAIRS]:
            # A trigger also hears of the floor that it stands on, which would keep it lit.
            near = (
                other for other in self._neighbours(solid, 0.0) if other.motion != "static" and other.role != "trigger"
            )
            parts = (part for other in near for part in other.placed())
            occupied = any(overlaps(own, part) for part in parts for own in solid.placed())
            self._outline(draw, [solid], COLORS["occupied" if occupied else "trigger"], 4.0 if occupied else 1.6)

    def _queries(self, draw: DrawList, solids: list[Solid]) -> None:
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
            draw.lines(wireframes.placed(forms), color)
        if rays or hits:
            draw.xray.append(np.array(rays + hits))

    def _velocities(self, draw: DrawList, solids: list[Solid]) -> None:
        moving = [solid for solid in solids if solid.motion != "static"][:_MOST_SHAPES]
        slots = [solid.slot for solid in moving]
        velocity, places = self._world.state.velocity[slots], self._scene.interpolator.poses[slots, :3]
        for row, solid in enumerate(moving):
            if solid.role == "capsule":
                velocity[row, :3] = self._characters.velocity(solid.node)
        metre = 1 / self._world.physics.scale
        for arrows, name in ((velocity[:, 3:] * 0.15 * metre, "spin"), (velocity[:, :3] * _ARROW_SECONDS, "velocity")):
            shown = np.abs(arrows).max(axis=1) > 0.005 * metre
            draw.arrows(places[shown], arrows[shown], COLORS[name], on_top=True)

    def _mass(self, draw: DrawList, solids: list[Solid]) -> None:
        heavy = [solid for solid in solids if solid.motion == "dynamic"][:_MOST_SHAPES]
        centres = [vectors.to_world(self._scene.interpolator.pose_of(solid.node), solid.mass.centre) for solid in heavy]
        draw.dots(centres, (1.0, 1.0, 1.0), 12)
        draw.dots(centres, COLORS["mass"], 9)
        for solid, centre in zip(heavy[:_MOST_LABELS], centres, strict=False):
            draw.label(f"{solid.mass.mass:.4g} kg", centre, lift=16)

    def _links(self, draw: DrawList, solids: list[Solid]) -> None:
        frames = self._joints.frames()[:_MOST_SHAPES]
        on_a, on_b, axes = (np.array([frame[part] for frame in frames]).reshape(-1, 3) for part in (1, 2, 3))
        for node, *anchors, _ in frames:
            for side, anchor in zip("ab", anchors, strict=True):
                if body := self._world.nodes.get(getattr(node.components.get("joint"), side, None) or ""):
                    draw.lines((anchor, body.pose[:3]), COLORS["joint"], 1.2)
        draw.lines(np.hstack([on_a, on_b]), COLORS["joint"], 3.0)
        draw.arrows(on_a, axes * 36 * draw.point_size(on_a)[:, None], COLORS["axis"], on_top=True)
        draw.dots(np.concatenate([on_a, on_b]), COLORS["joint"], 9)

    def _water(self, draw: DrawList, solids: list[Solid]) -> None:
        spots = np.array([(x, 1.0, z) for x in (-0.6, 0.0, 0.6) for z in (-0.6, 0.0, 0.6)])
        for volume in active_volumes(self._world)[:_MOST_PAIRS]:
            draw.lines(wireframes.placed([(Box(volume.half), volume.pose)]), COLORS["water"], 2.2)
            if any(volume.water.current):
                starts = [vectors.to_world(volume.pose, spot) for spot in (spots * volume.half).tolist()]
                draw.arrows(starts, np.tile(volume.water.current, (len(starts), 1)), COLORS["current"], on_top=True)
        wet = [(solid, share) for solid in solids if solid.dynamic and (share := self._waters.submerged(solid.node))]
        for solid, share in wet[:_MOST_LABELS]:
            draw.label(f"{share:.0%} under", self._scene.interpolator.pose_of(solid.node), lift=-16)

    def _conveyors(self, draw: DrawList, solids: list[Solid]) -> None:
        belts = [solid for solid in solids if "conveyor" in solid.node.components][:_MOST_PAIRS]
        self._outline(draw, belts, COLORS["belt"])
        for index, solid in enumerate(belts):
            pose, form = self._scene.interpolator.pose_of(solid.node), solid.parts[0].form
            top = vectors.to_world(pose, vectors.add(form.centre, (0.0, form.half[1] + form.radius, 0.0)))
            velocity = vectors.rotate(pose[3:], solid.belt)
            draw.arrows(vectors.add_scaled(top, velocity, -0.5), velocity, COLORS["belt"], 4.0, on_top=True)
            if index < _MOST_LABELS:
                draw.label(f"{vectors.length(velocity):.3g} m/s", top, lift=18)

    def _walkers(self, draw: DrawList, solids: list[Solid]) -> None:
        walkers = [solid for solid in solids if solid.role == "capsule"][:_MOST_PAIRS]
        self._outline(draw, walkers, COLORS["character"])
        for index, solid in enumerate(walkers):
            form, pose = solid.parts[0].form, self._scene.interpolator.pose_of(solid.node)
            height: Vec = (0.0, form.half[1] + form.radius, 0.0)
            state = "swimming" if self._characters.is_swimming(solid.node) else "in the air"
            if normal := self._characters.ground_normal(solid.node):
                feet = vectors.sub(pose, height)
                draw.arrows(feet, vectors.scaled(normal, 1.3 * height[1]), COLORS["ground"], 3.0, on_top=True)
                turn = np.reshape(vectors.matrix_of(vectors.looking_along(normal)), (3, 3))
                draw.lines(circle(2) * 1.6 * form.radius @ turn.T + feet, COLORS["ground"])
                state = f"grounded, {np.degrees(np.arccos(min(normal[1], 1.0))):.0f}°"
            if index < _MOST_LABELS:
                draw.label(state, vectors.add(pose, height), lift=14)

    def _soft(self, draw: DrawList, solids: list[Solid]) -> None:
        for skin in self._skins:
            points = self._scene.points_of(skin)
            draw.lines(points[skin.edges], COLORS["soft"], 1.2, xray=False)
            draw.dots(points[skin.pinned], COLORS["pin"], 10)

    def _names(self, draw: DrawList, solids: list[Solid]) -> None:
        state, view = self._world.state, draw.view
        slots = state.used[: state.count].nonzero()[0]
        offsets = self._scene.interpolator.poses[slots, :3] - view.position
        taken: set[tuple[float, float]] = set()
        for slot in slots[np.argsort(np.linalg.norm(offsets, axis=1), kind="stable")][:_MOST_SHAPES].tolist():
            node = self._world.node_at(slot)
            place = self._scene.interpolator.pose_of(node)
            pixel = view.pixel_of(place, draw.screen) if _has_a_place(node) else None
            # Where names would pile up, the nearest wins.
            if pixel and (cell := (pixel[0] // 50, pixel[1] // 16)) not in taken:
                taken.add(cell)
                draw.label(node.name[:40], place)


def _has_a_place(node: Node) -> bool:
    """Text, a camera or a script alone is not anywhere in particular."""
    keys = node.components.keys() - {"identity", "transform"}
    return node.active and (not keys or bool(keys - {"text", "camera", "script"}))
