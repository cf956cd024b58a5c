"""Lua answers most getters from its own copies, and queues most setters. Python's methods do neither."""

import json
import random

import pytest

from support import NO_GRAVITY

LOOK = {"shape": {"type": "cube"}, "collider": {"visual_only": True}, "material": {}}
BALL = {"shape": {"type": "sphere", "radius": 0.1}, "collider": {"collides_with": []}, "material": {}}
OBJECTS = [
    {"id": "top", "text": {}, **LOOK},
    {"id": "arm", "parent": "top", "position": [1, 0, 0], **LOOK},
    {"id": "hand", "parent": "arm", "position": [0, 1, 0], "tags": ["red"], **LOOK},
    {"id": "loose", "parent": "arm", "position": [0, 0, 3], "body": {}, **BALL},
    {"id": "hat", "parent": "loose", "position": [0, 1, 0], **LOOK},
    {"id": "ball", "position": [9, 0, 0], "body": {}, **BALL},
    {"id": "upright", "position": [0, 9, 0], "body": {"lock_rotation": True}, **BALL},
    {"id": "flat", "position": [9, 9, 0], "body": {"lock_2d": True}, **BALL},
    {"id": "lift", "position": [0, -9, 0], "body": {"motion": "kinematic"}, **BALL},
    {"id": "whole", "position": [-9, 0, 0], "body": {}, "collider": {"compound": True, "collides_with": []}},
    {"id": "part", "parent": "whole", **BALL},
]
IDS = [each["id"] for each in OBJECTS]
GETTERS = {
    **{f"get{name.title().replace('_', '')}": name for name in ("position", "rotation", "euler", "scale", "mass")},
    **{f"get{name.title().replace('_', '')}": name for name in ("world_position", "world_rotation", "forward", "up")},
    "getLinearVelocity": "velocity",
    "getAngularVelocity": "angular_velocity",
    "getName": "name",
    "isAwake": "is_awake",
    "isEnabled": "enabled",
}
SETTERS = {
    f"set{name[3:]}": GETTERS[name] for name in GETTERS if name.endswith(("tPosition", "Euler", "Scale", "city"))
}
METHODS = {"addForce": "add_force", "addTorque": "add_torque", "addImpulse": "add_impulse", "lookAt": "look_at"}
PLAYER = """
function update()
  for _, call in ipairs(properties.steps[game.getStep()]) do
    local result = gameObject.getObject(call[1])[call[2]](table.unpack(call, 3))
    if call[2] == "getParent" then result = result and result.getId() or "" end
    if type(result) == "table" and result.x then result = { result.x, result.y, result.z, result.w } end
    if call[2] == "getObjectsByTag" then result = #result end
    if call[2] ~= "sphereQuery" and result ~= nil then table.insert(game.state.seen, result) end
  end
end
game.state.seen = {}"""


def random_call(rng):
    vector, share = [rng.uniform(0.5, 2) for _ in range(3)], rng.random()
    fields = [
        ("material", "opacity", share),
        ("material", "color", [share, 0, 1]),
        ("material", "visible", share > 0.5),
    ]
    fields.append(("text", "value", f"é {share}"))
    edits = [
        ("set", "body", "mass", 1 + share),
        ("set", "body", "lock_rotation", share > 0.5),
        ("set", "body", "motion", rng.choice(["dynamic", "kinematic"])),
        ("set", "identity", "tags", ["red"] * (share > 0.5) + ["any"]),
        ("set", "identity", "name", str(share)),
        ("set", "transform", "scale", vector),
        ("setEnabled", share > 0.3),
        ("setParent", "top", share > 0.5),
    ]
    others = [("get", *rng.choice(fields)[:2]), ("get", "body", "mass"), ("hasTag", "red"), ("getParent",)]
    choices = {
        8: (rng.choice(list(GETTERS)),),
        6: (rng.choice([*SETTERS, *METHODS]), vector),
        2: ("set", *rng.choice(fields)),
        3: rng.choice([*others, ("getObjectsByTag", "red"), ("sphereQuery", 1)]),
        0.6: rng.choice(edits),
    }
    call = rng.choices(list(choices.values()), list(choices))[0]
    return [rng.choice(IDS[call[0] == "setParent" :]), *call]


def call_from_python(game, id, name, *arguments):
    target = game.object(id)
    if name in GETTERS:
        return getattr(target, GETTERS[name])
    if name in SETTERS or name == "setEnabled":
        return setattr(target, SETTERS.get(name, "enabled"), *arguments)
    special = {
        "getParent": lambda: target.parent.id if target.parent else "",
        "setParent": lambda parent, keep: game.simulation.world.hierarchy.set_parent(
            target.node, game.object(parent).node, keep_world=keep
        ),
        "getObjectsByTag": lambda tag: sum(game.object(each).has_tag(tag) for each in IDS),
        "sphereQuery": lambda radius: None,
    }
    return (special.get(name) or getattr(target, {**METHODS, "hasTag": "has_tag"}.get(name, name)))(*arguments)


