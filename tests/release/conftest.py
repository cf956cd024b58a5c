"""What release 0.1.0 (commit 0dc0730) offered to users must keep working. These tests touch nothing else.

Each one uses the product and compares what it saw with `frozen/`, which the release itself wrote: with a checkout of
that commit on PYTHONPATH, `JOSTLE_FREEZE=1 pytest tests/release`. Never freeze from later code.
"""

import json
import os
import runpy
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pytest

import jostle
from support import ENGINES

HERE = Path(__file__).parent


def plain(value):
    if isinstance(value, jostle.GameObject):
        return f"<{value.id}>"
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Mapping):
        return {str(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if hasattr(value, "to_table"):
        return plain(value.to_table())
    return float(f"{round(value, 9):.7g}") if isinstance(value, float) else value


def losses(old, new, path):
    """A table may gain keys and a range may widen. All else must be as it was."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            yield from losses(value, new[key], f"{path}/{key}") if key in new else [f"{path}/{key} is gone"]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from losses(*pair, f"{path}/{index}")
    elif {type(old), type(new)} <= {int, float}:
        wider = new < old if path.endswith("/minimum") else path.endswith("/maximum") and new > old
        if not wider and new != pytest.approx(old, rel=1e-4, abs=1e-7 if "scene_keys" in path else 1e-3):
            yield f"{path} was {old}, and is {new}"
    elif type(old) is not type(new) or old != new:
        yield f"{path} was {old!r}, and is {new!r}"


@pytest.fixture
def freezing():
    return bool(os.environ.get("JOSTLE_FREEZE"))


@pytest.fixture
def as_released(request, freezing):
    """Checks a table against the one that the release gave in the same test."""
    file = HERE / "frozen" / f"{request.node.originalname.removeprefix('test_')}.json"

    def check(seen):
        seen = plain(seen)
        if freezing:
            lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in sorted(seen.items()))
            file.write_text("{\n" + ",\n".join(lines) + "\n}\n")
        lost = list(losses(json.loads(file.read_text()), seen, file.stem))
        assert not lost, "\n".join(lost)

    return check


@pytest.fixture
def folder(tmp_path):
    """A copy of the game in `game/`."""
    if "rapier" not in ENGINES:
        pytest.skip("The frozen values are Rapier's.")
    return shutil.copytree(HERE / "game", tmp_path / "game").resolve()


@pytest.fixture
def opengl(tmp_path):
    try:
        with jostle.Game({"window": {"size": [16, 16]}}) as game:
            game.screenshot(tmp_path / "probe.png")
    except jostle.JostleError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


@pytest.fixture
def command(monkeypatch, capsys):
    """`python -m jostle` in this process. Gives the exit status and the standard output."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["jostle", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            runpy.run_module("jostle", run_name="__main__")
        return stop.value.code or 0, capsys.readouterr().out

    return run


@pytest.fixture
def frozen():
    return lambda name: json.loads((HERE / "frozen" / f"{name}.json").read_text())


@pytest.fixture
def schema_facts():
    """Flattens a JSON Schema to the default, the range and the choices of each key, by its path."""

    def flatten(schema, path="", facts=None, root=None, inside=()):
        facts, root = {} if facts is None else facts, root or schema
        if (link := schema.get("$ref")) and link not in inside:
            _, group, name = link.split("/")
            flatten(root[group][name], path, facts, root, (*inside, link))
        own = facts.setdefault(path, {})
        own |= {key: schema[key] for key in ("default", "minimum", "maximum") if key in schema and key not in own}
        if words := [word for word in schema.get("enum", schema.get("examples", ())) if word is not None]:
            own.setdefault("choices", {}).update(dict.fromkeys(words, True))
        for option in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
            kind = option.get("properties", {}).get("type", {}).get("enum") if path.endswith("shape") else None
            for label in [f"({word})" for word in kind] if kind else [""]:
                flatten(option, path + label, facts, root, inside)
        parts = {name: part for name, part in schema.get("properties", {}).items() if name not in ("x", "y", "z", "w")}
        for name, part in {**parts, "[]": schema.get("items"), "*": schema.get("additionalProperties")}.items():
            if isinstance(part, dict):
                flatten(part, f"{path}.{name}".lstrip("."), facts, root, inside)
        return facts

    return flatten
