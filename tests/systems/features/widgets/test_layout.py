import json
import random
from dataclasses import dataclass
from itertools import pairwise

import pytest
import tomlkit
from PIL import Image as Picture
from PIL import ImageFont

import jostle
from jostle.components import Button, Image, Text, Transform, Widget
from jostle.runtime.reload.reloader import Reloader
from support import G, ball, call_jostle, near


def box(id, width=0, height=0, *children, **widget):
    return {"id": id, "widget": {"size": [width, height], **widget}, "children": list(children)}


@pytest.mark.parametrize(
    ("anchor", "small", "large"),
    [("top_left", (21, 541), (21, 741)), ("center", (355, 282), (455, 382)), ("bottom_right", (689, 23), (889, 23))],
)
def test_an_anchor_holds_through_a_resize(menu, anchor, small, large):
    played = menu(box("it", 100, 50, anchor=anchor, offset=[5, 7]))
    assert played.game.report()["objects"]["it"]["rect"] == [*small, 100, 50]
    played.send({"screen": [1000, 800]})
    assert played.rect("it") == (*large, 100, 50)


def test_a_column_fits_its_rows_and_stretches_them(menu):
    row = box("row", 0, 0, box("a", 30, 20), box("b", 0, 40, stretch="x"), box("c", 10, 10), layout="row", gap=5)
    played = menu(
        box("top", 0, 0, box("wide", 200, 10), row, layout="column", padding=[1, 2, 3, 4], anchor="bottom_left")
    )
    assert played.rect("top") == (16, 16, 204, 2 + 10 + 10 + 40 + 4)
    assert played.rect("wide") == (17, 70, 200, 10)
    assert [played.rect(id) for id in "abc"] == [(17, 30, 30, 20), (52, 20, 150, 40), (207, 35, 10, 10)]


def test_align_justify_order_and_disabling(menu):
    parts = box("a", 20, 10, order=1), box("b", 40, 10), box("c", 5, 5)
    played = menu(
        box("top", 100, 100, *parts, layout="column", align="end", justify="end", gap=0, anchor="bottom_left")
    )
    assert [played.rect(id)[:2] for id in "abc"] == [(96, 16), (76, 31), (111, 26)]
    played.game.object("c").enabled = False
    assert (played.rect("b")[:2], played.rect("c")) == ((76, 26), None)
    assert "rect" not in played.game.report()["objects"]["c"]


def test_stretch_fills_the_screen_and_scale_resizes_about_the_middle(menu):
    played = menu(box("all", 0, 0, box("dialog", 200, 100, box("dot", 20, 20), anchor="center"), stretch="both"))
    played.game.object("dialog").scale = (0.5, 0.5, 0.5)
    assert [played.rect(id) for id in ("all", "dialog", "dot")] == [
        (0, 0, 800, 600),
        (350, 275, 100, 50),
        (350, 315, 10, 10),
    ]


def test_text_wraps_in_its_panel_and_a_button_grows_with_its_words(menu):
    label = {"id": "label", "text": {"value": "aaa " * 30, "size": 20}}
    played = menu(box("panel", 150, 0, label, layout="column"), {"id": "go", "button": {}, "text": {"value": "Go"}})
    _, _, width, height = played.rect("label")
    assert width == 150 and height / 26 == near(round(height / 26)) and 6 <= round(height / 26) <= 15
    short = played.rect("go")
    played.game.object("go")[Text].value = "Go on and on"
    assert played.rect("go").width > short.width + 60 and played.rect("go").height == short.height == 48


def test_an_image_has_its_files_size_and_keeps_its_shape(menu, tmp_path):
    Picture.new("RGB", (40, 20)).save(tmp_path / "a.png")
    played = menu({"id": "own", "image": {"file": "a.png"}}, {**box("wide", 100), "image": {"file": "a.png"}})
    assert (played.rect("own")[2:], played.rect("wide")[2:]) == ((40, 20), (100, 50))


@pytest.mark.parametrize("seed", range(6))
def test_after_random_edits_the_layout_is_that_of_a_new_game(seed):
    chance = random.Random(seed)
    choices = {
        "layout": ["none", "row", "column"],
        "stretch": ["none", "none", "x", "both"],
        "size": [(0, 0), (0, 0), (90, 0), (30, 200)],
        "anchor": ["center", "top_left", "right"],
        "offset": [(0, 0), (9, -4)],
        "color": [None, "#223344"],
        "order": [0, 1],
        "align": [None, "end"],
    }

    def play(look):
        game = jostle.Game({"objects": [{"id": str(n), "widget": {}} for n in range(10)]})
        for edit in edits:
            edit(game)
            look and [each.rect for each in game.objects()]
        with game:
            return [each.rect for each in game.objects()]

    def make_edit():
        n, field = chance.randrange(1, 10), chance.choice(list(choices))
        value, parent, words = chance.choice(choices[field]), chance.randrange(n), "word " * chance.randrange(30)
        words = chance.choice([words, words, "12", "21"])
        on = chance.random() < 0.8
        return chance.choice(
            [lambda game: setattr(game.object(str(n))[Widget], field, value)] * 4
            + [
                lambda game: setattr(game.object(str(n))[Transform], "parent", str(parent)),
                lambda game: game.object(str(n)).add(Text(value=words)),
                lambda game: setattr(game.object(str(n)).component(Text) or Text(), "value", words),
                lambda game: game.object(str(n)).add(Button(toggle=on)),
                lambda game: setattr(game.object(str(n)), "enabled", on),
            ]
        )

    edits = [make_edit() for _ in range(150)]
    assert play(look=True) == play(look=False)


