"""Screenshots and animations, with or without a display."""

import io
import itertools
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from PIL import Image, ImageChops

from jostle.components import JostleError, WindowSettings
from jostle.components.schema.field_types import read_within
from jostle.runtime.replay.runner import Runner
from jostle.systems.base.files import write_atomically
from jostle.systems.rendering.context import is_inherited, open_window, refuse_if_inherited
from jostle.systems.rendering.extensions import DebugView, list_views, read_views

_FRAME_RATE = 20
_WIDEST_VIDEO = 640


class OffscreenRenderer:
    """Make it before the steps that the `queries` and `stats` views should show."""

    def __init__(self, game: Runner, debug: str | Iterable[str] = (), size: tuple[int, int] | None = None) -> None:
        views = read_views(debug, list_views(game.simulation.app.all(DebugView)))
        self._size: tuple[int, int] | None = size and read_within(WindowSettings.fields["size"].kind, size, "size")
        self._window = open_window((16, 16))
        from jostle.runtime.window.viewer import Viewer
        from jostle.systems.rendering.renderer import Renderer

        self._renderer, self._viewer = Renderer(), Viewer(game, views)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def observe(self) -> None:
        """Call this after each step, for the `stats` view to graph each one."""
        self._viewer.observe()

    def image(self, size: tuple[int, int] | None = None) -> Image.Image:
        """The game as it is now. At another size than its window's, text is scaled along with the rest."""
        if self._window.context is None:
            raise JostleError("This OffscreenRenderer is closed. Make another.")
        refuse_if_inherited()
        window = self._viewer.game.simulation.scene.window
        screen = window.size if window.resolution else self._viewer.game.input.screen
        width, height = size = size or self._size or (min(screen[0], 8192), min(screen[1], 8192))
        self._window.switch_to()
        return self._renderer.capture(self._viewer.frame((screen[1] * width / height, screen[1])), size)

    def close(self) -> None:
        if self._window.context is not None and not is_inherited():
            self._window.switch_to()
            self._viewer.close()
            self._window.close()


def save_png(image: Image.Image, path: str | Path) -> None:
    data = io.BytesIO()
    image.save(data, "PNG", compress_level=3)
    write_atomically(Path(path), data.getvalue())


def video_size(screen: tuple[int, int]) -> tuple[int, int]:
    shrink = min(1.0, _WIDEST_VIDEO / max(screen))
    return (max(round(screen[0] * shrink), 1), max(round(screen[1] * shrink), 1))


class VideoWriter:
    """A looping GIF that plays at the game's speed. Frames wait in a temporary file, so memory stays flat."""

    def __init__(self, path: str | Path, rate: float) -> None:
        self._path = Path(path)
        if self._path.suffix.lower() != ".gif":
            raise JostleError(f'A video is written as a GIF, and "{path}" is not one. End the name with .gif.')
        self._stride = max(1, round(rate / _FRAME_RATE))
        self._seconds = self._stride / rate
        self._size: tuple[int, int] | None = None
        self._frames = 0
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115

    def wants(self, step: int) -> bool:
        return step % self._stride == 0

    def add(self, image: Image.Image) -> None:
        self._size = self._size or video_size(image.size)
        self._spool.write(image.convert("RGB").resize(self._size, Image.Resampling.LANCZOS).tobytes())
        self._frames += 1

    def finish(self) -> None:
        from rich.console import Console
        from rich.progress import track

        with self._spool:
            if self._size is None:
                raise JostleError(
                    f'The run was too short for a frame of "{self._path}". Run {self._stride} steps or more.'
                )
            size, console = self._size, Console(stderr=True)
            palette = self._palette(size)
            frames = (
                self._frame(index, size).quantize(palette=palette, dither=Image.Dither.NONE)
                for index in range(self._frames)
            )
            shown = track(frames, "Writing the video", self._frames, console=console, disable=not sys.stderr.isatty())
            write_atomically(self._path, b"".join(self._encoded(shown)))

    def _frame(self, index: int, size: tuple[int, int]) -> Image.Image:
        length = 3 * size[0] * size[1]
        self._spool.seek(index * length)
        return Image.frombytes("RGB", size, self._spool.read(length))

    def _palette(self, size: tuple[int, int]) -> Image.Image:
        """One for the whole run, from frames spread over it, so that colours do not flicker."""
        samples = range(0, self._frames, self._frames // 8 + 1)
        sheet = Image.new("RGB", (size[0], size[1] * len(samples)))
        for row, index in enumerate(samples):
            sheet.paste(self._frame(index, size), (0, row * size[1]))
        return sheet.reduce(2).quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2)

    def _encoded(self, frames: Iterable[Image.Image]) -> Iterator[bytes]:
        from PIL import GifImagePlugin

        before = None
        # A GIF counts in hundredths of a second. Rounding each frame's end, not its length, keeps the speed true.
        ends = (round(100 * self._seconds * index) for index in itertools.count())
        for frame, (start, end) in zip(frames, itertools.pairwise(ends), strict=False):
            if before is None:
                yield from GifImagePlugin.getheader(frame.copy(), info={"loop": 0})[0]
            changed = (
                (ImageChops.difference(frame, before).getbbox() or (0, 0, 1, 1)) if before else (0, 0, *frame.size)
            )
            yield from GifImagePlugin.getdata(frame.crop(changed), changed[:2], duration=10 * (end - start))
            before = frame
        yield b";"
