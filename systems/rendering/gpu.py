"""Thin owners of OpenGL objects. Each is freed by `delete`, or with its context."""

import ctypes
import re
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pyglet import gl

from jostle.components import JostleError
from jostle.systems.assets.patches import Sampler
from jostle.systems.rendering.textures import DataTexture, shrunk, with_edges_extended

_SHADERS = Path(__file__).with_name("shaders")
_VECTOR_SETTERS = {1: gl.glUniform1fv, 2: gl.glUniform2fv, 3: gl.glUniform3fv, 4: gl.glUniform4fv}
_FLOATS = ctypes.POINTER(ctypes.c_float)
_LARGEST_TEXTURE = 4096


def _create(generate: Any) -> int:
    name = gl.GLuint()
    generate(1, ctypes.byref(name))
    return name.value


def _destroy(delete: Any, name: int) -> None:
    delete(1, ctypes.byref(gl.GLuint(name)))


def integer(name: int) -> int:
    value = gl.GLint()
    gl.glGetIntegerv(name, ctypes.byref(value))
    return value.value


def switch(capability: int, on: bool) -> None:
    (gl.glEnable if on else gl.glDisable)(capability)


class Program:
    """Both stages come from one file, after common.glsl, with VERTEX or FRAGMENT defined."""

    def __init__(self, name: str | Path, defines: Sequence[str] = (), snippets: Sequence[Path] = ()) -> None:
        self._id = gl.glCreateProgram()
        self._locations: dict[str, int] = {}
        path = name if isinstance(name, Path) else _SHADERS / f"{name}.glsl"
        body = (_SHADERS / "common.glsl").read_text() + path.read_text()
        body = re.sub(r'#include "(.+)"', lambda found: (_SHADERS / found[1]).read_text(), body)
        body = body.replace("#pragma snippets", "".join(f"{{\n{file.read_text()}}}\n" for file in snippets))
        defines = (*defines, "SNIPPETS") if snippets else defines
        log = ctypes.create_string_buffer(4096)
        for kind, stage in ((gl.GL_VERTEX_SHADER, "VERTEX"), (gl.GL_FRAGMENT_SHADER, "FRAGMENT")):
            header = "#version 330 core\n" + "".join(f"#define {word}\n" for word in (stage, *defines))
            source = ctypes.c_char_p((header + body).encode())
            shader = gl.glCreateShader(kind)
            gl.glShaderSource(
                shader, 1, ctypes.cast(ctypes.byref(source), ctypes.POINTER(ctypes.POINTER(gl.GLchar))), None
            )
            gl.glCompileShader(shader)
            if not log.value:
                gl.glGetShaderInfoLog(shader, len(log), None, log)
            gl.glAttachShader(self._id, shader)
            gl.glDeleteShader(shader)
        gl.glLinkProgram(self._id)
        linked = gl.GLint()
        gl.glGetProgramiv(self._id, gl.GL_LINK_STATUS, ctypes.byref(linked))
        if not linked.value:
            if not log.value:
                gl.glGetProgramInfoLog(self._id, len(log), None, log)
            problem = log.value.decode(errors="replace").strip()
            raise JostleError(f"The graphics driver refused the {path.stem} shader ({problem}). Update the driver.")

    def use(self, **uniforms: Any) -> None:
        """A Python int sets an int or a sampler; anything else sets floats, by its shape. Unused names are skipped."""
        gl.glUseProgram(self._id)
        for name, value in uniforms.items():
            if name not in self._locations:
                self._locations[name] = gl.glGetUniformLocation(self._id, name.encode())
            location = self._locations[name]
            if location < 0:
                continue
            if isinstance(value, int):
                gl.glUniform1i(location, value)
                continue
            numbers = np.ascontiguousarray(value, np.float32)
            pointer = numbers.ctypes.data_as(_FLOATS)
            if name.endswith("_matrix"):
                gl.glUniformMatrix4fv(location, numbers.size // 16, True, pointer)
            elif numbers.size:
                _VECTOR_SETTERS[numbers.shape[-1]](location, numbers.size // numbers.shape[-1], pointer)


class Buffer:
    def __init__(self, target: int = gl.GL_ARRAY_BUFFER) -> None:
        self._id, self._target = _create(gl.glGenBuffers), target

    def fill(self, data: NDArray[Any], usage: int = gl.GL_STREAM_DRAW) -> None:
        data = np.ascontiguousarray(data)
        gl.glBindBuffer(self._target, self._id)
        gl.glBufferData(self._target, data.nbytes, data.ctypes.data, usage)

    def bind_attributes(
        self, layout: Sequence[int], first: int = 0, *, start: int = 0, instanced: bool = False
    ) -> None:
        """Points the bound vertex array's attributes, from `first` on, at rows of floats, from `start` on."""
        gl.glBindBuffer(self._target, self._id)
        stride = 4 * sum(layout)
        offset = start * stride
        for location, width in enumerate(layout, first):
            gl.glEnableVertexAttribArray(location)
            gl.glVertexAttribPointer(location, width, gl.GL_FLOAT, False, stride, offset)
            gl.glVertexAttribDivisor(location, instanced)
            offset += 4 * width

    def delete(self) -> None:
        _destroy(gl.glDeleteBuffers, self._id)


class VertexArray:
    def __init__(self) -> None:
        self._id = _create(gl.glGenVertexArrays)
        self.bind()

    def bind(self) -> None:
        gl.glBindVertexArray(self._id)

    def delete(self) -> None:
        _destroy(gl.glDeleteVertexArrays, self._id)


class Texture:
    def __init__(self, wrap: int, min_filter: int) -> None:
        self.id = _create(gl.glGenTextures)
        self.size = (0, 0)
        self._sampling: object = None
        self.bind()
        gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_WRAP_S, wrap)
        gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_WRAP_T, wrap)
        gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MIN_FILTER, min_filter)

    @classmethod
    def of(cls, image: Image.Image, *, tiled: bool) -> "Texture":
        """From an RGBA image."""
        texture = cls(gl.GL_REPEAT, gl.GL_LINEAR_MIPMAP_LINEAR) if tiled else cls(gl.GL_CLAMP_TO_EDGE, gl.GL_LINEAR)
        image = with_edges_extended(shrunk(image, _LARGEST_TEXTURE)) if tiled else image
        texture.size, pixels = image.size, image.tobytes("raw", "RGBA", 0, -1)
        gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA8, *image.size, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels)
        if tiled:
            gl.glGenerateMipmap(gl.GL_TEXTURE_2D)
            texture.sample_with("auto")
        return texture

    def sample_with(self, filter: str, clamp: tuple[bool, bool] = (False, False)) -> None:
        """For a bound, tiled texture. An axis that is clamped does not blend its two edges together."""
        if self._sampling != (filter, clamp):
            self._sampling = (filter, clamp)
            # A tiny image is pixel art or a pattern, which should stay crisp.
            crisp = filter == "nearest" or (filter == "auto" and max(self.size) <= 64)
            gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MAG_FILTER, gl.GL_NEAREST if crisp else gl.GL_LINEAR)
            for axis, clamped in zip((gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T), clamp, strict=True):
                gl.glTexParameteri(gl.GL_TEXTURE_2D, axis, gl.GL_CLAMP_TO_EDGE if clamped else gl.GL_REPEAT)

    def bind(self, unit: int = 0) -> None:
        gl.glActiveTexture(gl.GL_TEXTURE0 + unit)
        gl.glBindTexture(gl.GL_TEXTURE_2D, self.id)

    def delete(self) -> None:
        _destroy(gl.glDeleteTextures, self.id)


