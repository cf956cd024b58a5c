import base64
import json
import random
import struct

import numpy as np
import pytest
import trimesh
from PIL import Image

import jostle
from jostle.components import JostleError
from jostle.systems.assets.models import load_model
from jostle.systems.base.files import GameFolder
from support import G, ball, cube, floor, near, needs_3d, symlink

KINDS = ["obj", "gltf", "glb", "stl"]
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
# A trough along Z: its floor is at y = 0 and its rims at y = 2.
TROUGH = "".join(f"v {x} {y} -3\nv {x} {y} 3\n" for x, y in ((-3, 2), (-2, 0), (2, 0), (3, 2)))
TROUGH += "f 1 2 4 3\nf 3 4 6 5\nf 5 6 8 7\n"
LANES = "".join(f"v {x} 0 -5\nv {x} 0 5\n" for x in (-60, -20, 20, 60))
LANES += "usemtl ice\nf 1 2 4 3\nusemtl rubber\nf 3 4 6 5\nusemtl dirt\nf 5 6 8 7\n"


def model(file, id="model", **keys):
    fields = {name: keys.pop(name) for name in ("collision", "surfaces") if name in keys}
    return {"id": id, "shape": {"type": "mesh", "file": file, **fields}, **keys}


def export(folder, kind, mesh):
    if kind == "gltf":
        for name, data in trimesh.exchange.gltf.export_gltf(trimesh.Scene(mesh)).items():
            (folder / name).write_bytes(data)
    else:
        mesh.export(folder / f"model.{kind}")
    return f"model.{kind}"


def gltf(**changes):
    corners = base64.b64encode(struct.pack("<9f", 0, 0, 0, 1, 0, 0, 0, 1, 0)).decode()
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "materials": [{"name": "paint", "pbrMetallicRoughness": {"baseColorFactor": [1, 0.216, 0, 1]}}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"byteLength": 36, "uri": f"data:application/octet-stream;base64,{corners}"}],
    }
    return json.dumps(document | changes)


@pytest.fixture
def read(tmp_path):
    def read(name, content=None):
        if content is not None:
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_model(GameFolder(tmp_path), name)

    return read


def area(patch):
    a, b, c = patch.vertices[patch.triangles].transpose(1, 0, 2)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


@pytest.mark.parametrize("kind", KINDS)
def test_each_format_collides_as_triangles_when_static_and_as_its_hull_when_dynamic(play, tmp_path, kind):
    file = export(tmp_path, kind, trimesh.creation.box((2, 1, 2)))
    game = play(model(file, "ground", scale=[4, 2, 4]), model(file, position=[0, 2, 0], scale=0.5, body={}))
    game.step(90)
    assert game.object("model").position.y == near(1.25, 0.02)
    assert game.object("model").mass == near(500, 0.01)
    assert game.report()["warnings"] == []


@pytest.mark.parametrize(("collision", "height"), [(None, 0.5), ("triangles", 0.5), ("hull", 2.5), ("none", -4.5)])
def test_triangle_hull_or_no_collision(play, tmp_path, collision, height):
    (tmp_path / "trough.obj").write_text(TROUGH)
    game = play(model("trough.obj", collision=collision), ball(position=(0, 3, 0)), floor(position=[0, -5.5, 0]))
    (hit,) = game.simulation.physics.queries.cast_ray((1, 9, 0), (0, -20, 0), limit=1)
    assert hit.point[1] == near(height - 0.5)
    game.step(120)
    assert game.object("ball").position.y == near(height, 0.02)


def test_a_mesh_with_no_collision_is_decoration(play, tmp_path):
    (tmp_path / "seams.obj").write_text(TROUGH)
    game = play(ball(children=[model("seams.obj", collision="none")]))
    game.step(60)
    assert game.object("ball").velocity.y == near(-G)
    assert game.object("model").world_position == game.object("ball").position


