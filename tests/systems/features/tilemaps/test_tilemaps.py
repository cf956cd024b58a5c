"""Maps in play: colliders, triggers, prefabs, changes and reloads."""

import math
import random

import pytest

import jostle
from jostle.runtime.reload.reloader import Reloader
from maps import FLIP_DIAGONAL, FLIP_X, FLIP_Y, group, level, object_layer, points, properties, tile_layer, write_map
from support import NO_GRAVITY, ball, call_jostle, cube, lua, near

FLAT = {"dimensions": 2}


@pytest.fixture
def start(tmp_path):
    """On one engine, for what no engine has a part in."""
    games = []

    def start(*objects, **scene):
        games.append(jostle.Game({"physics": FLAT, "objects": list(objects), **scene}, folder=tmp_path))
        return games[-1]

    yield start
    for game in games:
        assert not game.journal.errors
        game.close()


def at(game, x, y):
    """The colliders at a point."""
    return game.queries.overlap_point((x, y, 0))


def height(game, x, top=50):
    hit = game.cast_ray((x, top, 0), (x, -50, 0))
    return hit and hit.point.y


def test_bodies_rest_on_blocks_half_blocks_and_rotated_objects(play, tmp_path):
    slab = {"id": 1, "x": 160, "y": 32, "width": 32, "height": 64, "rotation": 90}
    write_map(tmp_path, tile_layer("Ground", "..... ..... #._.."), object_layer("Slabs", slab))
    boxes = [cube(f"box{x}", (10.5 + x, 9, 0), (0.5, 0.5, 0.5)) for x in (0, 1, 2, 4)]
    game = play(level(position=(10, 5, 0), solid=["Ground", "Slabs"]), *boxes)
    game.step(90)
    assert [game.object(f"box{x}").position.y for x in (0, 2, 4)] == near([6.25, 5.75, 7.25], 0.005)
    assert game.object("box1").position.y < 0


@pytest.mark.parametrize("flips", [x | y | d for x in (0, FLIP_X) for y in (0, FLIP_Y) for d in (0, FLIP_DIAGONAL)])
def test_a_shape_flips_with_its_tile(start, tmp_path, flips):
    write_map(tmp_path, tile_layer("Ground", [[2 | flips, 0, 3 | flips]]))
    game = start(level(solid=["Ground"]))
    for x, y in ((x / 7 + 0.02, y / 5 + 0.07) for x in range(7) for y in range(5)):
        # Back to the unflipped picture, where Y is down. Tiled swaps the axes first, so that is undone last.
        u, v = 1 - x if flips & FLIP_X else x, y if flips & FLIP_Y else 1 - y
        u, v = (v, u) if flips & FLIP_DIAGONAL else (u, v)
        assert (bool(at(game, x, y)), bool(at(game, x + 2, y))) == (u + v > 1, v > 0.5)


def test_each_kind_of_object_collides_as_drawn(start, tmp_path):
    cup = points((0, 0), (32, 0), (32, 32), (64, 32), (64, 0), (96, 0), (96, 64), (0, 64))
    shapes = [
        {"name": "egg", "x": 0, "y": 256, "width": 128, "height": 64, "ellipse": True},
        {"name": "cup", "x": 160, "y": 256, "polygon": cup},
        {"name": "line", "x": 320, "y": 320, "polyline": points((0, 0), (64, 0), (128, -64))},
        {"name": "pin", "x": 480, "y": 160, "point": True},
        {"name": "ramp", "x": 512, "y": 320, "width": 128, "height": 64, "gid": 2},
    ]
    write_map(tmp_path, object_layer("Things", *({"id": id, **shape} for id, shape in enumerate(shapes, 1))))
    game = start(level(solid=["Things"]))
    heights = [height(game, x) for x in (2, 3, 5.5, 6.5, 11, 13, 15, 17)]
    assert heights == near([2, 1 + math.sqrt(0.75), 2, 1, 0, 1, 5, 0.5], 0.03)
    assert [at(game, x, y)[0].name for x, y in ((2, 1), (6.5, 0.5), (15, 5))] == ["egg", "cup", "pin"]
    assert not at(game, 13.5, 0.5)


