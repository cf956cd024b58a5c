"""Characters on ground that stays put: floors, walls, slopes, stairs and ceilings."""

import itertools
import math

import pytest

from jostle.components import JostleError
from support import DT, G, block, floor, near, needs_3d
from walkers import FEET, hero, mesh, ramp, stairs, steer, track


def test_it_falls_as_a_body_does_and_then_stands(play):
    game = play(floor(), hero((0, 5, 0)))
    me = game.object("hero")
    game.step(30)
    assert me.position.y == near(5 + FEET - G * 0.5**2 / 2)
    assert me.character_velocity == near((0, -G / 2, 0))
    assert (me.is_grounded, me.ground_normal) == (False, None)
    game.step(60)
    assert me.position == near((0, FEET, 0))
    assert (me.is_grounded, me.ground_normal, me.character_velocity) == (True, near((0, 1, 0)), (0, 0, 0))


@needs_3d
def test_it_keeps_the_velocity_last_set(play):
    game = play(floor(), hero())
    me = game.object("hero")
    me.character_velocity = (3, 0, -4)
    assert me.character_velocity == (3, 0, -4)
    game.step(120)
    assert me.position == near((6, FEET, -8))
    assert me.character_velocity == (3, 0, -4)


@pytest.mark.parametrize("rate", [30, 60, 240])
def test_a_jump_is_as_high_at_any_rate(play, rate):
    game = play(floor(), hero(), physics={"rate": rate})
    game.step(2)
    game.object("hero").character_velocity = (0, 6, 0)
    assert max(p.y for p in track(game, 2 * rate)) - FEET == near(36 / (2 * G), 5e-3)
    assert game.object("hero").is_grounded


def test_gravity_factor_and_a_change_of_gravity_apply(play):
    game = play(floor(), hero(body={"gravity_factor": 2}))
    game.step(30)
    game.physics.gravity = (0, 1, 0)
    game.step(60)
    assert game.object("hero").position.y == near(FEET + 1, 5e-3)


def test_a_ceiling_ends_a_jump(play):
    game = play(floor(), block("roof", (0, 2.7, 0), (9, 1, 9)), hero())
    game.step(2)
    game.object("hero").character_velocity = (0, 6, 0)
    assert 0.39 < max(p.y for p in track(game, 30)) - FEET <= 0.4
    assert game.object("hero").is_grounded


@needs_3d
def test_it_slides_along_a_wall(play):
    game = play(floor(), block("wall", (1.5, 2, 0), (1, 4, 50)), hero())
    game.object("hero").character_velocity = (3, 0, 2)
    game.step(120)
    assert game.object("hero").position == near((0.7, FEET, 4))


@pytest.mark.parametrize("angle", [20, 60, 90, 140])
@needs_3d
def test_nothing_jitters_in_a_corner(play, angle):
    walls = [block(f"wall{side}", (0, 2, 0), (40, 4, 0.2), rotation=[0, side * angle / 2, 0]) for side in (1, -1)]
    game = play(floor(), *walls, hero((-4, 0, 0.1)))
    game.object("hero").character_velocity = (4, 0, 0.3)
    path = track(game, 150)[-30:]
    assert path[0] == near((-0.4 / math.sin(math.radians(angle / 2)), FEET, 0), 0.01)
    assert len(set(path)) == 1


def test_a_sloping_roof_stops_it_without_pressing_it_down(play):
    game = play(floor(), block("roof", (5, 1.5, 0), (12, 0.2, 9), rotation=[0, 0, -15]), hero())
    game.object("hero").character_velocity = (4, 0, 0)
    path = track(game, 120)
    assert [p.y for p in path] == near([FEET] * 120)
    assert len(set(path[-30:])) == 1


@pytest.mark.parametrize("heading", [0, 17, 45])
@pytest.mark.parametrize("ground", ["tiles", "mesh"])
def test_seams_catch_nothing(play, engine, tmp_path, ground, heading):
    cells = itertools.product(range(-1, 12), repeat=2)
    tiles = [block(f"tile {x} {z}", (x, -0.5, z)) for x, z in cells]
    game = play(*(tiles if ground == "tiles" else [mesh(tmp_path, lambda x, z: 0, 12, 0.5)]), hero())
    x, z = 5 * math.cos(math.radians(heading)), 5 * math.sin(math.radians(heading))
    game.object("hero").character_velocity = (x, 0, z)
    for step, position in enumerate(track(game, 120), 1):
        assert position == near((x * step * DT, FEET, z * step * DT * (engine != "pymunk")))