@pytest.mark.parametrize(("x", "friction"), [(-50, 0.02), (-10, 1.5), (30, 0.4)])
def test_a_surfaces_friction_replaces_the_bodys_own_and_needs_no_mtl(play, tmp_path, x, friction):
    (tmp_path / "lanes.obj").write_text(LANES)
    surfaces = {"ice": {"friction": 0.02}, "rubber": {"friction": 1.5}, "dirt": {"restitution": 0}}
    sled = cube(position=(x, 0.25, 0), size=(2, 0.5, 2), body={"velocity": [10, 0, 0]})
    game = play(model("lanes.obj", surfaces=surfaces, collider={"friction": 0.4}), sled)
    game.step(60)
    assert 10 - game.object("cube").velocity.x == pytest.approx(G * (0.2 * friction) ** 0.5, rel=0.06)


def test_a_surfaces_restitution_replaces_the_bodys_own_and_can_change(play, tmp_path):
    (tmp_path / "lanes.obj").write_text(LANES)
    lanes = model("lanes.obj", surfaces={"ice": {"restitution": 0}}, collider={"restitution": 0.5})
    game = play(lanes, *(ball(f"ball{x}", (x, 2.5, 0)) for x in (-40, 1, 40)))
    game.object("model").set("shape", "surfaces.rubber.restitution", 0.9)
    game.step(42)
    peaks = np.zeros(3)
    for _ in range(40):
        game.step()
        peaks = np.maximum(peaks, game.poses()[1][1:, 1] - 0.5)
    assert peaks == pytest.approx([0, 1.62, 0.5], rel=0.1, abs=0.08)


@needs_3d
def test_settings_that_a_dynamic_mesh_cannot_have_get_a_warning(play, tmp_path):
    (tmp_path / "trough.obj").write_text(TROUGH)
    game = play(model("trough.obj", collision="triangles", surfaces={"default": {"friction": 1}}, body={}))
    assert [('"model"' in text, "hull" in text) for text in game.report()["warnings"]] == [(True, True)] * 2


def test_an_obj_has_the_colours_and_textures_of_its_mtl(read, tmp_path):
    (tmp_path / "art").mkdir()
    Image.new("RGB", (2, 2), (0, 0, 255)).save(tmp_path / "art" / "blue tile.png")
    (tmp_path / "art" / "my paints.mtl").write_text(
        "newmtl red glass\nKd 1 0 0\nd 0.5\nnewmtl tiles\nKd 0 0 0\nmap_Kd -s 1 1 1 -clamp on blue tile.png\n"
    )
    faces = "vt 0.25 0.75\nvn 0 0 1\nusemtl red glass\nf 1//1 2//1 3//1\nusemtl tiles\nf 1/1 2/1 3/1\n"
    glass, tiles = read("a.obj", f"mtllib art\\my paints.mtl\n{TRIANGLE}{faces}").patches
    assert (glass.material, glass.shading.color, glass.shading.maps, glass.uvs) == (
        "red glass",
        (1, 0, 0, 0.5),
        {},
        None,
    )
    assert glass.normals.tolist() == [[0, 0, 1]] * 3
    assert (tiles.shading.color, tiles.normals) == ((1, 1, 1, 1), None)
    assert tiles.shading.maps["color"].image.getpixel((0, 0)) == (0, 0, 255)
    assert tiles.uvs.tolist() == [[0.25, 0.75]] * 3


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{TRIANGLE}f 1 2 3".replace("\n", "\r\n").encode(),
        f"{TRIANGLE}f 1 2 3\n".encode("utf-16"),
        f"# caf\xe9, no mtllib here\n{TRIANGLE}f 1 2 3 # a face\n".encode("latin-1"),
        f"o a\ng b\ns off\n{TRIANGLE}  f\t1 \\\n 2  3\nl 1 2\n",
        f"v 9 9 9\n{TRIANGLE}f -3 -2 -1\nv 5 5 5\n",
        f"{TRIANGLE}f 1 2 3\nf 1 1 2\n",
    ],
)
def test_the_ordinary_forms_of_an_obj_read_alike(read, text):
    (patch,) = read("a.obj", text).patches
    assert patch.vertices[patch.triangles].tolist() == [[[0, 0, 0], [1, 0, 0], [0, 1, 0]]]


@pytest.mark.parametrize("start", range(8))
@pytest.mark.parametrize("way", [1, -1])
def test_a_concave_face_is_not_filled_in(read, start, way):
    outline = [(0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)][::way]
    face = " ".join(str((start + index) % 8 + 1) for index in range(8))
    assert area(read("u.obj", "".join(f"v {x} 0 {z}\n" for x, z in outline) + f"f {face}").patches[0]) == near(7)


