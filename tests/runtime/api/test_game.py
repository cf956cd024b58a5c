"""The Python API."""

import enum
import subprocess
import sys
from dataclasses import dataclass, field

import esper
import pytest

import jostle
from jostle.components import Body, Collider, Cube, Identity, Joint, Script, Sphere, Transform
from support import G, ball, floor, lua, near


def test_a_game_built_from_components(engine):
    with jostle.Game(engine=engine) as game:
        game.spawn(Identity(id="marker"), Transform(position=(1, 2, 3), rotation=(0, 180, 0)))
        thrown = game.spawn(Transform(position=(0, 5, 0)), Sphere(radius=0.5), Body(mass=2, lock_2d=True))
        thrown.add_impulse((0, 10, 0))
        game.step(60)
        ids, poses = game.poses()
        assert (list(ids), poses.shape) == (["marker", thrown.id], (2, 7))
        assert poses[0] == near([1, 2, 3, 0, 1, 0, 0])
        assert (poses[1, 1], thrown.velocity.y) == (near(10 - G / 2, 0.1), near(5 - G))
        assert (game.object_named("marker").id, game.object_named("nobody")) == ("marker", None)
        assert game.object(thrown.entity) == game.object(thrown.id) == thrown
        thrown.position += 2 * (thrown.up - (0, 0.5, 0))
        assert thrown.position.y == near(poses[1, 1] + 1)
        assert thrown[Body].velocity == thrown.velocity
    with pytest.raises(jostle.JostleError, match="closed"):
        game.step()
    assert not thrown.is_valid


def test_a_users_component_reaches_scenes_systems_and_prefabs(play):
    @dataclass
    class Magnet:
        pull: float
        seen: list = field(default_factory=list)

    class Attract(esper.Processor):
        def process(self, dt):
            for _, (body, magnet) in esper.get_components(Body, Magnet):
                body.velocity = (body.velocity[0] + magnet.pull * dt, 0, 0)
                magnet.seen.append(dt)

    game = play(ball(magnet={"pull": 3}), prefabs={"ball": ball(magnet={"Pull": 6})}, components=[Magnet])
    game.add_system(Attract())
    other = game.spawn_prefab("ball", (0, 9, 0))
    game.step(30)
    assert (game.object("ball").velocity.x, other.velocity.x, len(other[Magnet].seen)) == (near(1.5), near(3), 30)
    with pytest.raises(jostle.SceneError, match=r"magnet\.pull: is missing"):
        play(ball(magnet={}), components=[Magnet])


def test_systems_run_after_update_and_survive_a_restart(play):
    game = play({"script": lua("function update() game.state.step = game.getStep() end")})
    seen = []
    game.add_system(lambda game, dt: seen.append((game.state["step"], dt)))
    game.step()
    game.restart()
    game.step()
    assert seen == [(1, 1 / 60), (2, 1 / 60)]


def test_contacts_messages_and_tweens(play):
    game = play(
        floor(),
        ball(position=(0, 1, 0), script=lua("function onMessage(name, data) print(name, data.n[2]) end")),
        all_contacts=False,
    )
    heard, it = [], game.object("ball")
    it.on_contact(heard.append)
    it.send("count", {"n": [1, 2]})
    it.tween("collider.friction", 1.0, 1.0)
    game.step(30)
    assert it[Collider].friction == near(0.6)
    it.destroy()
    game.step()
    assert [(event.entered, event.other.id) for event in heard] == [(True, "floor"), (False, "floor")]
    assert (heard[0].normal, heard[0].speed) == (near((0, 1, 0)), near(G**0.5, 0.25))
    assert list(game.journal.log) == ["count\t2"]


def test_a_script_given_from_python_has_run_init(play):
    game = play()
    game.spawn(Script(source="print(1)"), Script(source="function init() print(properties.n) end", properties={"n": 2}))
    assert list(game.journal.log) == ["1", "2"]