@needs_3d
def test_the_seams_of_a_wall_catch_nothing(play):
    bricks = [block(f"brick {z} {y}", (0.8, y + 0.5, z)) for z in range(-1, 12) for y in range(3)]
    game = play(floor(), *bricks, hero())
    game.step(1)
    game.object("hero").character_velocity = (3, 5, 5)
    path = track(game, 120)
    assert path[-1] == near((0, FEET, 10), 0.01)
    assert max(p.y for p in path) - FEET == near(25 / (2 * G), 0.01)


@pytest.mark.parametrize("angle", [10, 30, 49])
def test_it_stands_on_a_slope_and_keeps_its_pace_up_and_down(play, angle):
    game = play(floor(), ramp(angle), hero())
    me = game.object("hero")
    assert all(steer(game, (3, 0), 120)[1:])
    assert me.position.x == near(6, 0.01)
    assert me.ground_normal == near((-math.sin(math.radians(angle)), math.cos(math.radians(angle)), 0))
    me.character_velocity = (0, 0, 0)
    assert len(set(track(game, 60))) == 1
    assert all(steer(game, (-9, 0), 40))
    assert me.position == near((0, FEET, 0), 0.01)


@pytest.mark.parametrize(("angle", "limit"), [(52, 50), (70, 50), (30, 25)])
def test_it_cannot_walk_up_a_steep_slope(play, engine, angle, limit):
    game = play(floor(), ramp(angle), hero(character={"max_slope": limit}))
    game.object("hero").character_velocity = (4, 0, 1)
    path = track(game, 120)
    assert max(p.y for p in path) == near(FEET)
    assert path[-1].z == near(0 if engine == "pymunk" else 2)
    assert game.object("hero").is_grounded


@pytest.mark.parametrize("pressing", [0, 5])
def test_it_slides_off_a_steep_slope_as_on_ice(play, pressing):
    sine, tangent = math.sin(math.radians(60)), math.tan(math.radians(60))
    game = play(floor(), ramp(60), hero((5, 4 * tangent + 0.303, 0)))
    me = game.object("hero")
    me.character_velocity = (pressing, 0, 0)
    start = me.position.y
    game.step(30)
    assert not me.is_grounded
    assert start - me.position.y == near(G * sine**2 * 0.5**2 / 2, 0.02)
    game.step(90)
    assert (me.is_grounded, me.position.y) == (True, near(FEET))


def test_it_stays_grounded_at_rest_in_a_steep_gully(play):
    banks = [block(f"bank{side}", (0, 0, 0), (9, 0.2, 9), rotation=[0, 0, side * 65]) for side in (1, -1)]
    game = play(*banks, hero((0.3, 2, 0)))
    game.step(90)
    assert all(steer(game, (0, 0), 10))


@needs_3d
def test_it_can_jump_out_of_a_steep_gully(play):
    banks = [block(f"bank{side}", (0, 0, 0), (9, 0.2, 9), rotation=[0, 0, side * 65]) for side in (1, -1)]
    game = play(*banks, hero((0.3, 2, 0)))
    me = game.object("hero")
    game.step(90)
    assert all(steer(game, (0, 1), 30))
    assert me.position.z == near(0.5, 0.01)
    assert me.character_velocity.y == 0


@pytest.mark.parametrize("speed", [0.3, 3, 12])
@pytest.mark.parametrize(
    ("height", "limit", "climbs"),
    [(0.15, 0.4, True), (0.4, 0.4, True), (0.43, 0.4, False), (0.2, 0.15, False), (0.9, 1, True)],
)
def test_it_climbs_a_step_up_to_its_limit(play, height, limit, climbs, speed):
    step = block("step", (20.5, height / 2, 0), (40, height, 9))
    game = play(floor(), step, hero(character={"step_height": limit}))
    steps = round(1.2 / speed / DT)
    assert all(steer(game, (speed, 0), steps)[1:])
    x, y, _ = game.object("hero").position
    assert y == near(FEET + height * climbs)
    assert x == near(1.2, 0.01) if climbs else x < 0.25


