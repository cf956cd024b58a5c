"""Tells which of a game's files have been saved."""

import threading
from pathlib import Path

from jostle.systems.base.files import GameFolder

_QUIET_MS = 50
"""An editor saves in several writes, so a change counts once the folder has been quiet for this long."""
_Stamp = tuple[int, int, int] | None


class Watcher:
    """A thread waits for changes in the folders of the files that the game uses, so a frame costs no file access."""

    def __init__(self, folder: GameFolder) -> None:
        self._folder = folder
        self._stamps = {path: _stamp(path) for path in folder.used}
        self._folders: set[Path] = set()
        self._dirty, self._stop = threading.Event(), threading.Event()
        self._threads: list[threading.Thread] = []
        # The first look starts the thread.
        self._dirty.set()

    def changed(self) -> list[str]:
        """Paths within the game's folder, each once for each save."""
        saved = []
        if self._dirty.is_set():
            self._dirty.clear()
            for path, old in self._stamps.items():
                if (new := _stamp(path)) != old:
                    self._stamps[path] = new
                    saved.append(path.relative_to(self._folder.root).as_posix())
            self.follow()
        elif len(self._stamps) != len(self._folder.used):
            self.follow()
        return sorted(saved)

    def close(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def follow(self) -> None:
        """Takes note of the files that the game has begun to use."""
        self._stamps |= {path: _stamp(path) for path in self._folder.used - self._stamps.keys()}
        # A file may be named before its folder is made.
        places = {path.parent for path in self._stamps}
        folders = {next(filter(Path.is_dir, (place, *place.parents))) for place in places}
        if folders != self._folders:
            self._stop.set()
            self._folders, self._stop = folders, threading.Event()
            thread = threading.Thread(target=self._wait, args=(sorted(folders), self._stop), daemon=True)
            self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
            thread.start()

    def _wait(self, folders: list[Path], stop: threading.Event) -> None:
        try:
            # Here, no frame waits for it.
            import watchfiles

            batches = watchfiles.watch(
                *folders,
                watch_filter=None,
                step=_QUIET_MS,
                stop_event=stop,
                rust_timeout=2 * _QUIET_MS,
                yield_on_timeout=True,
                recursive=False,
            )
            # The first look also finds what was saved before the watch began.
            for number, changes in enumerate(batches):
                if changes or number == 0:
                    self._dirty.set()
        except (ImportError, OSError, RuntimeError):
            # The system has no watches left, or a folder went away.
            while not stop.wait(0.5):
                self._dirty.set()


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
