"""The Defold layer beyond the world API."""

import time

from jostle.components import limits
from jostle.systems.features.defold import feature
from jostle.systems.scripting import host
from support import ball, block, checked, cube, floor, lua, near, trigger


def test_vmath(in_lua):
    in_lua("""
        local m, x, y, z = vmath, V(1, 0, 0), V(0, 1, 0), V(0, 0, 1)
        same(V(), V(0, 0, 0)) same(V(2), V(2, 2, 2)) same(V(x), x) assert(not rawequal(V(x), x))
        same(2 * x + y * 3 - z / 2, V(2, 3, -0.5)) same(-x, V(-1, 0, 0)) assert(x ~= y and x ~= m.vector4(1, 0, 0, 0))
        same("at " .. x, "at vmath.vector3(1, 0, 0)") same(m.vector4(1, 2, 3, 4) * 2, m.vector4(2, 4, 6, 8))
        same(m.length(V(3, 4, 0)), 5) same(m.length_sqr(V(3, 4, 0)), 25) near(m.normalize(V(0, 5, 0)), y)
        same(m.dot(V(1, 2, 3), V(4, 5, 6)), 32) same(m.cross(x, y), z) same(m.project(V(1, 1, 0), 2 * x), 0.5)
        same(m.mul_per_elem(V(1, 2, 3), V(2)), V(2, 4, 6)) same(m.lerp(0.25, 0, 8), 2) same(m.lerp(0.5, x, y), V(0.5, 0.5, 0))
        same(m.clamp(5, 0, 1), 1) same(m.clamp(V(-5, 0.5, 5), 0, V(1, 1, 2)), V(0, 0.5, 2))
        local quarter = math.pi / 2
        near(m.rotate(m.quat_rotation_x(quarter), y), z) near(m.rotate(m.quat_rotation_y(quarter), z), x)
        near(m.rotate(m.quat_rotation_z(quarter) * m.quat_rotation_y(quarter), z), y)
        near(m.quat_axis_angle(z, 1) * m.conj(m.quat_rotation_z(1)), m.quat())
        near(m.rotate(m.quat_from_to(x, y), x), y) near(m.rotate(m.quat_from_to(x, -x), x), -x)
        near(m.slerp(0.5, m.quat(), m.quat_rotation_z(1)), m.quat_rotation_z(0.5)) near(m.slerp(0.5, x, y), m.normalize(x + y))
        x.y = 7 same(x, V(1, 7, 0))
        raises("mul_per_elem", function() return x * y end) raises("no field", function() x.w = 1 end)
    """)


def test_lua_5_1_names(in_lua):
    game = in_lua("""
        same(select("#", unpack({ 1, 2 })), 2) same(math.pow(2, 3), 8) near(math.atan2(1, 0), math.pi / 2) same(table.getn({ 1 }), 1)
        same(bit.band(0xFF, 0x0F, 7), 7) same(bit.bor(1, 2), 3) same(bit.bxor(3, 1), 2) same(bit.bnot(0), -1)
        same(bit.lshift(1, 31), -2 ^ 31) same(bit.rshift(-1, 28), 15) same(bit.arshift(-16, 2), -4) same(bit.tohex(255, 4), "00ff")
        assert(debug.traceback("here"):find("inline script:5"))
        same(("%d%% of %5.1f %x"):format(3.7, 2.25, 255.5), "3% of   2.2 ff") same(("abcde"):sub(1, 5 / 2), "ab")
        same(math.random(2.5, 2.9), 2) same(math.log10(100), 2) same(table.maxn({ [7] = 1 }), 7)
        pprint({ a = { "b" } })
    """)
    assert list(game.journal.log) == ['{\n  a = {\n    1 = "b",\n  },\n}']


def test_every_form_of_url(in_lua):
    in_lua("""
        for _, url in ipairs({ ".", "#", "#collisionobject", "/probe", "/probe#any", "probe", hash("/probe"), msg.url(), go.get_id() }) do
          same(go.get_position(url), V(1, 2, 3))
        end
        local shot = factory.create("#shot")
        for _, url in ipairs({ shot, msg.url(shot), msg.url(nil, shot, "body"), gameObject.getObject(shot).getId() .. "#body" }) do
          same(go.get_position(url), V(1, 2, 3)) same(go.get_id(url), shot)
        end
        same(msg.url("/a#b"), msg.url("main", "/a", "b")) same(msg.url("/a#b").fragment, hash("b"))
        same(hash("a"), hash("a")) assert(hash("a") ~= hash("b")) same(tostring(hash("a")), "hash: [a]")
        same(go.exists("/nobody"), false) raises("nobody", go.get_position, "/nobody")
        go.delete(shot) same(go.exists(shot), true) wait(2) same(go.exists(shot), false)
    """, probe={"position": [1, 2, 3]}, prefabs={"shot": {}})  # fmt: skip


