"""Activation, damping, gravity, factors and inertia, as `bullet3d` means them."""

import pytest

import jostle
from support import G, ball, block, checked, cube, floor, near, needs_3d, trigger

NAMES = 'local C, R, it, o = bullet3d.collision_object, bullet3d.rigid_body, handle("cube"), get("cube") '


@pytest.fixture
def run(in_lua):
    """With `it` and `o`, the handle and the object of a 6 kg unit cube, whose moments are 1."""

    def start(source, *objects, at=(0, 0, 0), gravity=0, steps=700, **body):
        subject = cube(position=at, body={"mass": 6, "angular_damping": 0, **body})
        return in_lua(NAMES + source, subject, *objects, physics={"gravity": [0, -gravity, 0]}, steps=steps)

    return start


def test_damping_is_the_share_lost_in_a_second(run):
    run("""
        R.set_damping(it, 0.9, 0.5) R.set_linear_velocity(it, V(10, 0, 0)) R.set_angular_velocity(it, V(0, 0, 4)) wait(1)
        local speed, spin = R.get_linear_velocity(it).x, R.get_angular_velocity(it).z
        wait(60) near(R.get_linear_velocity(it).x, speed * 0.1) near(R.get_angular_velocity(it).z, spin * 0.5)
        go.set("/cube", "linear_damping", 1) wait(2) near(R.get_linear_velocity(it), V())
        o.set("body", "linear_damping", 3) near(go.get("/cube", "linear_damping"), 1 - 0.95 ^ 60, 1e-9)
        R.set_linear_damping(it, 6) same(R.get_linear_damping(it), 6) same(o.get("body", "linear_damping"), 6)
        raises("number", R.set_linear_damping, it, -0.1) raises("number", R.set_damping, it, 0.5, "a") same(R.get_linear_damping(it), 6)
    """)


def test_animated_damping(run):
    run("""
        go.animate("/cube", "linear_damping", go.PLAYBACK_ONCE_FORWARD, 0.8, go.EASING_LINEAR, 1)
        wait(30) near(R.get_linear_damping(it), 0.4, 0.02) wait(32) same(R.get_linear_damping(it), 0.8)
        R.set_linear_velocity(it, V(10, 0, 0)) wait(60) near(R.get_linear_velocity(it).x, 2, 0.06)
        go.animate("/cube", "angular_damping", go.PLAYBACK_ONCE_FORWARD, 4, go.EASING_LINEAR, 1)
        for _ = 1, 62 do wait(1) assert(o.get("body", "angular_damping") <= 4) end
        same(R.get_angular_damping(it), 4)
    """)


@pytest.mark.parametrize("own", ["V(0, 5, 0)", "V(3, 0, 0)"])
def test_the_worlds_gravity_replaces_a_bodys_own_unless_it_is_shielded(run, own):
    run(f"""
        local kept, flagged, light = handle("kept"), handle("flagged"), handle("light")
        R.set_gravity(it, {own}) R.set_gravity(kept, {own})
        R.set_flags(kept, R.get_flags(kept) | R.BT_DISABLE_WORLD_GRAVITY) R.set_flags(flagged, 1)
        physics.set_gravity(V(1, 1, 0)) W.set_gravity(world, V(0, -2, 0))
        local wanted = {{ [it] = V(0, -2, 0), [kept] = {own}, [flagged] = V(0, -10, 0), [light] = V(0, -1, 0) }}
        wait(1)
        for body, gravity in pairs(wanted) do near(R.get_gravity(body), gravity) R.set_linear_velocity(body, V()) end
        wait(30)
        for body, gravity in pairs(wanted) do near(R.get_linear_velocity(body), gravity / 2) end
    """, ball("kept", (10, 0, 0)), ball("flagged", (20, 0, 0)), ball("light", (30, 0, 0), body={"gravity_factor": 0.5}), gravity=10)  # fmt: skip


@pytest.mark.parametrize(
    "waking",
    [
        "C.activate(it)",
        "C.set_awake(it, true)",
        'physics.wakeup("/cube")',
        "R.set_linear_velocity(it, V())",
        "R.apply_central_force(it, V(1, 0, 0))",
    ],
)
def test_a_body_sleeps_at_once_even_in_the_air(run, waking):
    run(f"""
        wait(10) C.set_awake(it, false)
        local place = C.get_position(it)
        same(C.is_awake(it), false) same(C.get_activation_state(it), C.ISLAND_SLEEPING) same(R.get_linear_velocity(it), V())
        for _ = 1, 15 do wait(10) same(o.isAwake(), false) end
        near(C.get_position(it), place, 1e-4)
        {waking} wait(30) near(R.get_linear_velocity(it).y, -5, 0.17) same(C.get_activation_state(it), C.ACTIVE_TAG)
    """, gravity=10)  # fmt: skip


