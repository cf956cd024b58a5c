"""The spatial index of queries: a Rapier world of colliders that is never stepped, and so serves every engine.

Rapier works in single precision, and its iterative tests err by a share of the shapes' size. So each collider is a
proxy a little larger than its solid, and what the tree finds are candidates for the exact geometry.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import rapier3d as rp

from jostle.components.spatial import NO_ROTATION, ORIGIN, Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Array, Slots
from jostle.systems.geometry.convex import Ball, Capsule, Polytope
from jostle.systems.geometry.placed import Form
from jostle.systems.geometry.triangles import TriangleMesh
from jostle.systems.physics.backends.rapier.mesh_tree import MeshTree, Tree
from jostle.systems.physics.broadphase import local_box
from jostle.systems.physics.candidate import Candidate
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.solids import Solids
from jostle.systems.physics.tolerances import PROXY_MARGIN, PROXY_SKIN, QUERY_STRIDE
from jostle.systems.world.node import Node

_ITERATION_ERROR = 1e-3
"""As a share of a shape's size. The worst that was measured is a third of this."""
_ROUNDING = 5e-7
"""As a share of a coordinate: a few times what single precision rounds off."""
_FEW = 8
_MOST_STRAIN = 8
"""Refitting loosens a tree. It is built anew once its solids have moved this many times their size, on average."""
_Ray, _Aabb, _at = rp.Ray, rp.Aabb, rp.Isometry3.from_translation
_NOTHING = (), math.inf


class _Proxy(Candidate):
    __slots__ = ("collider", "handle", "others", "skin")
    handle: rp.ColliderHandle
    collider: Any
    others: rp.QueryFilter
    """Leaves it out of a query."""
    skin: float
    """How far it can move and stay within its box in the tree."""


