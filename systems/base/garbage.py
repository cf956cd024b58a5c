"""Holds Python's cycle collector off while many lasting objects are made."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MANY = 20_000


@contextmanager
def collector_paused() -> Iterator[None]:
    """It would walk them again and again, and find nothing: that is a third of loading a large scene."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if gc.get_count()[0] > _MANY and not gc.get_freeze_count():
                # Moves them to the oldest generation, without the two walks that would take them there.
                gc.freeze()
                gc.unfreeze()
            gc.enable()
