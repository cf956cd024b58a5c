from jostle.systems.features.characters.rules import CharacterRules
from jostle.systems.features.characters.system import Characters
from jostle.systems.physics.system import Physics
from jostle.systems.world.app import App


def install(app: App) -> None:
    app[Physics].add_rules(CharacterRules())
    characters = app.add(Characters(app[Physics]))
    app.add_processor("forces", characters)
    app.add_processor("contacts", characters.report_contacts)
