"""One-way colliders and dropThrough, for bodies and characters."""

import math
import random
import re
from pathlib import Path

import pytest

import jostle
from jostle.components import Body, Sphere, Transform
from support import ENGINES, G, ball, block, cube, events, floor, lua, near
from walkers import FEET, hero, mesh, steer, track

HALF = {"ball": 0.5, "cube": 0.5, "hero": FEET}
PLANE = {"dimensions": 2}
each_kind = pytest.mark.parametrize("kind", HALF)


@pytest.fixture
def play(play, engine, request):
    if engine == "bullet" and request.node.callspec.params.get("kind") != "hero":
        pytest.skip("Bullet declares that it lacks one-way colliders for bodies, which another test checks")
    return play


def ledge(top=2, id="ledge", x=0, width=6, thick=0.2, **keys):
    return block(id, (x, top - thick / 2, 0), (width, thick, 4), **{"collider": {"one_way": True}, **keys})


def visitor(kind, x=0, feet=0):
    if kind == "hero":
        return hero((x, feet, 0), id="me")
    return {"ball": ball, "cube": cube}[kind]("me", (x, feet + 0.5, 0))


def throw(game, kind, x, y):
    setattr(game.object("me"), "character_velocity" if kind == "hero" else "velocity", (x, y, 0))


def feet(game, kind):
    return game.object("me").position.y - HALF[kind]


def reaching(height):
    return math.sqrt(2 * G * height)


@each_kind
def test_it_jumps_up_through_lands_and_drops_with_one_contact(play, kind):
    game = play(floor(), ledge(), visitor(kind))
    game.step(5)
    assert not game.object("me").drop_through()
    throw(game, kind, 0, reaching(2.6))
    assert max(place.y for place in track(game, 45, "me")) - HALF[kind] == near(2.6, 0.08)
    assert events(game, "me", "ledge") == []
    game.step(100)
    assert (feet(game, kind), events(game, "me", "ledge")) == (near(2, 0.01), ["enter"])
    assert game.object("me").drop_through()
    game.step(4)
    assert events(game, "me", "ledge") == ["enter", "exit"]
    game.step(70)
    assert (feet(game, kind), events(game, "me", "ledge")) == (near(0, 0.01), ["enter", "exit"])


@each_kind
def test_a_jump_that_ends_part_of_the_way_through_falls_back(play, kind):
    height = 1.85
    game = play(floor(), ledge(thick=1), visitor(kind))
    throw(game, kind, 0, reaching(height))
    assert max(place.y for place in track(game, 100, "me")) - HALF[kind] == near(height, 0.06)
    assert (feet(game, kind), events(game, "me", "ledge")) == (near(0, 0.01), [])


@each_kind
def test_it_passes_in_from_the_side(play, kind):
    game = play(floor(collider={"friction": 0}), ledge(0.35, x=3, width=2), visitor(kind))
    throw(game, kind, 6, 0)
    game.step(60)
    assert (game.object("me").position.x, feet(game, kind)) == near((6, 0), 0.02)
    assert events(game, "me", "ledge") == []


@each_kind
@pytest.mark.parametrize("compound", [False, True])
def test_it_drops_down_a_stack_one_ledge_at_a_time(play, kind, compound):
    stack = [ledge(top, f"ledge{top}", thick=0.1) for top in (0.6, 1.2, 1.8)]
    if compound:
        stack = [{"id": "all", "collider": {"compound": True, "one_way": True}, "children": stack}]
    game = play(floor(), *stack, visitor(kind, feet=1.8))
    for top in (1.8, 1.2, 0.6, 0):
        game.step(40)
        assert feet(game, kind) == near(top, 0.01)
        assert game.object("me").drop_through() == (top > 0)


@each_kind
@pytest.mark.parametrize("speed", [15, 200])
def test_speed_changes_nothing(play, kind, speed):
    game = play(ledge(0, thick=0.05, collider={"one_way": True, "friction": 0}), visitor(kind, feet=-5))
    throw(game, kind, 0, speed)
    game.step(30)
    assert feet(game, kind) == near(-5 + speed / 2 - G / 8, 0.1)
    game.object("me").position = (0, 4.03, 0)
    throw(game, kind, 0, -speed)
    game.step(60)
    assert feet(game, kind) == near(0, 0.01)


@each_kind
def test_it_crosses_the_seams_of_a_row_and_onto_solid_ground(play, kind):
    slick = {"friction": 0}
    row = [ledge(0, f"tile{x}", x, 1, collider={"one_way": True, **slick}) for x in range(6)]
    game = play(*row, block("land", (10.5, -0.5, 0), (10, 1, 4), collider=slick), visitor(kind))
    game.step(10)
    throw(game, kind, 4, 0)
    assert [place.y - HALF[kind] for place in track(game, 120, "me")] == near([0] * 120, 0.01)
    assert game.object("me").position.x == near(8, 0.05)


