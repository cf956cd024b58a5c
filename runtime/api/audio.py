"""`game.audio`: Lua's `audio`, from Python."""

from collections.abc import Callable

from jostle.components.schema.field_types import FLAG, NAME, VECTOR, Maybe, read_within
from jostle.runtime.api.game_object import GameObject, Numbers, node_in
from jostle.runtime.scenes.simulation import Simulation
from jostle.systems.base.game_lock import members_take_turns
from jostle.systems.features.audio.state import FADE, HANDLE, PITCH, RANGE, SOUND_FILE, VOLUME, Audio


@members_take_turns(but=())
class GameAudio:
    def __init__(self, live: Callable[[], Simulation]) -> None:
        self._live = live

    def __setattr__(self, name: str, value: object) -> None:
        if not (name.startswith("_") or callable(value)):
            raise AttributeError(f"game.audio.{name} cannot be assigned. Call set_volume(bus, volume) or set(handle).")
        super().__setattr__(name, value)

    def play(
        self,
        path: str,
        *,
        volume: float = 1.0,
        pitch: float = 1.0,
        loop: bool = False,
        at: GameObject | str | Numbers | None = None,
        range: float | None = None,
        bus: str = "sfx",
        fade: float = 0.0,
    ) -> int:
        """`path` is relative to the game's folder. Gives a handle."""
        simulation, path = self._live(), read_within(SOUND_FILE, path, "path")
        return simulation.app[Audio].play(
            *(simulation.world.folder, path, None),
            volume=read_within(VOLUME, volume, "volume"),
            pitch=read_within(PITCH, pitch, "pitch"),
            loop=read_within(FLAG, loop, "loop"),
            at=node_in(simulation, at) if isinstance(at, GameObject | str) else read_within(Maybe(VECTOR), at, "at"),
            range=read_within(Maybe(RANGE), range, "range"),
            bus=read_within(NAME, bus, "bus"),
            fade=read_within(FADE, fade, "fade"),
            scale=simulation.world.physics.scale,
        )

    def stop(self, handle: int | None = None, *, fade: float = 0.0) -> None:
        self._live().app[Audio].stop(read_within(Maybe(HANDLE), handle, "handle"), read_within(FADE, fade, "fade"))

    def set(self, handle: int, *, volume: float | None = None, pitch: float | None = None, fade: float = 0.0) -> None:
        self._live().app[Audio].set(
            read_within(HANDLE, handle, "handle"),
            read_within(Maybe(VOLUME), volume, "volume"),
            read_within(Maybe(PITCH), pitch, "pitch"),
            read_within(FADE, fade, "fade"),
        )

    def set_volume(self, bus: str, volume: float, *, fade: float = 0.0) -> None:
        self._live().app[Audio].set_volume(
            read_within(NAME, bus, "bus"), read_within(VOLUME, volume, "volume"), read_within(FADE, fade, "fade")
        )

    def is_playing(self, handle: int) -> bool:
        return read_within(HANDLE, handle, "handle") in self._live().app[Audio].voices