def test_widgets_are_decoration(play):
    children = [{"widget": {}, "children": [{"button": {}}]}, {"text": {"value": "hi", "world": True}}, {"image": {}}]
    game = play(ball(position=(0, 9, 0), children=children))
    game.step(30)
    assert game.object("ball").velocity.y == near(-G / 2, 0.1) and not game.report()["warnings"]


def test_prefabs_spawn_into_a_list_and_tweens_move_widgets_in_a_pause(menu):
    source = """function init()
        for i = 1, 3 do gameObject.spawn("entry").setParent(gameObject) end
        game.setPaused(true)
        tween.to(gameObject, "widget.offset.x", 60, 1, { whilePaused = true })
        tween.to(gameObject, "widget.offset.y", 60, 1)
    end"""
    top = {**box("list", layout="column", anchor="bottom_left"), "script": {"source": source}}
    played = menu(top, prefabs={"entry": {"widget": {"size": [50, 20]}}})
    played.send(steps=29)
    assert played.rect("list") == near((46, 16, 50, 80))
    played.game.objects()[-1].destroy()
    played.send()
    assert played.rect("list").height == 50


def test_a_saved_scene_puts_a_new_button_in_its_place(tmp_path):
    def save(*ids):
        top = box("top", 0, 0, *({"id": id, "button": {}} for id in ids), layout="column")
        (tmp_path / "main.toml").write_text(tomlkit.dumps({"objects": [top]}))

    save("a", "c")
    with jostle.Game.load(tmp_path) as game:
        reloader = Reloader(game)
        for ids in ("abc", "cab"):
            save(*ids)
            reloader.reload("main.toml")
            assert "".join(control.object.id for control in game.controls()) == ids
        reloader.close()


@pytest.mark.parametrize(
    "content", [None, b"", ImageFont.load_default(9).font_bytes[:-900]], ids=["none", "empty", "cut"]
)
@pytest.mark.parametrize(("key", "field", "file"), [("text", "font", "a.ttf"), ("image", "file", "a.png")])
def test_a_missing_or_broken_file_is_named_with_its_object_and_the_game_goes_on(tmp_path, key, field, file, content):
    content is None or (tmp_path / file).write_bytes(content)
    (tmp_path / "main.toml").write_text(tomlkit.dumps({"objects": [{"id": "start", "button": {}, key: {field: file}}]}))
    ran, checked = call_jostle("run", tmp_path, "--headless", "--steps", 2, "--json"), call_jostle("check", tmp_path)
    report = json.loads(ran.stdout)
    (warning,) = report["warnings"]
    assert (ran.returncode, checked.returncode) == (0, 2) and min(report["objects"]["start"]["rect"]) > 0
    assert '"start"' in warning and f'"{file}"' in warning and warning in checked.stdout + checked.stderr


def test_a_saved_image_is_read_again_even_if_it_was_missing(tmp_path):
    (tmp_path / "main.toml").write_text('[[objects]]\nid = "it"\nimage = { file = "a.png" }')
    with jostle.Game.load(tmp_path) as game:
        reloader, _ = Reloader(game), game.object("it").rect
        Picture.new("RGB", (7, 9)).save(tmp_path / "a.png")
        reloader.reload("a.png")
        reloader.close()
        assert game.object("it").rect[2:] == (7, 9)


def test_a_position_on_a_widget_gets_a_warning(menu):
    bar = {"position": [0, 1, 0], "widget": {"world": True}, "children": [{"image": {}}]}
    played = menu({"id": "it", "position": [9, 9, 0], "button": {}, "children": [{"image": {}}]}, bar)
    (warning,) = played.game.report()["warnings"]
    assert '"it"' in warning and "widget.offset" in warning


def test_text_without_spaces_wraps_and_a_long_word_is_cut(menu):
    labels = [{"id": id, "widget": {"size": [100, 0]}, "text": {"value": id * 40}} for id in "日W"]
    played = menu(*labels)
    assert all(played.rect(id).height >= 4 * 31 for id in "日W")


@pytest.mark.parametrize("width", [0, 300])
@pytest.mark.parametrize("kind", [{}, {"widget": {"stretch": "x"}}, {"button": {"toggle": True}}])
def test_an_overfull_row_cuts_no_word(menu, kind, width):
    words = ["Continue", "Achievements", "Multiplayer", "Options", "Leaderboards", "Credits", "Quit"]
    buttons = [{"id": word, "button": {}, "text": {"value": word}, **kind} for word in words]
    played = menu(box("row", width, 0, *buttons, layout="row"))
    rects = [played.rect(word) for word in words]
    assert [rect.height for rect in rects] == near([rects[-1].height] * len(words))
    assert all(a.x + a.width < b.x for a, b in pairwise(rects)) and rects[1].width > 2 * rects[1].height
    assert width or (rects[0].x >= 0 and rects[-1].x + rects[-1].width <= 800.01)