def test_go_poses_and_properties(in_lua):
    script = checked(
        """go.property("speed", 1) go.property("aim", V()) go.property("team", hash("red")) go.property("owner", msg.url())
        function init(self) game.state.first = self.speed .. self.aim.y .. self.team end""",
        aim=[0, 2, 0],
    )
    in_lua(
        """
        local id = factory.create("#unit", V(5, 0, 0), vmath.quat_rotation_z(math.pi / 2), { speed = 4, team = hash("blue"), owner = msg.url() }, 2)
        same(go.get(id, "owner"), msg.url()) same(go.get_scale_uniform(id), 2)
        physics.set_group(id, "enemy") same(physics.get_group(id), hash("enemy"))
        same(game.state.first, "42[blue]") same(go.get_scale(id), V(2)) near(go.get(id, "euler.z"), 90) near(go.get(id, "mass"), 8000)
        go.set(id, "speed", 9) same(go.get(id, "speed"), 9) go.set(id, "aim.x", 3) same(go.get(id, "aim"), V(3, 2, 0))
        go.set(id, "linear_velocity", V(1, 0, 0)) same(go.get(id, "linear_velocity.x"), 1)
        go.set(id, "angular_velocity.z", 2) go.set(id, "mass", 3) go.set(id, "linear_damping", 0.5)
        same(go.get(id, "angular_velocity"), V(0, 0, 2)) same(go.get(id, "mass"), 3) same(go.get(id, "damping"), 0.5)
        raises("go.property", go.get, id, "sped") raises("number", go.set, id, "speed", "fast")
        go.set_position(V(1, 0, 0)) go.set_parent(".", id)
        near(go.get_world_position(), V(5, 2, 0)) same(go.get_position(), V(1, 0, 0)) near(go.get_world_rotation(), go.get_rotation(id))
        go.set_rotation(vmath.quat(), id) go.set_scale(1, id) near(go.get_world_position(), V(6, 0, 0))
        """,
        prefabs={"unit": {"shape": {"type": "cube"}, "body": {}, "script": script}},
    )


def test_go_animate(in_lua):
    in_lua("""
        go.property("charge", 0)
        wait(1)
        local finished
        go.animate(".", "position.y", go.PLAYBACK_ONCE_PINGPONG, 4, go.EASING_LINEAR, 1, 0, function(self, url, property)
          finished = property
        end)
        go.animate(".", "euler.z", go.PLAYBACK_LOOP_FORWARD, 360, go.EASING_LINEAR, 4)
        go.animate("#", "charge", go.PLAYBACK_ONCE_FORWARD, 8, go.EASING_INQUAD, 1)
        wait(30)
        near(go.get_position().y, 4) near(go.get(".", "euler.z"), 45) near(go.get("#", "charge"), 2)
        go.cancel_animations(".", "euler")
        wait(30)
        same(finished, hash("position.y")) near(go.get_position().y, 0) near(go.get(".", "euler.z"), 45) near(go.get("#", "charge"), 8)
    """)


def test_msg_post(in_lua):
    listener = checked("""function on_message(self, id, message, sender)
        same(id, hash("ping")) msg.post(sender, "apply_force", { force = V(message.n, 0, 0), position = go.get_position(sender) })
    end""")
    in_lua(
        """
        msg.post("/ear#script", hash("ping"), { n = 120 })
        wait(3)
        near(go.get(".", "linear_velocity"), V(2, 0, 0))
        msg.post("/wall", "disable") same(#gameObject.sphereQuery(20), 1) msg.post("/wall", "enable")
        local own = bullet3d.get_rigid_body()
        msg.post("#collisionobject", "disable") same(bullet3d.get_rigid_body(), own) same(ids(gameObject.sphereQuery(20)), "wall")
        msg.post("#collisionobject", "enable") same(#gameObject.sphereQuery(20), 2) same(bullet3d.rigid_body.get_mass(own), 1)
        """,
        {"id": "ear", "script": listener},
        block("wall", (0, 9, 0)),
        probe={"shape": {"type": "sphere"}, "body": {"mass": 1}},
    )


def test_physics_messages_need_no_registration(play):
    script = checked("""function on_message(self, id, message)
        game.state[tostring(id)] = (game.state[tostring(id)] or 0) + 1
        same(message.own_group, hash("player"))
        if id == hash("trigger_response") then
          print(message.other_id, message.enter, message.other_group)
        else
          same(message.other_id, hash("/floor")) same(message.other_position, V(0, -0.5, 0)) same(message.other_group, hash("default"))
        end
        if id == hash("contact_point_response") then
          if game.getStep() > 200 then near(message.applied_impulse, 523.6 * 9.81 / 60, 0.1) end
          near(message.normal, V(0, 1, 0)) near(message.position.y, 0, 0.12) assert(message.distance >= 0 and message.relative_velocity)
        end
    end""")
    game = play(
        floor(),
        trigger(position=(0, 2, 0), size=(1, 0.2, 1)),
        ball(position=(0, 3, 0), collider={"layer": "player"}, script=script),
    )
    game.step(200)
    before = game.state
    game.step(10)
    assert list(game.journal.log) == [f"hash: [/zone]\t{enter}\thash: [default]" for enter in ("true", "false")]
    assert [game.state[name] - before[name] for name in sorted(before)] == [10, 10, 0]


