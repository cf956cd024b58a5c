"""Particles, checked in rendered frames."""

import json
import random
from functools import partial

import numpy as np
import pytest
from PIL import Image

from jostle.components import Environment, Particles, Transform
from jostle.runtime.reload.reloader import Reloader
from jostle.systems.features.cameras.system import Cameras
from screens import coloured, pixels
from support import block, call_jostle, near

PIXEL = 0.06


@pytest.fixture(autouse=True)
def _images(tmp_path):
    Image.new("RGB", (8, 8), "white").save(tmp_path / "square.png")
    flag = Image.new("RGB", (8, 4), "#ff0000")
    flag.paste("#0000ff", (4, 0, 8, 2))
    flag.save(tmp_path / "flag.png")


def one(position=(0, 0, 0), **fields):
    """A single still, solid square."""
    plain = {"burst": 1, "speed": 0, "life": 9, "size": 1, "opacity": 1, "texture": "square.png"}
    return {"position": list(position), "particles": plain | fields}


def lit(frame):
    return frame.max(axis=2) > 60


def test_the_default_is_a_soft_round_dot_and_a_texture_keeps_its_shape(studio):
    shot = studio(one((-3, 0, 0), texture="none", size=4), one((3, 0, 0), texture="flag.png", size=4))
    frame = shot.step(1)
    centre, side, above, corner = (shot.at(frame, x - 3, y)[0] for x, y in ((0, 0), (1, 0), (0, 1), (1.7, 1.7)))
    assert centre > 245 and 100 < side < 180 and side == near(above, 12) and corner == 0
    assert shot.extent(coloured(frame, (1, 0, 0))) == near([1, -1, 5, 1], PIXEL)
    assert shot.extent(coloured(frame, (0, 0, 1))) == near([3, 0, 5, 1], PIXEL)


def test_size_colour_and_opacity_follow_their_lists(studio):
    shot = studio(one(life=2, size=[1, 5, 0], color=["#ff0000", "#0000ff"], opacity=[1, 0.2]))
    frame = shot.step(30)
    assert shot.extent(lit(frame)) == near([-1.5, -1.5, 1.5, 1.5], PIXEL)
    assert shot.at(frame, 0, 0) == near([255 * 0.75 * 0.8, 0, 255 * 0.25 * 0.8], 2)


def test_they_are_sorted_by_depth_then_age_and_hidden_by_solids(studio):
    red, blue = {"color": "#ff0000", "opacity": 0.5}, {"color": "#0000ff", "opacity": 0.5, "texture": "none", "size": 2}
    shot = studio(
        *(one((-4, 0, 1), **red), one((-4, 0, 0), **blue), one((-2, 0, 0), **red), one((-2, 0, 1), **blue)),
        {"id": "late", **one(**blue, burst=0, rate=0)},
        one(**red),
        *(one((2, 0, 0), **red, additive=True), one((2, 0, -1), **red, additive=True)),
        *(one((4, 0, -2)), block("wall", (4, 0, 0), material={"color": "#00ff00", "glow": 1})),
    )
    shot.step(1)
    shot.game.object("late").emit(1)
    frame = shot.step(1)
    expected = [(128, 0, 64), (64, 0, 128), (64, 0, 128), (255, 0, 0), (0, 255, 0)]
    assert np.array([shot.at(frame, x, 0) for x in (-4, -2, 0, 2, 4)]) == near(np.array(expected), 4)


def test_frames_between_steps_show_the_flight_between_and_local_ones_follow(studio):
    carried = {"id": "carried", **one((0, 2, 0), local=True, color="#ff0000")}
    shot = studio(one(speed=120, spread=0, direction=[1, 0, 0], color="#0000ff"), carried)
    shot.step(1)
    viewer = shot.offscreen._viewer
    viewer.scene.interpolator.save_previous()
    shot.game.object("carried").position = (-0.8, 2, 0)
    shot.game.step()
    frame = pixels(shot.offscreen._renderer.capture(viewer.frame((240, 160), 0.25), (240, 160)))
    assert shot.extent(coloured(frame, (0, 0, 1))) == near([2, -0.5, 3, 0.5], PIXEL)
    assert shot.extent(coloured(frame, (1, 0, 0))) == near([-0.7, 1.5, 0.3, 2.5], PIXEL)


def test_spin_and_stretch(studio):
    shot = studio(one((-3, 0, 0), texture="flag.png", size=3, spin=90))
    turns = []
    for _ in range(2):
        rows, columns = coloured(shot.step(30), (0, 0, 1)).nonzero()
        turns.append(np.degrees(np.arctan2(79.5 - rows.mean(), columns.mean() - 59.5)))
    assert (turns[1] - turns[0]) % 360 == near(45, 2)
    shot = studio(one(speed=2, spread=0, direction=[1, 0, 0], stretch=0.5))
    assert shot.extent(lit(shot.step(60))) == near([1, -0.5, 3, 0.5], PIXEL)


def test_fog_tints_them_and_dims_additive_ones(studio):
    shot = studio(one((-2, 0, 0), color="#ff0000"), one((2, 0, 0), color="#ff0000", additive=True))
    shot.game.simulation.app[Environment].fog = {"color": "#0000ff", "end": 80}
    frame = shot.step(1)
    assert [*shot.at(frame, -2, 0), *shot.at(frame, 2, 0)] == near([191, 0, 64, 191, 0, 0], 2)


