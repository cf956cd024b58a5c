"""The parts of physics that other systems build on."""

from collections.abc import Iterable

from jostle.components import CollisionGroup, Mesh, Shape
from jostle.systems.assets.models import load_model
from jostle.systems.geometry.forms import placed_forms
from jostle.systems.geometry.placed import Bounds, Placed
from jostle.systems.physics.broadphase import Broadphase
from jostle.systems.physics.contacts import Contacts
from jostle.systems.physics.dynamics import Dynamics
from jostle.systems.physics.filters import Filters
from jostle.systems.physics.motion import Motions
from jostle.systems.physics.queries.deferred import DeferredCasts
from jostle.systems.physics.queries.system import Queries
from jostle.systems.physics.rules import PhysicsRules
from jostle.systems.physics.solid import Solid, union
from jostle.systems.physics.solids import Solids
from jostle.systems.world.node import Node
from jostle.systems.world.world import World


class Physics:
    def __init__(self, world: World, groups: Iterable[CollisionGroup], *, watch_all: bool) -> None:
        self.world = world
        self.filters = Filters(world.physics, groups)
        self.solids = Solids(world, self.filters)
        self.broadphase = Broadphase(self.solids)
        self.motions = Motions(self.solids)
        self.dynamics = Dynamics(self.solids, self.broadphase, self.motions)
        self.contacts = Contacts(self.dynamics, watch_all=watch_all)
        self.queries = Queries(self.dynamics)
        self.deferred = DeferredCasts()

    def add_rules(self, rules: PhysicsRules) -> None:
        self.solids.add_rules(rules)
        self.motions.watch(rules)
        self.dynamics.chooser.watch(rules.key)

    def set_groups(self, groups: Iterable[CollisionGroup]) -> None:
        self.filters.regroup(groups)
        for node, solid in self.solids.of.items():
            if solid.group is not None:
                self.dynamics.rebuild(node)
                self.world.state.touch(node.slot)

    def solid_of(self, node: Node) -> Solid | None:
        """The solid that an object has, or would have if it were enabled."""
        return self.solids.get(node) if node.active else self.solids.if_enabled(node)

    def mass_of(self, node: Node) -> float:
        if (rules := self.solids.supplier(node.components)) and (mass := rules.mass(node)):
            return mass
        solid = self.solid_of(node)
        return solid.mass.mass if solid else 0.0

    def bounds_of(self, node: Node) -> Bounds:
        """Of its collider; else what a feature says; else of its shape; else of its children; else its position."""
        if solid := self.solids.get(node):
            return solid.bounds()
        for rules in self.solids.rules_of(node.components):
            if bounds := rules.bounds(node):
                return bounds
        shape = node.get(Shape)
        if isinstance(shape, Mesh):
            return Placed(load_model(self.world.folder, shape.file).hull(node.scale), node.pose).bounds()
        if shape:
            return union([part.bounds() for part in placed_forms(shape, node.scale, node.pose)])
        return union([self.bounds_of(child) for child in node.children] or [(node.pose[:3], node.pose[:3])])
