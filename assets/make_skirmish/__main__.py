from pathlib import Path

from jostle.assets.make_art import write_samples
from jostle.assets.make_skirmish import clips, figures, scenery, sounds
from jostle.assets.make_skirmish.glb import write_glb

assets = Path(__file__).parents[1]
folder = assets / "skirmish"
folder.mkdir(exist_ok=True)
write_glb(folder / "knight.glb", figures.knight(), figures.SKELETON, clips.KNIGHT)
for name, mesh in {"goblin": figures.goblin(), "sapper": figures.sapper(), "ogre": figures.ogre()}.items():
    write_glb(folder / f"{name}.glb", mesh, figures.SKELETON, clips.SAPPER if name == "sapper" else clips.ENEMY)
for name, mesh in {"keep": scenery.keep(assets / "scenes" / "skirmish" / "keep.toml"), **scenery.props()}.items():
    write_glb(folder / f"{name}.glb", mesh)
scenery.sunset().save(folder / "sunset.jpg", quality=90)
for name, samples in sounds.effects().items():
    write_samples(folder / f"{name}.wav", 1.6 * samples / abs(samples).max())
