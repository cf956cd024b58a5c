"""No address reaches a script, and `pairs` and `next` otherwise behave as Lua's do."""

import calendar
import random
import time

import pytest

from support import ENGINES, lua, run_jostle


@pytest.fixture
def engine():
    return ENGINES[0]


@pytest.mark.parametrize(
    "make", ["{}", "function() return n end", "coroutine.create(print)", "coroutine.wrap(print)", "V()", "table.pack()"]
)
def test_keys_that_are_alike_come_in_the_order_of_their_first_use(in_lua, make):
    game = in_lua(f"""
        local made, set, spare = {{}}, {{}}, {{}}
        for n = 1, 60 do made[n] = {make} end
        for n = 60, 1, -6 do
            local key = made[n]
            set[key] = true
            set[made[n - 1]], spare.x = true, 1
            rawset(set, made[n - 2], true)
            set[next({{ [made[n - 3]] = 1 }})] = true
            set[n > 0 and made[n - 4] or 0] = true
            set[ -- ] =
                (function() for _ = 1, 2 do end return made[n - 5] end)()] = true
        end
        local n = 60
        for key in pairs(set) do assert(rawequal(key, made[n]), n) n = n - 1 end
        for key in next, set do assert(rawequal(key, made[60 - n]), n) n = n + 1 end
        same(n, 60)
    """)
    assert not game.journal.warnings


def test_a_message_keeps_the_order_of_its_table_keys(in_lua):
    in_lua("""
        local set, got = {}, {}
        for n = 1, 30 do set[{}] = n end
        function onMessage(_, data) for _, n in pairs(data) do got[#got + 1] = n end end
        gameObject.send("set", set) wait(2)
        for n = 1, 30 do same(got[n], n) end
    """)


def test_a_game_that_leans_on_addresses_replays_in_a_new_process(tmp_path):
    (tmp_path / "main.toml").write_text('[[objects]]\nid = "a"\nscript = "a.lua"\nbody = {}\nshape = { type = "cube" }')
    (tmp_path / "a.lua").write_text("""
        local set, sum = {}, 0
        for n = 1, 40 do
            set[{}], set[function() end], set[coroutine.create(print)] = n, n, n
            set[tostring({})], set[("%p %p %s"):format({}, "text", print)], set[vmath.vector3() .. {}] = n, n, n
        end
        set[select(2, pcall(gameObject.raycast, { 1, 0, 0 }, 1, { a = 1, b = 1, c = 1, d = 1, [{}] = 1 }))] = 1
        for key, n in pairs(set) do
            for _, byte in ipairs({ (tostring(key) .. n):byte(1, -1) }) do sum = (sum * 31 + byte) % 99991 end
        end
        gameObject.setPosition(sum / 100, 0, 0)
    """)
    recorded = run_jostle("run", tmp_path, "--headless", "--steps", 3, "--record", tmp_path / "run.json")
    replayed = run_jostle("run", tmp_path, "--headless", "--replay", tmp_path / "run.json")
    assert (recorded.returncode, replayed.returncode) == (0, 0), recorded.stderr + replayed.stderr


def test_text_shows_serial_numbers_for_addresses(in_lua):
    game = in_lua("""
        local t, named = {}, setmetatable({}, { __name = "Enemy" })
        print(t, print, coroutine.create(print), named, t)
        print(("%p|%12p|%%p|%s|%.5s|%p|%d"):format(t, named, t, t, 1, 2.5), V() .. t, hash("a") .. t)
        pprint({ [t] = print })
        same(("%p"):format("a"), ("%p"):format("a")) assert(("%p"):format("a") ~= ("%p"):format("b"))
        raises("#1 to 'tostring'", tostring) raises("no value", string.format, "%p")
        same(tostring(setmetatable({}, { __tostring = function() return "mine" end })), "mine")
    """)
    assert " ".join(" ".join(game.report()["log"]).split()) == (
        "table: 0x00000001 function: 0x00000002 thread: 0x00000003 Enemy: 0x00000004 table: 0x00000001 "
        "0x00000001| 0x00000004|%p|table: 0x00000001|table|(null)|2 vmath.vector3(0, 0, 0)table: 0x00000001 "
        "[a]table: 0x00000001 { table: 0x00000001 = function: 0x00000002, }"
    )


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("local v, t = vmath.vector3(), {} t[v + v] = true t[v + v] = true", "alike"),
        ("local t = setmetatable({ a = 1 }, { __mode = 'k' })", "weak table"),
        ("local v, t = vmath.vector3(1), {} t[v + v] = true t[v * 3] = true", None),
    ],
)
@pytest.mark.parametrize("walk", ["pairs(t)", "next, t"])
def test_an_order_that_may_not_repeat_warns_once_with_its_line(play, table, words, walk):
    game = play({"script": lua(f"function update() {table}\nfor _ in {walk} do end end")})
    game.step(3)
    found = [warning.startswith("inline script:2: ") and words in warning for warning in game.journal.warnings]
    assert found == ([True] if words else [])


