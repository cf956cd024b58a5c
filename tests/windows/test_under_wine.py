"""Games in a real window of the Windows build, played with real keys, and a part of the suite on its Python."""

import json
import shutil
from pathlib import Path

import tomlkit

from screens import coloured, pixels
from support import lua, near

ROOT = Path(__file__).parents[2]
QUICK_TESTS = [
    "tests/formats",
    "tests/runtime/api",
    "tests/release/test_stored_files.py",
    "tests/runtime/reload/test_half_written.py",
    "tests/runtime/reload/test_letter_case.py",
    "tests/runtime/replay",
    "tests/systems/features/saves",
    "tests/systems/scripting/test_repeatability.py",
    "tests/runtime/window/test_capture.py",
]
COMMENTARY = """
local usual_update, usual_award = update, award
function update()
    usual_update()
    if game.getStep() == 30 then print("ready") end
    if game.state.started and input.wasPressed("pause") then print("started") end
    if input.isDown("jump") and gameObject.getPosition().y > 1.5 then print("in the air") end
    if game.isPaused() and game.getStep() % 10 == 0 then print("music " .. (game.load("music_volume") or "")) end
    -- more
end
function award(points, sound)
    usual_award(points, sound)
    if sound == "coin" then print("coin") end
end
"""


def test_the_platformer_plays_reloads_and_saves(wine, tmp_path):
    for folder in ("assets", "scripts"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    scene = (ROOT / "assets/scenes/platformer.toml").read_text()
    scene = scene.replace('"../../', '"').replace('"../', '"assets/').replace('"common/', '"assets/scenes/common/')
    (tmp_path / "main.toml").write_text(scene)
    rules = tmp_path / "scripts/platformer/rules.lua"
    rules.write_text(rules.read_text() + COMMENTARY)
    with wine.play(tmp_path, ".", "--record", "run.json") as game:
        game.hear("ready")
        left, top, width, height = game.focus("Platformer")
        shown = game.picture((width, height))
        shown.save(tmp_path / "screen.png")
        sky = coloured(pixels(shown), (0x8F / 255, 0xD3 / 255, 0xF7 / 255))
        assert 0.2 < sky.mean() < 0.9
        game.do("mousemove", left + width // 2, top + height - 80, "sleep", 0.3, "click", 1)
        game.do("sleep", 0.5, "key", "Escape")
        game.hear("started")
        game.hear("music")
        game.do("key", "Down", "Left")
        game.hear("music 0.6")
        game.do("key", "Up", "Return", "sleep", 0.5, "keydown", "space")
        game.hear("in the air")
        game.do("keyup", "space", "keydown", "Right")
        game.hear("coin")
        game.do("keyup", "Right")
        ending = 'if input.wasPressed("e") then finish("Ended!") end'
        rules.write_text(rules.read_text().replace("-- more", ending) + 'function on_reload() print("reloaded") end')
        game.hear("reloaded")
        game.do("key", "e")
        score = int(game.hear("Ended!").split()[0])
        game.close()
    assert score >= 100
    assert not [line for line in game.said if line.startswith(("warning", "error"))]
    assert "right" in (tmp_path / "run.json").read_text()

    rules.write_text('function init() print(game.load("best") .. ", " .. game.load("music_volume")) end')
    with wine.play(tmp_path, ".", "--steps", 3, "--json") as game:
        assert json.loads("{" + game.hear("{"))["log"] == [f"{score}, 0.6"]


def test_at_150_percent_the_window_fits_and_the_mouse_keeps_its_speed(wine, tmp_path):
    script = """
        function update()
            if game.getStep() == 10 then print("ready") end
            if input.wasPressed("l") then print("heading " .. gameObject.getEuler().y) end
        end
    """
    eye = {"camera": {"mode": "first_person"}, "script": lua(script)}
    (tmp_path / "main.toml").write_text(tomlkit.dumps({"window": {"title": "Scaled"}, "objects": [eye]}))

    def heading(*moves):
        game.do(*moves, "sleep", 0.3, "key", "l")
        return float(game.hear("heading"))

    wine.restart(dpi=144)
    try:
        with wine.play(tmp_path, ".") as game:
            game.hear("ready")
            left, top, width, height = game.focus("Scaled")
            assert 0 <= left <= 1200 - width and 0 <= top <= 750 - height
            assert width > 1000 and width / height == near(16 / 9, 0.01)
            start = heading("mousemove_relative", 5, 0, "sleep", 0.3, "mousemove_relative", 5, 0)
            moved = heading("mousemove_relative", 40, 0)
            dragged = heading("mousedown", 1, "sleep", 0.3, "mousemove_relative", 40, 0, "sleep", 0.3, "mouseup", 1)
            assert abs(moved - start) > 1 and dragged - moved == near(moved - start, 0.3)
            game.close()
    finally:
        wine.restart()


def test_a_menu_takes_clicks_keys_and_typing(wine, tmp_path):
    says = lua("""function update() if game.getStep() == 10 then print("ready") end end
        function onClick() print("clicked") end
        function onSubmit(value) print("typed " .. value) end""")
    parts = [{"widget": {"stretch": "y"}, "button": {}, "script": says}, {"text_input": {}, "script": says}]
    menu = {"widget": {"stretch": "both", "layout": "column"}, "children": parts}
    scene = {"window": {"title": "Menu", "size": [400, 300]}, "objects": [menu, {"camera": {"mode": "first_person"}}]}
    (tmp_path / "main.toml").write_text(tomlkit.dumps(scene))
    with wine.play(tmp_path, ".") as game:
        game.hear("ready")
        left, top, width, height = game.focus("Menu")
        game.do("mousemove", left + width // 2, top + height // 3, "sleep", 0.3, "click", 1)
        game.hear("clicked")
        game.do("key", "Tab", "Tab", "sleep", 0.5, "type", "Ab c!")
        game.do("key", "BackSpace", "ctrl+a", "sleep", 0.5, "key", "ctrl+c", "End", "ctrl+v", "Return")
        assert game.hear("typed") == "Ab cAb c"
        shown = pixels(game.picture((width, height)))
        assert coloured(shown, (1, 0.84, 0.29)).any() and coloured(shown[-40:, :120], (1, 1, 1)).sum() > 50
        game.close()


def test_the_quick_tests_pass(wine):
    status, output = wine.run("python", "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", *QUICK_TESTS)
    print(output)
    assert status == 0
