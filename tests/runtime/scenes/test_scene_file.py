import codecs
import json

import pytest

import jostle
from jostle.components import JostleError
from jostle.components.schema.catalog import Catalog
from jostle.runtime.scenes.editing import SceneFile
from jostle.runtime.scenes.scene import Scene, load_scene, locate_scene
from jostle.runtime.scenes.tables import object_table

SCENE = """# A scene.

[[objects]]
id = "floor"
Shape = { type = "box", size = [20, 1, 20] }  # wide

[prefabs.cart]
shape = { type = "sphere", radius = 2 }
body = { mass = 5 }
children = [
  { id = "wheel", shape = { type = "cylinder" }, children = [{ name = "cap" }] },
  { id = "axle", joint = { type = "hinge", a = "wheel", b = ".", motor = { velocity = 3 } } },
]

# The ball.
[[objects]]
name = "ball"
shape.type = "sphere"
body = { gravityFactor = 1 }

[[objects.children]]
id = "seam"

# Another ball.
[[objects]]
name = "ball"
position = [1, 2, 3]

[[objects]]
id = "one"
prefab = "cart"

[[objects]]
id = "two"
prefab = "cart"
"""


@pytest.fixture
def opened(tmp_path):
    def open_scene(text=SCENE, name="main.toml"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        folder, file = locate_scene(path)
        return SceneFile(Scene(folder, Catalog(), file)), path

    return open_scene


def objects(path):
    scene = load_scene(*locate_scene(path), Catalog())
    return {entry.identity.id: object_table(entry, scene.catalog) for entry in scene.objects}


def test_an_edit_changes_only_its_value_and_keeps_the_authors_spelling(opened):
    file, path = opened()
    file.set_field("floor", "shape", "size", [4.0, 1.0, 4.5])
    file.set_field("ball", "body", "gravity_factor", 0.5)
    assert path.read_text() == SCENE
    file.save()
    assert path.read_text() == SCENE.replace("[20, 1, 20]", "[4, 1, 4.5]").replace("Factor = 1", "Factor = 0.5")


def test_new_keys_join_their_own_object_and_not_the_comment_below(opened):
    file, _ = opened()
    file.set_field("seam", "transform", "position", [0, 1, 0])
    file.set_field("ball", "shape", "radius", 2)
    file.set_field("ball-2", "collider", "friction", 0.7)
    assert file.text == (
        SCENE.replace('"seam"\n', '"seam"\nposition = [0, 1, 0]\n')
        .replace('shape.type = "sphere"\n', 'shape.type = "sphere"\nshape.radius = 2\n')
        .replace("[1, 2, 3]\n", "[1, 2, 3]\ncollider = { friction = 0.7 }\n")
    )


def test_settings_and_groups(opened):
    file, path = opened()
    with file.together():
        file.update("floor", {"collider": {"group_id": 1, "sub_group_id": 20}})
        file.set_groups([{"group_id": 1, "sub_group_count": 32, "disabled_pairs": [[0, 20]]}])
    file.set_setting("physics", "gravity", [0, -1, 0])
    file.save()
    assert path.read_text().startswith("# A scene.\n\n[")
    with jostle.Game.load(path) as game:
        assert game.physics.gravity == (0, -1, 0)
        assert game.simulation.scene.groups[0].disabled_pairs == ((0, 20),)
    with pytest.raises(JostleError, match="subgroups 0 to 15"):
        file.set_groups([])


def test_a_child_of_one_instance_changes_alone(opened):
    file, path = opened()
    before = objects(path)
    file.set_field("one/axle", "joint", "motor.velocity", 7)
    file.set_field("one/cap", "identity", "tags", ["red"])
    file.save()
    before["one/axle"]["joint"]["motor"]["velocity"] = 7
    before["one/cap"]["tags"] = ["red"]
    assert objects(path) == before
    assert (before["one/axle"]["joint"]["a"], before["two/axle"]["joint"]["motor"]) == ("one/wheel", {"velocity": 3})


def test_auto_overrides_a_prefab_and_otherwise_leaves_the_file(opened):
    file, path = opened()
    file.set_field("one", "body", "mass", None)
    file.set_field("ball", "body", "mass", 3)
    file.set_field("ball", "body", "mass", None)
    file.save()
    assert [objects(path)[id]["body"] for id in ("one", "two")] == [{}, {"mass": 5}]
    assert "body = { gravityFactor = 1 }" in file.text


def test_another_type_of_shape_drops_the_old_fields(opened):
    file, path = opened()
    file.set_field("floor", "shape", "type", "cube")
    assert "[20, 1, 20]" in file.text
    file.set_field("floor", "shape", "type", "sphere")
    file.set_field("one", "shape", "type", "cube")
    file.save()
    assert [objects(path)[id]["shape"] for id in ("floor", "one")] == [{"type": "sphere"}, {"type": "cube"}]


def test_deleting_takes_children_and_own_comments_and_shifts_no_id(opened):
    file, path = opened()
    assert file.delete("ball") == ["ball", "seam"]
    assert file.delete("two/axle") == ["two/axle"]
    file.save()
    assert "The ball" not in file.text and "# Another ball.\n[[objects]]" in file.text
    left = objects(path)
    assert left["ball-2"]["position"] == [1, 2, 3]
    assert {"one/axle", "two/wheel"} <= left.keys() and not {"ball", "two/axle"} & left.keys()


def test_renaming_keeps_a_made_up_id_and_a_nested_child_can_change_parent(opened):
    file, path = opened()
    file.update("ball", {"name": "Big ball"})
    file.update("seam", {"parent": "floor"})
    assert file.add({"name": "ball"}) == "ball-3"
    file.save()
    found = objects(path)
    assert (found["ball"]["name"], found["seam"]["parent"]) == ("Big ball", "floor")
    assert found["ball-2"]["position"] == [1, 2, 3]


def test_paths_are_written_relative_to_the_scene(opened, tmp_path):
    (tmp_path / "main.toml").write_text("")
    (tmp_path / "a.lua").write_text("")
    file, path = opened('[[objects]]\nid = "x"\nscript = { source = "" }\n', "levels/one.toml")
    file.set_field("x", "script", "file", "a.lua")
    file.update("x", {"script": {"properties": {"max_hp": 1, "maxHp": 2}}})
    file.save()
    assert '"../a.lua"' in file.text
    assert objects(path)["x"]["script"] == {"file": "a.lua", "properties": {"max_hp": 1, "maxHp": 2}}


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda f: f.set_field("one/wheel", "shape", "radius", -1), "radius: got -1"),
        (lambda f: f.set_field("floor", "body", "mass", float("nan")), "got nan"),
        (lambda f: f.set_field("floor", "body", "mas", 1), 'Did you mean "mass"'),
        (lambda f: f.set_field("flor", "body", "mass", 1), 'Did you mean "floor"'),
        (lambda f: f.set_field("floor", "script", "file", "../x.lua"), "outside the game's folder"),
        (lambda f: f.update("ball", {"tags": ["ok"], "parent": "seam"}), "its own ancestor"),
        (lambda f: f.update("floor", {"tags": [None]}), "cannot be written"),
        (lambda f: f.delete("one/wheel"), 'no object has the id "one/wheel"'),
        (lambda f: f.add({"id": "floor"}), "is taken"),
        (lambda f: f.set_setting("physics", "rate", 0), "rate: got 0"),
    ],
)
def test_a_refused_edit_changes_nothing(opened, edit, words):
    file, _ = opened()
    with pytest.raises(JostleError, match=words):
        edit(file)
    assert file.text == SCENE


