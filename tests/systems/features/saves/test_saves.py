"""What a game keeps between runs: whose it is, and that nothing loses it."""

import json
import os
import re
import sqlite3
import subprocess
import tomllib
from contextlib import closing

import pytest

import jostle
from jostle.runtime.cli.commands import demo_files, main
from jostle.systems.base.files import write_atomically
from jostle.systems.features.saves.save_file import save_path
from support import jostle_command, save_file_for

COUNTER = """[[objects]]
script.source = 'function init() game.save("n", (game.load("n") or 0) + 1) end'
"""


def write(folder, id=None, name="main.toml", body=COUNTER):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text((f"id = {json.dumps(id)}\n" if id else "") + body)
    return folder


def runs(path):
    with jostle.Game.load(path) as game:
        assert not game.journal.errors and not game.journal.warnings
        return game.saves.load("n")


def write_format_1(folder, text):
    save_file_for(folder).parent.mkdir(parents=True, exist_ok=True)
    save_file_for(folder).write_text(text)
    return save_file_for(folder)


def test_saves_follow_the_id_to_another_folder_and_into_other_scenes(tmp_path):
    first = write(write(tmp_path / "first", "me.game"), name="levels/two.toml")
    assert runs(first) == 1
    second = first.rename(tmp_path / "second")
    assert (runs(second), runs(second / "levels/two.toml"), runs(write(first, "me.other"))) == (2, 3, 1)


def test_a_game_that_gains_an_id_takes_over_its_folders_saves_before_it_looks_at_them(tmp_path):
    folder = write(tmp_path / "first")
    assert (runs(folder), runs(folder)) == (1, 2)
    jostle.Game.load(write(folder, "me.game", body="")).close()
    assert runs(write(folder.rename(tmp_path / "second"), "me.game")) == 3


def test_a_lone_scene_that_gains_an_id_leaves_its_neighbours_their_saves(tmp_path):
    write(write(tmp_path, name="a.toml"), name="b.toml")
    assert runs(tmp_path / "a.toml") == 1
    write(tmp_path, "me.a", name="a.toml")
    assert [runs(tmp_path / name) for name in ("a.toml", "a.toml", "b.toml", "a.toml")] == [2, 3, 2, 4]


def test_an_id_that_does_not_count_is_reported(tmp_path):
    write(write(tmp_path, "me.game"), "me.level", name="level.toml")
    for words in ("only main.toml names the game", "cannot be read from main.toml"):
        with jostle.Game.load(tmp_path / "level.toml") as game:
            assert [words in warning for warning in game.journal.warnings] == [True]
        write(tmp_path, body="[[")


def test_any_id_makes_its_own_plain_file_in_the_saves_folder(tmp_path):
    ids = ["../../out", "..\\out", "/tmp/x", "C:x", "CON", "nul.txt", "a.", "a ", "a", "A", "日本", "中国", "x" * 1000]
    assert [runs(write(tmp_path / "game", id)) for id in ids] == [1] * len(ids)
    files = [path for path in tmp_path.rglob("*") if path.is_file() and path.name != "main.toml"]
    assert {file.parent for file in files} == {tmp_path / "user-data" / "saves"}
    assert len({file.name.lower() for file in files}) == len(ids)
    assert all(re.fullmatch(r"[\w-]{14,53}\.sqlite", file.name, re.ASCII) for file in files)


def test_new_makes_an_id_and_check_suggests_one(tmp_path, capsys):
    for place in ("a", "b"):
        main(["new", str(tmp_path / place / "My Game")])
    one, other = (tomllib.loads(file.read_text())["id"] for file in tmp_path.rglob("main.toml"))
    assert one != other and one.startswith("my-game.")
    assert (main(["check", str(tmp_path / "a" / "My Game")]), "no id" in capsys.readouterr().out) == (0, False)
    assert main(["check", str(write(tmp_path / "plain"))]) == 0
    assert re.search(r'no id.*id = "plain\.\w+" at the top of main.toml', capsys.readouterr().out)


def test_bundled_games_that_save_have_ids():
    names = ("minigolf", "pinball", "platformer", "skirmish")
    assert len({tomllib.loads(demo_files()[name].read_text("utf-8"))["id"] for name in names}) == len(names)


@pytest.mark.parametrize("id", [None, "me.game"])
def test_format_1_moves_over_whole_and_once(tmp_path, id):
    values = {"": 0, "caf\udce9": "\udcff\0", "big": 2**63 - 1, "whole": 2.0, "far": {"$number": ["inf"]}, "no": False}
    text = json.dumps({"format": 1, "values": values | {"gone": 1}})
    old = write_format_1(write(tmp_path, id, body=""), text)
    with jostle.Game.load(tmp_path) as game:
        assert game.saves.load("gone") == 1
        game.saves.save("gone", None)
    with jostle.Game.load(tmp_path) as game:
        assert (game.saves.load("gone"), repr(game.saves.load("whole")), game.saves.at_start) == (None, "2.0", values)
    assert [kept.read_text() for kept in old.parent.glob("*.old-*")] == [text]


