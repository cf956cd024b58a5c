"""Measures Jostle beside its peers, and prints the table of docs/performance.md.

    python3.12 -m venv .venv-peers && .venv-peers/bin/pip install ursina
    xvfb-run -a .venv/bin/python tests/benchmarks/compare.py .venv-peers/bin/python [--rounds N] [WORD ...]

Each measurement has a process of its own. A round measures the two sides of each row one straight after the other,
because a shared machine's speed drifts.
"""

import argparse
import json
import mmap
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent
SETTINGS = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
SETTINGS["PYTHONDONTWRITEBYTECODE"] = ""
ROWS = [
    ("1,000 cubes, Rapier", "cubes rapier", "a bare loop", "bare rapier", 1.2),
    ("1,000 cubes, Bullet", "cubes bullet", "a bare loop", "bare bullet", 1.2),
    ("1,000 cubes, Rapier", "cubes rapier", "Panda3D's Bullet", "peer panda_cubes", 0.55),
    ("1,000 scripted cubes, Rapier", "scripted-cubes rapier", "no scripts", "cubes rapier", 2),
    ("1,000 scripted cubes, Bullet", "scripted-cubes bullet", "no scripts", "cubes bullet", 2.5),
    ("5,000 scripted movers", "movers rapier", "Ursina", "peer ursina_movers", 0.1),
    ("10,000 sleeping cubes, Rapier", "sleepers rapier", "1,000 cubes", "cubes rapier", 0.15),
    ("2,000 locked balls", "balls pymunk", "a bare loop", "bare pymunk", 1.4),
    ("10,000 rays from Lua, Rapier", "rays rapier", "Panda3D from Python", "peer panda_rays", 0.7),
    ("20 spawns and destroys among 10,000", "churn-10k rapier", "among 1,000", "churn-1k rapier", 2),
    ("500 floating crates", "crates rapier", "1,000 cubes", "cubes rapier", 1.5),
    ("50 walking characters", "characters rapier", "1,000 cubes", "cubes rapier", 1.5),
    ("20 soft spheres", "soft-spheres rapier", "1,000 cubes", "cubes rapier", 1.5),
    ("Drawing 10,000 cubes, game thread", "draw jostle", "one pyglet.model each", "draw models", 0.3),
    ("Drawing 10,000 cubes, with software pixels", "draw jostle-all", "one pyglet.model each", "draw models-all", 0.3),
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


def measure(what, how):
    """Seconds of CPU time, or gigabytes, so that a thousand times either reads well."""
    if what == "bare":
        import bare

        return getattr(bare, how)()
    if what == "draw":
        import drawing

        return drawing.seconds_a_frame(how)
    import jostle
    from jostle.runtime.cli.workloads import WORKLOADS, resting

    if what in ("load", "memory"):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "scene.json")
            file.write_text(json.dumps(resting(int(how))))
            jostle.Game(resting(1), engine="rapier").step()
            before, started = resident_bytes(), time.process_time()
            game = jostle.Game.load(file, engine="rapier")
            game.step()
            return time.process_time() - started if what == "load" else (resident_bytes() - before) / 1e9
    workload = WORKLOADS[what]
    game, started = workload.start(how), time.process_time()
    for _ in range(workload.steps):
        game.step()
        game.poses()
    assert not game.journal.errors
    return (time.process_time() - started) / workload.steps


def in_a_process(name, peer_python):
    from jostle.runtime.cli.workloads import tumbling_poses

    what, how = name.split()
    data = json.dumps({"poses": tumbling_poses(), "rays": RAY_STARTS} if how.startswith("panda") else {})
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.toml").write_text(SMALL_SCENE)
        command = {
            "peer": [peer_python, HERE / "peers.py", how],
            "launch": [sys.executable, "-c", LAUNCH, "run", folder, "--steps", "0"],
        }.get(what, [sys.executable, __file__, "--measure", what, how])
        started = time.perf_counter()
        done = subprocess.run(
            command, input=data, capture_output=True, text=True, env=os.environ | SETTINGS, cwd=folder
        )
        elapsed = time.perf_counter() - started
    if done.returncode or "no display" in done.stderr:
        sys.exit(f"{name} failed:\n{done.stderr}")
    return elapsed if "launch" in name else float(done.stdout.rpartition("seconds")[2])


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
    for _ in range(options.rounds):
        for row, pairs in samples.items():
            pairs.append([1000 * in_a_process(name, options.peer_python) for name in (row[1], row[3])])
    print("| Work | ms | Against | ms | Ratio | Range | Target | Met |\n|---|--:|---|--:|--:|--:|--:|---|")
    for (work, _, against, _, target), pairs in samples.items():
        one, other = map(statistics.median, zip(*pairs, strict=True))
        ratios = [ours / theirs for ours, theirs in pairs]
        ratio, span = statistics.median(ratios), f"{min(ratios):.2f} to {max(ratios):.2f}"
        met = "yes" if ratio <= target else "**no**"
        print(f"| {work} | {one:,.2f} | {against} | {other:,.2f} | {ratio:.2f} | {span} | {target} | {met} |")


if __name__ == "__main__":
    main()
