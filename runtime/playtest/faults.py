"""Watches a running game for what should never happen."""

import re
from collections.abc import Iterator

import numpy as np

from jostle.components import Body
from jostle.runtime.api.game import Game
from jostle.systems.base import arrays
from jostle.systems.scripting.host import INLINE
from jostle.systems.world.node import Node

Fault = tuple[str, str, str]
"""Its kind, its key and its message."""
_FALL_SECONDS = 3.5
"""Under everything else and still falling. That is 60 m, so a script that respawns what falls has its chance."""
_FALL_CHECKS = 4
"""A second."""
_WILD_SPEED, _WILD_GRAVITIES, _WILD_SIZES = 500.0, 50.0, 200.0
"""A body has blown up above all three: in metres, gravities and its own sizes a second. So a game in pixels is safe."""


class FaultDetector:
    def __init__(self, game: Game) -> None:
        self._game, self._errors = game, 0
        self._scene: object = None

    def faults(self) -> Iterator[Fault]:
        """Call this after each step. A fault may be given many times."""
        errors = self._game.journal.errors
        for error in list(errors.values())[self._errors :] if len(errors) > self._errors else ():
            # Scripts that are written in the scene all have one name.
            which = _without_numbers(f":{error.object}:{error.message}") if error.file == INLINE else ""
            yield "script_error", f"{error.file}:{error.line}{which}", str(error)
        self._errors, simulation = len(errors), self._game.simulation
        world = simulation.world
        if simulation is not self._scene:
            self._scene, self._next_check = simulation, world.time
            self._depths: dict[Node, float] = {}
            self._under_since: dict[Node, float] = {}
            self._launched: set[Node] = set()
            self._newest = 0
            self._start = world.state.pose[world.state.used.nonzero()[0], :3]
        yield from self._blown_up()
        if world.time >= self._next_check:
            self._next_check = world.time + 1 / _FALL_CHECKS
            yield from self._fallen()

    def _blown_up(self) -> Iterator[Fault]:
        simulation = self._game.simulation
        world, state = simulation.world, simulation.world.state
        limit = max(_WILD_SPEED / world.physics.scale, _WILD_GRAVITIES * float(np.linalg.norm(world.physics.gravity)))
        slots = state.free_moving[: state.count].nonzero()[0]
        speeds = arrays.lengths(state.velocity[slots, :3])
        wild = ~(speeds < limit)
        for node, speed in zip(map(world.node_at, slots[wild].tolist()), speeds[wild].tolist(), strict=True):
            # A bullet may be meant to be that fast.
            if node.entity > self._newest and speed < 4 * limit:
                self._launched.add(node)
            if node.active and not (node in self._launched and speed < 4 * limit):
                lower, upper = simulation.physics.bounds_of(node) or ((0, 0, 0), (0, 0, 0))
                if not speed < _WILD_SIZES * np.subtract(upper, lower).min():
                    remedy = "Look for a huge force or impulse, a tiny mass, or bodies that start inside each other."
                    yield self._about("blew_up", node, f"blew up: it reached {speed:,.0f} units a second. {remedy}")
        self._newest = next(reversed(world.nodes.values())).entity if world.nodes else self._newest

    def _fallen(self) -> Iterator[Fault]:
        simulation = self._game.simulation
        world, gravity = simulation.world, np.array(simulation.world.physics.gravity)
        if not gravity.any():
            return
        down, state = gravity / np.linalg.norm(gravity), world.state
        slots = state.free_moving[: state.count].nonzero()[0]
        depths = dict(zip(map(world.node_at, slots.tolist()), (state.pose[slots, :3] @ down).tolist(), strict=True))
        falling = [node for node, depth in depths.items() if depth > self._depths.get(node, depth) + 1e-3]
        bottom = self._bottom(down) if falling else 0.0
        self._depths, since = depths, self._under_since
        self._under_since = {node: since.get(node, world.time) for node in falling if depths[node] > bottom}
        for node, time in self._under_since.items():
            weightless = (body := node.get(Body)) and body.gravity_factor <= 0
            if world.time - time >= _FALL_SECONDS - 1 / _FALL_CHECKS and not weightless:
                remedy = "Close the gap, or have a script or a trigger respawn or destroy what falls."
                yield self._about("fell", node, f"fell out of the world. {remedy}")

    def _bottom(self, down: arrays.Array) -> float:
        """The depth of the lowest thing that stays put, triggers included. With none, of where the scene began."""
        physics, free = self._game.simulation.physics, self._game.simulation.world.state.free_moving
        boxes = [physics.bounds_of(node) for node in list(physics.solids.of) if not free[node.slot]]
        if not boxes:
            return float((self._start @ down).max(initial=0.0))
        return float((np.array(boxes) * down).max(axis=1).sum(axis=1).max())

    def _about(self, kind: str, node: Node, what: str) -> Fault:
        """Objects that differ only by a number, such as a prefab's instances, share a fault."""
        file = self._game.simulation.scene.file
        return kind, f"{file}:{_without_numbers(node.name)}", f'{file}: "{node.id}" {what}'


def _without_numbers(text: str) -> str:
    return re.sub(r"[0-9]+", "", text)
