"""What objects ask of an engine that some engine cannot give, or gives badly."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from jostle.components import Component, shapes
from jostle.components.blueprint import Blueprint
from jostle.components.spatial import NO_ROTATION, Quat, Vec
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import Cylinder, Polytope
from jostle.systems.physics.backend import Capability, Engine
from jostle.systems.physics.depth import sheet_breadth
from jostle.systems.physics.locks import Freedom, freedom_of
from jostle.systems.physics.rules import Components
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.solids import DEFAULT_COLLIDER, Solids
from jostle.systems.physics.tolerances import BULLET_MARGIN, refinement

_SMALL_FACE = 0.015
"""An inner radius, in world units whatever the scene's scale."""
_STRONGER_CHAIN = "make the chain's links heavier or its load lighter"
_NEARER_MASSES = "set body.mass so that one is at most ten times the other"
_BOXES = "make both of them boxes"
_NO_SEAMS = "make the ground one box, or boxes of one friction and restitution"
REMEDIES: dict[Capability, str] = {
    "free bodies": "set body.lock_2d = true",
    "partial overlaps in Z": "give the two the same Z, or move them apart in Z",
    "joints out of the plane": "give a hinge the axis [0, 0, 1], and a slider an axis in XY",
    "very thin bodies": "make the body thicker",
    "broad 2D shapes": "measure the scene in metres",
    "axis locks": "hold the body with a joint",
    "moving conveyors": "make the body kinematic",
    "jointed bodies on seams": _NO_SEAMS,
    "small bodies bouncing on seams": _NO_SEAMS,
    "small riders on a turning body": _BOXES,
    "flat landings on a hull or a cylinder": _BOXES,
    "cylinders that meet side-on": "lock their rotation",
    "hard blows through a stack": "slow it down",
    "loaded chains": _STRONGER_CHAIN,
    "heavily loaded chains": _STRONGER_CHAIN,
    "overloaded chains": _STRONGER_CHAIN,
    "heavy bodies on light ones": _NEARER_MASSES,
    "heavy bodies on light ones in a heap": _NEARER_MASSES,
}


class Need(NamedTuple):
    capability: Capability
    label: str = ""
    """What messages call it, if not by the capability's name."""


SMALL_FACES, FLAT_SIDES = Need("small faces"), Need("flat-sided bodies")
FLAT_CONTACTS = Need("flat contacts with a hull or a cylinder")


def has_unboxed_face(solid: Solid) -> bool:
    """Bullet is given a box within a dynamic cylinder to stand on, which will do unless that bounces."""
    return solid.role == "rigid" and any(
        isinstance(part.form, Polytope) or (isinstance(part.form, Cylinder) and (part.restitution or not solid.dynamic))
        for part in solid.parts
    )


def has_cylinder(solid: Solid) -> bool:
    return any(isinstance(part.form, Cylinder) for part in solid.parts)


def has_small_faces(solid: Solid) -> bool:
    return solid.inner < _SMALL_FACE and not solid.is_round


def of_components(solids: Solids, held: Components, rotation: Quat | None) -> Iterator[Need]:
    for rules in solids.rules:
        if rules.key in held:
            yield from (Need(capability, rules.needs_3d) for capability in rules.needs(held[rules.key], rotation))


def of_dynamic_body(freedom: Freedom, surface_velocity: Vec) -> Iterator[Need]:
    yield Need("bodies with lock_2d" if freedom.planar else "free bodies")
    if freedom.by_axis:
        yield Need("axis locks", "lock_position, or lock_rotation by axis")
    if any(surface_velocity):
        yield Need("moving conveyors")


def of_shape(solid: Solid, gravity: Vec, dt: float) -> Iterator[Need]:
    if refinement(solid.units(gravity).time, dt) > 1:
        yield Need("small bodies", "substeps of its own, being small")
    if not solid.is_round:
        yield FLAT_SIDES
    if has_small_faces(solid) and not Engine.tier_of(solid, gravity):
        yield SMALL_FACES
    if any(sheet_breadth(solid, part) for part in solid.parts):
        yield Need("broad 2D shapes", "2D shapes that are several units wide")
    if solid.inner < BULLET_MARGIN:
        yield Need("very thin bodies", f"contacts finer than {2 * BULLET_MARGIN} units")


def of_blueprints(solids: Solids, entries: Sequence[Blueprint]) -> tuple[dict[Need, str], bool]:
    """Who needs what among objects that do not exist yet, parents first, and whether one is a body or a capsule."""
    found: dict[Need, str] = {}
    known: dict[str | None, tuple[dict[str, Any], str | None, Quat]] = {}
    bodies: dict[str | None, dict[str, Any]] = {}
    for entry in entries:
        id, parent = entry.identity.id or entry.identity.name or "", entry.transform.parent
        held: dict[str, Any] = {
            part.key: part for part in entry.components if isinstance(part, Component) and hasattr(part, "key")
        }
        above, motion, rotation = known.get(parent, ({}, None, NO_ROTATION))
        motion = held["body"].motion if "body" in held else motion
        rotation = vectors.multiply(rotation, entry.transform.rotation)
        known[id] = held, motion, rotation
        for need in of_components(solids, held, rotation if parent in known or not parent else None):
            found.setdefault(need, id)
        if solids.role(held) == "rigid":
            if not above.get("collider", DEFAULT_COLLIDER).compound:
                bodies.pop(parent, None)
            elif isinstance(held.get("shape"), shapes.COMPOUND_PARTS):
                if known[parent][1] == "dynamic":
                    bodies[parent] = above
                continue
            if motion == "dynamic":
                bodies[id] = held
    for owner, held in bodies.items():
        for need in of_dynamic_body(freedom_of(held.get("body", solids.inherited_body)), solids.surface_velocity(held)):
            found.setdefault(need, str(owner))
        if not isinstance(shape := held.get("shape"), shapes.Sphere | shapes.Capsule):
            found.setdefault(FLAT_SIDES, str(owner))
        if isinstance(shape, shapes.Hull | shapes.Mesh | shapes.Cylinder):
            found.setdefault(FLAT_CONTACTS, str(owner))
    return found, bool(bodies) or any(solids.role(held) == "capsule" for held, _, _ in known.values())
