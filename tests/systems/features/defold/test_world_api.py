"""bullet3d.world, rule by rule, in Lua."""

import pytest

from support import ball, block, cube, floor, lua, trigger

ROW = (cube("far", (9, 0, 0)), block("near", (3, 0, 0)), trigger("zone", (6, 0, 0), (1, 1, 1)))
SHAPES = """
local S = bullet3d.shape
local corners = {}
for i = 0, 7 do corners[i + 1] = V(i % 2 - 0.5, i // 2 % 2 - 0.5, i // 4 - 0.5) end
local sphere, box = { type = S.SHAPE_TYPE_SPHERE, diameter = 1 }, { type = S.SHAPE_TYPE_BOX, dimensions = V(1, 1, 1) }
local capsule = { type = S.SHAPE_TYPE_CAPSULE, diameter = 1, height = 2 }
local hull = { type = S.SHAPE_TYPE_HULL, vertices = corners }
"""
DUMBBELL = {
    "id": "dumbbell",
    "collider": {"compound": True},
    "body": {},
    "children": [block("left", (0, 0, 0)), block("right", (3, 0, 0))],
}


def test_ray_hits_are_sorted_and_complete(in_lua):
    in_lua("""
        local hits = W.cast_ray(world, V(), V(10, 0, 0))
        same(ids(hits), "near zone far")
        local hit = hits[1]
        near(hit.fraction, 0.25) near(hit.point, V(2.5, 0, 0)) near(hit.normal, V(-1, 0, 0))
        same(hit.shape_index, 1) same(hit.initial_overlap, false) same(hit.inside, false)
        same(hit.object, handle("near"))
        same(ids(W.cast_ray(world, V(12, 0, 0), V(-12, 0, 0), nil, 2)), "far zone")
        same(#W.cast_ray(world, V(), V(10, 0, 0), nil, 0), 3)
        same(#W.cast_ray(world, V(), V(2.4, 0, 0)), 0)
        near(W.cast_ray_closest(world, V(), V(10, 0, 0)).fraction, 0.25)
        same(W.cast_ray_closest(world, V(), V(0, 10, 0)), nil)
    """, *ROW)  # fmt: skip


@pytest.mark.parametrize("steps", [0, 2])
def test_filters(in_lua, steps):
    in_lua(f"""
        if {steps} > 0 then wait({steps}) end
        local function seen(filter)
          local all = W.cast_ray(world, V(), V(10, 0, 0), filter)
          local first = W.cast_ray_closest(world, V(), V(10, 0, 0), filter)
          same(first and first.object, all[1] and all[1].object)
          same(ids(W.overlap_aabb(world, {{ lower = V(0, -1, -1), upper = V(10, 1, 1) }}, filter)), ids(all))
          return ids(all)
        end
        same(seen({{ include_triggers = false }}), "a c")
        same(seen({{ ignore = handle("a") }}), "b c")
        same(seen({{ ignore = {{ handle("a"), handle("c") }} }}), "b")
        same(seen({{ ignore = {{}} }}), "a b c")
        same(seen({{ mask_bits = 2 }}), "a")
        same(seen({{ mask_bits = 5 }}), "b c")
        same(seen({{ mask_bits = 0 }}), "")
        -- Reciprocal: c accepts only layer "red", so a query that is not red does not see it.
        same(seen({{ category_bits = 1 }}), "a b")
        same(seen({{ category_bits = 2 }}), "a b c")
    """,
        block("a", (3, 0, 0), collider={"layer": "red"}),
        trigger("b", (6, 0, 0), (1, 1, 1)),
        cube("c", (9, 0, 0), collider={"layer": "blue", "collides_with": ["red"]}),
    )  # fmt: skip


def test_filter_and_shape_fields_may_be_inherited_and_are_read_once(in_lua):
    in_lua("""
        local reads = {}
        local function through(fields)
          return setmetatable({}, { __index = function(_, key)
            reads[key] = (reads[key] or 0) + 1
            return fields[key]
          end })
        end
        local hits = W.cast_shape(world, through({ type = 0, diameter = 1 }), V(10, 0, 0), through({ ignore = handle("near") }))
        same(ids(hits), "zone far")
        for key, count in pairs(reads) do same(key .. count, key .. 1) end
    """, *ROW)  # fmt: skip


