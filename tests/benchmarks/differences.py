"""Measures the figures under "What differs" in docs/engines.md, on each engine.

    python tests/benchmarks/differences.py [WORD ...]

A W follows a figure if the engine gave a warning, and a dash stands for a scene that it refuses.
"""

import itertools
import math
import random
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import jostle
from joinery import joint
from support import ENGINES, NO_GRAVITY, ball, block, cube, floor

FOLDER = Path(tempfile.mkdtemp())
MESH = {"id": "ground", "shape": {"type": "mesh", "file": "ground.obj"}}
HULL = {"type": "hull", "vertices": list(map(list, itertools.product((-0.4, 0.4), repeat=3)))}
ICY = {"friction": 0}
CASES = []


class Trials:
    def __init__(self, engine):
        self.engine, self.warned = engine, False

    def trace(self, objects, steps, read, last=1, **physics):
        """What `read` gives for the last objects, after each step."""
        flat = {"lock_2d": True} if self.engine == "pymunk" else {}
        objects = [{**table, "body": {**table["body"], **flat}} if "body" in table else table for table in objects]
        with jostle.Game({"objects": objects, "physics": physics}, engine=self.engine, folder=FOLDER) as game:
            watched, seen = [game.object(table["id"]) for table in objects[-last:]], []
            for _ in range(steps):
                game.step()
                seen += map(read, watched)
            self.warned |= bool(game.journal.warnings)
            return seen


def case(function):
    CASES.append(function)
    return function


def rising(thing):
    return thing.velocity.y


def height(thing):
    return thing.position.y


def moving(x=0, y=0, z=0, **keys):
    return {"velocity": [x, y, z], **keys}


def seconds_awake(trials, objects, steps):
    return sum(trials.trace(objects, steps, lambda thing: thing.is_awake)) / 60


@case
def far_from_the_origin(trials):
    """Metres in a second, at 10 km, for 0.1 and 0.15 m/s"""
    drifts = (cube(position=(1e4, 0, 0), body=moving(speed)) for speed in (0.1, 0.15))
    return [trials.trace([each], 60, lambda thing: thing.position.x - 1e4, **NO_GRAVITY)[-1] for each in drifts]


@case
def heavy_on_light(trials):
    """Metres that 140, 300 and 10,000 kg sink, on 1 kg"""
    light = floor(), cube("light", body={"mass": 1})
    loads = (cube("heavy", (0.1, 1.5, 0), body={"mass": mass}) for mass in (140, 300, 10_000))
    return [1.5 - trials.trace([*light, load], 300, height)[-1] for load in loads]


@case
def slabs(trials):
    """Metres by which the top of 6 and of 12 slabs is off, after landing at 20 m/s"""
    stacks = (
        [cube(f"s{n}", (0, 2.2 + 0.1 * n, 0), (1, 0.1, 1), body=moving(y=-20)) for n in range(k)] for k in (6, 12)
    )
    ends = [(len(stack), trials.trace([floor(), *stack], 120, lambda thing: thing.position)[-1]) for stack in stacks]
    return [math.dist(end, (0, 0.1 * count - 0.05, 0)) for count, end in ends]


@case
def crate_on_crates(trials):
    """Its hop in m/s, after landing on 1, 2 and 3 others at 8 m/s"""

    def hop(count, phase):
        pile = [cube(f"c{n}", (0, 0.5 + n, 0)) for n in range(count)]
        return max(
            trials.trace(
                [floor(), *pile, cube(position=(0.1, count + 1.5 + phase / 30, 0), body=moving(y=-8))], 50, rising
            )
        )

    return [max(hop(count, phase) for phase in range(4)) for count in (1, 2, 3)]


@case
def loose_stack(trials):
    """The top crate's throw in m/s, at 8, 12 and 16 m/s"""

    def throw(speed, gap):
        crates = [cube(f"c{n}", (0, 2 + (1 + gap) * n, 0), body=moving(y=-speed)) for n in range(6)]
        return max(trials.trace([floor(), *crates], 60, rising))

    return [max(throw(speed, gap) for gap in (0.01, 0.05, 0.1, 0.3)) for speed in (8, 12, 16)]


@case
def ram(trials):
    """Its rebound in m/s, at 5, 10 and 30 m/s, with 5 to 100 times the mass that it pins"""

    def rebound(speed, mass, gap):
        pinned = [floor(), block("wall", (5.5, 1, 0), (1, 4, 8)), cube("light", (4.5 - gap, 0.5, 0), body={"mass": 1})]
        thrown = cube("ram", (1.01, 0.5, 0), body=moving(speed, mass=mass))
        return -min(trials.trace([*pinned, thrown], 60, lambda thing: thing.velocity.x))

    return [max(rebound(speed, mass, gap) for mass in (5, 20, 100) for gap in (0, 0.5)) for speed in (5, 10, 30)]