@pytest.mark.parametrize("setting", ["R.set_gravity(it, V(3, 0, 0))", "R.set_linear_factor(it, V(1, 2, 1))"])
def test_no_gravity_wakes_a_sleeper(run, setting):
    run(f"""
        {setting} C.set_awake(it, false) wait(20) same(C.is_awake(it), false) near(C.get_position(it), V(), 1e-4)
        R.set_gravity(it, V(0, 0.5, 0)) R.set_linear_factor(it, V(1)) wait(30) near(R.get_linear_velocity(it), V(0, 0.25, 0))
    """, gravity=10)  # fmt: skip


def test_a_sleeper_wakes_when_it_is_struck(run):
    run("""
        C.set_activation_state(it, C.ISLAND_SLEEPING) wait(25) same(C.is_active(it), false) near(C.get_position(it), V())
        wait(15) assert(C.is_active(it)) near(R.get_linear_velocity(it).x, 3, 0.05)
        local speed = R.get_linear_velocity(it).y
        wait(30) near(R.get_linear_velocity(it).y - speed, -5, 0.1)
    """, ball(position=(-4, 0, 0), body={"mass": 6, "gravity_factor": 0, "velocity": [6, 0, 0]}, collider={"friction": 0}), gravity=10)  # fmt: skip


def test_a_sleeper_on_the_floor_stays_asleep_until_the_floor_goes(run):
    run("""
        wait(20) C.set_awake(it, false)
        for _ = 1, 160 do wait(1) same(C.is_awake(it), false) end
        go.delete("/floor") wait(30) near(R.get_linear_velocity(it).y, -4.9, 0.3)
    """, floor(), at=(0, 0.5, 0), gravity=10)  # fmt: skip


def test_activation_states(run):
    run("""
        local wall = handle("wall")
        same(C.get_activation_state(it), 1) C.force_activation_state(it, C.DISABLE_DEACTIVATION)
        C.set_awake(it, false) C.set_activation_state(it, 2) C.activate(it) wait(200) same(C.get_activation_state(it), 4) assert(o.isAwake())
        C.force_activation_state(it, C.WANTS_DEACTIVATION) same(C.get_activation_state(it), 3) assert(C.is_active(it))
        wait(2) same(C.get_activation_state(it), 2) C.activate(it) wait(200) same(C.get_activation_state(it), 2)
        same(C.get_activation_state(wall), 2) C.activate(wall) same(C.is_active(wall), false)
        C.activate(wall, true) same(C.get_activation_state(wall), 1) assert(C.is_active(wall))
        raises("whole number from 1 to 5", C.set_activation_state, it, 6)
    """, block("wall", (5, 0, 0)))  # fmt: skip


def test_a_body_whose_simulation_is_disabled_does_not_move(run):
    run("""
        R.set_linear_velocity(it, V(2, 0, 0)) C.force_activation_state(it, C.DISABLE_SIMULATION)
        C.activate(it, true) R.apply_central_impulse(it, V(0, 99, 0)) wait(90)
        same(C.get_position(it), V()) near(go.get_position("/ball").y, 1, 0.01) same(C.get_activation_state(it), 5)
        same(C.is_active(it), false) same(C.is_static(it), false) same(R.get_mass(it), 6) same(go.get("/cube", "mass"), 6) near(R.get_gravity(it), V(0, -10, 0))
        go.delete("/ball") wait(2) C.force_activation_state(it, C.ACTIVE_TAG) wait(30) near(R.get_linear_velocity(it), V(2, -5, 0))
    """, ball(position=(0, 2, 0)), gravity=10)  # fmt: skip