def test_a_bad_texture_is_a_warning_until_it_is_mended(studio, tmp_path):
    (tmp_path / "broken.png").write_text("no picture")
    shot = studio({"id": "smoke", **one(texture="broken.png")}, {"id": "rain", **one((3, 0, 0), texture="gone.png")})
    frame = shot.step(1)
    assert shot.at(frame, 0, 0)[0] > 240 and shot.at(frame, 3, 0)[0] > 240
    broken, gone = shot.game.journal.warnings
    assert '"smoke"' in broken and "broken.png" in broken and '"rain"' in gone and "gone.png" in gone
    (tmp_path / "main.toml").write_text('[[objects]]\nid = "smoke"\nparticles = { texture = "broken.png", life = 9 }')
    assert '"smoke" is drawn without its particles.texture' in str(call_jostle("check", tmp_path))
    with type(shot.game).load(tmp_path) as game:
        game.step(60)
        assert not coloured(game.pixels((160, 120)), (0, 1, 0)).any()
        Image.new("RGB", (8, 8), "#00ff00").save(tmp_path / "broken.png")
        reloader = Reloader(game)
        reloader.reload("broken.png")
        reloader.close()
        assert coloured(game.pixels((160, 120)), (0, 1, 0)).any()


def test_they_are_over_sprites_and_water_unless_they_have_an_order(studio):
    sprite = {"sprite": {"image": "square.png", "size": [9, 1], "order": 5}, "material": {"color": "#00ff00"}}
    water = {"position": [4, 0, -2], "water": {"size": [1, 4, 1]}}
    shot = studio(*(one((x, 0, 0), size=2, order=order) for x, order in ((-2, 4), (1, 5), (4, "auto"))), sprite, water)
    frame = shot.step(1)
    assert [shot.at(frame, x, y)[0] for x, y in ((-2, 0), (-2, 0.8), (1, 0), (4, 0))] == [0, 255, 255, 255]


@pytest.mark.parametrize("lens", [{"orthographic_size": 4}, {"fov": 22.6}])
def test_water_covers_those_in_it_and_behind_it(studio, lens):
    water = {"rotation": [0, 10, 0], "water": {"size": [9, 2, 2]}, "material": {"color": "#0000ff", "opacity": 0.5}}
    places = [(-3, 0, 2), (-1, 0, 0), (1, 0, -2), (3, 2, 0)]
    shot = studio({"position": [0, 0, 20], "camera": lens}, water, *map(one, places), camera=False)
    frame = shot.step(1)
    before, inside, behind, above = (shot.at(frame, x, y)[0] for x, y, _ in places)
    assert before == above == 255 and 20 < inside < 200 and 20 < behind < 200


def test_a_streak_beside_the_eye_does_not_cover_the_view(studio):
    rain = one((3, 0, 0.999), size=0.02, stretch=0.1, speed=6, spread=0, direction=[0, 0, -1])
    shot = studio({"camera": {}}, rain, one((0, 0, -5), color="#ff0000"), camera=False)
    frame = shot.step(10)
    assert frame[..., 2].max() == 0 and shot.at(frame, 0, 0)[0] == 255


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_legal_fields_and_changes_draw_without_a_fault(studio):
    choices = {
        "rate": [0, 1e-9, 300, [0, 500]],
        "burst": [0, 1, [0, 40]],
        "life": [0, 1e-9, 0.1, [0, 1e6]],
        "speed": [0, -1e6, [-1, 1e6]],
        "spread": [0, 360, [170, 360]],
        "direction": [[0, 0, 1], [1e-9, 0, 0], [1e9, -1e9, 0]],
        "area": [0, 1e6, [0, 1e6, 1]],
        "gravity": [0, -1000, [1e6, 0, 0]],
        "drag": [0, [0, 1000]],
        "spin": [0, [-1e6, 1e6]],
        "size": [0, 1e-30, [0, [0, 0.2]] * 8],
        "stretch": [0, 100],
        "order": ["auto", -1e9, 0.5],
        "texture": ["none", "flag.png"],
        **dict.fromkeys(("local", "additive", "emitting", "destroy_when_done"), (False, True)),
    }
    shot, chance = studio({"id": "eye", "camera": {}}), random.Random(3)
    game, made = shot.game, []
    for _ in range(60):
        fields = {name: chance.choice(values) for name, values in choices.items()}
        made.append(game.spawn(Particles(**fields), Transform(position=(0, 0, chance.choice([0, -5, 1e9])))))
        other = game.object(chance.choice([each.id for each in made if each.is_valid]))
        name = chance.choice(list(choices))
        other.set("particles", name, chance.choice(choices[name]))
        other.emit(2)
        chance.choice([other.destroy, partial(other.remove, Particles), lambda: None])()
        game.object("eye").enabled = chance.random() < 0.5
        game.step()
        view = game.simulation.app[Cameras].view(1.0)
        scene = shot.offscreen._viewer.frame((240, 160)).scene
        assert all(
            np.isfinite(batch.rows).all() for plugin in scene.plugins for batch in plugin.quads(view, (240, 160))
        )


def test_they_are_over_a_tile_map(studio, tmp_path):
    tiles = {"firstgid": 1, "name": "plain", "image": "square.png", "tilecount": 1, "columns": 1}
    tiles |= dict.fromkeys(("tilewidth", "tileheight", "imagewidth", "imageheight"), 8)
    layer = {"type": "tilelayer", "name": "ground", "width": 8, "height": 8, "data": [1] * 64}
    sizes = {"width": 8, "height": 8, "tilewidth": 8, "tileheight": 8, "orientation": "orthogonal"}
    (tmp_path / "map.tmj").write_text(json.dumps({**sizes, "tilesets": [tiles], "layers": [layer]}))
    shot = studio(one(color="#ff0000"), {"position": [-1, -1, 0], "tilemap": {"file": "map.tmj"}})
    frame = shot.step(1)
    assert [*shot.at(frame, 0, 0), *shot.at(frame, 0.8, 0)] == [255, 0, 0, 255, 255, 255]
