"""The frames of all the sheets in use as one table, and their animations on one time line."""

import numpy as np

from jostle.systems.base.arrays import Array, Slots
from jostle.systems.features.animation.system import ROUNDING
from jostle.systems.features.sprites.sheets import Sheet, Timeline
from jostle.systems.rendering.textures import TextureImage


class FrameTable:
    def __init__(self) -> None:
        self.images: list[TextureImage] = []
        self._rows: list[Array] = []
        self._firsts: dict[Sheet, int] = {}
        self._starts: dict[Timeline, float] = {}
        self._count, self._end = 0, 0.0
        self._joined: tuple[Array, Array, Slots] | None = None

    def __len__(self) -> int:
        return len(self._firsts) + len(self._starts)

    def first_of(self, sheet: Sheet) -> int:
        """The row of its first frame."""
        if sheet not in self._firsts:
            self._firsts[sheet], self._count, self._joined = self._count, self._count + len(sheet.frames), None
            self._rows.append(sheet.frames + np.eye(9)[8] * len(self.images))
            self.images += sheet.images
        return self._firsts[sheet]

    def start_of(self, timeline: Timeline) -> float:
        if timeline not in self._starts:
            self.first_of(timeline.sheet)
            self._starts[timeline], self._end, self._joined = self._end, self._end + timeline.ends[-1] + 1, None
        return self._starts[timeline]

    def frames_at(self, times: Array) -> Slots:
        _, ends, frames = self._tables()
        return frames[ends.searchsorted(times + 2 * ROUNDING)]

    def columns(self, frames: Slots) -> Array:
        """For each frame, its sheet's row as a column. The last number is an index into `images`."""
        return self._tables()[0].take(frames, axis=1)

    def _tables(self) -> tuple[Array, Array, Slots]:
        if self._joined is None:
            # A last frame lasts into the second's gap after its animation, since a clip rests on its end.
            ends = [start + np.append(line.ends[:-1], line.ends[-1] + 0.5) for line, start in self._starts.items()]
            frames = [line.frames + self._firsts[line.sheet] for line in self._starts]
            none = np.zeros(0, np.intp)
            self._joined = (
                np.vstack(self._rows).T.copy(),
                np.concatenate([none, *ends]),
                np.concatenate([none, *frames]),
            )
        return self._joined