@each_kind
def test_solid_ground_under_one_foot_keeps_it_from_dropping(play, kind):
    game = play(ledge(0, x=-3), block("land", (3, -0.5, 0), (6, 1, 4)), visitor(kind, x=0.01))
    game.step(10)
    assert not game.object("me").drop_through()


@each_kind
@pytest.mark.parametrize("speed", [4, -3])
def test_a_lift_carries_it_until_it_drops(play, kind, speed):
    lift = ledge(0, body={"motion": "kinematic", "velocity": [0, speed, 0]})
    game = play(lift, visitor(kind, feet=0.3))
    game.step(90)
    assert feet(game, kind) == near(speed * 1.5, 0.02)
    assert game.object("me").drop_through()
    game.step(30)
    assert feet(game, kind) == near(speed * 2 - G / 8, 0.15)


@each_kind
def test_a_lift_that_comes_down_on_it_passes_through(play, kind):
    game = play(floor(), ledge(3, body={"motion": "kinematic", "velocity": [0, -3, 0]}), visitor(kind))
    assert [place.y - HALF[kind] for place in track(game, 80, "me")] == near([0] * 80, 0.01)


@each_kind
def test_a_turned_collider_is_solid_from_its_own_up(play, kind):
    door = block("door", (3, 1, 0), (6, 0.2, 4), rotation=[0, 0, -90], collider={"one_way": True})
    game = play(floor(collider={"friction": 0}), door, visitor(kind))
    throw(game, kind, 6, 0)
    game.step(60)
    assert game.object("me").position.x == near(6, 0.02)
    throw(game, kind, -6, 0)
    game.step(60)
    assert game.object("me").position.x == near(3.4 if kind == "hero" else 3.6, 0.02)


@pytest.mark.parametrize("kind", ["hero"])
def test_a_character_walks_up_a_tilted_ledge_and_under_it_from_behind(play, kind):
    ramp = block("ramp", (4, 0, 0), (8, 0.2, 4), rotation=[0, 0, 30], collider={"one_way": True})
    game = play(floor(), ramp, visitor(kind))
    assert all(steer(game, (4, 0), 90, "me"))
    assert feet(game, kind) == near(2 * math.tan(math.pi / 6) + 0.4 / math.cos(math.pi / 6) - 0.3, 0.01)
    assert game.object("me").drop_through()
    steer(game, (0, 0), 50, "me")
    steer(game, (-4, 0), 90, "me")
    assert (game.object("me").position.x, feet(game, kind)) == (near(0, 0.02), near(0))


@each_kind
def test_the_cuts_through_a_polygon_are_no_floors(play, kind):
    tee = [[-1, 0], [1, 0], [1, 3], [4, 3], [4, 8], [-4, 8], [-4, 3], [-1, 3]]
    shape = {"shape": {"type": "polygon", "vertices": tee}, "position": [0, 2], "collider": {"one_way": True}}
    game = play(floor(), shape, visitor(kind, feet=6), physics=PLANE)
    game.step(100)
    assert feet(game, kind) == near(0, 0.01)


@each_kind
def test_a_one_way_body_rests_on_the_floor_and_bears_what_lands_on_it(play, engine, kind):
    if engine == "bullet":
        pytest.skip("the ledge is a body")
    game = play(floor(), ledge(1, thick=1, width=2, body={}), visitor(kind, feet=2))
    game.step(60)
    assert (feet(game, kind), game.object("ledge").position.y) == near((1, 0.5), 0.02)
    assert game.object("me").drop_through()
    game.step(60)
    assert (feet(game, kind), *game.object("ledge").position[:2]) == near((0, 0, 0.5), 0.02)


@pytest.mark.parametrize("kind", ["ball"])
def test_a_ball_bounces_on_top_and_casts_meet_every_side(play, kind):
    game = play(ledge(collider={"one_way": True, "restitution": 0.8}), visitor(kind))
    throw(game, kind, 0, reaching(4))
    heights = [place.y - 0.5 for place in track(game, 140, "me")]
    assert max(heights[100:]) == near(2 + 2 * 0.64, 0.08)
    assert game.cast_ray((2, 0, 0), (2, 5, 0)).point.y == near(1.8)


