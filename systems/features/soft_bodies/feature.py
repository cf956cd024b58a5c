from jostle.systems.features.soft_bodies.system import SoftBodies
from jostle.systems.physics.system import Physics
from jostle.systems.world.app import App


def install(app: App) -> None:
    app.add_processor("after_physics", app.add(SoftBodies(app[Physics])))
