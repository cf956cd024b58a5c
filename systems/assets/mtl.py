"""Reads the materials of an OBJ from MTL files."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from jostle.components import JostleError
from jostle.components.spatial import ONE, ZERO, Vec
from jostle.systems.assets.model_files import ModelFiles, statements
from jostle.systems.assets.patches import CLAMP, NEAREST, REPEAT, Sampler, Shading, TextureMap
from jostle.systems.base.files import beside

_OPTION = re.compile(
    r"-(imfchan|type|colorspace)\s+(\S+)\s+|-(\w+)((?:\s+(?:on|off|[-+]?[\d.]+(?:e[-+]?\d+)?)(?=\s))+)\s+"
)
_NUMBERS = ("kd", "ke", "ks", "tf", "d", "tr", "ns", "pr", "pm")
_MAPS = {
    "map_kd": "color",
    "map_d": "alpha",
    "map_ke": "emissive",
    "norm": "normal",
    "map_bump": "bump",
    "bump": "bump",
}
_HONOURED_OPTIONS = ("s", "o", "clamp", "bm", "mm", "imfchan", "blendu", "blendv")
_UNSEEN = ("ka", "map_ka", "ni", "illum", "sharpness")
"""Exporters always write these. They tune a ray tracer, or an ambient light that is the scene's to set."""


@dataclass
class MtlMaterial:
    numbers: dict[str, Vec] = field(default_factory=dict)
    maps: dict[str, tuple[str, dict[str, list[str]]]] = field(default_factory=dict)
    """By use: the image's path, and the options."""
    dropped: list[str] = field(default_factory=list)


def read_mtl(files: ModelFiles, path: str) -> dict[str, MtlMaterial]:
    materials, material = dict[str, MtlMaterial](), MtlMaterial()
    for number, written, rest in statements(files.read_if_there(path) or b""):
        word = written.lower()
        try:
            if word == "newmtl":
                material = materials[rest] = MtlMaterial()
            elif word in _NUMBERS:
                values = rest.removeprefix("-halo").split()
                material.numbers[word] = _three(values * 3, ZERO) if values else _three([rest], ZERO)
                material.dropped += ["d -halo"] * rest.startswith("-halo")
            elif word in _MAPS:
                options, name = _options(rest[:1000])
                material.maps[_MAPS[word]] = beside(path, name), options
                material.dropped += (f"{written} -{option}" for option in options if option not in _HONOURED_OPTIONS)
            elif word not in _UNSEEN and not re.fullmatch(r"[0. ]+", rest):
                material.dropped.append(written[:20])
        except ValueError:
            files.warnings[f'"{path}", line {number}, is left out, as its numbers cannot be read. Mend it.'] = None
    return materials


def shading_of(name: str, material: MtlMaterial, files: ModelFiles) -> Shading:
    shading, numbers = Shading(name), material.numbers
    maps = {use: found for use, given in material.maps.items() if (found := _map(use, *given, files))}
    if bump := maps.pop("bump", None):
        # Blender writes normal maps under this name, and only a grey one holds heights.
        if np.ptp(np.asarray(bump.image.convert("RGB").resize((16, 16))), axis=2).max() > 8:
            maps.setdefault("normal", bump)
        else:
            files.drop("bump maps of heights")
    if alpha := maps.pop("alpha", None):
        channel = material.maps["alpha"][1].get("imfchan", [""])[0]
        maps["color"] = _with_alpha(maps.get("color"), alpha, channel, files)
    shading.maps = maps
    # Exporters disagree on which way Tr runs, but none means a surface that cannot be seen.
    opacity = numbers["d"][0] if "d" in numbers else 1 - numbers.get("tr", ZERO)[0] or 1.0
    if "kd" in numbers or opacity < 1:
        # Some exporters write black beside a texture, and mean no tint.
        tint = numbers.get("kd", ONE)
        red, green, blue, opacity = np.clip(
            (*(ONE if "color" in maps and not any(tint) else tint), opacity), 0, 1
        ).tolist()
        shading.color = (red, green, blue, opacity)
    red, green, blue = np.clip(numbers.get("ke", ZERO), 0, 1).tolist()
    shading.emissive = ONE if "emissive" in maps and not (red or green or blue) else (red, green, blue)
    # The inverse of what Blender does to write Ns.
    roughness = 1 - math.sqrt(max(numbers.get("ns", (250.0,))[0], 0) / 1000) if any(numbers.get("ks", ONE)) else 1.0
    shading.roughness = min(max(numbers.get("pr", (roughness,))[0], 0.0), 1.0)
    shading.metallic = min(max(numbers.get("pm", ZERO)[0], 0.0), 1.0)
    for what in material.dropped + ["Tf"] * (opacity == 1 and numbers.get("tf", ONE) not in (ZERO, ONE)):
        files.drop(f"{what} in its MTL")
    return shading


