"""The scene keys of the release, with their defaults, ranges and choices."""

import json

import jostle
from jostle import components

REQUIRED = {
    "Hull": {"vertices": [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]},
    "Mesh": {"file": "wedge.obj"},
    "Joint": {"a": "door"},
    "Wheel": {"position": [0, 0, 0]},
    "CollisionGroup": {"group_id": 1},
    "Script": {"source": ""},
}
COMPONENTS = "Body Camera Character Cloth Collider Conveyor Joint Light Material Script Text Vehicle Water"
PLACES = {
    "PhysicsSettings": "physics",
    "WindowSettings": "window",
    "CollisionGroup": "collision_groups.[]",
    "Motor": "objects.[].joint.motor",
    "Spring": "objects.[].joint.spring",
    "Wheel": "objects.[].vehicle.wheels.[]",
    "Surface": "objects.[].shape(mesh).surfaces.*",
    "SoftBody": "objects.[].soft_body",
    **{name: f"objects.[].shape({name.lower()})" for name in ("Cube", "Sphere", "Cylinder", "Capsule", "Hull", "Mesh")},
    **{name: f"objects.[].{name.lower()}" for name in COMPONENTS.split()},
}


def test_scene_keys(command, tmp_path, schema_facts, as_released):
    assert command("new", tmp_path / "new")[0] == 0
    facts = schema_facts(json.loads((tmp_path / "new/.jostle/scene.schema.json").read_text("utf-8")))
    as_released({path: entry for path, entry in facts.items() if not path.startswith("prefabs.*.")})


def test_component_fields(frozen, as_released):
    """Each class takes every key of its table, and reads back each default and each choice."""
    keys = frozen("scene_keys")
    fields = {
        name: {path.rpartition(".")[2]: facts for path, facts in keys.items() if path.rpartition(".")[0] == place}
        for name, place in PLACES.items()
    }
    fields["Identity"] = {key: keys[f"objects.[].{key}"] for key in ("id", "name", "tags", "enabled")}
    fields["Transform"] = {key: keys[f"objects.[].{key}"] for key in ("position", "rotation", "scale", "parent")}
    seen = {}
    for name, table in fields.items():
        make, needed = getattr(components, name), REQUIRED.get(name, {})
        for field in table.keys() - {"[]"}:
            value = getattr(make(**needed), field)
            seen[f"{name}.{field}"] = {"default": value}
            if field != "type" or not issubclass(make, components.Shape):
                assert getattr(make(**needed | {field: value}), field) == value
                for word in table[field].get("choices", ()):
                    seen[f"{name}.{field}"][word] = getattr(make(**needed | {field: word}), field)
    as_released(seen)


def test_every_key_and_button(frozen):
    keys = list(frozen("scene_keys")["actions.*.[]"]["choices"])
    assert len(keys) > 100
    with jostle.Game({"actions": {f"on_{key}": [key] for key in keys}}) as game:
        for key in keys:
            game.input.feed_tables([{"press": key}])
            game.step()
            assert game.input.is_down(key) and game.input.is_down(f"on_{key}")
            game.input.feed_tables([{"release": key}])
