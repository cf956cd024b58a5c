"""Keys, mouse and game pads as the game sees them: events that take effect at the start of a step."""

import string
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import esper

from jostle.components import FieldError, JostleError
from jostle.components.notation import json_notation
from jostle.components.schema.field_types import (
    FRACTION,
    NAME,
    Choice,
    Integer,
    Maybe,
    Number,
    Vector,
    fold,
    read_within,
    show,
    suggest,
)
from jostle.components.schema.fields import Record, setting
from jostle.components.text import Caption
from jostle.systems.features.input.user_interface import UserInterface
from jostle.systems.world.app import Stateful

_SIDES = ("left", "right", "up", "down")
KEYS = (
    *string.ascii_lowercase,
    *string.digits,
    *_SIDES,
    *("space", "enter", "escape", "tab", "backspace", "delete", "insert", "home", "end", "page_up", "page_down"),
    *("shift", "ctrl", "alt", "minus", "equal", "comma", "period", "slash", "backslash", "semicolon", "apostrophe"),
    *("bracket_left", "bracket_right", "grave"),
    *(f"{side}_{key}" for side in _SIDES[:2] for key in ("shift", "ctrl", "alt")),
    *(f"f{number}" for number in range(1, 13)),
    *(f"mouse_{button}" for button in ("left", "right", "middle")),
    *(f"pad_{button}" for button in ("a", "b", "x", "y", "start", "back", *_SIDES)),
    *(f"pad_{side}_{part}" for side in _SIDES[:2] for part in ("shoulder", "trigger", "stick")),
    *(f"pad_{stick}_stick_{side}" for stick in _SIDES[:2] for side in _SIDES),
)
KEY = Choice(*KEYS, esc="escape", control="ctrl", **{"return": "enter"})
KEY.description = 'a key or button, such as "space", "a", "left", "mouse_left" or "pad_a"'
_EITHER = {f"{side}_{key}": key for side in _SIDES[:2] for key in ("shift", "ctrl", "alt")}
_PIXELS = Vector(Number(-1e6, 1e6), "xy")
_PRESSED_FROM = 0.5
_TAKEN_UNTIL = 0.25
"""Lower, so that a stick which trembles at the threshold moves the focus once."""
_NO_WIDGETS = UserInterface()
_ACTIONS = ("press", "release", "mouse", "look", "scroll", "screen", "text")


class InputEvent(Record):
    """One entry of an input file or a recording."""

    step: int = setting(Integer(1, 1e15), "The step that first sees it. Steps count from 1.", default=1)
    press: str | None = setting(Maybe(KEY), "A key that goes down.", default=None)
    strength: float = setting(FRACTION, "How far a stick or trigger is pressed.", default=1.0)
    release: str | None = setting(Maybe(KEY), "A key that comes up.", default=None)
    mouse: tuple[float, float] | None = setting(Maybe(_PIXELS), "The pointer's place, in pixels, Y up.", default=None)
    look: tuple[float, float] | None = setting(Maybe(_PIXELS), "Motion of a captured mouse.", default=None)
    scroll: float = setting(Number(-1e3, 1e3), "Notches of the wheel.", default=0.0)
    screen: tuple[int, int] | None = setting(Maybe(Vector(Integer(1, 1e5), "xy")), "The window's size.", default=None)
    text: str | None = setting(Maybe(Caption()), "Typed into the text input that has the focus.", default=None)


