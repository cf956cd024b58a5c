import math
import random
from contextlib import closing

import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation, Slerp

import jostle
from gltfs import Gltf, about_z, arm
from jostle.components import Attachment, JostleError
from jostle.runtime.reload.reloader import Reloader
from support import NO_GRAVITY, ball, call_jostle, events, floor, lua, near, trigger

HALF = math.sqrt(0.5)


@pytest.fixture
def engine():
    """Clips do not depend on it."""
    return "rapier"


@pytest.fixture(autouse=True)
def _arm(tmp_path):
    arm().save(tmp_path / "arm.glb")


def actor(id="actor", keys=None, **model):
    return {"id": id, "model": {"file": "arm.glb", **model}, **(keys or {})}


def held(id="sword", node="hand", **keys):
    return {"id": id, "attachment": {"node": node}, **keys}


def place(game, name="hand", id="actor"):
    return tuple(game.object(id).get_node_position(name))


@pytest.mark.parametrize("seed", range(3))
def test_random_tracks_of_each_interpolation_agree_with_scipy(play, tmp_path, seed):
    dice, file, tracks, expected = np.random.default_rng(seed), Gltf(), [], {}
    file.node(mesh=file.mesh())
    for number, how in enumerate(["STEP", "LINEAR", "CUBICSPLINE"] * 2):
        times = np.sort(dice.uniform(0.1, 1, dice.integers(2, 6))).astype(np.float32).astype(float)
        moves, turns = dice.normal(size=(len(times), 3, 3)), dice.normal(size=(len(times), 3, 4))
        turns[:, 1] /= np.linalg.norm(turns[:, 1], axis=1, keepdims=True)
        joint = file.node(children=[file.node(f"tip{number}", translation=[1, 2, 3])], scale=[2, 1, 0.5])
        for path, keys in (("translation", moves), ("rotation", turns)):
            tracks.append((joint, path, times, keys.reshape(-1, keys.shape[2]) if how[0] == "C" else keys[:, 1], how))
        expected[f"tip{number}"] = how, times, moves, turns
    file.clip("all", *tracks)
    game = play(actor(file=file.save(tmp_path / "a.glb"), animation="all", loop=False))

    def spline(times, keys, time):
        key = min(np.searchsorted(times, time, "right") - 1, len(times) - 2)
        return CubicHermiteSpline(times[key : key + 2], keys[key : key + 2, 1], [keys[key, 2], keys[key + 1, 0]])(time)

    for _ in range(14):
        for name, (how, times, moves, turns) in expected.items():
            time = np.clip(game.steps / 60, times[0], times[-1])
            key = np.searchsorted(times, time, "right") - 1
            move, turn = moves[key, 1], Rotation.from_quat(turns[key, 1])
            if how == "LINEAR":
                move = [np.interp(time, times, moves[:, 1, axis]) for axis in range(3)]
                turn = Slerp(times, Rotation.from_quat(turns[:, 1]))(time)
            elif how == "CUBICSPLINE":
                move, turn = spline(times, moves, time), Rotation.from_quat(spline(times, turns, time))
            assert place(game, name) == near(move + turn.apply([2, 2, 1.5]), 1e-4), (name, how, time)
        game.step(5)


def test_a_step_key_takes_effect_on_its_own_step(play, tmp_path):
    file = Gltf()
    file.clip("hop", (file.node("top", mesh=file.mesh()), "translation", [0, 0.1, 1], np.eye(3), "STEP"))
    game = play(actor(file=file.save(tmp_path / "a.glb"), animation="hop"))
    game.step(5)
    assert place(game, "top") == (1, 0, 0)
    game.step()
    assert place(game, "top") == (0, 1, 0)


@pytest.mark.parametrize(
    ("options", "height"), [({}, 0.5), ({"loop": False}, 2), ({"speed": 0.4}, 1), ({"speed": -1}, 1.5)]
)
def test_speed_and_looping(play, options, height):
    game = play(actor(animation="lift", **options))
    game.step(75)
    assert place(game) == near((2, height, 0))
    assert game.report()["objects"]["actor"]["animation"] == "lift"


def test_a_node_is_placed_by_the_model_and_then_by_its_object(play):
    keys = {"position": [0, 0, 10], "rotation": [0, 90, 0], "scale": [1, 3, 1]}
    game = play(actor(keys=keys, offset=[1, 0, 0], rotation=[0, 0, 90], scale=2))
    assert place(game) == near((0, 12, 9))


