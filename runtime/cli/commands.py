"""The `jostle` command."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from jostle.components import JostleError
from jostle.components.schema.field_types import Integer, Kind, suggest
from jostle.components.settings import ENGINE
from jostle.runtime.api.echo import say
from jostle.runtime.cli.playing import BAD_INPUT, play
from jostle.runtime.cli.terminal import interrupt, on_stop_signals, tolerant_output
from jostle.runtime.replay.recording import SEED
from jostle.runtime.replay.release import VERSION
from jostle.runtime.scenes.documents import parse
from jostle.runtime.scenes.scene import DEMOS
from jostle.systems.base.libraries import import_problem

INTERRUPTED = 130


@tolerant_output()
def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    if "command" not in options:
        say(f"jostle {VERSION}" if options.version else parser.format_help())
        return 0
    try:
        status: int = options.command(options)
    except JostleError as error:
        say(str(error), sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="jostle", description="Runs, tests and exports 2D and 3D games.", allow_abbrev=False
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def add(name: str, command: Callable[[argparse.Namespace], int], summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(command=command)
        return sub

    demo = add("demo", _demo, "Run a bundled scene.")
    demo.add_argument("name", nargs="?", default="playground", metavar="NAME")
    demo.add_argument("--list", action="store_true", help="list the demos")
    add_run_options(demo)
    run = add("run", lambda options: play(options.path, options), "Run a scene file, or a folder's main.toml.")
    add_run_options(run)
    new = add("new", _new, "Write a playable starter game.")
    new.add_argument("folder", type=Path, metavar="DIR")
    new.add_argument("--template", default="3d", metavar="NAME", help="3d (the default) or 2d")
    check = add("check", _check, "Validate a scene, its files and its Lua syntax.")
    export = add("export", _export, "Make a folder and an archive that run without Python.")
    export.add_argument("path", type=Path, metavar="PATH", help="a game's folder, a scene, a Python script or a demo")
    export.add_argument("--for", dest="systems", metavar="SYSTEM,SYSTEM", help="linux, windows, macos; else this one")
    export.add_argument("--out", type=Path, default=Path("dist"), metavar="DIR", help="where to write (dist)")
    bench = add("bench", _bench, "Time each system on the benchmark scenes.")
    bench.add_argument("names", nargs="*", metavar="NAME", help="the scenes to run; all by default")
    bench.add_argument("--engine", type=_checked(ENGINE), help="run each scene on this engine")
    bench.add_argument("--steps", type=_checked(Integer(1, 1e9), int), metavar="N")
    playtest = add("playtest", _playtest, "Let bots play many seeds, and report what goes wrong.")
    _add_playtest_options(playtest)
    mcp = add("mcp", _mcp, "Serve a scene over MCP on standard input and output.")
    for sub in (run, check, playtest, mcp):
        sub.add_argument("path", type=Path, metavar="PATH", help="a scene file, or a folder with a main.toml")
    return parser


def add_run_options(parser: argparse.ArgumentParser, only: Sequence[str] = ()) -> None:
    """With `only`, the others keep their defaults."""

    def add(flag: str, **details: Any) -> None:
        offered = parser if not only or flag in only else argparse.ArgumentParser()
        option = offered.add_argument(flag, **details)
        parser.set_defaults(**{option.dest: option.default})

    add("--headless", action="store_true", help="run without a window, as fast as it can")
    add("--steps", type=_checked(Integer(0, 1e15), int), metavar="N", help="stop after N steps (600 when headless)")
    add("--engine", type=_checked(ENGINE), metavar="NAME", help="auto, bullet, rapier or pymunk")
    add("--seed", type=_checked(SEED, int), metavar="N", help="for math.random (0 when headless)")
    add("--json", action="store_true", help="print the run report, and nothing else")
    add("--all-contacts", action="store_true", help="report every contact, not only those of registered objects")
    add("--input", type=Path, metavar="FILE", help="a JSON list of key presses and mouse moves")
    add("--record", type=Path, metavar="FILE", help="store the run, so that it can be replayed")
    add("--replay", type=Path, metavar="FILE", help="repeat a recorded run, and name the first step that differs")
    add("--screenshot", type=Path, metavar="FILE.png", help="save the last frame")
    add("--video", type=Path, metavar="FILE.gif", help="save an animation")
    add("--audio", type=Path, metavar="FILE.wav", help="save what the run sounded like")
    add("--debug", default="", metavar="VIEW,VIEW", help="turn on debug views, such as colliders,contacts")


def _add_playtest_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--runs", type=_checked(Integer(1, 1e5), int), default=20, metavar="N", help="play the seeds from 0 (20)")
    add("--steps", type=_checked(Integer(1, 1e6), int), default=1800, metavar="N", help="of each run (1800)")
    add("--engine", type=_checked(ENGINE), metavar="NAME", help="auto, bullet, rapier or pymunk")
    add("--jobs", type=_checked(Integer(1, 1024), int), metavar="N", help="runs at a time (one for each core)")
    add("--cluster", metavar="ADDRESS", help="play on a Dask cluster, such as tcp://HOST:8786")
    add("--out", type=Path, default=Path("playtest"), metavar="DIR", help="for the recordings (playtest)")
    add("--json", action="store_true", help="print the findings as JSON, and nothing else")


def _checked(kind: Kind, convert: Callable[[str], object] = str) -> Callable[[str], object]:
    def read(word: str) -> object:
        try:
            return kind.read(convert(word))
        except JostleError as error:
            raise argparse.ArgumentTypeError(str(error)) from None
        except ValueError:
            raise argparse.ArgumentTypeError(str(kind.refuse(word))) from None

    return read


def demo_files() -> dict[str, Path]:
    return {file.stem: file for file in sorted(DEMOS.glob("*.toml"))}


def _demo(options: argparse.Namespace) -> int:
    demos = demo_files()
    if options.list:
        width = max(map(len, demos))
        for name, file in demos.items():
            say(f"{name:<{width}}  {parse(file.read_text('utf-8'), file.name).get('description', '')}")
        return 0
    if options.name not in demos:
        raise JostleError(f'There is no demo "{options.name}". {suggest(options.name, demos)}')
    return play(demos[options.name], options)


def _check(options: argparse.Namespace) -> int:
    from jostle.runtime.scenes.checking import check

    problems, summary = check(options.path)
    say("\n".join([*problems, summary]), sys.stderr if problems else sys.stdout)
    return BAD_INPUT if problems else 0


def _new(options: argparse.Namespace) -> int:
    from jostle.runtime.cli.starter import write_starter

    write_starter(options.folder, options.template)
    say(f"Made {options.folder}. Play it with:\n  jostle run {options.folder}")
    return 0


@on_stop_signals(interrupt)
def _export(options: argparse.Namespace) -> int:
    try:
        from jostle.runtime.export.exporter import export
        from jostle.runtime.export.targets import read_targets
    except ImportError as error:
        raise JostleError(import_problem("What export needs", "export", error)) from None
    export(options.path, read_targets(options.systems), options.out, say)
    return 0


def _bench(options: argparse.Namespace) -> int:
    from jostle.runtime.cli.bench import print_benchmarks

    print_benchmarks(options.names, options.engine, options.steps)
    return 0


def _playtest(options: argparse.Namespace) -> int:
    from jostle.runtime.cli.playtesting import run_playtest

    return run_playtest(options)


def _mcp(options: argparse.Namespace) -> int:
    try:
        from jostle.runtime.mcp.server import serve
    except ImportError as error:
        raise JostleError(import_problem("The MCP library", "mcp", error)) from None
    serve(options.path)
    return 0
