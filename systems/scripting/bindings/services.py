"""Input, the game, tweens, sound, drawing and modules."""

from typing import Any

from jostle.components import JostleError, Vec3
from jostle.components.schema.field_types import (
    COLOR,
    ROTATION,
    VECTOR,
    FilePath,
    Kind,
    Number,
    Vector,
    read_within,
    suggest,
)
from jostle.systems.base.output import Label, Line, Marker, Output
from jostle.systems.base.values import Quaternion, Vector4
from jostle.systems.features.audio.queue import SoundQueue
from jostle.systems.features.cameras.system import Cameras
from jostle.systems.features.input.state import KEYS, Input
from jostle.systems.features.saves.saves import Saves
from jostle.systems.features.tweens.system import Channel, Tweens
from jostle.systems.scripting.bindings.base import Bindings
from jostle.systems.scripting.runtime import data, from_lua, text
from jostle.systems.scripting.stage import SceneControl

_SOUND = FilePath(".wav")
_PROPERTY_KINDS: dict[type, Kind] = {
    **dict.fromkeys((int, float), Number()),
    Vec3: VECTOR,
    Vector4: Vector(axes="xyzw"),
    Quaternion: ROTATION,
}


class ServiceBindings(Bindings):
    def print(self, line: bytes) -> None:
        self.world.journal.print(text(line))

    def suggest(self, word: bytes, known: bytes) -> bytes:
        return data(suggest(text(word).strip('"'), text(known).split()))

    def module_path(self, name: bytes, script: bytes) -> bytes:
        return data(self.world.folder.module(text(name), text(script), self.stage.scene_file))

    def read_source(self, path: bytes) -> bytes:
        return data(self.world.folder.read_text(text(path)))

    def key_state(self, name: bytes) -> tuple[bool, bool, bool, float]:
        input, key = self.stage.app[Input], text(name)
        return input.is_down(key), input.was_pressed(key), input.was_released(key), input.strength(key)

    def pointer(self) -> tuple[float, ...]:
        input = self.stage.app[Input]
        return *input.mouse, *input.mouse_delta, *input.screen, input.scroll

    def capture_mouse(self, wanted: bool) -> None:
        self.stage.app[Input].captured = wanted

    def mouse_ray(self) -> tuple[float, ...]:
        origin, direction = self.stage.app[Cameras].mouse_ray()
        return *origin, *direction

    def actions(self) -> Any:
        """What `on_input` hears this step: each action that is held or changed, each such key, and mouse motion."""
        input = self.stage.app[Input]
        stirred = {*input.strengths, *input.pressed, *input.released}
        (x, y), (dx, dy) = input.mouse, input.mouse_delta
        pointer = {"x": x, "y": y, "screen_x": x, "screen_y": y, "dx": dx, "dy": dy, "screen_dx": dx, "screen_dy": dy}
        actions: list[dict[str, Any]] = []
        for name in dict.fromkeys((*input.actions, *KEYS)) if stirred else ():
            if not stirred.isdisjoint(input.keys_of(name)):
                pressed = input.was_pressed(name)
                changes = {"pressed": pressed, "repeated": pressed, "released": input.was_released(name)}
                actions.append({"name": name, "value": input.strength(name), **changes, **pointer})
        return self.host.lua.to_lua([*actions, pointer] if dx or dy else actions)

    def load_scene(self, path: bytes, script: bytes) -> None:
        self.stage.app[SceneControl].load_scene(self._nearby(text(path), script))

    def restart(self) -> None:
        self.stage.app[SceneControl].restart()

    def quit(self) -> None:
        self.stage.app[SceneControl].quit()

    def set_paused(self, paused: bool) -> None:
        self.world.paused = paused

    def is_paused(self) -> bool:
        return self.world.paused

    def save(self, key: bytes, value: Any) -> None:
        self.stage.app[Saves].save(from_lua(key), from_lua(value))

    def load(self, key: bytes) -> Any:
        return self.host.lua.to_lua(self.stage.app[Saves].load(from_lua(key)))

    def tween(self, ticket: int | None, entity: int, path: bytes, *arguments: Any) -> None:
        target, seconds, easing, delay, playback, *start = map(from_lua, arguments)
        node, host, channel = self.nodes[entity], self.host, None
        if start and start[0] is not None:
            value = start[0]
            if type(value) not in _PROPERTY_KINDS:
                raise JostleError(
                    f'"{text(path)}" is not a number, a vector or a quaternion, so it cannot be animated.'
                )

            def write(now: Any) -> None:
                typed = type(value)(*now) if isinstance(value, tuple) else now
                host.run(b"animate", host.record(node), path, host.lua.to_lua(typed))

            kind = _PROPERTY_KINDS[type(value)]
            begin = read_within(kind, value, text(path))
            channel = Channel(kind, lambda: begin, write)
        self.stage.app[Tweens].start(
            *(node, text(path), target, seconds),
            easing=easing,
            delay=delay,
            playback=playback,
            finish=None
            if ticket is None
            else lambda completed: host.run(b"run_callback" if completed else b"drop", ticket),
            channel=channel,
        )

    def cancel_tweens(self, entity: int, path: bytes | None) -> None:
        self.stage.app[Tweens].cancel(self.nodes[entity], None if path is None else text(path))

    def play_sound(self, path: bytes, script: bytes, volume: float, pitch: float, loop: bool) -> int:
        found = self._nearby(read_within(_SOUND, text(path), "audio.play"), script)
        return self.stage.app[SoundQueue].play(found, volume, pitch, loop)

    def stop_sound(self, handle: int | None) -> None:
        self.stage.app[SoundQueue].stop(handle)

    def read_color(self, value: Any) -> Any:
        return read_within(COLOR, from_lua(value), "colour")

    def draw_line(self, *numbers: Any) -> None:
        self.stage.app[Output].draw(Line(numbers[:3], numbers[3:6], numbers[6:]))

    def draw_sphere(self, *numbers: Any) -> None:
        self.stage.app[Output].draw(Marker(numbers[:3], numbers[3], numbers[4:]))

    def draw_text(self, words: bytes, x: float, y: float, z: float | None, size: float, *color: Any) -> None:
        self.stage.app[Output].draw(Label(text(words), (x, y) if z is None else (x, y, z), size, color))

    def _nearby(self, path: str, script: bytes) -> str:
        return self.world.folder.nearby(path, text(script), self.stage.scene_file)
