"""Nothing tunnels, with no setting."""

import math
import random

import pytest

import jostle
from support import ENGINES, NO_GRAVITY, ball, block, cube, events, floor, near

WALLS = {"static": {"motion": "static"}, "kinematic": {"motion": "kinematic"}, "heavy": {"mass": 1e6}}


def wall(kind="static", x=5):
    return block("wall", (x, 0, 0), (0.1, 10, 10), body=WALLS[kind])


@pytest.mark.parametrize("kind", WALLS)
@pytest.mark.parametrize("speed", [15, 60, 200, 1000])
@pytest.mark.parametrize("lock", [{}, {"lock_2d": True}], ids=["free", "locked"])
def test_a_small_fast_ball_stays_on_its_side_of_a_thin_wall(play, kind, speed, lock):
    game = play(
        wall(kind), ball(position=(0, 0, 0), radius=0.1, body={"velocity": [speed, 0, 0], **lock}), physics=NO_GRAVITY
    )
    game.step(40)
    assert game.object("ball").position[0] < game.object("wall").position[0] - 0.13
    assert events(game, "ball").count("enter") == 1


@pytest.mark.parametrize("shape", ["cube", "capsule", "cylinder", "compound"])
@pytest.mark.parametrize("kind", WALLS)
def test_no_shape_gets_through(play, shape, kind):
    shot = {"id": "shot", "scale": 0.2, "rotation": [0, 0, 20], "body": {"velocity": [150, 0, 0]}}
    if shape == "compound":
        parts = [block(f"part{y}", (0, y, 0)) for y in (-0.5, 0.5)]
        shot |= {"shape": {"type": "cube"}, "collider": {"compound": True}, "children": parts}
    else:
        shot["shape"] = {"type": shape}
    game = play(block("wall", (5, 0, 0), (0.1, 200, 200), body=WALLS[kind]), shot, physics=NO_GRAVITY)
    game.step(20)
    assert game.object("shot").position[0] < game.object("wall").position[0]


def test_a_fast_ball_keeps_bouncing_between_thin_walls(play):
    walls = [block(f"wall{x}", (x, 0, 0), (0.1, 10, 10)) for x in (-2, 2)]
    shot = ball(position=(0, 0, 0), radius=0.1, body={"velocity": [60, 0, 0]}, collider={"restitution": 1})
    game = play(*walls, shot, physics=NO_GRAVITY)
    for _ in range(120):
        game.step()
        assert abs(game.object("ball").position[0]) < 1.95
    assert abs(game.object("ball").velocity[0]) == pytest.approx(60, rel=0.02)


def test_two_fast_balls_meet(play):
    balls = [ball(f"b{side}", (side * 4, 0, 0), 0.1, body={"velocity": [-side * 100, 0, 0]}) for side in (-1, 1)]
    game = play(*balls, physics=NO_GRAVITY)
    game.step(10)
    assert game.object("b-1").position[0] < game.object("b1").position[0]
    assert game.object("b1").velocity == near((0, 0, 0), 0.5)


def test_a_fast_thin_paddle_hits_a_resting_ball(play):
    paddle = block("paddle", (-5.2, 0, 0), (0.1, 2, 2), body={"motion": "kinematic", "velocity": [40, 0, 0]})
    game = play(paddle, ball(position=(0, 0, 0), radius=0.1), physics=NO_GRAVITY)
    game.step(20)
    assert game.object("ball").position[0] > game.object("paddle").position[0]


def test_fast_bodies_that_travel_together_do_not_hold_each_other_back(play):
    cubes = [cube(f"c{n}", (n * 0.3, 0, 0), (0.2, 0.2, 0.2), body={"velocity": [60, 0, 0]}) for n in range(3)]
    game = play(*cubes, physics=NO_GRAVITY)
    game.step(30)
    assert [game.object(f"c{n}").position[0] for n in range(3)] == near([30, 30.3, 30.6])
    assert events(game) == []


@pytest.mark.parametrize("by", ["layer", "group"])
@pytest.mark.parametrize("kind", WALLS)
def test_a_fast_ball_passes_what_it_does_not_collide_with(play, by, kind):
    collider = {"collides_with": ["other"]} if by == "layer" else {"group_id": 1}
    shot = ball(position=(0, 0, 0), radius=0.1, body={"velocity": [120, 0, 0]}, collider=collider)
    groups = [{"group_id": 1, "disabled_pairs": [[0, 0]]}]
    game = play(wall(kind) | {"collider": collider}, shot, physics=NO_GRAVITY, collision_groups=groups)
    game.step(10)
    assert game.object("ball").position == near((20, 0, 0))
    assert events(game) == []


