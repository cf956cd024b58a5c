"""Recordings: the seed, the engine and the input of a run, with state hashes to check a replay against."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jostle.components import CollisionGroup, FieldError, JostleError, PhysicsSettings
from jostle.components.body import VELOCITY
from jostle.components.limits import MAX_MAGNITUDE
from jostle.components.notation import json_notation
from jostle.components.schema.field_types import (
    DATA,
    FLAG,
    NAME,
    TEXT,
    VECTOR,
    Choice,
    Integer,
    ListOf,
    MapOf,
    Maybe,
    Number,
    Vector,
    read_within,
    show,
)
from jostle.components.schema.fields import Nested, Record, setting
from jostle.components.settings import ENGINE
from jostle.components.spatial import ZERO
from jostle.runtime.replay.release import VERSION
from jostle.runtime.scenes.documents import parse
from jostle.runtime.scenes.simulation import Simulation
from jostle.systems.base.files import read_text, write_atomically
from jostle.systems.features.input.state import InputEvent
from jostle.systems.features.saves.saves import StoredValue
from jostle.systems.world import access
from jostle.systems.world.running_settings import RunningSettings

FORMAT = 2
SEED = Integer(-1e15, 1e15)
HASH_LENGTH = 8
_STEP = Integer(0, 1e15)
_PUSH = Vector(Number(-MAX_MAGNITUDE, MAX_MAGNITUDE))
_MANY = 10**8
_ACTIONS = ("set", "impulse", "force", "velocity", "physics", "groups", "restart", "setting")


class Edit(Record):
    """A change made by hand in the window, such as a drag or a field of the inspector."""

    step: int = setting(_STEP, "The step after which it was made.")
    id: str | None = setting(Maybe(NAME), "The object.", default=None)
    action: str = setting(Choice(*_ACTIONS), "What was done.")
    arguments: tuple[Any, ...] = setting(ListOf(DATA, 0, 3), "Its values.")

    def apply(self, simulation: Simulation, restart: Callable[[], None]) -> None:
        padded: tuple[Any, ...] = (*self.arguments, None, None, None)
        first, second, third = padded[:3]
        if self.action == "restart":
            restart()
            return
        if self.action == "groups":
            simulation.physics.set_groups(read_within(ListOf(Nested(CollisionGroup)), first, "collision_groups"))
            return
        if self.action == "setting":
            tables = simulation.app[RunningSettings].tables
            access.set_path(tables[Choice(*tables).read(first)], NAME.read(second), third)
            return
        if self.action == "physics":
            setattr(simulation.world.physics, PhysicsSettings.field_name(str(first)), second)
            return
        node = simulation.world.require(read_within(NAME, self.id, "id"))
        simulation.world.settle()
        if self.action == "set":
            access.set_field(node, NAME.read(first), NAME.read(second), third)
        elif self.action == "velocity":
            for name, value in (("velocity", first), ("angular_velocity", second)):
                node.write_live(name, read_within(VELOCITY, node.read_live(name) if value is None else value, name))
        else:
            push, point = read_within(_PUSH, first, self.action), read_within(Maybe(VECTOR), second, "point")
            simulation.physics.motions.push(node, push, ZERO, point, instant=self.action == "impulse")


class _Stored(Record):
    format: int = setting(Integer(1, FORMAT), "The version of the file format.")
    release: str | None = setting(Maybe(TEXT), "The Jostle that made it. Format 1 does not say.", default=None)
    scene: str = setting(TEXT, "The scene that was played.", default="")
    seed: int = setting(SEED, "The seed.")
    engine: str = setting(ENGINE, "The engine that the run began on.")
    automatic: bool = setting(FLAG, "Whether `auto` chose it.", default=False)
    all_contacts: bool = setting(FLAG, "Whether every contact was watched.", default=False)
    saves: dict[str, Any] = setting(MapOf(StoredValue()), "The game's saves as it found them.", default=None)
    input: tuple[InputEvent, ...] = setting(ListOf(Nested(InputEvent), most=_MANY), "The input.", default=())
    edits: tuple[Edit, ...] = setting(ListOf(Nested(Edit), most=_MANY), "Changes made by hand.", default=())
    hashes: str = setting(TEXT, "The first eight digits of the state hash after each step, joined.")


@dataclass
class Recording:
    scene: str = ""
    seed: int = 0
    engine: str = "auto"
    automatic: bool = False
    all_contacts: bool = False
    saves: dict[str, Any] = field(default_factory=dict)
    input: list[InputEvent] = field(default_factory=list)
    edits: dict[int, list[Edit]] = field(default_factory=dict)
    hashes: list[str] = field(default_factory=list)
    release: str | None = VERSION
    """Only the release that made a recording promises to repeat its hashes."""

    def note(self, step: int, events: list[InputEvent], state_hash: str | None) -> None:
        for event in events:
            event.step = step
            self.input.append(event)
        if state_hash is not None:
            self.hashes.append(state_hash[:HASH_LENGTH])

    def differs(self, step: int, state_hash: Callable[[], str]) -> bool:
        return step <= len(self.hashes) and state_hash()[:HASH_LENGTH] != self.hashes[step - 1]

    def cut(self, step: int) -> None:
        """Forgets what came after a step."""
        self.input = [event for event in self.input if event.step <= step]
        self.edits = {made: edits for made, edits in self.edits.items() if made < step}
        del self.hashes[step:]

    def save(self, path: str | Path) -> None:
        document = {
            "format": FORMAT,
            **vars(self),
            "input": [{"step": event.step, **event.to_table()} for event in self.input],
            "edits": [edit.to_table() for edits in self.edits.values() for edit in edits],
            "hashes": "".join(self.hashes),
        }
        write_atomically(Path(path), json.dumps(document).encode())

    @classmethod
    @json_notation()
    def load(cls, path: str | Path) -> "Recording":
        document = parse(read_text(Path(path), str(path)), str(path), language="JSON")
        if not isinstance(document, dict) or "hashes" not in document:
            raise JostleError(f"{path}: is not a recording. Make one with --record; a list of key presses is --input.")
        if isinstance(document.get("format"), int) and document["format"] > FORMAT:
            raise JostleError(f"{path}: has format {show(document['format'])}, from a newer Jostle. Upgrade Jostle.")
        try:
            stored = _Stored.from_table(document)
        except FieldError as error:
            raise JostleError(f"{path}: {error} Record it again.") from None
        recording = cls(stored.scene, stored.seed, stored.engine, stored.automatic, stored.all_contacts)
        recording.release = stored.release
        recording.saves, recording.input = stored.saves or {}, list(stored.input)
        recording.hashes = [stored.hashes[at : at + HASH_LENGTH] for at in range(0, len(stored.hashes), HASH_LENGTH)]
        for edit in stored.edits:
            recording.edits.setdefault(edit.step, []).append(edit)
        return recording
