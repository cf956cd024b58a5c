"""Steps every vehicle."""

import esper

from jostle.components import JostleError, Vehicle
from jostle.components.spatial import Pose
from jostle.systems.base import vectors
from jostle.systems.features.vehicles.layout import build_layout
from jostle.systems.features.vehicles.state import DriverInput, VehicleState
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.system import Physics
from jostle.systems.world.node import Node

_EARTH = 9.81


class Vehicles(esper.Processor):
    def __init__(self, core: Physics) -> None:
        self._core, self._world = core, core.world
        self._cars: dict[Node, VehicleState] = {}
        """Disabled vehicles too, which keep their input."""
        self._running: dict[Node, VehicleState] = {}
        self._changed = self._world.watch("vehicle")
        self._reset = self._world.watch("reset")
        self._gravity = self._world.physics.gravity
        core.solids.listeners.append(self._solid_changed)

    def input(self, node: Node) -> DriverInput:
        return self._car(node).input

    def set_input(self, node: Node, forward: float, right: float, brake: float, handbrake: float) -> None:
        """The first two are held to -1 to 1, and the brakes to 0 to 1."""
        limits = ((forward, -1.0), (right, -1.0), (brake, 0.0), (handbrake, 0.0))
        self._car(node).input = DriverInput(*(min(1.0, max(least, float(value))) for value, least in limits))

    def wheels(self) -> list[tuple[Node, Pose, float, float]]:
        """Each wheel's chassis, its pose in that one's unscaled frame with the axle along X, its radius and width."""
        self._refresh()
        return [(node, *wheel) for node, car in self._running.items() for wheel in car.wheels()]

    def process(self, dt: float) -> None:
        self._refresh()
        for car in self._running.values():
            if car.solid.dynamic:
                car.step(self._core, dt)

    def _car(self, node: Node) -> VehicleState:
        self._refresh()
        if node not in self._cars:
            raise JostleError(f'"{node.id}" is not a vehicle. Give it a vehicle component: vehicle = {{}}.')
        return self._cars[node]

    def _refresh(self) -> None:
        self._core.solids.refresh()
        if self._gravity != self._world.physics.gravity:
            self._gravity = self._world.physics.gravity
            self._changed.update(dict.fromkeys(self._cars))
        for node in self._changed.drain() if self._changed else ():
            self._running.pop(node, None)
            vehicle = node.get(Vehicle) if node.alive else None
            if vehicle is None:
                self._cars.pop(node, None)
            elif self._cars.setdefault(node, VehicleState()) and node.active:
                self._fit(node, vehicle)
        for node in self._reset.drain() if self._reset else ():
            if node in self._cars:
                self._cars[node].stop()

    def _fit(self, node: Node, vehicle: Vehicle) -> None:
        solid = self._core.solids.of.get(node)
        if solid is None or solid.role != "rigid":
            self._world.journal.warn(
                f'The vehicle "{node.id}" has no solid chassis, so it cannot drive. Give it a shape, and either set '
                "collider.compound = true or make its children visual_only."
            )
            return
        gravity = max(vectors.length(self._gravity) * abs(solid.gravity_factor), _EARTH / self._world.physics.scale)
        self._running[node] = car = self._cars[node]
        car.fit(solid, vehicle, build_layout(vehicle, solid, gravity))

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        if (solid := new or old) and solid.node in self._cars:
            self._changed[solid.node] = None
