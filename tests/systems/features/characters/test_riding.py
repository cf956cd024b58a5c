"""Characters on lifts, platforms and belts, and in water."""

import math

import pytest

from support import DT, block, cube, floor, near, needs_3d
from walkers import FEET, hero, mesh, ramp, steer, track


def platform(position=(0, -0.25, 0), size=(8, 0.5, 8), **body):
    return block("platform", position, size, body={"motion": "kinematic", **body})


def pool(**water):
    return {"id": "pool", "position": [0, -3, 0], "water": {"size": [60, 6, 60], **water}}


@pytest.mark.parametrize("speed", [2, 25])
@pytest.mark.parametrize("driven_by", ["velocity", "position"])
def test_it_stays_on_a_lift(play, driven_by, speed):
    game = play(platform(), hero())
    me, lift = game.object("hero"), game.object("platform")
    game.step(2)
    for rise in (speed, -speed, 0):
        for _ in range(45):
            if driven_by == "velocity":
                lift.velocity = (0, rise, 0)
            else:
                lift.position = (0, lift.position.y + rise * DT, 0)
            game.step()
            assert me.position.y - FEET == near(lift.position.y + 0.25)
            assert (me.is_grounded, me.character_velocity.y) == (True, 0)


@needs_3d
def test_it_walks_relative_to_a_platform(play, tmp_path):
    game = play(mesh(tmp_path, lambda x, z: 0, 4, 2, body={"motion": "kinematic"}), hero())
    game.step(2)
    game.object("terrain").velocity = (3, 1, 0)
    steer(game, (0, 2), 60)
    assert game.object("hero").position == near((3, FEET + 1, 2))


@needs_3d
def test_it_turns_with_a_turntable_and_does_not_creep(play):
    game = play(platform(), hero((3, 0, 0)))
    game.step(2)
    game.object("platform").angular_velocity = (0, math.pi / 2, 0)
    game.step(60 * 9)
    assert game.object("hero").position == near((0, FEET, -3))
    assert game.object("hero").forward == near((-1, 0, 0))


@needs_3d
def test_it_keeps_its_place_on_a_turntable_that_spins_freely(play):
    table = {"id": "table", "position": [0, -0.25, 0], "shape": {"type": "cylinder", "radius": 4, "half_height": 0.25}}
    table["body"] = {"mass": 1e9, "gravity_factor": 0, "angular_damping": 0, "angular_velocity": [0, 2, 0]}
    game = play(table, hero((3, 0.01, 0)))
    game.step(5)
    seat = game.object("table").right
    lead = math.dist(game.object("hero").position[::2], (3 * seat.x, 3 * seat.z))
    game.step(300)
    seat, (x, _, z) = game.object("table").right, game.object("hero").position
    assert math.hypot(x, z) == near(3, 0.01)
    assert math.dist((x, z), (3 * seat.x, 3 * seat.z)) == near(lead, 0.03)


def test_a_jump_from_a_platform_takes_its_velocity_and_lands_on_the_same_spot(play):
    game = play(platform(), hero())
    me, deck = game.object("hero"), game.object("platform")
    game.step(2)
    deck.velocity = (4, 1, 0)
    game.step(10)
    me.character_velocity = (0, 5, 0)
    game.step()
    assert me.character_velocity == near((4, 6 - 9.81 * DT, 0))
    game.step(120)
    assert (me.is_grounded, me.character_velocity) == (True, near((0, 0, 0)))
    assert me.position.x == near(deck.position.x, 0.07)


def test_a_rising_lift_catches_a_faller(play):
    game = play(platform(size=(8, 0.1, 8), velocity=[0, 40, 0]), hero((0, 5, 0)))
    game.step(30)
    assert game.object("hero").position.y - FEET == near(game.object("platform").position.y + 0.05)


@pytest.mark.parametrize("speed", [1, 60])
def test_a_moving_wall_pushes_it(play, speed):
    game = play(floor(), platform((-1, 1, 0), (0.1, 2, 6), velocity=[speed, 0, 0]), hero())
    game.step(60)
    assert game.object("hero").position == near((speed - 1 + 0.35, FEET, 0), 0.01)


