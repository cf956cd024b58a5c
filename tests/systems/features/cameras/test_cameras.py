"""Cameras and picking rays, which need no window."""

import math
import random

import pytest

import jostle
from jostle.systems.base import vectors
from jostle.systems.features.cameras.system import Cameras
from jostle.systems.features.input.state import InputEvent
from support import NO_GRAVITY, ball, block, cube, floor, near


@pytest.fixture
def start():
    games = []

    def start(*objects):
        games.append(jostle.Game({"physics": NO_GRAVITY, "window": {"size": [800, 400]}, "objects": list(objects)}))
        return games[-1]

    yield start
    for game in games:
        game.close()


def send(game, *events):
    for event in events:
        game.input.feed(InputEvent(**event))
        game.step()


def view(game):
    return game.simulation.app[Cameras].view()


def ray_at(game, x, y):
    send(game, {"mouse": (x, y)})
    return game.mouse_ray()


def in_view(game, point):
    pixel = view(game).pixel_of(point, (800, 400))
    return pixel is not None and 0 <= pixel[0] <= 800 and 0 <= pixel[1] <= 400


def test_a_ray_goes_through_the_pointer(start):
    game = start({"position": [1, 2, 3], "rotation": [0, 90, 0], "camera": {"fov": 90}})
    assert ray_at(game, 400, 200) == (near((1, 2, 3)), near((-1, 0, 0)))
    assert ray_at(game, 800, 400)[1] == near(vectors.unit((-1, 1, -2)))


def test_orthographic_rays_are_parallel(start):
    game = start({"position": [0, 0, 10], "camera": {"orthographic_size": 5}})
    assert ray_at(game, 0, 400) == (near((-10, 5, 10)), near((0, 0, -1)))


@pytest.mark.parametrize("lens", [{}, {"orthographic_size": 3}])
@pytest.mark.parametrize("mode", ["fixed", "orbit", "follow"])
def test_what_a_ray_meets_is_drawn_under_the_pointer(start, mode, lens):
    chance = random.Random(1)
    game = start(block("it", (1, 2, 3)), {"position": [9, 5, -4], "camera": {"mode": mode, "target": "it", **lens}})
    assert view(game).position == near((9, 5, -4))
    assert view(game).pixel_of((1, 2, 3), (800, 400)) == near((400, 200))
    for _ in range(10):
        pixel = (chance.uniform(0, 800), chance.uniform(0, 400))
        point = vectors.add_scaled(*ray_at(game, *pixel), chance.uniform(1, 50))
        assert view(game).pixel_of(point, (800, 400)) == near(pixel)


def test_the_right_button_orbits_the_wheel_zooms_and_the_middle_one_pans(start):
    game = start(block("it"), {"id": "eye", "camera": {"mode": "orbit", "target": "it", "offset": [0, 0, 10]}})
    send(game, {"mouse": (0, 0)}, {"press": "mouse_left"}, {"mouse": (100, 0)}, {"release": "mouse_left"})
    assert view(game).position == near((0, 0, 10))
    send(game, {"press": "mouse_right"}, {"mouse": (550, 0)}, {"release": "mouse_right"}, {"scroll": 2})
    assert game.object("eye").position == view(game).position == near((-10 * 0.88**2, 0, 0))
    send(game, {"press": "mouse_middle"}, {"mouse": (600, 30)})
    assert view(game).pixel_of((0, 0, 0), (800, 400)) == near((450, 230))


def test_a_follower_lags_by_its_smoothing(start):
    camera = {"mode": "follow", "target": "ball", "offset": [0, 2, 6], "smoothing": 0.5}
    game = start(
        ball(position=(0, 0, 0), body={"velocity": [4, 0, 0], "angular_velocity": [0, 3, 0]}), {"camera": camera}
    )
    game.step(300)
    assert view(game).position == near((20 - 4 * 0.5, 2, 6), 0.05)
    game.object("ball").destroy()
    game.step(2)
    resting = view(game)
    game.step(10)
    assert view(game) == resting


