"""Runs a game while recording its input, or from a recording, and rewinds it."""

from functools import partial
from pathlib import Path
from typing import Any

from jostle.components import JostleError
from jostle.components.schema.field_types import Integer, read_within
from jostle.runtime.replay.recording import SEED, Edit, Recording
from jostle.runtime.replay.release import VERSION
from jostle.runtime.replay.unrecorded import UnrecordedChanges
from jostle.runtime.scenes.manager import SceneManager
from jostle.runtime.scenes.scene import PACKAGE, Scene, game_id
from jostle.runtime.scenes.simulation import RunContext, Simulation
from jostle.systems.base.game_lock import members_take_turns
from jostle.systems.base.garbage import collect_now_and_then
from jostle.systems.features.input.state import InputEvent
from jostle.systems.features.saves.saves import Saves
from jostle.systems.world.app import PureCache
from jostle.systems.world.hashing import state_hash

_MOST_KEPT_EVENTS = 100_000
"""Input is kept for stepping back. This is half an hour of a moving mouse, and some tens of megabytes."""


@members_take_turns(but=("replaying",))
class Runner(SceneManager):
    """A running game, as the window and the reloader see it. `Game` adds the Python API."""

    def __init__(
        self, scene: Scene, run: RunContext, recording: Recording, *, keep_saves: bool, record: bool, replay: bool
    ) -> None:
        super().__init__(run)
        journal, engine = run.journal, run.engine
        if replay and engine is None:
            run.engine = "auto" if recording.automatic else recording.engine
        self.recording = recording
        """The input so far. It has the hashes that a replay checks only if `record` was given."""
        self.diverged_at: int | None = None
        """The first step at which a replay differed from a recording made by this release."""
        self.rewindable = True
        """False once something that the recording does not hold, such as a reload, has changed the run."""
        self._first_scene, self._hashing, self._replay_length = scene, record, len(recording.hashes)
        if replay or not keep_saves:
            self._begin(Saves(None, journal, recording.saves))
        else:
            own_folder = scene.folder.root / scene.file if scene.folder.root == PACKAGE else scene.folder.root
            self._begin(Saves(own_folder, journal, id=game_id(scene, journal.warn)))
        if not replay:
            recording.engine, recording.automatic = self.engine, self.physics.engine == "auto"
        elif engine is None and self.engine != recording.engine:
            run.engine = recording.engine
            self._begin_again(recording.saves)

    @property
    def replaying(self) -> bool:
        return self.steps < self._replay_length

    def state_hash(self) -> str:
        return state_hash(self._live().app)

    def save_recording(self, path: str | Path) -> None:
        if not self._hashing:
            raise JostleError("This game was not recorded. Make it with record=True.")
        self.recording.saves = self.saves.at_start
        self.recording.save(path)

    def perform(self, id: str | None, action: str, *arguments: Any) -> None:
        """Makes a change by hand in such a way that the recording holds it."""
        edit = Edit(step=self.steps, id=id, action=action, arguments=arguments)
        simulation, first = self._live(), self._unrecorded.first
        try:
            edit.apply(simulation, self.restart)
        finally:
            self._unrecorded.first = first
        self.recording.edits.setdefault(self.steps, []).append(edit)

    def restart(self, seed: int | None = None) -> None:
        """With a seed it begins a new run of this scene, as a new game would: at step 0, with an empty `state`."""
        if seed is None:
            super().restart()
            return
        self._live()
        self._next_seed: int | None = read_within(SEED, seed, "seed")
        if not self._in_step:
            self._begin_new_run(self._next_seed)

    def change_scene(self, scene: Scene) -> None:
        super().change_scene(scene)
        self.simulation.world.note_edit("the scene", None)

    def rewind(self, step: int) -> None:
        """Goes back, by running the game again from its start with the same input."""
        step = read_within(Integer(0, self._live().world.step), step, "step")
        if not self.rewindable:
            raise JostleError(
                "The game has been reloaded, or has run too long, to go over its past. Restart Jostle to step back."
            )
        self._check_recorded(step)
        listener, self.journal.listener = self.journal.listener, None
        saves, length, waiting = self.saves, self._replay_length, self.input.waiting()
        if not length:
            self.recording.cut(step)
        self._replay_length = max(length, step)
        saved_between = [entry for entry in self._saved_between if entry[0] <= step]
        self._begin_again(saves.at_start)
        # The steps that are run again are not heard. What is playing after them resumes from where it then is.
        outputs, self._audio_outputs = self._audio_outputs, []
        try:
            for after, key, value in saved_between:
                self.step(after - self.steps)
                self.saves.save(key, value)
            self.step(step - self.steps)
        finally:
            self._audio_outputs = outputs
        for output in outputs:
            output([], 0.0)
        self.saves.take_over(saves)
        for event in () if length else waiting:
            self.input.feed(event)
        self._replay_length, self.journal.listener = length, listener

    def _check_recorded(self, step: int) -> None:
        self._unrecorded.check_lent()
        if (first := self._unrecorded.first) and first[0] <= step:
            raise JostleError(
                f"The game cannot go back to step {step}: after step {first[0]}, Python changed {first[1]}, and a "
                "recording holds only input. Act through game.input, or make the change in on_start or in a system."
            )
        if step and self._code() != self._first_code:
            raise JostleError(
                f"The game cannot go back to step {step}: its systems, processors or on_start functions are not those "
                "that it began with, so it would run differently. Add them before the first step."
            )

    def _code(self) -> object:
        return len(self._systems), len(self._starters), list(map(type, self.simulation.world.ecs.processors))

    def _begin_new_run(self, seed: int) -> None:
        scene, screen, saves = self.simulation.scene, self.input.screen, Saves(None, self.journal, self.saves.at_start)
        saves.take_over(self.saves)
        self._leave_scene()
        self.journal.clear()
        self.recording = recording = Recording(scene.file, seed, all_contacts=self._run.all_contacts)
        self._first_scene, self._replay_length, self.diverged_at, self.rewindable = scene, 0, None, True
        self._begin(saves)
        recording.engine, recording.automatic = self.engine, self.physics.engine == "auto"
        if screen != self.input.screen:
            self.input.feed(InputEvent(screen=screen))
        collect_now_and_then()

    def _enter_scene(self, simulation: Simulation) -> None:
        simulation.world.note_edit = partial(self._unrecorded.note, simulation.world)
        super()._enter_scene(simulation)

    def _begin(self, saves: Saves) -> None:
        caches = [each for each in self._run.persistent if isinstance(each, PureCache)]
        self._reset(saves, self.recording.seed)
        self._saved_between: list[tuple[int, str, Any]] = []
        """What Python has saved between steps, and after which, for a rewind to repeat."""
        saves.on_save = self._note_save
        self._unrecorded, self._next_seed = UnrecordedChanges(lambda: self._in_step), None
        self._run.persistent += [self._unrecorded, *caches]
        self._matching = True
        self.input.screen = self._first_scene.window.resolution or self._first_scene.window.size
        for event in self.recording.input if self._replay_length else ():
            self.input.feed(event)
        self._enter_scene(Simulation(self._first_scene, self._run))

    def _begin_again(self, saved: dict[str, Any]) -> None:
        self.simulation.close()
        self.journal.clear()
        self._begin(Saves(None, self.journal, saved))

    def _step_once(self) -> None:
        if self._unrecorded.lent:
            self._unrecorded.check_lent()
        if not (steps := self.simulation.world.step):
            self._first_code = self._code()
        if steps < self._replay_length:
            self._replay_step()
        else:
            super()._step_once()
            if self._hashing or self.input.applied:
                self._note_step()
        if self._next_seed is not None:
            self._begin_new_run(self._next_seed)

    def _note_save(self, key: str) -> None:
        if self.rewindable and not self._in_step:
            self._saved_between.append((self.steps, key, self.saves.load(key)))

    def _note_step(self) -> None:
        self.recording.note(self.steps, self.input.applied, self.state_hash() if self._hashing else None)
        if not self._hashing and len(self.recording.input) > _MOST_KEPT_EVENTS:
            self.recording.cut(0)
            self.rewindable = False

    def _replay_step(self) -> None:
        recording = self.recording
        for edit in recording.edits.get(self.steps, ()):
            try:
                edit.apply(self._live(), lambda: self._switch_to(self.simulation.scene))
            except JostleError as error:
                self.journal.warn(f"A recorded edit could not be made. {error}")
        super()._step_once()
        if self._matching and recording.differs(self.steps, self.state_hash):
            self._matching = False
            if recording.release == VERSION:
                self.diverged_at = self.diverged_at or self.steps
            else:
                maker = f"Jostle {recording.release}" if recording.release else "an earlier Jostle"
                self.journal.warn(
                    f"This recording was made by {maker}, and this is {VERSION}, so the run may differ from step "
                    f"{self.steps} on. Its input still plays to the end."
                )
