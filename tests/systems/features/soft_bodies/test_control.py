"""Pushes, velocities, moves and pins."""

import numpy as np
import pytest

import jostle
from jellies import distortion, jelly, sheet, soft_state, vertices
from jostle.components import JostleError
from jostle.runtime.cli.commands import demo_files
from jostle.systems.features.soft_bodies.body import SoftBodyState
from support import DT, NO_GRAVITY, G, ball, floor, lua, near, trigger


def pins(game):
    return vertices(game, "sheet")[soft_state(game, "sheet").mesh.pinned]


def test_an_impulse_of_800_sends_the_default_sphere_off_at_5_metres_a_second(play):
    script = "function init() gameObject.addImpulse(800, 0, 0) print(gameObject.getLinearVelocity().x) end"
    game = play(jelly(position=(0, 0, 0), script=lua(script)), physics=NO_GRAVITY)
    game.step(60)
    body = game.object("jelly")
    assert float(game.journal.log[0]) == near(800 / 162)
    assert (body.velocity, body.position) == (near((800 / 162, 0, 0)), near((800 / 162, 0, 0)))
    assert body.position == near(vertices(game).mean(axis=0), 1e-9)


def test_a_force_and_a_torque_last_one_step(play):
    game = play(jelly("cube", body={"angular_damping": 0}), physics=NO_GRAVITY)
    body = game.object("jelly")
    body.add_force((0, 0, 7500))
    body.add_torque((0, 1875, 0))
    game.step(30)
    # Five rows at 0, ±0.25 and ±0.5 have a mean square of 0.125.
    inertia = 125 * 2 * 0.125
    assert body.velocity == near((0, 0, 7500 * DT / 125))
    assert body.angular_velocity == near((0, 1875 * DT / inertia, 0), 0.01)
    assert body.forward == near((-np.sin(0.5), 0, -np.cos(0.5)), 0.02)


def test_velocities_are_set_read_and_kept(play):
    game = play(jelly(body={"velocity": [1, 0, 0], "angular_damping": 0}), physics=NO_GRAVITY)
    body = game.object("jelly")
    game.step()
    assert body.velocity == near((1, 0, 0))
    body.angular_velocity, body.velocity = (0, 0, 6), (0, 2, 0)
    assert (body.velocity, body.angular_velocity) == (near((0, 2, 0)), near((0, 0, 6)))
    game.step(120)
    assert (body.velocity, body.angular_velocity) == (near((0, 2, 0)), near((0, 0, 6), 0.1))


def test_gravity_factor_and_damping_apply(play):
    game = play(
        jelly(body={"gravity_factor": -0.5}),
        jelly(id="slow", position=(9, 0, 0), body={"gravity_factor": 0, "linear_damping": 2, "velocity": [3, 0, 0]}),
    )
    game.step(60)
    assert game.object("jelly").velocity.y == near(G / 2)
    assert game.object("slow").velocity.x == near(3 * (1 - 2 * DT) ** 60)


def test_set_position_keeps_momentum_and_reset_stops_it_and_restores_its_form(play):
    game = play(floor(), jelly(soft={"pressure": 0}, body={"velocity": [2, 0, 0]}))
    body, rest = game.object("jelly"), vertices(game)
    game.step(20)
    speed = body.velocity.x
    body.position = (10, 20, 0)
    game.step()
    assert (body.position, body.velocity.x) == (near((10, 20, 0), 0.1), near(speed))
    body.reset_physics_state((0, 30, 5), (0, 90, 0))
    assert (body.velocity, body.position) == ((0, 0, 0), (0, 30, 5))
    body.add_impulse((162, 0, 0))
    game.step()
    assert (body.velocity, body.forward) == (near((1, -G * DT, 0)), near((-1, 0, 0)))
    assert distortion(rest, vertices(game)) < 1e-6


def test_a_disabled_body_waits_and_its_setters_work(play):
    game = play(jelly(), physics=NO_GRAVITY)
    body = game.object("jelly")
    body.enabled = False
    body.velocity, body.position = (1, 0, 0), (0, 7, 0)
    game.step(30)
    assert (body.position, game.queries.overlap_point((0, 7, 0))) == ((0, 7, 0), [])
    body.enabled = True
    game.step(60)
    assert body.position == near((1, 7, 0))