def test_a_moved_turned_and_scaled_map(start, tmp_path):
    write_map(tmp_path, tile_layer("Ground", "#.. ..#"))
    placed = level(position=(10, 0, 0), solid=["Ground"]) | {"rotation": 90, "scale": 2}
    game = start(placed, window={"pixels_per_unit": 16})
    map = game.object("level")
    assert map.tile_to_world(2, 1) == near((8, 10, 0)) and map.world_to_tile((6.1, 11.9, 0)) == (2, 1)
    assert height(game, 8) == near(12) and height(game, 4) == near(4)
    map.position = (0, 1, 0)
    assert height(game, -2) == near(13)


def test_a_hit_tells_its_layer_class_and_properties(in_lua, tmp_path):
    door = {
        "id": 1,
        "name": "exit",
        "type": "door",
        "x": 96,
        "y": 0,
        "width": 32,
        "height": 32,
        "properties": properties(to="cave"),
    }
    ground = tile_layer("Ground", "#i..", properties=properties(sound="thud"))
    write_map(tmp_path, ground, group("Zones", object_layer("Doors", door)))
    in_lua(
        """
        local function under(x) return game.castRay({x, 5, 0}, {x, -5, 0}).object end
        assert(under(0.5).getName() == "Ground" and not under(0.5).hasTag("ice") and under(1.5).hasTag("ice"))
        assert(under(1.5).hasTag("Ground") and under(0.5).get("map_object", "properties").sound == "thud")
        local door, map = under(3.5), under(0.5).getParent()
        assert(door.getName() == "exit" and door.hasTag("door") and door.hasTag("Zones"))
        assert(door.get("map_object", "layer") == "Doors" and door.get("map_object", "properties").to == "cave")
        local column, row = map.worldToTile({1.5, 0.5, 0})
        assert(column == 1 and row == 0 and map.getTile("Ground", column, row) == 4 and door.getTile("Ground", 9, 9) == 0)
        assert(map.getTileInfo("Ground", 1, 0).properties.friction == 0 and map.getTileInfo("Ground", 2, 0) == nil)
        assert(map.worldToTile(vmath.vector3(2.5, 0.5, 0), "Ground") == 2 and map.worldToTile(3.5, 0.5, 0) == 3)
        map.setTile("Ground", 2, 0, 2, {flipX = true})
        assert(math.abs(game.castRay({2.25, 5, 0}, {2.25, -5, 0}).point.y - 0.75) < 1e-6)
        gameObject.setPosition(map.getMapObjects("Zones")[1].position)
        assert(gameObject.getPosition().x == 3.5 and map.tileToWorld(2, 0).x == 2.5)
        """,
        level(solid=["Ground", "Zones"]),
    )


def test_friction_comes_from_the_tile_or_else_from_the_maps_collider(play, tmp_path):
    write_map(tmp_path, tile_layer("Ground", "######## ........ ........ iiiiiiii"))
    boxes = [cube(f"box{y}", (0.5, y + 0.5, 0), body={"velocity": [3, 0, 0], "linear_damping": 0}) for y in (1, 4)]
    game = play(level(solid=["Ground"]) | {"collider": {"friction": 0.8}}, *boxes)
    game.step(30)
    assert [game.object(box["id"]).velocity.x for box in boxes] == near([3, 3 - 0.4 * 9.81 / 2], 0.05)


WITNESS = lua(
    """function init() gameObject.registerForCollisions() end
    function onTriggerEnter(other) print("enter " .. gameObject.getObject(other.id).getName()) end
    function onTriggerExit(other) print("exit " .. gameObject.getObject(other.id).getName()) end"""
)


