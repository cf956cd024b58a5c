"""Scene files: what they may say, and what a mistake is told."""

import json

import pytest

import jostle
from support import cube, near

CLEAN = """format = 1
[physics]
bounce_threshold = 2
[[objects]]
id = "crate"
position = [1, 2, 3]
shape = { type = "cube", size = [1, 2, 1] }
collider = { sub_group_id = 3 }
body = { motion = "kinematic", angular_velocity = [0, 1, 0] }
script = "lua/hello.lua"
"""


@pytest.fixture
def load(tmp_path):
    (tmp_path / "lua").mkdir()
    (tmp_path / "lua" / "hello.lua").write_text('print("h\u00e9llo")', encoding="utf-8")

    def run(content, name="main.toml"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        with jostle.Game.load(tmp_path / name) as game:
            game.step(3)
            return game.report()

    return run


def refusal(load, content, name="main.toml"):
    with pytest.raises(jostle.JostleError) as caught:
        load(content, name)
    return str(caught.value)


@pytest.mark.parametrize(
    "variant",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("angular_velocity", "angularVelocity").replace("bounce_threshold", "BounceThreshold"),
        CLEAN.replace("objects", "Objects").replace("shape", "SHAPE").replace("kinematic", "Kinematic"),
        CLEAN.replace('"cube"', '"box"'),
        CLEAN.replace("[1, 2, 3]", "{ x = 1, y = 2, Z = 3 }"),
        CLEAN.replace("sub_group_id = 3", "sub_group_id = 3.0").replace("format = 1", "format = 1.0"),
        CLEAN.replace('"lua/hello.lua"', r"'lua\hello.lua'"),
        CLEAN.replace('"lua/hello.lua"', '[{ file = "./lua/hello.lua" }]'),
    ],
)
def test_other_spellings_read_the_same(load, variant):
    assert load(variant) == load(CLEAN)


