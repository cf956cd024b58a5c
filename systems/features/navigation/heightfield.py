"""A layered height field: in each column of a square grid, every floor that has headroom."""

import numpy as np

from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.features.navigation.profile import RADIUS, Profile
from jostle.systems.features.navigation.surfaces import Surfaces, normals_of
from jostle.systems.features.navigation.work import Baking, batches


def spread(counts: Slots) -> tuple[Slots, Slots]:
    """Lists each index as often as its count says, and numbers its copies from 0."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - np.repeat(np.cumsum(counts) - counts, counts)


class Heightfield:
    """Floors are sorted by column, then by height. A column's number is its row times `size`, plus its place in it."""

    def __init__(self, profile: Profile, x: float, z: float, size: int, pitch: float) -> None:
        """`x` and `z` are those of the first sample, and `pitch` is the distance to the next."""
        self.x, self.z, self.size, self.pitch, self.profile = x, z, size, pitch, profile
        slope = np.sqrt(1 / profile.min_ground_y**2 - 1)
        self.rise = min(max(profile.step, 1.01 * slope), 0.49 * profile.headroom)
        """The most by which two floors differ that are next to each other."""

    def sample(self, surfaces: Surfaces) -> Baking[None]:
        """Finds the floors, a band of rows at a time."""
        corners, size = surfaces.faces - (self.x, 0, self.z), self.size
        lower, upper = (
            np.ceil(pick(pick(*corners.swapaxes(0, 1)[:2]), corners[:, 2]) / self.pitch).clip(0, size).astype(np.intp)
            for pick in (np.minimum, np.maximum)
        )
        weights = 0.05 * (upper[:, 0] - lower[:, 0]) + 0.5
        costs = np.cumsum(np.bincount(lower[:, 2], weights, size + 1) - np.bincount(upper[:, 2], weights, size + 1))
        yield 80 + 0.15 * len(corners)
        bands = []
        for band in batches(costs[:size]):
            met = (lower[:, 2] < band.stop) & (upper[:, 2] > band.start) & (lower[:, 2] < upper[:, 2])
            bands.append(self._sample(corners[met], surfaces.sides[met], surfaces.ledges[met], band))
            yield 300 + float(costs[band].sum())
        self._set(*map(np.concatenate, zip(*bands, strict=True)))
        yield 50 + 0.02 * len(self.columns)

    def find(self, columns: Slots, heights: Array, tolerance: float) -> Slots:
        """For each, the floor in that column which is near that height, or -1."""
        wanted = columns * self._stride + (heights - self._lowest)
        found = self._keys.searchsorted(wanted - tolerance)
        return np.where(self._keys[found] <= wanted + tolerance, found, -1)

    def floors_in(self, columns: Slots) -> tuple[Slots, Slots]:
        """Each floor in some columns, after the index of its column among them."""
        firsts = self._firsts[columns]
        owners, numbers = spread(self._firsts[columns + 1] - firsts)
        return owners, firsts[owners] + numbers

    def link(self) -> Baking[None]:
        """Finds each floor's neighbours."""
        yield from self._find_neighbours()
        if self._fill_cracks():
            yield 300 + 0.1 * len(self.columns)
            yield from self._find_neighbours()
        self.standing: Array = self.heights + _lift(self.slopes)
        """How high the capsule's lowest point is, which a slope or the edge of a step holds up."""
        yield 300 + 0.05 * len(self.columns)

    def clear(self) -> Mask:
        """The floors that have headroom, and all four neighbours, and so are not at a ledge."""
        clear: Mask = (self.neighbours >= 0).all(axis=0) & (self.ceilings - self.standing >= self.profile.headroom)
        return clear

    def _find_neighbours(self) -> Baking[None]:
        self.neighbours: Slots = np.full((4, len(self.columns)), -1)
        """East, north, west and south, where north is +Z."""
        for way, stride in enumerate((1, self.size)):
            near, far = self._pairs(np.arange(len(self.columns)), way, stride, 1)
            self.neighbours[way, near], self.neighbours[way + 2, far] = far, near
            yield 100 + 0.05 * len(self.columns)

    def _pairs(self, near: Slots, way: int, stride: int, cells: int) -> tuple[Slots, Slots]:
        """Those of some floors from which a character can go on to one so many cells away, and those others."""
        far = self.find(self.columns[near] + cells * stride, self.heights[near], self.rise)
        near, far = near[far >= 0], far[far >= 0]
        rises = self.heights[far] - self.heights[near]
        high = np.flatnonzero(np.abs(rises) > RADIUS / 4)
        rises, slopes = rises[high], self.slopes[np.array([near[high], far[high]])]
        along = slopes[:, :, way] * cells
        sloping = (rises > along.min(axis=0) - RADIUS / 4) & (rises < along.max(axis=0) + RADIUS / 4)
        # A step is harder where the ground at its foot or its head is not level.
        stepping = np.abs(rises) + np.hypot(slopes[..., 0], slopes[..., 1]).max(axis=0) <= self.profile.step
        refused = high[~(sloping | stepping)]
        return np.delete(near, refused), np.delete(far, refused)

    def _fill_cracks(self) -> bool:
        """A character walks over a gap between planks, or a bevel, that is one sample wide."""
        rows = [(self.columns, self.heights, self.slopes, self.ceilings)]
        for way, stride in enumerate((1, self.size)):
            near, far = self._pairs(np.flatnonzero(self.neighbours[way] < 0), way, stride, 2)
            columns, heights = self.columns[near] + stride, (self.heights[near] + self.heights[far]) / 2
            new = self.find(columns, heights, self.profile.headroom) < 0
            if way:
                new &= ~np.isin(columns, rows[1][0])
            rows.append((columns[new], heights[new], self.slopes[near[new]], self.ceilings[near[new]]))
        columns, heights, slopes, ceilings = map(np.concatenate, zip(*rows, strict=True))
        if len(columns) == len(self.columns):
            return False
        order = (columns * self._stride + (heights - self._lowest)).argsort(kind="stable")
        self._set(columns[order], heights[order], slopes[order], ceilings[order])
        return True

    def _set(self, columns: Slots, heights: Array, slopes: Array, ceilings: Array) -> None:
        self.columns, self.heights, self.slopes, self.ceilings = columns, heights, slopes, ceilings
        self._lowest = heights.min() if len(heights) else 0.0
        self._stride = heights.max(initial=self._lowest) - self._lowest + 4 * self.profile.headroom
        self._keys = np.append(columns * self._stride + (heights - self._lowest), np.inf)
        self._firsts = np.append(0, np.cumsum(np.bincount(columns, minlength=self.size**2)))

    def _sample(self, corners: Array, sides: Array, ledges: Mask, band: slice) -> tuple[Slots, Array, Array, Array]:
        """Casts a ray up each column. A floor is a gentle face after which the ray is in the open for long enough."""
        normals = normals_of(corners)
        slopes = -normals[:, ::2] / normals[:, 1:2]
        bases = corners[:, 0, 1] - (slopes * corners[:, 0, ::2]).sum(axis=1)
        faces, rows, places = _covered(corners[:, :, 0] / self.pitch, corners[:, :, 2] / self.pitch, self.size, band)
        heights = bases[faces] + (slopes[:, 0][faces] * places + slopes[:, 1][faces] * rows) * self.pitch
        columns = rows * self.size + places
        if not len(faces):
            return columns, heights, np.zeros((0, 2)), heights
        lowest = heights.min()
        order = (columns * (heights.max() - lowest + 1) + (heights - lowest)).argsort(kind="stable")
        faces, columns, heights = faces[order], columns[order], heights[order]
        if (ledges := ledges[faces]).any():
            # A character walks through a one-way ledge that is lower than its head.
            gaps = np.where(np.diff(columns, prepend=-1) == 0, np.diff(heights, prepend=0), np.inf)
            solid = ~ledges | (gaps >= self.profile.headroom) | (gaps < RADIUS / 4)
            faces, columns, heights = faces[solid], columns[solid], heights[solid]
        sides, lifts = sides[faces], np.minimum(_lift(slopes), RADIUS)[faces]
        last = np.append(columns[1:] != columns[:-1], True)
        depths = np.cumsum(sides)
        depths -= np.append(0, depths[last])[np.cumsum(last) - last]
        ceilings = np.where(last, np.inf, np.roll(heights - lifts, -1))
        gentle = (np.abs(normals[:, 1]) >= self.profile.min_ground_y)[faces]
        if self.profile.view == "top":
            gentle &= heights < 1
        kept = np.flatnonzero(
            gentle & (sides <= 0) & (depths <= 0) & (ceilings - heights - lifts >= self.profile.headroom)
        )
        return columns[kept], heights[kept], slopes.take(faces[kept], axis=0), ceilings[kept]


