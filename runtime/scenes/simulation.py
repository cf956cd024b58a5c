"""One scene while it runs: its systems, and the order of a step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import esper

from jostle.components import JostleError, WindowSettings
from jostle.runtime.scenes.keeping import Kept
from jostle.runtime.scenes.lint import LookWarnings, ShapeWarnings
from jostle.runtime.scenes.scene import Scene
from jostle.systems.base.garbage import collector_paused
from jostle.systems.base.journal import Journal
from jostle.systems.base.output import Output
from jostle.systems.features import FEATURES
from jostle.systems.features.input.state import Input
from jostle.systems.physics.contacts import Event
from jostle.systems.physics.crowding import Crowding
from jostle.systems.physics.feature import install as install_physics
from jostle.systems.physics.system import Physics
from jostle.systems.rendering.optional_files import file_problems
from jostle.systems.scripting import api
from jostle.systems.scripting.functions import Functions, index_of
from jostle.systems.scripting.system import Scripting
from jostle.systems.world.app import App, Feature
from jostle.systems.world.node import Node
from jostle.systems.world.running_settings import RunningSettings
from jostle.systems.world.spawning import Spawner
from jostle.systems.world.world import World

FUNCTION_INDEX = index_of(api.MODULES, FEATURES)
_DESTROY_ROUNDS = 4
"""An onDestroy may destroy more. What is left after this many rounds goes in the next step."""


@dataclass
class RunContext:
    """What all the scenes of one run share."""

    journal: Journal
    engine: str | None = None
    all_contacts: bool = False
    features: Sequence[Feature] = ()
    """The author's own."""
    persistent: list[object] = field(default_factory=list)


class Simulation:
    @collector_paused()
    def __init__(self, scene: Scene, run: RunContext, step: int = 0, kept: Kept | None = None) -> None:
        self.scene = self._started_as = scene
        physics_settings = scene.physics.copy()
        physics_settings.engine = run.engine or physics_settings.engine
        self.world = world = World(physics_settings, scene.folder, run.journal, scene.catalog)
        world.step = step
        for warning in (*scene.warnings, *file_problems(scene.folder, scene.blueprints(), scene.settings.values())):
            run.journal.warn(warning)
        self.physics = physics = Physics(world, scene.groups, watch_all=run.all_contacts)
        physics.filters.layers = list(scene.layers or physics.filters.layers)
        self.app = app = App(world, (*FEATURES, *run.features), run.persistent)
        self.input, self.output = app[Input], app[Output]
        app.add(scene.window.copy())
        app.add(physics)
        app.add(physics.motions)
        install_physics(app)
        self.spawner = Spawner(world, scene.prefabs)
        self.scripts = Scripting(app, scene.file)
        app[Crowding].listeners.append(self.scripts.note_crowded)
        for resource in (self, self.spawner, self.scripts, Functions(app, FUNCTION_INDEX)):
            app.add(resource)
        self.user_systems: list[Callable[[float], object]] = []
        self.contact_listeners: dict[Node, list[Callable[[Event], None]]] = {}
        self.new_listeners: list[tuple[Node, str]] = []
        """Checked at the next step, since the component that calls one may be added after it."""
        add = app.add_processor
        add("input", self._begin, while_paused=True, when=(self.output.marks,))
        add("timers", self.scripts.begin, while_paused=True, when=self.scripts.in_use)
        add("update", self.scripts, while_paused=True, when=self.scripts.in_use)
        add("systems", self._run_user_systems, name="user systems", while_paused=True)
        add("callbacks", self._deliver_contacts, when=(physics.contacts.in_use,))
        add("late_update", self.scripts.late_update, while_paused=True, when=self.scripts.in_use)
        add("cleanup", self.remove_destroyed, name="destroy", while_paused=True)
        looks = LookWarnings(world, scene.blueprints())
        add("cleanup", looks.check_changed, name="destroy", while_paused=True, when=(looks.changed,))
        shapes = ShapeWarnings(world)
        add("cleanup", shapes.check_changed, name="destroy", while_paused=True, when=(shapes.changed,))
        settings = app.add(RunningSettings(app, scene.settings)).tables.values()
        components = [component for entry in scene.prefab_objects() for component in entry.components]
        try:
            app.install_for([*components, *(table for table in settings if table.to_table())])
            app[Functions].check()
            physics.solids.ready = dict(kept.solids) if kept else {}
            self.spawner.create(scene.objects, kept.nodes if kept else ())
            looks.check_changed(0.0)
            physics.solids.refresh()
            self._first_solids, physics.solids.ready = physics.solids.of.copy(), {}
            physics.dynamics.start(list(scene.prefabs.values()))
        except JostleError as error:
            self.close()
            raise scene.refusal(error) from None

    def keep_for(self, scene: Scene) -> Kept | None:
        """What a run of this scene may take over."""
        return Kept(self.physics.solids, self._first_solids) if scene is self._started_as else None

    def adopt(self, scene: Scene) -> None:
        """Takes an edited version of its scene, and passes the window's settings on to the features."""
        self.scene, window = scene, self.app[WindowSettings]
        for name in window.fields:
            setattr(window, name, getattr(scene.window, name))

    def step(self) -> None:
        world = self.world
        if esper.current_world != world.ecs.name:
            world.ecs.select()
        world.step += 1
        paused = world.paused
        dt = 0.0 if paused else world.dt
        world.time += dt
        self.app.schedule.run(dt, paused)

    def close(self) -> None:
        self.physics.dynamics.close()
        self.world.close()

    def _begin(self, dt: float) -> None:
        self.output.marks.clear()

    def _run_user_systems(self, dt: float) -> None:
        for system in (*self.user_systems, esper.process) if self.user_systems or self.world.ecs.processors else ():
            system(dt)
            # The system may have stepped another game.
            self.world.ecs.select()
            self.world.sync()
        if any(self.scripts.in_use):
            self.scripts.start_new()
        if not dt:
            self.physics.contacts.latest.clear()

    def _deliver_contacts(self, dt: float) -> None:
        contacts = self.physics.contacts
        if not contacts.events:
            return
        events, contacts.events = contacts.events, []
        self.scripts.deliver_contacts(events)
        for event in events if self.contact_listeners else ():
            for node in (event[1].a,) if event[1].part else (event[1].a, event[1].b):
                for listener in self.contact_listeners.get(node, ()):
                    listener(event)

    def remove_destroyed(self, dt: float) -> None:
        world, contacts = self.world, self.physics.contacts
        for _ in range(_DESTROY_ROUNDS) if world.doomed else ():
            leaving = list(world.doomed)
            if not leaving:
                break
            for node in leaving:
                contacts.forget(node)
            self._deliver_contacts(dt)
            self.scripts.finalize(leaving, destroyed=True)
            for node in reversed(leaving):
                contacts.drop_listeners(node)
                self.contact_listeners.pop(node, None)
                world.remove(node)
            for hook in world.after_batch:
                hook()
            self.scripts.start_new()
        self.physics.solids.refresh()
        if self.physics.motions.unsettled:
            self.physics.motions.settle()
