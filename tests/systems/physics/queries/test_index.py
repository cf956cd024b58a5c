"""The spatial index and the native tests, held against the exact geometry of every solid."""

import math
import random
import sys

import pytest

import jostle
from jostle.components import Cube, Identity, Sphere, Transform
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import Ball, Box, Capsule
from jostle.systems.geometry.pairs import nearest_gap, overlaps, sweep
from jostle.systems.geometry.placed import Placed
from jostle.systems.physics.queries.results import EVERYTHING, Filter

STILL = (0.0, 0.0, 0.0, 1.0)
HULL = [[-1, 0, -1], [1, 0, -0.5], [0, 0, 1], [0, 1.5, 0], [0.3, -0.6, 0]]


class Trial:
    """A random world of a size, about a centre."""

    def __init__(self, seed, size, centre):
        self.random, self.size, self.centre, self.made = random.Random(seed), size, centre, 0

    def vector(self, reach):
        return tuple(self.random.uniform(-reach, reach) * self.size for _ in range(3))

    def place(self):
        return vectors.add(self.centre, self.vector(4))

    def shape(self):
        plain = ({"type": kind} for kind in ("sphere", "sphere", "cube", "capsule", "cylinder"))
        return self.random.choice([*plain, {"type": "hull", "vertices": HULL}])

    def objects(self, kind):
        self.made += 1
        pick, id = self.random.choice, f"o{self.made}"
        collider = {"layer": pick(["default", "red"]), "trigger": self.random.random() < 0.15}
        top = {"id": id, "position": self.place(), "rotation": self.turn(), "scale": self.size, "collider": collider}
        if kind == "mesh":
            return [top | {"shape": {"type": "mesh", "file": "hills.obj"}, "collider": {}}]
        if kind == "single":
            return [top | {"shape": self.shape(), **pick([{}, {"body": {"motion": "kinematic"}}, {"body": {}}])}]
        collider["compound"] = True
        places = ([self.random.uniform(-2, 2) for _ in range(3)] for _ in range(kind))
        part = {"parent": id, "scale": 0.6}
        return [top, *({"position": at, "shape": {"type": pick(["cube", "sphere"])}, **part} for at in places)]

    def turn(self):
        return [self.random.uniform(-180, 180) for _ in range(3)]

    def change(self, game):
        target = self.random.choice(game.queries.collision_objects())
        change = self.random.choice(["nudge", "nudge", "nudge", "jump", "turn", "resize", "replace", "step", "all"])
        if change in ("nudge", "all"):
            for each in game.queries.collision_objects() if change == "all" else [target]:
                each.position = vectors.add(each.position, self.vector(0.2))
        elif change == "jump":
            target.position = self.place()
        elif change == "turn":
            target.rotation = self.turn()
        elif change == "resize":
            target.scale = [self.size * self.random.uniform(0.5, 1.5) for _ in range(3)]
        elif change == "step":
            game.step()
        else:
            if int(target.id[1:]) > 4:
                target.destroy()
            self.made += 1
            shape = self.random.choice([Sphere(radius=self.size), Cube(size=[self.size] * 3)])
            game.spawn(Identity(id=f"o{self.made}"), Transform(position=self.place()), shape)


def exact_hits(solids, shape, travel, filter):
    hits = []
    for solid in filter_of(solids, filter):
        parts = solid.placed()
        found = (sweep(shape, travel, p) if shape.form.reach else p.ray(shape.position, travel) for p in parts)
        hits += [(hit[0], solid, hit[-1]) for hit in found if hit and (hit[0] or filter.report_initial_overlaps)]
    return sorted(hits, key=lambda hit: (hit[0], hit[1].node.entity))


def filter_of(solids, filter):
    return [solid for solid in solids if filter.admits(solid)]


