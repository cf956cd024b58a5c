"""What `jostle bench` does."""

import time
from collections.abc import Sequence

from jostle.components import JostleError
from jostle.components.schema.field_types import Choice, read_within
from jostle.runtime.api.echo import say
from jostle.runtime.api.game import Game
from jostle.runtime.cli.workloads import WORKLOADS, Workload

_WORTH_SHOWING = 0.01


def print_benchmarks(names: Sequence[str], engine: str | None, steps: int | None) -> None:
    chosen = [read_within(Choice(*WORKLOADS), name, "bench") for name in names] or list(WORKLOADS)
    say("Milliseconds a step, by system. A step includes reading every pose.")
    for name in chosen:
        try:
            say(f"\n{name}: {_report(WORKLOADS[name], engine, steps)}")
        except JostleError as error:
            if names:
                raise
            say(f"\n{name}: cannot run. {str(error).splitlines()[0]}")


def _report(workload: Workload, engine: str | None, steps: int | None) -> str:
    steps = steps or workload.steps
    with Game(workload.scene(), engine=engine or workload.engine, keep_saves=False) as game:
        game.step(workload.settle)
        timings = game.simulation.app.schedule.timings = {"poses": 0.0}
        for _ in range(steps):
            game.step()
            started = time.perf_counter()
            game.poses()
            timings["poses"] += time.perf_counter() - started
        if game.journal.errors:
            raise JostleError(str(next(iter(game.journal.errors.values()))))
        heading = f"{workload.description}, on {game.engine}, {steps} steps"
    total = sum(timings.values())
    rows = [row for row in sorted(timings.items(), key=lambda row: -row[1]) if row[1] >= total * _WORTH_SHOWING]
    return "\n".join(
        [heading, *(f"  {name:<14}{1000 * seconds / steps:9.3f}" for name, seconds in [*rows, ("total", total)])]
    )
