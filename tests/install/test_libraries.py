"""A library that is absent, and one that is there but does not load."""

import sys
import tomllib
from pathlib import Path

import pytest

import jostle
from jostle.runtime.cli.commands import main
from jostle.systems.base.libraries import REQUIREMENTS, importing
from support import ENGINES, ball

NO_DLL = "DLL load failed while importing _native: The specified module could not be found."


@pytest.fixture
def replace(tmp_path, monkeypatch):
    """Puts a module that raises in place of a library, and has its users imported afresh."""

    def put(library, user, error):
        (tmp_path / f"{library}.py").write_text(f"raise {error}")
        monkeypatch.syspath_prepend(tmp_path)
        for name in [name for name in sys.modules if name.split(".")[0] == library or name.startswith(user)]:
            monkeypatch.delitem(sys.modules, name)

    return put


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (f"ImportError({NO_DLL!r}, name='_native')", "failed to load .DLL load failed.*Visual C"),
        ("ImportError('libstdc++.so.6: cannot open', name='pybullet')", "failed to load .libstdc"),
        ("ModuleNotFoundError('No module named cffi', name='cffi')", "failed to load .No module named cffi"),
        ("ModuleNotFoundError('No module named pybullet', name='pybullet')", "is not installed"),
    ],
)
def test_an_engine_that_does_not_import_gives_the_true_cause(replace, error, words):
    replace("pybullet", "jostle.systems.physics.backends.bullet.", error)
    with pytest.raises(jostle.JostleError, match=words) as refusal:
        jostle.Game({"objects": [ball()]}, engine="bullet")
    assert sys.executable in str(refusal.value) and '-m pip install "pybullet' in str(refusal.value)


@pytest.mark.skipif("rapier" not in ENGINES, reason="needs a second 3D engine")
def test_auto_passes_over_a_broken_engine_with_a_warning(replace):
    replace("pybullet", "jostle.systems.physics.backends.bullet.", f"ImportError({NO_DLL!r})")
    with jostle.Game({"objects": [ball()]}) as game:
        game.step(2)
        assert game.engine == "rapier" and [NO_DLL in warning for warning in game.journal.warnings] == [True]


def test_the_mcp_command_gives_the_true_cause(replace, tmp_path, capsys):
    replace("mcp", "jostle.runtime.mcp.server", f"ImportError({NO_DLL!r})")
    assert main(["mcp", str(tmp_path)]) == 2
    assert NO_DLL in capsys.readouterr().err


def test_hints_ask_for_the_versions_that_the_project_declares():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    groups = (project["dependencies"], *project["optional-dependencies"].values())
    declared = {line.split(";")[0] for group in groups for line in group}
    assert {line for modules in REQUIREMENTS.values() for line in modules.values()} <= declared


def test_a_module_that_fails_to_import_ahead_of_need_fails_where_it_is_needed(tmp_path, monkeypatch, capfd):
    (tmp_path / "sound_module.py").write_text("")
    (tmp_path / "broken_module.py").write_text("raise ImportError('DLL load failed')")
    monkeypatch.syspath_prepend(tmp_path)
    with importing(["sound_module", "broken_module"]):
        pass
    assert sys.modules.pop("sound_module")
    assert capfd.readouterr().err == ""
    with pytest.raises(ImportError, match="DLL load failed"):
        import broken_module  # noqa: F401
