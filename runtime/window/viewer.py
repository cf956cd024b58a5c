"""Follows a game from one simulation to the next, and composes its frames."""

from collections.abc import Iterable

from jostle.runtime.replay.runner import Runner
from jostle.systems.base.viewpoint import View
from jostle.systems.features.cameras.system import Cameras
from jostle.systems.rendering.annotations import draw_marks, draw_texts
from jostle.systems.rendering.debug_views import DebugViews
from jostle.systems.rendering.draw_list import DrawList
from jostle.systems.rendering.extensions import DebugView, list_views
from jostle.systems.rendering.letterbox import picture_box
from jostle.systems.rendering.render_scene import RenderScene
from jostle.systems.rendering.renderer import Frame
from jostle.systems.rendering.stats import Stats


class Viewer:
    def __init__(self, game: Runner, views: Iterable[str]) -> None:
        self.game, self.views = game, set(views)
        self.frame_rate = ""
        """A line for the `stats` view."""
        self.covered = 0.0
        """The width at the right of the screen that something else has taken."""
        self._timed_until = 0
        self._attach()

    def observe(self) -> None:
        """Call this after each step, and when the views change."""
        if self.game.simulation is not self.simulation:
            self.close()
            self._attach()
        simulation = self.simulation
        self._debug.listen(self.views)
        if ("stats" in self.views) != (self._stats is not None):
            self._time(on=self._stats is None)
        if self._stats and simulation.app.schedule.timings and (steps := simulation.world.step - self._timed_until) > 0:
            self._stats.add(simulation.app.schedule.timings, simulation.scripts.take_timings(), steps)
            simulation.app.schedule.timings, self._timed_until = {}, simulation.world.step

    def frame(self, screen: tuple[float, float], fraction: float = 1.0, view: View | None = None) -> Frame:
        self.observe()
        simulation, scene, window = self.simulation, self.scene, self.simulation.scene.window
        scene.update(fraction)
        cameras = simulation.app[Cameras]
        seen = cameras.view(fraction)
        if carrier := cameras.carrier():
            scene.interpolator.fix_to_view(carrier, seen, looking=view in (None, seen))
        draw = DrawList(view or seen, window.resolution or screen)
        debug = hud = draw
        if window.resolution:
            debug, hud = DrawList(draw.view, picture_box(window, screen).size), DrawList(draw.view, screen)
        for plugin in scene.plugins:
            plugin.draw_overlay(draw)
        draw_marks(draw, simulation.output.marks)
        self._debug.draw(debug, self.views)
        draw_texts(draw, scene)
        if self._stats:
            self._stats.draw(hud, self._heading(), screen[0] - self.covered)
        return Frame(scene, draw, debug, hud, window)

    def close(self) -> None:
        self.scene.close()
        self._debug.listen(set())
        if self._stats:
            self._time(on=False)

    def _attach(self) -> None:
        self.simulation = simulation = self.game.simulation
        self.scene = RenderScene(simulation.app)
        self._debug, self.known_views = DebugViews(self.scene), list_views(simulation.app.all(DebugView))
        self._stats: Stats | None = None
        self.observe()

    def _time(self, *, on: bool) -> None:
        self._stats, self._timed_until = Stats() if on else None, self.simulation.world.step
        self.simulation.app.schedule.timings = {} if on else None
        self.simulation.scripts.profile = on

    def _heading(self) -> list[str]:
        world = self.simulation.world
        awake = int(world.state.awake.sum())
        return [f"{self.game.engine}: {len(world.nodes):,} objects, {awake:,} awake", *filter(None, [self.frame_rate])]