def test_two_copies_keep_each_others_keys_and_the_last_write_wins(tmp_path):
    with jostle.Game(folder=tmp_path) as one, jostle.Game(folder=tmp_path) as other:
        for game, key, value in [
            (one, "both", 1),
            (other, "both", 2),
            (one, "a", 3),
            (other, "b", 4),
            (one, "both", 1),
        ]:
            game.saves.save(key, value)
    with jostle.Game(folder=tmp_path) as game:
        assert [game.saves.load(key) for key in ("both", "a", "b")] == [1, 3, 4]


def test_two_processes_that_save_at_once_lose_nothing(tmp_path):
    write(tmp_path, body="""[[objects]]
script.source = 'function update() game.save(math.random(1 << 60) .. "", true) end'""")  # fmt: skip
    commands = [jostle_command("run", tmp_path, "--headless", "--steps", 100, "--seed", seed) for seed in (1, 2)]
    assert [process.wait(120) for process in [subprocess.Popen(command) for command in commands]] == [0, 0]
    with jostle.Game(folder=tmp_path) as game:
        game.saves.load("any")
        assert len(game.saves.at_start) == 200


@pytest.mark.skipif(not os.path.exists("/proc/self/io"), reason="counts bytes as Linux does")
def test_a_small_save_moves_few_bytes_beside_a_large_one(tmp_path):
    def moved():
        with open("/proc/self/io") as counts:
            return sum(int(line.split()[1]) for line in counts if line.startswith(("rchar", "wchar")))

    with jostle.Game(folder=tmp_path) as game:
        game.saves.save("world", "x" * 10_000_000)
        before = moved()
        game.saves.save("score", 1)
        assert 0 < moved() - before < 200_000
        with pytest.raises(jostle.JostleError, match="16 MB"):
            game.saves.save("more", "x" * 7_000_000)
        game.saves.save("world", None)
        game.saves.save("more", "x" * 7_000_000)


@pytest.mark.parametrize("place", [save_file_for, save_path])
@pytest.mark.parametrize(
    "text", ['{"format": 1, "val', '{"format": 1e999}', '{"format": 1, "values": {"a": {"$x": []}}}']
)
def test_a_damaged_save_is_kept(tmp_path, place, text):
    file = write_format_1(write(tmp_path), text).rename(place(tmp_path))
    with jostle.Game.load(tmp_path) as game:
        assert ["damaged" in warning for warning in game.journal.warnings] == [True]
    assert ([kept.read_text() for kept in file.parent.glob("*.broken-*")], runs(tmp_path)) == ([text], 2)


def test_a_newer_save_is_left_alone(tmp_path):
    runs(write(tmp_path))
    with closing(sqlite3.connect(save_path(tmp_path))) as database:
        database.execute("PRAGMA user_version = 3")
    before = save_path(tmp_path).read_bytes()
    with jostle.Game.load(tmp_path) as game:
        assert ["Upgrade" in error.message for error in game.journal.errors.values()] == [True]
    assert save_path(tmp_path).read_bytes() == before


@pytest.mark.parametrize("obstacle", ["a folder as the file", "a file as the folder", "held", "damaged and held"])
def test_a_save_out_of_reach_tells_the_player(tmp_path, obstacle, monkeypatch, request):
    write(tmp_path)
    if obstacle == "a folder as the file":
        save_path(tmp_path).mkdir(parents=True)
    elif obstacle == "a file as the folder":
        (tmp_path / "user-data").write_text("")
    elif obstacle == "held":
        runs(tmp_path)
        monkeypatch.setattr("jostle.systems.features.saves.save_file._BUSY_SECONDS", 0.01)
        database = sqlite3.connect(save_path(tmp_path))
        request.addfinalizer(database.close)
        database.execute("BEGIN IMMEDIATE")
    else:
        write_format_1(tmp_path, "{")
        refuse_renames(monkeypatch, 1000)
    with jostle.Game.load(tmp_path) as game:
        (error,) = game.journal.errors.values()
    assert re.search(r"Your (saved game could not be read|progress could not be saved) .*user-data", error.message)
    assert "bug" not in error.message.replace(str(tmp_path), "")


def refuse_renames(monkeypatch, times):
    """As Windows does while another program has the file open."""
    replace, refusals = os.replace, iter(range(times))

    def held(source, target):
        if next(refusals, None) is not None:
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", held)
    monkeypatch.setattr("time.sleep", lambda seconds: None)


def test_a_write_waits_for_a_scanner_and_then_gives_up_cleanly(tmp_path, monkeypatch):
    refuse_renames(monkeypatch, 3)
    write_atomically(tmp_path / "file", b"first")
    refuse_renames(monkeypatch, 1000)
    with pytest.raises(jostle.JostleError, match="Access is denied"):
        write_atomically(tmp_path / "file", b"second")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"first"]