@pytest.mark.parametrize(("rise", "tread", "across"), [(0.18, 0.28, 0), (0.3, 0.2, 0), (0.4, 0.6, 0), (0.2, 0.3, 2)])
def test_stairs_go_up_and_down_without_leaving_the_ground(play, engine, rise, tread, across):
    game = play(floor(), *stairs(rise, tread, 8), hero())
    me = game.object("hero")
    assert all(steer(game, (2.5, across), 150)[1:])
    assert me.position == near((6.25, FEET + 8 * rise, 2.5 * across * (engine != "pymunk")), 0.06)
    assert all(steer(game, (-2.5, -across), 150))
    assert me.position == near((0, FEET, 0), 0.06)


def test_it_can_stop_anywhere_on_stairs(play):
    game = play(floor(), *stairs(0.25, 0.35, 8), hero((0.6, 0, 0)))
    for _ in range(20):
        steer(game, (1.3, 0), 3)
        game.object("hero").character_velocity = (0, 0, 0)
        assert len(set(track(game, 4))) == 1
        assert game.object("hero").is_grounded


def test_it_steps_over_a_log_and_not_into_a_gap_too_low(play):
    log = {"id": "log", "position": [1.5, 0.15, 0], "rotation": [90, 0, 0]}
    log["shape"] = {"type": "cylinder", "radius": 0.15, "half_height": 3}
    low = [block("step", (6, 0.15, 0), (4, 0.3, 9)), block("roof", (5, 2.5, 0), (6, 1, 9))]
    game = play(floor(), log, *low, hero())
    steer(game, (2, 0), 150)
    assert 3.6 < game.object("hero").position.x < 3.9


def test_it_walks_off_a_ledge_and_falls(play):
    game = play(floor(), block("cliff", (-4, 1.5, 0), (10, 3, 9)), hero((0, 3, 0)))
    grounded = steer(game, (2, 0), 120)
    assert 30 <= grounded.index(False, 1) <= 39
    assert grounded[40:70] == [False] * 30
    assert game.object("hero").position == near((4, FEET, 0), 0.05)


@needs_3d
def test_it_follows_hilly_terrain(play, tmp_path):
    def height(x, z):
        return math.sin(x * 0.6) * math.cos(z * 0.5)

    game = play(mesh(tmp_path, height, 12, 0.5), hero((-10, 1.5, -8)))
    game.step(60)
    me = game.object("hero")
    for _ in range(60):
        assert all(steer(game, (5, 4), 4))
        x, y, z = me.position
        assert y - FEET == near(height(x, z) + 0.02, 0.06)
    assert (x, z) == near((10, 8), 0.02)


def test_it_does_not_tunnel(play):
    game = play(floor(), block("wall", (30, 2, 0), (0.02, 4, 9)), hero((0, 2, 0)))
    game.object("hero").character_velocity = (1e6, -1e6, 0)
    game.step(3)
    assert game.object("hero").position == near((29.69, FEET, 0))


@pytest.mark.parametrize("start", [(0.1, 0, 0), (0.9, 0, 0.4), (1.1, 0, 0), (0, -0.9, 5)])
def test_one_that_starts_inside_a_wall_gets_out(play, start):
    walls = [block(f"wall{x}", (x, 3, 0), (2, 6, 8)) for x in (0, 2)]
    game = play(floor(), *walls, hero(start))
    game.step(40)
    x, y, z = game.object("hero").position
    assert y == near(FEET)
    assert x <= -1.3 or x >= 3.3 or abs(z) >= 4.3
    assert math.dist((x, z), start[::2]) < 2.6


def test_standing_up_under_a_thin_roof_does_not_pop_it_through(play):
    game = play(floor(), block("roof", (0, 1.1, 0), (5, 0.05, 5)), hero((1, -0.4, 0), character={"height": 1}))
    game.step(5)
    game.object("hero").set("character", "height", 1.8)
    game.step(30)
    assert game.object("hero").position == near((3, FEET, 0), 0.25)


@pytest.mark.parametrize(("depth", "motion"), [(0, "static"), (0.2, "static"), (-0.3, "kinematic")])
def test_one_that_starts_through_a_mesh_stands_on_it(play, tmp_path, depth, motion):
    game = play(mesh(tmp_path, lambda x, z: 0, 3, 0.25, body={"motion": motion}), hero((0.1, -FEET - depth, 0)))
    game.step(30)
    assert game.object("hero").position == near((0.1, FEET, 0), 0.01)


