from jostle.systems.features.animation.system import Animations
from jostle.systems.world.app import App


def install(app: App) -> None:
    animations = app.add(Animations(app))
    app.add_processor("animation", animations)
    app.add_processor("cameras", animations.end_step, while_paused=True)
