"""From a model's patches to the instances that draw them."""

from collections.abc import Iterator
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from jostle.components.spatial import NO_ROTATION, Vec
from jostle.systems.assets.models import Model
from jostle.systems.assets.patches import Patch, Shading, joined
from jostle.systems.base import vectors
from jostle.systems.rendering import meshes
from jostle.systems.rendering.instances import Floats, Inputs, Instance, Style, with_material
from jostle.systems.rendering.textures import DataTexture, TextureImage, texture_of
from jostle.systems.world.node import Node

_FURTHER_MAPS = ("emissive", "normal", "occlusion", "roughness")
"""In the order of `map_uvs` in model.glsl."""
_SOLID = 0.98
"""The alpha from which a blended texture hides what is behind it."""


class _Part(NamedTuple):
    style: Style
    radius: float
    tint: Floats | None
    centre: Vec | None
    """Where a translucent part is drawn from, so that it is sorted by its own place."""
    unlit: bool


_parts: WeakKeyDictionary[Model, dict[bool, list[_Part]]] = WeakKeyDictionary()
_textures: WeakKeyDictionary[Model, dict[tuple[int, str], TextureImage | None]] = WeakKeyDictionary()


def model_instances(node: Node, model: Model, scale: Vec, color: Vec, *, posed: bool = False) -> Iterator[Instance]:
    """`color` is for patches that have none. Posed ones still need the `poses` of model.glsl."""
    known = _parts.setdefault(model, {})
    if posed not in known:
        known[posed] = [part for patch in _batched(model, posed) for part in _parts_of(node, model, patch, posed)]
    for style, radius, tint, centre, unlit in known[posed]:
        instance = with_material(node, Instance(style, (*scale, 0.0), radius * max(scale), (*color, 1.0)), tint)
        if "CORE" in style.defines:
            if instance.color[3] < 1 or instance.style.texture is not style.texture:
                continue
            instance = instance._replace(style=instance.style._replace(translucent=False))
        elif style.translucent:
            instance = instance._replace(style=instance.style._replace(translucent=True))
        if centre:
            instance = instance._replace(offset=(*vectors.times(centre, scale), *NO_ROTATION))
        yield instance._replace(glow=1.0) if unlit else instance


def _batched(model: Model, posed: bool) -> list[Patch]:
    """A level may have thousands of nodes and a few materials, so what can share a draw call is joined."""
    groups: dict[object, list[Patch]] = {}
    for patch in model.drawn:
        binding, shading = patch.binding, patch.shading
        alone = shading.alpha_mode == "BLEND" or (binding and binding.targets.size)
        given = (patch.normals is None, patch.uvs is None, patch.vertex_colors is None, *patch.map_uvs)
        kind = (shading, patch.indices.shape[1], meshes.has_normals(patch, posed), binding and binding.joints.shape[1])
        groups.setdefault(patch if alone else (kind, given), []).append(patch)
    return [joined(group) for group in groups.values()]


