"""Cameras move in steps, from the game's input, so a picking ray is the same in a window, headless and in a replay."""

import math
from dataclasses import dataclass

import esper

from jostle.components import Camera
from jostle.components.spatial import ZERO, Vec
from jostle.systems.base import vectors
from jostle.systems.base.viewpoint import FORWARD, Orbit, View, angles_of, rotation_of, turned
from jostle.systems.features.cameras.framing import Framing
from jostle.systems.features.input.state import Input
from jostle.systems.physics.system import Physics
from jostle.systems.world.app import Stateful
from jostle.systems.world.node import Node
from jostle.systems.world.view_hints import ViewHint, hints_for
from jostle.systems.world.world import World

_AUTOMATIC = None, Camera(mode="orbit", smoothing=0.5, fov=36.0)
_BEHIND: Vec = (0.0, 3.0, 8.0)
_WIDEN_EVERY = 20
_SETTLED = 1e-4
"""Of the distance to the scene, which is well under a pixel."""


class Cameras(esper.Processor, Stateful):
    def __init__(self, physics: Physics, input: Input, hints: list[ViewHint]) -> None:
        self._world, self._input, self._hints = physics.world, input, hints
        self._state: CameraState | None = None
        """Of the camera in use, whose object holds it. The automatic camera has no object."""
        self._before: View | None = None

    def process(self, dt: float) -> None:
        node, camera = self._chosen()
        if self._state is None or not self._state.matches(node, camera):
            was_looking = self._state is not None and self._state.mode == "first_person"
            if was_looking != (camera.mode == "first_person"):
                self._input.captured = not was_looking
            for holder, _ in self._world.each(CameraState):
                holder.drop_state(CameraState)
            self._state = CameraState(self._world, self._input, self._hints, node, camera)
            if node is not None:
                node.set_state(self._state)
        state = self._state
        if node is None and state.is_settled():
            self._before = None
            return
        before, state.camera = state.view, camera
        cut = state.move(dt)
        self._before = None if cut else before
        state.place_object()

    def view(self, fraction: float = 1.0) -> View:
        """What is seen, `fraction` of the way through the last step. Looking changes nothing."""
        if self._state is None:
            return CameraState(self._world, self._input, self._hints, *self._chosen()).view
        if self._before is None or fraction >= 1:
            return self._state.view
        return self._before.towards(self._state.view, fraction)

    def mouse_ray(self) -> tuple[Vec, Vec]:
        """Through the pointer, or through the middle of the screen while the mouse is captured."""
        width, height = screen = self._input.screen
        return self.view().ray((width / 2, height / 2) if self._input.captured else self._input.mouse, screen)

    def hashed_state(self) -> object:
        """What the player has done to the automatic camera. Its distance follows from the window's shape."""
        state = self._state
        return state and state.steered and (state.orbit.yaw, state.orbit.pitch, state.orbit.zoom, state.orbit.pan)

    def _chosen(self) -> tuple[Node | None, Camera]:
        for node, camera in reversed(self._world.each(Camera)):
            if node.active and camera.active:
                return node, camera
        return _AUTOMATIC


