"""Driving a game from Python: new runs, input, contacts, and what a rewind can repeat."""

from dataclasses import dataclass

import esper
import pytest

import jostle
from jostle.components import Body, Sphere, Text
from jostle.runtime.reload.reloader import Reloader
from support import DT, NO_GRAVITY, G, ball, floor, lua, near, trigger

WANDER = lua("""function update()
    game.state.steps = (game.state.steps or 0) + 1
    gameObject.addForce(900 * math.random() + 900 * input.getAxis("a", "d"), 0, 0)
end""")


@dataclass
class Fuel:
    litres: float = 1.0


class Count(esper.Processor):
    calls = 0

    def process(self, dt):
        self.calls += 1


def drifting(**options):
    body = {"mass": 1, "lock_2d": True, "linear_damping": 0}
    scene = {"physics": NO_GRAVITY, "objects": [ball(body=body, fuel={}), trigger(position=(0, 0, 0))]}
    return jostle.Game(scene, components=[Fuel], **options)


def test_a_restart_with_a_seed_is_a_new_game(play):
    used, *new = (play(floor(), ball(script=WANDER), seed=seed) for seed in (1, 5, 6))
    used.input.press("d")
    used.object("ball").add_impulse((500, 0, 0))
    used.step(9)
    used.restart(seed=5)
    for game in (used, *new):
        game.step(20)
    assert used.report() == new[0].report() != new[1].report() and used.state == {"steps": 20}
    used.rewind(20)
    assert used.report() == new[0].report()


def test_a_new_run_begun_in_a_step_waits_for_its_end_and_replays(tmp_path):
    scene = {"objects": [ball(body={"lock_2d": True}, script=WANDER)]}
    with jostle.Game(scene, record=True) as game:
        game.add_system(lambda game, dt: game.steps == 6 and game.restart(seed=3))
        game.step(6)
        game.input.press("d")
        game.step(5)
        game.save_recording(tmp_path / "run.json")
        with jostle.Game(scene, replay=jostle.Recording.load(tmp_path / "run.json")) as again:
            again.step(5)
            assert (again.report(), again.recording.seed) == (game.report(), 3)


def test_a_new_run_keeps_the_saves_file(tmp_path):
    with jostle.Game(folder=tmp_path) as game:
        game.saves.save("best", 4)
        game.restart(seed=1)
        game.saves.save("best", game.saves.load("best") + 1)
    with jostle.Game(folder=tmp_path) as game:
        assert game.saves.load("best") == 5


def test_press_and_release_take_keys_and_actions():
    with jostle.Game({"actions": {"jump": ["space", "w"]}}) as game:
        game.input.press("jump")
        game.input.press("w")
        game.input.press("pad_left_stick_right", 0.25)
        assert not game.input.is_down("jump")
        game.step()
        assert game.input.was_pressed("space") and game.input.axis("a", "pad_left_stick_right") == 0.25
        game.input.release("jump")
        game.step()
        assert game.input.was_released("jump")
        with pytest.raises(jostle.JostleError, match='"jump"'):
            game.input.press("jmup")


def test_on_start_sets_up_each_start():
    with drifting() as game:
        game.on_start(lambda game: game.object("ball").add_impulse((1, 0, 0)))
        for start in (lambda: None, lambda: game.rewind(0), game.restart, lambda: game.restart(seed=2)):
            start()
            game.step(30)
            assert game.object("ball").position.x == near(0.5)


@pytest.mark.parametrize("all_contacts", [False, True])
def test_a_system_sees_each_contact_once(play, all_contacts):
    game, seen, heard = play(floor(), ball(position=(0, 1.5, 0)), all_contacts=all_contacts), [], []
    game.add_system(lambda game, dt: seen.extend(game.contacts()))
    game.step(40)
    game.object("ball").on_contact(heard.append)
    game.step()
    game.object("ball").destroy()
    game.step()
    game.paused = True
    game.step(3)
    assert [(contact.entered, contact.other) for contact in seen] == [(True, heard[0].object), (False, heard[0].object)]
    assert seen[0].object == heard[0].other == game.object("floor")
    assert (seen[0].normal, seen[0].speed) == (near((0, -1, 0)), near((2 * G) ** 0.5, 2 * G * DT))