@pytest.mark.parametrize("meta", ["nil", "{ __index = { kind = 1 } }", "{ __newindex = rawset, __metatable = 1 }"])
@pytest.mark.parametrize("size", [8, 30, 150])
def test_walks_agree_with_a_model_whatever_is_done_between_them(in_lua, meta, size):
    in_lua(f"""
        local meta, all, held = {meta}, {{}}, {{}}
        for n = 1, {size} do all[n] = n end
        for n = 1, {size} do all[#all + 1] = ("%04d"):format(n) end
        all[#all + 1] = false all[#all + 1] = true
        for n = 1, {size} do local key = {{}} all[#all + 1], held[key] = key, true end
        local t, model = setmetatable({{}}, meta), {{}}
        local function after(n)
            repeat n = n + 1 until model[n] or n > #all
            return n
        end
        local function walk(nested, ...)
            local n, stop = 0, math.random(3) == 1
            for key, value in ... do
                n = after(n)
                same(key, all[n]) same(value, model[n])
                local other = math.random(#all)
                if model[other] then model[other] = math.random(9) t[all[other]] = model[other] end
                if math.random(20) == 1 then t[key], model[n] = nil, nil end
                if math.random(20) == 1 then t[all[other]], model[other] = nil, nil end
                if math.random(50) == 1 and not nested then walk(true, next, t) end
                same(next(t), all[after(0)])
                if stop then return end
            end
            assert(after(n) > #all)
        end
        for round = 1, 3000 do
            local n, choice = math.random(#all), math.random(200)
            if choice <= 90 then t[all[n]], model[n] = round, round
            elseif choice <= 110 then rawset(t, all[n], round) model[n] = round
            elseif choice <= 140 then t[all[n]], model[n] = nil, nil
            elseif choice <= 190 and next(t) ~= nil then t[next(t)], model[after(0)] = nil, nil
            elseif choice <= 193 then walk(false, pairs(t))
            elseif choice <= 196 then walk(false, next, t)
            elseif choice == 197 then same(getmetatable(t), meta and (meta.__metatable or meta))
            elseif choice == 198 then wait(1) end
            same(next(t), all[after(0)])
        end
    """)


def test_pairs_and_next_keep_luas_manners(in_lua):
    in_lua("""
        local step, state, start = pairs({ a = 1, b = 2 })
        same(step(state, "a"), "b") same(step(state, start), "a") same(step({ z = 1 }), "z") same(select("#", next({})), 1)
        same(select("#", pairs(setmetatable({}, { __pairs = function() return 1, 2, 3, 4 end }))), 3)
        raises("bad argument #1 to 'pairs' (table expected, got nil)", pairs, nil)
        raises("bad argument #1 to 'next' (table expected, got number)", next, 1)
        raises("invalid key to 'next'", next, { 1 }, {}) raises("invalid key to 'next'", next, { 1 }, 0 / 0)
        local big, meta = {}, {}
        for n = 2, 99 do big[n] = n end
        next(big) big[1.0] = 1 same(math.type(next(big)), "integer")
        raises("index is nil", function() big[nil] = 1 end)
        next(setmetatable(big, meta))
        meta.__index = function() return "late" end
        wait(1) same(big.missing, "late")
    """)


def test_a_walk_keeps_nothing_alive(in_lua):
    in_lua("""
        local weak, strong, seen = setmetatable({}, { __mode = "k" }), {}, 0
        local function fill() for _ = 1, 50 do local key = {} weak[key], strong[key] = true, true next(strong) end end
        local function clear() for key in next, strong do strong[key] = nil end end
        fill()
        for _ in pairs(weak) do seen = seen + 1 clear() collectgarbage() end
        collectgarbage()
        same(seen, 1) same(next(weak), nil)
    """)


@pytest.mark.parametrize("key", ["n", "'k' .. n", "{}"])
@pytest.mark.parametrize(
    "loop",
    [
        "while next(t) do t[next(t)] = nil end",
        "for _ = 1, 20000 do for key in pairs(t) do t[key] = nil break end end",
        "for key in next, t do assert(next(t)) t[key] = nil end",
        "local n = 20000 while next(t) do t[next(t)] = nil if n < 40000 then n = n + 1 t[KEY] = true end end",
    ],
)
def test_draining_a_large_table_is_not_taken_for_an_endless_loop(in_lua, key, loop):
    in_lua(f"local t = {{}} for n = 1, 20000 do t[{key}] = true end {loop.replace('KEY', key)} same(next(t), nil)")


def test_dates_agree_with_the_calendar(in_lua):
    template = "%a %A %b %B %d %H %I %j %m %M %p %S %U %w %W %y %Y %G %V %u %%"
    chance = random.Random(1)
    new_years = [calendar.timegm((year, 1, 1, 0, 0, 0)) + gap for year in range(1996, 2030) for gap in (-1, 0)]
    times = [0, 951782400, *new_years, *(chance.randrange(2**33) for _ in range(200))]
    game = in_lua(f"""
        game.state.dates = {{}}
        for index, seconds in ipairs({{ {", ".join(map(str, times))} }}) do
            game.state.dates[index] = os.date("{template}", seconds)
            same(os.time(os.date("*t", seconds)), seconds)
        end
    """)
    assert game.state["dates"] == [time.strftime(template, time.gmtime(seconds)) for seconds in times]


def test_the_date_follows_the_seed_and_game_time(in_lua):
    source = """
        same(os.date(), "Sun Sep  9 01:46:40 2001") wait(70) same(os.date("!%F %T %x %Z"), "2001-09-09 01:46:41 09/09/01 UTC")
        same(os.date("%F %T", -1), "1969-12-31 23:59:59") same(os.difftime(5, 2), 3)
        local date = { year = 2023, month = 14, day = 30 }
        same(os.date("%F %R", os.time(date)), "2024-03-01 12:00") same(date.month, 3)
        raises("'%Q'", os.date, "%Q") raises("field day", os.time, { year = 1, month = 1 }) raises("whole", os.date, "%c", 0 / 0)
    """
    in_lua(source, seed=10**9)
