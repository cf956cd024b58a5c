"""Modules, what scripts can learn of the call stack, and hints for names that are not there."""

import pytest

from support import ENGINES, cube, floor, lua


@pytest.fixture
def engine():
    return ENGINES[0]


def test_a_package_is_found_by_its_init_file_and_has_its_own_globals(in_lua, tmp_path):
    for name in ("pkg", "both"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "init.lua").write_text("_G.mine = 1 return { mine, _G._G == _G, _G.vmath }")
    (tmp_path / "both.lua").write_text("return 'file'")
    in_lua("""
        local pkg = require "pkg"
        same(pkg[1], 1) same(pkg[2], true) same(pkg[3], vmath) same(mine, nil)
        same(require "pkg.init", pkg) same(require "both", "file") raises("absent.lua", require, "absent")
    """)


def test_a_global_of_another_file_gets_a_hint(play, tmp_path):
    (tmp_path / "m.lua").write_text("function helper() end\nreturn function() return unset or speed * 2 end")
    (tmp_path / "a.lua").write_text("speed = 1 update = require 'm' function lateUpdate() helper() end")
    game = play({"script": "a.lua"}, errors=True)
    game.step(3)
    in_module, in_script = (error["message"] for error in game.report()["script_errors"])
    assert "speed is a global of a.lua" in in_module
    assert "helper is a global of m.lua" in in_script
    assert [warning.startswith("m.lua:2: speed is a global of a.lua") for warning in game.journal.warnings] == [True]


def test_getinfo_gives_only_sources_and_lines(in_lua, tmp_path):
    (tmp_path / "log.lua").write_text(
        "\nreturn function(level)\nlocal info = debug.getinfo(level, 'Slf') return info end"
    )
    in_lua("""local where = require "log"
        same(where(1).source .. where(1).currentline, "@log.lua3") same(where(1).func, nil)
        same(where(2).short_src .. where(2).currentline, "inline script3")
        same(where(where).linedefined, 2) same(where(pairs).source, "=[C]") same(where(0).what, "C") same(where(50), nil)
        local thread = coroutine.create(function() coroutine.yield() end) coroutine.resume(thread)
        same(debug.getinfo(thread, 1).currentline, 5) raises("level expected", debug.getinfo, {})
    """)


@pytest.mark.parametrize(
    ("body", "goes_on"),
    [
        ("error('my undo stack overflowed')", True),
        ("error('stack overflow')", True),
        ("assert(false, 'C stack overflow')", True),
        ("coroutine.wrap(function() error('stack overflow', 0) end)()", True),
        ("gameObject['stack overflow']()", True),
        ("local function f() return 1 + f() end f()", False),
        ("local function f() coroutine.wrap(f)() end f()", False),
        ("local function f() ('x'):gsub('.', f) end f()", False),
    ],
)
def test_only_a_real_stack_overflow_switches_a_script_off(play, body, goes_on):
    game = play({"script": lua(f"function update() {body} end")}, errors=True)
    game.step(3)
    (error,) = game.report()["script_errors"]
    assert (error["count"], "switched off" in error["message"]) == ((3, False) if goes_on else (1, True))


@pytest.mark.parametrize(
    ("field", "words"),
    [
        ("other.name", "gameObject.getObject(other.id).getName()"),
        ("other.tag", "hasTag"),
        ("other.contact_point", "Use other.contactPoint"),
        ("impact.normal", "Use other.normal"),
        ("gameObject.raycast({ 0, -1, 0 }, 5)[1].id", "Use hit.shape"),
        ("game.castRay({ 9, 1, 0 }, { 9, -1, 0 }).id", "hit.id is always nil. Use hit.object.getId()"),
        ("game.castSphere({ 9, 1, 0 }, { 9, -1, 0 }, 0.1).position", "Use hit.point"),
        ("other.my_own_note", None),
        ("other[1]", None),
    ],
)
def test_a_near_miss_field_is_nil_and_warns_once(play, field, words):
    script = lua(f"""gameObject.registerForCollisions()
        function onCollisionEnter(other, impact) print({field}, {field}) end""")
    game = play(floor(), cube("a", script=script), cube("b", (3, 0.5, 0), script=script))
    game.step(5)
    assert " ".join(game.report()["log"]).split() == ["nil"] * 4
    found = [warning.startswith("inline script:2: ") and words in warning for warning in game.journal.warnings]
    assert found == ([True] if words else [])
