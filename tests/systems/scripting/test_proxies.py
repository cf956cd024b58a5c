"""The queries that stay in Lua, held against the exact geometry of every solid while a script changes the world."""

import math
import random
from typing import Any

import pytest

import jostle
from jostle.systems.base import vectors
from jostle.systems.geometry.convex import Ball, Box
from jostle.systems.geometry.pairs import overlaps, sweep
from jostle.systems.geometry.placed import Placed
from jostle.systems.physics.queries.results import Filter
from jostle.systems.physics.system import Physics
from jostle.systems.scripting import proxies
from support import NO_GRAVITY, block, checked, floor

STILL = (0.0, 0.0, 0.0, 1.0)
SHAPES = [
    *({"type": kind} for kind in ("sphere", "sphere", "cube", "capsule", "cylinder")),
    {"type": "cube", "size": [9, 0.2, 1]},
    {"type": "hull", "vertices": [[-1, 0, -1], [1, 0, -0.5], [0, 0, 1], [0, 1.5, 0], [0.3, -0.6, 0]]},
]
PROBE = """
local size, centre, random = properties.size, V(properties.centre), math.random
local function vector(reach) return V(random() * 2 - 1, random() * 2 - 1, random() * 2 - 1) * (reach * size) end
local function place() return centre + vector(7) end
local function list(v) return { v.x, v.y, v.z } end
local function pick(things) return things[random(#things)] end
local function any() return pick(gameObject.getObjectsByTag("thing")) end
local changes = {
  function() end,
  function() local thing = any() thing.setPosition(thing.getPosition() + vector(0.3)) end,
  function() local thing = any() local was = thing.getPosition() thing.setPosition(was + vector(5)) gameObject.sphereQuery(1) thing.setPosition(was) end,
  function() local thing = any() if not thing.getParent() then thing.setPosition(place()) end end,
  function() any().setEuler(pick({ V(), V(0, 90, 0), vector(180 / size) })) end,
  function() local thing = any() thing.setScale(thing.getScale() * (0.8 + 0.4 * random())) end,
  function() local thing = any() thing.setEnabled(random() < 0.7) end,
  function() local thing = gameObject.spawn("ball", place()) thing.setScale(size) if random() < 0.5 then thing.destroy() end end,
  function() for _, thing in ipairs(gameObject.getObjectsByTag("single")) do thing.setPosition(thing.getPosition() + vector(1)) end end,
}

local function ask()
  local aim, way = place(), vector(6) * pick({ 1, 1, 1, 30, 3000 })
  if random() < 0.2 then way = pick({ V(way.x, 0, 0), V(0, way.y, 0), V(way.x, 0, way.z) }) end
  local kind, from, radius = random(6), aim - way, pick({ 0.05, 0.4, 1, 4 }) * size
  local ignored, who = any(), pick({ gameObject, any() })
  if kind <= 2 then
    radius = kind == 1 and 0 or radius
    local options = pick({ {}, { layers = "red" }, { ignore = ignored } })
    local hit = game.castSphere(from, aim + way, radius, options)
    return { "cast", list(from), list(aim + way - from), radius, { red = options.layers ~= nil, ignore = options.ignore and ignored.getId() },
      hit and { hit.object.getId(), hit.distance, list(hit.normal) } or false }
  elseif kind == 3 then
    local hit = who.raycast(way, vmath.length(way))[1]
    return { "cast", list(who.getWorldPosition()), list(way), 0, { all = true, ignore = who.getId() }, hit and { hit.shape, hit.distance } or false }
  elseif kind == 4 then
    local hit = W.cast_ray_closest(world, from, way * 2, { report_initial_overlaps = true })
    return { "cast", list(from), list(way * 2), 0, { all = true }, hit and { ids({ hit }), hit.fraction * vmath.length(way * 2), list(hit.normal) } or false }
  end
  local half = V(radius, 0.5 * size, 2 * size)
  return { "overlap", list(who.getWorldPosition()), kind == 5 and radius or list(half), ids(kind == 5 and who.sphereQuery(radius) or who.boxQuery(half)) }
end

function update()
  for _ = 1, 4 do
    -- An early query leaves the copy current, so that it must follow each change.
    gameObject.sphereQuery(size)
    for _ = 1, random(0, 3) do pick(changes)() end
    gameObject.setPosition(place())
    oracle.compare({ ask(), ask(), ask() })
  end
end"""


