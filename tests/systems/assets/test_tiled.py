"""Maps as Tiled writes them, and as it does not."""

import base64
import gzip
import json
import random
import struct
import sys
import zlib

import pytest
from PIL import Image

import jostle
from maps import FLIP_X, group, level, object_layer, properties, tile_layer, write_map, write_sheet
from support import call_jostle, lua, near

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CELLS = [1, 0, 2 | FLIP_X, 6, 5, 0]
PACKERS = {"": bytes, "zlib": zlib.compress, "gzip": gzip.compress, "zstd": zstd.compress}
SHEET = '<tileset firstgid="1" name="tiles" tilewidth="32" tileheight="32"><image source="tiles.png"/></tileset>'


def packed(cells, compression):
    return base64.b64encode(PACKERS[compression](struct.pack(f"<{len(cells)}I", *cells))).decode()


def tmx(body, tileset=SHEET, keys='orientation="orthogonal"'):
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<map {keys} width="3" height="2" tilewidth="32" tileheight="32">{tileset}{body}</map>'


def tmx_layer(data, keys=""):
    return f'<layer name="Ground" width="3" height="2"><data {keys}>{data}</data></layer>'


@pytest.fixture
def load(tmp_path):
    write_sheet(tmp_path / "tiles.png")
    games = []

    def start(text=None, file="level.tmx", scene=None, **fields):
        if text is not None:
            (tmp_path / file).write_bytes(text.encode() if isinstance(text, str) else text)
        games.append(jostle.Game({"objects": [level(file, **fields)], **(scene or {})}, folder=tmp_path))
        return games[-1].object("level")

    start.games = games
    yield start
    for game in games:
        game.close()


def assert_has_the_cells(map):
    assert [map.get_tile("Ground", column, row) for row in range(2) for column in range(3)] == [1, 0, 2, 6, 5, 0]
    assert map.get_tile_info("Ground", 2, 0)["flipX"] and not map.get_tile_info("Ground", 0, 0)["flipX"]


@pytest.mark.parametrize("compression", PACKERS)
def test_base64_reads_alike_in_both_formats(load, tmp_path, compression):
    data = packed(CELLS, compression)
    assert_has_the_cells(load(tmx(tmx_layer(f"\n  {data}\n ", f'encoding="base64" compression="{compression}"'))))
    write_map(tmp_path, tile_layer("Ground", "... ...", encoding="base64", compression=compression) | {"data": data})
    assert_has_the_cells(load(file="level.tmj"))


def test_csv_and_xml_tiles(load):
    assert_has_the_cells(load(tmx(tmx_layer("\n{},{},{},\n{},{},{}\n".format(*CELLS), 'encoding="csv"'))))
    assert_has_the_cells(load(tmx(tmx_layer("".join(f'<tile gid="{gid}"/>' if gid else "<tile/>" for gid in CELLS)))))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_map_saved_by_another_editor(load, encoding):
    text = tmx(tmx_layer("\n{},{},{},\n{},{},{}\n".format(*CELLS), 'encoding="csv"')).replace("\n", "\r\n")
    old_header = text.replace("<map ", '<!DOCTYPE map SYSTEM "map.dtd"><map ')
    assert_has_the_cells(load(old_header.encode(encoding), "Größe 1.TMX"))


def test_an_infinite_map_has_cells_on_every_side_of_its_origin(load):
    chunks = (
        '<chunk x="-33" y="-2" width="2" height="1">1,2</chunk><chunk x="64" y="5" width="1" height="2">0,6</chunk>'
    )
    map = load(tmx(tmx_layer(chunks, 'encoding="csv"'), keys='orientation="orthogonal" infinite="1"'), solid=["Ground"])
    assert [map.get_tile("Ground", *cell) for cell in ((-33, -2), (-32, -2), (64, 6), (64, 5))] == [1, 2, 6, 0]
    assert map.get_map_size() == (98, 9, -33, -2)
    assert map.tile_to_world(-33, -2) == (-32.5, 3.5, 0)
    map.set_tile("Ground", -500, 900, 1)
    assert map.get_tile("Ground", -500, 900) == 1


