"""Sprites and textures, by their pixels. One context draws them all."""

import numpy as np
import pytest
import tomlkit
from PIL import Image
from sheets import BLACK, BLUE, COLORS, GREEN, RED, WHITE, YELLOW, aseprite, paint

import jostle
from jostle.components import Material, Sprite
from jostle.runtime.reload.reloader import Reloader
from jostle.systems.rendering.context import open_window
from screens import coloured, pixels, require_opengl
from support import block, lua, near

SIZE = (120, 80)
"""A unit is 10 pixels, of the screen and of an image, and the origin is in the middle."""


@pytest.fixture(scope="module")
def canvas():
    require_opengl()
    window = open_window((16, 16))
    from jostle.systems.rendering.renderer import Renderer

    yield window, Renderer()
    window.switch_to()
    window.close()


class Stage:
    def __init__(self, canvas, game):
        from jostle.runtime.window.viewer import Viewer

        self.game, self._canvas, self._viewer = game, canvas, Viewer(game, ())

    def frame(self, size=SIZE):
        self._canvas[0].switch_to()
        return pixels(self._canvas[1].capture(self._viewer.frame(size), size))

    def colors(self, *points):
        frame = self.frame()
        return [frame[int(SIZE[1] / 2 - 10 * y), int(SIZE[0] / 2 + 10 * x)].tolist() for x, y in points]

    def extent(self, color):
        rows, columns = (self.frame() == color).all(axis=2).nonzero()
        return [edge / 10 for edge in (columns.min() - 60, 39 - rows.max(), columns.max() - 59, 40 - rows.min())]


@pytest.fixture
def stage(canvas, tmp_path):
    paint(tmp_path / "grid.png", [COLORS[:2], COLORS[2:]], 10)
    games = []

    def start(*objects, eye=None, environment=None, **window):
        camera = {"id": "eye", "position": [0, 0, 20], "camera": {"orthographic_size": 4}, **(eye or {})}
        window = {"size": list(SIZE), "background": "#000000", "pixels_per_unit": 10, **window}
        scene = {"window": window, "physics": {"gravity": [0, 0, 0]}, "objects": [camera, *objects]}
        (tmp_path / "main.toml").write_text(tomlkit.dumps({**scene, "environment": environment or {}}))
        games.append(jostle.Game.load(tmp_path))
        return Stage(canvas, games[-1])

    yield start
    for game in games:
        game.close()


def cell(frame, position=(0, 0, 0), material=None, id=None, **sprite):
    """A unit square of one of the four colours."""
    table = {
        "position": list(position),
        "sprite": {"image": "grid.png", "frame_size": [10, 10], "frame": frame, **sprite},
    }
    return table | ({"material": material} if material else {}) | ({"id": id} if id else {})


def palette(frame):
    return sorted(np.unique(frame.reshape(-1, 3), axis=0).tolist())


QUARTERS = [(-0.5, 0.5), (0.5, 0.5), (-0.5, -0.5), (0.5, -0.5)]


@pytest.mark.parametrize(
    ("sprite", "keys", "seen"),
    [
        ({}, {}, [RED, GREEN, BLUE, YELLOW]),
        ({"flip_x": True}, {}, [GREEN, RED, YELLOW, BLUE]),
        ({"flip_y": True}, {}, [BLUE, YELLOW, RED, GREEN]),
        ({}, {"rotation": [0, 0, 90]}, [GREEN, YELLOW, RED, BLUE]),
        ({"pivot": [0, 0]}, {}, [BLACK, BLUE, BLACK, BLACK]),
        ({"pivot": [0, 0], "flip_x": True}, {}, [BLUE, BLACK, BLACK, BLACK]),
        ({"frame_size": [10, 10], "frame": 3, "size": [2, 2]}, {}, [BLUE] * 4),
        ({}, {"character": {"radius": 1, "height": 3}}, [RED, GREEN, BLUE, YELLOW]),
        ({}, {"shape": {"type": "cube", "size": [3, 3, 3]}, "collider": {"trigger": True}}, [RED, GREEN, BLUE, YELLOW]),
        ({}, {"shape": {"type": "sphere", "radius": 2}}, [RED, GREEN, BLUE, YELLOW]),
        ({}, {"material": {"color": "#00ffff", "opacity": 0.2}}, [BLACK, [0, 51, 0], [0, 0, 51], [0, 51, 0]]),
        ({}, {"material": {"flash": 1}}, [WHITE] * 4),
        ({}, {"material": {"visible": False}}, [BLACK] * 4),
    ],
)
def test_a_sprite_is_drawn_as_its_fields_say(stage, sprite, keys, seen):
    assert stage({"sprite": {"image": "grid.png", **sprite}, **keys}).colors(*QUARTERS) == seen


