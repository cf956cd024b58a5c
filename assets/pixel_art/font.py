"""Makes the pixel font of `caverns`: python assets/pixel_art/font.py

At a text size of 8, a pixel of a letter is a pixel of the game. Small letters are drawn as capitals.
"""

from pathlib import Path

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

PIXEL = 128
# Each is a character, and then its five rows from the top.
GLYPHS = """
A.##./#..#/####/#..#/#..#  B###./#..#/###./#..#/###.  C.###/#.../#.../#.../.###  D###./#..#/#..#/#..#/###.
E####/#.../###./#.../####  F####/#.../###./#.../#...  G.###/#.../#.##/#..#/.###  H#..#/#..#/####/#..#/#..#
I###/.#./.#./.#./###  J..##/...#/...#/#..#/.##.  K#..#/#.#./##../#.#./#..#  L#../#../#../#../###
M#...#/##.##/#.#.#/#...#/#...#  N#..#/##.#/#.##/#..#/#..#  O.##./#..#/#..#/#..#/.##.  P###./#..#/###./#.../#...
Q.##./#..#/#..#/#.#./.#.#  R###./#..#/###./#.#./#..#  S.###/#.../.##./...#/###.  T###/.#./.#./.#./.#.
U#..#/#..#/#..#/#..#/.##.  V#...#/#...#/#...#/.#.#./..#..  W#...#/#...#/#.#.#/##.##/#...#  X#.#/#.#/.#./#.#/#.#
Y#.#/#.#/.#./.#./.#.  Z####/...#/.##./#.../####  0###/#.#/#.#/#.#/###  1.#./##./.#./.#./###  2###/..#/###/#../###
3###/..#/.##/..#/###  4#.#/#.#/###/..#/..#  5###/#../###/..#/###  6###/#../###/#.#/###  7###/..#/..#/.#./.#.
8###/#.#/###/#.#/###  9###/#.#/###/..#/###  .././././#  ,../../../.#/#.  :./#/./#/.  !#/#/#/./#
/..#/..#/.#./#../#..  -.../.../###/.../...
"""


def main() -> None:
    rows = {entry[0]: entry[1:].split("/") for entry in GLYPHS.split()} | {" ": [".."]}
    names = {letter: f"uni{ord(letter):04X}" for letter in rows}
    glyphs, metrics = {".notdef": TTGlyphPen(None).glyph()}, {".notdef": (4 * PIXEL, 0)}
    for letter, lines in rows.items():
        pen = TTGlyphPen(None)
        for x, y in ((x, 4 - y) for y, line in enumerate(lines) for x, mark in enumerate(line) if mark == "#"):
            pen.moveTo((x * PIXEL, y * PIXEL))
            for right, up in ((0, 1), (1, 1), (1, 0)):
                pen.lineTo(((x + right) * PIXEL, (y + up) * PIXEL))
            pen.closePath()
        glyphs[names[letter]], metrics[names[letter]] = pen.glyph(), ((len(lines[0]) + 1) * PIXEL, 0)
    font = FontBuilder(8 * PIXEL)
    font.updateHead(created=2**31, modified=2**31)  # So that each run writes the same file.
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap({ord(case): name for letter, name in names.items() for case in (letter, letter.lower())})
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics(metrics)
    font.setupHorizontalHeader(ascent=7 * PIXEL, descent=-2 * PIXEL)
    font.setupNameTable({"familyName": "Jostle Caverns", "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    font.save(Path(__file__).parents[1] / "scenes/caverns/art/pixels.ttf")


if __name__ == "__main__":
    main()
