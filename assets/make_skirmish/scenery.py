"""The keep, the land round it, the sky and the props."""

import math
import random
import tomllib
from itertools import pairwise, product
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor

from jostle.assets.make_skirmish.figures import GOLD, INK, LEATHER, RED, STEEL, WOOD
from jostle.assets.make_skirmish.glb import Mesh, Point

STONE, PAVING, MORTAR, GRASS = "#b9aea6", "#cdbb9f", "#6d6270", "#589058"
YARD = 17
"""Metres from the middle to the outer walls."""


def _courses(mesh: Mesh, chance: random.Random, corner: Point, across: np.ndarray, up: np.ndarray, top: bool) -> None:
    """Covers one side of a block with stones, in staggered rows."""
    width, height = float(np.linalg.norm(across)), float(np.linalg.norm(up))
    across, up = across / width, up / height
    out, gap = np.cross(across, up), 0.025
    rows, columns = max(round(height / (1.1 if top else 0.6)), 1), max(round(width / 1.25), 1)
    for row, (low, high) in enumerate(pairwise(np.linspace(0, height, rows + 1))):
        joints = np.unique(np.clip(np.arange(columns + 2) - row % 2 / 2, 0, columns)) * width / columns
        for left, right in pairwise(joints):
            flat = [
                (left + gap, low + gap),
                (right - gap, low + gap),
                (right - gap, high - gap),
                (left + gap, high - gap),
            ]
            corners = [corner + across * a + up * b + out * 0.02 for a, b in flat]
            mesh.face(PAVING if top else STONE, corners, shade=chance.uniform(0.84, 1.06))


def _masonry(mesh: Mesh, chance: random.Random, centre: Point, size: Point, pitch: float = 0) -> None:
    cos, sin = math.cos(math.radians(pitch)), math.sin(math.radians(pitch))
    x, y, z = np.array([(1, 0, 0), (0, cos, sin), (0, -sin, cos)]) * np.array(size)[:, None]
    for out, across, up in ((z, x, y), (-z, -x, y), (x, -z, y), (-x, z, y), (y, x, -z)):
        corner = centre + (out - across - up) / 2
        mesh.face(MORTAR, [corner, corner + across, corner + across + up, corner + up])
        # Nobody sees the far side of an outer wall.
        if np.abs((centre + out / 2)[::2]).max() < YARD + 0.9:
            _courses(mesh, chance, corner, across, up, out is y)


def _land(mesh: Mesh, chance: random.Random) -> None:
    def height(x: float, z: float) -> float:
        beyond = max(abs(x), abs(z), YARD + 4) - YARD - 4
        return beyond * (0.09 + 0.08 * math.sin(x / 7 + 1) * math.cos(z / 9))

    lines = [-60, -48, -38, -29, *range(-21, 22, 3), 29, 38, 48, 60]
    spots = {
        (x, z): (x + chance.uniform(-1, 1), height(x, z), z + chance.uniform(-1, 1)) for x, z in product(lines, lines)
    }
    for (west, east), (north, south) in product(pairwise(lines), repeat=2):
        a, b, c, d = spots[west, north], spots[west, south], spots[east, south], spots[east, north]
        for triangle in ([a, b, c], [a, c, d]):
            mesh.face(GRASS, triangle, shade=chance.uniform(0.9, 1.06))
    for _ in range(54):
        turn, far, size = chance.uniform(0, math.tau), chance.uniform(29, 50), chance.uniform(1.4, 2.4)
        x, z = far * math.cos(turn), far * math.sin(turn)
        tiers = [(1.1, 0), (0.5, 1.4), (0.85, 1.4), (0.3, 2.4), (0.58, 2.4), (0, 3.6)]
        color = chance.choice(["#2c7560", "#25655c", "#3d8557"])
        mesh.lathe(color, (x, height(x, z) - 0.5, z), *((r * size, y * size) for r, y in tiers), sides=5)
    for column, row in product(range(-YARD + 1, YARD), repeat=2):
        paved = min(abs(column), abs(row)) < 2 or 4 < math.hypot(column, row) < 9.3
        x, z = column + chance.uniform(-0.05, 0.05), row + chance.uniform(-0.05, 0.05)
        if paved and chance.random() < 0.9:
            square = ((-1, -1), (-1, 1), (1, 1), (1, -1))
            stone = [(x + a * chance.uniform(0.36, 0.46), 0.02, z + b * chance.uniform(0.36, 0.46)) for a, b in square]
            mesh.face(PAVING, stone, shade=chance.uniform(0.76, 0.98))
        elif chance.random() < 0.16:
            for lean in (-0.14, 0, 0.14):
                tip = (x + 1.6 * lean, chance.uniform(0.22, 0.4), z + chance.uniform(-0.1, 0.1))
                mesh.tube("#7dba58", ((x + lean / 2, 0, z), 0.05, ""), (tip, 0, ""), sides=3)
            if chance.random() < 0.4:
                mesh.lathe(chance.choice(["#ffe27a", "#ffffff", "#ff9ab8"]), (x, 0.3, z), (0, 0), (0.1, 0.08), sides=5)


