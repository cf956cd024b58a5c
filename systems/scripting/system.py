"""The scripts' part in a step. Lua starts with the first script, so a game without any pays nothing."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import esper
import numpy as np

from jostle.components.script import Script
from jostle.systems.physics.contacts import Event
from jostle.systems.physics.queries.index import import_tree
from jostle.systems.scripting.run_state import GameState
from jostle.systems.world.app import App
from jostle.systems.world.node import Node

if TYPE_CHECKING:
    from jostle.systems.scripting.host import Host


class Scripting(esper.Processor):
    def __init__(self, app: App, scene_file: str) -> None:
        self._app, self._scene_file, self._world = app, scene_file, app.world
        self._first_script = self._world.watch("script")
        self._host: Host | None = None
        self._started: list[Host] = []
        self.in_use = self._first_script, self._started
        """Both are empty until there is a script, or Lua has started for one that may come."""
        self.listeners: dict[Node, dict[str, list[Callable[[tuple[Any, ...]], None]]]] = {}
        """Python's functions for what `call` announces, by callback."""
        self.profile = False
        """Whether to time each file, from the next `take_timings` on."""

    def start_new(self) -> None:
        """Loads the scripts that have appeared, and runs their `init`."""
        if self._host is not None:
            self._host.sync()
        elif self._first_script:
            self._started_host().sync()

    def precompile(self, scripts: Iterable[Script]) -> None:
        """For scripts that may start in play."""
        for script in scripts:
            self._started_host().compiled(script)

    def _started_host(self) -> "Host":
        if self._host is None:
            from jostle.systems.scripting.host import Host

            self._world.unwatch(self._first_script)
            import_tree()
            self._host = Host(self._app, self._scene_file)
            self._started.append(self._host)
            self._host.lua.enter(b"set_clock", self._world.step, self._world.time)
        return self._host

    def begin(self, dt: float) -> None:
        """Input actions, timers and messages."""
        self.start_new()
        if self._host:
            self._host.advice.warn_of_missing_setup(patient=True)
            self._host.run(b"begin_step", self._world.step, self._world.time, dt)

    def process(self, dt: float) -> None:
        if self._host:
            self._host.run(b"update", dt)

    def late_update(self, dt: float) -> None:
        self.start_new()
        if self._host:
            self._host.run(b"late_update", dt)

    def deliver_contacts(self, events: Sequence[Event]) -> None:
        host = self._host
        if host is None or not events:
            return
        records = host.records
        heard = [event for event in events if event[1].a in records or event[1].b in records]
        if not heard:
            return
        for _, pair in heard:
            if pair.a not in records or pair.b not in records:
                host.record(pair.a), host.record(pair.b)
            if pair.part and pair.part.alive:
                host.record(pair.part)
        facts = np.array(
            [
                (entering, p.trigger, p.a.entity, p.b.entity, *p.point, *p.normal, p.depth, p.speed, p.a.slot, p.b.slot)
                for entering, p in heard
            ]
        )
        poses = self._world.state.pose[facts[:, 12:].astype(np.intp)].reshape(-1, 14)
        parts = [[pair.part.entity if pair.part else -1] for _, pair in heard]
        host.run(b"contacts", np.concatenate([facts[:, :4], parts, poses, facts[:, 4:12]], axis=1).tobytes())

    def send(self, node: Node, name: str, value: Any, *, sender: str | None = None, now: bool = False) -> None:
        self.start_new()
        if host := self._host:
            convert = host.lua.to_lua
            host.run(b"tell" if now else b"post", host.record(node), convert(name), convert(value), convert(sender))

    def call(self, node: Node, callback: str, *arguments: Any) -> None:
        """Runs a feature's callback in each of the object's scripts that defines it. The arguments are plain data."""
        if node.active and "script" in node.components:
            self.start_new()
            if host := self._host:
                host.run(b"callback", host.record(node), *map(host.lua.to_lua, (callback, *arguments)))
        for listener in self.listeners.get(node, {}).get(callback, ()):
            listener(arguments)

    def defines(self, node: Node, callback: str) -> bool:
        """Whether one of the object's scripts does."""
        self.start_new()
        host = self._host
        return bool(host and host.run(b"defines", host.record(node), host.lua.to_lua(callback)))

    def note_crowded(self, nodes: Sequence[Node]) -> None:
        """These bodies were disabled for want of room, which may show that a script has run away."""
        if host := self._host:
            host.run(b"crowded", host.lua.table([node.entity for node in nodes]))

    def finalize(self, nodes: Sequence[Node], *, destroyed: bool) -> None:
        for node in nodes if self.listeners else ():
            self.listeners.pop(node, None)
        if self._host:
            self._host.sync()
            for node in nodes:
                if node in self._host.records and "script" in node.components:
                    self._host.run(b"finalize", self._host.records[node], destroyed)

    def shared_state(self, *, leaving: bool = False) -> dict[Any, Any]:
        """A copy of `game.state`."""
        if self._host is None:
            return dict(self._app[GameState].values)
        from jostle.systems.scripting.runtime import from_lua

        state = from_lua(self._host.run(b"get_state", leaving))
        return dict(enumerate(state, 1)) if isinstance(state, list) else state

    def set_shared_state(self, state: dict[Any, Any]) -> None:
        self._app[GameState].values = state
        if self._host:
            self._host.run(b"set_state", self._host.lua.to_lua(state))

    def reload(self, file: str) -> None:
        if self._host:
            self._host.reload(file)

    def finish_advice(self) -> None:
        if self._host:
            self._host.advice.warn_of_missing_setup(patient=False)

    def take_timings(self) -> dict[str, float]:
        """Seconds by file since the last call."""
        timings = self._host and self._host.run(b"take_timings", self.profile)
        return {file.decode(errors="replace"): seconds for file, seconds in timings.items()} if timings else {}
