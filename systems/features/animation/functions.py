from typing import Annotated

from jostle.components.schema.field_types import NAME, Number
from jostle.systems.features.animation.system import Animations
from jostle.systems.scripting.functions import Library
from jostle.systems.scripting.marshalling import InLua
from jostle.systems.world.node import Node

method = Library(section="Animation")
# Scripts repeat the call in every step, and a repeat changes nothing until the object's cache is dropped.
_UNLESS_REPEATED = """local last = self.cache and self.cache[binding]
if last and last[1] == $name and last[2] == $loop and last[3] == $speed and last[4] == $restart and not $restart then
  return
end
$call
objects.cache(self)[binding] = { $name, $loop, $speed, $restart }"""


@method.using(in_lua=_UNLESS_REPEATED, options="AnimationOptions")
def play_animation(
    animations: Animations,
    node: Node,
    /,
    name: Annotated[str, NAME],
    *,
    loop: Annotated[bool | None, "In place of the clip's own setting."] = None,
    speed: Annotated[float | None, Number(-1000, 1000), "2 is twice as fast, 0 holds, and -1 runs backwards."] = None,
    blend: Annotated[float | None, Number(0, 1000), "Seconds over which a model fades from the clip before."] = None,
    restart: Annotated[bool | None, "True starts it again even if it is playing; false not even if it ended."] = None,
) -> None:
    """Plays a clip of its sprite or model. If that clip is playing, it carries on, with these options."""
    animations.play(node, name, loop=loop, speed=speed, blend=blend, restart=restart)


@method
def stop_animation(animations: Animations, node: Node, /) -> None:
    """Holds the frame or pose that it has reached. `onAnimationEnd` is not called."""
    animations.stop(node)


@method
def get_animations(animations: Animations, node: Node, /) -> Annotated[list[str], InLua(annotation="string[]")]:
    """The names of its clips."""
    return animations.names(node)