class Input(esper.Processor, Stateful):
    def __init__(self) -> None:
        self.actions: Mapping[str, tuple[str, ...]] = {}
        self.strengths: dict[str, float] = {}
        """Of each key that is held at all."""
        self.pressed: set[str] = set()
        self.released: set[str] = set()
        self.screen: tuple[int, int] = (1280, 720)
        self.mouse = (0.0, 0.0)
        self.mouse_delta = (0.0, 0.0)
        self.scroll = 0.0
        self.interfaces: list[UserInterface] = []
        """The scene's, once it has one."""
        self.asked: set[str] = set()
        """The actions and keys that scripts have asked about since the input last changed steps."""
        self._capture = False
        self._taken: set[str] = set()
        """The keys that are down, but went to a widget."""
        self.applied: list[InputEvent] = []
        """The events of the current step."""
        self.warn: Callable[[str], None] = warnings.warn
        self._mouse_seen = False
        self._step = 0
        self._waiting: dict[int, list[InputEvent]] = {}

    def hashed_state(self) -> object:
        mouse = self.mouse if self._mouse_seen else None
        return sorted(self.strengths.items()), mouse, *sorted(self._taken), *["captured"] * self._capture

    @property
    def interface(self) -> UserInterface:
        return self.interfaces[0] if self.interfaces else _NO_WIDGETS

    @property
    def captured(self) -> bool:
        """Whether the pointer is hidden and held: the game wants that, and no menu needs it."""
        return self._capture and not self.interface.needs_pointer

    @captured.setter
    def captured(self, wanted: bool) -> None:
        self._capture = wanted

    @property
    def pointer(self) -> tuple[float, float] | None:
        """Where it is, if it can be seen."""
        return self.mouse if self._mouse_seen and not self.captured else None

    @property
    def held(self) -> dict[str, float]:
        """`strengths`, with the keys that widgets have taken."""
        return self.strengths | dict.fromkeys(self._taken, 1.0)

    def is_held(self, modifier: str) -> bool:
        return not self.held.keys().isdisjoint((modifier, f"left_{modifier}", f"right_{modifier}"))

    def is_read(self, key: str) -> bool:
        """Whether a script asked about it in the last step."""
        return any(key in self.actions.get(name, (name,)) for name in self.asked)

    def is_over_ui(self) -> bool:
        """Whether a click would go to a widget."""
        return self.interface.is_under_pointer

    def feed(self, event: InputEvent) -> None:
        """An event for a step that has passed, as one with no step is, takes effect at the next."""
        self._waiting.setdefault(max(event.step, self._step + 1), []).append(event)

    @json_notation()
    def feed_tables(self, tables: Iterable[Any], source: str = "") -> None:
        """Entries of an input file, which may name actions too. A bad one is refused before any is taken."""
        events = []
        for number, table in enumerate(tables, 1):
            try:
                if isinstance(table, Mapping):
                    table = {key: self._as_key(str(key), value) for key, value in table.items()}
                events.append(InputEvent.from_table(table))
            except FieldError as error:
                raise JostleError(f"{source and source + ': '}entry {number}: {error}") from None
        idle = [number for number, event in enumerate(events, 1) if all(vars(event).get(a) is None for a in _ACTIONS)]
        if idle:
            others = f" (and {len(idle) - 1} more)" if idle[1:] else ""
            self.warn(f"Input entry {idle[0]}{others} has no action. Give it any of: {', '.join(_ACTIONS)}.")
        for event in events:
            self.feed(event)

    def press(self, name: str, strength: float = 1.0) -> None:
        """Holds a key or an action down, from the next step until `release`."""
        self.feed(InputEvent(press=self.key_for(name), strength=strength))

    def release(self, name: str) -> None:
        """Lets go of a key, or of every key of an action, at the next step."""
        for key in self.keys_of(read_within(NAME, name, "name")):
            self.feed(InputEvent(release=key))

    def type(self, text: str) -> None:
        """Types into the text input that has the focus, at the next step."""
        self.feed(InputEvent(text=text))

    def click(self, x: float, y: float) -> None:
        """Moves the pointer, and presses and releases the left button, at the next step."""
        self.feed(InputEvent(mouse=(x, y), press="mouse_left", release="mouse_left"))

    def key_for(self, name: str) -> str:
        if keys := self.keys_of(read_within(NAME, name, "name")):
            return keys[0]
        raise JostleError(f'The action "{name}" has no key to press. Give it one in the scene\'s actions.')

    def waiting(self) -> list[InputEvent]:
        return [event for events in self._waiting.values() for event in events]

    def process(self, dt: float) -> None:
        self._step += 1
        if self.applied:
            self.pressed, self.released, self.mouse_delta, self.scroll = set(), set(), (0.0, 0.0), 0.0
        self.applied = self._waiting.pop(self._step, [])
        for event in self.applied:
            self._apply(event)
        self.asked.clear()

    def keys_of(self, name: str) -> tuple[str, ...]:
        """The keys of an action, or the one key of that name."""
        if not isinstance(name, str):
            raise JostleError(f'A key or an action goes by its name, such as "left" or "1", but got {show(name)}.')
        if name in self.actions:
            return self.actions[name]
        try:
            return (KEY.read(name),)
        except FieldError:
            hint = suggest(name, (*self.actions, *KEYS))
            remedy = hint if hint.endswith("?") else "Add it to the scene's actions."
            raise JostleError(f'"{name[:60]}" is neither an action nor a key. {remedy}') from None

    def strength(self, name: str) -> float:
        return max((self.strengths.get(key, 0.0) for key in self.keys_of(name)), default=0.0)

    def is_down(self, name: str) -> bool:
        return self.strength(name) >= _PRESSED_FROM

    def was_pressed(self, name: str) -> bool:
        return not self.pressed.isdisjoint(self.keys_of(name))

    def was_released(self, name: str) -> bool:
        return not self.released.isdisjoint(self.keys_of(name)) and not self.is_down(name)

    def axis(self, negative: str, positive: str) -> float:
        return self.strength(positive) - self.strength(negative)

    def _as_key(self, field: str, value: Any) -> Any:
        if fold(field) in ("press", "release") and isinstance(value, str) and self.actions.get(value):
            return self.actions[value][0]
        return value

    def _apply(self, event: InputEvent) -> None:
        self.screen = event.screen or self.screen
        moved = event.look or (0.0, 0.0)
        if event.mouse:
            if self._mouse_seen and not event.look:
                moved = (event.mouse[0] - self.mouse[0], event.mouse[1] - self.mouse[1])
            self.mouse, self._mouse_seen = event.mouse, True
            self.interface.pointer_moved()
        self.mouse_delta = (self.mouse_delta[0] + moved[0], self.mouse_delta[1] + moved[1])
        if event.scroll and not self.is_over_ui():
            self.scroll += event.scroll
        if event.press:
            self._route(event.press, event.strength)
        if event.text:
            self.interface.type(event.text)
        if event.release:
            self._route(event.release, 0.0)

    def _route(self, key: str, strength: float) -> None:
        """To a widget if one takes it, and otherwise to the game."""
        if key in self._taken:
            if strength < _TAKEN_UNTIL:
                self._taken.remove(key)
                self.interface.release(key)
        elif strength >= _PRESSED_FROM > self.strengths.get(key, 0.0) and self.interface.press(key):
            self._taken.add(key)
            self._set(key, 0.0)
        else:
            self._set(key, strength)

    def _set(self, key: str, strength: float) -> None:
        was_down, down = self.strengths.pop(key, 0.0) >= _PRESSED_FROM, strength >= _PRESSED_FROM
        if strength:
            self.strengths[key] = strength
        if down != was_down:
            (self.pressed if down else self.released).add(key)
        if either := _EITHER.get(key):
            self._set(either, max(self.strengths.get(f"{side}_{either}", 0.0) for side in _SIDES[:2]))
