"""Measures Jostle beside its peers, and prints the rows of docs/performance.md.

    python3 -m venv .venv-peers && .venv-peers/bin/pip install ursina
    xvfb-run -a .venv/bin/python tests/benchmarks/compare.py .venv-peers/bin/python [--rounds N] [WORD ...]

It also needs `godot3-server`, and git, from which it takes the first release.

Each measurement has a process of its own. A round measures the two sides of each row one straight after the other,
because a shared machine's speed drifts.
"""

import argparse
import json
import mmap
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
SETTINGS = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
SETTINGS["PYTHONDONTWRITEBYTECODE"] = ""
RELEASE = "0dc0730"
ENGINES = {"rapier": "Rapier", "bullet": "Bullet", "pymunk": "pymunk"}
ROWS = [
    ("The horde, Rapier", "horde rapier", "Panda3D's Bullet", "peer panda_horde", 1.5),
    ("The horde, Bullet", "horde bullet", "Panda3D's Bullet", "peer panda_horde", 2.2),
    ("The walkers, Rapier", "walkers rapier", "Godot 3", "godot walkers", 2.5),
    ("The shooter", "shooter rapier", "0.1.0", "release shooter rapier", None),
    ("The swarm", "swarm pymunk", "0.1.0", "release swarm pymunk", None),
    ("Moving decoration", "decoration rapier", "0.1.0", "release decoration rapier", None),
    *(
        row
        for kind in ("ray", "overlap", "sweep")
        for row in (
            *(
                (f"1,000 {kind}s, {name}", f"query {kind} {engine} 1 box", "bare Rapier", f"bare-query {kind} box", 6)
                for engine, name in ENGINES.items()
            ),
            (f"1,000 {kind}s on a mesh", f"query {kind} rapier 1 mesh", "bare Rapier", f"bare-query {kind} mesh", 6),
            (
                f"1,000 {kind}s, ten times the world",
                f"query {kind} rapier 10 box",
                "the usual world",
                f"query {kind} rapier 1 box",
                1.5,
            ),
        )
    ),
    ("1,000 overlaps of a box", "query box rapier 1 box", "bare Rapier", "bare-query box box", 6),
    ("1,000 of the slowest getter or setter", "call slowest", "`setPosition`", "call setPosition", 5),
    ("1,000 of the slowest `set` of a physics number", "call numbers", "`setPosition`", "call setPosition", 5),
    ("A chain of 60 moving links", "links chain", "60 siblings", "links siblings", 2),
    ("1,000 cubes, two threads, wall time", "threads 2", "a bare loop", "bare-wall rapier", 0.8),
    ("One ball", "one-ball rapier", "0.1.0", "release one-ball rapier", 0.2),
    ("Loading 20,000 static cubes, Rapier", "static load rapier", "0.1.0", "release static load rapier", 0.25),
    ("Loading 20,000 static cubes, Bullet", "static load bullet", "0.1.0", "release static load bullet", 0.25),
    ("Restarting them", "static restart rapier", "loading them", "static load rapier", 0.1),
    ("Replacing one of them", "static replace rapier", "loading them", "static load rapier", 0.01),
    ("1,000 cubes, Rapier", "cubes rapier", "a bare loop", "bare rapier", 1.2),
    ("1,000 cubes, Bullet", "cubes bullet", "a bare loop", "bare bullet", 1.2),
    ("1,000 cubes, Rapier", "cubes rapier", "Panda3D's Bullet", "peer panda_cubes", 0.55),
    ("1,000 scripted cubes, Rapier", "scripted-cubes rapier", "no scripts", "cubes rapier", 2),
    ("1,000 scripted cubes, Bullet", "scripted-cubes bullet", "no scripts", "cubes bullet", 2.5),
    ("5,000 scripted movers", "movers rapier", "Ursina", "peer ursina_movers", 0.1),
    ("5,000 scripted movers", "movers rapier", "the script alone in bare Lua", "bare lua", None),
    ("10,000 sleeping cubes, Rapier", "sleepers rapier", "1,000 cubes", "cubes rapier", 0.15),
    ("2,000 locked balls", "balls pymunk", "a bare loop", "bare pymunk", 1.4),
    ("10,000 rays from Lua, Rapier", "rays rapier", "Panda3D from Python", "peer panda_rays", 0.7),
    ("20 spawns and destroys among 10,000", "churn-10k rapier", "among 1,000", "churn-1k rapier", 2),
    ("500 floating crates", "crates rapier", "1,000 cubes", "cubes rapier", 1.5),
    ("50 walking characters", "characters rapier", "1,000 cubes", "cubes rapier", 1.5),
    ("100 chasing agents", "chasers rapier", "100 walking characters", "strollers rapier", 2),
    *(
        (
            f"{name}: most baking in a step",
            f"navigation baking {which}",
            "its worst step",
            f"navigation step {which}",
            None,
        )
        for which, name in (
            ("door", "A door that changes"),
            ("moving", "A wall moved in every step"),
            ("tiles", "`setTile`"),
            ("terrain", "An agent sent 400 m"),
            ("hill", "A large mesh spawned"),
        )
    ),
    ("20 soft spheres", "soft-spheres rapier", "1,000 cubes", "cubes rapier", 1.5),
    ("20,000 particles, one emitter", "particles one", "1,000 cubes", "cubes rapier", 1),
    ("20,000 particles, 500 emitters", "particles many", "1,000 cubes", "cubes rapier", 1),
    ("20,000 particles, 8 bursts spawned a step", "particles hits", "1,000 cubes", "cubes rapier", 1),
    ("400 unchanged widgets", "widgets still", "empty objects", "widgets empty", None),
    ("100 texts and 100 bars changed from Lua", "widgets changing", "1,000 cubes", "cubes rapier", None),
    ("The same, drawn, game thread", "widgets changing-drawn", "unchanged", "widgets still-drawn", None),
    (
        "300 name tags and 300 bars in the world, drawn",
        "widgets hovering-drawn",
        "400 unchanged widgets",
        "widgets still-drawn",
        None,
    ),
    ("Drawing 10,000 cubes, game thread", "draw jostle", "one pyglet.model each", "draw models", 0.3),
    ("Drawing 10,000 cubes, with software pixels", "draw jostle-all", "one pyglet.model each", "draw models-all", 0.3),
    ("10,000 sprites, moved by one script", "sprites jostle-loop", "pyglet's sprites", "sprites pyglet", 1),
    ("10,000 sprites, each with a script", "sprites jostle", "pyglet's sprites", "sprites pyglet", 1),
    (
        "10,000 animated sprites, each with a script",
        "sprites jostle-animated",
        "pyglet's sprites",
        "sprites pyglet-animated",
        1,
    ),
    ("100 characters of 40 joints, a step and a frame", "models plain", "1,000 cubes", "cubes rapier", 1),
    ("Those characters, all cross-fading and holding swords", "models busy", "1,000 cubes", "cubes rapier", None),
    (
        "Those characters, with 300,000 vertices skinned in software",
        "models software",
        "1,000 cubes",
        "cubes rapier",
        None,
    ),
    ("Launch to the first frame", "launch jostle", "Ursina", "peer ursina_launch", 1),
    ("Loading 50,000 objects", "load 50000", "5,000 objects", "load 5000", 12),
    ("Memory of 50,000 objects, MB", "memory 50000", "5,000 objects", "memory 5000", 12),
]
LAUNCH = "import os, jostle.runtime.cli.commands as cli; os._exit(cli.main())"
"""Like the peer, it leaves without Python's shutdown, which is no part of a launch."""
SMALL_SCENE = """[[objects]]
shape = { type = "cube", size = [20, 1, 20] }
[[objects]]
position = [0, 3, 0]
shape = { type = "sphere" }
body = {}
"""
RAY_STARTS = [(x * 0.18 - 9, z * 0.18 - 9) for x in range(100) for z in range(100)]
"""X and Z of the rays that the "rays" workload casts straight down."""


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


