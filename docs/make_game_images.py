"""Pictures each game part of the way through its test's input: python docs/make_game_images.py"""

import json
from pathlib import Path

from PIL import Image

import jostle
from jostle.runtime.cli.commands import DEMOS
from jostle.runtime.window.capture import OffscreenRenderer

DOCS = Path(__file__).parent
STEPS = {"pinball": 1110, "platformer": 105, "minigolf": 1025, "caverns": 400}


def save_picture(game: jostle.Game, name: str) -> None:
    with OffscreenRenderer(game) as offscreen:
        picture = offscreen.image().convert("RGB").resize((640, 360), Image.Resampling.LANCZOS)
    picture.save(DOCS / "images" / f"{name}.png", optimize=True)


for name, steps in STEPS.items():
    with jostle.Game.load(DEMOS / f"{name}.toml", keep_saves=False) as game:
        game.input.feed_tables(json.loads((DOCS.parent / "tests" / "games" / "inputs" / f"{name}.json").read_text()))
        game.step(steps)
        save_picture(game, name)

# Its test's bot leaves no input file, so a fight is staged.
with jostle.Game.load(DEMOS / "skirmish.toml", keep_saves=False) as game:
    game.input.feed_tables([{"step": 1, "press": "enter"}, {"step": 9, "look": [-120, 38]}])
    game.step(242)
    game.object("hero").reset_physics_state((5.5, 0.9, 9.5))
    for prefab, place in {"ogre": (6, 1.2, 6), "goblin": (2.6, 0.7, 8.6), "sapper": (9, 0.7, 0)}.items():
        game.spawn_prefab(prefab, place)
    game.input.feed_tables([{"step": game.steps + 32, "press": "attack"}])
    game.step(46)
    save_picture(game, "skirmish")
