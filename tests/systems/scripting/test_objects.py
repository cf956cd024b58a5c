"""gameObject: identity, life, pose and data."""

from dataclasses import dataclass

from support import G, ball, block, checked, cube, floor, lua, near


def test_identity(in_lua):
    in_lua(
        """
        local crate = gameObject.getObjectByName("Big Crate")
        same(crate, get("crate")) same(get("probe"), gameObject) same(get("nobody"), nil)
        same(crate.getId(), "crate") same(crate:getName(), "Big Crate") same(gameObject.getName(), "probe")
        assert(crate.hasTag("wood") and not crate.hasTag("iron") and crate.isValid())
        same(#gameObject.getObjectsByTag("wood"), 2) same(gameObject.getObjectsByTag("wood")[1], crate)
        same(crate.getChildren()[1].getParent(), crate) same(crate.getParent(), nil)
        crate.set("identity", "name", "Renamed")
        same(gameObject.getObjectByName("Big Crate"), nil) same(gameObject.getObjectByName("Renamed"), crate)
        raises("cannot change", crate.set, "identity", "id", "other")
        """,
        block("crate", name="Big Crate", tags=["wood"], children=[{"id": "label", "tags": ["wood"]}]),
    )


def test_every_way_to_write_a_vector_and_getters_copy(in_lua):
    in_lua("""
        for index, set in ipairs({
          function() gameObject.setPosition(1, 2, 1) end, function() gameObject:setPosition(1, 2, 2) end,
          function() gameObject.setPosition(V(1, 2, 3)) end, function() gameObject:setPosition({ x = 1, y = 2, z = 4 }) end,
          function() gameObject.setPosition({ 1, 2, 5 }) end,
        }) do
          set()
          gameObject.getPosition().x = 99
          same(gameObject.getPosition(), V(1, 2, index)) same(gameObject:getWorldPosition(), V(1, 2, index))
        end
        for _, bad in ipairs({ { 1, 2 }, { "1", 2, 3 }, { 0 / 0, 0, 0 }, { 1 / 0, 0, 0 }, { 2e9, 0, 0 }, {}, { true } }) do
          raises("setPosition", gameObject.setPosition, table.unpack(bad))
        end
        same(gameObject.getWorldPosition(), V(1, 2, 5))
    """)


def test_rotations_and_directions(in_lua):
    in_lua("""
        near(gameObject.getForward(), V(0, 0, -1))
        gameObject.setEuler(0, 90, 0)
        near(gameObject.getForward(), V(-1, 0, 0)) near(gameObject.getRight(), V(0, 0, -1))
        near(gameObject.getRotation(), vmath.quat_rotation_y(math.pi / 2))
        gameObject.setEuler(90, 90, 0)
        near(gameObject.getUp(), V(1, 0, 0))
        for _, angles in ipairs({ V(10, 20, 30), V(0, 135, 0), V(-170, 0, 0), V(0, -90, 0) }) do
          gameObject.setEuler(angles)
          near(gameObject.getEuler(), angles)
        end
        gameObject.lookAt(3, 4, 0)
        near(gameObject.getForward(), V(0.6, 0.8, 0)) near(gameObject.getRight().y, 0)
        gameObject.lookAt(get("above"))
        near(gameObject.getForward(), V(0, 1, 0))
        raises("not zero", gameObject.setRotation, vmath.quat(0, 0, 0, 0))
    """, {"id": "above", "position": [0, 9, 0]})  # fmt: skip


def test_a_childs_pose_is_relative_and_reads_see_writes(in_lua):
    in_lua(
        """
        local arm, hand, loose = get("arm"), get("hand"), get("loose")
        same(hand.getPosition(), V(1, 0, 0)) near(loose.getPosition(), V(0, 4, 0))
        arm.setPosition(10, 0, 0) arm.setEuler(0, 0, 90) arm.setScale(2)
        near(hand.getWorldPosition(), V(10, 2, 0)) same(hand.getPosition(), V(1, 0, 0))
        near(hand.getBounds().upper, V(11, 3, 1))
        near(loose.getWorldPosition(), V(0, 4, 0)) near(loose.getPosition(), V(2, 5, 0))
        loose.setPosition(1, 1, 0) loose.setLinearVelocity(0, 60, 0)
        near(loose.getWorldPosition(), V(8, 2, 0))
        wait(2)
        near(loose.getPosition(), V(1.5, 1, 0))
        hand.setParent(nil)
        near(hand.getPosition(), V(10, 2, 0)) near(hand.getScale(), V(2))
        hand.setParent("arm")
        near(hand.getPosition(), V(1, 0, 0)) near(hand.getScale(), V(1))
        raises("arm -> hand -> arm", arm.setParent, hand) raises("another object", arm.setParent, arm)
        """,
        {"id": "arm", "children": [block("hand", (1, 0, 0), collider={"visual_only": True}), ball("loose", (0, 4, 0))]},
    )


