"""Which frame a sprite shows, with no drawing."""

import json
import random

import pytest
import tomlkit
from sheets import COLORS, aseprite, paint

import jostle
from jostle.components import Sprite
from jostle.runtime.reload.reloader import Reloader
from support import call_jostle, lua


@pytest.fixture
def start(tmp_path):
    paint(tmp_path / "grid.png", [COLORS[:2], COLORS[2:]], 8)
    games = []

    def make(source="", **sprite):
        scene = {"objects": [{"id": "hero", "sprite": sprite, "script": lua(source)}]}
        (tmp_path / "main.toml").write_text(tomlkit.dumps(scene))
        games.append(jostle.Game.load(tmp_path))
        return games[-1]

    yield make
    for game in games:
        game.close()


GRID = {"image": "grid.png", "frame_size": [8, 8], "animations": {"run": {"frames": [2, 4, 3], "fps": 20}}}


def frames(game, count, steps=6):
    seen = []
    for _ in range(count):
        seen.append(game.object("hero")[Sprite].frame)
        game.step(steps)
    return seen


def test_each_frame_lasts_its_share_of_the_steps_for_ever(start):
    game = start(**GRID, animation="run")
    assert frames(game, 900, 1) == [2, 2, 2, 4, 4, 4, 3, 3, 3] * 100
    assert {"animation": "run", "frame": 2}.items() <= game.report()["objects"]["hero"].items()


def test_a_script_plays_reads_flips_and_sets_a_frame(start):
    source = """function update()
        local step = game.getStep()
        gameObject.set("sprite", "flip_x", step % 2 == 0)
        if step < 12 then gameObject.playAnimation("run", {loop = false, restart = false}) end
        if step == 12 then gameObject.set("sprite", "frame", 1) end
        if step % 4 == 0 then print(gameObject.get("sprite", "frame"), gameObject.get("sprite", "animation")) end
    end
    function onAnimationEnd(name) print(name, game.getStep()) end"""
    game = start(source, **GRID)
    game.step(12)
    assert [line.split() for line in game.journal.log] == [["4", "run"], ["3", "run"], ["run", "10"], ["1", "nil"]]
    assert game.object("hero")[Sprite].flip_x and not game.journal.errors


@pytest.mark.parametrize(
    ("tag", "shown"),
    [
        ({}, "12312312"),
        ({"direction": "reverse"}, "32132132"),
        ({"direction": "pingpong"}, "12321232"),
        ({"direction": "pingpong_reverse"}, "32123212"),
        ({"repeat": "2"}, "12312333"),
        ({"direction": "pingpong", "repeat": "1"}, "12333333"),
        ({"direction": "pingpong", "repeat": "2"}, "12321111"),
        ({"direction": "pingpong", "repeat": "3"}, "12321233"),
        ({"direction": "pingpong", "from": 2}, "33333333"),
    ],
)
def test_a_tag_plays_as_in_aseprite(start, tmp_path, tag, shown):
    game = start(image=aseprite(tmp_path, tag, as_list=bool(tag)), animation="go")
    assert "".join(map(str, frames(game, 8))) == shown


def test_frames_keep_their_own_durations_and_a_file_with_no_tags_is_one_animation(start, tmp_path):
    game = start(image=aseprite(tmp_path, durations=(50, 150, 50, 100)), animation="default")
    assert frames(game, 8, 3) == [1, 2, 2, 2, 3, 4, 4, 1]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("image", ["C:\\Users\\Zoë\\art\\hero.png", "/home/zoe/hero.png", "../export/hero.png", None])
def test_an_export_is_read_as_it_was_saved(start, tmp_path, image, encoding):
    file = tmp_path / aseprite(tmp_path, {}, {"from": 2}, image=image)
    file.write_text(json.dumps(json.loads(file.read_text()), indent=1, ensure_ascii=False), encoding, newline="\r\n")
    game = start(image=file.name, animations={"own": {"frames": [4]}})
    assert game.object("hero").get_animations() == ["go", "go 2", "own"] and not game.journal.warnings


