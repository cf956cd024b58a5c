"""Draws the sprites, tiles and backdrops of `caverns` and the 2D starter: python assets/pixel_art/pictures.py"""

import math
import random
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageOps

ASSETS = Path(__file__).parents[1]
# A capital is the shade of its small letter. Shades lean to violet, and lights to yellow.
PALETTE = """k#170f24 w#fff6e0 y#ffcd4a Y#e08a2e o#ff7a33 O#d13b2e s#f7b58a S#cf7f63 r#e5484d R#a12a48 b#4a8fe0
             B#2f55a4 t#d29a62 n#935a3a N#54302b g#8fe065 G#35a463 h#1d5c54 c#8ff5ee C#2fa9c9 p#ff8ad0 P#b648bd
             v#642f8c l#c4cde0 L#77809e"""
INK = {entry[0]: entry[1:] for entry in PALETTE.split()}
# Five tones of rock from dark to light, then three of what grows on it.
ROCKS = {
    "meadow": "#4a2c2e #5f3832 #7d4a38 #9c6242 #bd8354 #1f7552 #45b552 #a2e667",
    "mine": "#151226 #221e3b #353357 #514f7a #7a7aa3 #1d5c54 #35a463 #8fe065",
    "forge": "#1a0d1c #2e1528 #53263c #88434c #bd6f5e #5c3a55 #b0808a #f2c4a8",
}
# A cell's neighbours, clockwise from the top, as in Tiled's terrain sets.
AROUND = ((0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1))
# The 47 ways to have neighbours, when a corner counts only between two sides.
BLOBS = [n for n in product((0, 1), repeat=8) if all(n[i] <= min(n[i - 1], n[(i + 1) % 8]) for i in (1, 3, 5, 7))]

# A picture is rows of letters from INK, with spaces between the rows.
FACE = """....yyyyy... ...ywyyyyyl. ..yyyyyyyLww ..YyyyyyyLww .YYYYYYYYYYY
          ..nnsssssss. ..nssskssks. ..nSsskssks. ...SSsssss.."""
BACK = """....yyyy.... ...ywyyyy... ..yyyyyyyy.. ..YyyyyyyY.. .YYYYYYYYYY.
          ..nnnnnnnn.. .sSnnnnnnS.. .r.NnnnnN..."""
STAND = "...rrrrrr... ..rRbbbbbr.. ..sBbbybbs.. ...BB..bb... ...nnn.nnn.."
HERO = (
    f"{FACE} {STAND}",
    f"{FACE} ..rrrrrrrr.. ..sBbbybbs.. ...BB..bb... ...nnn.nnn..",
    f"{FACE} .rrrrrrrr... .s.Bbbbbbrs. ..nBBbybb... ..nB...bbnn. ..n.....nn..",
    f"{FACE} ..rrrrrrr... ...Bsbybb... ....BBbb.... ....nnnn....",
    f"{FACE} rr.rrrrrr... ...Bbbrrs... ..nbbbyBB... ..nb...BBn.. ........nn..",
    f"{FACE} .rrrrrrrr... ...Bbsybb... ...nbbBB.... ......nnn...",
    f"{FACE} ...rrrrrrrs. .srBbbbbb... ...Bbbybbbn. ...BB....nn. ..nn........",
    f"{FACE} srrrrrrrrrrs ...Bbbbbb... ...Bbbybb... ..BB....bb.. ..nn....nn..",
    f"{BACK} .rrrrrrrr... ...bBbbBbrs. ...bbbbbb... ...nn..BB... .......BB... .......nn...",
)
SLIME = (
    "....pppp.... ..ppwwpppp.. .ppwppppppp. .pppwkppwkp. ppppwkppwkpp Pppppppppppp PPppppvvpppP .PPPPPPPPPP.",
    """....pppppp.... ..ppwwpppppp.. .ppwpwkppwkpp. pppppwkppwkppp PPpppppvvpppPP .PPPPPPPPPPPP.""",
    "..pppppppppp.. PppkkppppkkppP .PPPPPPPPPPPP.",
)
# Bats, and the other pictures that are the same on both sides, are given by their left halves.
BAT = (
    "P...... PP..P.. vPP.PPP vvPPPyP .vvPPPP ..v.PwP .....PP .......",
    "....... ....P.. ....PPP .PPPPyP PvvPPPP Pv.vPwP v....PP .......",
    "....... ....P.. ....PPP ...PPyP ..PPPPP .PvvPwP .Pv..PP .P.....",
)
BEETLE = """..w...w...w... ..l..wl..wl... .lLLlLLLlLL... .rrrrrrrrrrr.. rrOwrrrrrrRttt rOrrrrrrrRRtkt
            RRRRRRRRRRRttt"""