def test_size_scale_spacing_and_trimming_place_it_to_the_pixel(stage, tmp_path):
    trimmed = aseprite(tmp_path, spriteSourceSize={"x": 5, "y": 2}, sourceSize={"w": 20, "h": 20})
    paint(tmp_path / "spaced.png", [[WHITE] * 4, [WHITE, RED, WHITE, BLUE]], 4)
    scene = stage(
        {"position": [-3, 0, 0], "sprite": {"image": trimmed}},
        {"position": [0, 2, 0], "sprite": {"image": trimmed, "frame": 2, "flip_y": True}},
        {**cell(2, (3, 0, 0), image="spaced.png", frame_size=[4, 4], margin=4, spacing=4)},
        {**cell(4, (0, -2, 0), size=[2, 1]), "scale": [2, 1, 1]},
    )
    assert [scene.extent(color) for color in COLORS] == [
        *([-3.5, -0.2, -2.5, 0.8], [-0.5, 1.2, 0.5, 2.2], [2.8, -0.2, 3.2, 0.2], [-2, -2.5, 2, -1.5])
    ]


@pytest.mark.parametrize("eye", [{}, {"position": [12, 3, 16], "camera": {"target": "near", "fov": 25}}])
def test_sprites_go_by_order_then_depth_then_age_from_any_angle(stage, eye):
    wide = {"size": [3, 3]}
    scene = stage(
        *(cell(1, (-0.5, 0, 0.01), id="near", **wide), cell(2, (0.5, 0, 0), id="far", **wide)),
        *(cell(3, (-0.5, 0, 0.01), id="newer", **wide), cell(4, (0, 0, -0.3), id="high", order=1, **wide)),
        eye=eye,
    )
    for id, color in (("high", YELLOW), ("newer", BLUE), ("near", RED), ("far", GREEN)):
        assert scene.colors((0.3, 0)) == [color]
        scene.game.object(id).enabled = False
    assert scene.colors((0.3, 0)) == [BLACK]


def test_shapes_hide_sprites_by_depth_and_glass_tints_only_those_behind_it(stage):
    glass = block("glass", (2, 0, 0), (4, 2, 1), material={"color": "#0000ff", "glow": 1, "opacity": 0.5})
    wall = block("wall", (-2, 0, 0), (4, 2, 1), material={"color": "#00ff00", "glow": 1})
    scene = stage(glass, wall, *(cell(1, (x, 0, z)) for x, z in ((-3, -1), (-1, 1), (1, 1), (3, -1))))
    assert np.array(scene.colors((-3, 0), (-1, 0), (1, 0), (3, 0))) == near(
        np.array([GREEN, RED, RED, [128, 0, 128]]), 2
    )


@pytest.mark.parametrize("filter", ["auto", "nearest", "linear"])
def test_no_neighbouring_frame_bleeds_in_at_any_size(stage, tmp_path, filter):
    paint(tmp_path / "boxed.png", [[RED] * 3, [RED, GREEN, RED], [RED] * 3], 37)
    rng = np.random.default_rng(0)
    sprites = [
        cell(5, (*rng.uniform(-4, 4, 2), 0), image="boxed.png", frame_size=[37, 37], size=[size, size * 1.3])
        | {"rotation": [0, 0, rng.choice([0, 17]).item()]}
        for size in np.geomspace(0.1, 6, 20).tolist()
    ]
    assert palette(stage(*sprites, filter=filter).frame()) == [BLACK, GREEN]


