"""One frame: shadows, opaque shapes, the sky, sprites and tiles, translucent shapes, particles, lines, overlay."""

import math
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from pyglet import gl

from jostle.components import WindowSettings
from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array
from jostle.systems.base.viewpoint import View
from jostle.systems.rendering import gpu
from jostle.systems.rendering.draw_list import DrawList
from jostle.systems.rendering.environment import bind_environment
from jostle.systems.rendering.gpu import Buffer, Cache, Framebuffer, Program, ShadowMap, VertexArray
from jostle.systems.rendering.letterbox import Box, picture_box
from jostle.systems.rendering.lighting import (
    drop_unseen_casters,
    lighting_of,
    shadow_matrix,
    shadow_spheres,
    subject_distance,
)
from jostle.systems.rendering.line_renderer import LineRenderer
from jostle.systems.rendering.meshes import VERTEX_LAYOUT, Floats32, MeshData
from jostle.systems.rendering.overlay_renderer import OverlayRenderer
from jostle.systems.rendering.passes import PassContext, Resources, Stage, begin_stage
from jostle.systems.rendering.quad_renderer import QuadRenderer
from jostle.systems.rendering.quads import LAST, split_by_boxes
from jostle.systems.rendering.quality import BEST, Quality
from jostle.systems.rendering.render_scene import INSTANCE_LAYOUT, POSITION, RADIUS, SCALE, DrawCall, RenderScene
from jostle.systems.rendering.style_inputs import bind_inputs

_SOFTWARE = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render")
_FRONT_DEPTHS = 0.05
"""The share of the depth buffer in which a camera's children are drawn. The world fills it only at the near plane."""
_ORTHOGRAPHIC_SKY = 0.35
"""Parallel rays would all see one colour, so the sky is drawn as if through a long lens."""


class Frame(NamedTuple):
    scene: RenderScene
    draw: DrawList
    """The game's own, in the mouse's pixels. Without a resolution, the next two are this same list."""
    debug: DrawList
    """Over the picture, in the window's points."""
    hud: DrawList
    """Over the whole window."""
    window: WindowSettings
    lit: bool = False
    """Whether to use the shaders for point lights, even if there are none."""

    @property
    def background(self) -> Vec | None:
        return None if isinstance(self.window.background, str) else self.window.background


class _Geometry:
    def __init__(self, mesh: MeshData) -> None:
        self.array, self._vertices, self._triangles = VertexArray(), Buffer(), Buffer(gl.GL_ELEMENT_ARRAY_BUFFER)
        self._triangles.fill(mesh.triangles, gl.GL_STATIC_DRAW)
        self._vertices.bind_attributes(VERTEX_LAYOUT)
        self._version = -1

    def bind(self, mesh: MeshData) -> None:
        self.array.bind()
        if self._version != mesh.version:
            self._vertices.fill(mesh.vertices, gl.GL_STREAM_DRAW if mesh.version else gl.GL_STATIC_DRAW)
            self._version = mesh.version

    def delete(self) -> None:
        for part in (self.array, self._vertices, self._triangles):
            part.delete()


