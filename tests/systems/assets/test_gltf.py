import base64
import copy
import json
import random
import struct
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import jostle
from gltfs import SQUARE, SQUARE_UVS, Gltf, about_z, arm
from jostle.components import JostleError
from jostle.systems.assets.gltf.document import Document, Entry, ModelFiles
from jostle.systems.assets.models import read_model
from jostle.systems.base.files import GameFolder
from support import call_jostle, near

LINE = [(x, x % 2, 0) for x in range(6)]


@pytest.fixture
def read(tmp_path):
    """Each file gets a new name, since a cached one is known by its time."""
    return lambda file: read_model(GameFolder(tmp_path), file.save(tmp_path / f"{len(list(tmp_path.iterdir()))}.glb"))


def single(*arguments, file=None, node=None, **keys):
    file = file or Gltf()
    file.node(mesh=file.mesh(*arguments, **keys), **node or {})
    return file


def corners(model):
    return np.concatenate([patch.vertices[patch.indices] for patch in model.drawn])


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        (0, "0 1 2 3 4 5"),
        (1, "01 23 45"),
        (2, "01 12 23 34 45 50"),
        (3, "01 12 23 34 45"),
        (4, "012 345"),
        (5, "012 132 234 354"),
        (6, "120 230 340 450"),
    ],
)
def test_each_primitive_mode(read, mode, expected, indexed):
    file = single(LINE[::-1], [5, 4, 3, 2, 1, 0], mode=mode) if indexed else single(LINE, None, mode=mode)
    assert " ".join("".join(f"{x:.0f}" for x in row) for row in corners(read(file))[..., 0]) == expected


@pytest.mark.parametrize(("dtype", "top"), [("int8", 127), ("uint8", 255), ("int16", 32767), ("uint16", 65535)])
@pytest.mark.parametrize("normalized", [False, True])
def test_integer_accessors(read, dtype, top, normalized):
    file, least = Gltf(extensionsRequired=["KHR_mesh_quantization"]), np.iinfo(dtype).min
    single(file.accessor([(top, 0, 0), (0, least, 0), (0, 0, 1)], dtype, normalized=normalized), None, file=file)
    expected = (1, max(least, -1), 1 / top) if normalized else (top, least, 1)
    assert corners(read(file))[0].diagonal() == near(expected, 1e-9)


def test_interleaved_accessors_whose_view_ends_with_its_last_element(read):
    file = Gltf()
    data = b"".join(struct.pack("<3f3Bx", *point, 255, 0, 55) for point in SQUARE)[:-1]
    view = file.view(b"skip" + data, byteStride=16)
    points = file.add("accessors", bufferView=view, byteOffset=4, componentType=5126.0, count=4.0, type="VEC3")
    colors = file.add(
        "accessors", bufferView=view, byteOffset=16, componentType=5121, count=4, type="VEC3", normalized=True
    )
    (patch,) = read(single(points, file=file, COLOR_0=colors)).patches
    assert patch.vertices == near(np.array(SQUARE))
    assert patch.vertex_colors[3] == near((1, 0, 0.5, 1), 0.005)


@pytest.mark.parametrize("has_view", [True, False])
def test_sparse_accessors(read, has_view):
    file = Gltf()
    indices = {"bufferView": file.view(bytes([9, 1, 2])), "byteOffset": 1, "componentType": 5121}
    sparse = {"count": 2, "indices": indices, "values": {"bufferView": file.view(struct.pack("<6f", 2, 0, 0, 0, 3, 0))}}
    points = file.accessor([(7, 7, 7)] * 3, sparse=sparse)
    if not has_view:
        del file.document["accessors"][points]["bufferView"]
    assert corners(read(single(points, None, file=file))).tolist() == [[[7 * has_view] * 3, [2, 0, 0], [0, 3, 0]]]


@pytest.mark.parametrize(("type", "data"), [("MAT2", "12..34.."), ("MAT3", "123.456.789.")])
def test_the_columns_of_small_matrices_are_padded(tmp_path, type, data):

    file = Gltf()
    file.add("accessors", bufferView=file.view(data.encode() * 2), componentType=5121, count=2, type=type)
    document = Document(ModelFiles(GameFolder(tmp_path), file.save(tmp_path / "a.glb")))
    assert document.floats(Entry({"it": 0}), "it", type).tolist() == [list(data.replace(".", "").encode())] * 2