def _parts_of(node: Node, model: Model, patch: Patch, posed: bool) -> Iterator[_Part]:
    shading = patch.shading
    # Without coordinates a colour map is cast on from six sides, which would mean nothing for the others.
    uses = [use for use in shading.maps if use == "color" or use in patch.map_uvs]
    maps = {use: texture for use in uses if (texture := _texture(node, model, shading, use))}
    texture = maps.pop("color", None)
    mesh, data, layout = _mesh(patch, posed, bool(maps))
    defines = ["MODEL", "VERTEX_COLORS", *(f"{use.upper()}_MAP" for use in maps)]
    defines += ["MAPS"] * bool(maps) + ["POSED"] * posed
    defines += ["POLISHED"] * ((shading.roughness, shading.metallic) != (0.5, 0) or "roughness" in maps)
    has_faces, has_normals = patch.indices.shape[1] == 3, meshes.has_normals(patch, posed)
    defines += ["FLAT"] * (patch.flat and has_faces and not has_normals)
    strengths = (shading.maps[use].strength if use in maps else 1.0 for use in ("normal", "occlusion"))
    inputs: dict[str, Any] = {f"{use}_map": image for use, image in maps.items()}
    inputs["finish"] = (shading.roughness, shading.metallic, *strengths)
    if data:
        inputs |= {"vertex_data": data, "vertex_layout": layout}
    if posed and patch.binding:
        inputs["weight_layout"] = (3.0 * len(model.rig.joints), float(patch.binding.first_weight))
    tint = shading.color or ((1.0, 1.0, 1.0, 1.0) if texture or patch.vertex_colors is not None else None)
    blended, cutoff = shading.alpha_mode == "BLEND", 0.0
    if shading.alpha_mode == "MASK" and tint:
        defines.append("CUTOUT")
        cutoff = shading.alpha_cutoff / max(tint[3], 1e-9)
        tint = (*tint[:3], 1.0)
    faded = blended and patch.vertex_colors is not None and bool((patch.vertex_colors[:, 3] < 1).any())
    faded |= bool(texture and texture.translucent)
    centre = None
    if not posed and (faded or (tint and tint[3] < 1)):
        x, y, z = ((patch.vertices.min(axis=0) + patch.vertices.max(axis=0)) / 2).tolist()
        mesh.vertices[:, :3] -= (centre := (x, y, z))

    def with_cutoff(cutoff: float) -> Inputs:
        return (*inputs.items(), ("emissive", (*shading.emissive, cutoff)))

    style = Style((mesh,), tuple(defines), texture=texture, translucent=faded)
    style = style._replace(inputs=with_cutoff(cutoff), one_sided=not shading.two_sided)
    part = _Part(style, mesh.radius, tint, centre, shading.unlit or not (has_faces or has_normals))
    if faded:
        # Hair and leaves are mostly solid. Drawn first with depth, that part needs no sorting and casts a shadow.
        yield part._replace(style=style._replace(defines=(*defines, "CUTOUT", "CORE"), inputs=with_cutoff(_SOLID)))
    yield part


def _mesh(patch: Patch, posed: bool, has_maps: bool) -> tuple[meshes.MeshData, DataTexture | None, Floats]:
    """The mesh, then the `vertex_data` and `vertex_layout` of model.glsl."""
    mesh, order = meshes.from_patch(patch, posed)
    texels: list[Any] = []
    count, sets, targets = len(patch.vertices), 0, 0
    if has_maps:
        uvs = [patch.map_uvs.get(use, np.zeros((count, 2))) for use in _FURTHER_MAPS]
        texels.append(np.hstack(uvs).reshape(count, 2, 4))
    if posed and (binding := patch.binding):
        sets, targets = binding.joints.shape[1] // 4, binding.targets.shape[1]
        pairs = np.stack([binding.joints.reshape(count, sets, 4), binding.weights.reshape(count, sets, 4)], axis=2)
        texels.append(pairs.reshape(count, 2 * sets, 4))
        texels.append(np.pad(binding.targets.reshape(count, 2 * targets, 3), ((0, 0), (0, 0), (0, 1))))
    if not texels:
        return mesh, None, ()
    rows = np.concatenate(texels, axis=1, dtype=np.float32)[order]
    return mesh, DataTexture(rows.reshape(-1, 4)), (float(rows.shape[1]), 2.0 * has_maps, float(sets), float(targets))


def _texture(node: Node, model: Model, shading: Shading, use: str) -> TextureImage | None:
    given, mode = shading.maps[use], shading.alpha_mode if use == "color" else "OPAQUE"
    known, key = _textures.setdefault(model, {}), (id(given.image), f"{mode} {given.sampler}")
    if key not in known:
        try:
            texture = known[key] = texture_of(given.image)
            if texture.translucent and mode == "OPAQUE":
                texture.image.putalpha(255)
            texture.translucent &= mode == "BLEND"
            texture.sampler = given.sampler
        except (OSError, ValueError, SyntaxError):
            known[key] = None
            node.world.journal.warn(f'"{node.id}" is drawn without a texture of "{shading.name}", which is unreadable.')
    return known[key]
