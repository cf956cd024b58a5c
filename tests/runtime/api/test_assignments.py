"""Slips in assigning to a game or an object."""

import warnings

import pytest

import jostle
from support import block


@pytest.fixture
def game():
    with jostle.Game({"objects": [block("box")]}) as game:
        yield game


@pytest.mark.parametrize(
    ("name", "words"),
    [
        *((name, 'Did you mean "paused"') for name in ("pause", "isPaused", "puased")),
        ("State", 'Did you mean "state"'),
        ("restart", r"hides the method of that name. Call restart\("),
    ],
)
def test_a_slip_on_a_game_warns_at_its_line_and_is_still_stored(game, name, words):
    with pytest.warns(UserWarning, match=words) as caught:
        setattr(game, name, True)
    assert getattr(game, name) is True and not game.paused and caught[0].filename == __file__


def test_a_program_keeps_its_own_attributes_on_a_game_and_may_replace_a_method(game):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for name in ("score", "stats", "status", "stage", "start", "passed", "paused_at"):
            setattr(game, name, 0)
        game.paused, game.report = True, lambda: "mine"
    assert game.score == 0 and game.paused and game.report() == "mine"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("postion", 'Did you mean "position"'),
        ("destroy", r"call destroy\("),
        ("is_grounded", "'is_grounded' cannot be assigned. It can only be read"),
    ],
)
def test_a_slip_on_an_object_is_refused_with_the_remedy(game, name, words):
    with pytest.raises(AttributeError, match=words):
        setattr(game.object("box"), name, True)


def test_the_volume_is_not_an_attribute(game):
    with pytest.raises(AttributeError, match="set_volume"):
        game.audio.volume = 0.5
