"""Parents and children: local and world poses, and scale."""

import math
from typing import Any

import numpy as np

from jostle.components import JostleError, Vec3
from jostle.components.limits import MAX_NESTING
from jostle.components.spatial import NO_ROTATION, ONE, ZERO, Pose, Quat, Vec
from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.world.node import Node, NodeStore


class Hierarchy:
    """World poses are always current: a move carries the children along at once."""

    def __init__(self, world: NodeStore) -> None:
        self._world = world
        self._state = world.state

    # The live fields of a transform.

    def take(self, node: Node, values: dict[str, Any]) -> None:
        """Gives a new object its parent and its first pose."""
        state, slot = self._state, node.slot
        pose = (*values.get("position", ZERO), *values.get("rotation", NO_ROTATION))
        scale = node.local_scale = values.get("scale", ONE)
        if values.get("parent"):
            self.attach(node, parent := self._world.require(values["parent"]))
            state.local[slot] = pose
            pose, scale = _placed_under(parent, pose), vectors.times(scale, self._stretch(node))
        state.pose[slot] = state.previous[slot] = pose
        state.scale[slot] = scale
        state.jumped_at[slot] = state.touch(slot)
        values.clear()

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

    def look_at(self, node: Node, point: vectors.Floats, up: vectors.Floats) -> None:
        pose = node.pose
        forward = vectors.sub(point, pose)
        if vectors.length(forward) > 1e-12:
            self.set_world(node, (*pose[:3], *vectors.looking_along(forward, up)))

    def set_many(self, slots: Slots, columns: slice, values: Array) -> None:
        """Sets the local position or rotation of many objects."""
        state = self._state
        related = state.has_children[slots] | (state.parent[slots] >= 0)
        if related.any():
            for slot, value in zip(slots[related].tolist(), values[related].tolist(), strict=True):
                part = "position" if len(value) == 3 else "rotation"
                self.write(self._world.node_at(slot), part, tuple(value))
            slots, values = slots[~related], values[~related]
        state.pose[slots, columns] = values
        state.placed_at[slots] = state.touch(slots)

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
        chain = [node]
        while parent is not None:
            chain.append(parent)
            if parent is node:
                loop = " -> ".join(link.id for link in chain)
                raise JostleError(f"An object cannot be its own ancestor: {loop}. Clear one of these parents first.")
            parent = parent.parent
        depth, level = len(chain), list(node.children)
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
        state.free_moving[node.slot] = free

    def simulated(self, slots: Slots) -> None:
        """Call this after writing simulated poses straight into the state."""
        self._state.touch(slots)
        self.carry_children(slots, jump=False)

    def carry_children(self, slots: Slots, *, jump: bool) -> None:
        state = self._state
        while len(slots := slots[state.has_children[slots]]):
            children = np.array([child.slot for slot in slots.tolist() for child in self._world.node_at(slot).children])
            # A child that stays behind has a new local pose.
            state.touch(children)
            slots = children[~state.free_moving[children]]
            parents = state.parent[slots]
            outer, local = state.pose[parents], state.local[slots]
            state.pose[slots, :3] = outer[:, :3] + arrays.rotate(outer[:, 3:], local[:, :3] * state.scale[parents])
            state.pose[slots, 3:] = arrays.multiply(outer[:, 3:], local[:, 3:])
            state.placed_at[slots] = state.clock
            if jump:
                state.jumped_at[slots] = state.clock
                state.previous[slots] = state.pose[slots]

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
        """How much the parent's scale lengthens each of a child's own axes. Shear is dropped."""
        if node.parent is None:
            return (1.0, 1.0, 1.0)
        sx, sy, sz = node.parent.scale
        if sx == sy == sz:
            return (sx, sy, sz)
        m = vectors.matrix_of(self._state.local[node.slot, 3:].tolist())
        x, y, z = (math.hypot(sx * m[axis], sy * m[axis + 3], sz * m[axis + 6]) for axis in range(3))
        return (x, y, z)

    def _rescale(self, top: Node) -> None:
        for node in top.family():
            self._state.scale[node.slot] = np.clip(vectors.times(node.local_scale, self._stretch(node)), 1e-6, 1e9)
            self._world.notify(node, "scale")
        self._state.touch(top.slot)
        self.carry_children(np.array([top.slot]), jump=False)


def _placed_under(parent: Node, local: Pose) -> Pose:
    return vectors.compose(parent.pose, (*vectors.times(local, parent.scale), *local[3:]))


def _seen_from(parent: Node, pose: Pose) -> Pose:
    local = vectors.relative(parent.pose, pose)
    return (*vectors.over(local, parent.scale), *local[3:])
