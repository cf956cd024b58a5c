"""Convex hulls, against Qhull and against shapes whose corners and volume are known."""

import itertools

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from jostle.systems.geometry import quickhull
from jostle.systems.geometry.convex import Polytope

LATTICE = np.array(list(itertools.product(range(5), repeat=3)), float)
RING = [(np.cos(angle), y, np.sin(angle)) for angle in np.arange(48) * np.pi / 24 for y in (-1, 0, 1)]


def assert_closed_around(hull, points):
    edges = {(a, b) for triangle in hull.triangles.tolist() for a, b in itertools.pairwise([*triangle, triangle[0]])}
    assert len(edges) == 3 * len(hull.triangles) and edges == {(b, a) for a, b in edges}
    assert (points @ hull.normals.T - hull.offsets).max() <= 1e-9 * np.abs(points).max()


@pytest.mark.parametrize("seed", range(12))
def test_a_cloud_has_the_hull_that_qhull_finds(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(rng.integers(4, 400), 3))
    if seed % 3 == 1:
        points /= np.linalg.norm(points, axis=1, keepdims=True)
    points = (np.round(points * 2) if seed % 3 == 2 else points) * 10 ** rng.uniform(-1, 2, 3) + rng.normal(size=3)
    hull, oracle = Polytope(points), ConvexHull(points)
    assert_closed_around(hull, points)
    assert hull.volume == pytest.approx(oracle.volume, rel=1e-9)
    assert {*map(tuple, hull.vertices)} == {*map(tuple, points[oracle.vertices])}


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("points", "corners", "volume"), [(LATTICE, 8, 64), (np.array(RING * 2), 96, 48 * np.sin(np.pi / 24))]
)
def test_points_on_faces_and_edges_are_not_corners(points, corners, volume, seed):
    turned = Rotation.random(random_state=seed).apply(points) if seed else points
    hull = Polytope(np.random.default_rng(seed).permutation(turned))
    assert_closed_around(hull, turned)
    assert (len(hull.vertices), hull.volume) == (corners, pytest.approx(volume))
    rough = turned.astype(np.float32).astype(float)
    assert_closed_around(Polytope(rough), rough)


@pytest.mark.parametrize("keep", [(1, 0, 1), (1, 0, 0), (0, 0, 0), (1e5, 1e-4, 1), (1e-4, 1e-4, 1e5)])
def test_a_sheet_a_line_and_a_point_get_an_inside(keep):
    points = Rotation.random(random_state=1).apply(LATTICE * keep) + 1
    for hull, held in ((Polytope(points), points), (Polytope(LATTICE).scaled(keep), LATTICE * keep)):
        assert hull.inner > 0 and (held @ hull.normals.T - hull.offsets).max() < 1e-9 * max(*keep, 1)


def test_a_stretched_and_mirrored_hull_is_the_hull_of_its_stretched_points():
    points, scale = np.random.default_rng(0).normal(size=(60, 3)), (2, -0.5, 7)
    hull, fresh = Polytope(points).scaled(scale), Polytope(points * scale)
    assert_closed_around(hull, points * scale)
    assert hull.inertia() == pytest.approx(fresh.inertia()) and hull.inner == pytest.approx(fresh.inner)


def test_past_the_limit_a_hull_keeps_the_corners_that_matter_most(monkeypatch):
    monkeypatch.setattr(quickhull, "MAX_HULL_VERTICES", 300)
    points = np.random.default_rng(0).normal(size=(5000, 3))
    hull = Polytope(points / np.linalg.norm(points, axis=1, keepdims=True))
    assert len(hull.vertices) == 300 and hull.offsets.min() > 0.98
