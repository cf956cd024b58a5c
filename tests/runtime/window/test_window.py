"""A real window under Xvfb, driven by real keys and clicks."""

import json
import math
import signal
import subprocess
import sys

import pytest
import tomlkit
from PIL import Image

from jostle.runtime.replay.recording import Recording
from jostle.runtime.window.hud import ERROR_PANEL
from jostle.systems.features import DEBUG_VIEWS as VIEWS
from jostle.systems.rendering.debug_views import COLORS
from screens import PATIENCE, coloured, differing, xdotool
from support import NO_GRAVITY, ball, block, cube, floor, lua, near

FRONT = {"position": [0, 2, 10], "camera": {"orthographic_size": 4}}
FALLING = [FRONT, ball(position=(0, 5, 0))]


@pytest.mark.parametrize("frame_rate", [30, 60, 144])
def test_a_game_plays_the_same_at_any_frame_rate(window, frame_rate):
    push = lua("function update() gameObject.addForce(10, 0, 0) end")
    desk = window(ball(body={"mass": 1}, script=push), physics=NO_GRAVITY, size=(32, 32))
    desk.frames(frame_rate, 1 / frame_rate)
    assert desk("game.steps") == 60
    assert desk("game.object('ball').velocity") == near([10, 0, 0])


def test_the_window_shows_poses_between_steps(window):
    red = {"color": "#ff0000", "glow": 1}
    desk = window(FRONT, cube(position=(0, 2, 0), body={"velocity": [120, 0, 0]}, material=red), physics=NO_GRAVITY)
    desk.frames(1, 1.25 / 60)
    assert coloured(desk.screen(), (1, 0, 0)).nonzero()[1].mean() == near(240 + 0.5 * 40, 1.5)


def test_keys_and_the_mouse_reach_the_game(window):
    script = """
        function update()
            for _, name in ipairs({"jump", "a", "left", "1", "shift", "escape", "enter", "mouse_left"}) do
                if input.wasPressed(name) then print("+" .. name) end
                if input.wasReleased(name) then print("-" .. name) end
            end
        end
    """
    desk = window(FRONT, {"script": lua(script)}, actions={"jump": ["space"]})
    for words in ("keydown space", "keyup space", "key a", "key Left", "key Escape", "key Return", "click 1"):
        desk.do(*words.split())
        desk.frames()
    for words in ("keydown 1", "keydown Shift_L", "keyup 10", "keyup Shift_L"):
        desk.do(*words.split())
        desk.frames()
    tapped = [sign + name for name in ("jump", "a", "left", "escape", "enter", "mouse_left") for sign in "+-"]
    assert desk("game.journal.log") == [*tapped, "+1", "+shift", "-1", "-shift"]
    assert not desk("player.done")
    desk.move(340, 60)
    desk.frames()
    assert desk("game.mouse_ray()[0]") == near([2.5, -0.5, 10], 0.03)


def test_a_resized_window_still_picks_what_is_under_the_pointer(window):
    desk = window(FRONT)
    desk.do("windowsize", desk("window._window"), 640, 320)
    desk.wait_until("window.get_size() == (640, 320)")
    desk.move(320, 160)
    desk.frames()
    assert desk("game.mouse_ray()[0]") == near([0, 2, 10], 0.03)


def test_a_first_person_camera_takes_the_mouse_and_escape_frees_it(window):
    def turn():
        before = desk("player.view.forward")
        for _ in range(3):
            desk.do("mousemove_relative", 20, 0)
            desk.frames(2)
        return desk("player.view.forward")[0] - before[0]

    desk = window({"camera": {"mode": "first_person"}})
    desk.move(240, 160)
    desk.frames(3)
    assert desk("player.view.forward") == near([0, 0, -1])
    # Sixty pixels, at a fifth of a degree each.
    assert turn() == near(math.sin(math.radians(12)))
    assert desk("player.view.forward")[1] == near(0)
    desk.key("Escape")
    assert turn() == near(0)
    desk.do("click", 1)
    assert turn() == near(math.sin(math.radians(24)) - math.sin(math.radians(12)))