class Oracle:
    def __init__(self, size):
        self.tolerance, self.met = min(0.002, 0.002 * size), 0

    def install(self, app):
        library = jostle.Library("oracle")

        @library
        def compare(answers: Any) -> None:
            for kind, *question in answers:
                getattr(self, kind)(app[Physics], *question)

        app.add(library)

    def cast(self, physics, origin, travel, radius, options, answer):
        options, origin, travel = options or {}, tuple(origin), tuple(travel)
        ignored = [physics.world.nodes[options["ignore"]]] if "ignore" in options else ()
        mask = physics.filters.named(["red"] if options.get("red") else None)
        filter = Filter(0xFFFF, mask, "all" in options, ignored)
        shape, hits = Placed(Ball(radius), (*origin, *STILL)), []
        for solid in filter_of(physics, filter):
            found = (sweep(shape, travel, part) if radius else part.ray(origin, travel) for part in solid.placed())
            hits += [
                (hit[0], solid.node.entity, solid.node.id, hit[-1])
                for hit in found
                if hit and (hit[0] or "all" in options)
            ]
        assert bool(hits) == bool(answer)
        if hits:
            fraction, _, id, normal = min(hits)
            assert answer[0] == id
            assert answer[1] == pytest.approx(fraction * vectors.length(travel), abs=self.tolerance)
            assert not fraction or len(answer) < 3 or math.dist(answer[2], normal) < 0.01
            self.met += 1

    def overlap(self, physics, centre, size, answer):
        shape = Placed(Box(tuple(size)) if isinstance(size, list) else Ball(size), (*centre, *STILL))
        inside = [s.node.id for s in filter_of(physics, Filter()) if any(overlaps(shape, part) for part in s.placed())]
        assert answer.split() == inside
        self.met += bool(inside)


def filter_of(physics, filter):
    return [solid for solid in physics.queries.solids() if filter.admits(solid)]


def random_world(rng, size, centre):
    def vector(reach):
        return [rng.uniform(-reach, reach) for _ in range(3)]

    def top(id, *tags, **collider):
        collider |= {"layer": rng.choice(["default", "red"]), "trigger": rng.random() < 0.1}
        place, turn = vectors.add_scaled(centre, vector(7), size), rng.choice([[0, 0, 0], vector(180)])
        drifting = {
            "motion": rng.choice(["kinematic", "dynamic"]),
            "velocity": vector(60 * size),
            "angular_velocity": vector(9),
        }
        body = rng.choice([{}, {"body": drifting}, {"body": drifting}]) if id[0] != "m" else {}
        return {
            "id": id,
            "tags": ["thing", *tags],
            "position": place,
            "rotation": turn,
            "scale": size,
            "collider": collider,
            **body,
        }

    objects = [
        top(f"m{n}") | {"shape": {"type": "mesh", "file": "hills.obj"}, "collider": {"layer": "red"}} for n in range(2)
    ]
    objects += [top(f"s{n}", "single") | {"shape": rng.choice(SHAPES)} for n in range(36)]
    for n, count in enumerate((3, 3, 10, 2)):
        objects.append(top(f"c{n}", compound=count > 2) | ({} if count > 2 else {"body": {"motion": "kinematic"}}))
        part = {"parent": f"c{n}", "tags": ["thing"], "scale": 0.6}
        objects += [
            {"position": vector(2), "rotation": vector(180), "shape": rng.choice(SHAPES[:3]), **part}
            for _ in range(count)
        ]
    return objects


