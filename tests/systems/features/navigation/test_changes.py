"""Agents' meshes are baked a little in each step, and what is baked ahead changes no run."""

import math

import pytest

import maps
from jostle.systems.features.navigation.mesh import NavMesh
from jostle.systems.features.navigation.work import BUDGET
from levels import box_level, length, room, scattered_boxes, wall
from support import ENGINES_3D, NO_GRAVITY, block, floor, near
from walkers import hero, mesh

pytestmark = pytest.mark.parametrize("engine", ENGINES_3D[-1:])
DOOR = {"door": {"shape": {"type": "cube", "size": [0.2, 2, 3]}}}


@pytest.fixture
def run(monkeypatch):
    """Steps a game, and fails if a step bakes much more than its budget. Gives the tiles that it baked."""
    costs, tiles, bake = [], [], NavMesh._bake_shapes

    def counting(self, shapes, *square):
        baking = bake(self, shapes, *square)
        try:
            while True:
                costs.append(next(baking))
                yield costs[-1]
        except StopIteration as stop:
            tiles.extend([square] * bool(stop.value))
            return stop.value

    def run(game, steps, before_each=lambda step: None):
        tiles.clear()
        for step in range(steps):
            before_each(step)
            costs.clear()
            game.step()
            assert sum(costs) < 2 * BUDGET
        return list(tiles)

    monkeypatch.setattr(NavMesh, "_bake_shapes", counting)
    return run


def way_left(game):
    me = game.object("hero")
    return length([(me.position.x, 0, me.position.z), *me.agent_path])


def test_a_door_that_comes_goes_and_moves_is_baked_alone_and_taken_up_within_two_thirds_of_a_second(play, run):
    walls = [wall("left", 0, -15, 0, -1), wall("right", 0, 1, 0, 6)]
    clutter = [block(f"post{x},{z}", (x, 1, z)) for x in (-12, -6, 6, 12) for z in (-12, -6, 6, 12)]
    walker = hero((-3, 0, 0), agent={"destination": [3, 0, 0], "speed": 0.001})
    game = play(floor(30), *walls, *clutter, walker, prefabs=DOOR)
    assert not run(game, 5) and way_left(game) == near(6, 0.01)
    door, round_the_wall = game.spawn_prefab("door", (0, 1, 0)), 2 * math.hypot(2.8, 6.3) + 0.4
    for change, way in (
        (lambda: None, round_the_wall),
        (lambda: setattr(door, "enabled", False), 6),
        (lambda: setattr(door, "enabled", True), round_the_wall),
        (lambda: setattr(door, "position", (0, 1, 3)), 6),
        (lambda: setattr(door, "position", (0, 1, 0)), round_the_wall),
        (door.destroy, 6),
    ):
        change()
        assert 1 <= len(run(game, 40)) <= 4
        assert way_left(game) == pytest.approx(way, rel=0.04)


def test_an_agent_does_not_stop_while_open_ground_is_divided_and_joined_again(play, run):
    game = play(floor(400), hero((5, 0, 5), agent={"destination": [60, 0, 9], "speed": 6}), prefabs=DOOR)
    run(game, 10)
    start, door = game.object("hero").position, game.spawn_prefab("door", (30, 1, 25))
    assert run(game, 50)
    door.destroy()
    assert run(game, 50)
    assert math.dist(start, game.object("hero").position) == near(10, 0.01)


def test_set_tile_bakes_only_the_tiles_around_it(play, run, tmp_path):
    maps.write_map(tmp_path, maps.tile_layer("walls", " ".join(["#" * 40, "#.." * 13 + "#", "#" * 40])))
    walker = {"id": "hero", "position": [4.5, 1.5], "character": {"height": 0.6}, "agent": {"destination": [7.5, 1.5]}}
    game = play(maps.level(solid=["walls"]), walker, physics={"dimensions": 2, **NO_GRAVITY})
    run(game, 30)
    assert game.object("hero").agent_status == "unreachable"
    game.object("level").set_tile("walls", 6, 1, 0)
    assert 1 <= len(run(game, 80)) <= 2 and game.object("hero").agent_status == "arrived"


def test_a_collider_that_moves_in_every_step_holds_up_no_agent_and_find_path_sees_it_at_once(play, run):
    walker = hero((-9, 0, -9), agent={"destination": [9, 0, 9], "speed": 10})
    game = play(*box_level(scattered_boxes(2, 12, 7), 20), block("mover", (0, 1, 9), (0.2, 2, 1)), walker)
    mover = game.object("mover")
    assert run(game, 200, lambda step: setattr(mover, "position", (-step / 40, 1, 9)))
    assert game.object("hero").agent_status == "arrived"
    assert len(game.find_path((5, 0, 9.3), (9, 0, 9.3))) == 2
    mover.position = (7, 1, 9.3)
    assert len(game.find_path((5, 0, 9.3), (9, 0, 9.3))) > 2


def test_a_route_that_was_found_while_the_mesh_changed_is_found_again(play, run):
    game = play(floor(400), *room(0, 0, 2), *room(180, 0, 2, "far"), hero((5, 0, 0), agent={"speed": 0.001}))
    game.object("far0").enabled = False
    game.object("hero").set("agent", "destination", (180, 0, 0))
    run(game, 1)
    assert not game.object("hero").agent_path
    game.object("far0").enabled = True
    run(game, 90)
    assert math.dist(game.object("hero").agent_path[-1], (180, 0, 0)) > 2


def test_far_ground_is_baked_while_the_agent_sets_off_and_takes_as_long_when_it_was_baked_before(play, run, tmp_path):
    def height(x, z):
        return 2 * math.sin(x / 9) * math.cos(z / 9)

    goal = (140, height(140, 0), 0)
    terrain = mesh(tmp_path, height, 150, 5)
    game = play(terrain, hero((-140, 1, 0), agent={"destination": goal, "speed": 6}))

    def cross():
        me, places = game.object("hero"), []
        baked = run(game, 60, lambda step: places.append((me.position, me.agent_path[-1:], me.agent_status)))
        assert places[20][0].x > -139.5 and places[-1][1] == [near(goal, 0.2)]
        assert any(place.x > -139.9 and end[0].x < -100 for place, end, _ in places)
        assert {status for _, _, status in places} == {"moving"}
        return baked, places

    baked, places = cross()
    game = play(terrain, hero((-140, 1, 0), agent={"destination": goal, "speed": 6}))
    game.find_path((-140, 1, 0), goal)
    baked_later, places_later = cross()
    assert len(baked_later) < len(baked) / 2 and places_later == places


def test_a_large_mesh_is_taken_in_over_many_steps_and_has_edges_only_where_it_ends(play, tmp_path, monkeypatch):
    hill = mesh(tmp_path, lambda x, z: 0.5 + x / 10, 5, 0.1)
    walker = hero((-8, 0, 0), agent={"destination": [4, 0.9, 0], "speed": 0.001})
    game = play(floor(20), walker, prefabs={"hill": {"shape": hill["shape"]}})
    game.step(5)
    costs, bake = [], NavMesh.bake
    monkeypatch.setattr(NavMesh, "bake", lambda *args: (costs.append(cost) or cost for cost in bake(*args)))
    game.spawn_prefab("hill", (0, 0, 0))
    for _ in range(100):
        costs.clear()
        game.step()
        assert sum(costs) < 2 * BUDGET
    assert game.object("hero").agent_path == [near((4, 0.9, 0), 0.05)]
    # Its high end is a cliff, so the way up is round its side.
    assert length(game.find_path((7, 0, 0), (4, 0.9, 0))) > 15
