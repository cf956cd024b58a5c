"""The examples in the README and the docs work.

A block whose first line is a comment with only a path, such as `# main.toml` or `-- ball.lua`, is that file in the
page's own folder; `# main.toml, continued` adds to it. At each heading, if a file has changed, the page's scenes are run.
Any other TOML block is a scene or an object's keys, in which only missing files, ids and prefabs are forgiven.
Lua must compile and call only functions that exist. Python runs in order, unless it has a line that is only `...`.
"""

import json
import re
import sys
import textwrap
import tomllib
from pathlib import Path

import pytest

import jostle
from jostle.components import JostleError
from jostle.components.schema.catalog import Catalog
from jostle.runtime.scenes.documents import SceneError
from jostle.runtime.scenes.scene import header_of, read_scene
from jostle.runtime.scenes.schema import LUA_ANNOTATIONS
from jostle.systems.base.files import GameFolder
from jostle.systems.scripting.runtime import syntax_problem

ROOT = Path(__file__).parents[2]
PARTS = re.compile(r"^( *)```(\w*)\n(.*?)^ *```|^#+ ", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:#:schema.*\n)?(?:#|--) ([\w/-]+\.(?:toml|lua|script|py))(, continued)?\n")
FORGIVEN = re.compile("does not exist|no object has the id|is not in prefabs")
MISSING_SPRITE = re.compile("(without its sprite|is not animated).*does not exist")
MODULES = {}
for body, holder in re.findall(r"(?m)^---@class .*\n((?:--.*\n)*)([\w.]+) = ", LUA_ANNOTATIONS.read_text("utf-8")):
    MODULES.setdefault(holder, set()).update(re.findall(r"---@field (\w+)", body))
STEPS = 120


class Page:
    def __init__(self, folder):
        self.folder, self.scenes, self.changed = folder, {}, False
        self.names = {"__name__": "__main__"}

    def read(self, text):
        for part in PARTS.finditer(text):
            try:
                self.take(part[2], textwrap.dedent(part[3])) if part[3] else self.run_scenes()
            except Exception as error:
                error.add_note(f"In or just before the part at line {text.count(chr(10), 0, part.start()) + 1}.")
                raise
        self.run_scenes()

    def take(self, language, code):
        named = FILE_NAME.match(code)
        if named:
            path = self.folder / named[1]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text((path.read_text("utf-8") + "\n" if named[2] else "") + code, "utf-8")
            self.changed = True
        if language == "lua":
            self.check_lua(code)
        elif language == "python":
            program = compile(code, named[1] if named else "example", "exec")
            if not re.search(r"(?m)^\s*\.\.\.$", code):
                exec(program, self.names)
        elif language == "json":
            json.loads(code)
        elif language == "toml":
            table = tomllib.loads(code)
            is_scene = bool(table.keys() & (header_of(Catalog()).fields.keys() - {"id", "name"}))
            if named and is_scene:
                self.scenes[named[1]] = None
            else:
                self.check_table(table if is_scene else {"objects": [table]})

    def check_lua(self, code):
        assert syntax_problem(code) is None, syntax_problem(code)
        for module, name in re.findall(r"(?<![\w.])([\w.]+)[.:](\w+)\(", code):
            assert name in MODULES.get(module, [name]), f"{module} has no {name}"

    def check_table(self, table):
        try:
            scene = read_scene(table, GameFolder(self.folder), "example.toml", self.catalog())
        except SceneError as error:
            assert [problem for problem in error.problems if not FORGIVEN.search(problem)] == []
            return
        with jostle.Game(scene) as game:
            game.step(STEPS)
            report = game.report()
        warnings = [text for text in report["warnings"] if not MISSING_SPRITE.search(text)]
        assert (report["script_errors"], warnings) == ([], [])

    def run_scenes(self):
        for file in self.scenes if self.changed else ():
            with jostle.Game.load(self.folder / file, components=self.components()) as game:
                game.step(STEPS)
                report = game.report()
            assert (report["script_errors"], report["warnings"]) == ([], [])
        self.changed = False

    def components(self):
        """The page's own classes, which its scenes may use."""
        own = [value for value in self.names.values() if isinstance(value, type) and value.__module__ == "__main__"]
        return [cls for cls in own if not hasattr(cls, "process")]

    def catalog(self):
        return Catalog(self.components())


@pytest.fixture
def page(tmp_path, monkeypatch):
    folder = tmp_path / "page"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(sys, "argv", ["example"])
    monkeypatch.setattr(jostle.Game, "run", lambda game, **_: game.step(60))
    return Page(folder)


@pytest.mark.parametrize("path", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda path: path.name)
def test_the_examples_of_a_page_work(page, path):
    page.read(path.read_text("utf-8"))


@pytest.mark.parametrize(
    "text",
    [
        "```toml\nbody = { mas = 1 }\n```",
        '```toml\n# main.toml\n[[objects]]\nscript = "gone.lua"\n```',
        '```toml\n# main.toml\n[[objects]]\nscript = "a.lua"\n```\n```lua\n-- a.lua\nfunction update() f() end\n```',
        "```toml\nscript.source = 'function onCollisionEnter() end'\n```",
        "```lua\nif then\n```",
        "- A list:\n  ```lua\n  gameObject.applyImpulse(1, 2, 3)\n  ```",
        "```python\nassert 1 == 2\n```",
    ],
)
def test_a_wrong_example_fails(page, text):
    with pytest.raises((AssertionError, JostleError)):
        page.read(text)
