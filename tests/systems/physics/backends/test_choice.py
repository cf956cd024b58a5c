"""Which engine runs a scene, and how a game moves on to another."""

import sys

import pytest

import jostle
from joinery import Z, bar, joint
from jostle.components import Body, Character, Collider, Sphere
from support import ENGINES, NO_GRAVITY, G, ball, block, cube, events, floor, lua, near, trigger

PLAIN_3D = "bullet" if "bullet" in ENGINES else "rapier"
LOCKED = {"lock_2d": True}
FLAT = [floor(), ball(body=LOCKED)]
SPHERE, CYLINDER = {"type": "sphere"}, {"type": "cylinder"}
HULL = {"type": "hull", "vertices": [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]}
FREE_PREFAB = {"free": {"shape": SPHERE, "body": {}}}


def disc(id, position, **keys):
    return ball(id, position, **{"body": LOCKED, **keys})


def peg(position, **keys):
    return {"id": "peg", "position": position, "shape": SPHERE, **keys}


@pytest.fixture
def start():
    games = []

    def start(*objects, engine=None, **scene):
        games.append(jostle.Game({"objects": list(objects), **scene}, engine=engine, all_contacts=True))
        return games[-1]

    yield start
    for game in games:
        game.close()


@pytest.fixture
def without(monkeypatch):
    def hide(library, engine):
        monkeypatch.setitem(sys.modules, library, None)
        for name in [name for name in sys.modules if name.startswith(f"jostle.systems.physics.backends.{engine}.")]:
            monkeypatch.delitem(sys.modules, name)

    return hide


CASES = {
    "locked bodies": (FLAT, "pymunk"),
    "no dynamic body": ([floor()], PLAIN_3D),
    "free bodies alone": ([floor(), ball()], PLAIN_3D),
    "a ball by a pillar": ([floor(), ball(), peg([5, 1, 0], shape=CYLINDER)], PLAIN_3D),
    "a crate by a pillar": ([floor(), cube(), peg([5, 1, 0], shape=CYLINDER)], "rapier"),
    "a crate by a barrel": ([floor(), cube(), peg([5, 1, 0], shape=CYLINDER, body={})], PLAIN_3D),
    "a loose hull": ([floor(), cube(shape=HULL)], "rapier"),
    "one free body": ([*FLAT, cube(position=(5, 1, 0))], "rapier"),
    "a free body that is disabled": ([*FLAT, cube(enabled=False)], "rapier"),
    "only a disabled locked body": ([floor(), ball(body=LOCKED, enabled=False)], "pymunk"),
    "a child that inherits motion": ([*FLAT, {"body": LOCKED, "children": [block("leg", (5, 1, 0))]}], "rapier"),
    "a locked compound": ([{"body": LOCKED, "collider": {"compound": True}, "children": [block("leg")]}], "pymunk"),
    "a trigger anywhere": ([*FLAT, trigger(position=(0, 1, 0.9), rotation=[30, 0, 0], body={})], "pymunk"),
    "a locked character": ([*FLAT, {"position": [5, 1, 0], "character": LOCKED}], "pymunk"),
    "only a locked character": ([floor(), {"position": [5, 1, 0], "character": LOCKED}], "pymunk"),
    "a locked character off the plane": ([*FLAT, {"position": [5, 1, 0.4], "character": LOCKED}], "rapier"),
    "a free character": ([*FLAT, {"position": [5, 1, 0], "character": {}}], "rapier"),
    "a vehicle": ([*FLAT, cube(position=(5, 1, 0), body=LOCKED, vehicle={})], "rapier"),
    "cloth": ([*FLAT, {"position": [5, 3, 0], "cloth": {}}], "rapier"),
    "a peg off the plane": ([*FLAT, peg([5, 1, 0.3])], "rapier"),
    "a peg clear of it": ([*FLAT, peg([5, 1, 1])], "pymunk"),
    "a peg that is filtered out": ([*FLAT, peg([5, 1, 0.3], collider={"collides_with": []})], "pymunk"),
    "a wall that spans the plane": ([*FLAT, block("wall", (5, 1, 0.8), (1, 1, 2))], "pymunk"),
    "a wall that only grazes": ([*FLAT, block("wall", (5, 1, 1.3), (1, 1, 2))], "rapier"),
    "a wall that is turned about Y": ([*FLAT, block("wall", (5, 1, 0.8), (1, 1, 2), rotation=[0, 20, 0])], "rapier"),
    "a hinge with a motor": ([bar(**LOCKED), joint("hinge", "bar", axis=Z, motor={})], "pymunk"),
    "a free hinge in space": ([bar(), joint("hinge", "bar")], "rapier"),
    "a motor in space": ([bar(), joint("hinge", "bar", motor={})], "rapier"),
    "a slider along Z": ([bar(**LOCKED), joint("slider", "bar", axis=Z)], "rapier"),
}


