"""Brings a running game from one authored scene to another, and leaves alone all that the two agree on."""

from collections.abc import Sequence
from typing import Any

from jostle.components import Component, FieldError, JostleError, Script, Scripts, Transform
from jostle.components.blueprint import Blueprint
from jostle.components.schema.fields import Field, Record
from jostle.components.script import scripts_in
from jostle.runtime.scenes.scene import Scene
from jostle.runtime.scenes.simulation import Simulation
from jostle.runtime.scenes.tables import component_table, components_of, object_table
from jostle.systems.world.access import find_component, remove_component
from jostle.systems.world.hierarchy import Hierarchy
from jostle.systems.world.node import Node
from jostle.systems.world.spawning import duplicate, expand


def fingerprint(scene: Scene) -> list[Any]:
    """What the file says about the run, as plain tables. Equal for two files that say the same."""
    return [
        [record.to_table() for record in (scene.physics, *scene.settings.values())],
        [group.to_table() for group in scene.groups],
        [scene.window.pixels_per_unit, scene.window.resolution],
        dict(scene.actions),
        {name: object_table(prefab, scene.catalog) for name, prefab in scene.prefabs.items()},
        {entry.identity.id: object_table(entry, scene.catalog) for entry in scene.objects},
        [entry.identity.id for entry in scene.objects],
    ]


def needs_restart(old: Scene, new: Scene) -> bool:
    if old.window.pixels_per_unit != new.window.pixels_per_unit:
        return True
    return any(name != "gravity" for name in _differing(old.physics.fields, old.physics, new.physics))


class Patch:
    def __init__(self, simulation: Simulation, new: Scene) -> None:
        self._simulation, self._old, self._new = simulation, simulation.scene, new
        self._world, self._catalog = simulation.world, new.catalog
        self._refusals: list[str] = []

    def apply(self) -> list[str]:
        """Gives what the running game refused. A restart has all of the new scene."""
        simulation, old, new = self._simulation, self._old, self._new
        simulation.adopt(new)
        if new.window.resolution != old.window.resolution:
            simulation.input.screen = new.window.resolution or new.window.size
        simulation.input.actions, simulation.spawner.prefabs = new.actions, dict(new.prefabs)
        _copy_changes(old.physics.fields, old.physics, new.physics, self._world.physics)
        for key, table in new.settings.items():
            _copy_changes(table.fields, old.settings[key], table, simulation.app[type(table)])
        if [group.to_table() for group in new.groups] != [group.to_table() for group in old.groups]:
            simulation.physics.set_groups(new.groups)
        self._patch_objects(old.objects, new.objects)
        for name, prefab in new.prefabs.items():
            if name in old.prefabs and self._differ(old.prefabs[name], prefab):
                self._patch_spawned(name, old.prefabs[name], prefab)
        simulation.remove_destroyed(0.0)
        simulation.scripts.start_new()
        return self._refusals

    def _differ(self, old: Blueprint, new: Blueprint) -> bool:
        return object_table(old, self._catalog) != object_table(new, self._catalog)

    def _patch_spawned(self, name: str, old: Blueprint, new: Blueprint) -> None:
        for id in [id for id in self._world.nodes if id.rpartition("#")[0] == name and "/" not in id[len(name) :]]:
            before, after = list(expand(old, id, None)), list(expand(new, id, None))
            # Whatever spawned it chose its place.
            after[0].transform.position, after[0].transform.rotation = old.transform.position, old.transform.rotation
            self._patch_objects(before, after)

    def _patch_objects(self, old: Sequence[Blueprint], new: Sequence[Blueprint]) -> None:
        world = self._world
        before, after = ({str(entry.identity.id): entry for entry in entries} for entries in (old, new))
        added: dict[str, Blueprint] = {}
        for id, entry in after.items():
            parent = entry.transform.parent
            if id in world.nodes:
                continue
            # What the game has destroyed stays destroyed, and gets no new children.
            if id not in before and (parent is None or parent in world.nodes or parent in added):
                world.release_id(id)
                added[id] = duplicate(entry)
        try:
            world.check_room(len(added))
            self._simulation.spawner.create(list(added.values()))
        except JostleError as error:
            self._refusals.append(f"{self._new.file}: {error}")
        for id, entry in after.items():
            if id in before and id in world.nodes and self._differ(before[id], entry):
                try:
                    self._patch_object(world.nodes[id], before[id], duplicate(entry))
                except JostleError as error:
                    self._refusals.append(f'{self._new.file}: object "{id}": {error}')
        # Rows and columns go by the order of children, which must be the file's, as it would be after a restart.
        if [id for id in before if id in after] != list(after):
            rank = {id: index for index, id in enumerate(after)}
            for node in dict.fromkeys(world.nodes[id].parent for id in after if id in world.nodes):
                if node is not None:
                    node.children = dict.fromkeys(sorted(node.children, key=lambda c: rank.get(c.id, len(rank))))
                    world.notify(node, "children")
        for id in before:
            if id not in after and id in world.nodes:
                world.destroy(world.nodes[id])

    def _patch_object(self, node: Node, old: Blueprint, new: Blueprint) -> None:
        catalog, world = self._catalog, self._world
        _copy_changes(old.identity.fields, old.identity, new.identity, node.identity)
        if _differing(old.transform.fields, old.transform, new.transform):
            _move(world.hierarchy, node, old.transform, new.transform)
        before, after = components_of(old, catalog), components_of(new, catalog)
        for key in before:
            if key not in after:
                remove_component(node, key)
        for key, wanted in after.items():
            was, live = before.get(key), find_component(node, key)
            if was is not None and component_table(key, was, catalog) == component_table(key, wanted, catalog):
                continue
            if isinstance(wanted, Script | Scripts):
                _patch_scripts(node, was, wanted)
            elif not (type(was) is type(wanted) is type(live)):
                world.add_component(node, wanted)
            else:
                try:
                    _copy_changes(
                        (live if isinstance(live, Record) else catalog.declared[key]).fields, was, wanted, live
                    )
                except FieldError:
                    # Some fields are valid only together, such as a character's radius and height.
                    world.add_component(node, wanted)