class QueryTree(Tree):
    """Call `refresh` before asking."""

    def __init__(self, solids: Solids) -> None:
        super().__init__()
        self._solids, self._state = solids, solids.world.state
        self._metre = max(1.0, 1 / solids.world.physics.scale)
        self._margin = PROXY_MARGIN * self._metre
        self._near = (self._margin / _ROUNDING) ** 2
        self._proxies: dict[int, _Proxy] = {}
        self._by_collider: dict[int, _Proxy] = {}
        self._held: Array = self._state.column(self, "_held", 7, reset=False)
        """The pose of each proxy."""
        self._sizes: Array = self._state.column(self, "_sizes", 2, reset=False)
        """Its reach, which is 0 where there is none, and the reach of what a turn moves."""
        self._drifted: dict[int, list[float]] = {}
        """For the proxies that have moved within their skins, the poses that the tree has."""
        self._changed: dict[int, Solid | None] = dict(solids.by_slot)
        self._deforming: set[int] = set()
        self._meshes: WeakKeyDictionary[Form, MeshTree] = WeakKeyDictionary()
        self._seen, self._strain = self._state.clock, 0.0
        self.refits = 0
        """How often the whole tree has been brought up to date."""
        solids.listeners.append(self._solid_changed)

    def refresh(self) -> None:
        self._solids.refresh()
        if self._seen != self._state.clock or self._changed:
            self._update()

    def along(self, origin: Vec, travel: Vec, radius: float) -> Sequence[Candidate]:
        """What a ray or a ball may meet, on a path no longer than `QUERY_STRIDE`."""
        x, y, z = origin
        if radius or x * x + y * y + z * z > self._near:
            length = math.hypot(*travel)
            if length < self._margin:
                return self.around(origin, radius + length)
            radius += (radius + length) * _ITERATION_ERROR + math.hypot(x, y, z) * _ROUNDING
            return self._meeting(_at(x, y, z), rp.SharedShape.capsule((0.0, 0.0, 0.0), travel, radius))
        found: dict[rp.ColliderHandle, rp.RayIntersection] = {}
        self.pipeline.intersect_ray(_Ray(origin, travel), 1.0, True, found.__setitem__)
        return [self._by_collider[handle.index] for handle in found]

    def nearest(self, origin: Vec, travel: Vec, caster: Node | None) -> tuple[Sequence[Candidate], float]:
        """A ray enters a proxy before its solid, so the second proxy on its way bounds all the other hits."""
        x, y, z = origin
        if x * x + y * y + z * z > self._near:
            return self.along(origin, travel, 0.0), math.inf
        ray, own = _Ray(origin, travel), self._proxies.get(caster.slot) if caster else None
        found = self.pipeline.cast_ray(ray, 1.0, True, own.others if own else None)
        if found is None:
            return _NOTHING
        handle, start = found
        if not start:
            # It starts in a proxy, whose solid a cast most often passes through.
            return self.along(origin, travel, 0.0), math.inf
        first = self._by_collider[handle.index]
        if own:
            # A filter can leave out only one, so the second ray starts past the caster.
            dx, dy, dz = travel
            ray = _Ray((x + dx * start, y + dy * start, z + dz * start), travel)
        else:
            start = 0.0
        second = self.pipeline.cast_ray(ray, 1.0 - start, True, first.others)
        return (first,), start + second[1] if second else math.inf

    def around(self, centre: Vec, radius: float) -> Sequence[Candidate]:
        """By the tree's boxes alone: the exact test of a ball costs less than handing Rapier a pose."""
        x, y, z = centre
        found: list[rp.ColliderHandle] = []
        half = radius + (radius + math.hypot(x, y, z)) * _ROUNDING
        box = _Aabb((x - half, y - half, z - half), (x + half, y + half, z + half))
        self.pipeline.intersect_aabb_conservative(box, found.append)
        return [self._by_collider[handle.index] for handle in found]

    def within(self, lower: Vec, upper: Vec) -> Sequence[Candidate]:
        (x, y, z), (far_x, far_y, far_z) = lower, upper
        slack = math.dist(lower, upper) * _ITERATION_ERROR + math.hypot(x, y, z) * _ROUNDING
        box = rp.SharedShape.cuboid((far_x - x) / 2 + slack, (far_y - y) / 2 + slack, (far_z - z) / 2 + slack)
        return self._meeting(_at((x + far_x) / 2, (y + far_y) / 2, (z + far_z) / 2), box)

    def mesh_tree(self, form: Form) -> MeshTree | None:
        """None for a mesh that deforms or has an inside."""
        tree = self._meshes.get(form)
        if tree is None and (type(form) is Polytope or (type(form) is TriangleMesh and not form.filled)):
            tree = self._meshes[form] = MeshTree(form.vertices, form.triangles, self._metre)
        return tree

    def _meeting(self, pose: rp.Isometry3, shape: rp.SharedShape) -> Sequence[Candidate]:
        found: list[rp.ColliderHandle] = []
        self.pipeline.intersect_shape(pose, shape, found.append)
        return [self._by_collider[handle.index] for handle in found]

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        if old is not new and (solid := new or old):
            self._changed[solid.slot] = new

    def _update(self) -> None:
        state = self._state
        slots, self._seen = state.since(state.moved_at, self._seen), state.clock
        for slot in self._deforming.intersection(slots.tolist()) if self._deforming else ():
            self._changed[slot] = self._solids.by_slot.get(slot)
        stale = False
        for slot, solid in self._changed.items():
            stale |= self._replace(slot, solid)
        self._changed.clear()
        if len(slots) > _FEW:
            slots = slots[self._sizes[slots, 0] > 0]
            slots = slots[(state.pose.take(slots, axis=0) != self._held.take(slots, axis=0)).any(axis=1)]
        if len(slots) > _FEW + len(self._proxies) // 100:
            self._move_many(slots)
            stale = True
        else:
            for slot in slots.tolist():
                stale |= self._move(slot)
        if stale:
            if self._strain > _MOST_STRAIN * len(self._proxies):
                self._strain = 0.0
                self.broad_phase.clear()
            self.refit()
            self._drifted.clear()
            self.refits += 1

    def _replace(self, slot: int, solid: Solid | None) -> bool:
        """Whether the tree must be refitted."""
        if old := self._proxies.pop(slot, None):
            del self._by_collider[old.handle.index]
            self.remove(old.handle)
            self._deforming.discard(slot)
            self._drifted.pop(slot, None)
            self._sizes[slot] = 0
        if solid is None:
            return False
        if solid.role == "soft":
            self._deforming.add(slot)
            shape, reach, turning = _box_proxy(local_box(solid), self._margin)
        elif len(solid.parts) == 1 and solid.parts[0].offset is ORIGIN:
            shape, reach, turning = _proxy_of(solid.parts[0].form, self._metre)
        else:
            shape, reach, turning = _box_proxy(local_box(solid), self._margin)
        pose = self._held[slot] = self._state.pose[slot].tolist()
        skin = old.skin if old else 0.0 if solid.motion == "static" else PROXY_SKIN * self._metre
        handle = self.colliders.insert(rp.Collider.new(shape))
        collider = self.colliders[handle]
        collider.translation, collider.contact_skin = pose[:3], skin
        if turning and tuple(pose[3:]) != NO_ROTATION:
            collider.rotation = rp.Rotation3(pose[6], pose[3], pose[4], pose[5])
        proxy = self._proxies[slot] = self._by_collider[handle.index] = _Proxy(solid, pose)
        proxy.handle, proxy.collider, proxy.skin = handle, collider, skin
        proxy.others = rp.QueryFilter(None, None, handle)
        self._sizes[slot] = reach, turning
        self._strain += _MOST_STRAIN
        return True

    def _move(self, slot: int) -> bool:
        """A test reads the collider's own pose, so the tree is stale only once a proxy has left its skin."""
        proxy, pose, held = self._proxies.get(slot), self._state.pose[slot].tolist(), self._held[slot].tolist()
        if proxy is None or pose == held:
            return False
        self._held[slot] = pose
        (reach, turning), anchor = self._sizes[slot].tolist(), self._drifted.setdefault(slot, held)
        position = proxy.position = proxy.collider.translation = pose[0], pose[1], pose[2]
        if turning and pose[3:] != held[3:]:
            proxy.collider.rotation, proxy.turned = rp.Rotation3(pose[6], pose[3], pose[4], pose[5]), True
        shift = math.dist(position, anchor[:3]) + 2 * turning * math.dist(pose[3:], anchor[3:])
        self._strain += math.dist(position, held[:3]) / reach
        if shift <= proxy.skin:
            return False
        proxy.skin = proxy.collider.contact_skin = min(3 * shift, 4 * PROXY_SKIN * self._metre + 2 * reach)
        return True

    def _move_many(self, slots: Slots) -> None:
        poses, held, proxies = self._state.pose.take(slots, axis=0), self._held.take(slots, axis=0), self._proxies
        sizes = self._sizes.take(slots, axis=0)
        self._held[slots] = poses
        self._strain += float((np.abs(poses[:, :3] - held[:, :3]).sum(axis=1) / sizes[:, 0]).sum())
        for slot, position in zip(slots.tolist(), zip(*poses[:, :3].T.tolist(), strict=True), strict=True):
            proxy = proxies[slot]
            proxy.position = proxy.collider.translation = position
        turned = (sizes[:, 1] > 0) & (poses[:, 3:] != held[:, 3:]).any(axis=1)
        for slot, (x, y, z, w) in zip(slots[turned].tolist(), poses[turned, 3:].tolist(), strict=True):
            proxy = proxies[slot]
            proxy.collider.rotation, proxy.turned = rp.Rotation3(w, x, y, z), True


