"""Small and large bodies are stepped apart until they meet, and nothing of that shows."""

import math
import random
from itertools import product

import pytest

from joinery import joint
from support import G, ball, block, cube, events, floor, lua, near

SIDE = 0.016
DIE = {"shape": {"type": "cube", "size": [SIDE] * 3}, "body": {}}


def die(id="die", position=(0, SIDE / 2, 0), **keys):
    return cube(id, position, (SIDE,) * 3, **keys)


def until_asleep(game, id):
    game.step(20)
    while game.object(id).is_awake:
        game.step(10)
        assert game.steps < 900


def test_a_die_that_lands_on_a_sleeping_tower_moves_no_crate_and_ends_no_contact(play):
    game = play(floor(), *(cube(f"c{n}", (0, 0.5 + n, 0)) for n in range(4)), prefabs={"die": DIE})
    until_asleep(game, "c3")
    top, dropped = game.object("c3").position, game.spawn_prefab("die", (0.2, 4.4, 0))
    game.step(90)
    assert dropped.position.y - game.object("c3").position.y == near(0.5 + SIDE / 2, 5e-4)
    assert game.object("c3").position == near(tuple(top), 0.01)
    dropped.destroy()
    game.step(130)
    assert game.object("c3").position == near(tuple(top), 0.01)
    assert [events(game, *pair) for pair in (("floor", "c0"), ("c0", "c1"), ("c2", "c3"))] == [["enter"]] * 3
    assert events(game, "c3", dropped.id) == ["enter", "exit"]


@pytest.mark.parametrize("speed", [1, 5, 40, 200])
@pytest.mark.parametrize("seed", range(2))
def test_a_pellet_gives_a_block_its_momentum_at_any_speed(play, speed, seed):
    start, icy = -0.5 - speed * random.Random(seed).uniform(0.1, 0.2), {"friction": 0}
    pellet = ball("pellet", (start, 0.008, 0), 0.008, body={"mass": 0.1, "velocity": [speed, 0, 0]}, collider=icy)
    target = cube(body={"mass": 0.9, "lock_rotation": True}, collider=icy)
    game = play(floor(), pellet, target)
    game.step(20)
    own, theirs = game.object("pellet").velocity.x, game.object("cube").velocity.x
    assert 0.1 * own + 0.9 * theirs == pytest.approx(0.1 * speed, rel=0.01) and own == near(theirs, 0.1 * speed)
    assert game.object("pellet").position.x < game.object("cube").position.x - 0.5


@pytest.mark.parametrize("speed", [1, 8, 60])
def test_a_crate_sweeps_away_a_sleeping_die(play, speed):
    icy = {"collider": {"friction": 0}}
    game = play(
        floor(),
        die(body={"mass": 0.2}, **icy),
        cube(position=(-2, 0.5, 0), body={"mass": 1.8, "lock_rotation": True}, **icy),
    )
    until_asleep(game, "die")
    game.object("cube").velocity = (speed, 0, 0)
    game.step(round(100 / speed) + 10)
    assert game.object("die").position.x > game.object("cube").position.x + 0.49
    assert game.object("die").velocity.x > 0.8 * speed