class FloatTexture(Texture):
    """A `DataTexture`, in rows of 4096 texels."""

    def __init__(self) -> None:
        super().__init__(gl.GL_CLAMP_TO_EDGE, gl.GL_NEAREST)
        gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MAG_FILTER, gl.GL_NEAREST)
        self._held: object = None

    def hold(self, data: DataTexture, unit: int) -> None:
        self.bind(unit)
        if self._held is not data.texels:
            self._held, count = data.texels, len(data.texels)
            size = min(count, 4096), -(-count // 4096)
            texels = np.zeros((size[0] * size[1], 4), np.float32)
            texels[:count] = data.texels
            gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA32F, *size, 0, gl.GL_RGBA, gl.GL_FLOAT, texels.ctypes.data)


class SamplerState:
    """While it is bound, it replaces the wrapping and filtering of its unit's texture."""

    def __init__(self, sampler: Sampler) -> None:
        self._id = _create(gl.glGenSamplers)
        names = (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T, gl.GL_TEXTURE_MAG_FILTER, gl.GL_TEXTURE_MIN_FILTER)
        for name, value in zip(names, sampler, strict=True):
            gl.glSamplerParameteri(self._id, name, value or 0)

    def bind(self, unit: int) -> None:
        gl.glBindSampler(unit, self._id)

    def delete(self) -> None:
        _destroy(gl.glDeleteSamplers, self._id)