def test_a_ladder_is_one_trigger_across_chunks_and_through_changes(play, tmp_path):
    write_map(tmp_path, tile_layer("Ladders", " ".join(["#."] * 40)))
    climber = ball("climber", (0.5, -1, 0), 0.3, body={"velocity": [0, 30, 0], "linear_damping": 0}, script=WITNESS)
    game = play(level(triggers=["Ladders"]), climber, physics=NO_GRAVITY)
    game.step(30)
    game.object("level").set_tile("Ladders", 1, 20, 1)
    game.step(30)
    assert list(game.journal.log) == ["enter Ladders"]
    game.step(30)
    assert list(game.journal.log) == ["enter Ladders", "exit Ladders"]


OWNER = lua(
    """function init() gameObject.registerForCollisions() end
    function onTriggerEnter(other) print("in " .. other.id .. " " .. gameObject.getObject(other.part).getName()) end
    function onTriggerExit(other) print("out " .. other.id) end
    function onCollisionEnter(other) print("on " .. other.id .. " " .. math.floor(other.normal.y + 0.5)) end
    function onCollisionExit(other) print("off " .. other.id) end"""
)


@pytest.mark.parametrize("kind", ["body", "character"])
def test_a_map_hears_of_each_trigger_and_of_its_solids_as_one(play, tmp_path, kind):
    row = "." * 40
    write_map(tmp_path, tile_layer("Ground", f"{row} {'#' * 40}"), tile_layer("Lava", f"{row[:30]}#.#{row[33:]} {row}"))
    hero = ball("hero", (28.5, 1.3, 0), 0.3, body={"velocity": [10, 0, 0]}, collider={"friction": 0})
    if kind == "character":
        hero = {"id": "hero", "position": [28.5, 1.3, 0], "character": {"height": 0.6, "lock_2d": True}}
    game = play(level(solid=["Ground"], triggers=["Lava"]) | {"script": OWNER}, hero)
    of_map, of_hero = [], []
    game.object("level").on_contact(lambda contact: contact.entered and of_map.append(contact.part.name))
    game.object("hero").on_contact(lambda contact: of_hero.append(contact.other.name))
    if kind == "character":
        game.object("hero").character_velocity = (10, 0, 0)
    game.step(90)
    assert list(game.journal.log) == ["on hero -1", *["in hero Lava", "out hero"] * 2, "off hero"]
    assert of_map == ["Ground", "Lava", "Lava"]
    assert set(of_hero) == {"Ground", "Lava"}


def test_a_map_hears_an_exit_when_either_side_goes(start, tmp_path):
    write_map(tmp_path, tile_layer("Lava", "#.#"))
    sunk = [ball(id, (x, 0.5, 0), 0.3, body={"gravity_factor": 0}) for id, x in (("a", 0.5), ("b", 2.5))]
    game = start(level(triggers=["Lava"]) | {"script": OWNER}, *sunk)
    game.step(2)
    game.object("level").set_tile("Lava", 0, 0, 0)
    game.step(2)
    game.object("b").destroy()
    game.step(2)
    assert list(game.journal.log) == ["in a Lava", "in b Lava", "out a", "out b"]


def test_a_map_gives_its_colliders_its_tags_and_is_ignored_with_them(play, tmp_path):
    write_map(tmp_path, tile_layer("Ground", "#"))
    game = play(level(solid="Ground") | {"tags": ["wall"]}, cube("below", (0.5, -3, 0)))
    assert game.cast_ray((0.5, 5, 0), (0.5, -5, 0)).object.has_tag("wall")
    assert game.cast_ray((0.5, 5, 0), (0.5, -5, 0), ignore=game.object("level")).object.id == "below"


def test_a_fast_trigger_finds_the_one_tile_in_its_way(play, tmp_path):
    write_map(tmp_path, tile_layer("Ground", "#.#.#.#.#.#.#.#.#.#. .................... .............#......"))
    shot = ball("shot", (0.2, 0.5, 0), 0.05, body={"velocity": [240, 0, 0]}, collider={"trigger": True}, script=WITNESS)
    game = play(level(solid=["Ground"]), shot, physics=NO_GRAVITY)
    game.step(3)
    assert not game.journal.log
    game.step(2)
    assert list(game.journal.log) == ["enter Ground", "exit Ground"]


