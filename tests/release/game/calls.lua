-- Calls every function of the release, and keeps what each gave in game.state, by its name and a count.
local V, Q, seen, counts = vmath.vector3, vmath.quat, game.state, {}
local world, turn = bullet3d.get_world(), vmath.quat_rotation_z(math.pi / 2)
local ball, tip, hero, car = gameObject, gameObject.getObject("tip"), gameObject.getObject("hero"), gameObject.getObject("car")

local function plain(value)
  if value == nil then return "nil" end
  if value == world then return "the world" end
  if bullet3d.collision_object.is_valid(value) then return "handle of " .. bullet3d.collision_object.get_id(value) end
  if bullet3d.shape.is_valid(value) then return "shape " .. bullet3d.shape.get_index(value) end
  if type(value) ~= "table" then return type(value) == "function" and "function" or value end
  local is_object, id = pcall(function() return value.getId() end)
  if is_object then return "object " .. id end
  if getmetatable(value) then return value end
  local copy = {}
  for key, entry in pairs(value) do copy[key] = plain(entry) end
  return copy
end

local function note(name, ...)
  local values = {}
  for index = 1, select("#", ...) do values[index] = plain((select(index, ...))) end
  counts[name] = (counts[name] or 0) + 1
  seen[name .. " " .. counts[name]] = values
  return ...
end

-- Stands in for a module. The results of `opaque` functions, such as handles, may be anything.
local opaque = { play = true, delay = true, get_version = true, url = true }
local function noting(prefix, module)
  return setmetatable({}, { __index = function(_, name)
    return function(...)
      local results = table.pack(module[name](...))
      note(prefix .. "." .. name, table.unpack(results, 1, opaque[name] and 0 or results.n))
      return table.unpack(results, 1, results.n)
    end
  end })
end

local function each(module, names, ...)
  for name in names:gmatch("%S+") do module[name](...) end
end

local o, t, h, c = noting("gameObject", ball), noting("gameObject", tip), noting("gameObject", hero), noting("gameObject", car)
local B, W = noting("bullet3d", bullet3d), noting("bullet3d.world", bullet3d.world)
local C, R = noting("bullet3d.collision_object", bullet3d.collision_object), noting("bullet3d.rigid_body", bullet3d.rigid_body)
local S, G, P = noting("bullet3d.shape", bullet3d.shape), noting("go", go), noting("physics", physics)
local M, I, N, T = noting("vmath", vmath), noting("input", input), noting("game", game), noting("timer", timer)
local function home() o.resetPhysicsState(0, 5, 0, 0, 0, 0, 1) end
local function velocities() each(o, "getLinearVelocity getAngularVelocity") end

local function values()
  local a, b = M.vector3(1, 2, 2), M.vector3(3)
  M.vector4(1, 2, 3, 4) M.quat(0, 1, 0, 0) each(M, "vector3 vector4 quat")
  each(M, "quat_rotation_x quat_rotation_y quat_rotation_z", 1)
  M.quat_axis_angle(V(0, 1, 0), 1) M.quat_from_to(V(1, 0, 0), V(0, 1, 0)) M.conj(turn) M.rotate(turn, a)
  each(M, "vector3 length length_sqr normalize", a)
  each(M, "dot cross project mul_per_elem", a, b)
  M.lerp(0.25, a, b) M.slerp(0.25, Q(), turn) M.clamp(a, 0, 1.5)
  note("operators", a + b, a - b, a * 2, a / 2, -a, a == V(1, 2, 2), turn * a, turn * turn, "at " .. a, type(a))
  local bits = noting("bit", bit)
  each(bits, "tobit tohex bnot bswap", 0xf0000012)
  each(bits, "band bor bxor lshift rshift arshift rol ror tohex", 0xf0000016, 4)
  note("Lua 5.1", loadstring("return 1")(), table.getn({ 1 }), table.maxn({ [4] = 1 }), math.pow(2, 3), math.atan2(1, 2),
    math.log10(100), math.mod(7, 4), string.format("%d", 2.5), unpack({ 1, 2 }))
  note("basics", hash("a") == hash("a"), tostring(hash("a")), type(debug.traceback("x")), require("module").answer, properties)
  pprint({ a = 1 })
end