def test_pause_step_slow_motion_and_stepping_back(window):
    desk = window(*FALLING, size=(64, 64))
    desk.frames(10)
    at_ten = desk("game.state_hash()")
    desk.key("F6")
    desk.frames(5)
    assert desk("game.steps") == 10
    desk.key("F8", "F8", "shift+F8")
    assert desk("game.steps") == 72
    desk.key("shift+F7", "F7", "F7")
    assert desk("game.steps, game.state_hash()") == [10, at_ten]
    desk.key("F9", "F6")
    desk.frames(20)
    assert desk("game.steps") == 15
    desk.key("F5")
    assert desk("game.object('ball').position") == [0, 5, 0]


def test_a_replay_ignores_live_keys_and_steps_both_ways(window, tmp_path):
    push = lua("function update() if input.isDown('d') then gameObject.addForce(9000, 0, 0) end end")
    desk = window(FRONT, ball(script=push), size=(64, 64), options={"record": True})
    desk.do("keydown", "d")
    desk.frames(5)
    desk.do("keyup", "d")
    desk.frames(15)
    end = desk("game.save_recording('run.json') or game.state_hash()")
    desk.open(tmp_path / "main.toml", replay="run.json")
    desk.frames(10)
    desk.do("keydown", "d")
    desk.frames(5)
    desk.do("keyup", "d", "key", "shift+F7", "F6")
    desk.frames(20)
    assert desk("game.steps, game.state_hash(), game.diverged_at") == [20, end, None]


def test_stepping_back_leaves_no_key_stuck(window):
    desk = window(*FALLING, size=(64, 64))
    desk.do("keydown", "w")
    desk.frames(3)
    desk.do("keyup", "w")
    desk.frames(1)
    desk.key("F7", "F7")
    assert desk("game.input.is_down('w')")
    desk.key("F8")
    assert not desk("game.input.is_down('w')")


def test_each_view_has_a_key_that_the_game_does_not_hear(window):
    desk = window(FRONT, cube(), physics=NO_GRAVITY)
    desk.key("F3")
    assert coloured(desk.screen(), COLORS["awake"]).sum() > 100
    desk.do("keydown", "F3", "key", *(entry.key for entry in VIEWS.values()), "keyup", "F3")
    desk.frames()
    assert set(desk("player.viewer.views")) == set(VIEWS) - {"colliders"}
    assert desk("game.input.pressed") == ["f3"]


def test_a_function_key_that_the_scene_binds_is_the_games(window):
    desk = window(*FALLING, actions={"save": ["f6"]}, size=(64, 64))
    desk.key("F6")
    desk.frames()
    assert desk("player.paused, game.input.was_pressed('save')") == [False, True]


def test_help_comes_and_goes(window):
    desk = window(FRONT, size=(900, 500))
    plain = desk.screen()
    desk.key("F1")
    assert coloured(desk.screen(), (1, 0.8, 0.3)).sum() > 1000
    desk.key("F1")
    assert not differing(plain, desk.screen()).any()


def test_a_body_is_dragged_by_the_point_that_was_grabbed(window, engine):
    parts = [block("left", (-0.5, 0, 0)), block("right", (0.5, 0, 0))]
    chair = {
        "id": "chair",
        "position": [0, 0.5, 0],
        "body": {"lock_2d": engine == "pymunk"},
        "collider": {"compound": True},
    }
    desk = window(FRONT, floor(), {**chair, "children": parts}, size=(160, 120), options={"engine": engine})
    desk.move(*desk.pixel_of((0.8, 0.5, 0)))
    desk.do("keydown", "Control_L", "mousedown", 1, "keyup", "Control_L")
    desk.move(*desk.pixel_of((3, 4, 0)))
    desk.frames(25, 0.1)
    assert desk("game.object('chair').position")[:2] == near([3, 4 - 0.8], 0.2)
    assert not desk("game.input.is_down('mouse_left')")
    held = desk("game.steps, game.state_hash()")
    desk.do("mouseup", 1)
    desk.frames(12, 0.1)
    assert desk("game.object('chair').position")[1] < 1.2
    assert desk(f"game.rewind({held[0]}) or game.state_hash()") == held[1]


def test_any_camera_orbits_while_paused_and_returns_after(window):
    desk = window(FRONT, block("it", (0, 2, 0)))
    desk.key("F6")
    desk.do("mousedown", 3)
    desk.move(451, 1)
    desk.do("mouseup", 3)
    assert desk("player.view.forward") == near([1, 0, 0], 0.01)
    desk.key("F6")
    assert desk("player.view.forward") == near([0, 0, -1])


