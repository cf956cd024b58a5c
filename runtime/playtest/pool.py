"""Runs jobs on this machine's cores."""

import queue
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager

from jostle.runtime.playtest.isolation import WorkerProcess
from jostle.runtime.playtest.jobs import Job, Outcome

Pool = Callable[[list[Job]], Iterator[tuple[int, Outcome]]]
"""Gives each job's index and its outcome, as they finish."""


@contextmanager
def local_pool(size: int) -> Iterator[Pool]:
    processes = [WorkerProcess() for _ in range(size)]
    idle: queue.LifoQueue[WorkerProcess] = queue.LifoQueue()
    for process in processes:
        idle.put(process)

    def do(job: Job) -> Outcome:
        process = idle.get()
        try:
            return process.do(job)
        finally:
            idle.put(process)

    def run(jobs: list[Job]) -> Iterator[tuple[int, Outcome]]:
        futures = {threads.submit(do, job): index for index, job in enumerate(jobs)}
        return ((futures[future], future.result()) for future in as_completed(futures))

    threads = ThreadPoolExecutor(size)
    try:
        yield run
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for process in processes:
            process.close()
