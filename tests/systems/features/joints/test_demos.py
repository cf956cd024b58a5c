"""The demos of joints and of the plane show what they say."""

import math

import pytest

import jostle
from jostle.runtime.cli.commands import demo_files
from jostle.systems.features.joints.system import Joints
from support import near


@pytest.fixture
def demo():
    games = []
    yield lambda name: games.append(jostle.Game.load(demo_files()[name], all_contacts=True)) or games[-1]
    for game in games:
        assert not game.journal.errors
        assert not game.journal.warnings
        game.close()


def test_pachinko_runs_on_pymunk_and_no_ball_sticks_or_escapes(demo):
    game = demo("pachinko")
    game.step(200)
    early = game.objects("ball")
    game.step(700)
    assert game.engine == "pymunk"
    assert len(early) > 20
    assert not any(ball.is_valid for ball in early)
    assert sum(game.state["caught"]) + len(game.objects("ball")) == near(150, 1)
    assert game.object("left-spinner").angular_velocity[2] == near(2.5, 0.01)


def test_a_ragdoll_reaches_the_bottom_whole_and_its_filtered_limbs_never_touch(demo):
    game = demo("ragdoll")
    game.step(260)
    doll = next(thing for thing in game.objects() if thing.name == "doll").id
    assert game.object(f"{doll}/head").world_position[1] < 2
    joints = game.simulation.app[Joints].frames()
    assert len(joints) == 40
    assert max(math.dist(on_a, on_b) for node, on_a, on_b, _ in joints if node.parent.id == doll) < 0.02
    touched = [{contact["a"], contact["b"]} for contact in game.report()["contacts"]]
    assert {f"{doll}/left-thigh", f"{doll}/right-thigh"} not in touched
    assert any(f"{doll}/chest" in pair for pair in touched)


def test_the_bridge_carries_barrels_and_breaks_under_the_boulder(demo):
    game = demo("bridge")
    game.step(400)
    barrel = next(thing for thing in game.objects() if thing.name == "barrel")
    assert barrel.position[0] > 5
    assert game.object("plank-6").position[1] > 2.8
    game.step(200)
    assert "broke under" in game.object("caption").get("text", "value")
    assert game.object("plank-6").position[1] < 1.5
    assert game.object("hinge-5").get("joint", "type") == "hinge"
