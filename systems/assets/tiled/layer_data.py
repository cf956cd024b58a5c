"""The cells of a tile layer, from any of Tiled's encodings, in square chunks."""

import base64
import sys
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jostle.components import JostleError

CHUNK = 32
"""Cells along each side of a chunk, which is the unit of storage, of collision and of drawing."""
Cell = tuple[int, int]
"""A column and a row. Chunks are numbered in the same way."""
Gids = NDArray[np.uint32]


def decode(data: Any, encoding: str, compression: str, columns: int, rows: int) -> Gids:
    count = columns * rows
    try:
        if encoding == "base64":
            raw = _inflate(base64.b64decode(data), compression, 4 * count)
            gids = np.frombuffer(raw, "<u4")
        elif encoding in ("", "csv"):
            gids = np.array(data.replace(",", " ").split() if isinstance(data, str) else data, np.uint32)
        else:
            raise JostleError(f'its encoding, "{encoding[:40]}", is unknown. Set Tile Layer Format to CSV or Base64.')
    except JostleError:
        raise
    except (ValueError, OverflowError, TypeError, zlib.error) as error:
        raise JostleError(f"its tiles are damaged ({str(error)[:100]}). Save the map again from Tiled.") from None
    if gids.size != count:
        raise JostleError(f"it has {gids.size:,} tiles, and needs {columns} by {rows}. Save the map again from Tiled.")
    return gids.reshape(rows, columns)


def _inflate(data: bytes, compression: str, size: int) -> bytes:
    """Stops just past `size`, so that a small file cannot fill the memory."""
    if compression in ("zlib", "gzip"):
        # This window size takes either header.
        data = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data, size + 1)
    elif compression == "zstd":
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
        try:
            data = zstd.ZstdDecompressor().decompress(data, size + 1)
        except zstd.ZstdError as error:
            raise ValueError(error) from None
    elif compression:
        raise JostleError(f'its compression, "{compression[:40]}", is unknown. Use zlib, gzip or Zstandard.')
    if len(data) > size:
        raise JostleError(
            f"its data inflates past the limit of {size:,} bytes, which is 4 for each of its tiles. "
            "Save the map again from Tiled."
        )
    return data


def paste(chunks: dict[Cell, Gids], gids: Gids, column: int, row: int, room: int) -> int:
    """Writes a block of cells, whose top left one is given. Gives how many chunks it added, and stops past `room`."""
    count, (rows, columns) = len(chunks), gids.shape
    for top in range(row - row % CHUNK, row + rows, CHUNK):
        for left in range(column - column % CHUNK, column + columns, CHUNK):
            x, y = max(left, column), max(top, row)
            block = gids[y - row : top + CHUNK - row, x - column : left + CHUNK - column]
            if block.any():
                chunk = chunks.setdefault((left // CHUNK, top // CHUNK), np.zeros((CHUNK, CHUNK), np.uint32))
                chunk[y - top : y - top + len(block), x - left : x - left + block.shape[1]] = block
                if len(chunks) - count > room:
                    return room + 1
    return len(chunks) - count
