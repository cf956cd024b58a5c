"""A game, from Python."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import esper

from jostle.components import Identity, PhysicsSettings, Script, Scripts, Transform
from jostle.components.blueprint import Blueprint
from jostle.components.catalog import Catalog
from jostle.components.kinds import DATA, ROTATION, VECTOR, Integer, Maybe, read_within
from jostle.components.settings import ENGINE
from jostle.runtime.game_object import GameObject, node_in
from jostle.runtime.report import build_report, state_hash
from jostle.runtime.scenes.scene import Scene, load_scene, locate_scene, read_scene
from jostle.runtime.simulation import Simulation
from jostle.systems.arrays import Array
from jostle.systems.files import GameFolder
from jostle.systems.input import Input
from jostle.systems.journal import Journal
from jostle.systems.output import Output

_COUNT = Integer(0, 1e15)


class Game:
    """A scene and the systems that run it. Several games can share a process, on one thread."""

    def __init__(
        self,
        scene: Mapping[str, Any] | Scene | None = None,
        *,
        engine: str | None = None,
        seed: int = 0,
        components: Iterable[type] = (),
        all_contacts: bool = False,
        folder: str | Path = ".",
        journal: Journal | None = None,
    ) -> None:
        """`scene` holds what a scene file would, with its paths relative to `folder`."""
        if not isinstance(scene, Scene):
            scene = read_scene(DATA.read(scene or {}), GameFolder(Path(folder)), "scene", Catalog(components))
        self._engine = read_within(Maybe(ENGINE), engine, "engine")
        self.seed: int = read_within(Integer(-1e15, 1e15), seed, "seed")
        self._all_contacts = all_contacts
        self.journal = journal or Journal()
        self.input, self.output = Input(), Output()
        self.input.actions, self.input.screen = scene.actions, scene.window.size
        self.time = 0.0
        self.finished = False
        self.simulation = Simulation(
            scene, self.journal, self.input, self.output, engine=self._engine, all_contacts=all_contacts
        )

    @classmethod
    def load(cls, path: str | Path, *, components: Iterable[type] = (), **options: Any) -> Self:
        """Opens a scene file, or a folder's main.toml."""
        return cls(load_scene(*locate_scene(path), Catalog(components)), **options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.simulation.close()

    @property
    def engine(self) -> str:
        return self.simulation.core.dynamics.engine.name

    @property
    def physics(self) -> PhysicsSettings:
        return self.simulation.world.physics

    @property
    def steps(self) -> int:
        return self.simulation.world.step

    def step(self, count: int = 1) -> None:
        for _ in range(read_within(_COUNT, count, "count")):
            before = self.simulation.world.time
            self.simulation.step()
            self.time += self.simulation.world.time - before

    def spawn(self, *components: Any) -> GameObject:
        simulation = self.simulation
        simulation.world.sync()
        scripts = [part for part in components if isinstance(part, Script)]
        parts = [part for part in components if not isinstance(part, Script | Identity | Transform)]
        parts += [Scripts(scripts=tuple(scripts))] if len(scripts) > 1 else scripts
        identity = next((part for part in components if isinstance(part, Identity)), Identity())
        transform = next((part for part in components if isinstance(part, Transform)), Transform())
        simulation.world.check_room(1, [identity.id] if identity.id else [])
        simulation.spawner.check_parent(transform.parent)
        return GameObject(simulation, simulation.spawner.create([Blueprint(identity, transform, parts)])[0])

    def spawn_prefab(self, name: str, position: Any = None, rotation: Any = None) -> GameObject:
        position, rotation = Maybe(VECTOR).read(position), Maybe(ROTATION).read(rotation)
        return GameObject(self.simulation, self.simulation.spawner.spawn(name, position, rotation)[0])

    def object(self, target: int | str) -> GameObject:
        return GameObject(self.simulation, node_in(self.simulation, target))

    def add_system(self, system: esper.Processor | Callable[["Game", float], Any]) -> None:
        self.simulation.user_systems.append(
            system.process if isinstance(system, esper.Processor) else lambda dt: system(self, dt)
        )

    def poses(self) -> tuple[Sequence[str], Array]:
        world = self.simulation.world
        world.sync()
        ids, slots = world.listing()
        return ids, world.state.pose[slots]

    def state_hash(self) -> str:
        return state_hash(self.simulation.world)

    def report(self) -> dict[str, Any]:
        return build_report(self.simulation, self.time)
