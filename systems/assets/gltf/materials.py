"""A glTF's materials, textures and images."""

import math
from typing import Any

import numpy as np

from jostle.systems.assets.gltf.document import Document
from jostle.systems.assets.gltf.entries import Entry
from jostle.systems.assets.patches import CLAMP, MIRROR, REPEAT, Sampler, Shading, TextureMap
from jostle.systems.base.arrays import Array

_WRAPS = (REPEAT, CLAMP, MIRROR)
_MAG_FILTERS = (None, 9728, 9729)
_MIN_FILTERS = (*_MAG_FILTERS, 9984, 9985, 9986, 9987)


class Materials:
    """Reads each one when a primitive first uses it."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._read: dict[Entry | None, Shading] = {None: Shading(alpha_mode="OPAQUE", two_sided=False)}
        self._images: dict[Entry, Any] = {}
        for image in document.all("images"):
            if path := document.path_of(image):
                document.files.check_inside(path)

    def of(self, primitive: Entry) -> Shading:
        material = self._document.follow(primitive, "material", "materials") if "material" in primitive else None
        if material is not None and material not in self._read:
            self._read[material] = self._shading(material)
        return self._read[material]

    def _shading(self, material: Entry) -> Shading:
        shading = Shading(
            material.name or "default",
            alpha_mode=material.choice("alphaMode", ("OPAQUE", "MASK", "BLEND"), "OPAQUE"),
            alpha_cutoff=material.number("alphaCutoff", 0.5),
            two_sided=bool(material.data.get("doubleSided")),
            unlit=material.extension("KHR_materials_unlit") is not None,
        )
        if glossy := material.extension("KHR_materials_pbrSpecularGlossiness"):
            color, maps = glossy.numbers("diffuseFactor", (1, 1, 1, 1)), {"color": (glossy, "diffuseTexture")}
            shading.roughness = 1 - _share(glossy, "glossinessFactor")
            if "specularGlossinessTexture" in glossy:
                self._document.files.drop("specular-glossiness textures")
            if "specularGlossinessTexture" in glossy or not glossy.numbers("specularFactor", (1, 1, 1)).any():
                shading.roughness = 1.0
        else:
            pbr = material.entry("pbrMetallicRoughness")
            color = pbr.numbers("baseColorFactor", (1, 1, 1, 1))
            maps = {"color": (pbr, "baseColorTexture"), "roughness": (pbr, "metallicRoughnessTexture")}
            shading.roughness, shading.metallic = _share(pbr, "roughnessFactor"), _share(pbr, "metallicFactor")
        red, green, blue, alpha = from_linear(color[None])[0].tolist()
        shading.color = (red, green, blue, 1.0 if shading.alpha_mode == "OPAQUE" else alpha)
        if shading.unlit:
            maps = {"color": maps["color"]}
        else:
            boost = material.extension("KHR_materials_emissive_strength")
            light = material.numbers("emissiveFactor", (0, 0, 0))
            light *= boost.number("emissiveStrength", 1) if boost else 1
            red, green, blue = _encoded(np.maximum(light, 0)).tolist()
            shading.emissive = (red, green, blue)
            maps |= {"normal": (material, "normalTexture"), "occlusion": (material, "occlusionTexture")}
            maps |= {"emissive": (material, "emissiveTexture")} if any(shading.emissive) else {}
        for use, (owner, key) in maps.items():
            if key in owner and (found := self._map(owner.entry(key), shading.name)):
                shading.maps[use] = found
            elif key in owner and use == "emissive":
                # The factor alone would light all of it.
                shading.emissive = (0.0, 0.0, 0.0)
        return shading

    def _map(self, info: Entry, material: str) -> TextureMap | None:
        document = self._document
        texture = document.follow(info, "index", "textures")
        holder = texture if "source" in texture else texture.extension("EXT_texture_webp")
        if holder is None:
            document.files.drop(f'a texture of "{material}" that has no PNG, JPEG or WebP image')
            return None
        image = self._image(document.follow(holder, "source", "images"), material)
        if image is None:
            return None
        given = document.follow(texture, "sampler", "samplers") if "sampler" in texture else Entry({})
        sampler = Sampler(
            given.choice("wrapS", _WRAPS, REPEAT),
            given.choice("wrapT", _WRAPS, REPEAT),
            given.choice("magFilter", _MAG_FILTERS),
            given.choice("minFilter", _MIN_FILTERS),
        )
        transform = info.extension("KHR_texture_transform") or Entry({})
        u, v = transform.numbers("offset", (0, 0)).tolist()
        wide, high = transform.numbers("scale", (1, 1)).tolist()
        cos, sin = (part(transform.number("rotation", 0)) for part in (math.cos, math.sin))
        # The second row also turns V over, since glTF's runs down.
        matrix = ((cos * wide, sin * high, u), (sin * wide, -cos * high, 1 - v))
        strength = info.number("scale", info.number("strength", 1))
        return TextureMap(image, sampler, strength, transform.whole("texCoord", info.whole("texCoord", 0)), matrix)

    def _image(self, image: Entry, material: str) -> Any:
        if image not in self._images:
            document = self._document
            if path := document.path_of(image):
                self._images[image] = document.files.open_image(path)
            else:
                data = document.embedded(image) if "uri" in image else bytes(document.view_of(image))
                self._images[image] = document.files.decoded(data, f'for "{material}"')
        return self._images[image]


def from_linear(colors: Array) -> Array:
    """glTF's colours are amounts of light. Scenes and textures hold sRGB."""
    rows = np.ones((len(colors), 4))
    rows[:, : colors.shape[1]] = np.clip(np.nan_to_num(colors), 0, 1)
    rows[:, :3] = _encoded(rows[:, :3])
    return rows


def _encoded(light: Array) -> Array:
    return np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def _share(entry: Entry, key: str) -> float:
    return min(max(entry.number(key, 1), 0.0), 1.0)
