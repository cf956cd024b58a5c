"""`physics.dimensions = 2`: its defaults, its short spellings and its shapes."""

import math
import random

import pytest

import jostle
from jostle.components import Body, Circle, JostleError, Polygon, Transform, Vec3
from jostle.components.outline import area, outline_problem, turn
from jostle.systems.features.cameras.system import Cameras
from jostle.systems.geometry.polygons import convex_parts
from support import checked, near

PLANE = {"dimensions": 2}
GROUND = {"id": "ground", "position": [0, -0.5], "shape": {"type": "rectangle", "size": [40, 1]}}
CUP = [[-2, 0], [2, 0], [2, 2], [1.5, 2], [1.5, 0.5], [-1.5, 0.5], [-1.5, 2], [-2, 2]]


def plane(*objects, **scene):
    return jostle.Game({"physics": PLANE, "objects": list(objects), **scene})


def test_bodies_and_characters_keep_to_the_plane_on_pymunk():
    group = {"body": {}, "children": [{"id": "part", "position": [4, 1], "shape": {"type": "circle"}}]}
    prefabs = {"box": {"shape": {"type": "rectangle"}, "body": {}}}
    with plane(GROUND, group, {"id": "hero", "position": [0, 1], "character": {}}, prefabs=prefabs) as game:
        spawned = game.spawn(Transform(position=(-3, 2), rotation=90), Circle(), Body(angular_velocity=2))
        game.spawn_prefab("box", (-6, 2), 45)
        game.step(5)
        assert (game.engine, game.journal.warnings) == ("pymunk", type(game.journal.warnings)())
        assert (spawned[Body].lock_2d, game.object("hero").get("character", "lock_2d")) == (True, True)
        game.spawn(Transform(position=(9, 2)), Circle(), Body(lock_2d=False))
        game.step()
        assert game.engine != "pymunk"
    with plane(GROUND) as game:
        assert game.engine == "pymunk"


def test_short_spellings_in_lua():
    source = """function init()
      local function is(got, x, y, z) assert(vmath.length(got - vmath.vector3(x, y, z)) < 1e-6, tostring(got)) end
      local self = gameObject
      self.setPosition(1, 2) is(self.getPosition(), 1, 2, 0)
      self.setPosition { x = 3, y = 4 } is(self.getPosition() + vmath.vector3(1, 1), 4, 5, 0)
      self.setRotation(30) is(self.getEuler(), 0, 0, 30)
      self.setEuler(-45) is(self.getEuler(), 0, 0, -45)
      self.setScale(2, 3) is(self.getScale(), 2, 3, 1)
      self.setLinearVelocity { 5, 6 } is(self.getLinearVelocity(), 5, 6, 0)
      self.setAngularVelocity(2) is(self.getAngularVelocity(), 0, 0, 2)
      self.addTorque(0) self.addImpulse(0, 0)
      self.set("body", "center_of_mass", { 0.1, 0.2 }) is(self.get("body", "center_of_mass"), 0.1, 0.2, 0)
      is(self.spawn("dot", { 7, 8 }, 90, nil, { 2, 2 }).getEuler(), 0, 0, 90)
      is(game.castRay({ -9, 5 }, { -9, -5 }).point, -9, 0, 0)
      self.resetPhysicsState({ 1, 9 }, 10) is(self.getEuler(), 0, 0, 10)
      assert(not pcall(self.setEuler, 1, 2) and not pcall(self.setPosition, 1))
      local dot = self.getObject("dot#1")
      tween.to(dot, "position", { 1, 1 }, 0.05) tween.to(dot, "euler", 20, 0.05)
    end"""
    probe = {"id": "probe", "shape": {"type": "rectangle"}, "body": {}, "script": checked(source)}
    with plane(GROUND, probe, prefabs={"dot": {}}) as game:
        game.step(6)
        assert not [str(error) for error in game.journal.errors.values()]
        assert (*game.object("dot#1").position, game.object("dot#1").euler.z) == near((1, 1, 0, 20))


def test_each_game_reads_by_its_own_dimensions():
    with plane(GROUND) as flat, jostle.Game({"objects": [{"id": "a"}]}) as deep:
        ground, other = flat.object("ground"), deep.object("a")
        ground.position, ground.euler, ground.scale, flat.physics.gravity = (1, 2), 90, (2, 3), (0, -5)
        assert (ground.position, ground.scale, flat.physics.gravity) == ((1, 2, 0), (2, 3, 1), (0, -5, 0))
        assert flat.cast_ray((1, 90), (1, 0)).point == near((1, 42, 0))
        assert flat.queries.overlap_shape(Circle(radius=2), (4, 0))
        for name, value in (("position", (1, 2)), ("rotation", 90)):
            with pytest.raises(JostleError, match=r"physics\.dimensions = 2"):
                setattr(other, name, value)
        with pytest.raises(JostleError, match="is a 2D shape"):
            other.add(Circle())


