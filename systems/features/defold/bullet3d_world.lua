-- bullet3d.world: casts, overlaps and contact tests.
local args = require "arguments"
local handles = require "defold.bullet3d_objects"
local errors = require "errors"
local game_object = require "game_object"
local G = require "globals"
local guards = require "guards"
local host = require "host"
local identity = require "identity"
local objects = require "objects"
local proxies = require "proxies"
local runaways = require "runaways"
local settings = require "settings"
local timers = require "timers"
local types = require "types"
local casts = {}
local call, fail, vector, vector3, unpack_bytes = guards.call, errors.fail, args.vector, types.vector3, string.unpack

local ALL_BITS, MOST_RESULTS = 0xFFFF, 0x7FFFFFFF
local WORLD, closest_ray, query, find_closest = handles.world, host.closest_ray, guards.query, require("casts").closest
local by_entity, setmetatable, Vector3 = objects.by_entity, setmetatable, types.Vector3
local world = {}
G.bullet3d.world = world

local function need_world(name, handle)
  if handle ~= WORLD then fail("%s needs the world from bullet3d.get_world() first, but got %s.", name, args.show(handle)) end
end

local function limit(name, value)
  return value == nil and 0 or args.whole(name .. ": max_results", value, 0, MOST_RESULTS)
end

local function read_ignored(name, ignore)
  if ignore == nil then return nil end
  local entities = {}
  for index, handle in ipairs(args.one_or_list(name .. ": filter.ignore", ignore)) do
    entities[index] = string.pack("j", handles.collision_object(name .. ": filter.ignore", handle).entity)
  end
  return table.concat(entities)
end

-- Category, mask, the two flags, and the entities to ignore. Nothing at all for no filter.
local function read_filter(name, filter)
  if filter == nil then return end
  if identity.rank[filter] then fail("%s: the filter needs a table such as { ignore = handle }, but got %s.", name, args.show(filter)) end
  args.table(name .. ": the filter", filter)
  local category, mask = filter.category_bits, filter.mask_bits
  return category == nil and ALL_BITS or args.whole(name .. ": filter.category_bits", category, 0, ALL_BITS),
    mask == nil and ALL_BITS or args.whole(name .. ": filter.mask_bits", mask, 0, ALL_BITS),
    args.flag(name .. ": filter.include_triggers", filter.include_triggers, true),
    args.flag(name .. ": filter.report_initial_overlaps", filter.report_initial_overlaps, false),
    read_ignored(name, filter.ignore)
end

local function read_translation(name, translation)
  local x, y, z = vector(name, translation)
  if x == 0 and y == 0 and z == 0 then fail("%s needs a translation that is not zero.", name) end
  return x, y, z
end

-- The type, the sizes, and a packed pose followed by the rotation to end at.
local function read_shape(name, shape)
  local kind, sizes = handles.read_geometry(name, shape)
  local position, rotation, target = shape.position, shape.rotation, shape.target_rotation
  local x, y, z, qx, qy, qz, qw = 0, 0, 0, 0, 0, 0, 1
  if position ~= nil then x, y, z = vector(name .. ": shape.position", position) end
  if rotation ~= nil then qx, qy, qz, qw = args.rotation(name .. ": shape.rotation", rotation) end
  local pose = string.pack("ddddddd", x, y, z, qx, qy, qz, qw)
  return kind, sizes, target == nil and pose or pose .. string.pack("dddd", args.rotation(name .. ": shape.target_rotation", target))
end

local function handle_of(entity) return handles.of(objects.get(entity)) end

-- `shape` is 0 for an overlap at the start, and -1 when the start is also inside.
local function hit(entity, fraction, shape, x, y, z, nx, ny, nz)
  local object = by_entity[entity]
  return { object = object and object.handle or handle_of(entity), fraction = fraction, point = setmetatable({ x = x, y = y, z = z }, Vector3),
    normal = setmetatable({ x = nx, y = ny, z = nz }, Vector3),
    initial_overlap = shape <= 0, inside = shape < 0, shape_index = shape > 0 and shape or nil }
end

local function read_hits(rows)
  local hits = {}
  for at = 1, #rows, 72 do hits[#hits + 1] = hit(unpack_bytes("jdjdddddd", rows, at)) end
  return hits
end
casts.read_hits = read_hits

