"""Callbacks that could never be called, or not as they are written."""

from collections import deque

import pytest

import jostle
from jostle.components import Button
from support import ball


def ignore(*_):
    pass


@pytest.mark.parametrize(
    ("keys", "method", "advice"),
    [
        ({"widget": {}}, "on_click", "has no Button, so on_click does nothing. Add one."),
        ({"button": {}}, "on_change", "use on_click."),
        ({"slider": {}}, "on_click", "use on_change."),
        ({"slider": {}}, "on_submit", "has no TextInput"),
        ({}, "on_arrive", "has no Agent"),
        ({}, "on_animation_end", "has no Sprite or Model"),
        ({"button": {"toggle": True}}, "on_change", None),
        ({"text_input": {}}, "on_submit", None),
    ],
)
def test_one_that_nothing_calls_gets_a_warning(keys, method, advice):
    with jostle.Game({"objects": [{"id": "a", **keys}]}) as game:
        getattr(game.object("a"), method)(ignore)
        game.step()
        assert [advice in text for text in game.report()["warnings"] if method in text] == [True] * bool(advice)


def test_the_component_may_come_after_its_callback():
    with jostle.Game({"objects": [{"id": "a", "text": {"value": "Go"}}]}) as game:
        game.object("a").on_click(ignore)
        game.object("a").add(Button())
        game.step()
        assert game.report()["warnings"] == []


def test_parameters_are_checked_at_once():
    with jostle.Game({"objects": [ball("a")]}) as game:
        thing = game.object("a")
        with pytest.raises(jostle.JostleError, match=r"on_click calls callback\(\).* no parameters"):
            thing.on_click(lambda event: None)
        with pytest.raises(jostle.JostleError, match=r"on_change calls callback\(value\)"):
            thing.on_change(lambda: None)
        with pytest.warns(UserWarning, match=r"on_contact calls callback\(contact\)") as caught:
            thing.on_contact(lambda: None)
        assert caught[0].filename == __file__
        thing.on_change(deque().append)
        thing.on_click(game.quit)