@pytest.mark.parametrize("seed", range(3))
def test_random_calls_from_lua_give_what_they_give_from_python(play, engine, seed):
    rng = random.Random(seed)
    steps = [[random_call(rng) for _ in range(150)] for _ in range(10)]
    if engine == "pymunk":
        # It runs only bodies that are locked to the plane, and these edits would make others.
        steps = [[call for call in calls if call[2:3] != ["body"] and call[1] != "setParent"] for calls in steps]
    script = {"source": PLAYER, "properties": {"steps": json.loads(json.dumps(steps))}}
    scripted, plain = play(*OBJECTS, {"script": script}, physics=NO_GRAVITY), play(*OBJECTS, physics=NO_GRAVITY)
    expected = []
    plain.add_system(
        lambda *_: expected.extend((call, call_from_python(plain, *call)) for call in steps[plain.steps - 1])
    )
    scripted.step(len(steps)), plain.step(len(steps))
    expected = [(call, result) for call, result in expected if result is not None]
    for place, (seen, (call, result)) in enumerate(zip(scripted.state["seen"], expected, strict=True)):
        wanted = list(result) if isinstance(result, tuple) else result
        assert seen == wanted or seen == pytest.approx(wanted, rel=1e-5, abs=1e-5), (place, call)
    for id in IDS:
        for name in ("world_position", "world_rotation", "velocity", "angular_velocity"):
            wanted = tuple(getattr(plain.object(id), name))
            assert tuple(getattr(scripted.object(id), name)) == pytest.approx(wanted, rel=1e-5, abs=1e-5), (id, name)


def test_tweens_of_a_whole_hierarchy_add_up_and_callbacks_see_them(in_lua):
    in_lua(
        """
        local top, arm, hand, seen = get("top"), get("arm"), get("hand"), nil
        tween.to(top, "euler", { 0, 0, 90 }, 0.1)
        tween.to(top, "scale", 2, 0.1)
        tween.to(arm, "position", { 2, 0, 0 }, 0.1)
        tween.to(arm, "position.z", 5, 0.1)
        tween.to(hand, "scale.y", 3, 0.1, { onComplete = function() seen = hand.getWorldPosition() end })
        wait(8)
        near(seen, V(-2, 4, 10)) near(hand.getScale(), V(1, 3, 1))
        """,
        *OBJECTS[:3],
    )


def test_a_query_leaves_queued_writes_to_be_read_back(in_lua):
    in_lua(
        """
        local ball = get("ball")
        ball.setLinearVelocity(6, 0, 0) ball.set("material", "opacity", 0.5) ball.setPosition(0, 0, 3)
        same(gameObject.raycast(V(0, 0, 1), 5)[1].shape, "ball")
        same(ball.getLinearVelocity(), V(6, 0, 0)) same(ball.get("Material", "Opacity"), 0.5)
        raises("material.opacity", ball.set, "material", "opacity", 2) raises("scale", ball.setScale, 0)
        ball.setPosition(0, 0, 0) wait(10)
        near(ball.getPosition().x, 1, 0.11)
        """,
        {"id": "ball", "shape": {"type": "sphere"}, "body": {}, "material": {}},
    )


def test_a_queued_mass_counts_from_the_next_call(in_lua):
    in_lua(
        """
        local ball, whole = get("ball"), get("whole")
        same(ball.getMass(), 2) same(whole.getMass(), 8)
        ball.addImpulse(2, 0, 0) ball.set("body", "mass", 4) ball.addImpulse(2, 0, 0)
        same(ball.getMass(), 4) near(ball.getLinearVelocity().x, 1.5)
        whole.set("body", "mass", 3) wait(1) same(whole.getMass(), 3)
        ball.addForce(600, 0, 0) ball.set("body", "mass", 10) ball.set("collider", "friction", 0.25) wait(1)
        near(ball.getLinearVelocity().x, 2.5, 0.01) same(ball.get("collider", "friction"), 0.25)
        raises("body.mass", ball.set, "body", "mass", 0) raises("collider.friction", ball.set, "collider", "friction", -1)
        """,
        {"id": "ball", "shape": {"type": "sphere"}, "collider": {}, "body": {"mass": 2, "linear_damping": 0}},
        {"id": "whole", "position": [0, 9, 0], "body": {"mass": 8}, "collider": {"compound": True}},
        {"id": "part", "parent": "whole", "shape": {"type": "cube"}},
    )
