"""A feature that physics has never heard of supplies an object's collider."""

import jostle
from jostle.components import Component, setting
from jostle.components.schema.field_types import Integer
from jostle.systems.geometry.convex import Box
from jostle.systems.physics.rules import PhysicsRules
from jostle.systems.physics.solid import Part
from jostle.systems.physics.system import Physics
from support import ball, near


class Pavement(Component):
    key = "pavement"
    slabs: int = setting(Integer(1, 100), "Unit cubes in a row along X.", default=1)


class PavementRules(PhysicsRules):
    key, replaces_collider, role = "pavement", True, "rigid"

    def parts(self, node, collider):
        slab = Box((0.5, 0.5, 0.5))
        return tuple(Part(slab, (x, 0, 0, 0, 0, 0, 1), collider.friction, 0) for x in range(node.get(Pavement).slabs))


class Paving:
    components = (Pavement,)

    def install(self, app):
        app[Physics].add_rules(PavementRules())


def test_a_supplied_collider_holds_a_body_and_follows_its_component(engine):
    objects = [{"id": "path", "pavement": {"slabs": 4}}, ball(position=(3, 1.2, 0), body={"lock_2d": True})]
    with jostle.Game({"objects": objects}, engine=engine, features=[Paving()]) as game:
        game.step(120)
        assert game.object("ball").position.y == near(1.0, 0.01)
        game.object("path").set("pavement", "slabs", 2)
        game.step(60)
        assert game.object("ball").position.y < -1