def red_panel(desk):
    return coloured(desk.screen(), ERROR_PANEL, 25).sum()


def test_a_script_error_shows_until_it_is_dismissed(window):
    desk = window(
        FRONT, {"id": "faulty", "script": lua("function update() if game.getStep() == 2 then error('<b>oops') end end")}
    )
    assert red_panel(desk) == 0
    desk.frames(3)
    assert red_panel(desk) > 2000
    assert "<b>oops" in desk("player.problems()")[0]
    desk.key("F10")
    assert red_panel(desk) == 0


def test_a_saved_script_takes_effect_and_a_broken_one_shows_its_error(window, tmp_path):
    script = tmp_path / "say.lua"
    script.write_text("function update() game.state.word = 'old' end")
    desk = window(FRONT, {"script": "say.lua"})
    desk.frames()
    script.write_text("function update() game.state.word = = 'new' end")
    desk.wait_until("player.problems()")
    desk.frames()
    assert red_panel(desk) > 2000 and "say.lua" in desk("player.problems()")[0]
    assert desk("game.steps, game.state['word']") == [2, "old"]
    script.write_text("function update() game.state.word = 'new' end")
    desk.wait_until("not player.problems()")
    desk.frames()
    assert desk("game.state['word']") == "new" and red_panel(desk) == 0


def test_mending_a_script_clears_its_error_from_the_window(window, tmp_path):
    script = tmp_path / "bad.lua"
    script.write_text("function update() error('no') end")
    desk = window(FRONT, {"script": "bad.lua"})
    desk.frames(2)
    assert red_panel(desk) > 2000
    script.write_text("function update() end")
    desk.wait_until("not player.problems()")
    desk.frames(2)
    assert red_panel(desk) == 0


def test_full_screen_keeps_drawing(window):
    desk = window(FRONT, block("it", (0, 2, 0), (99, 99, 1), material={"color": "#ff0000", "glow": 1}))
    desk.key("F11")
    desk.frames(2)
    assert desk("window.fullscreen, game.input.screen") == [True, [1000, 700]]
    assert coloured(desk.screen(), (1, 0, 0)).all()


def test_f12_saves_a_screenshot(window, tmp_path):
    window(*FALLING).key("F12", "F12")
    assert [Image.open(path).size for path in tmp_path.glob("screenshot-*.png")] == [(480, 320)] * 2


