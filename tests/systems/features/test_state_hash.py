"""Two games that differ only in a feature's state have different hashes, and equal games have equal ones."""

import pytest

from jostle.components import Joint
from jostle.systems.features.input.state import InputEvent
from jostle.systems.features.soft_bodies.body import SoftBodyState
from support import NO_GRAVITY, ball, block, cube, floor, lua, needs_3d, trigger

LISTENING = lua("function init() gameObject.registerForCollisions() end\nfunction onTriggerEnter() end")


def send(game, *events):
    for event in (*events, {}, {}):
        game.input.feed(InputEvent(**event))
        game.step()


def throttle(game, amount):
    game.object("it").set_vehicle_input(amount)


def steering(game, amount):
    game.object("it").set_vehicle_input(0, amount)
    game.step(3)
    game.object("it").set_vehicle_input()


def walking(game, amount):
    game.object("it").character_velocity = (amount, 0, 0)


def tween_delay(game, amount):
    game.object("it").tween("position.x", 5, 1, delay=1 + amount)
    game.step(2)


def looking_up(game, amount):
    send(game, {}, {"look": (0, 50 * amount)})


def zooming(game, amount):
    send(game, {"scroll": 1 + amount})


def joint_frames(game, amount):
    it = game.object("it")
    it.position = (amount, 0, 0)
    game.object("pin").add(Joint(type="point", a="it"))
    game.step()
    it.position = (0, 0, 0)


def rippling(game, amount):
    game.step()
    game.object("it").node.state(SoftBodyState).vertices["velocity"][7, 1] += amount


def grazing(game, amount):
    """A millimetre from a trigger, it is still inside only if it came from there."""
    for x in (3 - 3 * amount, 1.501):
        game.object("it").position = (x, 0, 0)
        game.step(2)


def group_table(game, amount):
    game.perform(None, "groups", [{"group_id": 1, "disabled_pairs": [[0, amount]]}])


def capturing(game, amount):
    game.input.captured = bool(amount)


CASES = {
    group_table: [],
    capturing: [],
    throttle: [block("it", vehicle={})],
    steering: [block("it", vehicle={})],
    walking: [{"id": "it", "character": {}}],
    tween_delay: [{"id": "it"}],
    looking_up: [{"id": "it", "character": {}, "camera": {"mode": "first_person"}}],
    zooming: [block("it")],
    joint_frames: [ball("it", (0, 0, 0)), {"id": "pin", "position": [0, 4, 0]}],
    rippling: [{"id": "it", "cloth": {}}],
    grazing: [ball("it", (3, 0, 0)), trigger(script=LISTENING)],
}


@needs_3d
@pytest.mark.parametrize("change", CASES, ids=lambda change: change.__name__)
def test_state_that_no_pose_shows_is_in_the_hash(play, change):
    games = [play(*CASES[change], physics=NO_GRAVITY) for _ in range(3)]
    for game, amount in zip(games, (0, 1, 1), strict=True):
        change(game, amount)
    first, second, third = games
    assert first.report()["objects"] == second.report()["objects"]
    assert first.state_hash() != second.state_hash() == third.state_hash()


@pytest.mark.parametrize("setting", ["rate", "bounce_threshold"])
def test_the_physics_settings_are_in_the_hash(play, setting):
    first, second, third = (play(physics={setting: value}).state_hash() for value in (30, 40, 40))
    assert first != second == third


@needs_3d
def test_watching_a_game_does_not_change_its_hash(play):
    objects = (
        floor(),
        {"id": "hero", "position": [0, 1, 0], "character": {}},
        block("car", (6, 1, 0), (2, 0.5, 4), vehicle={}),
        cube(position=(2, 0.5, 0)),
        trigger(position=(2, 1, 0)),
    )
    watched, unseen = play(*objects), play(*objects, all_contacts=False)
    watched.object("cube").on_contact(lambda event: None)
    assert not watched.object("hero").is_grounded and watched.object("car").vehicle_input == (0, 0, 0, 0)
    for _ in range(8):
        assert watched.state_hash() == unseen.state_hash()
        for game in (watched, unseen):
            game.object("hero").character_velocity = (2, -1, 0)
            game.step(10)