def test_the_timer_and_the_thresholds(run):
    run("""
        same(R.get_linear_sleeping_threshold(it), 0.8) same(R.get_angular_sleeping_threshold(it), 1)
        R.set_linear_velocity(it, V(0.5, 0, 0)) wait(60) near(C.get_deactivation_time(it), 1, 0.02)
        R.set_linear_velocity(it, V(2, 0, 0)) wait(5) same(C.get_deactivation_time(it), 0)
        R.set_sleeping_thresholds(it, 3, 0.5) same(R.get_angular_sleeping_threshold(it), 0.5)
        wait(118) assert(C.is_awake(it)) wait(4) same(C.is_awake(it), false) same(R.get_linear_velocity(it), V())
        C.activate(it) same(C.get_deactivation_time(it), 0) wait(115) assert(C.is_awake(it)) near(C.get_deactivation_time(it), 115 / 60, 0.02)
        C.activate(it) C.set_deactivation_time(it, 1.9) wait(4) assert(C.is_awake(it)) wait(4) same(C.is_awake(it), false)
        R.set_sleeping_thresholds(it, 0, 0) C.activate(it)
        for _ = 1, 200 do wait(1) assert(C.is_awake(it)) end
        raises("number", R.set_sleeping_thresholds, it, -1, 0) raises("number", C.set_deactivation_time, it, 1 / 0)
    """)


@pytest.mark.parametrize("factor", [0, 0.25, 2, -1])
def test_a_factor_scales_gravity_forces_and_impulses(run, factor):
    run(f"""
        local f = {factor}
        R.set_linear_factor(it, V(1, f, 1)) R.set_angular_factor(it, V(1, 1, f)) same(R.get_linear_factor(it), V(1, f, 1)) wait(1)
        R.set_linear_velocity(it, V()) R.apply_central_impulse(it, V(6, 6, 0)) o.addImpulse(0, 6, 0) R.apply_torque_impulse(it, V(0, 0, 1))
        near(R.get_linear_velocity(it), V(1, 2 * f, 0)) near(R.get_angular_velocity(it), V(0, 0, f))
        local y = C.get_position(it).y
        for _ = 1, 60 do R.apply_force_at_relative_position(it, V(0, 12, 0), V(0.25, 0, 0)) wait(1) end
        near(R.get_linear_velocity(it), V(1, (2 + 2 - 10) * f, 0), 0.01) near(R.get_angular_velocity(it), V(0, 0, 4 * f), 0.01)
        near(C.get_position(it).y - y, (2 - 4) * f, 0.07 * math.abs(f) + 1e-6)
    """, gravity=10)  # fmt: skip


@pytest.mark.parametrize(("factor", "restitution"), [(0, 0), (0, 1), (0.5, 0), (0.5, 1)])
def test_a_factor_acts_as_more_mass_in_a_collision(run, factor, restitution):
    given = 4 * (1 + restitution) / (1 + factor)
    game = run(f"R.set_linear_factor(it, V({factor}, 1, 1)) wait(60)", ball(position=(-3, 0, 0), body={"mass": 6, "velocity": [4, 0, 0]}, collider={"restitution": restitution}))  # fmt: skip
    assert game.object("ball").velocity == near((4 - given, 0, 0), 0.1)
    assert game.object("cube").velocity == near((given * factor, 0, 0), 0.1)
    assert factor or game.object("cube").position == near((0, 0, 0), 1e-5)


def test_a_held_body_carries_a_heavy_stack(run):
    game = run("R.set_linear_factor(it, V()) R.set_angular_factor(it, V()) wait(120)", cube("low", (0.1, 1, 0)), cube("high", (0, 2.2, 0)), gravity=G)  # fmt: skip
    assert game.object("cube").position == near((0, 0, 0), 1e-5)
    assert game.object("high").position == near((0, 2, 0), 0.05)


def test_a_velocity_that_is_set_goes_on_whatever_the_factor(run):
    run("""
        R.set_linear_factor(it, V(1, 0, 1)) R.set_angular_factor(it, V()) wait(1)
        R.set_linear_velocity(it, V(0, 2, 0)) go.set("/cube", "angular_velocity.z", 1) wait(60)
        near(C.get_position(it), V(0, 2, 0)) near(C.get_rotation(it), vmath.quat_rotation_z(1))
        R.set_linear_velocity(it, V()) wait(30) near(C.get_position(it), V(0, 2, 0))
    """, gravity=10)  # fmt: skip


