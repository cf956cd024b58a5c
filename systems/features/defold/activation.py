"""Bullet's activation states and deactivation timer, over Jostle's sleep."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from jostle.components import Body
from jostle.components.schema.field_types import Number
from jostle.components.spatial import ZERO
from jostle.systems.base import arrays
from jostle.systems.base.arrays import Array, Mask
from jostle.systems.features.defold.settings import (
    ACTIVE_TAG,
    DISABLE_DEACTIVATION,
    DISABLE_SIMULATION,
    ISLAND_SLEEPING,
    WANTS_DEACTIVATION,
    BulletSettings,
    rebuild,
    settings_of,
    simulated_mass,
)
from jostle.systems.physics.system import Physics
from jostle.systems.scripting.functions import PRIVATE, Library
from jostle.systems.scripting.host import Host
from jostle.systems.world import access
from jostle.systems.world.app import Stateful
from jostle.systems.world.node import Node

private = Library(PRIVATE)
_SLEEP_AFTER = 2.0
"""Bullet's seconds."""
_Speed = Annotated[float, Number(0)]


class Deactivation(Stateful):
    """Times how long bodies have been slow, in a scene whose scripts read or set the timer."""

    def __init__(self, physics: Physics, hosts: Sequence[Host]) -> None:
        self._hosts = hosts
        self.physics, self._world, self._state = physics, physics.world, physics.world.state
        self.running = False
        self.usual = 0.8 / physics.world.physics.scale, 1.0
        self.seconds: Array = self._state.column(self, "seconds")
        self.thresholds: Array = self._state.column(self, "thresholds", 2, fill=self.usual)
        self._asleep: Mask = self._state.column(self, "_asleep", dtype=bool)
        self.timed: dict[Node, None] = {}
        """The bodies that sleep when their timer runs out."""
        self.wanting: dict[Node, None] = {}
        self.kept: set[Node] = set()
        """Those whose timer goes on, although they were woken since the last step."""

    def hashed_state(self) -> object:
        return [(node.id, float(self.seconds[node.slot])) for node in self.timed if node.alive]

    def restart(self, node: Node) -> None:
        self.seconds[node.slot] = 0
        self.kept.discard(node)

    def before_step(self, dt: float) -> None:
        motions = self.physics.motions
        self.running = self.running or bool(self._hosts and "get_deactivation_time" in self._hosts[0].names)
        if self.running and (pushed := (motions.forced.keys() | motions.unsent_velocities.keys()) - self.kept):
            self.seconds[[node.slot for node in pushed if node.alive]] = 0
        self.kept.clear()
        for node in self.wanting:
            if node.alive and settings_of(node).activation == WANTS_DEACTIVATION:
                force_activation_state(self, node, ISLAND_SLEEPING)
        self.wanting.clear()

    def after_step(self, dt: float) -> None:
        if not self.running:
            return
        state = self._state
        if len(slots := state.awake.nonzero()[0]):
            velocity, limits = state.velocity.take(slots, axis=0), self.thresholds.take(slots, axis=0)
            slow = (arrays.lengths(velocity[:, :3]) < limits[:, 0]) & (arrays.lengths(velocity[:, 3:]) < limits[:, 1])
            self.seconds[slots] = (self.seconds[slots] * ~self._asleep[slots] + dt) * slow
        for node in list(self.timed):
            if not node.alive:
                del self.timed[node]
            elif (solid := self.physics.solids.get(node)) and solid.dynamic and solid.allow_sleep:
                if self.seconds[node.slot] > _SLEEP_AFTER:
                    self.physics.dynamics.supports.put_to_sleep(solid)
                elif not (state.awake[node.slot] or self._asleep[node.slot]):
                    # The engine's own rule came sooner.
                    self.physics.motions.wake(node)
                    self.seconds[node.slot] += dt * bool(self.thresholds[node.slot].all())
                    self.kept.add(node)
        np.logical_not(state.awake, out=self._asleep)

    def note_sleep(self, node: Node) -> None:
        self._asleep[node.slot] = not self._state.awake[node.slot]


@private
def get_activation_state(timers: Deactivation, /, node: Node) -> int:
    solid, kept = timers.physics.solid_of(node), settings_of(node).activation
    if solid is None or solid.motion != "dynamic":
        return kept or ISLAND_SLEEPING
    if not solid.allow_sleep:
        return DISABLE_DEACTIVATION
    if kept == WANTS_DEACTIVATION:
        return kept
    return ACTIVE_TAG if node.world.state.awake[node.slot] else ISLAND_SLEEPING


@private
def force_activation_state(timers: Deactivation, /, node: Node, state: int) -> None:
    physics, old = timers.physics, settings_of(node).activation
    motions, solid = physics.motions, physics.solid_of(node)
    if solid is None or simulated_mass(physics, node) is None:
        node.state(BulletSettings).activation = state
        return
    if solid.role == "soft" and state == DISABLE_SIMULATION:
        node.world.journal.warn(f'"{node.id}" is soft, so DISABLE_SIMULATION does not stop it. Disable the object.')
        return
    if solid.allow_sleep == (state == DISABLE_DEACTIVATION):
        access.set_field(node, Body.key, "allow_sleep", not solid.allow_sleep)
    if (kept := state if state in (WANTS_DEACTIVATION, DISABLE_SIMULATION) else None) != old:
        settings = node.state(BulletSettings)
        settings.activation = kept
        if state == DISABLE_SIMULATION:
            settings.resumes_with = tuple(motions.velocity(node))
            rebuild(node)
        elif old == DISABLE_SIMULATION:
            rebuild(node)
            x, y, z, a, b, c = settings.resumes_with
            motions.set_velocity(node, (x, y, z), (a, b, c))
    if state != ISLAND_SLEEPING:
        motions.wake(node)
        timers.kept.add(node)
        if state == WANTS_DEACTIVATION:
            timers.wanting[node] = None
    elif (solid := physics.solids.get(node)) and solid.dynamic:
        physics.dynamics.supports.put_to_sleep(solid)
    else:
        motions.set_velocity(node, ZERO, ZERO)
    timers.note_sleep(node)


@private
def set_activation_state(timers: Deactivation, /, node: Node, state: int) -> None:
    if get_activation_state(timers, node) not in (DISABLE_DEACTIVATION, DISABLE_SIMULATION):
        force_activation_state(timers, node, state)


@private
def activate(timers: Deactivation, /, node: Node, force: bool) -> None:
    if force or simulated_mass(timers.physics, node):
        set_activation_state(timers, node, ACTIVE_TAG)
        timers.restart(node)


@private
def get_deactivation_time(timers: Deactivation, /, node: Node) -> float:
    timers.running = True
    return float(timers.seconds[node.slot])


@private
def set_deactivation_time(timers: Deactivation, /, node: Node, seconds: float) -> None:
    set_sleeping_thresholds(timers, node, *get_sleeping_thresholds(timers, node))
    timers.seconds[node.slot] = seconds
    timers.kept.add(node)


@private
def get_sleeping_thresholds(timers: Deactivation, /, node: Node) -> tuple[float, float]:
    return settings_of(node).thresholds or timers.usual


@private
def set_sleeping_thresholds(timers: Deactivation, /, node: Node, linear: _Speed, angular: _Speed) -> None:
    timers.thresholds[node.slot] = node.state(BulletSettings).thresholds = linear, angular
    timers.running, timers.timed[node] = True, None
    timers.physics.solids.refresh()
    timers.note_sleep(node)
