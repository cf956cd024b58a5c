import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import jostle
from jostle.systems.rendering import meshes, quads
from jostle.systems.rendering.extensions import Drawing
from jostle.systems.rendering.instances import Instance, Style
from jostle.systems.rendering.plugin import RenderPlugin
from jostle.systems.rendering.textures import texture_of
from screens import coloured, photograph
from support import cube

RED, GREEN, BLUE = (1, 0, 0), (0, 1, 0), (0, 0, 1)
EYE = {"position": [0, 0, 20], "camera": {"orthographic_size": 4}}
BAND = """
#ifdef VERTEX
void main() { gl_Position = view_matrix * vec4(gl_VertexID % 2 * 8 - 4, gl_VertexID / 2 - 0.5, -30.0, 1.0); }
#else
out vec4 result;
void main() { result = vec4(0.0, 0.0, 1.0, 1.0); }
#endif
"""


def game_with(*added, objects=()):
    """Twenty pixels to the metre, with the origin at row 80 and column 120."""

    class Feature:
        def install(self, app):
            for thing in added:
                app.add(thing)

    scene = {"window": {"size": [240, 160], "background": "#000000"}, "objects": [EYE, *objects]}
    return jostle.Game(scene, features=[Feature])


def test_a_feature_adds_a_debug_view():
    def draw(debug):
        debug.line((-4, 2, 0), (4, 2, 0), RED)
        debug.sphere((0, 0, 0), 1, "#00ff00")
        debug.label("WWW", (0, -3, 0), BLUE)

    with game_with(jostle.DebugView("wind", "i", "the wind", draw)) as game:
        assert not photograph(game).any()
        frame = photograph(game, "wind")
    assert coloured(frame, RED).nonzero()[0].mean() == pytest.approx(40, abs=1)
    assert coloured(frame, GREEN).nonzero()[1].max() == pytest.approx(140, abs=2)
    assert coloured(frame, BLUE, 120).nonzero()[0].mean() == pytest.approx(140, abs=4)


def test_a_view_with_a_taken_key_or_a_bad_name_is_refused():
    with game_with(jostle.DebugView("wind", "w", "")) as game, pytest.raises(jostle.JostleError, match="same key"):
        photograph(game)
    with pytest.raises(jostle.JostleError, match="one lowercase word"):
        jostle.DebugView("Wind, rain", "i", "")


def test_a_plugin_draws_in_place_of_a_shape():
    class Bar(RenderPlugin):
        keys = ("light",)

        def instances(self, node):
            return [Instance(Style((meshes.cube(),)), (3, 0.1, 0.1, 0), 3, (*GREEN, 1), glow=1)]

    with game_with(Drawing(Bar), objects=[cube("lamp", (0, 0, 0), light={})]) as game:
        frame = photograph(game)
    assert coloured(frame, GREEN).sum() == frame.any(axis=2).sum() == 120 * 4


@pytest.mark.parametrize("stage", ["opaque", "sky", "translucent", "overlay"])
def test_a_plugin_draws_a_pass_with_its_own_shader(stage, tmp_path):
    (tmp_path / "band.glsl").write_text(BAND)

    class Band(RenderPlugin):
        def draw_pass(self, current, context):
            from pyglet import gl

            from jostle.systems.rendering.gpu import VertexArray

            if current == stage:
                context.resources.get(self, VertexArray).bind()
                context.resources.program(tmp_path / "band.glsl").use(**context.uniforms)
                gl.glDrawArrays(gl.GL_TRIANGLE_STRIP, 0, 4)

    with game_with(Drawing(Band), objects=[cube("front", (0, 0, 0))]) as game:
        band = coloured(photograph(game), BLUE)
    # The band is 8 m by 1 m, behind a cube of 1 m. Only the overlay ignores depth.
    assert band.sum() == 20 * (160 if stage == "overlay" else 140)


def test_a_headless_run_imports_no_drawing_code():
    objects = [{key: {}} for key in ("vehicle", "water", "character")]
    code = (
        f"import sys, jostle; jostle.Game({{'objects': {objects}}}).step();"
        "print(*(n for n in sys.modules if '.rendering.' in n or n.endswith('.drawing') or n in ('pyglet', 'PIL')))"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed.split() == [f"jostle.systems.rendering.{name}" for name in ("extensions", "optional_files")]


def test_a_batch_of_quads_sorts_as_one_among_loose_quads(studio):
    def sheet(*colors):
        return texture_of(Image.fromarray(np.array([colors], np.uint8)))

    def squares(*lefts):
        rows = quads.quad_rows(len(lefts))
        rows[:, :9] = [(left, 0, 0, 2, 0, 0, 0, 1, 0) for left in lefts]
        rows[:, quads.REGION] = [(index, 0, 1, 1) for index in range(len(lefts))]
        return rows

    tiles, loose = sheet((255, 0, 0), (255, 0, 0)), sheet((0, 255, 0), (0, 0, 255))

    class Layers(RenderPlugin):
        def quads(self, view, size):
            yield quads.Quads(squares(-1, 1), [tiles], 0, 5, origin=(-1, 0, 0))
            yield quads.Quads(squares(-3, 1), [loose], np.zeros(2), np.array([4, 6]))

    scene = studio()
    scene.game.simulation.app.add(Drawing(Layers))
    frame = scene.frame()
    seen = [scene.at(frame, x, 0.5).tolist() for x in (-2.5, -1.5, 0.5, 1.5)]
    assert seen == [[0, 255, 0], [255, 0, 0], [255, 0, 0], [0, 0, 255]]