def test_destroying_a_trigger_erases_its_tiles(start, tmp_path):
    write_map(tmp_path, tile_layer("Coins", "c.cc"))
    taker = ball(
        "taker",
        (2.5, 0.5, 0),
        0.3,
        script=lua(
            "function init() gameObject.registerForCollisions() end function onTriggerEnter(other) gameObject.getObject(other.id).destroy() end"
        ),
    )
    game = start(level(triggers=["Coins"]), taker)
    game.step(3)
    assert [game.object("level").get_tile("Coins", column, 0) for column in range(4)] == [5, 0, 0, 0]


@pytest.mark.parametrize("role", ["solid", "one_way", "triggers"])
def test_after_any_changes_the_colliders_are_those_of_a_map_saved_that_way(start, tmp_path, role):
    dice = random.Random(3)
    cells = [[dice.choice((0, 0, 1, 1, 4)) if column > 26 else 0 for column in range(38)] for _ in range(36)]
    write_map(tmp_path, tile_layer("Ground", cells))
    game = start(level(**{role: ["Ground"]}))
    for _ in range(150):
        column, row = dice.randrange(27, 38), dice.randrange(26, 36)
        cells[row][column] = dice.choice((0, 0, 1, 1, 2, 3, 4, 6))
        game.object("level").set_tile("Ground", column, row, cells[row][column])
        game.step(dice.randrange(2))
    game.step()
    write_map(tmp_path, tile_layer("Ground", cells), file="saved.tmj")
    saved = start(level("saved.tmj", **{role: ["Ground"]}))

    def groups(game):
        found = {}
        for column, row in ((column, row) for column in range(26, 38) for row in range(36)):
            hits = at(game, column + 0.9, 35.1 - row)
            assert len(hits) == bool(cells[row][column])
            found.setdefault((hits and hits[0].id) or None, []).append((column, row))
        return sorted(found.values())

    assert groups(game) == groups(saved)


def test_a_change_rebuilds_one_chunk_and_wakes_what_slept_on_it(play, tmp_path):
    write_map(tmp_path, tile_layer("Ground", "#" * 100))
    game = play(level(solid=["Ground"]), cube("near", (5.5, 1.4, 0), (0.8, 0.8, 0.8)))
    game.step(150)
    assert not game.report()["objects"]["near"]["awake"] and len(game.report()["objects"]) == 6
    game.object("level").set_tile("Ground", 5, 0, 0)
    game.step()
    assert len(game.simulation.physics.dynamics.rebuilt) == 1
    game.step(40)
    assert game.object("near").position.y < 0


def test_the_hash_covers_changes_in_any_order_and_a_restart_undoes_them(start, tmp_path):
    write_map(tmp_path, tile_layer("Art", "#.."))
    one, other = start(level()), start(level())
    before = one.report()["state_hash"]
    for game, columns in ((one, (1, 2)), (other, (2, 1))):
        for column in columns:
            game.object("level").set_tile("Art", column, 0, 6)
    assert before != one.report()["state_hash"] == other.report()["state_hash"]
    one.restart()
    assert one.object("level").get_tile("Art", 1, 0) == 0 and one.report()["state_hash"] == before


def test_mistakes_in_calls_are_explained(start, tmp_path):
    write_map(tmp_path, tile_layer("Art", "#.."), object_layer("Things"))
    game = start(level(), {"id": "other"})
    for arguments, message in (
        (("Art", 3, 0, 1), "columns run from 0 to 2"),
        (("Art", 0, 0, 7), 'no tile with the gid 7.*"tiles" starts at 1'),
        (("Things", 0, 0, 1), "is an object layer. Name a tile layer"),
        (("Sky", 0, 0, 1), 'Its layers: "Art", "Things"'),
    ):
        with pytest.raises(jostle.JostleError, match=message):
            game.object("level").set_tile(*arguments)
    with pytest.raises(jostle.JostleError, match='"other" is not a tile map'):
        game.object("other").get_tile("Art", 0, 0)


