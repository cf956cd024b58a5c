"""Sleep is invisible, but for speed."""

import math

import pytest

from support import NO_GRAVITY, G, ball, block, cube, events, floor, near, needs_3d


@pytest.fixture(params=[{}, {"lock_2d": True}], ids=["free", "locked"])
def asleep(request, play):
    """Starts a game in which "cube" has gone to sleep on "shelf"."""

    def start(*others, shelf=None):
        game = play(block("shelf", (0, -0.5, 0), (40, 1, 4), **(shelf or {})), cube(body=request.param), *others)
        game.step(200)
        assert not game.object("cube").is_awake
        return game

    return start


@pytest.mark.parametrize("change", ["destroy", "move", "disable", "filter"])
def test_a_sleeper_falls_when_its_shelf_goes(asleep, change):
    game = asleep()
    shelf = game.object("shelf")
    if change == "destroy":
        shelf.destroy()
        game.step()
    elif change == "move":
        shelf.position = (0, -50, 0)
    elif change == "disable":
        shelf.enabled = False
    else:
        shelf.set("collider", "collides_with", [])
    game.step(30)
    assert 0.5 - game.object("cube").position[1] == pytest.approx(1.23, rel=0.05)
    assert events(game, "cube") == ["enter", "exit"]


def test_sleep_is_still_and_causes_no_event(asleep):
    game = asleep()
    assert game.object("cube").velocity == (0, 0, 0)
    game.object("cube").add_impulse((500, 0, 0))
    game.step(300)
    assert game.object("cube").position[0] == pytest.approx(0.25 / (0.4 * G), rel=0.15)
    assert events(game, "cube") == ["enter"]


def test_a_sleeper_answers_a_force(asleep):
    game = asleep()
    for _ in range(30):
        game.object("cube").add_force((0, 2000 * G, 0))
        game.step()
    assert game.object("cube").velocity[1] == pytest.approx(G / 2, rel=0.04)


def test_a_sleeper_follows_a_change_of_gravity(asleep):
    game = asleep()
    game.physics.gravity = (0, G, 0)
    game.step(30)
    assert game.object("cube").velocity[1] == pytest.approx(G / 2, rel=0.04)


@pytest.mark.parametrize("bystanders", [0, 30])
def test_a_blow_reaches_through_a_row_of_sleepers(asleep, bystanders):
    others = [cube(f"far{n}", (-18 + n % 10 * 1.5, 0.5 + n // 10, 0)) for n in range(bystanders)]
    game = asleep(cube("next", (1, 0.5, 0)), cube("hammer", (-2, 0.5, 0)), *others, shelf={"collider": {"friction": 0}})
    game.object("hammer").velocity = (3, 0, 0)
    game.step(60)
    assert sum(game.object(id).velocity[0] for id in ("hammer", "cube", "next")) == near(3, 0.05)
    assert game.object("next").position[0] > 1.5


def test_a_stack_falls_when_its_lowest_cube_goes(asleep):
    game = asleep(cube("middle", (0, 1.5, 0)), cube("top", (0, 2.5, 0)))
    game.object("cube").destroy()
    game.step(90)
    assert game.object("top").position[1] == near(1.5, 0.01)


def test_a_lift_raises_a_sleeper(asleep):
    game = asleep(shelf={"body": {"motion": "kinematic"}})
    game.object("shelf").velocity = (0, 1, 0)
    game.step(60)
    assert game.object("cube").position[1] == near(1.5, 0.02)


@pytest.mark.parametrize("motion", [{"velocity": [0.03, 0, 0]}, {"angular_velocity": [0, 0, 0.05]}])
def test_a_slow_drift_goes_on(play, motion):
    game = play(ball(body={**motion, "angular_damping": 0}), physics=NO_GRAVITY)
    game.step(600)
    body = game.object("ball")
    assert body.velocity[0] + body.angular_velocity[2] == near(0.03 if "velocity" in motion else 0.05, 1e-4)


def test_a_body_does_not_hang_at_the_top_of_its_flight(play):
    game = play(ball(position=(0, 0, 0), body={"velocity": [0, 4, 0]}), physics={"gravity": [0, -8, 0], "rate": 64})
    game.step(64)
    assert game.object("ball").velocity[1] == near(-4)


def test_sleep_can_be_forbidden(play):
    game = play(floor(), cube(body={"allow_sleep": False}))
    game.object("cube").add_impulse((1, 0, 0))
    game.step(300)
    assert game.object("cube").is_awake


@needs_3d
@pytest.mark.parametrize(
    ("drop", "radius", "half_height", "tilt"),
    [(1, 0.5, 0.5, 0), (0.5, 0.5, 0.1, 0), (0.5, 0.3, 1, 0), (0.3, 0.5, 0.5, 5)],
)
def test_a_cylinder_that_lands_on_its_end_soon_sleeps(play, drop, radius, half_height, tilt):
    shape = {"type": "cylinder", "radius": radius, "half_height": half_height}
    game = play(floor(), cube(position=(0.3, half_height + drop, 0.2), rotation=[tilt, 0, 0], shape=shape))
    game.step(120)
    assert not game.object("cube").is_awake
    righting = half_height * math.sin(math.radians(tilt))
    assert game.object("cube").position == near((0.3, half_height, 0.2), 0.03 + righting)


@pytest.mark.parametrize(("drop", "half_height"), [(1, 0.5), (0.5, 0.1), (0.5, 1)])
def test_a_cylinder_that_lands_on_a_mesh_sleeps_within_ten_seconds(play, tmp_path, drop, half_height):
    (tmp_path / "ground.obj").write_text("v -9 0 -9\nv -9 0 9\nv 9 0 9\nv 9 0 -9\nf 1 2 3\nf 1 3 4\n")
    shape = {"type": "cylinder", "half_height": half_height}
    game = play(
        {"shape": {"type": "mesh", "file": "ground.obj"}}, cube(position=(3, half_height + drop, 0), shape=shape)
    )
    game.step(600)
    assert (game.object("cube").is_awake, game.object("cube").position) == (False, near((3, half_height, 0), 0.03))