def test_json_has_the_same_structure(load):
    import tomllib

    assert load(json.dumps(tomllib.loads(CLEAN)), "other.json") == load(CLEAN)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_script_saved_on_windows(load, tmp_path, encoding):
    (tmp_path / "lua" / "hello.lua").write_bytes('-- a note\r\nprint("h\u00e9llo")\r\n'.encode(encoding))
    assert load(CLEAN)["log"] == ["h\u00e9llo"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("position", "positon", ['object "crate"', "positon", 'Did you mean "position"']),
        ("[1, 2, 3]", "[1, 2]", ["position", "[1, 2]", "[x, y, z]"]),
        ("[1, 2, 3]", "[1, nan, 3]", ["position", "nan"]),
        ("[1, 2, 3]", "[1, 2e9, 3]", ["position", "1e+09"]),
        ("[1, 2, 1]", "[1, -2, 1]", ["shape.size", "-2"]),
        ("size", "radius", ["shape.radius", "size"]),
        ('type = "cube", ', "", ["shape", '"type"']),
        ('"kinematic"', '"kinetic"', ["body.motion", '"kinetic"', 'Did you mean "kinematic"']),
        ("sub_group_id = 3", 'trigger = "true"', ["collider.trigger", "without quotes"]),
        ("sub_group_id = 3", "sub_group_id = 3.5", ["whole number"]),
        ("sub_group_id = 3", "sub_group_id = 16, group_id = 1", ["sub_group_count"]),
        ("sub_group_id = 3", "sub_group_id = 3, subGroupId = 4", ["twice"]),
        ("collider = { sub_group_id = 3 }", "friction = 1", ["collider = { friction"]),
        ('motion = "kinematic"', "friction = 1", ["body.friction", "collider = { friction"]),
        ('motion = "kinematic"', "scale = 2", ["body.scale", "the object's own key"]),
        ("format = 1", "gravity = [0, 0, 0]", ["[physics]"]),
        ("hello.lua", "helo.lua", ["script.file", 'Did you mean "hello.lua"']),
        ("lua/hello.lua", "../hello.lua", ["outside the game's folder"]),
        ('"cube"', "cube", ["line 7", "column 18", "quotes"]),
        ('"crate"', "\u201ccrate\u201d", ["line 5", "straight quotes"]),
        ("[[objects]]", "[objects]", ["[[objects]]"]),
        ("format = 1", "format = 2", ["Upgrade"]),
        ("bounce_threshold = 2", "gravity = -9.81", ["physics.gravity", "[x, y, z]"]),
        ("format = 1", 'actions = { jump = ["spcae"] }', ["actions.jump", 'Did you mean "space"']),
        ('id = "crate"', 'id = "crate"\nparent = "crate"', ["crate -> crate"]),
        ('id = "crate"', 'id = "crate"\nparent = "crat"', ['Did you mean "crate"']),
        ('id = "crate"', 'id = "crate"\n[[objects]]\nid = "crate"', ["used twice"]),
        ('id = "crate"', 'id = "crate"\nprefab = "box"', ['"box" is not in prefabs']),
        ('"cube", size = [1, 2, 1]', '"hull", vertices = [[0,0,0],[1,0,0],[0,1,0],[1,1,0]]', ["one plane"]),
    ],
)
def test_a_mistake_is_named_with_its_remedy(load, old, new, words):
    message = refusal(load, CLEAN.replace(old, new))
    assert all(word in message for word in ["main.toml", *words]), message


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"body": {}}, "no shape"),
        ({"collider": {"trigger": True}}, "no shape"),
        (cube(collider={"visual_only": True}), "visual_only"),
        ({"camera": {"mode": "follow"}}, "target"),
        (cube(collider={"layer": "enemy", "collides_with": ["enemi"]}), 'Did you mean "enemy"'),
        ({"body": {"motion": "kinematic"}, "collider": {"compound": True}, "children": [cube()]}, None),
    ],
)
def test_settings_that_would_silently_do_nothing_are_warned_of(load, table, words):
    warnings = load(json.dumps({"objects": [table]}), "a.json")["warnings"]
    assert [words in warning for warning in warnings] == ([True] if words else [])


def test_every_problem_is_listed(load):
    text = CLEAN.replace("position", "place").replace("size", "sise").replace("motion", "mode").replace("bounce_", "")
    assert len(refusal(load, text).splitlines()) == 4


def test_json_mistakes(load):
    assert "line 2" in refusal(load, '{"objects": [\n{},]}', "a.json")
    assert "twice" in refusal(load, '{"name": "a", "name": "b"}', "a.json")
    assert "position" in refusal(load, '{"objects": [{"position": [NaN, 0, 0]}]}', "a.json")


def test_the_games_folder_is_the_nearest_with_a_main_toml(load, tmp_path):
    level = CLEAN.replace("lua/", "../lua/")
    assert "outside" in refusal(load, level, "levels/one.toml")
    (tmp_path / "main.toml").write_text("")
    assert load(level, "levels/one.toml")["log"] == ["h\u00e9llo"]


def test_euler_angles_apply_x_then_y_then_z_about_fixed_axes(play):
    game = play({"id": "it", "rotation": [90, 90, 90]})
    assert (game.object("it").up, game.object("it").right) == (near((0, 1, 0)), near((0, 0, -1)))


def test_ids_are_made_from_names(play):
    game = play(
        {"name": "Tree"}, {"name": "Tree"}, {"id": "Tree-2"}, {}, {"id": "late", "parent": "later"}, {"id": "later"}
    )
    assert sorted(game.report()["objects"]) == ["Tree", "Tree-2", "Tree-3", "late", "later", "object"]