PREFABS = {
    "coin": {"tags": ["loot"], "script": lua("function init() print(properties.worth) end", worth=1)},
    "lift": {"shape": {"type": "rectangle"}, "body": {"motion": "kinematic"}},
}


def test_tiles_and_objects_become_prefabs(start, tmp_path):
    lift = {"id": 1, "name": "up", "x": 64, "y": 0, "width": 96, "height": 16}
    write_map(tmp_path, tile_layer("Ground", "c#... ....."), object_layer("Lifts", lift))
    game = start(level(solid=["Ground"], prefabs={"coin": "coin", "Lifts": "lift", "boss": "lift"}), prefabs=PREFABS)
    map = game.object("level")
    assert game.object("coin#1").position == (0.5, 1.5, 0) and list(game.journal.log) == ["5"]
    assert map.get_tile("Ground", 0, 0) == 0 and not at(game, 0.5, 1.5)
    assert [height(game, x) for x in (2.1, 4.9, 5.1)] == [near(2), near(2), None] and at(game, 3, 1.9)[0].name == "up"
    assert any('no class or layer "boss"' in warning for warning in game.journal.warnings)
    map.set_tile("Ground", 4, 1, 5)
    game.step()
    assert list(game.journal.log) == ["5", "5"] and map.get_tile("Ground", 4, 1) == 0


def test_a_map_is_spawned_disabled_swapped_and_destroyed_as_one(start, tmp_path):
    write_map(tmp_path, tile_layer("Ground", "c#"))
    write_map(tmp_path, tile_layer("Ground", "#. #."), file="other.tmj")
    room = {"tilemap": {"file": "level.tmj", "solid": ["Ground"], "prefabs": {"coin": "coin"}}}
    game = start(prefabs=PREFABS | {"room": room})
    map = game.spawn_prefab("room", (10, 0, 0))
    assert height(game, 11.5) == near(1)
    map.enabled = False
    assert height(game, 11.5) is None
    map.enabled = True
    map[jostle.components.Tilemap].file = "other.tmj"
    game.step()
    assert (height(game, 10.5), height(game, 11.5), len(game.report()["objects"])) == (near(2), None, 2)
    with pytest.raises(jostle.JostleError, match="has no layer"):
        map[jostle.components.Tilemap].solid = ["Sky"]
    map.destroy()
    game.step()
    assert not game.report()["objects"]


def test_a_map_that_spawns_itself_is_refused(start, tmp_path):
    write_map(tmp_path, tile_layer("Ground", "cccc"))
    with pytest.raises(jostle.JostleError, match="Break the cycle"):
        start(
            level(prefabs={"coin": "room"}), prefabs={"room": {"tilemap": level(prefabs={"coin": "room"})["tilemap"]}}
        )


def test_too_many_shapes_are_refused_before_any_is_built(start, tmp_path):
    write_map(tmp_path, tile_layer("Ground", [[2] * 500] * 401))
    with pytest.raises(jostle.JostleError, match="more than 200,000 shapes"):
        start(level(solid=["Ground"]))


def test_a_save_changes_only_what_it_changed(tmp_path):
    write_map(tmp_path, tile_layer("Ground", "ccc..#"))
    (tmp_path / "main.toml").write_text(
        '[prefabs.coin]\n[[objects]]\nid = "level"\ntilemap = { file = "level.tmj", solid = ["Ground"], prefabs = { coin = "coin" } }'
    )
    with jostle.Game.load(tmp_path) as game:
        reloader, map = Reloader(game), game.object("level")
        game.object("coin#1").destroy()
        map.set_tile("Ground", 3, 0, 3)
        map.set_tile("Ground", 4, 0, 3)
        game.step()
        write_map(tmp_path, tile_layer("Ground", "cc..#c"))
        reloader.reload("level.tmj")
        game.step()
        coins = {id: entry["position"][0] for id, entry in game.report()["objects"].items() if entry["name"] == "coin"}
        assert sorted(coins.values()) == [1.5, 5.5] and "coin#2" in coins
        assert [height(game, x) for x in (3.5, 4.5, 5.5)] == [near(0.5), near(1), None]
        (tmp_path / "level.tmj").write_text("{")
        reloader.reload("level.tmj")
        game.step()
        assert "level.tmj" in reloader.problem and height(game, 4.5) == near(1)
        game.restart()
        assert height(game, 4.5) == near(1)
        reloader.close()


