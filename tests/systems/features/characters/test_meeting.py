"""Characters among bodies and each other: pushing, contacts, triggers and queries."""

import pytest

from support import ball, block, cube, events, floor, near, needs_3d, trigger
from walkers import FEET, hero, ramp, steer, track


def pushed_distance(play, crate_mass, **character):
    game = play(floor(), cube("crate", (1.5, 0.5, 0), body={"mass": crate_mass}), hero(character=character))
    steer(game, (2, 0), 180)
    crate = game.object("crate")
    assert crate.up == near((0, 1, 0), 0.02)
    assert crate.position.x - game.object("hero").position.x == near(0.83, 0.04)
    return crate.position.x - 1.5


def test_it_pushes_bodies_according_to_mass(play):
    light, middling, heavy = (pushed_distance(play, mass) for mass in (10, 200, 1000))
    unhindered = 6 - 0.7
    assert 0.95 * unhindered < light < unhindered
    assert 2 < middling < light - 0.5
    assert heavy < 0.03
    assert pushed_distance(play, 1000, mass=2000) > 4.5


def test_it_does_not_squeeze_a_crate_through_a_wall(play):
    crate = cube("crate", (1.5, 0.5, 0), body={"mass": 5})
    game = play(floor(), block("wall", (3, 1, 0), (0.1, 2, 9)), crate, hero())
    steer(game, (5, 0), 180)
    assert game.object("crate").position[:2] == near((2.45, 0.5), 0.03)
    assert game.object("hero").position[:2] == near((1.64, FEET), 0.04)


def test_it_kicks_a_small_ball_along(play):
    game = play(floor(), ball("ball", (1, 0.15, 0), 0.15, body={"mass": 0.4}), hero())
    game.object("hero").character_velocity = (3, 0, 0)
    assert max(p.y for p in track(game, 60)) == near(FEET)
    assert game.object("hero").position.x == near(3, 0.2)
    assert 3.2 < game.object("ball").position.x < 4


def test_its_weight_tips_a_plank(play):
    plank = cube("plank", (0, 0.55, 0), (5, 0.1, 1), body={"mass": 40}, collider={"friction": 1})
    game = play(floor(), block("pivot", (0, 0.25, 0), (0.3, 0.5, 2)), plank, hero((2, 0.6, 0)))
    game.step(150)
    assert game.object("plank").right.y == near(-0.5 / 2.35, 0.03)
    assert game.object("hero").is_grounded


def test_it_stands_still_on_a_light_box(play):
    game = play(floor(), cube("box", body={"mass": 0.5}), hero((0.1, 1.5, 0)))
    game.step(240)
    assert game.object("box").position == near((0, 0.5, 0), 0.02)
    assert game.object("hero").position == near((0.1, 1 + FEET, 0), 0.03)


@pytest.mark.parametrize(("mass", "least", "most"), [(1, 0, 0.01), (1000, 0.5, 2.5)])
def test_a_body_shoves_it_according_to_mass(play, mass, least, most):
    game = play(floor(), ball("ball", (-2, 0.5, 0), body={"mass": mass, "velocity": [6, 0, 0]}), hero())
    game.step(120)
    assert least <= game.object("hero").position.x <= most
    assert game.object("ball").position.x < game.object("hero").position.x - 0.75
    assert game.object("hero").character_velocity == (0, 0, 0)


def test_a_ball_bounces_off_its_collider(play):
    thrown = ball("ball", (-3, 1, 0), 0.2, body={"mass": 0.5, "velocity": [10, 0, 0], "gravity_factor": 0})
    game = play(floor(), thrown, hero(collider={"restitution": 0.8}))
    game.step(40)
    assert game.object("ball").velocity.x == near(-8, 0.4)
    assert events(game, "hero", "ball") == ["enter", "exit"]


def test_a_ball_that_rests_against_it_stays_entered(play):
    game = play(ramp(10), hero((4, 0.6, 0)), ball("ball", (5, 1.23, 0)))
    game.step(400)
    assert events(game, "hero", "ball") == ["enter"]
    assert game.object("hero").position.x == near(4, 0.1)


