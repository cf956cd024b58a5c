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
_PIXELS, _IMAGE, _FILTER, _ADDITIVE, _STRETCH = slice(0, 2), 2, 3, 4, 5
"""The rows of a style's look."""


class ParticleDrawing(RenderPlugin):
    def quads(self, view: View, size: tuple[int, int]) -> Iterator[Quads]:
        emitters, time = self.app[Emitters], self.interpolator.time
        emitters.flush()
        held, table = emitters.pool, emitters.styles.rows
        live = ((held.dies > time + pool.ROUNDING) & (held.columns[pool.BORN] <= time + pool.ROUNDING)).nonzero()[0]
        if not len(live):
            return
        columns, slots, numbers = held.columns.take(live, axis=1), held.follows.take(live), held.style.take(live)
        if len(local := (slots >= 0).nonzero()[0]):
            columns[:, local] = pool.in_world(columns[:, local], self.interpolator.poses[slots[local]])
        ages = np.maximum(time - columns[pool.BORN], 0)
        places, velocities = pool.flight(columns, ages)
        axes = np.reshape(vectors.matrix_of(view.rotation), (3, 3))
        places = axes.T @ (places - np.reshape(view.position, (3, 1)))
        images, looks = self._looks(emitters.styles)
        look = looks.take(numbers, axis=1)
        made = np.zeros((sum(quads.QUAD_LAYOUT), len(live)), np.float32)
        made[quads.IMAGE], made[quads.FILTER], made[quads.ADDITIVE] = look[_IMAGE], look[_FILTER], look[_ADDITIVE]
        made[quads.REGION][2:], made[quads.CORNER] = look[_PIXELS], places
        sizes = _paint(made, emitters.styles, numbers, columns, ages)
        _shape(made, sizes, look, columns, ages, axes.T @ velocities, view, size[1])
        # From far to near. Of two at one depth, as all are in 2D, the younger is in front. Adding light needs no order.
        order = np.arange(len(live)) if look[_ADDITIVE].all() else np.argsort(places[2] - 1e-6 * ages + 1e-13 * live)
        ranks, rows = np.nan_to_num(table["order"], nan=quads.LAST), np.ascontiguousarray(made.T)
        present = set(ranks[np.bincount(numbers).nonzero()[0]].tolist())
        for rank in present:
            own = order if len(present) == 1 else order[ranks[numbers[order]] == rank]
            yield Quads(rows.take(own, axis=0), images, rank, 0, view.position, axes)

    def _looks(self, styles: Styles) -> tuple[list[TextureImage], Floats32]:
        """The images, and a column for each style."""
        images, smooth = {_dot(): 0}, quads.FILTERS.index("linear")
        looks = np.zeros((_STRETCH + 1, len(styles.rows)), np.float32)
        looks[_PIXELS], looks[_FILTER] = _dot().image.width, smooth
        looks[_ADDITIVE], looks[_STRETCH] = styles.rows["additive"], styles.rows["stretch"]
        by_size = self.app[WindowSettings].filter == "auto"
        for number, (path, id) in styles.textures.items():
            if texture := load_as(self.app.world, path, id, f"{Particles.key}.texture"):
                looks[_PIXELS, number], looks[_IMAGE, number] = (
                    texture.image.size,
                    images.setdefault(texture, len(images)),
                )
                looks[_FILTER, number] = smooth * (by_size and max(texture.image.size) > _LARGEST_PIXEL_ART)
        return list(images), looks


def _paint(made: Floats32, styles: Styles, numbers: Slots, columns: Array, ages: Array) -> Floats32:
    """Fills in the colours, and gives the sizes. `made` is the quads transposed, which numpy fills faster."""
    shares = np.minimum(ages / columns[pool.LIFE], 1).astype(np.float32)
    keys, curves = styles.curves.reshape(-1, 8), []
    for index in range(len(CURVES)):
        along = shares * (styles.rows["keys"][:, index] - 1).astype(np.float32).take(numbers)
        passed = np.floor(along)
        key = keys.take((numbers * len(CURVES) + index) * MOST_KEYS + passed.astype(np.intp), axis=0).T
        along -= passed
        curves.append([key[part] + key[4 + part] * along for part in range(3 if CURVES[index] == "color" else 2)])
    (least, most), (faintest, boldest), made[quads.COLOR][:3] = curves
    made[quads.COLOR][3] = faintest + (boldest - faintest) * columns[pool.OPACITY_DRAW]
    sizes: Floats32 = ((least + (most - least) * columns[pool.SIZE_DRAW]) * columns[pool.SCALE]).astype(np.float32)
    return sizes


def _shape(
    made: Floats32,
    sizes: Floats32,
    look: Floats32,
    columns: Array,
    ages: Array,
    velocities: Array,
    view: View,
    height: int,
) -> None:
    """Turns each quad's centre, which is in the camera's axes as the velocities are, into a corner and two edges."""
    places, opacity = made[quads.CORNER], made[quads.COLOR][3]
    depths = np.maximum(-places[2], 1e-9)
    drawn = np.maximum(sizes, _LEAST_PIXELS * 2 / height * (view.half_height or view.half_height_at(1.0) * depths))
    # Close to the eye, one particle would fill the screen, so it fades out.
    opacity *= (sizes / drawn) ** 2 * (places[2] < 0) * (1.0 if view.half_height else np.minimum(depths / drawn, 1))
    width, length = look[_PIXELS] * (drawn * (opacity > 0) / np.maximum(*look[_PIXELS]))
    angles = (columns[pool.ANGLE] + columns[pool.SPIN] * ages).astype(np.float32)
    cos, sin = np.cos(angles), np.sin(angles)
    if look[_STRETCH].any():
        seen = velocities[:2]
        if not view.half_height:
            # Moving in depth is moving across the screen too. Beside the eye, that would grow without bound.
            seen = seen + np.clip(places[:2] / depths, -2, 2) * velocities[2]
        speed = np.sqrt(seen[0] ** 2 + seen[1] ** 2) + 1e-30
        turned = look[_STRETCH] * speed > 1e-9
        cos, sin = np.where(turned, seen[1] / speed, cos), np.where(turned, -seen[0] / speed, sin)
        length += np.minimum(look[_STRETCH], ages) * speed
    across, up = made[quads.ACROSS][:2], made[quads.UP][:2]
    across[0], across[1], up[0], up[1] = cos * width, sin * width, -sin * length, cos * length
    places[:2] -= 0.5 * (across + up)


@cache
def _dot() -> TextureImage:
    x, y = np.meshgrid(*[np.linspace(-1, 1, 64)] * 2)
    image = Image.new("RGBA", (64, 64), "white")
    image.putalpha(Image.fromarray((255 * np.maximum(1 - x * x - y * y, 0) ** 2).round().astype(np.uint8)))
    return TextureImage(image, translucent=True)
