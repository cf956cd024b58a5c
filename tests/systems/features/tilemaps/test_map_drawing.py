"""What maps look like. Unless a test says otherwise, a pixel of the map is a pixel of the picture."""

import numpy as np
import pytest
from PIL import Image

import jostle
from jostle.runtime.reload.reloader import Reloader
from maps import (
    COLORS,
    FLIP_DIAGONAL,
    FLIP_X,
    FLIP_Y,
    group,
    object_layer,
    properties,
    tile_layer,
    write_map,
    write_sheet,
)
from screens import require_opengl

RED, GREEN, BLUE, YELLOW, PINK, CYAN = map(list, COLORS)
BLACK = [0, 0, 0]
NOISE = np.random.default_rng(0).integers(1, 255, (32, 32, 3), np.uint8)


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    """One game for all, since its picture needs a context that is slow to make."""
    require_opengl()
    with jostle.Game({}, folder=tmp_path_factory.mktemp("maps")) as game:
        yield game


@pytest.fixture
def folder(stage):
    root = stage.simulation.world.folder.root
    for file in root.iterdir():
        file.unlink()
    return root


@pytest.fixture
def show(stage, folder):
    def load(more="", fields="", camera=(2, 2), half=2, background='"#000000"'):
        (folder / "main.toml").write_text(f"""physics = {{ dimensions = 2 }}\nwindow = {{ background = {background} }}
            [[objects]]\nid = "level"\ntilemap = {{ file = "level.tmj"{fields} }}
            [[objects]]\nposition = [{camera[0]}, {camera[1]}, 10]\ncamera = {{ orthographic_size = {half} }}\n{more}""")
        stage.load_scene("main.toml")
        stage.step()
        return picture(stage)

    return load


def picture(game):
    return game.pixels((128, 128)).astype(int)


def cells(frame):
    return frame[16::32, 16::32].tolist()


