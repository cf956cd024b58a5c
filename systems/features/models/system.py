"""Each object's model, and its pose. A pose follows from the clip's time, so it is worked out only when asked for."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from jostle.components import FieldError, JostleError, Model
from jostle.components.limits import MAX_COORDINATE
from jostle.components.schema.field_types import suggest
from jostle.components.spatial import Vec
from jostle.systems.assets import models as assets
from jostle.systems.assets.rig import Rig
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array
from jostle.systems.features.animation.system import Animations, Clip, ClipSource, Playback
from jostle.systems.features.models import sampling
from jostle.systems.world.node import Node
from jostle.systems.world.world import World

_AT_REST = Playback()


def in_range(numbers: Array) -> Array:
    """A file's scales may multiply past any range."""
    return np.fmin(np.fmax(numbers, -MAX_COORDINATE), MAX_COORDINATE)


class Models:
    def __init__(self, world: World, animations: Animations) -> None:
        self._world, self._animations = world, animations
        self._files: dict[str, tuple[int, assets.Model, dict[str, Clip]]] = {}
        """Each with the world's count of reloads when it was read."""
        self._asked: dict[Rig, dict[Node, None]] = {}
        """The objects whose nodes were asked for in this step."""
        self._posed: dict[Node, tuple[object, Array]] = {}
        """Their nodes' matrices, after all that those depend on."""
        self._posed_at = -1
        self._expected: dict[Rig, dict[Node, None]] = {}
        """Those that were asked for in the step before."""
        world.checks.setdefault(Model.key, []).append(self.check)
        animations.add_source(ClipSource(Model, lambda model: self._read(model.file)[2] if model.file else {}))

    def asset(self, model: Model) -> assets.Model:
        if model.file is None:
            raise JostleError("The model has no file. Give it one.")
        return self._read(model.file)[1]

    def matrices(self, rig: Rig, nodes: Sequence[Node], time: float | None = None) -> tuple[Array, Array]:
        """The matrices of `Rig.node_matrices`, and the poses, of objects that have this rig.

        Those for the `time` of a frame are in single precision, which is quicker and all that a shader takes.
        """
        times, previous_times, weights = self._animations.sample(np.array([node.slot for node in nodes]), time)
        playbacks, dtype = [node.held.get(Playback, _AT_REST) for node in nodes], float if time is None else np.float32
        fading, names = (weights < 1).nonzero()[0], [playback.clip for playback in playbacks]
        names += [playbacks[index].previous for index in fading.tolist()]
        with np.errstate(all="ignore"):
            # The clips that fade out are sampled along with the others, since a clip's cost is mostly fixed.
            both, columns = sampling.sample(rig, names, np.concatenate([times, previous_times[fading]]), dtype)
            own, before = columns[: len(nodes)], columns[len(nodes) :]
            if len(fading):
                mixed = sampling.blend(rig, both.take(before, axis=1), both.take(own[fading], axis=1), weights[fading])
                own[fading] = both.shape[1] + np.arange(len(fading))
                both = np.concatenate([both, mixed], axis=1)
            poses = both.take(own, axis=1)
            return rig.node_matrices(poses), poses

    def node_number(self, node: Node, name: str) -> tuple[Model, Rig, int]:
        if (model := node.get(Model)) is None or model.file is None:
            raise JostleError(f'"{node.id}" has no model, so it has no node "{name[:60]}". Give it a model.')
        rig = self.asset(model).rig
        if name not in rig.names:
            remedy = suggest(name, rig.names) if rig.names else "It has no named nodes. Name them, and export glTF."
            raise JostleError(f'The model "{model.file}" of "{node.id}" has no node "{name[:60]}". {remedy}')
        return model, rig, rig.names[name]

    def node_position(self, node: Node, name: str) -> Vec:
        model, rig, number = self.node_number(node, name)
        point = vectors.times(self._matrices_of(node, rig)[number, :3, 3].tolist(), cast(Vec, model.scale))
        local = vectors.add(model.offset, vectors.rotate(model.rotation, point))
        return vectors.add(node.pose, vectors.rotate(node.pose[3:], vectors.times(local, node.scale)))

    def extent(self, node: Node) -> tuple[Vec, Vec] | None:
        """The corners of its model at rest, in its own frame and scaled."""
        model = cast(Model, node.get(Model))
        if model.file is None:
            return None
        lower, upper = self.asset(model).bounds * model.scale
        corners = arrays.rotate(np.array(model.rotation), (lower + upper + (upper - lower) * arrays.CORNERS) / 2)
        corners = (corners + model.offset) * node.scale
        return tuple(corners.min(axis=0).tolist()), tuple(corners.max(axis=0).tolist())

    def _matrices_of(self, node: Node, rig: Rig) -> Array:
        """A crowd that asks each step is posed in one batch, when its first member asks."""
        if self._posed_at != self._world.step:
            self._posed, self._posed_at, self._expected, self._asked = {}, self._world.step, self._asked, {}
        self._asked.setdefault(rig, {})[node] = None
        if node not in self._posed or self._posed[node][0] != self._causes(rig, [node])[0]:
            nodes = [node, *(other for other in self._expected.pop(rig, ()) if other.alive and other is not node)]
            matrices = in_range(self.matrices(rig, nodes)[0]).swapaxes(0, 1)
            self._posed.update(zip(nodes, zip(self._causes(rig, nodes), matrices, strict=True), strict=True))
        return self._posed[node][1]

    def _causes(self, rig: Rig, nodes: list[Node]) -> list[object]:
        rows = np.array(self._animations.sample(np.array([node.slot for node in nodes]))).T.tolist()
        playbacks = (node.held.get(Playback, _AT_REST) for node in nodes)
        return [(rig, playback.clip, playback.previous, row) for playback, row in zip(playbacks, rows, strict=True)]

    def _read(self, file: str) -> tuple[int, assets.Model, dict[str, Clip]]:
        folder, known = self._world.folder, self._files.get(file)
        if known is None or known[0] != self._world.reloads:
            try:
                asset = assets.read_model(folder, file)
            except JostleError:
                if known is None:
                    raise
                # The reload reports a file that was saved broken, and the game goes on with what it had.
                asset = known[1]
            for warning in asset.warnings:
                self._world.journal.warn(warning)
            clips = {name: Clip(clip.duration) for name, clip in asset.rig.clips.items()}
            known = self._files[file] = self._world.reloads, asset, clips
        return known

    def check(self, model: Model, node: Node | None) -> None:
        try:
            if model.file:
                self._read(model.file)
        except JostleError as error:
            raise FieldError(str(error), "file") from None