@needs_3d
def test_an_upright_body_does_not_tip_off_a_ledge(run):
    run("""
        R.set_angular_factor(it, V(0, 1, 0)) R.apply_torque_impulse(it, V(5, 0.2, 5)) near(R.get_angular_velocity(it), V(0, 0.2, 0))
        wait(120) near(C.get_rotation(it) * V(0, 1, 0), V(0, 1, 0), 1e-4) near(C.get_position(it).y, 0.5, 0.01)
    """, block("ledge", (-1.2, -0.5, 0), (2, 1, 4)), at=(0, 0.5, 0), gravity=G)  # fmt: skip


def test_auto_finds_an_engine_with_the_lock():
    script = checked(f"function init() {NAMES} R.set_linear_factor(it, V(1, 0, 1)) end")
    with jostle.Game({"objects": [cube(script=script)]}) as game:
        game.step(60)
        assert game.object("cube").position == near((0, 0.5, 0), 1e-6)
        assert not game.report()["warnings"]


@pytest.mark.parametrize(("inertia", "spin"), [("V(2, 3, 4)", 2), ("V(2, 3, 0)", 0), ("V()", 0)])
def test_mass_properties(run, inertia, spin):
    run(f"""
        R.set_mass_properties(it, 2, {inertia}) same(R.get_mass(it), 2) same(R.get_local_inertia(it), {inertia}) wait(1)
        R.apply_torque_impulse(it, V(0, 0, 4))
        for _ = 1, 60 do R.apply_force_at_relative_position(it, V(0, 2, 0), V(2, 0, 0)) wait(1) end
        near(R.get_angular_velocity(it), V(0, 0, {spin})) near(R.get_velocity_in_local_point(it, V(1, 0, 0)), V(0, 1 + {spin}, 0))
        R.set_mass(it, 12) near(R.get_local_inertia(it), V(2))
        raises("negative", R.set_mass_properties, it, 1, V(-1, 1, 1)) raises("mass", R.set_mass_properties, it, 0, V(1))
        raises("dynamic", R.set_mass_properties, handle("wall"), 1, V(1)) same(R.get_mass(it), 12)
    """, block("wall", (9, 0, 0)))  # fmt: skip


@needs_3d
def test_inertia_is_about_the_bodys_own_axes(run):
    run("""
        C.set_rotation(it, vmath.quat_rotation_z(math.pi / 2)) R.set_mass_properties(it, 1, V(0, 2, 0)) wait(1)
        for _ = 1, 30 do R.apply_torque(it, V(4, 4, 4)) wait(1) end
        near(R.get_angular_velocity(it), V(1, 0, 0))
    """)


@pytest.mark.parametrize(
    ("setting", "factor"),
    [("R.set_mass_properties(it, 1, V(0, 1, 0))", 1), ("R.set_linear_factor(it, V(0.5, 1, 1))", 0.5)],
)
def test_sliding_to_a_stop(in_lua, setting, factor):
    height, rough = 2 if factor == 1 else 0.2, {"friction": 0.5}
    subject = cube(position=(0, height / 2, 0), size=(0.5, height, 0.5), collider=rough)
    source = f"{NAMES} {setting} R.set_linear_velocity(it, V(3, 0, 0)) wait(80)"
    game = in_lua(source, floor(collider=rough), subject, physics={})
    x, y, _ = game.object("cube").position
    assert x == near(3**2 / (2 * 0.5 * G * factor), 0.06)
    assert y == near(height / 2, 0.003)


@needs_3d
@pytest.mark.parametrize("tipping", [0, 0.01])
def test_a_tall_box_that_can_hardly_tip_slides_straight_to_its_stop(in_lua, tipping):
    rough = {"friction": 0.5}
    source = (
        f"{NAMES} R.set_angular_factor(it, V({tipping}, 1, {tipping})) R.set_linear_velocity(it, V(5, 0, 0)) wait(70)"
    )
    game = in_lua(source, floor(collider=rough), cube(position=(0, 1, 0), size=(0.5, 2, 0.5), collider=rough), physics={})  # fmt: skip
    assert game.object("cube").position == near((5**2 / (2 * 0.5 * G), 1, 0), 0.06)


def test_a_body_with_a_factor_falls_asleep(run):
    run(
        "R.set_linear_factor(it, V(1, 0.5, 1)) wait(120) same(C.is_awake(it), false)",
        floor(),
        at=(0, 0.6, 0),
        gravity=G,
    )