@pytest.mark.parametrize("speed", [2, 4, 8, 16])
def test_a_sliding_crate_runs_over_nothing_in_its_way(play, speed):
    icy, dice, sides = {"collider": {"friction": 0}}, random.Random(speed), (0.016, 0.05, 0.12) * 2
    objects = []
    for n, side in enumerate(sides):
        sliding = {"mass": 2, "velocity": [speed, 0, 0]}
        objects.append(cube(f"crate{n}", (30 * n - 91 - dice.random() * speed / 60, 0.5, 0), body=sliding, **icy))
        objects.append(cube(f"small{n}", (30 * n - 90, side / 2, 0), (side,) * 3, body={"mass": 0.02}, **icy))
    game = play(floor(), *objects, all_contacts=False)
    game.step(120 // speed + 8)
    for n in range(len(sides)):
        assert game.object(f"small{n}").position.x > game.object(f"crate{n}").position.x + 0.48
        assert game.object(f"crate{n}").velocity.x == pytest.approx(speed / 1.01, rel=0.01)


@pytest.mark.parametrize("motion", ["dynamic", "kinematic"])
@pytest.mark.parametrize(("speed", "gap"), [(8, 0.1), (50, 0.25), (50, 0.35)])
def test_a_blow_passes_through_a_resting_crate_to_a_die_behind_it(play, motion, speed, gap):
    icy, upright = {"collider": {"friction": 0}}, {"mass": 2, "lock_rotation": True}
    ram = cube("ram", (-4.01, 0.51, 0), body={**upright, "motion": motion}, **icy)
    game = play(floor(), die(**icy), cube(position=(-0.5 - gap, 0.5, 0), body=upright, **icy), ram)
    until_asleep(game, "die")
    game.object("ram").velocity = (speed, 0, 0)
    game.step(200 // speed + 5)
    assert game.object("cube").velocity.x > 0.45 * speed
    assert game.object("die").position.x > game.object("cube").position.x + 0.49


def test_a_joint_that_is_made_between_a_sleeping_die_and_a_far_sleeping_crate_holds(play):
    rod = {"joint": {"type": "point", "a": "die", "b": "cube"}}
    game = play(floor(), die(), cube(position=(5, 0.5, 0)), prefabs={"rod": rod})
    for id in ("die", "cube"):
        until_asleep(game, id)
    game.spawn_prefab("rod", (0, SIDE / 2, 0))
    game.step()
    game.object("cube").velocity = (2, 0, 0)
    game.step(30)
    assert game.object("die").position.x == near(game.object("cube").position.x - 5, 0.05)
    assert game.object("die").position.x > 0.5


def test_a_bead_hangs_from_a_far_crate_by_a_long_rope(play):
    crate = cube("crate", (0, 9, 0), body={"gravity_factor": 0, "mass": 1000})
    bead = die("bead", (0, 5, 0), body={"mass": 0.1})
    game = play(crate, bead, joint("point", "bead", "crate", (0, 5.008, 0)))
    game.step(60)
    assert game.object("bead").position == near((0, 5, 0), 0.01)


def test_a_pusher_that_travelled_while_a_die_slept_meets_it_where_it_is(play):
    pusher = block("pusher", (-3, 0.1, 0), (0.2,) * 3, body={"motion": "kinematic"})
    game = play(floor(), die(), pusher)
    until_asleep(game, "die")
    game.object("pusher").velocity = (1, 0, 0)
    game.step(150)
    assert game.object("die").position == near((0, SIDE / 2, 0), 5e-4) and not game.object("die").is_awake
    game.step(60)
    assert game.object("die").position.x - game.object("pusher").position.x == near(0.1 + SIDE / 2, 0.01)
    assert game.object("die").velocity.x == near(1, 0.1)


def test_a_die_falls_when_its_shelf_is_moved_or_destroyed(play):
    shelves = [block(f"shelf{n}", (0, 0.45 * n - 0.05, 0), (1, 0.1, 1)) for n in (1, 2)]
    game = play(floor(), *shelves, die(position=(0, 0.9 + SIDE / 2, 0)))
    until_asleep(game, "die")
    game.object("shelf2").position = (5, 0, 0)
    until_asleep(game, "die")
    assert game.object("die").position.y == near(0.45 + SIDE / 2, 5e-4)
    game.object("shelf1").destroy()
    until_asleep(game, "die")
    assert game.object("die").position.y == near(SIDE / 2, 5e-4)


def test_a_crate_that_shrinks_to_a_die_and_grows_again_stays_on_the_floor(play):
    game = play(floor(), cube())
    for side in (0.3, 0.05, 0.01, 0.05, 1):
        game.object("cube").scale, game.object("cube").position = (side,) * 3, (0, side / 2, 0)
        game.step(20)
        assert game.object("cube").position == near((0, side / 2, 0), side / 30)
    assert events(game) == ["enter"]


def test_a_pile_of_dice_stands_when_gravity_comes_on_and_floats_when_it_goes(play):
    pile = [die(f"d{n}", (0, SIDE * (n + 0.5), 0)) for n in range(8)]
    game = play(floor(), *pile, physics={"gravity": [0, 0, 0]}, all_contacts=False)
    game.step(5)
    game.physics.gravity = (0, -G, 0)
    game.step(60)
    assert game.object("d7").position == near((0, 7.5 * SIDE, 0), SIDE / 4)
    game.physics.gravity = (0, 0, 0)
    game.object("d7").velocity = (0, 0.1, 0)
    game.step(60)
    assert game.object("d7").position.y == near(7.5 * SIDE + 0.1, SIDE / 4)
    assert game.object("d6").position.y == near(6.5 * SIDE, SIDE / 2)


def test_dice_find_the_floor_among_much_scenery(play):
    posts = [block(f"p{n}", (2 * (n % 30), 2 * (n // 30) - 0.5, 0)) for n in range(540)]
    game = play(*posts, cube(position=(4, 0.5, 0)), prefabs={"die": DIE}, all_contacts=False)
    game.step(5)
    dice = [game.spawn_prefab("die", (2 * n, 2 * n + 0.4, 0)) for n in (1, 7, 15)]
    game.step(45)
    assert [each.position.y for each in dice] == near([2 * n + SIDE / 2 for n in (1, 7, 15)], 0.001)


def test_scripts_hear_each_hit_of_a_hail_of_pellets_once(play):
    counter = lua("""
        function init() gameObject.registerForCollisions() game.state.hits = 0 end
        function onCollisionEnter(other)
            if other.id ~= "floor" then
                game.state.hits = game.state.hits + 1
                gameObject.getObject(other.id).destroy()
            end
        end""")
    pellet = {"shape": {"type": "sphere", "radius": 0.008}, "body": {}}
    game, dice = play(floor(), cube(script=counter), prefabs={"pellet": pellet}), random.Random(0)
    for _ in range(30):
        speed = math.exp(dice.uniform(-1, 4))
        game.spawn_prefab("pellet", (dice.uniform(-0.4, 0.4), 1.5, 0)).velocity = (0, -speed, 0)
        game.step(4)
    game.step(30)
    assert game.state["hits"] == 30 and game.object("cube").position == near((0, 0.5, 0), 0.005)


@pytest.mark.parametrize("engine", ["auto"])
@pytest.mark.parametrize(("mass", "drop"), [(1, 0.03), (1, 0.3), (5, 0.3), (5, 1)])
def test_a_crate_that_is_dropped_on_dice_stops_dead(play, mass, drop):
    dice = [die(f"d{n}", (x, SIDE / 2, z)) for n, (x, z) in enumerate(product((-0.1, 0.1), repeat=2))]
    game = play(floor(), cube(position=(0, 0.15 + SIDE + drop, 0), size=(0.3,) * 3, body={"mass": mass}), *dice)
    for _ in range(50):
        game.step()
        assert game.object("cube").velocity.y < 0.2
    assert game.object("cube").position.y == near(0.15 + SIDE, 0.001)


@pytest.mark.parametrize("engine", ["auto"])
@pytest.mark.parametrize(("count", "mass"), [(2, 0.05), (2, 0.2), (4, 0.05)])
@pytest.mark.parametrize("speed", [0.05, 0.1])
def test_a_row_of_coins_pushes_a_prize_along_and_stays_flat(play, count, mass, speed):
    shape = {"type": "cylinder", "radius": 0.012, "half_height": 0.0015}
    coins = [cube(f"c{n}", (0.025 * n, 0.0015, 0), shape=shape) for n in range(count)]
    pusher = block("pusher", (-0.063, 0.05, 0), (0.1,) * 3, body={"motion": "kinematic", "velocity": [speed, 0, 0]})
    start = 0.025 * count + 0.048
    # Without rails the row folds sideways, as a real one does.
    rails = [block(f"rail{z}", (start / 2 - 0.03, 0, z), (start, 0.02, 0.01)) for z in (-0.0172, 0.0172)]
    prize = cube("prize", (start, 0.075, 0), (0.12, 0.15, 0.022), body={"mass": mass, "lock_rotation": True})
    game = play(floor(), pusher, prize, *rails, *coins)
    for _ in range(round(60 * 0.05 / speed)):
        game.step()
        assert all(game.object(coin["id"]).position.y < 0.003 for coin in coins)
    assert game.object("prize").position.x == near(start + 0.05 - 0.001 * (count + 1), 0.003)