def test_a_reference_follows_its_object_through_a_save(tmp_path):
    def save(x):
        lever = {"id": 1, "point": True, "properties": [{"name": "door", "type": "object", "value": 2}]}
        door = {"id": 2, "x": x, "width": 32, "height": 32}
        write_map(tmp_path, object_layer("Levers", lever), object_layer("Doors", door))

    save(0)
    (tmp_path / "main.toml").write_text("""
        prefabs.lever.script.source = "function update() game.state.x = gameObject.getObject(properties.door).getPosition().x end"
        objects = [{ id = "level", tilemap = { file = "level.tmj", solid = ["Doors"], prefabs = { Levers = "lever" } } }]""")
    with jostle.Game.load(tmp_path) as game:
        game.step()
        assert game.state["x"] == 0.5
        save(320)
        reloader = Reloader(game)
        reloader.reload("level.tmj")
        reloader.close()
        game.step(2)
        assert game.state["x"] == 10.5 and not game.journal.errors


def test_a_run_that_changes_tiles_replays(tmp_path):
    write_map(tmp_path, tile_layer("Ground", " ".join(["#" * 40] * 3)), tile_layer("Zones", " ".join(["." * 40] * 3)))
    (tmp_path / "dig.lua").write_text(
        """function update() for _, layer in ipairs({"Ground", "Zones"}) do
        gameObject.setTile(layer, math.random(28, 36), math.random(0, 2), math.random(0, 4)) end end"""
    )
    (tmp_path / "main.toml").write_text("""physics.dimensions = 2
        objects = [{ script = "dig.lua", tilemap = { file = "level.tmj", solid = ["Ground"], triggers = ["Zones"] } },
          { position = [32, 3.5], shape = { type = "circle" }, body = {} }]""")
    assert not call_jostle("run", tmp_path, "--headless", "--steps", 40, "--record", tmp_path / "run.json").returncode
    result = call_jostle("run", tmp_path, "--headless", "--replay", tmp_path / "run.json")
    assert not result.returncode, result.stderr


FUZZER = """
local calls = { "getTile", "setTile", "setTile", "setTile", "getTileInfo", "worldToTile", "tileToWorld", "getMapSize", "getMapProperties", "getMapObjects" }
local pool = { 0, 1, 1, 2, 5, 6, -1, 31, 32, 1e9, 2^32 - 1, 2^31 + 2, 0/0, 0.5, "Ground", "", {}, true, { flipX = 1 }, vmath.vector3(1e9) }
local acts = {
  function(o) o.setEnabled(not o.isEnabled()) end, function(o) o.setScale(math.random(1, 3)) end, function(o) o.setPosition(math.random(), 0) end,
  function(o) if o.getParent() then o.destroy() end end, function(o) o.set("map_object", "gid", 99) end, function(o) o.setRotation(90) end,
  function(o) o.set("tilemap", "one_way", math.random() < 0.5 and { "Ledges" } or {}) end, function(o) o.set("collider", "friction", math.random()) end,
}
local function any(list) return list[math.random(#list)] end
function update()
  for _ = 1, 30 do
    local map = gameObject.getObject("level")
    local target = math.random() < 0.5 and map or any({ map, table.unpack(map.getChildren()) })
    local ok, message = pcall(target[any(calls)], math.random() < 0.9 and any({ "Ground", "Zones", "Ledges" }) or any(pool), any(pool), any(pool), any(pool))
    if ok then game.state.accepted = (game.state.accepted or 0) + 1 end
    if math.random() < 0.05 then ok, message = pcall(any(acts), target) end
    assert(ok or not (message:find("jostle/", 1, true) or message:find("a bug", 1, true)), message)
  end
end"""


