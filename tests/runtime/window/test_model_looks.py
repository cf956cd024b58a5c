"""How models are drawn. Each picture holds many cases, as squares of a metre."""

import numpy as np
import tomlkit
from PIL import Image

import jostle
from gltfs import SQUARE, SQUARE_INDICES, SQUARE_UVS, Gltf, about_z, arm
from jostle.runtime.reload.reloader import Reloader
from jostle.runtime.window.capture import OffscreenRenderer
from jostle.runtime.window.grabbing import pick
from screens import coloured, pixels, require_opengl
from support import block, near

RED, GREEN, BLUE, WHITE, BLACK = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255), (0, 0, 0)
PIXEL = 0.06
FACING = [(0, 0, 1)] * 4
SPOTS = [(x * 1.25, y * 1.25) for y in (2, 1, 0, -1, -2) for x in range(-4, 5)]


def green(frame):
    return coloured(frame, (0, 1, 0), 120)


def test_materials_samplers_and_sides(studio, tmp_path):
    file, expected = Gltf(), {}

    def case(name, seen, u=0.25, node=None, mesh=None, **material):
        x, y = SPOTS[len(expected)]
        keys = {"TEXCOORD_0": [(u, 0.5)] * 4, "material": file.material(**material), **(mesh or {})}
        file.node(mesh=file.mesh(**keys), translation=[x, y, 0], **node or {})
        expected[name] = seen

    def strip(**sampler):
        return file.texture([[RED, GREEN]], **sampler)

    def clear(alpha):
        return file.texture([[(*GREEN, alpha)]])

    case("linear colour", (255, 128, 0), color=(1, 0.216, 0, 1))
    case("repeat", RED, 1.25, texture=strip())
    case("clamp", GREEN, 1.25, texture=strip(wrapS=33071))
    case("mirror", RED, 1.75, texture=strip(wrapS=33648))
    case("clamp down", GREEN, mesh={"TEXCOORD_0": [(0, 1.25)] * 4}, texture=file.texture([[RED], [GREEN]], wrapT=33071))
    case("nearest", GREEN, 0.55, texture=strip(magFilter=9728))
    case("linear", (102, 153, 0), 0.55, texture=strip(magFilter=9729))
    case("transform", GREEN, texture=strip() | {"extensions": {"KHR_texture_transform": {"offset": [0.5, 0]}}})
    case("second set", GREEN, mesh={"TEXCOORD_1": [(0.75, 0)] * 4}, texture=strip() | {"texCoord": 1})
    case("opaque", GREEN, texture=clear(0), color=(1, 1, 1, 0), mesh={"COLOR_0": [(1, 1, 1, 0)] * 4})
    case("blend", (0, 102, 153), texture=clear(102), alphaMode="BLEND")
    case("blend by factor", (64, 64, 255), color=(1, 1, 1, 0.25), alphaMode="BLEND")
    case("blend by vertex", (64, 0, 191), mesh={"COLOR_0": [(1, 0, 0, 0.25)] * 4}, alphaMode="BLEND")
    case("kept", GREEN, texture=clear(140), alphaMode="MASK")
    case("cut", BLUE, texture=clear(115), alphaMode="MASK")
    case("cut by factor", BLUE, texture=clear(255), color=(1, 1, 1, 0.7), alphaMode="MASK", alphaCutoff=0.75)
    case("back", BLUE, node={"rotation": [0, 1, 0, 0]})
    case("both sides", WHITE, node={"rotation": [0, 1, 0, 0]}, doubleSided=True)
    case("mirrored", WHITE, node={"scale": [-1, 1, 1]})
    case("fan", WHITE, mesh={"mode": 6, "indices": None})
    dark = {"color": (0, 0, 0, 1), "unlit": False, "pbr": {"roughnessFactor": 1}}
    case("emissive", (255, 128, 0), emissiveFactor=[1, 0.216, 0], **dark)
    glow = {"emissiveFactor": [1, 1, 1], "emissiveTexture": strip() | {"texCoord": 1}}
    case("emissive map", GREEN, mesh={"TEXCOORD_1": [(0.75, 0)] * 4}, **glow, **dark)
    glossy = {"KHR_materials_pbrSpecularGlossiness": {"diffuseTexture": strip()}, "KHR_materials_unlit": {}}
    case("specular-glossiness", GREEN, 0.75, extensions=glossy)
    Image.fromarray(np.array([[RED, GREEN]], np.uint8)).save(tmp_path / "a.png")
    (tmp_path / "a.mtl").write_text("newmtl a\nmap_Kd -s 3 1 1 a.png")
    points = "".join(f"v {x} {y} {z}\n" for x, y, z in SQUARE)
    (tmp_path / "a.obj").write_text(f"mtllib a.mtl\nusemtl a\n{points}vt 0.25 0.5\nf 1/1 2/1 3/1 4/1")
    obj = {"position": [*SPOTS[len(expected)], 0], "model": {"file": "a.obj"}, "material": {"glow": 1}}
    expected["an MTL's scale"] = GREEN
    shot = studio({"shape": {"type": "mesh", "file": file.save(tmp_path / "a.glb")}}, obj, background="#0000ff")
    frame = shot.frame()
    for (name, color), spot in zip(expected.items(), SPOTS, strict=False):
        assert shot.at(frame, *spot) == near(color, 4), name
    assert shot.game.report()["warnings"] == []


