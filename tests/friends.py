"""A game for the tests of real builds, and the friend who gets it."""

import shutil

from PIL import Image

import jostle
from support import call_jostle

NAME = "Chloé's Café"
GREEN = (20, 200, 60)
COMMENTARY = """
local usual_init, usual_update = init, update
function init()
  usual_init()
  game.save("runs", (game.load("runs") or 0) + 1)
  print("run " .. game.load("runs"))
end
function update(dt)
  usual_update(dt)
  if game.getStep() == 30 then print("ready") end
  if input.wasPressed("e") then error("on purpose") end
  if input.wasPressed("l") then print("at " .. gameObject.getPosition().x) end
  if input.wasPressed("m") then audio.play("coin.wav") end
  if input.isDown("right") and gameObject.getPosition().x > 1 then print("moved") end
end
"""


def make_game(folder):
    """The starter, with a name, an icon, a sound, and prints for a test to follow."""
    assert call_jostle("new", folder).returncode == 0
    scene, player = folder / "main.toml", folder / "scripts/player.lua"
    window = '\n[window]\nicon = "icon.png"\nsize = [480, 270]\n'
    scene.write_text(scene.read_text("utf-8").replace("Coin roller", NAME) + window, "utf-8")
    player.write_text(player.read_text("utf-8") + COMMENTARY, "utf-8")
    Image.new("RGB", (16, 16), GREEN).save(folder / "icon.png")
    shutil.copy(jostle.DEMOS.parent / "sounds/coin.wav", folder)
    return folder


def send(game, system, home):
    """Exports a game, and unpacks its archive in another place. Gives that copy, and the archive's size."""
    done = call_jostle("export", game, "--for", system, "--out", home / "dist")
    assert done.returncode == 0, done.stdout + done.stderr
    (archive,) = (path for path in (home / "dist").iterdir() if path.is_file())
    shutil.unpack_archive(archive, home / "Téléchargements à moi")
    size = archive.stat().st_size
    shutil.rmtree(home / "dist")
    (build,) = (home / "Téléchargements à moi").iterdir()
    return build, size