def disc(path, color, side=100):
    """Its clear pixels are black, as most programs save them."""
    x, y = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]
    return paint(path, np.where((np.hypot(x, y) < 0.9)[..., None], [*color, 255], 0))


def card(texture, position=(0, 0, 0), size=7, **material):
    return block(
        texture + str(position), position, (size, size, 0.001), material={"texture": texture, "glow": 1, **material}
    )


@pytest.mark.parametrize("size", [1.3, 7, 30])
def test_a_white_disc_on_white_has_no_dark_fringe(stage, tmp_path, size):
    image = disc(tmp_path / "disc.png", WHITE)
    place = [0.45 * size if size > 8 else 0, 0, 0]
    sprite = {"position": place, "sprite": {"image": image, "size": [size, size]}}
    for thing in (sprite, card(image, place, size)):
        assert stage(thing, background="#ffffff", filter="linear").frame().min() >= 254
        assert stage(thing, filter="linear").frame().max() == 255


def test_a_texture_does_not_wrap_round_to_its_clear_edge(stage, tmp_path):
    image = paint(tmp_path / "half.png", [[[*RED, 255]] * 2, [[0, 0, 0, 0]] * 2], 35)
    frame = stage(card(image, size=7.05), background="#ffffff").frame()
    assert coloured(frame[10:38, 30:90], (1, 0, 0)).all() and frame[43:].min() == 255


@pytest.mark.parametrize("eye", [{}, {"position": [-9, 0, 20]}, {"position": [9, 0, 15], "camera": {"target": "mark"}}])
@pytest.mark.parametrize("depth", [0.01, 0])
def test_the_nearer_or_newer_of_two_textured_cards_covers_the_other_wherever_the_camera_is(stage, tmp_path, eye, depth):
    left = -9 if eye.get("position") == [-9, 0, 20] else 0
    blue, red = disc(tmp_path / "blue.png", BLUE), disc(tmp_path / "red.png", RED)
    for side in (-1, 1):
        cards = [card(blue, (left + 3 - side, 0, 0), 5), card(red, (left + 3 + side, 0, depth), 5)]
        scene = stage(*cards[:: -1 if depth else 1], {"id": "mark", "position": [3, 0, 0]}, eye=eye)
        assert scene.colors((0 if "camera" in eye else 3, 0)) == [RED]


@pytest.mark.parametrize("side", [64, 65, 300])
def test_the_nearest_filter_keeps_pixels_crisp_at_any_image_size(stage, tmp_path, side):
    image = paint(tmp_path / "checks.png", np.where(np.indices((side, side)).sum(axis=0)[..., None] % 2, RED, BLUE))
    size = side * 0.33
    sprite = {"sprite": {"image": image, "size": [size, size]}}
    crisp = [
        stage(card(image, size=size, filter="nearest")),
        stage(card(image, size=size), filter="nearest"),
        stage(sprite),
    ]
    assert [palette(scene.frame()) for scene in crisp] == [[BLUE, RED]] * 3
    smooth = [stage(card(image, size=size, filter="linear"), filter="nearest"), stage(sprite, filter="linear")]
    assert all(len(palette(scene.frame())) > 10 for scene in smooth)


@pytest.mark.parametrize("offset", [0, 0.05, 0.025])
def test_at_one_to_one_every_pixel_of_a_long_strip_shows_once(stage, tmp_path, offset):
    noise = np.random.default_rng(0).integers(1, 255, (20, 5000, 3))
    image = paint(tmp_path / "strip.png", noise)
    frame = stage(cell(250, (offset, offset, 0), image=image, frame_size=[20, 20], flip_x=True)).frame()
    assert (frame[frame.any(axis=2)].reshape(20, 20, 3) == noise[:, :-21:-1]).all()


