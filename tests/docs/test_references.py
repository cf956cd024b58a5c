import re
import runpy
from collections import Counter
from pathlib import Path

import pytest

from jostle.components import limits
from jostle.runtime.scenes.scene import Header
from jostle.runtime.scenes.schema import LUA_ANNOTATIONS
from jostle.systems.features import FEATURES
from jostle.systems.scripting.advice import CALLBACKS
from jostle.systems.scripting.run_state import Callbacks

DOCS = Path(__file__).parents[2] / "docs"
PAGES = {path.name: path.read_text("utf-8") for path in sorted(DOCS.glob("*.md"))}
LUA_PAGES = PAGES["lua.md"] + PAGES["defold.md"]


def test_the_generated_tables_are_current():
    filled = runpy.run_path(str(DOCS / "make_references.py"))["filled"]
    stale = [name for name, text in PAGES.items() if filled(text) != text]
    assert not stale, "Run `python docs/make_references.py`."


def test_the_annotations_the_stub_and_the_indexes_are_current():
    files = runpy.run_path(str(DOCS / "make_references.py"))["generated"]()
    stale = [path for path, text in files.items() if not path.exists() or path.read_text("utf-8") != text]
    assert files and not stale, "Run `python docs/make_references.py`."


def test_every_callback_and_function_is_in_the_lua_pages():
    functions = re.findall(r"^---@field (\w+) fun\(", LUA_ANNOTATIONS.read_text("utf-8"), re.MULTILINE)
    declared = [each for feature in FEATURES for each in feature.declarations if isinstance(each, Callbacks)]
    callbacks = [*CALLBACKS, *(name for each in declared for name in each.names)]
    assert [name for name in (*callbacks, *functions) if not re.search(rf"`(\w+\.)?{name}[(`]", LUA_PAGES)] == []


def test_the_scene_page_has_every_top_level_key():
    assert [key for key in Header.fields if f"`{key}`" not in PAGES["scenes.md"]] == []


def test_each_limit_has_a_row_of_its_own():
    rows = re.findall(r"(?m)^\| (\d[\d,e]*)( MB| s)? \|", PAGES["limits.md"])
    listed = Counter(float(number.replace(",", "")) * (2**20 if unit == " MB" else 1) for number, unit in rows)
    real = Counter(value for name, value in vars(limits).items() if name.startswith("MAX_"))
    assert real and not real - listed
    assert f"The least is {limits.MIN_SIZE}." in PAGES["limits.md"]


@pytest.mark.parametrize("page", [DOCS.parent / "README.md", *map(DOCS.joinpath, PAGES)], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def prose(path):
        return re.sub(r"(?ms)^```.*?^```", "", path.read_text("utf-8"))

    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        headings = re.findall(r"(?m)^#+ (.*)", prose(target)) if anchor and target.is_file() else []
        anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
        if not target.exists() or (anchor and anchor not in anchors):
            broken.append(link)
    assert broken == []