def _move(hierarchy: Hierarchy, node: Node, old: Transform, new: Transform) -> None:
    """Dynamic children come along too, as they would in a restart."""
    poses = {child: hierarchy.local_pose(child) for child in node.family()[1:]}
    _copy_changes(old.fields, old, new, node.components["transform"])
    for member in node.family():
        if pose := poses.get(member):
            hierarchy.set_local(member, (pose[0], pose[1], pose[2]), (pose[3], pose[4], pose[5], pose[6]))
        # A teleport, or a kinematic body would fling away whatever lies between the two places.
        hierarchy.set_world(member, member.pose, jump=True)


def _patch_scripts(node: Node, was: Component | None, wanted: Component) -> None:
    """The same code runs on, with only the properties that the edit changed."""
    lists = scripts_in(was), scripts_in(wanted), scripts_in(node.components.get("script"))
    if len({tuple((script.file, script.source) for script in scripts) for scripts in lists}) > 1:
        node.world.add_component(node, wanted)
        return
    for old, new, live in zip(*lists, strict=True):
        kept = {
            name: value
            for name, value in live.properties.items()
            if name in new.properties or name not in old.properties
        }
        changed = {name: value for name, value in new.properties.items() if old.properties.get(name) != value}
        live.properties = kept | changed


def _differing(fields: dict[str, Field], old: Any, new: Any) -> list[str]:
    return [n for n, f in fields.items() if f.kind.write(getattr(old, n)) != f.kind.write(getattr(new, n))]


def _copy_changes(fields: dict[str, Field], old: Any, new: Any, live: Any) -> None:
    for name in _differing(fields, old, new):
        setattr(live, name, getattr(new, name))
