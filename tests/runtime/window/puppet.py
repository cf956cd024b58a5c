"""The process behind `screens.Desk`: it evaluates each line that it is sent, and answers with a line of JSON."""

import ctypes
import json
import os
import sys
import traceback
from pathlib import Path
from unittest.mock import patch

import pyglet

import jostle
from jostle.runtime.replay.recording import Recording
from jostle.runtime.window.pacing import FixedTimestep
from jostle.systems.rendering.context import open_window

game = player = window = pad = None
widgets = {}
"""Where each of the inspector's widgets was last drawn, and what it read."""


def start(path, views=(), replay=None, **options):
    global game, player, window
    stop()
    os.chdir(Path(path).parent)
    game = jostle.Game.load(path, replay=replay and Recording.load(Path(replay)), **options)
    window = open_window(game.simulation.scene.window.size, "test")
    from jostle.runtime.window.player import Player

    player = Player(game, window, views)
    player.hud.say("")
    # A busy machine must not make the window drop time or detail.
    player.timestep = FixedTimestep(clock=lambda: 0.0)
    player._adaptive.note = lambda seconds: None
    window.activate()
    frames(2, 0)
    return window.get_location(), window.get_size()


def stop():
    global game
    if game is not None:
        player.close()
        window.close()
        game.close()
    game = None


def frames(count, seconds):
    for _ in range(count):
        _catch_up()
        widgets.clear()
        window.switch_to()
        window.dispatch_events()
        player.frame(seconds)
    _catch_up()


def _catch_up():
    """Waits until the display has done all that it was asked, and has sent every event."""
    from pyglet.libs.x11 import xlib

    xlib.XSync(window.display._display, ctypes.c_int(0))


def plug_in(**values):
    """A pad with one button and one stick, whose axes run from -100 to 100, with Y down."""
    global pad
    from pyglet.input.base import AbsoluteAxis, Button, Controller, Device
    from pyglet.input.controller import Relation

    controls = {"a": Button("a"), "x": AbsoluteAxis("x", -100, 100), "y": AbsoluteAxis("y", -100, 100)}
    device = Device(None, "pad")
    device.get_controls = lambda: list(controls.values())
    mapping = {"a": Relation("button", 0), "leftx": Relation("axis", 0), "lefty": Relation("axis", 1)}
    pad = Controller(device, {"name": "pad", "guid": "test", **mapping})
    player._pads.on_connect(pad)
    for name, value in values.items():
        controls[name].value = value


def looks(platform, scale, move, drag):
    """What the game is sent for a move and then a drag of the captured mouse, on another system and display."""
    controls = player.controls
    with (
        patch.object(pyglet, "compat_platform", platform),
        patch.object(type(window), "scale", scale),
        patch.object(controls.input_queue, "look") as look,
    ):
        controls.on_mouse_motion(0, 0, move, 0)
        controls.on_mouse_drag(0, 0, drag, 0, 1, 0)
    return [call.args for call in look.call_args_list]


def watch_widgets():
    """Wraps ImGui's widgets, to note their places under the ids that the inspector has pushed."""
    from imgui_bundle import imgui

    path = []

    def wrap(name, after):
        real = getattr(imgui, name)
        if not hasattr(real, "wrapped"):

            def wrapper(*args, **keys):
                corner = imgui.get_cursor_screen_pos()
                result = real(*args, **keys)
                after(corner, *args)
                return result

            wrapper.wrapped = True
            setattr(imgui, name, wrapper)

    def note(corner, label, *args):
        owner = next((part for part in reversed(path) if isinstance(part, str)), "")
        name = f"{owner}{label.removeprefix('##value')}" if label.startswith("##") else label
        height = window.get_size()[1]
        widgets[name] = {"at": (corner.x + 12, height - corner.y - 8), "reads": [repr(arg) for arg in args]}

    def note_tab(_, label):
        note(imgui.get_item_rect_min(), label)

    wrap("push_id", after=lambda _, id: path.append(id))
    wrap("pop_id", after=lambda _: path.pop())
    wrap("begin_tab_item", after=note_tab)
    for name in ("button", "small_button", "checkbox", "drag_float", "drag_int", "input_text_with_hint", "begin_combo"):
        wrap(name, after=note)
    for name in ("selectable", "collapsing_header", "text_unformatted", "color_edit3", "input_text_multiline"):
        wrap(name, after=note)


def serve():
    replies, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        try:
            reply = json.dumps({"value": eval(json.loads(line), globals())}, default=list)
        except Exception:
            reply = json.dumps({"error": traceback.format_exc()})
        print(reply, file=replies, flush=True)
    stop()


if __name__ == "__main__":
    serve()
