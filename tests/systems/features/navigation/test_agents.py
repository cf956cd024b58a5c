"""Agents, on every engine. pymunk takes only flat games, so its tests are seen from above or from the side."""

import math
import os
import random

import pytest

import maps
from jostle.components import Agent
from jostle.systems.features.navigation.meshes import Bakes
from levels import random_level, room, wall
from support import ENGINES_3D, NO_GRAVITY, ball, block, cube, floor, lua, near, needs_3d, trigger
from walkers import hero

one_engine = pytest.mark.parametrize("engine", ENGINES_3D[-1:])
"""Characters are the same on each, so the longer tests take one."""
COUNTING = lua("function onArrive() game.state.arrivals = (game.state.arrivals or 0) + 1 end")


def agent(feet, id="agent", script=COUNTING, **fields):
    return hero(feet, id, agent=fields, script=script)


def run_until(game, status, *ids, seconds=15):
    """Gives the seconds that it took."""
    for step in range(seconds * 60):
        game.step()
        if all(game.object(id).agent_status == status for id in ids or ["agent"]):
            return step / 60
    raise AssertionError([(id, game.object(id).agent_status, game.object(id).position) for id in ids or ["agent"]])


def apart(game, a, b):
    (ax, _, az), (bx, _, bz) = (game.object(each).world_position if isinstance(each, str) else each for each in (a, b))
    return math.hypot(ax - bx, az - bz)


@needs_3d
def test_it_goes_round_a_wall_at_its_speed_faces_its_way_and_arrives_once(play):
    game = play(
        floor(20), wall("wall", 0, -3, 0, 3), agent((-3, 0, 1), destination=[3, 0, 1], speed=4, stop_distance=1)
    )
    game.step(30)
    me = game.object("agent")
    assert me.forward == near([part / 4 for part in me.character_velocity], 0.01)
    way = 2 * math.hypot(2.8, 2.3) + 0.4 - 1
    assert 0.5 + run_until(game, "arrived") == pytest.approx(way / 4, rel=0.06)
    game.step(30)
    assert apart(game, "agent", (3, 0, 1)) == near(0.97, 0.04) and me.character_velocity == (0, 0, 0)
    assert game.state["arrivals"] == 1


@needs_3d
def test_it_chases_a_moving_character_until_they_touch_and_again_when_that_leaves(play):
    game = play(floor(40), wall("wall", 0, -3, 0, 3), agent((-3, 0, 0), target="hero", speed=5), hero((3, 0, 0)))
    prey = game.object("hero")
    prey.character_velocity = (1, 0, 2)
    run_until(game, "arrived")
    assert apart(game, "agent", "hero") < 0.8
    prey.character_velocity, prey.position = (0, 0, 0), (-5, 0.9, -4)
    game.step()
    run_until(game, "arrived")
    assert apart(game, "agent", "hero") < 0.8 and game.state["arrivals"] == 2
    prey.destroy()
    game.step(2)
    assert game.object("agent").agent_status == "idle" and not game.journal.warnings


@one_engine
def test_it_comes_as_near_as_it_can_to_what_is_walled_in_and_goes_in_when_a_wall_is_gone(play):
    game = play(floor(20), *room(0, 0, 2), agent((-7, 0, 5), destination=[1, 0, 0], speed=6))
    run_until(game, "unreachable")
    assert game.object("agent").position == near((2.45, 0.9, 0), 0.15) and "arrivals" not in game.state
    game.object("room0").destroy()
    run_until(game, "arrived")


@one_engine
def test_a_ring_of_agents_swaps_sides_without_touching(play):
    places = [(4 * math.cos(n * math.tau / 8), 0, 4 * math.sin(n * math.tau / 8)) for n in range(8)]
    ring = [agent(place, f"a{n}", destination=[-part for part in place]) for n, place in enumerate(places)]
    game = play(floor(20), *ring)
    assert run_until(game, "arrived", *(each["id"] for each in ring)) < 7
    assert not [contact for contact in game.report()["contacts"] if "floor" not in (contact["a"], contact["b"])]


