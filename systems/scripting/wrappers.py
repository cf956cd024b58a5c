"""Generates straight-line wrappers for a declared function, so that a call costs what a hand-written one would."""

import inspect
import json
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from string import Template
from types import CodeType
from typing import Any

from jostle.components import Vec3
from jostle.components.schema.field_types import Kind, read_within
from jostle.systems.scripting.functions import METHODS, Function, Parameter, camel_case
from jostle.systems.scripting.marshalling import Caller, result_names
from jostle.systems.world.app import App
from jostle.systems.world.world import World

REQUIRED, SUPPLIED, OPTION = inspect.Parameter.empty, inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.KEYWORD_ONLY
LIBRARY = Path(__file__).parent / "lua"


def resource(app: App, kind: Any) -> Any:
    return app if kind is App else app.world if kind is World else app[kind]


def lua_arguments(function: Function) -> list[Parameter]:
    return [each for each in function.arguments if each.name not in function.python_only]


def spreads(function: Function) -> bool:
    """A function's only argument may be separate numbers. So may a method's first, if no other is required."""
    arguments = lua_arguments(function)
    wide = (function.table == METHODS or len(arguments) == 1) and any(each.type.width > 1 for each in arguments[:1])
    return wide and all(each.default is not REQUIRED for each in arguments[1:])


def lua_files(function: Function) -> dict[str, Path]:
    """The modules of its own folder that its `in_lua` uses, by the name that Lua's `require` takes."""
    folder = Path(function.run.__code__.co_filename).parent
    used = (folder / f"{name}.lua" for name in _modules_in(function.in_lua))
    return {f"{folder.name}.{path.stem}": path for path in used if path.exists() and not _in_library(path.stem)}


@cache
def lua_source(function: Function) -> str:
    """A chunk that takes the binding, and gives the function."""
    body = _lua_body(function)
    modules = {name: name for name in _modules_in(body) if _in_library(name)}
    modules |= {"args": "arguments", **{path.stem: name for name, path in lua_files(function).items()}}
    needs = "".join(f'local {local} = require "{name}"\n' for local, name in modules.items())
    call = "query" if function.query else "call"
    return f'{needs}local binding, call, NONE = ..., require("guards").{call}, {{}}\n{body}'


def _modules_in(code: str) -> list[str]:
    """Each name before a dot, outside strings."""
    return re.findall(r"(\w+)\.\w", re.sub(r'".*?"', "", code))


@cache
def _in_library(name: str) -> bool:
    return name in ("host", "settings") or (LIBRARY / f"{name}.lua").exists()


def _label(function: Function, each: Parameter) -> str:
    name = function.lua if function.table == METHODS else f"{function.table}.{function.lua}"
    place = function.arguments.index(each) if each in function.arguments else 0
    label = [*function.labels, *[camel_case(each.name) * (place > 0)] * (place + 1)][place]
    return f"{name}'s {label}" if label else str(name)


def _locals(each: Parameter) -> list[str]:
    return [f"{each.name}_{index}" for index in range(each.type.width)]


def _crossing(function: Function) -> list[Parameter]:
    """What Lua passes to the binding. A callback goes first, where `call_with_ticket` puts it."""
    supplied = [each for each in function.parameters if each.kind is SUPPLIED and _is_sent(each)]
    return sorted([*supplied, *lua_arguments(function)], key=lambda each: each.type.annotation != "function")


def _is_sent(supplied: Parameter) -> bool:
    return supplied.type.annotation == "Target" or supplied.hint is Caller


@cache
def _lua_body(function: Function) -> str:
    arguments, spread, result = lua_arguments(function), spreads(function), function.result
    name = json.dumps(function.lua if function.table == METHODS else f"{function.table}.{function.lua}")
    options = [camel_case(each.name) for each in arguments if each.kind is OPTION]
    given = [local for each in arguments if each.kind is not OPTION for local in _locals(each)[: None if spread else 1]]
    head = ["self"] * (function.table == METHODS) + given + ["options"] * bool(options)
    lines = [f"return function({', '.join(head)})"]
    if "$count" in function.in_lua:
        lines = ["return function(...)", f"local {', '.join(head)} = ..."]
    if spread and (rest := head[1 + arguments[0].type.width :]):
        lines.append(
            f'if type({given[0]}) == "table" then {", ".join(rest)} = {", ".join(head[2 : 2 + len(rest)])} end'
        )
    for each in arguments:
        # After the others, since a vector written as numbers spills into the options' place.
        if options and camel_case(each.name) == options[0]:
            lines.append(f'options = options == nil and NONE or args.options({name}, options, "{" ".join(options)}")')
        lines += _lua_check(function, each, name, declared=spread and each.kind is not OPTION)
    values = {each.name: ", ".join(_locals(each)) for each in arguments}
    sent = [
        values.get(each.name) or (each.type.check if each.hint is Caller else "self.entity")
        for each in _crossing(function)
    ]
    call = f"call({', '.join(['binding', *sent])})"
    if function.cached:
        call = "objects.recall(self, binding)"
    if any(each.type.annotation == "function" for each in arguments):
        call = f"timers.call_with_ticket({', '.join([sent[0], 'binding', *sent[1:]])})"
    results = ", ".join(f"r{index}" for index in range(result.width))
    call = f"local {results} = {call}" if results else call
    lines.append(Template(function.in_lua).substitute(values, call=call, count='select("#", ...)'))
    if results and "$call" in function.in_lua:
        lines += ["if r0 == nil then return nil end"] * result.optional
        lines.append(f"return {result.make.replace('$value', results)}")
    return "\n".join([*lines, "end"])


