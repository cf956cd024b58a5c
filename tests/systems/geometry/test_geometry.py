"""The narrow phase against closed forms and against itself."""

import math
import random

import numpy as np
import pytest

from jostle.systems.base import vectors
from jostle.systems.geometry.convex import Ball, Box, Capsule, Cylinder, Polytope, Triangle
from jostle.systems.geometry.pairs import sweep
from jostle.systems.geometry.placed import Placed
from jostle.systems.geometry.separation import separation
from support import near


def random_shape(rng, spread):
    def size():
        return rng.uniform(0.2, 1.2)

    form = rng.choice([
        lambda: Ball(size()),
        lambda: Box((size(), size(), size())),
        lambda: Capsule(size(), size()),
        lambda: Cylinder(size(), size()),
        lambda: Polytope(np.array([[rng.uniform(-1, 1) for _ in range(3)] for _ in range(9)])),
    ])()  # fmt: skip
    # Half are square to the axes and on a grid, where ties and flat simplices abound.
    if rng.random() < 0.5:
        return Placed(form, (*(rng.randint(-spread, spread) / 2 for _ in range(3)), 0, 0, 0, 1))
    rotation = vectors.normalised([rng.gauss(0, 1) for _ in range(4)])
    return Placed(form, (*(rng.uniform(-spread, spread) / 2 for _ in range(3)), *rotation))


def gap_along(a, b, normal):
    nearest = vectors.sub(a.support(*vectors.negated(normal)), b.support(*normal))
    return vectors.dot(nearest, normal) - a.form.radius - b.form.radius


@pytest.mark.parametrize("seed", range(4))
def test_signed_distance_is_the_widest_gap_along_any_direction(seed):
    rng = random.Random(seed)
    for _ in range(300):
        a, b = random_shape(rng, 3), random_shape(rng, 3)
        gap = separation(a, b)
        assert gap_along(a, b, gap.normal) == near(gap.distance)
        assert vectors.add_scaled(gap.on_b, gap.normal, gap.distance) == near(gap.on_a, 1e-6)
        for _ in range(20):
            assert gap_along(a, b, vectors.unit([rng.gauss(0, 1) for _ in range(3)])) <= gap.distance + 2e-3


@pytest.mark.parametrize("seed", range(2))
def test_a_ray_is_the_sweep_of_a_point(seed):
    rng, hits = random.Random(seed), 0
    for _ in range(400):
        target = random_shape(rng, 1)
        origin = vectors.scaled(vectors.unit([rng.gauss(0, 1) for _ in range(3)]), 5)
        travel = [-2 * part + rng.uniform(-1.5, 1.5) for part in origin]
        ray, swept = target.ray(origin, travel), sweep(Placed(Ball(0), (*origin, 0, 0, 0, 1)), travel, target)
        assert (ray is None) == (swept is None)
        if ray:
            hits += 1
            assert swept.fraction == near(ray[0], 1e-4)
    assert hits > 100


def test_a_hull_weighs_what_the_same_box_does():
    corners = np.array([(x, y, z) for x in (1, 3) for y in (-2, 2) for z in (-3, 3)], float)
    hull, box = Polytope(corners), Box((1, 2, 3))
    assert (hull.volume, hull.centroid, hull.inner) == (near(48), near((2, 0, 0)), near(1))
    assert hull.inertia() == near(box.inertia(), 1e-9)
    assert Capsule(1, 0).inertia() == near(Ball(1).inertia(), 1e-9)
    assert Cylinder(1, 1).volume == near(2 * math.pi)


@pytest.mark.parametrize("seed", range(2))
def test_a_capsule_is_as_far_from_a_triangle_as_its_nearest_ball_is(seed):
    rng = random.Random(seed)
    for _ in range(150):
        pick = rng.choice([lambda: rng.uniform(-1.5, 1.5), lambda: rng.randint(-1, 1)])
        triangle = Placed(Triangle(*((pick(), pick(), pick()) for _ in range(3))), (0, 0, 0, 0, 0, 0, 1))
        capsule = Placed(Capsule(0.1, 0.5), random_shape(rng, 2).pose)
        centres = (capsule.point_out((0, height, 0)) for height in np.linspace(-0.5, 0.5, 51).tolist())
        nearest = min(separation(Placed(Ball(0.1), (*c, 0, 0, 0, 1)), triangle).distance for c in centres)
        if nearest > -0.08:
            assert nearest - 3e-3 <= separation(capsule, triangle).distance <= nearest + 1e-6
        else:
            assert separation(capsule, triangle).distance <= nearest + 1e-6