def test_properties_come_from_the_class_the_tile_the_template_and_the_object_in_turn(load, tmp_path):
    (tmp_path / "art").mkdir()
    Image.new("RGB", (16, 48)).save(tmp_path / "art/bat.png")
    (tmp_path / "art/foes.tsx").write_text(
        '<tileset name="foes"><tile id="7" type="bat"><properties><property name="b" value="tile"/>'
        '<property name="c" value="tile"/><property name="cry" type="file" value="cry.wav"/></properties>'
        '<image source="bat.png"/></tile></tileset>'
    )
    (tmp_path / "art/bat.tx").write_text(
        '<template><tileset firstgid="1" source="foes.tsx"/><object name="Bert" gid="8" width="32" height="96">'
        '<properties><property name="c" value="template"/><property name="d" value="template"/></properties>'
        "</object></template>"
    )
    members = [{"name": "a", "type": "string", "value": "class"}, {"name": "b", "type": "string", "value": "class"}]
    loot = [{"name": "gold", "type": "int", "value": 1}, {"name": "rare", "type": "bool", "value": False}]
    types = [{"name": "bat", "members": members}, {"name": "Loot", "members": loot}]
    (tmp_path / "game.tiled-project").write_text(json.dumps({"propertyTypes": types}))
    own = """<property name="d">two\nlines</property><property name="tint" type="color" value="#80ff0000"/>
        <property name="speed" type="float" value="1.5"/><property name="awake" type="bool" value="false"/>
        <property name="loot" type="class" propertytype="Loot"><properties><property name="gold" type="int" value="9"/></properties></property>
        <property name="mate" type="object" value="2"/><property name="route" type="object" value="3"/>
        <property name="nobody" type="object" value="0"/>"""
    body = f"""<objectgroup name="Foes"><object id="1" template="art/bat.tx" x="32" y="64"><properties>{own}</properties></object>
        <object id="2" template="art/bat.tx" name="Berta"/><object id="3" x="32" y="32"><polyline points="0,0 32,-32"/></object></objectgroup>"""
    script = lua("function init() game.state[gameObject.getName()] = properties end", a="prefab", z="prefab")
    map = load(tmx(body), scene={"prefabs": {"bat": {"script": script}}}, prefabs={"bat": "bat"})
    bert, berta, _ = map.get_map_objects("Foes")
    assert (bert["position"], bert["size"]) == ({"x": 1.5, "y": 1.5, "z": 0}, {"x": 1, "y": 3})
    found = dict(load.games[-1].state["Bert"])
    assert found.pop("route")["points"] == [{"x": 1, "y": 1, "z": 0}, {"x": 2, "y": 2, "z": 0}]
    assert found == {
        "a": "class",
        "b": "tile",
        "c": "template",
        "d": "two\nlines",
        "z": "prefab",
        "cry": "art/cry.wav",
        "tint": "#ff0000",
        "speed": 1.5,
        "awake": False,
        "loot": {"gold": 9, "rare": False},
        "mate": berta["id"],
    }


def test_groups_add_their_offsets_and_tell_layers_of_one_name_apart(load, tmp_path):
    inner = tile_layer("Ground", "#", offsetx=16, properties=properties(depth=2))
    layers = group("Cave", inner, offsetx=32, offsety=-32), group("Hill", tile_layer("Ground", "r"))
    write_map(tmp_path, *layers, width=1, height=1, properties=properties(title="Deep"))
    map = load(file="level.tmj")
    assert (map.get_tile("Cave/Ground", 0, 0), map.get_tile("Hill/Ground", 0, 0)) == (1, 6)
    assert map.tile_to_world(0, 0, "Cave/Ground") == near((2, 1.5, 0))
    assert (map.get_map_properties(), map.get_map_properties("Cave/Ground")) == ({"title": "Deep"}, {"depth": 2})
    with pytest.raises(jostle.JostleError, match=r'"Cave/Ground", "Hill/Ground". Give its path'):
        map.get_tile("Ground", 0, 0)