@pytest.mark.skipif(len(ENGINES) < 3, reason="needs every engine")
def test_auto_leaves_bullet_only_when_a_body_may_meet_a_ledge():
    with jostle.Game({"objects": [ledge(), hero()], "prefabs": {"ball": ball()}}) as game:
        assert game.engine == "rapier"
    with jostle.Game({"objects": [ledge(), hero()]}) as game:
        game.step()
        assert game.engine == "bullet"
        dropped = game.spawn(Transform(position=(2, 3, 0)), Sphere(), Body())
        game.step(60)
        assert (game.engine, dropped.position.y) == ("rapier", near(2.5, 0.01))
    with pytest.raises(jostle.JostleError, match='"ball" with "ledge" needs one-way colliders'):
        jostle.Game({"objects": [ledge(), ball()]}, engine="bullet")


@pytest.mark.parametrize("kind", ["hero"])
def test_a_script_climbs_a_ladder_through_its_top_and_down_again(play, kind):
    """With the manual's own script."""
    script = re.search(r"-- hero.lua\n(.*?)```", (Path(__file__).parents[4] / "docs/2d.md").read_text("utf-8"), re.S)[1]
    ladder = block("ladder", (0, 1.5, 0), (0.6, 3, 1), collider={"trigger": True}, tags=["ladder"])
    game = play(floor(), ledge(3), ladder, {**visitor(kind), "script": lua(script)}, physics=PLANE)
    game.step(3)
    for key, steps, height in (
        ("up", 20, 1),
        ("x", 30, 1),
        ("up", 80, 3),
        ("down", 20, 2),
        ("x", 20, 2),
        ("down", 60, 0),
    ):
        game.input.press(key)
        game.step(steps)
        game.input.release(key)
        assert (feet(game, kind), game.object("me").is_grounded) == (near(height, 0.08), height in (0, 3))
    assert not game.journal.warnings


@pytest.mark.parametrize("kind", ["cube"])
@pytest.mark.parametrize("height", [3.4, 5.1])
def test_a_body_that_a_script_keeps_upright_still_lands(play, kind, height):
    game = play(
        ledge(), {**visitor(kind, feet=height), "script": lua("function update() gameObject.setEuler(0, 0, 0) end")}
    )
    game.step(70)
    assert feet(game, kind) == near(2, 0.01)


@each_kind
def test_a_mesh_can_be_one_way(play, tmp_path, kind):
    game = play(floor(), mesh(tmp_path, lambda x, z: 2, 3.3, 2.2, collider={"one_way": True}), visitor(kind))
    throw(game, kind, 0, reaching(2.6))
    game.step(100)
    assert feet(game, kind) == near(2, 0.01)
    assert game.object("me").drop_through()
    game.step(60)
    assert feet(game, kind) == near(0, 0.01)


@each_kind
def test_random_throws_land_on_the_highest_ledge_that_they_clear(play, kind):
    rng, tops = random.Random(3), (0, 1.3, 2.1, 3.4)
    throws = [(rng.uniform(0.2, 4.5), rng.uniform(-2, 2), rng.choice((0, 3))) for _ in range(12)]
    throws = [each for each in throws if min(abs(each[0] - top) for top in tops) > 0.06]
    rows = [ledge(top, f"{top}", 100, 300, rng.choice((0.03, 0.5))) for top in tops]
    game = play(*rows, *({**visitor(kind, 15 * n), "id": f"v{n}"} for n in range(len(throws))), all_contacts=False)
    for n, (height, along, spin) in enumerate(throws):
        one = game.object(f"v{n}")
        setattr(one, "character_velocity" if kind == "hero" else "velocity", (along, reaching(height), 0))
        if kind == "ball":
            one.angular_velocity = (0, 0, spin)
    game.step(130)
    ends = [game.object(f"v{n}").position.y - HALF[kind] for n in range(len(throws))]
    assert ends == near([max(top for top in tops if top < height) for height, _, _ in throws], 0.02)


@each_kind
def test_it_stays_on_top_when_it_stands_up_from_a_crouch(play, kind):
    game = play(ledge(), visitor(kind, feet=2))
    for scale in (0.6, 1):
        game.step(80)
        game.object("me").scale = scale
    game.step(80)
    assert feet(game, kind) == near(2, 0.01)


@pytest.mark.parametrize("kind", ["ball"])
def test_a_disc_lands_in_a_scene_that_is_measured_in_pixels(play, kind):
    plank = {"shape": {"type": "rectangle", "size": [300, 6]}, "collider": {"one_way": True}}
    discs = [
        {"position": [40 * n, 60 + 9 * n], "shape": {"type": "circle", "radius": 13}, "body": {}} for n in range(3)
    ]
    game = play(plank, *discs, physics={**PLANE, "gravity": [0, -32 * G]})
    game.step(120)
    assert [each.position.y for each in game.objects()[1:]] == near([16] * 3, 0.2)
