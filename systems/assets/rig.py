"""A model's nodes, joints and clips.

A pose is one column of numbers: each node's translation, rotation and scale, then the weights of the morph targets.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from jostle.systems.base import arrays
from jostle.systems.base.arrays import Array, Slots

NODE_WIDTH = 10
TRANSLATION, ROTATION, SCALE = slice(0, 3), slice(3, 7), slice(7, 10)


class Track(NamedTuple):
    row: int
    """Where its values start in a pose."""
    is_rotation: bool
    interpolation: Literal["STEP", "LINEAR", "CUBICSPLINE"]
    times: Array
    values: Array
    """By key, then by part of the key: the value alone, or for a spline the tangent in, the value and the one out."""


@dataclass(eq=False)
class Clip:
    tracks: list[Track]

    @cached_property
    def duration(self) -> float:
        return max((float(track.times[-1]) for track in self.tracks), default=0.0)


@dataclass(eq=False)
class Rig:
    """Nodes are in order of depth."""

    names: dict[str, int] = field(default_factory=dict)
    parents: Slots = field(default_factory=lambda: arrays.NO_SLOTS)
    """-1 for a root."""
    rest: Array = field(default_factory=lambda: np.zeros(0))
    matrices: dict[int, Array] = field(default_factory=dict)
    """Of nodes that are given as a matrix and never move. It may hold shear, which a pose cannot."""
    joints: Slots = field(default_factory=lambda: arrays.NO_SLOTS)
    """The node of each joint. A mesh without a skin has its own node as its one joint."""
    inverse_binds: Array = field(default_factory=lambda: np.zeros((0, 4, 4)))
    clips: dict[str, Clip] = field(default_factory=dict)

    @cached_property
    def _levels(self) -> list[slice]:
        ends, levels = np.maximum.accumulate(self.parents), []
        start = int(ends.searchsorted(0))
        while start < len(ends):
            levels.append(slice(start, start := int(ends.searchsorted(start))))
        return levels

    def node_matrices(self, poses: Array) -> Array:
        """From each node to the model, by node and then by pose."""
        count = len(self.parents)
        nodes = poses[: count * NODE_WIDTH].reshape(count, NODE_WIDTH, poses.shape[1]).swapaxes(0, 1).copy()
        x, y, z, w = nodes[ROTATION]
        twice = 2 / np.maximum(x * x + y * y + z * z + w * w, 1e-30)
        x2, y2, z2 = x * twice, y * twice, z * twice
        xx, yy, zz, xy, xz, yz, wx, wy, wz = x * x2, y * y2, z * z2, x * y2, x * z2, y * z2, w * x2, w * y2, w * z2
        parts = np.zeros((4, 4, *x.shape), poses.dtype)
        parts[0, 0], parts[0, 1], parts[0, 2] = 1 - yy - zz, xy - wz, xz + wy
        parts[1, 0], parts[1, 1], parts[1, 2] = xy + wz, 1 - xx - zz, yz - wx
        parts[2, 0], parts[2, 1], parts[2, 2] = xz - wy, yz + wx, 1 - xx - yy
        parts[:3, :3] *= nodes[SCALE]
        parts[:3, 3], parts[3, 3] = nodes[TRANSLATION], 1
        matrices = parts.transpose(2, 3, 0, 1).copy()
        for node, matrix in self.matrices.items():
            matrices[node] = matrix
        for level in self._levels:
            matrices[level] = matrices[self.parents[level]] @ matrices[level]
        return matrices

    def branch(self, tips: Iterable[int]) -> tuple["Rig", dict[int, int]]:
        """A rig of only these nodes and their ancestors, and the number of each in it."""
        kept = set()
        for node in tips:
            while node >= 0 and node not in kept:
                kept.add(node)
                node = int(self.parents[node])
        numbers = {node: number for number, node in enumerate(sorted(kept))}
        rows = [node * NODE_WIDTH + part for node in numbers for part in range(NODE_WIDTH)]
        moved = {row: new for new, row in enumerate(rows)}
        clips = {
            name: Clip([track._replace(row=moved[track.row]) for track in clip.tracks if track.row in moved])
            for name, clip in self.clips.items()
        }
        parents = np.array([numbers.get(parent, -1) for parent in self.parents[list(numbers)].tolist()])
        matrices = {number: self.matrices[node] for node, number in numbers.items() if node in self.matrices}
        return Rig(parents=parents, rest=self.rest[rows], matrices=matrices, clips=clips), numbers


def decompose(matrices: Array) -> Array:
    """Rows of translation, rotation and scale. Shear is dropped, and a mirror becomes a negative scale along X."""
    scales = np.linalg.norm(matrices[:, :3, :3], axis=1)
    scales[:, 0] *= np.where(np.linalg.det(matrices[:, :3, :3]) < 0, -1, 1)
    turns = matrices[:, :3, :3] / np.where(scales == 0, 1, scales)[:, None]
    # Each row of this is the quaternion times one of its parts. The row with the largest part is the most exact.
    products, trace = np.empty((len(turns), 4, 4)), np.einsum("nii->n", turns)
    products[:, :3, :3] = turns + turns.transpose(0, 2, 1) + (1 - trace)[:, None, None] * np.eye(3)
    products[:, 3, :3] = products[:, :3, 3] = turns[:, [2, 0, 1], [1, 2, 0]] - turns[:, [1, 2, 0], [2, 0, 1]]
    products[:, 3, 3] = 1 + trace
    quats = products[np.arange(len(turns)), np.einsum("nii->ni", products).argmax(axis=1)]
    return np.concatenate([matrices[:, :3, 3], quats / arrays.lengths(quats)[:, None], scales], axis=1)
