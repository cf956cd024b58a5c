"""What `Game.run` says in the terminal."""

import pytest

import jostle
from jostle.runtime.window import loop
from support import lua

SCRIPT = "print('hello') function init() error('early') end"


@pytest.fixture
def game(monkeypatch):
    monkeypatch.setattr(loop, "run_window", lambda game, **_: game.step(3))
    objects = [{"id": "a", "script": lua(SCRIPT)}, {"id": "b", "script": lua("function update() error('late') end")}]
    with jostle.Game({"objects": [*objects, {"id": "hero", "character": {}}]}) as game:
        game.object("hero").velocity = (5, 0, 0)
        yield game


def test_prints_warnings_and_errors_are_shown_once_each(game, capsys):
    game.run()
    game.run()
    out, err = capsys.readouterr()
    assert out == "hello\n"
    assert [err.count(text) for text in ("early", "late", "setCharacterVelocity", "character_velocity")] == [1] * 4


def test_a_programs_own_listener_is_kept(game, capsys):
    heard = []
    game.journal.listener = lambda kind, text: heard.append(kind)
    game.run()
    assert heard == ["error"]
    assert capsys.readouterr() == ("", "")


def test_it_needs_no_terminal(game, monkeypatch):
    monkeypatch.setattr("sys.stdout", None)
    monkeypatch.setattr("sys.stderr", None)
    game.run()
    assert game.steps == 3