def test_cached_poses_follow_physics_and_python(play):
    game = play(ball(position=(0, 9, 0), script=lua("function update() print(gameObject.getPosition().y) end")))
    heights = []
    for step in range(6):
        if step == 3:
            game.object("ball").position = (0, 50, 0)
        heights.append(game.object("ball").position.y)
        game.step()
    assert [float(line) for line in game.journal.log] == near(heights, 1e-9)


def test_spawn_runs_init_at_once_and_destroy_waits_for_the_end_of_the_step(in_lua):
    script = lua(
        """function init() game.state.seen = properties.power .. properties.kind .. gameObject.getPosition().x end
        function onDestroy() game.state.farewells = (game.state.farewells or 0) + 1 end""",
        power=1,
        kind="fire",
    )
    in_lua(
        """
        wait(1)
        local shot = gameObject.spawn("shot", V(4, 0, 0), { 0, 0, 90 }, { power = 3 })
        same(game.state.seen, "3fire4.0") same(shot.getName(), "shot") near(shot.getEuler(), V(0, 0, 90))
        local tail = get(shot.getId() .. "/tail")
        shot.destroy() shot.destroy()
        assert(shot.isValid())
        wait(1)
        assert(not shot.isValid() and not tail.isValid()) same(game.state.farewells, 1)
        same(get(shot.getId()), nil)
        shot.destroy()
        for _, name in ipairs({ "getPosition", "getName", "getMass", "getChildren" }) do raises("destroyed", shot[name]) end
        raises("destroyed", shot.setPosition, 1, 2, 3) raises("destroyed", shot.addForce, 1, 2, 3)
        assert(gameObject.spawn("shot").getId() ~= shot.getId())
        same(game.state.seen, "1fire0.0")
        raises('Did you mean "shot"', gameObject.spawn, "shoot")
        """,
        prefabs={"shot": {"shape": {"type": "sphere"}, "body": {}, "script": script, "children": [{"id": "tail"}]}},
    )


def test_every_object_exists_before_the_first_init(in_lua):
    game = in_lua(
        "", {"id": "early", "script": checked("function init() same(#gameObject.sphereQuery(9), 1) end")}, cube()
    )
    assert game.steps == 0


def test_a_disabled_object_rests_and_resumes(in_lua):
    counter = lua("""function init() game.state.inits = (game.state.inits or 0) + 1 game.state.updates = 0 end
        function update() game.state.updates = game.state.updates + 1 end""")
    in_lua(
        """
        local cube = get("cube")
        cube.setEnabled(false)
        cube.setPosition(5, 0, 0)
        wait(10)
        same(game.state.updates, 0) same(cube.getPosition(), V(5, 0, 0))
        cube.setEnabled(true)
        wait(10)
        same(game.state.updates, 10) same(game.state.inits, 1) near(cube.getPosition(), V(6, 0, 0))
        """,
        cube(body={"velocity": [6, 0, 0]}, script=counter),
    )


