"""Collision and trigger callbacks, and the body calls, as scripts use them."""

import pytest

from support import NO_GRAVITY, ball, block, cube, events, floor, lua, near, trigger

REGISTER = "function init() gameObject.registerForCollisions() end\n"
COLLISIONS = """
function onCollisionEnter(other) print(gameObject.getId(), "enter", other.id, other.isTrigger) end
function onCollisionExit(other) print(gameObject.getId(), "exit", other.id, other.isTrigger) end
"""
TRIGGERS = """
function onTriggerEnter(other) print(gameObject.getId(), "in", other.id, other.isTrigger) end
function onTriggerExit(other) print(gameObject.getId(), "out", other.id, other.isTrigger) end
"""
LISTEN = lua(REGISTER + COLLISIONS + TRIGGERS)
BOUNCY = {"restitution": 1}


def said(game):
    return [" ".join(line.split()) for line in game.report()["log"]]


def numbers(game):
    return [[float(word) for word in line.split()] for line in game.report()["log"]]


def test_each_registered_side_hears_one_enter_and_then_one_exit(play):
    shot = ball(position=(-3, 0, 0), collider=BOUNCY, body={"velocity": [10, 0, 0]}, script=LISTEN)
    game = play(block("wall", script=LISTEN), shot, physics=NO_GRAVITY, all_contacts=False)
    game.step(40)
    assert said(game) == ["wall enter ball false", "ball enter wall false", "wall exit ball nil", "ball exit wall nil"]


def test_a_script_hears_nothing_until_it_registers_and_is_told_so(play):
    game = play(floor(), cube(script=lua(COLLISIONS)), all_contacts=False)
    game.step(30)
    assert said(game) == events(game) == []
    assert "registerForCollisions" in game.report()["warnings"][0]


def test_registering_late_hears_of_what_already_touches_and_deregistering_stops_it(play):
    script = """
        function update()
            if game.getStep() == 200 then gameObject.registerForCollisions() end
            if game.getStep() == 210 then gameObject.deregisterForCollisions() gameObject.setPosition(0, 4, 0) end
        end
    """
    game = play(floor(), trigger(position=(0, 1.5, 0)), cube(script=lua(script + COLLISIONS)), all_contacts=False)
    game.step(300)
    assert said(game) == ["cube enter floor false", "cube enter zone true"]
    assert game.object("cube").position.y < 1


def test_other_is_plain_data_with_exactly_the_manuals_fields(play):
    script = """
        local function fields(other)
            local names = {}
            for name in pairs(other) do names[#names + 1] = name end
            table.sort(names)
            print(table.concat(names, " "), other.setPosition, other.setVar)
        end
        onCollisionEnter, onCollisionExit, onTriggerEnter, onTriggerExit = fields, fields, fields, fields
    """
    faller = ball(position=(0, 4, 0), radius=0.2, collider={"restitution": 0.3}, script=lua(REGISTER + script))
    game = play(floor(), trigger(position=(0, 3, 0), size=(1, 0.5, 1)), faller)
    game.step(62)
    enter, exit = (
        "contactDepth contactPoint id isTrigger normal position rotation nil nil",
        "id position rotation nil nil",
    )
    assert said(game) == [enter, exit, enter, exit]


@pytest.mark.parametrize("solid", [True, False])
@pytest.mark.parametrize("order", [1, -1])
def test_the_normal_points_from_the_other_object_towards_this_one(play, solid, order):
    script = """
        function onCollisionEnter(other, impact)
            local n, p = other.normal, other.contactPoint
            print(n.x, n.y, n.z, p.x, p.y, p.z, other.position.x, other.rotation.w, other.contactDepth, impact.speed)
        end
    """
    wall = block("wall", (2, 1, 0), (2, 6, 6), collider={"trigger": not solid}, script=lua(REGISTER + script))
    shot = ball(position=(-0.01, 2, 0), body={"velocity": [1.5, 0, 0]}, script=lua(REGISTER + script))
    game = play(*[wall, shot][::order], physics=NO_GRAVITY)
    game.step(30)
    at_wall, at_ball = numbers(game)[::order]
    assert at_wall == near([1, 0, 0, 1, 2, 0, 0.5, 1, 0, 1.5], 0.03)
    assert at_ball == near([-1, 0, 0, 1, 2, 0, 2, 1, 0, 1.5], 0.03)


def test_calling_a_method_on_other_is_an_error_that_stops_that_handler_alone(play):
    script = "function onCollisionEnter(other)\nother.setPosition(0, 5, 0)\nprint('never')\nend"
    game = play(floor(script=lua(REGISTER + script)), cube(script=LISTEN), errors=True)
    game.step(10)
    (error,) = game.report()["script_errors"]
    assert (error["object"], error["callback"], error["line"]) == ("floor", "onCollisionEnter", 3)
    assert said(game) == ["cube enter floor false"]