@pytest.mark.parametrize("face", ["1 2 3 4", "2 3 4 1"])
def test_a_dart_is_split_along_its_spine(read, face):
    assert area(read("dart.obj", f"v 0 0 0\nv 2 1 0\nv 0 2 0\nv 1 1 0\nf {face}").patches[0]) == near(1)


def test_vertex_colours(read, tmp_path):
    assert read("a.obj", "v 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 0 1 0 0 0 1\nf 1 2 3").patches[0].vertex_colors[1, 1] == 1
    box = trimesh.creation.box()
    box.visual.vertex_colors = (0, 255, 0, 255)
    assert read(export(tmp_path, "glb", box)).patches[0].vertex_colors[0] == near((0, 1, 0, 1))


def test_a_gltf_has_its_nodes_transforms_and_its_materials_name_and_colour(read):
    nodes = [{"translation": [0, 5, 0], "children": [1, 2]}, {"mesh": 0}, {"mesh": 0, "scale": [-2, 2, 2]}]
    plain, mirrored = sorted(read("a.gltf", gltf(nodes=nodes)).patches, key=area)
    assert (plain.material, *plain.shading.color) == ("paint", near(1), near(0.5, 0.005), 0, 1)
    assert sorted(mirrored.vertices.tolist()) == [[-2, 5, 0], [0, 5, 0], [0, 7, 0]]
    a, b, c = mirrored.vertices[mirrored.triangles[0]]
    assert np.cross(b - a, c - a)[2] > 0


