"""The engine's worlds: one for each tier of size that is in use, since a solver has one setting for a whole world.

A dynamic body is in one of them, and every other solid in all. `tiers.py` decides which, and keeps together the bodies
that may touch.
"""

from collections.abc import Callable, Collection, Mapping
from typing import TypeVar

import numpy as np

from jostle.components.spatial import Vec
from jostle.systems.base.arrays import NO_SLOTS, Array, Slots
from jostle.systems.base.vectors import Floats
from jostle.systems.physics.backend import Contact, Engine, JointBackend, SolvedContact
from jostle.systems.physics.corrections.impacts import Impacts
from jostle.systems.physics.scenery import Scenery
from jostle.systems.physics.solid import Solid
from jostle.systems.world.node import Node

T = TypeVar("T")


class Space:
    def __init__(self, engine: Engine, joints: JointBackend) -> None:
        self.engine, self.joints, self.impacts = engine, joints, Impacts(engine)
        engine.correct = self.impacts.correct
        self.bodies: dict[Solid, None] = {}
        self.scenery = Scenery(engine, self.bodies, self.impacts.add_all)
        self.busy = True
        """Whether a body moved in its last step, or has been touched since."""
        self.stepped = False
        self._moving: dict[Solid, None] = {}
        self._lagging: dict[Solid, None] = {}
        """The kinematic solids that move in this step, and those that moved while it stood idle."""

    def exchange(self, leaving: list[Solid], joining: list[Solid]) -> None:
        engine, self.busy = self.engine, True
        for solid in leaving:
            for members in (self.bodies, self._lagging):
                members.pop(solid, None)
        self.bodies.update((solid, None) for solid in joining if solid.dynamic)
        leaving, joining = self.scenery.exchange(leaving, joining)
        for solid in leaving:
            engine.remove(solid)
            self.impacts.remove(solid)
            engine.measure(solid, held=False)
        if joining:
            # Floors go last: for each new pair, Rapier searches all the contacts of whichever side came first.
            engine.add_all(sorted(joining, key=lambda solid: not solid.dynamic))
            self.impacts.add_all(joining)

    def move(self, solid: Solid) -> None:
        """`Engine.move`, put off until it is known whether the space steps."""
        if solid in self.engine.jointed:
            self.busy = True
            self.engine.move(solid)
        else:
            self._moving[solid] = None

    def catch_up(self) -> None:
        """Puts the kinematic solids where the step begins."""
        for solid in self._lagging:
            self.engine.teleport(solid)
        self._moving, self._lagging = self._lagging | self._moving, {}

    def step_if_busy(self, dt: float, forced: list[Solid]) -> Slots:
        self.stepped = bool(self.busy or forced)
        if not self.stepped:
            self._moving, self._lagging = {}, self._lagging | self._moving
            return NO_SLOTS
        self.catch_up()
        for solid in self._moving:
            self.engine.move(solid)
        moved, self._moving = self.engine.step(dt, forced), {}
        self.busy = bool(len(moved))
        return moved


class Spaces:
    def __init__(self, make: Callable[[int], Space]) -> None:
        """`make` gives an empty space for a tier."""
        self._make, self.main = make, make(0)
        self.all, self._finer = [self.main], dict[int, Space]()
        self._homes: dict[Solid, Space] = {}
        """Of the bodies that are not in the main one."""
        self._shared: dict[Solid, None] = {}
        self.waiting = False
        """Whether some scenery may be."""

    def of(self, body: Solid) -> Space:
        """For reading."""
        return self._homes.get(body, self.main)

    def holding(self, solid: Solid) -> list[Space]:
        """For writing: the spaces that have a solid, which will then take the next step."""
        spaces = [self.of(solid)] if solid.dynamic else self.all
        for space in spaces:
            space.busy = True
        return spaces

    def exchange(self, leaving: list[Solid], joining: list[Solid], tiers: Mapping[Solid, int]) -> None:
        """`tiers` has the bodies that do not join the main space."""
        for tier in sorted({tiers[solid] for solid in joining if solid in tiers} - self._finer.keys() if tiers else ()):
            self.all.append(self._finer.setdefault(tier, self._make(tier)))
            self._finer[tier].exchange([], list(self._shared))
        leavers = self._share_out(leaving)
        for solid in leaving:
            self._homes.pop(solid, None)
            self._shared.pop(solid, None)
        self._homes.update((solid, self._finer[tiers[solid]]) for solid in (joining if tiers else ()) if solid in tiers)
        self._shared.update((solid, None) for solid in joining if solid.motion != "dynamic")
        for space, gone, new in zip(self.all, leavers, self._share_out(joining), strict=True):
            if gone or new:
                space.exchange(gone, new)
        self.waiting = any(space.scenery.waiting for space in self.all)

    def _share_out(self, solids: list[Solid]) -> list[list[Solid]]:
        """Those that each space has."""
        if not self._finer:
            return [solids]
        return [[solid for solid in solids if not solid.dynamic or self.of(solid) is space] for space in self.all]

    def prepare(self, placed: Slots, jointed: list[Node]) -> None:
        """As `Scenery.prepare`."""
        for space in self.all:
            if space.scenery.waiting:
                space.scenery.prepare(placed, jointed)

    def set_gravity(self, gravity: Vec) -> None:
        for space in self.all:
            space.busy = True
            for body in space.bodies:
                space.engine.measure(body)
            space.engine.set_gravity(gravity)

    def move(self, solids: list[Solid]) -> None:
        for move in (self.main.engine.move, *(space.move for space in self._finer.values())):
            for solid in solids:
                move(solid)

    def wake(self, body: Solid) -> None:
        (space := self.of(body)).busy = True
        space.engine.wake(body)

    def hold(self, body: Solid, force: Floats | None) -> bool:
        return self.of(body).engine.hold(body, force)

    def set_velocities(self, bodies: list[Solid]) -> None:
        for space, own in zip(self.all, self._share_out(bodies), strict=True):
            if own:
                space.busy = True
                space.engine.set_velocities(own)

    def refine(self, factors: Mapping[Solid, int], loads: Mapping[Solid, float]) -> None:
        for space in self.all:
            space.engine.refine(_within(factors, space.bodies), _within(loads, space.bodies))

    def step(self, dt: float, forced: list[Solid], before: Array) -> Slots:
        """As `Engine.step`. `before` is a copy of `state.velocity`."""
        if not self._finer:
            self.main.engine.velocity_before = before
            return self.main.engine.step(dt, forced)
        moved = []
        for space, own in zip(self.all, self._share_out(forced), strict=True):
            space.engine.velocity_before = before
            moved.append(space.engine.step(dt, own) if space is self.main else space.step_if_busy(dt, own))
        return np.concatenate(moved)

    def solved_contacts(self, body: Solid) -> list[SolvedContact]:
        return self.of(body).engine.solved_contacts(body)

    def contact_changes(self) -> tuple[list[Contact], list[tuple[Solid, Solid]]]:
        began, ended = self.main.engine.contact_changes()
        for space in self._finer.values():
            more, fewer = space.engine.contact_changes() if space.stepped else ([], [])
            began, ended = began + more, ended + fewer
        return began, ended


def _within(values: Mapping[Solid, T], bodies: Collection[Solid]) -> dict[Solid, T]:
    return {body: value for body, value in values.items() if body in bodies}
