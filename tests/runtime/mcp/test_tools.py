import os
import random
from functools import cache

import anyio
import jsonschema
import pytest
from mcp import Client
from mcp.shared.exceptions import MCPError

from jostle.runtime.mcp.project import Project
from jostle.runtime.mcp.server import TOOLS, build_server, call
from support import near, symlink

SCENE = """# A floor and a box.
[[objects]]
id = "floor"
position = [0, -0.5, 0]
shape = { type = "cube", size = [30, 1, 30] }

[[objects]]
id = "box"  # falls
position = [0, 2, 0]
shape = { type = "cube" }
body = {}
"""
TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


@cache
def validator_of(tool):
    return jsonschema.Draft202012Validator(TOOLS[tool].schema())


class Tools:
    def __init__(self, root):
        self.root, self.folder = root, root / "game"
        self.folder.mkdir()
        for name, text in {"main.toml": SCENE, "rock.obj": TETRAHEDRON, "a.lua": "", "../outside.lua": "x = 1"}.items():
            (self.folder / name).write_text(text)
        self.project = Project(self.folder)

    def files(self):
        return {path: path.is_file() and path.read_bytes() for path in self.root.rglob("*")}

    def attempt(self, tool, arguments):
        before = self.files()
        result = anyio.run(call, self.project, tool, arguments)
        if result.is_error:
            assert "which is a bug" not in result.content[0].text, (tool, arguments)
            assert self.files() == before, (tool, arguments)
        return result

    def __call__(self, tool, **arguments):
        validator_of(tool).validate(arguments)
        result = self.attempt(tool, arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    def refusal(self, tool, **arguments):
        result = self.attempt(tool, arguments)
        assert result.is_error
        return result.content[0].text

    def after(self, steps, id="box", **options):
        return self("physics_run_simulation", steps=steps, **options)["objects"][id]


@pytest.fixture
def tools(tmp_path):
    return Tools(tmp_path)


def test_every_tool_is_listed_with_a_valid_and_described_schema(tools):
    async def listed():
        async with Client(build_server(tools.folder)) as client:
            return (await client.list_tools()).tools

    found = {tool.name: tool for tool in anyio.run(listed)}
    assert found.keys() == TOOLS.keys()
    for tool in found.values():
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        assert tool.description and all(part["description"] for part in tool.input_schema["properties"].values())
    manuals = {"collisionType", "isSensor", "collisionGroupId", "collisionSubGroupId"}
    assert manuals <= found["scene_objects_update"].input_schema["properties"].keys()


def test_an_unknown_tool_is_an_error_of_the_protocol(tools):
    async def attempt():
        async with Client(build_server(tools.folder)) as client:
            with pytest.raises(MCPError, match='Did you mean "scene_objects_update"') as refusal:
                await client.call_tool("scene_object_update", {})
            return refusal.value.code

    assert anyio.run(attempt) == -32602


def test_the_schemas_allow_the_spellings_that_the_tools_take(tools):
    shape = {"type": "Capsule", "halfHeight": 2}
    keys = {"position": {"x": 1, "y": 2, "z": 3}, "is_sensor": True, "material": {"color": {"r": 1, "g": 0, "b": 0}}}
    made = tools("scene_objects_update", id="box", shape=shape, body={"motion": "KINEMATIC"}, **keys)["object"]
    assert (made["position"], made["shape"]["half_height"], made["body"]["motion"]) == ([1, 2, 3], 2, "kinematic")
    assert tools("physics_run_simulation", steps=2, allContacts=True, engine="Auto", seed=None, ids=None)["steps"] == 2
    assert tools("scenes_update", actions={"jump": ["SPACE", "pageUp"]})["actions"] == {"jump": ["space", "page_up"]}
    with pytest.raises(jsonschema.ValidationError):
        tools("scene_objects_update", id="box", position=[1])


@pytest.mark.parametrize(("key", "on", "off"), [("collisionType", "none", None), ("isSensor", True, False)])
def test_a_floor_can_be_made_to_let_things_through(tools, key, on, off):
    tools("scene_objects_update", id="floor", **{key: on})
    assert tools.after(90)["position"][1] < -5
    tools("scene_objects_update", id="floor", **{key: off})
    assert tools.after(90)["position"][1] == near(0.5, 0.02)


def test_only_a_mesh_takes_other_collision_types(tools):
    assert '"none" is the only one' in tools.refusal("scene_objects_update", id="box", collisionType="hull", name="x")
    made = tools("scene_objects_create", name="rock", shape={"type": "mesh", "file": "rock.obj"}, collisionType="hull")
    assert made["object"]["shape"]["collision"] == "hull"
    tools("scene_objects_update", id=made["id"], collisionType="none")
    assert "bounds" not in tools.after(0, "rock")


def test_the_group_table_decides_between_subgroups(tools, engine):
    tools("scene_objects_update", id="floor", collisionGroupId=3, collisionSubGroupId=1)
    tools("scene_objects_update", id="box", collisionGroupId=3, body={"lock_2d": True})
    assert tools.after(90, engine=engine)["position"][1] == near(0.5, 0.02)
    group = {"group_id": 3, "sub_group_count": 2, "disabled_pairs": [[0, 1]]}
    assert tools("scenes_update", collision_groups=[group])["collision_groups"] == [group]
    assert tools.after(90, engine=engine)["position"][1] < -5
    assert "subgroups 0 to 1" in tools.refusal("scene_objects_update", id="box", collisionSubGroupId=2)
    tools("scene_objects_update", id="box", collisionGroupId=None)
    assert tools.after(90, engine=engine)["position"][1] == near(0.5, 0.02)


def test_any_field_can_be_set_and_taken_out_again(tools):
    tools("scene_objects_update", id="box", body={"mass": 3}, material={"color": "#ff8000"}, tags=["crate"])
    (listed,) = tools("scene_objects_list", tag="crate")["objects"]
    assert (listed["body"], listed["material"], tools.after(0)["mass"]) == ({"mass": 3}, {"color": "#ff8000"}, 3)
    tools("scene_objects_update", id="box", body={"mass": None}, material=None, tags=None)
    assert (tools.folder / "main.toml").read_text().replace("{  }", "{}") == SCENE


def test_prefabs_settings_and_input_reach_a_run(tools):
    source = "function update() if input.wasPressed('fire') then gameObject.spawn('shot', {0, 9, 0}) end end"
    shot = {"shape": {"type": "sphere"}, "body": {}}
    tools("scenes_update", physics={"gravity": [0, -1, 0]}, actions={"fire": ["f"]}, prefabs={"shot": shot})
    tools("scene_objects_update", id="floor", script={"source": source})
    report = tools("physics_run_simulation", steps=60, input=[{"step": 1, "press": "fire"}], ids=["shot#1"])
    assert [entry["velocity"] for entry in report["objects"].values()] == [near([0, -1, 0])]
    assert tools("scenes_get")["prefabs"] == {"shot": shot}


def test_deleting_is_refused_while_something_names_the_object(tools):
    tools("scene_objects_create", id="eye", camera={"target": "box"}, children=[{"id": "lens"}])
    assert 'object "eye": camera.target' in tools.refusal("scene_objects_delete", id="box")
    assert tools("scene_objects_delete", id="eye")["deleted"] == ["eye", "lens"]
    assert (tools.folder / "main.toml").read_text() == SCENE


def test_a_long_run_stops_at_its_time_limit(tools):
    report = tools("physics_run_simulation", steps=1_000_000, time_limit=0)
    assert report["steps"] == 0 and "Raise time_limit" in report["warnings"][0]


def test_edits_by_hand_are_seen_and_a_broken_scene_can_be_mended(tools):
    (tools.folder / "main.toml").write_text(SCENE + "collider = { frcition = 1 }\ncolour = 1\n")
    assert 'Did you mean "friction"' in tools.refusal("physics_run_simulation")
    assert len(tools("scene_objects_update", id="floor", name="Floor")["problems"]) == 2
    assert "is not an argument" in tools.refusal("scene_objects_update", id="box", color=None)
    assert not tools.attempt(
        "scene_objects_update", {"id": "box", "collider": {"frcition": None}, "colour": None}
    ).is_error
    assert tools("scenes_check")["problems"] == []


def test_a_new_soft_sphere_weighs_its_vertices(tools):
    id = tools("soft_bodies_create", position=[5, 1, 0])["id"]
    assert tools.after(1, id)["mass"] == 162
    tools("soft_bodies_update", id=id, radial_segments=10)
    assert tools.after(1, id)["mass"] == 82
    tools("soft_bodies_create", type="cloth", id="flag", position=[-5, 3, 0], segments=[4, 4], pinned="edge")
    tools("soft_bodies_update", id="flag", size=[1, 3])
    assert tools("scene_objects_list", ids=["flag"])["objects"][0]["cloth"]["size"] == [1, 3]


@pytest.mark.parametrize("tool", ["soft_bodies_update", "scene_objects_update"])
def test_the_soft_switch_forces_dynamic_and_leaves_the_size(tools, tool):
    def switch(on):
        return tools(tool, id="box", **({"enabled": on} if "soft" in tool else {"soft_body": {"enabled": on}}))[
            "object"
        ]

    shape = {"type": "cylinder", "radius": 1}
    tools("scene_objects_update", id="box", shape=shape, body={"motion": "static"}, collider={"compound": True})
    tools("scene_objects_update", id="box", isSensor=True)
    soft = switch(True)
    assert (soft["body"], soft["collider"], soft["soft_body"]) == ({}, {}, {})
    assert switch(False)["shape"] == shape
    assert tools.after(1)["mass"] == near(3141.59, 0.01)


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("scene_objects_update", {"isSensor": True}, "cannot be a trigger"),
        ("scene_objects_update", {"collider": {"compound": True}}, "cannot be a compound"),
        ("scene_objects_update", {"collisionType": "none"}, "cannot be visual"),
        ("scene_objects_update", {"body": {"motion": "kinematic"}}, "always dynamic"),
        ("soft_bodies_update", {"radius": 2}, "radius: does not apply to a cube"),
        ("soft_bodies_update", {"resolution": 900}, "the limit is 100,000"),
    ],
)
def test_what_a_soft_body_cannot_be_is_refused(tools, tool, arguments, words):
    tools("soft_bodies_update", id="box")
    assert words in tools.refusal(tool, id="box", **arguments)


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("scene_objects_update", {"id": "box", "position": [True, {"a": "b"}]}, 'got [true, {"a": "b"}]'),
        ("scene_objects_update", {"id": "box", "collider": {"mass": 1}}, 'write "body": {"mass": ...}'),
        ("scene_objects_list", {"tag": [None]}, "got [null]"),
        ("physics_run_simulation", {"input": [None]}, "got null, but needs a JSON object"),
        ("scene_objects_update", {"id": "bx"}, 'Did you mean "box"'),
        ("scene_objects_update", {"isSensor": True}, "id: is missing"),
        ("scene_objects_update", {"id": "box", "isSensor": "yes"}, "needs true or false"),
        ("scene_objects_update", {"id": "box", "mass": 1}, '"body": {"mass": ...}'),
        ("scene_objects_update", {"id": "box", "position": [0, float("inf"), 0]}, "position.2: got inf"),
        ("scene_objects_update", {"id": "box", "position": [0, 1e300, 0]}, "to 1e+09"),
        ("scene_objects_update", {"id": "box", "script": {"source": "if"}}, "script.source, line 1"),
        ("scene_objects_create", {"id": "box"}, "is taken"),
        ("scene_objects_create", {"prefab": "tree"}, "is not in prefabs"),
        ("scenes_update", {"physics": {"engine": "pymunk"}}, "lock_2d"),
        ("physics_run_simulation", {"steps": 1.5}, "a whole number"),
        ("physics_run_simulation", {"steps": 0, "ids": ["flor"]}, 'Did you mean "floor"'),
        ("physics_run_simulation", {"input": [{"press": "spcae"}]}, 'Did you mean "space"'),
        ("scripts_write", {"path": "a.lua", "source": "\nx = = 1"}, "a.lua, line 2"),
        ("scripts_write", {"path": "main.toml", "source": ""}, ".lua, .script"),
    ],
)
def test_a_mistake_gets_its_remedy(tools, tool, arguments, words):
    assert words in tools.refusal(tool, **arguments)


