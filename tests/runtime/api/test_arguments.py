"""Short spellings and likely slips in arguments."""

import pytest

import jostle


def test_vector_arithmetic_takes_two_numbers():
    with jostle.Game({"physics": {"dimensions": 2}, "objects": [{"id": "a", "position": [1, 2, 3]}]}) as game:
        thing = game.object("a")
        thing.position += (1, 0)
        at = thing.position
        assert (at, at - (1, 0), (1, 1) + at, (1, 1) - at) == ((2, 2, 3), (1, 2, 3), (3, 3, 3), (-1, -1, -3))  # noqa: RUF005
        with pytest.raises(ValueError, match="two or three numbers"):
            at - (1,)


def test_a_path_is_not_a_recording():
    with pytest.raises(jostle.JostleError, match=r"Recording\.load"):
        jostle.Game(replay="run.json")


@pytest.mark.parametrize("key", [65361, None, ["left"]])
def test_a_key_goes_by_its_name(key):
    with jostle.Game() as game:
        for ask in (game.input.is_down, game.input.was_pressed, game.input.was_released):
            with pytest.raises(jostle.JostleError, match='such as "left"'):
                ask(key)
