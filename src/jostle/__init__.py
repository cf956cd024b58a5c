"""Jostle: an entity-component-system runtime for small physics games."""

from jostle.components import JostleError
from jostle.runtime.game import Game
from jostle.runtime.game_object import GameObject
from jostle.runtime.scenes.documents import SceneError

__all__ = ["Game", "GameObject", "JostleError", "SceneError"]
