"""Images and Aseprite files for tests of sprites."""

import json

import numpy as np
from PIL import Image

RED, GREEN, BLUE, YELLOW = COLORS = [255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 0]
BLACK, WHITE = [0, 0, 0], [255, 255, 255]


def paint(path, rows, cell=1):
    """Each colour of the rows, which run from the top, fills a square of `cell` pixels."""
    Image.fromarray(np.array(rows, np.uint8).repeat(cell, 0).repeat(cell, 1)).save(path)
    return path.name


def aseprite(folder, *tags, durations=(100,) * 4, as_list=False, image="hero.png", **changes):
    """Four frames of 10 by 10 pixels, each of one colour. `changes` go into each frame."""
    paint(folder / "hero.png", [COLORS], 10)
    frames = {
        f"hero {index}.aseprite": {
            "frame": {"x": 10 * index, "y": 0, "w": 10, "h": 10},
            "rotated": False,
            "spriteSourceSize": {"x": 0, "y": 0, "w": 10, "h": 10},
            "sourceSize": {"w": 10, "h": 10},
            "duration": duration,
            **changes,
        }
        for index, duration in enumerate(durations)
    }
    meta = {"image": image, "scale": "1", "frameTags": [{"name": "go", "from": 0, "to": 2, **tag} for tag in tags]}
    (folder / "hero.json").write_text(
        json.dumps({"frames": list(frames.values()) if as_list else frames, "meta": meta})
    )
    return "hero.json"
