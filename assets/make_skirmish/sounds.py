"""The sounds of the fight, from filtered noise and harmonics."""

import math

import numpy as np

from jostle.assets.make_art import RATE


def effects() -> dict[str, np.ndarray]:
    chance = np.random.default_rng(5)

    def along(seconds: float) -> np.ndarray:
        return np.linspace(0, 1, int(seconds * RATE))

    def noise(seconds: float, hertz: float) -> np.ndarray:
        """It is filtered as a whole, so it loops without a click."""
        count = int(seconds * RATE)
        band = np.exp(-(np.log2(np.fft.rfftfreq(count, 1 / RATE) / hertz + 1e-9) ** 2))
        hiss = np.fft.irfft(np.fft.rfft(chance.normal(size=count)) * band, count)
        return np.asarray(hiss / np.abs(hiss).max())

    def voice(seconds: float, *hertz: float, rasp: float = 0, harmonics: int = 6) -> np.ndarray:
        """Glides through the pitches."""
        share = along(seconds)
        phase = np.cumsum(np.interp(share, np.linspace(0, 1, len(hertz)), hertz)) * math.tau / RATE
        wave = sum(np.sin(n * phase) / n for n in range(1, harmonics + 1)) * (1 + rasp * noise(seconds, 45))
        return np.asarray(wave * np.minimum(share * 14, 1) * np.minimum((1 - share) * 3, 1))

    swell, decay = along(0.22), np.exp(-7 * along(0.25))
    ring = sum(np.sin(math.tau * hertz * 0.25 * along(0.25)) for hertz in (1240, 1870, 2710)) / 8
    return {
        "swing": (noise(0.22, 600) * (1 - swell) + noise(0.22, 2000) * swell) * np.sin(swell * math.pi) ** 3,
        "strike": (voice(0.25, 190, 60, 50, harmonics=1) + ring + 1.5 * noise(0.25, 1500) * decay**2) * decay,
        "hurt": voice(0.28, 260, 210, 120, rasp=1) + noise(0.28, 500) * np.exp(-12 * along(0.28)),
        "growl": voice(0.4, 170, 250, 300, rasp=2.5, harmonics=10),
        "yelp": voice(0.36, 520, 700, 380, 190, rasp=1),
        "horn": np.concatenate([voice(0.35, 140, 147, 147, harmonics=9), voice(1.1, 212, *[220] * 8, harmonics=9)]),
        "fuse": noise(0.6, 3200) * (1 + noise(0.6, 25)),
        "fire": noise(1.5, 160) * 0.5 + noise(1.5, 2200) * np.maximum(noise(1.5, 30), 0) ** 4 * 3,
    }
