"""Nothing catches on flush tiles or between triangles; meshes and compounds as the engines hold them."""

import math

import pytest

from support import ENGINES, NO_GRAVITY, G, ball, block, cube, events, floor, near, needs_3d

SLICK = {"friction": 0}
PYRAMID = [[x, -0.5, z] for x in (-1, 1) for z in (-1, 1)] + [[0, 1, 0]]
OFFSETS = [0, 0.013, 0.31, 0.5]


def write_grid(path, material=lambda x: "ground", columns=24, rows=12, cell=1):
    """A flat mesh at y = 0 that starts at x = -2."""
    lines = ["mtllib grid.mtl"]
    lines += [f"v {x * cell - 2} 0 {(z - rows / 2) * cell}" for x in range(columns + 1) for z in range(rows + 1)]
    for x in range(columns):
        lines.append(f"usemtl {material(x)}")
        for z in range(rows):
            corner = x * (rows + 1) + z + 1
            lines += [
                f"f {corner} {corner + 1} {corner + rows + 1}",
                f"f {corner + 1} {corner + rows + 2} {corner + rows + 1}",
            ]
    (path / "grid.obj").write_text("\n".join(lines))
    (path / "grid.mtl").write_text(
        "".join(f"newmtl {name}\nKd 1 1 1\n" for name in sorted({*map(material, range(columns))}))
    )


def grid(**surfaces):
    return {"id": "ground", "shape": {"type": "mesh", "file": "grid.obj", "surfaces": surfaces}}


def check_glide(play, ground, slider, offset, heading=0):
    velocity = [5 * math.cos(math.radians(heading)), 0, 5 * math.sin(math.radians(heading))]
    start = (offset, 0.5, offset if heading else 0)
    game = play(*ground, slider("it", start, collider=SLICK, body={"velocity": velocity}))
    body, hop = game.object("it"), 0
    for _ in range(210):
        game.step()
        hop = max(hop, body.velocity[1])
    assert hop < 0.1
    assert body.velocity == near(velocity, 0.1)
    assert body.position[1] == near(0.5, 0.01)
    return game


@pytest.mark.parametrize("slider", [ball, cube])
@pytest.mark.parametrize("offset", OFFSETS)
def test_flush_tiles_are_smooth(play, slider, offset):
    tiles = [block(f"tile{x}", (x, -0.5, 0), (1, 1, 4), collider={"friction": x / 20}) for x in range(20)]
    game = check_glide(play, tiles, slider, offset)
    assert events(game, "tile7") == ["enter", "exit"]


@needs_3d
@pytest.mark.parametrize("slider", [ball, cube])
@pytest.mark.parametrize(("offset", "heading"), [(0, 10), (0.31, -15), (0.5, 1)])
def test_a_field_of_tiles_is_smooth_at_any_heading(play, slider, offset, heading):
    tiles = [block(f"tile{x},{z}", (x, -0.1, z), (1, 0.2, 1)) for x in range(20) for z in range(-5, 6)]
    check_glide(play, tiles, slider, offset, heading)


@needs_3d
@pytest.mark.parametrize("slider", [ball, cube])
@pytest.mark.parametrize(("offset", "heading"), [(0, 0), (0.013, 0), (0, 10), (0.31, -15), (0.5, 1)])
@pytest.mark.parametrize("striped", [False, True])
def test_a_flat_mesh_is_smooth(play, tmp_path, slider, offset, heading, striped):
    write_grid(tmp_path, lambda x: "dark" if striped and x % 3 else "light")
    game = check_glide(play, [grid(light={"friction": 0.5})], slider, offset, heading)
    assert events(game, "it") == ["enter"]


@needs_3d
@pytest.mark.parametrize(
    "shape", [{"type": "cylinder"}, {"type": "hull", "vertices": PYRAMID}], ids=["cylinder", "hull"]
)
def test_other_shapes_glide_and_rest_on_a_mesh(play, tmp_path, shape):
    write_grid(tmp_path)
    check_glide(play, [grid()], lambda *at, **keys: cube(*at, shape=shape, **keys), 0.31, 7)
    game = play(grid(), cube(position=(3.2, 0.6, 0.4), shape=shape))
    game.step(240)
    assert game.object("cube").position == near((3.2, 0.5, 0.4), 0.03)
    assert not game.object("cube").is_awake


