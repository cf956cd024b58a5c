"""Composes the demos' music, as OGG files that loop without a gap: python assets/make_music.py"""

import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

RATE = 22050
MAJOR, MINOR = (0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10)


@dataclass(frozen=True)
class Voice:
    partials: tuple[float, ...]
    """How strong each harmonic is."""
    decay: float
    """A note fades by a factor of e^decay each second, and its upper harmonics faster."""
    volume: float


@dataclass(frozen=True)
class Song:
    """A bar is eight characters. A digit is a degree of the scale, "-" holds a note, and "." is a rest."""

    beats_a_minute: int
    tonic: int
    """A MIDI note: the melody's 1."""
    scale: tuple[int, ...]
    chords: str
    """Each bar's root."""
    melody: str
    lead: Voice
    bass: str
    """One bar, counted from the chord's root, as is the arpeggio."""
    arpeggio: str
    drums: str
    """One bar of kick, snare and hi-hat."""
    swing: float = 0
    """How late each second eighth is, in eighths."""


REED = Voice((1, 0.1, 0.33, 0.05, 0.2, 0, 0.12), 2, 0.26)
FLUTE = Voice((1, 0.35, 0.18, 0.06), 2.5, 0.32)
MARIMBA = Voice((1, 0, 0, 0.35), 4.5, 0.42)
BASS = Voice((1, 0.6, 0.3, 0.15), 3, 0.3)
HARP = Voice((1, 0.4, 0.2), 7, 0.13)

SONGS = {
    "pinball": Song(
        132, 69, MINOR, "1163 1167 4411 6675",
        "1.1.3.5- -.4.3.1. 3--.1.3. 5---7-5. 1.1.3.5- -.8.7.5. 6--.8.6. 7---4--. "
        "4.6.8--. 9-8-6-4. 5.3.1--. 3-4-5--. 8-.8-.6. 3-.6-.8. 9-.7-.4. 5---2--.",
        REED, bass="18181858", arpeggio="15835853", drums="khshkksh",
    ),
    "platformer": Song(
        126, 72, MAJOR, "1145 1625 4536 4511",
        "1.3.5-35 8-5-3--. 4.6.8-68 9-7-5--. 1.3.5-35 8-6-3--. 4.2.4-6. 5---..5. "
        "6-.68-6. 7-.79-7. 5-.57-5. 8-7-6--. 4.6.8.6. 5.7.9.7. 8-5-3-5. 1---....",
        FLUTE, bass="1.5.8.5.", arpeggio=".3.5.3.8", drums="k.shk.sh", swing=0.2,
    ),
    "minigolf": Song(
        96, 65, MAJOR, "1625 1645 4325 1451",
        "3--58-5- 6---3--. 4--69-6- 5---2--. 3--58-9- 8---6--. 6-8-6-4- 5-----.. "
        "8--68-6- 7--57-5- 6--46-4- 2-3-5--. 3--58-5- 6--48-6- 5-7-9-7- 8-----..",
        MARIMBA, bass="1--55--1", arpeggio=".35.8.53", drums="k.hh.h.h", swing=0.15,
    ),
    "skirmish": Song(
        144, 62, MINOR, "1176 1175 6745 6757",
        "1--15-5- 8--75--. 7--74-7- 6-5-3--. 1--15-5- 8--98-5- 7-8-9-7- 5-----.. "
        "6--68-6- 7--79-7- 8-6-4-6- 5--57-5- 8--86-8- 9--97-4- 5-7-9-7- 7-4-2--.",
        REED, bass="1.11.151", arpeggio="58585858", drums="k.kks.ks",
    ),
    "caverns/mine": Song(
        108, 69, MINOR, "1167 1145 6731 4511",
        "1..35-.. 4.3.1--. 3..68-.6 7-4-2--. 1..35-.8 7.5.3--. 4..68-6. 5-----.. "
        "8-.86-.3 7-.74-.2 3.5.7-5. 8---5--. 6-.46-8. 7-.52-5. 3-2-1--. 1---....",
        MARIMBA, bass="1..15..5", arpeggio=".5.8.5.3", drums="k..hs.h.", swing=0.15,
    ),
    "caverns/forge": Song(
        124, 62, MINOR, "1167 1165 4461 6755",
        "1-.1.3-5 4-3-2-1. 3-.3.6-8 7---4--. 1-.1.3-5 8-7-5-3. 6-.6.8-6 5-----.. "
        "4.46-.8. 9-8-6--. 6.68-.6. 5-3-1--. 3.6.8-6. 4.7.9-7. 5.5.7-9. 5---2--.",
        REED, bass="11.15.18", arpeggio="1.58.53.", drums="k.hks.hh",
    ),
}  # fmt: skip


