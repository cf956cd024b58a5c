from jostle.systems.features.water.system import Waters
from jostle.systems.physics.system import Physics
from jostle.systems.world.app import App


def install(app: App) -> None:
    app.add_processor("forces", app.add(Waters(app[Physics])))