def test_lua_plays_fades_stops_and_hears_of_the_end(in_lua):
    in_lua(
        """
        local function hand() return gameObject.getNodePosition("hand") end
        local function at(x, y) assert(vmath.length(hand() - vmath.vector3(x, y, 0)) < 1e-3, tostring(hand())) end
        local ended = {}
        function onAnimationEnd(name) ended[#ended + 1] = name end
        assert(table.concat(gameObject.getAnimations(), " ") == "bend lift rest")
        at(2, 0)
        gameObject.playAnimation("bend", {loop = false, speed = 2})
        wait(40)
        at(1, 1)
        assert(#ended == 1 and ended[1] == "bend")
        gameObject.playAnimation("lift", {blend = 1})
        at(1, 1)
        wait(20)
        at(1.5, math.sin(math.pi / 3) + 2 / 9)
        wait(55)
        gameObject.stopAnimation()
        wait(10)
        at(2, 0.5)
        """,
        probe=actor(),
    )


def test_a_crowd_in_different_clips_is_posed_as_each_would_be_alone(play):
    dice = random.Random(1)
    cast = {f"a{number}": (dice.choice(["lift", "bend", None]), dice.random()) for number in range(12)}
    game = play(*(actor(id, animation=clip, speed=speed) for id, (clip, speed) in cast.items()))
    for step in range(1, 5):
        game.step()
        for id, (clip, speed) in cast.items():
            time = step / 60 * speed
            bent = (1 + math.cos(time * math.pi / 2), math.sin(time * math.pi / 2), 0)
            assert place(game, id=id) == near({"lift": (2, 2 * time, 0), "bend": bent, None: (2, 0, 0)}[clip], 1e-6)
        game.object(f"a{step}").destroy()
        del cast[f"a{step}"]
    game.object("a0").play_animation("rest")
    assert place(game, id="a0") == near((2, 0, 0), 1e-6)


def test_clips_pause_restart_and_hash_alike_whoever_asks(play):
    script = lua("function update() if game.state.hold then game.setPaused(true) end end")
    games = [play(actor(keys={"script": script, "children": [held()]}, animation="lift")) for _ in range(2)]
    for _ in range(15):
        for game in games:
            game.step()
        place(games[0])
    assert games[0].report()["state_hash"] == games[1].report()["state_hash"]
    game.state = {"hold": True}
    game.step(20)
    assert place(game) == near((2, 16 / 30, 0)) == tuple(game.object("sword").world_position)
    game.restart()
    assert place(game) == (2, 0, 0) == tuple(game.object("sword").world_position)


def test_an_attachment_follows_its_node_with_its_own_place_as_an_offset(play):
    sword = held(position=[0.5, 0, 0], rotation=[0, 0, 10], children=[{"id": "tip", "position": [1, 0, 0]}])
    game = play(actor(keys={"position": [0, 5, 0], "children": [sword]}, animation="bend", loop=False, scale=2))
    sword = game.object("sword")
    assert tuple(sword.world_position) == near((4.5, 5, 0))
    game.step(60)
    assert tuple(sword.world_position) == near((2, 7.5, 0))
    assert tuple(game.object("tip").world_position) == near(
        (2 - math.sin(math.radians(10)), 7.5 + math.cos(math.radians(10)), 0)
    )
    assert tuple(sword.scale) == (1, 1, 1)
    sword.position = (0, 1, 0)
    game.step(2)
    assert tuple(sword.world_position) == near((1, 7, 0))
    assert game.simulation.world.nodes["sword"].pose[3:] == near(about_z(100))
    sword.set("attachment", "node", "shoulder")
    game.step()
    assert tuple(sword.world_position) == near((0, 6, 0))
    assert game.report()["warnings"] == []


def test_an_attachment_rides_a_character_and_its_trigger_strikes(play):
    blade = trigger("blade", size=(0.2, 0.2, 0.2), attachment={"node": "hand"})
    hero = actor(keys={"position": [0, 3, 0], "character": {}, "children": [blade]}, animation="bend", loop=False)
    game = play(floor(), hero, ball(position=(1, 1.9, 0), radius=0.2, body={"motion": "kinematic"}))
    for _ in range(70):
        game.step()
        assert tuple(game.object("blade").world_position) == near(place(game), 1e-6)
    assert place(game) == near((1, 1.9, 0), 0.03)
    assert "enter" in " ".join(events(game, "blade", "ball"))