def test_a_crate_that_it_pushes_is_one_contact(play):
    game = play(floor(), cube("crate", (1.5, 0.5, 0), body={"mass": 20}), hero())
    steer(game, (4, 0), 120)
    assert events(game, "hero", "crate") == ["enter"]
    steer(game, (-4, 0), 10)
    assert events(game, "hero", "crate") == ["enter", "exit"]


def test_the_floor_enters_on_landing_and_exits_on_a_jump(play):
    game = play(floor(), hero((0, 1, 0)))
    steer(game, (1, 0), 60)
    game.object("hero").character_velocity = (0, 3, 0)
    game.step(60)
    game.object("hero").destroy()
    game.step(2)
    assert events(game, "hero", "floor") == ["enter", "exit", "enter", "exit"]


def test_characters_block_each_other_as_one_contact(play):
    game = play(floor(), hero((-2, 0, 0)), hero((2, 0, 0), "rival"))
    game.object("hero").character_velocity, game.object("rival").character_velocity = (3, 0, 0), (-3, 0, 0)
    game.step(120)
    assert game.object("rival").position.x - game.object("hero").position.x == near(0.6)
    assert game.object("hero").position.x == near(-0.3, 0.05)
    assert events(game, "hero", "rival") == ["enter"]
    steer(game, (-6, 0), 10)
    assert events(game, "hero", "rival") == ["enter", "exit"]


def test_characters_that_start_in_one_place_part_on_the_floor(play):
    game = play(floor(), hero(), hero(id="rival"))
    game.step(60)
    (x, y, z), (a, b, c) = game.object("hero").position, game.object("rival").position
    assert ((x - a) ** 2 + (z - c) ** 2) ** 0.5 == near(0.6, 0.01)
    assert (y, b) == near((FEET, FEET))


def test_setting_its_position_flings_nothing(play):
    game = play(floor(), ball("ball", (0.8, 0.5, 0), body={"mass": 1}), hero())
    game.step(10)
    game.object("hero").position = (20, FEET, 0)
    game.step(10)
    assert game.object("ball").velocity == near((0, 0, 0), 0.05)
    assert game.object("hero").position == near((20, FEET, 0))


def test_triggers_see_it(play):
    game = play(floor(), trigger("zone", (3, 1, 0)), hero())
    steer(game, (4, 0), 90)
    assert events(game, "hero", "zone") == ["enter", "exit"]
    assert game.object("hero").position.x == near(6)


def test_forces_do_not_move_it_and_warn_once(play):
    game = play(floor(), hero())
    me = game.object("hero")
    for _ in range(10):
        me.add_force((1e5, 0, 0))
        me.add_impulse((1e5, 0, 0))
        me.add_torque((1e5, 0, 0))
        me.velocity = me.angular_velocity = (5, 0, 0)
        game.step()
    assert me.position == near((0, FEET, 0))
    assert ["setCharacterVelocity" in warning for warning in game.report()["warnings"]] == [True]


@needs_3d
def test_it_pushes_a_soft_body_and_stands_on_one(play):
    mattress = cube("mattress", (0, 0.55, 9), (3, 1, 3), soft_body={})
    game = play(floor(), cube("jelly", (2, 0.55, 0), soft_body={}), mattress, hero(), hero((0, 1.5, 9), "sleeper"))
    steer(game, (2, 0), 120)
    assert game.object("jelly").position.x - 0.7 > game.object("hero").position.x > 2.5
    assert events(game, "hero", "jelly") == ["enter"]
    assert game.object("sleeper").is_grounded
    assert game.object("sleeper").position == near((0, 1 + FEET, 9), 0.1)


def test_the_first_body_of_a_game_meets_it_where_it_has_walked_to(play):
    game = play(floor(), hero(), ball("left", (0, 3, 0), enabled=False), ball("met", (3.2, 3, 0), enabled=False))
    steer(game, (3, 0), 60)
    steer(game, (0, 0), 5)
    game.object("left").enabled = game.object("met").enabled = True
    game.step(50)
    assert game.object("left").position == near((0, 0.5, 0), 0.03)
    assert game.object("met").position.x > 3.4
