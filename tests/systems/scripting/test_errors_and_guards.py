"""Script errors, the sandbox, and the guards against runaways."""

import gc
import random
import time

import pytest

import jostle
from jostle.components import limits
from support import cube, floor, lua, symlink

BYSTANDER = {"id": "bystander", "script": lua("function update() game.state.steps = game.getStep() end")}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The guards are the same on every engine, so these run on one, with less patience and less memory."""
    monkeypatch.setattr(limits, "MAX_CALLBACK_SECONDS", 0.2)
    monkeypatch.setattr(limits, "MAX_LUA_BYTES", 32 * 2**20)
    monkeypatch.setattr(limits, "MAX_SPAWNS_A_STEP", 2000)

    def start(source, copies=1, steps=3, **scene):
        (tmp_path / "hog.lua").write_text(source)
        hogs = [{"id": f"hog{n}", "script": "hog.lua"} for n in range(copies)]
        with jostle.Game({"objects": [*hogs, BYSTANDER], **scene}, folder=tmp_path) as game:
            game.step(steps)
            assert game.state["steps"] == steps
            return game.report()

    return start


def test_an_error_names_its_place_ends_only_its_call_and_is_counted(play, tmp_path):
    (tmp_path / "ball.lua").write_text(
        "function update()\n  if game.getStep() > 2 then\n    gameObject.addImpulse(0 / 0, 0, 0)\n  end\nend\n"
        "function lateUpdate() game.state.late = game.getStep() end"
    )
    game = play(cube("ball", script="ball.lua"), errors=True)
    game.step(60)
    (error,) = game.report()["script_errors"]
    assert "addImpulse needs finite numbers" in error.pop("message")
    assert error == {"object": "ball", "file": "ball.lua", "line": 3, "callback": "update", "step": 3, "count": 58}
    assert (game.state["late"], game.object("ball").velocity.x) == (60, 0)


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        ("\nfunction update(\n\nend", 4, "expected"),
        ("if 1 != 2 then end", 1, "~="),
        ("end function init()", 1, "expected"),
        ("\n\nerror({ code = 1 })", 3, "table"),
        ("function init()\n  gameObject.setPositon(1, 2, 3)\nend", 2, "Did you mean gameObject.setPosition?"),
        ("function init()\n  vmath.lenght(1)\nend", 2, "Did you mean vmath.length?"),
        ("gameObject.setposition(1, 2, 3)", 1, "Did you mean gameObject.setPosition?"),
        ("print(gameObject.position.x)", 1, "Did you mean gameObject.getPosition?"),
        ("vmath.vector3():normalize()", 1, "Did you mean vmath.normalize?"),
        ("function init() self.x = 1 end", 1, "first parameter"),
        ("gameObject.getObject('nobody').destroy()", 1, "getObject"),
        ("sound.play('#ding')", 1, "audio.play"),
        ("gameObject.setVelocity(1, 0, 0)", 1, "Did you mean gameObject.setLinearVelocity?"),
        ("gameObject.getObjectsByTag('x').destroy()", 1, "loop over it"),
        ("gameObject.castRay()", 1, "Did you mean game.castRay?"),
        ("gameObject.cast_ray()", 1, "Did you mean bullet3d.world.cast_ray?"),
        ("game.getObject('a')", 1, "use gameObject.getObject."),
        ("game.castRay(gameObject, { 0, 0, 0 })", 1, "Use its getWorldPosition()"),
        ("game.castRay({ 0, 0, 0 }, { 0, 1, 0 }, gameObject)", 1, "got a gameObject. Name each"),
        ("game.castRay({ 0, 0, 0 }, { 0, 1, 0 }, { gameObject })", 1, "got a list. Name each"),
        ("audio.play('a.wav', gameObject.getPosition())", 1, "got a vector. Name each"),
        ("audio.stop('a.wav')", 1, "needs the handle that audio.play gave"),
        ("audio.set(nil, { volume = 1 })", 1, "needs the handle that audio.play gave, but got nil"),
        ("gameObject.set('text', 'a')", 1, 'got only "text" and "a". Give all three'),
        ("gameObject.set('text.value', 'Hi')", 1, "Give all three"),
        ("gameObject.set('material', 'textur', nil)", 1, 'Did you mean "texture"?'),
        ("input:isDown('a')", 1, "a dot, not a colon"),
        ("print(('x'):rep(nil))", 1, "#2 to 'rep'"),
        ("gameObject.setRotation(0, 90, 0)", 1, "setEuler"),
        ("function init()\n  timer.run(function()\n timer.wait(0)\n error('late')\n end)\nend", 4, "late"),
        ("function init()\n  timer.wait(1)\nend", 2, "timer.run"),
        ("function init()\n  io.open('x')\nend", 2, "game.save"),
        ("local function f() return 1 + f() end\nf()", 1, "stack overflow"),
        (
            "local t = setmetatable({}, { __index = function(t, k) return t[k + 1] + 1 end })\nlocal x = t[1]",
            1,
            "overflow",
        ),
    ],
)
def test_messages_point_at_the_mistake(run, monkeypatch, source, line, words):
    monkeypatch.undo()
    (error,) = run(source)["script_errors"]
    assert (error["file"], error["line"]) == ("hog.lua", line)
    assert words in error["message"]


def test_the_usual_mistakes_with_contacts_are_explained(play):
    game = play(
        floor(script=lua("function onCollisionEnter(other) end function Update() end")),
        cube(
            script=lua(
                "gameObject.registerForCollisions() function onCollisionEnter(other) other.setPosition(0, 5, 0) end"
            )
        ),
        errors=True,
    )
    game.step(5)
    report = game.report()
    assert "gameObject.getObject(other.id)" in report["script_errors"][0]["message"]
    assert ["Did you mean update?" in w for w in report["warnings"]] == [True, False]
    assert "registerForCollisions" in report["warnings"][1]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("local function update(dt) end", "Remove `local`"),
        ("function start() end", "Did you mean init?"),
        ("function on_collision(other) end", "Did you mean onCollisionEnter?"),
        ("function on_input() end", "acquire_input_focus"),
        ("physics.raycast({ 0, 0, 0 }, { 1, 0, 0 }, { hash('defalt') })", 'Did you mean "default"?'),
        ("function start() end start() local function update() end update()", None),
    ],
)
def test_code_that_would_silently_do_nothing_is_warned_of(run, source, words):
    assert [words in warning for warning in run(source)["warnings"]] == ([True] if words else [])


LOOP = "while true do end"


@pytest.mark.parametrize(
    "body",
    [
        LOOP,
        f"while true do pcall(function() {LOOP} end) end",
        f"while true do xpcall(function() {LOOP} end, function() {LOOP} end) end",
        f"xpcall(error, function() {LOOP} end)",
        f"while true do coroutine.resume(coroutine.create(function() {LOOP} end)) end",
        f"coroutine.wrap(function() local _ <close> = setmetatable({{}}, {{ __close = function() {LOOP} end }}) {LOOP} end)()",
        f"local _ <close> = setmetatable({{}}, {{ __close = function() {LOOP} end }}) {LOOP}",
        f"print(setmetatable({{}}, {{ __tostring = function() {LOOP} end }}))",
        f"load('{LOOP}')()",
        "local function again() return again() end again()",
        "repeat until false",
        "::again:: goto again",
        "for _ = 1, math.huge do end",
        "local function twice(n) return n > 0 and twice(n - 1) + twice(n - 1) or 0 end twice(99)",
        "again = load('return again()') again()",
        "code = 'return load(code)()' load(code)()",
        "local pieces = { 'while tr', 'ue do end' } load(function() return table.remove(pieces, 1) end)()",
        f"load(function() {LOOP} end)",
        "local function again(--[[ ) ]] a -- )\n) return again() end again()",
        f"local _ = '--[[' .. \"\\\\\" .. [=[ ]] ' ]=] --[==[ \" ]] ]==] {LOOP} -- ]] '",
        f"--[ not a long comment\n{LOOP} --]]",
        f"local _ = 'a\\z\n b\\\n' {LOOP} _ = ''",
        "while true do gameObject.setPosition(gameObject.getWorldPosition()) end",
        "string.rep('a', 60):find(string.rep('a*', 20) .. 'b')",
        "string.rep('a', 5e6):find(string.rep('a', 1e6) .. 'b', 1, true)",
        "string.rep('(', 1e6):gsub('%b()', '')",
        "table.sort(setmetatable({}, { __len = function() return 1e15 end }))",
        "for _ in ipairs(setmetatable({}, { __index = rawequal })) do end",
    ],
)
def test_an_endless_callback_is_stopped_and_its_script_switched_off(run, body):
    (error,) = run(f"function update()\n{body}\nend")["script_errors"]
    assert error["count"] == 1
    assert "switched off" in error["message"]


def test_the_guards_change_no_text_line_number_or_result(in_lua):
    in_lua(r"""
        same(("do repeat goto function()"):len(), 25)
        same(#[==[ do ]] function() ]==] + #'\' do ', 18 + 5)
        local todo, sum = { undo = 1, do_it = 2, function_ = 3 }, 0
        for _, value in pairs(todo) do
            if value == 2 then goto continue end
            local twice = 2 * value
            sum = sum + twice
            ::continue::
        end
        same(sum, 8)
        same(select(2, load("return ...")("a", "b")), "b")
        same(load("return x -- no new line", "chunk", "t", { x = 7 })(), 7)
        same(select(2, pcall(load("do\nrepeat\nerror('here') until true end", "chunk"))), "chunk:3: here")
        same(load("end, function()"), nil)
        same(select(2, load(("do end "):rep(200001))):find("200000 functions and loops") ~= nil, true)
        same(select(2, load(math.random)):find("End it with nil") ~= nil, true)
    """)


def test_a_caught_error_names_no_line_of_the_library(in_lua):
    in_lua("""
        same(select(2, pcall(table.sort, { 1, "a" })), "attempt to compare string with number")
        same(select(2, xpcall(table.sort, tostring, { 1, "a" })), "attempt to compare string with number")
        same(select(2, pcall(load("error('here')", "=name"))), "name:1: here")
    """)


def test_next_keeps_its_order_while_keys_are_cleared_and_emptiness_is_tested(in_lua):
    in_lua("""
        local t, seen = { b = 1, a = 2, [3] = 3, [-1] = 4, [true] = 5 }, {}
        for key in next, t do
            t[key] = nil
            seen[#seen + 1] = tostring(key) .. (next(t) == nil and "." or "")
        end
        same(table.concat(seen, " "), "-1 3 a b true.")
        for index = 1, 1000 do t["key" .. index] = index end
        while next(t) do t[next(t)] = nil end
    """)


def test_a_leak_in_a_modules_globals_is_freed(run, tmp_path):
    (tmp_path / "hoard.lua").write_text(
        "kept = {} timer.delay(0, true, function() kept[#kept + 1] = ('x'):rep(1000):rep(5000) .. #kept end)"
    )
    report = run(
        """if gameObject.getId() == "hog0" then require("hoard") else
            function update() collectgarbage() print(collectgarbage("count") // 1024) end
        end""",
        copies=2,
        steps=20,
    )
    assert [(error["object"], "memory" in error["message"]) for error in report["script_errors"]] == [("hog0", True)]
    assert float(report["log"][-1]) < 8


def test_all_copies_of_an_endless_script_are_switched_off_after_twenty(run):
    assert len(run(f"function update() {LOOP} end", copies=500)["script_errors"]) == 20


@pytest.mark.parametrize(
    "source",
    [
        "function update() local s = 'x' while true do s = s .. s end end",
        "function update() local s = 'x' while true do pcall(function() s = s .. s end) end end",
        "kept = {} function update() kept[#kept + 1] = string.rep('x', 5e6) .. #kept end",
        "function update() game.state[game.getStep()] = string.rep('x', 5e6) .. game.getStep() end",
        "local kept = {} function update() for _ = 1, 5e4 do kept[#kept + 1] = {} end end",
    ],
)
def test_a_memory_hog_is_stopped_and_the_others_go_on(run, source):
    (error,) = run(source, steps=20)["script_errors"]
    assert (error["object"], "memory" in error["message"]) == ("hog0", True)


def test_the_search_for_a_hog_is_not_charged_to_the_script_that_is_running(run, monkeypatch):
    def collect_slowly():
        until = time.process_time() + 1.5 * limits.MAX_CALLBACK_SECONDS
        while time.process_time() < until:
            pass

    monkeypatch.setattr(gc, "collect", collect_slowly)
    (error,) = run("function update() local s = 'x' while true do s = s .. s end end")["script_errors"]
    assert error["object"] == "hog0"


@pytest.mark.parametrize(
    "source",
    [
        "function init() gameObject.spawn('hog') gameObject.spawn('hog') end",
        "function init() for _ = 1, 1e9 do gameObject.spawn('empty') end end",
        "function update() while true do draw.line({ 0, 0, 0 }, { 1, 1, 1 }) end end",
        "function onMessage() for _ = 1, 400 do gameObject.send('more') end end init = onMessage",
        "local function more() for _ = 1, 500 do timer.delay(0, false, more) end end init = more",
    ],
)
def test_runaway_spawning_and_messaging_are_stopped(run, source):
    report = run(source, steps=5, prefabs={"hog": {"script": "hog.lua"}, "empty": {}})
    assert report["script_errors"]
    assert all("switched off" in error["message"] for error in report["script_errors"])


def test_thousands_of_bodies_in_one_spot_do_not_hang_the_engine(play):
    game = play(
        {"script": lua("for _ = 1, 3000 do gameObject.spawn('crate', { 0.5, 5.5, 0.5 }) end")},
        prefabs={"crate": cube()},
        all_contacts=False,
    )
    game.step(2)
    assert (len(game.queries.collision_objects()), ["one spot" in w for w in game.journal.warnings]) == (100, [True])


def test_objects_that_respawn_as_they_die_do_not_hold_up_the_step(run):
    report = run(
        "function init() gameObject.destroy() end function onDestroy() gameObject.spawn('hog') end",
        prefabs={"hog": {"script": "hog.lua"}},
    )
    assert len(report["objects"]) == 2


def test_nothing_outside_the_game_is_in_reach(in_lua, tmp_path):
    (tmp_path.parent / "secret.lua").write_text("return 1")
    symlink(tmp_path / "link.lua", tmp_path.parent / "secret.lua")
    in_lua("""
        for _, name in ipairs({ "io", "package", "python", "dofile", "loadfile" }) do same(_G[name], nil) end
        same(os.execute or os.getenv or os.remove or debug.sethook or debug.getlocal or string.dump or ("").dump, nil)
        same(load("return io or python")(), nil) same(load("\\27Lua"), nil)
        same(getmetatable(""), false) same(getmetatable(_G), false) same(getmetatable(V()), "vector3")
        raises("__gc", setmetatable, {}, { __gc = print })
        raises("outside", require, "../secret") raises("outside", require, "link") raises("not exist", require, "/etc/passwd")
        raises("outside", game.loadScene, "../main.toml") raises("outside", audio.play, "../a.wav")
        raises("outside", gameObject.addComponent, "shape", { type = "mesh", file = "../a.obj" })
        raises("outside", gameObject.set, "material", "texture", "../a.png")
        raises("memory", string.rep, "x", 1e12) same(string.rep("", 1e15), "")
        local endless = setmetatable({}, { __index = type, __len = function() return 1e15 end })
        raises("length", go.delete, endless) raises("length", gameObject.raycast, V(1), 1, { ignore = endless })
        raises("table.move", table.move, {}, 1, 1e15, 2)
        raises("table.insert", table.insert, setmetatable({}, { __len = function() return 1e15 end }), 1, 0)
    """)


def test_the_interruptible_matcher_agrees_with_luas_own(in_lua):
    rng = random.Random(1)
    pieces = ["a", "b*", ".-", "%d+", "[ab]?", "(a*)", "(.)", "()", "%s", "%b()", "%f[%w]", "[^a]", "(b)%1", "%(", "$"]
    cases = [
        (
            "".join(rng.choices("aab b1()", k=rng.randrange(9))),
            rng.choice(["", "^"]) + "".join(rng.choices(pieces, k=3)),
        )
        for _ in range(400)
    ]
    listed = ", ".join(f'{{ "{text}", "{pattern}" }}' for text, pattern in cases)
    # Optional letters that never occur change no match, but make a pattern look too risky for the native matcher.
    in_lua(f"""
        local function all(text, pattern)
          local found = {{}}
          for one, two in text:gmatch(pattern) do found[#found + 1] = tostring(one) .. tostring(two) end
          return table.concat(found, "|")
        end
        local function outcome(fn, ...)
          local results = table.pack(pcall(fn, ...))
          for index = 1, results.n do results[index] = tostring(results[index]) end
          return results[1] == "true" and table.concat(results, ",") or "error"
        end
        for _, case in ipairs({{ {listed} }}) do
          local text, pattern = case[1], case[2]
          local risky = pattern:gsub("^%^?", "%0" .. string.rep("z?", 30))
          for _, fn in ipairs({{ string.find, string.match, all }}) do same(outcome(fn, text, risky), outcome(fn, text, pattern)) end
          same(outcome(string.gsub, text, risky, "<%0%1>"), outcome(string.gsub, text, pattern, "<%0%1>"))
        end
    """)


def test_require_does_not_reach_the_librarys_modules(in_lua):
    in_lua(
        """for _, name in ipairs({ "host", "guards", "context", "defold.go" }) do assert(not pcall(require, name)) end"""
    )
