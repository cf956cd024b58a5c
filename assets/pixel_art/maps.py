"""Turns the plans beside this file into Tiled maps and tile sets: python assets/pixel_art/maps.py

A plan is a picture of a level in the letters below. Blank lines part it into stretches, which join left to right.
"""

import random
import re
from itertools import accumulate, product
from pathlib import Path
from xml.etree import ElementTree as xml

from PIL import Image

HERE = Path(__file__).parent
AROUND = ((0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1))
BLOBS = [n for n in product((0, 1), repeat=8) if all(n[i] <= min(n[i - 1], n[(i + 1) % 8]) for i in (1, 3, 5, 7))]
# What pictures.py draws, in order, with the frames of each.
TILES = {"rock": 47, "up": 1, "down": 1, "ledge": 1, "ladder": 1, "tuft": 1, "gem": 4, "spikes": 1, "crumbly": 1}
TILES |= {"toadstools": 1, "crystals": 1, "vine": 1, "stalactite": 1, "torch": 3, "lava": 4, "deep": 4}
TILES |= {"fall": 4}
FIRST = dict(zip(TILES, accumulate(TILES.values(), initial=0), strict=False))
OUTLINES = {"up": "0,16 16,0 16,16", "down": "0,0 16,16 0,16", "ledge": "0,0 16,0 16,4 0,4"}
OUTLINES |= {"spikes": "3,11 13,11 13,16 3,16", "lava": "0,7 16,7 16,16 0,16", "ladder": "5,0 11,0 11,16 5,16"}
# The layers, from back to front, and the tile that each letter puts on them.
LAYERS = {
    "Scenery": {"|": "fall", "i": "torch"},
    "Ladders": {"H": "ladder", "T": "ladder"},
    "Ledges": {"=": "ledge", "T": "ledge"},
    "Things": {"*": "gem", "x": "crumbly"},
    "Hazards": {"^": "spikes", "~": "lava"},
    "Ground": {"#": "rock", "/": "up", "\\": "down"},
}
# A row of one letter becomes one object. Its width is how far it patrols.
OBJECTS = {"s": "slime", "b": "bat", "e": "beetle", "L": "lift", "m": "spring", "C": "checkpoint", "D": "door"}
OBJECTS |= {"V": "heart", "i": "light", "?": "sign", "S": "start"}
SIGNS = {
    "mine": (
        "Hold jump to go higher",
        "Land on slimes",
        "Up climbs",
        "Down drops through",
        "Hold jump, and bounce on the bat",
    ),
    "forge": ("Beetles have spikes", "Keep moving", "Up grabs a ladder"),
}


def add(parent: xml.Element, tag: str, **attributes: object) -> xml.Element:
    return xml.SubElement(parent, tag, {name: str(value) for name, value in attributes.items()})


def save(root: xml.Element, path: Path) -> None:
    xml.indent(root, " ")
    path.write_bytes(xml.tostring(root, "UTF-8", xml_declaration=True) + b"\n")


