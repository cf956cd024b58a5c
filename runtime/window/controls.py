"""The window's events. The debugger's keys and gestures are taken out, and the rest go to the game."""

import time
from typing import TYPE_CHECKING, Any, Protocol

import pyglet
from pyglet.window import key, mouse

from jostle.runtime.replay.runner import Runner
from jostle.runtime.window.devices import BUTTON_NAMES, KEY_NAMES, InputQueue
from jostle.runtime.window.grabbing import Grab, Ray, pick
from jostle.runtime.window.x11_text import mend_typing
from jostle.systems.base import build, vectors
from jostle.systems.base.viewpoint import Orbit, View
from jostle.systems.features.input.state import InputEvent
from jostle.systems.rendering.extensions import DebugView, list_views
from jostle.systems.rendering.letterbox import picture_box

if TYPE_CHECKING:
    from jostle.runtime.window.inspector import Inspector

_REPEAT_AFTER, _REPEAT_EVERY = 0.5, 0.05
_SENSITIVITY = 0.2


class Debugger(Protocol):
    """What the controls drive."""

    game: Runner
    window: Any
    inspector: "Inspector | None"
    paused: bool
    show_help: bool
    closing: bool

    @property
    def view(self) -> View: ...
    def command(self, key: str, shift: bool) -> None: ...
    def toggle_view(self, name: str) -> None: ...


class FreeLook:
    """Lets the mouse move any camera while the game is paused or replaying. The game gets no input from it."""

    def __init__(self, view: View, distance: float) -> None:
        self._start, self._centre = view, vectors.add_scaled(view.position, view.forward, distance)
        self.orbit = Orbit.from_offset(vectors.scaled(view.forward, -distance))

    @property
    def view(self) -> View:
        return self.orbit.view(self._centre, self._start.fov, self._start.half_height)


