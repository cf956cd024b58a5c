"""What is drawn, checked in rendered frames against the scene's own measures."""

import math

import numpy as np
import pytest
import trimesh
from PIL import Image

from jostle.components import Cube, Material, Transform
from jostle.systems.base.output import Label, Line, Marker
from jostle.systems.features import DEBUG_VIEWS
from jostle.systems.rendering.interpolation import Interpolator
from screens import coloured, differing
from support import ball, block, cube, floor, near, trigger

RED, GREEN, BLUE, WHITE = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)
PIXEL = 0.06
WEDGE = [[-1, 0, -1], [1, 0, -1], [-1, 0, 1], [1, 0, 1], [1, 2, 1], [1, 2, -1]]


def glowing(color=WHITE, **keys):
    return {"color": list(color), "glow": 1, **keys}


def lit(frame):
    return frame.max(axis=2) > 60


@pytest.mark.parametrize(
    ("keys", "area"),
    [
        ({"shape": {"type": "cube", "size": [2, 1, 1]}, "scale": [2, 3, 1]}, 12),
        ({"shape": {"type": "cube", "size": [4, 1, 1]}, "rotation": [0, 0, 30]}, 4),
        ({"shape": {"type": "sphere"}, "scale": [1, 4, 2]}, 4 * math.pi),
        ({"shape": {"type": "cylinder", "half_height": 1}, "scale": [1, 2, 3]}, 12),
        ({"shape": {"type": "capsule", "radius": 1}, "scale": [1, 3, 1.5]}, 9 + 2.25 * math.pi),
        ({"shape": {"type": "hull", "vertices": WEDGE}, "scale": [2, 1, 1]}, 4),
    ],
)
def test_what_is_drawn_is_what_collides(studio, keys, area):
    shot = studio({"id": "it", "position": [1, 0.5, 0], "material": glowing(), **keys})
    frame = shot.frame()
    lower, upper = shot.game.simulation.physics.bounds_of(shot.game.simulation.world.nodes["it"])
    assert shot.extent(lit(frame)) == near([*lower[:2], *upper[:2]], PIXEL)
    assert frame[..., 0].sum() / 255 / 400 == pytest.approx(area, rel=0.02)


def test_a_character_is_its_capsule_with_a_face_in_front(studio):
    towards, away = (studio({"character": {"radius": 1, "height": 5}, "rotation": [0, turn, 0]}) for turn in (180, 0))
    assert away.extent(lit(away.frame())) == near([-1, -2.5, 1, 2.5], PIXEL)
    assert towards.at(towards.frame(), 0, 1.5).max() < 70 < away.at(away.frame(), 0, 1.5).max()


def test_edges_are_smoothed(studio):
    frame = studio(block("it", size=(4, 4, 1), rotation=[0, 0, 10], material=glowing())).frame()[..., 0]
    assert np.count_nonzero((frame > 40) & (frame < 215)) > 150


def test_hidden_things_are_not_drawn(studio):
    shot = studio(
        trigger("bare", (-4, 0, 0)),
        trigger("painted", (4, 0, 0), material=glowing()),
        block("invisible", (0, 2, 0), material={"visible": False}),
        block("off", (0, -2, 0), enabled=False, children=[block("child", (1, 0, 0))]),
    )
    assert shot.extent(lit(shot.frame())) == near([3, -1, 5, 1], PIXEL)


def test_changes_show_in_the_next_frame(studio):
    shot = studio(block("it", material=glowing(RED)))
    shot.frame()
    it = shot.game.object("it")
    it.set("material", "color", BLUE)
    it.set("transform", "scale", 2)
    it.set("transform", "position", (3, 0, 0))
    assert shot.extent(coloured(shot.frame(), BLUE)) == near([2, -1, 4, 1], PIXEL)
    it.destroy()
    shot.game.step()
    shot.game.spawn(Transform(position=(-3, 0, 0)), Cube(), Material(color=GREEN, glow=1))
    frame = shot.frame()
    assert shot.extent(lit(frame)) == shot.extent(coloured(frame, GREEN)) == near([-3.5, -0.5, -2.5, 0.5], PIXEL)


def test_far_from_the_origin_nothing_shakes(studio):
    far = 5e8
    eye = {"position": [far, far, 20], "camera": {"orthographic_size": 4}}
    shot = studio(eye, block("it", (far + 1.25, far, 0), material=glowing()), camera=False)
    assert shot.extent(lit(shot.frame())) == near([0.75, -0.5, 1.75, 0.5], PIXEL)


