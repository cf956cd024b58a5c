from jostle.systems.features.cameras.system import Cameras
from jostle.systems.features.input.state import Input
from jostle.systems.physics.system import Physics
from jostle.systems.world.app import App
from jostle.systems.world.view_hints import ViewHint


def install(app: App) -> None:
    app.add_processor("cameras", app.add(Cameras(app[Physics], app[Input], app.all(ViewHint))), while_paused=True)