def test_no_path_leads_out_of_the_games_folder(tools):
    symlink(tools.folder / "link", tools.root)
    for path in ("../outside.lua", "..\\outside.lua", "link/outside.lua", str(tools.root / "outside.lua")):
        for tool, arguments in (
            ("scripts_read", {"path": path}),
            ("scripts_write", {"path": path, "source": ""}),
            ("scene_objects_update", {"id": "box", "script": path}),
            ("scenes_update", {"prefabs": {"thing": path.replace(".lua", ".toml")}}),
            ("scenes_screenshot", {"path": path.replace(".lua", ".png")}),
        ):
            assert "outside the game's folder" in tools.refusal(tool, **arguments)


BAD = [
    *(None, True, -1, 0.5, 7, 1e300, 10**400, float("nan"), float("-inf"), "", "box", "none", "\0", "\ud800"),
    *("x" * 5000, "x" * 300 + ".lua", "a.lua/b.lua", "a.\0.lua", '"""\n[[objects]]', [], [None], [1, 2], [[1, 2, 3]]),
    *([{}], [{"id": 1}], [{"id": "box"}], {}, {"": 1}, {"type": 3}, {"x": {"y": [None]}}),
]
GOOD = {"id": "box", "path": "a.lua", "source": "", "steps": 1}


