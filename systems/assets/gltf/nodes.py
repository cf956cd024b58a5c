"""A glTF's scene and clips, as a rig."""

import numpy as np

from jostle.components import JostleError
from jostle.components.limits import MAX_COORDINATE, MAX_MODEL_NODES
from jostle.systems.assets.gltf.document import Document
from jostle.systems.assets.gltf.entries import Entry, MalformedError
from jostle.systems.assets.rig import NODE_WIDTH, ROTATION, SCALE, TRANSLATION, Clip, Rig, Track, decompose
from jostle.systems.base.arrays import Array

_PATHS = {"translation": TRANSLATION, "rotation": ROTATION, "scale": SCALE}
_IDENTITY = np.eye(4).ravel()


class Nodes:
    """All of a file's nodes, since a skin may name ones that are outside the scene."""

    def __init__(self, document: Document) -> None:
        self._document, listed = document, document.all("nodes")
        if len(listed) > MAX_MODEL_NODES:
            raise JostleError(f'The mesh "{document.files.path}" has more than {MAX_MODEL_NODES:,} nodes. Join some.')
        children = [node.indices("children", len(listed)) for node in listed]
        parents = {child: parent for parent, own in enumerate(children) for child in own}
        roots = [index for index in range(len(listed)) if index not in parents]
        order = _descendants(roots, children) if len(parents) == sum(map(len, children)) else []
        if len(order) != len(listed):
            raise MalformedError("its nodes do not form a tree")
        self.number = {listed[index]: number for number, index in enumerate(order)}
        """Each node's place in the rig."""
        self.shown = [listed[index] for index in sorted(_descendants(self._scene(roots), children))]
        self.weights: dict[Entry, slice] = {}
        """Where each node's morph weights are in a pose."""
        self.rig = Rig(parents=np.array([self.number[listed[parents[i]]] if i in parents else -1 for i in order], int))
        for node in (*self.shown, *listed):
            if node.name:
                self.rig.names.setdefault(node.name, self.number[node])
        self._read_rest()
        self._read_clips()
        if any("camera" in node for node in self.shown):
            document.files.drop("its cameras")

    def _scene(self, roots: list[int]) -> list[int]:
        document = self._document
        if not (scenes := document.all("scenes")):
            return roots
        scene = scenes[document.root.index("scene", len(scenes), 0)]
        if any(other.items("nodes") for other in scenes if other is not scene):
            document.files.drop("its other scenes")
        return scene.indices("nodes", len(document.all("nodes")))

    def _read_rest(self) -> None:
        document, parts = self._document, [np.zeros(0)]
        for node, number in self.number.items():
            if "matrix" in node and ((matrix := node.numbers("matrix", _IDENTITY)) != _IDENTITY).any():
                self.rig.matrices[number] = matrix = matrix.reshape(4, 4).T
                matrix[3] = (0, 0, 0, 1)
                parts.append(decompose(matrix[None])[0])
            else:
                rotation = node.numbers("rotation", (0, 0, 0, 1))
                parts += node.numbers("translation", (0, 0, 0)), _unit(rotation), node.numbers("scale", (1, 1, 1))
        row, defaults = len(self.number) * NODE_WIDTH, dict[Entry, Array]()
        for node in (node for node in self.shown if "mesh" in node):
            mesh = document.follow(node, "mesh", "meshes")
            if mesh not in defaults:
                count = max((len(primitive.items("targets")) for primitive in mesh.entries("primitives")), default=0)
                defaults[mesh] = _weights(mesh, np.zeros(count))
            document.spend(len(defaults[mesh]))
            parts.append(_weights(node, defaults[mesh]))
            self.weights[node] = slice(row, row := row + len(parts[-1]))
        self.rig.rest = np.concatenate(parts)

    def _read_clips(self) -> None:
        clips = self.rig.clips
        for number, animation in enumerate(self._document.all("animations"), 1):
            name = animation.name or f"animation_{number}"
            while name in clips:
                name = f"{name}_{number}"
            self._document.spend(len(self.rig.rest))
            try:
                samplers = animation.entries("samplers")
                tracks = [self._track(channel, samplers) for channel in animation.entries("channels")]
            except MalformedError as error:
                self._document.files.drop(f'the clip "{name}" ({error})')
                continue
            clips[name] = Clip(list({track.row: track for track in tracks if track}.values()))
            for track in clips[name].tracks:
                self.rig.matrices.pop(track.row // NODE_WIDTH, None)

    def _track(self, channel: Entry, samplers: list[Entry]) -> Track | None:
        document, target = self._document, channel.entry("target")
        path = target.text("path")
        if "node" not in target or path not in (*_PATHS, "weights"):
            document.files.drop("animation of anything but nodes and morph weights")
            return None
        node, sampler = document.follow(target, "node", "nodes"), samplers[channel.index("sampler", len(samplers))]
        rows, first = (_PATHS[path], self.number[node] * NODE_WIDTH) if path in _PATHS else (self.weights.get(node), 0)
        if rows is None or not (width := rows.stop - rows.start):
            return None
        interpolation = sampler.choice("interpolation", ("LINEAR", "STEP", "CUBICSPLINE"), "LINEAR")
        times = document.floats(sampler, "input", "SCALAR")[:, 0]
        values = document.floats(sampler, "output", "SCALAR" if path == "weights" else f"VEC{width}")
        if not (len(times) and (np.abs(times) <= MAX_COORDINATE).all() and (np.diff(times) >= 0).all()):
            raise sampler.problem("input", "must hold times that rise")
        parts = 3 if interpolation == "CUBICSPLINE" else 1
        if values.size != len(times) * parts * width or not (np.abs(values) <= MAX_COORDINATE).all():
            raise sampler.problem("output", f"must hold {parts * width} finite numbers for each of {len(times)} times")
        values = values.reshape(len(times), parts, width)
        if path == "rotation" and parts == 1:
            values = _unit(values)
        return Track(first + rows.start, path == "rotation", interpolation, times, values)


def _descendants(tops: list[int], children: list[list[int]]) -> list[int]:
    """Breadth first, each once."""
    found, seen = list(dict.fromkeys(tops)), set(tops)
    for index in found:
        found += (child for child in children[index] if child not in seen)
        seen.update(children[index])
    return found


def _weights(entry: Entry, default: Array) -> Array:
    return entry.numbers("weights", default) if len(default) and entry.items("weights") else default


def _unit(quats: Array) -> Array:
    lengths = np.linalg.norm(quats, axis=-1, keepdims=True)
    return np.where(lengths > 1e-12, quats / np.maximum(lengths, 1e-12), (0.0, 0.0, 0.0, 1.0))
