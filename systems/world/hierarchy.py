"""Parents and children: local and world poses, and scale."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from jostle.components import JostleError, Vec3
from jostle.components.limits import MAX_NESTING
from jostle.components.spatial import NO_ROTATION, ONE, ZERO, Pose, Quat, Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array, Mask, Slots
from jostle.systems.world.node import Node, NodeStore

_COLUMNS = {"position": slice(0, 3), "rotation": slice(3, 7)}
_FEW = 6
_WIDE = 40
"""From this many children a level on average, numpy beats a plain loop."""


class Hierarchy:
    """World poses are always current: a move carries the children along at once."""

    def __init__(self, world: NodeStore) -> None:
        self._world = world
        self._state = world.state

    # The live fields of a transform.

    def take(self, node: Node, values: dict[str, Any]) -> None:
        self.place_new([node], [values])

    def place_new(self, nodes: list[Node], transforms: list[dict[str, Any]]) -> None:
        """Gives new objects their first poses. They are attached already, and parents come first."""
        state = self._state
        placed: dict[Node, tuple[Pose, Vec]] = {}
        for node, values in zip(nodes, transforms, strict=True):
            pose = (*values.get("position", ZERO), *values.get("rotation", NO_ROTATION))
            scale = node.local_scale = values.get("scale", ONE)
            if (parent := node.parent) is not None:
                state.local[node.slot] = pose
                above, outer = placed.get(parent) or (parent.pose, parent.scale)
                scale = vectors.times(scale, _stretch(outer, pose[3:]))
                pose = vectors.compose(above, (*vectors.times(pose, outer), *pose[3:]))
            placed[node] = pose, scale
        if len(nodes) < _FEW:
            for node, (pose, scale) in placed.items():
                self._start(node.slot, pose, scale)
        else:
            self._start(np.array([node.slot for node in nodes]), *map(_rows, zip(*placed.values(), strict=True)))

    def _start(self, slots: int | Slots, poses: Pose | Array, scales: Vec | Array) -> None:
        state = self._state
        state.pose[slots] = state.previous[slots] = poses
        state.scale[slots], state.used[slots] = scales, True
        state.jumped_at[slots] = state.touch(slots)

    def read(self, node: Node, name: str) -> Any:
        if name == "parent":
            return node.parent.id if node.parent else None
        if name == "scale":
            return Vec3(*node.local_scale)
        pose = self.local_pose(node)
        return Vec3(*pose[:3]) if name == "position" else pose[3:]

    def write(self, node: Node, name: str, value: Any) -> None:
        if name == "parent":
            self.set_parent(node, value and self._world.require(value), keep_world=False)
        elif name == "scale":
            self.set_scale(node, value)
        else:
            self.set_local(node, **{name: value})

    def give_back(self, node: Node) -> dict[str, Any]:
        pose = node.pose
        return {"position": pose[:3], "rotation": pose[3:], "scale": node.local_scale}

    def local_pose(self, node: Node) -> Pose:
        if node.parent is None:
            return node.pose
        self._world.settle()
        if self._state.free_moving[node.slot]:
            return _seen_from(node.parent, node.pose)
        return tuple(self._state.local[node.slot].tolist())

    def set_local(self, node: Node, position: Vec | None = None, rotation: Quat | None = None) -> None:
        old = self.local_pose(node)
        pose = (*(position or old[:3]), *(rotation or old[3:]))
        if node.parent is not None:
            self._state.local[node.slot] = pose
            pose = _placed_under(node.parent, pose)
        self._place(node, pose, jump=False)
        if rotation and node.parent and len(set(node.parent.scale)) > 1:
            self._rescale(node)

    def set_world(self, node: Node, pose: Pose, *, jump: bool = False) -> None:
        """A jump is a teleport: the object does not pass through the space between."""
        if node.parent is not None:
            self._state.local[node.slot] = _seen_from(node.parent, pose)
        self._place(node, pose, jump)
        if node.parent is not None:
            self.turned(np.array([node.slot]))

    def look_at(self, node: Node, point: vectors.Floats, up: vectors.Floats) -> None:
        pose = node.pose
        forward = vectors.sub(point, pose)
        if vectors.length(forward) > 1e-12:
            rotation = vectors.looking_along(forward, up)
            if node.parent is not None:
                rotation = vectors.normalised(vectors.multiply(vectors.inverse(node.parent.pose[3:]), rotation))
            self.set_local(node, rotation=rotation)

    def moves_freely(self, slots: Slots) -> Mask:
        """Which are children that do not follow their parent."""
        children = self._state.parent[slots] >= 0
        if children.any():
            self._world.settle()
            children &= self._state.free_moving[slots]
        return children

    def read_many(self, name: str, slots: Slots) -> Array:
        """The local "position" or "scale" of roots and of children that follow."""
        if name == "scale":
            return np.array([node.local_scale for node in self._nodes(slots.tolist())], float)
        return np.where(self._state.parent[slots, None] >= 0, self._state.local[slots, :3], self._state.pose[slots, :3])

    def set_many(self, edits: Mapping[str, tuple[Slots, Array]]) -> None:
        """Sets the local "position", "rotation" or "scale" of roots and of children that follow. Each moves once."""
        state, related, resized = self._state, [], []
        for name, (slots, values) in edits.items():
            if not len(slots):
                continue
            children = state.parent[slots] >= 0
            if len(relatives := slots[children | state.has_children[slots]]):
                self._world.settle()
                related += relatives.tolist()
            if name == "scale":
                scales = dict(zip(slots.tolist(), range(len(slots)), strict=True))
                for node, scale in zip(self._nodes(scales), values[list(scales.values())].tolist(), strict=True):
                    if node.local_scale != (scale := tuple(scale)):
                        node.local_scale = scale
                        resized.append(node)
                continue
            state.placed_at[slots] = state.touch(slots)
            if len(relatives) and len(inner := slots[children]):
                state.local[inner, _COLUMNS[name]] = values[children]
                self._world.notify_all(self._nodes(dict.fromkeys(inner.tolist())), "offset")
                if name == "rotation":
                    resized += self._stretched(inner)
                slots, values = slots[~children], values[~children]
            state.pose[slots, _COLUMNS[name]] = values
        parents = self._resize(resized) if resized else []
        if related:
            moved = self._nodes(dict.fromkeys(related))
            parents += [node for node in moved if node.parent is None]
            self._carry(parents, [node for node in moved if node.parent], jump=False)

    def set_scale(self, node: Node, scale: Vec) -> None:
        if scale != node.local_scale:
            self._world.settle()
            node.local_scale = scale
            self._rescale(node)

    def set_parent(self, node: Node, parent: Node | None, *, keep_world: bool) -> None:
        if parent is node.parent:
            return
        self.check_parent(node, parent)
        pose = node.pose if keep_world else self.local_pose(node)
        scale = node.scale
        self.detach(node)
        self.attach(node, parent)
        if keep_world:
            self._state.local[node.slot] = _seen_from(parent, pose) if parent else pose
            node.local_scale = vectors.over(scale, self._stretch(node))
        else:
            self._state.local[node.slot] = pose
            self._place(node, _placed_under(parent, pose) if parent else pose, jump=True)
        self._rescale(node)
        self._world.refresh_activity(node)
        if parent is not None and parent.doomed:
            self._world.destroy(node)

    def check_parent(self, node: Node, parent: Node | None) -> None:
        links = [node]
        while parent is not None:
            links.append(parent)
            if parent is node:
                loop = " -> ".join(link.id for link in links)
                raise JostleError(f"An object cannot be its own ancestor: {loop}. Clear one of these parents first.")
            parent = parent.parent
        depth, level = len(links), list(node.children)
        while level:
            depth, level = depth + 1, [child for above in level for child in above.children]
        if depth > MAX_NESTING:
            raise JostleError(
                f'"{node.id}" would be nested more than {MAX_NESTING} levels deep. Flatten the hierarchy.'
            )

    def attach(self, node: Node, parent: Node | None) -> None:
        node.parent = parent
        self._state.parent[node.slot] = parent.slot if parent else -1
        self._state.touch(node.slot)
        if parent is not None:
            parent.children[node] = None
            self._state.has_children[parent.slot] = True
            self._world.notify(parent, "children")
        self._world.notify(node, "parent")

    def detach(self, node: Node) -> None:
        parent = node.parent
        if parent is not None:
            del parent.children[node]
            node.parent = None
            if parent.alive:
                self._state.has_children[parent.slot] = bool(parent.children)
                self._world.notify(parent, "children")

    def set_free_moving(self, node: Node, free: bool) -> None:
        state = self._state
        if state.free_moving[node.slot] and not free and node.parent is not None:
            state.local[node.slot] = _seen_from(node.parent, node.pose)
            self.turned(np.array([node.slot]))
        state.free_moving[node.slot] = free

    def turned(self, children: Slots) -> None:
        """Call this after writing their local rotations straight into the state."""
        if nodes := self._stretched(children):
            self._carry(self._resize(nodes), [], jump=False)

    def _stretched(self, children: Slots) -> list[Node]:
        """Those whose parent's scale is uneven, so that their own depends on their rotation."""
        outer = self._state.scale[self._state.parent[children]]
        return self._nodes(children[(outer != outer[:, :1]).any(axis=1)].tolist())

    def simulated(self, slots: Slots) -> None:
        """Call this after writing simulated poses straight into the state."""
        self._state.touch(slots)
        self.carry_children(slots, jump=False)

    def carry_children(self, slots: Slots, *, jump: bool) -> None:
        if len(parents := slots[self._state.has_children[slots]]):
            self._carry(self._nodes(parents.tolist()), [], jump)

    def _nodes(self, slots: Iterable[int]) -> list[Node]:
        return list(map(self._world.by_slot.__getitem__, slots))  # type: ignore[arg-type]

    def _carry(self, parents: list[Node], followers: list[Node], jump: bool) -> None:
        """Works out the world poses of `followers`, and of all that follow them or `parents`."""
        state = self._state
        levels, left_behind = _levels(
            [*followers, *(child for node in parents for child in node.children)], state.free_moving
        )
        # A child that stays behind has a new local pose.
        if left_behind:
            state.touch(np.array(left_behind))
        nodes = [node for level in levels for node in level]
        if not nodes:
            return
        slots = np.array([node.slot for node in nodes])
        if len(nodes) < _WIDE * len(levels):
            state.pose[slots] = self._composed(slots)
        else:
            for level in np.split(slots, np.cumsum([len(level) for level in levels[:-1]], dtype=int)):
                above, local = state.parent[level], state.local[level]
                outer = state.pose[above]
                state.pose[level, :3] = outer[:, :3] + arrays.rotate(outer[:, 3:], local[:, :3] * state.scale[above])
                state.pose[level, 3:] = arrays.multiply(outer[:, 3:], local[:, 3:])
        state.placed_at[slots] = state.touch(slots)
        if jump:
            state.jumped_at[slots] = state.clock
            state.previous[slots] = state.pose[slots]

    def _composed(self, slots: Slots) -> list[Pose]:
        """The world poses of followers, among which parents come first."""
        state, above = self._state, self._state.parent[slots]
        local = state.local[slots]
        local[:, :3] *= state.scale[above]
        outer = list(set(above.tolist()).difference(slots.tolist()))
        known, poses = dict(zip(outer, state.pose[outer].tolist(), strict=True)), []
        for slot, parent, inner in zip(slots.tolist(), above.tolist(), local.tolist(), strict=True):
            known[slot] = pose = vectors.compose(known[parent], inner)
            poses.append(pose)
        return poses

    def _place(self, node: Node, pose: Pose, jump: bool) -> None:
        state, slot = self._state, node.slot
        if node.children:
            self._world.settle()
        state.pose[slot] = pose
        state.placed_at[slot] = state.touch(slot)
        if jump:
            state.jumped_at[slot] = state.clock
            state.previous[slot] = pose
        if node.children:
            self.carry_children(np.array([slot]), jump=jump)
        if node.parent is not None:
            self._world.notify(node, "offset")

    def _stretch(self, node: Node) -> Vec:
        if node.parent is None:
            return ONE
        return _stretch(node.parent.scale, self._state.local[node.slot, 3:].tolist())

    def _rescale(self, top: Node) -> None:
        self._carry(self._resize([top]), [], jump=False)

    def _resize(self, nodes: list[Node]) -> list[Node]:
        """Works out the world scales of these and of all under them. Gives the parents among them."""
        state, parents = self._state, []
        for level in _levels(nodes, None)[0]:
            slots, scales = (
                np.array([node.slot for node in level]),
                np.array([node.local_scale for node in level], float),
            )
            above = state.parent[slots]
            stretch = np.where(above[:, None] >= 0, state.scale[above], 1.0)
            for index in (stretch != stretch[:, :1]).any(axis=1).nonzero()[0].tolist():
                stretch[index] = self._stretch(level[index])
            state.scale[slots] = (scales * stretch).clip(1e-6, 1e9)
            state.touch(slots)
            self._world.notify_all(level, "scale")
            parents += [node for node in level if node.children]
        return parents