def run(display, tmp_path, script, *options, program=("-m", "jostle")):
    scene = {"window": {"size": [160, 120], "title": "Under test"}, "objects": [FRONT, ball(script=lua(script))]}
    (tmp_path / "main.toml").write_text(tomlkit.dumps(scene))
    command = [sys.executable, *program, "run", tmp_path, *options]
    return subprocess.Popen(command, env=display, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def test_the_command_plays_until_a_key_quits_and_writes_its_pictures(display, tmp_path):
    script = """
        function update()
            if game.getStep() == 6 then print("ready") end
            if input.wasPressed("q") then print("bye") game.quit() end
        end
    """
    with run(display, tmp_path, script, "--screenshot", tmp_path / "a.png", "--video", tmp_path / "a.gif") as game:
        try:
            assert game.stdout.readline() == "ready\n"
            xdotool(display, "search", "--name", "Under test", "windowfocus", "--sync", "key", "q")
            assert game.communicate(timeout=PATIENCE) == ("bye\n", "")
        finally:
            game.kill()
    assert game.returncode == 0
    assert Image.open(tmp_path / "a.png").size == (160, 120) and Image.open(tmp_path / "a.gif").n_frames >= 2


def test_the_command_stops_after_its_steps(display, tmp_path):
    with run(display, tmp_path, "", "--steps", "7", "--json", "--debug", "colliders,stats") as game:
        assert json.loads(game.communicate(timeout=PATIENCE)[0])["steps"] == 7


def test_ctrl_c_ends_the_window_quietly(display, tmp_path):
    with run(display, tmp_path, "function update() if game.getStep() == 3 then print('ready') end end") as game:
        try:
            assert game.stdout.readline() == "ready\n"
            game.send_signal(signal.SIGINT)
            assert "Traceback" not in game.communicate(timeout=PATIENCE)[1]
        finally:
            game.kill()
    assert game.returncode == 130


def test_a_window_too_big_for_the_screen_shrinks_and_keeps_its_shape(window):
    width, height = window(FRONT, size=(3000, 1000))("window.get_size()")
    assert 900 < width <= 1000 and width / height == near(3, 0.01)


def test_the_option_keys_of_a_mac_are_alt(window):
    desk = window(FRONT, size=(64, 64))
    for event, down in (("on_key_press", True), ("on_key_release", False)):
        for side in ("left", "right"):
            desk(f"window.dispatch_event({event!r}, pyglet.window.key.{side[0].upper()}OPTION, 0)")
        desk.frames()
        assert desk("[game.input.is_down(name) for name in ('alt', 'left_alt', 'right_alt')]") == [down] * 3


@pytest.mark.parametrize(("platform", "move", "drag"), [("linux", 10, 10), ("win32", 10, 20), ("darwin", 20, 10)])
def test_a_held_button_does_not_change_the_speed_of_looking(window, platform, move, drag):
    """`move` and `drag` are what pyglet reports there for ten units of motion, on a display at 200%."""
    desk = window({"camera": {"mode": "first_person"}}, size=(64, 64))
    desk.frames(2)
    assert desk(f"looks({platform!r}, 2, {move}, {drag})") == [[10, 0], [10, 0]]


LIKE_A_MAC = """
import ctypes, os, signal, sys
import pyglet
from jostle.runtime.cli.commands import main

get_display = pyglet.display.get_display

def start_cocoa():
    pyglet.display.get_display = get_display
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))
    loop = pyglet.app.event_loop
    idle = ctypes.CFUNCTYPE(None)(loop.idle)
    loop.idle = lambda: idle() or 0.001
    return get_display()

pyglet.display.get_display = start_cocoa
sys.exit(main())
"""
"""As pyglet does on macOS: two signals end the process at once, and frames are called from C, which drops errors."""


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_loses_no_recording_or_picture_where_the_system_runs_the_loop(display, tmp_path, name):
    script = "function update() if game.getStep() == 3 then print('ready') end end"
    files = ("--record", tmp_path / "run.json", "--screenshot", tmp_path / "a.png")
    with run(display, tmp_path, script, *files, program=("-c", LIKE_A_MAC)) as game:
        try:
            assert game.stdout.readline() == "ready\n"
            game.send_signal(getattr(signal, name))
            assert "Traceback" not in game.communicate(timeout=PATIENCE)[1]
        finally:
            game.kill()
    assert len(Recording.load(tmp_path / "run.json").hashes) >= 2
    assert Image.open(tmp_path / "a.png").size == (160, 120)


def test_the_speaker_starts_after_the_first_frame_unless_the_game_already_sounds(window):
    desk = window(ball())
    assert desk("game._audio_outputs == [player._speaker]")
    opening = "(lambda other: (len(game._audio_outputs) - 1, other.close())[0])(type(player)(game, window, ()))"
    assert desk(opening) == 0
    desk("game.audio.set_volume('music', 0.5)")
    assert desk(opening) == 1


WATCH_THREADS = """import json, sys, threading, jostle, pyglet
pyglet.options.shadow_window = False
from pyglet import gl
elsewhere = []
def note(name):
    if threading.current_thread() is not threading.main_thread():
        elsewhere.append(name)
for name, call in list(vars(gl).items()):
    if name.startswith("gl") and callable(call):
        setattr(gl, name, lambda *values, name=name, call=call: note(f"pyglet.gl.{name}()") or call(*values))
sys.addaudithook(lambda event, values: event == "import" and note(values[0]))
game = jostle.Game()
game.add_system(lambda *_: print(json.dumps([elsewhere, [t.name for t in threading.enumerate()]])) or game.quit())
game.run()
"""


def test_the_thread_that_imports_leaves_pyglet_alone_and_has_ended_before_play(display):
    """On Windows and macOS, pyglet's modules bind to the thread that imports them."""
    played = subprocess.check_output([sys.executable, "-c", WATCH_THREADS], env=display, timeout=PATIENCE)
    elsewhere, threads = json.loads(played)
    assert "jostle.systems.rendering.renderer" in elsewhere
    assert [name for name in elsewhere if name.startswith("pyglet")] == []
    assert "imports" not in threads