@pytest.mark.parametrize("kind", ["obj", "gltf", "glb"])
def test_a_texture_and_its_coordinates_come_out_the_same_way_up(read, tmp_path, kind):
    mesh = trimesh.Trimesh([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [(0, 1, 2)])
    mesh.visual = trimesh.visual.TextureVisuals([(0, 0), (1, 0), (0, 1)], image=Image.new("RGB", (4, 4), (9, 99, 0)))
    (patch,) = read(export(tmp_path, kind, mesh)).patches
    assert patch.uvs == near(patch.vertices[:, :2])
    assert patch.shading.maps["color"].image.convert("RGB").getpixel((1, 1)) == (9, 99, 0)


def test_a_text_stl_is_welded(read):
    box = read("a.stl", "\ufeff" + trimesh.exchange.stl.export_stl_ascii(trimesh.creation.box()))
    surface = box.surface((1, 1, 1), box.materials)
    assert (len(surface.vertices), len(surface.triangles)) == (8, 12)


BROKEN = {
    "empty.obj": ("", "no triangles"),
    "points.obj": (TRIANGLE, "no triangles"),
    "index.obj": (f"{TRIANGLE}f 1 2 9", "line 4"),
    "zero.obj": (f"{TRIANGLE}f 0 1 2", "line 4"),
    "nan.obj": ("v 0 nan 0", "line 1"),
    "short.obj": ("v 0 0", "three numbers"),
    "huge.obj": (TRIANGLE + "f 1 2 3\n" * 1_000_001, "1,000,000 triangles"),
    "fan.obj": (TRIANGLE + "f" + " 1" * 1_000_003, "1,000,000 triangles"),
    "out.obj": (f"mtllib ../paints.mtl\n{TRIANGLE}f 1 2 3", "outside the game's folder"),
    "noise.stl": ("not a model", "Export it again"),
    "cut.stl": ("x" * 80 + "\x05\0\0\0abc", "Export it again"),
    "noise.glb": ("not a model", "not a readable GLB"),
    "noise.gltf": ("{", "not a readable GLTF"),
    "list.gltf": ("[]", "not a readable GLTF"),
    "loop.gltf": (gltf(nodes=[{"mesh": 0, "children": [1]}, {"children": [0]}]), "tree"),
    "draco.gltf": (gltf(extensionsRequired=["KHR_draco_mesh_compression"]), "without compression"),
    "huge.gltf": (gltf(accessors=[{"componentType": 5126, "count": 10**12, "type": "VEC3"}]), "1,000,000 triangles"),
    "lost.gltf": (gltf(buffers=[{"byteLength": 36, "uri": "lost%20data.bin"}]), '"lost data.bin" does not exist'),
    "out.gltf": (gltf(buffers=[{"byteLength": 36, "uri": "../data.bin"}]), "outside the game's folder"),
    "image.gltf": (gltf(images=[{"uri": "../skin.png"}]), "outside the game's folder"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_file_that_cannot_be_used_gets_a_message_that_names_it(tmp_path, name):
    content, cause = BROKEN[name]
    (tmp_path / name).write_text(content)
    with pytest.raises(JostleError, match=cause) as caught:
        jostle.Game({"objects": [model(name, "statue")]}, folder=tmp_path)
    assert name in str(caught.value)
    assert "statue" in str(caught.value)


def test_a_missing_oversized_or_escaping_file_or_material_is_named(tmp_path):
    folder = tmp_path / "game"
    folder.mkdir()
    for path in (folder / "lanes.obj", tmp_path / "other.obj"):
        path.write_text(LANES)
    symlink(folder / "link.obj", tmp_path / "other.obj")
    with (folder / "vast.stl").open("wb") as file:
        file.truncate(300 * 2**20)
    for entry, message in (
        (model("lane.obj"), '"lane.obj" does not exist.*lanes.obj'),
        (model("../other.obj"), "other.obj.* outside"),
        (model("link.obj"), "link.obj.* outside"),
        (model("vast.stl"), "vast.stl.* limit"),
        (model("lanes.obj", surfaces={"rubbr": {"friction": 1}}), "rubbr.*lanes.obj.*rubber"),
    ):
        with pytest.raises(JostleError, match=message):
            jostle.Game({"objects": [entry]}, folder=folder)


def test_a_missing_or_broken_mtl_or_texture_is_a_warning_until_it_is_mended(tmp_path):
    (tmp_path / "a.obj").write_text(f"mtllib a.mtl\n{TRIANGLE}usemtl skin\nf 1 2 3")

    def warnings():
        with jostle.Game({"objects": [model("a.obj")]}, folder=tmp_path) as game:
            return " ".join(game.report()["warnings"])

    assert '"a.mtl" does not exist' in warnings()
    (tmp_path / "a.mtl").write_text("newmtl skin\nmap_Kd skin.png")
    assert '"skin.png" does not exist' in warnings()
    (tmp_path / "skin.png").write_text("no picture")
    assert '"skin.png", which is not a readable image' in warnings()
    Image.new("RGB", (2, 2)).save(tmp_path / "skin.png")
    assert warnings() == ""


def test_a_bad_file_at_run_time_changes_nothing(play, tmp_path):
    (tmp_path / "trough.obj").write_text(TROUGH)
    game = play(model("trough.obj"), ball(position=(0, 1, 0)))
    with pytest.raises(JostleError, match=r"gone\.obj"):
        game.object("model").set("shape", "file", "gone.obj")
    game.step(60)
    assert game.object("ball").position.y == near(0.5, 0.02)


@pytest.mark.parametrize("kind", KINDS)
def test_damaged_files_read_or_get_a_message(read, tmp_path, kind):
    dice, whole = random.Random(3), (tmp_path / export(tmp_path, kind, trimesh.creation.box())).read_bytes()
    refused = 0
    for trial in range(60):
        data = bytearray(whole[: dice.randrange(len(whole))] if trial % 4 == 0 else whole)
        for _ in range(2 if data else 0):
            data[dice.randrange(len(data))] = dice.choice(b"0189-\xff\x7f e")
        try:
            damaged = read(f"{trial}.{kind}", bytes(data))
        except JostleError as error:
            assert f"{trial}.{kind}" in str(error)
            refused += 1
        else:
            assert damaged.hull((1, 1, 1)).volume > 0
            assert np.isfinite(damaged.surface((1, 1, 1), damaged.materials).vertices).all()
    assert refused


def test_the_lines_of_an_obj_are_dropped_with_a_warning(tmp_path):
    (tmp_path / "kite.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nl 1 2\n")
    with jostle.Game({"objects": [{"shape": {"type": "mesh", "file": "kite.obj"}}]}, folder=tmp_path) as game:
        assert "lines, points and curves" in " ".join(game.report()["warnings"])
