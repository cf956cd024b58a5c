"""Hostile values for the Python API, and damage to scene, input and recording files.

Set JOSTLE_FUZZ to a number of rounds to run for longer.
"""

import copy
import inspect
import json
import os
import random

import numpy as np
import pytest

import jostle
from jostle import components
from jostle.components.schema.catalog import BUILT_IN
from jostle.components.shapes import SHAPES
from jostle.runtime.cli.commands import main
from support import ball, block, cube, floor, lua, trigger

ROUNDS = range(int(os.environ.get("JOSTLE_FUZZ", 1)))
NAN, INF = float("nan"), float("inf")
PLAIN = [
    *(None, True, NAN, INF, -INF, 1e300, 10**400, 1e9, 1e6, -1, 0, 1, 0.5, 1e-4, 1e-300),
    *("", "\0", "\ud800", "cube", "ball", "body", "mass", "position", "../x.lua", "a.b.c", "x" * 5000),
    *([], [1], [1, 2], [1, 2, 3], [NAN, 0, 0], [0, 0, 0], [0, 0, 0, 0], [1e9] * 3, [1e6] * 3, [1e-4] * 3, [[]], ["a"]),
    *({}, {"x": 1}, {"type": "sphere"}, {"": {}}),
]
# These never return, or end the game.
LEFT_OUT = {
    "run",
    "close",
    "quit",
    "step",
    "load",
    "screenshot",
    "pixels",
    "restart",
    "rewind",
    "holding_scene",
}


def scene():
    return {
        "physics": {"gravity": [0, -9.81, 0], "rate": 60, "scale": 1, "layers": ["default", "red"]},
        "collision_groups": [{"group_id": 1, "disabled_pairs": [[0, 1]]}],
        "actions": {"jump": ["space"]},
        "window": {"size": [320, 200], "background": "#102030"},
        "prefabs": {"crate": {"shape": {"type": "cube"}, "body": {"lock_2d": True}, "children": [{"id": "tag"}]}},
        "objects": [
            floor(conveyor={"velocity": [1, 0, 0]}),
            cube(body={"lock_2d": True, "mass": 2, "velocity": [1, 0, 0]}, scale=1, rotation=[0, 0, 9], tags=["a"]),
            ball(position=(2, 1, 0), body={"lock_2d": True}, collider={"friction": 1, "group_id": 1}, script=lua("")),
            trigger(children=[block("paint", collider={"visual_only": True})]),
            {"id": "one", "prefab": "crate", "position": [5, 1, 0]},
            {"id": "pin", "position": [2, 2, 0], "joint": {"type": "point", "a": "ball"}},
            {"id": "pond", "water": {"size": [9, 1, 9]}, "camera": {"target": "ball"}, "text": {"value": "hi"}},
        ],
    }


def attempt(game, action):
    before = game.state_hash()
    try:
        action()
    except jostle.JostleError:
        assert game.state_hash() == before
        return False
    return True


