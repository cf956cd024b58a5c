"""One scene's navigation meshes: one for each size of character that asks."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import cast

from jostle.components import Agent, Body, Character, Collider, FieldError, JostleError, Navigation
from jostle.components.blueprint import Blueprint
from jostle.components.limits import MAX_PATH_TILES
from jostle.components.spatial import ONE, ZERO, Vec
from jostle.systems.base.garbage import collector_paused
from jostle.systems.features.navigation import paths, search
from jostle.systems.features.navigation.colliders import Snapshot, StaticColliders
from jostle.systems.features.navigation.lagging import LaggingMesh
from jostle.systems.features.navigation.mesh import Cache, NavMesh
from jostle.systems.features.navigation.profile import RADIUS, Profile, View
from jostle.systems.features.navigation.work import Baker, finish
from jostle.systems.physics.solid import ALL_LAYERS, DEFAULT_BODY, Solid
from jostle.systems.physics.solids import DEFAULT_COLLIDER
from jostle.systems.physics.system import Physics
from jostle.systems.world.app import PureCache
from jostle.systems.world.node import Node

REACH = 6 * RADIUS
"""How far beside the mesh the end of a path may be, in cells."""
MOST_EXACT_SIZES = 3
"""Agents of yet other sizes share meshes that are baked for a little more than they need."""
_DEFAULT = Character()
_MOST_PROFILES = 16


class Bakes(dict[Profile, Cache], PureCache):
    """It outlives the scene, so that a restart bakes nothing again."""


class Meshes:
    def __init__(self, physics: Physics, settings: Navigation, kept: Bakes) -> None:
        self._physics, self._world, self.settings = physics, physics.world, settings
        self._colliders = StaticColliders(physics)
        self._latest: dict[Profile, NavMesh] = {}
        self._lagging: dict[Profile, LaggingMesh] = {}
        self._kept, self.baker = kept, Baker()
        self._locked = {"capsule": 0, "rigid": 0}
        """How many solids of each role have lock_2d."""
        for solid in physics.solids.of.values():
            self._solid_changed(None, solid)
        physics.solids.listeners.append(self._solid_changed)

    def snapshot(self) -> Snapshot:
        return self._colliders.snapshot()

    def current(self, profile: Profile) -> NavMesh:
        snapshot, mesh = self.snapshot(), self._latest.get(profile)
        if mesh is None or mesh.snapshot is not snapshot:
            mesh = self._latest[profile] = NavMesh(profile, snapshot, self._cache_of(profile))
        return mesh

    def for_agents(self, profile: Profile) -> LaggingMesh:
        """For a size that no agent is using. It keeps the tiles that it had, where nothing has changed."""
        if lagging := self._lagging.pop(profile, None):
            lagging.catch_up(self.snapshot())
        else:
            lagging = LaggingMesh(profile, self.snapshot(), self._cache_of(profile), self.baker)
        self._lagging[profile] = lagging
        if len(self._lagging) > _MOST_PROFILES:
            del self._lagging[next(iter(self._lagging))]
        return lagging

    def view_of(self, solid: Solid) -> View:
        return self._view(solid.lock_2d, solid.gravity_factor)

    def profile_of(self, solid: Solid) -> Profile:
        """For a character."""
        node, mask = solid.node, solid.mask if solid.group is None else ALL_LAYERS
        return self._profile(node.get(Character) or _DEFAULT, node.scale, self.view_of(solid), node.pose[2], mask)

    def warm(self, prefabs: list[Blueprint]) -> None:
        """Bakes at load what the scene's agents, and those of its prefabs, would otherwise wait for in play."""
        wanted: dict[Profile, Vec] = {}
        for node, _ in self._world.each(Agent):
            if (solid := self._physics.solid_of(node)) and solid.role == "capsule":
                wanted.setdefault(self.profile_of(solid), node.pose[:3])
        for prefab in prefabs:
            held = {type(part): part for part in prefab.components}
            if Agent in held and Character in held:
                character, body = held[Character], held.get(Body, DEFAULT_BODY)
                flat = character.lock_2d or body.lock_2d or self._world.physics.dimensions == 2
                mask = self._physics.filters.mask(held.get(Collider, DEFAULT_COLLIDER).collides_with)
                view = self._view(flat, body.gravity_factor)
                scale = cast(Vec, prefab.transform.scale)
                wanted.setdefault(self._profile(character, scale, view, 0.0, mask), ZERO)
        sizes = dict(islice(wanted.items(), MOST_EXACT_SIZES))
        for profile, place in islice(wanted.items(), MOST_EXACT_SIZES, None):
            sizes.setdefault(profile.rounded_up(), place)
        with collector_paused():
            for profile, place in islice(sizes.items(), 2 * MOST_EXACT_SIZES):
                x, _, z = profile.to_grid(place)
                self.for_agents(profile).bake_around(x, z)

    def default_profile(self, z: float) -> Profile:
        """For whom no character is named. A game is flat if it says so, or if its characters or bodies are."""
        self._physics.solids.refresh()
        physics = self._world.physics
        falls, metre = bool(physics.gravity[1]), 1 / physics.scale
        flat = physics.dimensions == 2 or self._locked["capsule"] or (self._locked["rigid"] and not falls)
        view = self._view(bool(flat), 1.0)
        # Seen from above, a default character is a disc.
        height = 2 * _DEFAULT.radius if view == "top" else _DEFAULT.height
        return self._profile(
            Character(height=height), (metre, metre, metre) if metre != 1 else ONE, view, z, ALL_LAYERS
        )

    def find_path(self, start: Vec, end: Vec, character: Node | None) -> list[Vec] | None:
        solid = character and self._physics.solid_of(character)
        if character and not (solid and solid.role == "capsule"):
            raise JostleError(f'"{character.id}" is not a character. Give it a character component: character = {{}}.')
        profile = self.profile_of(solid) if solid else self.default_profile(start[2])
        mesh = self.current(profile)
        first, last = (mesh.locate(*profile.to_grid(point), REACH) for point in (start, end))
        if first is None or last is None or finish(search.island_between(mesh, first, last)):
            return None
        route = finish(search.route(mesh, first, last))
        if route.gave_up:
            self.warn_of_long_search()
        if route.corners[-1] is not last:
            return None
        points = finish(paths.clear_of_walls(mesh, paths.on_ground(mesh, route)))
        return [profile.to_world(*point) for point in points]

    def warn_of_long_search(self) -> None:
        self._world.journal.warn(
            f"A search for a path gave up: it may cover {MAX_PATH_TILES} tiles of the navigation mesh, each 32 radii "
            "wide. Ask for a nearer place, or if the level is built at a larger scale, raise navigation.radius."
        )

    def _cache_of(self, profile: Profile) -> Cache:
        cache = self._kept[profile] = self._kept.pop(profile, Cache())
        if len(self._kept) > _MOST_PROFILES:
            del self._kept[oldest := next(iter(self._kept))]
            self._latest.pop(oldest, None)
        return cache

    def _view(self, flat: bool, gravity_factor: float) -> View:
        return "3d" if not flat else "side" if self._world.physics.gravity[1] * gravity_factor else "top"

    def _profile(self, character: Character, scale: Vec, view: View, z: float, mask: int) -> Profile:
        settings = self.settings
        radius = settings.radius or character.radius * max(scale[0], scale[2])
        height = max(settings.height or character.height * scale[1], 2 * radius)
        slope = character.max_slope if settings.max_slope is None else settings.max_slope
        step = character.step_height * scale[1] if settings.step_height is None else settings.step_height
        # Rounded, so that nearly equal planes share a mesh.
        plane = 0.0 if view == "3d" else round(z / radius * 4) * radius / 4
        radius, height, slope, step = _rounded(radius, height, slope, step)
        return Profile(radius, height, slope, step, self._layers() & mask, view, plane)

    def _layers(self) -> int:
        try:
            return self._physics.filters.named(self.settings.layers)
        except FieldError as error:
            self._world.journal.warn(str(error.within("navigation")))
            return self._physics.filters.mask(self.settings.layers)

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        for solid, change in ((old, -1), (new, 1)):
            if solid and solid.lock_2d and solid.role in self._locked:
                self._locked[solid.role] += change


def _rounded(*values: float) -> Iterator[float]:
    """A scale that comes through a parent's rotation differs in its last digits."""
    return (value and round(value, 6 - math.floor(math.log10(value))) for value in values)
