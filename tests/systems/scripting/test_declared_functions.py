"""One declaration reaches Lua and Python, and a feature is imported only when one of its names is used."""

import inspect
import runpy
import subprocess
import sys
from typing import Annotated, Literal

import pytest

import jostle
from jostle import GameObject, JostleError, Library, Number
from jostle.components import Vec3

methods, weather, extras = Library(), Library("weather"), Library("game")


class Weather:
    def __init__(self):
        self.wind, self.charges = 0.0, {}

    def install(self, app):
        for thing in (self, methods, weather, extras):
            app.add(thing)


@methods
def nudge(thing: GameObject, /, offset: Vec3, *, times: int = 1, run: bool = False) -> Vec3:
    thing.position += offset * times * (2 if run else 1)
    return thing.position


@methods.property
def get_charge(state: Weather, thing: GameObject, /) -> float | None:
    return state.charges.get(thing)


@methods.property
def set_charge(state: Weather, thing: GameObject, /, charge: Annotated[float, Number(-1, 1)]) -> None:
    state.charges[thing] = charge


@weather
def set_wind(state: Weather, /, speed: Annotated[float, Number(0, 30)], towards: Literal["east", "west"] = "east"):
    state.wind = speed if towards == "east" else -speed
    return state.wind


@extras
def highest_first(things: list[GameObject]) -> list[GameObject]:
    return sorted(things, key=lambda thing: -thing.position.y)


@extras
def share(amount: float) -> float:
    return 1 / amount


def run(source):
    objects = [{"id": "a", "script": {"source": source}}, {"id": "b", "position": [0, 5, 0]}]
    return jostle.Game({"objects": objects}, features=[Weather])


def test_a_users_functions_reach_lua():
    source = """gameObject.nudge(1, 0, 0) gameObject:nudge({ 0, 1, 0 }, { times = 2, run = true })
    local before = gameObject.getCharge()
    gameObject.setCharge(0.5)
    print(gameObject.nudge(0, 0, 1, { times = 3 }).z, gameObject.getPosition().y, before, gameObject.getCharge())
    print(weather.setWind(3), weather.setWind(4, "west"), game.highestFirst({ gameObject, "b" })[1].getId())"""
    with run(source) as game:
        assert game.report()["script_errors"] == []
        assert game.report()["log"] == ["3.0\t4.0\tnil\t0.5", "3.0\t-4.0\tb"]
        assert game.object("a").position == (1, 4, 3)


def test_a_users_functions_reach_python_in_their_own_game_only():
    with run("") as game, jostle.Game({"objects": [{"id": "a"}]}) as plain:
        a, b = game.objects()
        assert a.nudge((1, 0, 0), times=2, run=True) == (4, 0, 0) and a.charge is None
        a.charge = -1
        assert (a.charge, game.weather.set_wind(2, towards="west"), game.highest_first([a, "b"])) == (-1, -2, [b, a])
        with pytest.raises(JostleError, match="charge: got 2, but needs a number from -1 to 1"):
            a.charge = 2
        assert not hasattr(plain.object("a"), "nudge") and not hasattr(plain, "weather")
        with pytest.raises(AttributeError):
            a.chrage = 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("weather.setWind(31)", "weather.setWind needs a number from 0 to 30, but got 31."),
        ("weather.setWind(1, 'wset')", 'Did you mean "west"?'),
        ("weather.setWnid(1)", "Did you mean weather.setWind?"),
        ("gameObject.nudge(1, 2)", "nudge needs a vector or three numbers, but got (1, 2, nil)."),
        ("gameObject.nudge(1, 2, 3, { time = 2 })", 'nudge: "time" is not an option. Did you mean "times"?'),
        ("gameObject.nudge(1, 2, 3, { times = 0.5 })", "nudge's times needs a whole number"),
        ("game.share(0)", "The Python function share raised ZeroDivisionError"),
        ("gameObject.setVehicleInput(1)", '"a" is not a vehicle'),
        ("gameObject.isGrouned()", "Did you mean gameObject.isGrounded?"),
    ],
)
def test_a_bad_call_is_explained(call, message):
    with run(call) as game:
        (error,) = game.report()["script_errors"]
        assert message in error["message"] and error["line"] == 1


def get_mass(thing: GameObject, /) -> float: ...
def untyped(thing: GameObject, /, amount) -> None: ...
def no_slash(state: Weather, amount: float) -> None: ...


@pytest.mark.parametrize(
    ("function", "message"),
    [(get_mass, "getMass is declared twice"), (untyped, "amount has no type"), (no_slash, "before a /")],
)
def test_a_bad_declaration_is_refused_at_once(function, message):
    class Faulty:
        def install(self, app):
            app.add(Library())(function)

    with pytest.raises(JostleError, match=message):
        jostle.Game(features=[Faulty])


def test_the_generated_members_are_typed():
    signature = inspect.signature(GameObject.add_force)
    assert [each.annotation for each in signature.parameters.values()][1:] == [
        "Sequence[float]",
        "Sequence[float] | None",
    ]
    assert GameObject.ground_normal.fget.__annotations__ == {"return": "Vec3 | None"}


def test_a_feature_is_imported_when_a_function_whose_name_is_computed_is_first_called():
    program = """
import sys, jostle
def imported():
    return [name for name in ("vehicles", "characters", "tweens") if f"jostle.systems.features.{name}" in sys.modules]
source = "for _ in pairs(tween) do end function update() tween['t' .. 'o'](gameObject, 'scale', 2, 1) end"
game = jostle.Game({"objects": [{"id": "a", "script": {"source": source}}]})
print(imported(), "is_grounded" in dir(game.object("a")))
game.step()
print(imported())"""
    output = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert output.splitlines() == ["[] True", "['tweens']"]


def test_a_feature_brings_only_the_lua_that_it_names(tmp_path):
    (tmp_path / "dice.py").write_text("""import jostle
dice = jostle.Library("dice")
@dice
def roll(*, sides: int = 6) -> int: return sides
@dice.using(in_lua="return quick.double($pips)")
def double(pips: int) -> int: return 2 * pips
class Dice:
    def install(self, app): app.add(dice)""")
    (tmp_path / "quick.lua").write_text("return { double = function(pips) return 'quickly ' .. 2 * pips end }")
    for name in ("dice", "options", "args"):
        (tmp_path / f"{name}.lua").write_text("error('a script ran outside the sandbox')")
    scene = {"objects": [{"script": {"source": "print(dice.roll({ sides = 8 }), dice.double(2))"}}]}
    with jostle.Game(scene, features=[runpy.run_path(str(tmp_path / "dice.py"))["Dice"]]) as game:
        assert game.report()["log"] == ["8\tquickly 4"]