def _lift(slopes: Array) -> Array:
    """How much farther from a slope than from a level face the end of a capsule is held."""
    lifts: Array = RADIUS * (np.sqrt(1 + slopes[:, 0] ** 2 + slopes[:, 1] ** 2) - 1)
    return lifts


def _covered(x: Array, z: Array, size: int, band: slice) -> tuple[Slots, Slots, Slots]:
    """Scan conversion: the triangle, the row and the place of each sample under a triangle."""
    first, end = (np.ceil(edge).clip(band.start, band.stop).astype(np.intp) for edge in (z.min(axis=1), z.max(axis=1)))
    faces, rows = spread(np.where((x.max(axis=1) >= 0) & (x.min(axis=1) < size), end - first, 0))
    rows += first[faces]
    ax, az, bx, bz = x[faces], z[faces], x[:, [1, 2, 0]][faces], z[:, [1, 2, 0]][faces]
    line = rows[:, None]
    crossed = (az <= line) != (bz <= line)
    at = ax + (bx - ax) * (line - az) / np.where(crossed, bz - az, 1)
    edges = np.where(crossed, at, np.inf).min(axis=1), np.where(crossed, at, -np.inf).max(axis=1)
    first, end = (np.ceil(edge).clip(0, size).astype(np.intp) for edge in edges)
    lines, places = spread(np.maximum(end - first, 0))
    return faces[lines], rows[lines], places + first[lines]