def test_any_calls_on_a_map_and_its_children_are_taken_or_explained(play, tmp_path):
    write_map(tmp_path, *(tile_layer(name, "#/c i_#") for name in ("Ground", "Zones", "Ledges")), infinite=False)
    map = level(solid=["Ground"], triggers=["Zones"], prefabs={"coin": "coin"})
    hero = {"id": "hero", "position": [1, 3], "character": {}, "script": lua(FUZZER)}
    game = play(map, hero, physics=FLAT, prefabs={"coin": {}})
    game.step(60)
    assert game.state["accepted"] > 100


@pytest.mark.parametrize("seed", range(3))
def test_triggers_are_the_connected_areas_after_any_changes(start, tmp_path, seed):
    chance, cells = random.Random(seed), {(column, row) for column in range(29, 36) for row in range(4)}
    write_map(tmp_path, tile_layer("Lava", " ".join(["." * 29 + "#" * 7] * 4)))
    game, places = start(level(triggers=["Lava"])), sorted(cells)
    for _ in range(40):
        for cell in chance.sample(places, chance.choice([1, 1, 3])):
            cells ^= {cell}
            game.object("level").set_tile("Lava", *cell, int(cell in cells))
        game.step()
        found = {(x, y): [each.id for each in game.queries.overlap_point((x + 0.5, 3.5 - y, 0))] for x, y in places}
        areas, left = [], set(cells)
        while left:
            areas.append(area := [left.pop()])
            for x, y in area:
                area += (new := left & {(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)})
                left -= new
        assert all(len(found[cell]) == (cell in cells) for cell in places)
        assert all(found[cell] == found[area[0]] for area in areas for cell in area)
        assert len({found[area[0]][0] for area in areas}) == len(areas) == len(game.object("level").children)


def test_the_larger_part_of_a_trigger_keeps_its_collider_through_a_split_and_a_join(start, tmp_path):
    write_map(tmp_path, tile_layer("Water", [[1] * 100] * 3))
    game = start(level(triggers=["Water"]))
    the_map = game.object("level")
    (whole,) = the_map.children
    for column in (3, 90):
        for gid, count in ((0, 2), (1, 1)):
            for row in range(3):
                the_map.set_tile("Water", column, row, gid)
            game.step()
            assert len(the_map.children) == count and the_map.children[0].id == whole.id
            assert [each.id for each in at(game, 50.5, 1.5)] == [whole.id]


def test_a_crowded_chunk_is_cut_into_blocks_that_each_take_their_own_changes(start, tmp_path):
    cells = {(column, row) for column in range(32) for row in range(32) if (column + row) % 2}
    write_map(tmp_path, tile_layer("Ground", [[int((x, y) in cells) for x in range(32)] for y in range(32)]))
    game, chance = start(level(solid=["Ground"])), random.Random(0)
    assert len(game.object("level").children) == 8
    for _ in range(40):
        cells ^= {cell := (chance.randrange(32), chance.randrange(32))}
        game.object("level").set_tile("Ground", *cell, int(cell in cells))
    assert {(x, y) for x in range(32) for y in range(32) if at(game, x + 0.5, 31.5 - y)} == cells


def test_a_blend_mode_gets_a_warning(tmp_path):
    write_map(tmp_path, tile_layer("Ground", [[1]], mode="normal"), tile_layer("Shade", [[1]], mode="multiply"))
    with jostle.Game({"objects": [{"tilemap": {"file": "level.tmj"}}]}, folder=tmp_path) as game:
        (warning,) = game.report()["warnings"]
    assert 'layer "Shade" is drawn without its blend mode, multiply' in warning


def test_a_refusal_in_building_a_map_names_its_line(tmp_path):
    write_map(tmp_path, tile_layer("Ground", [[1]]))
    scene = '[[objects]]\n[objects.tilemap]\nfile = "level.tmj"\nprefabs.Ground = "coin"'
    (tmp_path / "main.toml").write_text(scene)
    with pytest.raises(jostle.JostleError, match=r'^main.toml, line 4: object "object": tilemap.prefabs.Ground: '):
        jostle.Game.load(tmp_path)
