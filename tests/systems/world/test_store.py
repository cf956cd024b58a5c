"""The slot table, state components, and esper as the one store."""

import gc
from dataclasses import dataclass

import esper
import numpy as np
import pytest

import jostle
from jostle.components import Body, Character, Component, Cube, Shape, Sphere, Water
from jostle.components.schema import catalog
from jostle.systems.base.slots import SlotTable


class Owner:
    pass


@dataclass(slots=True)
class Charge:
    level: float = 0.0


def test_columns_grow_and_reset_with_the_table():
    table, owner, gone = SlotTable(), Owner(), Owner()
    table.column(owner, "rows", 2, fill=-1)
    table.column(owner, "kept", reset=False)
    table.column(owner, "across", 3, fill=np.inf, transposed=True)
    table.column(gone, "rows")
    del gone
    gc.collect()
    for _ in range(300):
        slot = table.allocate()
        assert owner.rows[slot].tolist() == [-1, -1]
        owner.rows[slot] = owner.kept[slot] = owner.across[:, slot] = slot
    table.release(7)
    assert (owner.rows[7, 0], owner.kept[7], owner.across[0, 7]) == (-1, 7, np.inf)
    assert (owner.rows[8, 0], owner.across[2, 8], table.allocate()) == (8, 8, 7)


def test_a_state_component_lives_in_esper_and_dies_with_its_object():
    with jostle.Game({"objects": [{"id": "a"}, {"id": "b"}]}) as game:
        world, a, b = game.simulation.world, game.object("a"), game.object("b")
        b.node.state(Charge).level = 2
        a.node.state(Charge)
        assert [(node.id, charge.level) for node, charge in world.each(Charge)] == [("a", 0), ("b", 2)]
        assert esper.component_for_entity(b.entity, Charge).level == 2
        assert list(b.node.components) == ["identity", "transform"]
        a.destroy()
        game.step()
        assert [node.id for node, _ in world.each(Charge)] == ["b"]


def test_direct_edits_pass_through_the_checks():
    with jostle.Game({"objects": [{"id": "a", "shape": {"type": "cube"}, "water": {}}]}) as game:
        thing, queries = game.object("a"), game.queries
        entity, cube = thing.entity, thing[Cube]
        esper.add_component(entity, Character())
        esper.add_component(entity, Sphere(radius=2))
        with pytest.raises(jostle.JostleError, match="both character and water"):
            game.step()
        assert not esper.has_component(entity, Character) and not esper.has_component(entity, Cube)
        assert thing[Shape].radius == 2 and cube._owner is None
        esper.remove_component(entity, Water)
        esper.add_component(entity, Body(velocity=(1, 0, 0)))
        assert queries.cast_ray_closest((0, 9, 0), (0, -9, 0)).point.y == pytest.approx(2, abs=1e-3)
        assert thing.velocity == (1, 0, 0)


def test_a_users_component_takes_over_a_newer_name_only(monkeypatch):
    newer = type("Glitter", (Component,), {"key": "glitter"})
    monkeypatch.setattr(catalog, "BUILT_IN", (*catalog.BUILT_IN, newer))

    @dataclass
    class Glitter:
        amount: float = 0.0

    with jostle.Game({"objects": [{"id": "a", "glitter": {"amount": 3}}]}, components=[Glitter]) as game:
        assert game.object("a")[Glitter] == Glitter(3)
    with pytest.raises(jostle.JostleError, match="which is taken"):
        jostle.Game({}, components=[type("Light", (), {})])
