import pytest

import jostle
from support import ENGINES, ball


@pytest.fixture
def engine(request):
    """Hides the suite's own, so that the cases can be named below."""
    return request.param


def pytest_generate_tests(metafunc):
    """Names each case for the engine that runs it."""
    chosen = any("engine" in mark.args[0] for mark in metafunc.definition.iter_markers("parametrize"))
    if "engine" in metafunc.fixturenames and not chosen:
        names = {"bullet": "refused-then-rapier"} if "rig" in metafunc.fixturenames else {}
        metafunc.parametrize("engine", ENGINES, ids=[names.get(name, name) for name in ENGINES], indirect=True)


@pytest.fixture
def rig(play, engine):
    """Like `play`, for joints beyond Bullet's. There it asserts the refusal, and runs the scene on `auto`.

    That gives Rapier a second time, so the bodies are then locked to the plane unless `locked` is false.
    """
    games = []

    def start(*objects, physics=None, locked=True, **scene):
        if engine != "bullet":
            return play(*objects, physics=physics, **scene)
        with pytest.raises(jostle.JostleError, match=r'the bullet engine cannot simulate. Use engine = "auto"'):
            play(*objects, physics=physics, **scene)
        objects = [{**o, "body": {**o["body"], "lock_2d": locked}} if "body" in o else o for o in objects]
        objects.append(ball("stray", (0, 0, 100)))
        games.append(jostle.Game({"objects": objects, "physics": physics or {}, **scene}, all_contacts=True))
        assert games[-1].engine == "rapier"
        return games[-1]

    yield start
    for game in games:
        assert not game.journal.errors
        game.close()