def test_attachments_are_spawned_handed_over_disabled_and_let_go(play):
    prefabs = {"knight": {"model": {"file": "arm.glb", "animation": "lift"}, "children": [held(position=[0, 0, 1])]}}
    game = play(actor(keys={"position": [10, 0, 0]}), prefabs=prefabs, physics=NO_GRAVITY)
    knight = game.spawn_prefab("knight")
    (sword,) = knight.children
    assert tuple(sword.world_position) == near((2, 0, 1))
    sword.enabled = False
    game.step(30)
    sword.enabled = True
    game.step()
    assert tuple(sword.world_position) == near((2, 31 / 30, 1))
    sword.parent = game.object("actor")
    knight.destroy()
    game.step()
    assert tuple(sword.world_position) == near((12, 0, 1))
    sword.remove(Attachment)
    game.object("actor").play_animation("lift")
    game.step(10)
    assert tuple(sword.world_position) == near((12, 0, 1))
    assert game.report()["warnings"] == []


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (actor(keys={"children": [held(node="hnad")]}), 'no node "hnad". Did you mean "hand"'),
        ({"id": "bare", "children": [held()]}, '"bare" has no model'),
        (held(), "no parent"),
        ({"id": "sword", "model": {}}, "no file"),
        ({"id": "sword", "attachment": {}}, "no node"),
        (actor(keys={"children": [ball("sword", attachment={"node": "hand"})]}), "moves by itself"),
        ({"id": "sword", "shape": {"type": "mesh", "file": "arm.glb"}}, 'not play. Add model = { file = "arm.glb" }'),
        ({"id": "sword", "character": {}, "shape": {"type": "mesh", "file": "arm.glb"}}, "not used. Use model"),
        ({"id": "sword", "character": {}, "shape": {"type": "sphere"}}, "For its look, use a model"),
    ],
)
def test_what_cannot_work_gets_one_warning(play, entry, message):
    game = play(entry)
    game.step(2)
    (warning,) = game.report()["warnings"]
    assert '"sword"' in warning
    assert message in warning


def test_a_shape_with_clips_is_fine_beside_a_model_and_is_noticed_in_play(play):
    game = play(actor(keys={"shape": {"type": "mesh", "file": "arm.glb"}}))
    assert game.report()["warnings"] == []
    game.object("actor").remove(jostle.components.Model)
    game.step()
    assert "Add model" in game.report()["warnings"][0]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ('file = "arm.glb", animation = "bnd"', 'no animation "bnd". Did you mean "bend"'),
        ('file = "arn.glb"', '"arn.glb" does not exist. Did you mean "arm.glb"'),
        ('file = "../arm.glb"', "outside the game's folder"),
        ('file = "bad.glb"', "not a readable GLB"),
    ],
)
def test_check_finds_a_prefabs_broken_model(tmp_path, model, message):
    (tmp_path / "bad.glb").write_text("nothing")
    (tmp_path / "main.toml").write_text(f"[prefabs.knight]\nmodel = {{ {model} }}")
    result = call_jostle("check", tmp_path)
    assert result.returncode == 2
    assert message in " ".join((result.stdout + result.stderr).split())
    assert "knight" in result.stdout + result.stderr


def test_mistakes_in_play_change_nothing(play):
    game = play(actor(animation="lift"), {"id": "bare"})
    for mistake, message in (
        (lambda: place(game, "foot"), 'no node "foot"'),
        (lambda: place(game, id="bare"), "has no model"),
        (lambda: game.object("actor").set("model", "file", "gone.glb"), "gone.glb"),
    ):
        with pytest.raises(JostleError, match=message):
            mistake()
    game.step(30)
    assert place(game) == near((2, 1, 0))


def test_a_users_own_model_component_takes_the_name(play):
    class Model:
        year: int = 0

    game = play({"id": "car", "model": {"year": 1908}, "children": [held()]}, components=[Model])
    game.step()
    assert game.object("car")[Model].year == 1908


def test_a_spawned_attachment_may_get_its_parent_next(play):
    source = 'function init() gameObject.spawn("sword").setParent(gameObject) end'
    game = play(actor(keys={"script": {"source": source}}), prefabs={"sword": {"attachment": {"node": "hand"}}})
    game.step(2)
    sword = game.object("sword#1")
    assert sword.world_position == near(sword.parent.get_node_position("hand")) and not game.report()["warnings"]


def test_a_tween_of_an_attachment_starts_from_its_offset_and_keeps_the_other_parts(play):
    game = play(actor(keys={"children": [held(position=[0.5, 0, 0])]}, animation="bend", loop=False))
    game.step(60)
    sword, hand = game.object("sword"), place(game)
    for path, end in (("position.y", 1), ("position.z", 2), ("euler.z", 40)):
        sword.tween(path, end, 1)
    for share in (0.5, 1):
        game.step(30)
        assert tuple(sword.world_position - hand) == near((-share, 0.5, 2 * share))
        assert sword.world_rotation == near(about_z(90 + 40 * share))


def test_a_saved_model_that_lacks_the_scenes_clip_is_not_taken_in_until_the_scene_is_mended(tmp_path):
    (tmp_path / "main.toml").write_text(
        scene := '[[objects]]\nid = "actor"\nmodel = { file = "arm.glb", animation = "bend" }'
    )
    other = Gltf()
    other.clip("wave", (other.node("paw", mesh=other.mesh()), "translation", [0, 1], [(3, 0, 0)] * 2))
    with jostle.Game.load(tmp_path) as game, closing(Reloader(game)) as reloader:
        other.save(tmp_path / "arm.glb")
        reloader.reload("arm.glb")
        assert 'no animation "bend"' in reloader.problem and place(game) == near((2, 0, 0))
        (tmp_path / "main.toml").write_text(scene.replace("bend", "wave"))
        reloader.reload("main.toml")
        game.step()
        assert reloader.problem is None and place(game, "paw") == near((3, 0, 0))
