from jostle.components import Particles
from jostle.systems.features.particles.system import Emitters
from jostle.systems.rendering.extensions import Drawing
from jostle.systems.scripting.run_state import GameState
from jostle.systems.world.app import App
from jostle.systems.world.report import ReportFields


def install(app: App) -> None:
    emitters = app.add(Emitters(app.world, app[GameState].seed))
    # Before anything moves, so that a new emitter's trail begins where it was spawned.
    app.add_processor("systems", emitters.refresh)
    app.add_processor("late_update", emitters.process, while_paused=True)
    # For the emitters that were just destroyed, and those that an onDestroy spawned.
    app.add_processor("cleanup", emitters.refresh, while_paused=True)
    app.add(ReportFields(Particles.key, lambda node: {"particles": emitters.count(node)}))
    app.add(Drawing(f"{__package__}.drawing:ParticleDrawing"))