def test_margins_spacing_flips_and_the_transparent_colour(show, folder):
    art = NOISE.copy()
    art[:4, :9] = (255, 0, 255)
    sheet = Image.new("RGB", (3 + 32 + 5 + 32 + 3,) * 2, "white")
    sheet.paste(Image.fromarray(art), (40, 40))
    sheet.save(folder / "tiles.png")
    flips = [x | y | d for x in (0, FLIP_X) for y in (0, FLIP_Y) for d in (0, FLIP_DIAGONAL)]
    gids = [[4 | flip for flip in flips[:4]], [4 | flip for flip in flips[4:]], [0] * 4, [0] * 4]
    write_map(folder, tile_layer("A", gids), tileset={"margin": 3, "spacing": 5, "transparentcolor": "#ff00ff"})
    frame, art[:4, :9] = show(), 0
    for number, flip in enumerate(flips):
        turned = art.transpose(1, 0, 2) if flip & FLIP_DIAGONAL else art
        expected = turned[:: -1 if flip & FLIP_Y else 1, :: -1 if flip & FLIP_X else 1]
        assert (frame[number // 4 * 32 :, number % 4 * 32 :][:32, :32] == expected).all()


@pytest.mark.parametrize("half", [0.37, 2.93, 11.1])
def test_no_seam_and_no_neighbour_shows_at_any_zoom(show, folder, half):
    write_map(folder, tile_layer("A", [[2] * 64] * 64))
    assert np.abs(show(camera=(32.013, 31.971), half=half) - GREEN).max() <= 1


def test_opacity_tint_offset_visibility_and_parallax_add_up_through_groups(show, folder):
    blank = " ...." * 3
    faded = group("G", tile_layer("B", "#..." + blank, opacity=0.5, offsetx=32), tintcolor="#ff0000", offsety=32)
    hidden = group("H", tile_layer("C", "####" + blank), visible=False)
    far = group("F", tile_layer("D", "_..." + blank, parallaxx=0.5), parallaxx=0.5, parallaxy=1)
    write_map(folder, far, faded, hidden, width=4, height=4, parallaxoriginx=-64)
    expected = np.zeros((4, 4, 3))
    expected[1, 1], expected[0, 3] = (100, 0, 0), BLUE
    assert np.abs(cells(show()) - expected).max() <= 1


@pytest.mark.parametrize(("order", "top"), [("right-down", GREEN), ("left-down", RED)])
def test_large_tiles_of_a_collection_overlap_in_the_render_order(show, folder, order, top):
    for name, color in (("a", RED), ("b", GREEN)):
        Image.new("RGB", (64, 64), tuple(color)).save(folder / f"{name}.png")
    tileset = {
        "image": "",
        "tiles": [{"id": 0, "image": "a.png"}, {"id": 5, "image": "b.png"}],
        "tileoffset": {"x": 0, "y": -32},
    }
    write_map(folder, tile_layer("A", [[0] * 4] * 3 + [[1, 6, 0, 0]]), tileset=tileset, renderorder=order)
    assert cells(show()) == [[BLACK] * 4, *[[RED, top, GREEN, BLACK]] * 2, [BLACK] * 4]


def test_image_layers_repeat_and_the_background_fills_the_rest(show, folder):
    Image.fromarray(NOISE).save(folder / "far.png")
    layer = {"type": "imagelayer", "name": "Far", "image": "far.png", "repeatx": True, "offsetx": 5, "offsety": 32}
    write_map(folder, layer, width=4, height=4, backgroundcolor="#102030")
    frame = show(camera=(-100, 2), background='"sky"')
    assert (frame[32:64] == np.tile(np.roll(NOISE, 5, axis=1), (1, 4, 1))).all()
    assert (frame[64:] == (16, 32, 48)).all()


def test_tile_objects_are_sized_turned_and_sorted_by_height(show, folder):
    low, high = (
        {"id": 1, "gid": 1, "x": 0, "y": 64, "width": 32, "height": 64},
        {"id": 2, "gid": 2, "x": 0, "y": 32, "width": 64, "height": 32},
    )
    turned = {"id": 3, "gid": 3, "x": 96, "y": 64, "width": 64, "height": 32, "rotation": 90}
    words = {
        "id": 4,
        "x": 0,
        "y": 96,
        "width": 64,
        "height": 32,
        "text": {"text": "Hi", "color": "#ffffff", "halign": "right"},
    }
    write_map(folder, object_layer("A", low, high, turned, words), width=4, height=4)
    frame = show()
    assert cells(frame)[:3] == [[RED, GREEN, BLACK, BLACK], [RED, BLACK, BLACK, BLACK], [BLACK, BLACK, BLACK, BLUE]]
    assert frame[96:, 40:64].any() and not frame[96:, :40].any()


def test_tiles_animate_change_and_follow_their_prefabs(show, stage, folder):
    frames = [{"tileid": 0, "duration": 100}, {"tileid": 2, "duration": 200}]
    layers = tile_layer("A", "#... .... .... ...."), tile_layer("Coins", "...c .... .... ....")
    write_map(folder, *layers, tileset={"tiles": [{"id": 0, "animation": frames}]})
    assert cells(show('[prefabs.coin]\nshape = { type = "circle" }', ', prefabs = { Coins = "coin" }'))[0] == [
        RED,
        BLACK,
        BLACK,
        PINK,
    ]
    stage.object("level").set_tile("A", 1, 0, 6)
    stage.object("coin#1").position = (2.5, 3.5, 0)
    stage.step(5)
    assert cells(picture(stage))[0] == [BLUE, CYAN, PINK, BLACK]
    stage.object("coin#1").destroy()
    stage.step(12)
    assert cells(picture(stage))[0] == [RED, CYAN, BLACK, BLACK]


def test_sprites_go_between_layers_and_saved_images_and_tile_sets_show(show, stage, folder):
    blank = " ...." * 3
    front = group("Front", tile_layer("B", ".r.." + blank), properties=properties(order=1))
    write_map(folder, tile_layer("A", "###." + blank), front, tileset={"source": "set.tsx"})
    (folder / "set.tsx").write_text('<tileset tilewidth="32" tileheight="32"><image source="tiles.png"/></tileset>')
    Image.new("RGB", (64, 32), tuple(GREEN)).save(folder / "hero.png")
    assert cells(show('[[objects]]\nposition = [1, 3.5]\nsprite = { image = "hero.png" }'))[0] == [
        GREEN,
        CYAN,
        RED,
        BLACK,
    ]
    reloader = Reloader(stage)
    write_sheet(folder / "tiles.png", COLORS[::-1])
    reloader.reload("tiles.png")
    assert cells(picture(stage))[0] == [GREEN, RED, CYAN, BLACK]
    (folder / "set.tsx").write_text(
        '<tileset tilewidth="32" tileheight="32"><tileoffset x="32"/><image source="tiles.png"/></tileset>'
    )
    reloader.reload("set.tsx")
    stage.step()
    assert cells(picture(stage))[0] == [GREEN, GREEN, RED, CYAN]
    reloader.close()