SPRING = (
    "....rrr ..rrwwr .rrrwwr rwwrrrr rwwrrrw RRRRRRR ....Stt .....sw .....sw ....Ssw",
    "..rrwwr rwwrrrr RRRRRRR ....Stt ....Ssw",
)
LANTERN = """nnnnnnn.. nN...L... nN..LLL.. nN.L###L. nN.L#@#L. nN.L#@#L. nN.L###L. nN..LLL.. nN.......
             nN....... nN....... nN....... nN....... nnN......"""
GEM = "..cwwcc.. .cwccccC. cwccccCCB CCcccCCBB .CCccCBB. ..CcCBB.. ...CCB... ....B...."
COIN = "..yyyy.. .ywwyyY. ywyYYyyY ywyYwyyY yyyYwyyY yyyYwyyY yyyywyYY .yyyyYY. ..YYYY.."
HEART = """..rrr...rrr.. .rwwpr.rprrR. rwpprrrrrrrRR rwprrrprrrrRR rprrrpwprrRRR .rrrrrprrrRR. ..rrrrrrrRR..
           ...rrrrrRR... ....rrrRR.... .....rRR..... ......R......"""
SKULL = ".wwwww. wwwwwww wkkwkkw wkkwkkw lwwkwwl .lwwwl. .w.w.w."
PLANK = "tttttttttttttttn nnnnNnnnnnnnnnnN nLnnnnnnNNnnnLnN NNNNNNNNNNNNNNNN kkkkkkkkkkkkkkkk"
LADDER = "..tn.... ..tntttt ..tnNNNN ..nN...."
SPIKES = "...w.... ...w.... ..lwL... ..lwL... ..llL... .LllLL.. .LllLL.. LLlLLLL."
FLAMES = (
    "..o... ..oo.. .oyo.. .oyyo. oywyo. .ywy..",
    "...o.. ...o.. ..oyo. .oyyo. .oywyo ..wyy.",
    "...... .o.... .oo.o. .oyyo. oywwyo .ywyy.",
)
SCONCE = ".LllL. ..nN.. ..nN.. ..nN.. ..LL.."
TOADSTOOLS = "..ccc....... .cwccC...... cccCCCC..cc. ...l....cwCC ...l.....l.. ..lL.....l.."
CRYSTALS = """....p....... ...pwP...... ...pwP...p.. ...ppP..pwP. p..ppP..ppP. pP.ppP.ppP.. ppPpPvppPv.. .pPpPvpPv..."""
TUFT = "..g......... ..g..g....g. g.G.gG..g.G. G.GgG...GgG."
VINE = "...h.. .GGh.. ..Gh.. ...hG. ..h.Gg ..h... gGh... ...h.."
STALACTITE = "4332221 4332221 .43221. .43221. .4321.. ..321.. ..321.. ..32... ...2... ...2..."
CRUMBLY = """.tttttttttttttt. twtttttNttttttnn tttttttNtttttnnn ttnnnnNnnnnNnnnN tnnNnnNnnnnnNnnN
             nnnnNNnNNnnnNnNN .NnnnNnnnNnNNNN. ..NNN.NNN..NN..."""