@pytest.mark.parametrize(("pinned", "count"), [("corners", 4), ("edge", 11), ([0, 60], 2)])
def test_pins_stay_and_the_free_vertices_take_all_of_a_push(play, pinned, count):
    game = play(sheet(cloth={"pinned": pinned}), physics=NO_GRAVITY)
    start, body = pins(game), game.object("sheet")
    body.add_impulse((0, 242, 0))
    assert (len(start), body.mass, body.velocity) == (count, 121, near((0, 2, 0)))
    game.step(10)
    assert pins(game) == near(start, 1e-9)
    assert body.position.y > 3.02
    assert start[0] == near((-1, 3, -1))


def test_a_sheet_pinned_by_its_edge_hangs_and_an_unpinned_one_falls(play):
    game = play(floor(), sheet(cloth={"pinned": "edge"}), sheet((5, 3, 0), "loose", {"pinned": "none"}))
    game.step(480)
    assert game.object("sheet").position == near((0, 2, -1), 0.03)
    assert game.object("loose").position == near((5, 0.02, 0), 0.005)


@pytest.mark.parametrize(
    "move",
    [
        "gameObject.setPosition(game.getTime(), 3, 0)",
        "gameObject.setPosition(gameObject.getPosition() + vmath.vector3(dt, 0, 0))",
    ],
)
def test_pins_follow_the_object_however_a_script_moves_it(play, move):
    game = play(sheet(script=lua(f"function update(dt) {move} end")))
    game.step(120)
    assert pins(game).mean(axis=0) == near((2, 3, 0), 0.02)
    assert game.object("sheet").position.y < 2.95


def test_pins_follow_a_leap_a_turn_and_a_parent(play):
    mast = {"id": "mast", "position": [0, 3, 0], "children": [sheet((0, 0, 0), cloth={"pinned": "edge"})]}
    game = play(mast)
    game.step(400)
    game.object("mast").position = (50, 4, 0)
    game.step(2)
    assert pins(game).mean(axis=0) == near((50, 4, -1))
    assert abs(game.object("sheet").velocity.x) < 0.1
    game.object("sheet").rotation = (0, 90, 0)
    game.step(2)
    assert pins(game).mean(axis=0) == near((49, 4, 0))


def test_a_pin_that_is_no_vertex_is_refused(play):
    with pytest.raises(JostleError, match=r"pinned.*0 to 120"):
        play(sheet(cloth={"pinned": [121]}))


def test_a_trigger_kicks_it_as_in_the_manual(play):
    script = """
    function init() gameObject.registerForCollisions() end
    function onTriggerEnter(other) gameObject.getObjectByName("Jelly Ball").addImpulse(800, 0, 0) end
    """
    game = play(jelly(position=(0, 3, 0), name="Jelly Ball"), trigger(script=lua(script)))
    game.step(60)
    assert game.object("jelly").velocity.x == near(800 / 162)


def test_runs_repeat_exactly_and_bodies_leave_nothing_behind(play):
    hashes = set()
    for _ in range(2):
        game = play(floor(), jelly("cube"), sheet(cloth={"pinned": "none"}), ball(position=(0.2, 4, 0)))
        game.step(90)
        hashes.add(game.state_hash())
    assert len(hashes) == 1
    for id in ("jelly", "sheet"):
        game.object(id).destroy()
    game.step(2)
    kinds = [c["type"] for c in game.report()["contacts"] if {"jelly", "sheet"} & {c["a"], c["b"]}]
    assert kinds.count("enter") == kinds.count("exit") > 0
    assert game.simulation.world.each(SoftBodyState) == []


def test_jelly_demo_drops_a_crate_on_every_shape_and_kicks_the_ball(engine):
    with jostle.Game.load(demo_files()["jelly"], engine=engine, all_contacts=True) as game:
        game.step(540)
        struck = {c["a"] for c in game.report()["contacts"] if c["b"].startswith("crate")}
        assert struck >= {"cube", "cylinder", "ring", "capsule", "ball"}
        assert game.state["kicks"] >= 3
        assert not (game.journal.errors or game.journal.warnings)


def test_cloth_demo_flies_the_flag_and_catches_the_ball(engine):
    with jostle.Game.load(demo_files()["cloth"], engine=engine) as game:
        game.step(300)
        assert game.object("flag").position.x > -4.2
        assert 1 < game.object("ball").position.y < 2.4
        assert not (game.journal.errors or game.journal.warnings)