CHANGES = {
    "add_impulse": lambda game, it: it.add_impulse((1, 0, 0)),
    "position": lambda game, it: setattr(it, "position", (1, 0, 0)),
    'a field of "ball"': lambda game, it: setattr(it[Body], "mass", 2),
    'velocity of "ball"': lambda game, it: setattr(it[Body], "velocity", (1, 0, 0)),
    'Fuel of "ball"': lambda game, it: setattr(it[Fuel], "litres", 2),
    "tween": lambda game, it: it.tween("position.x", 3, 1),
    "destroy": lambda game, it: it.destroy(),
    "components": lambda game, it: it.add(Text(value="hi")),
    "spawn": lambda game, it: game.spawn(Sphere()),
    "esper": lambda game, it: esper.create_entity(Fuel()),
    "gravity": lambda game, it: setattr(game.physics, "gravity", (0, 1, 0)),
    "game.state": lambda game, it: setattr(game, "state", {"a": 1}),
    "paused": lambda game, it: setattr(game, "paused", True),
    "scene": lambda game, it: game.restart(),
    "add_force": lambda game, it: it.on_contact(lambda contact: it.add_force((1, 0, 0))),
}


@pytest.mark.parametrize("words", CHANGES)
def test_rewind_refuses_to_lose_a_change(words):
    with drifting() as game:
        game.step(3)
        CHANGES[words](game, game.object("ball"))
        game.step(3)
        before = game.report()
        with pytest.raises(jostle.JostleError, match=f"after step 3, Python changed .*{words}"):
            game.rewind(5)
        assert game.report() == before
        game.rewind(2)
        game.step(4)
        game.rewind(5)


@pytest.mark.parametrize("add", [lambda game: game.add_system(Count()), lambda game: esper.add_processor(Count())])
def test_rewind_refuses_to_run_a_late_system_early(add):
    with drifting() as game:
        game.step(2)
        add(game)
        with pytest.raises(jostle.JostleError, match="before the first step"):
            game.rewind(1)


def test_a_rewind_repeats_what_python_saved_between_steps():
    reads = {"source": 'function update() gameObject.setPosition(game.load("x") or 0, 0, 0) end'}
    with jostle.Game({"objects": [{"id": "it", "script": reads}]}, keep_saves=False) as game:
        for x in (1, 2, 3):
            game.step(2)
            game.saves.save("x", x)
        for step, x in ((5, 2), (3, 1), (1, 0)):
            game.rewind(step)
            assert game.object("it").position.x == x


def test_reading_and_input_leave_a_game_rewindable():
    with drifting(all_contacts=True) as game:
        it = game.object("ball")
        it.on_contact(lambda contact: contact.object.position)
        for _ in range(3):
            game.input.press("a")
            assert (it[Fuel].litres, it[Body].mass, it.get("body", "mass"), game.state) == (1, 1, 1, {})
            game.contacts(), game.poses(), game.queries.contact_test(it), it.bounds
            game.step()
        before = game.report()
        game.rewind(3)
        assert game.report() == before


def test_an_esper_processor_outlives_the_scene_and_never_runs_twice():
    with jostle.Game() as game:
        esper.add_processor(count := Count(), priority=4)
        for start in (game.restart, lambda: game.restart(seed=1), lambda: game.rewind(0)):
            start()
            game.step(2)
        assert (count.calls, count.priority) == (6, 4)
        esper.add_processor(count)
        game.step()
        esper.remove_processor(Count)
        game.restart()
        game.step()
        assert count.calls == 7


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("objects", [[], [{"script": lua("")}]])
def test_a_write_into_a_copy_of_the_state_warns_unless_it_is_assigned(objects):
    with jostle.Game({"objects": objects}) as game:
        state = game.state
        state["bag"] = [1]
        game.state = state
        game.step()
        game.state["bag"].append(2)
        with pytest.warns(match="gives a copy"):
            game.step()
        assert game.state == {"bag": [1]} and len(game.journal.warnings) == 1


def test_a_reload_is_tried_with_the_authors_features(tmp_path):
    class Rationing:
        components = (Fuel,)

        def install(self, app):
            self.app, self.game = app, app[jostle.Game]
            app.world.vetoes.append(self.refuse_crowds)

        def refuse_crowds(self, objects):
            if len(objects) > 1:
                raise jostle.JostleError("There is fuel for one.")

    file, feature = tmp_path / "main.toml", Rationing()
    file.write_text('[[objects]]\nid = "a"\n')
    with jostle.Game.load(file, features=[feature]) as game:
        reloader = Reloader(game)
        file.write_text('[[objects]]\nid = "a"\n[[objects]]\nid = "b"\n')
        reloader.reload("main.toml")
        reloader.close()
        assert "fuel for one" in reloader.problem and len(game.objects()) == 1
        assert feature.app is game.simulation.app