class Renderer:
    """Belongs to the OpenGL context that is current when it is made, and is freed with it."""

    def __init__(self) -> None:
        self.software = any(word in gl.gl_info.get_renderer().lower() for word in _SOFTWARE)
        self._most_samples = gpu.integer(gl.GL_MAX_SAMPLES)
        self._resources = Resources()
        self._targets: Cache[Framebuffer] = Cache(frames=4)
        self._shadow_maps: Cache[ShadowMap] = Cache(frames=4)
        self._caster_matrix: Array | None = None
        """What the plain shadow program was given, while it is the one in use."""
        self._instances, self._no_vertices = Buffer(), VertexArray()
        self._lines, self._overlay, self._quads = LineRenderer(), OverlayRenderer(), QuadRenderer()
        self._tools: OverlayRenderer | None = None

    def capture(self, frame: Frame, size: tuple[int, int]) -> Image.Image:
        target = self._target(size, 0, "capture")
        self.draw(frame, size, BEST, target.id)
        return target.read()

    def draw(self, frame: Frame, size: tuple[int, int], quality: Quality, framebuffer: int = 0) -> None:
        window, box = frame.window, picture_box(frame.window, size)
        if window.resolution and window.filter == "nearest":
            quality = quality._replace(samples=0, resolution=1.0)
        width, height = (max(round(side * quality.resolution), 1) for side in window.resolution or size)
        inner, samples = (width, height), min(quality.samples, self._most_samples)
        chain = [self._target(inner, samples, "scene")] if samples else []
        if inner != size or (samples and not framebuffer):
            # A window's pixel format may differ from ours, and samples resolve only between equal formats.
            chain.append(self._target(inner, 0, "resolved"))
        context = self._draw_world(frame, inner, quality, chain[0].id if chain else framebuffer)
        if chain[1:]:
            chain[0].copy_to(chain[1].id, inner)
        if chain:
            self._present(chain[-1], window, box, framebuffer)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)
        gl.glViewport(*box)
        if frame.debug is not frame.draw:
            # Debug lines stay thin and sharp, however coarse the picture.
            begin_stage("overlay")
            self._lines.draw(self._resources, frame.debug, box.size, context.uniforms)
        _run_passes(frame, "overlay", context._replace(size=box.size))
        self._overlay.draw(self._resources, frame.draw, box.size)
        if frame.debug is not frame.draw:
            # An overlay renderer keeps the layout of the list that it drew last, so these have their own.
            self._tools = self._tools or OverlayRenderer()
            self._tools.draw(self._resources, frame.debug, box.size)
            gl.glViewport(0, 0, *size)
            self._tools.draw(self._resources, frame.hud, size)
        for cache in (self._resources, self._targets, self._shadow_maps, self._quads):
            cache.end_frame()

    def _present(self, picture: Framebuffer, window: WindowSettings, box: Box, framebuffer: int) -> None:
        whole, rest = divmod(box.height, picture.size[1])
        if window.resolution and window.filter == "auto" and whole and rest:
            # Enlarging by a whole number first leaves only the edges of its pixels to be blended.
            larger = self._target((picture.size[0] * whole, picture.size[1] * whole), 0, "enlarged")
            picture.copy_to(larger.id, larger.size, smooth=False)
            picture = larger
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)
        if window.resolution:
            gl.glClearColor(0.0, 0.0, 0.0, 1.0)
            gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        crisp = window.resolution and window.filter != "linear" and not rest
        picture.copy_to(framebuffer, box.size, (box.left, box.bottom), smooth=not crisp)

    def _target(self, size: tuple[int, int], samples: int, use: str) -> Framebuffer:
        return self._targets.get((size, samples, use), lambda: Framebuffer(size, samples))

    def _draw_world(self, frame: Frame, size: tuple[int, int], quality: Quality, framebuffer: int) -> PassContext:
        scene, view, aspect = frame.scene, frame.draw.view, size[0] / size[1]
        instances, calls = scene.instances(view, size[1])
        drop_unseen_casters(instances, calls)
        self._instances.fill(instances)
        lighting, metre = lighting_of(scene, view), 1 / scene.world.physics.scale
        focus = subject_distance(view, instances)
        environment = bind_environment(scene.app, self._resources, view, size[1])
        plain_sky = not (frame.background or environment["has_panorama"] or environment["fog_range"][1])
        uniforms: dict[str, Any] = {
            **environment,
            **lighting._asdict(),
            "view_matrix": _projection(view, aspect, metre, instances),
            "view_axis": (*view.forward, float(bool(view.half_height))),
            "light_count": len(lighting.lights),
            "time": scene.interpolator.time,
            "metre": metre,
            "haze": 1 / max(14 * focus, 250 * metre) if plain_sky and not view.half_height else 0.0,
            "shadows": 1,
        }
        context = PassContext(self._resources, view, size, uniforms)
        begin_stage("opaque")
        if calls:
            spheres = shadow_spheres(
                view, aspect, max(focus, 0 if view.focus else 8 * metre), instances, quality.shadow_maps
            )
            uniforms |= self._draw_shadows(calls, spheres, lighting.sun, view, quality)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)
        gl.glViewport(0, 0, *size)
        red, green, blue = frame.background or (0.0, 0.0, 0.0)
        gl.glClearColor(red, green, blue, 1.0)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)
        defines: tuple[str, ...] = (f"TAPS {quality.shadow_taps}", f"SOFTNESS {0.6 * quality.shadow_taps:.1f}")
        defines += ("CASCADES",) * (quality.shadow_maps > 1) + ("LIGHTS",) * bool(len(lighting.lights) or frame.lit)
        self._draw_surfaces(
            [call for call in calls if not call.style.translucent], defines, uniforms, frame.window.filter
        )
        _run_passes(frame, "opaque", context)
        begin_stage("sky")
        if frame.background is None or environment["has_panorama"]:
            self._draw_sky(view, aspect, scene.ground, focus, uniforms)
        _run_passes(frame, "sky", context)
        begin_stage("translucent")
        quads = [batch for plugin in scene.plugins for batch in plugin.quads(view, size)]
        has_depth = not view.half_height or any(call.style.translucent for call in calls)
        last = [batch for batch in quads if isinstance(batch.order, float) and batch.order == LAST]
        held = [batch for batch in quads if batch.in_front]
        quads = [batch for batch in quads if not (batch.in_front or any(batch is other for other in last))]
        self._quads.draw(quads, context, frame.window.filter, write_depth=has_depth)
        if last and (volumes := [instances[call.start : call.stop] for call in calls if call.style.volume]):
            behind, last = split_by_boxes(last, np.concatenate(volumes, dtype=float)[:, : SCALE.stop - 1], view)
            self._quads.draw(behind, context, frame.window.filter, write_depth=False)
        begin_stage("translucent")
        # A translucent face that lies in an opaque one, as water's does in a pool's wall, must fail the depth test.
        gl.glEnable(gl.GL_POLYGON_OFFSET_FILL)
        gl.glPolygonOffset(1, 2)
        self._draw_surfaces([call for call in calls if call.style.translucent], defines, uniforms, frame.window.filter)
        gl.glDisable(gl.GL_POLYGON_OFFSET_FILL)
        self._quads.draw(last, context, frame.window.filter, write_depth=False)
        if held:
            gl.glDepthRange(0.0, _FRONT_DEPTHS)
            self._quads.draw(held, context, frame.window.filter, write_depth=False)
            gl.glDepthRange(0.0, 1.0)
        _run_passes(frame, "translucent", context)
        if frame.draw.depth_tested or frame.draw.xray or frame.draw.on_top:
            self._lines.draw(self._resources, frame.draw, size, uniforms)
        return context

    def _draw_shadows(
        self, calls: list[DrawCall], spheres: list[tuple[Vec, float]], sun: Vec, view: View, quality: Quality
    ) -> dict[str, Any]:
        side = quality.shadow_size
        size = (side * quality.shadow_maps, side)
        shadows = self._shadow_maps.get(size, lambda: ShadowMap(size))
        matrices = [shadow_matrix(sun, centre, radius, view.position, side) for centre, radius in spheres]
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, shadows.id)
        gl.glClear(gl.GL_DEPTH_BUFFER_BIT)
        # What lies between the map and the sun is flattened onto the map, and still casts its shadow.
        gl.glEnable(gl.GL_DEPTH_CLAMP)
        for index, matrix in enumerate(matrices):
            gl.glViewport(index * side, 0, side, side)
            for call in filter(_casts_shadow, calls):
                self._draw_caster(call, matrix)
        gpu.unbind_sampler(0)
        gl.glDisable(gl.GL_DEPTH_CLAMP)
        shadows.texture.bind(1)
        scale = (2 * spheres[0][1] / side, 2 * spheres[-1][1] / side, 1 / side, len(spheres))
        return {"near_matrix": matrices[0], "far_matrix": matrices[-1], "shadow_scale": scale}

    def _draw_caster(self, call: DrawCall, matrix: Array) -> None:
        style = call.style
        if defines := [word for word in style.defines if word in ("POSED", "CUTOUT")]:
            defines += ["VERTEX_COLORS", *["TEXTURED"] * bool(style.texture)] * ("CUTOUT" in defines)
            inputs = bind_inputs(self._resources, style, "auto")
            self._resources.program("surface", "DEPTH", "MODEL", *defines).use(view_matrix=matrix, **inputs)
            self._caster_matrix = None
        elif self._caster_matrix is not matrix:
            self._resources.program("surface", "DEPTH").use(view_matrix=matrix)
            self._caster_matrix = matrix
        gpu.switch(gl.GL_CULL_FACE, not call.mesh.two_sided)
        self._submit(call)

    def _draw_surfaces(
        self, calls: list[DrawCall], defines: tuple[str, ...], uniforms: dict[str, Any], filter: str
    ) -> None:
        ready: set[Program] = set()
        for call in calls:
            style = call.style
            program = self._resources.program(
                "surface", *defines, *style.defines, *("TEXTURED",) * bool(style.texture), snippets=style.snippets
            )
            program.use(**({} if program in ready else uniforms), **bind_inputs(self._resources, style, filter))
            ready.add(program)
            gl.glDepthRange(0.0, _FRONT_DEPTHS if style.in_front else 1.0)
            both_sides = (call.mesh.two_sided and not style.one_sided) or style.volume
            gpu.switch(gl.GL_CULL_FACE, style.translucent or not both_sides)
            if style.translucent and both_sides:
                gl.glCullFace(gl.GL_FRONT)
                self._submit(call)
                gl.glCullFace(gl.GL_BACK)
            self._submit(call)
        gpu.unbind_sampler(0)
        gl.glDepthRange(0.0, 1.0)

    def _submit(self, call: DrawCall) -> None:
        mesh = call.mesh
        self._resources.get(mesh, lambda: _Geometry(mesh)).bind(mesh)
        self._instances.bind_attributes(INSTANCE_LAYOUT, len(VERTEX_LAYOUT), start=call.start, instanced=True)
        mode = (gl.GL_POINTS, gl.GL_LINES, gl.GL_TRIANGLES)[mesh.triangles.shape[1] - 1]
        gl.glDrawElementsInstanced(mode, mesh.triangles.size, gl.GL_UNSIGNED_INT, None, call.stop - call.start)

    def _draw_sky(self, view: View, aspect: float, height: float, focus: float, uniforms: dict[str, Any]) -> None:
        spread = _ORTHOGRAPHIC_SKY if view.half_height else view.half_height_at(1.0)
        x, y, z = (part / uniforms["metre"] for part in vectors.sub(view.position, (0.0, height, 0.0)))
        self._no_vertices.bind()
        self._resources.program("sky").use(
            across=vectors.rotate(view.rotation, (spread * aspect, 0.0, 0.0)),
            upward=vectors.rotate(view.rotation, (0.0, spread, 0.0)),
            ground=(math.fmod(x, 5), y, math.fmod(z, 5), 1.5 * focus / uniforms["metre"] + 2 * abs(y)),
            **uniforms,
        )
        gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)


