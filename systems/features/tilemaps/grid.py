"""The cells of one tile layer in play."""

import numpy as np

from jostle.systems.assets.tiled.layer_data import CHUNK, Cell, Gids
from jostle.systems.assets.tiled.model import Layer


def chunk_of(cell: Cell) -> Cell:
    return cell[0] // CHUNK, cell[1] // CHUNK


def gid_in(chunks: dict[Cell, Gids], cell: Cell) -> int:
    gids = chunks.get(chunk_of(cell))
    return 0 if gids is None else int(gids[cell[1] % CHUNK, cell[0] % CHUNK])


class Grid:
    def __init__(self, layer: Layer) -> None:
        self.layer = layer
        self.chunks = dict(layer.chunks)
        """A change makes a new array, so the file's stay as they are, and a reader can tell what changed."""

    def __getitem__(self, cell: Cell) -> int:
        return gid_in(self.chunks, cell)

    def __setitem__(self, cell: Cell, gid: int) -> None:
        old = self.chunks.get(chunk_of(cell))
        gids = self.chunks[chunk_of(cell)] = np.zeros((CHUNK, CHUNK), np.uint32) if old is None else old.copy()
        gids[cell[1] % CHUNK, cell[0] % CHUNK] = gid