def test_lock_2d_keeps_it_on_its_plane(play):
    wall = block("wall", (12, 4, 2), (0.2, 8, 9), rotation=[0, 45, 0])
    game = play(floor(), *stairs(0.2, 0.4, 4), wall, hero((0, 0, 2), character={"lock_2d": True}))
    me = game.object("hero")
    me.character_velocity = (4, 0, 3)
    assert me.character_velocity == (4, 0, 0)
    assert {p.z for p in track(game, 200)} == {2}
    assert me.position == near((12 - 0.4 * math.sqrt(2), FEET + 0.8, 2), 0.01)


def test_lock_2d_gets_out_of_a_wall_within_its_plane(play):
    game = play(floor(), block("wall", (0, 3, 0), (3, 6, 0.5)), hero((0.5, 0, 0), character={"lock_2d": True}))
    game.step(30)
    assert game.object("hero").position == near((1.9, FEET, 0), 0.15)


def test_turning_the_object_does_not_turn_the_velocity(play):
    game = play(floor(), hero(rotation=[0, 70, 0]))
    me = game.object("hero")
    facing = me.forward
    steer(game, (2, 0), 60)
    assert (me.position, me.forward) == (near((2, FEET, 0)), near(facing))


def test_the_capsule_tilts_with_the_object(play):
    game = play(floor(), hero())
    me = game.object("hero")
    me.rotation = (0, 0, 90)
    game.step(60)
    assert (me.position.y, me.bounds[0][1], me.is_grounded) == (near(0.3), near(0), True)
    me.rotation = (0, 0, 0)
    game.step(2)
    assert me.position == near((0, FEET, 0))


def test_scale_resizes_the_capsule_and_its_step(play):
    game = play(floor(), block("step", (7, 0.35, 0), (10, 0.7, 9)), hero())
    game.step(5)
    game.object("hero").scale = 2
    steer(game, (3, 0), 90)
    assert game.object("hero").position == near((4.5, 2 * FEET + 0.7, 0), 0.01)


def test_crouching_fits_under_a_beam(play):
    game = play(floor(), block("beam", (2, 1.7, 0), (1, 1, 9)), hero())
    me = game.object("hero")
    steer(game, (3, 0), 60)
    assert me.position.x == near(1.2)
    me.set("character", "height", 1.0)
    assert all(steer(game, (3, 0), 60))
    assert me.position.y == near(0.5)
    assert me.position.x > 4


def test_reset_teleports_and_stops_it_and_disabling_keeps_its_velocity(play):
    game = play(floor(), block("wall", (3, 2, 0), (1, 4, 9)), hero())
    me = game.object("hero")
    steer(game, (1, 0), 10)
    me.reset_physics_state((6, 4, 0))
    assert (me.character_velocity, me.is_grounded) == ((0, 0, 0), False)
    me.enabled = False
    me.character_velocity = (1, 0, 0)
    game.step(30)
    assert me.position == (6, 4, 0)
    me.enabled = True
    game.step(120)
    assert me.position == near((8, FEET, 0))


def test_it_falls_when_its_floor_goes(play):
    game = play(floor(), hero())
    game.step(30)
    game.object("floor").destroy()
    game.step(31)
    assert FEET - game.object("hero").position.y == near(1.2, 0.06)


def test_it_keeps_its_capsule_and_is_not_pushed_by_what_it_carries(play):
    game = play(floor(), hero(children=[block("sword", (0.2, 0, 0), (0.1, 0.1, 1))]))
    steer(game, (1, 0), 60)
    assert game.object("sword").world_position == near((1.2, FEET, 0))


def test_layers_let_it_through(play):
    wall = block("wall", (2, 2, 0), (1, 4, 9), collider={"layer": "ghostly"})
    game = play(floor(), wall, hero(collider={"collides_with": ["default"]}))
    steer(game, (4, 0), 60)
    assert game.object("hero").position.x == near(4)


def test_other_objects_refuse_the_character_calls(play):
    with pytest.raises(JostleError, match='"floor" is not a character'):
        play(floor()).object("floor").character_velocity = (1, 0, 0)


@needs_3d
@pytest.mark.parametrize(("thickness", "push"), [(0.2, 0.2), (2.4, 0.2), (2.4, 1.5)])
def test_it_climbs_stairs_while_it_leans_on_the_edge_of_the_floor_beside_them(play, thickness, push):
    upper = block("upper", (5, 2.4 - thickness / 2, 5.301), (20, thickness, 10))
    game = play(floor(), *stairs(0.2, 0.3, 12), upper, hero((2.35, 1.1, 0)))
    steer(game, (3, push), 70)
    assert game.object("hero").position.y == near(2.4 + FEET, 0.01)
