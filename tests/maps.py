"""Writes small Tiled maps. A tile is 32 pixels, and so one unit."""

import json

from PIL import Image

FLIP_X, FLIP_Y, FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29
COLORS = [(200, 40, 40), (40, 200, 40), (40, 40, 200), (200, 200, 40), (200, 40, 200), (40, 200, 200)]
GIDS = {
    ".": 0,
    "#": 1,
    "/": 2,
    "\\": 2 | FLIP_X,
    "_": 3,
    "i": 4,
    "c": 5,
    "r": 6,
    "7": 2 | FLIP_Y,
    "F": 2 | FLIP_X | FLIP_Y,
}


def points(*pairs):
    return [{"x": x, "y": y} for x, y in pairs]


def properties(**values):
    types = {bool: "bool", int: "int", float: "float", str: "string"}
    return [{"name": name, "type": types[type(value)], "value": value} for name, value in values.items()]


TILES = [
    {"id": 1, "objectgroup": {"objects": [{"x": 0, "y": 32, "polygon": points((0, 0), (32, -32), (32, 0))}]}},
    {"id": 2, "objectgroup": {"objects": [{"x": 0, "y": 16, "width": 32, "height": 16}]}},
    {"id": 3, "type": "ice", "properties": properties(friction=0.0)},
    {"id": 4, "type": "coin", "properties": properties(worth=5)},
]
"""After the plain block: a slope that rises to the right, a half block, ice, a coin, and a second plain block."""


def tile_layer(name, art, **keys):
    rows = [[GIDS[letter] for letter in row] for row in art.split()] if isinstance(art, str) else art
    data = [gid for row in rows for gid in row]
    return {"type": "tilelayer", "name": name, "width": len(rows[0]), "height": len(rows), "data": data, **keys}


def object_layer(name, *objects, **keys):
    return {"type": "objectgroup", "name": name, "objects": list(objects), **keys}


def group(name, *layers, **keys):
    return {"type": "group", "name": name, "layers": list(layers), **keys}


def write_sheet(path, colors=COLORS):
    sheet = Image.new("RGB", (32 * len(colors), 32))
    for number, color in enumerate(colors):
        sheet.paste(color, (32 * number, 0, 32 * number + 32, 32))
    sheet.save(path)


def write_map(folder, *layers, file="level.tmj", tileset=None, **keys):
    """Its size is that of its first layer, or else 10 by 10."""
    if not (folder / "tiles.png").exists():
        write_sheet(folder / "tiles.png")
    first = layers[0] if layers else {}
    sheet = {"firstgid": 1, "name": "tiles", "image": "tiles.png", "tilewidth": 32, "tileheight": 32, "tiles": TILES}
    table = {
        "type": "map",
        "orientation": "orthogonal",
        "width": first.get("width", 10),
        "height": first.get("height", 10),
        "tilewidth": 32,
        "tileheight": 32,
        "tilesets": [sheet | (tileset or {})],
        "layers": list(layers),
        **keys,
    }
    (folder / file).write_text(json.dumps(table))


def level(file="level.tmj", position=(0, 0, 0), **fields):
    return {"id": "level", "position": list(position), "tilemap": {"file": file, **fields}}
