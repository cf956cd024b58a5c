from jostle.systems.features.triggers.system import Triggers
from jostle.systems.physics.core import Core
from jostle.systems.world.app import App


def install(app: App) -> None:
    core = app[Core]
    app.add_processor("contacts", app.add(Triggers(core.dynamics, core.contacts)))
