"""A field's table of names, edited in place."""

import copy

import pytest
from sheets import COLORS, paint

import jostle
from jostle.components import Mesh, Sprite


def test_an_edit_is_converted_and_checked_as_an_assignment_is(tmp_path):
    sprite = {"image": paint(tmp_path / "a.png", [COLORS]), "frame_size": 1, "animations": {"run": {"frames": [1, 2]}}}
    with jostle.Game({"objects": [{"id": "hero", "sprite": sprite}]}, folder=tmp_path) as game:
        hero = game.object("hero")
        table = hero[Sprite].animations
        run = table["run"]
        game.step()
        table["jump"] = {"frames": [3]}
        table.update(fall={"frames": [4]})
        assert table.setdefault("idle", {"frames": [1]}).frames == (1,)
        del table["idle"]
        with pytest.raises(jostle.JostleError, match=r"sprite\.animations\.bad\.frames"):
            table["bad"] = {"frames": [0]}
        run.frames = (2,)
        assert list(hero[Sprite].animations) == list(copy.copy(table)) == ["run", "jump", "fall"]
        for name, frame in (("jump", 3), ("fall", 4), ("run", 2)):
            hero.play_animation(name)
            game.step()
            assert hero[Sprite].frame == frame


def test_a_bad_edit_of_a_meshs_surfaces_only_warns():
    mesh = Mesh(file="a.obj", surfaces={})
    mesh.surfaces["ice"] = {"friction": 0}
    with pytest.warns(UserWarning, match="surfaces.mud"):
        mesh.surfaces["mud"] = 5
    assert {name: surface.friction for name, surface in mesh.surfaces.items()} == {"ice": 0}
