"""Where a camera is and what it sees, and the orbit that the mouse steers."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from jostle.components.limits import MAX_COORDINATE
from jostle.components.spatial import Quat, Vec, quat_from_euler
from jostle.systems.base import vectors

FORWARD: Vec = (0.0, 0.0, -1.0)
STEEPEST = 89.0
_ZOOM_PER_NOTCH = 0.88


class View(NamedTuple):
    position: Vec
    rotation: Quat
    fov: float = 55.0
    half_height: float | None = None
    """Of an orthographic view."""
    focus: float | None = None
    """How far away its subject is, where it has one."""

    @property
    def forward(self) -> Vec:
        return vectors.rotate(self.rotation, FORWARD)

    def half_height_at(self, depth: float) -> float:
        return self.half_height or depth * math.tan(math.radians(self.fov) / 2)

    def ray(self, pixel: tuple[float, float], screen: tuple[int, int]) -> tuple[Vec, Vec]:
        """The origin and unit direction of what a pixel shows. Pixels count from the bottom left."""
        spread = self.half_height_at(1.0) * 2 / screen[1]
        x, y = (pixel[0] - screen[0] / 2) * spread, (pixel[1] - screen[1] / 2) * spread
        if self.half_height:
            return vectors.add(self.position, vectors.rotate(self.rotation, (x, y, 0.0))), self.forward
        return self.position, vectors.unit(vectors.rotate(self.rotation, (x, y, -1.0)))

    def pixel_of(self, point: vectors.Floats, screen: tuple[float, float]) -> tuple[float, float] | None:
        """None for a point behind the camera."""
        x, y, z = vectors.unrotate(self.rotation, vectors.sub(point, self.position))
        if z > -1e-9:
            return None
        zoom = screen[1] / 2 / self.half_height_at(-z)
        return (screen[0] / 2 + x * zoom, screen[1] / 2 + y * zoom)

    def towards(self, later: "View", fraction: float) -> "View":
        position = vectors.add_scaled(self.position, vectors.sub(later.position, self.position), fraction)
        size = later.half_height
        if size and self.half_height:
            size = self.half_height + (size - self.half_height) * fraction
        fov = self.fov + (later.fov - self.fov) * fraction
        return View(position, vectors.slerp(self.rotation, later.rotation, fraction), fov, size, later.focus)


def angles_of(forward: Vec) -> tuple[float, float]:
    """Yaw about Y and pitch above the horizon, in degrees."""
    x, y, z = forward
    level = math.hypot(x, z)
    return math.degrees(math.atan2(-x, -z)) if level > 1e-9 * abs(y) else 0.0, math.degrees(math.atan2(y, level))


@lru_cache(maxsize=8)
def rotation_of(yaw: float, pitch: float) -> Quat:
    return quat_from_euler((pitch, yaw, 0.0))


def turned(yaw: float, pitch: float, motion: tuple[float, float], sensitivity: float) -> tuple[float, float]:
    return yaw - motion[0] * sensitivity, min(max(pitch + motion[1] * sensitivity, -STEEPEST), STEEPEST)


@dataclass
class Orbit:
    yaw: float
    pitch: float
    distance: float
    zoom: float = 1.0
    """What the wheel has multiplied the distance by."""
    pan: Vec = (0.0, 0.0, 0.0)

    @classmethod
    def from_offset(cls, offset: Vec) -> "Orbit":
        return cls(*angles_of(vectors.negated(offset)), max(vectors.length(offset), 1e-3))

    def turn(self, motion: tuple[float, float], sensitivity: float) -> None:
        self.yaw, self.pitch = turned(self.yaw, self.pitch, motion, sensitivity)

    def scroll(self, notches: float) -> None:
        self.zoom = min(max(self.zoom * _ZOOM_PER_NOTCH ** min(max(notches, -100), 100), 1e-3), 1e3)

    def slide(self, motion: tuple[float, float], view: View, screen_height: int) -> None:
        """Moves the centre so that it stays under the pointer."""
        pixel = 2 * view.half_height_at(self.distance * self.zoom) / screen_height
        self.pan = vectors.add_scaled(self.pan, vectors.rotate(view.rotation, (*motion, 0.0)), -pixel)

    def view(self, centre: Vec, fov: float, half_height: float | None) -> View:
        rotation = rotation_of(self.yaw, self.pitch)
        # Zooming an orthographic view narrows it. Moving closer would only cut into the scene.
        distance = min(self.distance * (1.0 if half_height else self.zoom), MAX_COORDINATE)
        position = vectors.add(vectors.add(centre, self.pan), vectors.rotate(rotation, (0.0, 0.0, distance)))
        return View(position, rotation, fov, half_height and half_height * self.zoom, distance)