def test_on_input_goes_to_scripts_with_focus_until_one_takes_it(play):
    source = """function init(self) if properties.focus then msg.post(".", "acquire_input_focus") end end
        function on_input(self, id, action)
          if id == hash("fire") then print(gameObject.getId(), action.pressed, action.released) return properties.takes end
        end"""
    game = play(
        {"id": "hidden", "script": lua(source, focus=True)},
        {"id": "taker", "script": lua(source, focus=True, takes=True)},
        {"id": "deaf", "script": lua(source)},
        actions={"fire": ["f"]},
    )
    game.input.feed_tables([{"step": 2, "press": "f"}, {"step": 4, "release": "f"}])
    game.step(6)
    assert list(game.journal.log) == ["taker\ttrue\tfalse", "taker\tfalse\tfalse", "taker\tfalse\ttrue"]


def test_physics_raycast(in_lua):
    in_lua("""
        local from, to, both = V(), V(10, 0, 0), { hash("default"), hash("enemy") }
        local hit = physics.raycast(from, to, { hash("enemy") })
        same(hit.id, hash("/orc")) same(hit.group, hash("enemy")) near(hit.position, V(7.5, 0, 0)) near(hit.normal, V(-1, 0, 0))
        near(hit.fraction, 0.75) same(physics.raycast(from, to, both).id, hash("/wall"))
        same(#physics.raycast(from, to, both, { all = true }), 2) same(physics.raycast(from, to, { hash("other") }), nil)
    """, trigger(position=(2, 0, 0)), block("wall", (5, 0, 0)), cube("orc", (8, 0, 0), collider={"layer": "enemy"}))  # fmt: skip


def test_collision_object(in_lua):
    in_lua("""
        local C, it, wall, zone = bullet3d.collision_object, handle("cube"), handle("wall"), handle("zone")
        same(bullet3d.get_collision_object(), nil) same(bullet3d.get_rigid_body("/zone"), nil) same(bullet3d.get_rigid_body("/cube"), it)
        assert(bullet3d.get_version())
        C.set_world_transform(it, V(0, 9, 0), vmath.quat_rotation_z(1))
        local position, rotation = C.get_world_transform(it)
        same(position, V(0, 9, 0)) near(rotation, vmath.quat_rotation_z(1))
        C.set_position(it, V(1, 9, 0)) C.set_rotation(it, vmath.quat()) same(C.get_position(it).x, 1) same(C.get_rotation(it), vmath.quat())
        same(C.get_friction(wall), 0.2) C.set_friction(it, 0.7) C.set_restitution(it, 0.3) same(C.get_friction(it) + C.get_restitution(it), 1)
        same(C.get_collision_filter_group(wall), 2) same(C.get_collision_filter_mask(wall), 1) same(C.get_collision_filter_mask(it), 65535)
        assert(C.is_static(wall) and C.is_static_or_kinematic(wall) and not C.is_static_or_kinematic(it) and C.is_kinematic(zone))
        assert(C.is_ghost_object(zone) and not C.has_contact_response(zone) and C.is_rigid_body(wall) and not C.is_rigid_body(zone))
        wait(280)
        same(C.is_awake(it), false) C.activate(it) same(C.is_active(it), true)
    """, cube(), block("wall", (5, 0, 0), collider={"layer": "wall", "collides_with": ["default"]}), trigger(position=(-5, 0, 0)))  # fmt: skip


