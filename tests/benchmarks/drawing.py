"""Draws 10,000 cubes with Jostle and with one pyglet.model each: python tests/benchmarks/drawing.py

"Game thread" is the CPU time that a frame takes from the game. "All threads" adds a software renderer's pixel filling.
"""

import itertools
import time

import numpy as np

import jostle
from jostle.systems.rendering.context import open_window
from jostle.systems.rendering.quality import LADDER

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


def main():
    window = open_window(SIZE)
    from pyglet import gl

    from jostle.runtime.window.viewer import Viewer
    from jostle.systems.rendering.renderer import Renderer

    cubes = [{"position": place, "shape": {"type": "cube"}} for place in PLACES]
    viewer, renderer = Viewer(jostle.Game({"objects": [*cubes, {"position": EYE, "camera": {}}]}), ()), Renderer()
    drawers = {"pyglet.model": pyglet_drawer(window)}
    for quality in LADDER:
        name = f"Jostle, {quality.samples} samples, {quality.resolution:.0%} size"
        drawers[name] = lambda quality=quality: renderer.draw(viewer.frame(SIZE), SIZE, quality)
    times = {name: [] for name in drawers}
    for _, (name, draw) in itertools.product(range(3), drawers.items()):
        for frame in range(4):
            started = np.array((time.thread_time(), time.process_time()))
            draw()
            gl.glFinish()
            times[name] += [(time.thread_time(), time.process_time()) - started] if frame else []
    print(f"{gl.gl_info.get_renderer():36} {'game thread':>18} {'all threads':>18}")
    for name, seconds in times.items():
        medians = zip(np.median(seconds, axis=0), np.median(times["pyglet.model"], axis=0), strict=True)
        print(f"{name:36}", *(f"{1000 * own:7.1f} ms {own / theirs:6.2f}x" for own, theirs in medians))


if __name__ == "__main__":
    main()
