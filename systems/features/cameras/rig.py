"""Where the camera in use is, in each of its modes."""

import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple, Self

from jostle.components import Camera, WindowSettings
from jostle.components.spatial import NO_ROTATION, ZERO, Quat, Vec
from jostle.systems.base import vectors
from jostle.systems.base.viewpoint import FORWARD, STEEPEST, Orbit, View, angles_of, rotation_of, turned
from jostle.systems.features.cameras import scrolling
from jostle.systems.features.cameras.avoidance import free_share, risen
from jostle.systems.features.cameras.framing import Framing
from jostle.systems.features.input.state import Input
from jostle.systems.physics.system import Physics
from jostle.systems.world.node import Node
from jostle.systems.world.view_hints import ViewHint, hints_for

MOUSE_LOOK = ("first_person", "third_person")
_BEHIND: Vec = (0.0, 3.0, 8.0)
_FLAT_DISTANCE = 30.0
_WIDEN_EVERY = 20
_THIRD_PERSON_PITCH = -20.0
_STICK_SPEED = 180.0
"""Degrees a second."""
_BACK_OUT = 0.3
"""Seconds that a camera takes to move back out, once a wall has let it."""


class Surroundings(NamedTuple):
    physics: Physics
    input: Input
    hints: list[ViewHint]
    window: WindowSettings