def test_normals_and_maps_light_a_surface_as_its_geometry_would(studio, tmp_path):
    file, spots = Gltf(), iter(SPOTS)

    def case(points=SQUARE, normals=FACING, uvs=SQUARE_UVS, roughness=1, **keys):
        material = file.material((0.5, 0.5, 0.5, 1), unlit=False, **{"pbr": {"roughnessFactor": roughness}, **keys})
        mesh = file.mesh(points, TEXCOORD_0=uvs, material=material, **({"NORMAL": normals} if normals else {}))
        file.node(mesh=mesh, translation=[*(spot := next(spots)), 0])
        return spot

    plain, right, up = case(), case(normals=[(0.6, 0, 0.8)] * 4), case(normals=[(0, 0.6, 0.8)] * 4)
    slope = case([(x, y, -0.75 * x) for x, y, _ in SQUARE], None)
    mapped_right, mapped_up = (case(normalTexture=file.texture([[rgb]])) for rgb in ((204, 128, 230), (128, 204, 230)))
    mirrored = case(uvs=[(-u, v) for u, v in SQUARE_UVS], normalTexture=file.texture([[(51, 128, 230)]]))
    weightless = case(normalTexture=file.texture([[(204, 128, 230)]]) | {"scale": 0})
    occluded = case(occlusionTexture=file.texture([[BLACK]]))
    half_way = [(0.42, 0.1, 0.9)] * 4
    smooth, rough = case(normals=half_way, roughness=0.4), case(normals=half_way)
    smoothed = case(normals=half_way, pbr={"metallicRoughnessTexture": file.texture([[(0, 102, 0)]])})
    shot = studio({"model": {"file": file.save(tmp_path / "a.glb")}}, {"rotation": [-10, 50, 0], "light": {}})
    frame = shot.frame()

    def seen(spot):
        return shot.at(frame, *spot)[1]

    assert min(abs(seen(plain) - seen(right)), abs(seen(right) - seen(up))) > 3
    for one, other in (
        (slope, right),
        (mapped_right, right),
        (mapped_up, up),
        (mirrored, right),
        (weightless, plain),
        (smoothed, smooth),
    ):
        assert seen(one) == near(seen(other), 1), one
    assert seen(occluded) < seen(plain) - 20
    assert seen(smooth) > seen(rough) + 20