@needs_3d
def test_the_sloping_side_of_a_hull_catches_on_no_triangle(play, tmp_path):
    write_grid(tmp_path)
    shape = {"type": "hull", "vertices": PYRAMID}
    check_glide(play, [grid()], lambda *at, **keys: cube(*at, shape=shape, **keys), 0.7, 12)


@pytest.mark.parametrize("slider", [ball, cube])
@pytest.mark.parametrize("order", [1, -1])
def test_a_box_and_a_compound_that_lie_flush_are_smooth(play, slider, order):
    parts = [block(f"part{x}", (x, 0, 0), (10, 1, 4)) for x in (-5, 5)]
    deck = {"id": "deck", "position": [13, -0.5, 0], "collider": {"compound": True}, "children": parts}
    check_glide(play, [block("box", (0, -0.5, 0), (6, 1, 4)), deck][::order], slider, 0.013)


def test_a_real_step_still_stops_a_cube(play):
    tiles = [block(f"tile{x}", (x, -0.5 + 0.05 * (x > 3), 0), (1, 1, 4)) for x in range(8)]
    game = play(*tiles, cube(collider=SLICK, body={"velocity": [1, 0, 0], "lock_rotation": True}))
    game.step(240)
    assert game.object("cube").position[0] == near(3, 0.03)


@needs_3d
def test_each_surface_of_a_mesh_has_its_own_feel(play, tmp_path):
    write_grid(tmp_path, lambda x: "ice" if x < 8 else "rubber" if x < 16 else "plain")
    ground = grid(ice={"friction": 0}, rubber={"friction": 0.8, "restitution": 0.8}) | {"collider": {"friction": 0.05}}
    sliders = [
        cube(name, (x, 0.5, 0), body={"velocity": [3, 0, 0]}) for name, x in (("ice", 0), ("rubber", 8), ("plain", 16))
    ]
    game = play(ground, *sliders, ball("bouncing", (10, 1.5, 3)), ball("dead", (2, 1.5, 3)))
    game.step(30)
    for name, friction in (("ice", 0), ("rubber", 0.4), ("plain", 0.1)):
        assert 3 - game.object(name).velocity[0] == pytest.approx(friction * G / 2, rel=0.05, abs=0.02)
    game.step(19)
    assert game.object("bouncing").position[1] == near(0.5 + 0.64, 0.07)
    assert game.object("dead").position[1] == near(0.5, 0.02)


@needs_3d
@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("speed", [2, 200])
def test_a_mesh_is_solid_from_both_sides(play, tmp_path, side, speed):
    write_grid(tmp_path)
    shot = ball(position=(3.3, side * 2, 0.4), radius=0.1, body={"velocity": [0, -side * speed, 0]})
    game = play(grid(), shot, physics={"gravity": [0, -side * G, 0]})
    game.step(90)
    assert game.object("ball").position[1] == near(side * 0.1, 0.01)


@needs_3d
def test_a_large_mesh_is_solid_to_its_far_end(play, tmp_path):
    write_grid(tmp_path, columns=300, rows=80, cell=0.5)
    game = play(grid(), ball(position=(147, 1, 19)))
    game.step(60)
    assert game.object("ball").position[1] == near(0.5, 0.01)