@case
def discs(trials):
    """The highest hop of a struck puck in cm, and how many of 72 rose by over their thickness"""
    puck = {"shape": {"type": "cylinder", "radius": 0.2, "half_height": 0.06}, "collider": {**ICY, "restitution": 0.9}}
    hops = []
    for speed, aside in itertools.product(range(4, 13), range(8)):
        pucks = (
            cube("shot", (-1.01, 0.06, 0.04 * aside), body=moving(speed), **puck),
            cube(position=(0, 0.06, 0), **puck),
        )
        hops.append(max(trials.trace([floor(), *pucks], 40, height)) - 0.06)
    return [100 * max(hops), sum(hop > 0.12 for hop in hops)]


@case
def cart_on_a_mesh(trials):
    """Its hop in mm"""
    rolling, parts = moving(4, angular_velocity=[0, 0, -4 / 0.3]), [MESH]
    for number, (x, z) in enumerate(itertools.product((-7, -5), (-0.7, 0.7))):
        parts.append(ball(f"w{number}", (x, 0.3, z), 0.3, body=rolling))
        parts.append(joint("hinge", f"w{number}", "cart", (x, 0.3, z), f"axle{number}", axis=[0, 0, 1]))
    heights = trials.trace([*parts, cube("cart", (-6, 0.5, 0), (2, 0.2, 0.6), body=moving(4))], 150, height)
    return [1000 * (max(heights) - min(heights))]


@case
def end_of_a_belt(trials):
    """The speed in m/s of a crate that has slid into the end of one that runs at 2 m/s towards it"""
    belt = block("belt", (-2.6, 0.5, 0), (4, 1, 2), conveyor={"velocity": [2, 0, 0]})
    crate = cube(position=(0, 0.4, 0), size=(0.8,) * 3, body=moving(-1))
    return [trials.trace([floor(collider=ICY), belt, crate], 40, lambda thing: thing.velocity.x)[-1]]


@case
def long_spawning(trials):
    """The removals after which a far sleeper wakes, or 0 if it sleeps through 8,000"""
    body = {"lock_2d": trials.engine == "pymunk"}
    scene = {"objects": [floor(), cube(body=body)], "prefabs": {"shot": {"shape": {"type": "cube"}, "body": body}}}
    with jostle.Game(scene, engine=trials.engine) as game:
        game.step(120)
        for batch in range(80):
            shots = [game.spawn_prefab("shot", (20 + 2 * n, 50, 0)) for n in range(100)]
            game.step()
            if game.object("cube").is_awake:
                return [100 * batch]
            for shot in shots:
                shot.destroy()
    return [0]


@case
def sliding_hull(trials):
    """Degrees by which it veers in a second at 10 m/s"""
    heading = 0 if trials.engine == "pymunk" else math.radians(53)
    slider = cube(position=(0, 0.4, 0), shape=HULL, body=moving(10 * math.cos(heading), 0, 10 * math.sin(heading)))
    x, _, z = trials.trace([floor(), slider], 60, lambda thing: thing.velocity)[-1]
    return [abs(math.degrees(math.atan2(z, x) - heading))]


@case
def cylinder_on_a_mesh(trials):
    """The most seconds awake, after landing on its end"""
    drops = (
        cube(position=(x, half + drop, 0), shape={"type": "cylinder", "half_height": half})
        for half, drop, x in itertools.product((0.1, 0.5, 1), (0.5, 1), (2.3, 3))
    )
    return [max(seconds_awake(trials, [MESH, dropped], 600) for dropped in drops)]


@case
def box_on_a_rim(trials):
    """How many of 6 hang there, from leaning on it at 35 degrees"""
    tilted = {"rotation": [0, 0, -35], "body": {"lock_rotation": True}, "collider": ICY}
    leaning = (cube(position=(9.29 + 0.082 * n, 0.42 - 0.057 * n, 0), **tilted) for n in range(-3, 3))
    return [sum(trials.trace([MESH, box], 120, height)[-1] > -1 for box in leaning)]


