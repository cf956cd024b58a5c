"""One folder for each feature, and the list of them. Within a phase, their processors run in this order."""

from jostle.systems.rendering.extensions import DebugView, list_views
from jostle.systems.world.app import Feature

FEATURES = (
    Feature(f"{__name__}.input", always=True),
    Feature(f"{__name__}.audio"),
    Feature(f"{__name__}.saves"),
    Feature(f"{__name__}.tweens"),
    Feature(f"{__name__}.conveyors", ("conveyor",), declarations=(DebugView("conveyors", "o", "belt velocities"),)),
    Feature(f"{__name__}.defold", lua_names=("go", "msg", "factory", "physics", "bullet3d", "on_message", "on_input")),
    Feature(f"{__name__}.water", ("water",), declarations=(DebugView("water", "w", "volumes and currents"),)),
    Feature(f"{__name__}.vehicles", ("vehicle",)),
    Feature(
        f"{__name__}.characters",
        ("character",),
        declarations=(DebugView("characters", "h", "capsules and ground normals"),),
    ),
    Feature(f"{__name__}.joints", ("joint",), declarations=(DebugView("joints", "j", "anchors and axes"),)),
    Feature(
        f"{__name__}.soft_bodies", ("soft_body", "cloth"), declarations=(DebugView("soft", "f", "soft edges and pins"),)
    ),
    Feature(
        f"{__name__}.triggers",
        ("collider.trigger",),
        declarations=(DebugView("triggers", "t", "trigger volumes, lit when occupied"),),
    ),
    Feature(f"{__name__}.cameras", always=True),
)
DEBUG_VIEWS = list_views(view for feature in FEATURES for view in feature.declarations if isinstance(view, DebugView))