def _levels(tops: list[Node], skipped: Mask | None) -> tuple[list[list[Node]], list[int]]:
    """These and all under them, each once and in a later level than its parent. Then the slots at which it stopped."""
    nodes, stopped = list(dict.fromkeys(tops)), []
    found = set(nodes)
    for node in nodes:
        if skipped is not None and skipped[node.slot]:
            stopped.append(node)
        elif node.children:
            nodes += (new := [child for child in node.children if child not in found])
            found.update(new)
    found.difference_update(stopped)
    levels, level = [], [node for node in nodes if node.parent not in found and node in found]
    while level:
        levels.append(level)
        level = [child for node in level for child in node.children if child in found]
    return levels, [node.slot for node in stopped]


def _rows(tuples: Sequence[Sequence[float]]) -> Array:
    """Twice as fast as np.array."""
    return np.fromiter(chain.from_iterable(tuples), float).reshape(len(tuples), -1)


def _stretch(outer: Vec, rotation: vectors.Floats) -> Vec:
    """How much a parent's scale lengthens each of a child's own axes. Shear is dropped."""
    sx, sy, sz = outer
    if sx == sy == sz:
        return outer
    m = vectors.matrix_of(rotation)
    x, y, z = (math.hypot(sx * m[axis], sy * m[axis + 3], sz * m[axis + 6]) for axis in range(3))
    return (x, y, z)


def _placed_under(parent: Node, local: Pose) -> Pose:
    return vectors.compose(parent.pose, (*vectors.times(local, parent.scale), *local[3:]))


def _seen_from(parent: Node, pose: Pose) -> Pose:
    local = vectors.relative(parent.pose, pose)
    return (*vectors.over(local, parent.scale), *local[3:])
