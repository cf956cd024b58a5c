"""`lock_position`, and `lock_rotation` by axis."""

import math
import random

import pytest

import jostle
from joinery import joint, trace
from jostle.components import Body
from support import NO_GRAVITY, G, ball, checked, cube, floor, near


@pytest.fixture
def start():
    games = []

    def start(*objects, **scene):
        games.append(jostle.Game({"objects": list(objects), **scene}))
        return games[-1]

    yield start
    for game in games:
        assert not game.journal.errors and not game.journal.warnings
        game.close()


@pytest.mark.parametrize("seed", range(12))
def test_locks_hold_against_blows_pushes_joints_and_water(start, seed):
    chance = random.Random(seed)
    position, rotation = chance.sample("xyz", 1 + seed % 3), chance.sample("xyz", seed // 3)
    body = {"mass": 20, "lock_position": position, "lock_rotation": rotation, "velocity": [1, 2, 3]}
    game = start(
        floor(),
        cube("box", (0, 1, 0), (1, 0.6, 1.4), rotation=[20, 30, 10], body=body),
        ball("shot", (-3, 1.6, -1.2), 0.2, body={"mass": 5, "velocity": [40, -6, 18]}),
        ball("weight", (1.5, 2.5, 1), 0.2, body={"mass": 40}),
        joint("distance", "weight", "box", (0.3, 1, 0.3)),
        {"id": "pool", "position": [0, 0.5, 0], "water": {"size": [9, 1, 9]}},
    )
    box, origin = game.object("box"), (0, 1, 0)
    locked = [axis in position for axis in "xyz"] + [axis in rotation for axis in "xyz"]
    # With one axis free or none, that axis keeps its direction in the body.
    axle = "xyz".index(next((axis for axis in "xyz" if axis not in rotation), "x"))
    lean, fastest = [side[axle] for side in (box.right, box.up)], [0] * 6
    for _ in range(40):
        box.add_force((50, 60, 70))
        box.add_torque((9, 8, 7))
        game.step()
        fastest = [
            max(most, abs(now)) for most, now in zip(fastest, (*box.velocity, *box.angular_velocity), strict=True)
        ]
    assert [speed < 1e-5 for speed in fastest] == locked
    assert [abs(now - was) < 1e-4 for now, was in zip(box.position, origin, strict=True)] == locked[:3]
    if len(rotation) >= 2:
        assert [side[axle] for side in (box.right, box.up)] == near(lean, 1e-3)


def test_a_tilted_body_turns_about_its_free_axis_with_its_true_inertia(start):
    body = {"mass": 12, "lock_position": True, "lock_rotation": ["x", "z"], "angular_damping": 0}
    game = start(cube("bar", size=(2, 0.2, 0.2), rotation=[0, 0, 45], body=body))
    for _ in range(60):
        game.object("bar").add_torque((5, 3, 5))
        game.step()
    assert game.object("bar").angular_velocity == near((0, 3 / ((0.08 + 4.04) / 2), 0), 0.01)
    assert game.object("bar").position == near((0, 0.5, 0), 1e-5)


@pytest.mark.parametrize("rotation", [True, False, ["x", "z"], ["x"]])
@pytest.mark.parametrize("axis", ["x", "z"])
def test_a_body_on_a_rail_has_its_friction(start, axis, rotation):
    keys = {"collider": {"friction": 0.5}}
    body = {"lock_position": [axis], "lock_rotation": rotation, "velocity": [4, 0, 4]}
    game = start(floor(**keys), cube(position=(0, 0.2, 0), size=(1, 0.4, 1), body=body, **keys))
    game.step(60)
    x, _, z = game.object("cube").position
    assert math.hypot(x, z) == near(16 / G, 0.08)


@pytest.mark.parametrize("rotation", [True, False])
def test_a_character_cannot_move_a_light_locked_body(start, rotation):
    body = {"mass": 1, "lock_position": True, "lock_rotation": rotation}
    walk = checked("function update() gameObject.setCharacterVelocity(3, 0, 0) end")
    game = start(
        floor(),
        ball("post", (2, 1.01, 0), 1, body=body),
        {"id": "walker", "position": [0, 1, 0], "character": {}, "script": walk},
        cube("shelf", (0, 2, 5), (2, 0.2, 2), body=body),
        {"id": "stander", "position": [0, 3.2, 5], "character": {}},
    )
    assert max(trace(game, 60, lambda: game.object("walker").position[0])) < 1
    assert (*game.object("post").position, *game.object("shelf").position) == near((2, 1.01, 0, 0, 2, 5), 1e-4)
    assert game.object("stander").position[1] > 2.9


def test_locks_that_every_engine_has_run_on_it_and_others_are_refused(play, engine):
    body = {"lock_position": ["z"], "lock_rotation": ["z", "Y", "x"], "velocity": [1, 0, 1]}
    game = play(cube(body={**body, "angular_velocity": [1, 1, 1]}), physics=NO_GRAVITY)
    game.step(60)
    thing = game.object("cube")
    assert (*thing.position, *thing.right) == near((1, 0.5, 0, 1, 0, 0))
    if engine == "rapier":
        thing.set("body", "lock_position", True)
    else:
        with pytest.raises(jostle.JostleError, match=r'"cube" needs lock_position.*Use engine = "auto"'):
            thing.set("body", "lock_position", True)
    game.step(60)
    assert thing.position[0] == near(1 if engine == "rapier" else 2)


def test_a_script_locks_and_unlocks_and_auto_moves_on(start):
    script = checked("""function init() timer.run(function()
        assert(gameObject.get("body", "lock_rotation") == false)
        wait(30)
        gameObject.set("body", "lock_position", {"y"})
        gameObject.set("body", "lock_rotation", true)
        assert(gameObject.get("body", "lock_position")[1] == "y" and gameObject.get("body", "lock_rotation") == true)
        gameObject.setLinearVelocity(1, 5, 2)
        gameObject.addImpulse(0, 900, 0)
        assert(gameObject.getLinearVelocity() == vmath.vector3(1, 0, 0))
        wait(30)
        gameObject.set("body", "lock_position", {})
    end) end""")
    game = start(ball(position=(0, 0, 0), body={"lock_2d": True}, script=script))
    heights = trace(game, 90, lambda: game.object("ball").position[1])
    assert (heights[35], heights[55], heights[89]) == near((-G / 8, -G / 8, -G / 4), 0.2)
    assert heights[35] == heights[55] and game.engine == "rapier"


@pytest.mark.parametrize("value", ["xz", ["w"], [1, 0, 1], 1, "true", None])
def test_a_bad_lock_says_what_to_write(value):
    with pytest.raises(
        jostle.JostleError, match=r'lock_position: .*true or false, or a list of axes such as \["x", "z"\]'
    ):
        Body(lock_position=value)


@pytest.mark.parametrize(
    "keys", [{"body": {"motion": "kinematic"}, "shape": {"type": "cube"}}, {"character": {"lock_2d": True}}]
)
def test_a_position_lock_that_holds_nothing_warns(play, keys):
    game = play({"id": "it", **keys, "body": {**keys.get("body", {}), "lock_position": ["z"]}})
    game.step()
    assert ["lock_position does not hold" in warning for warning in game.journal.warnings] == [True]
