"""Threads take turns with games."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import esper
import pytest

import jostle
from jostle.components import Body, Sphere, Text, Transform
from support import floor, lua

SPAWNER = """function update()
    gameObject.spawn("ball", { math.random() * 8, 3, 0 })
    local balls = gameObject.getObjectsByTag("ball")
    if #balls > 8 then balls[1].destroy() end
end"""


def history(engine, seed):
    ball = {"tags": ["ball"], "shape": {"type": "sphere"}, "body": {"lock_2d": True}}
    scene = {"prefabs": {"ball": ball}, "objects": [floor(), {"script": lua(SPAWNER)}]}
    seen = []
    with jostle.Game(scene, engine=engine, seed=seed) as game:
        game.add_system(lambda game, dt: seen.append(len(esper.get_component(Body))))
        for turn in range(30):
            made = game.spawn(Transform(position=(-3, 2 + turn, 0)), Sphere(), Body(lock_2d=True))
            made.add(Text(value="new"))
            made.add_impulse((seed, 0, 0))
            game.step()
            made.remove(Text)
            seen += [made.entity, game.queries.cast_ray_closest((-3, 99, 0), (0, -200, 0)).point, game.state_hash()]
        assert not game.journal.errors
    return seen


def test_games_on_threads_run_as_they_do_alone(engine):
    alone, interval = [history(engine, seed) for seed in range(3)], sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(3) as pool:
            assert list(pool.map(history, [engine] * 3, range(3))) == alone
    finally:
        sys.setswitchinterval(interval)


def test_threads_that_share_a_game_take_turns_and_one_can_stop_another(play):
    game, started = play(floor()), threading.Event()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(game.step, [10] * 9))
        assert game.steps == 90
        game.add_system(lambda game, dt: started.set())
        endless = pool.submit(game.step, 10**9)
        started.wait(60)
        game.quit()
        endless.result(60)


def test_a_system_that_waits_for_another_threads_game_gets_an_error_and_not_a_hang(monkeypatch):
    monkeypatch.setattr("jostle.systems.base.game_lock.PATIENCE", 0.05)
    with jostle.Game() as game, ThreadPoolExecutor(1) as pool:
        game.add_system(lambda game, dt: pool.submit(jostle.Game).result())
        with pytest.raises(jostle.JostleError, match="take turns"):
            game.step()


def test_esper_refuses_a_change_that_would_land_in_another_threads_game():
    with ThreadPoolExecutor(1) as pool, jostle.Game() as mine, pool.submit(jostle.Game).result() as other:
        with pytest.raises(jostle.JostleError, match="another thread"):
            esper.create_entity(Sphere())
        assert mine.objects() == other.objects() == []
