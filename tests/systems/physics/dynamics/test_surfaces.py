"""Friction and restitution."""

import math
from itertools import product

import pytest

from support import ENGINES_3D, NO_GRAVITY, G, ball, block, cube, events, floor, near, needs_3d


def peaks(game, id, steps):
    """The heights of a ball's underside at the top of each bounce."""
    body, heights = game.object(id), []
    for _ in range(steps):
        game.step()
        heights.append(body.position[1] - 0.5)
    return [b for a, b, c in zip(heights, heights[1:], heights[2:], strict=False) if a < b >= c and b > 0.02]


@pytest.mark.parametrize(("own", "ground"), [(0.8, 0.2), (0.2, 0.8), (None, None), (0, 1), (1, 0)])
def test_frictions_combine_as_the_root_of_their_product(play, own, ground):
    feel = [{} if friction is None else {"friction": friction} for friction in (own, ground)]
    game = play(floor(collider=feel[1]), cube(collider=feel[0], body={"velocity": [10, 0, 0]}))
    game.step(60)
    combined = 0.2 if own is None else math.sqrt(own * ground)
    assert 10 - game.object("cube").velocity[0] == pytest.approx(combined * G, rel=0.05, abs=0.01)
    assert events(game, "cube") == ["enter"]


@needs_3d
@pytest.mark.parametrize("motion", ["static", "kinematic", "dynamic"])
def test_friction_is_as_strong_on_a_diagonal(play, motion):
    ground = floor(40, body={"motion": motion}), block("bedrock", (0, -1.5, 0), (50, 1, 50))
    game = play(*ground, cube(body={"velocity": [6, 0, 8]}))
    game.step(60)
    x, _, z = game.object("cube").velocity
    assert 10 - math.hypot(x, z) == pytest.approx(0.2 * G, rel=0.05)
    assert math.degrees(math.atan2(z, x) - math.atan2(8, 6)) == near(0, 0.1)


@pytest.mark.parametrize("gap", [0.1, 0.105, 0.11, 0.115, 0.12])
@pytest.mark.parametrize("thrown", [ball, cube])
def test_a_dead_body_does_not_rebound_from_a_wall(play, thrown, gap):
    wall = block("wall", (1 + gap, 0.5, 0), (1, 10, 10))
    game = play(wall, thrown("it", body={"velocity": [1.5, 0, 0]}), physics=NO_GRAVITY)
    game.step(30)
    assert game.object("it").velocity[0] == near(0, 0.05)


@pytest.mark.parametrize(("friction", "slides"), [(0.5, False), (0.25, True)])
def test_a_cube_holds_on_a_slope_only_with_friction_enough(play, friction, slides):
    angle, feel = math.radians(20), {"friction": friction}
    start = (-math.sin(angle), math.cos(angle), 0)
    slope = block("slope", size=(40, 1, 4), rotation=[0, 0, 20], collider=feel)
    game = play(slope, cube(position=start, rotation=[0, 0, 20], collider=feel))
    game.step(120)
    expected = 2 * G * (math.sin(angle) - friction * math.cos(angle)) if slides else 0
    assert math.dist(game.object("cube").position, start) == pytest.approx(expected, rel=0.05, abs=0.01)


@pytest.mark.parametrize(("own", "ground"), [(0.9, 0), (0, 0.9), (0.5, 0.8), (0.5, 0)])
@pytest.mark.parametrize("height", [2, 2.04, 2.08])
def test_the_larger_restitution_counts(play, own, ground, height):
    game = play(
        floor(collider={"restitution": ground}), ball(position=(0, height + 0.5, 0), collider={"restitution": own})
    )
    assert peaks(game, "ball", 90)[0] == pytest.approx(height * max(own, ground) ** 2, rel=0.1)


