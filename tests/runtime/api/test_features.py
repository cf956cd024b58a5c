"""An author's own features."""

import re
import types
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

import jostle
from jostle.components import Settings, setting
from jostle.components.schema.field_types import Number
from jostle.runtime.reload.reloader import Reloader
from screens import coloured, photograph


@dataclass
class Sail:
    area: float = 1.0


class Weather(Settings):
    wind: float = setting(Number(0, 100), "Metres a second.", default=1.0)


@dataclass
class Logbook:
    miles: float = 0.0


def install(app):
    weather, logbook = app[Weather], app.keep(Logbook)

    def sail(dt):
        logbook.miles += weather.wind

    app.add_processor("forces", sail)
    app.add(jostle.ReportFields("transform", lambda node: {"miles": logbook.miles}))


class Sailing:
    components = (Sail, Weather)

    def install(self, app):
        install(app)


class Static:
    components = (Sail, Weather)
    install = staticmethod(install)


MODULE = types.ModuleType("sailing")
MODULE.install, MODULE.components = install, [Sail, Weather]
BOAT = {"weather": {"wind": 2}, "objects": [{"id": "boat", "sail": {"area": 3}}]}


def miles(game):
    return game.report()["objects"]["boat"]["miles"]


@pytest.mark.parametrize("feature", [MODULE, Sailing, Sailing(), Static])
def test_a_feature_runs_in_every_scene_and_keeps_what_it_asks_to(feature):
    with jostle.Game(BOAT, features=[feature], components=[Sail]) as game:
        assert game.object("boat")[Sail].area == 3
        game.step(5)
        game.rewind(3)
        assert miles(game) == 6
        game.restart()
        game.step(2)
        assert miles(game) == 10


def test_its_table_has_defaults_is_checked_and_reloads(tmp_path):
    file = tmp_path / "main.toml"
    file.write_text('[[objects]]\nid = "boat"\n')
    with jostle.Game.load(tmp_path, features=iter([Sailing])) as game, closing(Reloader(game)) as reloader:
        game.step()
        file.write_text('[weather]\nwind = 5\n[[objects]]\nid = "boat"\n')
        reloader.reload("main.toml")
        game.step()
        assert miles(game) == 6
    with pytest.raises(jostle.SceneError, match=r"weather\.wind: got -1"):
        jostle.Game({"weather": {"wind": -1}}, features=[Sailing])
    with pytest.raises(jostle.SceneError, match=r"wind: .*Put it under \[weather\]"):
        jostle.Game({"wind": 1}, features=[Sailing])


def feature(**members):
    return type("Odd", (), members)


@pytest.mark.parametrize(
    ("features", "words"),
    [
        (Sailing, "features must be a list"),
        ("sailing", "features must be a list"),
        (["sailing"], "Import the module"),
        ([install], r"module, class or object with install\(app\)"),
        ([Sailing, Sailing], "Sailing is listed twice"),
        ([feature(install=lambda self: None)], "Odd: install must take one argument"),
        ([feature(install=3)], "Odd: install must take one argument"),
        ([feature(install=Sailing.install, __init__=lambda self, size: None)], "Give an instance"),
        ([feature(install=Sailing.install, components=Sail)], "Odd: components must be a list"),
        ([feature(install=Sailing.install, components=[Sail()])], "components must be classes"),
        ([feature(install=Sailing.install, components=[type("Window", (Settings,), {})])], '"window", which is taken'),
        ([feature(install=lambda self, app: app.add_processor("force", print))], 'Did you mean "forces"'),
        ([feature(install=lambda self, app: app.add_processor("forces", 3))], "A processor is"),
        ([feature(install=lambda self, app: app.add_processor("forces", lambda game, dt: 0))], "with dt alone"),
        ([feature(install=lambda self, app: app[Logbook])], "no Logbook"),
    ],
)
def test_a_bad_feature_is_explained(features, words):
    with pytest.raises(jostle.JostleError, match=words):
        jostle.Game(features=features)


@pytest.fixture
def balloons():
    """The module that docs/architecture.md walks through."""
    page = (Path(__file__).parents[3] / "docs" / "architecture.md").read_text("utf-8")
    module = types.ModuleType("__main__")
    exec(re.search(r"# balloons\.py\n(.*?)```", page, re.DOTALL)[1], vars(module))
    return module


def crate(source):
    parts = {
        "shape": {"type": "cube"},
        "body": {"mass": 2, "lock_2d": True, "linear_damping": 0},
        "balloon": {"lift": 10},
    }
    return {"physics": {"gravity": [0, 0, 0]}, "objects": [{"id": "crate", **parts, "script": {"source": source}}]}


def test_the_documented_feature_lifts_and_is_scripted(balloons, engine):
    source = 'function init() print(gameObject.inflate(6) == 16) print(pcall(gameObject.inflate, "much")) end'
    with jostle.Game(crate(source), features=[balloons], engine=engine) as game:
        assert game.journal.log[0] == "true" and re.match("false.*inflate.*number", game.journal.log[1])
        game.step(60)
        assert game.object("crate").velocity.y == pytest.approx(16 / 2, rel=1e-3)
        game.rewind(30)
        assert game.object("crate").velocity.y == pytest.approx(16 / 2 / 2, rel=1e-3)
        game.restart()
        before = game.state_hash()
        assert game.object("crate").inflate(4) == 20 and game.state_hash() != before
        game.step(60)
        assert game.object("crate").velocity.y == pytest.approx(20 / 2, rel=1e-3)


def test_the_documented_feature_draws_its_debug_view(balloons):
    objects = [{"balloon": {}}, {"position": [0, 1, 5], "camera": {}}]
    with jostle.Game({"objects": objects, "window": {"size": [480, 320]}}, features=[balloons]) as game:
        shown = [coloured(photograph(game, *views), (1, 0, 1), 80).any() for views in ([], ["balloons"])]
    assert shown == [False, True]


@pytest.mark.parametrize(
    "use", [lambda game: game.objects(), lambda game: game.physics, lambda game: game.add_system(lambda game, dt: None)]
)
def test_using_the_game_during_install_is_explained(use):
    feature = types.SimpleNamespace(install=lambda app: use(app[jostle.Game]))
    with pytest.raises(jostle.JostleError, match="cannot use the game yet"):
        jostle.Game(features=[feature])


def test_a_star_import_hides_no_name_that_a_released_game_could_use():
    names = {"Image": "Pillow's", "Sprite": "the game's"}
    exec("from jostle.components import *", names)
    assert (names["Image"], names["Sprite"], names["Body"]) == ("Pillow's", "the game's", jostle.components.Body)


def test_a_processor_with_collections_is_called_only_while_one_holds_something():
    orders, parcels, calls = [], {}, []

    def install(self, app):
        app.add_processor("forces", lambda dt: calls.append(app.world.step), when=(orders, parcels))

    with jostle.Game(features=[feature(install=install)]) as game:
        for change in (list, lambda: orders.append(1), orders.clear, lambda: parcels.update(a=1), list):
            change()
            game.step()
    assert calls == [2, 4, 5]
