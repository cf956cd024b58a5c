"""The `game` table: pausing, changing scene, data files, and the environment."""

import marshal
import zlib
from typing import Annotated, Any

from jostle.components import Environment, FieldError, Vec3
from jostle.components.schema.field_types import NAME, Color, fold
from jostle.systems.scripting.functions import Library
from jostle.systems.scripting.marshalling import Caller, InLua
from jostle.systems.scripting.run_state import SceneControl
from jostle.systems.world import access
from jostle.systems.world.world import World

game = Library("game")


@game.using(in_lua="return context.time")
def get_time(world: World, /) -> float:
    """Seconds of game time since the scene began."""
    return world.time


@game.using(in_lua="return context.step")
def get_step(world: World, /) -> int:
    """0 during the first `init`. It counts on through pauses and changes of scene."""
    return world.step


@game
def load_scene(scenes: SceneControl, caller: Caller, /, path: str) -> None:
    """Changes scene when the step ends."""
    scenes.load_scene(caller.nearby(path))


@game.using(in_lua="$call do return reload.from_file(r0, r1) end")
def read_data(
    scenes: SceneControl, caller: Caller, /, path: str
) -> Annotated[tuple[Any, int], InLua(annotation="any")]:
    """A JSON or TOML file as a new table, and any other as text."""
    value = scenes.read_data(caller.nearby(path))
    return value, zlib.crc32(marshal.dumps(value, 2))


@game
def restart(scenes: SceneControl, /) -> None:
    """Starts the scene again when the step ends."""
    scenes.restart()


@game
def set_paused(world: World, /, paused: bool) -> None:
    """Physics and timers stop, and `update` gets a `dt` of 0."""
    world.paused = paused


@game
def is_paused(world: World, /) -> bool:
    """What `setPaused` set."""
    return world.paused


@game
def quit(scenes: SceneControl, /) -> None:
    """Ends the run when the step ends."""
    scenes.quit()


@game.using(query=True)
def get_environment(environment: Environment, /, field: Annotated[str, NAME]) -> Any:
    """A field of the scene's `environment`, such as `"ambient"` or `"fog.end"`. Nil if it is not set."""
    try:
        value, kind = access.get_path(environment, field)
    except FieldError as error:
        raise error.within(Environment.key) from None
    return None if value is None else Vec3(*value) if isinstance(kind, Color) else kind.write(value)


@game
def set_environment(environment: Environment, caller: Caller, /, field: Annotated[str, NAME], value: Any) -> None:
    """Checked as in a scene. Nil clears `sky`, `ambient` or `fog`."""
    if fold(field) == "sky" and isinstance(value, str) and "." in value:
        value = caller.nearby(value)
    try:
        access.set_path(environment, field, value)
    except FieldError as error:
        raise error if error.path[:1] == (Environment.key,) else error.within(Environment.key) from None
