"""Makes the sounds, meshes and pictures of the demos: python assets/make_art.py"""

import math
import random
import sys
import wave
from collections.abc import Callable, Sequence
from itertools import pairwise, product
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

Flat = tuple[float, float]
Point = tuple[float, float, float]

RATE = 11025
# Each note is its first and last pitch in hertz, its seconds, and how much of it is noise.
SOUNDS: dict[str, list[tuple[float, float, float, float]]] = {
    "flipper": [(190, 70, 0.07, 0.5)],
    "plunger": [(110, 520, 0.22, 0.3)],
    "bumper": [(880, 830, 0.2, 0.05)],
    "knock": [(520, 260, 0.06, 0.3)],
    "coin": [(988, 988, 0.06, 0), (1319, 1319, 0.2, 0)],
    "jump": [(260, 620, 0.15, 0)],
    "stomp": [(420, 110, 0.07, 0.3), (300, 700, 0.09, 0)],
    "spring": [(140, 420, 0.07, 0), (260, 900, 0.25, 0)],
    "thud": [(130, 60, 0.06, 0.5)],
    "crumble": [(160, 90, 0.08, 0.8), (140, 70, 0.08, 0.8), (110, 50, 0.2, 0.9)],
    "ouch": [(700, 500, 0.06, 0.4), (460, 90, 0.3, 0.3)],
    "splash": [(500, 120, 0.4, 0.9)],
    "bonus": [(pitch, pitch, 0.09, 0) for pitch in (523, 659, 784, 1047)],
    "lose": [(392, 370, 0.16, 0), (330, 311, 0.16, 0), (262, 170, 0.35, 0)],
    "win": [*((pitch, pitch, 0.12, 0) for pitch in (523, 659, 784, 1047, 784)), (1047, 1047, 0.5, 0)],
}
PALETTE = {
    "grass": "#6fcf57",
    "soil": "#b9804f",
    "rock": "#8d7468",
    "leaf": "#3fa35b",
    "pine": "#2c8560",
    "green": "#4fc46a",
    "stripe": "#45b660",
    "sand": "#f3dc9a",
    "rail": "#fbf3e4",
    "wood": "#a9713f",
    "white": "#ffffff",
    "ink": "#20243a",
    "red": "#f0524f",
    "gold": "#ffc83d",
    "cyan": "#3fe0f0",
    "pink": "#ff4f9a",
    "violet": "#6246d8",
    "skin": "#ffd9b0",
    "blue": "#3f7fe8",
    "haze": "#9fcbe8",
    "mist": "#a8e2dc",
}


def write_sound(path: Path, notes: Sequence[tuple[float, float, float, float]]) -> None:
    parts, hiss = [], random.Random(1)
    for first, last, seconds, noisy in notes:
        along = np.linspace(0, 1, int(seconds * RATE))
        phase = np.cumsum(first + (last - first) * along) * math.tau / RATE
        tone = 0.75 * np.sin(phase) + 0.25 * np.sin(3 * phase)
        noise = np.convolve([hiss.uniform(-1, 1) for _ in along], [0.3, 0.4, 0.3], "same")
        parts.append((tone * (1 - noisy) + noise * noisy) * (1 - along) ** 1.5 * np.minimum(along * seconds * 400, 1))
    write_samples(path, np.concatenate(parts))


def write_samples(path: Path, samples: np.ndarray) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((samples * 14000).astype("<i2").tobytes())


def fireworks_sounds() -> dict[str, np.ndarray]:
    """Noise, shaped in pitch and in time."""
    chance = np.random.default_rng(2)

    def noise(seconds: float, hertz: float, octaves: float) -> tuple[np.ndarray, np.ndarray]:
        times = np.arange(int(seconds * RATE)) / RATE
        band = np.exp(-((np.log2(np.fft.rfftfreq(len(times), 1 / RATE) / hertz + 1e-9) / octaves) ** 2))
        hiss = np.fft.irfft(np.fft.rfft(chance.normal(size=len(times))) * band, len(times))
        return times, hiss / hiss.std() * np.minimum(times * 500, 1) * (1 - times / seconds)

    times, rumble = noise(1.5, 70, 1.6)
    boom = rumble * np.exp(-2.5 * times) + noise(1.5, 700, 2.2)[1] * 1.2 * np.exp(-22 * times)
    times, rush = noise(0.9, 1800, 1.2)
    whistle = np.sin(np.cumsum(2300 - 900 * times) * math.tau / RATE) * np.sin(times / 0.9 * math.pi) ** 2
    launch = 0.4 * rush * np.exp(-3 * times) + 0.25 * whistle + noise(0.9, 110, 1)[1] * np.exp(-30 * times)
    times, hiss = noise(1.1, 2500, 1.5)
    pops = np.convolve(chance.random(len(times)) < 70 / RATE, np.exp(-np.arange(120) / 18))[: len(times)]
    return {"boom": boom, "launch": launch, "crackle": hiss * pops}