local function objects()
  each(o, "getId getName isValid getParent getChildren isEnabled getBounds getMass isAwake")
  o.hasTag("toy") o.getObject("tip") o.getObjectByName("Ball") o.getObjectsByTag("ground")
  o.setPosition(1, 6, 0) o.setRotation(turn) o.setScale(2)
  local pose = "getPosition getRotation getEuler getScale getWorldPosition getWorldRotation getForward getRight getUp"
  each(t, pose)
  t.setParent(nil, false) t.setEuler({ x = 10, y = 20, z = 30 }) each(t, pose)
  t.setParent("ball") t.lookAt({ 9, 1, 0 }, V(0, 0, 1)) each(t, pose)
  ball:setScale(1, 1, 1) home()
  o.set("body", "linear_damping", 0) o.get("body", "mass")
  o.addComponent("material", { glow = 1 }) o.get("material", "glow") o.removeComponent("material") o.get("material", "glow")
  local coin = noting("gameObject", o.spawn("coin", V(5, 5, 5), V(0, 90, 0), { worth = 5 }, 2))
  coin.getVar("worth") coin.setVar("worth", 6) coin.getVar("worth") each(coin, "getPosition getEuler getScale")
  coin.setEnabled(false) coin.isEnabled() coin.destroy()
  o.raycast(V(0, -1, 0), 9) o.raycast(V(0, -1, 0), 9, { ignoreSensors = true })
  o.raycast(V(0, -1, 0), 9, { ignore = "zone" }) o.raycast(V(0, -1, 0), 9, { ignoreSelf = false })
  o.sphereQuery(3) o.boxQuery(V(1, 1, 1))
  o.setLinearVelocity(1, 0, 0) o.setAngularVelocity(0, 1, 0) o.addImpulse(0, 2, 0) velocities()
  home() o.addImpulseAtPoint(V(0, 0, 2), V(0, 5.1, 0)) velocities()
  home() o.addForce(60, 0, 0) o.addTorque(0, 6, 0) o.addForceAtPoint(V(0, 0, 60), V(0, 5, 0))
  h.setCharacterVelocity(2, 0, 0) c.setVehicleInput(1, -0.5, 0.25, true)
  each(o, "registerForCollisions deregisterForCollisions")
  T.wait(0)
  velocities() home() coin.isValid() c.getVehicleInput()
  each(h, "getCharacterVelocity isGrounded getGroundNormal isSwimming")
end

local function bodies()
  local body = B.get_rigid_body("/ball")
  B.get_world() B.get_collision_object("/zone") B.get_rigid_body("/zone")
  local version = B.get_version()
  note("version", version.version, version.major, version.minor, version.number, version.engine)
  C.set_position(body, V(0, 6, 0)) C.set_rotation(body, turn) each(C, "get_position get_rotation", body)
  C.set_world_transform(body, V(0, 5, 0), Q()) C.set_friction(body, 0.6) C.set_restitution(body, 0.4)
  C.set_awake(body, true) C.activate(body)
  each(C, [[is_valid get_id get_world_transform get_friction get_restitution is_active is_awake get_collision_filter_group
    get_collision_filter_mask has_contact_response is_rigid_body is_ghost_object is_static is_kinematic
    is_static_or_kinematic get_shape_count get_shapes]], body)
  R.set_mass(body, 4) R.set_damping(body, 0.1, 0.2) R.get_damping(body) R.set_linear_damping(body, 0.3) R.set_angular_damping(body, 0.4)
  R.set_gravity(body, V(0, 0, 1)) R.set_linear_velocity(body, V(1, 0, 0)) R.set_angular_velocity(body, V(0, 2, 0))
  R.apply_central_force(body, V(1, 0, 0)) R.apply_force(body, V(0, 2, 0), V(1, 5, 0)) R.apply_torque(body, V(0, 3, 0))
  R.apply_central_impulse(body, V(4, 0, 0)) R.apply_linear_impulse(body, V(0, 4, 0), V(0.1, 5, 0))
  R.apply_impulse(body, V(0, 0, 4), V(0, 0.1, 0)) R.apply_torque_impulse(body, V(0, 0.4, 0))
  each(R, [[is_valid get_world compute_aabb get_center_of_mass_position get_mass get_inverse_mass get_local_inertia
    get_linear_velocity get_angular_velocity get_linear_damping get_angular_damping get_gravity get_total_force
    get_total_torque clear_forces get_total_force]], body)
  each(R, "get_linear_velocity_from_world_point get_linear_velocity_from_local_point", body, V(1, 5, 0))
  R.set_gravity(body, V()) home()
  local leg = C.get_shape(bullet3d.get_collision_object("/table"), 1)
  S.set_shape(leg, { type = bullet3d.shape.SHAPE_TYPE_BOX, dimensions = V(1, 2, 3) }) S.set_local_transform(leg, V(0, -2, 0), turn)
  each(S, "is_valid get_collision_object get_index get_type get_shape get_local_transform", leg)
end