def test_a_far_sprite_is_averaged_and_does_not_shimmer(stage, tmp_path):
    image = paint(tmp_path / "checks.png", np.where(np.indices((512, 512)).sum(axis=0)[..., None] % 2, WHITE, BLACK))
    assert stage({"sprite": {"image": image, "size": [2.1, 2.1]}}).frame()[32:48, 52:68] == near(127.5, 2)


def test_a_background_scrolls_at_its_share_and_repeats_without_end(stage):
    scene = stage(
        {"position": [0, 2, 0], "sprite": {"image": "grid.png", "repeat": ["x"], "parallax": [0.5, 1]}},
        cell(4, (-3, -3, 0), parallax=0),
    )
    before = scene.frame()
    assert (
        before[10:30].any(axis=2).all()
        and not before[:10].any()
        and scene.colors((-0.5, 2.5), (-2.5, 1.5)) == [RED, BLUE]
    )
    scene.game.object("eye").position = (1e6 + 1, 0, 20)
    scene.game.step()
    after = scene.frame()
    assert (after[:40] == np.roll(before[:40], -5, axis=1)).all() and (after[40:] == before[40:]).all()


def test_a_repeating_floor_reaches_the_horizon(stage):
    floor = {"position": [0, -2, 0], "rotation": [-90, 0, 0], "sprite": {"image": "grid.png", "repeat": True}}
    frame = stage(floor, eye={"camera": {"fov": 60}}).frame()
    assert frame[41:].any(axis=2).all() and not frame[:40].any()


def test_a_billboard_faces_the_camera_and_an_upright_one_stays_standing(stage):
    eye = {"position": [10, 17.32, 0], "camera": {"orthographic_size": 4, "target": "mark"}}
    sprites = [cell(1, (0, 0, 3), billboard=True), cell(2, upright=True), cell(3, (0, 0, -3))]
    scene = stage({"id": "mark"}, *({**each, "scale": 2} for each in sprites), eye=eye)
    assert [scene.extent(RED), scene.extent(GREEN)] == [[-4, -1, -2, 1], [-1, -0.5, 1, 0.5]]
    assert BLUE not in palette(scene.frame())


def test_the_picture_follows_the_animation_the_fields_and_the_saved_image(stage, tmp_path):
    scene = stage({"id": "hero", "sprite": {"image": aseprite(tmp_path, {"repeat": "1"}), "animation": "go"}})
    hero, seen = scene.game.object("hero"), []
    for _ in range(5):
        seen += scene.colors((0, 0))
        scene.game.step(6)
    assert seen == [RED, GREEN, BLUE, BLUE, BLUE]
    hero[Sprite].frame = 4
    hero.add(Material(color="#ff00ff"))
    assert scene.colors((0, 0)) == [RED]
    paint(tmp_path / "hero.png", [[WHITE] * 4], 10)
    (reloader := Reloader(scene.game)).reload("hero.png")
    reloader.close()
    assert scene.colors((0, 0)) == [[255, 0, 255]]
    hero.destroy()
    scene.game.step()
    assert scene.colors((0, 0)) == [BLACK]


def test_an_animation_takes_its_frames_from_files_of_its_own(stage, tmp_path):
    (art := tmp_path / "art").mkdir()
    paint(art / "idle.png", [[WHITE]], 10)
    images = [paint(art / "a.png", [[RED, GREEN]], 10), paint(art / "b.png", [[BLUE]], 10)]
    scene = stage(cell(1, image="art/idle.png", animations={"run": {"images": images, "fps": 60}}, animation="run"))
    seen = []
    for _ in range(4):
        seen += scene.colors((0, 0))
        scene.game.step()
    paint(art / "a.png", [[YELLOW, YELLOW]], 10)
    (reloader := Reloader(scene.game)).reload("art/a.png")
    reloader.close()
    assert seen + scene.colors((0, 0)) == [RED, GREEN, BLUE, RED, YELLOW]


def test_fog_covers_a_sprite_as_it_does_a_shape(stage):
    scene = stage(cell(1), environment={"fog": {"color": "#0000ff", "start": 10, "end": 60}})
    assert scene.colors((0, 0), (2, 0)) == [[204, 0, 51], BLACK]


