"""Gives jobs to a process of their own, so that a crash or a hang loses only one run."""

import os
import pickle
import queue
import re
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, Any

from jostle.runtime.playtest.jobs import Finding, Inputs, Job, Outcome

STEP_PATIENCE, LOAD_PATIENCE = 60.0, 300.0
"""Seconds. The first use of soft bodies compiles them, which is slow when every core does so at once."""


class WorkerProcess:
    """It starts with the first job, and again after each crash."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def do(self, job: Job) -> Outcome:
        process, step, inputs = self._process or self._start(), 0, Inputs()
        assert process.stdin is not None
        with suppress(OSError):
            pickle.dump(job, process.stdin)
            process.stdin.flush()
        while True:
            try:
                reply = self._replies.get(timeout=STEP_PATIENCE if step > 1 else LOAD_PATIENCE)
            except queue.Empty:
                kind, message = "hang", "The game stopped answering."
                break
            if isinstance(reply, Outcome):
                return reply
            if not isinstance(reply, tuple):
                kind, message = "crash", f"The game crashed: {reply or f'its process ended with {process.wait()}'}."
                break
            step, entries = reply
            inputs = inputs if step else []
            inputs += entries
        self.close()
        message += " A game should not be able to cause that, so please report it, with the recording."
        return Outcome([Finding(kind, re.sub("[0-9]+", "", message), message, job.seed, step, inputs)], [])

    def close(self) -> None:
        process, self._process = self._process, None
        if process is not None and process.stdin is not None:
            process.kill()
            process.wait()
            with suppress(OSError):
                process.stdin.close()

    def _start(self) -> subprocess.Popen[bytes]:
        # -P keeps a game's own modules, in the current folder, from hiding the standard ones.
        command = [sys.executable, "-P", "-m", "jostle.runtime.playtest.worker"]
        environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
        self._process = process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
        )
        self._replies = queue.SimpleQueue()
        threading.Thread(target=_pass_on, args=(process.stdout, self._replies), daemon=True).start()
        return process


def _pass_on(stream: IO[bytes], replies: queue.SimpleQueue[Any]) -> None:
    with stream, suppress(EOFError, pickle.UnpicklingError):
        while True:
            replies.put(pickle.load(stream))
    replies.put(None)
