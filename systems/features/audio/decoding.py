"""Sound files, through miniaudio. Samples are rows of left and right, at the file's own rate."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import miniaudio
import numpy as np
from miniaudio import ffi, lib
from numpy.typing import NDArray

from jostle.components import JostleError

Samples = NDArray[np.float32]
_CHUNK = 4096
_LONGEST_HELD = 32 * _CHUNK
"""A sound of fewer frames is kept decoded. A longer one is decoded as it plays."""
_HEADER_READERS = {
    b"RIFF": miniaudio.wav_get_info,
    b"OggS": miniaudio.vorbis_get_info,
    b"fLaC": miniaudio.flac_get_info,
}
_REMEDY = "Save it again as WAV, OGG Vorbis, MP3 or FLAC."


class Decoder:
    def __init__(self, data: bytes) -> None:
        decoder, config = ffi.new("ma_decoder *"), lib.ma_decoder_config_init(lib.ma_format_f32, 2, 0)
        if lib.ma_decoder_init_memory(data, len(data), ffi.addressof(config), decoder) != lib.MA_SUCCESS:
            cause = "it is empty" if not data else "it is Opus" if b"OpusHead" in data[:64] else "it cannot be decoded"
            raise JostleError(f"{cause}. {_REMEDY}")
        # The decoder reads from `data` for as long as it lives.
        self._data, self._decoder = data, ffi.gc(decoder, lib.ma_decoder_uninit)
        self.rate: int = decoder.outputSampleRate

    def __iter__(self) -> Iterator[Samples]:
        count = ffi.new("ma_uint64 *")
        while True:
            chunk = np.empty((_CHUNK, 2), np.float32)
            lib.ma_decoder_read_pcm_frames(self._decoder, ffi.from_buffer(chunk), _CHUNK, count)
            if not count[0]:
                return
            # A file of floats can hold anything.
            yield np.nan_to_num(chunk[: count[0]], copy=False).clip(-16, 16)


class Clip(NamedTuple):
    rate: int
    frames: int
    source: bytes | Samples
    """The file's bytes if it is streamed."""

    def chunks(self, loop: bool) -> Iterator[Samples]:
        """Never ends: after the sound comes silence, or the sound again."""
        source = self.source
        if loop and not isinstance(source, bytes):
            source = np.tile(source, (_CHUNK // len(source) + 1, 1))
        while True:
            yield from Decoder(source) if isinstance(source, bytes) else (source,)
            if not loop:
                source = np.zeros((_CHUNK, 2), np.float32)


@lru_cache(maxsize=64)
def load(file: Path, version: object) -> Clip:
    """`version` tells one save of the file from another."""
    try:
        data = file.read_bytes()
    except OSError as error:
        raise JostleError(f"it cannot be read ({error.strerror}). Check its permissions.") from None
    decoder, start, frames = Decoder(data), [], 0
    for chunk in decoder:
        start.append(chunk)
        frames += len(chunk)
        if frames >= _LONGEST_HELD:
            return Clip(decoder.rate, _stated_frames(data) or frames + sum(map(len, decoder)), data)
    if not frames or not decoder.rate:
        raise JostleError(f"it holds no sound. {_REMEDY}")
    return Clip(decoder.rate, frames, np.concatenate(start))


def _stated_frames(data: bytes) -> int:
    """The length without decoding it all, or 0 where the header does not tell."""
    is_mp3 = data.startswith((b"ID3", b"\xff"))
    if read := miniaudio.mp3_get_info if is_mp3 else _HEADER_READERS.get(data[:4]):
        with suppress(miniaudio.MiniaudioError):
            return int(read(data).num_frames)
    return 0


def verify(file: Path) -> None:
    """Decodes a whole file, and raises unless all of it can be played."""
    clip = load.__wrapped__(file, None)
    frames = sum(map(len, Decoder(clip.source))) if isinstance(clip.source, bytes) else clip.frames
    if frames < clip.frames - _CHUNK:
        raise JostleError(f"it breaks off at {frames / clip.rate:.1f} s of {clip.frames / clip.rate:.1f}. {_REMEDY}")
