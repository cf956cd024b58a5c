"""When particles are born, and how they fly, against the equations of motion."""

import math
import random
from dataclasses import dataclass

import numpy as np
import pytest

import jostle
from jostle.components import JostleError, Particles
from jostle.components.limits import MAX_PARTICLES
from jostle.runtime.cli.commands import DEMOS
from jostle.runtime.reload.reloader import Reloader
from jostle.systems.features.particles import pool
from jostle.systems.features.particles.system import Emitters
from support import DT, ball, checked, floor, near


@pytest.fixture
def start():
    games = []

    def make(particles, *others, seed=0, scene=(), **keys):
        """The emitter is "it"."""
        objects = [{"id": "it", "particles": particles, **keys}, *others]
        games.append(jostle.Game({"objects": objects, **dict(scene)}, seed=seed))
        return games[-1]

    yield make
    for game in games:
        assert not game.journal.errors, [str(error) for error in game.journal.errors.values()]
        game.close()


def alive(game):
    return game.report()["objects"]["it"]["particles"]


def flights(game):
    """Positions and velocities, in the axes that each particle was born in."""
    held, now = game.simulation.app[Emitters].pool, game.simulation.world.time
    columns = held.columns[:, held.alive(now)]
    return [part.T for part in pool.flight(columns, now - columns[pool.BORN])]


@pytest.mark.parametrize("rate", [0.5, 7, 60, 1234])
def test_a_rate_gives_that_many_a_second_and_each_lasts_its_life(start, rate):
    game = start({"rate": rate, "life": 2})
    game.step(120)
    assert alive(game) == 2 * rate
    game.step(120)
    assert alive(game) == 2 * rate
    game.object("it").set("particles", "emitting", False)
    game.step(120)
    assert alive(game) == 0


def test_the_defaults_emit_and_a_burst_alone_does_not_stream(start):
    plain, burst = start({}), start({"burst": 30})
    plain.step(30), burst.step(59)
    assert (alive(plain), alive(burst)) == (10, 30)
    burst.step()
    assert alive(burst) == 0


def test_a_burst_comes_each_time_that_it_starts(start):
    game = start({"burst": 5, "life": 9, "emitting": False})
    it, counts = game.object("it"), []
    changes = [("particles", "speed", 3), ("particles", "emitting", True), ("particles", "speed", 4)]
    for change in [*changes, ("identity", "enabled", False), ("identity", "enabled", True)]:
        it.set(*change)
        game.step()
        counts.append(alive(game))
    assert counts == [0, 5, 5, 5, 10]


def test_ranges_are_drawn_from_evenly(start):
    game = start({"burst": [3000, 4000], "life": [1, 3], "speed": [2, 4]})
    game.step()
    born, speeds = alive(game), np.linalg.norm(flights(game)[1], axis=1)
    assert 3000 <= born <= 4000 and np.percentile(speeds, [0, 25, 100]) == near([2, 2.5, 4], 0.06)
    game.step(89)
    assert alive(game) / born == near(0.75, 0.03)
    stream = start({"rate": [100, 300], "life": 9})
    stream.step(300)
    assert alive(stream) == near(1000, 60)


def test_flight_matches_the_integrated_equations(start):
    chance = random.Random(1)
    for drag in (0, 0.3, 5):
        direction, gravity = ([chance.uniform(-5, 5) for _ in "xyz"] for _ in range(2))
        keys = {"speed": 4, "spread": 0, "direction": direction, "gravity": gravity, "drag": drag}
        game = start({"burst": 1, "life": 2, **keys}, position=[1, 2, 3])
        game.step(60)
        place, velocity = np.array([1.0, 2, 3]), 4 * np.array(direction) / math.hypot(*direction)
        for _ in range(4000):
            change = (gravity - drag * velocity) / 4000
            place, velocity = place + (velocity + change / 2) / 4000, velocity + change
        assert np.concatenate(flights(game)) == near(np.array([place, velocity]), 3e-3)


def test_direction_turns_and_scales_with_the_object_and_gravity_does_not(start):
    game = start({"burst": 1, "life": 2, "speed": 1, "spread": 0, "gravity": 0.5}, rotation=[0, 0, -90], scale=3)
    game.step(60)
    assert flights(game)[0][0] == near([3, -9.81 / 4, 0])


@pytest.mark.parametrize(
    ("spread", "least", "median", "most"), [(60, 0, 41.4, 60), (360, 0, 90, 180), ([90, 90], 90, 90, 90)]
)
def test_spread_covers_its_cone_evenly(start, spread, least, median, most):
    game = start({"burst": 5000, "speed": 1, "spread": spread, "direction": [0, 0, -1]})
    game.step()
    velocities = flights(game)[1]
    assert np.percentile(np.degrees(np.arccos(-velocities[:, 2])), [0, 50, 100]) == near([least, median, most], 3)
    assert velocities[:, :2].mean(axis=0) == near([0, 0], 0.03)


