from jostle.systems.features.triggers.system import Triggers
from jostle.systems.physics.system import Physics
from jostle.systems.rendering.extensions import Drawing
from jostle.systems.world.app import App


def install(app: App) -> None:
    physics = app[Physics]
    app.add_processor("contacts", app.add(Triggers(physics.dynamics, physics.contacts)))
    app.add(Drawing(f"{__package__}.drawing:TriggerDrawing"))
