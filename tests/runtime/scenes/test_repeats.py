"""Objects that differ only in name and place are read once, and a restart runs as a fresh game does."""

import pytest

import jostle
from jostle.components import Collider

CRATE = {"shape": {"type": "cube"}, "collider": {"friction": 0.5}}


def test_repeated_objects_keep_their_own_names_places_and_components():
    prefabs = {"post": {**CRATE, "position": {"x": 7, "y": 8, "z": 9}, "children": [{"id": "cap"}]}}
    objects = [{"id": f"c{n}", "position": [2 * n, 0, 0], **CRATE} for n in range(3)]
    objects += [{"prefab": "post", "position": at} for at in ([0, 5, 0], [0, 9, 0], {"x": -4})]
    with jostle.Game({"prefabs": prefabs, "objects": objects}) as game:
        game.object("c1")[Collider].friction = 0.9
        assert [game.object(f"c{n}")[Collider].friction for n in range(3)] == [0.5, 0.9, 0.5]
        ids = ("c2", "post", "post-2", "post-2/cap", "post-3")
        places = dict(zip(*game.poses(), strict=True))
        assert [places[id][:3].tolist() for id in ids] == [[4, 0, 0], [0, 5, 0], [0, 9, 0], [0, 9, 0], [-4, 8, 9]]
        game.restart()
        assert game.object("c1")[Collider].friction == 0.5


@pytest.mark.parametrize(
    ("good", "bad", "message"),
    [
        ({"position": [0, 0, 0]}, {"position": [0, 0]}, 'object "b": position: got'),
        ({"collider": {"trigger": True}}, {"collider": {"trigger": 1}}, 'object "b": collider.trigger: got 1'),
        ({"collider": {"friction": -1}}, {"collider": {"friction": -1}}, 'object "b": collider.friction'),
    ],
)
def test_a_mistake_in_a_repeat_is_named(good, bad, message):
    with pytest.raises(jostle.JostleError, match=message):
        jostle.Game({"objects": [{"id": "a", **CRATE, **good}, {"id": "b", **CRATE, **bad}]})


@pytest.mark.parametrize("engine", ["rapier", "bullet"])
def test_a_restart_among_many_static_cubes_runs_as_a_fresh_game(engine):
    pytest.importorskip({"rapier": "rapier3d", "bullet": "pybullet"}[engine])
    cubes = [
        {"id": f"c{n}", "position": [n % 8 * 2, n % 3, n // 8 * 2], "rotation": [0, 10 * n, 0], **CRATE}
        for n in range(64)
    ]
    boxes = [
        {"id": f"b{n}", "position": [n % 8 * 2, n % 3 + 1.2, n // 8 * 2], "shape": {"type": "cube"}, "body": {}}
        for n in (5, 30, 63)
    ]
    with jostle.Game({"objects": cubes + boxes}, engine=engine) as game:
        game.step(30)
        fresh = game.poses()[1].tolist()
        assert [game.object(f"b{n}").position.y for n in (5, 30, 63)] == pytest.approx([3, 1, 1], abs=0.02)
        game.object("c30").destroy()
        game.step(30)
        assert game.object("b30").position.y < 0.5
        game.restart()
        game.step(30)
        assert game.poses()[1].tolist() == fresh