def bad_value(rng, schema):
    parts = rng.choice(schema.get("anyOf", [schema])).get("properties")
    if parts and rng.random() < 0.7:
        return {(name := rng.choice(sorted(parts))): bad_value(rng, parts[name])}
    return rng.choice(BAD)


@pytest.mark.parametrize("tool", TOOLS)
def test_bad_arguments_are_refused_cleanly_or_leave_a_sound_scene(tools, tool):
    rng, properties = random.Random(tool), TOOLS[tool].schema()["properties"]
    good = {name: GOOD[name] for name in (*TOOLS[tool].arguments.required, "steps") if name in properties}
    if tool == "scenes_screenshot":
        # A picture is slow, and all that follows the checks is shared with a run.
        good["input"] = [0]
    refused = 0
    for _ in range(int(os.environ.get("JOSTLE_FUZZ", 1)) * (12 * len(properties) + 3)):
        names = rng.sample([*properties, "unknown"], min(rng.choice([1, 1, 2]), len(properties) + 1))
        arguments = good | {name: bad_value(rng, properties.get(name, {})) for name in names}
        result = tools.attempt(tool, arguments)
        result.model_dump_json()
        refused += result.is_error
        # An empty object also passes for an empty list, which is Lua's spelling and not JSON's.
        if not result.is_error and "{}" not in repr(arguments):
            validator_of(tool).validate(arguments)
        if TOOLS[tool].writes and not result.is_error:
            assert tools("scenes_check")["problems"] == [], arguments
            (tools.folder / "main.toml").write_text(SCENE)
    assert refused > len(properties)


def test_a_scene_can_be_made_2d_and_an_included_object_edited(tools):
    (tools.folder / "part.toml").write_text(part := 'objects = [{ id = "sign", shape = { type = "circle" } }]')
    assert tools("scenes_update", include=["part.toml"], physics={"dimensions": 2})["included"] == ["part.toml"]
    made = tools("scene_objects_update", id="sign", position=[1, 2], rotation=30, shape={"radius": 2})["object"]
    assert made == {
        "id": "sign",
        "position": [1, 2, 0],
        "rotation": [0, 0, 30],
        "shape": {"type": "circle", "radius": 2},
    }
    wedge = {"type": "polygon", "vertices": [[0, 0], [1, 0], [0, 1]]}
    assert tools("scene_objects_update", id="sign", shape=wedge)["object"]["shape"] == wedge
    assert (tools.folder / "part.toml").read_text() == part
