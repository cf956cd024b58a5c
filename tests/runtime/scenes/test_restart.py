"""A restart keeps the objects that play has not touched, and no game can tell it from a fresh load."""

import random
from contextlib import suppress

import esper
import pytest

import jostle
from jostle.components import Body, Collider, Cube, Identity, Material, Script, Sphere, Transform
from support import ball, block, cube, lua, trigger

LISTENER = "function onCollisionEnter(other) print(gameObject.getName(), game.getStep() - began) end "
LISTENER += "function init() gameObject.registerForCollisions() began = game.getStep() end"
MEDDLER = """function update()
    for _, code in ipairs(game.state.edits or {}) do
        local it = gameObject.getObject(code[1])
        if it and code[2] == 1 then it.set("collider", "friction", 3) it.set("material", "opacity", 0.5)
        elseif it and code[2] == 2 then it.setPosition(0, 1, 0) it.setEuler(0, 0, 30)
        elseif it then it.setScale(1.5) end
    end
    game.state.edits = nil
end"""


def level(rng):
    objects = [block(f"tile{x}", (x, -0.5, 0), tags=["ground"], material={}) for x in range(-8, 9)]
    for n in range(10):
        place, turn = (rng.uniform(-8, 8), rng.uniform(0.5, 2), 0), [0, 0, rng.choice([0, 20])]
        pair = [block(f"arm{n}", (0.3, 0.3, 0), (0.3, 0.3, 1)), {"id": f"tip{n}", "shape": {"type": "sphere"}}]
        objects += rng.choice(
            [
                [block(f"post{n}", place, (0.4, 1, 1), rotation=turn, name="post", collider={"restitution": 0.5})],
                [{"id": f"group{n}", "position": place, "rotation": turn, "scale": 0.7, "children": pair}],
                [{"id": f"whole{n}", "position": place, "collider": {"compound": True}, "children": pair}],
                [{"id": f"off{n}", "position": place, "enabled": False, "children": pair}],
                [trigger(f"zone{n}", place), block(f"ear{n}", place, script=lua(LISTENER, volume=1))],
            ]
        )
    objects += [rng.choice([ball, cube])(f"body{n}", (3.5 * n - 7, 3.2, 0), script=lua(LISTENER)) for n in range(5)]
    return [*objects, {"id": "meddler", "script": lua(MEDDLER)}]


def meddle(game, rng):
    """By every door: a handle, esper, and Lua."""
    entities = {identity.id: entity for entity, identity in esper.get_component(Identity)}
    id, other = rng.sample(sorted(entities.keys() - {"meddler"}), 2)
    entity = entities[id]
    with suppress(jostle.JostleError, KeyError):
        rng.choice(
            [
                lambda: game.object(id).destroy(),
                lambda: game.object(id).on_contact(lambda contact: None),
                lambda: game.spawn(Transform(parent=id, position=(0, 1, 0)), Sphere()),
                lambda: esper.delete_entity(entity),
                lambda: esper.add_component(entity, Collider(trigger=True)),
                lambda: esper.add_component(entity, Body(motion="kinematic", velocity=(1, 0, 0))),
                lambda: esper.remove_component(entity, Cube),
                lambda: setattr(esper.component_for_entity(entity, Cube), "size", (2, 1, 1)),
                lambda: setattr(esper.component_for_entity(entity, Collider), "restitution", 1),
                lambda: setattr(esper.component_for_entity(entity, Transform), "parent", other),
                lambda: setattr(esper.component_for_entity(entity, Transform), "position", (0, 9, 0)),
                lambda: setattr(esper.component_for_entity(entity, Identity), "enabled", rng.random() < 0.5),
                lambda: setattr(esper.component_for_entity(entity, Identity), "tags", ["ground", "new"]),
                lambda: esper.component_for_entity(entity, Script).properties.update(volume=11),
                *(lambda n=n: setattr(game, "state", {"edits": [[id, n]]}) for n in (1, 2, 3)),
            ]
        )()


def story(game):
    """All that shows of the next second, got without a handle on any object."""
    game.state, began, told = {}, game.steps, []
    game.journal.listener = lambda kind, text: kind == "log" and told.append((kind, text))
    for _ in range(12):
        told.append(game.state_hash())
        game.step(5)
    world = game.simulation.world
    told += [(step - began, *rest) for step, *rest in game.journal.contacts if step > began]
    told += [(node.id, node.entity, [c.id for c in node.children], repr(node.held)) for node in world.nodes.values()]
    return [*told, [node.id for node in world.tagged("ground")], getattr(world.named("post"), "id", None)]


@pytest.mark.parametrize("seed", range(3))
def test_after_random_play_a_restart_runs_as_a_fresh_game(play, seed):
    rng = random.Random(seed)
    objects, options = level(rng), {"all_contacts": seed == 0}
    fresh, game = story(play(*objects, **options)), play(*objects, **options)
    assert any(line[0] == "log" for line in fresh if type(line) is tuple)
    for _ in range(2):
        before = set(game.simulation.world.nodes.values())
        for _ in range(12):
            game.step(rng.randrange(1, 3))
            meddle(game, rng)
        game.restart()
        assert 5 < len(before.intersection(game.simulation.world.nodes.values())) < len(before)
        assert story(game) == fresh


def test_handles_and_components_of_the_old_scene_have_no_hold_on_the_new():
    with jostle.Game({"objects": [block(id, material={}) for id in "abc"]}) as game:
        handle, material = game.object("a"), esper.component_for_entity(2, Material)
        game.restart()
        material.opacity = 0.5
        assert not handle.is_valid
        with pytest.raises(jostle.JostleError, match="destroyed"):
            handle.position = (1, 0, 0)
        assert [game.object(id)[Material].opacity for id in "abc"] == [1, 1, 1]


@pytest.mark.parametrize("act", ["", "post.set('shape', 'size', {5, 5, 5})"])
def test_the_last_callback_meets_the_old_scene_and_leaves_no_trace_in_the_new(tmp_path, act):
    (tmp_path / "last.script").write_text(f"""
        function update(self) gameObject.getObject("post").setPosition(7, 0, 0) end
        function final(self)
            local post = gameObject.getObject("post") {act}
            game.state.seen = {{post.getPosition().x, gameObject.getObject("cap").getWorldPosition().x}}
        end""")
    post = block("post", children=[{"id": "cap", "position": [1, 0, 0]}])
    with jostle.Game({"objects": [post, {"script": "last.script"}]}, folder=tmp_path) as game:
        game.step()
        game.restart()
        assert game.state["seen"] == [7, 8]
        assert (game.object("post")[Cube].size, game.object("cap").world_position) == ((1, 1, 1), (1, 0, 0))


def test_a_restart_that_fails_leaves_the_scene_running(tmp_path):
    (tmp_path / "idle.lua").write_text("")
    objects = [block("floor", (0, -0.5, 0), children=[{"id": "mark"}]), ball("it", (0, 1, 0), script="idle.lua")]
    with jostle.Game({"objects": objects}, folder=tmp_path) as game:
        game.step(5)
        (tmp_path / "idle.lua").unlink()
        game.simulation.scene.folder.forget()
        game.restart()
        assert "The scene was not changed" in list(game.journal.warnings)[-1]
        game.step(40)
        assert game.object("it").position.y == pytest.approx(0.5, abs=0.01)
        assert [child.id for child in game.object("floor").children] == ["mark"]