def test_the_automatic_camera_is_orthographic_and_shows_everything():
    with plane(*({"position": [x, 4.5], "shape": {"type": "circle", "radius": 5}} for x in (-15, 15))) as game:
        game.step()
        cameras = game.simulation.app[Cameras]
        (left, top, _), direction = cameras.view().ray((0, 720), (1280, 720))
        assert direction == near((0, 0, -1))
        assert -26 < left < -20
        assert top > 9.5


def test_a_concave_polygon_collides_as_drawn_and_weighs_its_area(play):
    cup = {"id": "cup", "position": [0, 0.2], "shape": {"type": "polygon", "vertices": CUP}, "body": {}}
    disc = {"id": "disc", "position": [0.3, 3], "shape": {"type": "circle", "radius": 0.4}, "body": {}}
    game = play(GROUND, cup, disc, physics=PLANE)
    assert (game.object("cup").mass, game.object("disc").mass) == near((3500, 160 * math.pi), 1e-6)
    game.step(120)
    assert (game.object("cup").position.y, game.object("disc").position.y) == near((0, 0.9), 0.01)
    assert game.cast_ray((-1, 5), (-1, 0)).point.y == near(0.5, 0.01)


def test_a_circle_rolls_down_a_slope_as_a_disc_does(play):
    slope = {**GROUND, "position": [0, 0], "rotation": -20, "collider": {"friction": 1}}
    place = [math.sin(math.radians(20)), math.cos(math.radians(20))]
    disc = {"id": "disc", "position": place, "shape": {"type": "circle"}, "collider": {"friction": 1}}
    game = play(slope, {**disc, "body": {"angular_damping": 0}}, physics=PLANE)
    game.step(60)
    assert math.hypot(*game.object("disc").velocity) == near(2 / 3 * 9.81 * place[0], 0.06)


def test_the_shapes_join_a_compound(play):
    children = [{"shape": {"type": "polygon", "vertices": CUP}}, {"position": [0, 3], "shape": {"type": "circle"}}]
    game = play(GROUND, {"id": "both", "body": {}, "collider": {"compound": True}, "children": children}, physics=PLANE)
    assert game.object("both").mass == near(3500 + 250 * math.pi)
    assert game.cast_ray((5, 3.3, 0.4), (0, 3.3, 0.4)).point.x == near(0.4)


@pytest.mark.parametrize(
    ("points", "words"),
    [
        ([(0, 0), (1, 1), (1, 0), (0, 1)], "point 1 meets the edge from point 3"),
        ([(0, 0), (2, 0), (2, 2), (1, 0), (0, 2)], "cross or touch"),
        ([(0, 0), (1, 1), (2, 2)], "one line"),
        ([(1, 1), (1, 1), (1, 1)], "one line"),
    ],
)
def test_an_outline_that_is_no_polygon_is_refused(points, words):
    with pytest.raises(JostleError, match=words):
        Polygon(vertices=points)


def test_convex_parts_tile_any_simple_polygon():
    rng, tried = random.Random(1), 0
    for _ in range(400):
        count = rng.randint(3, 24)
        reaches = [(rng.uniform(2, 9), math.tau * index / count) for index in range(count)]
        # Whole numbers put many corners on one line.
        points = tuple((round(r * math.cos(a)), round(r * math.sin(a))) for r, a in reaches)[:: rng.choice((1, -1))]
        if outline_problem(points):
            continue
        tried, parts = tried + 1, convex_parts((*points, points[0]))
        assert sum(map(area, parts)) == near(abs(area(points)), 1e-9)
        assert all(turn(part[at - 2], part[at - 1], part[at]) > 0 for part in parts for at in range(len(part)))
    assert tried > 200
    assert len(convex_parts(CUP)) == 3


def test_a_hinge_turns_in_the_plane():
    arm = {"id": "arm", "position": [1, 0], "shape": {"type": "circle", "radius": 0.1}, "body": {}}
    with plane(arm, {"joint": {"type": "hinge", "a": "arm"}}) as game:
        game.step(30)
        x, y, _ = game.object("arm").position
        assert (game.engine, math.hypot(x, y), y < -0.9) == ("pymunk", near(1, 0.01), True)


def test_a_camera_that_is_placed_with_two_numbers_looks_at_the_plane():
    with plane(GROUND, {"position": [3, -0.5], "camera": {"orthographic_size": 5}}) as game:
        game.step()
        origin, direction = game.simulation.app[Cameras].view().ray((640, 360), (1280, 720))
        assert game.cast_ray(origin, Vec3(*origin) + 1000 * Vec3(*direction)).point == near((3, -0.5, 0.5))