@dataclass(init=False)
class CameraState:
    angles: tuple[float, float]
    heading: float
    centre: Vec
    orbit: Orbit
    steered: bool

    def __init__(self, world: World, input: Input, hints: list[ViewHint], node: Node | None, camera: Camera) -> None:
        self._hints = hints
        self._world, self._input, self._node, self.camera = world, input, node, camera
        self.mode, self._target = camera.mode, camera.target
        self._seen = world.state.clock
        self._pose = node.pose if node else None
        """The object's pose when the camera last looked, which tells it when a script has moved the camera."""
        sized = node is not None and any(hint.half_size for hint in hints_for(node, hints))
        self._carried = sized or (node is not None and "shape" in node.components)
        """Whether the camera is a component of something solid, such as the player."""
        self._framing: Framing | None = None
        self.steered = False
        self._planar = node is None and world.physics.dimensions == 2
        """The automatic camera of a 2D scene is orthographic, and never turns."""
        subject = self._subject()
        if self.mode == "orbit" and subject is None:
            self._framing = Framing(world, hints)
        self.centre = self._framing.centre if self._framing else subject.pose[:3] if subject else ZERO
        self.heading = self._heading_of(subject)
        self.angles = angles_of(vectors.rotate(node.pose[3:], FORWARD)) if node else (0.0, 0.0)
        placed = node is not None and subject is not node and any(node.pose[:3]) and node.pose[:3] != self.centre
        self._authored = vectors.sub(node.pose, self.centre) if node and placed else None
        if self._authored and self.mode == "follow":
            self._authored = vectors.unrotate(rotation_of(self.heading, 0.0), self._authored)
        self._offset = camera.offset
        self.orbit = Orbit.from_offset(camera.offset or self._authored or _BEHIND)
        self._fitted: tuple[Vec, float] | None = None
        """The centre and distance that show the whole scene, for an orbit that was given no place."""
        if self._framing and not (camera.offset or self._authored):
            self.orbit.yaw, self.orbit.pitch = (0.0, -8.0) if self._framing.flat else (28.0, -28.0)
            if self._planar:
                self.orbit.yaw = self.orbit.pitch = 0.0
            self.centre, self.orbit.distance = self._fitted = self._fit(self._framing)
        self.view = self._look(subject)

    def matches(self, node: Node | None, camera: Camera) -> bool:
        if self._framing and self._framing.empty and self._world.step % _WIDEN_EVERY == 0 and not self.steered:
            return False
        return node is self._node and camera.mode == self.mode and camera.target == self._target

    def is_settled(self) -> bool:
        """Whether the automatic camera has reached its place, and nothing in this step can move it."""
        if self._fitted is None or self._input.applied or self._world.step % _WIDEN_EVERY == 0:
            return False
        centre, distance = self._fitted
        return math.dist(centre, self.centre) + abs(distance - self.orbit.distance) < _SETTLED * distance

    def move(self, dt: float) -> bool:
        """Returns whether the view jumped."""
        state, subject = self._world.state, self._subject()
        anchor = self._node if self.mode == "fixed" else subject
        cut = anchor and self.mode in ("fixed", "first_person") and state.jumped_at[anchor.slot] > self._seen
        self._seen = state.clock
        blend = 1 - math.exp(-dt / self.camera.smoothing) if self.camera.smoothing else 1.0
        if self.mode == "first_person":
            self._turn_head()
        elif self.mode != "fixed":
            if self.mode == "orbit":
                self._steer(blend)
            goal = subject.pose[:3] if subject else self._fitted[0] if self._fitted else self.centre
            self.centre = vectors.add_scaled(self.centre, vectors.sub(goal, self.centre), blend)
            if subject is not None:
                self.heading += math.remainder(self._heading_of(subject) - self.heading, 360) * blend
        self.view = self._look(subject)
        return bool(cut)

    def place_object(self) -> None:
        """Gives the camera's object the view's pose, so that scripts can read where it looks."""
        node, view = self._node, self.view
        if node is None or (self.mode == "fixed" and not self._target):
            return
        pose, above = (*view.position, *view.rotation), self._subject()
        while above is not None and above is not node:
            above = above.parent
        # Moving an object that carries the subject would move the subject, and so on for ever.
        if self._carried or above is node:
            if self.mode != "first_person":
                return
            pose = (*node.pose[:3], *(rotation_of(self.angles[0], 0.0) if self._carried else view.rotation))
        if pose != node.pose:
            self._world.hierarchy.set_world(node, pose)
        self._pose = node.pose

    def _subject(self) -> Node | None:
        node = self._node
        if self._target:
            return self._world.nodes.get(self._target)
        if node is None or self.mode == "fixed":
            return None
        if self._carried or self.mode == "first_person":
            return node
        return node.parent or (node if self.mode == "follow" else None)

    def _heading_of(self, subject: Node | None) -> float:
        if subject is None or self.mode != "follow":
            return 0.0
        chase = self.camera.chase
        if not (any(hint.chase for hint in hints_for(subject, self._hints)) if chase is None else chase):
            return 0.0
        return angles_of(vectors.rotate(subject.pose[3:], FORWARD))[0]

    def _turn_head(self) -> None:
        node = self._node
        if node and self._pose and node.pose[3:] != self._pose[3:]:
            # A script, or a parent, has turned it. The pitch is not in the pose of something that stands upright.
            yaw, pitch = angles_of(vectors.rotate(node.pose[3:], FORWARD))
            self.angles = (yaw, self.angles[1] if self._carried else pitch)
        # What the pointer did in the step that captured it was not meant for the camera.
        if self._input.captured and self.steered:
            self.angles = turned(*self.angles, self._input.mouse_delta, self.camera.sensitivity)
        self.steered = self._input.captured

    def _steer(self, blend: float) -> None:
        input, orbit = self._input, self.orbit
        if self.camera.offset != self._offset:
            self._offset, self._fitted = self.camera.offset, None
            orbit = self.orbit = Orbit.from_offset(self._offset or self._authored or _BEHIND)
        if input.applied:
            if (input.captured or "mouse_right" in input.strengths) and not self._planar:
                orbit.turn(input.mouse_delta, self.camera.sensitivity)
            elif input.strengths.keys() & {"mouse_right", "mouse_middle"}:
                orbit.slide(input.mouse_delta, self.view, input.screen[1])
            orbit.scroll(input.scroll)
            self.steered |= bool(input.scroll or input.strengths.keys() & {"mouse_right", "mouse_middle"})
        if self._framing and self._fitted and not self.steered:
            resized = any(event.screen for event in input.applied)
            if (self._world.step % _WIDEN_EVERY == 0 and self._framing.widen()) or resized:
                self._fitted = self._fit(self._framing)
            orbit.distance += (self._fitted[1] - orbit.distance) * blend

    def _fit(self, framing: Framing) -> tuple[Vec, float]:
        width, height = self._input.screen
        return framing.fit(rotation_of(self.orbit.yaw, self.orbit.pitch), self.camera.fov, width / height)

    def _look(self, subject: Node | None) -> View:
        camera = self.camera
        lens = (camera.fov, camera.orthographic_size)
        if self._planar:
            lens = (camera.fov, self.orbit.distance * math.tan(math.radians(camera.fov) / 2))
        if self.mode == "orbit" or self._node is None:
            return self.orbit.view(self.centre, *lens)
        pose = self._node.pose
        if self.mode == "first_person":
            offset, eye = camera.offset, (subject or self._node).pose
            for hint in hints_for(subject, self._hints) if subject and offset is None else ():
                if subject and hint.half_size and hint.eye_level:
                    offset = (0.0, hint.eye_level * hint.half_size(subject.components[hint.key], subject.scale)[1], 0.0)
            offset = vectors.rotate(rotation_of(self.angles[0], 0.0), offset or ZERO)
            return View(vectors.add(eye, offset), rotation_of(*self.angles), *lens)
        if self.mode == "follow":
            behind = (0.0, 0.0, 30.0) if camera.orthographic_size else _BEHIND
            offset = vectors.rotate(rotation_of(self.heading, 0.0), camera.offset or self._authored or behind)
            return Orbit.from_offset(offset).view(self.centre, *lens)
        if subject is None or subject.pose[:3] == pose[:3]:
            return View(pose[:3], pose[3:], *lens)
        sight = vectors.sub(subject.pose, pose)
        return View(pose[:3], rotation_of(*angles_of(sight)), *lens, vectors.length(sight))