LIFT = """yykkyykkyykkyykkyykkyykk llllllllllllllllllllllll lLwLLLLLLLLLLwLLLLLLLLLL
          .LLLLLLLLLLLLLLLLLLLLLLL ....vvv..............vvv"""


def picture(rows: str, ink: dict[str, str] = INK) -> Image.Image:
    pixels = [[ImageColor.getcolor(ink.get(letter, "#0000"), "RGBA") for letter in row] for row in rows.split()]
    return Image.fromarray(np.array(pixels, np.uint8))


def mirrored(rows: str) -> str:
    return " ".join(row + row[::-1] for row in rows.split())


def outlined(image: Image.Image) -> Image.Image:
    pixels = np.array(ImageOps.expand(image, 1))
    solid = pixels[..., 3] > 0
    near = np.any([np.roll(solid, step, axis) for step in (-1, 1) for axis in (0, 1)], axis=0)
    pixels[near & ~solid] = ImageColor.getcolor(INK["k"], "RGBA")
    return Image.fromarray(pixels)


def cell(image: Image.Image, height: float = 0) -> Image.Image:
    """Centres a picture in a tile: at its bottom with a height of 0, and at its top with 1."""
    tile = Image.new("RGBA", (16, 16))
    tile.paste(image, ((16 - image.width) // 2, round((16 - image.height) * (1 - height))))
    return tile


def figure(rows: str, height: float = 0, ink: dict[str, str] = INK) -> Image.Image:
    return cell(outlined(picture(rows, ink)), height)


def sheet(frames: Sequence[Image.Image], columns: int = 10) -> Image.Image:
    image = Image.new("RGBA", (16 * min(columns, len(frames)), 16 * math.ceil(len(frames) / columns)))
    for index, frame in enumerate(frames):
        image.paste(frame, (16 * (index % columns), 16 * (index // columns)))
    return image


def spinning(rows: str) -> list[Image.Image]:
    face = picture(rows)
    turns = [face.resize((face.width - less, face.height), Image.Resampling.NEAREST) for less in (0, 2, 6, 2)]
    return [cell(outlined(turn), 0.5) for turn in (*turns[:3], ImageOps.mirror(turns[3]))]


def rock(neighbours: Sequence[int], tones: Sequence[str], slope: int = 0) -> Image.Image:
    """Cobbles that darken with their distance from the air, under a cap of moss."""
    solid = np.ones((48, 48), bool)
    for (dx, dy), filled in zip(AROUND, neighbours, strict=True):
        solid[16 + 16 * dy : 32 + 16 * dy, 16 + 16 * dx : 32 + 16 * dx] = filled
    ys, xs = np.mgrid[:48, :48]
    if slope:
        solid = xs + ys >= 47 if slope > 0 else ys >= xs
    for x, y, corner in ((31, 16, 1), (31, 31, 3), (16, 31, 5), (16, 16, 7)):
        solid[y, x] &= bool(slope or neighbours[corner - 1] or neighbours[(corner + 1) % 8])
    middles = ((3, 2), (11, 4), (6, 9), (14, 12), (5, 14))
    seeds = [(x + 16 * i, y + 16 * j) for x, y in middles for i, j in product(range(3), repeat=2)]
    stone = np.argmin([(xs - x) ** 2 + 1.6 * (ys - y) ** 2 for x, y in seeds], axis=0)
    tile = Image.new("RGBA", (16, 16))
    for x, y in product(range(16, 32), repeat=2):
        if not solid[y, x]:
            continue
        depth = np.hypot(xs - x, ys - y)[~solid].min(initial=99)
        cover = next((up for up in range(1, 9) if not solid[y - up, x]), 99)
        moss = int("4455433445654334"[x - 16])
        crack = stone[y, x] != stone[y + 1, x] or stone[y, x] != stone[y, x + 1]
        lit = stone[y, x] != stone[y - 1, x]
        band = int(depth + stone[y, x] // 9 % 3 * 1.5)
        tone = 3 if band < 8 else 2 if band < 12 else 1 if band < 16 else 0
        tone = max(tone - 2, 0) if crack else tone + (lit and tone > 1)
        if cover <= moss:
            tone = 7 if cover == 1 or (cover == 2 and x % 5 < 2) else 6 if cover < moss else 5
        elif cover == moss + 1 or depth <= 1:
            tone = 0
        tile.putpixel((x - 16, y - 16), ImageColor.getcolor(tones[tone], "RGBA"))
    return tile


def lava(phase: int, surface: bool) -> Image.Image:
    rows = []
    for y in range(16):
        depths = [
            y - 3 - round(1.2 * math.sin((x + 4 * phase) * math.tau / 16)) if surface else 16 + y for x in range(16)
        ]
        row = [
            "." if d < 0 else "wyyooo"[d] if d < 6 else "o" if d < 9 and (x + y) % 2 else "O"
            for x, d in enumerate(depths)
        ]
        for x, start in ((3, 0), (11, 9)):
            if y == (start - 4 * phase) % 16 and row[x] == "O":
                row[x : x + 2] = "oo"
        rows.append("".join(row))
    return picture(" ".join(rows))


def waterfall(phase: int) -> Image.Image:
    starts = [int(digit, 16) for digit in "3b60d82f5a1c"]
    rows = ["".join("cCCCbbbbbbBBbbbb"[(start - y + 4 * phase) % 16] for start in starts) for y in range(16)]
    return cell(picture(" ".join(rows), {letter: color + "90" for letter, color in INK.items()}))


def tiles(theme: str) -> Image.Image:
    """In the order of TILES in maps.py."""
    tones = ROCKS[theme].split()
    ink = INK | {str(index): tone for index, tone in enumerate(tones)}
    frames = [rock(blob, tones) for blob in BLOBS] + [rock(BLOBS[-1], tones, slope) for slope in (1, -1)]
    frames += [cell(picture(PLANK), 1), picture(mirrored(f"{LADDER} " * 4)), cell(picture(TUFT))]
    frames += spinning(COIN if theme == "meadow" else GEM)
    if theme != "meadow":
        frames += [cell(picture(" ".join(row * 2 for row in SPIKES.split()))), cell(picture(CRUMBLY), 1)]
        frames += [cell(picture(TOADSTOOLS)), cell(picture(CRYSTALS)), cell(picture(f"{VINE} {VINE}"))]
        frames += [cell(picture(STALACTITE, ink), 1)]
        frames += [cell(picture(f"{flame} {SCONCE}"), 0.5) for flame in FLAMES]
        frames += [lava(phase, surface) for surface in (True, False) for phase in range(4)]
        frames += [waterfall(phase) for phase in range(4)]
    return sheet(frames)


def ridge(color: str, rim: str, seed: int, reach: int, cave: bool = True) -> Image.Image:
    """Dripstones from above and below, or else hills. It repeats sideways."""
    dice, (ys, xs) = random.Random(seed), np.mgrid[:256, :384]
    solid = np.zeros((256, 384), bool)
    for rise in (255 - ys, ys)[: 1 + cave]:
        edge = reach + sum(9 / n * np.sin(xs * n * math.tau / 384 + dice.uniform(0, 6)) for n in (1, 2, 3, 5)) * (
            1 if cave else 2
        )
        for _ in range(13 * cave):
            away = np.abs((xs - dice.randrange(384) + 192) % 384 - 192)
            edge = np.maximum(edge, reach + dice.uniform(10, 62) - away**0.75 * dice.uniform(5, 8))
        solid |= rise < edge // 3 * 3 if cave else rise < edge
    pixels = np.zeros((256, 384, 4), np.uint8)
    pixels[solid] = ImageColor.getcolor(color, "RGBA")
    pixels[solid & ~np.roll(solid, 2, axis=int(cave))] = ImageColor.getcolor(rim, "RGBA")
    return Image.fromarray(pixels)


def haze(colors: str) -> Image.Image:
    """Bands from top to bottom, with ordered dither between them."""
    tones = np.array([ImageColor.getcolor(color, "RGBA") for color in colors.split()], np.uint8)
    dither = np.tile([[0, 0.2], [0.3, 0.1]], (96, 8))
    return Image.fromarray(tones[(np.linspace(0, len(tones) - 0.31, 192)[:, None] + dither).astype(int)])


def glow() -> Image.Image:
    image = Image.new("RGBA", (64, 64), "#ffffff00")
    for inset, alpha in ((0, 12), (8, 26), (17, 44)):
        ImageDraw.Draw(image).ellipse((inset, inset, 63 - inset, 63 - inset), (255, 255, 255, alpha))
    return image


def door() -> Image.Image:
    image = Image.new("RGBA", (32, 32))
    draw = ImageDraw.Draw(image)
    draw.rectangle((4, 4, 27, 31), INK["k"])
    for box in ((2, 4, 6, 32), (25, 4, 29, 32), (0, 1, 31, 6)):
        draw.rectangle(box, INK["n"], INK["N"])
        draw.line((box[0] + 1, box[1] + 1, box[2] - 1, box[1] + 1), INK["t"])
    image.alpha_composite(picture("...y.. ...yy. yyyyyy YYYyyY ...yY. ...Y.."), (13, 13))
    return image


def main() -> None:
    poses = [figure(rows) for rows in HERO]
    hero = sheet([*poses, ImageOps.mirror(poses[-1])])
    starter = {
        "hero": sheet(poses[:8]),
        "tiles": tiles("meadow"),
        "hills": ridge("#6fbfb0", "#97dbc0", 4, 118, cave=False),
    }
    lights = ({"#": INK["k"], "@": INK["v"]}, {"#": INK["y"], "@": INK["w"]}, {"#": INK["o"], "@": INK["y"]})
    legs = (".N..N...N..N..", "..NN..NN..NN..")
    caverns = {
        "hero": hero,
        "slime": sheet([figure(rows) for rows in SLIME]),
        "bat": sheet(
            [figure(mirrored(rows), 0.5, INK | {"P": INK["l"], "v": INK["L"], "y": INK["R"]}) for rows in BAT]
        ),
        "beetle": sheet([figure(f"{BEETLE} {row}") for row in legs]),
        "spring": sheet([figure(mirrored(rows)) for rows in SPRING]),
        "lantern": sheet([figure(LANTERN, 0, INK | light) for light in lights]),
        "lift": picture(mirrored(LIFT)),
        "lava": sheet([lava(phase, True) for phase in range(4)]),
        "pixel": picture("w", {"w": "#ffffff"}),
        "panel": picture(".kkkkk. kttttnk ktNNNNk ktN#NNk ktNNNNk knNNNNk .kkkkk.", INK | {"#": "#221e3b"}),
        "glow": glow(),
        "door": door(),
        "crumbly": cell(picture(CRUMBLY), 1),
        "meadow": starter["tiles"],
        "hills": starter["hills"],
        **{name: outlined(picture(rows)) for name, rows in (("gem", GEM), ("heart", HEART), ("skull", SKULL))},
        "mine": tiles("mine"),
        "mine-haze": haze("#1c2547 #213256 #274266 #2d5573 #35697d #2d5573 #274266"),
        "mine-far": ridge("#243a5c", "#2b4a69", 1, 78),
        "mine-near": ridge("#1c2747", "#253659", 2, 56),
        "forge": tiles("forge"),
        "forge-haze": haze("#2b1533 #3b1a3a #52203f #6e2841 #8f3442 #b34a41 #d1663f"),
        "forge-far": ridge("#4a1d3c", "#6b2840", 5, 78),
        "forge-near": ridge("#331633", "#4f1f3a", 7, 56),
    }
    for folder, images in (("templates/2d/art", starter), ("scenes/caverns/art", caverns)):
        (ASSETS / folder).mkdir(exist_ok=True)
        for name, image in images.items():
            image.save(ASSETS / folder / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()