@pytest.mark.parametrize("ground", ["static", "kinematic"])
@pytest.mark.parametrize("lock", [{}, {"lock_2d": True}], ids=["free", "locked"])
@pytest.mark.parametrize("dropped", [ball, cube])
@pytest.mark.parametrize("height", [5.5, 10.45])
def test_nothing_bounces_by_default(play, ground, lock, dropped, height):
    game = play(floor(body={"motion": ground}), dropped("ball", (0, height, 0), body=lock))
    assert peaks(game, "ball", 130) == []
    assert game.object("ball").position[1] == near(0.5, 0.01)
    assert events(game, "ball") == ["enter"]


def test_a_perfect_ball_neither_gains_height_nor_dies_down(play):
    game = play(floor(), ball(position=(0, 5.5, 0), collider={"restitution": 1}))
    found = peaks(game, "ball", 1290)
    assert len(found) >= 10
    assert 4.5 < min(found) <= max(found) <= 5.2


def test_a_bouncy_ball_comes_to_rest(play):
    game = play(floor(), ball(position=(0, 1.5, 0), collider={"restitution": 0.8}))
    game.step(480)
    assert not game.object("ball").is_awake
    assert game.object("ball").position[1] == near(0.5, 0.01)


def test_a_cube_that_lands_flat_bounces_straight_up(play):
    game = play(floor(), cube(position=(0, 2.5, 0), collider={"restitution": 0.7}))
    assert peaks(game, "cube", 75)[0] == pytest.approx(2 * 0.49, rel=0.1)
    assert game.object("cube").position[0] == near(0, 0.1)


@pytest.mark.parametrize("mass", [1, 3])
def test_balls_that_meet_head_on_keep_momentum_and_energy(play, mass):
    left = ball("left", (-2, 0, 0), collider={"restitution": 1}, body={"mass": 1, "velocity": [3, 0, 0]})
    right = ball("right", (2, 0, 0), collider={"restitution": 1}, body={"mass": mass, "velocity": [-2, 0, 0]})
    game = play(left, right, physics=NO_GRAVITY)
    game.step(60)
    together = (3 - 2 * mass) / (1 + mass)
    assert game.object("left").velocity == near((2 * together - 3, 0, 0), 0.05)
    assert game.object("right").velocity == near((2 * together + 2, 0, 0), 0.05)


@pytest.mark.parametrize("motion", ["static", "kinematic"])
def test_a_bounce_off_a_wall_is_one_enter_and_one_exit(play, motion):
    wall = block("wall", (5, 0, 0), (1, 10, 10), body={"motion": motion})
    game = play(
        wall, ball(position=(0, 0, 0), collider={"restitution": 1}, body={"velocity": [10, 0, 0]}), physics=NO_GRAVITY
    )
    game.step(60)
    assert game.object("ball").velocity == near((-10, 0, 0), 0.1)
    assert events(game, "ball", "wall") == ["enter", "exit"]


def test_a_moving_bat_adds_twice_its_speed(play):
    bat = block("bat", (-3, 0, 0), (1, 4, 4), body={"motion": "kinematic", "velocity": [4, 0, 0]})
    game = play(bat, ball(position=(0, 0, 0), collider={"restitution": 1}), physics=NO_GRAVITY)
    game.step(60)
    assert game.object("ball").velocity == near((8, 0, 0), 0.1)


@pytest.mark.parametrize("threshold", [None, 0.2, 3])
@pytest.mark.parametrize("speed", [0.7, 1.5, 4])
def test_nothing_bounces_below_the_threshold(play, threshold, speed):
    physics = NO_GRAVITY | ({"bounce_threshold": threshold} if threshold else {})
    thrown = ball(position=(0, 0, 0), collider={"restitution": 1}, body={"velocity": [speed, 0, 0]})
    game = play(block("wall", (1.31, 0, 0), (1, 10, 10)), thrown, physics=physics)
    game.step(40)
    assert game.object("ball").velocity[0] == near(-speed if speed > (threshold or 1) else 0, 0.05)