def test_mistakes_raise_and_change_nothing(play):
    game = play(ball())
    it, before = game.object("ball"), game.report()
    for mistake, words in [
        (lambda: Sphere(raduis=1), 'Did you mean "radius"'),
        (lambda: Sphere(1), "by name. Its fields are: radius"),
        (lambda: game.play_sound("absent.wav"), "does not exist"),
        (lambda: Body(mass=-1), r"Body\.mass"),
        (lambda: setattr(it[Body], "mas", 1), 'Did you mean "mass"'),
        (lambda: it.add_force((0, float("nan"), 0)), "force"),
        (lambda: it[Cube], "has no Cube"),
        (lambda: game.spawn(Sphere), r"Sphere\(\)"),
        (lambda: game.spawn(Identity(id="ball")), "never reused"),
        (lambda: game.spawn(Transform(parent="bal")), 'Did you mean "ball"'),
        (lambda: game.spawn(Script(file="absent.lua")), "does not exist"),
        (lambda: game.spawn(Joint(a="bal")), 'Did you mean "ball"'),
        (lambda: game.add_system(lambda dt: None), r"fn\(game, dt\)"),
        (lambda: game.spawn(Sphere(), Cube()), "only one shape"),
        (lambda: game.add_system(esper.Processor), "instance"),
        (lambda: game.step(-1), "count"),
        (lambda: setattr(game.physics, "engine", "rapier" if game.engine != "rapier" else "bullet"), "cannot change"),
    ]:
        with pytest.raises(jostle.JostleError, match=words):
            mistake()
    assert game.report() == before


def test_rewinding_runs_the_same_past_and_allows_a_new_future(play):
    script = lua('function update() if input.isDown("a") then gameObject.addForce(900 * math.random(), 0, 0) end end')
    game = play(floor(), ball(script=script))
    game.input.feed_tables([{"step": 5, "press": "a"}, {"step": 40, "release": "a"}])
    game.step(20)
    game.perform("ball", "impulse", (0, 900, 0), None)
    game.step(10)
    then = game.report()
    game.step(30)
    game.rewind(30)
    assert game.report() == then
    game.step(30)
    assert game.input.is_down("a")


def test_a_plain_scene_imports_nothing_heavy():
    program = (
        "import sys, jostle; jostle.Game({'objects': [{'shape': {'type': 'cube'}, 'body': {}}]}).step(5);"
        "print(*sorted({'pyglet', 'numba', 'lupa', 'trimesh', 'scipy', 'rich', 'PIL'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "\n"


class Team(enum.Enum):
    RED = "red"
    BLUE = "blue"


@dataclass
class Unit:
    team: Team = Team.RED
    loot: list[str] = field(default_factory=list)
    prices: dict[str, int] = field(default_factory=dict)


def test_enums_lists_and_tables_in_a_component_keep_their_types(play):
    script = lua('game.state.team = gameObject.get("unit", "team") gameObject.set("unit", "loot", {})')
    game = play(
        {"id": "a", "unit": {"team": "blue", "loot": ["gem"], "prices": {"gem": 3}}, "script": script},
        components=[Unit],
    )
    assert (game.object("a")[Unit], game.state["team"]) == (Unit(Team.BLUE, [], {"gem": 3}), "blue")
    game.object("a").set("unit", "team", Team.RED)
    assert game.object("a")[Unit].team is Team.RED


@pytest.mark.parametrize(
    "unit", [{"team": "purple"}, {"team": 5}, {"loot": 7}, {"loot": [1]}, {"prices": {"gem": "x"}}]
)
def test_enums_lists_and_tables_in_a_component_are_checked(unit):
    with pytest.raises(jostle.JostleError, match=f"unit.{next(iter(unit))}.*but needs"):
        jostle.Game({"objects": [{"unit": unit}]}, components=[Unit])


@pytest.mark.parametrize(
    ("scene", "remedy"),
    [
        ({"objects": [{"shape": {"type": "cylinder", "height": 2}}]}, "as half_height"),
        ({"body": {"mass": 2}}, r"write \[objects.body\]"),
        ({"actions": {"left": ["a"], "script": "s.lua"}}, r"move it above \[actions\]"),
    ],
)
def test_a_key_in_the_wrong_place_is_told_the_right_one(scene, remedy):
    with pytest.raises(jostle.JostleError, match=remedy):
        jostle.Game(scene)


def test_a_restart_by_hand_is_replayed(engine, tmp_path):
    scene = {"objects": [floor(), ball(position=(0, 9, 0), body={"lock_2d": True})]}
    with jostle.Game(scene, engine=engine, record=True) as game:
        game.step(20)
        game.perform(None, "restart")
        game.step(10)
        game.save_recording(tmp_path / "run.json")
        height = game.object("ball").position.y
    assert height == near(9 - G / 72, 0.03)
    with jostle.Game(scene, replay=jostle.Recording.load(tmp_path / "run.json")) as game:
        game.step(30)
        assert (game.diverged_at, game.object("ball").position.y) == (None, height)
