"""Cameras move in steps, from the game's input, so a picking ray is the same in a window, headless and in a replay."""

import esper
import numpy as np

from jostle.components import Camera
from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.base.cuts import are_cuts
from jostle.systems.base.viewpoint import View
from jostle.systems.features.cameras.rig import MOUSE_LOOK, CameraState, Surroundings
from jostle.systems.features.cameras.shake import Shake
from jostle.systems.world.app import Stateful
from jostle.systems.world.node import Node

_AUTOMATIC = None, Camera(mode="orbit", smoothing=0.5, fov=36.0)


class Cameras(esper.Processor, Stateful):
    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings, self._world, self._input = surroundings, surroundings.physics.world, surroundings.input
        self._state: CameraState | None = None
        """Of the camera in use, whose object holds it. The automatic camera has no object."""
        self._trail: tuple[View, ...] = ()
        """The views after the last steps, up to three, since the camera last jumped. Coasting adds none."""
        self.shake = Shake()

    def process(self, dt: float) -> None:
        if self.shake.tremors:
            self.shake.advance(dt)
        node, camera = self._chosen() if Camera in self._world.ecs.holders else _AUTOMATIC
        if node is None and self._state is not None and self._state.coast(dt):
            return
        if self._state is None or not self._state.matches(node, camera):
            was_looking = self._state is not None and self._state.mode in MOUSE_LOOK
            if was_looking != (camera.mode in MOUSE_LOOK):
                self._input.captured = not was_looking
            for holder, _ in self._world.each(CameraState):
                holder.drop_state(CameraState)
            self._state = CameraState(self._surroundings, node, camera, self._state)
            self._trail = ()
            if node is not None:
                node.set_state(self._state)
        state = self._state
        state.camera, trail = camera, self._views()
        earlier = () if state.move(dt) else trail[-2:]
        self._trail = (*earlier, state.view)
        state.place_object()

    def view(self, fraction: float = 1.0) -> View:
        """What is seen, `fraction` of the way through the last step. Looking changes nothing."""
        trail = self._views()
        view = trail[-1] if trail else CameraState(self._surroundings, *self._chosen()).view
        if fraction < 1 and len(trail) > 1:
            earlier, before = trail[0], trail[-2]
            poses = np.array([[(*each.position, *each.rotation)] for each in (earlier, before, view)])
            if not are_cuts(poses[0], poses[1], poses[2], 1 / self._world.physics.scale)[0]:
                view = before.towards(view, fraction)
        return self.shake.applied_to(view, (1 - fraction) * self._world.dt)

    def carrier(self) -> Node | None:
        """The object that is at the point of view, whose children therefore stay in one place on the screen."""
        state = self._state or CameraState(self._surroundings, *self._chosen())
        return state.node if state.node and state.node.alive and state.is_object_at_view() else None

    def mouse_ray(self) -> tuple[Vec, Vec]:
        """Through the pointer, or through the middle of the screen while the mouse is captured."""
        width, height = screen = self._input.screen
        return self.view().ray((width / 2, height / 2) if self._input.captured else self._input.mouse, screen)

    def to_screen(self, point: Vec) -> Vec | None:
        view = self.view()
        pixel = view.pixel_of(point, self._input.screen)
        return pixel and (*pixel, vectors.dot(vectors.sub(point, view.position), view.forward))

    def to_world(self, pixels: Vec) -> Vec | None:
        view = self.view()
        origin, direction = view.ray((pixels[0], pixels[1]), self._input.screen)
        if pixels[2]:
            return vectors.add_scaled(origin, direction, pixels[2] / vectors.dot(direction, view.forward))
        axis = 2 if self._world.physics.dimensions == 2 or abs(view.forward[2]) > 1 - 1e-9 else 1
        if abs(direction[axis]) < 1e-9 or origin[axis] * direction[axis] > 0:
            return None
        return vectors.add_scaled(origin, direction, -origin[axis] / direction[axis])

    def hashed_state(self) -> object:
        """What the player has done to the automatic camera. Its distance follows from the window's shape."""
        state = self._state
        steered = state and state.steered and (state.orbit.yaw, state.orbit.pitch, state.orbit.zoom, state.orbit.pan)
        return (steered, self.shake.tremors) if self.shake.tremors else steered

    def _views(self) -> tuple[View, ...]:
        state = self._state
        return (*self._trail, *state.coasted_views())[-3:] if state and state.node is None else self._trail

    def _chosen(self) -> tuple[Node | None, Camera]:
        for node, camera in reversed(self._world.each(Camera)):
            if node.active and camera.active:
                return node, camera
        return _AUTOMATIC