def test_translucent_things_blend_from_far_to_near(studio):
    shot = studio(
        block("near", (0, 0, 2), (2, 2, 1), material=glowing(RED, opacity=0.5)),
        ball("middle", (0, 0, 0), material=glowing(GREEN, opacity=0.5)),
        block("far", (0, 0, -2), (2, 2, 1), material=glowing(BLUE, opacity=0.5)),
    )
    assert shot.at(shot.frame(), 0, 0) == near([128, 64, 32], 3)


def quartered(path):
    image = Image.new("RGB", (2, 2))
    image.putdata([(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)])
    image.save(path)
    return image


def test_a_texture_is_upright_and_repeats(studio, tmp_path):
    quartered(tmp_path / "tile.png")
    shot = studio(block("it", size=(4, 4, 1), material={"texture": "tile.png", "glow": 1}))
    frame = shot.frame()
    assert [tuple(shot.at(frame, x, y) // 250) for y in (1, -1) for x in (-1, 1)] == [RED, GREEN, BLUE, WHITE]
    shot.game.object("it").set("material", "texture_repeat", (2, 1))
    assert [tuple(shot.at(shot.frame(), x, 1) // 250) for x in (-1.5, -0.5, 0.5, 1.5)] == [RED, GREEN, RED, GREEN]


def test_a_texture_can_have_holes(studio, tmp_path):
    image = Image.new("RGBA", (2, 1))
    image.putpixel((1, 0), (255, 255, 255, 255))
    image.save(tmp_path / "half.png")
    shot = studio(block("it", size=(4, 4, 1), material={"texture": "half.png", "glow": 1}))
    assert shot.extent(lit(shot.frame())) == near([0, -2, 2, 2], PIXEL)


@pytest.mark.parametrize("there", [True, False], ids=["broken", "missing"])
def test_a_lost_texture_is_one_warning_and_the_shape_still_shows(studio, tmp_path, there):
    if there:
        (tmp_path / "tile.png").write_bytes(b"not a picture")
    shot = studio(block("it", material=glowing(texture="tile.png")))
    shot.game.object("it").set("material", "color", RED)
    assert shot.extent(coloured(shot.frame(), RED)) == near([-0.5, -0.5, 0.5, 0.5], PIXEL)
    assert [('"tile.png"' in text, '"it"' in text) for text in shot.game.journal.warnings] == [(True, True)]


def test_a_mesh_has_its_own_colours_and_textures(studio, tmp_path):
    quartered(tmp_path / "tile.png")
    (tmp_path / "signs.mtl").write_text("newmtl plain\nKd 1 0 1\nnewmtl tiled\nKd 1 1 1\nmap_Kd tile.png\n")
    corners = "".join(f"v {x + dx} {y} 0\n" for dx in (-3, 1) for x, y in ((0, -1), (2, -1), (2, 1), (0, 1)))
    faces = "usemtl plain\nf 1/1 2/2 3/3 4/4\nusemtl tiled\nf 5/1 6/2 7/3 8/4\n"
    (tmp_path / "signs.obj").write_text(f"mtllib signs.mtl\n{corners}vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n{faces}")
    shot = studio({"shape": {"type": "mesh", "file": "signs.obj"}, "material": {"glow": 1}})
    frame = shot.frame()
    assert shot.extent(coloured(frame, (1, 0, 1))) == near([-3, -1, -1, 1], PIXEL)
    assert shot.extent(coloured(frame, GREEN)) == near([2, 0, 3, 1], PIXEL)


def test_a_mesh_has_its_vertex_colours(studio, tmp_path):
    model = trimesh.creation.box()
    model.visual.vertex_colors = (0, 0, 255, 255)
    model.export(tmp_path / "box.glb")
    shot = studio({"shape": {"type": "mesh", "file": "box.glb"}, "scale": 2, "material": {"glow": 1}})
    assert shot.extent(coloured(shot.frame(), BLUE)) == near([-1, -1, 1, 1], PIXEL)


def test_a_shadow_falls_where_the_light_points_and_has_a_soft_edge(studio):
    # The light slants at 45 degrees towards +X, so a slab 3 m up shades the floor 3 m along.
    sun = {"rotation": [-45, -90, 0], "light": {}}
    slab = block("slab", (-1, 3, 0), (1, 0.02, 2), material=glowing())
    shot = studio(floor(material={"color": "#808080"}), slab, sun, above=True)
    frame = shot.frame()[..., 1]
    open_floor, shade = shot.at(frame, -3.5, 2.5), shot.at(frame, 2.2, 0.5)
    assert shade < 0.8 * open_floor
    assert shot.extent(frame < (open_floor + shade) / 2 - 4) == near([1.5, -1, 2.5, 1], 0.15)
    edge = frame[70, 140:160]
    assert np.count_nonzero((edge > shade + 2) & (edge < open_floor - 2)) >= 1


def test_a_point_light_colours_what_is_near_it(studio):
    night = {"rotation": [-90, 0, 0], "light": {"intensity": 0}}
    lamp = {"position": [-3.5, 1, -0.5], "light": {"type": "point", "color": "#ff0000"}}
    shot = studio(floor(material={"color": "#ffffff"}), night, lamp, above=True)
    frame = shot.frame()
    under, away = shot.at(frame, -3.5, 0.5), shot.at(frame, 4.5, 0.5)
    assert under[0] > 220 and under[1] < 50 and away[0] < 70


def test_a_plain_scene_gets_a_sky_a_ground_grid_and_a_light(studio):
    eye = {"position": [0, 2, 8], "camera": {}}
    frame = studio(eye, block("it", (0, 2, 0), material={"color": "#ff0000"}), camera=False, background="sky").frame()
    zenith, horizon, middle = frame[0, 20], frame[78, 20], frame[80, 120]
    assert zenith[2] > zenith[0] + 60 and horizon[0] > zenith[0] + 40
    assert middle[0] > 180 and middle[2] < 60
    assert np.count_nonzero(np.diff(frame[150, :, 0]) > 3) >= 4


def test_the_automatic_camera_shows_everything(studio):
    colors = {(-9, 0, 4): RED, (7, 6, -3): GREEN, (2, -5, 9): BLUE}
    boxes = [block(str(place), place, (2, 2, 2), material=glowing(color)) for place, color in colors.items()]
    frame = studio(*boxes, camera=False).frame()
    assert all(coloured(frame, color).sum() > 30 for color in colors.values())
    assert not lit(frame)[[0, -1]].any() and not lit(frame)[:, [0, -1]].any()


def test_water_is_blue_and_shows_what_is_in_it(studio):
    shot = studio({"water": {"size": [6, 4, 4]}}, block("sunk", material=glowing(RED)))
    frame = shot.frame()
    water, sunk = shot.at(frame, 2, 0), shot.at(frame, 0, 0)
    assert shot.extent(frame[..., 2] > 30) == near([-3, -2, 3, 2], PIXEL)
    assert water[2] > water[0] + 50 and 80 < sunk[0] < 200 and sunk[2] > 50


def test_from_inside_water_everything_is_tinted(studio):
    shot = studio({"water": {"size": [50, 50, 50]}}, block("sunk", material=glowing(RED)))
    assert shot.at(shot.frame(), 0, 0)[2] > 50


@pytest.mark.parametrize("speed", [1, -1])
def test_the_stripes_of_a_belt_move_at_its_speed(studio, speed):
    shot = studio(block("belt", size=(14, 0.2, 2), conveyor={"velocity": [speed, 0, 0]}), above=True)
    before, after = shot.frame()[80, :, 1], shot.step(15)[80, :, 1]
    assert np.ptp(before) > 25
    assert np.abs(np.roll(before, 5 * speed) - after)[10:-10].max() <= 6
    shot.game.object("belt").set("conveyor", "velocity", (3 * speed, 0, 0))
    assert np.abs(shot.frame()[80, :, 1] - after).max() <= 6


def test_a_vehicle_has_wheels_on_the_ground(studio):
    car = cube("car", (0, 1, 0), (2, 0.6, 4), rotation=[0, 90, 0], vehicle={}, material=glowing(RED))
    shot = studio(floor(material={"visible": False}), car, gravity=9.81, background="#ffffff")
    frame = shot.step(90)
    tyres = frame.max(axis=2) < 80
    left, bottom, right, _ = shot.extent(tyres)
    assert bottom == near(0, 0.1) and left < -1 and right > 1
    assert not tyres[:, 115:125].any()


def test_a_soft_body_is_drawn_as_it_deforms_with_smooth_shading(studio):
    jelly = ball("jelly", (0, 2, 0), 2, soft_body={"pressure": 0}, material={"color": "#ffffff"})
    shot = studio(floor(material={"visible": False}), jelly, gravity=9.81)
    frame = shot.frame()
    assert shot.extent(lit(frame)) == near([-2, 0, 2, 4], 0.15)
    assert np.abs(np.diff(frame[30, 100:130, 0])).max() <= 5
    assert shot.extent(lit(shot.step(60)))[3] < 2


@pytest.mark.parametrize(
    ("anchor", "side"), [("top_left", (-1, 1)), ("center", (0, 0)), ("bottom_right", (1, -1)), ("top", (0, 1))]
)
def test_text_sits_at_its_anchor(studio, anchor, side):
    shot = studio({"id": "it", "text": {"value": "HH", "anchor": anchor, "color": "#00ff00", "size": 20}})
    left, bottom, right, top = extent = shot.extent(coloured(shot.frame(), GREEN, 90))
    assert [(left + right) / 2, (bottom + top) / 2] == near([side[0] * 4.5, side[1] * 2.55], 0.3)
    shot.game.object("it").set("text", "offset", (10, -20 * side[1]))
    moved = shot.extent(coloured(shot.frame(), GREEN, 90))
    assert np.subtract(moved, extent)[:2] == near([0.5, -side[1]])


def test_text_is_never_markup(studio):
    def width(value):
        shot.game.object("it").set("text", "value", value)
        left, _, right, _ = shot.extent(lit(shot.frame()))
        return right - left

    shot = studio({"id": "it", "text": {"size": 14}})
    plain = width("Hi")
    assert all(width(value) > 2.5 * plain for value in ("<b>Hi</b>", "{bold True}Hi", "[red]Hi[/]", "%s%sHi%n"))
    assert width("H\0i\x1b") == plain


@pytest.mark.parametrize("text", [{"value": "W" * 10_000, "size": 500}, {"value": "é🙂\n" * 3000, "size": 1}])
def test_extreme_text_is_drawn(studio, text):
    assert studio({"text": {**text, "anchor": "left"}}).frame().any()


def test_long_text_wraps_inside_the_window(studio):
    shot = studio({"text": {"value": "many words " * 8, "size": 14}})
    left, bottom, right, top = shot.extent(lit(shot.frame()))
    assert left >= -5.25 and right <= 5.25 and top - bottom > 2


def test_marks_last_for_one_step(studio):
    shot = studio()
    for mark in (
        Line((-5, -3, 0), (-1, -1, 0), RED),
        Marker((3, 0, 0), 1.5, GREEN),
        Label("HH", (-3, 2, 0), 20, BLUE),
        Label("HH", (120, 10), 20, (1, 1, 0)),
    ):
        shot.game.output.draw(mark)
    frame = shot.frame()
    assert shot.extent(coloured(frame, RED, 90)) == near([-5, -3, -1, -1], 0.11)
    assert shot.extent(coloured(frame, GREEN, 90)) == near([1.5, -1.5, 4.5, 1.5], 0.11)
    assert np.reshape(shot.extent(coloured(frame, BLUE, 90)), (2, 2)).mean(axis=0) == near([-3, 2], 0.2)
    assert shot.extent(coloured(frame, (1, 1, 0), 90))[:2] == near([0.1, -3.2], 0.2)
    assert not shot.step(1).any()


def test_frames_between_steps_interpolate_but_never_across_a_teleport(studio):
    game = studio(cube("mover", (0, 0, 0), body={"velocity": [60, 0, 0]}), cube("jumper", (0, 5, 0))).game
    world = game.simulation.world
    poses = Interpolator(world)
    poses.save_previous()
    game.object("jumper").reset_physics_state((8, 5, 0))
    game.step()
    poses.update(0.25)
    assert poses.pose_of(world.nodes["mover"])[:3] == near((0.25, 0, 0))
    assert poses.pose_of(world.nodes["jumper"])[:3] == near((8, 5, 0))


def test_restarts_and_spawns_leak_no_graphics_objects(studio, tmp_path):
    from pyglet import gl

    def held():
        kinds = (gl.glIsBuffer, gl.glIsTexture, gl.glIsVertexArray, gl.glIsFramebuffer, gl.glIsProgram)
        return [sum(bool(exists(name)) for name in range(1, 600)) for exists in kinds]

    def churn(rounds):
        for number in rounds:
            shot.game.restart()
            shot.game.object("hull").set("shape", "vertices", [*WEDGE, [0, 3 + number, 0]])
            shot.game.object("hull").set("text", "value", number)
            shot.offscreen.image((32, 32))
        return held()

    quartered(tmp_path / "tile.png")
    shot = studio({"id": "hull", "shape": {"type": "hull", "vertices": WEDGE}, "material": {"texture": "tile.png"}})
    assert churn(range(40)) == churn(range(40, 80))


def test_looking_does_not_change_the_run(studio):
    objects = [floor(), *(cube(f"c{n}", (0.3 * n, 0.6 + 1.1 * n, 0)) for n in range(4)), trigger()]
    watched, unseen = (studio(*objects, views=views, gravity=9.81, camera=False) for views in (DEBUG_VIEWS, ()))
    first = watched.frame()
    for _ in range(4):
        last = watched.step(15)
    unseen.game.step(60)
    assert differing(first, last).any()
    assert watched.game.state_hash() == unseen.game.state_hash()
    assert watched.game.mouse_ray() == unseen.game.mouse_ray()