def test_a_font_that_a_script_names_is_reported_without_a_window(menu):
    played = menu({"id": "score", "text": {}, "script": {"source": 'gameObject.set("text", "font", "gone.otf")'}})
    assert [('"score"' in line, '"gone.otf"' in line) for line in played.game.report()["warnings"]] == [(True, True)]


@pytest.mark.parametrize(
    ("keys", "remedy"),
    [
        ({"button": {"text": "Play"}}, "text = { value"),
        ({"button": {"color": "#ff0000"}}, "widget = { color"),
        ({"widget": {"width": 3}}, "part of size"),
        ({"text": {"outline": "#000000"}}, "outline_color"),
    ],
)
def test_a_likely_mistake_gets_its_remedy(keys, remedy):
    with pytest.raises(jostle.JostleError, match=remedy):
        jostle.Game({"objects": [keys]})


def test_a_font_outside_the_game_is_refused():
    with pytest.raises(jostle.JostleError, match="outside the game's folder"):
        jostle.Game({"objects": [{"text": {"font": "../../a.ttf"}}]})


def test_a_games_own_component_takes_the_name_over():
    @dataclass
    class Button:
        floor: int = 0

    with jostle.Game({"objects": [{"id": "it", "button": {"floor": 3}}]}, components=[Button]) as game:
        game.step()
        assert game.object("it")[Button].floor == 3 and not game.controls()
        assert "rect" not in game.report()["objects"]["it"]
        game.object("it").add(Image())
        assert game.object("it").rect[2:] == (200, 20)


@pytest.mark.parametrize("in_a_backdrop", [False, True])
def test_a_menu_that_is_too_tall_for_the_screen_shrinks_until_every_control_can_be_used(menu, in_a_backdrop):
    buttons = [{"id": f"b{n}", "button": {}, "text": {"value": "Play"}} for n in range(5)]
    panel = {"id": "panel", "widget": {"anchor": "center", "layout": "column", "color": "#223344"}, "children": buttons}
    top = {"widget": {"stretch": "both"}, "children": [panel]} if in_a_backdrop else panel
    small, large = menu(top, window={"resolution": [320, 180]}), menu(top)
    _, y, width, height = small.rect("panel")
    assert (y, height) == near((0, 180), 1e-4)
    assert width / height == pytest.approx(large.rect("panel")[2] / large.rect("panel")[3])
    assert len(small.usable) == 5 and small.click("b4") == ["b4 click"]
    small.game.object("panel").set("widget", "size", (0, 400))
    assert small.rect("panel")[3] == 400


@pytest.mark.parametrize(
    ("table", "remedy"),
    [
        ({"character": {}, "children": [{"image": {}, "position": [0, 1, 0]}]}, "widget.world = true"),
        ({"widget": {"size": [0.5, 0.1]}}, "in pixels"),
        ({"button": {}, "sprite": {}}, "use an image"),
    ],
)
def test_a_widget_that_cannot_be_what_was_meant_gets_a_warning(menu, table, remedy):
    assert any(remedy in warning for warning in menu(table).game.journal.warnings)


def test_a_buttons_icon_is_beside_its_text_or_else_in_its_middle(menu):
    def button(id, text="", **place):
        icon = {"id": f"{id} icon", "widget": {"size": [30, 30], **place}}
        return {"id": id, "button": {}, "text": {"value": text}, "children": [icon] * (id != "plain")}

    wide = {
        "widget": {"layout": "column", "size": [400, 0]},
        "children": [button("bare"), button("badge", anchor="right")],
    }
    shown = menu(button("plain", "Play"), button("both", "Play"), wide)
    assert shown.rect("both")[2] == pytest.approx(shown.rect("plain")[2] + 30 + 10)
    assert shown.point("bare icon") == pytest.approx(shown.point("bare"))
    assert shown.point("badge icon")[0] > shown.point("badge", 0.85)[0]


def test_an_image_that_was_meant_as_a_sprite_gets_a_warning(menu, tmp_path):
    Picture.new("RGB", (4, 4)).save(tmp_path / "ball.png")
    ball = {"id": "ball", "shape": {"type": "sphere"}, "image": {"file": "ball.png"}}
    (warning,) = menu(ball, {**ball, "id": "meant", "widget": {}}).game.report()["warnings"]
    assert warning.startswith('"ball" has an image, which is drawn on the screen')


def test_a_tween_of_a_widgets_position_gets_a_warning(menu):
    slide = {
        "source": "function update() if game.getStep() == 5 then tween.to(gameObject, 'position.y', 50, 1) end end"
    }
    carrier = {"script": slide, "children": [{"id": "carried", "widget": {}}]}
    shown = menu({"id": "title", "widget": {}, "script": slide}, carrier)
    shown.game.step(40)
    (warning,) = shown.game.journal.warnings
    assert warning.startswith('"title" is a widget, so its position does nothing')