@pytest.mark.parametrize(("objects", "expected"), CASES.values(), ids=CASES)
def test_auto_takes_the_first_engine_that_can_run_the_scene(start, objects, expected):
    game = start(*objects)
    assert game.report()["engine"] == expected
    game.step(2)
    assert game.engine == expected


@pytest.mark.parametrize(
    ("objects", "engine", "reason"),
    [
        (FLAT, None, "Every dynamic body has lock_2d"),
        (FLAT, "rapier", "asked for by name"),
        ([ball()], None, '"ball" has no lock_2d'),
        ([*FLAT, peg([5, 1, 0.3])], None, '"ball" with "peg" needs partial overlaps in Z, which the pymunk engine'),
    ],
)
def test_the_report_says_why(start, objects, engine, reason):
    assert reason in start(*objects, engine=engine).report()["engine_reason"]


@pytest.mark.skipif("bullet" not in ENGINES, reason="It is Bullet that is passed over.")
def test_a_joint_moves_auto_on_from_bullet_which_still_takes_it_by_name(start, without):
    game = start(bar())
    game.step()
    assert game.engine == "bullet"
    game.object("bar").set("joint", "a", "bar")
    game.step()
    assert (game.engine, '"bar" needs joints' in game.report()["engine_reason"]) == ("rapier", True)
    without("rapier3d", "rapier")
    for engine in ("bullet", None):
        game = start(bar(), joint("hinge", "bar"), engine=engine)
        game.step()
        assert (game.engine, game.report()["warnings"]) == ("bullet", [])


def test_prefabs_count(start):
    assert start(floor(), prefabs={"disc": {"shape": SPHERE, "body": LOCKED}}).engine == "pymunk"
    assert start(*FLAT, prefabs=FREE_PREFAB).engine == "rapier"
    assert start(floor(), prefabs={"rock": {"shape": HULL, "body": {}}}).engine == "rapier"
    assert start(floor(shape=HULL), prefabs=FREE_PREFAB).engine == PLAIN_3D
    assert start(floor(shape=HULL), prefabs={"crate": {"shape": {"type": "cube"}, "body": {}}}).engine == "rapier"
    assert (
        start(*FLAT, prefabs={"door": {"children": [bar(), joint("hinge", "bar", limits=[0, 9])]}}).engine == "rapier"
    )


def test_a_game_that_python_fills_chooses_by_what_it_has_at_the_first_step(start):
    game = start()
    assert game.engine == PLAIN_3D
    game.spawn(Sphere(), Body(lock_2d=True))
    game.step()
    assert game.engine == "pymunk"


def test_auto_does_without_pybullet(start, without):
    without("pybullet", "bullet")
    assert start(ball()).engine == "rapier"
    with pytest.raises(jostle.JostleError, match=r'bullet engine is not installed.*-m pip install "pybullet'):
        start(ball(), engine="bullet")


@pytest.mark.parametrize(
    ("objects", "message"),
    [
        ([ball()], '"ball" needs free bodies.*lock_2d = true'),
        ([{"id": "hero", "character": {}}], '"hero" needs characters'),
        ([*FLAT, peg([5, 1, 0.3])], '"ball" with "peg" needs partial overlaps in Z.*the same Z'),
        ([bar(**LOCKED), joint("hinge", "bar")], r'"joint" needs joints out of the plane.*\[0, 0, 1\]'),
    ],
)
def test_a_named_engine_refuses_a_scene_that_it_cannot_run(start, objects, message):
    with pytest.raises(jostle.JostleError, match=message):
        start(*objects, engine="pymunk")


def test_a_named_engine_refuses_later_requests_and_nothing_changes(start):
    game = start(*FLAT, engine="pymunk", prefabs=FREE_PREFAB)
    before = game.state_hash()
    for request in (
        lambda: game.spawn_prefab("free"),
        lambda: game.spawn(Sphere(), Body()),
        lambda: game.spawn(Character()),
        lambda: game.object("ball").set("body", "lock_2d", False),
        lambda: game.object("floor").add(Body()),
    ):
        with pytest.raises(jostle.JostleError, match=r'pymunk engine cannot simulate. Use engine = "auto"'):
            request()
    assert game.state_hash() == before
    game.spawn(Sphere(), Body(), Collider(trigger=True))
    game.step()
    assert (game.engine, game.report()["warnings"]) == ("pymunk", [])


