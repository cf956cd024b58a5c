"""Whether this process is an exported game, which has a player and no author."""

import os
import runpy
import sys
from pathlib import Path
from typing import NamedTuple


class Build(NamedTuple):
    name: str
    icon: Path | None = None


current: Build | None = None
"""The launcher sets it before the game loads."""


def run_script(script: Path, arguments: list[str]) -> None:
    """Runs a game that is written in Python as `python NAME.py` would, from the script's own folder."""
    os.chdir(script.parent)
    sys.path.insert(0, str(script.parent))
    sys.argv = [str(script), *arguments]
    runpy.run_path(str(script), run_name="__main__")
