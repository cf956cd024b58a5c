"""Draws soft bodies and cloth, and their debug view."""

from collections.abc import Iterator

import numpy as np

from jostle.components import SoftBody
from jostle.components.spatial import NO_ROTATION, Pose
from jostle.systems.base.arrays import Slots
from jostle.systems.features.soft_bodies.system import SoftBodies
from jostle.systems.rendering import meshes
from jostle.systems.rendering.appearance import is_drawn
from jostle.systems.rendering.debug_context import DebugContext, ViewFunctions
from jostle.systems.rendering.instances import Instance, Style, dynamic_color, rgb, with_material
from jostle.systems.rendering.interpolation import Interpolator
from jostle.systems.rendering.plugin import RenderPlugin
from jostle.systems.world.app import App
from jostle.systems.world.node import Node

COLORS = {"soft": rgb("#ff2fa0"), "pin": rgb("#ffee00")}


class SoftBodyDrawing(RenderPlugin):
    keys, dynamic = ("soft_body", "cloth"), True

    def __init__(self, app: App, interpolator: Interpolator) -> None:
        super().__init__(app, interpolator)
        self._meshes: dict[Node, tuple[Slots, meshes.MeshData]] = {}

    def instances(self, node: Node) -> list[Instance] | None:
        soft = node.get(SoftBody)
        return [] if "cloth" in node.components or (soft and soft.enabled) else None

    def extra_instances(self) -> Iterator[tuple[Pose, Instance]]:
        known, self._meshes = self._meshes, {}
        for body in self.app[SoftBodies].enabled():
            node = body.node
            if not (is_drawn(node) and len(body.mesh.triangles)):
                continue
            points = self.interpolator.blend(node, body.previous, body.x)
            centre = points.mean(axis=0)
            points, normals = points - centre, meshes.smooth_normals(points, body.mesh.triangles)
            triangles, mesh = known.get(node, (None, None))
            if mesh is None or triangles is None or not np.array_equal(triangles, body.mesh.triangles):
                mesh = meshes.build(points, normals, body.mesh.uvs, body.mesh.triangles, two_sided=True)
            mesh.vertices[:, :3], mesh.vertices[:, 4:7] = points, normals
            mesh.version += 1
            self._meshes[node] = (body.mesh.triangles, mesh)
            instance = Instance(Style((mesh,)), (1, 1, 1, 0), mesh.radius, (*dynamic_color(node), 1.0))
            x, y, z = centre.tolist()
            yield (x, y, z, *NO_ROTATION), with_material(node, instance)

    def debug_views(self) -> ViewFunctions:
        return {"colliders": self._colliders, "soft": lambda debug: self._edges(debug, 1.2, pins=True)}

    def _colliders(self, debug: DebugContext) -> None:
        self._edges(debug, 1.0, pins=False)
        if any(solid.role == "soft" for solid in debug.solids):
            debug.legend.append(("soft", COLORS["soft"]))

    def _edges(self, debug: DebugContext, width: float, *, pins: bool) -> None:
        for body in self.app[SoftBodies].enabled():
            points = self.interpolator.blend(body.node, body.previous, body.x)
            debug.draw.lines(points[body.mesh.edges[: body.mesh.skin_edges]], COLORS["soft"], width, xray=False)
            if pins:
                debug.draw.dots(points[body.mesh.pinned], COLORS["pin"], 10)