def test_a_model_replaces_the_look_takes_the_material_and_never_collides(studio, tmp_path):
    file, wire = Gltf(), Gltf()
    file.node(mesh=file.mesh(material=file.material()), translation=[0.5, 0, 0])
    wire.node(
        mesh=wire.mesh([(-2, 0.025, 0), (2, 0.025, 0)], None, mode=1, material=wire.material((1, 1, 0, 1), unlit=False))
    )
    model = {"file": file.save(tmp_path / "a.glb")}
    placed = {**model, "offset": [1, 0, 0], "rotation": [0, 0, 90], "scale": [2, 1, 1]}
    shot = studio(
        {
            "id": "hero",
            "position": [-4, 0, 0],
            "scale": [2, 1, 1],
            "character": {},
            "model": placed,
            "material": {"color": "#00ff00"},
        },
        block("crate", (3, 2, 0), (3, 3, 3), model=model, material={"color": "#ff0000", "opacity": 0.5}),
        {"id": "wire", "position": [0, -3, 0], "model": {"file": wire.save(tmp_path / "b.glb")}},
        {"id": "sign", "position": [3, -2, 0], "model": model},
    )
    frame = shot.frame()
    assert shot.extent(green(frame)) == near([-3, 0, -1, 2], PIXEL)
    assert shot.extent(coloured(frame, (0.5, 0, 0), 4)) == near([3, 1.5, 4, 2.5], PIXEL)
    assert shot.extent(
        coloured(frame, (1, 1, 0), 130) & (frame[..., 2] < 9) & (frame[..., :2].min(axis=2) > 9)
    ) == near([-2, -3, 2, -2.95], PIXEL)
    assert not shot.at(frame, -4, 0).any() and not shot.at(frame, 2, 1).any()
    ray = (3.5, -2, 9), (0, 0, -1)
    assert not shot.game.simulation.physics.queries.cast_ray(ray[0], (0, 0, -20))
    assert pick(shot.game.simulation, ray)[0].id == "sign"


def test_skins_morphs_and_nodes_move_in_the_picture_and_between_steps(studio, tmp_path):
    arm().save(tmp_path / "arm.glb")
    file = Gltf()
    targets = [{"POSITION": [(0, 0, 0)] * 4}] * 5 + [{"POSITION": [(0, 0, 0)] * 2 + [(0, 2, 0)] * 2}]
    grown = file.node(mesh=file.mesh(targets=targets, material=file.material((1, 0, 0, 1))), translation=[2, 0, 0])
    hidden = file.node(mesh=file.mesh(material=file.material((0, 0, 1, 1))), scale=[0, 0, 0], translation=[4, 0, 0])
    joints = [file.node() for _ in range(8)]
    sets = {f"JOINTS_{n}": [range(4 * n, 4 * n + 4)] * 4 for n in (0, 1)} | {
        f"WEIGHTS_{n}": [[0.125] * 4] * 4 for n in (0, 1)
    }
    file.node(mesh=file.mesh(material=file.material(), **sets), skin=file.add("skins", joints=joints))
    file.clip(
        "all",
        (grown, "weights", [0, 1], [0.0] * 11 + [1]),
        (hidden, "scale", [0, 1], [(0, 0, 0), (-2, 1, 1)]),
        (joints[7], "translation", [0, 1], [(0, 0, 0), (0, -16, 0)]),
    )
    shot = studio(
        {
            "id": "arm",
            "position": [-5, -2, 0],
            "model": {"file": "arm.glb", "animation": "bend", "loop": False, "scale": 2},
        },
        {"model": {"file": file.save(tmp_path / "a.glb"), "animation": "all", "loop": False}},
    )
    assert shot.extent(green(shot.frame())) == near([-5, -2.4, -1, -1.6], PIXEL)
    frame = shot.step(60)
    assert shot.extent(green(frame)) == near([-5, -2.4, -2.6, 0], PIXEL)
    assert shot.extent(coloured(frame, (1, 0, 0))) == near([1.5, -0.5, 2.5, 2.5], PIXEL)
    assert shot.extent(coloured(frame, (0, 0, 1))) == near([3, -0.5, 5, 0.5], PIXEL)
    assert shot.extent(coloured(frame, (1, 1, 1))) == near([-0.5, -2.5, 0.5, -1.5], PIXEL)

    viewer, renderer = shot.offscreen._viewer, shot.offscreen._renderer
    shot.game.object("arm").play_animation("lift", speed=30)
    viewer.scene.interpolator.save_previous()
    shot.game.step()
    for fraction in (0.25, 0.75):
        frame = pixels(renderer.capture(viewer.frame((240, 160), fraction), (240, 160)))
        assert shot.extent(green(frame))[1] == near(-2.4 + 2 * fraction, PIXEL)

    shot.game.object("arm").destroy()
    shot.game.step()
    shot.game.spawn(jostle.components.Model(file="arm.glb", offset=(0, 3, 0)))
    assert shot.extent(green(shot.frame())) == near([0, 2.8, 2, 3.2], PIXEL)


