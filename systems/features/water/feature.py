from jostle.systems.features.water.rules import WaterRules
from jostle.systems.features.water.system import Waters
from jostle.systems.features.water.volumes import active_volumes, half_size
from jostle.systems.physics.fluids import FluidSource
from jostle.systems.physics.system import Physics
from jostle.systems.rendering.extensions import Drawing
from jostle.systems.world.app import App
from jostle.systems.world.view_hints import ViewHint


def install(app: App) -> None:
    app[Physics].add_rules(WaterRules())
    app.add_processor("forces", app.add(Waters(app[Physics])))
    app.add(FluidSource(lambda: active_volumes(app.world)))
    app.add(ViewHint("water", half_size))
    app.add(Drawing(f"{__package__}.drawing:WaterDrawing"))