def test_a_crusher_does_not_force_it_through_a_wall_or_the_floor(play):
    press = block("press", (0, 3, 5), (4, 1, 4), body={"motion": "kinematic", "velocity": [0, -1, 0]})
    ram = platform((-2, 1, 0), (1, 2, 4), velocity=[1, 0, 0])
    game = play(floor(), block("wall", (1, 2, 0), (0.05, 4, 20)), ram, press, hero(), hero((0, 0, 5), "flat"))
    for _ in range(300):
        game.step()
        assert game.object("hero").position.x < 0.68
        assert game.object("flat").position.y >= FEET


@needs_3d
def test_a_belt_carries_it_in_the_belts_own_frame(play):
    game = play(floor(rotation=[0, 90, 0], conveyor={}), hero())
    game.step(10)
    game.object("floor").set("conveyor", "velocity", (2, 0, 0))
    steer(game, (1, 0), 60)
    assert game.object("hero").position == near((1, FEET, -2))
    assert game.object("hero").character_velocity == (1, 0, 0)


@pytest.mark.parametrize("speed", [2, -2])
def test_a_sloping_belt_carries_it_along_the_slope(play, speed):
    game = play(ramp(30, conveyor={"velocity": [speed, 0, 0]}), hero((8, 4.2, 0)))
    path = track(game, 90)
    assert [b - a for a, b in zip(path[29], path[89], strict=True)] == near(
        [speed * math.sqrt(0.75), speed / 2, 0], 0.01
    )


def test_a_belt_throws_it_off_the_end(play):
    game = play(block("belt", (0, -0.5, 0), (2, 1, 2), conveyor={"velocity": [3, 0, 0]}), hero())
    game.step(60)
    assert game.object("hero").character_velocity.x == near(3, 0.3)
    assert game.object("hero").position.x == near(3, 0.25)


def test_it_rides_a_sliding_body(play):
    sled = cube("sled", (0, 0.25, 0), (4, 0.5, 4), body={"velocity": [2, 0, 0]})
    game = play(floor(collider={"friction": 0}), sled, hero((0, 0.5, 0)))
    game.step(120)
    assert game.object("sled").position.x == near(4, 0.05)
    assert game.object("hero").position == near((4, FEET + 0.5, 0), 0.1)


def test_it_rides_a_body_that_rises(play):
    balloon = cube("balloon", (0, -0.5, 0), (4, 1, 4), body={"mass": 700, "gravity_factor": -0.2})
    game = play(balloon, hero())
    game.step(120)
    height = game.object("balloon").position.y + 0.5
    assert height == near(0.5 * 9.81 * (0.2 * 700 - 70) / 770 * 2**2, 0.1)
    assert game.object("hero").position.y - FEET == near(height, 0.03)


def test_it_falls_with_a_light_plank_and_no_faster(play):
    game = play(cube("plank", (0, -0.1, 0), (2, 0.2, 2), body={"mass": 10}), hero())
    game.step(60)
    assert game.object("plank").velocity.y == near(-9.81, 0.5)
    assert game.object("hero").position.y - FEET == near(game.object("plank").position.y + 0.1, 0.25)


def test_it_weighs_a_raft_down(play):
    raft = cube("raft", (0, 0, 0), (2, 0.3, 2), body={"mass": 300})
    game = play(pool(density=1000), raft, hero((0, 0.15, 0)))
    game.step(420)
    draught = (300 + 70) / (1000 * 4)
    assert game.object("raft").position.y == near(0.15 - draught, 0.005)
    assert game.object("hero").position.y - FEET == near(0.3 - draught, 0.02)


def under_water(me):
    """The share of the default capsule's volume below y = 0, by slices."""
    heights = [-0.9 + 1.8 * (index + 0.5) / 900 for index in range(900)]
    areas = [(y, 0.09 - max(0, abs(y) - 0.6) ** 2) for y in heights]
    return sum(area for y, area in areas if y + me.position.y < 0) / sum(area for _, area in areas)


