"""One folder for each feature, and the list of them. Within a phase, their processors run in this order."""

from typing import Any

from jostle.systems.rendering.extensions import DebugView, list_views
from jostle.systems.scripting.run_state import Callbacks
from jostle.systems.world.app import Feature


def _feature(
    folder: str,
    *keys: str,
    view: tuple[str, str, str] | None = None,
    any_scene: bool = False,
    calls: tuple[str, ...] = (),
    **options: Any,
) -> Feature:
    """`view` is its debug view's name, its key, and what it shows. With `any_scene`, the view brings it in."""
    views = [DebugView(*view, installs=any_scene)] if view else []
    return Feature(f"{__name__}.{folder}", keys, declarations=(*views, *[Callbacks(calls)] * bool(calls)), **options)


FEATURES = (
    _feature("input", always=True),
    _feature("audio"),
    _feature("saves"),
    _feature("tweens"),
    _feature("animation", calls=("onAnimationEnd",)),
    _feature("sprites", "sprite", checks_files=True),
    _feature("models", "model", "attachment", checks_files=True),
    _feature("conveyors", "conveyor", view=("conveyors", "o", "belt velocities")),
    _feature(
        "defold",
        lua_names=("go", "msg", "factory", "physics", "bullet3d", "on_message", "on_input"),
        calls=("on_message", "on_input"),
    ),
    _feature("tilemaps", "tilemap", checks_files=True),
    _feature("water", "water", view=("water", "w", "volumes and currents")),
    _feature("vehicles", "vehicle"),
    _feature(
        "navigation",
        "agent",
        "navigation",
        view=("navigation", "p", "ground and paths"),
        any_scene=True,
        calls=("onArrive",),
    ),
    _feature("characters", "character", view=("characters", "h", "capsules and ground normals")),
    _feature("joints", "joint", view=("joints", "j", "anchors and axes")),
    _feature(
        "soft_bodies",
        "soft_body",
        "cloth",
        view=("soft", "f", "soft edges and pins"),
        libraries=("numba", "fast_simplification"),
    ),
    _feature("triggers", "collider.trigger", view=("triggers", "t", "trigger volumes, lit when occupied")),
    _feature("particles", "particles"),
    _feature("widgets", "widget", "image", "button", "slider", "text_input", calls=("onClick", "onChange", "onSubmit")),
    _feature("cameras", always=True),
)
DEBUG_VIEWS = list_views(view for feature in FEATURES for view in feature.declarations if isinstance(view, DebugView))
