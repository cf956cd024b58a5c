"""Levels of rendering quality."""

from typing import NamedTuple


class Quality(NamedTuple):
    samples: int
    """For anti-aliasing."""
    shadow_size: int
    shadow_maps: int
    shadow_taps: int
    """Along each side of the square that softens a shadow's edge."""
    resolution: float
    """Of the shapes, as a share of the window's. Text is always sharp."""


BEST = Quality(4, 2048, 2, 4, 1.0)
QUALITY_LEVELS = (BEST, Quality(0, 1024, 1, 2, 1.0), Quality(0, 1024, 1, 1, 0.7), Quality(0, 512, 1, 1, 0.5))
"""From best to fastest. A window moves to the next while its frames are slow."""
