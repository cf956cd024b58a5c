"""Rapier's shapes and bodies, made from solids."""

from collections import defaultdict
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np
import rapier3d as rp

from jostle.components.spatial import NO_ROTATION, ORIGIN, Pose, Quat, Vec
from jostle.systems.base import vectors
from jostle.systems.base.arrays import Slots
from jostle.systems.geometry.convex import Ball, Box, Capsule, Cylinder, Polytope
from jostle.systems.geometry.placed import Form
from jostle.systems.geometry.triangles import TriangleMesh
from jostle.systems.physics.backends.rapier.slivers import edge_slivers
from jostle.systems.physics.depth import sheet_breadth
from jostle.systems.physics.engine3d import damping_factor
from jostle.systems.physics.solid import GROUPED, Part, Solid
from jostle.systems.physics.tolerances import SLEEP_SPEED, Units

_STIFF = 1e4
_THIN = 0.005
"""In world units. Single precision loses the contacts of so thin a disc, unless it is rounded, with a box within."""
_ROUNDING = 0.15
"""Of its half height. With less, a hard hit gets a poor normal. With more, discs that push each other ride up."""
_shapes: dict[float, WeakKeyDictionary[Form, rp.SharedShape]] = defaultdict(WeakKeyDictionary)
_edges: dict[float, WeakKeyDictionary[TriangleMesh, rp.SharedShape | None]] = defaultdict(WeakKeyDictionary)
"""By the engine's zoom."""


def isometry(pose: vectors.Floats, zoom: float = 1.0) -> rp.Isometry3:
    place = rp.Vec3(pose[0] * zoom, pose[1] * zoom, pose[2] * zoom)
    return rp.Isometry3(place, rp.Rotation3(pose[6], pose[3], pose[4], pose[5]))


def body_of(solid: Solid, pose: Pose, mass_ratio: float, zoom: float) -> rp.RigidBodyBuilder:
    if not solid.dynamic:
        builder = rp.RigidBody.fixed() if solid.motion == "static" else rp.RigidBody.kinematic_position_based()
        plain = pose[3:] == NO_ROTATION and zoom == 1
        return builder.translation(pose[:3]) if plain else builder.position(isometry(pose, zoom))
    properties = mass_of(solid, pose, mass_ratio, zoom)
    builder = rp.RigidBody.dynamic().position(isometry(pose, zoom)).additional_mass_properties(properties)
    builder = builder.gravity_scale(solid.gravity_factor).allow_fast_rotation(True)
    (x, y, z), turns = solid.freedom
    builder = builder.enabled_translations((bool(x), bool(y), bool(z))) if not (x and y and z) else builder
    if not all(turns):
        about_x, about_y, about_z = (bool(free) or is_stiffened(solid) for free in turns)
        about_z &= not (solid.lock_rotation and x and y)
        builder = builder.enabled_rotations((about_x, about_y, about_z)).gyroscopic_forces(False)
    return builder


def is_stiffened(solid: Solid) -> bool:
    """Whether its locks on rotation are a great inertia about the world's axes, which a teleport must set anew.

    Rapier drops all the friction of a contact that cannot move in some direction. So such a body is only very hard
    to tilt, and `store` takes out what little tilt there is.
    """
    moves, turns = solid.freedom
    return sum(turns) == 1 or (not any(turns) and not all(moves))


def mass_of(solid: Solid, pose: Pose, mass_ratio: float, zoom: float) -> rp.MassProperties:
    mass, centre, inertia, axes = solid.mass
    if is_stiffened(solid):
        turns = solid.freedom.turns
        moment = solid.mass.inertia_about(turns if any(turns) else (0.0, 0.0, 1.0), pose[3:])
        inertia = vectors.scaled([1.0 if free else _STIFF for free in turns], moment)
        axes = vectors.inverse(pose[3:])
    return _native_mass(mass, centre, inertia, axes, mass_ratio, zoom)


@lru_cache(maxsize=64)
def _native_mass(mass: float, centre: Vec, inertia: Vec, axes: Quat, ratio: float, zoom: float) -> rp.MassProperties:
    (x, y, z, w), moments = axes, vectors.scaled(inertia, ratio * zoom * zoom)
    return rp.MassProperties(vectors.scaled(centre, zoom), mass * ratio, moments, rp.Rotation3(w, x, y, z))


