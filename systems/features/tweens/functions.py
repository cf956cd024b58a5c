from typing import Annotated, Any

from jostle.components.schema.field_types import NAME, NOT_NEGATIVE
from jostle.systems.features.tweens.system import Tweens
from jostle.systems.scripting.functions import Library
from jostle.systems.scripting.marshalling import Callback, InLua
from jostle.systems.world.node import Node

table, method = Library("tween"), Library()
Seconds = Annotated[float, NOT_NEGATIVE]
_EASINGS = """`linear`, or `in_`, `out_`, `in_out_` or `out_in_` before `quad`, `cubic`, `quart`, `quint`, `sine`,
`expo`, `circ`, `elastic`, `back` or `bounce`."""
_LOOP = InLua(
    annotation='boolean|"pingpong"',
    check="""($value == true or $value == "pingpong") and $value
    or errors.fail('tween.to: loop needs true, false or "pingpong", but got %s.', args.show($value))""",
)
_PLAYBACKS = {False: "once_forward", True: "loop_forward", "pingpong": "loop_pingpong"}


@table.using(labels=("", "property"), options="TweenOptions")
def to(
    tweens: Tweens,
    /,
    object: Node,
    path: str,
    target: Any,
    seconds: Seconds,
    *,
    easing: Annotated[str, _EASINGS] = "linear",
    delay: Annotated[Seconds, "Seconds before it starts."] = 0,
    loop: Annotated[Any, _LOOP, "Repeats for ever. A ping-pong goes there and back within `seconds`."] = False,
    while_paused: Annotated[bool, "Whether it runs on while the game is paused, as a menu's should."] = False,
    on_complete: Annotated[Callback | None, "Called when it reaches its end, and not when it is cancelled."] = None,
) -> None:
    """`path` is `position`, `rotation`, `euler`, `scale` or a field such as `material.color`; add `.x` for one part."""
    options: dict[str, Any] = {"playback": _PLAYBACKS[loop], "finish": on_complete, "while_paused": while_paused}
    tweens.start(object, path, target, seconds, easing=easing, delay=delay, **options)


@table.using(labels=("", ""))
def cancel(tweens: Tweens, /, object: Node, path: str | None = None) -> None:
    """Stops one tween where it is, or all of the object's."""
    tweens.cancel(object, path)


@method.using(lua=None)
def tween(
    tweens: Tweens,
    node: Node,
    /,
    path: Annotated[str, NAME],
    target: Any,
    seconds: Seconds,
    *,
    easing: str = "linear",
    delay: Seconds = 0.0,
    playback: str = "once_forward",
    while_paused: bool = False,
) -> None:
    """Changes "position", "material.color" or the like smoothly."""
    tweens.start(node, path, target, seconds, easing=easing, delay=delay, playback=playback, while_paused=while_paused)
