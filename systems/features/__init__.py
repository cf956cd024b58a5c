"""One folder for each feature, and the list of them. Within a phase, their processors run in this order."""

from jostle.systems.world.app import Feature

FEATURES = (
    Feature(f"{__name__}.input", always=True),
    Feature(f"{__name__}.audio"),
    Feature(f"{__name__}.saves"),
    Feature(f"{__name__}.tweens"),
    Feature(f"{__name__}.conveyors", ("conveyor",)),
    Feature(f"{__name__}.defold", lua_names=("go", "msg", "factory", "physics", "bullet3d", "on_message", "on_input")),
    Feature(f"{__name__}.water", ("water",)),
    Feature(f"{__name__}.vehicles", ("vehicle",)),
    Feature(f"{__name__}.characters", ("character",)),
    Feature(f"{__name__}.joints", ("joint",)),
    Feature(f"{__name__}.soft_bodies", ("soft_body", "cloth")),
    Feature(f"{__name__}.triggers", ("collider.trigger",)),
    Feature(f"{__name__}.cameras", always=True),
)
