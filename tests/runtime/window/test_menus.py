"""Widgets and text as they are drawn, and as they are played with real keys and clicks."""

import random
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageFont

import jostle
from jostle.components import Image as ImageComponent
from jostle.components import Material, Text, Widget
from screens import PATIENCE, Desk, coloured, differing, photograph, pixels, require_opengl, xvfb
from support import lua, near

RED, GREEN, BLUE, WHITE, GOLD = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1), (1, 0.84, 0.29)


def bounds(mask):
    """Left, bottom, right and top, in pixels from the bottom left."""
    rows, columns = mask.nonzero()
    return [columns.min(), len(mask) - rows.max() - 1, columns.max() + 1, len(mask) - rows.min()]


def panel(size, color="#ff0000", **keys):
    return {"widget": {"anchor": "bottom_left", "size": size, "color": color, "corner_radius": 0, **keys}}


@pytest.mark.parametrize("zoom", [1, 1.5, 3])
def test_a_panel_and_a_bar_cover_exactly_their_pixels_at_any_density(studio, zoom):
    bar = {
        "widget": {"anchor": "top_right", "size": [100, 10], "corner_radius": 0},
        "image": {"fill": 0.3, "fill_from": "right", "color": "#00ff00"},
    }
    frame = pixels(studio(panel([60, 20]), bar).offscreen.image((round(240 * zoom), round(160 * zoom))))
    assert bounds(frame[..., 0] > 30) == bounds(coloured(frame, RED, 0)) == [zoom * edge for edge in (16, 16, 76, 36)]
    assert bounds(coloured(frame, GREEN, 0)) == [zoom * edge for edge in (194, 134, 224, 144)]


def test_a_nine_slice_keeps_its_border(studio, tmp_path):
    picture = Image.new("RGB", (12, 12), "red")
    picture.paste("blue", (2, 3, 8, 7))
    picture.save(tmp_path / "frame.png")
    image = {"file": "frame.png", "slice": [2, 3, 4, 5]}
    shown = studio({"id": "it", **panel([100, 60], "auto"), "image": image})
    assert bounds(coloured(shown.frame(), RED, 0)) == [16, 16, 116, 76]
    assert bounds(coloured(shown.frame(), BLUE, 0)) == [18, 21, 112, 73]
    shown.game.object("it")[ImageComponent].slice_scale = 2
    assert bounds(coloured(shown.frame(), BLUE, 0)) == [20, 26, 108, 70]


def test_a_button_takes_its_colours_and_shows_its_focus(studio):
    colors = {"hover_color": "#00ff00", "press_color": "#0000ff", "focus_color": "#ffffff"}
    shown = studio({"id": "it", **panel([60, 30], anchor="center"), "button": colors})
    for event, color in (
        ({}, RED),
        ({"press": "tab"}, WHITE),
        ({"mouse": [120, 80]}, GREEN),
        ({"press": "mouse_left"}, BLUE),
    ):
        shown.game.input.feed_tables([event] if event else [])
        frame = shown.step(1)
        assert coloured(frame, color, 0)[80, 120] and coloured(frame, GOLD).any() == (color != RED)


def test_opacity_is_inherited_and_letters_are_dark_on_a_light_panel(studio):
    faded = {**panel([40, 40], "auto", opacity=0.5), "children": [panel([40, 40])]}
    frame = studio(faded, {**panel([100, 60], "#ffffff", anchor="center"), "text": {"value": "HH"}}).frame()
    assert frame[-30, 30].tolist() == near([127.5, 0, 0], 1)
    left, bottom, right, top = bounds(frame[50:110, 70:170].max(axis=2) < 100)
    assert ((left + right) / 2, (bottom + top) / 2) == near((50, 30), 2.5)


def test_a_games_font_is_drawn_as_pillow_draws_it_with_its_outline(studio, tmp_path):
    face = ImageFont.load_default(60)
    (tmp_path / "own.ttf").write_bytes(face.font_bytes)
    text = {"value": "W", "font": "own.ttf", "size": 60, "color": "#ff0000", "outline": 4, "outline_color": "#00ff00"}
    frame = studio({"text": text}).frame()
    left, bottom, right, top = bounds(frame[..., 0] > 0)
    mask = np.asarray(Image.Image()._new(face.getmask("W")))
    assert frame[..., 0].sum() == pytest.approx(mask.sum(), rel=0.01)
    assert bounds(frame[..., 1] > 0) == near([left - 4, bottom - 4, right + 4, top + 4], 1)


