"""Gravity factor, damping, centre of mass, locks, stacks, kinematic bodies and scale."""

import math

import pytest

from support import DT, NO_GRAVITY, G, ball, block, cube, events, floor, near, needs_3d

SHAPES = {
    "sphere": {"type": "sphere", "radius": 0.5},
    "cube": {"type": "cube"},
    "cylinder": {"type": "cylinder", "radius": 0.6, "half_height": 0.5},
    "capsule": {"type": "capsule", "radius": 0.3, "half_height": 0.2},
    "hull": {"type": "hull", "vertices": [[x, -0.5, z] for x in (-1, 1) for z in (-1, 1)] + [[0, 1, 0]]},
}


def tilt(body):
    return math.degrees(math.acos(max(-1, min(1, body.up[1]))))


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_rests_on_its_underside(play, shape):
    body = {"lock_rotation": shape == "capsule"}
    game = play(floor(), {"id": "it", "position": [1, 1, 0], "shape": SHAPES[shape], "body": body})
    game.step(300)
    assert game.object("it").position == near((1, 0.5, 0), 0.03)
    assert game.object("it").position[1] == near(0.5, 0.006)
    assert not game.object("it").is_awake
    assert events(game, "it") == ["enter"]


@pytest.mark.parametrize("factor", [1, 0, -1, 0.25, 3])
def test_gravity_factor_multiplies_gravity(play, factor):
    game = play(cube(body={"gravity_factor": factor, "center_of_mass": [0.2, 0, 0]}))
    game.step(60)
    assert game.object("cube").velocity == near((0, -G * factor, 0))
    assert game.object("cube").angular_velocity == near((0, 0, 0))


def test_a_floating_body_stays_put_while_another_passes_by(play):
    passing = ball(position=(-6, 0.95, 0), body={"gravity_factor": 0, "velocity": [1.5, 0, 0]}, radius=0.4)
    game = play(ball("floating", (0, 0, 0), body={"gravity_factor": 0}, rotation=[0, 0, 45]), passing)
    game.step(360)
    assert game.object("floating").position == near((0, 0, 0))


@pytest.mark.parametrize(("damping", "steps"), [(0, 60), (0.5, 60), (5, 20), (40, 2), (1000, 1)])
def test_damping_takes_its_share_each_step(play, damping, steps):
    moving = {"velocity": [10, 0, 0], "angular_velocity": [0, 0, 10]}
    slowed = cube("slowed", body={**moving, "linear_damping": damping, "angular_damping": 0})
    stilled = cube("stilled", (0, 5, 0), body={**moving, "angular_damping": damping})
    game = play(slowed, stilled, physics=NO_GRAVITY)
    game.step(steps)
    left = 10 * max(0, 1 - damping * DT) ** steps
    assert (game.object("slowed").velocity[0], game.object("slowed").angular_velocity[2]) == near((left, 10), 0.005)
    assert (game.object("stilled").velocity[0], game.object("stilled").angular_velocity[2]) == near((10, left), 0.005)


@pytest.mark.parametrize("scale", [1, 2])
@pytest.mark.parametrize("shape", ["cube", "cylinder", "capsule"])
def test_a_body_spins_about_its_centre_of_mass_which_scales_with_it(play, scale, shape):
    body = {"center_of_mass": [0.3, 0, 0], "angular_velocity": [0, 0, math.pi], "angular_damping": 0}
    game = play({"id": "it", "shape": SHAPES[shape], "scale": scale, "body": body}, physics=NO_GRAVITY)
    game.step(60)
    assert game.object("it").position == near((0.6 * scale, 0, 0), 0.005)
    assert game.object("it").up == near((0, -1, 0), 0.01)


@pytest.mark.parametrize(("lowered", "rest"), [(0, 90), (-0.8, 0)])
def test_a_low_centre_of_mass_is_harder_to_tip(play, lowered, rest):
    body = {"center_of_mass": [0, lowered, 0]}
    game = play(floor(), cube(position=(0, 1.13, 0), size=(1, 2, 1), rotation=[0, 0, 35], body=body))
    game.step(240)
    assert tilt(game.object("cube")) == near(rest, 2)


def test_a_locked_body_moves_only_in_its_plane(play):
    game = play(cube(position=(0, 0, 3), body={"lock_2d": True, "mass": 6, "angular_damping": 0}), physics=NO_GRAVITY)
    body = game.object("cube")
    for _ in range(60):
        body.add_force((6, 12, 18))
        body.add_torque((3, 2, 1))
        game.step()
    assert body.velocity == near((1, 2, 0))
    assert body.angular_velocity == near((0, 0, 1))
    assert (body.position[2], *body.rotation[:2]) == near((3, 0, 0), 1e-6)


def test_a_locked_body_can_be_placed_and_turned_anywhere(play):
    game = play(floor(), cube(size=(1, 1, 2), body={"lock_2d": True}))
    body = game.object("cube")
    game.step(5)
    body.reset_physics_state((3, 2, 1), (math.sqrt(0.5), 0, 0, math.sqrt(0.5)))
    game.step(90)
    assert body.position == near((3, 1, 1), 0.02)
    assert events(game, "cube") == ["enter", "exit", "enter"]


