"""A short headless run of the files that are shipped, in a process that can import only what the build will hold."""

import json
import os
import subprocess
import sys
import tempfile
import traceback
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from jostle.components import JostleError
from jostle.runtime.api.game import Game
from jostle.runtime.scenes.checking import script_problems
from jostle.runtime.scenes.scene import game_id
from jostle.systems.base import build

STEPS = 120
_SECONDS = 300
"""Enough to compile the soft-body solver on a slow machine."""
_PROGRAM = f"""
import json, sys
entry, result, sys.path[:], absent = json.load(sys.stdin)
sys.modules.update(dict.fromkeys(set(absent) - set(sys.modules)))
from {__name__} import _serve
_serve(entry, result)
"""


@dataclass
class Outcome:
    """What the game turned out to be. For one written in Python, only running it tells."""

    id: str | None
    name: str | None
    icon: str | None
    """A full path."""
    exclude: list[str]
    asked: str
    """The engine as the game names it."""
    engines: list[str]
    """The one that it began on, and the one that it moved to."""
    warnings: list[str]
    errors: list[str]


def try_out(entry: Path, absent_modules: list[str]) -> Outcome:
    """Raises JostleError if it fails. It touches none of the author's saves."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        result = Path(scratch, "outcome.json")
        # The current folder may be the game's, and hold modules that are not shipped.
        path = [os.path.abspath(place) for place in sys.path if os.path.abspath(place) != os.getcwd()]
        try:
            done = subprocess.run(
                [sys.executable, "-B", "-P", "-c", _PROGRAM],
                input=json.dumps([str(entry), str(result), path, absent_modules]),
                env={**os.environ, "JOSTLE_DATA": scratch, "PYTHONIOENCODING": "utf-8"},
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise JostleError(f"It had not finished {STEPS} steps after {_SECONDS} seconds.") from None
        if done.returncode:
            raise JostleError(done.stderr[-4000:].strip() or f"It ended with the status {done.returncode}.")
        if not result.exists():
            raise JostleError(
                f"{entry.name} ended without calling game.run(). Export the script that opens the window."
            )
        outcome = Outcome(**json.loads(result.read_text("utf-8")))
    if outcome.errors:
        raise JostleError("\n".join(outcome.errors))
    return outcome


def observe(game: Game) -> Outcome:
    scene, first, journal = game.simulation.scene, game.engine, game.journal
    problems = script_problems(scene)
    game.step(STEPS)
    return Outcome(
        id=game_id(scene, journal.warn),
        name=scene.name if scene.name != Path(scene.file).stem else scene.window.title,
        icon=scene.window.icon and str(scene.folder.find(scene.window.icon)),
        exclude=list(scene.exclude),
        asked=game.physics.engine,
        engines=list(dict.fromkeys([first, game.engine])),
        warnings=list(journal.warnings),
        errors=problems or [str(error) for error in journal.errors.values()],
    )


def _serve(entry: str, result: str) -> None:
    def run(game: Game, **_: Any) -> None:
        Path(result).write_text(json.dumps(asdict(observe(game))), "utf-8")
        sys.exit()

    build.current = build.Build("")
    Game.run = run  # type: ignore[method-assign, assignment]
    try:
        if entry.lower().endswith(".py"):
            build.run_script(Path(entry), [])
        else:
            with Game.load(entry) as game:
                run(game)
    except JostleError as error:
        sys.exit(str(error))
    except ModuleNotFoundError as error:
        traceback.print_exc(limit=-3)
        sys.exit(f'The build lacks "{error.name}". To have a library shipped, name it in an import line of the game.')
