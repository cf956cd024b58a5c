from jostle.systems.features.input.state import Input
from jostle.systems.world.app import App


def install(app: App) -> None:
    app.add_processor("input", app[Input], while_paused=True)
