"""What `jostle run` and `jostle demo` do."""

import argparse
import json
import os
import signal
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from jostle.components import JostleError
from jostle.components.notation import json_notation
from jostle.components.schema.field_types import show
from jostle.runtime.api.echo import echo, say
from jostle.runtime.api.game import Game
from jostle.runtime.cli.terminal import interrupt, on_stop_signals
from jostle.runtime.replay.recording import Recording
from jostle.runtime.scenes.documents import parse
from jostle.systems.base.files import check_writable, read_text
from jostle.systems.base.journal import Journal
from jostle.systems.features import DEBUG_VIEWS
from jostle.systems.rendering.extensions import read_views

SCRIPT_FAILED, BAD_INPUT = 1, 2
_HEADLESS_STEPS = 600


@on_stop_signals(interrupt)
def play(path: Path, options: argparse.Namespace) -> int:
    check_options(options)
    replay = Recording.load(options.replay) if options.replay else None
    presses = _read_input(options.input) if options.input else []
    options.headless = options.headless or not _has_display()
    journal = Journal(history=1_000_000 if options.json else 10_000)
    if not options.json:
        echo(journal)
    # In a window the seed is the time, which also makes the scripts' os.time() true.
    seed = options.seed if options.seed is not None else 0 if options.headless else int(time.time())
    settings = {"engine": options.engine, "seed": seed, "all_contacts": options.all_contacts}
    with (
        Game.load(path, **settings, journal=journal, record=bool(options.record), replay=replay) as game,
        _recording_sound(game, options.audio),
    ):
        game.input.feed_tables(presses, str(options.input))
        if replay and options.steps is None:
            options.steps = len(replay.hashes)
        return play_loaded(game, options)


def play_loaded(game: Game, options: argparse.Namespace, report_to: TextIO | None = None) -> int:
    debug, steps = tuple(read_views(options.debug, DEBUG_VIEWS)), options.steps
    windowed = not options.headless and _has_display()
    try:
        if windowed:
            from jostle.runtime.window.loop import run_window

            run_window(game, steps=steps, debug=debug, screenshot=options.screenshot, video=options.video)
        else:
            _run_headless(game, _HEADLESS_STEPS if steps is None else steps, debug, options)
    finally:
        # A recording is most wanted from a run that had to be ended from outside.
        if options.record:
            with on_stop_signals(signal.SIG_IGN):
                game.save_recording(options.record)
    game.simulation.scripts.finish_advice()
    if options.json:
        print(json.dumps(game.report()), file=report_to, flush=True)
    elif not windowed:
        say(_summary(game))
    if game.diverged_at is not None:
        say(
            f"The replay diverged at step {game.diverged_at}. The scene, a script or the engine "
            "differs from when it was recorded, or a file was saved and reloaded during the recording.",
            sys.stderr,
        )
    return SCRIPT_FAILED if game.journal.errors or game.diverged_at is not None else 0


@contextmanager
def _recording_sound(game: Game, file: Path | None) -> Iterator[None]:
    if file is None:
        yield
        return
    from jostle.systems.features.audio.mixer import WavRecorder

    recorder = WavRecorder(file, game.journal)
    try:
        with game.sounding_on(recorder):
            yield
    finally:
        with on_stop_signals(signal.SIG_IGN):
            recorder.save()


def check_options(options: argparse.Namespace) -> None:
    read_views(options.debug, DEBUG_VIEWS)
    for flag, suffix in (("screenshot", ".png"), ("video", ".gif"), ("audio", ".wav")):
        file = getattr(options, flag)
        if file is not None and file.suffix.lower() != suffix:
            raise JostleError(f'--{flag} writes a {suffix} file, but got "{file}". End the name with {suffix}.')
    if options.record and os.path.exists(options.record):
        try:
            Recording.load(options.record)
        except JostleError:
            raise JostleError(
                f'--record would overwrite "{options.record}", which is not a recording. Name another file.'
            ) from None
    for flag in ("input", "seed", "record") if options.replay else ():
        if getattr(options, flag) is not None:
            raise JostleError(f"--replay repeats a recording as it is, so it cannot go with --{flag}. Drop one.")
    for file in filter(None, (options.record, options.screenshot, options.video, options.audio)):
        check_writable(file)


@json_notation()
def _read_input(file: Path) -> list[object]:
    entries = parse(read_text(file, str(file)), str(file), language="JSON")
    if not isinstance(entries, list):
        raise JostleError(f'{file}: got {show(entries)}, but needs a list such as [{{"step": 10, "press": "space"}}].')
    return entries


def _has_display() -> bool:
    from jostle.systems.rendering.context import display_available

    if display_available():
        return True
    say("There is no display, so the scene runs headless.", sys.stderr)
    return False


def _run_headless(game: Game, steps: int, debug: tuple[str, ...], options: argparse.Namespace) -> None:
    if not (options.screenshot or options.video):
        game.step(steps)
        return
    from jostle.runtime.window.capture import OffscreenRenderer, VideoWriter, save_png, video_size

    offscreen = OffscreenRenderer(game, debug)
    try:
        video = VideoWriter(options.video, game.physics.rate) if options.video else None
        for _ in _with_progress(steps) if video else range(steps):
            if game.finished:
                break
            game.step()
            offscreen.observe()
            if video and video.wants(game.steps):
                video.add(offscreen.image(video_size(game.input.screen)))
        if video:
            video.finish()
        if options.screenshot:
            save_png(offscreen.image(), options.screenshot)
    finally:
        offscreen.close()


def _with_progress(steps: int) -> Iterable[int]:
    from rich.console import Console
    from rich.progress import track

    return track(range(steps), "Filming", console=Console(stderr=True))


def _summary(game: Game) -> str:
    from jostle.runtime.scenes.checking import counted

    world, journal = game.simulation.world, game.journal
    counts = {
        "object": len(world.nodes),
        "contact event": len(journal.contacts),
        "warning": len(journal.warnings),
        "script error": len(journal.errors),
    }
    listed = ", ".join(counted(count, noun) for noun, count in counts.items())
    return (
        f"{game.simulation.scene.name}: {counted(game.steps, 'step')} ({game.time:.4g} s) on {game.engine}.\n"
        f"{listed}. State hash {game.state_hash()}."
    )
