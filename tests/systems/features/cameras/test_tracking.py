"""The third-person and 2D cameras, avoidance, shaking, and converting between points and pixels."""

import math
import random

import pytest

import jostle
from jostle.systems.features.cameras.system import Cameras
from support import NO_GRAVITY, ball, block, checked, floor, lua, near, trigger

HERO = {"id": "hero", "position": [0, 1, 0]}
WINDOW = {"size": [800, 400]}


@pytest.fixture
def film():
    games = []

    def start(camera, *objects, hero=HERO, window=WINDOW, **eye):
        eye = {"id": "eye", "camera": {"target": "hero", **camera}, **eye}
        games.append(jostle.Game({"physics": NO_GRAVITY, "window": window, "objects": [hero, *objects, eye]}))
        games[-1].step()
        return games[-1]

    yield start
    for game in games:
        game.close()


def eye(game):
    return tuple(game.object("eye").position)


def test_third_person_starts_behind_its_target_and_turns_with_the_mouse_and_the_stick(film):
    game = film({"mode": "third_person", "distance": 4}, hero={**HERO, "rotation": [0, 90, 0]})
    level, rise = 4 * math.cos(math.radians(20)), 4 * math.sin(math.radians(20))
    assert game.input.captured
    assert eye(game) == near((level, 1 + rise, 0))
    game.input.feed_tables([{"look": [450, 100]}])
    game.step()
    assert eye(game) == near((0, 1, 4))
    game.input.press("pad_right_stick_left", 0.5)
    game.step(60)
    assert eye(game) == near((4, 1, 0))
    assert game.to_screen((0, 1, 0)) == near((400, 200, 4))


def test_third_person_does_not_turn_with_the_player_that_carries_it():
    hero = {**HERO, "children": [{"id": "eye", "camera": {"mode": "third_person"}}]}
    with jostle.Game({"objects": [hero]}) as game:
        game.step()
        before = game.mouse_ray()
        game.object("hero").rotation = (0, 70, 0)
        game.step(2)
        assert game.mouse_ray() == (near(before[0]), near(before[1]))


def test_a_script_turns_a_third_person_camera_by_its_object(film):
    game = film({"mode": "third_person", "offset": [1, 0, 0]})
    game.object("eye").rotation = (0, 180, 0)
    game.step()
    assert eye(game) == near((-1, 1, -6))


@pytest.mark.parametrize(
    ("avoid", "blocked"), [(None, False), ("all", True), (["walls"], True), (["default"], False), ([], False)]
)
def test_a_camera_stays_in_front_of_the_layers_that_it_avoids(film, avoid, blocked):
    wall = block("wall", (0, 1, 3.5), (10, 10, 1), collider={"layer": "walls"})
    hero = {**HERO, "character": {}, "children": [block("pack", (0, 0, 1), (0.5, 0.5, 0.5))]}
    game = film({"mode": "follow", "offset": [0, 0, 6], "avoid": avoid}, wall, trigger("mist", (0, 1, 2)), hero=hero)
    assert eye(game) == near((0, 1, 3 - 0.24 if blocked else 6))
    assert not game.report()["warnings"]


def test_a_camera_eases_back_out(film):
    game = film({"mode": "follow", "offset": [0, 0, 6], "avoid": "all"}, block("wall", (0, 1, 3.5), (10, 10, 1)))
    game.object("wall").destroy()
    game.step(18)
    assert eye(game)[2] == near(6 - 3.24 / math.e)


@pytest.mark.parametrize("gap", [0.35, 1, 2.5])
def test_a_third_person_camera_rises_up_a_wall_and_stays_out_of_its_target(film, gap):
    wall, level = block("wall", (0, 1, gap + 0.5), (20, 20, 1)), gap - 0.24
    game = film({"mode": "third_person"}, wall)
    assert eye(game) == near((0, 1 + math.sqrt(9 - level**2), level))
    assert game.to_screen((0, 1, 0)) == near((400, 200, 3))
    game.object("wall").destroy()
    game.step(300)
    assert eye(game) == near((0, 1 + 6 * math.sin(math.radians(20)), 6 * math.cos(math.radians(20))))

    aiming = film({"mode": "third_person", "offset": [0.5, 0, 0]}, wall)
    assert aiming.object("eye").forward.y == near(-math.sin(math.radians(20)))
    roofed = film({"mode": "third_person"}, wall, block("roof", (0, 2.8, 0), (20, 1, 20)))
    assert 1.8 < eye(roofed)[1] < 2.3


