"""Keeps a closed pipe, a full disk or a closed terminal from changing a run or losing its files."""

import errno
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO, cast

_READER_LEFT = (errno.EPIPE, errno.EINVAL)
"""Windows reports a closed pipe as EINVAL."""
_HANG_UP = getattr(signal, "SIGHUP", None)
_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


class _TolerantStream:
    """Drops everything from the first write that fails."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._failed = stream, False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Callable[..., object], *arguments: str) -> None:
        try:
            if not self._failed:
                action(*arguments)
        except OSError as error:
            self._failed = True
            # Python flushes what is left as it exits, and would fail again.
            with suppress(OSError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
            if error.errno not in _READER_LEFT:
                print(f"warning: The output cannot be written ({error.strerror}), so it is dropped.", file=sys.stderr)


@contextmanager
def tolerant_output() -> Iterator[None]:
    with ExitStack() as stack:
        # The next file opened would take a closed stream's number, and get what an engine prints.
        while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
            pass
        os.close(descriptor)
        for redirect, stream in ((redirect_stdout, sys.stdout), (redirect_stderr, sys.stderr)):
            tolerant = _TolerantStream(stream or stack.enter_context(open(os.devnull, "w", encoding="utf-8")))
            stack.enter_context(redirect(cast(TextIO, tolerant)))
            stack.callback(tolerant.flush)
        yield


@contextmanager
def on_stop_signals(handler: Any) -> Iterator[None]:
    with ExitStack() as stack:
        for number in _STOPS:
            # What was ignored, as by nohup, stays so. None is a handler that Python could not put back.
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                stack.callback(signal.signal, number, signal.signal(number, handler))
        yield


def interrupt(number: int, _: object) -> None:
    """A handler that unwinds the run as Ctrl-C does."""
    if number == _HANG_UP:
        # A terminal that closes sends it twice: from the kernel and from the shell.
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt
