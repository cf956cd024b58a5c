import json
import random

import pytest
import tomlkit

import jostle
from jostle.components import Button, Slider, TextInput, Widget
from jostle.runtime.replay.recording import Recording
from support import call_jostle, near

KEYS = '{ "mouse_left", "mouse_right", "space", "w", "escape", "left" }'
GAME = {
    "script": {
        "source": f"""function update()
            for _, key in ipairs({KEYS}) do
                if input.wasPressed(key) then print("game " .. key) end
                if input.wasReleased(key) and key == "mouse_left" then print("game up") end
            end
            game.state.over = input.isOverUI()
        end"""
    }
}


def button(id, **keys):
    return {"id": id, "button": {}, "text": {"value": id}, **keys}


def column(*children, id="menu", **widget):
    return {"id": id, "widget": {"layout": "column", "anchor": "center", **widget}, "children": list(children)}


def test_a_click_goes_to_the_button_and_not_to_the_game(menu):
    played = menu(column(button("a"), button("b", button={"disabled": True}), color="#223344"), GAME)
    assert played.click("a") == ["a click"] and played.game.state["over"]
    assert played.click("b") == played.click("menu", 0.01) == played.keys("mouse_right") == []
    played.send({"scroll": 1})
    assert played.game.input.scroll == 0
    assert played.send({"mouse": [5, 5]}) + played.keys("mouse_left") == ["game mouse_left", "game up"]
    assert not played.game.state["over"]
    assert played.keys("space") == ["game space"]


def test_a_click_must_begin_and_end_on_the_button(menu):
    played = menu(column(button("a"), button("b")), GAME)
    down, up = {"press": "mouse_left"}, {"release": "mouse_left"}
    assert played.send({"mouse": played.point("a"), **down}) + played.send({"mouse": played.point("b"), **up}) == []
    assert played.send({"mouse": [5, 5], **down}) + played.send({"mouse": played.point("b"), **up}) == [
        "game mouse_left",
        "game up",
    ]


def test_what_is_on_top_takes_the_click_but_an_icon_leaves_it_to_its_button(menu):
    cover = {"id": "cover", "widget": {"stretch": "both", "color": "#000000"}}
    played = menu(button("a", children=[{"id": "icon", "image": {}}]), cover)
    assert (played.click("icon"), played.usable, played.keys("tab", "enter")) == ([], [], [])
    for field, value in (("blocks_mouse", False), ("opacity", 0), ("order", -1)):
        played.game.object("cover").add(Widget(stretch="both", color="#000000", **{field: value}))
        assert (played.click("icon"), played.usable) == (["a click"], ["a"])


@pytest.mark.parametrize("paused", [False, True])
@pytest.mark.parametrize(
    ("prefix", "accept"), [("", "enter"), ("", "space"), ("pad_", "pad_a"), ("pad_left_stick_", "pad_a")]
)
def test_keys_and_pads_move_the_focus_and_press(menu, prefix, accept, paused):
    row = {"widget": {"layout": "row"}, "children": [button("c"), button("d")]}
    played = menu(column(button("a"), button("b", button={"disabled": True}), row))
    played.game.paused = paused
    visited = [played.keys(prefix + way) or played.focus for way in ("down", "down", "right", "right", "down", "up")]
    assert visited == ["a", "c", "d", "c", "a", "c"]
    assert played.keys(accept) == ["c click"]


def test_tab_goes_in_order_and_a_held_key_repeats(menu):
    played = menu(column(*map(button, "abcdef")))
    played.keys("tab", "tab")
    played.send({"press": "left_shift"})
    played.keys("tab", "tab")
    assert played.focus == "f"
    played.send({"release": "left_shift"}, {"press": "down"}, steps=20)
    assert played.focus == "a"
    played.send(steps=14)
    assert played.focus == "c"


def test_a_key_that_the_game_reads_does_not_start_the_focus_unless_it_is_paused(menu):
    played = menu(button("a"), GAME)
    assert played.keys("left", "space") == ["game left", "game space"]
    played.game.paused = True
    assert played.keys("left", "space", "escape") == ["a click", "game escape"]
    played.game.object("a").add(Widget(focusable=False))
    played.game.object("a").focus(False)
    assert played.keys("tab", "left", "space") + played.click("a") == ["game left", "game space", "a click"]


