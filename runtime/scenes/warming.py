"""Does at load the slow work that a prefab, or a disabled object, would otherwise do when it first appears."""

from collections.abc import Callable, Collection
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import Any

import numpy.ma  # noqa: F401  # np.unique would import it at its first call, which may be in play.

from jostle.components import Component, Hull, Identity, JostleError, Mesh, Polygon, Transform
from jostle.components.blueprint import Blueprint
from jostle.components.script import scripts_in
from jostle.runtime.scenes.simulation import RunContext, Simulation
from jostle.systems.base.game_lock import turn
from jostle.systems.physics.queries.index import import_tree
from jostle.systems.physics.solids import Solids
from jostle.systems.world.app import Warming

_SPACING = 100.0


def warm_scripts(simulation: Simulation) -> None:
    entries = simulation.scene.prefab_objects()
    parts = (part for entry in entries for part in entry.components if getattr(part, "key", "") == "script")
    simulation.scripts.precompile([script for part in parts for script in scripts_in(part)])


def warm_features(simulation: Simulation) -> None:
    for warming in simulation.app.all(Warming):
        warming.run(list(simulation.scene.prefab_objects()))


def warm_colliders(simulation: Simulation, scratch_run: RunContext) -> None:
    """Steps one of each slow collider in a scratch world, which imports, compiles and caches what it needs."""
    scene, solids = simulation.scene, simulation.physics.solids
    if scene.prefabs:
        simulation.physics.dynamics.chooser.import_successors()
        import_tree()
    world = simulation.world
    switches: list[Any] = [kind for kind in world.ecs.holders if hasattr(kind, "enabled") and kind is not Identity]
    off = {node.id for node in world.nodes.values() if not node.active}
    off.update(node.id for kind in switches for node, part in world.each(kind) if not part.enabled)
    waiting = [entry for entry in scene.objects if entry.identity.id in off] if off else []
    samples = [
        Blueprint(Identity(), Transform(scale=entry.transform.scale), parts)
        for entry in (*scene.prefab_objects(), *waiting)
        if (parts := _slow_collider(entry, solids))
    ]
    try_out(simulation, scratch_run, {repr((each.components, each.transform.scale)): each for each in samples}.values())


def try_out(
    simulation: Simulation,
    scratch_run: RunContext,
    samples: Collection[Blueprint],
    then: Callable[[Simulation], None] = lambda _: None,
) -> None:
    """Steps the samples, set well apart, in a scratch world with the scene's settings, and hands that to `then`.

    What is refused there is refused again, with its message, if the game spawns it.
    """
    if not samples:
        return
    scratch_run.engine = simulation.physics.dynamics.engine.name
    empty = replace(simulation.scene, objects=[], prefabs={})
    with turn(), ExitStack() as stack, suppress(JostleError):
        stack.callback(simulation.world.ecs.select)
        scratch = stack.enter_context(closing(Simulation(empty, scratch_run)))
        for number, sample in enumerate(samples):
            sample.transform.position = (number * _SPACING, 0, 0)
            with suppress(JostleError):
                scratch.spawner.create([sample])
        with suppress(JostleError):
            scratch.step()
        then(scratch)


def _slow_collider(entry: Blueprint, solids: Solids) -> list[Component]:
    """Copies of the components that make it, all switched on. Empty for a primitive, which is quick."""
    keys = {"shape", "collider", "body", *(rules.key for rules in solids.rules if rules.replaces_collider)}
    held = {part.key: part.copy() for part in entry.components if isinstance(part, Component) and part.key in keys}
    for part in held.values():
        if "enabled" in part.fields:
            part.__dict__["enabled"] = True
    slow = solids.role(held) and (solids.supplier(held) or isinstance(held.get("shape"), Hull | Mesh | Polygon))
    return list(held.values()) if slow else []