def test_an_area_is_a_box_or_a_ball(start):
    box, round = (start({"burst": 5000, "speed": 0, "area": area}) for area in ([2, 4, 6], 2))
    box.step(), round.step()
    assert np.abs(flights(box)[0]).max(axis=0) == near([1, 2, 3], 0.01)
    assert np.percentile(np.linalg.norm(flights(round)[0], axis=1), [12.5, 100]) == near([1, 2], 0.05)


def test_a_fast_trail_is_even_and_a_teleport_leaves_none(start):
    body = {"velocity": [100, 0, 0], "gravity_factor": 0, "linear_damping": 0}
    game = start({"rate": 250, "speed": 0, "life": 9}, shape={"type": "sphere"}, body=body)
    game.step(12)
    assert np.sort(flights(game)[0][:, 0]) == near(np.arange(1, 51) * 0.4, 0.01)
    game.object("it").position = (20, 50, 0)
    game.step(2)
    game.object("it").reset_physics_state((23, 50.5, 0))
    game.step(2)
    assert set(flights(game)[0][:, 1].round(3)) == {0, 50, 50.5}


def test_emit_takes_the_place_and_the_fields_of_that_moment(start):
    source = """function update()
      if game.getStep() > 1 then return end
      for x = 1, 3 do
        gameObject.setPosition(x, 0, 0)
        gameObject.set("particles", "life", x)
        gameObject.emit(10 * x)
      end
      raises("whole number from 0 to 100000", gameObject.emit, -1)
      raises('"bare" has no particles', get("bare").emit, 1)
    end"""
    game = start({"emitting": False, "speed": 0}, {"id": "bare"}, script=checked(source))
    game.step(61)
    assert sorted(flights(game)[0][:, 0]) == [2] * 20 + [3] * 30
    game.object("it").emit()
    assert alive(game) == 51


def test_they_pause_with_the_game(start):
    game = start({"rate": 60})
    game.step(30)
    before, game.paused = flights(game)[0], True
    game.step(100)
    assert alive(game) == 30 and (flights(game)[0] == before).all()


def test_destroy_when_done_waits_for_the_first_and_the_last(start):
    game = start({"rate": 0, "life": [0.1, 0.5], "destroy_when_done": True})
    game.step(100)
    game.object("it").emit(20)
    game.step(29)
    assert "it" in game.report()["objects"]
    game.step()
    assert game.report()["objects"] == {}


def test_local_particles_are_left_in_the_world_when_their_emitter_goes(start):
    game = start({"burst": 2, "life": 2, "local": True, "speed": 1, "spread": 0})
    game.step(30)
    it = game.object("it")
    it.position, it.rotation = (5, 0, 0), (0, 0, 90)
    it.destroy()
    game.step(30)
    assert flights(game)[0] == near(np.array([[4, 0, 0]] * 2))


def test_sparks_change_nothing_of_a_game(start):
    source = """function update()
      game.state.sum = (game.state.sum or 0) + math.random()
      gameObject.addForce(math.random(), 0, 0)
      local hit = gameObject.spawn("hit")
      if properties.sparks then gameObject.emit(9) end
    end"""
    outcomes = []
    for sparks in (False, True):
        prefabs = {"hit": {"particles": {"burst": [1, 9], "life": [0.1, 0.3], "destroy_when_done": True}}}
        player = ball(script=checked(source, sparks=sparks), **{"particles": {"rate": [5, 900]}} if sparks else {})
        game = start({}, floor(), player, scene={"prefabs": prefabs})
        game.step(40)
        outcomes.append((game.state, list(game.poses()[0]), game.poses()[1].tolist()))
    assert outcomes[0] == outcomes[1]


def test_the_seed_decides_the_particles_and_a_report_does_not(start):
    games = [start({"rate": [50, 90]}, seed=seed) for seed in (1, 1, 2)]
    for _ in range(5):
        for game in games:
            game.object("it").emit(3)
        games[0].report()
        for game in games:
            game.step()
    first, same, other = (flights(game)[0].tolist() for game in games)
    assert first == same != other
    assert games[0].report()["state_hash"] == games[1].report()["state_hash"]


def test_at_the_limit_emitters_share_the_room_and_there_is_one_warning(start):
    game = start({"burst": MAX_PARTICLES, "life": DT * 3}, {"particles": {"burst": MAX_PARTICLES, "life": DT * 3}})
    game.step()
    game.object("it").emit(MAX_PARTICLES)
    assert alive(game) == MAX_PARTICLES / 2
    (warning,) = game.journal.warnings
    assert '100,000 particles at once, so some of "it"' in warning
    game.step(3)
    game.object("it").emit(7)
    assert alive(game) == 7


