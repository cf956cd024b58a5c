"""Hot reload."""

from jostle.runtime.reload.reloader import Reloader

__all__ = ["Reloader"]
