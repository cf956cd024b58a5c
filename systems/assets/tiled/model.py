"""What a map holds, once templates, classes and groups are resolved. Lengths are Tiled's: pixels, with Y down."""

import math
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from jostle.systems.assets.tiled.layer_data import Cell, Gids

Point = tuple[float, float]
Properties = dict[str, Any]
FLIP_X, FLIP_Y, FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29
TILE_BITS = (1 << 28) - 1
"""The rest of a gid is flags."""


class ObjectReference(int):
    """The value of a property that names another object by its id."""


class Affine(NamedTuple):
    """Maps a point (u, v) to `origin` + u * `across` + v * `down`."""

    origin: Point
    across: Point
    down: Point

    def direction(self, u: float, v: float) -> Point:
        return self.across[0] * u + self.down[0] * v, self.across[1] * u + self.down[1] * v

    def point(self, u: float, v: float) -> Point:
        x, y = self.direction(u, v)
        return self.origin[0] + x, self.origin[1] + y

    def after(self, inner: "Affine") -> "Affine":
        return Affine(self.point(*inner.origin), self.direction(*inner.across), self.direction(*inner.down))


def rectangle(x: float, y: float, width: float, height: float) -> Affine:
    """From the unit square."""
    return Affine((x, y), (width, 0.0), (0.0, height))


def flips(gid: int) -> Affine:
    """Of the unit square. The diagonal flip comes first."""
    turn = Affine((0.0, 0.0), (0.0, 1.0), (1.0, 0.0)) if gid & FLIP_DIAGONAL else rectangle(0, 0, 1, 1)
    x, y = bool(gid & FLIP_X), bool(gid & FLIP_Y)
    return rectangle(x, y, 1 - 2 * x, 1 - 2 * y).after(turn)


class Picture(NamedTuple):
    """A rectangle of an image file."""

    file: str
    transparent: str | None
    """The colour, as "#rrggbb", that stands for clear."""
    x: int
    y: int
    width: int
    height: int


@dataclass(eq=False)
class Tileset:
    name: str
    sheet: Picture | None
    """Its first tile, unless each tile has an image of its own."""
    columns: int
    count: int
    spacing: int
    offset: Point
    alignment: Point
    """The point of a tile object that its position gives, in the unit square."""
    fits_grid: bool
    keeps_aspect: bool
    tiles: dict[int, "Tile"] = field(default_factory=dict)

    def tile(self, number: int) -> "Tile | None":
        if number not in self.tiles and self.sheet and 0 <= number < self.count:
            (row, column), sheet = divmod(number, self.columns), self.sheet
            x, y = sheet.x + column * (sheet.width + self.spacing), sheet.y + row * (sheet.height + self.spacing)
            self.tiles[number] = Tile(self, sheet._replace(x=x, y=y))
        return self.tiles.get(number)


@dataclass(eq=False)
class Tile:
    tileset: Tileset
    picture: Picture
    class_name: str = ""
    properties: Properties = field(default_factory=dict)
    shapes: list["TiledObject"] = field(default_factory=list)
    """From the collision editor, in the picture's pixels."""
    animation: list[tuple[Picture, float]] = field(default_factory=list)
    """Each frame, with its seconds."""

    def fitted(self, left: float, top: float, width: float, height: float, gid: int) -> Affine:
        """From the unit square of its picture into a box, with the tile set's offset and the gid's flips."""
        picture, (dx, dy) = self.picture, self.tileset.offset
        wide, high = (picture.height, picture.width) if gid & FLIP_DIAGONAL else (picture.width, picture.height)
        sx, sy = width / wide, height / high
        if self.tileset.keeps_aspect:
            sx = sy = min(sx, sy)
        x, y = left + (width - wide * sx) / 2 + dx * sx, top + (height - high * sy) / 2 + dy * sy
        return rectangle(x, y, wide * sx, high * sy).after(flips(gid))


class Text(NamedTuple):
    words: str
    pixels: int
    color: tuple[float, ...]
    wraps: bool
    alignment: Point
    """In its object's box: 0 is the left or the top, and 1 the right or the bottom."""


