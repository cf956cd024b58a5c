"""The frames and animations that a sprite's fields and files come to. Sprites that agree share one."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from jostle.components import FieldError, JostleError, Sprite
from jostle.components.limits import MAX_SPRITE_FRAMES
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.base.files import GameFolder, beside
from jostle.systems.features.animation.system import ROUNDING, Clip
from jostle.systems.features.sprites.aseprite import DEFAULT_SECONDS, Export, Tag, read_export
from jostle.systems.rendering.textures import TextureImage, load_texture

T = TypeVar("T")
_MOST_KEPT = 4096


@dataclass(eq=False)
class Sheet:
    images: list[TextureImage]
    frames: Array
    """Rows as in `Export`, each followed by the index of its image."""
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
    own = [(name, each.frames, each.images, each.fps, each.loop) for name, each in (sprite.animations or {}).items()]

    def make() -> AnimatedSheet:
        return _animated(folder, _kept(folder, grid, lambda: _read_sheet(folder, sprite)), sprite)

    return _kept(folder, (grid, *own), make)


def check_frame(sheet: Sheet, sprite: Sprite, frame: int, *field: str, source: str | None = None) -> None:
    if frame > (count := len(sheet.frames)):
        remedy = "Check frame_size." if sprite.frame_size else "Give a frame_size." if not sheet.tags else ""
        source = source or f'"{sprite.image}" has'
        raise FieldError(f"got frame {frame}, but {source} only {count}. {remedy}".strip(), *field)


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
    if sprite.image is None:
        raise JostleError("It has no image. Set one.")
    if sprite.image.lower().endswith(".json"):
        return _exported_sheet(folder, sprite.image, read_export(folder, sprite.image))
    return _cut_sheet(folder, [sprite.image], sprite)


def _cut_sheet(folder: GameFolder, paths: list[str], sprite: Sprite) -> Sheet:
    """The frames of each image in turn."""
    images, parts, total = [load_texture(folder, path) for path in paths], [], 0
    for index, (path, image) in enumerate(zip(paths, images, strict=True)):
        whole = image.image.size
        size, margin = sprite.frame_size or whole, sprite.margin if sprite.frame_size else 0
        lefts, tops = (range(margin, whole[axis] - size[axis] + 1, size[axis] + sprite.spacing) for axis in (0, 1))
        total += (count := len(lefts) * len(tops))
        if not count or total > MAX_SPRITE_FRAMES:
            remedy = f"The limit is {MAX_SPRITE_FRAMES:,} in all. Make it larger." if count else "Make it smaller."
            problem = f'cuts "{path}", of {whole[0]} by {whole[1]} pixels, into {count:,} frames. {remedy}'
            raise FieldError(problem, "frame_size")
        parts.append(frames := np.tile(np.array((0, 0, *size, 0, 0, *size, index), float), (count, 1)))
        frames[:, 0], frames[:, 1] = np.tile(lefts, len(tops)), np.repeat(tops, len(lefts))
    return Sheet(images, np.vstack(parts), np.full(total, DEFAULT_SECONDS), {})


def _exported_sheet(folder: GameFolder, path: str, export: Export) -> Sheet:
    folder.parts.setdefault(path, set()).add(export.image)
    try:
        image = load_texture(folder, export.image)
    except JostleError as error:
        raise JostleError(f'"{path}" needs its image. {error}') from None
    if (export.frames[:, :2] + export.frames[:, 2:4] > image.image.size).any():
        raise JostleError(f'"{path}" has frames that lie outside "{export.image}". Export the two together.')
    return Sheet([image], np.insert(export.frames, 8, 0, axis=1), export.seconds, export.tags)


def _animated(folder: GameFolder, sheet: Sheet, sprite: Sprite) -> AnimatedSheet:
    timelines = {name: _timeline(sheet, tag.frames) for name, tag in sheet.tags.items()}
    loops = {name: tag.loop for name, tag in sheet.tags.items()}
    for name, animation in (sprite.animations or {}).items():
        own, source = sheet, None
        if paths := [beside(str(sprite.image), path) for path in animation.images]:
            folder.parts.setdefault(str(sprite.image), set()).update(paths)
            for path, written in zip(paths, animation.images, strict=True):
                if not folder.exists(path) and path.endswith(written) and folder.exists(written):
                    remedy = f'The paths in images start at the folder of "{sprite.image}".'
                    raise JostleError(f'The file "{path}" does not exist. {remedy}')
            own, source = _cut_sheet(folder, paths, sprite), "its images have"
        numbers = animation.frames or range(1, len(own.frames) + 1)
        check_frame(own, sprite, max(numbers), "animations", name, "frames", source=source)
        timelines[name], loops[name] = _timeline(own, [n - 1 for n in numbers], animation.fps), animation.loop
    clips = {name: Clip(float(timeline.ends[-1]), loops[name]) for name, timeline in timelines.items()}
    return AnimatedSheet(sheet, timelines, clips)


def _timeline(sheet: Sheet, indices: list[int], fps: float | None = None) -> Timeline:
    frames = np.array(indices, np.intp)
    return Timeline(sheet, frames, np.arange(1, len(frames) + 1) / fps if fps else sheet.seconds[frames].cumsum())
