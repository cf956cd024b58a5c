"""Jostle: an entity-component-system runtime for small physics games."""

from jostle.components import JostleError
from jostle.runtime.game import Game
from jostle.runtime.game_object import ContactEvent, GameObject
from jostle.runtime.queries import ContactPoint, Filter, Hit, RayBatch
from jostle.runtime.recording import Recording
from jostle.runtime.scenes.documents import SceneError

__all__ = [
    "ContactEvent",
    "ContactPoint",
    "Filter",
    "Game",
    "GameObject",
    "Hit",
    "JostleError",
    "RayBatch",
    "Recording",
    "SceneError",
]
