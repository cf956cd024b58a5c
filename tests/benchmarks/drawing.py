"""The drawing rows of compare.py: 10,000 cubes with Jostle, and with one pyglet.model each."""

import itertools
import statistics
import time

import jostle
from jostle.systems.rendering.context import open_window
from jostle.systems.rendering.quality import QUALITY_LEVELS

QUALITY = QUALITY_LEVELS[1]
"""What a window starts with on a software renderer: shadows, and no anti-aliasing, which pyglet's side lacks too."""
SIZE = (1280, 720)
PLACES = [
    (1.5 * (x - 12), 1.5 * (y - 8), 1.5 * (z - 12)) for x, y, z in itertools.product(range(25), range(16), range(25))
]
EYE = (0, 0, 55)


def pyglet_drawer(window):
    import pyglet
    from pyglet.math import Mat4, Vec3

    batch = pyglet.graphics.Batch()
    models = [pyglet.model.Cube(1, 1, 1, batch=batch) for _ in PLACES]
    for model, place in zip(models, PLACES, strict=True):
        model.matrix = Mat4.from_translation(Vec3(*place))

    def draw():
        pyglet.gl.glBindFramebuffer(pyglet.gl.GL_FRAMEBUFFER, 0)
        pyglet.gl.glDepthMask(True)
        pyglet.gl.glEnable(pyglet.gl.GL_DEPTH_TEST)
        pyglet.gl.glEnable(pyglet.gl.GL_CULL_FACE)
        pyglet.gl.glDisable(pyglet.gl.GL_BLEND)
        window.projection = Mat4.perspective_projection(SIZE[0] / SIZE[1], 0.1, 200, 55)
        window.view = Mat4.from_translation(-Vec3(*EYE))
        window.clear()
        batch.draw()
        return models

    return draw


def jostle_drawer():
    from jostle.runtime.window.viewer import Viewer
    from jostle.systems.rendering.renderer import Renderer

    cubes = [{"position": place, "shape": {"type": "cube"}} for place in PLACES]
    viewer, renderer = Viewer(jostle.Game({"objects": [*cubes, {"position": EYE, "camera": {}}]}), ()), Renderer()
    return lambda: renderer.draw(viewer.frame(SIZE), SIZE, QUALITY)


def seconds_a_frame(how):
    """Of the game's thread, or with "-all" also of a software renderer's threads, which fill the pixels."""
    window = open_window(SIZE)
    from pyglet import gl

    draw = jostle_drawer() if how.startswith("jostle") else pyglet_drawer(window)
    clock, times = time.process_time if how.endswith("-all") else time.thread_time, []
    for _ in range(8):
        started = clock()
        draw()
        gl.glFinish()
        times.append(clock() - started)
    return statistics.median(times)