@dataclass(init=False)
class CameraState:
    angles: tuple[float, float]
    heading: float
    centre: Vec
    orbit: Orbit
    steered: bool
    reach: float
    """The share of the way out from its subject that walls allow it."""

    def __init__(
        self, surroundings: Surroundings, node: Node | None, camera: Camera, before: Self | None = None
    ) -> None:
        self._physics, self._input, hints, self._window = surroundings
        world = self._world = self._physics.world
        self._hints, self.node, self.camera, self.reach = hints, node, camera, 1.0
        self.mode, self._target = camera.mode, camera.target
        self._seen = world.state.clock
        self._pose = node.pose if node else None
        """The object's pose when the camera last looked, which tells it when a script has moved the camera."""
        sized = node is not None and any(hint.half_size for hint in hints_for(node, hints))
        self._carried = sized or (node is not None and "shape" in node.components)
        """Whether the camera is a component of something solid, such as the player."""
        self._framing: Framing | None = None
        self.steered = self._widened = False
        self._coasted: deque[float] = deque(maxlen=3)
        """How long it had been since the last `move`, after each of the last steps."""
        self._planar = node is None and world.physics.dimensions == 2
        """The automatic camera of a 2D scene is orthographic, and never turns."""
        subject = self._subject()
        if node and self._target and subject is None:
            world.warn_if_unknown(node, "camera.target", self._target)
        elif node and (self.mode == "fixed" if subject is node else not self._carried and subject in node.family()):
            whom = "itself" if subject is node else "its own child"
            world.journal.warn(
                f'"{node.base_id}" has a camera that targets {whom}. Set camera.target to another object.'
            )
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
        self._turn = self._own_turn()
        if self.mode == "third_person" and self._turn in (None, NO_ROTATION):
            behind = angles_of(vectors.rotate(subject.pose[3:], FORWARD))[0] if subject else self.angles[0]
            self.angles = (behind, _THIRD_PERSON_PITCH)
            if self._authored:
                self.angles = angles_of(vectors.negated(self._authored))
        modes = {self.mode, before.mode} if before and before.node is node else set()
        if before and "third_person" in modes and modes.issubset(MOUSE_LOOK):
            self.angles, self._pose, self._turn = before.angles, before._pose, before._turn
        self._aim = self.centre
        """Where the subject was last seen. In a dead zone, the middle of that."""
        if self.mode == "follow_2d":
            self._scroll(subject, 1.0, snap=True)
        self.view = self._avoiding(self._look(subject), subject, 1.0)

    def matches(self, node: Node | None, camera: Camera) -> bool:
        if self._framing and self._framing.empty and self._world.step % _WIDEN_EVERY == 0 and not self.steered:
            return False
        return node is self.node and camera.mode == self.mode and camera.target == self._target

    def coast(self, dt: float) -> bool:
        """Steps the automatic camera, unless it has to `move`. Its easing has a closed form, which waits for a look."""
        if self._input.applied or self.node is not None or (framing := self._framing) is None:
            return False
        if self._world.step % _WIDEN_EVERY == 0 and not self.steered:
            self._widened = not framing.empty and framing.widen()
            if self._widened or framing.empty:
                return False
        self._coasted.append(self._coasted[-1] + dt if self._coasted else dt)
        return True

    def coasted_views(self) -> list[View]:
        """After each of the last steps in which it coasted."""
        return [self._orbit_view(*self._eased(seconds)) for seconds in self._coasted]

    def _eased(self, seconds: float) -> tuple[Vec, Orbit]:
        assert self._fitted is not None
        (centre, distance), blend = self._fitted, 1 - math.exp(-seconds / self.camera.smoothing)
        distance = self.orbit.distance + (0.0 if self.steered else distance - self.orbit.distance) * blend
        centre = vectors.add_scaled(self.centre, vectors.sub(centre, self.centre), blend)
        return centre, Orbit(self.orbit.yaw, self.orbit.pitch, distance, self.orbit.zoom, self.orbit.pan)

    def _orbit_view(self, centre: Vec, orbit: Orbit) -> View:
        fov = self.camera.fov
        flat = orbit.distance * math.tan(math.radians(fov) / 2) if self._planar else self.camera.orthographic_size
        return orbit.view(centre, fov, flat)

    def move(self, dt: float) -> bool:
        """Returns whether the view jumped."""
        if self._coasted:
            self.centre, self.orbit = self._eased(self._coasted[-1])
            self.view = self._orbit_view(self.centre, self.orbit)
            self._coasted.clear()
        state, subject = self._world.state, self._subject()
        anchor = self.node if self.mode == "fixed" else subject
        cut = bool(anchor and state.jumped_at[anchor.slot] > self._seen and self._jumps_with(anchor))
        self._seen = state.clock
        blend = 1 - math.exp(-dt / self.camera.smoothing) if self.camera.smoothing and not cut else 1.0
        if self.mode in MOUSE_LOOK:
            self._turn_head(dt)
        if self.mode == "follow_2d":
            self._scroll(subject, blend, snap=cut)
        elif self.mode not in ("fixed", "first_person"):
            if self.mode == "orbit":
                self._steer(blend)
            goal = subject.pose[:3] if subject else self._fitted[0] if self._fitted else self.centre
            if self.mode == "third_person" and (lag := math.dist(goal, self.centre)):
                # However fast the subject, it stays within the middle half of the picture.
                blend = max(blend, 1 - self.camera.distance * math.tan(math.radians(self.camera.fov) / 2) / 2 / lag)
            self.centre, self._aim = vectors.add_scaled(self.centre, vectors.sub(goal, self.centre), blend), goal
            if subject is not None:
                self.heading += math.remainder(self._heading_of(subject) - self.heading, 360) * blend
        self.view = self._avoiding(self._look(subject), subject, 1.0 if cut else 1 - math.exp(-dt / _BACK_OUT))
        return cut

    def place_object(self) -> None:
        """Gives the camera's object the view's pose, so that scripts can read where it looks."""
        node, view = self.node, self.view
        if node is None or (self.mode == "fixed" and not self._target):
            return
        pose, above = (*view.position, *view.rotation), self._subject()
        while above is not None and above is not node:
            above = above.parent
        # Moving an object that carries the subject would move the subject, and so on for ever.
        if self._carried or above is node:
            if self.mode != "first_person":
                self._pose = None
                return
            pose = (*node.pose[:3], *(rotation_of(self.angles[0], 0.0) if self._carried else view.rotation))
        if pose != node.pose:
            self._world.hierarchy.set_world(node, pose)
        self._pose, self._turn = node.pose, self._own_turn()

    def is_object_at_view(self) -> bool:
        return self.node is not None and math.dist(self.node.pose, (*self.view.position, *self.view.rotation)) < 1e-6

    def _jumps_with(self, teleported: Node) -> bool:
        """A camera that lags would sweep across the level to a target that has left its view."""
        if self.mode in ("third_person", "follow_2d"):
            far = self.view.half_height if self.mode == "follow_2d" else self.camera.distance
            return math.dist(teleported.pose[:3], self._aim) > (far or 0.0)
        return self.mode in ("fixed", "first_person")

    def _subject(self) -> Node | None:
        node = self.node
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

    def _own_turn(self) -> Quat | None:
        """The object's rotation from its parent. None if that is the player's, and so says nothing of the view."""
        return self._world.hierarchy.local_pose(self.node)[3:] if self.node and not self._carried else None

    def _turn_head(self, dt: float) -> None:
        node = self.node
        # Behind a player, the camera does not turn with the parent that it films.
        own = self.mode == "first_person" or self._own_turn() != self._turn
        if node and own and self._pose and node.pose[3:] != self._pose[3:]:
            # A script, or a parent, has turned it. The pitch is not in the pose of something that stands upright.
            yaw, pitch = angles_of(vectors.rotate(node.pose[3:], FORWARD))
            self.angles = (yaw, self.angles[1] if self._carried else pitch)
        # What the pointer did in the step that captured it was not meant for the camera.
        if self._input.captured and self.steered:
            self.angles = turned(*self.angles, self._input.mouse_delta, self.camera.sensitivity)
        self.steered = self._input.captured
        if self.mode == "third_person":
            axis, stick = self._input.axis, "pad_right_stick_"
            lean = axis(f"{stick}left", f"{stick}right"), axis(f"{stick}down", f"{stick}up")
            self.angles = turned(*self.angles, lean, _STICK_SPEED * dt)

    def _scroll(self, subject: Node | None, blend: float, *, snap: bool) -> None:
        assert self.node is not None
        camera, (x, y, z) = self.camera, self.camera.offset or ZERO
        place = (subject or self.node).pose[:3]
        free = snap or subject is None
        self._aim = place if free else scrolling.dragged(self._aim, place, camera.dead_zone)
        depth = self._aim[2] + (z or (self._authored or ZERO)[2] or _FLAT_DISTANCE) if subject else place[2]
        goal = (self._aim[0] + x, self._aim[1] + y, depth) if subject else (*place[:2], depth or _FLAT_DISTANCE)
        width, height = self._input.screen
        half = self._half_height() * width / height, self._half_height()
        bounds = scrolling.bounds_of(camera, self._world, self._hints)
        toward = vectors.sub(scrolling.confined(goal, half, bounds), self.centre)
        self.centre = scrolling.confined(vectors.add_scaled(self.centre, toward, 1.0 if free else blend), half, bounds)

    def _half_height(self) -> float:
        """By default, a pixel of a sprite is a pixel of the picture."""
        window = self._window
        return self.camera.orthographic_size or (window.resolution or window.size)[1] / window.pixels_per_unit / 2

    def _avoiding(self, view: View, subject: Node | None, recovery: float) -> View:
        """Moves in at once to stay in front of what would hide the subject, and eases back out."""
        layers = self.camera.avoid if self.camera.avoid is not None or self.mode != "third_person" else "all"
        if not layers or subject is None or self.node is None or self.mode not in ("third_person", "follow", "orbit"):
            self.reach = 1.0
            return view
        start = subject.pose[:3]
        way = vectors.sub(view.position, start)
        free = free_share(self._physics, self.node, subject, way, layers)
        self.reach = min(free, self.reach + (free - self.reach) * recovery)
        # Over a shoulder it is used for aiming, so there it keeps its direction.
        if self.mode == "third_person" and not (self.camera.offset or ZERO)[0] and (higher := risen(way, self.reach)):
            share = free_share(self._physics, self.node, subject, higher, layers)
            if share * vectors.length(higher) > self.reach * vectors.length(way):
                pitch = max(self.angles[1] + angles_of(way)[1] - angles_of(higher)[1], -STEEPEST)
                rotation = rotation_of(self.angles[0], pitch)
                return view._replace(position=vectors.add_scaled(start, higher, share), rotation=rotation)
        return view._replace(position=vectors.add_scaled(start, way, self.reach))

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
            if self._widened or (self._world.step % _WIDEN_EVERY == 0 and self._framing.widen()) or resized:
                self._fitted, self._widened = self._fit(self._framing), False
            orbit.distance += (self._fitted[1] - orbit.distance) * blend

    def _fit(self, framing: Framing) -> tuple[Vec, float]:
        width, height = self._input.screen
        return framing.fit(rotation_of(self.orbit.yaw, self.orbit.pitch), self.camera.fov, width / height)

    def _look(self, subject: Node | None) -> View:
        camera = self.camera
        lens = (camera.fov, camera.orthographic_size)
        if self.mode == "orbit" or self.node is None:
            return self._orbit_view(self.centre, self.orbit)
        if self.mode == "follow_2d":
            return View(self.centre, NO_ROTATION, camera.fov, self._half_height())
        if self.mode == "third_person":
            pivot = vectors.add(self.centre, vectors.rotate(rotation_of(self.angles[0], 0.0), camera.offset or ZERO))
            return Orbit(*self.angles, camera.distance).view(pivot, *lens)
        pose = self.node.pose
        if self.mode == "first_person":
            offset, eye = camera.offset, (subject or self.node).pose
            for hint in hints_for(subject, self._hints) if subject and offset is None else ():
                if subject and hint.half_size and hint.eye_level:
                    offset = (0.0, hint.eye_level * hint.half_size(subject.components[hint.key], subject.scale)[1], 0.0)
            offset = vectors.rotate(rotation_of(self.angles[0], 0.0), offset or ZERO)
            return View(vectors.add(eye, offset), rotation_of(*self.angles), *lens)
        if self.mode == "follow":
            behind = (0.0, 0.0, _FLAT_DISTANCE) if camera.orthographic_size else _BEHIND
            offset = vectors.rotate(rotation_of(self.heading, 0.0), camera.offset or self._authored or behind)
            return Orbit.from_offset(offset).view(self.centre, *lens)
        if self._world.physics.dimensions == 2 and pose[2] == 0:
            # Placed with two numbers, it would be inside what it should show.
            x, y = (subject or self.node).pose[:2]
            return View((x, y, _FLAT_DISTANCE), pose[3:], camera.fov, self._half_height())
        if subject is None or subject.pose[:3] == pose[:3]:
            return View(pose[:3], pose[3:], *lens)
        sight = vectors.sub(subject.pose, pose)
        return View(pose[:3], rotation_of(*angles_of(sight)), *lens, vectors.length(sight))
