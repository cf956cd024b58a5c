"""Light links under a heavy load, as on a wrecking ball."""

import math

import pytest

import jostle
from joinery import Z, joint, trace
from support import ENGINES, cube

LINKS = 12


def chain(pitch, load, **body):
    """Links of 1 kg, level from the origin, the last of which is the load."""
    objects = []
    for n in range(LINKS):
        mass, size = load if n == LINKS - 1 else 1, (0.9 * pitch, 0.2 * pitch, 0.2 * pitch)
        objects.append(cube(f"link{n}", ((n + 0.5) * pitch, 0, 0), size, body={"mass": mass, **body}))
        objects.append(joint("hinge", f"link{n}", n and f"link{n - 1}", (n * pitch, 0, 0), f"pin{n}", axis=Z))
    return objects


def stretch(game, pitch):
    end = game.object(f"link{LINKS - 1}")
    return max(trace(game, 150, lambda: math.hypot(*end.position))) / ((LINKS - 0.5) * pitch) - 1


@pytest.mark.parametrize("locked", [False, True])
@pytest.mark.parametrize(("pitch", "load"), [(0.5, 1), (0.5, 30), (0.5, 100), (0.025, 1)])
def test_auto_takes_an_engine_that_holds_the_chain(pitch, load, locked):
    with jostle.Game({"objects": chain(pitch, load, lock_2d=locked)}) as game:
        assert stretch(game, pitch) < 0.03
        assert not game.report()["warnings"]


@pytest.mark.parametrize(("pitch", "load", "first"), [(10, 1, "rapier"), (0.5, 30, "pymunk")])
def test_an_easy_chain_changes_no_engine(pitch, load, first):
    with jostle.Game({"objects": chain(pitch, load, lock_2d=first == "pymunk")}) as game:
        assert stretch(game, pitch) < 0.03
        assert game.engine == (first if first in ENGINES else "rapier")


def test_a_named_engine_that_cannot_hold_the_chain_says_what_to_do(play, engine):
    game = play(*chain(0.5, 100))
    game.step()
    remedies = ["make the chain's links heavier" in warning for warning in game.report()["warnings"]]
    assert remedies == ([] if engine == "rapier" else [True])


def test_links_that_are_pinned_at_both_sides_make_a_chain_too():
    objects = chain(0.5, 100)
    for pin in objects[1::2]:
        pin["joint"]["type"] = "point"
        objects.append({**pin, "id": f"{pin['id']}-far", "position": [pin["position"][0], 0, 0.05]})
    with jostle.Game({"objects": objects}) as game:
        assert stretch(game, 0.5) < 0.03
