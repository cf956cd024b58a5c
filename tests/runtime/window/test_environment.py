"""The sky, ambient light, fog, flashes and shadows, checked in rendered frames."""

import math

import numpy as np
import pytest
from PIL import Image

import jostle
from jostle.components import JostleError
from jostle.runtime.reload.reloader import Reloader
from jostle.runtime.scenes.editing import SceneFile
from jostle.runtime.window.editor import Editor
from jostle.systems.world.access import add_component
from screens import require_opengl
from support import block, call_jostle, checked, floor, near

SIZE = (96, 64)
RED = {"color": "#ff0000", "glow": 1}


@pytest.fixture
def start(tmp_path):
    """A game whose camera "eye" is at the origin, and looks along -Z."""
    require_opengl()
    games = []

    def make(*objects, eye=(), **scene):
        eye = {"id": "eye", "camera": {}, **dict(eye)}
        games.append(
            jostle.Game({"physics": {"gravity": [0, 0, 0]}, "objects": [eye, *objects], **scene}, folder=tmp_path)
        )
        return games[-1]

    yield make
    for game in games:
        game.close()


def middle(game):
    return game.pixels(SIZE)[31:33, 47:49].mean(axis=(0, 1)).tolist()


def test_flash_goes_towards_white_in_any_light_and_can_be_tweened(start):
    dark = {"light": {"intensity": 0}}
    game = start(block("it", (0, 0, -3), material={"color": "#000000", "flash": 1}), dark)
    assert middle(game) == [255] * 3
    game.object("it").set("material", "glow", 1)
    game.object("it").tween("material.flash", 0, 1)
    game.step(30)
    assert middle(game) == near([127.5] * 3, 5)