def test_words_stay_apart_in_a_font_that_hinting_widens(studio, tmp_path):
    """At this size, hinting makes each of these letters over a pixel wider."""
    (tmp_path / "own.ttf").write_bytes(ImageFont.load_default(18).font_bytes)
    frame = studio({"text": {"value": "tttttttt tttttttt", "font": "own.ttf", "size": 18, "outline": 0}}).frame()
    (inked,) = (frame[..., 0] > 100).any(axis=0).nonzero()
    assert (np.diff(inked) > 3).sum() == 1


@pytest.mark.parametrize(("align", "middle"), [("left", 16), ("center", 66), ("right", 116)])
def test_lines_wrap_and_align_within_a_width(studio, align, middle):
    frame = studio({"text": {"value": "HHHH HHHH", "width": 100, "align": align, "outline": 0}}).frame()
    left, bottom, right, top = bounds(coloured(frame, WHITE))
    assert {"left": left, "center": (left + right) / 2, "right": right}[align] == near(middle, 4)
    assert top - bottom == near(31 + 17, 2)


def test_a_label_and_a_bar_hover_at_their_objects_unless_behind_the_camera(studio):
    label = {"id": "label", "position": [2, 1, 0], "text": {"value": "H", "world": True, "color": "#00ff00"}}
    shown = studio(label, {"id": "bar", "position": [-2, 0, 0], **panel([20, 4], world=True, offset=[0, 10])})
    left, bottom, right, top = bounds(coloured(shown.frame(), GREEN))
    assert ((left + right) / 2, (bottom + top) / 2) == near((160, 100), 2)
    assert bounds(coloured(shown.frame(), RED)) == [70, 88, 90, 92]
    shown.game.object("label").position = shown.game.object("bar").position = (0, 0, 30)
    assert not shown.frame().any()


def test_text_is_the_same_after_the_atlas_has_filled_up(studio):
    shown = studio({"id": "it", "text": {"value": "Same"}})
    before, text = shown.frame(), shown.game.object("it")[Text]
    text.outline, text.width = 0, 1e5
    for text.size in range(300, 304):
        text.value = "".join(map(chr, range(33, 127)))
        shown.frame()
    text.value, text.size, text.outline, text.width = "Same", 24, None, None
    assert not differing(before, shown.frame(), 0).any()


def test_at_a_low_resolution_widgets_are_laid_out_in_its_pixels_and_drawn_in_the_windows():
    require_opengl()
    objects = [{**panel([40, 20]), "text": {"value": "So", "size": 10}}]
    frames = []
    for window in ({"size": [160, 80]}, {"size": [480, 320], "resolution": [160, 80]}):
        with jostle.Game({"window": {**window, "background": "#000000"}, "objects": objects}) as game:
            frames.append(game.pixels((480, 320 if "resolution" in window else 240)))
    assert frames[0].any() and (frames[1][40:280] == frames[0]).all()


SAYS = lua("function onClick() print('click') end function onSubmit(value) print(value) end")
PAUSES = lua("""function update()
    if input.wasPressed("escape") then game.setPaused(true) gameObject.getObject("menu").setEnabled(true) end
    if input.wasPressed("w") or input.wasPressed("mouse_left") then print("game") end
end""")
RESUMES = lua("function onClick() game.setPaused(false) gameObject.getParent().setEnabled(false) end")


def test_a_pause_menu_is_played_with_real_keys_and_clicks_and_replays_in_another_window(window, tmp_path):
    controls = [
        {"id": "a", "button": {}, "script": SAYS},
        {"id": "volume", "slider": {"step": 0.25}},
        {"id": "name", "text_input": {}, "script": SAYS},
        {"id": "resume", "button": {}, "script": RESUMES},
    ]
    menu = {"id": "menu", "enabled": False, "widget": {"anchor": "center", "layout": "column", "modal": True}}
    objects = ({"camera": {"mode": "first_person"}, "script": PAUSES}, {**menu, "children": controls})
    desk = window(*objects, options={"record": True})

    def play(*words):
        desk.do(*words)
        desk.frames(2)

    def place(id, across=0.5):
        x, y, width, height = desk(f"game.object({id!r}).rect")
        return x + across * width, y + height / 2

    desk.frames(3)
    assert desk("player.controls._captured")
    play("key", "Escape")
    play("key", "Return")
    assert not desk("player.controls._captured") and coloured(desk.screen(), GOLD).any()
    desk.move(*place("volume", 0.05))
    play("mousedown", 1)
    desk.move(*place("volume", 0.5))
    play("mouseup", 1, "key", "Right", "Tab", "type", "Wow, w!")
    play("key", "BackSpace", "ctrl+a")
    play("key", "ctrl+x")
    play("key", "ctrl+v", "ctrl+v", "Return")
    desk("window.set_size(400, 300)")
    desk.wait_until("window.get_size() == (400, 300)")
    desk.frames(2)
    x, y = place("resume")
    desk.click(x, y + 20)  # The desk counts from the bottom of the window as it was opened.
    desk.frames(3)
    assert desk("game.object('volume').node.components['slider'].value") == 0.75
    assert desk("player.controls._captured") and not desk("game.paused")
    assert desk("game.journal.log") == ["click", "Wow, wWow, w"]
    desk("game.save_recording('run.json')")
    steps, end = desk("game.steps, game.state_hash()")
    desk = window(*objects, options={"replay": "run.json"})
    desk("window.set_size(300, 200)")
    desk.frames(steps)
    assert desk("game.steps, game.diverged_at, game.state_hash()") == [steps, None, end]


