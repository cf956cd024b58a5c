"""The order of a step: named phases, and the processors in each."""

import time
from collections.abc import Callable, Sized
from typing import Literal, get_args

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
_Entry = tuple[int, str, Callable[[float], object], bool, tuple[Sized, ...]]
"""The rank, then what `add` takes. A plain tuple unpacks faster than a named one."""


class Schedule:
    def __init__(self, world: World) -> None:
        self._world = world
        self._phases: dict[str, list[_Entry]] = {phase: [] for phase in get_args(Phase)}
        self.clock = time.perf_counter
        self.timings: dict[str, float] | None = None
        """Give this a dict to have each processor's seconds added to it, by name."""

    def add(
        self,
        phase: Phase,
        run: Callable[[float], object],
        name: str,
        rank: int,
        while_paused: bool,
        when: tuple[Sized, ...] = (),
    ) -> None:
        """Within a phase the lowest rank runs first, so the order does not depend on when a feature was installed.

        `when` lists the collections that hold a processor's work. While all of them are empty, it is not called.
        """
        if phase not in self._phases:
            raise JostleError(f'There is no phase "{phase}". {suggest(phase, self._phases)}')
        # A new list, because a feature may be installed while the old one is being run.
        entries = [*self._phases[phase], (rank, name, run, while_paused, when)]
        self._phases[phase] = sorted(entries, key=lambda entry: entry[0])

    def run(self, dt: float, paused: bool) -> None:
        timings, touched, deleted = self.timings, self._world.ecs.touched, self._world.ecs.deleted
        for entries in self._phases.values():
            for _, name, run, while_paused, when in entries:
                if paused and not while_paused:
                    continue
                if touched or deleted:
                    # So that a processor sees what the one before did straight to esper.
                    self._world.sync()
                if when and not any(when):
                    continue
                if timings is None:
                    run(dt)
                else:
                    started = self.clock()
                    run(dt)
                    timings[name] = timings.get(name, 0.0) + self.clock() - started