CSV = tmx_layer("1,1,1,1,1,1", 'encoding="csv"')
ENTITIES = '<!DOCTYPE map [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;&a;">]><map orientation="&b;"/>'
REFUSED = {
    **{
        kind: (tmx(CSV, keys=f'orientation="{kind}"'), f"the map is {kind}, and only orthogonal")
        for kind in ("isometric", "staggered", "hexagonal")
    },
    **{
        f"{kind} bomb": (
            tmx(tmx_layer(packed([0] * 500_000, kind), f'encoding="base64" compression="{kind}"')),
            'layer "Ground": its data inflates past the limit of 24 bytes',
        )
        for kind in ("zlib", "gzip", "zstd")
    },
    "huge": (tmx('<layer name="L" width="100000" height="100000"><data/></layer>'), "at most 16,777,216 cells"),
    "thin": (
        tmx(
            f'<layer width="600000" height="1"><data encoding="base64" compression="zlib">{packed([1] * 600_000, "zlib")}</data></layer>'
        ),
        "at most 16,777,216 cells",
    ),
    "entities": (ENTITIES, "declares XML entities"),
    "cut short": (tmx(CSV)[:150], "neither whole XML nor whole JSON"),
    "empty": ("", "neither whole XML nor whole JSON"),
    "deep": (tmx("<group>" * 5000 + "</group>" * 5000), "nested too deeply"),
    "a tile set": (SHEET, "is a tile set, where a map"),
    "other JSON": ('{"frames": []}', "not a Tiled map"),
    "few tiles": (tmx(tmx_layer("1,1", 'encoding="csv"')), "has 2 tiles, and needs 3 by 2"),
    "bad zstd": (tmx(tmx_layer("AAAAAAAA", 'encoding="base64" compression="zstd"')), "its tiles are damaged"),
    "lost tile": (tmx(tmx_layer("1,1,1,1,99,1", 'encoding="csv"')), "column 1, row 1 has the gid 99"),
    "no tile set": (tmx(CSV, '<tileset firstgid="1" source="gone.tsx"/>'), 'The file "gone.tsx" does not exist'),
    "no image": (tmx(CSV, SHEET.replace("tiles.png", "tile.png")), 'Did you mean "tiles.png"'),
    "no template": (
        tmx('<objectgroup name="A"><object id="4" template="a.tx"/></objectgroup>'),
        'object 4: The file "a.tx"',
    ),
    "outside": (tmx(CSV, '<tileset firstgid="1" source="../set.tsx"/>'), "outside the game's folder"),
    "absolute": (tmx(CSV, SHEET.replace("tiles.png", "/art/tiles.png")), "outside the game's folder"),
    "not a number": (tmx('<objectgroup><object id="4" x="nan"/></objectgroup>'), '"x" is "nan"'),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refusal_names_the_object_the_file_and_the_cause(load, case):
    text, expected = REFUSED[case]
    with pytest.raises(jostle.JostleError) as refusal:
        load(text)
    assert all(part in str(refusal.value) for part in ('object "level"', "level.tmx", expected)), refusal.value


def test_unknown_names_are_refused_with_the_known_ones(load):
    with pytest.raises(jostle.JostleError, match=r'no layer "ground"\. Did you mean "Ground"\? Its layers: "Ground"'):
        load(tmx(CSV), solid=["ground"])
    with pytest.raises(jostle.JostleError, match=r'object "level": tilemap.prefabs.Ground: There is no prefab "coin"'):
        load(prefabs={"Ground": "coin"})
    with pytest.raises(jostle.JostleError, match=r'lists "Ground", which solid lists too'):
        load(solid=["Ground"], triggers=["Ground"])
    with pytest.raises(jostle.JostleError, match=r'The file "gone.tmx" does not exist'):
        load(file="gone.tmx")


def test_check_reads_the_maps_of_prefabs_too(tmp_path):
    (tmp_path / "level.tmx").write_text(tmx(CSV))
    (tmp_path / "main.toml").write_text('[prefabs.room]\ntilemap = { file = "level.tmx" }')
    result = call_jostle("check", tmp_path)
    assert result.returncode and 'prefab "room"' in result.stderr and '"tiles.png" does not exist' in result.stderr


def test_any_value_anywhere_loads_or_is_refused(tmp_path):
    shapes = {"id": 1, "x": 5, "y": 5, "width": 9, "height": 9, "rotation": 3, "properties": properties(friction=1)}
    line = [{"x": 0, "y": 0}, {"x": 9, "y": 0}, {"x": 9, "y": 9}]
    things = object_layer("B", shapes, shapes | {"gid": 2}, shapes | {"polygon": line}, shapes | {"polyline": line})
    write_map(tmp_path, tile_layer("A", "#/ _c", tintcolor="#ff0000"), things)
    sound, dice, outcomes = (tmp_path / "level.tmj").read_text(), random.Random(1), set()
    for number in range(120):
        holder = table = json.loads(sound)
        while True:
            key = dice.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (holder[key] and isinstance(holder[key], dict | list) and dice.random() < 0.9):
                break
            holder = holder[key]
        holder[key] = dice.choice([None, -1, 0, 1e9, 1e300, 10**30, "", "x", [], {}, [[]], {"a": 1}, True, 1e-300])
        (tmp_path / f"{number}.tmj").write_text(json.dumps(table))
        scene = {
            "prefabs": {"coin": {}},
            "objects": [level(f"{number}.tmj", solid=["A", "B"], prefabs={"coin": "coin"})],
        }
        try:
            with jostle.Game(scene, folder=tmp_path) as game:
                game.step()
            outcomes.add("loads")
        except jostle.JostleError:
            outcomes.add("refused")
    assert outcomes == {"loads", "refused"}
