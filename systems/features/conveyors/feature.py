from jostle.components import Conveyor
from jostle.components.spatial import Vec
from jostle.systems.physics.rules import PhysicsRules
from jostle.systems.physics.system import Physics
from jostle.systems.rendering.extensions import Drawing
from jostle.systems.world.app import App


class ConveyorRules(PhysicsRules):
    key = Conveyor.key
    member_warning = (
        'The conveyor on "{id}" does nothing, because that is a part of the compound "{parent}". '
        "Put the conveyor on the compound, or take the belt out of it."
    )

    def surface_velocity(self, component: Conveyor) -> Vec:
        return component.velocity


def install(app: App) -> None:
    app[Physics].add_rules(ConveyorRules())
    app.add(Drawing(f"{__package__}.drawing:ConveyorDrawing"))
