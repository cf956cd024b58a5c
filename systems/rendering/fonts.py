"""Lines of text as images. Nothing in the text is read as markup."""

from functools import cache, lru_cache

from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont

LINE_HEIGHT = 1.3
_FACES = (
    *("seguisb.ttf", "segoeui.ttf", "HelveticaNeue.ttc", "Helvetica.ttc"),
    *("DejaVuSans.ttf", "NotoSans-Regular.ttf", "LiberationSans-Regular.ttf"),
)
_CONTROLS = {**dict.fromkeys((*range(32), 127), ""), ord("\t"): "    ", ord("\n"): "\n"}
_LONGEST = 1000
"""No screen shows more letters in a row."""


@cache
def _face() -> ImageFont.FreeTypeFont:
    for name in _FACES:
        try:
            return ImageFont.truetype(name, layout_engine=ImageFont.Layout.BASIC)
        except OSError:
            continue
    face = ImageFont.load_default(10)
    assert isinstance(face, ImageFont.FreeTypeFont)
    return face


@lru_cache(maxsize=32)
def _font(size: int) -> ImageFont.FreeTypeFont:
    return _face().font_variant(size=size)


@lru_cache(maxsize=4096)
def width_of(line: str, size: int) -> float:
    return _font(size).getlength(line)


@lru_cache(maxsize=1024)
def wrap(text: str, size: int, width: int, most: int) -> tuple[str, ...]:
    """At most `most` lines. A line breaks at a space where it can."""
    lines: list[str] = []
    for rest in text.translate(_CONTROLS).split("\n", most)[:most]:
        while len(lines) < most:
            count = _fitting(rest[:_LONGEST], size, width)
            if count == len(rest):
                lines.append(rest)
                break
            space = rest.rfind(" ", 1, count + 1)
            lines.append(rest[: space if space > 0 else count])
            rest = rest[space + 1 if space > 0 else count :]
    return tuple(lines)


def margin_of(size: int) -> int:
    """Around the letters in their image, for the outline and for accents."""
    return 3 + size // 5


def image_of(line: str, size: int) -> Image.Image:
    """Red holds the letters, and green a soft outline that keeps them legible on any background."""
    margin = margin_of(size)
    letters = Image.new("L", (int(width_of(line, size)) + 2 * margin, round(size * LINE_HEIGHT) + 2 * margin))
    ImageDraw.Draw(letters).text((margin, margin + size), line, 255, _font(size), anchor="ls")
    blurred = letters.filter(ImageFilter.GaussianBlur(0.6 + size / 28))
    outline = ImageChops.add(blurred, ImageChops.offset(blurred, 0, 1 + size // 40), scale=0.7)
    return Image.merge("RGBA", (letters, outline, letters, letters))


def _fitting(line: str, size: int, width: int) -> int:
    """How many of the line's letters fit. Always one, so that wrapping ends."""
    if width_of(line, size) <= width:
        return len(line)
    low, high = 1, len(line)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if _font(size).getlength(line[:middle]) <= width else (low, middle)
    return low
