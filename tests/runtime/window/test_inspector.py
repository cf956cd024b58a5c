"""The inspector in a real window, worked with real clicks and typing."""

import tomllib
from importlib.util import find_spec

import pytest

from jostle.components.schema.catalog import BUILT_IN
from maps import write_map
from screens import differing, missing
from support import near

SCENE = """\
# A scene with comments.
[window]
size = [900, 700]

[[objects]]
id = "eye"
position = [2, 2, 10]
camera = { orthographic_size = 5 }

[[objects]]  # the ground
id = "floor"
position = [0, -0.5, 0]
shape = { type = "cube", size = [20, 1, 20] }

[[objects]]
id = "crate"
name = "Crate ##1 %s"
position = [0, 3, 0]  # it starts in the air
shape = { type = "cube" }
body = {}

[[objects.children]]
id = "badge"
shape = { type = "sphere", radius = 0.1 }
collider = { visual_only = true }

[[objects]]
id = "zone"
position = [-3, 3, 0]
shape = { type = "cube" }
collider = { trigger = true }
body = {}
"""


class Panel:
    def __init__(self, desk):
        self.desk = desk

    def widgets(self):
        return self.desk("widgets")

    def press(self, name):
        for _ in range(20):
            x, y = self.widgets()[name]["at"]
            if y > 12:
                return self.desk.click(x, y)
            self.desk.move(560, 100)
            self.desk.do("click", 5, "click", 5, frames=4)
        pytest.fail(f"{name} never scrolled into view.")

    def type(self, name, text):
        self.press(name)
        self.desk.do("key", "BackSpace", frames=2)
        if text:
            self.desk.do("type", "--delay", 1, "--", text, frames=2 * len(text))
        self.desk.do("key", "Return", frames=3)

    def select(self, id):
        self.desk.click(*self.desk.pixel_of(self.desk(f"game.object({id!r}).position")))


@pytest.fixture
def panel(window):
    if not find_spec("imgui_bundle"):
        missing("the inspector extra is not installed")
    desk = window(text=SCENE)
    desk("watch_widgets()")
    plain = desk.screen()
    desk.do("key", "F2", frames=3)
    assert differing(plain, desk.screen())[:, -370:].mean() > 0.9
    return Panel(desk)


def test_a_click_selects_in_the_scene_and_in_the_tree(panel):
    desk = panel.desk
    panel.select("crate")
    assert desk("player.inspector.selected") == "crate"
    assert "badge" not in panel.widgets()
    panel.press("+")
    panel.press("badge")
    assert desk("player.inspector.selected") == "badge"
    panel.press("Crate ##1 %s")
    assert desk("player.inspector.selected") == "crate"
    desk.frames()
    assert desk("game.input.pressed") == ["f2"]


def test_mass_reads_auto_with_its_weight_until_it_is_typed_and_after_it_is_cleared(panel):
    panel.select("crate")
    assert panel.widgets()["body.mass"]["reads"][:2] == ["'Auto (1000 kg)'", "''"]
    panel.type("shape.size##0", "2")
    assert panel.widgets()["body.mass"]["reads"][:2] == ["'Auto (2000 kg)'", "''"]
    panel.type("body.mass", "25")
    assert panel.desk("game.object('crate').mass") == 25
    panel.type("body.mass", "-4")
    assert panel.desk("game.object('crate').mass") == 25
    assert any("got -4" in name for name in panel.widgets())
    panel.type("body.mass", "")
    assert panel.desk("game.object('crate').mass") == near(2000)
    panel.desk.frames()
    assert panel.desk("game.input.pressed") == ["f2"]


def test_body_settings_show_on_dynamic_bodies_and_friction_on_every_solid(panel):
    shown = {}
    for id in ("crate", "floor", "zone", "badge", "eye"):
        panel.desk(f"player.inspector.select({id!r}) or frames(2, 0)")
        names = {name.partition("##")[0] for name in panel.widgets()}
        shown[id] = [
            name in names for name in ("body.mass", "body.gravity_factor", "collider.friction", "collider.restitution")
        ]
    assert shown.pop("crate") == [True] * 4
    assert shown.pop("floor") == [False, False, True, True]
    assert not any(any(row) for row in shown.values())


def test_every_component_can_be_added_and_shows_every_field(panel, tmp_path):
    write_map(tmp_path)
    (tmp_path / "flag.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    tables = {
        "shape": {"type": "cube"},
        "joint": {"type": "hinge", "a": "crate", "motor": {}},
        "script": {"source": "--"},
        "attachment": {"node": "hand"},
        "model": {"file": "flag.obj"},
        "tilemap": {"file": "level.tmj"},
    }
    for component in BUILT_IN[2:]:
        key = component.key
        panel.desk(f"game.spawn(jostle.components.Identity(id={key!r}), jostle.components.Cube()) and None")
        node = f"game.simulation.world.nodes[{key!r}]"
        panel.desk(f"jostle.systems.world.access.add_component({node}, {key!r}, {tables.get(key, {})!r})")
        panel.desk(f"player.inspector.select({key!r}) or frames(1, 0)")
        paths = [name.partition("##")[0].split(".") for name in panel.widgets()]
        assert {path[1] for path in paths if path[0] == key and len(path) > 1} >= set(component.fields)