def test_a_trigger_moves_what_entered_through_get_object(play):
    script = "function onTriggerEnter(other) gameObject.getObject(other.id).resetPhysicsState(0, 5, 0) end"
    game = play(trigger(script=lua(REGISTER + script)), ball(position=(0, 5, 0)))
    game.step(180)
    assert events(game) == ["enter", "exit"] * 3
    assert game.object("ball").position.y > 1.4


@pytest.mark.parametrize(
    ("handlers", "heard"),
    [
        (COLLISIONS, ["zone enter ball true", "ball enter zone true", "zone exit ball true", "ball exit zone true"]),
        (COLLISIONS + TRIGGERS, ["zone in ball true", "ball in zone true", "zone out ball nil", "ball out zone nil"]),
    ],
)
def test_trigger_contacts_fall_back_to_the_collision_handlers(play, handlers, heard):
    script = lua(REGISTER + handlers)
    game = play(trigger(script=script), ball(position=(0, 2, 0), script=script))
    game.step(60)
    assert said(game) == heard


@pytest.mark.parametrize(
    "when",
    ["function onTriggerEnter(other) %s end", "function onTriggerEnter() timer.delay(1, false, function() %s end) end"],
)
@pytest.mark.parametrize("how", ["gameObject.destroy()", "gameObject.setEnabled(false)"])
def test_a_cube_that_leaves_the_game_in_a_trigger_gives_one_enter_and_one_exit(play, when, how):
    game = play(trigger(script=LISTEN), cube(script=lua(REGISTER + when % how)), physics=NO_GRAVITY)
    game.step(70)
    assert said(game) == ["zone in cube true", "zone out cube nil"]


def test_enabling_keeps_the_registration(play):
    game = play(trigger(), cube(script=LISTEN), physics=NO_GRAVITY, all_contacts=False)
    for enabled in (True, False, True):
        game.object("cube").enabled = enabled
        game.step(2)
    assert said(game) == ["cube in zone true", "cube out zone nil", "cube in zone true"]


def test_a_compound_is_heard_and_hears_by_its_parents_id(play):
    table = cube(
        "table", collider={"compound": True}, script=LISTEN, children=[block(f"leg{x}", (x, 0, 0)) for x in (-1, 1)]
    )
    game = play(floor(script=LISTEN), table, all_contacts=False)
    game.step(30)
    assert said(game) == ["floor enter table false", "table enter floor false"]


def test_a_force_from_a_callback_lasts_one_step(play):
    script = "function onTriggerEnter() gameObject.addForce(120, 0, 0) gameObject.addTorque(0, 0, 10) end"
    game = play(
        trigger(), cube(body={"mass": 1, "angular_damping": 0}, script=lua(REGISTER + script)), physics=NO_GRAVITY
    )
    game.step(10)
    assert (*game.object("cube").velocity, *game.object("cube").angular_velocity) == near((2, 0, 0, 0, 0, 1))


def test_the_body_calls_are_read_back_at_once(play):
    script = """
        local function show()
            local v, w, p = gameObject.getLinearVelocity(), gameObject.getAngularVelocity(), gameObject.getPosition()
            print(v.x, v.y, w.z, p.x, gameObject.getRotation().z)
        end
        function init()
            gameObject.setLinearVelocity(1, 0, 0) gameObject.setAngularVelocity(0, 0, 2) gameObject.addImpulse(0, 6, 0)
            gameObject.setPosition(7, 0, 0)
            show()
            gameObject.resetPhysicsState(9, 0, 0, 0, 0, 0.6, 0.8)
            show()
        end
    """
    game = play(cube(body={"mass": 2}, script=lua(script)))
    assert numbers(game) == [near([1, 3, 2, 7, 0]), near([0, 0, 0, 9, 0.6])]


def test_a_script_that_pushes_an_object_whose_children_collide_gets_a_warning(play):
    game = play(
        cube("chair", children=[block("seat")], script=lua("function update() gameObject.addImpulse(1, 0, 0) end"))
    )
    game.step(3)
    (warning,) = game.report()["warnings"]
    assert '"chair"' in warning


def test_a_script_that_moves_a_child_of_a_compound_sees_the_new_body_at_once(play):
    script = """
        function update()
            gameObject.getObject("arm").setPosition(5, 0, 0)
            gameObject.getObject("arm").setScale(2, 1, 1)
            print(gameObject.getMass(), gameObject.getBounds().upper.x)
        end
    """
    game = play(cube(collider={"compound": True}, children=[block("hub"), block("arm", (1, 0, 0))], script=lua(script)))
    game.step()
    assert numbers(game) == [near([3000, 6])]


def test_the_largest_pushes_from_a_script_stay_finite(play):
    script = "function update() gameObject.addForce(1e15, 0, 0) gameObject.addTorque(0, 0, 1e15) end"
    game = play(ball(radius=1e-4, body={"mass": 1e-6}, script=lua(script)))
    game.step(5)
    assert 0 < game.object("ball").velocity.x < 1e7
    assert abs(game.object("ball").angular_velocity.z) < 1e7
