"""Random abuse of a running game: events pair up, nothing is NaN, and nothing is left behind."""

import gc
import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

import jostle
from jostle.components import Body, Collider, Cube, Joint, Sphere, Transform
from jostle.systems.physics.solid import Solid
from jostle.systems.world.node import Node
from support import block, floor, lua, trigger

MEDDLER = """
local touching = {}
local function meddle(other)
  local target = math.random() < 0.5 and gameObject or gameObject.getObject(other.id)
  if not target or not target.hasTag("loose") then return end
  local dice = math.random(14)
  if dice == 1 then target.destroy()
  elseif dice == 2 then target.setEnabled(false)
  elseif dice == 3 then target.setScale(0.5 + math.random(), 0.5 + math.random(), 1)
  elseif dice == 4 then target.setPosition(math.random(-4, 4), math.random(1, 5), 0)
  elseif dice == 5 then target.addImpulse(0, 20, 0)
  elseif dice == 6 and #gameObject.getObjectsByTag("loose") < 25 then gameObject.spawn("ball", {0, 5, 0})
  end
end
local function enter(other)
  assert(not touching[other.id], "two enters")
  touching[other.id] = true
  meddle(other)
end
local function exit(other)
  assert(touching[other.id], "an exit with no enter")
  touching[other.id] = nil
  meddle(other)
end
function init() gameObject.registerForCollisions() end
onCollisionEnter, onTriggerEnter, onCollisionExit, onTriggerExit = enter, enter, exit, exit
"""
SHAPES = {"ball": {"type": "sphere"}, "box": {"type": "cube"}, "pill": {"type": "capsule", "radius": 0.3}}
ARENA = [
    floor(),
    block("left", (-6, 5, 0), (1, 10, 20)),
    block("right", (6, 5, 0), (1, 10, 20)),
    trigger(position=(0, 1, 0), size=(4, 2, 4), script=lua(MEDDLER)),
]


def prefabs(**body):
    return {
        name: {"shape": shape, "body": {"mass": 5, **body}, "tags": ["loose"], "script": lua(MEDDLER)}
        for name, shape in SHAPES.items()
    }


def abuse(game, dice, joint_types):
    loose, place = game.objects("loose"), (dice.uniform(-4, 4), dice.uniform(0.5, 5), 0)
    if len(loose) < 12:
        game.spawn_prefab(dice.choice(list(SHAPES)), place, (0, 0, dice.uniform(0, 360)))
        return
    one, other = dice.sample(loose, 2)
    dice.choice(
        [
            one.destroy,
            lambda: setattr(one, "position", place),
            lambda: one.reset_physics_state(place),
            lambda: one.add_impulse((dice.uniform(-200, 200), dice.uniform(-200, 200), 0)),
            lambda: one.add_torque((0, 0, 500)),
            lambda: setattr(one, "scale", (dice.uniform(0.3, 2), dice.uniform(0.3, 2), 1)),
            lambda: setattr(one, "enabled", not one.enabled),
            lambda: setattr(one, "enabled", True),
            lambda: one.set("body", "motion", dice.choice(["dynamic", "dynamic", "kinematic", "static"])),
            lambda: one.set("collider", "restitution", dice.choice([0, 0.7])),
            lambda: one.add(Joint(type=dice.choice(joint_types), a=one.id, b=other.id, axis=(0, 0, 1))),
        ]
    )()


def churn(game, seed, steps, joint_types=("fixed", "point", "hinge")):
    dice = random.Random(seed)
    for _ in range(steps):
        abuse(game, dice, joint_types)
        game.step()
        assert np.isfinite(game.poses()[1]).all()


def clear(game):
    while loose := game.objects("loose"):
        for thing in loose:
            thing.destroy()
        game.step()
    game.step(2)


def assert_paired(game):
    open_pairs = Counter()
    for contact in game.report()["contacts"]:
        pair = (contact["a"], contact["b"])
        open_pairs[pair] += 1 if contact["type"] == "enter" else -1
        assert open_pairs[pair] in (0, 1)
    assert len(open_pairs) > 50
    assert {id for pair in +open_pairs for id in pair} <= {table["id"] for table in ARENA}


def remains(game):
    """How many objects and solids of this game something still refers to."""
    gc.collect()
    world = game.simulation.world
    nodes = (
        thing.node if type(thing) is Solid else thing for thing in gc.get_objects() if type(thing) in (Node, Solid)
    )
    return sum(node.world is world for node in nodes)


@pytest.mark.parametrize("seed", range(2))
def test_events_pair_up_and_nothing_is_left(play, seed):
    game = play(*ARENA, prefabs=prefabs(), seed=seed)
    game.step(2)
    before = remains(game)
    churn(game, seed, 300)
    clear(game)
    assert_paired(game)
    assert remains(game) == before


def test_the_same_abuse_gives_the_same_state(play):
    games = [play(*ARENA, prefabs=prefabs(lock_2d=True)) for _ in range(2)]
    for game in games:
        churn(game, 7, 150)
    assert games[0].state_hash() == games[1].state_hash()


def test_events_pair_up_across_moves_between_engines():
    with jostle.Game({"objects": ARENA, "prefabs": prefabs(lock_2d=True)}, all_contacts=True) as game:
        churn(game, 1, 100)
        assert game.engine == "pymunk"
        game.spawn(Transform(position=(0, 1, 50)), Sphere(), Body(), Collider(collides_with=[]))
        churn(game, 2, 100)
        churn(game, 3, 100, ("distance", "cone"))
        clear(game)
        assert (game.engine, game.journal.errors) == ("rapier", {})
        assert_paired(game)


@pytest.mark.parametrize("seed", range(4))
def test_extreme_values_give_no_nan(play, engine, seed):
    dice, game = random.Random(seed), play(floor())
    things = []
    for _ in range(8):
        size = dice.choice([1e-4, 1, 1e6])
        shape = dice.choice([Sphere(radius=size), Cube(size=(size, dice.choice([1e-4, 1, 1e6]), 1))])
        body = Body(
            lock_2d=engine == "pymunk" or dice.random() < 0.5,
            lock_rotation=dice.random() < 0.3,
            mass=dice.choice([1e-6, 1, 1e15]),
            gravity_factor=dice.choice([-1000, 1, 1000]),
            linear_damping=dice.choice([0, 1000]),
        )
        feel = Collider(friction=dice.choice([0, 100]), restitution=dice.choice([0, 1]))
        things.append(game.spawn(Transform(position=(dice.choice([0, 1, 1e9]), 1, 0)), shape, body, feel))
    for one, other in pairwise(things[:4]):
        game.spawn(Joint(type=dice.choice(["fixed", "point", "hinge"]), a=one.id, b=other.id, axis=(0, 0, 1)))
    for _ in range(40):
        dice.choice(things).add_force((1e15, -1e15, 0), (1e9, 0, 0))
        dice.choice(things).velocity = (1e6, 0, 0)
        game.step()
        assert np.isfinite(game.poses()[1]).all()
        assert np.isfinite([thing.velocity for thing in things]).all()
