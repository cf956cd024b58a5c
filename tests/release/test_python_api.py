"""The Python of the release: its names and signatures, and then each of them in use."""

import dataclasses
import enum
import inspect
import operator
from typing import Literal

import esper
import pytest
from PIL import Image

import jostle
from jostle import components
from jostle.components import Body, Collider, Cube, Identity, Script, Scripts, Sphere, Transform, Vec3
from jostle.systems.output import Label, Line, Marker

# They have no underscore, but take or give the runtime's own objects, and no page names them.
INTERNAL = {"Game": "simulation change_scene holding_scene", "GameObject": "node", "Recording": "note differs cut"}
SERVICES = {
    "input": "is_down was_pressed was_released axis feed_tables mouse",
    "saves": "save load",
    "output": "draw",
    "journal": "log warnings errors contacts warn",
}


def signature(function):
    """In a form to which optional parameters can be added."""
    seen = {}
    for place, parameter in enumerate(p for p in inspect.signature(function).parameters.values() if p.name != "self"):
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            facts = seen[parameter.name] = {"by_name": parameter.kind != parameter.POSITIONAL_ONLY}
            if parameter.kind != parameter.KEYWORD_ONLY:
                facts["place"] = place
            if parameter.default is not parameter.empty:
                facts["default"] = parameter.default
    return seen


def members(label, thing, names=None):
    names = names or {name for name in dir(thing) if name[0] != "_"} - set(INTERNAL.get(label, "").split())
    seen = {}
    for name in names:
        member = getattr(type(thing), name, None)
        assert member is not None or hasattr(thing, name), f"{label}.{name} is gone"
        seen[f"{label}.{name}"] = signature(member) if inspect.isroutine(member) else {}
    return seen


@pytest.fixture
def game(folder):
    with jostle.Game.load(folder / "yard.json", all_contacts=True) as game:
        yield game
        assert game.report()["script_errors"] == []


def test_python_names(game, as_released, freezing):
    seen = {f"{m.__name__}.{name}": callable(getattr(m, name)) for m in (jostle, components) for name in m.__all__}
    things = {"Game": game, "GameObject": game.object("ball"), "queries": game.queries, "Recording": jostle.Recording()}
    for label, thing in {**things, "Filter": jostle.Filter()}.items():
        seen |= members(label, thing)
    for label, names in SERVICES.items():
        seen |= members(label, getattr(game, label), names.split())
    seen |= members("Component", Body(), ["key", "copy", "from_table", "to_table", "validate"])
    for made in (jostle.Game, jostle.Filter, components.setting):
        seen[f"{made.__name__}()"] = signature(made)
    seen["Recording()"] = {name: facts.get("place") for name, facts in signature(jostle.Recording).items()}
    if freezing:
        del seen["setting()"]["default"]["default"]  # A private marker.
    for row in (jostle.ContactEvent, jostle.ContactPoint, jostle.Hit, jostle.RayBatch, Vec3, Line, Marker, Label):
        seen[f"{row.__name__}()"] = {"fields": row._fields} if row not in (Line, Marker, Label) else signature(row)
    as_released(seen)


def test_errors():
    with pytest.raises(jostle.SceneError) as scene:
        jostle.Game({"objects": [{"id": "a", "bodi": {}}, {"id": "b", "position": "up"}]})
    with pytest.raises(components.FieldError) as field:
        Body(mass=-1)
    assert len(scene.value.problems) == 2 and "mass" in field.value.path and "-1" in field.value.problem
    assert isinstance(scene.value, jostle.JostleError) and isinstance(field.value, jostle.JostleError)
    assert components.JostleError is jostle.JostleError


def test_vectors():
    v = Vec3(x=1, y=2, z=3)
    assert [operator.add(v, (1, 1, 1)), operator.add((1, 1, 1), v)] == [(2, 3, 4)] * 2
    assert [v - (1, 1, 1), (1, 1, 1) - v, -v] == [(0, 1, 2), (0, -1, -2), (-1, -2, -3)]
    assert [v * 2, 2 * v, v / 0.5] == [(2, 4, 6)] * 3