def night_sky() -> Image.Image:
    """A panorama of dusk's last glow, over hills and a lake."""
    turn, up = np.meshgrid(np.linspace(-math.pi, math.pi, 2048, endpoint=False), np.linspace(90, -90, 1024))
    colors = np.array([ImageColor.getrgb(code) for code in ("#4a2c54", "#241d48", "#0d1030", "#040614")])
    sky = np.stack([np.interp(np.abs(up), (0, 7, 22, 60), part) for part in colors.T], axis=2)
    sky += np.exp(-np.abs(up) / 5 - (turn + 0.4) ** 2 * 2)[..., None] * (90, 42, 10)
    for height, phase, shade in ((3.6, 1, 0.62), (1.8, 4, 0.3)):
        ridge = height * (1 + sum(np.sin(waves * turn + phase * waves) / waves * 2 for waves in (5, 9, 17, 31, 53)))
        sky *= 1 - (1 - shade) * np.clip((ridge - np.abs(up)) * 6, 0, 1)[..., None]
    sky *= np.where(up < 0, 0.6, 1)[..., None]
    return Image.fromarray(sky.round().astype(np.uint8))


class Model:
    """Faces by material. Seen from outside, each runs anticlockwise."""

    def __init__(self) -> None:
        self.faces: dict[str, list[Sequence[Point]]] = {}

    def face(self, material: str, corners: Sequence[Point]) -> None:
        self.faces.setdefault(material, []).append(corners)

    def loft(self, materials: str, rings: Sequence[Sequence[Point]], *, capped: bool = True) -> "Model":
        """Joins each ring to the next. The last of the materials serves for all the rest."""
        names = materials.split() + materials.split()[-1:] * len(rings)
        for name, (low, high) in zip(names, pairwise(rings), strict=False):
            for index in range(len(low)):
                self.face(name, [low[index - 1], low[index], high[index], high[index - 1]])
        if capped:
            self.face(names[0], rings[0][::-1])
            self.face(names[-1], rings[-1])
        return self

    def lathe(self, materials: str, profile: Sequence[Flat], at: Point = (0, 0, 0), sides: int = 8) -> "Model":
        """Turns radii and heights about Y."""
        rings = [[(at[0] + x, at[1] + y, at[2] - z) for x, z in circle(r, sides)] for r, y in profile]
        return self.loft(materials, rings)

    def ball(self, material: str, radius: float, at: Point, sides: int = 10) -> "Model":
        return self.lathe(material, arc((0, 0), radius, -90, 90, sides // 2), at, sides)

    def slab(self, materials: str, outline: Sequence[Flat], *depths: float) -> "Model":
        """Draws an anticlockwise outline out along Z."""
        return self.loft(materials, [[(x, y, z) for x, y in outline] for z in depths])

    def write(self, path: Path) -> None:
        numbers: dict[str, int] = {}
        lines = []
        for material, faces in self.faces.items():
            lines.append(f"usemtl {material}")
            for face in faces:
                corners = dict.fromkeys(" ".join(f"{round(part, 3) + 0:g}" for part in corner) for corner in face)
                if len(corners) > 2:
                    lines.append("f " + " ".join(str(numbers.setdefault(c, len(numbers) + 1)) for c in corners))
        path.write_text("\n".join(["mtllib palette.mtl", *(f"v {corner}" for corner in numbers), *lines, ""]))


def arc(centre: Flat, radius: float, first: float, last: float, pieces: int) -> list[Flat]:
    turns = np.radians(np.linspace(first, last, pieces + 1))
    return [(centre[0] + radius * math.cos(turn), centre[1] + radius * math.sin(turn)) for turn in turns]


def circle(radius: float, sides: int, centre: Flat = (0, 0)) -> list[Flat]:
    return arc(centre, radius, 0, 360, sides)[:-1]


def edges_of(line: Sequence[Flat], width: float) -> list[tuple[Flat, Flat]]:
    """The left and right of a thick line at each of its points. It is a loop if it ends where it starts."""
    points = [complex(*point) for point in line]
    ways = [(b - a) / abs(b - a) for a, b in pairwise(points)]
    ways = [ways[-1], *ways, ways[0]] if line[0] == line[-1] else [ways[0], *ways, ways[-1]]
    mitres = [1j * width / (a + b).conjugate() for a, b in pairwise(ways)]
    sides = [(point + mitre, point - mitre) for point, mitre in zip(points, mitres, strict=True)]
    return [((left.real, left.imag), (right.real, right.imag)) for left, right in sides]


def pinball_table() -> Model:
    model = Model()

    def wall(top: str, line: Sequence[Flat], width: float, height: float = 0.3) -> None:
        rings = [[(*r, -0.3), (*left, -0.3), (*left, height), (*r, height)] for left, r in edges_of(line, width)]
        model.loft("violet", rings)
        for (a, b), (c, d) in pairwise(edges_of(line, width * 0.5)):
            model.face(top, [(*corner, height + 0.01) for corner in (a, b, d, c)])

    wall("cyan", [(5.7, -1), *arc((0.5, 12.1), 5.2, 0, 180, 36), (-4.7, -1)], 0.6, 0.5)
    wall("cyan", [(4.5, -1), (4.5, 12.2)], 0.2)
    for side in (-1, 1):
        wall("pink", [(3.6 * side, 6), (3.6 * side, 3.5), (2 * side, 2.45)], 0.2)
        wall("pink", [(4.4 * side, 1.6), (1.1 * side, -0.4)], 0.2)
        for outline in ([(2.8, 5.7), (1.95, 3.6), (2.8, 4.1)], [(4.4, 9.1), (3.45, 7.7), (4.4, 7)]):
            model.slab("violet", [(x * side, y) for x, y in outline[::side]], -0.3, 0.3)
    return model


def playfield() -> Image.Image:
    """Covers X from -4.7 to 5.7 and Y from -1 to 17.4."""
    image = Image.new("RGB", (1040, 1840), "#1d1650")
    pen = ImageDraw.Draw(image)

    def pixels(points: Sequence[Flat]) -> list[Flat]:
        return [((x + 4.7) * 100, (17.4 - y) * 100) for x, y in points]

    for turn in range(0, 360, 20):
        pen.polygon(pixels([(0, 7), *arc((0, 7), 20, turn, turn + 10, 1)]), "#271d68")
    for radius, colour in ((2.9, "#3a2483"), (2.75, "#1d1650")):
        pen.polygon(pixels(circle(radius, 90, (0.2, 11.4))), colour)
    pen.polygon(pixels(circle(1.9, 90, (0, 6.9))), "#e8467f")
    pen.polygon(pixels(arc((0, 6.9), 1.9, 15, 165, 40)), "#ff9a4d")
    for row in range(4):
        pen.line(pixels([(-2, 6.2 - 0.3 * row), (2, 6.2 - 0.3 * row)]), "#1d1650", 5 + 3 * row)
    font = ImageFont.load_default(112)
    pen.text(pixels([(0, 7)])[0], "JOSTLE", "white", font, "mm", stroke_width=7, stroke_fill="#1d1650")
    for y in range(3, 12):
        pen.line(pixels([(4.8, y), (5, y + 0.25), (5.2, y)]), "#3fe0f0", 6)
    corners = [(-5, 12.1), (-5, 18), (6, 18), (6, 12.1), *arc((0.5, 12.1), 5.2, 0, 180, 36)]
    pen.polygon(pixels(corners), "#120e2e")
    return image.reduce(2).quantize(32)


def rise(value: float, start: float, end: float) -> float:
    """Goes smoothly from 0 to 1."""
    along = min(max((value - start) / (end - start), 0), 1)
    return along * along * (3 - 2 * along)


def is_inside(x: float, z: float, outline: Sequence[Flat]) -> bool:
    crossings = [a + (z - b) * (c - a) / (d - b) for (a, b), (c, d) in pairwise(outline) if (b > z) != (d > z)]
    return sum(crossing > x for crossing in crossings) % 2 == 1


def clipped(corners: Sequence[Point], values: Sequence[float]) -> list[Point]:
    """The part of a face where a value, known at its corners, is above 0."""
    kept = []
    for (a, at_a), (b, at_b) in pairwise(zip([*corners, corners[0]], [*values, values[0]], strict=True)):
        if at_a > 0:
            kept.append(a)
        if (at_a > 0) != (at_b > 0):
            x, y, z = (start + (end - start) * at_a / (at_a - at_b) for start, end in zip(a, b, strict=True))
            kept.append((x, y, z))
    return kept


def golf_hole(
    outline: list[Flat], cup: Flat, height: Callable[[float, float], float], bunker: Point, *rails: list[Flat]
) -> Model:
    """Points are X and Z, and a bunker has a radius too. With no rails given, one runs all round."""
    model, cell, outline = Model(), 0.25, [*outline, outline[0]]

    def on_green(x: float, z: float, lift: float = 0) -> Point:
        return x, height(x, z) + lift, z

    for column, row in product(range(-40, 40), range(-20, 20)):
        x, z = (column + 0.5) * cell, (row + 0.5) * cell
        if is_inside(x, z + 0.01, outline) and max(abs(x - cup[0]), abs(z - cup[1])) > 0.5:
            sides = [(-1, -1), (-1, 1), (1, 1), (1, -1)]
            corners = [on_green(x + a * cell / 2, z + b * cell / 2) for a, b in sides]
            for sign, material in ((1, ("green", "stripe")[math.floor(x) % 2]), (-1, "sand")):
                if part := clipped(corners, [sign * (math.dist(c[::2], bunker[:2]) - bunker[2]) for c in corners]):
                    model.face(material, part)
            for a, b in pairwise([*corners, corners[0]]):
                if rails and not is_inside(a[0] + b[0] - x, a[2] + b[2] - z + 0.01, outline):
                    model.face("wood", [b, a, (a[0], a[1] - 0.25, a[2]), (b[0], b[1] - 0.25, b[2])])

    # The square metre around the cup funnels into it.
    square = [
        (round(2 * x / max(abs(x), abs(z))) / 4, round(2 * z / max(abs(x), abs(z))) / 4) for x, z in circle(1, 16)
    ]
    edge = [on_green(cup[0] + x, cup[1] - z) for x, z in square]
    lip, bottom = ([on_green(cup[0] + x, cup[1] - z, lift) for x, z in circle(0.32, 16)] for lift in (-0.02, -0.42))
    model.loft(("green", "stripe")[math.floor(cup[0]) % 2], [edge, lip], capped=False)
    model.loft("ink", [lip, bottom], capped=False).face("ink", bottom)

    for rail in rails or [outline]:
        line = [rail[0]]
        for ends in pairwise(rail):
            line += [(x, z) for x, z in np.linspace(*ends, math.ceil(math.dist(*ends)) + 1)[1:].tolist()]
        rings = [
            [(a, -1.4, b), (c, -1.4, d), on_green(c, d, 0.3), on_green(a, b, 0.3)]
            for (a, b), (c, d) in edges_of(line, 0.38)
        ]
        model.loft("rail", [ring[::-1] for ring in rings], capped=bool(rails))
    return model


def golf_holes() -> dict[str, Model]:
    dogleg: list[Flat] = [(-7, 1), (-7, 4), (4, 4), (6, 2), (6, -2), (4, -4), (0, -4), (0, -1), (2, -1), (2, 1)]
    avenue: list[Flat] = [(-8, -2), (-8, 2), (2, 2), (3, 3), (7, 3), (8, 2), (8, -2), (7, -3), (3, -3), (2, -2)]
    tee: list[Flat] = [(-3, 1), (-3, -1), (-8, -1), (-8, 4), (-3, 4), (-3, 2.5)]
    isle: list[Flat] = [(2, 2.5), (2, 3), (6, 3), (8, 1), (8, -3), (7, -4), (3, -4), (2, -3), (2, 1)]
    return {
        "hole-1": golf_hole(
            dogleg, (1.5, -2.5), lambda x, z: 0.3 * (rise(x, -4, -2) - rise(x, -2, 0)), (3.3, 0.4, 0.9)
        ),
        "hole-2": golf_hole(avenue, (6.5, -1.5), lambda x, z: 0.5 * rise(x, -5, -2), (5.3, 1.6, 1)),
        "hole-3": golf_hole(
            tee + isle,
            (5.5, -1.5),
            lambda x, z: (
                0.35 * (rise(x, -3, -0.5) - rise(x, -0.5, 2)) - 0.3 * rise(math.dist((x, z), (5.5, -1.5)), 2.2, 0.4)
            ),
            (3.3, -0.4, 0.8),
            tee,
            isle,
        ),
    }


def garden() -> Model:
    """A pond's bed and bank, with trees on the far side."""
    model, chance = Model(), random.Random(4)
    shore = [(x * chance.uniform(11.4, 12.2), z * chance.uniform(6.2, 6.8)) for x, z in circle(1, 28)]
    levels = [(4, 0), (1.12, 0), (1.07, -0.2), (0.95, -0.7), (0, -2.2)]
    model.loft("grass sand sand blue", [[(x * k, y, -z * k) for x, z in shore] for k, y in levels], capped=False)
    for x, z in shore[:15]:
        tree = chance.choice([pine, oak])
        tree(model, (x * chance.uniform(1.15, 1.25), 0, -z * chance.uniform(1.15, 1.35)))
    for x, z in shore[1::3]:
        model.lathe("leaf", [(0.4, 0), (0.4, 0.02)], (x * 0.88, -0.39, z * 0.88))
        model.ball("pink", 0.12, (x * 0.88 + 0.1, -0.33, z * 0.88), 6)
    return model


def oak(model: Model, at: Point = (0, 0, 0)) -> Model:
    x, y, z = at
    model.lathe("wood", [(0.2, 0), (0.14, 1.2)], at, 5)
    return model.ball("leaf", 1, (x, y + 1.9, z), 8).ball("leaf", 0.65, (x + 0.7, y + 1.5, z + 0.3), 6)


def pine(model: Model, at: Point = (0, 0, 0)) -> Model:
    model.lathe("wood", [(0.2, 0), (0.14, 1.2)], at, 5)
    return model.lathe("pine", [(1.1, 0.7), (0.45, 1.7), (0.85, 1.7), (0.3, 2.5), (0.6, 2.5), (0, 3.5)], at)


def props() -> dict[str, Model]:
    def island_ring(inset: float, y: float) -> list[Point]:
        corners = [(0.5, -0.7), (0.5, 0.7), (0.46, 1), (-0.46, 1), (-0.5, 0.7), (-0.5, -0.7), (-0.46, -1), (0.46, -1)]
        return [(x * inset, y, -2 * z * inset) for x, z in corners]

    layers = [(0.25, -4), (0.7, -2.8), (0.93, -1.6), (0.98, -0.35), (1, -0.35), (1, 0)]
    far = [[(7 * x, y, z) for x, y, z in island_ring(*layer)] for layer in layers]
    far_island = Model().loft("haze haze haze mist", far)
    for x, height in ((-1.8, 2.4), (-0.4, 3.3), (1.7, 2)):
        far_island.lathe("mist", [(1.1, 0), (0.8, height * 0.4), (0, height * 0.7)], (x, 0, 0))
    hero = Model().lathe("violet", [(0.2, -0.5), (0.33, -0.35), (0.3, -0.05), (0.2, 0.05)], sides=12)
    hero.ball("skin", 0.34, (0, 0.25, 0), 12).lathe("gold", arc((0, 0.36), 0.36, 0, 90, 3), sides=12)
    hero.lathe("white", [(0.38, 0.34), (0.38, 0.44)], sides=12).ball("white", 0.11, (0, 0.78, 0), 6)
    slime = Model().lathe("pink", [(0.42, -0.4), *arc((0, -0.15), 0.52, -15, 90, 4)], sides=12)
    for side in (-1, 1):
        hero.ball("ink", 0.055, (0.12 * side, 0.24, 0.3), 6).ball("red", 0.15, (0.17 * side, -0.48, 0.08), 8)
        hero.ball("skin", 0.1, (0.38 * side, -0.2, 0), 6)
        slime.ball("white", 0.14, (0.18 * side, 0.05, 0.38), 8).ball("ink", 0.07, (0.18 * side, 0.05, 0.49), 6)
    cloud = Model()
    for x, y, radius in ((-1.5, 0, 0.8), (-0.5, 0.35, 1.2), (0.7, 0.15, 1), (1.6, -0.1, 0.65)):
        cloud.ball("white", radius, (x, y, 0))
    arrow = [(0.05, 0.2), (0.05, 0.8), (0.2, 0.8), (0, 1.1), (-0.2, 0.8), (-0.05, 0.8), (-0.05, 0.2)]
    flipper = arc((0, 0), 0.24, 95, 265, 6) + arc((1.42, 0), 0.11, -85, 85, 4)
    star = [circle(0.55 if index % 2 else 1, 10)[index][::-1] for index in range(10)][::-1]
    return {
        "flipper": Model().slab("pink white", flipper, -0.25, 0.15, 0.25),
        "island": Model().loft("rock rock soil grass", [island_ring(*layer) for layer in layers]),
        "far-island": far_island,
        "hero": hero,
        "slime": slime,
        "cloud": cloud,
        "tree": oak(Model()),
        "pine": pine(Model()),
        "garden": garden(),
        "arrow": Model().loft("white", [[(x, y, -z) for x, z in arrow] for y in (0.1, 0.14)]),
        "flag": Model()
        .lathe("white", [(0.035, 0), (0.035, 2)])
        .slab("white", [(0, 1.4), (0.9, 1.7), (0, 2)], -0.02, 0.02),
        "star": Model().loft("gold", [[(0, 0, -0.3)] * 10, [(x, y, 0) for x, y in star], [(0, 0, 0.3)] * 10]),
        "mill": Model().lathe("red red ink", [(1.15, 0), (0.8, 1.7), (1, 1.7), (0, 2.6)]),
    }


def frame() -> Image.Image:
    """A nine-slice picture with a border of 60 pixels. It is drawn large and shrunk, to smooth its edges."""
    image = Image.new("RGBA", (640, 640))
    pen = ImageDraw.Draw(image)
    for inset, color in ((0, "#4a2f17"), (14, "#b9804f"), (84, "#8a5a32"), (96, "#fbf3e4")):
        pen.rounded_rectangle((inset, inset, 639 - inset, 639 - inset), 150 - inset, color)
    for x, y in product((78, 562), repeat=2):
        pen.ellipse((x - 24, y - 24, x + 24, y + 24), "#ffd54a", "#4a2f17", 8)
    return image.reduce(4)


def main(folder: Path) -> None:
    for kind in ("sounds", "meshes", "textures"):
        (folder / kind).mkdir(exist_ok=True)
    for name, notes in SOUNDS.items():
        write_sound(folder / "sounds" / f"{name}.wav", notes)
    for starter in ("2d", "3d"):
        (sounds := folder / "templates" / starter / "sounds").mkdir(parents=True, exist_ok=True)
        write_sound(sounds / "coin.wav", SOUNDS["coin"])
    for name, samples in fireworks_sounds().items():
        write_samples(folder / "sounds" / f"{name}.wav", 1.5 * samples / np.abs(samples).max())
    night_sky().save(folder / "textures" / "night.png", optimize=True)
    for name, model in {"pinball-table": pinball_table(), **golf_holes(), **props()}.items():
        model.write(folder / "meshes" / f"{name}.obj")
    tints = {name: " ".join(f"{part / 255:.3f}" for part in ImageColor.getrgb(code)) for name, code in PALETTE.items()}
    (folder / "meshes" / "palette.mtl").write_text("".join(f"newmtl {n}\nKd {tint}\n" for n, tint in tints.items()))
    playfield().save(folder / "textures" / "playfield.png", optimize=True)
    frame().save(folder / "textures" / "frame.png", optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