@pytest.mark.parametrize("steps", [0, 2])
def test_a_ray_from_inside(in_lua, steps):
    in_lua(f"""
        if {steps} > 0 then wait({steps}) end
        same(#W.cast_ray(world, V(), V(0.2, 0, 0)), 0)
        same(ids({{ W.cast_ray_closest(world, V(), V(9, 0, 0)) }}), "beyond")
        local hits = W.cast_ray(world, V(0.1, 0, 0), V(0.2, 0, 0), {{ report_initial_overlaps = true }})
        same(#hits, 1) same(hits[1].fraction, 0) same(hits[1].inside, true) same(hits[1].initial_overlap, true)
        same(hits[1].normal, V()) same(hits[1].point, V(0.1, 0, 0)) same(hits[1].shape_index, nil)
        for _, direction in ipairs({{ V(0, 1, 0), V(0, -1, 0) }}) do
          same(W.cast_ray_closest(world, V(0, 0.5, 0), direction), nil)
          same(W.cast_ray_closest(world, V(0, 0.5, 0), direction, {{ report_initial_overlaps = true }}).inside, true)
        end
    """, cube("cube", (0, 0, 0)), block("beyond", (4, 0, 0)))  # fmt: skip


def test_a_compound_gives_a_synthesized_hit_and_a_real_one_on_another_child(in_lua):
    in_lua("""
        local hits = W.cast_ray(world, V(), V(10, 0, 0), { report_initial_overlaps = true })
        same(ids(hits), "dumbbell dumbbell")
        same(hits[1].shape_index, nil) same(hits[2].shape_index, 2) near(hits[2].fraction, 0.25)
        wait(1)
        same(W.cast_ray_closest(world, V(0, 5, 0), V(0, -9, 0)).shape_index, 1)
        same(W.cast_ray_closest(world, V(3, 5, 0), V(0, -9, 0)).shape_index, 2)
        same(W.cast_shape_closest(world, { type = 0, diameter = 1, position = V(9, 0, 0) }, V(-9, 0, 0)).shape_index, 2)
        same(#W.overlap_shape(world, { type = 0, diameter = 20 }), 1)
        same(#W.overlap_point(world, V(1.5, 0, 0)), 0)
    """, DUMBBELL)  # fmt: skip


def test_every_query_shape_sweeps_and_reports_the_middle_of_a_flat_contact(in_lua):
    in_lua(SHAPES + """
        for _, shape in ipairs({ sphere, box, capsule, hull }) do
          local hit = W.cast_shape_closest(world, shape, V(10, 0, 0))
          near(hit.fraction, 0.45, 2e-4) near(hit.point, V(5, 0, 0)) near(hit.normal, V(-1, 0, 0))
          same(hit.initial_overlap, false)
          same(W.cast_shape_closest(world, shape, V(-10, 0, 0)), nil)
        end
        capsule.rotation = vmath.quat_rotation_z(math.pi / 2) * 7
        near(W.cast_shape_closest(world, capsule, V(10, 0, 0)).fraction, 0.35, 2e-4)
        box.position = V(0, 5.25, 0)
        near(W.cast_shape_closest(world, box, V(10, 0, 0)).point, V(5, 4.875, 0))
        table.insert(corners, V())
        near(W.cast_shape_closest(world, hull, V(10, 0, 0)).fraction, 0.45, 2e-4)
    """, block("wall", (5.5, 0, 0), (1, 10, 10)))  # fmt: skip


def test_a_sweep_turns_on_its_way(in_lua):
    in_lua("""
        local rod = { type = 2, diameter = 0.2, height = 4 }
        same(W.cast_shape_closest(world, rod, V(0, 0, 1)), nil)
        rod.target_rotation = vmath.quat_rotation_z(-math.pi / 2)
        local hit = W.cast_shape_closest(world, rod, V(0, 0, 1))
        -- The tip, 2 from the centre and 0.1 thick, reaches x = 1.1 after 30 of the 90 degrees.
        near(hit.fraction, 1 / 3, 5e-4) near(hit.point, V(1.1, math.sqrt(3), 1 / 3)) near(hit.normal, V(-1, 0, 0))
    """, block("wall", (1.6, 0, 0), (1, 10, 10)))  # fmt: skip