@needs_3d
def test_a_heavy_free_ball_cannot_push_a_locked_cube_off_its_plane(play):
    heavy = ball(position=(0, 0, -3), body={"mass": 1000, "velocity": [0, 0, 5]})
    game = play(heavy, cube(position=(0, 0, 0), body={"mass": 10, "lock_2d": True}), physics=NO_GRAVITY)
    for _ in range(90):
        game.step()
        assert game.object("cube").position[2] == near(0, 1e-3)
    assert game.object("ball").velocity[2] == near(0, 0.05)
    assert game.object("ball").position[2] < -0.95


@needs_3d
def test_a_free_body_pushes_a_locked_one_along_its_plane(play):
    free = ball(position=(-3, 0, 0), body={"mass": 10, "velocity": [4, 0, 0]})
    game = play(free, cube(position=(0, 0, 0), body={"mass": 30, "lock_2d": True}), physics=NO_GRAVITY)
    game.step(60)
    assert game.object("cube").velocity == near((1, 0, 0), 0.05)


@pytest.mark.parametrize("lock_2d", [False, True])
def test_a_body_with_locked_rotation_stands_on_its_edge(play, lock_2d):
    body = {"lock_rotation": True, "velocity": [2, 0, 0], **({"lock_2d": True} if lock_2d else {})}
    game = play(floor(), cube(position=(0, 1, 0), rotation=[0, 0, 30], body=body))
    for _ in range(90):
        game.object("cube").add_torque((100, 100, 1000))
        game.step()
    assert tilt(game.object("cube")) == near(30, 0.01)
    assert game.object("cube").position[1] == near(0.683, 0.01)


@pytest.mark.parametrize("body", [{}, {"lock_2d": True}], ids=["free", "locked"])
@pytest.mark.parametrize("masses", [[1000] * 10, [10, 1000]], ids=["ten", "heavy on light"])
def test_stacks_stand(play, masses, body):
    body = {**body, "allow_sleep": False}
    game = play(floor(), *(cube(f"c{n}", (0, n + 0.5, 0), body={**body, "mass": m}) for n, m in enumerate(masses)))
    game.step(600)
    for number in range(len(masses)):
        assert math.dist(game.object(f"c{number}").position, (0, number + 0.5, 0)) < 0.05
    assert events(game) == ["enter"] * len(masses)


@pytest.mark.parametrize("velocity", [(1, 0, 0), (0, 2, 0), (0, -2, 0), (0.03, 0, 0)])
def test_a_platform_carries_what_stands_on_it(play, velocity):
    rough = {"friction": 1}
    deck = block("deck", (0, -0.5, 0), (10, 1, 10), body={"motion": "kinematic", "velocity": velocity}, collider=rough)
    game = play(deck, cube(body={"velocity": velocity}, collider=rough))
    game.step(240)
    assert game.object("cube").position == near((4 * velocity[0], 4 * velocity[1] + 0.5, 0), 0.02)
    assert events(game, "cube") == ["enter"]


def test_a_kinematic_body_pushes_and_is_not_slowed(play):
    pusher = block("pusher", (-2, 0.5, 0), body={"motion": "kinematic", "velocity": [1, 0, 0]})
    game = play(floor(), pusher, cube())
    game.step(240)
    assert game.object("pusher").position == near((2, 0.5, 0))
    assert game.object("cube").position == near((3, 0.5, 0), 0.03)
    assert events(game, "pusher") == ["enter"]


@needs_3d
def test_a_turntable_takes_a_cube_round(play):
    table = {"type": "cylinder", "radius": 4, "half_height": 0.5}
    spin = {"motion": "kinematic", "angular_velocity": [0, math.pi / 8, 0]}
    rough = {"friction": 1}
    game = play(floor(shape=table, body=spin, collider=rough), cube(position=(2, 0.5, 0), collider=rough))
    game.step(240)
    assert game.object("cube").position == near((0, 0.5, -2), 0.1)


@pytest.mark.parametrize(("scale", "size"), [(0.1, 1), (0.01, 1), (0.1, 10), (0.01, 50)])
def test_scale_changes_nothing_that_users_see(play, scale, size):
    ground = block("floor", (0, -size / 2, 0), (100 * size, size, 100 * size))
    sliding = cube(position=(0, size / 2, 0), size=[size] * 3, body={"velocity": [5 * size, 0, 0]})
    dropped = ball(position=(-5 * size, 3 * size, 0), radius=size / 2)
    game = play(ground, sliding, dropped, physics={"scale": scale, "gravity": [0, -G * size, 0]})
    game.step(30)
    assert game.object("ball").velocity[1] == pytest.approx(-G * size / 2, rel=1e-3)
    game.step(330)
    assert game.object("cube").position[0] == pytest.approx(25 / (0.4 * G) * size, rel=0.03)
    assert game.object("ball").position[1] == pytest.approx(size / 2, rel=0.015)
    assert not game.object("ball").is_awake
    assert events(game) == ["enter", "enter"]


@pytest.mark.parametrize("scale", [1, 0.01])
@pytest.mark.parametrize("mass", [1e-6, 2, 1e13])
def test_a_force_acts_for_one_step_at_any_mass(play, scale, mass):
    game = play(cube(body={"mass": mass}), physics={**NO_GRAVITY, "scale": scale})
    game.object("cube").add_force((60 * mass, 0, 0))
    game.step(10)
    assert game.object("cube").velocity == near((1, 0, 0))