def _lua_check(function: Function, each: Parameter, name: str, *, declared: bool) -> Iterator[str]:
    first, *rest = names = _locals(each)
    if each.kind is OPTION:
        yield f"local {first} = options.{camel_case(each.name)}"
    if rest and not declared:
        yield f"local {', '.join(rest)}"
    values = ", ".join(names)
    words = {"label": json.dumps(_label(function, each)), "function": name, "table": json.dumps(function.table)}
    check = f"{values} = {Template(each.type.check).substitute(words, value=values)}"
    if each.default is REQUIRED and not each.type.optional:
        yield check
    elif each.default is None or each.type.optional or each.type.annotation == "boolean":
        yield f"if {first} ~= nil then {check} end"
    else:
        # `condition and 0.5` gives false, which stands for the default as nil does.
        yield f"if {first} then {check} else {first} = nil end"


def _scope(function: Function, label: Callable[[Parameter], str], **more: Any) -> dict[str, Any]:
    scope = {**function.run.__globals__, "_run": function.run, "Vec3": Vec3, "Caller": Caller, **more}
    for each in function.parameters:
        scope[f"{each.name}_hint"], scope[f"{each.name}_default"] = each.hint, each.default
        scope[f"{each.name}_read"] = partial(_read, each.type.kind or Kind(), label(each))
    return scope


def _read(kind: Kind, label: str, value: Any) -> Any:
    return read_within(kind, value, label)


def _passed(each: Parameter, value: str) -> str:
    return f"{each.name}={value}" if each.kind is not SUPPLIED else value


def binding(function: Function, app: App, converters: dict[str, Any]) -> Callable[..., Any]:
    """What Lua calls with plain values. Finding the resources brings their features in."""
    scope = _scope(function, partial(_label, function), app=app, **converters)
    for each in function.parameters:
        if each.kind is SUPPLIED and not _is_sent(each):
            scope[f"{each.name}_resource"] = resource(app, each.hint)
    exec(_binding_code(function), scope)
    made: Callable[..., Any] = scope["binding"]
    made.__name__, made.__module__ = function.run.__name__, function.run.__module__
    return made


@cache
def _binding_code(function: Function) -> CodeType:
    crossing, result, passed = _crossing(function), function.result, []
    for each in function.parameters:
        names = _locals(each)
        value = each.type.decode.format(*names, hint=f"{each.name}_hint", read=f"{each.name}_read")
        if each.default is not REQUIRED or each.type.optional:
            default = "None" if each.default is REQUIRED else f"{each.name}_default"
            value = f"{default} if {names[0]} is None else {value}"
        if each in crossing or each.kind is SUPPLIED:
            passed.append(_passed(each, value if each in crossing else f"{each.name}_resource"))
    encoded = f"({result.encode.format('result')},)" if result.width else "()"
    source = f"""def binding({", ".join(f"{local}=None" for each in crossing for local in _locals(each))}):
        result = _run({", ".join(passed)})
        return {"() if result is None else " * result.optional}{encoded}"""
    return compile(source, f"<{function.run.__name__}>", "exec")


@cache
def python_method(function: Function) -> Callable[..., Any]:
    """Its `self` has `_simulation`, `_at(node)` and `_node_of(target)`, and for an object `node` and `_node`."""
    head, passed, result = ["self"], [], function.result
    for each in function.parameters:
        if each.kind is SUPPLIED:
            own = "self._node" if function.when_destroyed else "self.node"
            own = own if each.type.decode.startswith("nodes") else f"self._at({own})"
            passed.append(own if _is_sent(each) else f"_resource(self._simulation.app, {each.name}_hint)")
            continue
        head += ["*"] * (each.kind is OPTION and "*" not in head)
        head.append(each.name if each.default is REQUIRED else f"{each.name}={each.name}_default")
        value = each.type.accept.format(f"{each.name}_read({each.name})")
        passed.append(_passed(each, f"None if {each.name} is None else " * each.type.optional + value))
    scope = _scope(function, lambda each: str(function.python) if function.property else each.name, _resource=resource)
    # A function that gives nothing back is there to change something.
    noted = (
        (f"the state (by {function.python})", "self._node")
        if function.table == METHODS
        else (f"the game (by {function.python})", "None")
    )
    source = f"""def {function.python}({", ".join(head)}):
        result = _run({", ".join(passed)})
        {"" if result.width else "self._simulation.world.note_edit({!r}, {})".format(*noted)}
        return {"None if result is None else " * result.optional}{result.give.format("result")}"""
    exec(source, scope)
    made: Callable[..., Any] = scope[str(function.python)]
    made.__doc__, made.__qualname__ = function.run.__doc__, f"GameObject.{function.python}"
    made.__annotations__ = {each.name: each.type.stub + " | None" * each.type.optional for each in function.arguments}
    made.__annotations__["return"] = result_names(result)[1]
    return made
