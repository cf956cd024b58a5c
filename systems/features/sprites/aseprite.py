"""Reads the JSON that Aseprite's "Export Sprite Sheet" writes, as an array or as a hash."""

import json
import posixpath
from typing import Any, NamedTuple

import numpy as np

from jostle.components import JostleError
from jostle.components.limits import MAX_SPRITE_FRAMES
from jostle.components.schema.field_types import NAME, Choice, FieldError, Integer, Kind, Number, read_within
from jostle.systems.base.arrays import Array
from jostle.systems.base.files import GameFolder, beside

DEFAULT_SECONDS = 0.1
_PLACE, _LENGTH = Integer(0, 1e5), Integer(1, 1e5)
_DIRECTION = Choice("forward", "reverse", "pingpong", "pingpong_reverse")
_AGAIN = "Export it again from Aseprite, with File > Export Sprite Sheet and JSON Data."


class Tag(NamedTuple):
    frames: list[int]
    """From 0, with its direction and its repeats written out."""
    loop: bool


class Export(NamedTuple):
    image: str
    frames: Array
    """Rows of left, top, width and height in the image; left and top in the untrimmed frame; and that one's size."""
    seconds: Array
    tags: dict[str, Tag]


def read_export(folder: GameFolder, path: str) -> Export:
    text = folder.read_text(path)
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise JostleError(f'"{path}" is not valid JSON ({error}). {_AGAIN}') from None
    listed = document.get("frames") if isinstance(document, dict) else None
    entries = list(listed.values()) if isinstance(listed, dict) else listed
    if not isinstance(entries, list) or not entries:
        raise JostleError(f'"{path}" lists no frames, so it is not a sprite sheet. {_AGAIN}')
    if len(entries) > MAX_SPRITE_FRAMES:
        raise JostleError(f'"{path}" has more than {MAX_SPRITE_FRAMES:,} frames. Split it.')
    meta: Any = document["meta"] if isinstance(document.get("meta"), dict) else {}
    try:
        rows = np.array([_frame(entry, f"frame {number}") for number, entry in enumerate(entries, 1)], float)
        tags = _tags(meta.get("frameTags") or [], len(rows))
        image = _image(folder, path, meta.get("image"))
    except FieldError as error:
        raise JostleError(f'"{path}": {error} {_AGAIN}') from None
    return Export(image, rows[:, :8], rows[:, 8], tags)


def _get(table: Any, key: str, kind: Kind, *place: str, default: Any = None) -> Any:
    return read_within(kind, table.get(key, default) if isinstance(table, dict) else None, *place, key)


def _frame(entry: Any, place: str) -> tuple[float, ...]:
    region = _get(entry, "frame", Kind(), place)
    left, top = (_get(region, key, _PLACE, place, "frame") for key in "xy")
    width, height = (_get(region, key, _LENGTH, place, "frame") for key in "wh")
    if entry.get("rotated"):
        raise FieldError("is rotated in the image, which Jostle cannot draw. Turn the packer's rotation off.", place)
    inside, whole = entry.get("spriteSourceSize", {"x": 0, "y": 0}), entry.get("sourceSize", region)
    offset = (_get(inside, key, Integer(-1e5, 1e5), place, "spriteSourceSize") for key in "xy")
    size = (_get(whole, key, _LENGTH, place, "sourceSize") for key in "wh")
    milliseconds = _get(entry, "duration", Number(0, 1e9), place, default=1000 * DEFAULT_SECONDS)
    return (left, top, width, height, *offset, *size, max(milliseconds, 1) / 1000)


def _tags(entries: Any, count: int) -> dict[str, Tag]:
    """A file with no tags has one animation, of all its frames."""
    if not isinstance(entries, list):
        raise FieldError("is not a list.", "frameTags")
    tags: dict[str, Tag] = {}
    copies: dict[str, int] = {}
    room = MAX_SPRITE_FRAMES
    for entry in entries:
        name = _get(entry, "name", NAME, "frameTags")
        place = f'tag "{name}"'
        first = _get(entry, "from", Integer(0, count - 1), place)
        frames = list(range(first, _get(entry, "to", Integer(first, count - 1), place) + 1))
        direction, repeat = _get(entry, "direction", _DIRECTION, place, default="forward"), entry.get("repeat", 0)
        if isinstance(repeat, str) and repeat.isdecimal() and len(repeat) < 10:
            repeat = int(repeat)
        repeat = read_within(Integer(0), repeat, place, "repeat")
        if (room := room - len(frames) * max(repeat, 1)) < 0:
            raise FieldError(f"takes the tags past {MAX_SPRITE_FRAMES:,} frames. Lower its Repeat.", place)
        # Aseprite lets tags share a name.
        copies[name] = copies.get(name, 0) + 1
        name = name if copies[name] == 1 else f"{name} {copies[name]}"
        tags[name] = Tag(_played(frames[:: -1 if "reverse" in direction else 1], direction, repeat), not repeat)
    return tags or {"default": Tag(list(range(count)), True)}


def _played(frames: list[int], direction: str, repeat: int) -> list[int]:
    """A repeat of 0 is for ever. Each way of a ping-pong counts as one, and the frame that it turns on shows once."""
    if "pingpong" not in direction or len(frames) == 1:
        return frames * max(repeat, 1)
    cycle = frames + frames[-2:0:-1]
    return (cycle * (repeat // 2 + 1))[: 1 + repeat * (len(frames) - 1)] if repeat else cycle


def _image(folder: GameFolder, path: str, named: Any) -> str:
    """Some versions write the image's whole path on the artist's machine, so it is also looked for beside the file."""
    own = f"{posixpath.splitext(posixpath.basename(path))[0]}.png"
    written = read_within(NAME, named or own, "meta", "image").replace("\\", "/")
    relative, nearby = beside(path, written), beside(path, posixpath.basename(written))
    inside = not (written.startswith("/") or ":" in written or relative.startswith("../"))
    return relative if inside and (folder.exists(relative) or not folder.exists(nearby)) else nearby
