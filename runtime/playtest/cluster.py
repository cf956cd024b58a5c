"""Runs jobs on a Dask cluster, whose workers have Jostle but not the game."""

import pkgutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from distributed import Client, KilledWorker, as_completed

from jostle.components import JostleError
from jostle.components.limits import MAX_CLUSTER_BYTES
from jostle.runtime.export.project import find_project
from jostle.runtime.playtest.isolation import WorkerProcess
from jostle.runtime.playtest.jobs import Finding, Job, Outcome
from jostle.runtime.playtest.pool import Pool
from jostle.runtime.replay import release
from jostle.runtime.scenes.scene import PACKAGE

_CONNECT_SECONDS = 10


@contextmanager
def cluster_pool(address: str, scene: Path) -> Iterator[Pool]:
    project = find_project(scene)
    root = project.root
    # The workers' own Jostle has the demos.
    files = [] if root == PACKAGE else project.files
    if (size := sum((root / file).stat().st_size for file in files)) > MAX_CLUSTER_BYTES:
        raise JostleError(
            f"The game's files are {size >> 20} MB, and a cluster is sent at most {MAX_CLUSTER_BYTES >> 20} MB. "
            "List what the game does not need under `exclude` in main.toml."
        )
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise JostleError(
            f'No Dask scheduler answers at "{address}" ({error}). Start one, and give its address as tcp://HOST:8786.'
        ) from None
    with client:
        _check_workers(client, address)
        contents = client.scatter([[(file, (root / file).read_bytes()) for file in files]], hash=False)[0]

        def run(jobs: list[Job]) -> Iterator[tuple[int, Outcome]]:
            sent = [job._replace(path=Path(job.path).relative_to(root).as_posix()) for job in jobs]
            futures = {client.submit(_do, contents, job, pure=False): index for index, job in enumerate(sent)}
            for future in as_completed(futures, loop=client.loop):
                try:
                    yield futures[future], future.result()
                except KilledWorker:
                    message = "The cluster's workers died while they played this seed. Look at their logs."
                    yield (
                        futures[future],
                        Outcome([Finding("crash", "", message, jobs[futures[future]].seed, 0, [])], []),
                    )

        yield run


def _check_workers(client: Client, address: str) -> None:
    versions = client.run(pkgutil.resolve_name, f"{release.__name__}:VERSION", on_error="return")
    if not versions:
        raise JostleError(f'The cluster at "{address}" has no workers. Start some with: dask worker {address}')
    for worker, version in versions.items():
        if version != release.VERSION:
            has = f"Jostle {version}" if isinstance(version, str) else "no Jostle"
            raise JostleError(
                f"The worker {worker} has {has}, and this is {release.VERSION}. Install the same one there."
            )


def _do(contents: list[tuple[str, bytes]], job: Job) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="jostle-playtest-") as folder, closing(WorkerProcess()) as process:
        for name, data in contents:
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(data)
        return process.do(job._replace(path=str(Path(folder if contents else PACKAGE, job.path))))
