"""What `jostle new` does."""

import json
import os
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from jostle.components import JostleError
from jostle.components.schema.field_types import Choice, read_within
from jostle.runtime.scenes.checking import new_id
from jostle.runtime.scenes.scene import PACKAGE
from jostle.runtime.scenes.schema import LUA_ANNOTATIONS, prefab_schema, scene_schema

TEMPLATES = PACKAGE / "assets" / "templates"
_TEMPLATE_ID = b"jostle.starter"
_LUA_SETTINGS = {
    "runtime.version": "Lua 5.4",
    "runtime.builtin": dict.fromkeys(("debug", "io", "os", "package"), "disable"),
    "workspace.library": [".jostle"],
    # Callbacks are lower-case globals, and each script defines its own.
    "diagnostics.disable": ["lowercase-global", "duplicate-set-field"],
}


def write_starter(folder: Path, template: str = "3d") -> None:
    """Writes all of the files or none. The folder may hold others."""
    names = sorted(path.name for path in TEMPLATES.iterdir() if path.is_dir())
    source = TEMPLATES / read_within(Choice(*names), template, "--template")
    files = {path.relative_to(source): path.read_bytes() for path in sorted(source.rglob("*")) if path.is_file()}
    files[Path("main.toml")] = files[Path("main.toml")].replace(_TEMPLATE_ID, new_id(folder).encode())
    if not find_spec("rapier3d"):
        # As on Intel Macs.
        files[Path("main.toml")] = files[Path("main.toml")].replace(b'engine = "rapier"', b'engine = "bullet"')
    files[Path(".jostle/scene.schema.json")] = _json(scene_schema())
    files[Path(".jostle/prefab.schema.json")] = _json(prefab_schema())
    files[Path(".jostle/jostle.lua")] = LUA_ANNOTATIONS.read_bytes()
    files[Path(".luarc.json")] = _json(_LUA_SETTINGS)
    if taken := [name.as_posix() for name in files if os.path.lexists(folder / name)]:
        raise JostleError(f'"{folder}" already has {", ".join(taken)}, so nothing was written. Name a new folder.')
    made: list[Path] = []
    try:
        for name, data in files.items():
            path = folder / name
            for above in reversed(path.parents):
                if not above.is_dir():
                    above.mkdir()
                    made.append(above)
            with path.open("xb") as file:
                made.append(path)
                file.write(data)
    except OSError as error:
        for path in reversed(made):
            with suppress(OSError):
                path.rmdir() if path.is_dir() else path.unlink()
        raise JostleError(
            f'"{error.filename or folder}" cannot be made: {error.strerror}. Name another folder.'
        ) from None


def _json(value: object) -> bytes:
    return (json.dumps(value, indent=1, ensure_ascii=False) + "\n").encode()
