from jostle.systems.features.tilemaps.rules import MapRules, SolidRules, TriggerRules
from jostle.systems.features.tilemaps.system import Tilemaps
from jostle.systems.physics.system import Physics
from jostle.systems.rendering.extensions import Drawing
from jostle.systems.world.app import App
from jostle.systems.world.view_hints import ViewHint


def install(app: App) -> None:
    maps = app.add(Tilemaps(app))
    for rules in (SolidRules(), TriggerRules(), MapRules(maps.bounds)):
        app[Physics].add_rules(rules)
    app.add_processor("input", maps, while_paused=True)
    app.add_processor("systems", maps, while_paused=True)
    app.add(ViewHint("tilemap", extent=maps.extent))
    app.add(Drawing(f"{__package__}.drawing:TilemapDrawing"))