local function queries()
  local above, down, kinds, post = V(0, 9, 0), V(0, -10, 0), bullet3d.shape, bullet3d.get_collision_object("/post")
  local few = { ignore = bullet3d.get_collision_object("/ball") }
  local sphere = { type = kinds.SHAPE_TYPE_SPHERE, diameter = 0.5, position = above }
  W.set_gravity(world, V(0, -1, 0)) each(W, "is_valid get_gravity get_collision_object_count", world) W.get_collision_objects(world, 2)
  P.set_gravity(V()) P.get_gravity()
  each(W, "cast_ray cast_ray_closest", world, above, down, few, 1)
  for _, filter in ipairs({ { mask_bits = 2 }, { category_bits = 0 }, { include_triggers = false }, { report_initial_overlaps = true } }) do
    W.cast_ray_closest(world, V(0, 5, 0), down, filter)
  end
  each(W, "cast_shape cast_shape_closest", world, sphere, down, few, 1)
  for _, shape in ipairs({
    { type = kinds.SHAPE_TYPE_BOX, dimensions = V(1, 2, 3), rotation = turn, target_rotation = turn },
    { type = kinds.SHAPE_TYPE_CAPSULE, diameter = 1, height = 2 },
    { type = kinds.SHAPE_TYPE_HULL, vertices = { V(0, -3, 0), V(1, 0, 0), V(0, 1, 0), V(0, 0, 1) } },
  }) do
    shape.position = V(30, 9, 0)
    note("swept", bullet3d.world.cast_shape_closest(world, shape, down).fraction)
  end
  W.cast_ray_async(world, above, down, few, 1, function(_, hits) note("ray later", hits) end)
  W.cast_shape_async(world, sphere, down, function(_, hits) note("sweep later", hits) end, few, 1)
  W.overlap_aabb(world, { lower = V(-1, 1, -1), upper = V(1, 9, 1) }, few, 1) W.overlap_point(world, V(0, 2, 0), few, 1)
  W.overlap_shape(world, { type = kinds.SHAPE_TYPE_SPHERE, diameter = 2.4, position = V(0, 3.5, 0) }, few, 1)
  W.contact_test(world, post, few, 1) W.contact_pair_test(world, bullet3d.get_collision_object("/floor"), post, 1)
  P.raycast(above, above + down, { hash("default") }) P.raycast(above, above + down, { "default" }, { all = true })
  P.wakeup("/ball") P.update_mass("/ball", 2) P.set_group("/post", "props") P.get_group("/post") o.getMass()
  T.wait(0)
end

local function defold()
  local make = noting("factory", factory).create
  local coin, second = make("#coin", V(5, 5, 5), turn, { worth = 1 }, 2), make("#coin", V(9, 9, 9))
  each(G, "get_position get_rotation get_scale get_scale_uniform exists", coin)
  G.set_position(V(1, 0, 0), coin) G.set_rotation(Q(), coin) G.set_scale(V(1, 2, 3), coin) G.set_parent(coin, "/ball", false)
  each(G, "get_world_position get_world_rotation get_scale get_parent", coin)
  G.get_id("/tip") G.set(coin, "position.y", 3) G.get(coin, "position")
  for name in ("position rotation euler scale linear_velocity angular_velocity mass linear_damping angular_damping speed"):gmatch("%S+") do
    G.get(".", name)
  end
  G.animate(second, "position.x", go.PLAYBACK_ONCE_FORWARD, 20, go.EASING_LINEAR, 0.05, 0.05, function() note("animated", go.get_position(second)) end)
  G.animate(coin, "position.y", go.PLAYBACK_ONCE_FORWARD, 20, go.EASING_LINEAR, 1) G.cancel_animations(coin, "position.y")
  local url = noting("msg", msg).url(nil, "/ball", "script")
  note("url", url.socket, url.path, url.fragment)
  noting("msg", msg).post(url, "ping", { n = 1 }) o.send("pong", { n = 2 })
  T.wait(0.2)
  G.get_position(coin) G.delete(coin) G.delete_all({ second })
  T.wait(0)
  G.exists(coin) G.exists(second)
end

local function services()
  each(I, "isDown wasPressed wasReleased", "jump") I.getAxis("jump", "d") I.captureMouse(false)
  each(I, "getMousePosition getMouseDelta getMouseRay pick getScroll getScreenSize")
  N.save("best", { 1, 2 }) N.load("best") N.setPaused(true) N.isPaused() N.setPaused(false) each(N, "getTime getStep")
  note("os", os.clock(), math.type(os.time()))
  local sounds, marks, tweens = noting("audio", audio), noting("draw", draw), noting("tween", tween)
  sounds.stop(sounds.play("beep.wav", { volume = 0.5, pitch = 2, loop = true })) sounds.stop()
  marks.line(V(), V(1), "#ff0000") marks.sphere(V(), 2, { 1, 0, 0 }) marks.text("Hi", { 9, 9 }, "#ff0000", 12)
  T.cancel(T.delay(1, true, error)) T.cancel(timer.INVALID_TIMER_HANDLE)
  T.delay(0.05, false, function(_, _, elapsed) note("delayed", elapsed) end)
  local post = ball.getObject("post")
  tweens.to(post, "position.z", 4, 0.05, { easing = "out_quad", delay = 0.05, onComplete = function() note("tweened", post.getPosition()) end })
  tweens.to("eye", "position.x", 4, 0.25, { loop = "pingpong" })
  T.wait(0.2)
  tweens.cancel("eye", "position.x") note("swung", ball.getObject("eye").getPosition())
  post.setPosition(10, 0.4, 0)
end

G.property("speed", 1)
function on_message(_, id, message) note("on_message", id, message) end

function init()
  T.run(function(first)
    T.wait(first)
    services() values() objects() bodies() queries() defold()
    N.restart() N.loadScene("played.toml") N.quit()
  end, 0)
end