def test_rigid_body(in_lua):
    game = in_lua("""
        local R, it = bullet3d.rigid_body, handle("cube")
        same(R.get_world(it), world) same(R.get_mass(handle("wall")), 0) same(R.get_inverse_mass(handle("wall")), 0)
        raises("dynamic", R.set_mass, handle("wall"), 1) raises("trigger", R.get_mass, handle("zone")) same(R.is_valid(handle("zone")), false)
        R.set_mass(it, 6) near(R.get_inverse_mass(it), 1 / 6) near(R.get_local_inertia(it), V(1))
        near(R.compute_aabb(it).lower, V(9.5, -0.5, -0.5)) near(R.get_center_of_mass_position(it), V(10, 0, 0))
        R.apply_central_impulse(it, V(6, 0, 0)) R.apply_impulse(it, V(0, 6, 0), V(1, 0, 0))
        R.apply_linear_impulse(it, V(0, 6, 0), V(9.5, 0, 0)) R.apply_torque_impulse(it, V(0, 0, 1))
        near(R.get_linear_velocity(it), V(1, 2, 0)) near(R.get_angular_velocity(it), V(0, 0, 4))
        near(R.get_linear_velocity_from_world_point(it, V(11, 0, 0)), V(1, 6, 0))
        near(R.get_linear_velocity_from_local_point(it, V(0, 1, 0)), V(-3, 2, 0))
        R.apply_central_force(it, V(1, 0, 0)) R.apply_force(it, V(0, 2, 0), V(11, 0, 0)) R.apply_torque(it, V(0, 0, 1))
        near(R.get_total_force(it), V(1, 2, 0)) near(R.get_total_torque(it), V(0, 0, 3))
        R.clear_forces(it) same(R.get_total_force(it), V())
        R.set_damping(it, 0.1, 0.2) same(select(2, R.get_damping(it)), 0.2) same(R.get_linear_damping(it), 0.1)
        R.set_linear_damping(it, 0) R.set_linear_velocity(it, V()) R.set_angular_velocity(it, V())
        R.set_gravity(it, V(0, -5, 0)) near(R.get_gravity(it), V(0, -5, 0))
        R.set_gravity(it, V(3, 0, 0)) near(R.get_gravity(it), V(3, 0, 0))
    """, cube(position=(10, 0, 0)), block("wall"), trigger(), physics={})  # fmt: skip
    game.step(60)
    assert game.object("cube").velocity == near((3, 0, 0))


def test_shapes(in_lua):
    in_lua("""
        local C, S = bullet3d.collision_object, bullet3d.shape
        local function reach(y) return 10 - 10 * W.cast_ray_closest(world, V(10, y, 0), V(-10, 0, 0)).fraction end
        local shape = C.get_shape(handle("a"), 1)
        same(shape, C.get_shapes(handle("a"))[1]) same(S.get_collision_object(shape), handle("a")) same(S.get_index(shape), 1)
        assert(tostring(shape):find("^Bullet3D.bullet3d_shape")) same(S.get_type(shape), S.SHAPE_TYPE_SPHERE)
        local table = S.get_shape(shape)
        same(table.diameter, 2) same(ids(W.overlap_shape(world, table)), "a")
        table.diameter = 3 S.set_shape(shape, table) near(reach(0), 1.5) near(reach(5), 1)
        raises("type", S.set_shape, shape, { type = 1, dimensions = V(1) })
        raises("compound", S.set_local_transform, shape, V(), vmath.quat()) raises("index", C.get_shape, handle("a"), 2)
        local drum = S.get_shape(C.get_shape(handle("drum"), 1))
        same(drum.type, S.SHAPE_TYPE_HULL) same(ids(W.overlap_shape(world, drum)), "a")
        same(C.get_shape_count(handle("pair")), 2)
        local second = C.get_shape(handle("pair"), 2)
        same(S.get_local_transform(second), V(2, 0, 0))
        S.set_local_transform(second, V(4, 0, 0), vmath.quat()) S.set_shape(second, { type = 1, dimensions = V(2) }) near(reach(20), 5)
        get("two").destroy() wait(2)
        same(S.is_valid(second), false) same(S.is_valid(shape), true) raises("dead", S.get_type, second)
    """,
        ball("a", (0, 0, 0), scale=2), ball("b", (0, 5, 0), scale=2), {"id": "drum", "position": [0, 9, 0], "shape": {"type": "cylinder"}},
        {"id": "pair", "position": [0, 20, 0], "collider": {"compound": True}, "children": [block("one"), block("two", (2, 0, 0))]},
    )  # fmt: skip


def test_it_is_installed_only_when_a_script_uses_it(play):
    source = "function update() if game.getStep() == 2 then game.state.y = go.get_position().y end end"
    game = play({"id": "probe", "position": [0, 4, 0], "script": {"source": source}})

    def installed():
        return [feature.name for feature in game.simulation.app._installed]

    game.step()
    assert "defold" not in installed()
    game.step()
    assert "defold" in installed() and game.state["y"] == 4


def test_it_loads_whole_for_a_script_that_is_out_of_time(play, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CALLBACK_SECONDS", 0.02)
    monkeypatch.setattr(host, "_SLOW_CALL", 0)
    monkeypatch.setattr(host, "_MOST_CHARGED", 10)
    install = feature.install
    monkeypatch.setattr(feature, "install", lambda app: (time.sleep(0.05), install(app)))
    late = {"source": "function init() local _ = go while true do end end"}
    other = {"source": "function update() game.state.whole = factory ~= nil and go.PLAYBACK_NONE end"}
    game = play({"id": "late", "script": late}, {"id": "other", "script": other}, errors=True)
    game.step()
    assert game.state["whole"] == "none"
