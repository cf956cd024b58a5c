"""One scene while it runs: its systems, and the order of a step."""

import time
from collections.abc import Callable

import esper

from jostle.components.blueprint import Blueprint
from jostle.runtime.scenes.scene import Scene
from jostle.systems.cameras import Cameras
from jostle.systems.characters.system import Characters
from jostle.systems.core import Core
from jostle.systems.input import Input
from jostle.systems.joints.system import Joints
from jostle.systems.journal import Journal
from jostle.systems.output import Output
from jostle.systems.soft.system import SoftBodies
from jostle.systems.triggers import Triggers
from jostle.systems.vehicles.system import Vehicles
from jostle.systems.water.system import Waters
from jostle.systems.world.spawning import Spawner, clone
from jostle.systems.world.world import World

Phase = tuple[str, Callable[[float], object], bool]
"""A name, what to run, and whether it runs while the game is paused."""


class Simulation:
    def __init__(
        self, scene: Scene, journal: Journal, input: Input, output: Output, *, engine: str | None, all_contacts: bool
    ) -> None:
        self.scene, self.input, self.output = scene, input, output
        physics = scene.physics.copy()
        physics.engine = engine or physics.engine
        self.world = world = World(physics, scene.folder, journal, scene.catalog)
        self.core = core = Core(world, scene.groups, watch_all=all_contacts)
        core.filters.layers = list(scene.layers or core.filters.layers)
        self.spawner = Spawner(world, scene.prefabs)
        self.triggers = Triggers(core.dynamics, core.contacts)
        self.waters, self.vehicles, self.characters = Waters(core), Vehicles(core), Characters(core)
        self.joints, self.soft_bodies = Joints(core), SoftBodies(core)
        self.cameras = Cameras(core, input)
        self.user_systems: list[Callable[[float], object]] = []
        self.timings: dict[str, float] | None = None
        """Give this a dict to have each phase's seconds added to it."""
        self.schedule: list[Phase] = [
            ("input", self._begin, True),
            ("user systems", self._run_user_systems, True),
            ("kinematics", core.dynamics.prepare, False),
            ("water", self.waters.process, False),
            ("vehicles", self.vehicles.process, False),
            ("characters", self.characters.process, False),
            ("joints", self.joints.process, False),
            ("engine", core.dynamics.step, False),
            ("joints", self._break_joints, False),
            ("soft bodies", self.soft_bodies.process, False),
            ("characters", self.characters.report_contacts, False),
            ("triggers", self.triggers.process, False),
            ("contacts", core.contacts.process, False),
            ("casts", core.deferred.process, False),
            ("callbacks", self._deliver, False),
            ("destroy", self._remove_destroyed, True),
            ("cameras", self.cameras.process, True),
        ]
        self.spawner.create(
            [Blueprint(e.identity.copy(), e.transform.copy(), list(map(clone, e.components))) for e in scene.objects]
        )
        core.solids.refresh()

    def step(self) -> None:
        world, timings = self.world, self.timings
        world.ecs.select()
        world.step += 1
        paused = world.paused
        dt = 0.0 if paused else world.dt
        world.time += dt
        for name, run, while_paused in self.schedule:
            if paused and not while_paused:
                continue
            if timings is None:
                run(dt)
            else:
                started = time.perf_counter()
                run(dt)
                timings[name] = timings.get(name, 0.0) + time.perf_counter() - started

    def close(self) -> None:
        self.core.dynamics.close()
        self.world.ecs.close()

    def _begin(self, dt: float) -> None:
        self.world.sync()
        self.output.marks.clear()
        self.input.process(dt)

    def _run_user_systems(self, dt: float) -> None:
        for system in self.user_systems:
            system(dt)
            self.world.ecs.select()
            self.world.sync()
        esper.process(dt)
        self.world.sync()

    def _break_joints(self, dt: float) -> None:
        self.joints.find_broken(dt)

    def _deliver(self, dt: float) -> None:
        self.core.contacts.events.clear()
        self.core.deferred.deliver()

    def _remove_destroyed(self, dt: float) -> None:
        world = self.world
        world.sync()
        while world.doomed:
            leaving = list(world.doomed)
            for node in leaving:
                self.core.contacts.forget(node)
            for node in reversed(leaving):
                self.core.contacts.drop_listeners(node)
                world.remove(node)
        self.core.solids.refresh()