def test_game_in_use(game, as_released):
    seen = {"found": [game.object(target="ball"), game.object_named(name="Ball"), game.objects(tag="toy")]}
    made = game.spawn(Identity(id="new"), Transform(position=(0, 9, 0)), Script(source="print('a')"), Script(source=""))
    coin = game.spawn_prefab(name="coin", position=(1, 2, 3), rotation=(0, 90, 0), properties={"worth": 5})
    seen["spawned"] = [made, len(made[Scripts].scripts), coin, coin.rotation, game.object(coin.entity) == coin]
    seen["poses"], seen["all"] = game.poses(), game.objects()

    game.input.feed_tables(tables=[{"step": 1, "press": "jump", "mouse": [80, 45]}, {"step": 2, "release": "jump"}])
    for step in (1, 2):
        game.step(count=1)
        keys = [
            game.input.is_down(name="jump"),
            game.input.was_pressed(name="space"),
            game.input.was_released(name="jump"),
        ]
        seen[f"input {step}"] = [*keys, game.input.axis(negative="jump", positive="d"), game.input.mouse]
    seen["mouse_ray"] = game.mouse_ray()

    game.state, game.physics.gravity, game.paused = {"lives": 3}, (0, -1, 0), True
    game.step(3)
    game.saves.save(key="best", value={"score": 4})
    seen["world"] = [game.state, game.physics.gravity, game.paused, game.steps, game.time, game.engine]
    seen["saved"] = [game.saves.load(key="best"), game.saves.load("nothing")]
    assert isinstance(game.play_sound(path="beep.wav", volume=0.5, pitch=2, loop=True), int)
    assert game.state_hash() == game.report()["state_hash"]
    game.journal.warn("Mind the gap.")
    assert "Mind the gap." in game.journal.warnings and list(game.journal.log) == ["a"] and not game.journal.errors

    game.restart()
    seen["restarted"] = [made.is_valid, game.object_named("new"), game.state]
    game.load_scene(path="played.toml")
    game.quit()
    game.step(9)
    seen["ended"] = [game.objects(), game.finished, game.steps]
    as_released(seen)


def test_options_recording_and_rewinding(folder):
    scene = {"objects": [{"id": "a", "shape": {"type": "cube"}, "body": {"lock_2d": True}, "script": "played.lua"}]}
    scene["actions"] = {"jump": ["space"]}
    with jostle.Game(scene, folder=folder, engine="pymunk", seed=4, keep_saves=False, record=True) as game:
        game.saves.save("best", 1)
        game.step(4)
        early = game.state_hash()
        game.step(4)
        game.save_recording(path=folder / "run.json")
        log, late = game.report()["log"], game.state_hash()
        assert game.rewindable and (game.recording.seed, game.recording.engine) == (4, "pymunk")
        game.rewind(step=4)
        assert (game.steps, game.state_hash()) == (4, early) and early != late
    again = jostle.Game(scene=scene, folder=folder, replay=jostle.Recording.load(path=folder / "run.json"))
    again.step(8)
    assert (again.engine, again.diverged_at, again.state_hash(), again.report()["log"]) == ("pymunk", None, late, log)
    again.close()
    with jostle.Game(folder=folder) as other:
        assert other.saves.load("best") is None


def test_marks_reach_a_screenshot(game, tmp_path, opengl):
    marks = [
        Line((-5, 7, 0), (5, 7, 0), (1, 0, 0)),
        Marker((3, 5, 0), 1, (1, 0, 0)),
        Label("Hi", (9, 9), 30, (1, 0, 0)),
    ]
    pictures = set()
    for mark in (None, *marks):
        if mark:
            game.output.draw(mark=mark)
        game.screenshot(path=tmp_path / "frame.png", debug=["colliders"])
        with Image.open(tmp_path / "frame.png") as picture:
            pictures.add(picture.tobytes())
    assert len(pictures) == 4


def test_game_object_in_use(game, as_released):
    ball, hero, car, tip = map(game.object, ("ball", "hero", "car", "tip"))
    seen = {}

    def note(label, thing, names):
        seen.update({f"{label} {name}": getattr(thing, name) for name in names.split()})

    pose = "position rotation scale world_position world_rotation forward right up"
    note("start", ball, f"id name is_valid enabled parent children bounds mass is_awake {pose}")
    ball.position += (1, 0, 0)
    ball.rotation, ball.scale = (0, 0, 90), 2
    note("moved", tip, f"parent {pose}")
    tip.parent = None
    tip.look_at(point=(9, 5, 0), up=(0, 0, 1))
    note("freed", tip, f"parent {pose}")
    ball.velocity, ball.angular_velocity = (1, 0, 0), (0, 1, 0)
    ball.add_impulse(impulse=(0, 2, 0), point=(2, 5, 0))
    note("struck", ball, "velocity angular_velocity")
    ball.reset_physics_state(position=(0, 9, 0), rotation=(0, 0, 0, 1))
    ball.add_force(force=(0, 0, 60), point=(0, 9, 0))
    ball.add_torque(torque=(48, 0, 0))
    hero.character_velocity = (2, 0, 0)
    car.set_vehicle_input(forward=1, right=-0.5, brake=0.25, handbrake=True)
    tip.tween(path="scale", target=3, seconds=0.5, easing="in_quad", delay=0.1, playback="once_pingpong")
    game.step(15)
    note("pushed", ball, "velocity angular_velocity")
    note("walking", hero, "character_velocity is_grounded ground_normal is_swimming")
    note("driving", car, "vehicle_input")
    note("tweened", tip, "scale")

    ball[Body].mass = 5
    ball.set(component="body", field="linear_damping", value=0.5)
    ball.add(component=Collider(restitution=0.5))
    seen["fields"] = [ball.mass, ball[Body].linear_damping, ball.get(component="collider", field="restitution")]
    ball.remove(component_type=Collider)
    seen["removed"] = [ball.component(component_type=Collider), ball.component(components.Shape).radius]
    ball.add(Script(source="function onMessage(name, data) print(name, data.n) end"))
    ball.send(name="ping", data={"n": 2})
    car.enabled = False
    hero.destroy()
    game.step(2)
    seen["after"] = [game.report()["log"], car.enabled, hero.is_valid, ball in {game.object("ball")}]

    heard = []
    ball.on_contact(callback=heard.append)
    ball.scale, ball[Body].linear_damping = 1, 0
    ball.reset_physics_state((0, 3.05, 0))
    ball.velocity = (0, -6, 0)
    game.step(40)
    seen["contacts"] = [
        (c.entered, c.other, c.is_trigger, round(c.normal.y), round(c.speed), c.depth < 0.2, round(c.point.x))
        for c in heard
    ]
    as_released(seen)


