"""Levels to find the way in, and a character that walks a path with no help."""

import cmath
import math
import random
from itertools import pairwise

from support import block, floor


def length(path):
    return sum(math.dist(a, b) for a, b in pairwise(path))


def wall(id, x0, z0, x1, z1, height=3.0, thickness=0.2, base=0.0, **keys):
    size, yaw = (math.hypot(x1 - x0, z1 - z0), height, thickness), -math.degrees(math.atan2(z1 - z0, x1 - x0))
    return block(id, ((x0 + x1) / 2, base + height / 2, (z0 + z1) / 2), size, rotation=[0, yaw, 0], **keys)


def room(x, z, half, id="room"):
    corners = [(x - half, z - half), (x + half, z - half), (x + half, z + half), (x - half, z + half)]
    return [wall(f"{id}{n}", *corners[n - 1], *corners[n]) for n in range(4)]


def slope(id, x0, y0, x1, y1, z=0.0, width=2.0):
    """A slab whose top runs from one point to another, along X."""
    angle = math.atan2(y1 - y0, x1 - x0)
    centre = ((x0 + x1) / 2 + 0.1 * math.sin(angle), (y0 + y1) / 2 - 0.1 * math.cos(angle), z)
    return block(id, centre, (math.hypot(x1 - x0, y1 - y0), 0.2, width), rotation=[0, 0, math.degrees(angle)])


def turned(objects, yaw, x=0.0, z=0.0, id="group"):
    return {"id": id, "position": [x, 0, z], "rotation": [0, yaw, 0], "children": objects}


def scattered_boxes(seed, count=200, half=50):
    """Each as its X, Z, width, depth and yaw."""
    rng = random.Random(seed)
    return [
        (
            rng.uniform(-half, half),
            rng.uniform(-half, half),
            rng.uniform(1, 6),
            rng.uniform(0.2, 4),
            rng.uniform(0, 180),
        )
        for _ in range(count)
    ]


def box_level(boxes, size=100):
    solids = (block(f"box{n}", (x, 1, z), (w, 2, d), rotation=[0, yaw, 0]) for n, (x, z, w, d, yaw) in enumerate(boxes))
    return [floor(size), *solids]


def random_level(rng, size=24):
    """A raised deck with stairs and a ramp, a wall with a tight door, and clutter of every shape."""
    height, steps = rng.uniform(2.2, 3), rng.randint(8, 13)
    tread, run, door = (
        rng.uniform(0.22, 0.5),
        height / math.tan(math.radians(rng.uniform(20, 44))),
        rng.uniform(0.5, 0.9),
    )
    deck = [block("deck", (0, height - 0.1, 0), (5, 0.2, 4)), slope("ramp", -2.5 - run, 0, -2.5, height)]
    for n in range(1, steps):
        top = height * (1 - n / steps)
        deck.append(block(f"stair{n}", (2.5 + (n - 0.5) * tread, top / 2, 0), (tread, top, 1.5)))
    thickness = rng.choice([0.02, 0.2, 1])
    fence = [wall(f"fence{side}", side * door / 2, 0, side * 9, 0, 2, thickness) for side in (-1, 1)]
    level = [floor(size), turned(deck, rng.uniform(0, 360), id="raised")]
    level.append(turned(fence, rng.uniform(0, 360), rng.uniform(-7, 7), rng.uniform(-7, 7), id="fence"))
    for n in range(25):
        sizes = [rng.uniform(0.1, 2.5) for _ in range(3)]
        shape = rng.choice(
            [
                {"type": "cube", "size": sizes},
                {"type": "cube", "size": [sizes[0] + 1, rng.uniform(0.1, 1.2), sizes[2] + 1]},
                {"type": "sphere", "radius": sizes[0] / 2},
                {"type": "cylinder", "radius": sizes[0] / 3, "half_height": sizes[1]},
                {"type": "capsule", "radius": sizes[0] / 4, "half_height": sizes[1]},
                {"type": "hull", "vertices": [[rng.uniform(-1, 1) for _ in range(3)] for _ in range(8)]},
            ]
        )
        tilt = rng.choice([0, 0, 15, 90])
        place = [rng.uniform(-size / 2, size / 2), rng.choice([0, 0, 0.4, 2.2]), rng.uniform(-size / 2, size / 2)]
        rotation = [rng.uniform(-tilt, tilt), rng.uniform(0, 360), rng.uniform(-tilt, tilt)]
        level.append({"id": f"thing{n}", "position": place, "rotation": rotation, "shape": shape})
    return level


