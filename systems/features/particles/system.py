"""When and where particles are born. A step costs the births, however many emitters and particles there are."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from jostle.components import JostleError, Particles
from jostle.components.limits import MAX_PARTICLES
from jostle.systems.base import arrays
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.base.cuts import are_cuts
from jostle.systems.features.particles.pool import ROUNDING, Births, Pool
from jostle.systems.features.particles.styles import Styles, span
from jostle.systems.world.node import Node
from jostle.systems.world.world import World

_AUTO_RATE = 20.0
_MOST_QUEUED = 1000


@dataclass(slots=True)
class EmitterState:
    running: bool = False
    """Enabled and emitting. It bursts when this turns true."""


class Emitters:
    """Nothing that a script can see depends on the random numbers, so the particles stay out of the state hash."""

    def __init__(self, world: World, seed: int) -> None:
        self._world, self._changed = world, world.watch(Particles.key)
        self._random = np.random.default_rng(seed % 2**64)
        planar = world.physics.dimensions == 2
        self.styles = Styles(planar)
        self.pool = Pool(self._random, self.styles, planar)
        self._time = world.time
        """As the last step left it."""
        self._queued: list[tuple[float, ...]] = []
        """Of each burst: its count, style, entity, slot, time, pose and scale."""
        self._followed: set[Node] = set()
        """The emitters that have had local particles."""
        column = world.state.column
        self._style: Slots = column(self, "_style", dtype=np.intp, fill=-1)
        self._entity: Slots = column(self, "_entity", dtype=np.intp)
        self._rates: Array = column(self, "_rates", 3)
        """The least and the greatest, and the share of the way between them that was last drawn."""
        self._owed: Array = column(self, "_owed")
        """How much of its next particle an emitter has earned."""
        self._last_pose: Array = column(self, "_last_pose", 7)
        self._earlier_pose: Array = column(self, "_earlier_pose", 7)
        self._posed_at: Slots = column(self, "_posed_at", dtype=np.intp)
        self._done_at: Array = column(self, "_done_at", fill=-1.0, state=True)
        """When all that it has emitted is sure to be dead, or -1 before it first emits."""
        self._destroys: Mask = column(self, "_destroys", dtype=bool)

    def emit(self, node: Node, count: int | None) -> None:
        if (particles := node.get(Particles)) is None:
            raise JostleError(
                f'"{node.id}" has no particles to emit. Give it the component: particles = {{ rate = 0 }}.'
            )
        self._queue(node, particles, count if count is not None else particles.burst or 1)

    def count(self, node: Node) -> int:
        self.flush()
        return int(np.count_nonzero(self.pool.dies[self.pool.entity == node.entity] > self._time + ROUNDING))

    def process(self, dt: float) -> None:
        self.refresh(dt)
        state = self._world.state
        if len(slots := self._rates[: state.count, 1].nonzero()[0]):
            if dt:
                self._stream(slots, dt)
            self._earlier_pose[slots] = self._last_pose[slots]
            self._last_pose[slots], self._posed_at[slots] = state.pose[slots], state.clock
        self._time = self._world.time
        ends = self._done_at[: state.count]
        for slot in (self._destroys[: state.count] & (ends >= 0) & (ends <= self._time + ROUNDING)).nonzero()[0]:
            self._world.destroy(self._world.node_at(int(slot)))
        if self.styles.crowded:
            self.styles.keep_only(np.union1d(self.pool.style[self.pool.alive(self._time - dt)], self._style))

    def refresh(self, dt: float) -> None:
        """Takes in changed components, and starts the bursts."""
        gone = {}
        for node in self._changed.drain() if self._changed else ():
            if node.alive and (particles := node.get(Particles)):
                self._configure(node, particles)
                continue
            if node.alive:
                node.drop_state(EmitterState)
                slot = node.slot
                self._style[slot], self._rates[slot], self._done_at[slot], self._destroys[slot] = -1, 0, -1, False
            if node in self._followed:
                self._followed.remove(node)
                gone[node.entity] = node.pose
        self.flush()
        if gone:
            self.pool.release(gone)

    def flush(self) -> None:
        """Gives birth to the queued bursts, all in one go."""
        if self._queued:
            queued, self._queued = np.array(self._queued), []
            counts, styles, entities, slots = queued[:, :4].astype(np.intp).T
            places, source = self._reserve(counts, entities)
            rows = queued[source]
            births = Births(styles[source], entities[source], slots[source], rows[:, 4], rows[:, 5:12], rows[:, 12:])
            self.pool.fill(places, births, self._world.physics.gravity)

    def _configure(self, node: Node, particles: Particles) -> None:
        slot, state, running = node.slot, node.state(EmitterState), node.active and particles.emitting
        rate = (0.0 if particles.burst else _AUTO_RATE) if particles.rate is None else particles.rate
        if not self._rates[slot, 1]:
            self._last_pose[slot] = self._earlier_pose[slot] = node.pose
            self._posed_at[slot] = self._world.state.clock
            self._owed[slot], self._rates[slot, 2] = 0, 0.5
        self._rates[slot, :2] = span(rate if running else 0)
        self._style[slot], self._entity[slot] = self._style_of(node, particles), node.entity
        self._destroys[slot] = particles.destroy_when_done
        if running and not state.running and particles.burst:
            self._queue(node, particles, particles.burst)
        state.running = running

    def _style_of(self, node: Node, particles: Particles) -> int:
        if particles.local:
            self._followed.add(node)
        return self.styles.number_of(node, particles)

    def _queue(self, node: Node, particles: Particles, count: Any) -> None:
        """A burst dates from the start of its step, so it shows in the first frame that is drawn of that step."""
        count = self._random.integers(count[0], count[1] + 1) if isinstance(count, tuple) else count
        style = self._style_of(node, particles)
        self._queued.append((count, style, node.entity, node.slot, self._time, *node.pose, *node.scale))
        self._done_at[node.slot] = max(self._done_at[node.slot], self._time + span(particles.life)[1])
        if len(self._queued) >= _MOST_QUEUED:
            self.flush()

    def _stream(self, slots: Slots, dt: float) -> None:
        """Each is born at its own moment in the step, where the emitter then was, so a trail is even at any speed."""
        state, (low, high, share) = self._world.state, self._rates[slots].T
        longest = self.styles.rows["high"][self._style[slots], 0]
        # With a life of 0 it is still emitting, so it is not done.
        self._done_at[slots] = np.maximum(self._done_at[slots], self._world.time + np.maximum(longest, dt))
        earned, before = (low + (high - low) * share) * dt, self._owed[slots]
        counts = (before + earned + ROUNDING).astype(np.intp)
        self._owed[slots] = before + earned - counts
        if not counts.any():
            return
        self._rates[slots[counts > 0], 2] = self._random.random(np.count_nonzero(counts))
        places, source = self._reserve(counts, self._entity[slots])
        serial = np.arange(1, len(source) + 1) - np.searchsorted(source, source)
        fractions = np.minimum((serial - before[source]) / earned[source], 1.0)
        end = state.pose[slots]
        start = np.where(self._teleported(slots)[:, None], end, self._last_pose[slots])
        start[:, 3:] *= np.copysign(1, arrays.dot(start[:, 3:], end[:, 3:]))[:, None]
        poses = start[source] + (end - start)[source] * fractions[:, None]
        poses[:, 3:] /= arrays.lengths(poses[:, 3:])[:, None]
        slots, times = slots[source], self._world.time - dt * (1 - fractions)
        births = Births(self._style[slots], self._entity[slots], slots, times, poses, state.scale[slots])
        self.pool.fill(places, births, self._world.physics.gravity)

    def _teleported(self, slots: Slots) -> Mask:
        state, seen = self._world.state, self._posed_at[slots]
        cut: Mask = state.jumped_at[slots] > seen
        if (placed := state.placed_at[slots] > seen).any():
            poses = self._earlier_pose[slots], self._last_pose[slots], state.pose[slots]
            cut |= placed & are_cuts(*poses, 1 / self._world.physics.scale)
        return cut

    def _reserve(self, counts: Slots, entities: Slots) -> tuple[Slots, Slots]:
        """Places in the pool, and for each the index of its count. At the limit, emitters share what room there is."""
        wanted = int(counts.sum())
        places = self.pool.reserve(wanted, self._time)
        if len(places) == wanted:
            return places, np.repeat(np.arange(len(counts)), counts)
        self._warn_of_limit(entities[counts.argmax()])
        return places, np.searchsorted(counts.cumsum(), np.arange(len(places)) * wanted // max(len(places), 1), "right")

    def _warn_of_limit(self, entity: int) -> None:
        node = self._world.by_entity.get(entity)
        whose = f' of "{node.base_id}"' if node else ""
        self._world.journal.warn(
            f"A scene has at most {MAX_PARTICLES:,} particles at once, so some{whose} were left out. "
            "Lower a rate, a burst or a life."
        )
