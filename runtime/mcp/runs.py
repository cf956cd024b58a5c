"""Tools that run the scene."""

import io
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import anyio.lowlevel

from jostle.components import JostleError
from jostle.components.schema.field_types import (
    FLAG,
    NAME,
    Choice,
    FilePath,
    Integer,
    Kind,
    ListOf,
    Maybe,
    Number,
    Schema,
    Vector,
)
from jostle.components.schema.fields import Record, setting
from jostle.components.settings import ENGINE
from jostle.runtime.api.game import Game
from jostle.runtime.mcp.project import Project
from jostle.runtime.mcp.tool import Tool
from jostle.runtime.replay.recording import SEED
from jostle.runtime.scenes.tables import Table
from jostle.systems.base.files import write_atomically
from jostle.systems.features import DEBUG_VIEWS

_STEPS = Integer(0, 1_000_000)
_INPUT_DOC = (
    'Key presses and mouse moves, such as [{"step": 10, "press": "space"}, {"step": 12, "release": "space"}, '
    '{"step": 20, "mouse": [640, 360]}]. Steps count from 1.'
)


class _Event(Kind):
    """The game checks it, because it may name one of the scene's actions."""

    def schema(self) -> Schema:
        return {"type": "object"}


class Run(Record):
    steps: int = setting(_STEPS, "How many fixed steps to run; there are 60 to a second by default.", default=600)
    engine: str | None = setting(Maybe(ENGINE), "In place of the scene's own.", default=None)
    seed: int = setting(SEED, "For math.random.", default=0)
    input: tuple[Any, ...] = setting(ListOf(_Event()), _INPUT_DOC, default=())
    time_limit: float = setting(Number(0, 3600), "Real seconds, after which it stops with a warning.", default=30.0)


class Simulate(Run):
    all_contacts: bool = setting(FLAG, "Lists every contact, not only those of registered objects.", default=False)
    ids: tuple[str, ...] | None = setting(Maybe(ListOf(NAME)), "Reports only on these objects.", default=None)


class Screenshot(Run):
    steps: int = setting(_STEPS, "How many fixed steps to run first.", default=1)
    debug: tuple[str, ...] = setting(ListOf(Choice(*DEBUG_VIEWS)), "Debug views to draw.", default=())
    size: tuple[int, int] = setting(Vector(Integer(16, 4096), "xy"), "Pixels.", default=(960, 540))
    path: str | None = setting(
        Maybe(FilePath(".png")), "Also saves it, as a new file in the game's folder.", default=None
    )


async def physics_run_simulation(project: Project, arguments: Simulate) -> Table:
    """Runs the saved scene from its start, with its scripts and without a window, and gives the run report: each
    object's final world pose and velocity, contacts, log (what scripts printed), warnings and script_errors. A script
    error ends only its callback, so read script_errors first when a contact is recorded but nothing moved.
    The run changes no file."""
    with _started(project, arguments, arguments.all_contacts) as game:
        at_start = set(game.poses()[0])
        await _advance(game, arguments)
        report = game.report()
        if arguments.ids is not None:
            wanted = set(arguments.ids)
            at_start.update(id for contact in report["contacts"] for id in (contact["a"], contact["b"]))
            for id in sorted(wanted - at_start):
                game.object(id)
            report["objects"] = {id: entry for id, entry in report["objects"].items() if id in wanted}
            report["contacts"] = [entry for entry in report["contacts"] if wanted & {entry["a"], entry["b"]}]
        return report


async def scenes_screenshot(project: Project, arguments: Screenshot) -> Table:
    """Runs the saved scene for some steps and gives a picture of it, through its own camera or one that shows all."""
    from jostle.runtime.window.capture import OffscreenRenderer

    path = project.writable(arguments.path) if arguments.path else None
    # It could be one of the game's textures.
    if path and path.exists():
        raise JostleError(f'path: "{arguments.path}" exists, and a screenshot never overwrites. Pick another name.')
    png = io.BytesIO()
    with _started(project, arguments) as game, OffscreenRenderer(game, arguments.debug, arguments.size) as offscreen:
        await _advance(game, arguments, offscreen.observe)
        offscreen.image().save(png, "PNG")
        report = game.report()
    if path:
        write_atomically(path, png.getvalue())
    return {"png": png.getvalue(), **{key: report[key] for key in ("engine", "steps", "warnings", "script_errors")}}


@contextmanager
def _started(project: Project, run: Run, all_contacts: bool = False) -> Iterator[Game]:
    with Game.load(project.path, engine=run.engine, seed=run.seed, all_contacts=all_contacts, keep_saves=False) as game:
        game.input.feed_tables(run.input, "input")
        yield game


async def _advance(game: Game, run: Run, after_step: Callable[[], None] = lambda: None) -> None:
    deadline = time.monotonic() + run.time_limit
    while game.steps < run.steps and not game.finished:
        if time.monotonic() >= deadline:
            game.journal.warn(f"The run stopped after {game.steps} of {run.steps} steps. Raise time_limit for more.")
            break
        game.step()
        after_step()
        # The client may cancel the call, or ping.
        await anyio.lowlevel.checkpoint()


TOOLS = (Tool(physics_run_simulation, Simulate), Tool(scenes_screenshot, Screenshot, writes=True))
