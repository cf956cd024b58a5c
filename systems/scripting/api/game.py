"""The `game` table: pausing, and changing scene."""

from jostle.systems.scripting.functions import Library
from jostle.systems.scripting.marshalling import Caller
from jostle.systems.scripting.run_state import SceneControl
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