@pytest.mark.parametrize(("water", "share"), [({}, 1 / 1.1), ({"buoyancy": 1.6}, 1 / 1.6), ({"density": 1000}, 0.91)])
def test_it_floats(play, water, share):
    game = play(pool(**water), hero((0, 2, 0)))
    me = game.object("hero")
    game.step(10)
    assert not me.is_swimming
    game.step(840)
    assert (me.is_swimming, me.is_grounded) == (True, False)
    assert under_water(me) == near(share, 0.01)


def test_it_dives_and_comes_back_up(play):
    game = play(pool(), hero((0, -1.5, 0)))
    me = game.object("hero")
    for _ in range(60):
        me.character_velocity = (1, -2, 0)
        game.step()
    assert me.position == near((1, -0.6 - 2, 0), 0.12)
    me.character_velocity = (0, 0, 0)
    game.step(540)
    assert under_water(me) == near(1 / 1.1, 0.01)


@needs_3d
def test_a_current_carries_a_swimmer(play):
    game = play(pool(current=[0, 0, 1.5]), hero((0, -1.5, 0)))
    path = track(game, 300)
    assert path[-1].z - path[-61].z == near(1.5, 0.01)


@pytest.mark.parametrize("water", [{"buoyancy": 0.5}, {"density": 1000}])
def test_a_heavy_one_sinks_and_walks_on_the_bottom(play, water):
    game = play(pool(**water), block("bed", (0, -6.5, 0), (60, 1, 60)), hero(character={"mass": 200}))
    game.step(300)
    assert all(steer(game, (1, 0), 60))
    assert game.object("hero").position == near((1, FEET - 6, 0))
    assert game.object("hero").is_swimming


def test_it_wades_in_from_a_beach_swims_and_wades_out(play):
    beach = block("beach", (0, -0.5, 0), (40, 1, 9), rotation=[0, 0, -15])
    game = play(pool(), beach, hero((-2, 0.6, 0)))
    me = game.object("hero")
    steer(game, (2, 0), 120)
    assert (me.is_grounded, me.is_swimming) == (True, False)
    steer(game, (2, 0), 240)
    assert (me.is_grounded, me.is_swimming) == (False, True)
    steer(game, (-2, 0), 360)
    assert (me.is_grounded, me.is_swimming, me.position.x) == (True, False, near(-2, 0.05))


def test_water_does_nothing_beside_or_below_its_box(play):
    game = play(pool(), hero((31, -2, 0)), hero((0, -8, 0), "below"))
    game.step(30)
    assert [game.object(id).character_velocity.y for id in ("hero", "below")] == near([-9.81 / 2] * 2)


def test_a_platform_that_loses_its_collider_to_its_rider_says_so(play):
    game = play(platform(), hero())
    game.object("hero").parent = game.object("platform")
    game.step()
    (warning,) = game.report()["warnings"]
    assert '"platform" has no collider, because the character "hero" is its child' in warning


@needs_3d
def test_the_lock_of_a_characters_body_keeps_it_on_its_plane(play):
    game = play(floor(), hero(body={"lock_2d": True}))
    steer(game, (1, 1), 60)
    assert game.object("hero").position == near((1, FEET, 0), 0.02)


def test_a_joint_that_would_have_to_pull_a_character_says_so(play):
    game = play(hero(), {"id": "rope", "position": [0, 5, 0], "joint": {"type": "point", "a": "hero"}})
    game.step()
    (warning,) = game.report()["warnings"]
    assert 'cannot pull on the character "hero"' in warning


def test_a_solid_child_stays_with_a_character_that_has_a_body(play):
    game = play(floor(), hero(body={"gravity_factor": 2}, children=[block("gun", (-0.8, 0.3, 0), (0.6, 0.1, 0.1))]))
    steer(game, (-2, 0), 60)
    assert game.object("gun").world_position == near((-2.8, FEET + 0.3, 0), 0.02)
