"""What the readers of models make: pieces of one material each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from jostle.components.spatial import ZERO, Vec
from jostle.systems.base.arrays import Array, Slots

REPEAT, CLAMP, MIRROR = 10497, 33071, 33648
NEAREST, LINEAR, TRILINEAR = 9728, 9729, 9987


class Sampler(NamedTuple):
    """In OpenGL's numbers, as glTF has them. A filter of None is left to the renderer."""

    wrap_u: int = REPEAT
    wrap_v: int = REPEAT
    mag_filter: int | None = None
    min_filter: int | None = None

    def resolved(self, filter: str, size: tuple[int, int]) -> "Sampler":
        """A scene's `filter` wins over the file's. Where neither says, a tiny image stays crisp."""
        automatic = self.mag_filter or (NEAREST if max(size) <= 64 else LINEAR)
        chosen = {"nearest": NEAREST, "linear": LINEAR}.get(filter, automatic)
        return self._replace(mag_filter=chosen, min_filter=self.min_filter or TRILINEAR)


class TextureMap(NamedTuple):
    image: Any
    """A Pillow image."""
    sampler: Sampler = Sampler()
    strength: float = 1.0
    uv_set: int = 0
    uv_matrix: tuple[Vec, Vec] = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0))
    """From the file's coordinates to ones whose V runs up from the bottom of the image."""

    def place(self, uvs: Array) -> Array:
        u, v = self.uv_matrix
        return uvs @ ((u[0], v[0]), (u[1], v[1])) + (u[2], v[2])


@dataclass(eq=False)
class Shading:
    """A file's material. Colours are sRGB, from 0 to 1."""

    name: str = "default"
    color: tuple[float, float, float, float] | None = None
    emissive: Vec = ZERO
    roughness: float = 0.5
    metallic: float = 0.0
    alpha_mode: Literal["OPAQUE", "MASK", "BLEND"] = "BLEND"
    alpha_cutoff: float = 0.5
    two_sided: bool = True
    unlit: bool = False
    maps: dict[str, TextureMap] = field(default_factory=dict)
    """By use: "color", "emissive", "normal", "occlusion" or "roughness", whose blue is metalness."""


class Binding(NamedTuple):
    """How a patch follows its rig."""

    vertices: Array
    """Before any morph target or joint has moved them."""
    normals: Array | None
    joints: Slots
    """For each vertex, a multiple of four of the rig's joints."""
    weights: Array
    targets: Array
    """By vertex, then by morph target: the change of position, and of normal."""
    first_weight: int
    """Where its targets' weights start among the rig's."""


@dataclass(eq=False)
class Patch:
    """In the model's rest pose."""

    shading: Shading
    vertices: Array
    indices: Slots
    """A row for each triangle, line or point."""
    normals: Array | None = None
    uvs: Array | None = None
    """Of the colour map, or else of any texture that a scene gives. V runs up."""
    vertex_colors: Array | None = None
    """sRGB, with opacity."""
    map_uvs: Mapping[str, Array] = field(default_factory=dict)
    """Of each map."""
    flat: bool = False
    """Whether missing normals mean flat faces, rather than smooth curves and sharp edges."""
    binding: Binding | None = None

    @property
    def material(self) -> str:
        return self.shading.name

    @property
    def triangles(self) -> Slots:
        return self.indices if self.indices.shape[1] == 3 else self.indices.reshape(-1)[:0].reshape(0, 3)


def joined(patches: Sequence[Patch]) -> Patch:
    """As one. They must have the same shading and kinds of data, and no morph targets."""
    if len(patches) == 1:
        return patches[0]

    def rows(owners: Sequence[Any], *names: str) -> dict[str, Any]:
        given = [name for name in names if getattr(owners[0], name) is not None]
        return {name: np.concatenate([getattr(owner, name) for owner in owners]) for name in given}

    first, starts = patches[0], np.cumsum([0, *(len(patch.vertices) for patch in patches)])
    bindings = [patch.binding for patch in patches]
    return replace(
        first,
        **rows(patches, "vertices", "normals", "uvs", "vertex_colors"),
        indices=np.concatenate([patch.indices + start for patch, start in zip(patches, starts, strict=False)]),
        map_uvs={use: np.concatenate([patch.map_uvs[use] for patch in patches]) for use in first.map_uvs},
        binding=first.binding
        and first.binding._replace(**rows(bindings, "vertices", "normals", "joints", "weights", "targets")),
    )
