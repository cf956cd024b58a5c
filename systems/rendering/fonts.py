"""Fonts, and the measuring and wrapping of text. It needs no OpenGL, and nothing in the text is read as markup."""

import io
import re
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from PIL import ImageFont, features

from jostle.components import JostleError
from jostle.systems.base.files import GameFolder

LINE_HEIGHT = 1.3
_ON_LINUX = ("DejaVuSans.ttf", "NotoSans-Regular.ttf", "LiberationSans-Regular.ttf")
_ELSEWHERE = ("seguisb.ttf", "segoeui.ttf", "HelveticaNeue.ttc", "Helvetica.ttc")
_USUAL = _ON_LINUX + _ELSEWHERE if sys.platform == "linux" else _ELSEWHERE + _ON_LINUX
"""The search for a font that is missing walks every folder of fonts."""
_FALLBACKS = (
    *("segoeui.ttf", "YuGothM.ttc", "msyh.ttc", "malgun.ttf", "Nirmala.ttf", "Nirmala.ttc", "LeelawUI.ttf"),
    *("seguisym.ttf", "seguiemj.ttf", "Hiragino Sans GB.ttc", "AppleSDGothicNeo.ttc", "Arial Unicode.ttf"),
    *("Apple Symbols.ttf", "NotoSansCJK-Regular.ttc", "wqy-microhei.ttc", "DroidSansFallbackFull.ttf"),
    *(f"NotoSans{script}-Regular.ttf" for script in ("Arabic", "Hebrew", "Devanagari", "Thai", "Symbols2")),
)
"""The fonts that Windows, macOS and Linux have for other scripts."""
_CONTROLS = {**dict.fromkeys((*range(32), *range(127, 160), 0xFE0F, 0xFEFF), ""), 9: "    ", 10: "\n"}
_SHAPED = re.compile("[\u0300-\u036f\u0590-\u109f\u1780-\u17ff\ufb1d-\ufdff\ufe70-\ufefc]")
"""Accents, and the scripts whose letters join or run from the right."""
_CLOSING = "\u3001\u3002\uff01\uff0c\uff1f\u30fc\u300d"
_LONGEST = 1000
"""No screen shows more letters in a row."""
_MEASURED_AT = 1024
"""Widths scale from this size, so a layout is the same however many pixels it is drawn with."""
_MOST_BYTES = 64 * 2**20
_UNASSIGNED = "\U0010ffff"


class Font:
    """A typeface at every size. What it lacks comes from the system's fonts."""

    def __init__(self, face: ImageFont.FreeTypeFont) -> None:
        self._face = face
        self._advances: dict[str, float] = {}
        self._covers: dict[str, bool] = {}
        # Each size of a game's font holds its own copy of the file.
        kept = _MOST_BYTES // max(len(getattr(face, "font_bytes", b"")), 1)
        self.sized = lru_cache(maxsize=min(max(kept, 4), 32))(self._sized)

    def _sized(self, size: int, shaped: bool) -> ImageFont.FreeTypeFont:
        engine = ImageFont.Layout.RAQM if shaped else ImageFont.Layout.BASIC
        return self._face.font_variant(size=size, layout_engine=engine)

    def font_for(self, letters: str) -> "Font":
        """The first font that has all of them."""
        return next((font for font in self._with_fallbacks() if all(map(font._has, letters))), self)

    def width_of(self, line: str, size: float) -> float:
        if is_shaped(line):
            return _shaped_width(self, line) * size
        advances = self._advances
        try:
            return sum(map(advances.__getitem__, line)) * size
        except KeyError:
            advances.update({c: self.font_for(c).length(c, _MEASURED_AT) / _MEASURED_AT for c in {*line} - {*advances}})
            return self.width_of(line, size)

    def length(self, letters: str, size: int, shaped: bool = False) -> float:
        """In this font alone, as hinted at that size."""
        try:
            return max(self.sized(size, shaped).getlength(letters), 0.0)
        except OSError:  # A damaged glyph.
            return 0.0

    def fitting(self, line: str, size: float, width: float) -> int:
        """How many of the line's letters fit."""
        if self.width_of(line, size) <= width:
            return len(line)
        low, high = 0, len(line)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if self.width_of(line[:middle], size) <= width else (low, middle)
        return low

    def _with_fallbacks(self) -> Iterator["Font"]:
        yield self
        yield usual_font()
        yield from filter(None, map(_installed, _FALLBACKS))

    def _has(self, letter: str) -> bool:
        """Pillow does not tell, but every missing letter looks like one that no font has."""
        if letter not in self._covers:
            self._covers[letter] = letter == " " or self._look(letter) not in (None, self._look(_UNASSIGNED))
        return self._covers[letter]

    def _look(self, letter: str) -> object:
        try:
            face = self.sized(20, False)
            return face.getlength(letter), bytes(face.getmask(letter))
        except (OSError, ValueError):
            return None


