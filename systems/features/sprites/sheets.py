"""The frames and animations that a sprite's fields and files come to. Sprites that agree share one."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from jostle.components import FieldError, JostleError, Sprite
from jostle.components.limits import MAX_SPRITE_FRAMES
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.base.files import GameFolder
from jostle.systems.features.animation.system import ROUNDING, Clip
from jostle.systems.features.sprites.aseprite import DEFAULT_SECONDS, Export, Tag, read_export
from jostle.systems.rendering.textures import TextureImage, load_texture

T = TypeVar("T")
_MOST_KEPT = 4096


@dataclass(eq=False)
class Sheet:
    image: TextureImage
    frames: Array
    """As in `Export`."""
    seconds: Array
    tags: dict[str, Tag]


@dataclass(eq=False)
class Timeline:
    """One animation."""

    sheet: Sheet
    frames: Slots
    ends: Array
    """The time at which each frame gives way."""

    def frame_at(self, time: float) -> int:
        return int(self.frames[min(int(self.ends.searchsorted(time + 2 * ROUNDING)), len(self.ends) - 1)])


class AnimatedSheet(NamedTuple):
    sheet: Sheet
    timelines: dict[str, Timeline]
    clips: dict[str, Clip]


def load_sheet(folder: GameFolder, sprite: Sprite) -> AnimatedSheet:
    """Raises FieldError if the fields do not fit the file, and JostleError if the file is broken."""
    grid = (sprite.image, sprite.frame_size, sprite.margin, sprite.spacing)
    own = [(name, each.frames, each.fps, each.loop) for name, each in (sprite.animations or {}).items()]

    def make() -> AnimatedSheet:
        return _animated(_kept(folder, grid, lambda: _read_sheet(folder, sprite)), sprite)

    return _kept(folder, (grid, *own), make)


def check_frame(sheet: Sheet, sprite: Sprite, frame: int, *field: str) -> None:
    if frame > (count := len(sheet.frames)):
        remedy = "Check frame_size." if sprite.frame_size else "Give a frame_size." if not sheet.tags else ""
        raise FieldError(f'got frame {frame}, but "{sprite.image}" has only {count}. {remedy}'.strip(), *field)


def _kept(folder: GameFolder, key: Hashable, make: Callable[[], T]) -> T:
    """Until the game's files are next looked at afresh. So is an error, which would be as slow to find again."""
    known: Any = folder.loaded.setdefault(__name__, {})
    if key not in known:
        if len(known) >= _MOST_KEPT:
            known.clear()
        try:
            known[key] = make()
        except JostleError as error:
            known[key] = error
    found: T = known[key]
    if isinstance(found, JostleError):
        raise found.with_traceback(None)
    return found


def _read_sheet(folder: GameFolder, sprite: Sprite) -> Sheet:
    if sprite.image.lower().endswith(".json"):
        return _exported_sheet(folder, sprite.image, read_export(folder, sprite.image))
    image = load_texture(folder, sprite.image)
    size, margin = sprite.frame_size or image.image.size, sprite.margin if sprite.frame_size else 0
    lefts, tops = (
        range(margin, whole - side + 1, side + sprite.spacing)
        for whole, side in zip(image.image.size, size, strict=True)
    )
    if not 0 < (count := len(lefts) * len(tops)) <= MAX_SPRITE_FRAMES:
        remedy = f"The limit is {MAX_SPRITE_FRAMES:,}. Make it larger." if count else "Make it smaller."
        shown = "{} by {} pixels".format(*image.image.size)
        raise FieldError(f'cuts "{sprite.image}", of {shown}, into {count:,} frames. {remedy}', "frame_size")
    frames = np.tile(np.array((0, 0, *size, 0, 0, *size), float), (count, 1))
    frames[:, 0], frames[:, 1] = np.tile(lefts, len(tops)), np.repeat(tops, len(lefts))
    return Sheet(image, frames, np.full(count, DEFAULT_SECONDS), {})


def _exported_sheet(folder: GameFolder, path: str, export: Export) -> Sheet:
    folder.parts[path] = {export.image}
    try:
        image = load_texture(folder, export.image)
    except JostleError as error:
        raise JostleError(f'"{path}" needs its image. {error}') from None
    if (export.frames[:, :2] + export.frames[:, 2:4] > image.image.size).any():
        raise JostleError(f'"{path}" has frames that lie outside "{export.image}". Export the two together.')
    return Sheet(image, export.frames, export.seconds, export.tags)


def _animated(sheet: Sheet, sprite: Sprite) -> AnimatedSheet:
    tags, rates = dict(sheet.tags), {}
    for name, animation in (sprite.animations or {}).items():
        check_frame(sheet, sprite, max(animation.frames), "animations", name, "frames")
        tags[name], rates[name] = Tag([frame - 1 for frame in animation.frames], animation.loop), animation.fps
    timelines = {}
    for name, tag in tags.items():
        frames, rate = np.array(tag.frames, np.intp), rates.get(name)
        ends = np.arange(1, len(frames) + 1) / rate if rate else sheet.seconds[frames].cumsum()
        timelines[name] = Timeline(sheet, frames, ends)
    clips = {name: Clip(float(timelines[name].ends[-1]), tag.loop) for name, tag in tags.items()}
    return AnimatedSheet(sheet, timelines, clips)