def test_nothing_ever_comes_between_a_third_person_camera_and_its_target(film):
    chance = random.Random(3)
    cells = [(x, z) for x in range(-6, 7, 3) for z in (-4, -2, 2, 4)]
    walls = [block(f"w{x}{z}", (x, 1, z), (chance.uniform(0.05, 2.5), 6, chance.uniform(0.05, 1))) for x, z in cells]
    game, nearest = film({"mode": "third_person"}, floor(), *walls), 6
    for step in range(300):
        game.object("hero").position = place = (6 * math.sin(step / 20), 0.1, math.cos(step / 7))
        game.input.feed_tables([{"look": [chance.uniform(-50, 150), chance.uniform(-80, 80)]}])
        game.step()
        assert game.cast_ray(place, eye(game)) is None
        nearest = min(nearest, math.dist(place, eye(game)))
    assert nearest < 1


def test_a_misspelt_layer_and_a_field_of_another_mode_get_warnings(film):
    game = film({"mode": "third_person", "avoid": ["defualt"], "dead_zone": 2})
    said = " ".join(game.report()["warnings"])
    assert '"defualt" is not a layer. Did you mean "default"?' in said
    assert 'camera.dead_zone, which a "third_person" camera does not use. Set mode = "follow_2d"' in said


@pytest.mark.parametrize(
    ("camera", "words"),
    [
        ({"target": "eye"}, "targets itself"),
        ({"target": "gun", "mode": "follow"}, "targets its own child"),
        ({"mode": "orbit", "chase": True}, 'Set mode = "follow"'),
    ],
)
def test_a_camera_setting_that_can_do_nothing_warns(camera, words):
    with jostle.Game({"objects": [{"id": "eye", "camera": camera, "children": [{"id": "gun"}]}]}) as game:
        game.step()
        assert words in str(game.journal.warnings)


def test_follow_2d_waits_for_its_target_to_leave_the_dead_zone(film):
    game = film({"mode": "follow_2d", "dead_zone": [4, 2], "smoothing": 0, "offset": [0, 2, 0]})
    for place, centre in [((1.9, 0.1), (0, 3)), ((5, 4), (3, 5)), ((2, 3), (3, 5)), ((0, 1), (2, 4))]:
        game.object("hero").position = (*place, 0)
        game.step()
        assert eye(game)[:2] == near(centre)


@pytest.mark.parametrize("bounds", [[[30, 9], [0, 0]], "room"])
def test_follow_2d_never_shows_past_its_bounds(film, bounds):
    game = film(
        {"mode": "follow_2d", "bounds": bounds, "orthographic_size": 3}, trigger("room", (15, 4.5, 0), (30, 9, 1))
    )
    assert game.to_world((0, 0)) == near((0, 0, 0))
    game.object("hero").position = (100, 100, 0)
    game.step(200)
    assert game.to_world((800, 400)) == near((30, 9, 0))
    game.object("eye").set("camera", "orthographic_size", 6)
    game.step()
    assert eye(game)[:2] == near((18, 4.5))


def test_follow_2d_shows_a_sprites_pixel_as_one_pixel(film):
    game = film({"mode": "follow_2d"}, window={**WINDOW, "pixels_per_unit": 16})
    assert game.to_screen((1, 3, 0))[:2] == near((416, 232))
    game = film({"mode": "follow_2d"}, window={**WINDOW, "pixels_per_unit": 16, "resolution": [320, 180]})
    assert game.to_screen((1, 3, 0))[:2] == near((176, 122))


@pytest.mark.parametrize("mode", ["follow_2d", "third_person"])
def test_a_camera_jumps_with_a_target_that_respawns_out_of_view(film, mode):
    game = film({"mode": mode}, hero={**HERO, "character": {}})
    game.object("hero").reset_physics_state((80, 1, 0))
    game.step()
    assert game.simulation.app[Cameras].view(0.1).position[0] == near(80)