def _casts_shadow(call: DrawCall) -> bool:
    style = call.style
    see_through = style.translucent and style.texture and style.texture.translucent
    return not (style.volume or see_through) and call.mesh.triangles.shape[1] == 3


def _run_passes(frame: Frame, stage: Stage, context: PassContext) -> None:
    """Each pass starts from the stage's own state, and so does whatever follows."""
    begin_stage(stage)
    for plugin in frame.scene.plugins:
        plugin.draw_pass(stage, context)
        begin_stage(stage)


def _projection(view: View, aspect: float, metre: float, instances: Floats32) -> Array:
    """From positions relative to the eye to clip space."""
    zoom = 1 / view.half_height_at(1.0)
    lens, turn = np.diag((zoom / aspect, zoom, 1.0, 1.0)), np.eye(4)
    turn[:3, :3] = np.reshape(vectors.matrix_of(view.rotation), (3, 3)).T
    depths = instances[:, POSITION] @ np.array(view.forward)
    if view.half_height:
        far = max(float((depths + instances[:, RADIUS]).max(initial=0)) * 1.01, 200 * view.half_height)
        lens[2, 2:] = (-2 / far, -1)
    else:
        # With no far plane, only the near one decides how fine depth is, so it is as far out as the scene allows.
        clear = float((depths - instances[:, RADIUS]).min(initial=np.inf))
        near = max(view.focus * 0.01 if view.focus else 0.05 * metre, min(clear * 0.1, metre))
        lens[2:, 2:] = ((-1 + 1e-6, -2 * near), (-1, 0))
    return lens @ turn