@case
def row_of_coins(trials):
    """How many of 54 rows buckle as they push a prize: at life size, and at fifty times that"""

    def buckles(size, half, mass, speed, count):
        shape = {"type": "cylinder", "radius": 0.012 * size, "half_height": half * size}
        coins = [cube(f"c{n}", (0.025 * n * size, half * size, 0), shape=shape) for n in range(count)]
        drive = moving(speed * size**0.5, motion="kinematic")
        pusher = block("pusher", (-0.063 * size, 0.05 * size, 0), (0.1 * size,) * 3, body=drive)
        place = (0.025 * count + 0.048) * size, 0.06 * size, 0
        prize, steps = cube("prize", place, (0.12 * size,) * 3, body={"mass": mass * size**3}), 3.6 / speed * size**0.5
        heights = trials.trace([floor(), pusher, prize, *coins], int(steps), height, last=count)
        return max(heights) > 3 * half * size

    rows = list(itertools.product((0.001, 0.0015), (0.05, 0.2, 1), (0.05, 0.1, 0.3), (2, 4, 7)))
    return [sum(buckles(size, *row) for row in rows) for size in (1, 50)]


@case
def sticks_in_a_mesh(trials):
    """How many get out of a room, of 36 sticks and plates, 2 to 4 mm thick, that are hurled about in it"""
    corners = "".join(f"v {x} {y} {z}\n" for x, y, z in itertools.product((-0.3, 0.3), repeat=3))
    (FOLDER / "room.obj").write_text(corners + "f 1 2 4 3\nf 5 7 8 6\nf 1 5 6 2\nf 3 4 8 7\nf 1 3 7 5\nf 2 6 8 4\n")
    shapes = (
        {"type": "capsule", "radius": 0.002, "half_height": 0.03},
        {"type": "cube", "size": [0.06, 0.002, 0.036]},
        {"type": "cylinder", "radius": 0.03, "half_height": 0.002},
    )
    draw, free, out = random.Random(3), trials.engine != "pymunk", 0
    for shape, speed in itertools.product(shapes, (5, 15, 40) * 4):
        body = moving(*(draw.gauss(0, speed) * moves for moves in (1, 1, free)))
        body["angular_velocity"] = [draw.gauss(0, 20) * turns for turns in (free, free, 1)]
        thing = cube(position=(0, 0, 0), shape=shape, body=body, rotation=[0, 0, draw.uniform(0, 180)])
        room = {"shape": {"type": "mesh", "file": "room.obj"}}
        out += max(map(abs, trials.trace([room, thing], 70, lambda thing: thing.position)[-1])) > 0.36
    return [out]


@case
def ten_cubes(trials):
    """Centimetres sunk, and the most seconds awake in three tries"""

    def tower(dice):
        return [floor(), *(cube(f"c{n}", (dice.uniform(-0.05, 0.05), 0.5 + n, 0)) for n in range(10))]

    sunk = 9.5 - trials.trace(tower(random.Random(0)), 600, height)[-1]
    return [100 * sunk, max(seconds_awake(trials, tower(random.Random(seed)), 1800) for seed in range(3))]


@case
def pendulum(trials):
    """Centimetres lost in 23 s"""
    bob = ball("bob", (1, 0, 0), 0.1, body={"angular_damping": 0})
    return [-100 * max(trials.trace([joint("point", "bob"), bob], 23 * 60, height)[-90:])]


@case
def sleep(trials):
    """Seconds that a resting crate stays awake"""
    return [seconds_awake(trials, [floor(), cube()], 200)]


@case
def turning(trials):
    """Degrees turned by a ball in a step of 86"""
    spinner = ball(body={"angular_velocity": [0, 0, 90], "angular_damping": 0})
    return trials.trace([spinner], 1, lambda thing: math.degrees(2 * math.acos(thing.node.pose[6])), **NO_GRAVITY)


@case
def spinning_hull(trials):
    """Centimetres by which a corner dips into the ground, at 10 turns a second"""
    spinner = cube(position=(0, 0.4, 0), shape=HULL, body={"angular_velocity": [0, 0, 20 * math.pi]})
    corners = trials.trace([floor(), spinner], 120, lambda thing: thing.bounds[0][1])
    return [-100 * min(corners)]


def main():
    rows = (f"v {x} 0 {z}\n" for x, z in itertools.product(range(-9, 10, 2), repeat=2))
    cells = (10 * row + column + 1 for row in range(9) for column in range(9))
    faces = (f"f {n} {n + 1} {n + 11}\nf {n} {n + 11} {n + 10}\n" for n in cells)
    (FOLDER / "ground.obj").write_text("".join([*rows, *faces]))
    for measure in CASES:
        if sys.argv[1:] and not any(word in measure.__name__ for word in sys.argv[1:]):
            continue
        print(f"{measure.__name__}: {measure.__doc__}")
        for trials in map(Trials, ENGINES):
            try:
                figures = ", ".join(f"{figure:.2f}" for figure in measure(trials)) + " W" * trials.warned
            except jostle.JostleError:
                figures = "-"
            print(f"  {trials.engine:7} {figures}", flush=True)


if __name__ == "__main__":
    main()