def test_queries_in_use(game, as_released):
    q, later = game.queries, {}
    ray = {"origin": (0, 9, 0), "translation": (0, -10, 0)}
    sweep = {
        "shape": Cube(),
        "position": (0, 9, 0),
        "translation": (0, -10, 0),
        "rotation": (0, 45, 0),
        "target_rotation": (0, 45, 0),
    }
    few = {"filter": jostle.Filter(ignore="ball"), "max_results": 1}
    q.cast_ray_async(**ray, **few, callback=lambda hits: later.update(ray=hits))
    q.cast_shape_async(**sweep, **few, callback=lambda hits: later.update(sweep=[hit.fraction for hit in hits]))
    game.step()
    filters = [
        {"layers": ["props"]},
        {"mask_bits": 1},
        {"category_bits": 0},
        {"include_triggers": False},
        {"report_initial_overlaps": True},
    ]
    rays = q.cast_rays(origins=[(0, 9, 0), (99, 9, 0)], translations=(0, -10, 0), filter=few["filter"])
    seen = {
        "cast_ray": [q.cast_ray(**ray), q.cast_ray(**ray, **few), q.cast_ray_closest(**ray, filter=None)],
        "filters": [[h.object for h in q.cast_ray((0, 5, 0), (0, -9, 0), jostle.Filter(**keys))] for keys in filters],
        "cast_shape": [
            (h.object, h.fraction, h.normal) for h in (*q.cast_shape(**sweep, **few), q.cast_shape_closest(**sweep))
        ],
        "cast_rays": [rays.hit, game.object(int(rays.entities[0])), rays.fractions, rays.points, rays.normals],
        "overlap_aabb": q.overlap_aabb(lower=(-1, 1, -1), upper=(1, 9, 1), **few),
        "overlap_point": q.overlap_point(point=(0, 2, 0), **few),
        "overlap_shape": q.overlap_shape(shape=Sphere(radius=1.2), position=(0, 3.5, 0), rotation=(0, 9, 0), **few),
        "contact_test": [q.contact_test(target="post", **few), q.contact_pair_test(a="floor", b="post", max_results=1)],
        "collision_objects": [
            sorted(thing.id for thing in q.collision_objects()),
            len(q.collision_objects(max_results=2)),
        ],
    }
    as_released(seen | later)


class Fuel(enum.Enum):
    SOLID = "solid"
    LIQUID = "liquid"


@dataclasses.dataclass
class MainThruster:
    force: float = 0.0
    burns: int = 0
    fuel: Fuel = Fuel.SOLID
    side: Literal["top", "tail"] = "top"
    aim: tuple[float, float, float] = (0, 1, 0)
    labels: list[str] | None = None


class Thrust(esper.Processor):
    def __init__(self, game):
        self.game = game

    def process(self, dt):
        for entity, (_, thruster) in esper.get_components(Body, MainThruster):
            self.game.object(entity).add_force(Vec3(*thruster.aim) * thruster.force)
            thruster.burns += 1


def test_own_components_and_esper():
    script = {"source": "gameObject.set('main_thruster', 'force', 2 * gameObject.get('main_thruster', 'force'))"}
    thruster = {"force": 3, "fuel": "liquid", "side": "tail", "aim": [1, 0, 0], "labels": ["a"]}
    rocket = {
        "id": "rocket",
        "shape": {"type": "cube"},
        "body": {"mass": 1},
        "main_thruster": thruster,
        "script": script,
    }
    with jostle.Game({"objects": [rocket]}, components=[MainThruster]) as game:
        ticks = []
        game.add_system(system=Thrust(game))
        game.add_system(lambda given, dt: ticks.append((given, dt)))
        game.step(10)
        assert game.object("rocket").velocity.x == pytest.approx(1, abs=1e-3) and ticks == [(game, 1 / 60)] * 10
        assert game.object("rocket")[MainThruster] == MainThruster(6, 10, Fuel.LIQUID, "tail", (1, 0, 0), ["a"])

        entity = esper.create_entity(Identity(id="second"), Transform(position=(5, 0, 0)), Sphere(), Body(mass=1))
        esper.add_component(entity, MainThruster(force=6, aim=(0, 0, 1)))
        game.step(10)
        assert game.object("second").velocity.z == pytest.approx(1, abs=1e-3)
        assert esper.component_for_entity(entity, Transform).position == game.object(entity).position
        assert len(esper.get_component(MainThruster)) == 2
        esper.delete_entity(entity)
        game.step()
        assert [thing.id for thing in game.objects()] == ["rocket"]
