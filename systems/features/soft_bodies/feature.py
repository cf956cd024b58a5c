from jostle.systems.features.soft_bodies.rules import ClothRules, SoftBodyRules
from jostle.systems.features.soft_bodies.system import SoftBodies
from jostle.systems.physics.system import Physics
from jostle.systems.world.app import App


def install(app: App) -> None:
    bodies = app.add(SoftBodies(app[Physics]))
    app[Physics].add_rules(SoftBodyRules(bodies))
    app[Physics].add_rules(ClothRules(bodies))
    app.add_processor("after_physics", bodies)
