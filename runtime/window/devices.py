"""Turns pyglet's keys, mouse buttons and game pads into the game's input events."""

import string
import sys
from collections.abc import Callable, Mapping
from typing import Any

from pyglet.window import key, mouse

from jostle.components.text import MOST_CHARACTERS
from jostle.systems.features.input.state import InputEvent

_NAMED = {
    "left": "LEFT",
    "right": "RIGHT",
    "up": "UP",
    "down": "DOWN",
    "space": "SPACE",
    "enter": "RETURN NUM_ENTER",
    "escape": "ESCAPE",
    "tab": "TAB",
    "backspace": "BACKSPACE",
    "delete": "DELETE",
    "insert": "INSERT",
    "home": "HOME",
    "end": "END",
    "page_up": "PAGEUP",
    "page_down": "PAGEDOWN",
    **{f"{side}_{name}": f"{side[0]}{name}".upper() for side in ("left", "right") for name in ("shift", "ctrl", "alt")},
    **{letter: letter.upper() for letter in string.ascii_lowercase},
    **{digit: f"_{digit} NUM_{digit}" for digit in string.digits},
    **{f"f{number}": f"F{number}" for number in range(1, 13)},
}
_PRINTED = {
    "minus": "-_",
    "equal": "=+",
    "comma": ",<",
    "period": ".>",
    "slash": "/?",
    "backslash": "\\|",
    "semicolon": ";:",
    "apostrophe": "'\"",
    "bracket_left": "[{",
    "bracket_right": "]}",
    "grave": "`~",
    **dict(zip("1234567890", "!@#$%^&*()", strict=True)),
}
"""X11 reports the shifted character, and a key that went down as one must be able to come up as the other."""
_SHIFTED_TAB, _SHIFTED_ALT = 0xFE20, 0xFFE7
KEY_NAMES: dict[int, str] = {
    **{ord(character): name for name, characters in _PRINTED.items() for character in characters},
    **{getattr(key, symbol): name for name, symbols in _NAMED.items() for symbol in symbols.split()},
    _SHIFTED_TAB: "tab",
    _SHIFTED_ALT: "left_alt",
    key.LOPTION: "left_alt",
    key.ROPTION: "right_alt",
}
BUTTON_NAMES = {mouse.LEFT: "mouse_left", mouse.RIGHT: "mouse_right", mouse.MIDDLE: "mouse_middle"}
_PAD_BUTTONS = {
    **{name: f"pad_{name}" for name in ("a", "b", "x", "y", "start", "back")},
    **{f"{side}{part}": f"pad_{side}_{part}" for side in ("left", "right") for part in ("shoulder", "stick")},
}
_EITHER_SIDE = {"shift", "ctrl", "alt"}
_DEAD_ZONE = 0.18


class InputQueue:
    """Sends each change once, and the pointer's motion once a frame, which keeps recordings short."""

    def __init__(self, feed: Callable[[InputEvent], None]) -> None:
        self._feed = feed
        self._held: dict[str, float] = {}
        self._place: tuple[float, float] | None = None
        self._look = (0.0, 0.0)

    def set(self, name: str, strength: float) -> None:
        if strength != self._held.get(name, 0.0):
            self.flush()
            self._held[name] = strength
            self._feed(InputEvent(press=name, strength=strength) if strength else InputEvent(release=name))

    def release_all(self, prefix: str = "") -> None:
        for name in self._held:
            if name.startswith(prefix):
                self.set(name, 0.0)

    def resync(self, in_game: Mapping[str, float]) -> None:
        """Sends the differences between the real keys and the game's, after a rewind or a replay."""
        for name in sorted({*in_game, *self._held} - _EITHER_SIDE):
            held, self._held[name] = self._held.get(name, 0.0), in_game.get(name, 0.0)
            self.set(name, held)

    def point(self, x: float, y: float) -> None:
        self._place = (x, y)

    def look(self, dx: float, dy: float) -> None:
        self._look = (self._look[0] + dx, self._look[1] + dy)

    def scroll(self, notches: float) -> None:
        self._feed(InputEvent(scroll=min(max(notches, -100), 100)))

    def type(self, text: str) -> None:
        self._feed(InputEvent(text=text[:MOST_CHARACTERS]))

    def flush(self) -> None:
        if self._place:
            self._feed(InputEvent(mouse=self._place))
        if any(self._look):
            self._feed(InputEvent(look=self._look))
        self._place, self._look = None, (0.0, 0.0)


class Pads:
    """Every game pad drives the same `pad_` keys. Pads can come and go while the game runs."""

    def __init__(self, input_queue: InputQueue) -> None:
        self._queue = input_queue
        self._open: list[Any] = []
        self._manager: Any = None

    def search(self) -> None:
        hook, sys.unraisablehook = sys.unraisablehook, lambda _: None
        try:
            from pyglet import input

            self._manager = input.ControllerManager()
            self._manager.push_handlers(on_connect=self.on_connect, on_disconnect=self.on_disconnect)
            found = self._manager.get_controllers()
        except Exception:
            # With no input devices pyglet raises, and raises again as it frees the half-made manager.
            found = []
        finally:
            sys.unraisablehook = hook
        for pad in found:
            self.on_connect(pad)

    def close(self) -> None:
        for pad in self._open:
            pad.close()

    def on_connect(self, pad: Any) -> None:
        from pyglet.input import DeviceException

        try:
            pad.open()
        except (OSError, DeviceException):
            return
        pad.push_handlers(self)
        self._open.append(pad)

    def on_disconnect(self, pad: Any) -> None:
        if pad in self._open:
            self._open.remove(pad)
            pad.remove_handlers(self)
        self._queue.release_all("pad_")

    def on_button_press(self, pad: Any, button: str) -> None:
        if button in _PAD_BUTTONS:
            self._queue.set(_PAD_BUTTONS[button], 1.0)

    def on_button_release(self, pad: Any, button: str) -> None:
        if button in _PAD_BUTTONS:
            self._queue.set(_PAD_BUTTONS[button], 0.0)

    def on_trigger_motion(self, pad: Any, trigger: str, value: float) -> None:
        self._queue.set(f"pad_{trigger.removesuffix('trigger')}_trigger", _strength(value))

    def on_stick_motion(self, pad: Any, stick: str, vector: tuple[float, float]) -> None:
        self._steer(f"pad_{stick.removesuffix('stick')}_stick", vector)

    def on_dpad_motion(self, pad: Any, vector: tuple[float, float]) -> None:
        self._steer("pad", vector)

    def _steer(self, prefix: str, vector: tuple[float, float]) -> None:
        x, y = vector
        for side, value in (("right", x), ("left", -x), ("up", y), ("down", -y)):
            self._queue.set(f"{prefix}_{side}", _strength(value))


def _strength(value: float) -> float:
    return round(min(max((value - _DEAD_ZONE) / (1 - _DEAD_ZONE), 0.0), 1.0), 2)