def test_a_lock_has_a_tick_for_each_axis(panel):
    panel.select("crate")
    for axis, expected in (("z", ["z"]), ("x", ["x", "z"]), ("y", True)):
        panel.press(f"body.lock_rotation##{axis}")
        assert panel.desk("game.object('crate').get('body', 'lock_rotation')") == expected


def test_saving_keeps_comments_and_writes_what_was_authored(panel, tmp_path):
    desk = panel.desk
    desk.frames(8, 0.2)
    panel.select("crate")
    assert desk("game.object('crate').position")[1] < 2
    panel.type("transform.position##0", "1.5")
    panel.type("collider.friction##0", "0.7")
    assert desk("game.object('crate').position[0], game.object('crate').get('collider', 'friction')") == [1.5, 0.7]
    assert (tmp_path / "main.toml").read_text() == SCENE
    panel.press("Save")
    saved, expected = (tmp_path / "main.toml").read_text(), tomllib.loads(SCENE)
    expected["objects"][2] |= {"position": [1.5, 3, 0], "collider": {"friction": 0.7}}
    assert tomllib.loads(saved) == expected
    assert [line.partition("# ")[2] for line in saved.splitlines() if "# " in line] == [
        *("A scene with comments.", "the ground", "it starts in the air")
    ]


def test_an_unsaved_edit_outlives_a_restart(panel):
    panel.select("crate")
    panel.type("body.mass", "25")
    panel.desk.do("key", "F5", frames=2)
    assert panel.desk("game.object('crate').mass") == 25


def test_the_collision_group_table_is_edited_live_and_saved(panel, tmp_path):
    desk = panel.desk
    for id, sub_group in (("floor", 0), ("crate", 1)):
        desk(f"game.object({id!r}).set('collider', 'group_id', 1)")
        desk(f"game.object({id!r}).set('collider', 'sub_group_id', {sub_group})")
    desk("game.step(200)")
    assert desk("game.object('crate').position")[1] == near(0.5, 0.02)
    for name in ("Scene Settings", "+ Group", "+ Pair"):
        panel.press(name)
    panel.type("physics.gravity##1", "-20")
    desk("game.step(60)")
    assert desk("game.object('crate').position")[1] == near(0.5 - 10, 0.4)
    panel.press("Save")
    saved = tomllib.loads((tmp_path / "main.toml").read_text())
    assert [(group["group_id"], group["disabled_pairs"]) for group in saved["collision_groups"]] == [(1, [[0, 1]])]
    assert saved["physics"] == {"gravity": [0, -20, 0]}


def test_without_imgui_the_window_says_what_to_install(window):
    desk = window(text=SCENE)
    desk("sys.modules.pop('jostle.runtime.window.inspector', None) and None")
    desk("globals().update(hidden=sys.modules.get('imgui_bundle')) or sys.modules.update(imgui_bundle=None)")
    try:
        desk.key("F2")
    finally:
        desk("sys.modules.update(imgui_bundle=hidden) if hidden else sys.modules.pop('imgui_bundle')")
    assert '-m pip install "imgui-bundle' in desk("player.hud.message")
    assert desk("player.inspector") is None


def test_the_window_can_be_resized_and_the_wheel_goes_where_the_pointer_is(panel):
    desk = panel.desk
    desk.do("windowsize", desk("window._window"), 800, 500)
    desk.wait_until("window.get_size() == (800, 500)")
    desk.frames(2, 0)
    assert 800 - 380 < min(widget["at"][0] for widget in panel.widgets().values()) < 800 - 340
    if not desk("player.paused"):
        desk.key("F6")
    desk.move(400, 400)
    # Windows at 150% reports the wheel at 1.5 times the pointer's position, which is over the panel.
    desk("window.dispatch_event('on_mouse_scroll', 600, 300, 0, 1)")
    desk.frames(1, 0)
    assert desk("player.controls.free_look is not None")


def test_state_components_are_shown_read_only(panel):
    desk = panel.desk
    desk("globals().update(dc=__import__('dataclasses'))")
    fields = "[('charge', int, 7), ('cache', int, dc.field(default=1, compare=False))]"
    desk(f"game.simulation.world.nodes['crate'].state(dc.make_dataclass('Battery', {fields})) and 0")
    panel.select("crate")
    assert {"Battery (read-only)", "Charge: 7"} <= panel.widgets().keys()
    assert "Cache: 1" not in panel.widgets()
