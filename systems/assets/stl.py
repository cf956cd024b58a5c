"""Reads STL files, binary or text."""

import re

import numpy as np

from jostle.components import JostleError
from jostle.components.limits import MAX_COORDINATE
from jostle.systems.assets.model_files import ModelFiles, as_text
from jostle.systems.assets.patches import Patch, Shading

_HEADER = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
_VERTEX = re.compile(r"\svertex\s+([-+.\d]\S*|nan|inf)\s+(\S+)\s+(\S+)", re.IGNORECASE)


def read_stl(files: ModelFiles) -> list[Patch]:
    data = files.read(files.path)
    count = int.from_bytes(data[_HEADER - 4 : _HEADER], "little")
    try:
        # A binary file may start with "solid" too, so only the size tells the two apart.
        if count and len(data) >= _HEADER + count * _FACET.itemsize:
            files.check_count(count)
            with np.errstate(invalid="ignore"):
                corners = np.frombuffer(data, _FACET, count, _HEADER)["corners"].astype(float).reshape(-1, 3)
        else:
            text = as_text(data)
            files.check_count(text.lower().count("vertex") // 3)
            corners = np.array(_VERTEX.findall(text), float).reshape(-1, 3)
        if len(corners) % 3 or not (np.abs(corners) <= MAX_COORDINATE).all():
            raise ValueError("a vertex is missing, is not finite, or is too far away")
    except JostleError:
        raise
    except ValueError as error:
        raise JostleError(f'The mesh "{files.path}" is not a readable STL ({error!s:.100}). Export it again.') from None
    return [Patch(Shading(), corners, np.arange(len(corners)).reshape(-1, 3))]
