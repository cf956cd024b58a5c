"""Declared functions. One declaration gives the Lua function, the Python method, the annotation and the docs' row."""

import inspect
import json
import re
import typing
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from jostle.components import JostleError
from jostle.components.schema.field_types import DATA
from jostle.systems.scripting.marshalling import LuaType, lua_type
from jostle.systems.world.app import App, Feature

F = TypeVar("F", bound=Callable[..., Any])
METHODS, PRIVATE = "gameObject", "host"
"""Two special tables: the methods of objects, and what only Jostle's own Lua modules may call."""
MEMBER = "GameObject."
"""Begins the full name of a method or a property in Python."""
INDEX = "functions.json"
"""Beside a feature's functions.py: the names that it declares, so that it need not be imported until one is used."""


def camel_case(name: str) -> str:
    return re.sub(r"_(.)", lambda letter: letter[1].upper(), name)


class Parameter(NamedTuple):
    name: str
    hint: Any
    type: LuaType
    default: Any
    kind: Any
    """As in `inspect.Parameter`."""


@dataclass(eq=False)
class Function:
    """The fields from `lua` on are the decorator's options."""

    run: Callable[..., Any]
    table: str
    section: str
    lua: str | None = ""
    """Its name in Lua: the function's in camel case by default, or None to leave it out."""
    python: str | None = ""
    """Its name in Python, or None to leave it out."""
    property: bool = False
    """In Python it gets or sets a property, named without get_ or set_."""
    in_lua: str = "$call"
    """Lua to run after the checks. `self` is the object's record, $NAME an argument, and $call calls the function.

    $count is how many arguments were written, nils too.
    """
    query: bool = False
    """It changes nothing and reads no velocity, force or colour, so Lua may keep such writes queued."""
    cached: bool = False
    """It takes only the object, and its result follows from that one's components. Lua keeps it until they change."""
    labels: tuple[str, ...] = ()
    """What Lua's messages call the first arguments. By default the very first has no label, and others their names."""
    python_only: tuple[str, ...] = ()
    """Parameters that Lua does not have."""
    when_destroyed: bool = False
    """It works on a destroyed object too."""
    options: str = ""
    """The annotations' name for the table of keyword-only parameters."""
    signature: str = ""
    """The annotations' list of parameters, where the derived one will not do."""

    def __post_init__(self) -> None:
        name = self.run.__name__
        if self.lua == "":
            self.lua = name if self.table == PRIVATE else camel_case(name)
        if self.python == "":
            self.python = re.sub("^[gs]et_", "", name) if self.property else name

    def names(self) -> list[str]:
        """Such as "gameObject.getMass" and "GameObject.mass". A property's setter has "=" after its name."""
        sets = self.property and self.run.__name__.startswith("set_")
        names = [f"{self.table}.{self.lua}"] if self.lua else []
        return [*names, f"{MEMBER}{self.python}{'=' * sets}"] if self.python and self.table == METHODS else names

    @cached_property
    def parameters(self) -> list[Parameter]:
        hints = typing.get_type_hints(self.run, include_extras=True)
        found = []
        for name, each in inspect.signature(self.run).parameters.items():
            if name not in hints:
                raise JostleError(f"{self.run.__name__}: the parameter {name} has no type. Write {name}: float, say.")
            hint, lua = hints[name], lua_type(hints[name])
            is_resource = isinstance(hint, type) and hint.__module__ != "builtins" and lua.kind is DATA
            if is_resource and each.kind is not each.POSITIONAL_ONLY:
                raise JostleError(
                    f"{self.run.__name__}: a script cannot pass a {hint.__name__}. "
                    f"If {name} is a resource for Jostle to supply, put it first, before a /."
                )
            found.append(Parameter(name, hint, lua, each.default, each.kind))
        return found

    @cached_property
    def arguments(self) -> list[Parameter]:
        """Those that the caller gives."""
        return [each for each in self.parameters if each.kind is not inspect.Parameter.POSITIONAL_ONLY]

    @cached_property
    def result(self) -> LuaType:
        return lua_type(typing.get_type_hints(self.run, include_extras=True).get("return", Any))


@dataclass
class Library:
    """Declares functions of one Lua table, as a decorator. Those of "gameObject" are GameObject's methods too.

    Jostle supplies the parameters before a `/`: the object, or a resource by its type. The types of the others give
    the checks, and keyword-only ones are a table of options in Lua. The docstring is the reference's note.
    """

    table: str = METHODS
    section: str = ""
    """The heading in the reference."""
    functions: list[Function] = field(default_factory=list)
    query: bool = False
    """The default for that option."""

    def __call__(self, run: F) -> F:
        return self.using()(run)

    def using(self, **options: Any) -> Callable[[F], F]:
        """Takes the options of `Function`."""

        def declare(run: F) -> F:
            self.functions.append(Function(run, self.table, self.section, **{"query": self.query, **options}))
            return run

        return declare

    def property(self, run: F) -> F:
        return self.using(property=True)(run)


def declared_in(module: str) -> list[Function]:
    libraries = [each for each in vars(import_module(module)).values() if isinstance(each, Library)]
    return [function for library in libraries for function in library.functions]


def folder_of(feature: Feature) -> Path:
    spec: Any = find_spec(feature.package)
    return Path(spec.submodule_search_locations[0])


def index_of(modules: Iterable[str], features: Iterable[Feature]) -> dict[str, str]:
    """The module that declares each name."""
    index = {name: module for module in modules for function in declared_in(module) for name in function.names()}
    for feature in features:
        if (path := folder_of(feature) / INDEX).exists():
            index |= dict.fromkeys(json.loads(path.read_bytes()), f"{feature.package}.functions")
    return index


def find_in(functions: Iterable[Function], name: str) -> Function | None:
    return next((function for function in functions if name in function.names()), None)


class Functions:
    """All that one scene can call: those of the index, and those of each `Library` that a feature has added."""

    def __init__(self, app: App, index: dict[str, str]) -> None:
        self._libraries, self._index, self._features = app.all(Library), index, app.features

    def added(self) -> list[Function]:
        return [function for library in self._libraries for function in library.functions]

    def names(self) -> list[str]:
        return [*self._index, *(name for function in self.added() for name in function.names())]

    def check(self) -> None:
        """Raises for a mistake in what the features have added, which would otherwise show only on a call."""
        names = self.names()
        for function in self.added():
            _ = function.parameters
            for name in (name for name in function.names() if names.count(name) > 1):
                raise JostleError(f"{name.rstrip('=')} is declared twice. Give the feature's function another name.")

    def import_named(self, source: str) -> None:
        """Imports the features whose functions a script names, so that its first call of one does not stall play."""
        names = set(re.findall(r"(?<![\w.])(?=(\w+\.\w+))", source))
        names.update(f"{METHODS}.{method}" for method in re.findall(r"[.:](\w+)", source))
        words = {name.partition(".")[0] for name in names} | set(re.findall(r"function\s+(\w+)", source))
        modules = {self._index[name] for name in names & self._index.keys()}
        for feature in self._features:
            if (declares := f"{feature.package}.functions" in modules) or words.intersection(feature.lua_names):
                import_module(f"{feature.package}.feature")
            if declares:
                import_module(f"{feature.package}.functions")

    def find(self, name: str) -> Function | None:
        return find_in(declared_in(self._index[name]) if name in self._index else self.added(), name)