def test_a_toggle_and_python_callbacks(menu):
    played, heard = menu(button("a", button={"toggle": True})), []
    played.game.object("a").on_change(heard.append)
    played.game.object("a").on_click(lambda: heard.append("click"))
    assert played.click("a") + played.click("a") == ["a true", "a click", "a false", "a click"]
    played.game.object("a")[Button].pressed = True
    assert played.send() == [] and heard == [True, "click", False, "click"]


def test_a_slider_follows_a_drag_and_keys_in_its_steps(menu):
    played = menu(
        {"id": "s", "slider": {"min": -10, "max": 10, "step": 5}},
        {"id": "t", "slider": {"step": 0.1}, "widget": {"anchor": "bottom"}},
    )
    assert played.send({"mouse": played.point("s", 0.75), "press": "mouse_left"}) == ["s 5"]
    assert played.send({"mouse": [799, 0]}) == ["s 10"] and played.game.input.is_over_ui()
    assert played.send({"release": "mouse_left"}, {"mouse": [0, 0]}) + played.keys("right", "left") == ["s 5"]
    assert played.keys("down", "pad_right", "right", "right") == ["t 0.1", "t 0.2", "t 0.3"]
    played.game.object("t")[Slider].step = 0
    played.click("t")
    assert played.game.object("t")[Slider].value == near(0.5)


def test_typing_and_editing_stay_in_the_text_input(menu):
    played = menu({"id": "t", "text_input": {"max_length": 12}}, GAME)
    field = played.game.object("t")[TextInput]
    assert played.send({"text": "lost"}) + played.click("t") == []
    assert played.send({"press": "w"}, {"text": "w <b>é\u0007日"}) == ["t w <b>é日"] and not played.game.input.is_down(
        "w"
    )
    assert played.keys("space", "left", "backspace", "home", "delete") == ["t w <b>日", "t  <b>日"]
    played.send({"text": "0123456789"})
    assert field.value == "0123456 <b>日"
    played.send({"press": "shift"})
    played.keys("left", "left")
    played.send({"release": "shift"}, {"text": "x"}, {"press": "ctrl"})
    assert played.keys("backspace", "a", "enter") == ["t  <b>日", "t submit  <b>日"]
    assert played.send({"release": "ctrl"}, {"text": "new"}) == ["t new"]
    field.value = "cafe\u0301"
    assert played.keys("backspace") == ["t caf"]
    played.click("t", 0.01)
    assert played.send({"text": "de"}) + played.keys("escape", "space") == ["t decaf", "game space"]


def test_a_modal_holds_the_focus_and_the_mouse_and_gives_them_back(menu):
    dialog = {**column(button("yes"), button("no"), id="dialog", modal=True), "enabled": False}
    played = menu(dialog, column(button("a"), button("b"), anchor="left"), GAME)
    played.game.object("b").focus()
    played.game.object("dialog").enabled = True
    assert played.click("a") == [] and (played.focus, played.usable) == ("yes", ["yes", "no"])
    assert played.keys("tab", "tab", "tab", "enter") == ["no click"]
    played.game.object("dialog").destroy()
    played.send(steps=2)
    assert played.focus == "b"


def test_focus_waits_for_its_control_to_show_and_leaves_one_that_is_disabled(menu):
    played = menu(
        column(button("a"), button("b", script={"source": "function init() gameObject.focus() end"}), opacity=0),
        {"id": "rock"},
    )
    assert played.focus is None
    played.game.object("menu")[Widget].opacity = 0.1
    played.send()
    assert played.focus == "b"
    played.game.object("b")[Button].disabled = True
    assert played.focus is None
    played.game.object("menu").focus()
    assert played.focus == "a"
    with pytest.raises(jostle.JostleError, match=r'"rock" cannot take the focus'):
        played.game.object("rock").focus()


def test_a_menu_frees_a_captured_mouse_while_it_shows(menu):
    hud = button("hud", widget={"focusable": False})
    played = menu(
        {"id": "eye", "camera": {"mode": "first_person"}}, {**column(button("a")), "enabled": False}, hud, GAME
    )
    assert played.game.input.captured and played.click("hud") == ["game mouse_left", "game up"]
    played.game.object("menu").enabled = True
    before = played.game.object("eye").rotation
    assert played.click("a") == ["a click"] and played.game.object("eye").rotation == before
    played.game.object("menu").enabled = False
    assert played.game.input.captured