def test_a_sweep_that_starts_in_overlap(in_lua):
    in_lua(SHAPES + """
        box.position = V(2.5, 0, 0)
        same(ids(W.cast_shape(world, box, V(10, 0, 0))), "zone far")
        local hits = W.cast_shape(world, box, V(10, 0, 0), { report_initial_overlaps = true }, 2)
        same(ids(hits), "near zone")
        same(hits[1].fraction, 0) same(hits[1].point, box.position) same(hits[1].normal, V())
        same(hits[1].initial_overlap, true) same(hits[1].inside, false)
    """, *ROW)  # fmt: skip


def test_overlaps_are_exact_but_for_the_box_of_bounds(in_lua):
    in_lua(SHAPES + """
        local corner = V(0.45, 0.45, 0.45)
        same(ids(W.overlap_aabb(world, { lower = corner, upper = corner })), "ball")
        same(#W.overlap_point(world, corner), 0)
        same(ids(W.overlap_point(world, V(0.49, 0, 0))), "ball")
        for _, shape in ipairs({ sphere, box, capsule, hull }) do
          shape.position = V(-0.999, 0, 0)
          same(ids(W.overlap_shape(world, shape)), "ball")
          shape.position = V(-1.001, 0, 0)
          same(#W.overlap_shape(world, shape), 0)
        end
        local all = { type = 0, diameter = 100 }
        same(#W.overlap_shape(world, all), 4) same(#W.overlap_shape(world, all, nil, 3), 3)
        same(#W.overlap_aabb(world, { lower = V(-50), upper = V(50) }, nil, 1), 1)
        same(#W.overlap_point(world, V(6, 0, 0), { include_triggers = false }), 0)
    """, ball(position=(0, 0, 0)), *ROW)  # fmt: skip


def test_contact_pair_test_keeps_the_callers_order_and_ignores_filters(in_lua):
    in_lua("""
        local a, b = handle("a"), handle("b")
        local one, other = W.contact_pair_test(world, a, b)[1], W.contact_pair_test(world, b, a)[1]
        same(one.object_a, a) same(one.object_b, b) same(other.object_a, b)
        near(one.distance, -0.2) near(other.distance, -0.2)
        near(one.normal_on_b, V(-1, 0, 0)) near(other.normal_on_b, V(1, 0, 0))
        near(one.position_a, V(0.5, 0, 0)) near(one.position_b, V(0.3, 0, 0)) near(other.position_a, V(0.3, 0, 0))
        near(go.get_position("/b"), V(0.8, 0, 0), 0)
        raises("different", W.contact_pair_test, world, a, a)
    """, ball("a", (0, 0, 0), collider={"collides_with": []}), ball("b", (0.8, 0, 0)))  # fmt: skip


def test_contact_test_between_bodies_that_never_collide(in_lua):
    in_lua("""
        local lid = handle("lid")
        local points = W.contact_test(world, lid, { include_triggers = false })
        same(#points, 4)
        for _, point in ipairs(points) do
          same(point.object_a, lid) same(point.object_b, handle("floor"))
          near(point.distance, -0.1) near(point.normal_on_b, V(0, 1, 0)) near(math.abs(point.position_a.x), 0.5)
        end
        assert(#W.contact_test(world, lid) > 4)
        same(#W.contact_test(world, lid, nil, 2), 2)
        same(#W.contact_pair_test(world, lid, handle("floor"), 3), 3)
        get("lid").setPosition(0, 0.51, 0)
        near(W.contact_pair_test(world, lid, handle("floor"))[1].distance, 0.01, 1e-6)
        same(ids(W.overlap_shape(world, { type = 1, dimensions = V(1), position = V(0, 0.51, 0) })), "lid zone")
        get("lid").setEnabled(false)
        raises("disabled", W.contact_test, world, lid)
        raises("disabled", W.contact_pair_test, world, handle("floor"), lid)
    """, floor(), block("lid", (0, 0.4, 0), body={"motion": "kinematic"}), trigger(position=(0, 1.5, 0)))  # fmt: skip


