"""What a feature's `install` adds in order to be drawn. This imports no drawing code, so headless runs load none."""

from typing import NamedTuple


class Drawing(NamedTuple):
    plugin: str
    """A `RenderPlugin` subclass, as "module:Class". It is imported when the scene is first drawn."""