@dataclass(eq=False)
class TiledObject:
    id: int = 0
    name: str = ""
    class_name: str = ""
    shape: Literal["rectangle", "ellipse", "capsule", "point", "polygon", "polyline", "tile", "text"] = "point"
    position: Point = (0.0, 0.0)
    size: Point = (0.0, 0.0)
    rotation: float = 0.0
    """Degrees clockwise about `position`."""
    visible: bool = True
    opacity: float = 1.0
    points: list[Point] = field(default_factory=list)
    """Of a polygon or a polyline, from `position`."""
    tile: Tile | None = None
    gid: int = 0
    """Of its tile, with the flips."""
    text: Text | None = None
    properties: Properties = field(default_factory=dict)
    index: int = 0
    """Grows in the order of the file."""

    @property
    def frame(self) -> Affine:
        """From pixels about its position, to its layer's."""
        angle = math.radians(self.rotation)
        cosine, sine = round(math.cos(angle), 15), round(math.sin(angle), 15)
        return Affine(self.position, (cosine, sine), (-sine, cosine))

    @property
    def box(self) -> tuple[float, float, float, float]:
        """Its left, top, width and height from `position`, before it is turned."""
        if self.points:
            xs, ys = zip(*self.points, strict=True)
            return min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)
        (u, v), (width, height) = self.tile.tileset.alignment if self.tile else (0, 0), self.size
        return -u * width, -v * height, width, height

    @property
    def middle(self) -> Point:
        """Of `box`."""
        left, top, width, height = self.box
        return left + width / 2, top + height / 2


@dataclass(eq=False)
class Layer:
    """What its groups add to its offset, parallax, tint and visibility is included."""

    path: tuple[str, ...] = ()
    """The names of its groups, then its own."""
    kind: str = "group"
    """Or "tilelayer", "objectgroup" or "imagelayer"."""
    class_name: str = ""
    visible: bool = True
    tint: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)
    """Its last part has the opacity too."""
    offset: Point = (0.0, 0.0)
    parallax: Point = (1.0, 1.0)
    properties: Properties = field(default_factory=dict)
    chunks: dict[Cell, Gids] = field(default_factory=dict)
    objects: list[TiledObject] = field(default_factory=list)
    by_height: bool = False
    """Whether its objects are drawn from the top down, and not in their order."""
    picture: Picture | None = None
    repeat: tuple[bool, bool] = (False, False)
    blend_mode: str = "normal"

    @property
    def name(self) -> str:
        return self.path[-1]


@dataclass(eq=False)
class TiledMap:
    """Shared by every object that shows it, so nothing changes it."""

    columns: int
    rows: int
    cell_size: Point
    infinite: bool
    leftwards: bool
    upwards: bool
    """These two give the order in which tiles are drawn."""
    parallax_origin: Point
    background: tuple[float, ...] | None
    properties: Properties
    tilesets: list[tuple[int, Tileset]]
    """Each with its first gid, in order."""
    layers: list[Layer] = field(default_factory=list)
    """From the back to the front. A group comes before its layers."""
    extent: tuple[int, int, int, int] = (0, 0, 0, 0)
    """The first column and row, and those just past the last. An infinite map's goes round what is painted."""
    files: dict[str, tuple[int, int] | None] = field(default_factory=dict)
    """The documents that it was read from, each with its size and the time of its last change."""
    images: dict[str, tuple[int, int]] = field(default_factory=dict)
    """Each with its width and height."""

    def tile(self, gid: int) -> Tile | None:
        gid &= TILE_BITS
        index = bisect_right(self.tilesets, gid, key=lambda entry: entry[0]) - 1
        return self.tilesets[index][1].tile(gid - self.tilesets[index][0]) if gid and index >= 0 else None

    def box_in_cell(self, tile: Tile, gid: int) -> tuple[float, float, float, float]:
        """From the cell's top left. A large tile sticks out at the top and on the right."""
        size: Point = tile.picture.width, tile.picture.height
        size = self.cell_size if tile.tileset.fits_grid else (size[1], size[0]) if gid & FLIP_DIAGONAL else size
        return 0, self.cell_size[1] - size[1], *size
