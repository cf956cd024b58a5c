"""Characters among 2D shapes: the planar forms of what other tests try along Z."""

import math

from support import near
from walkers import FEET, steer, track

PLANE = {"dimensions": 2}


def walker(x=0, feet=0):
    return {"id": "hero", "position": [x, feet + FEET], "character": {}}


def land(*profile, **keys):
    outline = [*profile, (profile[-1][0], -9), (profile[0][0], -9)]
    return {"id": "land", "shape": {"type": "polygon", "vertices": [list(point) for point in outline]}, **keys}


def test_it_follows_hills_that_are_one_polygon(play):
    game = play(land(*((x / 4, math.sin(x / 8)) for x in range(-8, 90))), walker(), physics=PLANE)
    game.step(20)
    for speed in (5, -5):
        assert all(steer(game, (speed, 0), 200))
        x, y, _ = game.object("hero").position
        assert (x, y - FEET) == near((50 / 3 * (speed > 0), math.sin(x / 2)), 0.05)


def test_it_climbs_stairs_and_stops_at_a_wall_of_one_polygon(play):
    stairs = [(x, 0.3 * (x + up)) for x in range(1, 5) for up in (-1, 0)]
    game = play(land((-5, 0), *stairs, (7, 1.2), (7, 3), (9, 3)), walker(), physics=PLANE)
    game.step(2)
    assert all(steer(game, (4, 0), 130))
    assert game.object("hero").position == near((6.7, 1.2 + FEET, 0), 0.005)


def test_it_can_jump_out_of_a_steep_gully(play):
    game = play(land((-5, 2), (-1, 2), (0, -1), (1, 2), (5, 2)), walker(feet=1), physics=PLANE)
    game.step(60)
    hero = game.object("hero")
    bottom = hero.position.y
    assert hero.is_grounded
    hero.character_velocity = (0, 5)
    assert max(place.y for place in track(game, 40)) - bottom == near(25 / 19.62, 0.01)


def test_it_walks_relative_to_a_platform_and_a_belt(play):
    moving = {"body": {"motion": "kinematic", "velocity": [2, 1]}, "conveyor": {"velocity": [-0.5, 0]}}
    game = play(land((-9, 0), (9, 0), **moving), walker(), physics=PLANE)
    game.step(5)
    start = game.object("hero").position
    assert all(steer(game, (1, 0), 60))
    assert game.object("hero").position - start == near((2.5, 1, 0), 0.01)


def test_a_current_carries_a_swimmer(play):
    game = play({"water": {"size": [60, 10], "current": [2, 0]}}, walker(-20, 3), physics=PLANE)
    game.step(300)
    path = track(game, 61)
    assert (game.object("hero").is_swimming, path[-1].x - path[0].x) == (True, near(2, 0.1))


def test_it_pushes_a_concave_body_along(play):
    corner = {"type": "polygon", "vertices": [[0, 0], [2, 0], [2, 0.3], [0.3, 0.3], [0.3, 1.2], [0, 1.2]]}
    crate = {"id": "crate", "position": [1, 0], "shape": corner, "body": {"mass": 30}}
    game = play(land((-9, 0), (19, 0)), crate, walker(), physics=PLANE)
    steer(game, (2, 0), 120)
    assert game.object("crate").position.x == near(game.object("hero").position.x + 0.3, 0.06)
    assert game.object("crate").position.x > 3.5


def test_look_at_turns_it_in_the_plane(play):
    aim = {"source": "function update() gameObject.lookAt({-3, 4}) end"}
    eye = {"id": "eye", "position": [0, 0, 4], "camera": {}, "script": aim}
    hero = {"id": "hero", "character": {"height": 0.6}, "script": aim}
    game = play(hero, eye, physics={**PLANE, "gravity": [0, 0]})
    game.step(3)
    assert game.object("hero").right == near((-0.6, 0.8, 0)) and game.object("hero").forward == near((0, 0, -1))
    assert game.object("eye").forward == near([part / math.sqrt(41) for part in (-3, 4, -4)])


def test_seen_from_above_it_is_not_drawn_into_a_doorway(play):
    def wall(x, y):
        return {"position": [x, y], "shape": {"type": "rectangle", "size": [10, 1]}}

    hero = {"id": "hero", "position": [-2, 0], "character": {"radius": 0.3, "height": 0.6}}
    game = play(wall(-5, -0.8), wall(5, -1.1), wall(11, -0.8), hero, physics={"dimensions": 2, "gravity": [0, 0]})
    game.object("hero").character_velocity = (5, 0, 0)
    for _ in range(120):
        game.step()
        assert abs(game.object("hero").position.y) < 0.01
    assert game.object("hero").position.x == near(8, 0.01)
