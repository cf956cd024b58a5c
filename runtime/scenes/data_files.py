"""The game's own data, which scripts read with `game.readData`."""

import datetime
from functools import lru_cache
from typing import Any

from jostle.components import FieldError, JostleError
from jostle.components.limits import MAX_DATA_BYTES
from jostle.components.schema.field_types import Data
from jostle.runtime.scenes.documents import parse
from jostle.systems.base.files import GameFolder, read_text


class _FileData(Data):
    def read(self, value: Any, depth: int = 0) -> Any:
        return value.isoformat() if isinstance(value, datetime.date | datetime.time) else super().read(value, depth)


_FILE_DATA = _FileData()
_parse = lru_cache(maxsize=8)(parse)


def read_data(folder: GameFolder, path: str) -> Any:
    """A JSON or TOML file as new plain values, and any other as text."""
    text = read_text(folder.find(path, MAX_DATA_BYTES), path)
    if not path.lower().endswith((".json", ".toml")):
        return text
    try:
        return _FILE_DATA.read(_parse(text, path))
    except FieldError as error:
        raise JostleError(f"{path}: a value {error}") from None
