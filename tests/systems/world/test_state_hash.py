"""The state hash tells apart any two games whose futures differ, and no others."""

import enum
import os
import subprocess
import sys
import threading
from dataclasses import dataclass, field

import esper
import numpy as np
import pytest

import jostle
from jostle.components import Component, setting
from jostle.components.schema.field_types import DATA
from jostle.systems.features import FEATURES

CUBE = {"type": "cube"}
SCENE = {
    "objects": [
        {"id": "crate", "position": [9, 0, 0], "shape": CUBE, "body": {}, "collider": {}},
        {"id": "lift", "position": [-9, 0, 0], "body": {"motion": "kinematic"}},
        {"id": "car", "shape": CUBE, "vehicle": {}},
        {"id": "hero", "position": [0, 0, 9], "character": {}},
    ]
}


class Mood(enum.Enum):
    CALM, ANGRY = 1, 2


@dataclass(slots=True)
class Bag:
    value: object = None
    cache: object = field(default=None, compare=False)


class Plain:
    def __init__(self, value):
        self.value = value


class Notes(Component):
    key = "notes"
    value: object = setting(DATA, "Anything.", default=None)


def hash_after(change):
    with jostle.Game(SCENE) as game:
        game.step()
        game.state_hash()
        change(game)
        return game.state_hash()


def holding(component):
    return hash_after(lambda game: game.object("crate").add(component))


CHANGES = {
    "throttle": lambda game, x: game.object("car").set_vehicle_input(x, 0),
    "force": lambda game, x: game.object("crate").add_force((x, 0, 0)),
    "friction": lambda game, x: game.object("crate").set("collider", "friction", x),
    "name": lambda game, x: game.object("crate").set("identity", "name", f"n{x}"),
    "glide": lambda game, x: game.object("lift").set("body", "velocity", (x, 0, 0)),
    "gravity": lambda game, x: setattr(game.physics, "gravity", (0, -x, 0)),
    "pause": lambda game, x: setattr(game, "paused", x > 0.5),
    "bare entity": lambda game, x: esper.create_entity(Bag(x)),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_one_difference_changes_the_hash(change):
    first, again, other = (hash_after(lambda game, x=x: change(game, x)) for x in (0.25, 0.25, 0.75))
    assert first == again != other


@pytest.mark.parametrize(
    "call",
    [
        "go.animate('.', 'position.x', go.PLAYBACK_ONCE_FORWARD, {}, go.EASING_LINEAR, 1, 5)",
        "gameObject.setCharacterVelocity({}, 0, 0)",
        "gameObject.getObject('crate').set('body', 'mass', {})",
    ],
)
def test_what_a_script_has_asked_for_is_covered_before_it_shows(call):
    def run(x):
        hero = {"character": {}, "script": {"source": f"function init() {call.format(x)} end"}}
        with jostle.Game({"objects": [SCENE["objects"][0], hero]}) as game:
            assert not game.report()["script_errors"]
            return game.state_hash()

    assert run(1) == run(1) != run(2)


def test_a_held_key_is_covered():
    def run(key):
        with jostle.Game(SCENE) as game:
            game.input.feed_tables([{"press": key}])
            game.step(2)
            return game.state_hash()

    assert run("q") == run("q") != run("z")


@pytest.mark.parametrize(
    "make",
    [
        lambda x: Bag(x / 10),
        lambda x: Bag(np.full((2, 2), x)),
        lambda x: Bag(np.float32(x)),
        lambda x: Bag({"deep": [Bag((0, Plain(x)))]}),
        lambda x: Bag({"a", "b", x}),
        lambda x: Bag(Mood(x)),
        lambda x: Bag([[0], [0] * x][::-1]),
        Plain,
    ],
)
def test_a_users_own_component_is_covered(make):
    assert holding(make(1)) == holding(make(1)) != holding(make(2))


def test_an_edit_in_place_is_seen():
    with jostle.Game(SCENE, components=[Notes]) as game:
        game.object("crate").add(notes := Notes(value={"gold": 1}))
        before = game.state_hash()
        notes.value["gold"] = 2
        assert game.state_hash() != before


def test_addresses_caches_and_cycles_do_not_disturb_it():
    def tangle(game):
        loop = chain = Plain(None)
        for _ in range(5000):
            chain = Plain(chain)
        loop.value = {chain}
        things = [object(), lambda: 0, threading.Lock(), game, game.object("car"), chain]
        game.object("crate").add(Bag(things, cache=id(things)))

    assert hash_after(tangle) == hash_after(tangle)


def test_features_that_are_installed_but_unused_do_not_change_it():
    def install(game):
        for feature in FEATURES:
            game.simulation.app.install(feature)

    assert hash_after(install) == hash_after(lambda game: None)


def test_it_does_not_depend_on_when_it_was_taken():
    def run(often):
        with jostle.Game(SCENE) as game:
            for step in range(12):
                made = game.spawn(Bag(step))
                game.object("crate").set("collider", "friction", step / 10)
                game.step()
                if step % 3:
                    made.destroy()
                if often:
                    game.state_hash()
            return game.state_hash()

    assert run(True) == run(False)


def test_a_set_of_strings_hashes_alike_under_any_salt():
    program = (
        "import jostle, types; game = jostle.Game({}); "
        "game.spawn(types.SimpleNamespace(words=set('abcdefgh'))); print(game.state_hash())"
    )
    runs = [
        subprocess.check_output([sys.executable, "-c", program], env={**os.environ, "PYTHONHASHSEED": salt})
        for salt in "12"
    ]
    assert runs[0] == runs[1]
