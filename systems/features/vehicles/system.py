"""Steps every vehicle."""

from jostle.components import Vehicle
from jostle.components.spatial import Pose
from jostle.systems.base import vectors
from jostle.systems.features.vehicles.layout import build_layout
from jostle.systems.features.vehicles.state import VehicleState
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.stateful import StatefulProcessor
from jostle.systems.physics.system import Physics
from jostle.systems.world.node import Node

_EARTH = 9.81


class Vehicles(StatefulProcessor[Vehicle, VehicleState]):
    def __init__(self, physics: Physics) -> None:
        super().__init__(physics, Vehicle, VehicleState)
        self._gravity = self._world.physics.gravity

    def wheels(self) -> list[tuple[Node, Pose, float, float]]:
        """Each wheel's chassis, its pose in that one's unscaled frame with the axle along X, its radius and width."""
        return [(node, *wheel) for node, car in self._running() for wheel in car.wheel_poses()]

    def process(self, dt: float) -> None:
        for _, car in self._running():
            if car.solid.dynamic:
                car.step(self._physics, dt)

    def configure(self, node: Node, state: VehicleState, component: Vehicle, solid: Solid | None) -> None:
        state.running = False
        if solid is not None and solid.role == "rigid":
            gravity = max(vectors.length(self._gravity) * abs(solid.gravity_factor), _EARTH / self._world.physics.scale)
            state.fit(solid, component, build_layout(component, solid, gravity))
        elif node.active:
            self._world.journal.warn(
                f'The vehicle "{node.id}" has no solid chassis, so it cannot drive. Give it a shape, and either set '
                "collider.compound = true or make its children visual_only."
            )

    def _running(self) -> list[tuple[Node, VehicleState]]:
        if self._gravity != self._world.physics.gravity:
            self._gravity = self._world.physics.gravity
            self._changed.update({node: None for node, _ in self._world.each(VehicleState)})
        self.refresh()
        return [entry for entry in self._world.each(VehicleState) if entry[1].running]