def tune(body: rp.RigidBody, solid: Solid, dt: float, units: Units, length_unit: float) -> None:
    # Rapier divides by 1 + damping * dt.
    body.linear_damping = (1 / max(damping_factor(solid.linear_damping, dt), 1e-9) - 1) / dt
    body.angular_damping = (1 / max(damping_factor(solid.angular_damping, dt), 1e-9) - 1) / dt
    activation = rp.RigidBodyActivation.active() if solid.allow_sleep else rp.RigidBodyActivation.cannot_sleep()
    if solid.allow_sleep:
        activation.linear_threshold = SLEEP_SPEED * units.speed / length_unit
        activation.angular_threshold = SLEEP_SPEED / units.time
    body.activation = activation


def collider_key(solid: Solid) -> tuple[object, ...]:
    """Solids with the same key have the same colliders."""
    filtering = solid.category, solid.mask, solid.group, solid.one_way
    return solid.parts, filtering, solid.watched, solid.surface_velocity, solid.motion


def collider_of(solid: Solid, zoom: float, part: Part, extra: rp.SharedShape | None = None) -> rp.ColliderBuilder:
    grouped = GROUPED if solid.group is not None else 0
    builder = (
        rp.Collider.new(_shape_of(_native_form(solid, part), zoom) if extra is None else extra)
        .density(0)
        .friction(part.friction)
        .friction_combine_rule(rp.CoefficientCombineRule.GEOMETRIC_MEAN)
        .collision_groups(_groups(solid.category | grouped, solid.mask | grouped))
    )
    if part.offset is not ORIGIN:
        builder = builder.position(isometry(part.offset, zoom))
    if solid.watched:
        builder = builder.active_events(rp.ActiveEvents.COLLISION_EVENTS)
    # A hook is a call into Python for each contact, so only the colliders that need one get it.
    hooks = rp.ActiveHooks.FILTER_CONTACT_PAIRS if grouped or solid.one_way else rp.ActiveHooks.NONE
    if any(solid.surface_velocity) or (extra is not None and isinstance(part.form, TriangleMesh)):
        hooks |= rp.ActiveHooks.MODIFY_SOLVER_CONTACTS
    return builder.active_hooks(hooks)


def _native_form(solid: Solid, part: Part) -> Form:
    """Rapier parts shapes along Z if that is the shortest way: prisms of one depth, or any that is a mere sheet."""
    form = part.form
    if not _is_flat_game(solid):
        return form
    breadth = sheet_breadth(solid, part)
    if breadth and isinstance(form, Cylinder):
        return _ball(form.rim)
    factor = breadth / form.inner if breadth and solid.dynamic else 1.0
    if isinstance(form, Polytope):
        return _deepened(form, factor * (1.04 if solid.dynamic else 1.02))
    return _box(vectors.times(form.half, (1.0, 1.0, factor))) if factor > 1 else form


def _is_flat_game(solid: Solid) -> bool:
    return solid.tiled or solid.node.world.physics.dimensions == 2


_ball, _box = (lru_cache(maxsize=1024)(kind) for kind in (Ball, Box))


@lru_cache(maxsize=1024)
def _deepened(form: Polytope, factor: float) -> Polytope:
    return form if np.ptp(np.abs(form.vertices[:, 2])) else form.scaled((1.0, 1.0, factor))


def _edge_shapes(solid: Solid, zoom: float) -> list[tuple[Part, rp.SharedShape]]:
    edges = _edges[zoom]
    parts = {part: part.form for part in solid.parts if isinstance(part.form, TriangleMesh)}
    if any(mesh not in edges for mesh in parts.values()):
        for mesh, corners in zip(parts.values(), edge_slivers(list(parts.values())), strict=True):
            indices, flags = np.arange(len(corners), dtype=np.uint32).reshape(-1, 3), rp.TriMeshFlags.empty()
            edges[mesh] = (
                rp.SharedShape.trimesh(corners.astype(np.float32) * zoom, indices, flags) if len(corners) else None
            )
    return [(part, shape) for part, mesh in parts.items() if (shape := edges[mesh]) is not None]


