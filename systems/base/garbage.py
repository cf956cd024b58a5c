"""Holds Python's cycle collector off while many lasting objects are made."""

import gc
import time
from collections.abc import Iterator
from contextlib import contextmanager

_MANY = 20_000
_WORK_PER_COLLECTION = 10
_next_collection = 0.0


def collect_now_and_then() -> None:
    """Frees closed scenes. That takes longer than loading a small one, so it gets only a tenth of the time."""
    global _next_collection
    if (started := time.perf_counter()) >= _next_collection:
        gc.collect()
        _next_collection = started + _WORK_PER_COLLECTION * (time.perf_counter() - started)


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