def test_queries_see_the_latest_moves_spawns_resizes_and_disables(in_lua):
    in_lua("""
        local function drop(x) local hit = W.cast_ray_closest(world, V(x, 5, 0), V(0, -10, 0)) return hit and hit.fraction end
        wait(2)
        near(drop(0), 0.45)
        get("cube").setPosition(10, 0, 0)
        same(drop(0), nil) near(drop(10), 0.45)
        get("cube").setScale(2)
        near(drop(10), 0.4)
        local fresh = gameObject.spawn("crate", V(20, 1, 0))
        near(drop(20), 0.35)
        wait(1)
        fresh.setEnabled(false)
        same(drop(20), nil)
        fresh.setEnabled(true)
        fresh.destroy()
        near(drop(20), 0.35)
        wait(1)
        same(drop(20), nil)
    """, cube(position=(0, 0, 0)), prefabs={"crate": {"shape": {"type": "cube"}, "body": {}}})  # fmt: skip


def test_scripts_that_move_and_cast_refresh_only_what_they_moved(play):
    script = lua("""function update()
        gameObject.setPosition(gameObject.getPosition() + vmath.vector3(0, 0.01, 0))
        assert(#gameObject.raycast({ 0, -1, 0 }, 100) == 1)
        assert(#bullet3d.world.cast_ray(bullet3d.get_world(), gameObject.getPosition(), { 0, -100, 0 }) == 1)
    end""")
    game = play(floor(2000), *(block(f"b{n}", (2 * n, 5, 0), script=script) for n in range(200)))
    game.step()
    physics = game.simulation.physics
    boxes, refits = physics.broadphase.recomputed, getattr(physics.queries.index, "refits", 0)
    game.step()
    assert physics.broadphase.recomputed - boxes <= 3 * 200
    assert getattr(physics.queries.index, "refits", 0) - refits <= 2


def test_async_casts(in_lua):
    game = in_lua("""
        local order, down = {}, V(0, -10, 0)
        local function note(name) return function(self, hits) order[#order + 1] = name .. #hits end end
        local origin, filter, shape = V(1, 5, 0), { mask_bits = 1 }, { type = 0, diameter = 0.2, position = V(1, 5, 0) }
        same(select("#", W.cast_ray_async(world, origin, down, function(self, hits)
          same(type(self), "table")
          near(hits[1].fraction, 0.45)
          get("mover").setPosition(50, 0, 0)
          W.cast_ray_async(world, V(1, 5, 0), down, note("later"))
          error("this must not stop the rest")
        end)), 0)
        W.cast_ray_async(world, origin, down, filter, note("a"))
        W.cast_ray_async(world, origin, down, nil, 1, note("b"))
        W.cast_ray_async(world, origin, down, note("c"), nil, 1)
        W.cast_shape_async(world, shape, down, filter, nil, note("d"))
        origin.x, filter.mask_bits, shape.diameter = 99, 0, -1
        raises("zero", W.cast_ray_async, world, origin, V(), note("never"))
        raises("function", W.cast_ray_async, world, origin, down, {}, 1)
        same(#order, 0)
        wait(2)
        same(table.concat(order, " "), "a2 b1 c1 d2")
        wait(1)
        same(order[5], "later1")
    """,
        cube("mover", (0, 0, 0), body={"velocity": [60, 0, 0]}),
        block("under", (1, -3, 0)),
        errors=True,
    )  # fmt: skip
    assert [error.message for error in game.journal.errors.values()] == ["this must not stop the rest"]


def test_an_async_cast_whose_script_is_gone_is_dropped(play):
    script = lua("""function lateUpdate()
        bullet3d.world.cast_ray_async(bullet3d.get_world(), { 0, 5, 0 }, { 0, -9, 0 }, function() print("late") end)
        gameObject.destroy()
    end""")
    game = play(floor(), {"id": "brief", "script": script})
    game.step(3)
    assert game.report()["log"] == []


def test_handles(in_lua):
    in_lua("""
        local C, old = bullet3d.collision_object, handle("near")
        same(W.get_collision_object_count(world), 3)
        same(ids(W.get_collision_objects(world)), "far near zone") same(#W.get_collision_objects(world, 2), 2)
        same(({ [old] = "found" })[W.overlap_point(world, V(3, 0, 0))[1]], "found")
        assert(tostring(world):find("^Bullet3D.bullet3d_world") and tostring(old):find("^Bullet3D.bullet3d_collision_object"))
        assert(W.is_valid(world) and C.is_valid(old))
        for _, wrong in ipairs({ 1, "x", {}, old, false }) do same(W.is_valid(wrong), false) end
        for _, wrong in ipairs({ 1, "x", {}, world, false }) do same(C.is_valid(wrong), false) end
        get("near").destroy()
        wait(2)
        gameObject.spawn("crate", V(3, 0, 0))
        same(C.is_valid(old), false)
        assert(W.overlap_point(world, V(3, 0, 0))[1] ~= old)
        raises("dead", W.contact_test, world, old)
        raises("dead", W.cast_ray, world, V(), V(1, 0, 0), { ignore = { old } })
        local far = handle("far")
        get("far").set("collider", "visual_only", true)
        same(C.is_valid(far), false)
        get("far").set("collider", "visual_only", false)
        same(C.is_valid(far), false) same(C.is_valid(handle("far")), true)
    """, *ROW, prefabs={"crate": {"shape": {"type": "cube"}}})  # fmt: skip


