"""Turns the particles into quads that face the camera, as they are at the frame's own moment."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from PIL import Image

from jostle.components import Particles, WindowSettings
from jostle.components.particles import MOST_KEYS
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.base.viewpoint import View
from jostle.systems.features.particles import pool
from jostle.systems.features.particles.styles import CURVES, Styles
from jostle.systems.features.particles.system import Emitters
from jostle.systems.rendering import quads
from jostle.systems.rendering.meshes import Floats32
from jostle.systems.rendering.optional_files import load_as
from jostle.systems.rendering.plugin import RenderPlugin
from jostle.systems.rendering.quads import Quads
from jostle.systems.rendering.textures import TextureImage

_LEAST_PIXELS = 2.0
"""A smaller particle would flicker as it crossed pixels, so it is drawn this large, and fainter."""
_LARGEST_PIXEL_ART = 64


class ParticleDrawing(RenderPlugin):
    def quads(self, view: View, size: tuple[int, int]) -> Iterator[Quads]:
        emitters, time = self.app[Emitters], self.interpolator.time
        emitters.flush()
        held = emitters.pool
        live = held.alive(time)
        live = live[held.rows[live, pool.BORN] <= time + pool.ROUNDING]
        if not len(live):
            return
        rows, slots = held.rows.take(live, axis=0), held.follows[live]
        if len(local := (slots >= 0).nonzero()[0]):
            rows[local] = pool.in_world(rows[local], self.interpolator.poses[slots[local]])
        columns, numbers = rows.T.copy(), held.style[live]
        ages = np.maximum(time - columns[pool.BORN], 0)
        places, velocities = pool.flight(columns, ages)
        axes = np.reshape(vectors.matrix_of(view.rotation), (3, 3))
        places = axes.T @ (places - np.reshape(view.position, (3, 1)))
        images, pictures = self._pictures(emitters.styles)
        table = emitters.styles.rows
        made = _quad_rows(emitters.styles, numbers, pictures, columns, ages, places, axes.T @ velocities, view, size[1])
        if table["additive"][numbers].all():
            order = np.arange(len(live))
        else:
            # From far to near. Of two at one depth, as all are in 2D, the younger is in front.
            order = np.argsort(places[2] - 1e-6 * ages + 1e-13 * live)
        ranks = np.nan_to_num(table["order"], nan=quads.LAST)[numbers[order]]
        for rank in np.unique(ranks).tolist():
            yield Quads(made.take(order[ranks == rank], axis=0), images, rank, 0, view.position, axes)

    def _pictures(self, styles: Styles) -> tuple[list[TextureImage], Floats32]:
        """The images, and for each style its image's index, width, height and filter."""
        images, smooth = {_dot(): 0}, quads.FILTERS.index("linear")
        pictures = np.empty((len(styles.rows), 4), np.float32)
        pictures[:] = (0, *_dot().image.size, smooth)
        by_size = self.app[WindowSettings].filter == "auto"
        for number, (path, id) in styles.textures.items():
            if texture := load_as(self.app.world, path, id, f"{Particles.key}.texture"):
                large = by_size and max(texture.image.size) > _LARGEST_PIXEL_ART
                pictures[number] = (images.setdefault(texture, len(images)), *texture.image.size, smooth * large)
        return list(images), pictures


def _quad_rows(
    styles: Styles,
    numbers: Slots,
    pictures: Floats32,
    columns: Array,
    ages: Array,
    places: Array,
    velocities: Array,
    view: View,
    height: int,
) -> Floats32:
    """Places and velocities are in the camera's axes. The rows are built as columns, which numpy fills faster."""
    sizes, opacities, color = _along_curves(styles, numbers, ages / columns[pool.LIFE])
    size = (sizes[0] + (sizes[1] - sizes[0]) * columns[pool.SIZE_DRAW]) * columns[pool.SCALE]
    opacity = opacities[0] + (opacities[1] - opacities[0]) * columns[pool.OPACITY_DRAW]
    depths = np.maximum(-places[2], 1e-9)
    drawn = np.maximum(size, _LEAST_PIXELS * 2 / height * (view.half_height or view.half_height_at(1.0) * depths))
    picture = pictures.take(numbers, axis=0).T
    width, length = picture[1:3] * (drawn / picture[1:3].max(axis=0))
    angles = (columns[pool.ANGLE] + columns[pool.SPIN] * ages).astype(np.float32)
    cos, sin = np.cos(angles), np.sin(angles)
    if (stretch := styles.rows["stretch"][numbers]).any():
        # In perspective, moving in depth is moving across the screen too.
        seen = velocities[:2] if view.half_height else velocities[:2] + places[:2] * (velocities[2] / depths)
        speed = np.sqrt(seen[0] ** 2 + seen[1] ** 2) + 1e-30
        turned = stretch * speed > 1e-9
        cos, sin = np.where(turned, seen[1] / speed, cos), np.where(turned, -seen[0] / speed, sin)
        length += np.minimum(stretch, ages) * speed
    made = np.zeros((sum(quads.QUAD_LAYOUT), len(numbers)), np.float32)
    made[quads.ACROSS][:2], made[quads.UP][:2] = (cos * width, sin * width), (-sin * length, cos * length)
    made[quads.CORNER] = places - 0.5 * (made[quads.ACROSS] + made[quads.UP])
    made[quads.COLOR][:3], made[quads.COLOR][3] = color, opacity * (size / drawn) ** 2 * (places[2] < 0)
    made[quads.IMAGE], made[quads.REGION][2:], made[quads.FILTER] = picture[0], picture[1:3], picture[3]
    made[quads.ADDITIVE] = styles.rows["additive"][numbers]
    return np.ascontiguousarray(made.T)


def _along_curves(styles: Styles, numbers: Slots, shares: Array) -> Iterator[Array]:
    """For each curve, its three parts at these shares of life. Its keys are evenly spaced."""
    keys = styles.curves.reshape(-1, 3)
    for index in range(len(CURVES)):
        last = styles.rows["keys"][numbers, index] - 1
        along, first = np.minimum(shares, 1) * last, (numbers * len(CURVES) + index) * MOST_KEYS
        passed = along.astype(np.intp)
        before, after = (keys.take(first + key, axis=0).T for key in (passed, np.minimum(passed + 1, last)))
        yield before + (after - before) * (along - passed).astype(np.float32)


@cache
def _dot() -> TextureImage:
    x, y = np.meshgrid(*[np.linspace(-1, 1, 64)] * 2)
    image = Image.new("RGBA", (64, 64), "white")
    image.putalpha(Image.fromarray((255 * np.maximum(1 - x * x - y * y, 0) ** 2).round().astype(np.uint8)))
    return TextureImage(image, translucent=True)
