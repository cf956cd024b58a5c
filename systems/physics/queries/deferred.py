"""Casts that wait for the next physics step."""

from collections.abc import Callable

import esper

from jostle.components.schema.field_types import RunawayError
from jostle.systems.physics.queries.results import Hit

_MOST_QUEUED = 100_000
Cast = Callable[[], list[Hit]]
Delivery = Callable[[list[Hit]], None]


class DeferredCasts(esper.Processor):
    def __init__(self) -> None:
        self.queued: list[tuple[Cast, Delivery]] = []
        self.computed: list[tuple[list[Hit], Delivery]] = []

    def queue(self, cast: Cast, deliver: Delivery) -> None:
        if len(self.queued) >= _MOST_QUEUED:
            raise RunawayError(f"More than {_MOST_QUEUED:,} casts are waiting for one step. Queue fewer.")
        self.queued.append((cast, deliver))

    def process(self, dt: float) -> None:
        """Computes them all, so that no callback can change what another is told."""
        queued = self.queued.copy()
        self.queued.clear()
        self.computed += [(cast(), deliver) for cast, deliver in queued]

    def deliver(self, dt: float) -> None:
        computed = self.computed.copy()
        self.computed.clear()
        for hits, deliver in computed:
            deliver(hits)
