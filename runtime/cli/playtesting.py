"""What `jostle playtest` does."""

import argparse
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import track

from jostle.components import JostleError
from jostle.components.schema.catalog import Catalog
from jostle.runtime.api.echo import say
from jostle.runtime.cli.terminal import interrupt, on_stop_signals
from jostle.runtime.playtest.jobs import Job, Outcome
from jostle.runtime.playtest.pool import Pool, local_pool
from jostle.runtime.playtest.session import playtest
from jostle.runtime.scenes.checking import counted
from jostle.runtime.scenes.manager import dry_run
from jostle.runtime.scenes.scene import Scene, load_scene, locate_scene
from jostle.systems.base.files import check_writable
from jostle.systems.base.libraries import import_problem

_FOUND = 1
_MOST_WARNINGS = 20


@on_stop_signals(interrupt)
def run_playtest(options: argparse.Namespace) -> int:
    scene = load_scene(*locate_scene(options.path), Catalog())
    dry_run(scene, engine=options.engine)
    existed = options.out.exists()
    check_writable(options.out / "recording.json")
    if not existed:
        options.out.rmdir()
    path = str(scene.folder.root / scene.file)
    jobs = [Job(path, options.engine, seed, options.steps) for seed in range(options.runs)]
    with _pool(options, scene) as pool:
        report = playtest(jobs, pool, options.out, _track)
    if options.json:
        print(json.dumps(report), flush=True)
    else:
        say(_summary(report, options.path))
    return _FOUND if report["findings"] else 0


def _pool(options: argparse.Namespace, scene: Scene) -> AbstractContextManager[Pool]:
    if options.cluster is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return local_pool(min(options.jobs or cores, options.runs))
    if options.jobs:
        raise JostleError("--jobs counts this machine's processes, so it cannot go with --cluster. Drop one.")
    try:
        from jostle.runtime.playtest.cluster import cluster_pool
    except ImportError as error:
        raise JostleError(import_problem("Dask", "cluster", error)) from None
    return cluster_pool(options.cluster, scene.folder.root / scene.file)


def _track(outcomes: Iterator[tuple[int, Outcome]], title: str, total: int) -> Iterable[tuple[int, Outcome]]:
    return track(outcomes, title, total, console=Console(stderr=True))


def _summary(report: dict[str, Any], path: Path) -> str:
    lines = [f"warning: {warning}" for warning in report["warnings"][:_MOST_WARNINGS]]
    if more := len(report["warnings"]) - len(lines):
        lines.append(f"There are {more} more warnings, which --json lists.")
    for finding in report["findings"]:
        lines += (
            f"{finding['kind']}: {finding['message']}",
            f"  In {counted(finding['runs'], 'run')}. See it at step {finding['step']} of: "
            f"jostle run {_quoted(path)} --replay {_quoted(finding['recording'])}",
        )
    return "\n".join([*lines, f"{counted(report['runs'], 'run')}, {counted(len(report['findings']), 'finding')}."])


def _quoted(path: object) -> str:
    return f'"{path}"' if " " in str(path) else str(path)