@pytest.mark.parametrize(("size", "centre"), [(1, (0, 0, 0)), (1, (3e6, 0, -1e5)), (0.01, (0, 0, 0)), (300, (0, 0, 0))])
def test_a_script_gets_the_exact_answers(tmp_path, size, centre, seed=1, steps=12):
    lines = [f"v {x} {0.4 * math.sin(x + 2 * z)} {z}" for x in range(-2, 3) for z in range(-2, 3)]
    faces = [f"f {n} {n + 1} {n + 6} {n + 5}" for n in range(1, 20) if n % 5]
    (tmp_path / "hills.obj").write_text("\n".join(lines + faces))
    scene = {
        "physics": NO_GRAVITY,
        "prefabs": {"ball": {"shape": {"type": "sphere"}, "body": {}}},
        "objects": [
            *random_world(random.Random(seed), size, centre),
            {"script": checked(PROBE, size=size, centre=centre)},
        ],
    }
    oracle = Oracle(size)
    with jostle.Game(scene, folder=tmp_path, engine="rapier", seed=seed, features=[oracle]) as game:
        game.step(steps)
        assert not game.journal.errors
    assert oracle.met > 3 * steps


COUNTER = """function update()
  game.state.near = #gameObject.sphereQuery(1.2)
  game.state.ahead = game.castRay(V(0, 0.5, 0), V(0, 0.5, -40)).distance
end"""


def test_cells_follow_the_size_of_what_is_spawned_later(play):
    spawner = """function update()
      if game.getStep() ~= 2 then return end
      for n = 1, 99 do gameObject.spawn("bead", { 0, 0.5, -0.1 * n }) end
    end"""
    bead = {"shape": {"type": "sphere", "radius": 0.01}}
    objects = [floor(), block("wall", (0, 5, -30), (40, 10, 2)), {"script": [checked(spawner), checked(COUNTER)]}]
    game = play(*objects, prefabs={"bead": bead})
    game.step(1)
    assert (game.state["near"], game.state["ahead"]) == (1, pytest.approx(29))
    game.step(3)
    assert (game.state["near"], game.state["ahead"]) == (1 + 11, pytest.approx(0.09))


def test_python_answers_in_a_world_too_large_to_copy_and_lua_again_once_it_has_shrunk(play, monkeypatch):
    monkeypatch.setattr(proxies, "_MOST_PROXIES", 3)
    game = play(
        floor(), block("far", (0, 0.5, -9)), {"script": checked(COUNTER)}, prefabs={"box": {"shape": {"type": "cube"}}}
    )
    game.step()
    boxes = [game.spawn_prefab("box", position=(0, 0.5, -z)) for z in (1, 5)]
    game.object("far").position = (0, 0.5, -7)
    game.step()
    assert (game.state["near"], game.state["ahead"]) == (2, pytest.approx(0.5))
    for box in boxes:
        box.destroy()
    game.step(2)
    assert (game.state["near"], game.state["ahead"]) == (1, pytest.approx(6.5))


def test_the_debug_view_sees_the_queries_and_changes_no_answer(play):
    script = checked("""function update()
      local hit = game.castSphere(V(0.1, 3, 0.2), V(0.3, 0, 0), 0.3)
      game.state.seen = { hit.distance, hit.normal.x, gameObject.raycast(V(0.1, -1, 0), 9)[1].distance, W.cast_ray_closest(world, V(0, 3, 0), V(0, -9, 0)).fraction }
    end""")
    pill = block("pill", shape={"type": "capsule"}, rotation=[20, 30, 40])
    game = play(pill, {"position": [0, 3, 0], "script": script}, physics=NO_GRAVITY)
    game.step()
    unwatched, traces = list(game.state["seen"]), []
    game.simulation.physics.queries.traces = traces
    game.step()
    assert list(game.state["seen"]) == unwatched
    assert [trace[0] for _, trace in traces] == ["sweep", "ray", "ray"]
