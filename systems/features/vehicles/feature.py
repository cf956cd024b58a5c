from jostle.systems.features.vehicles.rules import VehicleRules
from jostle.systems.features.vehicles.system import Vehicles
from jostle.systems.physics.system import Physics
from jostle.systems.rendering.extensions import Drawing
from jostle.systems.world.app import App
from jostle.systems.world.view_hints import ViewHint


def install(app: App) -> None:
    app[Physics].add_rules(VehicleRules())
    app.add_processor("forces", app.add(Vehicles(app[Physics])))
    app.add(ViewHint("vehicle", chase=True))
    app.add(Drawing(f"{__package__}.drawing:VehicleDrawing"))
