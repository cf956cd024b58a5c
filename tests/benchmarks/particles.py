"""The particle rows of compare.py: about 20,000 live particles, from one emitter or from many."""

import time

import jostle

FOUNTAIN = {"life": [0.5, 1.5], "speed": [2, 6], "gravity": 1, "drag": 0.5, "spin": [-90, 90], "size": [0.2, 0]}
SPAWNER = "function update() for n = 1, 8 do gameObject.spawn('hit', vmath.vector3(n, 0, 0)) end end"
SCENES = {
    "one": {"objects": [{"particles": {**FOUNTAIN, "rate": 20_000}}]},
    "many": {"objects": [{"position": [n, 0, 0], "particles": {**FOUNTAIN, "rate": 40}} for n in range(500)]},
    "hits": {
        "prefabs": {"hit": {"particles": {**FOUNTAIN, "burst": 42, "destroy_when_done": True}}},
        "objects": [{"script": {"source": SPAWNER}}],
    },
}


def seconds_a_step(which):
    with jostle.Game(SCENES[which]) as game:
        game.step(120)
        started = time.process_time()
        game.step(300)
        seconds = (time.process_time() - started) / 300
        assert sum(entry.get("particles", 0) for entry in game.report()["objects"].values()) > 19_000
        return seconds
