"""Runs jobs on this machine's cores."""

import queue
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager

from jostle.runtime.playtest.isolation import Player
from jostle.runtime.playtest.jobs import Job, Outcome

Pool = Callable[[list[Job]], Iterator[tuple[int, Outcome]]]
"""Gives each job's index and its outcome, as they finish."""


@contextmanager
def local_pool(size: int) -> Iterator[Pool]:
    players = [Player() for _ in range(size)]
    idle: queue.LifoQueue[Player] = queue.LifoQueue()
    for player in players:
        idle.put(player)

    def do(job: Job) -> Outcome:
        player = idle.get()
        try:
            return player.do(job)
        finally:
            idle.put(player)

    def run(jobs: list[Job]) -> Iterator[tuple[int, Outcome]]:
        futures = {threads.submit(do, job): index for index, job in enumerate(jobs)}
        return ((futures[future], future.result()) for future in as_completed(futures))

    threads = ThreadPoolExecutor(size)
    try:
        yield run
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for player in players:
            player.close()
