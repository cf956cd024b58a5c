"""What an exported game does when it is started."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jostle.components import JostleError
from jostle.runtime.api.echo import echo
from jostle.runtime.api.game import Game
from jostle.runtime.cli.commands import INTERRUPTED, add_run_options
from jostle.runtime.cli.playing import check_options, play, play_loaded
from jostle.runtime.cli.terminal import interrupt, on_stop_signals, tolerant_output
from jostle.systems.base import build

_FLAGS = ("--headless", "--steps", "--json", "--screenshot")


@tolerant_output()
def launch(name: str, entry: Path, icon: Path, arguments: Sequence[str]) -> int:
    """`entry` is a scene or a Python script. A script is given the arguments that are not the launcher's."""
    parser = argparse.ArgumentParser(prog=name, allow_abbrev=False)
    add_run_options(parser, only=_FLAGS)
    is_script = entry.suffix.lower() == ".py"
    options, others = parser.parse_known_args(arguments) if is_script else (parser.parse_args(arguments), [])
    options.screenshot = options.screenshot and options.screenshot.absolute()
    try:
        check_options(options)
    except JostleError as error:
        parser.error(str(error))
    build.current = build.Build(name, icon)
    try:
        return _play_script(entry, others, options) if is_script else play(entry, options)
    except KeyboardInterrupt:
        return INTERRUPTED


@on_stop_signals(interrupt)
def _play_script(script: Path, arguments: list[str], options: argparse.Namespace) -> int:
    """The flags take effect where the script calls `game.run()`."""
    status, output = 0, sys.stdout

    def run(game: Game, **_: Any) -> None:
        nonlocal status
        if not options.json:
            echo(game.journal)
        status = max(status, play_loaded(game, options, report_to=output))

    Game.run = run  # type: ignore[method-assign, assignment]
    if options.json:
        sys.stdout = sys.stderr
    build.run_script(script, arguments)
    return status
