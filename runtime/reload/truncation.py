"""Tells a save that takes something away, as half of a file does, from one that only adds or changes."""

import re
from collections import Counter
from typing import Any

from jostle.runtime.reload.patching import fingerprint, needs_restart
from jostle.runtime.scenes.scene import Scene

_DEFINITION = re.compile(r"\bfunction[ \t]+[\w.:]+|^(?:local[ \t]+)?[\w.]+", re.MULTILINE)


def script_shrinks(old: str, new: str) -> bool:
    """Whether its text or its last line is the old one cut short, or it lacks a function or a top-level statement."""
    old, new = old.rstrip(), new.rstrip()
    last_lines = old.rpartition("\n")[2], new.rpartition("\n")[2]
    cut_short = any(whole != part and whole.startswith(part) for whole, part in ((old, new), last_lines))
    return cut_short or bool(Counter(_DEFINITION.findall(old)) - Counter(_DEFINITION.findall(new)))


def scene_shrinks(old: Scene, new: Scene) -> bool:
    """Whether it lacks an object or a key, or would restart the game."""
    return needs_restart(old, new) or _lacks(fingerprint(old), fingerprint(new))


def _lacks(old: Any, new: Any) -> bool:
    if isinstance(old, dict):
        return not isinstance(new, dict) or any(key not in new or _lacks(old[key], new[key]) for key in old)
    if isinstance(old, list):
        return not isinstance(new, list) or len(new) < len(old) or any(map(_lacks, old, new))
    return False