def workloads():
    """Always this tree's, also when the first release is the one that runs them."""
    return runpy.run_path(HERE.parents[1] / "runtime" / "cli" / "workloads.py")


def static_cubes(what, engine, folder):
    import jostle

    cubes = [
        {"id": f"c{n}", "position": [n % 200 * 2, n % 3, n // 200 * 2], "shape": {"type": "cube"}}
        for n in range(20_000)
    ]
    ball = {"position": [0, 5, 0], "shape": {"type": "sphere"}, "body": {}}
    (folder / "scene.json").write_text(json.dumps({"objects": [*cubes, ball]}))
    jostle.Game({"objects": [ball]}, engine=engine).step()
    started = time.process_time()
    game = jostle.Game.load(folder / "scene.json", engine=engine)
    game.step()
    if what != "load":
        game.step(5)
        started = time.process_time()
        if what == "restart":
            game.restart()
        else:
            game.object("c77").destroy()
            game.spawn(jostle.components.Cube(), jostle.components.Transform(position=(154, 2, 0)))
        game.step(2)
    return time.process_time() - started


def measure(what, how, *more):
    """Seconds of CPU time, or gigabytes, so that a thousand times either reads well."""
    if what.startswith("bare"):
        import bare

        if what == "bare-query":
            return 1000 * bare.rapier_query(how, *more)
        return bare.rapier(time.perf_counter) if what == "bare-wall" else getattr(bare, how)()
    if what == "draw":
        import drawing

        return drawing.seconds_a_frame(how)
    if what == "models":
        import models

        return models.seconds_a_frame(how)
    if what == "sprites":
        import sprites

        return sprites.seconds_a_frame(how)
    if what in ("query", "call", "links"):
        import calls

        return getattr(calls, what)(how, *more)
    if what == "widgets":
        import widgets

        return widgets.seconds_a_step(how)
    if what == "particles":
        import particles

        return particles.seconds_a_step(how)
    if what == "navigation":
        import navigation

        return navigation.worst_seconds(how, *more, Path.cwd())
    if what == "static":
        return static_cubes(how, *more, Path.cwd())
    import jostle

    scenes = workloads()
    if what in ("load", "memory"):
        Path("scene.json").write_text(json.dumps(scenes["resting"](int(how))))
        jostle.Game(scenes["resting"](1), engine="rapier").step()
        before, started = resident_bytes(), time.process_time()
        game = jostle.Game.load("scene.json", engine="rapier")
        game.step()
        return time.process_time() - started if what == "load" else (resident_bytes() - before) / 1e9
    workload, clock = scenes["WORKLOADS"]["cubes" if what == "threads" else what], time.process_time
    scene = workload.scene()
    if what == "threads":
        scene["physics"], how, clock = {"threads": int(how)}, "rapier", time.perf_counter
    game = jostle.Game(scene, engine=how, keep_saves=False)
    game.step(workload.settle)
    started = clock()
    for _ in range(workload.steps):
        game.step()
        game.poses()
    assert not game.journal.errors
    return (clock() - started) / workload.steps


def in_a_process(name, peer_python, release):
    words, settings = name.split(), SETTINGS
    if words[0] == "release":
        words, settings = words[1:], {**SETTINGS, "PYTHONPATH": f"{release}/src"}
    what, how = words[:2]
    scenes, data = workloads(), {}
    if how.startswith("panda"):
        data = {
            "poses": scenes["tumbling_poses"](),
            "rays": [(x * 0.18 - 9, z * 0.18 - 9) for x in range(100) for z in range(100)],
            **scenes["WORKLOADS"]["horde"].scene(),
        }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.toml").write_text(SMALL_SCENE)
        Path(folder, "project.godot").touch()
        command = {
            "peer": [peer_python, HERE / "peers.py", how],
            "godot": ["godot3-server", "--path", folder, "--fixed-fps", "60", "-s", HERE / "walkers.gd"],
            "launch": [sys.executable, "-c", LAUNCH, "run", folder, "--steps", "0"],
        }.get(what, [sys.executable, HERE / "compare.py", "--measure", *words])
        started = time.perf_counter()
        done = subprocess.run(
            command, input=json.dumps(data), capture_output=True, text=True, env=os.environ | settings, cwd=folder
        )
        elapsed = time.perf_counter() - started
    if done.returncode or "no display" in done.stderr:
        sys.exit(f"{name} failed:\n{done.stderr}")
    return elapsed if "launch" in name else float(done.stdout.rpartition("seconds")[2].split()[0])


def main():
    if sys.argv[1:2] == ["--measure"]:
        return print("seconds", measure(*sys.argv[2:]))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("peer_python", type=os.path.abspath)
    parser.add_argument("words", nargs="*", help="only the rows that hold one of these")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_intermixed_args()
    rows = [row for row in ROWS if not options.words or any(word in row[0] + row[1] for word in options.words)]
    samples = {row: [] for row in rows}
    with tempfile.TemporaryDirectory() as release:
        archive = subprocess.run(["git", "archive", RELEASE], cwd=HERE.parents[1], capture_output=True, check=True)
        subprocess.run(["tar", "-x", "-C", release], input=archive.stdout, check=True)
        for _ in range(options.rounds):
            for row, pairs in samples.items():
                pairs.append([1000 * in_a_process(name, options.peer_python, release) for name in (row[1], row[3])])
    print("| Work | ms | Against | ms | Ratio | Range | Target | Met |\n|---|--:|---|--:|--:|--:|--:|---|")
    for (work, _, against, _, target), pairs in samples.items():
        one, other = map(statistics.median, zip(*pairs, strict=True))
        ratios = [ours / theirs for ours, theirs in pairs]
        ratio, span = statistics.median(ratios), f"{min(ratios):.2f} to {max(ratios):.2f}"
        met = "no target" if target is None else "yes" if ratio <= target else "**no**"
        print(f"| {work} | {one:,.2f} | {against} | {other:,.2f} | {ratio:.2f} | {span} | {target or ''} | {met} |")


if __name__ == "__main__":
    main()