def test_hundreds_of_images_each_show_their_own(stage, tmp_path):
    places = [(x - 5.75 + half, y - 3.5) for x in range(12) for half in (0, 0.5) for y in range(8)] * 2
    colors = [[index % 256, index // 256 * 100, 77] for index in range(len(places))]
    images = [paint(tmp_path / f"{index}.png", [[color]], 20 + index % 50) for index, color in enumerate(colors)]
    scene = stage(
        *(
            {"position": [*at, 0], "sprite": {"image": image, "size": [0.5, 1]}}
            for at, image in zip(places, images, strict=True)
        )
    )
    for _ in range(2):
        assert scene.colors(*places[192:]) == colors[192:]


@pytest.mark.parametrize(("filter", "box"), [("nearest", (25, 20, 180, 120)), ("auto", (0, 4, 230, 153))])
def test_a_resolution_is_letterboxed_and_with_nearest_scales_by_whole_numbers(stage, filter, box):
    scene = stage(
        cell(1, size=[4, 4]) | {"rotation": [0, 0, 30]}, resolution=[60, 40], filter=filter, background="#0000ff"
    )
    small, large = scene.frame((60, 40)), scene.frame((230, 160))
    rows, columns = large.any(axis=2).nonzero()
    assert (columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1) == box
    assert filter != "nearest" or (large[20:140, 25:205] == small.repeat(3, 0).repeat(3, 1)).all()


def test_text_over_a_coarse_picture_is_drawn_at_the_windows_own_pixels(stage):
    def label(size):
        return {"text": {"value": "Og", "size": size, "anchor": "center"}}

    coarse = stage(label(16), resolution=[90, 60], filter="nearest").frame((360, 240))
    sharp = stage(label(64)).frame((360, 240))
    rough = coarse[::4, ::4].repeat(4, 0).repeat(4, 1)
    assert (coarse != rough).any() and coarse.sum() == pytest.approx(sharp.sum(), rel=0.1)


def test_game_pixels_and_the_screen_follow_the_resolution_of_each_scene(stage, tmp_path):
    game = stage(cell(1, size=[50, 50]), resolution=[50, 30], filter="nearest").game
    assert game.input.screen == (50, 30) and game.pixels().any(axis=2).sum() == 100 * 60
    (tmp_path / "menu.toml").write_text("window.size = [200, 100]")
    game.load_scene("menu.toml")
    assert game.input.screen == (200, 100)


def test_in_a_window_the_mouse_counts_in_the_resolutions_pixels(window, tmp_path):
    Image.new("RGBA", (32, 32), "red").save(tmp_path / "icon.png")
    script = lua(
        "function update() if input.wasPressed('mouse_left') then print(input.pick().object.getName()) end end"
    )
    eye = {"position": [0, 0, 10], "camera": {"orthographic_size": 4}, "script": script}
    settings = {
        "size": [480, 320],
        "resolution": [100, 80],
        "filter": "nearest",
        "icon": "icon.png",
        "background": "#0000ff",
    }
    desk = window(eye, block("box", (4, 3, 0)), window=settings)
    desk.click(40 + 4 * 90, 4 * 70)
    desk.frames()
    assert desk("game.input.mouse") == near([90, 70], 0.3) and desk("game.input.screen") == [100, 80]
    assert desk("game.journal.log") == ["box"] and desk("list(game.journal.warnings)") == []
    assert coloured(desk.screen(), (0, 0, 1))[200].nonzero()[0][[0, -1]].tolist() == [40, 439]


def test_a_scene_opens_full_screen_and_a_restart_does_not_undo_f11(window):
    desk = window(window={"size": [480, 320], "fullscreen": True})
    assert desk("[window.fullscreen, window.get_size()]") == [True, [1000, 700]]
    desk("player.command('f11', False) or player.command('f5', False)")
    desk.frames()
    assert desk("[window.fullscreen, window.get_size()]") == [False, [480, 320]]