def write_tile_set(path: Path, treasure: str) -> None:
    source = f"art/{path.stem}.png"
    with Image.open(path.parent / source) as image:
        width, height = image.size
    count = width * height // 256
    root = xml.Element("tileset", version="1.8", name=path.stem, tilewidth="16", tileheight="16")
    root.attrib |= {"tilecount": str(count), "columns": str(width // 16)}
    add(root, "image", source=source, width=width, height=height)
    for name, first in list(FIRST.items())[1 : 7 if treasure == "coin" else None]:
        tile = add(root, "tile", id=first)
        if name in ("ladder", "gem", "crumbly"):
            tile.set("type", treasure if name == "gem" else name)
        if name in OUTLINES:
            add(add(add(tile, "objectgroup"), "object", id=1, x=0, y=0), "polygon", points=OUTLINES[name])
        if TILES[name] > 1:
            animation = add(tile, "animation")
            for frame in range(TILES[name]):
                add(animation, "frame", tileid=first + frame, duration=400 if (name, frame) == ("gem", 0) else 110)
    terrain = add(add(root, "wangsets"), "wangset", name="Ground", type="mixed", tile=0)
    add(terrain, "wangcolor", name="Ground", color="#35a463", tile=0, probability=1)
    for index, blob in list(enumerate(BLOBS))[1:]:
        add(terrain, "wangtile", tileid=index, wangid=",".join(map(str, blob)))
    save(root, path)


def read_plan(name: str) -> list[str]:
    """A stretch that is lower than the others gets rock above it."""
    stretches = [part.split() for part in (HERE / f"{name}.txt").read_text().split("\n\n")]
    height = max(map(len, stretches))
    for rows in stretches:
        if len(set(map(len, rows))) > 1:
            raise ValueError(f"{name}.txt has a stretch whose rows differ in length: {[len(row) for row in rows]}")
        rows[:0] = ["#" * len(rows[0])] * (height - len(rows))
    return ["".join(parts) for parts in zip(*stretches, strict=True)]


def lay_tiles(rows: list[str], name: str) -> dict[str, dict[tuple[int, int], int]]:
    def at(x: int, y: int) -> str:
        return rows[min(max(y, 0), len(rows) - 1)][min(max(x, 0), len(rows[0]) - 1)]

    layers: dict[str, dict[tuple[int, int], int]] = {layer: {} for layer in LAYERS}
    scenery, dice = layers["Scenery"], random.Random(name)
    floor = {"mine": ["tuft", "tuft", "toadstools"], "forge": ["crystals"]}.get(name, ["tuft"])
    for y, x in product(range(len(rows)), range(len(rows[0]))):
        for layer, letters in LAYERS.items():
            if tile := letters.get(at(x, y)):
                layers[layer][x, y] = FIRST["deep" if tile == "lava" and at(x, y - 1) == "~" else tile]
        if at(x, y) == "#":
            near = [at(x + dx, y + dy) in "#/\\" for dx, dy in AROUND]
            blob = tuple(int(near[i] and (i % 2 == 0 or (near[i - 1] and near[(i + 1) % 8]))) for i in range(8))
            layers["Ground"][x, y] = BLOBS.index(blob)
        elif at(x, y) in "#/\\^~HT|i":
            continue
        elif at(x, y + 1) == "#" and at(x, y) == "." and dice.random() < 0.13 * (1 + len(floor)):
            scenery.setdefault((x, y), FIRST[dice.choice(floor)])
        elif name in ("mine", "forge") and at(x, y - 1) == "#" and dice.random() < 0.4:
            vine = name == "mine" and dice.random() < 0.5
            for down in range(dice.randint(1, 3) if vine else 1):
                scenery[x, y + down] = FIRST["vine" if vine else "stalactite"]
    return layers


def write_map(name: str, path: Path, tile_set: str, treasure: str = "gem") -> None:
    write_tile_set(path.with_name(tile_set), treasure)
    rows = read_plan(name)
    size = {"width": str(len(rows[0])), "height": str(len(rows))}
    root = xml.Element("map", size, version="1.8", orientation="orthogonal", tilewidth="16", tileheight="16")
    add(root, "tileset", firstgid=1, source=tile_set)
    for title, cells in lay_tiles(rows, name).items():
        if cells:
            layer = add(root, "layer", id=len(root), name=title, **size)
            lines = (",".join(str(cells.get((x, y), -1) + 1) for x in range(len(row))) for y, row in enumerate(rows))
            add(layer, "data", encoding="csv").text = "\n" + ",\n".join(lines) + "\n"
    runs = [(run.start(), y, run[0]) for y, row in enumerate(rows) for run in re.finditer(r"(.)\1*", row)]
    if runs := sorted(run for run in runs if run[2][0] in OBJECTS):
        group, signs = add(root, "objectgroup", id=len(root), name="Objects"), iter(SIGNS.get(name, ()))
        for id, (x, y, run) in enumerate(runs, 1):
            made = add(group, "object", id=id, type=OBJECTS[run[0]], x=16 * x, y=16 * y, width=16 * len(run), height=16)
            if run == "?":
                add(add(made, "properties"), "property", name="words", value=next(signs))
    root.attrib |= {"nextlayerid": str(len(root)), "nextobjectid": str(len(runs) + 1)}
    save(root, path)


if __name__ == "__main__":
    write_map("meadow", HERE.parent / "templates/2d/level.tmx", "tiles.tsx", "coin")
    write_map("outside", HERE.parent / "scenes/caverns/outside.tmx", "meadow.tsx", "coin")
    for level in ("mine", "forge"):
        write_map(level, HERE.parent / f"scenes/caverns/{level}.tmx", f"{level}.tsx")
