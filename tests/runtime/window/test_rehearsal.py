"""What a scene may show later is drawn once at its start, unseen."""

from pathlib import Path

from PIL import Image

import jostle
from support import ball, floor

KNIGHT = Path(__file__).parents[3] / "assets/skirmish/knight.glb"


def test_prefabs_and_disabled_objects_compile_no_shader_in_play_and_leave_no_trace(window, tmp_path):
    Image.new("RGBA", (4, 4), "#ff000080").save(tmp_path / "dot.png")
    (tmp_path / "knight.glb").write_bytes(KNIGHT.read_bytes())
    prefabs = {
        "sign": {"sprite": {"image": "dot.png"}},
        "crate": {"shape": {"type": "cube"}, "material": {"texture": "dot.png"}, "body": {}},
        "knight": {"model": {"file": "knight.glb"}},
        "torch": {"light": {"type": "point"}},
    }
    desk = window(floor(), ball(), {"id": "pond", "water": {}, "enabled": False}, prefabs=prefabs)
    with jostle.Game.load(tmp_path / "main.toml") as unwatched:
        assert desk("game.state_hash()") == unwatched.state_hash()
    count = "len(player._renderer._resources._programs)"
    before = desk(count)
    for name in prefabs:
        desk(f"game.spawn_prefab({name!r}, (0, 2, 0)).id")
        desk.frames()
    desk("[each.play_animation(each.get_animations()[0]) for each in game.objects() if 'knight' in each.id]")
    desk("setattr(game.object('pond'), 'enabled', True)")
    desk.frames()
    assert desk(count) == before
