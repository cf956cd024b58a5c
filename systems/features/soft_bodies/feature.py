from jostle.components import Cloth
from jostle.components.spatial import Vec
from jostle.systems.features.soft_bodies.rules import ClothRules, SoftBodyRules
from jostle.systems.features.soft_bodies.system import SoftBodies
from jostle.systems.physics.fluids import FluidSource
from jostle.systems.physics.system import Physics
from jostle.systems.rendering.extensions import Drawing
from jostle.systems.world.app import App
from jostle.systems.world.view_hints import ViewHint


def install(app: App) -> None:
    bodies = app.add(SoftBodies(app[Physics], app.all(FluidSource)))
    app[Physics].add_rules(SoftBodyRules(bodies))
    app[Physics].add_rules(ClothRules(bodies))
    app.add_processor("after_physics", bodies)
    app.add(ViewHint("cloth", _half_size))
    app.add(Drawing(f"{__package__}.drawing:SoftBodyDrawing"))


def _half_size(cloth: Cloth, scale: Vec) -> Vec:
    """A cloth starts flat, so its box is as high as it is wide, for when it hangs."""
    x, z = cloth.size[0] / 2 * scale[0], cloth.size[1] / 2 * scale[2]
    return (x, max(x, z), z)
