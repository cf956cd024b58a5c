"""Short ways to write and drive the characters of a test scene."""

import math

from support import block

FEET = 0.9
"""How far a default character's centre is above its feet."""


def hero(feet=(0, 0, 0), id="hero", **keys):
    return {"id": id, "position": [feet[0], feet[1] + FEET, feet[2]], "character": {}, **keys}


def ramp(degrees, **keys):
    """Rises along +X from x = 1 on the floor."""
    sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    centre = (1 + 10 * cosine + 0.5 * sine, 10 * sine - 0.5 * cosine, 0)
    return block("ramp", centre, (24, 1, 20), rotation=[0, 0, degrees], **keys)


def stairs(rise, tread, count):
    """Rise along +X from x = 1, to a long landing."""
    return [block(f"stair{n}", (11 + n * tread, (n + 0.5) * rise, 0), (20, rise, 20)) for n in range(count)]


def mesh(folder, height, half, cell, **keys):
    """A square of terrain, written to the game's folder."""
    count = round(2 * half / cell) + 1
    places = [index * cell - half for index in range(count)]
    lines = [f"v {x} {height(x, z)} {z}" for x in places for z in places]
    for corner in (row * count + column + 1 for row in range(count - 1) for column in range(count - 1)):
        lines += [f"f {corner} {corner + 1} {corner + count}", f"f {corner + 1} {corner + count + 1} {corner + count}"]
    (folder / "terrain.obj").write_text("\n".join(lines))
    return {"id": "terrain", "shape": {"type": "mesh", "file": "terrain.obj"}, **keys}


def steer(game, level, steps, id="hero"):
    """Sets the level velocity each step, as a script would. Gives whether it was grounded after each."""
    me, grounded = game.object(id), []
    for _ in range(steps):
        me.character_velocity = (level[0], me.character_velocity.y, level[1])
        game.step()
        grounded.append(me.is_grounded)
    return grounded


def track(game, steps, id="hero"):
    """Its world position after each step."""
    path = []
    for _ in range(steps):
        game.step()
        path.append(game.object(id).world_position)
    return path
