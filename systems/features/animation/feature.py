from jostle.systems.features.animation.system import Animations
from jostle.systems.world.app import App


def install(app: App) -> None:
    animations = app.add(Animations(app))
    app.add_processor("animation", animations)
    # So that no edit waits past the end of its step, where drawing would take it in sooner than a headless run.
    app.add_processor("cameras", lambda dt: animations.refresh(), while_paused=True)
