"""The state hash: one walk over everything in a world that decides its future, outside Lua."""

import dataclasses
import hashlib
import marshal
import sys
from collections.abc import Collection, Iterator, Mapping
from enum import Enum
from functools import cache
from itertools import islice
from numbers import Number
from types import SimpleNamespace
from typing import Any

import numpy as np

from jostle.components import Component
from jostle.components.schema.fields import Record
from jostle.components.script import scripts_in
from jostle.systems.world.app import App, Stateful
from jostle.systems.world.node import Node
from jostle.systems.world.world import World

_ATOMS = frozenset((type(None), bool, int, float, str, bytes))
_VALUES = (frozenset, Enum, Number, np.generic, np.ndarray, Node)
"""Whether two of these are one object or equal ones makes no difference."""
_SORT_TOKENS = 64
"""How much of a set's member or a table's key is read to sort it. Sets and tables within it give only their size."""


class _Digests:
    """A digest of each object's built-in components. They announce their changes, so only those are read again."""

    def __init__(self, world: World) -> None:
        self._changed = world.watch(*world.catalog.declared)
        self.rows = world.state.column(self, "rows", dtype="S8", fill=b"", state=True)

    def refresh(self) -> None:
        for node in self._changed.drain():
            if node.alive:
                held = [component for _, component in sorted(node.components.items()) if component.is_built_in()]
                # A list of one script means the same as that script.
                held = [part for component in held for part in scripts_in(component) or (component,)]
                self.rows[node.slot] = hashlib.blake2b(encode(held), digest_size=8).digest()


def state_hash(app: App) -> str:
    """What is still at its default is left out, so installing a feature or adding a column changes nothing."""
    world = app.world
    world.sync()
    # Resources come first, because one may bring columns up to date.
    resources = {type(owner).__name__: state for owner in app.all(Stateful) if (state := owner.hashed_state())}
    (app.all(_Digests) or [app.add(_Digests(world))])[0].refresh()
    held = [
        (held_type.__qualname__, [(entity, world.ecs.entities[entity][held_type]) for entity in sorted(holders)])
        for held_type, holders in world.ecs.holders.items()
        if not (issubclass(held_type, Component) and held_type.is_built_in()) and not _is_opaque(held_type)
    ]
    held.sort(key=lambda entry: entry[0])
    settings = world.physics.gravity, world.physics.rate, world.physics.bounce_threshold
    digest = hashlib.sha256(encode((world.time, world.paused, settings, sorted(resources.items()), held)))
    for name, column, fill in sorted(world.state.state_columns(), key=lambda entry: entry[0]):
        rows = column.take(world.listing()[1], axis=0)
        if (rows != fill).any():
            # Adding zero makes -0.0 and 0.0 the same bytes.
            digest.update(name.encode() + (rows + 0.0 if rows.dtype.kind == "f" else rows).tobytes())
    return digest.hexdigest()[:32]


def encode(value: Any) -> bytes:
    # Later versions of marshal write an object differently when it is shared or interned.
    return marshal.dumps(list(_tokens(value, descend=True)), 2)


def _tokens(top: Any, *, descend: bool) -> Iterator[Any]:
    """Flattens a value into numbers and strings. It uses no recursion, since users' data may be deep or circular."""
    stack = [top]
    seen: dict[int, tuple[int, Any]] = {}
    while stack:
        value = stack.pop()
        if type(value) in _ATOMS:
            yield value
        elif isinstance(value, tuple):
            # Members that are atoms, or tuples of them, go out at once. The others leave a gap, and follow.
            flat = list(value)
            for index, member in enumerate(value):
                if type(member) not in _ATOMS:
                    if isinstance(member, tuple) and _ATOMS.issuperset(map(type, member)):
                        flat[index] = tuple(member)
                    else:
                        flat[index] = ...
                        stack.append(member)
            yield tuple(flat)
        elif id(value) in seen:
            yield [seen[id(value)][0]]
        else:
            if not _is_value(value.__class__):
                seen[id(value)] = len(seen), value
            yield type(value).__name__
            stack.append(_contents(value, descend))


@cache
def _is_value(cls: type) -> bool:
    return issubclass(cls, _VALUES)


def _contents(value: Any, descend: bool) -> Any:
    if isinstance(value, Record):
        return tuple(sorted(item for item in vars(value).items() if item[0] != "_owner"))
    if type(value) is list:
        return tuple(value)
    if (names := _compared_fields(value.__class__)) is not None:
        return tuple([getattr(value, name, None) for name in names])
    if isinstance(node := getattr(value, "_node", value), Node):
        return node.id
    if isinstance(value, np.ndarray | np.generic):
        return value.shape, value.tolist() if value.dtype.hasobject else value.tobytes()
    if isinstance(value, Enum | Number | str | range):
        return str(value)
    if isinstance(value, set | frozenset | Mapping):
        # Their order may come from Python's or Lua's salted hashes.
        if not descend:
            return len(value)
        keys = sorted(value, key=None if all(type(key) is str for key in value) else _sort_key)
        return tuple([(key, value[key]) for key in keys] if isinstance(value, Mapping) else keys)
    package = type(value).__module__.partition(".")[0]
    if isinstance(value, list) or (package in sys.stdlib_module_names and isinstance(value, Collection)):
        return tuple(value)
    if not isinstance(value, SimpleNamespace) and (package == "jostle" or package in sys.stdlib_module_names):
        # A system, a function, a file or a thread is no data, and may hold an address.
        return None
    return object.__getstate__(value)


def _sort_key(member: Any) -> bytes:
    return marshal.dumps(list(islice(_tokens(member, descend=False), _SORT_TOKENS)), 2)


@cache
def _compared_fields(cls: type) -> list[str] | None:
    """None but for a dataclass."""
    if not dataclasses.is_dataclass(cls) or _is_opaque(cls):
        return None
    return [field.name for field in dataclasses.fields(cls) if field.compare]


def _is_opaque(cls: type) -> bool:
    """Jostle's own dataclasses with `eq=False` are derived from other state, or their system hashes them."""
    return dataclasses.is_dataclass(cls) and cls.__module__.startswith("jostle.") and "__eq__" not in vars(cls)
