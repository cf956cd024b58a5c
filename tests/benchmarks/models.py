"""The model rows of compare.py: 100 standing characters, each skinned to 40 joints, with a track for every part of every joint.

A frame is a step, the poses, and every call to OpenGL. With "busy" each is also always in a cross-fade, and holds a
sword. A software renderer runs the vertex shader on the game's thread, which a graphics card does not, so only
"software" lets the draw calls hold any triangles.
"""

import statistics
import sys
import time
from pathlib import Path

import numpy as np

import jostle
from jostle.systems.rendering.context import open_window
from jostle.systems.rendering.quality import QUALITY_LEVELS

sys.path.append(str(Path(__file__).resolve().parents[1]))
from gltfs import Gltf

SIZE, JOINTS, VERTICES, CLIPS = (160, 90), 40, 3000, ("idle", "walk", "run")


def write_character():
    """Five limbs of eight joints."""
    rng, file = np.random.default_rng(0), Gltf()
    for joint in range(JOINTS):
        file.node(f"joint{joint}", translation=[0, 0.1, 0], children=[joint + 1] * (joint % 8 < 7))
    skin = {"JOINTS_0": rng.integers(JOINTS, size=(VERTICES, 4)), "WEIGHTS_0": np.full((VERTICES, 4), 0.25)}
    mesh = file.mesh(rng.random((VERTICES, 3)), None, NORMAL=rng.random((VERTICES, 3)), **skin)
    file.node(mesh=mesh, skin=file.add("skins", joints=list(range(JOINTS))))
    for name in CLIPS:
        times, parts = np.linspace(0, 1, 31), (("translation", 3), ("rotation", 4), ("scale", 3))
        file.clip(
            name, *((joint, path, times, rng.random((31, width))) for joint in range(JOINTS) for path, width in parts)
        )
    return file.save(Path("character.glb"))


def seconds_a_frame(how):
    window = open_window(SIZE)
    from pyglet import gl

    from jostle.runtime.window.viewer import Viewer
    from jostle.systems.rendering.renderer import Renderer

    submit = gl.glDrawElementsInstanced
    if how != "software":
        gl.glDrawElementsInstanced = lambda mode, count, *rest: submit(mode, 0, *rest)
    file, busy = write_character(), how == "busy"
    sword = {"attachment": {"node": "joint7"}, "shape": {"type": "cube"}, "collider": {"visual_only": True}}
    cast = [
        {
            "id": f"c{n}",
            "position": [n % 10 * 2, 1.4, n // 10 * 2],
            "character": {},
            "model": {"file": file, "animation": CLIPS[n % 3], "speed": 1 + n / 100},
            "children": [sword] * busy,
        }
        for n in range(100)
    ]
    floor = {"shape": {"type": "cube", "size": [100, 1, 100]}}
    game = jostle.Game({"window": {"background": "#000000"}, "objects": [floor, *cast]}, engine="rapier")
    for n in range(100 * busy):
        game.object(f"c{n}").play_animation(CLIPS[(n + 1) % 3], blend=100)
    viewer, renderer, times = Viewer(game, ()), Renderer(), []
    for _ in range(14 if how == "software" else 90):
        started = time.thread_time()
        viewer.scene.interpolator.save_previous()
        game.step()
        renderer.draw(viewer.frame(SIZE, 0.5), SIZE, QUALITY_LEVELS[1])
        times.append(time.thread_time() - started)
    assert not game.journal.warnings
    window.close()
    return statistics.median(times[10:])