@pytest.mark.parametrize(
    ("size", "centre", "native"),
    [
        (1, (0, 0, 0), True),
        (1, (1500, -300, 900), True),
        (1, (3e6, 0, -1e5), True),
        (0.01, (0, 0, 0), True),
        (300, (0, 0, 0), True),
        (1, (0, 0, 0), False),
    ],
)
def test_queries_agree_with_the_exact_geometry(tmp_path, monkeypatch, size, centre, native, seed=1, rounds=50):
    if not native:
        monkeypatch.setitem(sys.modules, "jostle.systems.physics.backends.rapier.query_tree", None)
    lines = [f"v {x} {0.4 * math.sin(x + 2 * z)} {z}" for x in range(-2, 3) for z in range(-2, 3)]
    (tmp_path / "hills.obj").write_text(
        "\n".join(lines + [f"f {n} {n + 1} {n + 6} {n + 5}" for n in range(1, 20) if n % 5])
    )
    trial, met = Trial(seed, size, centre), 0
    objects = [each for kind in ("mesh", "mesh", 3, 9, *["single"] * 14) for each in trial.objects(kind)]
    tolerance, pick = min(0.002, 0.002 * size), trial.random.choice
    with jostle.Game({"physics": {"gravity": [0, 0, 0]}, "objects": objects}, folder=tmp_path) as game:
        queries = game.simulation.physics.queries
        for _ in range(rounds):
            trial.change(game)
            game.simulation.world.sync()
            solids = queries.solids()
            ignored = [solid.node for solid in trial.random.sample(solids, 3)]
            filter = pick([EVERYTHING, Filter(mask_bits=1), Filter(0xFFFF, 0xFFFF, False, ignored, True)])
            round_ = Ball(trial.random.uniform(0.05, 1) * size)
            other = pick([Box((0.5 * size, 0.2 * size, 0.3 * size)), Capsule(0.3 * size, 0.4 * size)])
            for form in (Ball(0.0), Ball(0.0), round_, *[other] * (trial.random.random() < 0.2)):
                # Some come from afar, in several strides or past the last.
                aim, way = trial.place(), vectors.scaled(trial.vector(5), pick([1, 1, 1, 20, 400]))
                shape, travel = Placed(form, (*vectors.sub(aim, way), *STILL)), vectors.scaled(way, 1.5)
                expected, length = exact_hits(solids, shape, travel, filter), vectors.length(travel)
                for limit in (0, 1):
                    if form.reach:
                        hits = queries.cast_shape(shape, travel, filter, limit)
                    else:
                        hits = queries.cast_ray(shape.position, travel, filter, limit)
                    assert {hit.solid for hit in hits} == {hit[1] for hit in expected[: limit or None]}
                    for hit, (fraction, _, normal) in zip(hits[:1], expected, strict=False):
                        assert abs(hit.fraction - fraction) * length < tolerance
                        assert not fraction or math.dist(hit.normal, normal) < 0.01
                        point = Placed(Ball(0.0), (*hit.point, *STILL))
                        assert not fraction or nearest_gap(point, hit.solid.placed()[hit.part], tolerance)
                        met += 1
                if not form.reach:
                    caster = pick(solids)
                    shape = Placed(form, (*caster.node.pose[:3], *STILL))
                    others = exact_hits([solid for solid in solids if solid is not caster], shape, travel, filter)
                    hit = queries.closest(shape.position, travel, 0.0, filter, caster.node)
                    assert (hit and hit.solid) is (others[0][1] if others else None)
                shape = Placed(form, (*aim, *STILL))
                inside = [s for s in filter_of(solids, filter) if any(overlaps(shape, part) for part in s.placed())]
                assert queries.overlap_shape(shape, filter) == inside
    assert met > rounds


def test_no_ray_slips_between_the_triangles_of_a_mesh(tmp_path):
    lines = [f"v {0.7 * x} {0.3 * math.sin(x * z)} {0.7 * z}" for x in range(12) for z in range(12)]
    faces = [f"f {n} {n + 1} {n + 13} {n + 12}" for n in range(1, 132) if n % 12]
    (tmp_path / "hills.obj").write_text("\n".join(lines + faces))
    rng = random.Random(0)
    with jostle.Game({"objects": [{"shape": {"type": "mesh", "file": "hills.obj"}}]}, folder=tmp_path) as game:
        for _ in range(500):
            x, z = rng.randint(1, 10), rng.randint(1, 10)
            corner, way = (0.7 * x, 0.3 * math.sin(x * z), 0.7 * z), (rng.uniform(-1, 1), 5, rng.uniform(-1, 1))
            hit = game.cast_ray(vectors.add(corner, way), vectors.sub(corner, way))
            assert math.dist(hit.point, corner) < 0.002
