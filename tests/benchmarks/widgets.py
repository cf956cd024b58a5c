"""The widget rows of compare.py: 100 rows of a label, a bar and a button, beside the same number of empty objects."""

import statistics
import time

import jostle

SIZE = (1280, 720)
CHANGE = """function update()
    local step = game.getStep()
    for _, row in ipairs(gameObject.getChildren()) do
        local parts = row.getChildren()
        parts[1].set("text", "value", "Hits " .. step)
        parts[2].set("image", "fill", step % 100 / 100)
    end
end"""


def scene(how):
    if how.startswith("hovering"):
        tag = {"text": {"value": "Slime 12", "size": 12, "world": True}}
        bar = {"widget": {"world": True, "size": [30, 4], "offset": [0, 12]}, "image": {"fill": 0.5}}
        crowd = [{"position": [n % 20 - 10, n // 20 - 7, 0], "children": [tag, bar]} for n in range(300)]
        drift = {
            "position": [0, 0, 20],
            "camera": {},
            "script": {"source": "function update() gameObject.setPosition(game.getTime(), 0, 20) end"},
        }
        return {"objects": [*crowd, drift]}
    parts = [
        {"text": {"size": 10}},
        {"image": {}, "widget": {"size": [60, 8]}},
        {"button": {}, "text": {"value": "Go", "size": 8}},
    ]
    rows = [{"widget": {"layout": "row"}, "children": parts}] * 25
    script = {"script": {"source": CHANGE}} if how.startswith("changing") else {}
    panel = {"layout": "column", "color": "#1c2436"}
    panels = [{"widget": {**panel, "offset": [300 * n, 0]}, "children": rows, **script} for n in range(4)]
    return {"objects": [{"children": [{"children": [{}] * 3}] * 25}] * 4 if how == "empty" else panels}


def seconds_a_step(how):
    """With "-drawn", the game's thread also draws a frame."""
    game = jostle.Game(scene(how))
    work = [game.step]
    if how.endswith("-drawn"):
        from jostle.runtime.window.viewer import Viewer
        from jostle.systems.rendering.context import open_window

        window = open_window(SIZE)
        from jostle.systems.rendering.quality import QUALITY_LEVELS
        from jostle.systems.rendering.renderer import Renderer

        viewer, renderer = Viewer(game, ()), Renderer()
        work += [lambda: renderer.draw(viewer.frame(SIZE), SIZE, QUALITY_LEVELS[1]), window.flip]
    times = []
    for _ in range(40):
        started = time.thread_time()
        for part in work:
            part()
        times.append(time.thread_time() - started)
    assert not game.journal.errors
    return statistics.median(times)