def test_gravity(in_lua):
    in_lua("""
        wait(200)
        same(W.get_gravity(world), V())
        W.set_gravity(world, V(2, 0, 0))
        same(W.get_gravity(world), V(2, 0, 0)) same(physics.get_gravity(), V(2, 0, 0))
        wait(30)
        near(get("cube").getLinearVelocity(), V(1, 0, 0))
        raises("finite", W.set_gravity, world, V(0 / 0, 0, 0))
    """, cube())  # fmt: skip


def test_physics_scale_changes_no_answer(in_lua):
    in_lua(SHAPES + """
        wait(2)
        near(W.cast_ray_closest(world, V(), V(1000, 0, 0)).point, V(450, 0, 0))
        near(W.cast_shape_closest(world, sphere, V(1000, 0, 0)).fraction, 0.4495, 1e-5)
        near(W.get_gravity(world), V(0, -500, 0))
    """, block("wall", (500, 0, 0), (100, 100, 100)), physics={"scale": 0.02, "gravity": [0, -500, 0]})  # fmt: skip


def test_bad_arguments_are_named(in_lua):
    in_lua(SHAPES + """
        local o, x, nan = V(), V(1, 0, 0), 0 / 0
        raises("world", W.cast_ray, {}, o, x) raises("world", W.get_gravity) raises("world", W.overlap_point, handle("near"), o)
        raises("not zero", W.cast_ray, world, o, o) raises("not zero", W.cast_shape, world, box, o)
        raises("finite", W.cast_ray, world, V(nan, 0, 0), x) raises("finite", W.cast_ray_closest, world, o, V(1 / 0, 0, 0))
        raises("vector", W.overlap_point, world, "here")
        for _, most in ipairs({ -1, 1.5, 2 ^ 40, "3", nan }) do
          raises("max_results", W.cast_ray, world, o, x, nil, most)
          raises("max_results", W.get_collision_objects, world, most)
          raises("max_results", W.contact_pair_test, world, handle("near"), handle("far"), most)
        end
        for _, bits in ipairs({ -1, 0.5, 65536, true }) do
          raises("category_bits", W.overlap_point, world, o, { category_bits = bits })
          raises("mask_bits", W.contact_test, world, handle("near"), { mask_bits = bits })
        end
        raises("include_triggers", W.cast_ray, world, o, x, { include_triggers = 1 })
        raises("report_initial_overlaps", W.cast_ray, world, o, x, { report_initial_overlaps = "yes" })
        raises("filter", W.cast_ray, world, o, x, 7) raises("ignore", W.cast_ray, world, o, x, { ignore = "near" })
        raises("ignore", W.cast_ray, world, o, x, { ignore = { handle("near"), world } })
        raises("lower", W.overlap_aabb, world, { lower = x, upper = o }) raises("upper", W.overlap_aabb, world, { lower = o })
        for words, shape in pairs({
          ["shape.type"] = { type = S.SHAPE_TYPE_MESH }, diameter = { type = 0, diameter = 0 },
          dimensions = { type = 1, dimensions = V(1, -1, 1) }, height = { type = 2, diameter = 1, height = 0 },
          ["shape.vertices: the length"] = { type = 3, vertices = { o, x, V(1) } },
          finite = { type = 3, vertices = { o, x, V(1), V(nan) } }, position = { type = 0, diameter = 1, position = V(nan) },
          ["shape.rotation"] = { type = 0, diameter = 1, rotation = vmath.quat(0, 0, 0, 0) },
          target_rotation = { type = 0, diameter = 1, target_rotation = vmath.quat(nan, 0, 0, 1) },
        }) do raises(words, W.cast_shape, world, shape, x) end
    """, *ROW)  # fmt: skip
