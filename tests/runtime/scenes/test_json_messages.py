"""A message about JSON is spelt as JSON."""

import json

import pytest

import jostle
from jostle.runtime.cli.commands import main


@pytest.mark.parametrize(
    ("scene", "words"),
    [
        ([None], "got [null], but a scene is a JSON object"),
        ({"objects": {"id": "a"}}, 'got {"id": "a"}, but needs a list of objects'),
        ({"objects": [None]}, "got null, but needs a JSON object"),
        ({"objects": [{"position": [True, None, "a"]}]}, 'got [true, null, "a"]'),
        ({"objects": [{"mass": 1}]}, 'write "body": {"mass": ...}'),
        ({"objects": [{"collider": {"mass": 1}}]}, 'write "body": {"mass": ...}'),
        ({"objects": [{"body": 3}]}, "needs a JSON object with any of"),
        ({"objects": [{"shape": {}}]}, '{"type": "cube"}'),
        ({"gravity": [0, 0, 0]}, 'Put it inside "physics"'),
        ({"body": {}}, 'an entry of "objects"'),
        ({"actions": [False]}, "got [false], but needs a JSON object"),
    ],
)
def test_a_json_scene(tmp_path, scene, words):
    (tmp_path / "a.json").write_text(json.dumps(scene))
    with pytest.raises(jostle.JostleError) as refusal:
        jostle.Game.load(tmp_path / "a.json")
    assert words in str(refusal.value) and "table" not in str(refusal.value).replace(str(tmp_path), "")


def test_a_json_prefab_and_its_toml_scene_each_get_their_own_spelling(tmp_path):
    (tmp_path / "main.toml").write_text('[prefabs]\na = "a.json"\n[[objects]]\nmass = 1')
    (tmp_path / "a.json").write_text('{"friction": 1, "position": null}')
    with pytest.raises(jostle.SceneError) as refusal:
        jostle.Game.load(tmp_path)
    for words in ("body = { mass = ... }", '"collider": {"friction": ...}', "got null"):
        assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("entries", "status", "words"),
    [
        ({"press": None}, 2, 'got {"press": null}'),
        ([{"mouse": [True, None]}], 2, "got [true, null]"),
        ([{"press": "a"}, {"step": 2}, {"press": None, "strength": 1}], 0, "entry 2 (and 1 more) has no action"),
        ([{"press": "a"}, {"scroll": 0}, {"mouse": [0, 0]}], 0, None),
    ],
)
def test_an_input_file(tmp_path, capsys, entries, status, words):
    (tmp_path / "main.toml").write_text("")
    (tmp_path / "keys.json").write_text(json.dumps(entries))
    assert main(["run", str(tmp_path), "--headless", "--steps", "3", "--input", str(tmp_path / "keys.json")]) == status
    said = "".join(capsys.readouterr())
    assert words in said if words else "no action" not in said