@pytest.mark.parametrize(
    ("sprite", "words"),
    [
        ({**GRID, "frame": 5}, 'sprite.frame: got frame 5, but "grid.png" has only 4'),
        ({**GRID, "frame_size": [16, 16]}, "animations.run.frames: got frame 4"),
        ({**GRID, "frame_size": [32, 8]}, "of 16 by 16 pixels, into 0 frames"),
        ({**GRID, "animation": "walk"}, "Its animations are: run."),
        ({**GRID, "image": "grid.json"}, "does not go with an Aseprite file"),
    ],
)
def test_fields_that_do_not_fit_the_image_are_refused_with_their_object(start, sprite, words):
    with pytest.raises(jostle.JostleError) as error:
        start(**sprite)
    assert words in str(error.value) and '"hero"' in str(error.value)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda folder: (folder / "hero.png").write_bytes(b"\x89PNG"), '"hero.png" is not a readable'),
        (lambda folder: (folder / "hero.png").unlink(), '"hero.png" does not exist'),
        (lambda folder: (folder / "hero.json").rename(folder / "heros.json"), 'Did you mean "heros.json"'),
        (lambda folder: paint(folder / "hero.png", [COLORS]), "frames that lie outside"),
        (lambda folder: (folder / "hero.json").write_text('{"frames": ['), "not valid JSON"),
        (lambda folder: (folder / "hero.json").write_text("[1]"), "not a sprite sheet"),
        (lambda folder: aseprite(folder, {"to": 9}), 'tag "go".to'),
        (lambda folder: aseprite(folder, {"repeat": "65535"}), "Lower its Repeat"),
        (lambda folder: aseprite(folder, {}, rotated=True), "rotation off"),
    ],
)
def test_a_broken_file_fails_the_check_and_the_game_goes_on(start, tmp_path, spoil, words):
    aseprite(tmp_path, {})
    spoil(tmp_path)
    game = start("function update() gameObject.playAnimation('go') end", image="hero.json")
    game.step(2)
    assert not game.journal.errors and any(words in text and '"hero"' in text for text in game.journal.warnings)
    checked = call_jostle("check", tmp_path)
    assert checked.returncode == 2 and words in checked.stdout + checked.stderr


def test_any_value_anywhere_in_an_export_gives_frames_or_a_warning(tmp_path):
    rng, text = random.Random(1), (tmp_path / aseprite(tmp_path, {"repeat": "2"}, as_list=True)).read_text()
    for _ in range(60):
        inner = document = json.loads(text)
        while isinstance(inner, dict | list) and (inner is document or rng.random() < 0.8):
            outer, key = inner, rng.choice(list(inner) if isinstance(inner, dict) else range(len(inner)))
            inner = outer[key]
        outer[key] = rng.choice([None, -1, 1e300, float("nan"), "x\0", "²", [], {}, [[]], True, 10**30])
        (tmp_path / "hero.json").write_text(json.dumps(document))
        with jostle.Game({"objects": [{"id": "hero", "sprite": {"image": "hero.json"}}]}, folder=tmp_path) as game:
            assert bool(game.object("hero").get_animations()) != bool(game.journal.warnings)


def test_saving_the_export_changes_the_animation_that_is_playing(start, tmp_path):
    game = start(image=aseprite(tmp_path, {}), animation="go")
    game.step(6)
    aseprite(tmp_path, {"from": 2, "to": 3})
    (reloader := Reloader(game)).reload("hero.json")
    reloader.close()
    assert frames(game, 3) == [4, 3, 4]


def test_a_sprite_can_start_with_no_image_and_swap_its_sheet_in_play(start, tmp_path):
    source = """function update()
        local step = game.getStep()
        if step == 1 then gameObject.set("sprite", "image", "hero.json") gameObject.playAnimation("go") end
        if step == 8 then
            gameObject.set("sprite", "image", "grid.png")
            gameObject.set("sprite", "frame_size", {8, 8})
            gameObject.set("sprite", "animations", {blink = {frames = {4, 3}}})
            gameObject.playAnimation("blink")
        end
    end"""
    aseprite(tmp_path, {})
    game = start(source)
    assert frames(game, 5, 4) == [1, 1, 4, 4, 3]
    assert not game.journal.errors and not game.journal.warnings


def test_an_animation_that_its_new_image_lacks_is_a_warning(start, tmp_path):
    game = start(image=aseprite(tmp_path, {}), animation="go")
    game.object("hero")[Sprite].image = "grid.png"
    game.step()
    assert list(game.journal.warnings) == ['"hero" has no animation "go". It has none.']


