from jostle.systems.features.tweens.system import Tweens
from jostle.systems.world.app import App


def install(app: App) -> None:
    app.add_processor("animation", app.add(Tweens(app.world)), while_paused=True)