def _options(rest: str) -> tuple[dict[str, list[str]], str]:
    """A map's options, and the file name after them."""
    options = {}
    while found := _OPTION.match(rest):
        options[found[1] or found[3]], rest = (found[2] or found[4]).split(), rest[found.end() :]
    for name in {"s", "o", "bm", "mm"} & options.keys():
        _three(options[name], ZERO)
    return options, rest.strip('"')


def _three(words: list[str], defaults: Vec) -> Vec:
    x, y, z = (*map(float, words[:3]), *defaults[len(words) :])
    if not abs(x) + abs(y) + abs(z) < 1e9:
        raise ValueError
    return x, y, z


def _map(use: str, path: str, options: dict[str, list[str]], files: ModelFiles) -> TextureMap | None:
    try:
        image = files.open_image(path)
    except JostleError as error:
        if use == "color":
            raise
        files.warnings[f"{error} Until then it is drawn without."] = None
        return None
    if image is None:
        return None
    base, gain, _ = _three(options.get("mm", []), (0.0, 1.0, 0.0))
    if (base, gain) != (0, 1):
        levels = np.clip(np.arange(256) * gain + 255 * base, 0, 255).round().astype(int).tolist()
        image = image.convert("RGBA").point(levels * 3 + list(range(256)))
    (wide, high, _), (u, v, _) = _three(options.get("s", []), ONE), _three(options.get("o", []), ZERO)
    wrap = CLAMP if options.get("clamp") == ["on"] else REPEAT
    crisp = options.get("blendu") == options.get("blendv") == ["off"]
    sampler = Sampler(wrap, wrap, NEAREST if crisp else None)
    return TextureMap(image, sampler, _three(options.get("bm", []), ONE)[0], 0, ((wide, 0.0, u), (0.0, high, v)))


def _with_alpha(color: TextureMap | None, alpha: TextureMap, channel: str, files: ModelFiles) -> TextureMap:
    """The colour map, or a white one, with a channel of `alpha` as its opacity."""
    from PIL import Image

    source = alpha.image.convert("RGBA")
    band = {"r": "R", "g": "G", "b": "B", "m": "A"}.get(channel)
    # An image that serves as both maps has its opacity in its alpha, even where it has none.
    if not channel and (source.getchannel("A").getextrema()[0] < 255 or (color and color.image is alpha.image)):
        band = "A"
    mask: Any = source.getchannel(band) if band else source.convert("L")
    if color and color.uv_matrix != alpha.uv_matrix:
        files.drop("the -s and -o of map_d, where they differ from those of map_Kd")
    image = color.image.convert("RGBA") if color else Image.new("RGBA", mask.size, "white")
    size = max(image.width, mask.width), max(image.height, mask.height)
    image = image.resize(size, Image.Resampling.NEAREST)
    image.putalpha(mask.resize(size, Image.Resampling.BILINEAR))
    return (color or alpha)._replace(image=image)