def test_flags_types_and_kept_values(run):
    run("""
        local wall, zone = handle("wall"), handle("zone")
        same(C.get_collision_flags(it), C.CF_DYNAMIC_OBJECT) same(C.get_collision_flags(wall), 1) same(C.get_collision_flags(handle("lift")), 2)
        assert(C.has_collision_flag(zone, C.CF_STATIC_OBJECT | C.CF_NO_CONTACT_RESPONSE) and not C.has_collision_flag(wall, 5))
        same(bullet3d.get_gameobject_id(zone), go.get_id("/zone")) same(C.get_internal_type(wall), C.CO_RIGID_BODY) same(C.get_internal_type(zone), C.CO_GHOST_OBJECT)
        same(R.get_flags(it), R.BT_ENABLE_GYROSCOPIC_FORCE_IMPLICIT_BODY) R.set_flags(it, 3) assert(R.has_flag(it, 2) and not R.has_flag(it, 9))
        for name, default in pairs({ contact_processing_threshold = 1e18, ccd_swept_sphere_radius = 0, ccd_motion_threshold = 0 }) do
          same(C["get_" .. name](zone), default) C["set_" .. name](zone, 0.25) C["set_" .. name](it, default)
          raises("number", C["set_" .. name], zone, 0 / 0) same(C["get_" .. name](zone), 0.25)
        end
        raises("number", C.set_ccd_motion_threshold, it, -1) raises("trigger", R.get_flags, zone)
    """, block("wall", (5, 0, 0)), block("lift", (9, 0, 0), body={"motion": "kinematic"}), trigger(position=(-5, 0, 0)))  # fmt: skip


def test_each_setting_is_in_the_hash_and_reading_is_not(play):
    def hash_after(call):
        choices = ", ".join(f"function() {each} end" for each in calls)
        script = checked(f"function update() {NAMES} local calls = {{{choices}}} calls[game.state.call]() end")
        game = play(cube(script=script), physics={"gravity": [0, 0, 0]})
        game.state = {"call": call}
        game.step()
        game.state = {}
        return game.state_hash()

    calls = [
        *("", "R.get_flags(it) C.get_deactivation_time(it) R.get_damping(it)", "R.set_flags(it, 1)", "C.set_awake(it, false)"),
        *("R.set_linear_factor(it, V(0.5))", "C.set_deactivation_time(it, 1)", "C.set_deactivation_time(it, 1.5)"),
        *("C.set_ccd_motion_threshold(it, 1)", "C.force_activation_state(it, 4)", "C.force_activation_state(it, 5)"),
    ]  # fmt: skip
    first, *others = (hash_after(number + 1) for number in range(len(calls)))
    assert first == others[0]
    assert len(set(others)) == len(others)


_AT_RANDOM = """
local C, R = bullet3d.collision_object, bullet3d.rigid_body
local function f() return ({ 0, 0, 1, 1, 0.5, 2 })[math.random(6)] end
local function r(size) return V(math.random() - 0.5, math.random() - 0.5, math.random() - 0.5) * size end
local changes = {
  function(it) C.force_activation_state(it, math.random(5)) end, function(it) C.set_awake(it, false) end,
  function(it) R.set_linear_factor(it, V(f(), f(), f())) end, function(it) R.set_angular_factor(it, V(f(), f(), f())) end,
  function(it) R.set_mass_properties(it, 2, V(f(), f(), f())) end, function(it) R.set_gravity(it, r(10)) end,
  function(it) R.set_flags(it, math.random(0, 1)) physics.set_gravity(V(0, -math.random(12), 0)) end,
  function(it) R.set_linear_velocity(it, r(3)) end, function(it) C.set_deactivation_time(it, 1.95) end,
  function(it) local object = get(C.get_id(it)) object.setEnabled(not object.isEnabled()) end,
}
function update()
  local it = handle("c" .. math.random(4))
  changes[math.random(#changes)](it)
  assert(vmath.length(R.get_linear_velocity(it)) < 40)
end
"""


def test_any_mixture_of_settings_runs_and_repeats(play):
    heap = [
        (cube, ball)[n % 2](f"c{n + 1}", (n % 2 * 1.02, 0.5 + n // 2 * 1.05, 0), body={"mass": 2}) for n in range(4)
    ]
    first, second = (play(floor(), *heap, {"id": "changer", "script": checked(_AT_RANDOM)}, seed=2) for _ in range(2))
    first.step(80)
    second.step(80)
    assert first.state_hash() == second.state_hash()