@cache
def _installed(name: str) -> Font | None:
    try:
        return Font(ImageFont.truetype(name))
    except OSError:
        return None


@cache
def usual_font() -> Font:
    if font := next(filter(None, map(_installed, _USUAL)), None):
        return font
    face = ImageFont.load_default(10)
    assert isinstance(face, ImageFont.FreeTypeFont)
    return Font(face)


def load_font(folder: GameFolder, path: str) -> Font:
    """Read once, and again when the file changes."""
    found = folder.find(path)
    font = _read(found, found.stat().st_mtime_ns)
    if font is None:
        raise JostleError(f'The font "{path}" is not a readable TTF or OTF file. Copy it again, or use another.')
    return font


@lru_cache(maxsize=32)
def _read(path: Path, age: int) -> Font | None:
    with suppress(OSError, ValueError, struct.error):
        if _is_cut_short(data := path.read_bytes()):
            return None
        font = Font(ImageFont.truetype(io.BytesIO(data)))
        # A font of bitmaps has only some sizes.
        font.sized(_MEASURED_AT, False).getlength("Aa0")
        return font
    return None


def _is_cut_short(data: bytes) -> bool:
    """Whether a table runs past the end of the file. FreeType would open it, and draw blanks."""
    tag, count = struct.unpack_from(">4sH", data)
    tables = struct.iter_unpack(">8xII", data[12 : 12 + 16 * count]) if tag in (b"\0\1\0\0", b"OTTO", b"true") else ()
    return any(offset + length > len(data) for offset, length in tables)


@cache
def _can_shape() -> bool:
    return bool(features.check_feature("raqm"))


def is_shaped(line: str) -> bool:
    """Whether it must be laid out as a whole, and not letter by letter."""
    return not line.isascii() and _SHAPED.search(line) is not None and _can_shape()


def shaping_font(font: Font, line: str) -> Font:
    whole = font.font_for(line)
    return whole if whole is not font else font.font_for("".join(_SHAPED.findall(line)))


@lru_cache(maxsize=4096)
def _shaped_width(font: Font, line: str) -> float:
    return shaping_font(font, line).length(line, _MEASURED_AT, shaped=True) / _MEASURED_AT


def width_of(line: str, size: float) -> float:
    return usual_font().width_of(line, size)


def one_line(text: str) -> str:
    return text.translate(_CONTROLS).replace("\n", " ")


@lru_cache(maxsize=2048)
def wrap(text: str, font: Font, size: float, width: float, most: int = 1000) -> tuple[str, ...]:
    """At most `most` lines. A line breaks between words where it can."""
    lines: list[str] = []
    for rest in text.translate(_CONTROLS).split("\n", most)[:most]:
        while len(lines) < most:
            count = max(font.fitting(rest[:_LONGEST], size, width + 0.01), 1)
            if count >= len(rest):
                lines.append(rest)
                break
            end = next((end for end in range(count, 0, -1) if _may_break(rest[end - 1], rest[end])), count)
            lines.append(rest[:end])
            rest = rest[end + (rest[end] == " ") :]
    return tuple(lines)


def _may_break(before: str, after: str) -> bool:
    """Before a space, or after an ideograph unless closing punctuation follows."""
    ideograph = "\u3000" <= before <= "\u9fff" or "\uff00" <= before <= "\uffef"
    return after == " " or (ideograph and after not in _CLOSING)
