"""The marks of `game.output.draw`, at the path where released games import them."""

from jostle.systems.base.output import Label, Line, Marker

__all__ = ["Label", "Line", "Marker"]