def test_shadows_follow_the_skin_and_the_cutout(studio, tmp_path):
    arm().save(tmp_path / "arm.glb")
    file = Gltf()
    for y, mode in ((2, "MASK"), (-2, "BLEND")):
        material = file.material(texture=file.texture([[(*GREEN, 0), (*GREEN, 255)]]), alphaMode=mode)
        file.node(mesh=file.mesh(TEXCOORD_0=SQUARE_UVS, material=material), translation=[0, y, 0], scale=[2, 1, 1])
    # The light slants at 45 degrees towards +X, so what is 5 m from the wall shades it 5 m along.
    shot = studio(
        block("wall", (0, 0, -0.5), (14, 10, 1), material={"color": "#808080"}),
        {"rotation": [0, -45, 0], "light": {}},
        {"position": [-5, 0, 5], "model": {"file": "arm.glb", "animation": "bend", "loop": False}},
        {"position": [-2, 0, 5], "model": {"file": file.save(tmp_path / "a.glb")}},
    )
    frame = shot.step(60)
    shaded = [(0.5, 0), (1, 0.7), (3.5, 2), (3.5, -2)]
    lit = [(1.7, 0), (0.4, 0.7), (2.5, 2), (2.5, -2)]
    assert max(shot.at(frame, *spot)[0] for spot in shaded) < min(shot.at(frame, *spot)[0] for spot in lit) - 20


def test_saving_a_model_or_its_texture_reloads_it_and_a_broken_save_loses_nothing(tmp_path):
    require_opengl()

    def save(height):
        file = Gltf()
        texture = {"index": file.add("textures", source=file.add("images", uri="skin.png"))}
        node = file.node(
            "top",
            mesh=file.mesh(SQUARE, SQUARE_INDICES, TEXCOORD_0=SQUARE_UVS, material=file.material(texture=texture)),
        )
        file.clip(
            "rise", (node, "translation", [0, 1], [(0, 0, 0), (0, height, 0)]), (node, "rotation", [0], [about_z(0)])
        )
        file.save(tmp_path / "a.glb")

    save(0.2)
    Image.new("RGB", (2, 2), RED).save(tmp_path / "skin.png")
    thing = {
        "id": "it",
        "model": {"file": "a.glb", "animation": "rise"},
        "children": [{"id": "hat", "attachment": {"node": "top"}}],
    }
    (tmp_path / "main.toml").write_text(tomlkit.dumps({"objects": [thing, {"position": [0, 0, 2], "camera": {}}]}))
    with jostle.Game.load(tmp_path) as game, OffscreenRenderer(game, (), (32, 32)) as offscreen:
        reloader = Reloader(game)
        game.step(29)
        assert pixels(offscreen.image())[16, 16] == near(RED, 3)
        Image.new("RGB", (3, 3), GREEN).save(tmp_path / "skin.png")
        reloader.reload("skin.png")
        assert pixels(offscreen.image())[16, 16] == near(GREEN, 3)
        save(0.4)
        reloader.reload("a.glb")
        game.step()
        assert game.object("hat").position.y == near(0.2)
        (tmp_path / "a.glb").write_bytes(b"glTF")
        reloader.reload("a.glb")
        game.object("it").set("model", "speed", 0.5)
        game.step(30)
        assert "cut short" in reloader.problem
        assert game.object("hat").position.y == near(0.3)
        assert pixels(offscreen.image())[12, 16] == near(GREEN, 3)
        reloader.close()