def notes(bars: str) -> Iterator[tuple[int, int, int]]:
    """Each note's start and length in eighths, and how many degrees it is above 1."""
    bars = bars.replace(" ", "")
    for start, sign in enumerate(bars):
        if sign.isdigit():
            yield start, len(bars) - start - len(bars[start + 1 :].lstrip("-")), int(sign) - 1


def tone(voice: Voice, midi_note: int, seconds: float) -> np.ndarray:
    times = np.arange(int((seconds + 0.06) * RATE)) / RATE
    hertz = 440 * 2 ** ((midi_note - 69) / 12)
    wave = np.zeros_like(times)
    for number, strength in enumerate(voice.partials, 1):
        if hertz * number < RATE / 2:
            wave += strength * np.sin(math.tau * hertz * number * times) * np.exp(-voice.decay * number**0.5 * times)
    return np.asarray(voice.volume * wave * np.minimum(1, np.minimum(times / 0.005, (times[-1] - times) / 0.06)))


def drum_kit() -> dict[str, np.ndarray]:
    times = np.arange(RATE // 4) / RATE
    noise = np.random.default_rng(1).uniform(-1, 1, len(times))
    return {
        "k": 0.5 * np.sin(np.cumsum(48 + 110 * np.exp(-35 * times)) * math.tau / RATE) * np.exp(-20 * times),
        "s": (0.2 * noise + 0.14 * np.sin(math.tau * 190 * times)) * np.exp(-28 * times),
        "h": 0.045 * np.diff(noise, prepend=0) * np.exp(-70 * times),
    }


def compose(song: Song) -> np.ndarray:
    """What rings on past the end is added to the start, so the loop has no seam."""
    roots = [int(sign) - 1 for sign in song.chords.replace(" ", "")]
    eighth = 30 / song.beats_a_minute
    mix = np.zeros(round(len(roots) * 8 * eighth * RATE))

    def add(start: float, samples: np.ndarray) -> None:
        first = round((start + song.swing * (start % 2)) * eighth * RATE)
        mix[(first + np.arange(len(samples))) % len(mix)] += samples

    def pitch(degree: int, octave: int) -> int:
        return song.tonic + song.scale[degree % 7] + 12 * (degree // 7 + octave)

    for start, length, degree in notes(song.melody):
        samples = tone(song.lead, pitch(degree, 0), length * eighth)
        add(start, samples)
        add(start + 2, 0.2 * samples)  # An echo.
    kit = drum_kit()
    for bar, root in enumerate(roots):
        low_root = root - 7 * (root > 3)
        for pattern, voice, octave in ((song.bass, BASS, -2), (song.arpeggio, HARP, -1)):
            for start, length, degree in notes(pattern):
                add(8 * bar + start, tone(voice, pitch(low_root + degree, octave), length * eighth))
        for start, sign in enumerate(song.drums):
            if sign in kit:
                add(8 * bar + start, kit[sign])
    # Quiet enough to leave room for the sound effects.
    return np.asarray(0.4 * mix / np.abs(mix).max())


def main(folder: Path) -> None:
    for name, song in SONGS.items():
        (folder / "music" / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / "music" / f"{name}.ogg", compose(song), RATE, compression_level=0.8)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