def random_flat_level(rng, size=24):
    """Seen from above: a border, two walls with tight doors, and clutter of every shape."""
    level = [
        block(f"border{n}", (x * size / 2, y * size / 2, 0), (size if y else 0.5, size if x else 0.5, 1))
        for n, (x, y) in enumerate([(1, 0), (0, 1), (-1, 0), (0, -1)])
    ]
    for n in range(2):
        door, thickness = rng.uniform(0.5, 0.9), rng.choice([0.02, 0.2, 1])
        halves = [block(f"fence{n}{side}", (side * (4 + door / 2), 0, 0), (8, thickness, 1)) for side in (-1, 1)]
        place = [rng.uniform(-7, 7), rng.uniform(-7, 7)]
        level.append({"position": place, "rotation": [0, 0, rng.uniform(0, 360)], "children": halves})
    for n in range(40):
        sizes = [rng.uniform(0.1, 2.5) for _ in range(2)]
        shape = rng.choice(
            [
                {"type": "cube", "size": [*sizes, 1]},
                {"type": "sphere", "radius": sizes[0] / 2},
                {"type": "capsule", "radius": sizes[0] / 4, "half_height": sizes[1]},
                {"type": "hull", "vertices": [[rng.uniform(-1, 1), rng.uniform(-1, 1), z] for z in (-0.5, 0.5) * 4]},
            ]
        )
        place = [rng.uniform(-size / 2, size / 2) for _ in range(2)]
        level.append({"id": f"thing{n}", "position": place, "rotation": [0, 0, rng.uniform(0, 360)], "shape": shape})
    return level


# Stairs, doors and corridors of a given clear width. Each comes with points along its middle, from end to end.

SIDES = ("open", "wall", "rail", "posts")


def box(position, size, **keys):
    return {"position": list(position), "shape": {"type": "cube", "size": list(size)}, **keys}


def panel(*arguments, **keys):
    return {key: value for key, value in wall("", *arguments, **keys).items() if key != "id"}


def side(kind, start, end):
    """What guards one side of a flight, between two points at the height of the feet. It is 0.06 thick."""
    (x0, y0, z0), (x1, y1, z1) = start, end
    run, middle = math.hypot(x1 - x0, z1 - z0), [(a + b) / 2 for a, b in zip(start, end, strict=True)]
    if kind == "wall":
        return [panel(x0, z0, x1, z1, abs(y1 - y0) + 2.5, 0.06, min(y0, y1) - 0.3)]
    parts = []
    if kind != "open":
        rotation = [0, -math.degrees(math.atan2(z1 - z0, x1 - x0)), 0]
        bar = box(
            (0, 0, 0), (math.dist(start, end), 0.06, 0.06), rotation=[0, 0, math.degrees(math.atan2(y1 - y0, run))]
        )
        parts.append({"position": [middle[0], middle[1] + 0.95, middle[2]], "rotation": rotation, "children": [bar]})
    for n in range(count := math.ceil(run / 0.4) if kind == "posts" else 0):
        x, y, z = (a + (b - a) * (n + 0.5) / count for a, b in zip(start, end, strict=True))
        parts.append(box((x, y + 0.45, z), (0.04, 1, 0.04)))
    return parts


def flight(rng, rise, tread, width, count, x=0.0, y=0.0, z=0.0, way=1):
    """Along X. The last of `count` rises is left to the landing. Steps are columns, layers, or boards with a nose."""
    build, parts = rng.choice(["columns", "layers", "boards"]), []
    for n in range(1, count):
        start, end, bottom = {
            "columns": ((n - 1) * tread, n * tread, 0),
            "layers": ((n - 1) * tread, (count - 1) * tread, (n - 1) * rise),
            "boards": ((n - 1) * tread - 0.025, n * tread, n * rise - 0.04),
        }[build]
        centre = (x + way * (start + end) / 2, y + (bottom + n * rise) / 2, z)
        parts.append(box(centre, (end - start, n * rise - bottom, width)))
    for edge in (z - width / 2 - 0.03, z + width / 2 + 0.03):
        parts += side(rng.choice(SIDES), (x, y + rise, edge), (x + way * (count - 1) * tread, y + count * rise, edge))
    return parts


def straight(rng, rise, tread, width):
    count = max(round(rng.uniform(1.2, 3) / rise), 3)
    run, top = (count - 1) * tread, count * rise
    parts = [*flight(rng, rise, tread, width, count), box((run + 1, top - 0.1, 0), (2, 0.2, 2.5))]
    return parts, [(-1, 0, 0), (run + 1, top, 0)]