@pytest.mark.parametrize(
    "uri", ["art/my%20d%C3%A5ta.bin", "art/my dåta.bin", " ./art\\my dåta.bin", "base64", "percent"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_buffers_in_files_and_in_uris(tmp_path, uri, encoding):
    file = single()
    (tmp_path / "art").mkdir()
    (tmp_path / "art" / "my dåta.bin").write_bytes(file.data)
    embedded = {"base64": ";base64," + base64.b64encode(file.data).decode(), "percent": ",%" + file.data.hex("%")}
    uri = f"data:application/gltf-buffer{embedded[uri]}" if uri in embedded else uri
    text = json.dumps({**file.document, "buffers": [{"uri": uri, "byteLength": len(file.data)}]}, ensure_ascii=False)
    (tmp_path / "a.gltf").write_text(text, encoding)
    assert read_model(GameFolder(tmp_path), "a.gltf").patches[0].vertices == near(np.array(SQUARE))


def test_only_the_default_scene_is_read_and_children_may_come_first(read):
    file = Gltf(scenes=[{"nodes": [0]}, {"nodes": [2]}], scene=1)
    file.node(mesh=(mesh := file.mesh()))
    file.node(mesh=mesh, translation=[1, 0, 0], rotation=about_z(90), scale=[4, 2, 1])
    file.node(children=[1], matrix=[1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 10, 0, 0, 1])
    model = read(file)
    assert model.patches[0].vertices == near(np.array([(10, -2, 0), (14, 2, 0), (12, 2, 0), (8, -2, 0)]))
    assert "other scenes" in model.warnings[0]


@pytest.mark.parametrize("scale", [(1, 1, 1), (-2, 1, 1), (1, 3, -1), (-1, -1, 2)])
def test_normals_and_winding_follow_a_stretched_or_mirrored_node(read, scale):
    (patch,) = read(single(np.eye(3), None, NORMAL=[[3**-0.5] * 3] * 3, node={"scale": scale})).patches
    a, b, c = patch.vertices[patch.triangles[0]]
    outward = 1 / np.array(scale) / np.linalg.norm(1 / np.array(scale))
    assert patch.normals[0] == near(outward)
    assert np.cross(b - a, c - a) / np.linalg.norm(np.cross(b - a, c - a)) == near(outward)


@pytest.mark.parametrize(("mesh", "node", "top"), [(None, None, 0.5), ([1, 0.5], None, 3), ([1, 0.5], [0, -1], -0.5)])
def test_default_morph_weights_come_from_the_node_or_else_the_mesh(read, mesh, node, top):
    targets = [{"POSITION": [(0, 2, 0)] * 4}, {"POSITION": [(0, 1, 0)] * 4}]
    assert read(single(targets=targets, weights=mesh, node={"weights": node})).bounds[1, 1] == top


def test_a_skin_at_rest_uses_every_set_of_joints(read):
    file = Gltf()
    joints = [file.node(translation=[0, 2**number, 0]) for number in range(8)]
    sets = {
        "JOINTS_0": [(0, 1, 2, 3)] * 4,
        "JOINTS_1": [(4, 5, 6, 7)] * 4,
        "WEIGHTS_0": [[0.125] * 4] * 4,
        "WEIGHTS_1": [[0.125] * 4] * 4,
    }
    single(file=file, node={"skin": file.add("skins", joints=joints), "scale": [9, 9, 9]}, **sets)
    assert read(file).bounds[:, 1] == near([255 / 8 - 0.5, 255 / 8 + 0.5])


def test_each_map_has_its_own_coordinates_and_transform(read):
    file = Gltf()
    # The extension's own example, which shows the lower left quarter.
    moved = {"offset": [0, 1], "rotation": np.pi / 2, "scale": [0.5, 0.5], "texCoord": 1}
    color = file.texture([[(0, 0, 0)]]) | {"extensions": {"KHR_texture_transform": moved}}
    material = file.material(
        texture=color, unlit=False, emissiveFactor=[1, 1, 1], emissiveTexture=file.texture([[(0, 0, 0)]])
    )
    (patch,) = read(single(file=file, material=material, TEXCOORD_0=[(0.1, 0.2)] * 4, TEXCOORD_1=SQUARE_UVS)).patches
    assert patch.uvs == near(np.array([(0.5, 0), (0.5, 0.5), (0, 0.5), (0, 0)]))
    assert patch.map_uvs["emissive"][0] == near((0.1, 0.8))


def test_clips_without_names_or_with_one_name_can_each_be_played(read):
    file = single()
    for name in (None, "walk", "walk"):
        file.clip(name, (0, "scale", [0, 2], np.ones((2, 3))))
    assert {name: clip.duration for name, clip in read(file).rig.clips.items()} == {
        "animation_1": 2,
        "walk": 2,
        "walk_3": 2,
    }


def test_all_that_is_dropped_is_named_in_one_warning(tmp_path):
    file = Gltf(
        extensionsUsed=["KHR_materials_sheen", "KHR_materials_unlit"], extensionsRequired=["KHR_lights_punctual"]
    )
    material = file.material(texture=file.texture([[(0, 0, 0)]]))
    single(file=file, node={"camera": 0}, material=material, targets=[{"COLOR_0": SQUARE}])
    file.clip("colour", (None, "pointer", [0], [0.0]))
    file.clip("backwards", (0, "scale", [1, 0], np.ones((2, 3))))
    name = file.save(tmp_path / "a.glb")
    with jostle.Game({"objects": [{"model": {"file": name}}] * 2}, folder=tmp_path, engine="rapier") as game:
        (warning,) = game.report()["warnings"]
    for word in (
        "a.glb",
        "sheen",
        "lights",
        "cameras",
        "coordinates are missing",
        "morph targets",
        "but nodes",
        '"backwards"',
    ):
        assert word in warning
    assert "unlit" not in warning


def test_lines_alone_can_be_a_model_and_not_a_shape(tmp_path):
    name = single(LINE, None, mode=3).save(tmp_path / "a.glb")
    (tmp_path / "main.toml").write_text(f'[[objects]]\nmodel = {{ file = "{name}" }}')
    assert call_jostle("check", tmp_path).returncode == 0
    with pytest.raises(JostleError, match=r"no triangles.*`model`"):
        jostle.Game({"objects": [{"shape": {"type": "mesh", "file": name}}]}, folder=tmp_path)


def changed(path, value):
    file = arm()
    *owners, last = (int(part) if part.isdigit() else part for part in path.split("."))
    table = file.document
    for owner in owners:
        table = table[owner]
    table[last] = value
    return file


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("asset.version", "1.0", "is glTF '1.0'"),
        ("asset.minVersion", "2.1", "is glTF '2.1'"),
        ("extensionsRequired", ["KHR_texture_basisu"], "requires the extension 'KHR_texture_basisu'"),
        ("nodes.0.children", [2], "do not form a tree"),
        ("nodes.3.children", [0], "do not form a tree"),
        ("nodes.3.mesh", 4, r"nodes\[3\].mesh names number 4, and there are only 1"),
        ("nodes.3.mesh", -1, r"nodes\[3\].mesh must be a whole number"),
        ("nodes.1.translation", [1, "2", 3], r"nodes\[1\].translation must be 3 finite numbers"),
        ("nodes.1.scale", [1e12] * 3, "too far away"),
        ("nodes", [{}] * 65_537, "more than 65,536 nodes"),
        ("skins.0.joints", [2], "not among the skin's 1"),
        ("skins.0.joints", [0, 1, 2], "a finite matrix for each joint"),
        ("accessors.0.count", 7, "index that is not among the 7"),
        ("accessors.0.byteOffset", 4, r"do not fit in bufferViews\[0\]"),
        ("accessors.0", {"componentType": 5126, "count": 10**11, "type": "VEC3"}, "72,000,000 numbers"),
        ("accessors.0.type", "VEC2", "must be one of VEC3"),
        ("accessors.1.count", 2, "JOINTS_0 has 2 elements for 8 vertices"),
        ("accessors.3.count", 10**9, "1,000,000 triangles"),
        ("bufferViews.0.byteStride", 4, "less than the 12 bytes"),
        ("bufferViews.0.byteLength", 10**6, "its buffer has only"),
        ("meshes.0.primitives.0.mode", 7, "mode must be one of"),
        ("meshes.0.primitives.0.targets", [{}] * 150_000, "72,000,000 numbers"),
        ("images", [{"uri": "file:///skin.png"}], "outside the game's folder"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_file_is_refused_with_the_place(read, path, value, message):
    with pytest.raises(JostleError, match=message):
        read(changed(path, value))


def test_any_change_to_the_json_reads_or_gets_a_message(read):
    whole, dice, refused = arm(), random.Random(5), 0
    maps = {"normalTexture": whole.texture([[(0, 0, 0)]], wrapS=33071), "emissiveFactor": [1, 1, 1], "unlit": False}
    single(
        file=whole, material=whole.material(**maps), TEXCOORD_0=SQUARE_UVS, targets=[{"POSITION": SQUARE}], weights=[1]
    )
    whole.clip("morph", (4, "weights", [0, 1], [0.0] * 6, "CUBICSPLINE"))

    def places(table):
        for key in table if isinstance(table, dict) else range(len(table)) if isinstance(table, list) else ():
            yield table, key
            yield from places(table[key])

    for _ in range(300):
        file = copy.deepcopy(whole)
        table, key = dice.choice(list(places(file.document)))
        table[key] = dice.choice([None, 0, 1, 2, 5, -1, 0.5, 1e14, float("nan"), True, "", "\ud800", [], [[]], {}, [0]])
        try:
            assert np.isfinite(read(file).bounds).all()
        except JostleError as error:
            refused += ".glb" in str(error)
    assert 100 < refused < 280


@pytest.fixture
def shading(tmp_path):
    Image.fromarray(np.array([[(200, 0, 0), (0, 100, 0)]], np.uint8)).save(tmp_path / "my paint.png")
    Image.fromarray(np.array([[255, 51]], np.uint8)).save(tmp_path / "grey.png")
    (tmp_path / "a.obj").write_text("mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0.25 0.5\nusemtl a\nf 1/1 2/1 3/1")

    def read(text):
        (tmp_path / "a.mtl").write_text(f"newmtl a\n{text}")
        model = read_model(GameFolder(tmp_path), "a.obj")
        return model.patches[0], model.patches[0].shading, " ".join(model.warnings)

    return read


@pytest.mark.parametrize(
    ("text", "opacity"), [("d 0.25", 0.25), ("Tr 0.25", 0.75), ("Tr 1", 1), ("d 0.5\nTr 0", 0.5), ("d 0", 0)]
)
def test_an_mtls_opacity(shading, text, opacity):
    assert shading(f"Kd 1 1 1\n{text}")[1].color[3] == opacity


def test_an_mtls_map_options(shading):
    patch, found, warnings = shading(
        "map_Kd -s 3 2 1 -o -1e-1 .5 -clamp on -blendu off -blendv off -mm 0.2 0.5 my paint.png"
    )
    assert patch.uvs[0] == near((0.65, 1.5))
    assert found.maps["color"].sampler == (33071, 33071, 9728, None)
    assert (found.maps["color"].image.getpixel((0, 0)), warnings) == ((151, 51, 51, 255), "")


@pytest.mark.parametrize(
    ("map", "alphas"), [("grey.png", [255, 51]), ("-imfchan g my paint.png", [0, 100]), ("my paint.png", [255, 255])]
)
def test_an_mtls_alpha_map(shading, map, alphas):
    image = shading(f"map_Kd my paint.png\nmap_d {map}")[1].maps["color"].image
    assert np.asarray(image).tolist() == [[[200, 0, 0, alphas[0]], [0, 100, 0, alphas[1]]]]


def test_what_blender_writes_gets_no_warning(shading):
    text = "Ns 250\nKa 1 1 1\nKd .8 .8 .8\nKs .5 .5 .5\nKe 1 0.5 0\nNi 1.45\nd 1\nillum 2\nPc 0.0\nmap_Bump -bm 0.5 my paint.png"
    _, found, warnings = shading(text)
    assert (found.emissive, found.roughness, found.maps["normal"].strength, warnings) == ((1, 0.5, 0), 0.5, 0.5, "")


def test_what_an_mtl_cannot_show_is_named(shading):
    warnings = shading(
        "map_Ks a.png\nbump grey.png\nTf .5 .5 .5\nmap_Kd -t 1 1 1 grey.png\nmap_Ke ../a.png\nKd spectral a.rfl"
    )[2]
    for word in ("map_Ks", "heights", "Tf", "map_Kd -t", "outside the game's folder", "line 7"):
        assert word in warnings


def test_no_format_imports_trimesh_or_scipy(tmp_path):

    arm().save(tmp_path / "a.glb")
    (tmp_path / "a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3")
    (tmp_path / "a.stl").write_text("solid\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendsolid")
    objects = [
        {"model": {"file": f"a.{kind}"}, "shape": {"type": "mesh", "file": f"a.{kind}"}}
        for kind in ("glb", "obj", "stl")
    ]
    code = f"import jostle, sys; jostle.Game({{'objects': {objects}}}).step(); print({{'trimesh', 'scipy'}} & set(sys.modules))"
    assert (
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True).stdout == "set()\n"
    )