def unbind_sampler(unit: int) -> None:
    gl.glBindSampler(unit, 0)


class Framebuffer:
    """Colour and depth to draw into."""

    def __init__(self, size: tuple[int, int], samples: int = 0) -> None:
        self.size, self.id = size, _create(gl.glGenFramebuffers)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self.id)
        self._buffers = []
        for format, point in (
            (gl.GL_RGBA8, gl.GL_COLOR_ATTACHMENT0),
            (gl.GL_DEPTH_COMPONENT24, gl.GL_DEPTH_ATTACHMENT),
        ):
            self._buffers.append(_create(gl.glGenRenderbuffers))
            gl.glBindRenderbuffer(gl.GL_RENDERBUFFER, self._buffers[-1])
            gl.glRenderbufferStorageMultisample(gl.GL_RENDERBUFFER, samples, format, *size)
            gl.glFramebufferRenderbuffer(gl.GL_FRAMEBUFFER, point, gl.GL_RENDERBUFFER, self._buffers[-1])
        if gl.glCheckFramebufferStatus(gl.GL_FRAMEBUFFER) != gl.GL_FRAMEBUFFER_COMPLETE:
            self.delete()
            raise JostleError(f"The graphics driver cannot draw {size[0]} by {size[1]} pixels. Use a smaller size.")

    def copy_to(
        self, framebuffer: int, size: tuple[int, int], at: tuple[int, int] = (0, 0), *, smooth: bool = True
    ) -> None:
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self.id)
        gl.glBindFramebuffer(gl.GL_DRAW_FRAMEBUFFER, framebuffer)
        smoothing = gl.GL_LINEAR if smooth and size != self.size else gl.GL_NEAREST
        gl.glBlitFramebuffer(0, 0, *self.size, *at, at[0] + size[0], at[1] + size[1], gl.GL_COLOR_BUFFER_BIT, smoothing)

    def read(self) -> Image.Image:
        pixels = ctypes.create_string_buffer(4 * self.size[0] * self.size[1])
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self.id)
        gl.glReadPixels(0, 0, *self.size, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels)
        return Image.frombytes("RGB", self.size, pixels.raw, "raw", "RGBX", 0, -1)

    def delete(self) -> None:
        _destroy(gl.glDeleteFramebuffers, self.id)
        for buffer in self._buffers:
            _destroy(gl.glDeleteRenderbuffers, buffer)


class ShadowMap:
    def __init__(self, size: tuple[int, int]) -> None:
        self.texture, self.id = Texture(gl.GL_CLAMP_TO_EDGE, gl.GL_LINEAR), _create(gl.glGenFramebuffers)
        depth = gl.GL_DEPTH_COMPONENT
        gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_DEPTH_COMPONENT16, *size, 0, depth, gl.GL_UNSIGNED_SHORT, None)
        gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_COMPARE_MODE, gl.GL_COMPARE_REF_TO_TEXTURE)
        gl.glBindTexture(gl.GL_TEXTURE_2D, 0)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self.id)
        gl.glFramebufferTexture2D(gl.GL_FRAMEBUFFER, gl.GL_DEPTH_ATTACHMENT, gl.GL_TEXTURE_2D, self.texture.id, 0)
        gl.glDrawBuffer(gl.GL_NONE)
        gl.glReadBuffer(gl.GL_NONE)

    def delete(self) -> None:
        _destroy(gl.glDeleteFramebuffers, self.id)
        self.texture.delete()


class _Deletable(Protocol):
    def delete(self) -> None: ...


T = TypeVar("T", bound=_Deletable)


class Cache(Generic[T]):
    """Frees what the last few frames have not asked for, so nothing outlives the scene that used it."""

    def __init__(self, frames: int) -> None:
        self._frames, self._frame = frames, 0
        self._held: dict[Hashable, tuple[T, int]] = {}

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        value = self._held[key][0] if key in self._held else make()
        self._held[key] = (value, self._frame)
        return value

    def end_frame(self) -> None:
        self._frame += 1
        for key in [key for key, (_, used) in self._held.items() if used < self._frame - self._frames]:
            self._held.pop(key)[0].delete()