def slab(kind, width):
    corners = [[x * width / 2, y / 2, z * width / 2] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
    keys = {"hull": {"vertices": corners}, "cube": {"size": [width, 1, width]}, "cylinder": {"radius": width / 2}}
    return {"type": kind, **keys[kind]}


@pytest.mark.parametrize("engine", ["auto"] * ("rapier" in ENGINES_3D) + ENGINES_3D)
@pytest.mark.parametrize(
    ("ground", "dropped"), [("hull", "cube"), ("cube", "hull"), ("cylinder", "cube"), ("cylinder", "cylinder")]
)
def test_what_lands_flat_on_a_hull_or_a_cylinder_bounces_straight_or_is_named(play, engine, ground, dropped):
    bouncy = cube(position=(0.3, 2.5, 0.2), shape=slab(dropped, 1), collider={"restitution": 0.5})
    game = play(floor(shape=slab(ground, 4)), bouncy)
    game.step(150)
    if engine == "bullet":
        (warning,) = game.journal.warnings
        assert warning.startswith('"cube" on "floor"') and '"rapier"' in warning
    else:
        assert game.object("cube").position == near((0.3, 0.5, 0.2), 0.15) and not game.journal.warnings


@needs_3d
@pytest.mark.parametrize("dropped", [ball(position=(0, 2, 0)), cube(position=(0, 2, 0), rotation=[20, 0, 30])])
def test_what_lands_on_a_hull_at_one_point_gets_no_warning(play, dropped):
    game = play(floor(shape=slab("hull", 40)), {**dropped, "collider": {"restitution": 0.5}})
    game.step(60)
    assert not game.journal.warnings


@needs_3d
@pytest.mark.parametrize(("ground", "slider"), [("hull", "cube"), ("cube", "hull"), ("hull", "hull")])
def test_with_a_hull_a_slide_veers_by_under_a_degree(play, ground, slider):
    game = play(floor(shape=slab(ground, 100)), cube(shape=slab(slider, 1), body={"velocity": [6, 0, 8]}))
    game.step(60)
    x, _, z = game.object("cube").velocity
    assert math.degrees(math.atan2(z, x) - math.atan2(8, 6)) == near(0, 1)


@pytest.mark.parametrize("gap", [0, 0.002, 0.02])
@pytest.mark.parametrize("strikers", [1, 2])
def test_a_blow_passes_through_a_row_of_bouncy_balls(play, gap, strikers):
    bouncy = {"friction": 0, "restitution": 1}
    moving = [
        ball(f"m{n}", (-2.01 - n, 0.5, 0), collider=bouncy, body={"velocity": [3, 0, 0]}) for n in range(strikers)
    ]
    row = [ball(f"r{n}", (n * (1 + gap), 0.5, 0), collider=bouncy) for n in range(4)]
    game = play(floor(collider={"friction": 0}), *moving, *row)
    game.step(70)
    speeds = [game.object(table["id"]).velocity.x for table in (*reversed(moving), *row)]
    assert speeds == near([0] * 4 + [3] * strikers, 0.15)


def test_a_break_keeps_its_momentum_and_its_energy(play):
    bouncy = {"collider": {"friction": 0, "restitution": 1}}
    places = [(row * 3**0.5 / 2, column - row / 2, 0) for row in range(5) for column in range(row + 1)]
    rack = [ball(f"r{n}", place, **bouncy) for n, place in enumerate(places)]
    cue = ball("cue", (-3, 0.05, 0), body={"velocity": [10, 0, 0]}, **bouncy)
    game = play(cue, *rack, physics={**NO_GRAVITY, "bounce_threshold": 0.05})
    game.step(60)
    velocities = [game.object(table["id"]).velocity for table in (cue, *rack)]
    assert [sum(parts) for parts in zip(*velocities, strict=True)] == near([10, 0, 0], 0.05)
    assert sum(part**2 for velocity in velocities for part in velocity) == pytest.approx(100, rel=0.1)


def test_a_desk_cradle_on_hinges_swings_on_and_gains_no_energy(play):
    radius, arm, lift = 0.0125, 0.15, 0.7
    bouncy = {"radius": radius, "collider": {"friction": 0, "restitution": 1}}
    places = [(-arm * math.sin(lift), -arm * math.cos(lift), 0), *((2 * radius * n, -arm, 0) for n in range(1, 5))]
    balls = [ball(f"b{n}", place, **bouncy) for n, place in enumerate(places)]
    hinge = {"type": "hinge", "axis": [0, 0, 1]}
    pins = [{"position": [2 * radius * n, 0, 0], "joint": {**hinge, "a": f"b{n}"}} for n in range(5)]
    game, highest = play(*balls, *pins, physics={"bounce_threshold": 0.1}), 0
    bodies, start = [game.object(f"b{n}") for n in range(5)], G * arm * (1 - math.cos(lift))
    for _ in range(600):
        game.step()
        energy = sum(math.hypot(*body.velocity) ** 2 / 2 + G * (body.position.y + arm) for body in bodies)
        highest = max(highest, bodies[4].position.y + arm)
        assert energy < 1.1 * start
    assert G * highest > 0.5 * start


def disc(id, x, radius, height, **keys):
    return cube(id, (x, height / 2, 0), shape={"type": "cylinder", "radius": radius, "half_height": height / 2}, **keys)


@pytest.mark.parametrize("engine", ["auto"] * ("rapier" in ENGINES_3D) + ENGINES_3D)
def test_curling_stones_pass_their_speed_on_and_on_auto_stay_flat(play, engine):
    ice = {"collider": {"friction": 0.015, "restitution": 0.85}}
    thrown = disc("thrown", 0, 0.3, 0.1, body={"velocity": [5, 0, 0]}, **ice)
    game = play(floor(collider={"friction": 0.015}), thrown, disc("struck", 1.31, 0.3, 0.1, **ice))
    game.step(20)
    struck = game.object("struck")
    assert not any("Too many collisions" in text for text in game.journal.warnings) and struck.velocity.x > 4
    assert engine == "bullet" or (struck.velocity == near((5 * 1.85 / 2, 0, 0), 0.08) and struck.up.y > 0.9999)


@pytest.mark.parametrize("engine", ["auto"] * ("rapier" in ENGINES_3D))
def test_a_mallet_sends_a_thin_puck_straight_on(play):
    mallet = disc("mallet", -0.3, 0.05, 0.04, body={"motion": "kinematic", "velocity": [4, 0, 0]})
    puck = disc("puck", 0, 0.04, 0.008, collider={"friction": 0, "restitution": 0.9})
    game = play(floor(), mallet, puck)
    game.step(10)
    assert game.object("puck").velocity == near((4 * 1.9, 0, 0), 0.05) and not game.journal.warnings


@pytest.mark.parametrize("engine", ["auto"] * ("rapier" in ENGINES_3D) + ENGINES_3D)
@pytest.mark.parametrize("restitution", [0, 0.9])
def test_pucks_that_meet_stay_flat_or_are_named(play, engine, restitution):
    shape = {"type": "cylinder", "radius": 0.2, "half_height": 0.06}
    for speed, aside in product((4, 8, 12), (0, 0.12, 0.24)):
        puck = {"shape": shape, "collider": {"friction": 0, "restitution": restitution}}
        shot = cube("shot", (-1.01, 0.06, aside), body={"velocity": [speed, 0, 0]}, **puck)
        game, highest = play(floor(), shot, cube("puck", (0, 0.06, 0), **puck)), 0
        for _ in range(30):
            game.step()
            highest = max(highest, game.object("shot").position.y, game.object("puck").position.y)
        assert highest < 0.08 or (engine == "bullet" and any("side-on" in text for text in game.journal.warnings))
