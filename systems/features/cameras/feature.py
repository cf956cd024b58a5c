from jostle.components import WindowSettings
from jostle.systems.features.cameras.rig import Surroundings
from jostle.systems.features.cameras.system import Cameras
from jostle.systems.features.input.state import Input
from jostle.systems.physics.system import Physics
from jostle.systems.world.app import App
from jostle.systems.world.view_hints import ViewHint


def install(app: App) -> None:
    surroundings = Surroundings(app[Physics], app[Input], app.all(ViewHint), app[WindowSettings])
    app.add_processor("cameras", app.add(Cameras(surroundings)), while_paused=True)