def test_a_broken_scene_can_be_mended_one_edit_at_a_time(opened):
    file, _ = opened('[[objects]]\nid = "a"\nbody = { mas = 1 }\n[[objects]]\nid = "b"\nprefab = "gone"\n')
    assert len(file.problems) == 2
    file.update("a", {"body": {"mas": None, "mass": 1}})
    file.update("b", {"prefab": None})
    assert file.problems == []


def test_another_programs_edit_is_not_overwritten(opened):
    file, path = opened()
    file.set_field("floor", "identity", "name", "Mine")
    path.write_text(SCENE + "# theirs\n")
    with pytest.raises(JostleError, match="changed by something else"):
        file.save()
    assert path.read_text() == SCENE + "# theirs\n"


@pytest.mark.parametrize(("mark", "encoding"), [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (b"\xff\xfe", "utf-16-le")])
def test_the_encoding_and_line_ends_stay(opened, mark, encoding):
    file, path = opened(mark + SCENE.replace("\n", "\r\n").encode(encoding))
    file.set_field("ball-2", "transform", "position", [9, 2, 3])
    file.save()
    assert path.read_bytes() == mark + SCENE.replace("[1, 2, 3]", "[9, 2, 3]").replace("\n", "\r\n").encode(encoding)


def test_json_keeps_its_layout(opened):
    text = '{\n    "objects": [\n        {"id": "a", "body": {"Mass": 1}}\n    ]\n}\n'
    file, path = opened(text, "scene.json")
    file.set_field("a", "body", "mass", 2.5)
    file.add({"id": "b"})
    file.save()
    assert path.read_text() == text.replace("1}}", '2.5}},\n        { "id": "b" }')
    assert len(json.loads(path.read_text())["objects"]) == 2
