from jostle.components import Sprite
from jostle.systems.features.animation.system import Animations, ClipSource
from jostle.systems.features.sprites.sheets import load_sheet
from jostle.systems.features.sprites.system import Sprites
from jostle.systems.rendering.extensions import Drawing
from jostle.systems.world.app import App
from jostle.systems.world.report import ReportFields
from jostle.systems.world.view_hints import ViewHint


def install(app: App) -> None:
    world = app.world
    world.live_fields["frame"] = sprites = app.add(Sprites(app))
    world.checks[Sprite.key].append(sprites.check)
    app[Animations].add_source(ClipSource(Sprite, lambda sprite: load_sheet(world.folder, sprite).clips))
    app.add(ReportFields(Sprite.key, sprites.describe))
    app.add(ViewHint(Sprite.key, sprites.half_size))
    app.add(Drawing(f"{__package__}.drawing:SpriteDrawing"))
