"""The order of a step: named phases, and the processors in each."""

import time
from collections.abc import Callable
from typing import Literal, NamedTuple, get_args

from jostle.components import JostleError
from jostle.components.schema.field_types import suggest
from jostle.systems.world.world import World

Phase = Literal[
    "input",
    "timers",
    "animation",
    "update",
    "systems",
    "kinematics",
    "forces",
    "physics",
    "after_physics",
    "contacts",
    "events",
    "callbacks",
    "cast_callbacks",
    "late_update",
    "cleanup",
    "cameras",
]


class _Entry(NamedTuple):
    rank: int
    name: str
    run: Callable[[float], object]
    while_paused: bool


class Schedule:
    def __init__(self, world: World) -> None:
        self._world = world
        self._phases: dict[str, list[_Entry]] = {phase: [] for phase in get_args(Phase)}
        self.timings: dict[str, float] | None = None
        """Give this a dict to have each processor's seconds added to it, by name."""

    def add(self, phase: Phase, run: Callable[[float], object], name: str, rank: int, while_paused: bool) -> None:
        """Within a phase the lowest rank runs first, so the order does not depend on when a feature was installed."""
        if phase not in self._phases:
            raise JostleError(f'There is no phase "{phase}". {suggest(phase, self._phases)}')
        # A new list, because a feature may be installed while the old one is being run.
        entries = [*self._phases[phase], _Entry(rank, name, run, while_paused)]
        self._phases[phase] = sorted(entries, key=lambda entry: entry.rank)

    def run(self, dt: float, paused: bool) -> None:
        timings, touched, deleted = self.timings, self._world.ecs.touched, self._world.ecs.deleted
        for entries in self._phases.values():
            for _, name, run, while_paused in entries:
                if paused and not while_paused:
                    continue
                if touched or deleted:
                    # So that a processor sees what the one before did straight to esper.
                    self._world.sync()
                if timings is None:
                    run(dt)
                else:
                    started = time.perf_counter()
                    run(dt)
                    timings[name] = timings.get(name, 0.0) + time.perf_counter() - started