@lru_cache(maxsize=256)
def _round_proxy(radius: float, half_height: float, metre: float) -> tuple[rp.SharedShape, float, float]:
    margin = PROXY_MARGIN * metre + (radius + half_height) * _ITERATION_ERROR
    if half_height:
        reach = half_height + radius + margin
        return rp.SharedShape.capsule_y(half_height, radius + margin), reach, reach
    # A ray's test against a ball subtracts squares as large as the ray is long.
    radius = math.sqrt(radius**2 + _ROUNDING * (QUERY_STRIDE * metre) ** 2) + margin
    return rp.SharedShape.ball(radius), radius, 0.0


def _proxy_of(form: Form, metre: float) -> tuple[rp.SharedShape, float, float]:
    """A shape that holds a form, its reach, and the reach of what a turn moves."""
    if isinstance(form, Ball | Capsule):
        return _round_proxy(form.radius, form.half[1], metre)
    return _box_proxy((*form.centre, *form.half, form.radius), PROXY_MARGIN * metre)


@lru_cache(maxsize=256)
def _box_proxy(box: tuple[float, ...], margin: float) -> tuple[rp.SharedShape, float, float]:
    centre, half = box[:3], box[3:6]
    reach = vectors.length(centre) + vectors.length(half)
    margin += box[6] + reach * _ITERATION_ERROR
    shape = rp.SharedShape.cuboid(*(side + margin for side in half))
    if any(centre):
        shape = rp.SharedShape.compound([(_at(*centre), shape)])
    return shape, reach + 2 * margin, reach + 2 * margin