local function read_contacts(rows)
  local points = {}
  for at = 1, #rows, 96 do
    local a, b, ax, ay, az, bx, by, bz, nx, ny, nz, distance = unpack_bytes("jjdddddddddd", rows, at)
    points[#points + 1] = { object_a = handle_of(a), object_b = handle_of(b), position_a = vector3(ax, ay, az),
      position_b = vector3(bx, by, bz), normal_on_b = vector3(nx, ny, nz), distance = distance }
  end
  return points
end

local function read_handles(entities) return game_object.each(entities, handles.of) end

local function ray_arguments(name, handle, origin, translation, filter, most)
  runaways.count_cast()
  need_world(name, handle)
  local x, y, z = vector(name, origin)
  local dx, dy, dz = read_translation(name, translation)
  return x, y, z, dx, dy, dz, limit(name, most), read_filter(name, filter)
end

local function sweep_arguments(name, handle, shape, translation, filter, most)
  runaways.count_cast()
  need_world(name, handle)
  local kind, sizes, poses = read_shape(name, shape)
  local dx, dy, dz = read_translation(name, translation)
  return kind, sizes, poses, dx, dy, dz, limit(name, most), read_filter(name, filter)
end

-- The callback may come before, between or after the filter and max_results.
local function queue(name, binding, arguments, handle, start, translation, first, second, third)
  local callback, filter, most = third, first, second
  if type(first) == "function" then
    callback, filter, most = first, second, third
  elseif type(second) == "function" then
    callback, most = second, third
  end
  args.callback(name .. "'s callback", callback)
  local checked = table.pack(arguments(name, handle, start, translation, filter, most))
  timers.call_with_ticket(timers.ticket(name, callback, read_hits), binding, table.unpack(checked, 1, checked.n))
end

---@class bullet3d.world
---@field is_valid fun(world: any): boolean # False for anything but the world.
function world.is_valid(handle) return handle == WORLD end

---@field get_gravity fun(world: WorldHandle): Vector3 # The scene's gravity.
function world.get_gravity(handle)
  need_world("get_gravity", handle)
  return vector3(call(host.get_gravity))
end

---@field set_gravity fun(world: WorldHandle, gravity: Vector) # Sleeping bodies feel it too. It replaces what `rigid_body.set_gravity` gave.
function world.set_gravity(handle, gravity)
  need_world("set_gravity", handle)
  call(host.set_gravity, vector("set_gravity", gravity, nil, nil, settings.max_speed))
end

---@field get_collision_object_count fun(world: WorldHandle): integer # Of enabled objects with a collider.
function world.get_collision_object_count(handle)
  need_world("get_collision_object_count", handle)
  return (call(host.count_solids))
end

---@field get_collision_objects fun(world: WorldHandle, max_results?: integer): ObjectHandle[] # Their handles.
function world.get_collision_objects(handle, most)
  need_world("get_collision_objects", handle)
  return read_handles(call(host.list_solids, limit("get_collision_objects", most)))
end

---@field cast_ray fun(world: WorldHandle, origin: Vector, translation: Vector, filter?: QueryFilter, max_results?: integer): CastHit[] # Every hit, nearest first.
function world.cast_ray(...) return read_hits(query(host.cast_ray, ray_arguments("cast_ray", ...))) end
---@field cast_shape fun(world: WorldHandle, shape: QueryShape, translation: Vector, filter?: QueryFilter, max_results?: integer): CastHit[] # Sweeps a convex shape. Every hit, nearest first.
function world.cast_shape(...) return read_hits(query(host.cast_shape, sweep_arguments("cast_shape", ...))) end
---@field cast_ray_async fun(world: WorldHandle, origin: Vector, translation: Vector, filter: QueryFilter|function?, max_results?: integer|function, callback?: fun(self: table, hits: CastHit[])) # Casts after the next physics step, then calls `callback(self, hits)`.
function world.cast_ray_async(...) queue("cast_ray_async", host.cast_ray_later, ray_arguments, ...) end
---@field cast_shape_async fun(world: WorldHandle, shape: QueryShape, translation: Vector, filter: QueryFilter|function?, max_results?: integer|function, callback?: fun(self: table, hits: CastHit[])) # Sweeps after the next physics step, then calls `callback(self, hits)`.
function world.cast_shape_async(...) queue("cast_shape_async", host.cast_shape_later, sweep_arguments, ...) end

