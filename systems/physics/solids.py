"""Decides which objects are solids, and of what: the rules on hierarchy, compounds, scale and mass."""

from collections.abc import Callable, Container
from typing import Any

from jostle.components import (
    Body,
    Collider,
    FieldError,
    JostleError,
    Mesh,
    Shape,
)
from jostle.components.body import Motion
from jostle.components.schema.field_types import suggest
from jostle.components.schema.fields import SCENE_KEYS
from jostle.components.shapes import COMPOUND_PARTS
from jostle.components.spatial import ORIGIN, ZERO, Pose, Vec
from jostle.systems.assets.models import load_model
from jostle.systems.base import vectors
from jostle.systems.base.files import GameFolder
from jostle.systems.geometry.forms import convex_forms
from jostle.systems.physics.filters import Filters
from jostle.systems.physics.locks import freedom_of
from jostle.systems.physics.parts import convex_parts, mass_of, mesh_parts
from jostle.systems.physics.rules import Components, PhysicsRules
from jostle.systems.physics.solid import DEFAULT_BODY, MASSLESS, Part, Role, Solid
from jostle.systems.physics.twins import Twins
from jostle.systems.world.node import Node
from jostle.systems.world.world import World

DEFAULT_COLLIDER = Collider()


class Solids:
    """Derived from components on demand: call `refresh` before reading.

    Rules and listeners run within a refresh. They read `of`, and never refresh or change a component.
    """

    def __init__(self, world: World, filters: Filters) -> None:
        self.world, self.filters = world, filters
        self.of: dict[Node, Solid] = {}
        self.by_slot: dict[int, Solid] = {}
        self.listeners: list[Callable[[Solid | None, Solid | None], None]] = []
        """Each is given the old solid and the new one, which are the same if its body's numbers changed in place."""
        self.resurfaced: dict[Solid, tuple[Part, ...]] = {}
        self.reweighed: dict[Solid, None] = {}
        """What changed in place since the engine last heard. The first is with the parts that it had."""
        self.ready: dict[Node, Solid] = {}
        """Those that an earlier run of the scene built, which its objects take in place of new ones."""
        self.jointed: Container[Solid] = ()
        self.rules: list[PhysicsRules] = []
        self._ruled: set[str] = set()
        self._has_soft = False
        self._twins = Twins(self._build, self._ruled)
        self.adjusters: list[Callable[[Solid], None]] = []
        """Like `PhysicsRules.adjust`, for settings that no component holds. Notify "body" when those change."""
        self.inherited_body = Body(lock_2d=world.physics.dimensions == 2)
        """Stands for the body of a dynamic object that has none of its own."""
        self._changed = world.watch("shape", "collider", "body", "parent", "children", "destroyed", numbers=False)
        self._surfaces, self._weights = world.watch("collider.numbers"), world.watch("body.numbers")
        self._scaled = world.watch("scale")
        self._shifted = world.watch("offset")
        self._passed_down: dict[Node, tuple[Motion | None, bool]] = {}
        """For each parent: the motion that its children inherit, and whether it is a compound."""
        self._stale_compounds: dict[Node, None] = {}
        self._part_of: dict[Node, Solid] = {}
        world.derivations.append(self.settle)
        world.checks.setdefault("collider", []).append(filters.admit)
        world.checks.setdefault("shape", []).append(self._check_mesh)

    def add_rules(self, rules: PhysicsRules) -> None:
        self.rules.append(rules)
        self._ruled.add(rules.key)
        self._twins = Twins(self._build, self._ruled)
        self._has_soft |= rules.role == "soft"
        if rules.affects_solid:
            self.world.watch(rules.key, into=self._changed)

    def rules_of(self, components: Components) -> list[PhysicsRules]:
        if self._ruled.isdisjoint(components):
            return []
        return [rules for rules in self.rules if rules.key in components and rules.applies(components)]

    def supplier(self, components: Components) -> PhysicsRules | None:
        """The rules that give an object its collider, in place of its shape."""
        for rules in self.rules:
            if rules.replaces_collider and rules.key in components and rules.applies(components):
                return rules
        return None

    def surface_velocity(self, components: Components) -> Vec:
        found = (rules.surface_velocity(components[rules.key]) for rules in self.rules_of(components))
        return next(filter(any, found), ZERO)

    def get(self, node: Node) -> Solid | None:
        self.refresh()
        return self.of.get(node)

    def if_enabled(self, node: Node) -> Solid | None:
        """The solid that a disabled object would have, so that setters still work on it."""
        if not node.alive:
            return None
        disabled = [node]
        for member in disabled:
            disabled.extend(child for child in member.children if child.identity.enabled)
        for member in disabled:
            member.active = True
        try:
            return self._build(node)
        finally:
            for member in disabled:
                member.active = False

    def reusable(self, solids: dict[Node, Solid]) -> dict[Node, Solid]:
        """Those in which no file, feature or other object has a part."""
        special = {Mesh, *(kind for kind in self.world.ecs.holders if SCENE_KEYS.get(kind) in self._ruled)}
        found = {} if self.adjusters else solids
        return {node: solid for node, solid in found.items() if not solid.members and special.isdisjoint(node.held)}

    def refresh(self) -> None:
        if self._surfaces or self._weights:
            self._take_numbers()
        if self._changed or self._scaled:
            self.settle()
        if self._shifted or self._stale_compounds:
            parents = (child.parent for child in self._shifted.drain())
            self._stale_compounds.update((node, None) for node in parents if node and self._has_members(node))
            for node in list(self._stale_compounds):
                self._update(node)

    def settle(self) -> None:
        """Settles which children follow their parent. Compounds wait, so that a run of edits builds each once."""
        if self._scaled:
            self._changed.update(
                {node: None for node in self._scaled.drain() if node in self.of or node in self._part_of}
            )
        while self._changed:
            for node in self._affected():
                self._update(node)

    def role(self, components: Components) -> Role | None:
        """What an object would be by its own components alone."""
        if self.rules and (supplier := self.supplier(components)):
            return supplier.role
        shape, collider = components.get("shape"), components.get("collider", DEFAULT_COLLIDER)
        if shape is None or collider.visual_only or (isinstance(shape, Mesh) and shape.collision == "none"):
            return None
        return "trigger" if collider.trigger else "rigid"

    def is_capsule(self, node: Node) -> bool:
        return bool(self.rules) and (rules := self.supplier(node.components)) is not None and rules.role == "capsule"

    def moves_by_velocity(self, node: Node) -> bool:
        """Whether the object moves by its velocity alone, as a kinematic body does. It need not be a solid."""
        body, collider = node.get(Body), node.get(Collider) or DEFAULT_COLLIDER
        if body is None or not (body.motion == "kinematic" or (body.motion == "dynamic" and collider.trigger)):
            return False
        role = self.role(node.components)
        return role not in ("capsule", "soft") if body.motion == "kinematic" else role == "trigger"

    def children_collide(self, node: Node) -> bool:
        return any(
            child.active and (self.role(child.components) not in (None, "trigger") or self.children_collide(child))
            for child in node.children
        )

    def _take_numbers(self) -> None:
        """In place, for a solid that is only its own shape. For any other, more may follow from them."""
        self.settle()
        for node in self._surfaces.drain():
            if solid := self._plain_solid(node):
                collider, parts = node.get(Collider) or DEFAULT_COLLIDER, solid.parts
                solid.parts = tuple([Part(part[0], part[1], collider.friction, collider.restitution) for part in parts])
                self.resurfaced.setdefault(solid, parts)
        for node in self._weights.drain():
            if solid := self._plain_solid(node):
                body, watched = node.get(Body) or DEFAULT_BODY, solid.watched
                solid.gravity_factor, solid.linear_damping = body.gravity_factor, body.linear_damping
                solid.angular_damping = body.angular_damping
                if solid.dynamic:
                    solid.mass, self.reweighed[solid] = mass_of(node, solid.parts, body, body.mass), None
                for listener in self.listeners:
                    listener(solid, solid)
                # The engine goes on reporting its contacts.
                solid.watched |= watched

    def _plain_solid(self, node: Node) -> Solid | None:
        """Has any other built anew. Joints and soft bodies keep what they work out from a solid."""
        solid = self.of.get(node)
        ruled = self._has_soft or self.adjusters or (self._ruled and not self._ruled.isdisjoint(node.components))
        if solid is None or ruled or solid in self.jointed or solid.members or Mesh in node.held:
            self._changed[node] = None
            return None
        return solid

    def _check_mesh(self, shape: Shape, _: Node | None) -> None:
        for warning in check_mesh(shape, self.world.folder):
            self.world.journal.warn(warning)

    def _affected(self) -> list[Node]:
        """Destroyed objects come first, because a new object may have taken their slot."""
        changed = self._changed.drain()
        nodes = {node: None for node in changed if not node.alive}
        climbed: set[Node] = set()
        for node in changed:
            nodes[node] = None
            if node.children and self._passed_down.get(node) != self._passes_down(node):
                nodes.update(dict.fromkeys(node.family()))
            elif node.children and self._has_members(node):
                del nodes[node]
                self._stale_compounds[node] = None
            above = node.parent
            while above is not None and above not in climbed:
                climbed.add(above)
                (self._stale_compounds if self._has_members(above) else nodes)[above] = None
                above = above.parent
        return list(nodes)

    def _passes_down(self, node: Node) -> tuple[Motion | None, bool]:
        return self._nearest_motion(node), node.active and self._is_compound(node)

    def _nearest_motion(self, node: Node | None) -> Motion | None:
        while node is not None:
            if self.is_capsule(node):
                return "kinematic"
            if body := node.get(Body):
                return body.motion
            for rules in self.rules_of(node.components) if self.rules else ():
                if rules.motion:
                    return rules.motion
            node = node.parent
        return None

    def _has_members(self, node: Node) -> bool:
        return node in self.of and bool(self.of[node].members)

    def _update(self, node: Node) -> None:
        if node.children:
            self._passed_down[node] = self._passes_down(node)
        elif self._passed_down:
            self._passed_down.pop(node, None)
        if self._stale_compounds:
            self._stale_compounds.pop(node, None)
        old, new = self.of.get(node), None
        if node.active:
            alone = not (node.parent or node.children or self.adjusters)
            new = self.ready.pop(node, None) or (self._twins.solid_for if alone else self._build)(node)
            free = new is not None and (new.motion == "dynamic" or new.role == "capsule")
            if free or self.world.state.free_moving[node.slot]:
                self.world.hierarchy.set_free_moving(node, free)
        if self._part_of or node.parent:
            self._hand_over_motion(node, old, new)
        if new is not None and new.members:
            self._part_of.update(dict.fromkeys(new.members, new))
        if old is new or (old and new and old.same_as(new)):
            return
        if new is None:
            del self.of[node], self.by_slot[node.slot]
        else:
            self.of[node] = self.by_slot[node.slot] = new
        for listener in self.listeners:
            listener(old, new)

    def _hand_over_motion(self, node: Node, old: Solid | None, new: Solid | None) -> None:
        """A part that comes loose flies on as it moved with its compound."""
        velocity = self.world.state.velocity
        if new is None and self._is_member(node):
            if old is not None:
                velocity[node.slot] = 0
        elif (whole := self._part_of.pop(node, None)) and whole.node.alive and new is not None and new.dynamic:
            velocity[node.slot] += (*whole.velocity_at(new.centre_of_mass()), *velocity[whole.slot, 3:].tolist())

    def _joins(self, child: Node) -> bool:
        return child.active and isinstance(child.get(Shape), COMPOUND_PARTS) and self.role(child.components) == "rigid"

    def _is_member(self, node: Node) -> bool:
        return node.parent is not None and self._is_compound(node.parent) and self._joins(node)

    def _is_compound(self, node: Node) -> bool:
        collider = node.get(Collider)
        if collider is None or not collider.compound or self.role(node.components) in ("capsule", "soft"):
            return False
        return not self._is_member(node)

    def _build(self, node: Node) -> Solid | None:
        components: dict[str, Any] = node.components
        role, collider = self.role(components), components.get("collider", DEFAULT_COLLIDER)
        members: tuple[Node, ...] = ()
        if node.parent is not None and self._is_member(node):
            return None
        if node.children and role not in ("capsule", "soft"):
            if self._is_compound(node):
                members = tuple(filter(self._joins, node.children))
                if members:
                    role = "trigger" if collider.trigger else "rigid"
            elif role and self.children_collide(node):
                self._explain_loss(node, role)
                return None
        if role is None:
            return None
        body, extras = components.get("body", DEFAULT_BODY), self.rules_of(components) if self.rules else ()
        motion: Motion = "dynamic" if role == "soft" else "kinematic"
        if role == "rigid":
            inherits = body is DEFAULT_BODY and (extras or node.parent is not None)
            motion = (inherits and self._nearest_motion(node)) or ("static" if body is DEFAULT_BODY else body.motion)
        if members:
            parts = self._compound_parts(node, members)
        elif extras and (supplier := self.supplier(components)):
            parts = supplier.parts(node, collider)
        elif isinstance(shape := components["shape"], Mesh):
            parts = mesh_parts(node, shape, collider, motion, role)
        else:
            parts = convex_parts(shape, node.scale, collider.friction, collider.restitution)
        if not parts:
            return None
        mass, freedom = MASSLESS, freedom_of(body)
        if motion == "dynamic" and role == "rigid":
            freedom = freedom_of(self.inherited_body) if body is DEFAULT_BODY else freedom
            kilograms = next(filter(None, (rules.mass(node) for rules in extras)), body.mass) if extras else body.mass
            mass = mass_of(node, parts, body, kilograms)
        # By position, since naming this many arguments doubles the cost of the call.
        solid = Solid(
            node, node.slot, role, motion, parts, mass,
            self.filters.bit(collider.layer), self.filters.mask(collider.collides_with),
            collider.group_id, collider.sub_group_id,
            self.surface_velocity(components) if extras else ZERO,
            body.gravity_factor, body.linear_damping, body.angular_damping,
            freedom, freedom.planar, freedom.turns == ZERO, body.allow_sleep,
            members, collider.one_way and role == "rigid",
        )  # fmt: skip
        if collider.one_way and role in ("capsule", "soft"):
            self.world.journal.warn(f'"{node.id}" is not a rigid shape, so collider.one_way does nothing. Remove it.')
        for rules in extras:
            rules.adjust(solid)
        for adjust in self.adjusters:
            adjust(solid)
        return solid

    def _explain_loss(self, node: Node, role: Role) -> None:
        """Warns where a parent gives up its collider to children that were hardly meant to replace it."""
        warn = self.world.journal.warn
        roles = {self.role(child.components): child for child in node.children if child.active}
        if role == "trigger":
            warn(
                f'The trigger "{node.id}" has solid children, so it has no volume of its own. '
                "Make them visual_only, or make the trigger their sibling."
            )
        elif rider := roles.get("capsule"):
            for rules in self.rules_of(rider.components):
                if rules.child_warning:
                    warn(rules.child_warning.format(id=rider.id, parent=node.id))
        elif (soft := roles.get("soft")) and "rigid" not in roles:
            warn(
                f'"{node.id}" has no collider, because its child "{soft.id}" is soft, and so solid. '
                f'Set collider.compound = true on "{node.id}" to keep both.'
            )

    def _compound_parts(self, node: Node, members: tuple[Node, ...]) -> tuple[Part, ...]:
        """A child takes its parent's friction and restitution, unless its own collider sets them."""
        parts = []
        whole, state, scale = node.get(Collider) or DEFAULT_COLLIDER, self.world.state, node.scale
        for number, child in enumerate(members, 1):
            self.world.hierarchy.set_free_moving(child, False)
            for rules in self.rules_of(child.components):
                if rules.member_warning:
                    self.world.journal.warn(rules.member_warning.format(id=child.id, parent=node.id))
            x, y, z, qx, qy, qz, qw = state.local[child.slot].tolist()
            offset: Pose = (*vectors.times((x, y, z), scale), qx, qy, qz, qw)
            own = vars(child.get(Collider) or whole)
            if own.get("one_way") and not whole.one_way:
                self.world.journal.warn(
                    f'"{child.id}" is a part of the compound "{node.id}", so its collider.one_way does nothing. '
                    "Set it on the compound."
                )
            feel = own.get("friction", whole.friction), own.get("restitution", whole.restitution)
            for form, inner in convex_forms(child.get(Shape) or Shape(), child.scale):
                parts.append(Part(form, offset if inner is ORIGIN else vectors.compose(offset, inner), *feel, number))
        return tuple(parts)


def check_mesh(shape: Shape, folder: GameFolder) -> tuple[str, ...]:
    """Refuses a mesh that cannot be used, and otherwise returns any warnings."""
    if not isinstance(shape, Mesh):
        return ()
    try:
        model = load_model(folder, shape.file)
    except JostleError as error:
        raise FieldError(str(error), "file") from None
    for name in shape.surfaces:
        if name not in model.materials:
            raise FieldError(f'is not a material of "{shape.file}". {suggest(name, model.materials)}', "surfaces", name)
    return model.warnings