class Controls:
    """Each handler returns True, which keeps pyglet's own from running: Esc would close the window."""

    def __init__(self, player: Debugger) -> None:
        self._player, self._game, self._window = player, player.game, player.window
        mend_typing(self._window)
        self.input_queue = InputQueue(self._feed)
        self.grab: Grab | None = None
        self.free_look: FreeLook | None = None
        self.choosing_view = False
        """Whether F3 is held."""
        self._chose_view = False
        self._pointer = (0.0, 0.0)
        self._captured = self._freed = False
        self._left = False
        """Whether pyglet takes the pointer to be outside the window."""
        self._repeat: tuple[str, bool, float] | None = None
        self._held_over: str | None = None
        """The last key that went down, if that was before any text was wanted. Its repeats are not typing."""
        self._screen = self._game.input.screen
        self._was_replaying = self._game.replaying

    def update(self) -> None:
        """Call this once a frame, after the window's events."""
        player = self._player
        self.input_queue.flush()
        if self._was_replaying and not self._game.replaying:
            self._was_replaying = False
            self.resync()
        width, height = self._game.simulation.scene.window.resolution or self._window.get_size()
        if min(width, height) > 0 and (width, height) != self._screen:
            self._screen = (width, height)
            self._feed(InputEvent(screen=self._screen))
        # Esc may have opened a menu, and closing that takes the mouse back.
        self._freed = self._freed and self._game.input.captured
        wanted = self._game.input.captured and not (self._freed or self._spectating or player.inspector)
        if wanted != self._captured:
            self._captured = wanted
            self._window.set_exclusive_mouse(wanted)
        if self._repeat and time.monotonic() > self._repeat[2]:
            name, shift, _ = self._repeat
            player.command(name, shift)
            self._repeat = (name, shift, time.monotonic() + _REPEAT_EVERY)
        if not self._spectating:
            self.free_look = None
        if self.grab:
            self.grab.aim(player.view, self._ray())

    def resync(self) -> None:
        """Tells a game that has been rewound or replayed how the keys and the window are now."""
        self.input_queue.resync(self._game.input.held)
        self._screen = self._game.input.screen

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        name, player = KEY_NAMES.get(symbol), self._player
        self._held_over = None if self._game.input.interface.needs_text else name
        if name is None or (player.inspector and player.inspector.typing and not _is_function_key(name)):
            return True
        for view in list_views(self._game.simulation.app.all(DebugView)).values() if self.choosing_view else ():
            if view.key == name:
                self._chose_view = True
                player.toggle_view(view.name)
                return True
        self.input_queue.set(name, 1.0)
        # On Windows, AltGr is Ctrl and Alt.
        if name in ("c", "x", "v") and modifiers & key.MOD_ACCEL and not modifiers & key.MOD_ALT:
            self._use_clipboard(name)
        if name == "escape":
            self._freed, player.show_help = self._freed or self._captured, False
        elif _is_command(name) and not any(name in keys for keys in self._game.input.actions.values()):
            shift = bool(modifiers & key.MOD_SHIFT)
            if name == "f3":
                self.choosing_view, self._chose_view = True, False
            else:
                player.command(name, shift)
            self._repeat = (name, shift, time.monotonic() + _REPEAT_AFTER) if name in ("f7", "f8") else None
        return True

    def on_key_release(self, symbol: int, modifiers: int) -> bool:
        if name := KEY_NAMES.get(symbol):
            self.input_queue.set(name, 0.0)
        if name == self._held_over:
            self._held_over = None
        if name == "f3" and self.choosing_view:
            self.choosing_view = False
            if not self._chose_view:
                self._player.toggle_view("colliders")
        if self._repeat and name == self._repeat[0]:
            self._repeat = None
        return True

    def on_text(self, text: str) -> bool:
        """Only a game that could use it is sent text, which keeps other recordings short."""
        elsewhere = self.choosing_view or (self._player.inspector and self._player.inspector.typing)
        if not (elsewhere or self._held_over) and text >= " " and self._game.input.interface.needs_text:
            self.input_queue.type(text)
        return True

    def on_mouse_press(self, x: float, y: float, button: int, modifiers: int) -> bool:
        player, inspector = self._player, self._player.inspector
        self._point(x, y)
        if inspector and inspector.covers(x, y):
            return True
        may_grab = not (self._captured or self._game.replaying or build.current)
        if button == mouse.LEFT and modifiers & key.MOD_CTRL and may_grab:
            self.grab = Grab.at(self._game, player.view, self._ray())
            if self.grab:
                return True
        if button == mouse.LEFT and inspector:
            found = pick(self._game.simulation, self._ray())
            inspector.select(found[0].id if found else None)
        elif self._freed and self._game.input.captured:
            self._freed = False
        elif button in BUTTON_NAMES and not (self._spectating and button != mouse.LEFT):
            self.input_queue.set(BUTTON_NAMES[button], 1.0)
        return True

    def on_mouse_release(self, x: float, y: float, button: int, modifiers: int) -> bool:
        if button == mouse.LEFT:
            self.grab = None
        if button in BUTTON_NAMES:
            self.input_queue.set(BUTTON_NAMES[button], 0.0)
        return True

    def on_mouse_motion(self, x: float, y: float, dx: float, dy: float) -> bool:
        self._move(x, y, dx, dy, dragging=False)
        return True

    def on_mouse_drag(self, x: float, y: float, dx: float, dy: float, buttons: int, modifiers: int) -> bool:
        if self._spectating and buttons & mouse.RIGHT:
            self._look().orbit.turn((dx, dy), _SENSITIVITY)
        elif self._spectating and buttons & mouse.MIDDLE:
            self._look().orbit.slide((dx, dy), self._look().view, self._window.get_size()[1])
        self._move(x, y, dx, dy, dragging=True)
        return True

    def on_mouse_enter(self, x: float, y: float) -> None:
        self._left = False

    def on_mouse_leave(self, x: float, y: float) -> None:
        self._left = True

    def on_mouse_scroll(self, x: float, y: float, across: float, notches: float) -> bool:
        inspector = self._player.inspector
        # On Windows, this event alone gives its position in pixels.
        if not (inspector and inspector.covers(*self._pointer)):
            (self._look().orbit if self._spectating else self.input_queue).scroll(notches)
        return True

    def on_deactivate(self) -> bool:
        """A key released while another window has the focus sends no event."""
        self.input_queue.release_all()
        self.grab, self._repeat, self.choosing_view = None, None, False
        return True

    def on_close(self) -> bool:
        self._player.closing = True
        return True

    @property
    def _spectating(self) -> bool:
        return self._player.paused or self._game.replaying

    def _feed(self, event: InputEvent) -> None:
        if not self._game.replaying:
            self._game.input.feed(event)

    def _use_clipboard(self, letter: str) -> None:
        selection = self._game.input.interface.selection
        if letter == "v" and selection is not None:
            self.input_queue.type(self._window.get_clipboard_text())
        elif selection:
            self._window.set_clipboard_text(selection)
            if letter == "x":
                self._feed(InputEvent(press="delete", release="delete"))

    def _move(self, x: float, y: float, dx: float, dy: float, *, dragging: bool) -> None:
        self._point(x, y)
        left, self._left = self._left, False
        if not self._captured:
            return
        if left and pyglet.compat_platform.startswith("linux"):
            # X11 reports a grab as the pointer leaving, and pyglet then gives the next move no length.
            width, height = self._window.get_size()
            dx, dy = x - width // 2, y - (height - 1 - height // 2)
        # pyglet multiplies a captured mouse's drags by the display's scale on Windows, and its moves on macOS.
        scale = self._window.scale if pyglet.compat_platform == ("win32" if dragging else "darwin") else 1.0
        self.input_queue.look(dx / scale, dy / scale)

    def _point(self, x: float, y: float) -> None:
        self._pointer = (x, y)
        if not (self._captured or self._game.input.captured):
            self.input_queue.point(*self._in_picture(x, y))

    def _in_picture(self, x: float, y: float) -> tuple[float, float]:
        """From the window's points to the pixels of the scene's resolution, if it has one."""
        settings, pixels = self._game.simulation.scene.window, self._window.get_framebuffer_size()
        if settings.resolution is None or min(pixels) <= 0:
            return (x, y)
        box, scale = picture_box(settings, pixels), pixels[1] / max(self._window.get_size()[1], 1)
        zoom = box.height / settings.resolution[1]
        return ((x * scale - box.left) / zoom, (y * scale - box.bottom) / zoom)

    def _ray(self) -> Ray:
        return self._player.view.ray(self._in_picture(*self._pointer), self._screen)

    def _look(self) -> FreeLook:
        if self.free_look is None:
            view = self._player.view
            ahead = None if view.focus else pick(self._game.simulation, (view.position, view.forward))
            distance = vectors.length(vectors.sub(ahead[1], view.position)) if ahead else view.focus or 10.0
            self.free_look = FreeLook(view, distance)
        return self.free_look


def _is_function_key(name: str) -> bool:
    return name[0] == "f" and name[1:].isdigit()


def _is_command(name: str) -> bool:
    """An exported game keeps only the key for full screen."""
    return name == "f11" if build.current else _is_function_key(name)
