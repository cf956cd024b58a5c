"""Levels to find the way in, and a character that walks a path with no help."""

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
