"""One scene while it runs: its systems, and the order of a step."""

import time
from collections.abc import Callable

import esper

from jostle.components import JostleError
from jostle.runtime.scenes.scene import Scene
from jostle.systems.base.garbage import collector_paused
from jostle.systems.base.journal import Journal
from jostle.systems.features.cameras.system import Cameras
from jostle.systems.features.characters.system import Characters
from jostle.systems.features.joints.system import Joints
from jostle.systems.features.soft_bodies.system import SoftBodies
from jostle.systems.features.triggers.system import Triggers
from jostle.systems.features.tweens.system import Tweens
from jostle.systems.features.vehicles.system import Vehicles
from jostle.systems.features.water.system import Waters
from jostle.systems.physics.contacts import Event
from jostle.systems.physics.core import Core
from jostle.systems.physics.crowding import Crowding
from jostle.systems.physics.own_gravity import OwnGravity
from jostle.systems.scripting.stage import Session, Stage
from jostle.systems.scripting.system import Scripting
from jostle.systems.world.node import Node
from jostle.systems.world.spawning import Spawner, duplicate
from jostle.systems.world.world import World

Phase = tuple[str, Callable[[float], object], bool]
"""A name, what to run, and whether it also runs while the game is paused."""
_DESTROY_ROUNDS = 4
"""An onDestroy may destroy more. What is left after this many rounds goes in the next step."""


class Simulation:
    @collector_paused()
    def __init__(
        self, scene: Scene, session: Session, journal: Journal, *, engine: str | None, all_contacts: bool, step: int = 0
    ) -> None:
        self.scene, self.input, self.output = scene, session.input, session.output
        physics = scene.physics.copy()
        physics.engine = engine or physics.engine
        self.world = world = World(physics, scene.folder, journal, scene.catalog)
        world.step = step
        for warning in scene.warnings:
            journal.warn(warning)
        self.core = core = Core(world, scene.groups, watch_all=all_contacts)
        core.filters.layers = list(scene.layers or core.filters.layers)
        self.spawner, self.tweens, self.own_gravity = Spawner(world, scene.prefabs), Tweens(world), OwnGravity(core)
        self.triggers = Triggers(core.dynamics, core.contacts)
        self.waters, self.vehicles, self.characters = Waters(core), Vehicles(core), Characters(core)
        self.joints, self.soft_bodies, self.cameras = Joints(core), SoftBodies(core), Cameras(core, session.input)
        self.scripts = Scripting(
            Stage(
                *(session, scene.file, core, self.spawner, self.tweens),
                *(self.own_gravity, self.characters, self.vehicles, self.cameras),
            )
        )
        self.user_systems: list[Callable[[float], object]] = []
        self.contact_listeners: dict[Node, list[Callable[[Event], None]]] = {}
        self.timings: dict[str, float] | None = None
        """Give this a dict to have each phase's seconds added to it."""
        self._broken_joints: list[tuple[Node, float]] = []
        self.schedule: list[Phase] = [
            ("input", self._begin, True),
            ("timers", self.scripts.begin, True),
            ("tweens", self.tweens.process, False),
            ("update", self.scripts.process, True),
            ("user systems", self._run_user_systems, True),
            ("kinematics", Crowding(core.solids, self.scripts.note_crowded).process, False),
            ("kinematics", core.dynamics.prepare, False),
            ("kinematics", self.own_gravity.process, False),
            ("water", self.waters.process, False),
            ("vehicles", self.vehicles.process, False),
            ("characters", self.characters.process, False),
            ("joints", self.joints.process, False),
            ("engine", core.dynamics.step, False),
            ("joints", self._find_broken_joints, False),
            ("soft bodies", self.soft_bodies.process, False),
            ("characters", self.characters.report_contacts, False),
            ("triggers", self.triggers.process, False),
            ("contacts", core.contacts.process, False),
            ("casts", core.deferred.process, False),
            ("callbacks", self._run_callbacks, False),
            ("late update", self.scripts.late_update, True),
            ("destroy", core.motions.drop_paused_forces, True),
            ("destroy", self.remove_destroyed, True),
            ("cameras", self.cameras.process, True),
        ]
        try:
            self.spawner.create([duplicate(entry) for entry in scene.objects])
            core.solids.refresh()
            core.dynamics.start(list(scene.prefabs.values()))
        except JostleError as error:
            self.close()
            raise JostleError(f"{scene.file}: {error}") from None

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
        self.world.close()

    def _begin(self, dt: float) -> None:
        self.world.sync()
        self.output.marks.clear()
        self.input.process(dt)

    def _run_user_systems(self, dt: float) -> None:
        for system in (*self.user_systems, esper.process):
            system(dt)
            # The system may have stepped another game.
            self.world.ecs.select()
            self.world.sync()
        self.scripts.start_new()

    def _find_broken_joints(self, dt: float) -> None:
        self._broken_joints += self.joints.find_broken(dt)

    def _run_callbacks(self, dt: float) -> None:
        self.scripts.deliver_touches(self._deliver_contacts())
        while self._broken_joints:
            node, force = self._broken_joints.pop(0)
            self.scripts.send(node, "joint_broken", {"force": force}, sender=node.id, now=True)
        self.core.deferred.deliver()

    def _deliver_contacts(self) -> list[Event]:
        contacts = self.core.contacts
        events, contacts.events = contacts.events, []
        self.scripts.deliver_contacts(events)
        for event in events if self.contact_listeners else ():
            for node in (event[1].a, event[1].b):
                for listener in self.contact_listeners.get(node, ()):
                    listener(event)
        return events

    def remove_destroyed(self, dt: float) -> None:
        world, contacts = self.world, self.core.contacts
        world.sync()
        for _ in range(_DESTROY_ROUNDS):
            leaving = list(world.doomed)
            if not leaving:
                break
            for node in leaving:
                contacts.forget(node)
            self._deliver_contacts()
            self.scripts.farewell(leaving, destroyed=True)
            for node in reversed(leaving):
                contacts.drop_listeners(node)
                self.contact_listeners.pop(node, None)
                world.remove(node)
            self.joints.settle()
            self.scripts.start_new()
        self.core.solids.refresh()
        self.core.motions.settle()