def test_what_casts_a_shadow(start):
    eye = {"position": [0, 3, 0], "rotation": [-90, 0, 0]}
    game = start(floor(20), {"light": {}, "rotation": [-90, 0, 0]}, block("roof", (0, 5, 0), (4, 1, 4)), eye=eye)
    shaded, roof = middle(game), game.object("roof")
    roof.set("material", "shadow", False)
    lit = middle(game)
    assert lit[0] > shaded[0] + 40
    roof.destroy()
    game.step()
    corners = [[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
    for shape in ({"type": kind} for kind in ("sphere", "cube", "cylinder", "capsule", "hull")):
        shape |= {"vertices": corners} if shape["type"] == "hull" else {}
        dome = game.spawn(jostle.components.Transform(rotation=(10, 20, 30), scale=(30, 40, 30)))
        dome.set("collider", "visual_only", True)
        add_component(dome.node, "shape", shape)
        assert middle(game) == near(lit, 2), shape
        dome.position = (0, 90, 0)
        assert middle(game) == near(shaded, 6), shape
        dome.destroy()
        game.step()


def test_a_panorama_lies_the_right_way_round_and_has_no_seam(start, tmp_path):
    longitude, height = np.meshgrid((np.arange(1024) + 0.5) / 1024 * math.tau - math.pi, np.linspace(1, 0, 512))
    parts = [0.5 + 0.5 * np.sin(longitude), height, 0.5 + 0.5 * np.cos(longitude)]
    Image.fromarray((np.stack(parts, axis=2) * 255).round().astype(np.uint8)).save(tmp_path / "sky.png")
    game = start(environment={"sky": "sky.png"}, window={"background": "#000000"})
    for turn, color in ((0, (128, 128, 255)), (-90, (255, 128, 128)), (90, (0, 128, 128)), (180.3, (128, 128, 0))):
        game.object("eye").rotation = (0, turn, 0)
        assert middle(game) == near(color, 3)
    assert np.abs(np.diff(game.pixels(SIZE).astype(int), axis=1)).max() <= 4
    game.object("eye").rotation = (90, 0, 0)
    assert middle(game)[1] > 250


def test_ambient_light_alone_multiplies_the_colour(start):
    game = start(block("it", (0, 0, -3), material={"color": "#ff8080"}), {"light": {"intensity": 0}})
    game.environment.ambient = "#80ff00"
    assert middle(game) == near([128, 128, 0], 3)


@pytest.mark.parametrize("camera", [{}, {"orthographic_size": 1}])
def test_fog_thickens_evenly(start, camera):
    fog = {"color": "#0000ff", "start": 10, "end": 30}
    game = start(block("it", size=(9, 9, 2), material=RED), environment={"fog": fog}, eye={"camera": camera})
    for distance, share in ((5, 0), (15, 0.25), (25, 0.75), (40, 1)):
        game.object("it").position = (0, 0, -distance - 1)
        assert middle(game) == near([255 * (1 - share), 0, 255 * share], 2)


def test_fog_covers_water_and_the_horizon(start):
    water = {"position": [0, 0, -40], "water": {"size": [90, 90, 2]}}
    game = start(water, environment={"fog": {"color": "#ff00ff", "end": 30}})
    assert middle(game) == near([255, 0, 255], 1)


def test_a_script_changes_the_environment_until_a_restart(start, tmp_path):
    Image.new("RGB", (8, 4), "#00ff00").save(tmp_path / "green.png")
    source = """function update()
      assert(game.getEnvironment("fog") == nil and game.getEnvironment("fog.end") == nil)
      game.setEnvironment("fog.end", 40)
      game.setEnvironment("fog.color", {1, 0, 0})
      assert(game.getEnvironment("fog.end") == 40 and game.getEnvironment("fog.color").x == 1)
      for field, value in pairs { ["fog.start"] = 50, fogg = 1, sky = "gone.png", ambient = 3 } do
        print(select(2, pcall(game.setEnvironment, field, value)))
      end
      game.setEnvironment("fog", nil)
      game.setEnvironment("sky", "green.png")
    end"""
    game = start({"script": checked(source)})
    game.step()
    assert not game.journal.errors and middle(game) == [0, 255, 0]
    said = "\n".join(game.journal.log)
    for words in (
        "environment.fog.end: is 40",
        'Did you mean "fog"?',
        '"gone.png" does not',
        "environment.ambient: got 3",
    ):
        assert words in said
    game.restart()
    assert game.environment.sky is None


def test_the_environment_is_in_the_state_hash(start):
    game = start()
    before = game.report()["state_hash"]
    game.environment.fog = {"end": 5}
    assert game.report()["state_hash"] != before
    with pytest.raises(JostleError, match=r"environment\.sky: .*outside the game's folder"):
        game.environment.sky = "../sky.png"
    game.environment.sky = "gone.png"
    game.pixels(SIZE)
    assert any("environment.sky" in text and '"gone.png" does not exist' in text for text in game.journal.warnings)


def test_a_sky_beside_its_scene_is_edited_saved_and_reloaded(tmp_path):
    require_opengl()
    (tmp_path / "main.toml").write_text("")
    (level := tmp_path / "levels").mkdir()
    (level / "one.toml").write_text('[environment]\nsky = "day.png"\n')
    for name, color in (("day", "#0000ff"), ("dusk", "#ff0000")):
        Image.new("RGB", (8, 4), color).save(level / f"{name}.png")
    with jostle.Game.load(level / "one.toml") as game:
        assert middle(game) == [0, 0, 255]
        editor = Editor(game)
        editor.set_setting("environment", "sky", "levels/dusk.png")
        editor.set_setting("environment", "fog", {})
        editor.set_setting("environment", "fog.end", 1e6)
        assert middle(game)[0] > 250
        editor.save()
        assert 'sky = "dusk.png"' in (level / "one.toml").read_text()
        assert SceneFile(game.simulation.scene).scene.settings["environment"].fog.end == 1e6
        (level / "dusk.png").write_text("not a picture")
        reloader = Reloader(game)
        reloader.reload("levels/one.toml", "levels/dusk.png")
        reloader.close()
        game.pixels(SIZE)
        assert any("environment.sky" in text and "levels/dusk.png" in text for text in game.journal.warnings)
    (level / "dusk.png").unlink()
    assert 'environment.sky. The file "levels/dusk.png" does not' in str(call_jostle("check", level / "one.toml"))


@pytest.mark.parametrize(("size", "warns"), [((16, 9), True), ((16, 8), False)])
def test_a_sky_that_is_no_panorama_warns_with_no_window(tmp_path, size, warns):
    Image.new("RGB", size).save(tmp_path / "sky.png")
    with jostle.Game({"environment": {"sky": "sky.png"}}, folder=tmp_path) as game:
        assert ("twice as wide as high" in str(game.journal.warnings)) == warns
    (tmp_path / "main.toml").write_text('environment.sky = "sky.png"')
    checked = call_jostle("check", tmp_path)
    assert checked.returncode == 0 and ("twice as wide" in checked.stdout) == warns
