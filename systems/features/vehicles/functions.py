from typing import Annotated, Any

from jostle.components.schema.field_types import Number
from jostle.systems.features.vehicles.state import DriverInput
from jostle.systems.features.vehicles.system import Vehicles
from jostle.systems.scripting.functions import Library
from jostle.systems.scripting.marshalling import InLua
from jostle.systems.world.node import Node

vehicle = Library(section="Characters and vehicles")


class _NumberOrFlag(Number):
    def read(self, value: Any) -> Any:
        return super().read(int(value) if isinstance(value, bool) else value)


_OR_TRUE = InLua(annotation="number|boolean", check="$value == true and 1 or args.number($function, $value)")
Control = Annotated[float, _NumberOrFlag(), _OR_TRUE]


@vehicle
def set_vehicle_input(
    vehicles: Vehicles,
    node: Node,
    /,
    forward: Control = 0,
    right: Control = 0,
    brake: Control = 0,
    handbrake: Control = 0,
) -> None:
    """The first two run from -1 to 1, the brakes from 0 to 1. Lasts until it is set again."""
    vehicles.state_of(node).input = DriverInput(
        _within(forward, -1.0), _within(right, -1.0), _within(brake, 0.0), _within(handbrake, 0.0)
    )


def _within(control: float, least: float) -> float:
    return least if control <= least else 1.0 if control > 1 else float(control)


@vehicle.property
def get_vehicle_input(vehicles: Vehicles, node: Node, /) -> DriverInput:
    """A table of those four."""
    return vehicles.state_of(node).input
