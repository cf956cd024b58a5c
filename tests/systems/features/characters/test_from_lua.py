"""Characters as scripts see them, and the obstacle course."""

import math

import jostle
from jostle.runtime.cli.commands import demo_files
from jostle.systems.features.characters.system import Characters
from support import G, ball, block, floor, lua, near, needs_3d
from walkers import FEET, hero

LISTENER = """
function init() gameObject.registerForCollisions() end
function onCollisionEnter(other, impact)
    local n = other.normal
    print(gameObject.getId(), other.id, n.x, n.y, impact.speed, other.contactPoint.y)
end
"""


def heard(game):
    lines = [line.split() for line in game.report()["log"]]
    assert len({(me, other) for me, other, *_ in lines}) == len(lines)
    return {(me, other): [float(number) for number in numbers] for me, other, *numbers in lines}


def test_both_sides_hear_a_landing_with_its_normal_and_speed(play):
    game = play(floor(script=lua(LISTENER)), hero((0, 2, 0), script=lua(LISTENER)), all_contacts=False)
    game.step(90)
    speed = math.sqrt(2 * G * 2)
    assert heard(game) == {
        ("hero", "floor"): near([0, 1, speed, 0], 0.1),
        ("floor", "hero"): near([0, -1, speed, 0], 0.1),
    }


def test_a_wall_and_a_crate_hear_it_though_it_does_not_listen(play):
    wall = block("wall", (2, 1, 0), (1, 2, 2), script=lua(LISTENER))
    crate = block("crate", (2, 0.5, 5), body={"mass": 20}, script=lua(LISTENER))
    game = play(floor(), wall, crate, hero(), hero((0, 0, 5), "rival"), all_contacts=False)
    game.object("hero").character_velocity = game.object("rival").character_velocity = (3, 0, 0)
    game.step(60)
    assert heard(game)["wall", "hero"][:3] == near([1, 0, 3])
    assert heard(game)["crate", "rival"][:3] == near([1, 0, 3], 0.05)


def test_it_hears_a_heavy_ball_at_the_speed_it_came(play):
    thrown = ball("ball", (-3, 1, 0), body={"velocity": [5, 0, 0], "gravity_factor": 0})
    game = play(floor(), thrown, hero(script=lua(LISTENER)), all_contacts=False)
    game.step(90)
    assert heard(game)["hero", "ball"][:3] == near([1, 0, 5], 0.05)


def test_a_script_walks_and_jumps(play):
    source = """
    function update()
        local rise = gameObject.getCharacterVelocity().y
        if gameObject.isGrounded() then
            assert(gameObject.getGroundNormal().y > 0.99 and not gameObject.isSwimming())
            print("jump")
            rise = 9.81 / 2
        end
        gameObject.setCharacterVelocity(2, rise, 0)
        assert(gameObject.getCharacterVelocity().y == rise)
    end"""
    game = play(floor(), hero(script=lua(source)))
    game.step(150)
    assert game.object("hero").position == near((5, FEET + G / 8, 0), 0.02)
    assert game.report()["log"] == ["jump"] * 3


def test_queries_find_its_capsule(play):
    source = """
    function lateUpdate()
        local hit = gameObject.raycast({1, 0, 0}, 20)[1]
        local short, long = gameObject.sphereQuery(3.6), gameObject.sphereQuery(3.8)
        print(hit.shape, hit.distance, #short, #long, gameObject.boxQuery({5, 0.1, 0.1})[1])
    end"""
    game = play(hero(), {"id": "eye", "position": [-3, 1, 0], "script": lua(source)})
    game.object("hero").character_velocity = (60, 0, 0)
    game.step()
    shape, distance, short, long, boxed = game.report()["log"][0].split()
    assert (shape, float(distance), boxed) == ("hero", near(3.7), "hero")
    assert (short, long) == ("0", "1")


@needs_3d
def test_the_obstacle_course_runs_itself_and_then_obeys_the_keys(engine):
    with jostle.Game.load(demo_files()["obstacle-course"], engine=engine) as game:
        runner, swam = game.object("runner"), False
        while not game.journal.log and game.steps < 2000:
            game.step()
            swam |= runner.is_swimming
        assert swam and game.journal.log[0].startswith("Finished")
        game.step(200)
        start = runner.position
        assert start.x < 3
        game.input.feed_tables([{"step": game.steps + 1, "press": "a"}])
        game.step(20)
        assert runner.position.x - start.x == near(-1.5, 0.01)
        assert not game.journal.errors and not game.journal.warnings


def test_a_crowd_reads_and_sets_velocities_as_a_few_do(play, monkeypatch):
    script = lua("""local other
    function update()
        local roll, seen = math.random(12), gameObject.getCharacterVelocity()
        other = other or gameObject.getObject("hero" .. math.random(0, 19))
        if roll == 1 then gameObject.resetPhysicsState(gameObject.getPosition()) end
        if roll == 2 and gameObject.isGrounded() then gameObject.setCharacterVelocity(seen.x, 2, seen.z) end
        if roll == 3 then other.setCharacterVelocity(1, other.getCharacterVelocity().y, math.random()) end
        if roll == 4 then gameObject.set("character", "mass", 60 + math.random(9)) end
        if roll > 8 then gameObject.setCharacterVelocity(math.random(), seen.y, -1) end
        print(seen, gameObject.getCharacterVelocity(), other.getCharacterVelocity(), gameObject.isGrounded())
    end""")

    def run():
        crowd = [{**hero((3 * n, 0, 0), f"hero{n}"), "script": script} for n in range(20)]
        crowd[3]["character"] = {"lock_2d": True}
        game = play(floor(), *crowd)
        game.step(20)
        game.object("hero5").character_velocity = (2, 0, 0)
        game.step(5)
        return list(game.journal.log), game.poses()[1].tolist()

    steer, batches = Characters.steer, []
    monkeypatch.setattr(Characters, "steer", lambda *given: batches.append(steer(*given)))
    in_bulk = run()
    assert batches
    monkeypatch.setattr(Characters, "packed_rows", lambda _: None)
    assert in_bulk == run()