def test_spawned_sprites_each_play_from_their_start_and_a_rewind_repeats_it(tmp_path):
    puff = {
        "sprite": {"image": aseprite(tmp_path, {"repeat": "1"}), "animation": "go"},
        "script": lua("function onAnimationEnd() print(game.getStep()) gameObject.destroy() end"),
    }
    spawner = lua("function update() if game.getStep() % 10 == 1 then gameObject.spawn('puff') end end")
    with jostle.Game({"prefabs": {"puff": puff}, "objects": [{"script": spawner}]}, folder=tmp_path) as game:
        game.step(45)
        report = game.report()
        game.step(9)
        game.rewind(45)
        assert report["log"] == ["19", "29", "39"] and game.report()["state_hash"] == report["state_hash"]


def test_a_class_of_the_users_own_takes_the_name_over():
    class Sprite:
        def __init__(self, frame: int = 0):
            self.frame = frame

    with jostle.Game({"objects": [{"id": "a", "sprite": {"frame": 7}}]}, components=[Sprite]) as game:
        game.step()
        assert game.object("a")[Sprite].frame == 7


@pytest.mark.parametrize(
    ("path", "held", "target", "halfway"),
    [
        ("sprite.parallax", 1, 0, 0.5),
        ("sprite.parallax", 1, (0, 3), (0.5, 2)),
        ("sprite.parallax", (0, 2), 1, (0.5, 1.5)),
        ("sprite.parallax.x", 1, 0, (0.5, 1)),
        ("sprite.size", 1, 3, (2, 2)),
        ("particles.speed", (1, 2), 4, (2.5, 3)),
        ("particles.speed", 2, (0, 4), (1, 3)),
    ],
)
def test_a_field_that_takes_a_number_or_a_pair_is_tweened_between_either(start, path, held, target, halfway):
    game, field = start(**GRID), path.split(".")[:2]
    hero = game.object("hero")
    hero.set(*field, held)
    hero.tween(path, target, 1)
    game.step(30)
    assert hero.get(*field) == pytest.approx(halfway)


def test_one_number_is_a_square_frame(start):
    assert start(image="grid.png", frame_size=8, frame=4).object("hero")[Sprite].frame_size == (8, 8)


@pytest.mark.parametrize(
    ("sprite", "remedy"),
    [({"file": "grid.png"}, 'Did you mean "image"'), ({"animations": {"run": {"frames": [0, 1]}}}, "count from 1")],
)
def test_habits_from_other_engines_get_a_remedy(start, sprite, remedy):
    with pytest.raises(jostle.SceneError, match=remedy):
        start(**sprite)


def test_python_hears_the_end_of_a_clip(start):
    game, ended = start(**GRID), []
    game.object("hero").on_animation_end(ended.append)
    game.object("hero").play_animation("run", loop=False)
    game.step(30)
    assert ended == ["run"]
    with pytest.raises(jostle.JostleError, match="flip_x"):
        game.object("hero").scale = (-1, 1, 1)


def test_a_missing_image_that_a_script_sets_is_reported_with_no_window(start):
    game = start("function update() gameObject.set('sprite', 'image', 'gird.png') end", image="grid.png")
    game.step()
    (warning,) = game.report()["warnings"]
    assert warning.startswith('"hero" is drawn without its sprite.') and 'Did you mean "grid.png"' in warning


@pytest.mark.parametrize(
    ("source", "warned"), [("", ["coin", "gem"]), ('gameObject.set("shape", "type", "sphere")', ["gem"])]
)
def test_a_sprite_that_is_meant_to_collide_warns_unless_its_script_gives_it_a_shape(tmp_path, source, warned):
    paint(tmp_path / "coin.png", [COLORS[:1]], 8)
    loose = {"sprite": {"image": "coin.png"}, "collider": {"trigger": True}}
    coin = {"id": "coin", **loose, "script": lua(f"function init() {source} end")}
    with jostle.Game({"prefabs": {"gem": loose}, "objects": [coin]}, folder=tmp_path) as game:
        for _ in range(2):
            game.spawn_prefab("gem")
            game.step()
        assert [text.partition(" but no shape")[0] for text in game.journal.warnings] == [
            f'"{id}" has a collider' for id in warned
        ]
