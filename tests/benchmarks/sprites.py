"""The sprite rows of compare.py: 10,000 sprites bounce round the screen, in Jostle and in a pyglet batch.

A frame moves them all and draws them. In Jostle each has a script of its own, or one script loops over them all.
"""

import random
import statistics
import time
from pathlib import Path

from PIL import Image

import jostle
from jostle.systems.rendering.context import open_window
from jostle.systems.rendering.quality import QUALITY_LEVELS

SIZE, SIDE, FRAMES, FPS = (1280, 720), 16, 4, 10
_rng = random.Random(0)
STARTS = [[_rng.uniform(0, side) for side in SIZE] + [_rng.uniform(-99, 99) for _ in SIZE] for _ in range(10_000)]
SCRIPT = """local x, y, vx, vy = table.unpack(properties.start)
function update(dt)
  x, y = x + vx * dt, y + vy * dt
  if x < 0 or x > 1280 then vx = -vx end
  if y < 0 or y > 720 then vy = -vy end
  gameObject.setPosition(x, y, 0)
end"""
LOOP = """local movers = properties.starts
function init()
  for index, object in ipairs(gameObject.getObjectsByTag("mover")) do movers[index][5] = object end
end
function update(dt)
  for index = 1, #movers do
    local mover = movers[index]
    local x, y = mover[1] + mover[3] * dt, mover[2] + mover[4] * dt
    mover[1], mover[2] = x, y
    if x < 0 or x > 1280 then mover[3] = -mover[3] end
    if y < 0 or y > 720 then mover[4] = -mover[4] end
    mover[5].setPosition(x, y, 0)
  end
end"""


def pyglet_player(window, animated):
    import pyglet

    now = [0.0]
    pyglet.clock.set_default(pyglet.clock.Clock(lambda: now[0]))
    frames = list(pyglet.image.TextureGrid(pyglet.image.ImageGrid(pyglet.image.load("sheet.png"), 1, FRAMES)))
    image = pyglet.image.Animation.from_image_sequence(frames, 1 / FPS) if animated else frames[0]
    batch = pyglet.graphics.Batch()
    movers = [[pyglet.sprite.Sprite(image, batch=batch), *start] for start in STARTS]

    def frame(dt=1 / 60):
        now[0] += dt
        pyglet.clock.tick()
        for mover in movers:
            sprite, x, y, vx, vy = mover
            mover[1] = x = x + vx * dt
            mover[2] = y = y + vy * dt
            if x < 0 or x > 1280:
                mover[3] = -vx
            if y < 0 or y > 720:
                mover[4] = -vy
            sprite.position = (x, y, 0)
        window.clear()
        batch.draw()

    return frame


def jostle_player(animated, one_loop):
    from jostle.runtime.window.viewer import Viewer
    from jostle.systems.rendering.renderer import Renderer

    Path("mover.lua").write_text(SCRIPT)
    sprite = {"image": "sheet.png", "frame_size": [SIDE, SIDE]}
    if animated:
        sprite |= {"animations": {"spin": {"frames": list(range(1, FRAMES + 1)), "fps": FPS}}, "animation": "spin"}
    movers = [{"sprite": sprite, "script": {"file": "mover.lua", "properties": {"start": at}}} for at in STARTS]
    if one_loop:
        movers = [{"sprite": sprite, "tags": ["mover"]} for _ in STARTS]
        movers.append({"script": {"source": LOOP, "properties": {"starts": STARTS}}})
    camera = {"position": [640, 360, 10], "camera": {"orthographic_size": 360}}
    game = jostle.Game({"window": {"background": "#000000", "pixels_per_unit": 1}, "objects": [camera, *movers]})
    viewer, renderer = Viewer(game, ()), Renderer()

    def frame():
        viewer.scene.interpolator.save_previous()
        game.step()
        renderer.draw(viewer.frame(SIZE, 0.5), SIZE, QUALITY_LEVELS[1])
        assert not game.journal.errors and not game.journal.warnings

    return frame


def seconds_a_frame(how):
    """Of the game's thread. It is the mean over a change of animation frame, which pyglet pays for all at once."""
    Image.new("RGBA", (FRAMES * SIDE, SIDE), "#ff8000c0").save("sheet.png")
    window, animated = open_window(SIZE), how.endswith("-animated")
    from pyglet import gl

    frame, times = (
        jostle_player(animated, "loop" in how) if how.startswith("jostle") else pyglet_player(window, animated),
        [],
    )
    for _ in range(5):
        started = time.thread_time()
        for _ in range(60 // FPS):
            frame()
            gl.glFinish()
        times.append((time.thread_time() - started) / (60 // FPS))
    return statistics.median(times[1:])