@pytest.mark.parametrize("seed", ROUNDS)
def test_every_python_call_works_or_explains(engine, seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = random.Random(seed)
    with jostle.Game(scene()) as other, jostle.Game(scene(), engine=engine) as game:
        dead = game.spawn_prefab("crate")
        dead.destroy()
        game.step()
        pool = [
            *PLAIN,
            b"x",
            1j,
            object(),
            print,
            np.zeros((2, 2)),
            np.array(NAN),
            np.ones(3),
            dead,
            other.object("ball"),
        ]
        pool += [
            game.object("ball"),
            components.Sphere(),
            components.Body,
            jostle.Filter(ignore=3),
            jostle.Filter(layers="x"),
        ]
        outcomes, places = [], set()

        def call_something():
            target = rng.choice([game, game.queries, dead, *game.objects()[:4]])
            name = rng.choice([n for n in dir(type(target)) if n[0] != "_" and n not in LEFT_OUT])
            member = getattr(type(target), name)
            if isinstance(member, property):
                value = rng.choice(pool)
                return attempt(game, lambda: member.fset(target, value) if member.fset else member.fget(target))
            parameters = inspect.signature(getattr(target, name)).parameters.values()
            given = [p for p in parameters if p.kind != p.KEYWORD_ONLY and (p.default is p.empty or rng.random() < 0.5)]
            # A class is callable, so as a callback it would be taken, and fail later as any faulty callback does.
            arguments = [
                rng.choice([v for v in pool if p.name != "callback" or not isinstance(v, type)]) for p in given
            ]
            return attempt(game, lambda: getattr(target, name)(*arguments))

        def fuzz(place):
            if place not in places:
                places.add(place)
                outcomes.extend(call_something() for _ in range(400))

        game.object("floor").on_contact(lambda _: fuzz("a contact"))
        game.queries.cast_ray_async((0, 0, 0), (1, 0, 0), lambda _: fuzz("a cast"))
        game.step()
        game.add_system(lambda game, dt: fuzz("a system"))
        game.step()
        fuzz("outside")
        game.step(5)
        assert (len(places), 100 < sum(outcomes) < 1500) == (4, True)
        json.dumps(game.report(), allow_nan=False)


@pytest.mark.parametrize("seed", ROUNDS)
def test_every_field_takes_any_value_or_refuses_it(play, seed):
    rng = random.Random(seed)
    fields = [
        (c.key, name) for c in (*BUILT_IN, *SHAPES.values()) for name in c.fields if c.key not in ("soft_body", "cloth")
    ]
    for _ in range(4):
        game = play(floor(), cube(), ball(position=(0.2, 1.5, 0)), trigger(), errors=True)
        for turn in range(400):
            target, (key, name), value = rng.choice(game.objects()), rng.choice(fields), rng.choice(PLAIN)
            attempt(game, lambda: target.set(key, name, value))  # noqa: B023
            if turn % 40 == 0:
                game.step(2)
        json.dumps(game.report(), allow_nan=False)


def damaged(rng, document):
    """The file's bytes, with one value swapped for a hostile one, or with a few bytes changed."""
    if rng.random() < 0.2:
        data = bytearray(json.dumps(document).encode())
        start = rng.randrange(len(data))
        data[start : start + rng.choice([1, 5, 10**6])] = rng.randbytes(rng.randrange(3))
        return bytes(data)
    holder, key = top = [copy.deepcopy(document)], 0
    while isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.85:
        holder = holder[key]
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    holder[key] = rng.choice(PLAIN)
    return json.dumps(top[0][0]).encode()


@pytest.mark.parametrize("seed", ROUNDS)
@pytest.mark.parametrize("flag", ["scene", "--input", "--replay"])
def test_a_damaged_file_runs_or_is_named(flag, seed, tmp_path, capsys):
    rng, good, bad = random.Random(seed), tmp_path / "good.json", tmp_path / "bad.json"
    good.write_text(json.dumps(scene()))
    document = [{"step": 1, "press": "jump", "strength": 1}, {"step": 2, "mouse": [1, 2], "release": "space"}]
    if flag == "--replay":
        with jostle.Game.load(good, record=True) as game:
            game.input.feed_tables(document)
            game.perform("ball", "set", "body", "mass", 3)
            game.perform(None, "physics", "gravity", [0, -1, 0])
            game.step(3)
            game.save_recording(bad)
    document = scene() if flag == "scene" else json.loads(bad.read_text()) if flag == "--replay" else document
    statuses = set()
    for content in (json.dumps(document).encode(), *(damaged(rng, document) for _ in range(100))):
        bad.write_bytes(content)
        files = [str(bad)] if flag == "scene" else [str(good), flag, str(bad)]
        status = main(["run", *files, "--headless", "--json", "--steps", "3"])
        output = capsys.readouterr()
        statuses.add(status)
        if status == 2:
            assert "bad.json" in output.err
        else:
            json.dumps(json.loads(output.out), allow_nan=False)
    assert {0, 2} <= statuses