def test_tweens_reach_its_fields_and_leave_no_styles_behind(start):
    game = start({"rate": 0, "life": 0.1, "color": "#000000"})
    it = game.object("it")
    for path, target in (("rate", 120), ("color", "#ffffff"), ("speed", [4, 8]), ("size", 1.25)):
        it.tween(f"particles.{path}", target, 10)
    game.step(300)
    now = it[Particles]
    assert (now.rate, now.color, now.speed, now.size) == (near(60), near([0.5] * 3), near([2.5, 5]), near(0.75))
    assert len(game.simulation.app[Emitters].styles.rows) < 200


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"life": [2, 1]}, "life: .*smaller one first"),
        ({"life": "long"}, r"life: .*number from 0 to 1e\+06, or \[min, max\]"),
        ({"burst": 1.5}, "burst: .*whole number"),
        ({"size": []}, "size: .*1 to 16 entries"),
        ({"color": ["#ff0000", "red"]}, r"color\.2: .*#rrggbb"),
        ({"opacity": [1, 2]}, r"opacity\.2: .*0 to 1"),
        ({"lifetime": 1}, 'Did you mean "life"'),
    ],
)
def test_mistakes_name_the_field_and_the_remedy(start, keys, words):
    with pytest.raises(JostleError, match=words):
        start(keys)


def test_likely_mistakes_get_warnings(start):
    assert "Write 1, or [0, -9.8, 0]" in str(start({"gravity": -9.8}).journal.warnings)
    assert "never stop" in str(start({"destroy_when_done": True}).journal.warnings)


def test_in_2d_they_keep_to_the_plane_and_vectors_are_two_numbers(start):
    fields = {"burst": 4000, "speed": 1, "spread": 90, "direction": [1, 0], "gravity": [0, 0], "area": 2}
    game = start(fields, scene={"physics": {"dimensions": 2}})
    game.step()
    places, velocities = flights(game)
    assert not places[:, 2].any() and np.median(np.linalg.norm(places, axis=1)) == near(math.sqrt(2), 0.05)
    angles = np.degrees(np.arctan2(velocities[:, 1], velocities[:, 0]))
    assert np.percentile(angles, [0, 25, 50, 100]) == near([-90, -45, 0, 90], 4)


def test_the_fireworks_demo_bursts_where_it_is_clicked_and_cleans_up():
    with jostle.Game.load(DEMOS / "fireworks.toml") as game:
        game.step()
        game.input.press("mouse_left")
        game.step()
        assert sum(each.id.startswith("rocket") for each in game.objects()) == 2
        game.step(150)
        assert sum(entry.get("particles", 0) for entry in game.report()["objects"].values()) > 3000
        game.object("show").destroy()
        game.step(420)
        assert not [each.id for each in game.objects() if "#" in each.id]
        assert not game.journal.errors and not game.journal.warnings


def test_a_tween_outlives_its_number_becoming_a_range(start):
    game = start({"speed": 1})
    game.object("it").tween("particles.speed", 5, 0.1, delay=0.1)
    game.object("it").set("particles", "speed", [1, 2])
    game.step(20)
    assert game.object("it")[Particles].speed == 5


def test_a_saved_scene_changes_an_emitter_in_play(tmp_path):
    text = '[[objects]]\nid = "it"\nparticles = { rate = 60, life = 9, color = ["#ff0000", "#0000ff"] }'
    (tmp_path / "main.toml").write_text(text)
    with jostle.Game.load(tmp_path) as game:
        game.step(60)
        (tmp_path / "main.toml").write_text(text.replace("60", "120").replace("0000ff", "00ff00"))
        reloader = Reloader(game)
        reloader.reload("main.toml")
        reloader.close()
        game.step(60)
        assert alive(game) == 180 and game.object("it")[Particles].color == ((1, 0, 0), (0, 1, 0))


def test_a_rewind_brings_the_same_particles_back():
    with jostle.Game({"objects": [{"id": "it", "particles": {"rate": [50, 90]}}]}, record=True) as game:
        game.step(20)
        before = flights(game)[0].tolist()
        game.step(20)
        game.rewind(20)
        assert flights(game)[0].tolist() == before


def test_a_games_own_component_takes_the_name_over():
    @dataclass
    class Particles:
        kind: str = "dust"

    with jostle.Game({"objects": [{"id": "it", "particles": {"kind": "ash"}}]}, components=[Particles]) as game:
        game.step()
        assert game.object("it")[Particles].kind == "ash" and "particles" not in game.report()["objects"]["it"]


def test_a_range_of_gravity_is_one_of_multiples(start):
    game = start({"burst": 200, "speed": 0, "life": 9, "gravity": [0.5, 1]}, scene={"physics": {"gravity": [0, -8, 0]}})
    game.step(61)
    falls = flights(game)[1][:, 1]
    assert (falls.min(), falls.max()) == pytest.approx((-8, -4), rel=0.04)
