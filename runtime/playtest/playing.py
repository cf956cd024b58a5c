"""Does one job, in the process that holds the game."""

import gc
import statistics
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from jostle.runtime.api.game import Game
from jostle.runtime.playtest.bot import Bot
from jostle.runtime.playtest.faults import FaultDetector
from jostle.runtime.playtest.jobs import Finding, Inputs, Job, Outcome
from jostle.runtime.replay.recording import HASH_LENGTH

Tell = Callable[[int, Inputs], None]
"""Hears each step and its input before it runs, so that a crash in it can be recorded. Step 0 is the loading."""
_SLOW, _TIMES_USUAL, _ALWAYS_SLOW = 0.05, 10, 0.25
"""A step is slow if its processor time, in seconds, passes the first and so many times the usual; or the last."""
_MOST_SLOW_STEPS, _MOST_CONFIRMED = 20, 3
_AFTERMATH = 30
"""Steps that a recording runs on for, to show what came of the fault."""
_SPANS = ((0, 8), (0, 4), (4, 8), (0, 2), (2, 4), (4, 6), (6, 8), (0, 1), (3, 5))
"""Eighths of a run that are tried without, in turn."""


def do(job: Job, tell: Tell) -> Outcome:
    return _explore(job, tell) if job.finding is None else _record(job, job.finding, tell)


def _load(job: Job, tell: Tell, inputs: Inputs, *, record: bool = False) -> Game:
    tell(0, [])
    game = Game.load(job.path, engine=job.engine, seed=job.seed, keep_saves=False, record=record)
    game.input.feed_tables(inputs)
    return game


def _explore(job: Job, tell: Tell) -> Outcome:
    """A game that quits is started again, until the run's steps are used up."""
    bot, left = Bot(job.seed), job.steps
    found: dict[tuple[str, str], Finding] = {}
    warnings: dict[str, None] = {}
    slow: list[tuple[int, Inputs, float]] = []
    for _ in range(10):
        with _load(job, tell, []) as game:
            bot.begin(game)
            detector, inputs, times = FaultDetector(game), Inputs(), deque([0.0], maxlen=31)
            while True:
                for kind, key, message in detector.faults():
                    if (kind, key) not in found:
                        found[kind, key] = Finding(kind, key, message, job.seed, game.steps, list(inputs))
                if game.finished or not left or len(slow) >= _MOST_SLOW_STEPS:
                    break
                inputs += (entries := bot.act())
                tell(game.steps + 1, entries)
                game.input.feed_tables(entries)
                scene, errors, left = game.simulation, len(game.journal.errors), left - 1
                seconds = _timed_step(game)
                # Loading may take its time, and a script that was stopped for being slow is reported as an error.
                if (
                    seconds > _SLOW
                    and game.simulation is scene
                    and len(times) > 1
                    and errors == len(game.journal.errors)
                ):
                    limit = min(max(_SLOW, _TIMES_USUAL * statistics.median(times)), _ALWAYS_SLOW)
                    if seconds > limit:
                        slow.append((game.steps, list(inputs), limit))
                times.append(seconds)
                if game.simulation is not scene:
                    times = deque([0.0], maxlen=31)
            warnings |= game.journal.warnings
            if not (game.finished and left):
                break
            bot.avoid_last_action()
    for step, inputs, limit in slow[:_MOST_CONFIRMED]:
        if finding := _confirm_slow(job, tell, step, inputs, limit):
            found.setdefault(finding.fault, finding)
    return Outcome(list(found.values()), list(warnings))


def _timed_step(game: Game) -> float:
    started = time.thread_time()
    game.step()
    return time.thread_time() - started


def _steps_of(game: Game, count: int, tell: Tell, inputs: Inputs) -> Iterator[None]:
    by_step: dict[int, Inputs] = {}
    for entry in inputs:
        by_step.setdefault(entry["step"], []).append(entry)
    while game.steps < count and not game.finished:
        tell(game.steps + 1, by_step.get(game.steps + 1, []))
        game.step()
        yield


def _confirm_slow(job: Job, tell: Tell, step: int, inputs: Inputs, limit: float) -> Finding | None:
    """A step that is slow a second time is slow because of the game, and not because of the machine."""
    with _load(job, tell, inputs) as game:
        deque(_steps_of(game, step - 1, tell, inputs), 0)
        simulation = game.simulation
        simulation.app.schedule.timings = timings = dict[str, float]()
        # Processor time, or what else the machine is doing would decide which system is blamed.
        simulation.app.schedule.clock, simulation.scripts.profile = time.thread_time, True
        simulation.scripts.take_timings()  # which starts them
        gc.collect()
        if _timed_step(game) <= limit or not timings:
            return None
        scripts = simulation.scripts.take_timings()
        costs = scripts if max(scripts.values(), default=0) > max(timings.values()) / 2 else timings
        culprit = max(costs, key=costs.__getitem__)
        remedy = "Spread the work over several steps. The stats view shows the time."
        message = f"{simulation.scene.file}: a step was unusually slow, mostly in {culprit}. {remedy}"
        return Finding("slow_step", culprit, message, job.seed, step, inputs)


def _record(job: Job, finding: Finding, tell: Tell) -> Outcome:
    if not finding.fatal and finding.kind != "slow_step":
        finding = _shortened(job, finding, tell)
    with _load(job, tell, finding.inputs, record=True) as game:
        deque(_steps_of(game, finding.step - 1 if finding.fatal else finding.step + _AFTERMATH, tell, []), 0)
        recording = game.recording
        if finding.fatal:
            # The last step cannot be run here, so it has no true hash.
            recording.note(finding.step, game.input.waiting(), "0" * HASH_LENGTH)
        return Outcome([finding], [], recording)


def _shortened(job: Job, finding: Finding, tell: Tell) -> Finding:
    """Cuts stretches out of the run for as long as the same fault still comes, and sooner."""
    for eighths in _SPANS:
        start, stop = (1 + finding.step * eighth // 8 for eighth in eighths)
        inputs = _without(finding.inputs, start, stop)
        if stop - start < 10 or inputs == finding.inputs:
            continue
        with _load(job, tell, inputs) as game:
            detector = FaultDetector(game)
            deque(detector.faults(), 0)
            for _ in _steps_of(game, finding.step, tell, []):
                if message := next((text for *fault, text in detector.faults() if tuple(fault) == finding.fault), None):
                    kept = [entry for entry in inputs if entry["step"] <= game.steps]
                    finding = finding._replace(message=message, step=game.steps, inputs=kept)
                    break
    return finding


def _without(inputs: Inputs, start: int, stop: int) -> Inputs:
    """What is held at the end of the stretch, and where the pointer is then, carry over."""
    lasting: dict[str, dict[str, Any]] = {}
    for entry in inputs:
        if start <= entry["step"] < stop and (key := entry.get("press") or entry.get("release") or "mouse" in entry):
            lasting[str(key)] = {**entry, "step": start}
    later = [{**entry, "step": entry["step"] - (stop - start)} for entry in inputs if entry["step"] >= stop]
    return [*(entry for entry in inputs if entry["step"] < start), *lasting.values(), *later]