local function closest(x, y, z, dx, dy, dz, category, mask, triggers, initial, ignored)
  local entity, fraction, shape, nx, ny, nz = false
  if proxies.refresh() then
    entity, fraction, shape, nx, ny, nz = find_closest(x, y, z, dx, dy, dz, 0.0, false, category or ALL_BITS, mask or ALL_BITS, triggers ~= false,
      initial, ignored)
  end
  if entity == false then return query(closest_ray, x, y, z, dx, dy, dz, category, mask, triggers, initial, ignored) end
  -- The debug view sees only Python's queries.
  if proxies.traced then query(closest_ray, x, y, z, dx, dy, dz, category, mask, triggers, initial, ignored) end
  return entity, fraction, shape, nx, ny, nz
end

---@field cast_ray_closest fun(world: WorldHandle, origin: Vector, translation: Vector, filter?: QueryFilter): CastHit? # The nearest hit, or nil.
function world.cast_ray_closest(handle, origin, translation, filter)
  runaways.count_cast()
  if handle ~= WORLD then need_world("cast_ray_closest", handle) end
  local x, y, z = vector("cast_ray_closest", origin)
  local dx, dy, dz = read_translation("cast_ray_closest", translation)
  local entity, fraction, shape, nx, ny, nz = closest(x + 0.0, y + 0.0, z + 0.0, dx + 0.0, dy + 0.0, dz + 0.0, read_filter("cast_ray_closest", filter))
  return entity and hit(entity, fraction, shape, x + dx * fraction, y + dy * fraction, z + dz * fraction, nx, ny, nz)
end

---@field cast_shape_closest fun(world: WorldHandle, shape: QueryShape, translation: Vector, filter?: QueryFilter): CastHit? # The nearest hit, or nil.
function world.cast_shape_closest(handle, shape, translation, filter)
  return read_hits(query(host.cast_shape, sweep_arguments("cast_shape_closest", handle, shape, translation, filter, 1)))[1]
end

---@field overlap_aabb fun(world: WorldHandle, aabb: Bounds, filter?: QueryFilter, max_results?: integer): ObjectHandle[] # Objects whose bounds meet the box from `lower` to `upper`.
function world.overlap_aabb(handle, aabb, filter, most)
  need_world("overlap_aabb", handle)
  local x, y, z = vector("overlap_aabb: aabb.lower", args.table("overlap_aabb: aabb", aabb).lower)
  local ux, uy, uz = vector("overlap_aabb: aabb.upper", aabb.upper)
  if x > ux or y > uy or z > uz then fail("overlap_aabb: aabb.lower must not exceed aabb.upper on any axis.") end
  return read_handles(query(host.overlap_aabb, x, y, z, ux, uy, uz, limit("overlap_aabb", most), read_filter("overlap_aabb", filter)))
end

---@field overlap_point fun(world: WorldHandle, point: Vector, filter?: QueryFilter, max_results?: integer): ObjectHandle[] # Objects that hold the point.
function world.overlap_point(handle, point, filter, most)
  need_world("overlap_point", handle)
  local x, y, z = vector("overlap_point", point)
  return read_handles(query(host.overlap_point, x, y, z, limit("overlap_point", most), read_filter("overlap_point", filter)))
end

---@field overlap_shape fun(world: WorldHandle, shape: QueryShape, filter?: QueryFilter, max_results?: integer): ObjectHandle[] # Objects that touch the shape.
function world.overlap_shape(handle, shape, filter, most)
  need_world("overlap_shape", handle)
  local kind, sizes, poses = read_shape("overlap_shape", shape)
  return read_handles(query(host.overlap_shape, kind, sizes, poses, limit("overlap_shape", most), read_filter("overlap_shape", filter)))
end

local function tested(name, handle)
  local object = handles.collision_object(name, handle)
  if object.disabled_collider then fail('%s: the collider of "%s" is disabled. Post "enable" to it first.', name, object.id) end
  return object.entity
end

---@field contact_test fun(world: WorldHandle, object: ObjectHandle, filter?: QueryFilter, max_results?: integer): ContactPoint[] # Where an object touches others now. Only `filter` applies, not the object's own layers.
function world.contact_test(handle, object, filter, most)
  need_world("contact_test", handle)
  local entity = tested("contact_test", object)
  return read_contacts(query(host.contact_test, entity, limit("contact_test", most), read_filter("contact_test", filter)))
end

---@field contact_pair_test fun(world: WorldHandle, a: ObjectHandle, b: ObjectHandle, max_results?: integer): ContactPoint[] # Where two objects touch now, whatever their layers.
function world.contact_pair_test(handle, a, b, most)
  need_world("contact_pair_test", handle)
  a, b = tested("contact_pair_test", a), tested("contact_pair_test", b)
  return read_contacts(query(host.contact_pair_test, a, b, limit("contact_pair_test", most)))
end

return casts