def test_a_key_that_is_held_as_a_text_input_opens_is_not_typed(window):
    opens = lua('function update() if input.isDown("d") then gameObject.getObject("name").setEnabled(true) end end')
    desk = window({"script": opens}, {"id": "name", "enabled": False, "widget": {"modal": True}, "text_input": {}})
    desk.do("keydown", "d")
    desk.frames(3)
    assert desk("game.input.interface.needs_text")
    # As the system does while a key is held.
    desk("window.dispatch_event('on_text', 'd')")
    desk.do("keyup", "d", "type", "Ada")
    desk.frames(2)
    assert desk("game.object('name').node.components['text_input'].value") == "Ada"


def test_a_click_finds_its_button_in_a_letterboxed_window(window):
    text = """window = { size = [480, 320], resolution = [160, 80] }
    [[objects]]
    widget = { anchor = "top_right", size = [20, 10], color = "#ff0000" }
    button = {}
    script = { source = "function onClick() print('click') end" }"""
    desk = window(text=text)
    desk.frames(2)
    left, bottom, right, top = bounds(coloured(desk.screen(), RED))
    assert [left, bottom, right, top] == near([372, 202, 432, 232], 2)
    for x in (left - 4, left + 4):
        desk.click(x, top - 4)
        desk.frames(2)
    assert desk("game.journal.log") == ["click"]


def test_after_random_edits_a_frame_is_that_of_a_new_window(studio):
    chance = random.Random(1)
    row = [{"text": {"value": "11", "size": 12}}, {"image": {}, "widget": {"size": [30, 8]}}, {"button": {}}]
    rows = [{"widget": {"layout": "row"}, "children": row}] * 2
    tag = {"text": {"value": "11", "world": True}}
    bar = {"position": [3, 2, 0], "image": {}, "widget": {"world": True, "size": [30, 4]}}
    scene = studio({"widget": {"layout": "column", "color": "#223344"}, "children": rows}, tag, bar, {"text": {}})
    edits = [
        ("text", "value", ["12", "21", "A longer one", ""]),
        ("text", "color", ["#ff0000", "#0000ff"]),
        ("image", "fill", [0.2, 1]),
        ("widget", "color", [None, "#ffffff"]),
        ("widget", "offset", [(0, 0), (9, 4)]),
        ("widget", "opacity", [0, 0.5, 1, 1]),
    ]
    kinds = {kind.key: kind for kind in (Text, ImageComponent, Widget, Material)}
    objects = scene.game.objects()[1:]
    for each in objects:
        each.add(Material())
    for _ in range(3):
        for _ in range(25):
            key, field, values = chance.choice([*edits, ("material", "visible", [True, True, False])])
            holders = [each for each in objects if each.component(kinds[key])]
            chance.choice(holders).set(key, field, chance.choice(values))
            scene.game.input.feed_tables([{"mouse": [chance.randrange(240), chance.randrange(160)]}])
            frame = scene.step(1)
        assert frame.any() and not differing(frame, photograph(scene.game), 0).any()


@pytest.mark.parametrize(
    ("locale", "keys", "typed"), [("C.UTF-8", "dead_acute j dead_acute e", "öéa"), ("C", "", "öa")]
)
def test_a_german_keyboard_types_its_letters(tmp_path, locale, keys, typed):
    require_opengl()
    field = '[[objects]]\nid = "name"\nwidget.modal = true\ntext_input = {}'
    (tmp_path / "main.toml").write_text(f"window.size = [240, 80]\n{field}")
    with xvfb() as environment:
        subprocess.run(["setxkbmap", "de"], env=environment, check=True, timeout=PATIENCE)
        desk = Desk({**environment, "LC_ALL": locale})
        try:
            desk.open(tmp_path / "main.toml")
            desk.frames(2)
            desk.key("odiaeresis", *keys.split(), "a")
            desk.frames(2)
            assert desk("game.object('name').get('text_input', 'value')") == typed
        finally:
            desk.close()