def test_a_chase_camera_turns_with_its_target(start):
    camera = {"mode": "follow", "target": "cube", "offset": [0, 0, 6], "chase": True, "smoothing": 0}
    game = start(cube(position=(0, 0, 0)), {"camera": camera})
    game.object("cube").set("transform", "rotation", (0, 90, 0))
    game.step()
    assert view(game).position == near((6, 0, 0))


def test_first_person_looks_from_the_eyes_and_turns_its_object(start):
    game = start(
        {"id": "hero", "character": {"height": 2}}, {"id": "eye", "camera": {"mode": "first_person", "target": "hero"}}
    )
    send(game, {}, {"look": (450, 150)})
    assert game.input.captured
    forward = (math.cos(math.radians(30)), 0.5, 0)
    assert game.mouse_ray() == (near((0, 0.8, 0)), near(forward))
    assert vectors.rotate(game.object("eye").rotation, (0, 0, -1)) == near(forward)
    send(game, {"look": (0, 9000)})
    assert view(game).forward[1] == near(math.sin(math.radians(89)))
    game.object("eye").set("transform", "rotation", (0, 180, 0))
    game.step()
    assert view(game).forward == near((0, 0, 1))


def test_a_first_person_camera_on_the_player_turns_it_and_keeps_it_upright(start):
    game = start({"id": "hero", "position": [1, 2, 3], "character": {}, "camera": {"mode": "first_person"}})
    send(game, {}, {"look": (450, 150)}, {}, {})
    assert game.object("hero").position == near((1, 2, 3))
    assert vectors.rotate(game.object("hero").rotation, (0, 0, -1)) == near((1, 0, 0))
    assert view(game).forward[1] == near(0.5)


@pytest.mark.parametrize("mode", ["follow", "orbit", "first_person"])
def test_a_camera_that_carries_its_own_target_does_not_run_away(start, mode):
    game = start({"camera": {"mode": mode, "target": "it", "offset": [0, 1, 5]}, "children": [block("it")]})
    game.step(30)
    assert view(game).position == near((0, 1, 5))


def test_the_newest_active_camera_is_used_and_a_change_is_a_cut(start):
    game = start(*({"id": f"eye{x}", "position": [x, 0, 0], "camera": {}} for x in (1, 2)))
    game.step()
    assert view(game).position[0] == 2
    game.object("eye2").set("camera", "active", False)
    game.step()
    assert game.simulation.app[Cameras].view(0.0).position[0] == 1


def test_the_automatic_camera_ignores_a_vast_floor_and_keeps_up_with_what_crosses_it(start):
    runner, faller = (
        ball("runner", body={"velocity": [8, 0, 0]}),
        ball("faller", (0, -2, 0), body={"velocity": [0, -50, 0]}),
    )
    game = start(floor(1000), runner, faller)
    assert view(game).focus < 20
    game.step(240)
    game.object("runner").set("body", "velocity", (0, 0, 0))
    game.step(120)
    assert in_view(game, (32, 0.5, 0)) and in_view(game, (0, 0.5, 0))
    assert view(game).focus < 70


def test_the_automatic_camera_faces_a_flat_game(start):
    game = start(floor(10), ball(body={"lock_2d": True}))
    assert view(game).forward == near((0, 0, -1), 0.15)


def test_the_automatic_camera_eases_alike_whether_it_coasts_or_is_moved_in_every_step(start):
    """Any input makes it move, and a release of a key that is up steers nothing."""
    coasting, moved = (start(floor(40), ball(body={"velocity": [9, 0, 0]}, position=(0, 2, 0))) for _ in range(2))
    first = coasting.simulation.app[Cameras].view()
    for step in range(1, 90):
        moved.input.release("a")
        for game in (coasting, moved):
            if step == 70:
                game.input.feed(InputEvent(scroll=1))
            game.step()
        for fraction in (0.3, 1) if step % 7 == 0 else ():
            views = [game.simulation.app[Cameras].view(fraction) for game in (coasting, moved)]
            assert views[0].position == near(views[1].position, 1e-9)
    assert math.dist(first.position, views[0].position) > 1