def test_the_key_that_changes_scene_does_not_reach_the_next_one(menu):
    played = menu(
        button(
            "a",
            script={
                "source": "function init() gameObject.focus() end function onClick() game.restart() print('again') end"
            },
        ),
        GAME,
    )
    assert played.send({"press": "space"}, steps=40) == ["again"] and not played.game.input.is_down("space")


def test_the_command_types_from_an_input_file(tmp_path):
    field = {
        "id": "t",
        "text_input": {},
        "script": {"source": "function init() gameObject.focus() end function onChange(v) print(v) end"},
    }
    (tmp_path / "main.toml").write_text(tomlkit.dumps({"objects": [field]}))
    (tmp_path / "in.json").write_text(json.dumps([{"step": 2, "text": "Zoë"}, {"step": 3, "text": 7}]))
    report = json.loads(
        call_jostle("run", tmp_path, "--headless", "--steps", 4, "--json", "--input", tmp_path / "in.json").stdout
    )
    assert (report["log"], report["warnings"]) == (["Zoë", "Zoë7"], [])


@pytest.mark.parametrize("seed", range(3))
def test_random_play_of_the_demo_replays_and_rewinds_whoever_watches(seed, tmp_path):
    chance, path = random.Random(seed), jostle.DEMOS / "widgets.toml"
    keys = ("tab", "enter", "up", "down", "left", "right", "escape", "backspace", "shift", "mouse_left", "pad_a")
    with jostle.Game.load(path, record=True, keep_saves=False) as game:
        for _ in range(200):
            spots = [control.center for control in game.controls()] or [(0, 0)]
            events = [{"press": chance.choice(keys)}, *({"release": key} for key in chance.sample(keys, 4))]
            events += [{"text": "ab é"}, {"mouse": chance.choice(spots)}, {"screen": [chance.randint(1, 1500), 700]}]
            game.input.feed_tables(chance.sample(events, 4))
            game.input.click(*chance.choice(spots)) if chance.random() < 0.2 else game.report()
            game.step()
        game.save_recording(tmp_path / "run.json")
        end = game.report()
        game.rewind(200)
        assert game.state_hash() == end["state_hash"] and not end["script_errors"]
    with jostle.Game.load(path, replay=Recording.load(tmp_path / "run.json")) as again:
        again.step(200)
        assert (again.diverged_at, again.report()["objects"]) == (None, end["objects"])


def test_the_focus_is_in_the_state_hash(menu):
    one, other = menu(button("a")), menu(button("a"))
    assert one.rect("a") and one.game.state_hash() == other.game.state_hash()
    one.game.object("a").focus()
    assert one.game.state_hash() != other.game.state_hash()


def test_on_click_with_no_button_gets_a_warning(menu):
    script = {"source": "function onClick() end"}
    plain = menu({"id": "icon", "image": {}, "script": script}, {"id": "ok", "image": {}, "button": {}}).game
    assert plain.report()["warnings"] == ['"icon" has no button, so its onClick is never called. Add button = {}.']


@pytest.mark.parametrize(
    ("parts", "source", "warning"),
    [
        ({"slider": {}}, "function onClick() end", "its onClick is never called. Its slider calls onChange."),
        ({"button": {}}, "function onChange() end", "its onChange is never called. Its button calls onClick."),
        ({"widget": {}}, "function onSubmit() end", "has no text_input"),
        ({"slider": {"value": 50}}, "function onChange() end", "has a slider at 50, outside its range"),
        ({"slider": {"value": 50}}, "function init() gameObject.set('slider', 'max', 100) end", None),
        ({"button": {"toggle": True}}, "function onChange() end", None),
        ({"slider": {}}, "function onClick() end function onChange() end", None),
    ],
)
def test_a_control_that_cannot_work_with_its_script_gets_a_warning(menu, parts, source, warning):
    warnings = menu({**parts, "script": {"source": source}}).game.report()["warnings"]
    assert [warning in each for each in warnings] == [True] * bool(warning)


def test_keys_within_one_step_act_in_their_order(menu):
    controls = [{"id": "a", "button": {}}, {"id": "b", "slider": {"value": 1}}, {"id": "c", "button": {}}]
    shown = menu({"widget": {"layout": "column", "modal": True}, "children": controls})
    events = [{act: key} for key in ("down", "left", "left", "down") for act in ("press", "release")]
    assert shown.send(*events) == ["b 0.95", "b 0.9"] and shown.focus == "c"