def extra_shapes(solid: Solid, zoom: float) -> list[tuple[Part, rp.SharedShape]]:
    """What Rapier needs beside a solid's parts: a mesh's open edges, or help with the broad faces of hulls.

    It knows only the first four corners of a face, so what lies on the rest of it would rock on one point.
    """
    if isinstance(solid.parts[0].form, TriangleMesh):
        return _edge_shapes(solid, zoom)
    helper = _core if solid.dynamic else _face_mesh
    hulls = (part for part in solid.parts if type(part.form) is Polytope and not _is_flat_game(solid))
    return [(part, shape) for part in hulls if (shape := helper(part.form, zoom)) is not None]


def _broad_faces(hull: Polytope) -> list[Slots]:
    """The triangles of each face that has over four corners."""
    _, faces, counts = np.unique(hull.normals.round(3) + 0.0, axis=0, return_inverse=True, return_counts=True)
    return [hull.triangles[faces.ravel() == face] for face in (counts > 2).nonzero()[0]]


@lru_cache(maxsize=256)
def _face_mesh(hull: Polytope, zoom: float) -> rp.SharedShape | None:
    """No two faces share a corner, so each has an open rim, and Rapier's smoothing drops every contact with that."""
    if not (faces := _broad_faces(hull)):
        return None
    count = len(hull.vertices)
    corners, triangles = np.unique(np.vstack([face + n * count for n, face in enumerate(faces)]), return_inverse=True)
    vertices, flags = hull.vertices[corners % count].astype(np.float32) * zoom, rp.TriMeshFlags.FIX_INTERNAL_EDGES
    return rp.SharedShape.trimesh(vertices, triangles.reshape(-1, 3).astype(np.uint32), flags)


@lru_cache(maxsize=256)
def _core(hull: Polytope, zoom: float) -> rp.SharedShape | None:
    """A hull within it, on four corners from all round each such face. A moving mesh would cost four times as much."""
    feet = []
    for face in _broad_faces(hull):
        corners = hull.vertices[np.unique(face)]
        spokes = corners - corners.mean(axis=0)
        x, y = np.linalg.svd(spokes, full_matrices=False)[2][:2] @ spokes.T
        feet += list(corners[np.arctan2(y, x).argsort()[np.arange(4) * len(corners) // 4]])
    if not feet:
        return None
    return rp.SharedShape.convex_hull(np.array([*feet, hull.centroid], np.float32) * zoom)


def _groups(category: int, mask: int) -> rp.InteractionGroups:
    return rp.InteractionGroups(rp.Group(category), rp.Group(mask))


def _shape_of(form: Form, zoom: float) -> rp.SharedShape:
    if form not in (shapes := _shapes[zoom]):
        shapes[form] = _new_shape(form, zoom)
    return shapes[form]


def _new_shape(form: Form, zoom: float) -> rp.SharedShape:
    if isinstance(form, Ball):
        return rp.SharedShape.ball(form.radius * zoom)
    if isinstance(form, Box):
        return rp.SharedShape.cuboid(*vectors.scaled(form.half, zoom))
    if isinstance(form, Capsule):
        return rp.SharedShape.capsule_y(form.half_height * zoom, form.radius * zoom)
    if isinstance(form, Cylinder):
        half, rim = form.half_height * zoom, form.rim * zoom
        if form.half_height > min(_THIN, form.rim):
            return rp.SharedShape.cylinder(half, rim)
        edge = _ROUNDING * half
        disc = rp.SharedShape.round_cylinder(half - edge, rim - edge, edge)
        core = rp.SharedShape.cuboid(0.7 * rim, half, 0.7 * rim)
        return rp.SharedShape.compound([(isometry(ORIGIN), disc), (isometry(ORIGIN), core)])
    if isinstance(form, Polytope):
        return rp.SharedShape.convex_hull(form.vertices.astype(np.float32) * zoom)
    assert isinstance(form, TriangleMesh)
    vertices, triangles = form.vertices.astype(np.float32) * zoom, form.triangles.astype(np.uint32)
    return rp.SharedShape.trimesh(vertices, triangles, rp.TriMeshFlags.FIX_INTERNAL_EDGES_TWO_SIDED)