def stairwell(rng, rise, tread, width):
    """Two flights side by side, and a landing between them that is as deep as they are wide."""
    count = math.ceil(rng.uniform(1.3, 1.7) / rise)
    run, half, apart = (count - 1) * tread, count * rise, width + rng.uniform(0.12, 0.4)
    near, far, back = -width / 2 - 0.03, apart + width / 2 + 0.03, run + width + 0.03
    parts = [
        *flight(rng, rise, tread, width, count),
        box((run + width / 2, half - 0.1, apart / 2), (width, 0.2, apart + width)),
        *flight(rng, rise, tread, width, count, run, half, apart, -1),
        box((-1, 2 * half - 0.1, apart / 2), (2, 0.2, apart + width + 1)),
    ]
    kind, corners = rng.choice(SIDES), [(run, half, near), (back, half, near), (back, half, far), (run, half, far)]
    for n in range(3):
        parts += side(kind, corners[n], corners[n + 1])
    turn = run + width / 2
    return parts, [(-1, 0, 0), (turn, half, 0), (turn, half, apart), (-1, 2 * half, apart)]


def spiral(rng, rise, tread, width):
    """Wedges round a post, for most of a turn or more. `tread` is the most that they measure in the middle."""
    post, hand, thick = rng.uniform(0.05, 0.3), rng.choice([-1, 1]), rng.choice([0.04, rise])
    middle, outer, kind = post + width / 2, post + width, rng.choice(SIDES)
    # No tighter than leaves 2.2 m over the edge of each tread.
    angle = min(tread / middle, math.tau * rise / (2.2 + thick + 3 * rise))
    count = round(rng.uniform(2.6, 4) / rise)

    def at(radius, steps, y):
        place = cmath.rect(radius, hand * steps * angle)
        return place.real, y, place.imag

    rim = (outer + 0.03) / math.cos(angle / 2)
    parts = [
        {
            "position": [0, count * rise / 2, 0],
            "shape": {"type": "cylinder", "radius": post, "half_height": count * rise / 2 + 1},
        }
    ]
    for n in range(1, count + 3):
        y = min(n, count) * rise
        corners = [at(r, s, y - down) for r in (post / 2, rim) for s in (n - 1.05, n) for down in (0, thick)]
        parts.append({"shape": {"type": "hull", "vertices": corners}})
        parts += side(kind, at(rim, n - 1, y), at(rim, n, min(n + 1, count) * rise))
    way = [at(middle, n - 0.5, min(max(n, 0), count) * rise) for n in range(-1, count + 2)]
    return parts, way


def corridor(rng, rise, tread, width):
    """From one closed room to another, round up to three bends. With no bend it may be as short as a doorway."""
    points, heading = [0j], 1
    bends = rng.randrange(4)
    for n in range(bends + 1):
        points.append(points[-1] + heading * (rng.uniform(1.5, 3) if bends else rng.choice([0.02, 0.2, 2])))
        heading = (
            cmath.rect(1, rng.choice([math.pi / 2, rng.uniform(0.2, 1.5)]) * rng.choice([-1, 1])) if n % 2 == 0 else 1
        )
    ways = [(b - a) / abs(b - a) for a, b in pairwise(points)]
    parts = []
    for hand in (1j, -1j):
        mitres = [hand * (a + b) / (1 + (a / b).real) for a, b in zip([ways[0], *ways], [*ways, ways[-1]], strict=True)]
        line = [point + mitre * (width / 2 + 0.01) for point, mitre in zip(points, mitres, strict=True)]
        first = [-2 + 0j, -2 + hand, hand]
        last = [points[-1] + ways[-1] * each for each in (hand, 1 + hand, 1)]
        line = [*first, *line, *last]
        parts += [panel(a.real, a.imag, b.real, b.imag, thickness=0.02) for a, b in pairwise(line)]
    way = [-1 + 0j, *points, points[-1] + ways[-1] * 0.5]
    return parts, [(each.real, 0, each.imag) for each in way]


def walk(game, path, id="hero", speed=6.0, half_height=0.9, from_above=False):
    """Heads straight for each point in turn. Gives the index of the first that it fails to reach, or None."""
    me, stride = game.object(id), speed / 60
    me.reset_physics_state((path[0][0], path[0][1] + (0 if from_above else 1.2 * half_height), path[0][2]))
    game.step(12)
    for index, point in enumerate(path):
        for _ in range(int(2 * math.dist(point, path[max(index - 1, 0)]) / stride) + 20):
            dx, dy, dz = (to - at for to, at in zip(point, me.world_position, strict=True))
            gap = math.hypot(dx, dy if from_above else dz)
            if gap < half_height / 9 and (from_above or abs(dy + half_height) < half_height):
                break
            pace = min(speed, gap * 60) / (gap or 1)
            me.character_velocity = (dx * pace, dy * pace if from_above else me.character_velocity.y, dz * pace)
            game.step()
        else:
            return index
    return None
