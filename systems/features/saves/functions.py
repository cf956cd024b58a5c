from typing import Annotated, Any

import jostle.systems.features.saves.save_file  # noqa: F401  # Else a script's first save would import it, in play.
from jostle.systems.features.saves.saves import Saves
from jostle.systems.scripting.functions import Library
from jostle.systems.scripting.marshalling import InLua

game = Library("game")
Key = Annotated[str, InLua(decode="from_lua({0})")]
"""Keeps bytes that are not UTF-8, so that two such keys stay different."""


@game
def save(saves: Saves, /, key: Key, value: Any) -> None:
    """Keeps plain data between runs, in the user's data folder. Nil removes it."""
    saves.save(key, value)


@game
def load(saves: Saves, /, key: Key) -> Any:
    """What `save` kept, or nil."""
    return saves.load(key)
