"""Which frame each sprite shows."""

import re
from typing import Any, cast

from jostle.components import FieldError, JostleError, Sprite, WindowSettings
from jostle.components.spatial import Vec
from jostle.systems.features.animation.system import Animations
from jostle.systems.features.sprites.sheets import AnimatedSheet, Timeline, check_frame, load_sheet
from jostle.systems.world.app import App
from jostle.systems.world.node import Node


class Sprites:
    """Keeps the live field `frame`. The component stores the frame that shows while no animation does."""

    def __init__(self, app: App) -> None:
        self._world, self._animations = app.world, app[Animations]
        self.pixels_per_unit = app[WindowSettings].pixels_per_unit

    def sheet_of(self, node: Node, sprite: Sprite) -> AnimatedSheet | None:
        """None, with a warning, if its file is broken or does not fit."""
        if sprite.image is None:
            return None
        try:
            return load_sheet(self._world.folder, sprite)
        except JostleError as error:
            error = error.within(Sprite.key) if isinstance(error, FieldError) else error
            # All the instances of a prefab share one message.
            self._world.journal.warn('"{}" is drawn without its sprite. {}'.format(re.sub(r"#\d+", "", node.id), error))
            return None

    def shown(self, node: Node, sprite: Sprite, found: AnimatedSheet) -> Timeline | int:
        """Its animation, playing or held, or else the index of its frame."""
        playback = self._animations.playback(node)
        timeline = playback and found.timelines.get(playback.clip or "")
        return timeline or min(int(vars(sprite).get("frame", 1)), len(found.sheet.frames)) - 1

    def half_size(self, sprite: Sprite, scale: Vec) -> Vec:
        """Of a box about the object's position that holds the first frame."""
        try:
            size = sprite.size or load_sheet(self._world.folder, sprite).sheet.frames[0, 6:8] / self.pixels_per_unit
        except JostleError:
            size = (1.0, 1.0)
        x, y = (float(size[axis] * scale[axis] * (0.5 + abs(sprite.pivot[axis] - 0.5))) for axis in (0, 1))
        return (x, y, x if sprite.billboard or sprite.upright else 0.0)

    def check(self, sprite: Sprite, node: Node | None) -> None:
        """For a new object. A change is taken as it is, so that an image and its frame_size can be set in turn."""
        if node is None:
            try:
                check_frame(load_sheet(self._world.folder, sprite).sheet, sprite, sprite.frame, "frame")
            except JostleError as error:
                if isinstance(error, FieldError):
                    raise

    def take(self, node: Node, values: dict[str, Any]) -> None:
        if sprite := node.get(Sprite):
            self.sheet_of(node, sprite)

    def describe(self, node: Node) -> dict[str, int]:
        """For the report. A script may have named an image that only drawing would have read."""
        self.take(node, {})
        return {"frame": self.read(node, "frame")}

    def read(self, node: Node, name: str) -> int:
        sprite = cast(Sprite, node.get(Sprite))
        try:
            shown = self.shown(node, sprite, load_sheet(self._world.folder, sprite))
        except JostleError:
            return int(vars(sprite).get("frame", 1))
        return 1 + (shown if isinstance(shown, int) else shown.frame_at(self._animations.time_of(node)))

    def write(self, node: Node, name: str, value: int) -> None:
        sprite = cast(Sprite, node.get(Sprite))
        if found := self.sheet_of(node, sprite):
            check_frame(found.sheet, sprite, value, "frame")
        if self._animations.playback(node):
            self._animations.clear(node)
        elif vars(sprite).get("frame", 1) == value:
            return
        vars(sprite)["frame"] = value
        self._world.notify(node, Sprite.key)

    def give_back(self, node: Node) -> dict[str, Any]:
        return {}
