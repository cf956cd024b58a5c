"""Playback, through a component that has only clips."""

import numpy as np
import pytest

import jostle
from jostle.components import Component, setting
from jostle.components.schema.field_types import NAME, Maybe, Number
from jostle.systems.features.animation.system import Animations, Clip, ClipSource
from support import checked, near

CLIPS = {"walk": Clip(1.0), "run": Clip(0.5), "hit": Clip(0.25, loop=False)}


class Puppet(Component):
    animation: str | None = setting(Maybe(NAME), "", default=None)
    speed: float = setting(Number(), "", default=1.0)


class Puppets:
    components = (Puppet,)

    def install(self, app):
        app[Animations].add_source(ClipSource(Puppet, lambda puppet: CLIPS))


def start(source="", **puppet):
    return jostle.Game({"objects": [{"id": "p", "puppet": puppet, "script": checked(source)}]}, features=[Puppets])


def sample(game, time=None):
    found = game.simulation.app[Animations].sample(np.array([game.object("p").node.slot]), time)
    return [float(part[0]) for part in found]


def test_asking_each_step_does_not_restart_and_a_loop_wraps():
    with start("function update() gameObject.playAnimation('run', {speed = 2}) end") as game:
        game.step(21)
        assert sample(game)[0] == near(20 / 30 - 0.5, 1e-6)
        assert sample(game, 20.5 / 60)[0] == near(19.5 / 30 - 0.5, 1e-6)
        assert game.report()["objects"]["p"]["animation"] == "run"


@pytest.mark.parametrize(("options", "ends"), [("{}", [16, 31]), ("{restart = false}", [16]), ("{speed = -3}", None)])
def test_a_clip_that_does_not_loop_ends_once_each_time_it_plays(options, ends):
    source = f"""function update() gameObject.playAnimation('hit', {options}) end
        function onAnimationEnd(name) print(name .. math.floor(game.getTime() * 60 + 0.5)) end"""
    with start(source) as game:
        game.step(35)
        assert game.report()["log"] == [f"hit{step}" for step in ends or range(6, 36, 5)]


def test_a_stop_holds_and_a_repeat_after_it_plays_again():
    source = """function init() gameObject.playAnimation('walk') gameObject.playAnimation('walk')
        gameObject.stopAnimation() gameObject.playAnimation('walk')
        print(gameObject.get('puppet', 'animation'), table.concat(gameObject.getAnimations(), ' ')) end"""
    with start(source) as game:
        game.step(6)
        game.object("p").stop_animation()
        game.step(6)
        assert sample(game)[0] == near(0.1, 1e-6) and "animation" not in game.report()["objects"]["p"]
        assert game.report()["log"][0].split() == ["walk", "walk", "run", "hit"]


def test_a_blend_fades_from_the_clip_before_and_turns_back_smoothly():
    with start(animation="walk") as game:
        game.step(6)
        game.object("p").play_animation("run", blend=0.5)
        game.step(6)
        assert sample(game) == near([0.1, 0.2, 0.2], 1e-6)
        game.object("p").play_animation("walk", blend=0.5)
        assert sample(game)[1:] == near([0.1, 0.8], 1e-6)


def test_fields_steer_it_and_pausing_or_disabling_holds_it():
    with start("function onMessage(name) game.setPaused(name == 'pause') end", animation="walk", speed=0.5) as game:
        puppet = game.object("p")
        game.step(12)
        puppet[Puppet].speed = 2
        game.step(3)
        puppet.enabled = False
        game.step(5)
        puppet.enabled = True
        game.simulation.world.paused = True
        game.step(5)
        assert sample(game)[0] == near(0.2, 1e-6)
        puppet[Puppet].animation = "run"
        assert sample(game)[0] == 0


def test_the_time_is_in_the_hash():
    hashes = set()
    for speed in (1, 1, 2):
        with start() as game:
            game.object("p").play_animation("walk", speed=speed)
            game.step()
            game.object("p").stop_animation()
            hashes.add(game.report()["state_hash"])
    assert len(hashes) == 2


def test_an_unknown_name_lists_the_clips():
    with pytest.raises(jostle.JostleError, match=r'Did you mean "walk".*walk, run, hit'):
        start(animation="wlak")
    with start() as game, pytest.raises(jostle.JostleError, match=r'"p" has no animation "fly".*walk, run, hit'):
        game.object("p").play_animation("fly")