def test_get_and_set_reach_every_field(in_lua):
    @dataclass
    class Magnet:
        strength: float = 1.0
        pole: tuple[float, float, float] = (0, 1, 0)

    in_lua(
        """
        local cube = get("cube")
        same(cube.get("body", "mass"), nil) same(cube.get("water", "buoyancy"), nil) same(cube.get("shape", "type"), "cube")
        cube.set("shape", "size", V(2, 1, 1))
        near(cube.getMass(), 2000) same(cube.get("Shape", "Size"), V(2, 1, 1))
        cube.set("body", "mass", 5) same(cube.getMass(), 5)
        cube.set("body", "mass", nil) cube.set("shape", "type", "sphere") cube.set("shape", "radius", 1)
        near(cube.getMass(), 4188.79, 0.01)
        cube.set("material", "color", "#ff0000") same(cube.get("material", "color"), V(1, 0, 0))
        cube.set("body", "linearDamping", 2) same(cube.get("body", "linear_damping"), 2)
        gameObject.set("script", "properties.gun.rate", 3) same(gameObject.get("script", "properties.gun.rate"), 3)
        same(properties.gun.rate, 3)
        same(cube.get("magnet", "strength"), 4) cube.set("magnet", "pole", V(1, 0, 0)) same(cube.get("magnet", "pole"), V(1, 0, 0))
        raises("magnet.strength", cube.set, "magnet", "strength", "strong")
        raises('Did you mean "friction"', cube.set, "collider", "fricton", 1)
        raises('Did you mean "body"', cube.get, "bodi", "mass")
        raises("collider.friction: got -1", cube.set, "collider", "friction", -1)
        same(cube.get("collider", "friction"), nil)
        cube.removeComponent("body") same(cube.getMass(), 0)
        cube.addComponent("body", { mass = 3, lock_2d = true }) same(cube.getMass(), 3)
        cube.setVar("owner", gameObject) same(get("cube").getVar("owner"), gameObject) same(cube.getVar("other"), nil)
        """,
        cube(magnet={"strength": 4}),
        components=[Magnet],
    )


def test_a_force_from_update_and_an_impulse_read_back(play):
    script = checked("""function init()
            gameObject.addImpulseAtPoint(V(0, 2, 0), V(0.5, 0.5, 0))
            near(gameObject.getLinearVelocity(), V(0, 2, 0)) near(gameObject.getAngularVelocity(), V(0, 0, 6))
            gameObject.resetPhysicsState(V(0, 7, 0), vmath.quat_rotation_z(1))
            same(gameObject.getLinearVelocity(), V()) near(gameObject.getEuler().z, math.deg(1))
        end
        function update() gameObject.addForce(4, 0, 0) gameObject:addForce(V(6, 0, 0)) end""")
    game = play(cube(body={"mass": 1}, script=script))
    game.step(60)
    assert game.object("cube").velocity == near((10, -G, 0), 0.01)


def test_each_script_has_its_own_globals_and_style(play, tmp_path):
    (tmp_path / "plain.lua").write_text("count = 0 function update(dt) count = count + dt print(count * 60) end")
    (tmp_path / "mixed.lua").write_text(
        "function init(self) self.n = 7 end function update(self, dt) print(self.n) end"
    )
    (tmp_path / "defold.script").write_text("function update(_, dt) print(count, dt * 60) end")
    game = play(
        {"id": "a", "script": ["plain.lua", "mixed.lua"]}, {"id": "b", "script": ["plain.lua", "defold.script"]}
    )
    game.step()
    assert list(game.journal.log) == ["1.0", "7", "1.0", "nil\t1.0"]


def test_the_order_of_callbacks_in_a_step(play):
    names = [
        "init",
        "fixed_update",
        "update",
        "onCollisionEnter",
        "lateUpdate",
        "late_update",
        "onCollisionExit",
        "onDestroy",
        "final",
    ]
    source = " ".join(f'function {name}() print("{name}") act("{name}") end' for name in reversed(names))
    source += """ function act(name)
        if name == "init" then gameObject.registerForCollisions() elseif name == "update" then gameObject.destroy() end
    end"""
    game = play(floor(), cube(position=(0, 0.499, 0), script=lua(source)))
    game.step(2)
    assert list(game.journal.log) == names


def test_messages_are_copied_and_come_in_the_next_step(in_lua):
    listener = lua(
        "function onMessage(name, data, sender) print(game.getStep(), name, data.list[1], data.at, sender) end"
    )
    game = in_lua(
        """
        wait(1)
        local data = { list = { "before" }, at = V(1, 2, 3) }
        get("ear").send("hello", data)
        data.list[1], data.at.x = "after", 0
        data.me = data
        raises("holds itself", get("ear").send, "loop", data) raises("function", get("ear").send, "code", { print })
        wait(2)
        """,
        {"id": "ear", "script": listener},
    )
    assert list(game.journal.log) == ["2\thello\tbefore\tvmath.vector3(1, 2, 3)\tprobe"]