def keep(colliders: Path) -> Mesh:
    """Dresses each of the scene's blocks in stone, so that what is seen is what collides."""
    mesh, chance = Mesh(), random.Random(3)
    for block in tomllib.loads(colliders.read_text())["objects"]:
        if block.get("prefab") == "block":
            _masonry(mesh, chance, np.array(block["position"]), block["scale"], block.get("rotation", [0])[0])
    _land(mesh, chance)
    for side, along in product((-YARD - 0.5, YARD + 0.5), range(-14, 15, 2)):
        for x, z in ((side, along), (along, side)):
            mesh.box(STONE, (x, 3.3, z), (1, 0.6, 1))
    for x, z in product((-YARD - 1.5, YARD + 1.5), repeat=2):
        mesh.lathe(STONE, (x, 0, z), (2.3, 0), (2.1, 5.6), (2.6, 6.2), (2.6, 7), sides=10)
        mesh.lathe("#3558b8", (x, 7, z), (3.1, 0), (1.3, 1.9), (0.06, 4.4), (0.05, 5.8), sides=10)
        mesh.tube(RED, ((x, 12.3, z), 0.45, ""), ((x + 1.9, 12.2, z), 0, ""), sides=4, depth=0.1)
        mesh.box("#ffd27a unlit", (x * 0.925, 4.4, z * 0.925), (0.5, 1, 0.5))
    return mesh


def _band(inner: float, degrees: int, taper: bool) -> Mesh:
    """A flat ring of radius 1, or the part of one about -Z."""
    mesh, edges = Mesh(), []
    for share in np.linspace(0, 1, 25):
        turn = math.radians(degrees) * (share - 0.5)
        width = (1 - inner) * (math.sin(math.pi * share) if taper else 1)
        edges.append([(radius * math.sin(turn), 0, -radius * math.cos(turn)) for radius in (1, 1 - width)])
    for (a, b), (c, d) in pairwise(edges):
        mesh.face("#ffffff unlit", [a, b, d, c])
    return mesh


def props() -> dict[str, Mesh]:
    sword, gate, brazier, heart = Mesh(), Mesh(), Mesh(), Mesh()
    blade = [((0, 0, z), radius, "") for z, radius in ((0.16, 0.085), (0.95, 0.1), (1.15, 0))]
    sword.tube("#f4f8ff steel", *blade, depth=0.35)
    sword.tube(LEATHER, ((0, 0, -0.16), 0.035, ""), ((0, 0, 0.14), 0.035, ""))
    sword.box(GOLD, (0, 0, 0.15), (0.38, 0.08, 0.07))
    sword.ball(GOLD, (0, 0, -0.18), 0.06)

    arch = [(1.5, 0), *((1.5 * math.cos(t), 2 + 1.5 * math.sin(t)) for t in np.linspace(0, math.pi, 7)), (-1.5, 0)]
    for (a, b), (c, d) in pairwise(arch):
        gate.tube("#554b66", ((a, b, 0), 0.45, ""), ((c, d, 0), 0.45, ""), sides=4)
        gate.ball("#6d6280", (c, d, 0), 0.5)
    for size, color in ((1, "#c05cff"), (0.78, "#7a2fd0"), (0.55, "#3b1670")):
        gate.face(f"{color} unlit", [(x * size, y * size, 0.3 - 0.2 * size) for x, y in arch])

    brazier.lathe(STONE, (0, -0.6, 0), (0.55, 0), (0.55, 0.2), (0.35, 0.3), (0.3, 0.8))
    brazier.lathe(INK, (0, 0.2, 0), (0.3, 0), (0.6, 0.3), (0.62, 0.42))
    brazier.lathe("#ff9a3d unlit", (0, 0.62, 0), (0.5, 0), (0.2, 0.14))
    brazier.tube(WOOD, ((-0.4, 0.65, 0.1), 0.08, ""), ((0.3, 0.85, -0.1), 0.07, ""))
    brazier.lathe(STEEL, (0, 0.14, 0), (0.34, 0), (0.34, 0.08))

    half = [(0, -0.32), (0.3, 0.02), (0.32, 0.18), (0.17, 0.3), (0, 0.17)]
    outline = [(x, y, 0) for x, y in half + [(-x, y) for x, y in half[-2::-1]]]
    for first, second in pairwise(outline):
        heart.face("#ff4f6a steel", [first, second, (0, 0, 0.15)])
        heart.face("#ff4f6a steel", [second, first, (0, 0, -0.15)])
    bands = {"slash": _band(0.68, 170, True), "ring": _band(0.86, 360, False)}
    return {"sword": sword, "gate": gate, "brazier": brazier, "heart": heart, **bands}


def sunset() -> Image.Image:
    """A panorama with the sun in the west, streaks of cloud, and mountains."""
    turn, up = np.meshgrid(np.linspace(-math.pi, math.pi, 2048, endpoint=False), np.linspace(90, -90, 1024))
    colors = np.array([ImageColor.getrgb(code) for code in ("#ffc48a", "#f79c8c", "#9d7cc4", "#4c55a8", "#2a3478")])
    sky = np.stack([np.interp(up, (6, 13, 24, 45, 85), part) for part in colors.T], axis=2)
    from_sun = np.hypot(np.degrees(turn) + 115, up - 30)
    sky += (np.exp(-from_sun / 16) * 0.8 + np.clip(3.5 - from_sun, 0, 1))[..., None] * (200, 150, 60)

    def blend(color: str, share: np.ndarray) -> None:
        sky[:] += (ImageColor.getrgb(color) - sky) * np.clip(share, 0, 1)[..., None]

    streaks = sum(np.sin(n * turn + n + up * rise) for n, rise in ((3, 0.9), (5, -0.55), (8, 0.3), (13, -1.3))) / 4
    blend("#ffd6bd", np.clip((streaks - 0.3) * 5, 0, 0.6) * np.exp(-(((up - 24) / 13) ** 2)))
    for height, phase, color in ((13, 1, "#a47bb0"), (9.5, 4, "#75609f")):
        peaks = sum(np.abs((n * turn / math.pi + phase * n * 0.37) % 2 - 1) * 36 / n - 18 / n for n in (7, 12, 29, 61))
        blend(color, (height + peaks - up) * 6)
    return Image.fromarray(sky.clip(0, 255).round().astype(np.uint8))
