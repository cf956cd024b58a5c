"""Moves children with the nodes of their parents' models."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import esper
import numpy as np

from jostle.components import Attachment, JostleError, Model
from jostle.components.spatial import ORIGIN, Pose
from jostle.systems.assets.rig import ROTATION, Rig, decompose
from jostle.systems.base import arrays
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.features.models.system import Models, in_range
from jostle.systems.world.node import Node
from jostle.systems.world.world import World


@dataclass
class Grip:
    pose: Pose
    """From the model's node."""


class _Link(NamedTuple):
    child: Node
    parent: Node
    number: int
    """Of the model's node."""
    frame: tuple[float, ...]
    """The model's offset, rotation and scale."""


class _Batch(NamedTuple):
    """The links to models of one rig, as arrays."""

    branch: Rig
    """Only as much of it as they need."""
    parents: list[Node]
    slots: Slots
    rows: Slots
    """Each link's place among the parents."""
    numbers: Slots
    frames: Array
    """As matrices of three rows."""
    grips: Array


class Attachments(esper.Processor):
    def __init__(self, world: World, models: Models) -> None:
        self._world, self._models = world, models
        self._links: dict[Node, tuple[Rig, _Link]] = {}
        self._batches: dict[Rig, _Batch] | None = None
        self._branch = lru_cache(maxsize=256)(Rig.branch)
        self._changed = world.watch(Attachment.key, Model.key, "parent", "body")
        self._placed = world.watch("offset")
        self._loose: list[Node] = []
        """Those that came with no parent. A script that spawns one gives it a parent next."""
        self._followed: Array = world.state.column(self, "_followed", 7, fill=np.nan)
        """The local pose that a child was last given here. What differs from it was set by the game."""

    def process(self, dt: float) -> None:
        self._refresh()
        while self._loose:
            if (child := self._loose.pop()).alive and child.parent is None:
                self._world.journal.warn(f'"{child.id}" has an attachment but no parent. Make it the child of a model.')
        if self._batches is None:
            self._batches = self._batched(list(self._links))
        self._follow(self._batches)

    def follow_changes(self) -> None:
        if children := self._refresh():
            self._follow(self._batched(children))

    def offset(self, child: Node) -> Pose | None:
        self.follow_changes()
        return grip.pose if child.parent and (grip := child.get_state(Grip)) else None

    def _refresh(self) -> list[Node]:
        """Gives the linked children that need moving."""
        changed: dict[Node, None] = {}
        for node in self._changed.drain():
            for child in (node, *node.children) if node.children else (node,):
                if Attachment in child.held or Grip in child.held or child in self._links:
                    changed[child] = None
        for child in changed:
            self._link(child)
        for child in self._placed.drain():
            if child.alive and child.parent and (grip := child.get_state(Grip)):
                local, followed = self._world.hierarchy.local_pose(child), tuple(self._followed[child.slot].tolist())
                position = grip.pose[:3] if local[:3] == followed[:3] else local[:3]
                rotation = grip.pose[3:] if local[3:] == followed[3:] else local[3:]
                grip.pose, changed[child], self._batches = (*position, *rotation), None, None
        return [child for child in changed if child in self._links]

    def _link(self, child: Node) -> None:
        world, attachment, parent = self._world, child.get(Attachment), child.parent
        before = self._links.pop(child, None)
        if not child.alive or attachment is None or attachment.node is None:
            child.drop_state(Grip)
        elif child.get_state(Grip) is None:
            child.set_state(Grip(world.hierarchy.local_pose(child) if parent else ORIGIN))
            if parent is None:
                self._loose.append(child)
        if child.alive and attachment and attachment.node and parent:
            try:
                model, rig, number = self._models.node_number(parent, attachment.node)
                world.settle()
                if world.state.free_moving[child.slot]:
                    raise JostleError("It moves by itself. Make it visual_only, a trigger, or a kinematic body.")
                frame = (*model.offset, *model.rotation, *np.broadcast_to(model.scale, 3).tolist())
                if child.active:
                    self._links[child] = rig, _Link(child, parent, number, frame)
            except JostleError as error:
                world.journal.warn(f'"{child.id}" does not follow its attachment. {error}')
        if self._links.get(child) != before:
            self._batches = None

    def _batched(self, children: list[Node]) -> dict[Rig, _Batch]:
        by_rig: dict[Rig, list[_Link]] = {}
        for rig, link in map(self._links.__getitem__, children):
            by_rig.setdefault(rig, []).append(link)
        batches = {}
        for rig, links in by_rig.items():
            rows = {parent: row for row, parent in enumerate(dict.fromkeys(link.parent for link in links))}
            slots, own, numbers = np.array([(link.child.slot, rows[link.parent], link.number) for link in links]).T
            offsets, turns, scales = np.split(np.array([link.frame for link in links]), (3, 7), axis=1)
            frames = np.concatenate([arrays.matrices(turns) * scales[:, None], offsets[:, :, None]], axis=2)
            grips = np.array([link.child.held[Grip].pose for link in links])
            branch, renumbered = self._branch(rig, frozenset(numbers.tolist()))
            numbers = np.array([renumbered[link.number] for link in links])
            batches[rig] = _Batch(branch, list(rows), slots, own, numbers, frames, grips)
        return batches

    def _follow(self, batches: dict[Rig, _Batch]) -> None:
        for rig, parents, slots, rows, numbers, frames, grips in batches.values():
            bones = decompose(frames @ in_range(self._models.matrices(rig, parents)[0][numbers, rows]))
            places, turns = bones[:, :3], bones[:, ROTATION]
            if grips[:, :6].any():
                places, turns = places + arrays.rotate(turns, grips[:, :3]), arrays.multiply(turns, grips[:, 3:])
            local = np.hstack([in_range(places), turns])
            self._followed[slots] = local
            if (moved := (local != self._world.state.local[slots]).any(axis=1)).any():
                slots, local = slots[moved], local[moved]
                self._world.hierarchy.set_many({"position": (slots, local[:, :3]), "rotation": (slots, local[:, 3:])})
        self._placed.clear()
