"""Pictures each game part of the way through its test's input: python docs/make_game_images.py"""

import json
from pathlib import Path

from PIL import Image

import jostle
from jostle.runtime.cli.commands import DEMOS
from jostle.runtime.window.capture import OffscreenRenderer

DOCS = Path(__file__).parent
STEPS = {"pinball": 1110, "platformer": 105, "minigolf": 1025, "caverns": 400}

for name, steps in STEPS.items():
    with jostle.Game.load(DEMOS / f"{name}.toml", keep_saves=False) as game:
        game.input.feed_tables(json.loads((DOCS.parent / "tests" / "games" / "inputs" / f"{name}.json").read_text()))
        game.step(steps)
        with OffscreenRenderer(game) as offscreen:
            picture = offscreen.image().convert("RGB").resize((640, 360), Image.Resampling.LANCZOS)
    picture.save(DOCS / "images" / f"{name}.png", optimize=True)