@pytest.mark.parametrize("body", [{}, {"lock_2d": True}], ids=["free", "locked"])
def test_the_last_of_hundreds_of_parts_still_collides(play, body):
    parts = [block(f"part{n}", (n % 20 * 0.2 - 1.9, n // 20 * 0.2, 0), (0.2, 0.2, 2)) for n in range(200)]
    leg = {"shape": {"type": "cylinder", "radius": 0.3, "half_height": 1}, "rotation": [90, 0, 0]}
    legs = [{"id": f"leg{x}", "position": [x, -0.7, 0], **leg} for x in (-1.5, 1.5)]
    whole = cube("whole", (0, 1.3, 0), body=body, collider={"compound": True}, children=parts + legs)
    game = play(floor(), whole)
    game.step(120)
    assert game.object("whole").position == near((0, 1, 0), 0.02)
    assert events(game) == ["enter"]


def test_a_ball_that_rolls_along_a_compound_touches_it_once(play):
    parts = [block(f"part{x}", (x, 0, 0), (1, 1, 4)) for x in range(12)]
    ground = block("ground", (0, -0.5, 0), collider={"compound": True}, children=parts)
    game = play(ground, ball(collider=SLICK, body={"velocity": [4, 0, 0]}))
    game.step(120)
    assert game.object("ball").velocity == near((4, 0, 0), 0.08)
    assert events(game) == ["enter"]


@pytest.mark.parametrize("speed", [0.3, 3])
def test_a_rough_cube_is_pushed_across_tiles_without_sticking(play, speed):
    tiles = [block(f"tile{x}", (x, -0.5, 0), (1, 1, 4)) for x in range(-1, 16)]
    pusher = block("pusher", (-1.1, 0.5, 0), (1, 0.5, 1), body={"motion": "kinematic", "velocity": [speed, 0, 0]})
    game = play(*tiles, pusher, cube())
    game.step(60)
    for _ in range(200):
        game.step()
        assert game.object("cube").velocity == near((speed, 0, 0), 0.1)


def test_a_parcel_passes_from_belt_to_belt(play):
    belts = [block(f"belt{x}", (x, -0.1, 0), (2, 0.2, 2), conveyor={"velocity": [2, 0, 0]}) for x in range(0, 12, 2)]
    game = play(*belts, cube(body={"velocity": [2, 0, 0]}))
    for _ in range(240):
        game.step()
        along, hop, _ = game.object("cube").velocity
        assert along == pytest.approx(2, rel=0.02)
        assert abs(hop) < 0.1
    assert game.object("cube").position == near((8, 0.5, 0), 0.05)


@needs_3d
def test_a_mesh_can_arrive_in_a_running_game(play, tmp_path):
    write_grid(tmp_path)
    hinge = {"id": "hinge", "position": [0, 6, 0], "joint": {"type": "point", "a": "hung"}}
    prefabs = {"ground": {"shape": grid()["shape"]}}
    game = play(cube(position=(5, 2, 0)), cube("hung", (0, 4, 0)), hinge, prefabs=prefabs)
    game.step(5)
    game.spawn_prefab("ground")
    game.step(90)
    assert game.object("cube").position == near((5, 0.5, 0), 0.03)
    assert game.object("hung").position == near((0, 4, 0), 0.01)


@needs_3d
def test_a_cart_on_hinged_balls_keeps_its_speed_on_a_mesh(play, engine, tmp_path):
    write_grid(tmp_path)
    rolling = {"velocity": [4, 0, 0], "angular_velocity": [0, 0, -4 / 0.3], "angular_damping": 0}
    cart = [cube("cart", (0, 0.5, 0), (2, 0.2, 0.6), body={"velocity": [4, 0, 0]})]
    for place in ((x, 0.3, z) for x in (-1, 1) for z in (-0.7, 0.7)):
        hinge = {"type": "hinge", "axis": [0, 0, 1], "a": f"wheel{len(cart)}", "b": "cart"}
        cart += [ball(hinge["a"], place, 0.3, body=rolling), {"position": list(place), "joint": hinge}]
    game = play(grid(), *cart)
    game.step(60)
    assert game.object("cart").velocity.x == pytest.approx(4, rel=0.04)
    named = [text.startswith('"wheel') and 'on "ground"' in text for text in game.journal.warnings]
    assert named == [True] * (engine == "bullet")


def prism(corners, radius, half_height):
    turns = [math.tau * n / corners for n in range(corners)]
    ends = (-half_height, half_height)
    return {"type": "hull", "vertices": [[radius * math.cos(a), y, radius * math.sin(a)] for a in turns for y in ends]}


@pytest.mark.parametrize("engine", [name for name in ENGINES if name == "rapier"])
@pytest.mark.parametrize("corners", [6, 16])
def test_things_rest_anywhere_on_a_face_with_many_corners(play, corners):
    places = [(2 * math.cos(turn), 0.25, 2 * math.sin(turn)) for turn in range(6)]
    boxes = [cube(f"box{n}", place, (0.5,) * 3) for n, place in enumerate(places)]
    pile = [cube(f"nut{n}", (0.05 * n, 0.303 + 0.603 * n, 0), shape=prism(corners, 0.5, 0.3)) for n in range(2)]
    game = play({"id": "table", "position": [0, -0.5, 0], "shape": prism(corners, 3, 0.5)}, *boxes, *pile)
    game.step(150)
    for table in (*boxes, *pile):
        assert game.object(table["id"]).position == near(table["position"], 0.015)
        assert not game.object(table["id"]).is_awake


def ledge(path, walled):
    """A top that ends at x = 0, with a corner of its triangles at z = 0, and perhaps a wall of another surface."""
    corners = [f"v {x} {y} {z}" for x, y in ((-2, 0), (0, 0), (0, -2)) for z in (-2, 0, 2)]
    top = ["usemtl top", "f 1 2 5", "f 1 5 4", "f 2 3 5", "f 3 6 5"]
    wall = ["usemtl wall", "f 4 5 7", "f 5 8 7", "f 5 6 9", "f 5 9 8"]
    (path / "grid.obj").write_text("\n".join(["mtllib grid.mtl", *corners, *top, *wall * walled]))
    (path / "grid.mtl").write_text("newmtl top\nKd 1 1 1\nnewmtl wall\nKd 1 1 1\n")
    return grid(top={"friction": 0.1})


def beside_the_edge(degrees, z, **keys):
    """A ball of radius 0.2 that touches the edge this far from its lowest point."""
    angle = math.radians(degrees)
    return ball(position=(0.2 * math.sin(angle), 0.2 * math.cos(angle), z), radius=0.2, **keys)


@needs_3d
@pytest.mark.parametrize("walled", [False, True], ids=["rim", "surfaces"])
@pytest.mark.parametrize("z", [0, 0.04, 1], ids=["corner", "near", "far"])
@pytest.mark.parametrize("body", [{}, {"lock_rotation": True}, {"lock_2d": True}], ids=["free", "fixed", "locked"])
@pytest.mark.parametrize("shape", [{"type": "sphere"}, {"type": "capsule", "half_height": 0.01}], ids=["ball", "pill"])
def test_a_ball_slips_off_the_edge_of_a_mesh(play, tmp_path, walled, z, body, shape):
    slipping = beside_the_edge(30, z, body=body, collider=SLICK, shape=shape | {"radius": 0.2})
    slipping["position"][1] += shape.get("half_height", 0)
    game = play(ledge(tmp_path, walled), slipping)
    game.step(40)
    # It leaves the edge where the cosine has fallen to two thirds.
    cosine = 2 / 3 * math.cos(math.radians(30))
    assert game.object("ball").velocity[0] == pytest.approx(math.sqrt(G * 0.2 * cosine) * cosine, rel=0.12)
    assert game.object("ball").position[1] < -0.5


@needs_3d
@pytest.mark.parametrize("z", [0, 0.04])
def test_friction_acts_on_the_edge_of_a_mesh(play, tmp_path, z):
    rough, ground = {"friction": 10}, ledge(tmp_path, walled=True)
    game = play(ground, beside_the_edge(20, z, collider=rough, body={"lock_rotation": True}))
    game.step(120)
    assert game.object("ball").position == near(beside_the_edge(20, z)["position"], 0.005)
    assert not game.object("ball").is_awake
    game = play(ground, beside_the_edge(20, z, collider=rough))
    game.step(10)
    rolling = game.object("ball")
    assert math.hypot(*rolling.velocity) == pytest.approx(-0.2 * rolling.angular_velocity[2], rel=0.05)
    assert rolling.velocity[0] > 0.3


@needs_3d
def test_a_ball_bounces_away_from_the_edge_of_a_mesh(play, tmp_path):
    shot = beside_the_edge(45, 0.04, collider=SLICK | {"restitution": 1}, body={"velocity": [0, -1.2, 0]})
    shot["position"][1] += 0.1
    game = play(ledge(tmp_path, walled=False), shot, physics={"gravity": [0, 0, 0], "bounce_threshold": 0.1})
    game.step(20)
    assert game.object("ball").velocity == near((1.2, 0, 0), 0.25)


@needs_3d
@pytest.mark.parametrize("slider", [ball, cube])
@pytest.mark.parametrize("inset", [0.02, 0.3])
def test_a_mesh_is_smooth_along_its_rim(play, tmp_path, slider, inset):
    write_grid(tmp_path)
    check_glide(play, [grid() | {"position": [0, 0, 6 - inset]}], slider, 0.013)


@needs_3d
@pytest.mark.parametrize("thrown", [ball, cube])
def test_a_sheet_stops_what_hits_it_edge_on(play, tmp_path, thrown):
    shot = thrown("it", (1, 0, 1), body={"velocity": [-1, 0, 0]})
    game = play(ledge(tmp_path, walled=False), shot, physics={"gravity": [0, 0, 0]})
    game.step(60)
    assert game.object("it").position[0] == near(0.5, 0.05)


@needs_3d
@pytest.mark.parametrize("z", [0, 1], ids=["corner", "far"])
@pytest.mark.parametrize(("overhang", "falls"), [(-0.1, False), (0.1, True)])
def test_a_box_tips_off_the_rim_of_a_mesh_only_past_its_middle(play, tmp_path, z, overhang, falls):
    game = play(ledge(tmp_path, walled=False), cube(position=(overhang, 0.1, z), size=(1, 0.2, 0.4)))
    game.step(90)
    height = game.object("cube").position[1]
    assert height < -1 if falls else height == near(0.1, 0.01)


@pytest.mark.parametrize("restitution", [0, 0.8])
@pytest.mark.parametrize("shape", ["sphere", "cube", "capsule"])
@pytest.mark.parametrize("ground", ["tiles", "compound"])
def test_a_landing_beside_a_seam_is_like_any_other(play, ground, shape, restitution):
    surface = {"friction": 0, "restitution": restitution}
    tiles = [block(f"tile{x}", (x, -0.25, 0), (20, 0.5, 99), collider=surface) for x in (-10, 10)]
    if ground == "compound":
        tiles = [{"id": "deck", "collider": {**surface, "compound": True}, "children": tiles}]
    for shot in range(24):
        falling = {"velocity": [6, -8, 0]}
        start = (-2.2 + shot * 0.07, 1.6 + shot % 4 * 0.035, 0)
        game = play(
            *tiles, cube(position=start, shape={"type": shape}, collider=surface, body=falling), physics=NO_GRAVITY
        )
        game.step(20)
        along, up, across = game.object("cube").velocity
        assert (along, across) == near((6, 0), 0.1)
        if shape == "cube" and restitution:
            # Flat on both tiles it makes two impacts, one after the other, and some of the bounce becomes spin.
            assert up == pytest.approx(6.4, rel=0.15)
        else:
            assert up == near(8 * restitution, 0.1)


def test_a_box_that_lands_hard_and_sliding_stays_down(play):
    grip = {"friction": 0.5}
    game = play(
        floor(collider=grip),
        cube(position=(0, 1.6, 0), collider=grip, body={"velocity": [6, -8, 0]}),
        physics=NO_GRAVITY,
    )
    game.step(20)
    assert game.object("cube").velocity == near((6 - 0.5 * 8, 0, 0), 0.15)


@pytest.mark.parametrize(("radius", "speed"), [(0.1, 10), (0.02, 5), (0.1, 6.3)])
@pytest.mark.parametrize("ground", ["tiles", "mesh"])
def test_a_small_ball_rolls_fast_over_seams_without_a_hop_or_a_stall(play, tmp_path, ground, radius, speed):
    write_grid(tmp_path)
    grounds = [grid()] if ground == "mesh" else [block(f"tile{x}", (x, -0.1, 0), (1, 0.2, 3)) for x in range(20)]
    rolling = {"velocity": [speed, 0, 0], "angular_velocity": [0, 0, -speed / radius], "angular_damping": 0}
    game = play(*grounds, ball(position=(0.03, radius, 0.3), radius=radius, body=rolling))
    for _ in range(90):
        game.step()
        assert game.object("ball").position.y == near(radius, 0.003)
    assert game.object("ball").position.x == pytest.approx(0.03 + 1.5 * speed, rel=0.02)
