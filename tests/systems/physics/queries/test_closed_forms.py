"""Rays and sweeps from Python, against geometry worked out here."""

import numpy as np
import pytest
from scipy.optimize import brentq, minimize_scalar
from scipy.spatial.transform import Rotation

from jostle import Filter, JostleError
from jostle.components import Cube, Sphere
from support import NO_GRAVITY, block, cube, near

CORNERS = [[x, y, z] for x in (-0.7, 0.7) for y in (-0.4, 0.4) for z in (-1, 1)]


def outside_box(offsets):
    return np.linalg.norm(np.maximum(offsets, 0)) + min(max(offsets), 0)


SIGNED_DISTANCES = [
    ({"type": "sphere", "radius": 0.9}, lambda p: np.linalg.norm(p) - 0.9),
    ({"type": "cube", "size": [1.4, 0.8, 2]}, lambda p: outside_box(np.abs(p) - (0.7, 0.4, 1))),
    ({"type": "hull", "vertices": CORNERS}, lambda p: outside_box(np.abs(p) - (0.7, 0.4, 1))),
    ({"type": "capsule", "radius": 0.4}, lambda p: np.linalg.norm(p - (0, np.clip(p[1], -0.5, 0.5), 0)) - 0.4),
    (
        {"type": "cylinder", "radius": 0.8},
        lambda p: outside_box(np.array([np.hypot(p[0], p[2]) - 0.8, abs(p[1]) - 0.5])),
    ),
]


@pytest.mark.parametrize(("shape", "distance"), SIGNED_DISTANCES, ids=[shape["type"] for shape, _ in SIGNED_DISTANCES])
def test_rays_and_swept_spheres_stop_where_the_signed_distance_says(play, shape, distance):
    rng = np.random.default_rng(7)
    turn, centre = Rotation.random(random_state=3), np.array([3.0, -2.0, 1.0])
    game = play({"id": "it", "shape": shape, "position": list(centre), "rotation": list(turn.as_quat())})
    game.step()
    hits = 0
    for trial in range(60):
        origin = centre + 5 * Rotation.random(random_state=trial).apply((1, 0, 0))
        travel, radius = 2 * (centre + rng.uniform(-0.9, 0.9, 3) - origin), trial % 2 * rng.uniform(0.05, 0.6)

        def gap(fraction, origin=origin, travel=travel, radius=radius):
            return distance(turn.inv().apply(origin + fraction * travel - centre)) - radius

        nearest = minimize_scalar(gap, bounds=(0, 1), method="bounded")
        cast = game.queries
        hit = (
            cast.cast_shape_closest(Sphere(radius=radius), origin, travel)
            if radius
            else cast.cast_ray_closest(origin, travel)
        )
        if nearest.fun > 2e-3:
            assert hit is None
        elif nearest.fun < -2e-3:
            hits += 1
            place = origin + travel * brentq(gap, 0, nearest.x)
            assert origin + travel * hit.fraction == near(place)
            assert hit.point == near(place - radius * np.array(hit.normal))
            lifted = turn.inv().apply(np.array(hit.point) + 0.5 * np.array(hit.normal) - centre)
            assert distance(lifted) == near(0.5)
    assert hits > 25


def test_a_turned_box_meets_a_wall_with_its_farthest_corner(play):
    game = play(block("wall", (5.5, 0, 0), (1, 30, 30)))
    for seed in range(30):
        turn = Rotation.random(random_state=seed)
        corner = max(turn.apply(CORNERS), key=lambda point: point[0])
        hit = game.queries.cast_shape_closest(Cube(size=(1.4, 0.8, 2)), (0, 0, 0), (10, 0, 0), rotation=turn.as_quat())
        assert (hit.fraction * 10, hit.point) == (near(5 - corner[0]), near((5, *corner[1:])))


def test_a_batch_of_rays(play):
    game = play(cube("a", (0, 0, 0)), block("b", (2, 1, 0), collider={"layer": "high"}), physics=NO_GRAVITY)
    game.step()
    origins = np.array([(0, 5, 0), (2, 5, 0), (4, 5, 0)])
    batch = game.queries.cast_rays(origins, (0, -10, 0))
    assert batch.hit.tolist() == [True, True, False]
    assert [game.object(int(entity)).id for entity in batch.entities[batch.hit]] == ["a", "b"]
    assert (batch.fractions, batch.points[:, 1]) == (near([0.45, 0.35, 1]), near([0.5, 1.5, -5]))
    assert batch.normals[:, 1] == near([1, 1, 0])
    assert game.queries.cast_rays(origins, (0, -10, 0), Filter(layers=["high"])).hit.tolist() == [False, True, False]
    for bad in ([[0, np.nan, 0]], np.zeros((3, 2)), "down", np.zeros((3, 3)), np.ones((2, 3))):
        with pytest.raises(JostleError, match="translations"):
            game.queries.cast_rays(origins, bad)


def test_the_other_queries_from_python(play):
    game = play(cube("a", (0, 0, 0)), block("b", (0.9, 0, 0)), physics=NO_GRAVITY)
    a, b, queries, later = game.object("a"), game.object("b"), game.queries, []
    assert queries.collision_objects() == queries.overlap_point((0.45, 0, 0)) == [a, b]
    assert queries.overlap_shape(Sphere(), (1.5, 0, 0)) == queries.overlap_aabb((1, 0, 0), (2, 0, 0)) == [b]
    assert [hit.object for hit in queries.cast_ray((-5, 0, 0), (9, 0, 0), Filter(ignore=a))] == [b]
    assert queries.contact_test(a) == queries.contact_pair_test("a", b)
    assert [point.distance for point in queries.contact_test(a)] == near([-0.1] * 4)
    queries.cast_ray_async((0.9, 5, 0), (0, -10, 0), later.append)
    queries.cast_shape_async(Sphere(), (1.3, 5, 0), (0, -10, 0), later.append)
    assert later == []
    game.step()
    assert [hits[0].fraction for hits in later] == near([0.45, 0.4])
