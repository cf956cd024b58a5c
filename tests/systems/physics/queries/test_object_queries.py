"""gameObject's raycast, sphereQuery and boxQuery."""

from support import ball, block, cube, near, needs_3d, trigger

PROBE = {"shape": {"type": "cube"}, "rotation": [0, 0, 45], "body": {}}
ROW = (trigger("zone", (3, 0, 0), (1, 1, 1)), cube("first", (6, 0, 0)), block("second", (9, 0, 0)))


def test_raycast_stops_at_the_nearest_thing(in_lua):
    in_lua("""
        for _ = 1, 2 do
          local hits = gameObject.raycast(V(7, 0, 0), 20)
          same(#hits, 1) same(hits[1].shape, "zone") same(hits[1].normal, nil)
          near(hits[1].distance, 2.5) near(hits[1].fraction, 0.125) near(hits[1].point, V(2.5, 0, 0))
          same(#gameObject.raycast(V(1, 0, 0), 2.4), 0) same(#gameObject.raycast({ -1, 0, 0 }, 20), 0)
          wait(1)
        end
        raises("not zero", gameObject.raycast, V(), 5) raises("maxDistance", gameObject.raycast, V(1), -5)
    """, *ROW, probe=PROBE)  # fmt: skip


def test_raycast_options(in_lua):
    in_lua("""
        local function first(options) return gameObject.raycast(V(1, 0, 0), 20, options)[1] end
        for _ = 1, 2 do
          same(first({ ignoreSensors = true }).shape, "first")
          same(first({ ignore = "zone" }).shape, "first") same(first({ ignore = get("zone") }).shape, "first")
          same(first({ ignore = { get("zone"), "first" } }).shape, "second")
          same(first({ ignoreSelf = false }).shape, "probe") same(first({ ignoreSelf = false }).distance, 0)
          wait(1)
        end
        get("zone").setPosition(0, 0, 0)
        same(first().shape, "zone") same(first().distance, 0)
        raises('Did you mean "ignoreSensors"', first, { ignoreSensor = true })
    """, *ROW, probe=PROBE)  # fmt: skip


def test_area_queries_include_the_caller_and_triggers(in_lua):
    in_lua("""
        same(ids(gameObject.sphereQuery(2.4)), "probe") same(ids(gameObject.sphereQuery(2.6)), "zone probe")
        -- The box keeps to the world's axes, though the caller is turned.
        same(ids(gameObject.boxQuery(V(5.6, 0.1, 0.1))), "zone first probe")
        same(ids(gameObject.boxQuery({ 2, 2, 2 })), "corner probe")
        raises("sphereQuery", gameObject.sphereQuery, -1)
    """, *ROW, ball("corner", (-2, 2, 0), 0.1), probe=PROBE)  # fmt: skip


def test_decoration_and_water_are_not_found_and_depth_counts(in_lua):
    in_lua(
        """
        wait(1)
        same(gameObject.raycast(V(1, 0, 0), 20)[1].shape, "wall") same(ids(gameObject.sphereQuery(4)), "")
        same(gameObject.raycast(V(4, 0, 6), 20)[1].shape, "behind")
        """,
        block("paint", (2, 0, 0), collider={"visual_only": True}),
        {"id": "pond", "position": [3, 0, 0], "water": {"size": [1, 1, 1]}},
        cube("behind", (4, 0, 6)),
        block("wall", (9, 0, 0)),
    )


@needs_3d
def test_a_character_is_found_by_its_capsule(in_lua):
    in_lua(
        'near(gameObject.raycast(V(1, 0, 0), 9)[1].distance, 4.7) same(ids(gameObject.sphereQuery(4.8)), "hero")',
        {"id": "hero", "position": [5, 0, 0], "character": {}},
    )


def test_an_ignored_id_may_be_of_a_destroyed_object_but_not_of_none(in_lua):
    game = in_lua("""
        raises('no object has had the id "frist". Did you mean "first"', game.castRay, V(), V(20, 0, 0), { ignore = "frist" })
        same(gameObject.raycast(V(1, 0, 0), 20, { ignore = { "zone", "frist" } })[1].shape, "first")
        get("first").destroy() wait(2)
        same(game.castRay(V(), V(20, 0, 0), { ignore = { "first" } }).object, get("second"))
        raises("They are: layers, ignore.", game.castRay, V(), V(20, 0, 0), "first")
    """, *ROW, probe=PROBE)  # fmt: skip
    (warning,) = game.journal.warnings
    assert 'raycast\'s ignore: no object has had the id "frist"' in warning


def test_casts_between_two_points(in_lua):
    game = in_lua("""
        local hit = game.castRay(V(), V(20, 0, 0))
        same(hit.object, get("first")) near(hit.distance, 5.5) near(hit.point, V(5.5, 0, 0)) near(hit.normal, V(-1, 0, 0))
        hit = game.castSphere(V(), V(20, 0, 0), 0.25, { ignore = "first" })
        same(hit.object, get("second")) near(hit.distance, 8.25) near(hit.point, V(8.5, 0, 0))
        same(game.castRay(V(), V(20, 0, 0), { layers = { "red" } }).object, get("red"))
        same(game.castRay(V(), V(5, 0, 0)), nil) same(game.castRay(V(), V()), nil)
        same(game.castSphere(V(), V(20, 0, 0), 1, { layers = {} }), nil)
        get("second").setPosition(2, 0, 0)
        near(game.castRay(V(), V(20, 0, 0)).distance, 1.5)
        raises('Did you mean "red"', game.castRay, V(), V(1), { layers = "rad" })
        raises("radius", game.castSphere, V(), V(1), -1) raises("needs a vector", game.castRay, V())
    """, *ROW, block("red", (12, 0, 0), collider={"layer": "red"}), probe=PROBE)  # fmt: skip
    hit = game.cast_sphere((20, 0, 0), (0, 0, 0), 0.5, layers=["red"])
    assert (hit.object.id, hit.distance, hit.point, hit.normal) == ("red", near(7), near((12.5, 0, 0)), near((1, 0, 0)))
    assert game.cast_ray((20, 0, 0), (10, 0, 0), ignore="red") is None


def test_no_query_finds_what_collides_with_nothing(in_lua):
    in_lua("""
        local world, start = bullet3d.get_world(), V(1, 0, 0)
        same(ids(gameObject.sphereQuery(5)), "probe") same(#bullet3d.world.overlap_point(world, V(3, 0, 0)), 0)
        for _, length in ipairs({ 5, 50, 5000 }) do
          same(#gameObject.raycast(V(1, 0, 0), length), 0)
          same(bullet3d.world.cast_ray_closest(world, start, V(length, 0, 0)), nil)
        end
    """, block("ghost", (3, 0, 0)) | {"collider": {"collides_with": []}}, probe=PROBE)  # fmt: skip


def test_a_ray_finds_the_oldest_of_two_equal_hits_at_any_distance(in_lua):
    places = (5, 32.5, 64.4, 700)
    pairs = [block(f"{age} {n}", (x, 0, 0)) for n, x in enumerate(places) for age in ("old", "new")]
    in_lua("""
        for n, x in ipairs({ 5, 32.5, 64.4, 700 }) do
          local hit = gameObject.raycast(V(1, 0, 0), 1000)[1]
          same(hit.shape, "old " .. n - 1) near(hit.distance, x - 0.5)
          get("old " .. n - 1).destroy() get("new " .. n - 1).destroy()
          wait(2)
        end
    """, *pairs, probe=PROBE)  # fmt: skip
