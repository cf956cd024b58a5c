from typing import Annotated

from jostle.components.schema.field_types import FilePath, Integer, Number
from jostle.systems.features.audio.queue import SoundQueue
from jostle.systems.scripting.functions import Library
from jostle.systems.scripting.marshalling import Caller

audio = Library("audio")


@audio
def play(
    sounds: SoundQueue,
    caller: Caller,
    /,
    path: Annotated[str, FilePath(".wav")],
    *,
    volume: Annotated[float, Number(0, 100)] = 1,
    pitch: Annotated[float, Number(0.01, 100)] = 1,
    loop: bool = False,
) -> int:
    """Plays a WAV file, with `volume`, `pitch` and `loop`. Gives a handle. Silent without a device."""
    return sounds.play(caller.nearby(path), volume, pitch, loop)


@audio
def stop(sounds: SoundQueue, /, handle: Annotated[int, Integer(0, 2**63 - 1)] | None = None) -> None:
    """Stops one sound, or all."""
    sounds.stop(handle)