def test_a_script_hears_the_refusal_as_an_error(start):
    script = lua('function update() gameObject.spawn("free") end')
    game = start(floor(script=script), ball(body=LOCKED), engine="pymunk", prefabs=FREE_PREFAB)
    game.step(3)
    (error,) = game.report()["script_errors"]
    assert (error["count"], "free bodies" in error["message"], len(game.objects())) == (3, True, 2)


def test_what_a_named_engine_cannot_refuse_gets_a_warning(start):
    game = start(*FLAT, peg([5, 1, 0]), engine="pymunk")
    game.step()
    game.object("peg").position = (5, 1, 0.3)
    game.step(5)
    (warning,) = game.report()["warnings"]
    assert '"peg" with "ball" needs partial overlaps in Z' in warning


def test_a_game_moves_on_with_its_poses_velocities_contacts_and_forces(start):
    flyer = disc("flyer", (10, 50, 0), body={**LOCKED, "mass": 1, "velocity": [2, 0, 0]})
    lift = cube("lift", (-10, 2, 0), body={"motion": "kinematic", "velocity": [0, 1, 0]})
    game = start(
        *FLAT, flyer, lift, cube("rider", (-10, 3, 0), body=LOCKED), trigger(), bar(position=(20, 5, 0), **LOCKED)
    )
    flyer, engines = game.object("flyer"), []
    for change in (
        lambda: None,
        lambda: game.spawn(Sphere(), Body(gravity_factor=0), Collider(collides_with=[])),
        lambda: game.object("bar").set("joint", "a", "bar") or game.object("bar").set("joint", "break_force", 1e9),
    ):
        change()
        flyer.add_force((60, 0, 0))
        game.step(40)
        engines.append(game.engine)
    assert engines == ["pymunk", "rapier", "rapier"]
    assert flyer.velocity == near((5, -2 * G, 0), 0.01)
    assert flyer.position == near((10 + (3 + 4 + 5) * 2 / 3, 50 - 2 * G, 0), 0.2)
    assert game.object("rider").position == near((-10, 5, 0), 0.02)
    for pair in (("ball", "floor"), ("ball", "zone"), ("rider", "lift")):
        assert events(game, *pair) == ["enter"]
    game.object("ball").velocity = (0, 8, 0)
    game.step(30)
    assert events(game, "ball", "floor") == ["enter", "exit"]


def test_a_move_off_the_plane_hands_over_before_the_step_that_needs_it(start):
    game = start(disc("ball", (0, 0, 0)), peg([3, 0, 2]), physics=NO_GRAVITY)
    game.object("ball").velocity = (3, 0, 0)
    game.step(5)
    assert game.engine == "pymunk"
    game.object("peg").position = (3, 0, 0.8)
    game.step(90)
    assert game.engine == "rapier"
    assert game.object("ball").position[0] == near(3 - 0.6, 0.05)


def test_a_tower_of_pixel_boxes_stands_beside_a_locked_character(start):
    boxes = [cube(f"box{n}", (0, 16 + 32 * n, 0), (32, 32, 32), body={**LOCKED, "mass": 1}) for n in range(12)]
    hero = {"position": [-900, 29, 0], "character": {**LOCKED, "radius": 10, "height": 56}}
    ground = block("ground", (0, -20, 0), (2000, 40, 40))
    game = start(ground, *boxes, hero, physics={"scale": 0.01, "gravity": [0, -981, 0]})
    game.step(420)
    assert (game.engine, game.object("box11").position) == ("pymunk", near((0, 368, 0), 3))


@pytest.mark.parametrize(
    ("objects", "prefabs", "expected"),
    [([ball()], {}, "rapier"), ([], FREE_PREFAB, "rapier"), ([{"position": [0, 1, 0], "character": {}}], {}, PLAIN_3D)],
)
def test_bodies_on_a_triangle_mesh_go_to_rapier_from_the_start(tmp_path, objects, prefabs, expected):
    (tmp_path / "ground.obj").write_text("v -9 0 -9\nv 0 0 9\nv 9 0 -9\nf 1 2 3")
    ground = {"id": "ground", "shape": {"type": "mesh", "file": "ground.obj"}}
    with jostle.Game({"objects": [ground, *objects], "prefabs": prefabs}, folder=tmp_path) as game:
        assert game.engine == expected
        assert ('with "ground" needs' in game.report()["engine_reason"]) == (expected != PLAIN_3D)
