"""What single calls from Lua cost. Each is a step with the calls, less a step without, so work put off is counted."""

import math
import sys
import time
from pathlib import Path

import jostle

PROBES = [(1.3 * (n % 40) - 26, 1.2, 1.7 * (n // 40) - 21) for n in range(1000)]
QUERIES = {
    "ray": "game.castRay(place, place + way)",
    "overlap": "gameObject.sphereQuery(1.5)",
    "box": "gameObject.boxQuery(1.5, 1, 1)",
    "sweep": "game.castSphere(place, place + way, 0.3)",
}
WAYS = {"box": (8, -1, 6), "mesh": (8, -2, 6)}
"""Most casts meet a ball. On the mesh, the others go on to meet that."""
CALLS = [
    *(f"get{what}()" for what in ("Position", "Rotation", "Euler", "Scale", "WorldPosition", "WorldRotation")),
    *(f"get{what}()" for what in ("Forward", "LinearVelocity", "AngularVelocity", "Mass", "Name", "Parent")),
    *("isAwake()", "isEnabled()", "hasTag('enemy')", "get('collider', 'friction')"),
    *("setPosition(x + t, 0, 0)", "setEuler(0, t, 0)", "setRotation(0, t, 0, 1)", "setScale(1 + t)", "lookAt(0, t, 9)"),
    *("setLinearVelocity(0, t, 0)", "setAngularVelocity(0, t, 0)", "addForce(0, t, 0)", "addImpulse(0, t, 0)"),
    *("addTorque(0, t, 0)", "set('material', 'opacity', t)", "set('material', 'color', { t, t, t })"),
]
NUMBERS = ["set('collider', 'friction', t)", "set('body', 'mass', 1 + t)", "set('body', 'linear_damping', t)"]
_NEEDS_BODY = ("Velocity", "add", "Mass", "Awake", "set('collider", "'body'")


def step_seconds(objects, engine="rapier", steps=20):
    with jostle.Game({"physics": {"gravity": [0, 0, 0]}, "objects": objects}, engine=engine) as game:
        game.step(5)
        started = time.process_time()
        game.step(steps)
        assert not game.journal.errors, game.journal.errors
        return (time.process_time() - started) / steps


def crowd(times, floor="box"):
    """A floor, and 500 drifting balls for each of `times`, all as dense."""
    side = math.ceil(math.sqrt(500 * times))
    ground = {"position": [0, -0.5, 0], "shape": {"type": "cube", "size": [4 * side, 1, 4 * side]}}
    if floor == "mesh":
        lines = [f"v {2 * x} {0.2 * math.sin(x + z) - 0.2} {2 * z}" for x in range(-25, 26) for z in range(-25, 26)]
        lines += [f"f {n} {n + 1} {n + 52} {n + 51}" for n in range(1, 51 * 50) if n % 51]
        Path("floor.obj").write_text("\n".join(lines))
        ground = {"shape": {"type": "mesh", "file": "floor.obj"}}
    places = ([3 * (n % side - side / 2), 1, 3 * (n // side - side / 2)] for n in range(500 * times))
    ball = {"shape": {"type": "sphere"}, "body": {"velocity": [1, 0, 0], "lock_2d": True}}
    return [ground, *({"position": place, **ball} for place in places)]


def query(kind, engine, times, floor):
    def seconds(call):
        head = f"local place, way = gameObject.getPosition(), vmath.vector3{WAYS[floor]}"
        probes = [{"position": place, "script": {"source": f"{head} function update() {call} end"}} for place in PROBES]
        with jostle.Game(
            {"physics": {"gravity": [0, 0, 0]}, "objects": [*crowd(int(times), floor), *probes]}, engine=engine
        ) as game:
            game.step(5)
            # The rest of a large world's step would drown the difference. The index is refreshed within this phase.
            timings = game.simulation.app.schedule.timings = {}
            game.step(20)
            assert not game.journal.errors, game.journal.errors
            return timings["update"] / 20

    return seconds(QUERIES[kind]) - seconds("")


def _call_seconds(call, parent):
    """Ten calls a step on each of 300 objects: bodies where the call needs one, and otherwise decoration."""
    solid = any(word in call for word in _NEEDS_BODY)
    parts = {"body": {"allow_sleep": False}, "collider": {}} if solid else {"collider": {"visual_only": True}}

    def seconds(count):
        loop = f"for n = 1, {count} do t = (t + 0.001) % 1 gameObject.{call} end"
        script = {"source": f"local x, t = gameObject.getPosition().x, 0 function update() {loop} end"}
        common = {"shape": {"type": "cube"}, "material": {}, "script": script, **parts, **parent}
        return step_seconds([{"id": "top"}, *({"position": [3 * n, 0, 0], **common} for n in range(300))], steps=10)

    return (seconds(10) - seconds(0)) / 3


def call(which):
    if which == "setPosition":
        return _call_seconds("setPosition(x + t, 0, 0)", {})
    calls = NUMBERS if which == "numbers" else CALLS
    costs = {(call, bool(parent)): _call_seconds(call, parent) for call in calls for parent in ({}, {"parent": "top"})}
    for (call, child), seconds in sorted(costs.items(), key=lambda entry: entry[1]):
        print(f"{1000 * seconds:6.2f} µs  {call}{' on a child' * child}", file=sys.stderr)
    return max(costs.values())


def links(how):
    script = {"source": "function update() gameObject.setEuler(0, game.getStep(), 0) end"}
    parents = (f"link{n - 1 if how == 'chain' else 0}" for n in range(1, 61))
    children = [
        {"id": f"link{n}", "parent": parent, "position": [1, 0, 0], "script": script}
        for n, parent in enumerate(parents, 1)
    ]
    return step_seconds([{"id": "link0"}, *children], steps=200)
