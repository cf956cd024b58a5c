"""For the names of Defold's that Jostle lacks. It is read when a script trips over a missing name."""

REMEDIES = {
    "label": "Jostle lacks that Defold module. Use a text component, or draw.text.",
    "gui": "Jostle lacks that Defold module. Use a widget component.",
    "sprite": 'Jostle lacks that Defold module. Use gameObject.playAnimation, and gameObject.set("sprite", ...).',
    "model": "Jostle lacks that Defold module. Use a model component, and gameObject.playAnimation.",
    "particlefx": "Jostle lacks that Defold module. Use a particles component.",
    "tilemap": "Jostle lacks that Defold module. Use a tilemap component, and gameObject.getTile.",
    "b2d": "Jostle lacks that Defold module. Use bullet3d, which works in 2D too.",
    "constraint": "Jostle lacks bullet3d.constraint. Use a joint component.",
    "sound": "Jostle lacks that Defold module. Use audio.play.",
    "collectionfactory": "Jostle lacks that Defold module. Use factory.create, with a prefab that has children.",
    "collectionproxy": "Jostle lacks that Defold module. Use game.loadScene.",
}