@pytest.mark.parametrize(("radius", "speed"), [(0.5, 30), (0.05, 10), (0.02, 3), (0.02, 8)])
def test_a_ball_that_rolls_fast_stays_on_top_of_the_floor(play, radius, speed):
    rolling = {"velocity": [speed, 0, 0], "angular_velocity": [0, 0, -speed / radius], "angular_damping": 0}
    game = play(
        block("floor", (0, -0.01, 0), (200, 0.02, 9)), ball(position=(0, radius, 0), radius=radius, body=rolling)
    )
    # The first step settles it into the contact's millimetre of slack.
    game.step()
    for _ in range(90):
        game.step()
        assert game.object("ball").position.y == near(radius, 0.003)
        assert game.object("ball").velocity == near((speed, 0, 0), 0.1)


def test_a_spinning_ball_picks_up_speed_by_friction_until_it_rolls(play):
    grip, spinning = {"friction": 0.4}, {"angular_velocity": [0, 0, -200], "angular_damping": 0}
    ground = block("floor", (0, -0.5, 0), (200, 1, 9), collider=grip)
    game = play(ground, ball(position=(0, 0.05, 0), radius=0.05, body=spinning, collider=grip))
    game.step(30)
    assert game.object("ball").velocity.x == pytest.approx(0.4 * 9.81 / 2, rel=0.05)
    game.step(60)
    assert game.object("ball").velocity.x == pytest.approx(2 / 7 * 200 * 0.05, rel=0.02)


def test_a_fast_ball_goes_as_far_as_its_speed_says_up_a_curved_ramp(play, tmp_path):
    rims = [(x / 4, max(x, 0) ** 2 / 400) for x in range(-8, 25)]
    lines = [f"v {x} {y} {z}" for x, y in rims for z in (-2, 2)]
    lines += [f"f {n} {n + 1} {n + 3} {n + 2}" for n in range(1, 2 * len(rims) - 2, 2)]
    (tmp_path / "ramp.obj").write_text("\n".join(lines))
    slick = {"collider": {"friction": 0}}
    ramp = {"shape": {"type": "mesh", "file": "ramp.obj"}, **slick}
    game, due = play(ramp, ball(position=(-1, 0.16, 0), radius=0.16, body={"velocity": [8, 0, 0]}, **slick)), 0
    for _ in range(45):
        game.step()
        due += game.object("ball").velocity.x / 60
    assert game.object("ball").position.x + 1 == pytest.approx(due, rel=0.08)


@pytest.mark.parametrize("kind", ["disc", "tile"])
@pytest.mark.parametrize(("radius", "half"), [(0.012, 0.001), (0.02, 0.0016), (0.3, 0.02)])
def test_thin_things_that_land_tilted_stay_on_top_of_a_mesh(play, tmp_path, engine, kind, radius, half):
    (tmp_path / "ground.obj").write_text("v -300 0 -30\nv 300 0 -30\nv 300 0 30\nv -300 0 30\nf 1 3 2\nf 1 4 3\n")
    disc = {"type": "cylinder", "radius": radius, "half_height": half}
    shape, draw = (
        disc if kind == "disc" else {"type": "cube", "size": [2 * radius, 2 * half, 2 * radius]},
        random.Random(1),
    )
    things = []
    for n in range(40):
        tilt, body = (
            [draw.uniform(0, 90) * (engine != "pymunk"), 0, draw.uniform(0, 90)],
            {"velocity": [0, -4 - n / 6, 0]},
        )
        things.append(
            cube(f"t{n}", (10 * n - 200, radius + draw.uniform(0.2, 0.4), 0), shape=shape, rotation=tilt, body=body)
        )
    game = play({"shape": {"type": "mesh", "file": "ground.obj"}}, *things, all_contacts=False)
    game.step(30)
    assert [thing["id"] for thing in things if game.object(thing["id"]).position.y < 0] == []


@pytest.mark.parametrize("kind", WALLS)
@pytest.mark.parametrize(("size", "speed"), [(1, 200), (0.2, 200), (0.2, 20)])
def test_a_cube_that_hits_a_wall_squarely_is_not_thrown_sideways(play, kind, size, speed):
    shot = cube(position=(3, 0, 0), size=(size,) * 3, body={"velocity": [speed, 0, 0], "mass": 1})
    game = play(wall(kind), shot, physics=NO_GRAVITY)
    game.step(12)
    assert game.object("cube").velocity == near((0, 0, 0), 0.005 * speed)


