"""game.readData."""

import pytest

import jostle
from jostle.components.limits import MAX_DATA_BYTES
from jostle.runtime.reload.reloader import Reloader
from support import call_jostle


@pytest.fixture
def load(tmp_path):
    def start(script, **files):
        (tmp_path / "scripts").mkdir(exist_ok=True)
        (tmp_path / "main.toml").write_text('objects = [{ id = "a", script = "scripts/a.lua" }]')
        (tmp_path / "scripts/a.lua").write_text(script)
        for name, data in files.items():
            (tmp_path / name.replace("_", ".")).write_bytes(data if isinstance(data, bytes) else data.encode())
        return jostle.Game.load(tmp_path)

    return start


def test_it_gives_tables_and_text_however_the_files_were_saved(load):
    script = """game.readData("a.json").list[1] = 9
    game.state = { json = game.readData("a.json"), toml = game.readData("../b.TOML"), text = game.readData("/c.csv") }"""
    files = {
        "a_json": '{"list": [1, 2.5, true], "none": null, "é": "ü"}'.encode("utf-16"),
        "b_TOML": "day = 2024-02-29\r\n[[wave]]\r\nsize = 3".encode("utf-8-sig"),
        "c_csv": "{a,b\r\n1,2",
    }
    with load(script, **files) as game:
        assert game.state == {
            "json": {"list": [1, 2.5, True], "é": "ü"},
            "toml": {"day": "2024-02-29", "wave": [{"size": 3}]},
            "text": "{a,b\n1,2",
        }
        assert game.read_data("a.json")["none"] is None


@pytest.mark.parametrize(
    ("path", "data", "words"),
    [
        ("x.json", '{\n"a": 1,\n}', "x.json, line 3"),
        ("x.json", "[" * 100 + "]" * 100, "x.json: a value is nested more than 64"),
        ("x.json", "[NaN]", "x.json: a value got nan"),
        ("x.json", " " * (MAX_DATA_BYTES + 1), "the limit is 2 MB"),
        ("y.json", "1", "does not exist"),
        ("../../x.json", "1", "outside the game's folder"),
    ],
    ids=["syntax", "deep", "nan", "large", "missing", "outside"],
)
def test_a_bad_file_is_an_error_of_the_script_and_check_finds_it(load, tmp_path, path, data, words):
    with load(f'function init() game.readData("{path}") end', x_json=data) as game:
        (error,) = game.journal.errors.values()
        assert (words in str(error), error.file) == (True, "scripts/a.lua")
    assert words in call_jostle("check", tmp_path).stderr


def test_saving_the_file_updates_the_variables_that_hold_it(load, tmp_path):
    script = """local data, tuning, steps = game.readData("x.json"), require "tuning", 0
    function update() steps = steps + 1 game.state = { deep = data.a.b.c.d.e, top = tuning.speed, steps = steps } end"""
    text = '{"speed": %d, "a": {"b": {"c": {"d": {"e": %d}}}}}'
    with load(script, x_json=text % (1, 1), tuning_lua='return game.readData("x.json")') as game:
        reloader = Reloader(game)
        for steps, (saved, top, deep) in enumerate(((text % (1, 2), 1, 2), ("{", 1, 2), (text % (3, 2), 3, 2)), 1):
            (tmp_path / "x.json").write_text(saved)
            reloader.reload("x.json")
            game.step()
            assert game.state == {"deep": deep, "top": top, "steps": steps}
            assert (reloader.problem or "").startswith("x.json, line 1") == (saved == "{")
        reloader.close()
        assert tmp_path / "x.json" in game.simulation.scene.folder.used
