"""Draws the pictures of debugging.md. Run it after a change to the debug views: python docs/make_debug_images.py"""

from pathlib import Path

from PIL import Image

import jostle
from jostle.runtime.window.capture import OffscreenRenderer
from jostle.systems.features import DEBUG_VIEWS

SIZE = [440, 280]
QUERIES = """
function update()
    for turn = 0, 23 do
        local angle = turn * math.pi / 12
        gameObject.raycast({math.cos(angle), 0, math.sin(angle)}, 3.5)
    end
    gameObject.sphereQuery(0.7)
end
"""


def box(id, position, size=(1, 1, 1), **keys):
    return {"id": id, "position": list(position), "shape": {"type": "cube", "size": list(size)}, **keys}


def ball(id, position, radius=0.5, **keys):
    return {"id": id, "position": list(position), "shape": {"type": "sphere", "radius": radius}, "body": {}, **keys}


CRATES = [box("crate", (-1.6, 0.5, 0), body={}), box("lid", (-1.4, 1.5, 0), rotation=[0, 30, 0], body={})]
PROPS = [*CRATES, ball("ball", (0.4, 0.5, 1.2)), box("plank", (1.8, 0.6, -0.5), (2.4, 0.2, 1), rotation=[0, 0, 25])]
SCENES = {
    "colliders": (
        150,
        [
            *PROPS,
            box("lift", (-1.2, 0.2, 1.9), (1, 0.2, 1), body={"motion": "kinematic"}),
            {"position": [0.2, 1, -1.5], "shape": {"type": "capsule"}, "body": {"allow_sleep": False}},
        ],
    ),
    "bounds": (30, PROPS),
    "contacts": (30, PROPS),
    "triggers": (
        30,
        [
            box("goal", (-1.5, 0.9, 0), (1.8, 1.8, 1.8), collider={"trigger": True}),
            box("exit", (1.5, 0.9, 0), (1.8, 1.8, 1.8), collider={"trigger": True}),
            ball("ball", (-1.5, 0.5, 0)),
        ],
    ),
    "queries": (5, [*CRATES, ball("ball", (2, 0.5, 1)), {"position": [0.3, 0.7, 0], "script": {"source": QUERIES}}]),
    "velocities": (
        6,
        [
            ball("ball", (-2.4, 1, 0), body={"velocity": [5, 5, 0]}),
            box("crate", (1.8, 1.4, 0), body={"velocity": [-2, 1, 5], "angular_velocity": [0, 8, 0]}),
        ],
    ),
    "mass": (
        5,
        [
            *CRATES[:1],
            ball("ball", (1.8, 0.5, 0)),
            box("pin", (0, 1, 0), (0.6, 2, 0.6), body={"center_of_mass": [0, -0.7, 0]}),
        ],
    ),
    "joints": (
        22,
        [
            box("arm", (-0.6, 2.4, 0), (1.6, 0.2, 0.2), body={}),
            ball("bob", (1.6, 2.4, 0), 0.3),
            {"position": [-1.5, 2.4, 0], "joint": {"type": "hinge", "a": "arm", "axis": [0, 0, 1]}},
            {"position": [0.3, 2.4, 0], "joint": {"type": "point", "a": "bob", "b": "arm"}},
        ],
    ),
    "water": (
        20,
        [
            {"position": [0, 0.7, 0], "water": {"size": [5, 1.4, 3.5], "current": [0.8, 0, 0], "buoyancy": 2}},
            box("crate", (-0.8, 1.4, 0), body={}),
        ],
    ),
    "conveyors": (
        20,
        [
            box("belt", (0, 0.3, 0), (5.5, 0.3, 1.4), conveyor={"velocity": [1.5, 0, 0]}),
            box("parcel", (-2, 0.8, 0), (0.7, 0.7, 0.7), body={}),
        ],
    ),
    "navigation": (
        10,
        [
            box("wall", (0, 0.4, 0.6), (0.3, 0.8, 3), rotation=[0, 20, 0]),
            {"position": [-2.2, 0.9, 0.8], "character": {}, "agent": {"destination": [2, 0, 1.2]}},
        ],
    ),
    "characters": (
        20,
        [
            box("ramp", (1.2, 0.3, 0), (3, 0.2, 2), rotation=[0, 0, 20]),
            {"position": [1.4, 1.45, 0], "rotation": [0, 180, 0], "character": {}},
            {"position": [-1.8, 0.9, 0.5], "rotation": [0, 200, 0], "character": {}},
        ],
    ),
    "soft": (40, [ball("jelly", (-1.6, 0.8, 0.5), 0.8, soft_body={}), {"position": [1.2, 1.8, 0], "cloth": {}}]),
    "names": (30, PROPS),
    "stats": (130, [*PROPS, {"position": [0.3, 0.7, 0], "script": {"source": QUERIES}}]),
}


def picture(view):
    steps, objects = SCENES[view]
    stage = [
        box("floor", (0, -0.5, 0), (9, 1, 8)),
        {"id": "eye", "position": [2, 4, 7], "rotation": [-23, 16, 0], "camera": {"fov": 32}},
    ]
    scene = {"window": {"size": SIZE}, "objects": stage + objects}
    with jostle.Game(scene) as game, OffscreenRenderer(game, debug=[view]) as offscreen:
        for _ in range(steps):
            game.step()
            offscreen.observe()
        return offscreen.image()


if __name__ == "__main__":
    for view in DEBUG_VIEWS:
        image = picture(view).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=4)
        image.save(Path(__file__).with_name("images") / f"debug-{view}.png", optimize=True)