@pytest.mark.parametrize("camera", [{"mode": "third_person"}, {"mode": "follow_2d"}])
def test_to_world_undoes_to_screen(film, camera):
    source = """function update()
      for _ = 1, 20 do
        local point = vmath.vector3(math.random() * 4, math.random() * 4, -math.random())
        assert(vmath.length(game.toWorld(game.toScreen(point)) - point) < 1e-6)
      end
      local pixel = game.toScreen(vmath.vector3(2, 0, 0))
      assert(vmath.length(game.toWorld({pixel.x, pixel.y}) - vmath.vector3(2, 0, 0)) < 1e-6)
      assert(game.toScreen(2, 0, 0) == pixel and game.toWorld(pixel.x, pixel.y) == game.toWorld({pixel.x, pixel.y}))
      assert(game.toScreen(vmath.vector3(0, 0, 100)) == nil)
      print("checked")
    end"""
    assert film(camera, script=checked(source)).report()["log"] == ["checked"]


def test_a_shake_moves_the_view_within_its_strength_and_dies_away(film):
    script = "function init() if gameObject.hasTag('shaky') then game.shakeCamera(0.5, 1) end print(math.random()) end"
    still, game = (film({"mode": "follow_2d"}, script=lua(script), tags=tags) for tags in ([], ["shaky"]))
    shifts = []
    for _ in range(61):
        x, y, _ = game.to_world((400, 200))
        shifts.append(max(abs(x), abs(y - 1)))
        assert eye(game) == eye(still)
        game.step()
    assert 0.25 < max(shifts) <= 0.5
    assert 0 < max(shifts[45:]) <= 0.125
    assert shifts[-1] == 0
    assert game.report()["log"] == still.report()["log"]


@pytest.mark.parametrize("mode", ["follow", "third_person", "follow_2d"])
def test_a_camera_is_warned_of_only_with_neither_a_target_nor_a_parent(mode):
    objects = [{"id": "lost", "camera": {"mode": mode}}, {"character": {}, "children": [{"camera": {"mode": mode}}]}]
    with jostle.Game({"objects": objects}) as game:
        (warning,) = game.report()["warnings"]
    assert f'"lost" has a {mode} camera with nothing to follow' in warning


@pytest.mark.parametrize("parent", [{}, {"parent": "hero"}])
@pytest.mark.parametrize(
    "turn",
    [
        {"rotation": [0, 90, 0]},
        {"script": lua("function init() gameObject.setEuler(0, 90, 0) end")},
        {"script": lua("function update() if game.getStep() == 2 then gameObject.setEuler(0, 90, 0) end end")},
    ],
)
def test_a_third_person_camera_looks_the_way_that_its_object_is_turned(film, turn, parent):
    game = film({"mode": "third_person"}, **turn, **parent)
    game.step(2)
    assert tuple(game.object("eye").world_position) == near((6, 1, 0))


@pytest.mark.parametrize("look", [[450, 100], [0, 100]])
def test_mouse_look_keeps_its_direction_when_its_mode_or_its_target_changes(film, look):
    game = film({"mode": "third_person", "offset": [0, 0.5, 0]}, {"id": "friend", "position": [3, 0, 2]})
    game.input.feed_tables([{"look": look}])
    game.step()
    direction = game.mouse_ray()[1]
    for field, value in (("mode", "first_person"), ("mode", "third_person"), ("target", "friend")):
        game.object("eye").set("camera", field, value)
        game.step(2)
        assert game.mouse_ray()[1] == near(direction)


def test_a_misspelt_target_that_a_script_sets_gets_a_warning(film):
    game = film({"mode": "third_person"}, script=lua('gameObject.set("camera", "target", "heroo")'))
    assert game.report()["warnings"] == ['"eye": camera.target: no object has the id "heroo". Did you mean "hero"?']


def test_third_person_keeps_a_fast_falling_target_in_the_picture(film):
    game = film({"mode": "third_person"}, hero={**ball("hero"), "body": {"velocity": [0, -80, 0]}})
    game.step(60)
    assert 100 < game.to_screen(game.object("hero").position).y < 200
