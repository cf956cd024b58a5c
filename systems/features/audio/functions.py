from typing import Annotated, Any

from jostle.components.schema.field_types import NAME

# Imported with the functions, so that the first sound does not stall play.
from jostle.systems.features.audio import decoding  # noqa: F401
from jostle.systems.features.audio.state import FADE, HANDLE, PITCH, RANGE, SOUND_FILE, VOLUME, Audio
from jostle.systems.scripting.functions import Library
from jostle.systems.scripting.marshalling import Caller, InLua
from jostle.systems.world.world import World

table = Library("audio")
_CHECK_HANDLE = """type($value) == "number" and args.whole($label, $value, 0, math.maxinteger) or errors.fail(
  '%s needs the handle that audio.play gave, but got %s. Keep it, as in local music = audio.play("theme.ogg").',
  $label, args.show($value))"""
Handle = Annotated[int, HANDLE, InLua(check=_CHECK_HANDLE)]
Volume = Annotated[float, VOLUME]
Pitch = Annotated[float, PITCH]
Fade = Annotated[float, FADE]
Bus = Annotated[str, NAME]
_PLACE = InLua(
    annotation="Target|Vector",
    width=4,
    check="""(function(at)
      if type(at) == "table" and (rawget(at, "x") or rawget(at, 1)) then return false, args.vector($label, at) end
      return game_object.target($label, at).entity
    end)($value)""",
    decode="((float({1}), float({2}), float({3})) if {0} is False else nodes[{0}])",
)
_WARN_OF_NIL = """if $handle == nil and $count == 1 then
  errors.warn("audio.stop got nil for a handle, so it stops every sound. Check the handle, or write audio.stop().")
end
$call"""


@table.using(options="SoundOptions")
def play(
    audio: Audio,
    world: World,
    caller: Caller,
    /,
    path: Annotated[str, SOUND_FILE],
    *,
    volume: Volume = 1,
    pitch: Annotated[Pitch, "2 is an octave higher, and twice as fast."] = 1,
    loop: bool = False,
    at: Annotated[Any, _PLACE, "An object to follow, or a point. The camera hears it from there."] = None,
    range: Annotated[
        float | None, RANGE, "How far from the camera `at` falls silent. 50 m, or more in a wide 2D view."
    ] = None,
    bus: Annotated[Bus, "The group whose volume it shares, such as `music`."] = "sfx",
    fade: Annotated[Fade, "Seconds to rise from silence."] = 0,
) -> int:
    """Plays a WAV, OGG, MP3 or FLAC file, and gives a handle."""
    return audio.play(
        *(caller.folder, caller.folder.nearby(path, caller.script, caller.scene, optional=True), caller.id),
        volume=volume,
        pitch=pitch,
        loop=loop,
        at=at,
        range=range,
        bus=bus,
        fade=fade,
        scale=world.physics.scale,
    )


@table.using(in_lua=_WARN_OF_NIL)
def stop(audio: Audio, /, handle: Handle | None = None, *, fade: Fade = 0) -> None:
    """Stops one sound, or all, after fading out for `fade` seconds."""
    audio.stop(handle, fade)


@table.using(lua="set")
def set_sound(
    audio: Audio, /, handle: Handle, *, volume: Volume | None = None, pitch: Pitch | None = None, fade: Fade = 0
) -> None:
    """Changes a sound's `volume` or `pitch`, over `fade` seconds. One that has ended stays ended."""
    audio.set(handle, volume, pitch, fade)


@table
def set_volume(audio: Audio, /, bus: Bus, volume: Volume, *, fade: Fade = 0) -> None:
    """Sets a bus's volume, over `fade` seconds. The bus `master` scales all the others."""
    audio.set_volume(bus, volume, fade)


@table.using(query=True)
def is_playing(audio: Audio, /, handle: Handle) -> bool:
    """The same in a window, headless and in a replay."""
    return handle in audio.voices
