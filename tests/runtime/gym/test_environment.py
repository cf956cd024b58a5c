"""`jostle.gym`, held to Gymnasium's own checks."""

import importlib
import sys
from functools import partial

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv

import jostle
from jostle.gym import JostleEnv
from screens import coloured, require_opengl


def fetch(**options):
    def observe(game):
        return [game.object("ball").position.x, game.object("coin").position.x]

    return JostleEnv(jostle.DEMOS / "fetch.toml", **{"actions": ["left", "right"], "observe": observe, **options})


def scripted(folder, source, **options):
    (folder / "main.toml").write_text('id = "test.gym"\n[[objects]]\nscript = "a.lua"')
    (folder / "a.lua").write_text(source)
    return JostleEnv(folder, ["a"], lambda game: game.state.get("seen", 0), **options)


@pytest.mark.filterwarnings("ignore:.*not having a spec")
def test_it_passes_gymnasiums_checks(engine):
    with fetch(engine=engine) as env:
        check_env(env)


@pytest.mark.filterwarnings("ignore:.*not having a spec")
def test_pixels_show_the_game():
    require_opengl()
    with fetch(observe="pixels", size=(96, 54), render_mode="rgb_array", frame_skip=20) as env:
        before, after = env.reset(seed=1)[0], env.step([0, 1])[0]
        assert before in env.observation_space and before.shape == (54, 96, 3) and (before != after).any()
        assert (env.reset(seed=1)[0] == before).all()
        assert env.render().shape == (360, 640, 3) and coloured(env.render(), (1, 0.8, 0.2)).any()


@pytest.mark.parametrize("vector", [SyncVectorEnv, AsyncVectorEnv])
def test_environments_in_a_vector_run_as_they_do_alone(vector):
    make, actions = partial(fetch, frame_skip=5, max_steps=3), np.array([[1, 0], [0, 1]])
    envs = vector([make, make])
    envs.reset(seed=7)
    together = [envs.step(actions) for _ in range(4)]
    envs.close()
    assert [list(result[3]) for result in together] == [[False] * 2, [False] * 2, [True] * 2, [False] * 2]
    for index, side in enumerate((-1, 1)):
        with make() as env:
            env.reset(seed=7 + index)
            alone = [env.step(actions[index])[0] for _ in range(3)] + [env.reset()[0]]
        assert np.array_equal(alone, [result[0][index] for result in together]) and alone[2][0] * side > 0.3


def test_an_action_is_held_and_skipped_frames_add_up_until_the_end(tmp_path):
    source = 'function update() if input.wasPressed("a") then game.state.seen = (game.state.seen or 0) + 1 end end'
    with scripted(
        tmp_path, source, reward=lambda game: game.steps, done=lambda game: game.steps == 7, frame_skip=2
    ) as env:
        for _ in range(2):
            env.reset()
            results = [env.step([bit])[:3] for bit in (1, 1, 0, 1)]
            assert results == [(1, 3, False), (1, 7, False), (1, 11, False), (2, 7, True)]


def test_each_episode_begins_in_the_first_scene_with_no_saves(tmp_path):
    (tmp_path / "over.toml").write_text("")
    source = """function init() game.state.seen = game.load("runs") or 0 game.save("runs", game.state.seen + 1) end
    function update() game.loadScene("over.toml") end"""
    with scripted(tmp_path, source) as env:
        for _ in range(2):
            assert env.reset()[0] == 0 and env.game.saves.load("runs") == 1
            env.step([0])
            assert env.game.objects() == []
    assert not (tmp_path / "user-data").exists()


def test_a_scripts_error_is_a_warning(tmp_path):
    with scripted(tmp_path, "function update() error('oops') end") as env, pytest.warns(match="a.lua:1.*oops"):
        env.step([0])


@pytest.mark.parametrize(
    ("options", "action", "words"),
    [
        ({"actions": ["lefft"]}, [0], 'Did you mean "left"'),
        ({"observe": "pixel"}, [0, 0], "observe"),
        ({"observe": lambda game: None}, [0, 0], "finite numbers"),
        ({"observe": lambda game: [0] * (1 + game.steps)}, [0, 0], "one size"),
        ({"reward": lambda game: None}, [0, 0], "reward must return a number"),
        ({"frame_skip": 0}, [0, 0], "frame_skip"),
        ({"frameskip": 2}, [0, 0], 'Did you mean "frame_skip"'),
        ({"keep_saves": True}, [0, 0], "no saves"),
        ({}, 1, "a list of 2"),
        ({}, [0.5, 0], "0 or 1"),
    ],
)
def test_a_mistake_is_explained(options, action, words):
    with pytest.raises(jostle.JostleError, match=words), fetch(**options) as env:
        env.step(action)


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    for name in ("jostle.gym", "jostle.runtime.gym.environment"):
        monkeypatch.delitem(sys.modules, name)
    with pytest.raises(ImportError, match=r'not installed.*pip install "gymnasium'):
        importlib.import_module("jostle.gym")
