from jostle.systems.base import vectors
from jostle.systems.features.characters.rules import CharacterRules
from jostle.systems.features.characters.system import Characters
from jostle.systems.physics.fluids import FluidSource
from jostle.systems.physics.system import Physics
from jostle.systems.rendering.extensions import Drawing
from jostle.systems.world.app import App
from jostle.systems.world.report import ReportFields
from jostle.systems.world.view_hints import ViewHint


def install(app: App) -> None:
    app[Physics].add_rules(CharacterRules())
    characters = app.add(Characters(app[Physics], app.all(FluidSource)))
    app.add(ReportFields("character", lambda node: {"mass": app[Physics].mass_of(node)}))
    app.add_processor("forces", characters)
    app.add_processor("contacts", characters.report_contacts)
    app.add(ViewHint("character", lambda c, scale: vectors.times((c.radius, c.height / 2, c.radius), scale), 0.8))
    app.add(Drawing(f"{__package__}.drawing:CharacterDrawing"))
