"""A game in a window: one frame at a time, and what the debugger's keys do."""

import math
import time
from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL import Image

from jostle.components import JostleError
from jostle.runtime.replay.runner import Runner
from jostle.runtime.window.capture import VideoWriter, save_png, video_size
from jostle.runtime.window.controls import Controls
from jostle.runtime.window.decoration import Decoration
from jostle.runtime.window.devices import Pads
from jostle.runtime.window.hud import Hud, draw_help
from jostle.runtime.window.pacing import AdaptiveQuality, FixedTimestep
from jostle.runtime.window.rehearsal import rehearse
from jostle.runtime.window.viewer import Viewer
from jostle.systems.base import build
from jostle.systems.base.journal import ScriptError
from jostle.systems.base.libraries import import_problem
from jostle.systems.base.viewpoint import View
from jostle.systems.features.audio.speaker import Speaker
from jostle.systems.features.audio.state import Audio
from jostle.systems.features.cameras.system import Cameras
from jostle.systems.rendering.renderer import Frame, Renderer

if TYPE_CHECKING:
    from jostle.runtime.reload.reloader import Reloader
    from jostle.runtime.window.inspector import Inspector

_SPEEDS = (1.0, 0.25, 0.05)


class Player:
    def __init__(
        self,
        game: Runner,
        window: Any,
        views: Iterable[str],
        steps: int | None = None,
        video: VideoWriter | None = None,
    ) -> None:
        self.game, self.window = game, window
        self.paused = self.show_help = self.closing = False
        self.inspector: Inspector | None = None
        """While it is shown."""
        self.viewer, self.hud, self.timestep = Viewer(game, views), Hud(), FixedTimestep()
        self.controls = Controls(self)
        self._last_step, self._video = math.inf if steps is None else game.steps + steps, video
        self._renderer = Renderer()
        self._adaptive = AdaptiveQuality(software=self._renderer.software)
        self._pads = Pads(self.controls.input_queue)
        self._reloader: Reloader | None = None
        """An exported game has none."""
        self._hidden_inspector: Inspector | None = None
        self._dismissed: dict[Any, tuple[ScriptError, float]] = {}
        """Each error that is hidden, and the count beyond which it shows again."""
        self._frames: list[tuple[float, float]] = []
        self._decoration = Decoration(window)
        self._started = False
        self._rehearsed: object = None
        self._cleanup = ExitStack()
        self._cleanup.callback(self.viewer.close)
        self._cleanup.callback(self._pads.close)
        self._speaker: Speaker | None = None
        if game.simulation.app[Audio].busy:
            self._start_speaker()
        # While a window is dragged on Windows, pyglet flips it too, after on_draw.
        window.push_handlers(self.controls, on_draw=self._draw)
        if not build.current:
            from jostle.runtime.reload import reloader

            self._reloader = reloader.Reloader(game)
            self._cleanup.callback(self._reloader.close)
            self.hud.say("F1: help", 4.0)

    @property
    def done(self) -> bool:
        # Someone who steps through a run to its end may want to step back again.
        return self.closing or self.game.finished or (self.game.steps >= self._last_step and not self.paused)

    @property
    def view(self) -> View:
        look = self.controls.free_look
        return look.view if look else self.game.simulation.app[Cameras].view(self._fraction)

    def frame(self, elapsed: float) -> None:
        """Takes the steps that `elapsed` seconds call for, and draws."""
        self.window.switch_to()
        known = len(self.game.journal.errors)
        files = self._reloader.poll() if self._reloader and self._started else []
        if self._reloader and files and not self._reloader.problem:
            self._dismiss(known, for_good=False)
            self.hud.say(f"Reloaded {', '.join(Path(file).name for file in files)}", 1.5)
        self._decoration.update(self.game.simulation.scene, self.game.journal, reloaded=bool(files))
        self.controls.update()
        if not self.paused:
            for _ in self.timestep.steps(elapsed, self.game.simulation.world.dt):
                self._step()
        started = time.perf_counter()
        self._draw()
        self.window.flip()
        self._note_frame(elapsed, time.perf_counter() - started)
        if not (self._started or self.done):
            # Pads, the watcher of files and a silent game's speaker take a while to start, so this frame came first.
            self._started = True
            self._start_speaker()
            self._pads.search()

    def capture(self, size: tuple[int, int] | None = None) -> Image.Image:
        """The game and its debug views at the best quality, without the window's HUD."""
        self.window.switch_to()
        look = self.controls.free_look
        frame = self.viewer.frame(self._screen, view=look.view if look else None)
        return self._renderer.capture(frame, size or self._screen)

    def close(self) -> None:
        self._cleanup.close()

    def toggle_view(self, name: str) -> None:
        self.viewer.views ^= {name}
        self.viewer.observe()
        self.hud.say(f"{name}: {'on' if name in self.viewer.views else 'off'}", 1.5)

    def command(self, key: str, shift: bool) -> None:
        count = round(self.game.physics.rate) if shift else 1
        try:
            match key:
                case "f1":
                    self.show_help = not self.show_help
                case "f2":
                    self._toggle_inspector()
                case "f4":
                    self.toggle_view("stats")
                case "f5":
                    self._dismiss(None, for_good=False)
                    self.game.perform(None, "restart")
                case "f6":
                    self.paused = not self.paused
                case "f7":
                    self._step_back(count)
                case "f8":
                    self.paused = True
                    for _ in range(count):
                        self._step()
                case "f9":
                    self.timestep.speed = _SPEEDS[(_SPEEDS.index(self.timestep.speed) + 1) % len(_SPEEDS)]
                case "f10":
                    self._dismiss(None, for_good=True)
                case "f11":
                    self.window.set_fullscreen(not self.window.fullscreen)
                case "f12":
                    self._save_screenshot()
        except JostleError as error:
            self.hud.say(str(error), 8.0)

    def problems(self) -> list[str]:
        """A broken save, then the script errors that have not been dismissed, newest first."""
        if self._reloader is None:
            return []
        errors = [e for key, e in self.game.journal.errors.items() if not self._is_dismissed(key, e)]
        lines = [f"{error}{f' ({error.count:,} times)' if error.count > 1 else ''}" for error in reversed(errors)]
        return [*filter(None, [self._reloader.problem]), *lines]

    @property
    def _screen(self) -> tuple[int, int]:
        width, height = self.window.get_size()
        return (max(width, 1), max(height, 1))

    @property
    def _fraction(self) -> float:
        return 1.0 if self.paused else self.timestep.fraction

    def _start_speaker(self) -> None:
        if self._speaker is None:
            self._speaker = self._cleanup.enter_context(closing(Speaker()))
            self._cleanup.enter_context(self.game.sounding_on(self._speaker))

    def _dismiss(self, oldest: int | None, *, for_good: bool) -> None:
        """After a reload or a restart an error may be mended, so it is hidden until it happens again."""
        errors = list(self.game.journal.errors.items())[:oldest]
        self._dismissed = {key: (error, math.inf if for_good else error.count) for key, error in errors}

    def _is_dismissed(self, key: Any, error: ScriptError) -> bool:
        hidden, count = self._dismissed.get(key, (None, 0))
        return hidden is error and error.count <= count

    def _step(self) -> None:
        if self.done or self.game.steps >= self._last_step:
            return
        if self.controls.grab:
            self.controls.grab.pull()
        self.viewer.scene.interpolator.save_previous()
        self.game.step()
        self.viewer.observe()
        if self._video and self._video.wants(self.game.steps):
            self._video.add(self.capture(video_size(self._screen)))

    def _step_back(self, count: int) -> None:
        self.paused = True
        if self.game.steps:
            self.game.rewind(max(self.game.steps - count, 0))
            self.controls.resync()

    def _draw(self) -> None:
        # A system may have taken a screenshot, which has a context of its own.
        self.window.switch_to()
        self.viewer.covered = self.inspector.width if self.inspector else 0.0
        frame = self.viewer.frame(self._screen, self._fraction, self.view)
        if self._rehearsed != (key := (self.game.simulation.scene.file, self._adaptive.quality)):
            self._rehearsed = key
            rehearse(self.game.simulation, frame, self._renderer, self._adaptive.quality)
        self._annotate(frame)
        width, height = self.window.get_framebuffer_size()
        self._renderer.draw(frame, (max(width, 1), max(height, 1)), self._adaptive.quality)
        if self.inspector:
            self.inspector.draw()

    def _annotate(self, frame: Frame) -> None:
        draw = frame.hud
        if self.controls.grab:
            self.controls.grab.draw(frame.debug)
        if self.inspector:
            self.inspector.mark_selection(frame.debug)
        status = [
            f"Paused at step {self.game.steps:,}" if self.paused else "",
            f"{self.timestep.speed:g}x speed" if self.timestep.speed != 1 else "",
            "Replay" if self.game.replaying else "",
        ]
        right = draw.screen[0] - self.viewer.covered
        self.hud.draw(draw, ", ".join(filter(None, status)), self.problems(), right)
        if self.show_help or self.controls.choosing_view:
            draw_help(draw, self.viewer.known_views.values(), self.viewer.views, with_keys=self.show_help)

    def _note_frame(self, elapsed: float, drawing: float) -> None:
        self._adaptive.note(drawing)
        self._frames.append((elapsed, drawing))
        if (seconds := sum(elapsed for elapsed, _ in self._frames)) > 0.5:
            count = len(self._frames)
            drawn_in = 1000 * sum(drawing for _, drawing in self._frames) / count
            self.viewer.frame_rate = f"{count / seconds:.0f} frames a second, drawn in {drawn_in:.1f} ms"
            self._frames.clear()

    def _toggle_inspector(self) -> None:
        if self.inspector is None and self._hidden_inspector is None:
            try:
                from jostle.runtime.window.inspector import Inspector
            except ImportError as error:
                self.game.journal.warn(problem := import_problem("The inspector's Dear ImGui", "inspector", error))
                raise JostleError(problem) from None
            self._hidden_inspector = Inspector(self.game, self.window)
            self._cleanup.callback(self._hidden_inspector.close)
        self.inspector, self._hidden_inspector = self._hidden_inspector, self.inspector
        if inspector := self.inspector or self._hidden_inspector:
            inspector.listen(inspector is self.inspector)

    def _save_screenshot(self) -> None:
        stem = time.strftime("screenshot-%Y%m%d-%H%M%S")
        path, number = Path(f"{stem}.png"), 1
        while path.exists():
            number += 1
            path = Path(f"{stem}-{number}.png")
        save_png(self.capture(), path)
        self.hud.say(f"Saved {path.resolve()}")
