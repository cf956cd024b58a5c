"""The text editor under SceneFile, against the real parsers."""

import copy
import random

import pytest

from jostle.runtime.scenes.source import Source

TOML = '''#:schema x.json
# About the file.

name = "Odd \\"forms\\" # not a comment"  # trailing
"quoted key" = 'lit#eral'
physics.gravity = [0, -9.81, 0]
physics.rate = 60

[[objects]]  # first
id = "a"
shape = { type = "cube", size = [1, 2, 3], deep.er = 1, deep.est = {} }
tags = [
  "x",  # why
  "y"
]
rows = [
  { n = 1 },  # one
  { n = 2 },
]

[prefabs.ball.shape]
type = "sphere"

# About b.
[[ objects ]]
  id = "b"
  body.mass = 1_000
  source = """
[[objects]]
print("}")\\""""""

  [objects.collider]
  friction = 0.5

  [[objects.children]]
  id = "c"

  [[objects.children]]
  [objects.children.body]

[[objects]]
id = \'\'\'d\'\'\''''
JSON = """{
  "name": "x \\u00e9 #]",
  "physics": {"gravity": [0, -9.81, 0], "rate": 6e1},
  "objects": [
    {"id": "a", "tags": [], "shape": {}, "none": null},
    {
      "id" : "b"
      , "children": [{"id": "c"}, {"id": "d", "body": {"mass": 2}}]
    }
  ]
}
"""
VALUES = [
    1,
    -2.5,
    True,
    "plain",
    'a "b"\n\\c\n',
    "'''\n\x7f",
    [],
    [1, 2],
    {},
    {"k": {"l": 1}},
    [{"m": 1}, {"n": "é" * 99}],
]


def places(value, path=()):
    if isinstance(value, dict | list):
        yield path, value
        for key, entry in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places(entry, (*path, key))


def pruned(document):
    """A top-level table or list that was only implied goes when it is emptied."""
    return {key: value for key, value in document.items() if value not in ({}, [])}


@pytest.mark.parametrize(("text", "file"), [(TOML, "s.toml"), (JSON, "s.json"), ("", "s.toml"), ("{}", "s.json")])
def test_random_edits_read_back_as_made(text, file):
    for seed in range(60):
        rng, source = random.Random(seed), Source(text, file)
        for _ in range(8):
            model = copy.deepcopy(source.data)
            path, holder = rng.choice(list(places(model)))
            keys = list(holder) if isinstance(holder, dict) else list(range(len(holder)))
            value = copy.deepcopy(rng.choice(VALUES))
            if isinstance(holder, list) and holder and isinstance(holder[0], dict):
                value = {"made": value}
            action = rng.choice(["add", "set", "remove"]) if keys else "add"
            if action == "add" and isinstance(holder, list):
                source.put((*path, len(holder)), value)
                holder.append(value)
            elif action == "remove":
                del holder[key := rng.choice(keys)]
                source.remove((*path, key))
            else:
                holder[key := rng.choice(keys) if action == "set" else rng.choice(["new", "new key", "a.b"])] = value
                source.put((*path, key), value)
            assert pruned(source.data) == pruned(model), (seed, action, path, source.text)


@pytest.mark.parametrize(("text", "file"), [(TOML, "s.toml"), (JSON, "s.json")])
def test_putting_back_what_is_there_changes_no_character(text, file):
    source = Source(text, file)
    source.put((), copy.deepcopy(source.data))
    assert source.text == text


def test_a_new_item_leaves_each_comment_on_its_line():
    source = Source(TOML, "s.toml")
    source.put(("objects", 0, "rows", 2), {"n": 3})
    source.put(("objects", 0, "tags", 2), "z")
    source.remove(("objects", 0, "rows", 1))
    assert '  "x",  # why\n  "y",\n  "z"\n]\nrows = [\n  { n = 1 },  # one\n  { n = 3 },\n]' in source.text
