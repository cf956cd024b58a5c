"""The schema and the annotations say what the code does."""

import re
import tomllib

import jsonschema
import pytest
from lupa import lua54

import jostle
from jostle.components import JostleError
from jostle.runtime.scenes.scene import PACKAGE
from jostle.runtime.scenes.schema import LUA_ANNOTATIONS, prefab_schema, scene_schema

VALIDATOR = jsonschema.Draft7Validator(scene_schema())
PREFAB_VALIDATOR = jsonschema.Draft7Validator(prefab_schema())
SCENES = {path: tomllib.loads(path.read_text("utf-8")) for path in sorted((PACKAGE / "assets").rglob("*.toml"))}
PREFAB_FILES = {
    (path.parent / prefab).resolve()
    for path, scene in SCENES.items()
    for prefab in scene.get("prefabs", {}).values()
    if isinstance(prefab, str)
}
ANNOTATIONS = LUA_ANNOTATIONS.read_text("utf-8")
WALK = """
local function walk(path, value, found)
  found[#found + 1] = path
  for name, inner in pairs(type(value) == "table" and path ~= "_G" and value or {}) do
    walk(path .. "." .. name, inner, found)
  end
end
function names_under(roots)
  local found = {}
  for _, name in ipairs(roots) do
    if _G[name] ~= nil then walk(name, _G[name], found) end
  end
  return found
end
"""


def test_the_schema_is_a_valid_one():
    jsonschema.Draft7Validator.check_schema(scene_schema())
    jsonschema.Draft7Validator.check_schema(prefab_schema())


@pytest.mark.parametrize("path", SCENES, ids=lambda path: "/".join(path.parts[-2:]))
def test_each_bundled_scene_fits_the_schema(path):
    validator = PREFAB_VALIDATOR if path in PREFAB_FILES else VALIDATOR
    assert [f"{error.json_path}: {error.message}" for error in validator.iter_errors(SCENES[path])] == []


@pytest.mark.parametrize(
    "keys",
    [
        {"colour": 1},
        {"body": {"mas": 1}},
        {"body": {"mass": -1}},
        {"position": [1, 2]},
        {"shape": {"type": "sphere", "size": [1, 1, 1]}},
        {"children": [{"collider": {"restitution": 2}}]},
        {"script": [{"file": 1}]},
    ],
)
def test_the_schema_refuses_what_the_reader_does(keys):
    assert not VALIDATOR.is_valid({"objects": [keys]})
    assert not VALIDATOR.is_valid({"prefabs": {"thing": keys}})
    # A prefab's own file cannot tell whether its scene is 2D.
    assert PREFAB_VALIDATOR.is_valid(keys) == ("position" in keys)
    assert VALIDATOR.is_valid({"physics": {"dimensions": 2}, "objects": [keys]}) == ("position" in keys)
    with pytest.raises(JostleError):
        jostle.Game({"objects": [keys]})


def annotated():
    names = set(re.findall(r"^(?:function )?([\w.]+)(?: =|\()", ANNOTATIONS, re.MULTILINE))
    for body, holder in re.findall(r"^---@class .*\n((?:--.*\n)*)([\w.]+) = ", ANNOTATIONS, re.MULTILINE):
        names |= {f"{holder}.{field}" for field in re.findall(r"---@field (\w+)", body)}
    return names


def in_the_sandbox():
    source = WALK + "function onMessage(_, roots) game.state.names = names_under(roots) end"
    with jostle.Game({"objects": [{"id": "probe", "script": {"source": source}}]}) as game:
        # A script cannot list the globals, so the candidates come from the host's own list for suggestions.
        words, methods = (text.decode().split() for text in game.simulation.scripts._host.lua.enter(b"names"))
        game.object("probe").send("walk", sorted(set(words)))
        game.step()
        return {*game.state["names"], "game.state", *(f"gameObject.{method}" for method in methods)}


def in_plain_lua():
    lua = lua54.LuaRuntime()
    lua.execute(WALK)
    # .luarc.json turns these libraries off, so what the sandbox has of them must be annotated.
    roots = [name for name in lua.globals() if name not in ("python", "debug", "io", "os", "package", "require")]
    names = set(lua.globals().names_under(lua.table_from(roots)).values())
    # This build of Lua 5.4 keeps some older names, which the language server does not know.
    return names - {"math.pow", "math.atan2"}


def test_the_annotations_name_exactly_what_scripts_have():
    assert annotated() == in_the_sandbox() - in_plain_lua()


def test_each_annotated_function_is_described_and_names_only_known_types():
    known = {*re.findall(r"^---@(?:class|alias) ([\w.]+)", ANNOTATIONS, re.MULTILINE)}
    functions = re.findall(r"^---@field (\w+) (fun.*)$", ANNOTATIONS, re.MULTILINE)
    assert [name for name, rest in functions if " # " not in rest] == []
    assert {word for _, rest in functions for word in re.findall(r"\b[A-Z]\w+", rest.split(" # ")[0])} <= known
    lua54.LuaRuntime().compile(ANNOTATIONS)
