"""The first code that an exported game runs, as `jostle_start`. With it, a crash leaves a log and says where.

It imports Jostle last, because that import can itself fail on a stranger's machine.
"""

import ctypes
import faulthandler
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, TextIO, cast

import platformdirs

CRASHED = 3
_KEPT_LOGS = 10
_WATCHER = "import sys; from jostle_start import watch; watch(*sys.argv[1:])"


class _Tee:
    """Standard error, copied to the log. A program without a console has none."""

    def __init__(self, stream: TextIO | None, log: TextIO) -> None:
        self._stream, self._log = stream, log

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream or self._log, name)

    def write(self, text: str) -> int:
        with suppress(OSError, ValueError):
            self._log.write(text)
        return self._stream.write(text) if self._stream else len(text)


def main() -> None:
    data = Path(__file__).resolve().parent.parent
    build = json.loads((data / "build.json").read_bytes())
    name, arguments, console = build["name"], sys.argv[1:], sys.stderr
    with_dialog = not {"--headless", "--json"} & set(arguments)
    log = _open_log(build["id"])
    print(f"{name} ({build['id']}), Jostle {build['jostle']}, Python {sys.version} on {sys.platform}", file=log)
    heading = log.tell()
    sys.stderr = cast(TextIO, _Tee(console, log))
    faulthandler.enable(log)
    watcher = _start_watcher(name, log.name, with_dialog)
    os.environ.setdefault("NUMBA_CACHE_DIR", str(platformdirs.user_cache_path("jostle", appauthor=False) / "numba"))
    if sys.platform == "win32":
        # Otherwise the task bar shows the window as Python's, with Python's icon.
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID(re.sub(r"\s", "-", build["id"])[:128])
    status, cause = CRASHED, None
    try:
        launch = import_module("jostle.runtime.cli.launcher").launch
        status = launch(name, data / "game" / build["entry"], data / "icon.png", arguments)
    except (SystemExit, KeyboardInterrupt):
        raise
    except BaseException as error:
        # A panic in Rapier is no Exception.
        with suppress(OSError):
            traceback.print_exc(file=log)
        cause = f"{type(error).__name__}: {error}".removeprefix("JostleError: ")[:600]
    finally:
        sys.stderr = console
        faulthandler.disable()
        if watcher:
            watcher.communicate(b"ended")
        with suppress(OSError):
            log.close()
            if os.path.getsize(log.name) <= heading:
                os.remove(log.name)
    if cause:
        _report(name, cause, log.name, with_dialog)
    sys.exit(status)


def watch(name: str, log: str, with_dialog: str) -> None:
    """In a process of its own, since a fault in native code leaves the game's unable to say anything."""
    if not sys.stdin.buffer.read(1):
        _report(name, "It crashed, or was ended from outside.", log, bool(with_dialog))


def _start_watcher(name: str, log: str, with_dialog: bool) -> subprocess.Popen[bytes] | None:
    with suppress(OSError):
        command = [sys.executable, "-B", "-c", _WATCHER, name, log, "yes" * with_dialog]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True)
    return None


def _open_log(id: str) -> TextIO:
    """Beside the saves, or else among temporary files."""
    stem = re.sub(r"[^\w-]", "_", id, flags=re.ASCII)[:40]
    name = f"{stem}-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log"
    home = Path(os.environ.get("JOSTLE_DATA") or platformdirs.user_data_dir("jostle", appauthor=False), "logs")
    for place in (lambda: home, tempfile.gettempdir):
        with suppress(OSError):
            (folder := Path(place()).absolute()).mkdir(parents=True, exist_ok=True)
            for old in sorted(folder.glob(f"{stem}-{'[0-9]' * 8}-*.log"))[:-_KEPT_LOGS]:
                with suppress(OSError):
                    old.unlink()
            return open(folder / name, "a", buffering=1, encoding="utf-8", errors="backslashreplace")
    return open(os.devnull, "w", encoding="utf-8")


def _report(name: str, cause: str, log: str, with_dialog: bool) -> None:
    text = f"{name} has stopped. {cause}\n\nThe details are in this log, which the game's author can use:\n{log}"
    with suppress(OSError):
        if sys.stderr:
            print(text, file=sys.stderr, flush=True)
    if not with_dialog:
        return
    if sys.platform == "win32":
        error_icon, in_front = 0x10, 0x10000
        ctypes.windll.user32.MessageBoxW(None, text, name, error_icon | in_front)
        return
    alert = ("-e", "on run given", "-e", "display alert (item 1 of given) message (item 2 of given)", "-e", "end run")
    dialogs = [
        ["osascript", *alert, name, text],
        ["zenity", "--error", "--no-markup", f"--title={name}", f"--text={text}"],
        ["kdialog", "--title", name, "--error", text],
        ["xmessage", "-center", "-title", name, text],
        ["notify-send", "--", name, text],
    ]
    if dialog := next((command for command in dialogs if shutil.which(command[0])), None):
        subprocess.run(dialog, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


if __name__ == "__main__":
    main()
