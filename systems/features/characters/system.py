"""Steps every character, and reports what each touches."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import esper
import numpy as np

from jostle.components import Character, JostleError
from jostle.components.limits import MAX_COORDINATE
from jostle.components.spatial import ZERO, Vec
from jostle.systems.base import vectors
from jostle.systems.features.characters.controller import Controller
from jostle.systems.features.characters.neighbours import find_neighbours
from jostle.systems.features.characters.obstacle import Touch
from jostle.systems.features.characters.surroundings import Surroundings
from jostle.systems.features.characters.walker import Walker
from jostle.systems.features.characters.walking import NEAR
from jostle.systems.features.water.volumes import active_volumes
from jostle.systems.geometry.placed import Placed
from jostle.systems.physics.backend import Contact
from jostle.systems.physics.contacts import key_of
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.system import Physics
from jostle.systems.world.node import Node

_PARTING = 0.1
"""A contact lasts until the gap is this share of the radius."""


class Characters(esper.Processor):
    def __init__(self, core: Physics) -> None:
        self._core, self._world, self._state = core, core.world, core.world.state
        self._walkers: dict[Node, Walker] = {}
        """Disabled characters too, which keep their velocity."""
        self._active: list[Walker] = []
        self._changed = self._world.watch("character")
        self._reset = self._world.watch("reset")
        self._placed: dict[Solid, list[Placed[Any]]] = {}
        """Where characters and soft bodies are, within this step."""
        self._seen = 0
        self._gravity = 0.0
        self._reporting = False
        core.solids.listeners.append(self._solid_changed)

    def velocity(self, node: Node) -> Vec:
        walker = self._walker(node)
        return walker.in_plane(walker.velocity)

    def set_velocity(self, node: Node, velocity: Vec) -> None:
        self._walker(node).set_velocity((velocity[0], velocity[1], velocity[2]))

    def is_grounded(self, node: Node) -> bool:
        return self._walker(node).ground is not None

    def ground_normal(self, node: Node) -> Vec | None:
        ground = self._walker(node).ground
        return ground and ground.normal

    def is_swimming(self, node: Node) -> bool:
        return self._walker(node).swimming

    def process(self, dt: float) -> None:
        self._refresh()
        walkers, world, state = self._active, self._world, self._state
        if not walkers:
            return
        gravity, volumes = world.physics.gravity[1], active_volumes(world)
        controller = Controller(self._core.motions, volumes, gravity, 1 / world.physics.scale, dt)
        slots = np.array([walker.solid.slot for walker in walkers])
        poses = state.pose[slots].tolist()
        for walker, pose in zip(walkers, poses, strict=True):
            self._follow_object(walker, pose)
            controller.read_ground(walker)
        undisturbed = gravity == self._gravity and not volumes
        moved = []
        for walker, (solids, box) in zip(walkers, find_neighbours(self._core, walkers, dt), strict=True):
            solids = [solid for solid in solids if self._blocks(walker, solid)]
            if walker.resting and undisturbed and self._unchanged(walker, solids):
                continue
            position, rotation = walker.position, walker.rotation
            walker.surroundings.gather(solids, box)
            controller.step(walker)
            if walker.position != position or walker.rotation != rotation:
                self._placed.pop(walker.solid, None)
                moved.append(walker)
        self._placed.clear()
        self._seen, self._gravity = state.clock, gravity
        if moved:
            slots = np.array([walker.solid.slot for walker in moved])
            new_poses = [walker.position + walker.rotation for walker in moved]
            state.pose[slots] = np.clip(new_poses, -MAX_COORDINATE, MAX_COORDINATE)
            world.hierarchy.simulated(slots)
            state.placed_at[slots] = state.clock

    def report_contacts(self, dt: float) -> None:
        if not (self._active or self._reporting):
            return
        contacts = self._core.contacts
        found = [(walker, touch) for walker in self._active for touch in self._touches(walker, dt)]
        contacts.report(
            "characters",
            [Contact(walker.solid, t.solid, t.point, t.normal, max(0.0, -t.distance)) for walker, t in found],
        )
        self._reporting = bool(found)
        for walker, touch in found:
            pair = contacts.pairs.get(key_of(walker.solid, touch.solid))
            if pair and not pair.entered:
                # The controller has already stopped the character, so its velocity tells nothing of the impact.
                other = walker.pushed.get(touch.solid) or self._approach(touch)
                pair.speed = max(0.0, vectors.dot(vectors.sub(other, walker.approach), touch.normal))

    def _approach(self, touch: Touch) -> Vec:
        if touch.solid.role == "capsule":
            return self._walkers[touch.solid.node].approach
        before = self._core.dynamics.velocity_before[touch.solid.slot].tolist()
        return vectors.add(before, vectors.cross(before[3:], vectors.sub(touch.point, touch.solid.centre_of_mass())))

    def _touches(self, walker: Walker, dt: float) -> Iterator[Touch]:
        """One for each solid that it met in this step, or has not yet parted from."""
        me, around, pairs = walker.solid, walker.surroundings, self._core.contacts.pairs
        found = {touch.solid: touch for touch in reversed(walker.bumps) if me.watched or touch.solid.watched}
        if walker.ground and (me.watched or walker.ground.solid.watched):
            found.setdefault(walker.ground.solid, walker.ground)
        for obstacle in around.obstacles:
            solid = obstacle.solid
            if not (me.watched or solid.watched) or solid in found:
                continue
            if key_of(me, solid) in pairs:
                # A body that is being pushed keeps one step ahead.
                lead = vectors.length(walker.approach) * dt if solid.motion != "static" else 0.0
                gap = _PARTING * around.radius + lead
            else:
                gap = 0.0 if solid.motion == "dynamic" else NEAR * obstacle.skin
            if gap and obstacle.within(walker.position, gap):
                found[solid] = obstacle.touch()
        return iter(found.values())

    def _walker(self, node: Node) -> Walker:
        self._refresh()
        if node not in self._walkers:
            raise JostleError(f'"{node.id}" is not a character. Give it a character component: character = {{}}.')
        return self._walkers[node]

    def _refresh(self) -> None:
        solids = self._core.solids
        solids.refresh()
        if self._changed:
            for node in self._changed.drain():
                character = node.get(Character) if node.alive else None
                if character is None:
                    self._walkers.pop(node, None)
                    continue
                if node not in self._walkers:
                    self._walkers[node] = Walker(Surroundings(partial(self._find, node), self._place))
                if solid := solids.of.get(node):
                    self._walkers[node].configure(solid, character)
                else:
                    self._walkers[node].ground = None
            self._active = [walker for node, walker in self._walkers.items() if node in solids.of]
        for node in self._reset.drain() if self._reset else ():
            if node in self._walkers:
                self._walkers[node].stop()

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        if new is not None and new.role == "capsule":
            self._changed[new.node] = None

    def _follow_object(self, walker: Walker, pose: list[float]) -> None:
        """Takes in what scripts did to the object, and to its ground."""
        x, y, z, qx, qy, qz, qw = pose
        if (x, y, z) != walker.position:
            if math.dist((x, y, z), walker.position) > walker.surroundings.radius:
                # As a move, this would fling whatever lies near either end.
                self._world.hierarchy.set_world(walker.solid.node, (x, y, z, qx, qy, qz, qw), jump=True)
                walker.ground, walker.actual, walker.trapped, walker.just_placed = None, ZERO, False, True
            walker.position, walker.resting = (x, y, z), False
        if (qx, qy, qz, qw) != walker.rotation:
            walker.turn_to((qx, qy, qz, qw))
        ground = walker.ground
        if ground and (now := self._core.solids.of.get(ground.solid.node)) is not ground.solid:
            walker.ground, walker.resting = ground._replace(solid=now) if now else None, False

    def _unchanged(self, walker: Walker, solids: list[Solid]) -> bool:
        moved_at, seen = self._state.moved_at, self._seen
        return solids == walker.surroundings.solids and all(moved_at[solid.slot] <= seen for solid in solids)

    def _blocks(self, walker: Walker, solid: Solid) -> bool:
        if solid is walker.solid or solid.role == "trigger" or not self._core.filters.collide(walker.solid, solid):
            return False
        # What it carries would push it along for ever.
        node: Node | None = solid.node
        while node is not None and node.parent is not None and not self._state.free_moving[node.slot]:
            node = node.parent
        return node is not walker.solid.node

    def _find(self, node: Node, lower: Vec, upper: Vec) -> list[Solid]:
        walker = self._walkers[node]
        return [solid for solid in self._core.broadphase.within(lower, upper) if self._blocks(walker, solid)]

    def _place(self, solid: Solid) -> list[Placed[Any]]:
        if solid.role == "rigid":
            return solid.placed()
        if solid not in self._placed:
            walker = self._walkers.get(solid.node)
            self._placed[solid] = (
                [walker.surroundings.capsule.moved_to(walker.position)] if walker else [*solid.placed()]
            )
        return self._placed[solid]