@one_engine
def test_two_groups_pass_through_one_door_from_opposite_sides(play):
    door = [wall(f"wall{side}", 0, side * 0.4, 0, side * 8, thickness=1) for side in (-1, 1)]
    walkers = [
        agent((side * 3, 0, z), f"a{side}{z}", destination=[-side * 5, 0, 2 * z])
        for side in (-1, 1)
        for z in (-1, 0, 1)
    ]
    run_until(play(floor(16), *door, *walkers), "arrived", *(each["id"] for each in walkers))


@one_engine
def test_a_crowd_gathers_at_its_target_and_comes_to_rest(play):
    crowd = [agent((n % 4 - 8, 0, n // 4), f"a{n}", target="hero") for n in range(16)]
    game = play(floor(30), hero(), *crowd)
    game.step(420)
    statuses = [game.object(each["id"]).agent_status for each in crowd]
    # They come from one side, and half a ring round the hero holds three.
    assert set(statuses) == {"arrived", "blocked"} and statuses.count("arrived") >= 3
    assert max(apart(game, each["id"], "hero") for each in crowd) < 3.2


@one_engine
def test_it_gets_round_a_crate_that_it_cannot_push_and_an_agent_that_stands_in_a_door(play):
    door = [wall(f"wall{side}", 3, side * 0.45, 3, side * 8) for side in (-1, 1)]
    crate = cube("crate", (0, 0.5, 0), (1, 1, 1.5), body={"mass": 5000})
    game = play(
        floor(16),
        *door,
        crate,
        agent((3, 0, 0), "guard", destination=[3, 0, 0]),
        agent((-3, 0, 0), destination=[6, 0, 0]),
    )
    run_until(game, "arrived", "agent", "guard")


@pytest.mark.parametrize("seed", range(int(os.environ.get("JOSTLE_FUZZ", "1"))))
@one_engine
def test_agents_never_stick_on_random_levels(play, seed):
    rng = random.Random(seed)
    game = play(*random_level(rng), prefabs={"agent": {"character": {}, "agent": {"speed": 6}}}, all_contacts=False)
    ids = []
    for number in range(8):
        ends = [(rng.uniform(-11, 11), 0, rng.uniform(-11, 11)) for _ in range(2)]
        ends[number % 2] = (number - 1.5, 3, 0) if number < 4 else ends[number % 2]
        if path := game.find_path(*ends):
            walker = game.spawn_prefab("agent", (path[0].x, path[0].y + 1.1, path[0].z))
            walker.set("agent", "destination", path[-1])
            ids.append(walker.id)
    run_until(game, "arrived", *ids)


def test_seen_from_above_a_default_character_is_told_why_a_door_is_too_narrow(play):
    walls = [block(f"wall{y}", (3, y, 0), (1, 9, 1)) for y in (-5, 5)]
    walls += [block(f"end{y}", (0, y, 0), (7, 1, 1)) for y in (-3, 3)]
    walker = {"id": "agent", "character": {}, "agent": {"destination": [6, 0]}}
    game = play(*walls, block("back", (-3, 0, 0), (1, 7, 1)), walker, physics={"dimensions": 2, **NO_GRAVITY})
    run_until(game, "unreachable")
    assert "set character.height = 0.6" in "".join(game.journal.warnings)
    game.object("agent").set("character", "height", 0.6)
    run_until(game, "arrived")


@one_engine
def test_python_and_lua_may_name_an_object_for_its_id_or_its_place(play):
    asks = lua('function init() print(game.findPath(gameObject, gameObject.getObject("flag"))[2].x) end')
    game = play(floor(), {"id": "flag", "position": [2, 0, 0]}, agent((0, 0, 0), script=asks))
    walker, flag, arrivals = game.object("agent"), game.object("flag"), []
    assert float(game.journal.log[0]) == near(2) and game.find_path(walker, flag)[-1] == near((2, 0, 0))
    flag.look_at(walker)
    assert flag.forward.x < -0.8
    walker.on_arrive(lambda: arrivals.append(walker.position.x))
    walker[Agent].target = flag
    game.step(60)
    assert arrivals == near([1.5], 0.1)


def test_two_that_are_wedged_in_a_doorway_soon_take_turns(play):
    walls = [block(f"wall{y}", (0, y, 0), (1, 9, 1)) for y in (-5, 5)]
    chaser = {"character": {"radius": 0.4, "height": 0.8}, "agent": {"destination": [-8, 0]}}
    pair = [{"id": f"at{y}", "position": [0.9, y], **chaser} for y in (-0.41, 0.41)]
    game = play(*walls, *pair, physics={"dimensions": 2, **NO_GRAVITY})
    game.step(150)
    assert all(game.object(each["id"]).position.x < -0.5 for each in pair)


def test_seen_from_above_it_walks_a_corridor_as_wide_as_itself(play):
    cells = ["#######", "#   # #", "### # #", "#     #", "#######"]
    tiles = [block(f"{x},{y}", (x, -y, 0)) for y, row in enumerate(cells) for x, cell in enumerate(row) if cell == "#"]
    character = {"radius": 0.45, "height": 0.9}
    walker = {
        "id": "agent",
        "position": [1, -1],
        "character": character,
        "agent": {"destination": [5, -1], "stop_distance": 0},
    }
    game = play(*tiles, walker, physics={"dimensions": 2, **NO_GRAVITY})
    assert run_until(game, "arrived") == pytest.approx(7.3 / 3, rel=0.1)
    assert game.object("agent").position == near((5, -1, 0), 0.06) and game.object("agent").rotation == (0, 0, 0, 1)


def test_seen_from_the_side_it_climbs_steps_and_stops_at_a_gap(play):
    ground = [
        block("low", (0, -0.5, 0), (8, 1, 1)),
        block("step", (3, 0.15, 0), (2, 0.3, 1)),
        block("far", (8, 0, 0), (4, 1, 1)),
    ]
    game = play(*ground, agent((-3, 0, 0), destination=[8, 0.5, 0]), physics={"dimensions": 2})
    run_until(game, "unreachable")
    game.step(30)
    assert game.object("agent").position == near((3.85, 1.2, 0), 0.13)


def test_on_a_tile_map_two_chase_through_a_wall_that_opens(play, tmp_path):
    maps.write_map(tmp_path, maps.tile_layer("walls", "####### #..#..# #..#..# #..#..# #######"))
    disc = {"radius": 0.35, "height": 0.7}
    pair = [{"id": f"a{y}", "position": [1.5, y + 0.5], "character": disc, "agent": {"target": "hero"}} for y in (1, 2)]
    prey = {"id": "hero", "position": [5.2, 3], "character": disc}
    game = play(maps.level(solid=["walls"]), *pair, prey, physics={"dimensions": 2, **NO_GRAVITY})
    game.step(120)
    assert {game.object(id).agent_status for id in ("a1", "a2")} == {"unreachable", "blocked"}
    game.object("level").set_tile("walls", 3, 3, 0)
    run_until(game, "arrived", "a1", "a2", seconds=6)


@one_engine
def test_a_patrol_a_pause_a_teleport_and_taking_the_agent_away(play):
    patrol = lua("""function onArrive()
        game.state.arrivals = (game.state.arrivals or 0) + 1
        gameObject.set("agent", "destination", { game.state.arrivals % 2 * -4 + 2, 0, 0 })
    end""")
    game = play(floor(20), wall("wall", -5, 3, 5, 3), agent((-2, 0, 0), script=patrol, destination=[2, 0, 0], speed=6))
    game.step(105)
    me = game.object("agent")
    assert game.state["arrivals"] == 3
    game.paused, place = True, me.position
    game.step(5)
    assert me.position == place
    game.paused, me.position = False, (0, 0.9, 5)
    game.step(2)
    assert len(me.agent_path) > 2 and me.agent_path[-1] == near((-2, 0, 0))
    me.remove(Agent)
    game.step()
    assert me.character_velocity == (0, 0, 0)


@one_engine
def test_each_agent_takes_a_way_that_fits_its_own_size(play):
    door = [wall("left", 0, -6, 0, -0.4), wall("right", 0, 0.4, 0, 2)]
    walkers = [agent((-3, 0, z), f"a{z}", destination=[3, 0, z]) for z in range(-2, 3)]
    for walker, radius in zip(walkers, (0.3, 0.6, 0.25, 0.26, 0.55), strict=True):
        walker["character"] = {"radius": radius}
    game = play(floor(12), *door, *walkers)
    game.step(5)
    by_the_door = [max(corner.z for corner in game.object(each["id"]).agent_path) < 1.5 for each in walkers]
    assert by_the_door == [True, False, True, True, False]


@one_engine
def test_asking_for_paths_or_baking_ahead_changes_nothing(play):
    mover = lua(
        "function update() if game.getStep() % 20 == 1 then gameObject.setPosition(0, 1, game.getStep() / 30) end end"
    )
    crowd = [agent((-4, 0, z), f"a{z}", destination=[4, 0, 0]) for z in range(4)]
    plain, watched = (play(floor(16), block("wall", (0, 1, 0), (0.2, 2, 5), script=mover), *crowd) for _ in range(2))
    for step in range(70):
        plain.step()
        watched.step()
        watched.find_path((-4, 0, step % 5), (4, 0, 0))
        watched.state_hash()
    assert plain.state_hash() == watched.state_hash() and plain.object("a0").position.x > -2


@one_engine
def test_on_a_moving_platform_it_waits_until_static_ground_is_near(play):
    ferry = cube("ferry", (-14, -0.5, 0), (2, 1, 2), body={"motion": "kinematic", "velocity": [8, 0, 0]})
    game = play(floor(8), ferry, agent((-14, 0, 0), destination=[0, 0, 3], speed=6))
    game.step(10)
    assert game.object("agent").agent_status == "unreachable"
    run_until(game, "arrived", seconds=5)


@one_engine
def test_a_guard_goes_back_and_forth_between_the_same_post_and_the_same_target(play):
    game = play(floor(20), agent((-2, 0, 0), speed=8), hero((2, 0, 0)))
    me, post = game.object("agent"), (-2, 0, 2)

    def after(*orders):
        for order in orders:
            me.set("agent", *order)
        run_until(game, "arrived")
        return "hero" if apart(game, "agent", "hero") < 0.8 else apart(game, "agent", post) < 0.6 and "post"

    chase, back = ("target", "hero"), ("destination", post)
    trips = [[back], [chase], [back], [back, chase], [chase, back], [chase], [("target", None)], [chase]]
    assert [after(*orders) for orders in trips] == ["post", "hero"] * 4
    game.object("hero").enabled = False
    assert after() == "post" and game.state["arrivals"] == 9


@one_engine
@pytest.mark.parametrize(
    ("source", "words"),
    [
        ('gameObject.set("agent", "target", "agnet")', 'no object has the id "agnet". Did you mean "agent"?'),
        ('gameObject.set("agent", "target", gameObject.getPosition())', "For a place, set destination"),
        ('gameObject.set("agent", "destination", gameObject)', "For an object, set target"),
        ('gameObject.set("agent", "enabled", false)', "To stop it"),
        ('gameObject.set("agent", "radius", 1)', "set character.radius"),
        ('gameObject.getObject("floor").set("agent", "target", "agent")', '"floor" has no character'),
        ('game.findPath(gameObject, "floor")', "use gameObject.getObject(id)"),
    ],
)
def test_the_usual_mistakes_are_explained(play, source, words):
    game = play(floor(4), agent((0, 0, 0), script=lua(f"function init() {source} end")), errors=True)
    game.step(2)
    report = game.report()
    (said,) = (*report["warnings"], *(error["message"] for error in report["script_errors"]))
    assert words in said


@one_engine
def test_it_waits_for_a_character_to_step_off_its_destination(play):
    game = play(floor(20), agent((-2, 0, 0), destination=[0, 0, 0]), hero((0, 0, 0)))
    run_until(game, "blocked", seconds=3)
    game.step(20)
    place = game.object("agent").position
    game.step(20)
    assert apart(game, "agent", place) < 0.01 and apart(game, "agent", "hero") < 1
    game.object("hero").position = (5, 0.9, 5)
    run_until(game, "arrived", seconds=1)


@one_engine
def test_a_new_run_and_a_rewind_bake_nothing_again_and_play_the_same(play):
    game = play(floor(20), wall("wall", 0, -3, 0, 3), agent((-3, 0, 1), destination=[3, 0, 1]))
    game.step(30)
    first, (cache,) = game.state_hash(), game.simulation.app[Bakes].values()
    baked = cache.baked
    game.restart(seed=0)
    game.step(40)
    game.rewind(30)
    assert game.state_hash() == first
    assert list(game.simulation.app[Bakes].values()) == [cache] and cache.baked == baked > 0


@one_engine
@pytest.mark.parametrize("start", [(-3, 0, 0), (-3, 0, 2.5)])
@pytest.mark.parametrize(
    "target",
    [
        hero(id="it"),
        cube("it", (0, 0.5, 0), body={"mass": 500}),
        ball("it", (0, 1, 0), 1, body={"motion": "kinematic"}),
        trigger("it", (0, 1, 0), (2, 2, 2)),
    ],
)
def test_it_arrives_only_once_its_target_has_been_touched(play, start, target):
    game, touches = play(floor(20), agent(start, target="it", speed=5), target), []
    game.object("it").on_contact(lambda contact: contact.entered and touches.append(contact.other.id))
    run_until(game, "arrived", seconds=2)
    game.step(20)
    assert touches.count("agent") == 1 == game.state["arrivals"] and apart(game, "agent", "it") > 0.6


@one_engine
@pytest.mark.parametrize("stop_distance", [0.5, 2])
@pytest.mark.parametrize(
    ("between", "feet"),
    [(wall("wall", -10, 0, 10, 0), (0, 0, -0.45)), (block("balcony", (0, 2.1, 0), (4, 0.2, 4)), (0, 2.2, 0))],
)
def test_it_does_not_arrive_through_a_wall_or_a_floor(play, between, feet, stop_distance):
    game = play(floor(20), between, hero(feet), agent((0, 0, 4), target="hero", stop_distance=stop_distance, speed=6))
    run_until(game, "unreachable", seconds=2)
    game.step(10)
    assert "arrivals" not in game.state and apart(game, "agent", "hero") < 1.1


@one_engine
@pytest.mark.parametrize("tilt", [0, 30])
def test_with_no_stop_distance_it_arrives_on_its_destination(play, tilt):
    ramp = floor(20, position=[0, -0.5 / math.cos(math.radians(tilt)), 0], rotation=[tilt, 0, 0])
    game = play(ramp, agent((3, 0.2, 0), destination=[0, 0, 0], stop_distance=0))
    run_until(game, "arrived", seconds=2)
    assert apart(game, "agent", (0, 0, 0)) < 0.05


@one_engine
@pytest.mark.parametrize("turn", [0, 45])
@pytest.mark.parametrize("start", [(9, 0, 0), (-9, 0, 0), (0, 0, 9)])
def test_it_stops_at_the_near_side_of_a_static_target(play, start, turn):
    keep = block("keep", (0, 1, 0), (8, 2, 8), rotation=[0, turn, 0])
    game = play(floor(30), keep, agent(start, target="keep", speed=6))
    side = 4 / math.cos(math.radians(turn))
    assert run_until(game, "arrived") < (9 - side) / 6 + 0.1
    game.step(20)
    assert side < apart(game, "agent", "keep") < side + 0.6 and game.state["arrivals"] == 1


@one_engine
@pytest.mark.parametrize("height", [0.6, 2])
@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("half", [0.75, 1, 1.5, 2.15])
def test_it_goes_round_to_an_open_side_of_a_static_target(play, height, side, half):
    keep = block("keep", (0, height / 2, 0), (2 * half, height, 2 * half))
    shield = block("shield", (side * (half + 0.5), 1, 0), (1, 2, 2 * half + 1))
    game = play(floor(30), keep, shield, agent((side * 6, 0, 0), target="keep", speed=6))
    run_until(game, "arrived")
    game.step(20)
    x, _, z = game.object("agent").position
    assert math.hypot(max(abs(x) - half, 0), max(abs(z) - half, 0)) < 0.6 and game.state["arrivals"] == 1
