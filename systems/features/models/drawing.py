"""Draws models. Those that play a clip are posed each frame, in one batch for each file."""

from typing import cast
from weakref import WeakKeyDictionary

import numpy as np

from jostle.components import JostleError, Model
from jostle.components.limits import MAX_POSED_NODES
from jostle.components.spatial import ORIGIN, Pose
from jostle.systems.assets.rig import NODE_WIDTH, SCALE, Rig
from jostle.systems.base import vectors
from jostle.systems.features.animation.system import Animations
from jostle.systems.features.models import sampling
from jostle.systems.features.models.system import Models
from jostle.systems.rendering.appearance import default_color
from jostle.systems.rendering.instances import Instance, is_visible
from jostle.systems.rendering.interpolation import Interpolator
from jostle.systems.rendering.patches import model_instances
from jostle.systems.rendering.plugin import RenderPlugin
from jostle.systems.rendering.textures import DataTexture
from jostle.systems.world.app import App
from jostle.systems.world.node import Node

_SAMPLES = 5
"""Of each clip, to find how far it carries the model."""


class _Crowd:
    """The objects that play clips of one rig."""

    def __init__(self, rig: Rig) -> None:
        self.nodes: dict[Node, None] = {}
        self.poses = DataTexture(np.zeros((1, 4), np.float32))
        self.size = max(len(rig.parents), len(rig.joints), len(rig.rest) // NODE_WIDTH)
        self.travel, self.mirrors = 0.0, False
        """How far a clip takes any node from the origin, and whether it turns one inside out."""
        for name, clip in rig.clips.items():
            with np.errstate(all="ignore"):
                poses, _ = sampling.sample(rig, [name] * _SAMPLES, np.linspace(0, clip.duration, _SAMPLES), np.float32)
                places = rig.node_matrices(poses)[rig.joints, :, :3, 3]
                self.travel = max(self.travel, float(np.linalg.norm(places, axis=-1).max(initial=0)))
            for track in clip.tracks:
                if track.row % NODE_WIDTH == SCALE.start and track.row < len(rig.parents) * NODE_WIDTH:
                    scales = track.values[:, track.values.shape[1] // 2].prod(axis=1)
                    self.mirrors |= bool(((scales < 0) != (rig.rest[track.row :][:3].prod() < 0)).any())


class ModelDrawing(RenderPlugin):
    keys, overrides = (Model.key,), True

    def __init__(self, app: App, interpolator: Interpolator) -> None:
        super().__init__(app, interpolator)
        self._models, self._animations = app[Models], app[Animations]
        self._crowds: WeakKeyDictionary[Rig, _Crowd] = WeakKeyDictionary()
        self._crowd_of: dict[Node, _Crowd] = {}
        self._changed = app.world.watch(Model.key, "material")

    def instances(self, node: Node) -> list[Instance] | None:
        model = cast(Model, node.get(Model))
        self._leave(node)
        if model.file is None:
            return None
        try:
            asset = self._models.asset(model)
        except JostleError as error:
            node.world.journal.warn(f'"{node.id}" is not drawn. {error}')
            return []
        crowd = self._join(node, asset.rig) if self._animations.playback(node) else None
        # Shear is dropped, as it is for a turned child.
        turn = np.reshape(vectors.matrix_of(model.rotation), (3, 3))
        x, y, z = (np.linalg.norm(turn.T * node.scale, axis=1) * model.scale).tolist()
        offset, scale = cast(Pose, (*vectors.times(model.offset, node.scale), *model.rotation)), (x, y, z)
        found = []
        for instance in model_instances(node, asset, scale, default_color(node, ()), posed=crowd is not None):
            placed = vectors.compose(offset, instance.offset) if instance.offset else offset
            instance = instance._replace(offset=None if placed == ORIGIN else placed)
            if crowd:
                style, reach = instance.style, float(np.linalg.norm(np.abs(asset.bounds).max(axis=0))) + crowd.travel
                style = style._replace(
                    inputs=(*style.inputs, ("poses", crowd.poses)), one_sided=style.one_sided and not crowd.mirrors
                )
                instance = instance._replace(style=style, radius=min(reach * max(scale), 1e9), slot=node.slot)
            found.append(instance)
        return found

    def begin_frame(self) -> None:
        for node in self._changed.drain():
            if not (is_visible(node) and node.get(Model)):
                self._leave(node)
        for rig, crowd in self._crowds.items():
            if crowd.nodes:
                self._pose(rig, crowd)

    def close(self) -> None:
        self.app.world.unwatch(self._changed)

    def _pose(self, rig: Rig, crowd: _Crowd) -> None:
        """Fills the `poses` of model.glsl."""
        nodes, joints = list(crowd.nodes), len(rig.joints)
        matrices, poses = self._models.matrices(rig, nodes, self.interpolator.time)
        weights, slots = poses[len(rig.parents) * NODE_WIDTH :].T, [node.slot for node in nodes]
        start, width = max(slots) // 4 + 1, 3 * joints + (weights.shape[1] + 3) // 4
        texels = np.zeros((start + len(nodes) * width, 4), np.float32)
        texels.reshape(-1)[slots] = start + np.arange(len(nodes)) * width
        rows = texels[start:].reshape(len(nodes), 4 * width)
        with np.errstate(all="ignore"):
            skins = matrices[rig.joints, :, :3].reshape(joints, -1, 4) @ rig.inverse_binds.astype(np.float32)
            rows[:, : 12 * joints] = skins.reshape(joints, -1, 12).swapaxes(0, 1).reshape(len(nodes), -1)
        rows[:, 12 * joints :][:, : weights.shape[1]] = weights
        crowd.poses.texels = texels

    def _join(self, node: Node, rig: Rig) -> _Crowd | None:
        if rig not in self._crowds:
            self._crowds[rig] = _Crowd(rig)
        if sum(crowd.size * len(crowd.nodes) for crowd in self._crowds.values()) > MAX_POSED_NODES:
            node.world.journal.warn(
                f"The animated models have over {MAX_POSED_NODES:,} nodes, so the rest are drawn still. Animate fewer."
            )
            return None
        crowd = self._crowd_of[node] = self._crowds[rig]
        crowd.nodes[node] = None
        return crowd

    def _leave(self, node: Node) -> None:
        if crowd := self._crowd_of.pop(node, None):
            del crowd.nodes[node]