def test_a_fast_ram_does_not_carry_a_box_through_a_wall(play):
    ram = block("ram", (2, 0, 0), body={"motion": "kinematic", "velocity": [40, 0, 0]})
    game = play(wall(), ram, cube(position=(4, 0, 0), size=(0.5, 0.5, 0.5)), physics=NO_GRAVITY)
    game.step(12)
    assert game.object("cube").position.x < 5


def test_a_stack_that_falls_fast_lands_in_its_order(play):
    slabs = [cube(f"s{n}", (0, 1.05 + 0.1 * n, 0), (1, 0.1, 1), body={"velocity": [0, -8, 0]}) for n in range(6)]
    game = play(floor(), *slabs)
    game.step(30)
    assert [game.object(f"s{n}").position.y for n in range(6)] == near([0.05 + 0.1 * n for n in range(6)], 0.03)


@pytest.mark.parametrize("engine", ["auto", *ENGINES])
@pytest.mark.parametrize(
    ("count", "size", "speed"), [(6, (1, 0.1, 1), 20), (10, (1, 0.2, 1), 20), (5, (0.5,) * 3, 30), (6, (0.016,) * 3, 3)]
)
def test_a_stack_that_lands_very_fast_stands_or_is_named(play, engine, count, size, speed):
    width, height, _ = size
    falling = {"velocity": [0, -speed, 0]}
    game = play(floor(), *(cube(f"s{n}", (0, speed / 9 + height * n, 0), size, body=falling) for n in range(count)))
    game.step(40)
    if game.engine != "rapier":
        (warning,) = game.journal.warnings
        assert warning.startswith('"s0" on "floor"') and '"rapier"' in warning and engine != "auto"
        return
    assert not game.journal.warnings
    for n in range(count):
        x, y, z = game.object(f"s{n}").position
        assert height * n < y < height * (n + 1) and math.hypot(x, z) < width / 2


@pytest.mark.parametrize(("count", "speed"), [(2, 8), (6, 8), (6, 16), (10, 16)])
@pytest.mark.parametrize("gap", [0.01, 0.05, 0.1])
def test_a_loose_stack_that_lands_does_not_throw_its_top_crate(play, engine, count, speed, gap):
    crates = (cube(f"s{n}", (0, 2 + (1 + gap) * n, 0), body={"velocity": [0, -speed, 0]}) for n in range(count))
    game, rising = play(floor(), *crates, all_contacts=False), 0
    for _ in range(60):
        game.step()
        rising = max(rising, game.object(f"s{count - 1}").velocity.y)
    named = engine != "rapier" and speed > 8 and any("stack" in warning for warning in game.journal.warnings)
    assert rising < 0.2 * speed or named


@pytest.mark.parametrize("gap", [0.01, 0.05, 0.2])
def test_a_loose_stack_of_crates_settles_upright_after_it_lands_fast(play, gap):
    falling = {"velocity": [0, -12, 0]}
    crates = (cube(f"s{n}", (0, 2 + (1 + gap) * n, 0), body=falling) for n in range(6))
    game = play(floor(), *crates, all_contacts=False)
    game.step(240)
    assert game.object("s5").position == near((0, 5.5, 0), 0.3)


@pytest.mark.parametrize("locked", [False, True])
def test_on_auto_a_fast_ram_drives_no_low_box_through_a_wall(locked):
    ram = cube("ram", (0, 0.51, 0), body={"mass": 100, "velocity": [30, 0, 0], "lock_2d": locked})
    box = cube("box", (1.9, 0.25, 0), (0.5,) * 3, body={"mass": 1, "lock_2d": locked})
    with jostle.Game({"objects": [floor(), block("wall", (2.6, 1, 0), (0.2, 2, 4)), ram, box]}) as game:
        game.step(30)
        assert game.object("ram").position.x < game.object("box").position.x < 2.27
        assert game.object("ram").velocity.x > -10


def test_a_fast_crate_that_sweeps_a_light_box_along_the_floor_gets_no_warning(play):
    crate = cube("crate", (0, 0.5, 0), body={"mass": 50, "velocity": [20, 0, 0]})
    game = play(floor(), crate, cube("box", (3, 0.5, 0), body={"mass": 1}))
    game.step(15)
    assert game.object("box").velocity.x == pytest.approx(20 * 50 / 51, rel=0.05)
    assert not game.journal.warnings
