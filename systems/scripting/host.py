"""Connects one Lua state to one scene: starts scripts, keeps Lua's view current, and answers its calls."""

import gc
import re
import time
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

from jostle.components import JostleError
from jostle.components.schema.field_types import RunawayError
from jostle.components.script import Script, scripts_in
from jostle.systems.base.journal import ScriptError
from jostle.systems.physics.system import Physics
from jostle.systems.scripting import wrappers
from jostle.systems.scripting.advice import Advice, explain, explain_field, explain_global
from jostle.systems.scripting.functions import MEMBER, METHODS, PRIVATE, Function, Functions, camel_case
from jostle.systems.scripting.mirror import Mirror
from jostle.systems.scripting.proxies import Proxies
from jostle.systems.scripting.run_state import GameState
from jostle.systems.scripting.runtime import Lua, data, from_lua, split_problem, text
from jostle.systems.world.app import App
from jostle.systems.world.node import Node

INLINE = "inline script"
_QUERIES = {"raycast", "sphereQuery", "boxQuery", "castRay", "castSphere"}
"""The functions that use `Proxies`."""
_SLOW_CALL = 0.005
_MOST_CHARGED = 0.25
"""Of one call into Python, the most seconds that count against the script."""


class Host:
    def __init__(self, app: App, scene_file: str) -> None:
        self._app, self._scene_file, self.world = app, scene_file, app.world
        self.mirror, self.advice = Mirror(app[Physics], lambda *told: self.lua.call(*told)), Advice(app)
        self.records: dict[Node, Any] = {}
        """Lua's record of each object that it has met."""
        self.listeners: dict[bytes, Counter[Node]] = defaultdict(Counter)
        """How many of each object's scripts listen for contacts, by the kind of listener."""
        self.notices: list[tuple[bytes, Any]] = []
        """Entries to call at the next sync, each with its argument: for changes at moments when Lua must not run."""
        self._attached: dict[Node, list[Script]] = {}
        self._programs: dict[tuple[str | None, str | None], tuple[Any, tuple[int, str] | None]] = {}
        self._changed, self._destroyed = self.world.watch("script"), self.world.watch("destroyed")
        self.names: set[str] = set()
        """The fields and methods that the scripts compiled so far name."""
        self._required: set[str] = set()
        self._explained: dict[str, str] = {}
        functions: dict[str, Any] = {
            "check_signals": lambda: None,
            "collect": gc.collect,
            "bind": self._bind_private,
            "write_poses": self.mirror.write_poses,
            "write_values": self.mirror.write_values,
            "hold": lambda entity: self.mirror.hold(entity) and None,
            "listen": self._listen,
            "report_error": self._report_error,
            "warn": lambda message: self.world.journal.warn(text(message)),
            "explain_field": lambda kind, name: (advice := explain_field(text(kind), text(name))) and data(advice),
            "explain_global": lambda name, owner: data(explain_global(text(name), text(owner))),
            "note_setup": lambda need, program, file, id, done: self.advice.note_setup(
                (text(need), program), f'{text(file)} on "{text(id)}"', done
            ),
        }
        copies = (
            self.mirror.follow_pose,
            self.mirror.follow_velocity,
            self.mirror.describe_field,
            self.mirror.read_field,
        )
        for method in (self._describe, self._install_feature, self._generate, *copies):
            functions[method.__name__.lstrip("_")] = self._guarded(method)
        self._declared = app[Functions]
        names = [name for name in self._declared.names() if not name.startswith(MEMBER)]
        seed = app[GameState].seed + self.world.step
        self.lua = Lua(functions, names, seed, self.world.step, app.features, self.world.physics.dimensions)
        self.lua.enter(b"set_state", self.lua.to_lua(app[GameState].values))
        app.add(self)

    def run(self, entry: bytes, *arguments: Any) -> Any:
        """Enters Lua with its view current, and takes in what it did."""
        self.sync()
        return self.lua.enter(entry, *arguments)

    def record(self, node: Node) -> Any:
        if node not in self.records:
            self.records[node] = self.lua.record(node.entity, node.slot, data(node.id))
        return self.records[node]

    def sync(self) -> None:
        for node in self._destroyed.drain() if self._destroyed else ():
            self._attached.pop(node, None)
            self.mirror.forget(node)
            for counts in self.listeners.values():
                del counts[node]
            if self.records.pop(node, None) is not None:
                self.lua.enter(b"forget", node.entity)
        self.mirror.update()
        while self.notices:
            self.lua.enter(*self.notices.pop())
        if self._changed:
            self._start_scripts(self._changed.drain())

    def reload(self, file: str) -> None:
        """Raises, and leaves the old code running, if the new does not compile."""
        source = self.world.folder.read_text(file)
        program, problem = self._compile(source, file)
        if problem:
            raise JostleError(f"{file}:{problem[0]}: {problem[1]}")
        errors = self.world.journal.errors
        for key in [key for key, error in errors.items() if error.file == file]:
            del errors[key]
        self._programs[file, None] = program, None
        self.run(b"reload", program)
        self.run(b"reload_module", data(file), data(source))

    def _start_scripts(self, nodes: list[Node]) -> None:
        self.world.settle()
        batch = []
        for node in (node for node in nodes if node.alive):
            old, new = self._attached.get(node, []), scripts_in(node.components.get("script"))
            self._attached[node] = [script.copy() for script in new]
            record = self.record(node)
            if [(s.file, s.source) for s in old] == [(s.file, s.source) for s in new]:
                self.lua.enter(b"set_active", record, node.active)
                for index, (before, after) in enumerate(zip(old, new, strict=True), 1):
                    if before.properties != after.properties:
                        changed = {
                            key: value for key, value in after.properties.items() if before.properties.get(key) != value
                        }
                        self.lua.enter(b"set_properties", record, index, self.lua.to_lua(changed))
                continue
            if old:
                self.lua.enter(b"detach", record)
            for script in new:
                properties = self.lua.to_lua(script.properties) if script.properties else None
                batch.append(self.lua.enter(b"attach", record, self._program(script, node), properties, node.active))
        if batch:
            self.lua.enter(b"start", self.lua.table(batch))

    def compiled(self, script: Script) -> tuple[Any, tuple[int, str] | None]:
        """Its program, and the line and message of any syntax error."""
        key, file = (script.file, script.source), script.file or INLINE
        if key not in self._programs:
            if len(self._programs) > 10_000:
                self._programs.clear()
            try:
                source = self.world.folder.read_text(script.file) if script.file else str(script.source)
                self._programs[key] = self._compile(source, file)
            except JostleError as error:
                self._programs[key] = self._compile("(", file)[0], (0, str(error))
        return self._programs[key]

    def _program(self, script: Script, node: Node) -> Any:
        program, problem = self.compiled(script)
        if problem:
            file = script.file or INLINE
            self.world.journal.script_error(
                ScriptError(node.id, file, problem[0], "load", self.world.step, 1, problem[1])
            )
        return program

    def _compile(self, source: str, file: str) -> tuple[Any, tuple[int, str] | None]:
        self.advice.check_callback_names(file, source)
        self._import_for(source, file)
        program, problem = self.lua.enter(b"compile", data(source), data(file))
        return program, problem and split_problem(text(problem))

    def _import_for(self, source: str, file: str) -> None:
        """For a script, and the modules that it requires by a written name."""
        self._declared.import_named(source)
        names = set(re.findall(r"[.:](\w+)", source))
        if names & _QUERIES and not self.names & _QUERIES:
            self.notices.append((b"prepare_queries", None))
        self.names |= names
        for name in re.findall(r"""\brequire\s*\(?\s*["']([^"'\n]+)""", source):
            # A module that cannot be read is reported when the script asks for it.
            with suppress(JostleError):
                path = self.world.folder.module(name, file, self._scene_file)
                if path not in self._required:
                    self._required.add(path)
                    self._import_for(self.world.folder.read_text(path), path)

    def _guarded(self, binding: Callable[..., Any]) -> Callable[..., Any]:
        """Gives Lua an error message or nil, then the results."""
        state, mirror, clock = self.world.state, self.mirror, time.perf_counter

        def call(*arguments: Any) -> Any:
            started = clock()
            try:
                result = binding(*arguments)
                if (spent := clock() - started) > _SLOW_CALL:
                    self.lua.call(b"exempt_time", max(0.0, spent - _MOST_CHARGED))
                if mirror.seen != state.clock or mirror.edited or self._changed or self.notices:
                    self.sync()
            except JostleError as error:
                return data(str(error)), isinstance(error, RunawayError)
            except Exception as error:
                if not binding.__module__.startswith("jostle."):
                    return data(f"The Python function {binding.__name__} raised {error!r}"), False
                return data(f"Jostle failed inside {binding.__name__}, which is a bug: {error!r}"), False
            return (None, *result) if type(result) is tuple else (None, result)

        return call

    def _generate(self, name: bytes) -> tuple[bytes, Any]:
        function: Any = self._declared.find(text(name))
        self.lua.files |= wrappers.lua_files(function)
        return data(wrappers.lua_source(function)), self._bind(function)

    def _bind_private(self, name: bytes) -> Any:
        """`host.set_parent` is a private function of that name, the binding of setParent, or a method of `Proxies`."""
        find = self._declared.find
        function = find(f"{PRIVATE}.{text(name)}") or find(f"{METHODS}.{camel_case(text(name))}")
        return self._bind(function) if function else self._guarded(getattr(self._proxies, text(name)))

    @cached_property
    def _proxies(self) -> Proxies:
        """Made by a script's first query."""
        return Proxies(self._app[Physics], self.lua.call)

    def _bind(self, function: Function) -> Callable[..., Any]:
        nodes = self.world.by_entity
        converters = {
            "text": text,
            "data": data,
            "from_lua": from_lua,
            "to_lua": self.lua.to_lua,
            "nodes": nodes,
            "packed": lambda listed: array("q", [node.entity for node in listed]).tobytes(),
            "unpacked": lambda entities: [nodes[entity] for entity in array("q", entities)],
            "callback": lambda ticket: lambda wanted: self.run(b"run_callback" if wanted else b"drop", ticket),
            "scene": self._scene_file,
        }
        return self._guarded(wrappers.binding(function, self._app, converters))

    def _install_feature(self, module: bytes) -> None:
        app = self._app
        app.install(next(feature for feature in app.features if f"{feature.name}.feature" == text(module)))

    def _describe(self, entity: int) -> tuple[int, bytes]:
        node = self.world.by_entity[entity]
        self.record(node)
        return node.slot, data(node.id)

    def _listen(self, entity: int, wanted: bool, kind: bytes) -> None:
        node, change = self.world.by_entity[entity], 1 if wanted else -1
        self._app[Physics].contacts.listen(node, change)
        if count := self.listeners[kind].pop(node, 0) + change:
            self.listeners[kind][node] = count

    def _report_error(self, id: bytes, file: bytes, line: int, callback: bytes, message: bytes) -> None:
        words = text(message)
        missed = re.search(rb"a nil value \(global '(\w+)'\)$", message)
        if missed and (owner := self.lua.enter(b"owner_of_global", missed[1])) and owner != file:
            words += ". " + explain_global(text(missed[1]), text(owner))
        elif "a nil value" in words:
            if words not in self._explained and len(self._explained) < 1000:
                known, methods = self.lua.enter(b"names")
                self._explained[words] = explain(words, text(known).split(), text(methods).split(), self._app.features)
            words = self._explained.get(words, words)
        error = ScriptError(text(id), text(file), max(line, 0), text(callback), self.world.step, 1, words)
        self.world.journal.script_error(error)