def test_prefabs_merge_nest_and_scope_their_ids(play, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "say.lua").write_text(
        "print(gameObject.getId(), properties.a, properties.deep.b, properties.deep.c)"
    )
    (tmp_path / "parts" / "wheel.toml").write_text(
        'tags = ["x", "y"]\nshape = { type = "sphere", radius = 2 }\ncollider = { friction = 0.9, visualOnly = true }\n'
        'script = { file = "say.lua", properties = { a = 1, deep = { b = 2, c = 3 } } }\n'
    )
    cart = {"children": [{"id": "front", "prefab": "wheel"}, {"id": "eye", "camera": {"target": "front"}}]}
    game = play(
        {
            "id": "one",
            "prefab": "wheel",
            "tags": ["z"],
            "shape": {"radius": 3},
            "script": {"properties": {"deep": {"c": 9}}},
        },
        {"id": "two", "prefab": "wheel", "shape": {"type": "cube"}, "collider": {"visual_only": False}},
        {"id": "convoy", "prefab": "train"},
        {"id": "front"},
        prefabs={"wheel": "parts/wheel.toml", "cart": cart, "train": {"children": [{"id": "first", "prefab": "cart"}]}},
    )
    one, two = game.object("one"), game.object("two")
    assert (one.get("identity", "tags"), one.get("shape", "radius"), one.get("collider", "friction")) == (
        ("z",),
        3,
        0.9,
    )
    assert (two.get("shape", "type"), two.get("collider", "visual_only")) == ("cube", False)
    assert list(game.journal.log) == ["one\t1\t2\t9", "two\t1\t2\t3", "convoy/first/front\t1\t2\t3"]
    assert game.object("convoy/first/eye").get("camera", "target") == "convoy/first/front"
    spawned = game.spawn_prefab("cart")
    assert spawned.children[1].get("camera", "target") == f"{spawned.id}/front"


def nested(depth):
    table = {}
    for _ in range(depth - 1):
        table = {"children": [table]}
    return table


def test_limits_and_cycles_are_refused(load, tmp_path):
    def refused(scene):
        return refusal(load, json.dumps(scene), "a.json")

    assert len(load(json.dumps({"objects": [nested(64)]}), "a.json")["objects"]) == 64
    assert "64 levels" in refused({"objects": [nested(65)]})
    assert "64 levels" in refused(
        {"objects": [{"id": f"n{n}", "parent": f"n{n + 1}"} for n in range(70)] + [{"id": "n70"}]}
    )
    assert "64 levels" in refusal(load, "a = " + "[" * 100_000, "a.toml")
    assert "64 levels" in refusal(load, "a." * 100_000 + "a = 1", "a.toml")
    assert "200,000" in refused({"objects": [{}] * 200_001})
    assert "200,000" in refusal(load, "[[objects]]\n" * 200_001)
    doubling = {f"p{n}": {"children": [{"prefab": f"p{n + 1}"}] * 2} for n in range(40)} | {"p40": {}}
    assert "200,000" in refused({"prefabs": doubling})
    assert "a -> b -> a" in refused({"prefabs": {"a": {"prefab": "b"}, "b": {"children": [{"prefab": "a"}]}}})
    assert "16 layers" in refused({"objects": [cube(f"c{n}", collider={"layer": f"l{n}"}) for n in range(16)]})
    with (tmp_path / "huge.toml").open("wb") as file:
        file.truncate(65 * 2**20)
    with pytest.raises(jostle.JostleError, match="64 MB"):
        jostle.Game.load(tmp_path / "huge.toml")


def test_screen_text_that_is_given_a_position_is_warned_of_on_each_such_object():
    texts = {"a": {}, "b": {}, "hovering": {"world": True}, "anchored": {"anchor": "top"}}
    objects = [{"id": id, "position": [3, 1, 0], "text": text} for id, text in texts.items()]
    objects += [{"text": {}}, {"position": [3, 1, 0], "text": {}, "shape": {"type": "cube"}}]
    with jostle.Game({"objects": objects}) as game:
        assert [(w.split('"')[1], "text.world = true" in w) for w in game.journal.warnings] == [
            ("a", True),
            ("b", True),
        ]
