"""The package as users get it: built, installed, and run far from the checkout."""

import os
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
SHIPPED = ("assets", "components", "runtime", "scripts", "systems", "src", "pyproject.toml", "README.md", ".gitignore")


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


NEEDS_GIT = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


@pytest.mark.parametrize("route", ["wheel", "editable", pytest.param("git", marks=NEEDS_GIT)])
def test_an_install_runs_the_demo_beside_a_users_own_components(route, tmp_path):
    source, target, game = tmp_path / "source", tmp_path / "installed", tmp_path / "game"
    shutil.copytree(
        CHECKOUT,
        source,
        symlinks=True,
        ignore=lambda at, names: set(names) - set(SHIPPED) if Path(at) == CHECKOUT else (),
    )
    if route != "git":
        # What Git makes of a link where there are no symlinks.
        for name in SHIPPED[:5]:
            (source / "src" / "jostle" / name).unlink()
            (source / "src" / "jostle" / name).write_text(f"../../{name}")
    pip, offline = (sys.executable, "-m", "pip"), ("--quiet", "--no-deps", "--no-index", "--no-build-isolation")
    if route == "wheel":
        run(*pip, "wheel", *offline, "--wheel-dir", tmp_path, source)
        package = list(tmp_path.glob("*.whl"))
    elif route == "editable":
        package = ["--editable", source]
    else:
        git = (
            "git",
            "-C",
            source,
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.invalid",
            "-c",
            "commit.gpgsign=false",
        )
        for arguments in (("init",), ("add", "."), ("commit", "-m", "Snapshot")):
            run(*git, *arguments)
        package = [f"git+{source.as_uri()}"]
    run(*pip, "install", *offline, "--no-compile", "--target", target, *package)
    if route == "editable":
        (pointer,) = target.glob("*.pth")
        target = pointer.read_text().strip()
    else:
        shutil.rmtree(source, ignore_errors=True)
        assert {entry.name.split("-")[0] for entry in target.iterdir()} - {"bin", "Scripts"} == {"jostle"}

    game.mkdir()
    for name in ("components", "systems", "runtime"):
        (game / f"{name}.py").write_text("raise SystemExit('the user\\'s own module was imported')")
    # -S leaves out the editable install; the dependencies come through the path.
    env = {**os.environ, "PYTHONPATH": os.pathsep.join([str(target), *site.getsitepackages()])}
    jostle = (sys.executable, "-S", "-m", "jostle")
    assert "Playground: 60 steps" in run(*jostle, "demo", "--headless", "--steps", 60, cwd=game, env=env)
    run(*jostle, "new", "mine", cwd=game, env=env)
    assert "is fine" in run(*jostle, "check", "mine", cwd=game, env=env)
