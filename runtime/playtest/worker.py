"""The process that plays. It reads jobs from its standard input, and writes its progress and their outcomes back."""

import os
import pickle
import signal


def serve() -> None:
    # Engines print to the standard output, so replies take a copy of it.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    from jostle.runtime.playtest.playing import do

    def send(message: object) -> None:
        pickle.dump(message, replies)
        replies.flush()

    jobs = os.fdopen(0, "rb")
    while jobs.peek(1):
        job = pickle.load(jobs)
        try:
            send(do(job, lambda step, entries: send((step, entries))))
        except Exception as error:
            send(f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    serve()
