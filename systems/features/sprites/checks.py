from jostle.components import Sprite
from jostle.systems.base.files import GameFolder
from jostle.systems.features.animation.system import check_clip
from jostle.systems.features.sprites.sheets import check_frame, load_sheet


def check(sprite: Sprite, folder: GameFolder) -> None:
    if sprite.image is None:
        return
    found = load_sheet(folder, sprite)
    check_frame(found.sheet, sprite, sprite.frame, "frame")
    check_clip(sprite.animation, found.clips)
