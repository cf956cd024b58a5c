"""A forked process lacks its parent's threads. Games in it run, or say why not, and never wait for those threads."""

import os
import subprocess
import sys

import pytest

from screens import require_opengl

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")

# Each test has a process of its own, so that it decides what is garbage at the fork.
START = """
import faulthandler, gc, os, sys
import jostle

def make(count=1, **options):
    ball = {"shape": {"type": "sphere"}, "body": {"lock_2d": True}}
    return jostle.Game({"objects": [{**ball, "position": [2 * n, 0, 0]} for n in range(count)]}, **options)

def forked(work):
    if child := os.fork():
        assert os.waitpid(child, 0)[1] == 0
    else:
        faulthandler.dump_traceback_later(30, exit=True)
        work()
        sys.stdout.flush()
        os._exit(0)
"""


def printed(program, *arguments):
    done = subprocess.run([sys.executable, "-c", START + program, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_old_and_new_games_run_in_a_fork_as_in_its_parent(engine):
    program = """
games = [make(count, engine=sys.argv[1]) for count in (1, 40)]
for game in games:
    game.step(2)

def work():
    for game in (*games, make(40, engine=sys.argv[1])):
        game.step(5)
        print(game.state_hash(), game.cast_ray((0, 5, 0), (0, -9, 0)).point, flush=True)

forked(work)
work()
"""
    lines = printed(program, engine)
    assert len(set(lines)) == 3 and lines[:3] == lines[3:]


def test_a_fork_leaves_what_its_parent_drew_with_alone():
    require_opengl()
    program = """
def work():
    gc.collect()
    with make() as game:
        game.step(3)
        print(game.steps)

gc.disable()
with make() as game:
    game.pixels((16, 16))
del game
forked(work)
"""
    assert printed(program) == ["3"]


def test_a_fork_draws_unless_its_parent_has():
    require_opengl()
    program = """
games = [make()]

def work():
    for game in (games.pop(), make()):
        try:
            print(game.pixels((16, 16)).shape, flush=True)
        except jostle.JostleError as error:
            print(error, flush=True)
        game.close()
    gc.collect()

forked(work)
games[0].pixels((16, 16))
forked(work)
print(games[0].pixels((16, 16)).shape)
"""
    lines = printed(program)
    assert lines[:2] == ["(16, 16, 3)"] * 2 and lines[4:] == ["(16, 16, 3)"]
    assert all('context="spawn"' in line for line in lines[2:4])
