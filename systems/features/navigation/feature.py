from jostle.components import Navigation
from jostle.systems.features.characters.system import Characters
from jostle.systems.features.navigation.agents import Agents
from jostle.systems.features.navigation.meshes import Bakes, Meshes
from jostle.systems.physics.system import Physics
from jostle.systems.rendering.extensions import Drawing
from jostle.systems.scripting.system import Scripting
from jostle.systems.world.app import App, Warming


def install(app: App) -> None:
    meshes = app.add(Meshes(app[Physics], app.all(Navigation)[0], app.keep(Bakes)))
    agents = app.add(Agents(app[Physics], meshes, app[Characters]))

    def announce(dt: float) -> None:
        for node in agents.take_arrivals():
            app[Scripting].call(node, "onArrive")

    app.add_processor("forces", agents)
    app.add_processor("callbacks", announce)
    # So that no edit waits past the end of its step, where hashing would take it in sooner than a plain run.
    app.add_processor("cameras", lambda dt: agents.refresh(), while_paused=True)
    app.add(Warming(meshes.warm))
    app.add(Drawing(f"{__package__}.drawing:NavigationDrawing"))
