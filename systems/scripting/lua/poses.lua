-- Reads and writes poses without calling Python. Local poses are mirrored, and world poses are worked out from them.
-- A child that moves freely is the other way round: `object.free` mirrors its world pose.
local args = require "arguments"
local context = require "context"
local entry = require "entry"
local guards = require "guards"
local host = require "host"
local objects = require "objects"
local quaternions = require "quaternions"
local settings = require "settings"
local types = require "types"
local writes = require "writes"
local poses = {}
local type, setmetatable, unpack_bytes, sqrt, abs, atan, deg = type, setmetatable, string.unpack, math.sqrt, math.abs, math.atan, math.deg
local Vector3, by_entity, drop_frame, recall = types.Vector3, objects.by_entity, objects.drop_frame, objects.recall
local rotate, multiply = quaternions.rotate, quaternions.multiply
local positions, transforms, MOST_QUEUED = writes.positions, writes.transforms, writes.MOST_QUEUED

local MAX_SQUARED, LEAST_SCALE, MOST_SCALE = settings.max_coordinate ^ 2, settings.least_scale, settings.most_scale
local ROTATION, SCALE = writes.ROTATION, writes.SCALE

local function remember(object, x, y, z, qx, qy, qz, qw)
  local place = object.place
  if place[5] then drop_frame(object) end
  if object.moves_freely then
    object.free, place[5] = { x, y, z, qx, qy, qz, qw }, true
  else
    place[1], place[2], place[3], object.qx, object.qy, object.qz, object.qw = x, y, z, qx, qy, qz, qw
  end
end

function entry.mirror_poses(rows)
  for at = 1, #rows, 64 do
    local entity, x, y, z, qx, qy, qz, qw = unpack_bytes("dddddddd", rows, at)
    remember(by_entity[entity], x, y, z, qx, qy, qz, qw)
  end
end

local function fetch(object, name)
  if not object.alive then objects.fail_destroyed(object, name) end
  local parent, moves_freely, x, y, z, qx, qy, qz, qw = guards.call(host.follow_pose, object.entity)
  object.parent, object.moves_freely = objects.get(parent), moves_freely
  remember(object, x, y, z, qx, qy, qz, qw)
end

local function stretched(frame, qx, qy, qz, qw, x, y, z)
  x, y, z = rotate(qx, qy, qz, qw, x, y, z)
  return sqrt((x * frame[8]) ^ 2 + (y * frame[9]) ^ 2 + (z * frame[10]) ^ 2)
end

local function limited(scale) return scale < 1e-6 and 1e-6 or scale > 1e9 and 1e9 or scale end

-- Its position, rotation and scale in the world. It is kept until it or an ancestor changes, so a chain is linear.
local function frame_of(object)
  local place = object.place
  if not (place[1] or object.free) then fetch(object) end
  if object.free and transforms.count > 0 then context.flush_poses() end
  -- The scale first: a call into Python may drop the parent's frame.
  local sx, sy, sz = recall(object, object.free and host.world_scale or host.get_scale)
  local parent, frame = object.parent, nil
  local outer = parent and (parent.frame or frame_of(parent))
  if object.free then
    frame = table.move(object.free, 1, 7, 1, {})
    frame[8], frame[9], frame[10] = sx, sy, sz
  else
    local x, y, z, qx, qy, qz, qw = place[1], place[2], place[3], object.qx, object.qy, object.qz, object.qw
    if outer then
      local ox, oy, oz, ow, along_x, along_y, along_z = outer[4], outer[5], outer[6], outer[7], outer[8], outer[9], outer[10]
      x, y, z = rotate(ox, oy, oz, ow, x * along_x, y * along_y, z * along_z)
      if along_x ~= along_y or along_y ~= along_z then
        along_x, along_y = stretched(outer, qx, qy, qz, qw, 1, 0, 0), stretched(outer, qx, qy, qz, qw, 0, 1, 0)
        along_z = stretched(outer, qx, qy, qz, qw, 0, 0, 1)
      end
      x, y, z = outer[1] + x, outer[2] + y, outer[3] + z
      sx, sy, sz = limited(sx * along_x), limited(sy * along_y), limited(sz * along_z)
      qx, qy, qz, qw = multiply(ox, oy, oz, ow, qx, qy, qz, qw)
    end
    frame = { x, y, z, qx, qy, qz, qw, sx, sy, sz }
  end
  if outer then
    outer.below = outer.below or {}
    outer.below[object] = true
  end
  object.frame, place[5] = frame, true
  return frame
end

local function world(object, name)
  local place = object.place
  if not (place[1] or object.free) then fetch(object, name) end
  if not object.parent then return place[1], place[2], place[3], object.qx, object.qy, object.qz, object.qw end
  local pose = object.free or object.frame or frame_of(object)
  return pose[1], pose[2], pose[3], pose[4], pose[5], pose[6], pose[7]
end
poses.world = world

-- Needs only the parent's frame, which a turn of the object itself leaves as it is.
local function world_position(object, name)
  local place, outer = object.place, object.parent and object.parent.frame
  if not (outer and place[1]) then return world(object, name) end
  local x, y, z = rotate(outer[4], outer[5], outer[6], outer[7], place[1] * outer[8], place[2] * outer[9], place[3] * outer[10])
  return outer[1] + x, outer[2] + y, outer[3] + z
end

local function local_pose(object, name)
  local place = object.place
  if not (place[1] or object.free) then fetch(object, name) end
  local pose = object.free
  if not pose then return place[1], place[2], place[3], object.qx, object.qy, object.qz, object.qw end
  local outer = object.parent.frame or frame_of(object.parent)
  local qx, qy, qz, qw = outer[4], outer[5], outer[6], -outer[7]
  local x, y, z = rotate(qx, qy, qz, qw, pose[1] - outer[1], pose[2] - outer[2], pose[3] - outer[3])
  return x / outer[8], y / outer[9], z / outer[10], multiply(-qx, -qy, -qz, -qw, pose[4], pose[5], pose[6], pose[7])
end

function poses.position(object, name) return types.vector3(local_pose(object, name)) end

function poses.rotation(object, name)
  local _, _, _, x, y, z, w = local_pose(object, name)
  return types.quat(x, y, z, w)
end

function poses.world_rotation(object, name)
  local _, _, _, x, y, z, w = world(object, name)
  return types.quat(x, y, z, w)
end

function poses.axis(object, x, y, z)
  local _, _, _, qx, qy, qz, qw = world(object)
  x, y, z = rotate(qx, qy, qz, qw, x, y, z)
  return setmetatable({ x = x, y = y, z = z }, Vector3)
end

local function wrapped(degrees) return degrees > 180 and degrees - 360 or degrees < -180 and degrees + 360 or degrees end

-- As euler_from_quat in spatial.py.
function poses.euler(object)
  local _, _, _, x, y, z, w = local_pose(object, "getEuler")
  local sine = 2 * (w * y - z * x)
  if abs(sine) > 1 - 1e-12 then return types.vector3(wrapped(deg(2 * atan(x, w))), sine > 0 and 90.0 or -90.0, 0.0) end
  x, y, z = deg(atan(2 * (w * x + y * z), 1 - 2 * (x * x + y * y))), deg(math.asin(sine)), deg(atan(2 * (w * z + x * y), 1 - 2 * (y * y + z * z)))
  if abs(x) + abs(z) > 180 + 1e-6 then x, y, z = wrapped(x + 180), wrapped(180 - y), wrapped(z + 180) end
  return setmetatable({ x = x, y = y, z = z }, Vector3)
end

-- The next two are most of what thousands of scripts do, so each object gets closures with nothing to spare.
function poses.bind_get_position(object)
  local place = object.place
  return function()
    local x = place[1]
    if x then return setmetatable({ x = x, y = place[2], z = place[3] }, Vector3) end
    return poses.position(object, "getPosition")
  end
end

function poses.bind_set_position(object, own)
  local place = object.place
  return function(x, y, z, last)
    if not (z and type(x) == "number" and type(y) == "number" and type(z) == "number") then
      if x == own then x, y, z = y, z, last end
      x, y, z = args.vector("setPosition", x, y, z)
    end
    x, y, z = x + 0.0, y + 0.0, z + 0.0
    local slot, at = place[4], positions.count
    if not (slot and x * x + y * y + z * z <= MAX_SQUARED and at > 0 and at < MOST_QUEUED) then
      if not slot then objects.fail_destroyed(object, "setPosition") end
      args.vector("setPosition", x, y, z)
      if at == 0 or at >= MOST_QUEUED then writes.begin_poses(positions) end
      at = positions.count
    end
    if place[5] then
      object.free = nil
      drop_frame(object)
    end
    if place[1] then place[1], place[2], place[3] = x, y, z end
    positions[at + 1], positions[at + 2], positions[at + 3], positions[at + 4] = slot, x, y, z
    positions.count = at + 4
  end
end

-- The row says how many positions came before it, since the order matters to a child that moves freely.
local function write_transform(object, part, x, y, z, w)
  local at = transforms.count
  if at == 0 or at >= MOST_QUEUED then
    writes.begin_poses(transforms)
    at = 0
  end
  transforms[at + 1], transforms[at + 2], transforms[at + 3] = object.slot, part, positions.count // 4
  transforms[at + 4], transforms[at + 5], transforms[at + 6], transforms[at + 7] = x, y, z, w
  transforms.count = at + 7
  if object.place[5] then
    object.free = nil
    drop_frame(object)
  end
end

local function set_rotation(object, x, y, z, w)
  write_transform(object, ROTATION, x, y, z, w)
  if object.qw then object.qx, object.qy, object.qz, object.qw = x, y, z, w end
end
poses.set_rotation = set_rotation

function poses.set_euler(object, x, y, z)
  local sin, cos, half = math.sin, math.cos, math.pi / 360
  x, y, z = x * half, y * half, z * half
  local sx, sy, sz, cx, cy, cz = sin(x), sin(y), sin(z), cos(x), cos(y), cos(z)
  set_rotation(object, sx * cy * cz - cx * sy * sz, cx * sy * cz + sx * cy * sz, cx * cy * sz - sx * sy * cz, cx * cy * cz + sx * sy * sz)
end

-- False for a scale that is out of range, which Python then explains.
function poses.set_scale(object, x, y, z)
  if x < LEAST_SCALE or y < LEAST_SCALE or z < LEAST_SCALE or x > MOST_SCALE or y > MOST_SCALE or z > MOST_SCALE then return false end
  write_transform(object, SCALE, x, y, z, 0)
  writes.resized = true
  local known = object.cache and object.cache[host.get_scale]
  if known then known[1], known[2], known[3] = x + 0.0, y + 0.0, z + 0.0 end
  return true
end

-- As looking_along in vectors.py. False in 2D and where `up` gives no sideways axis, which are left to Python.
function poses.look_at(object, x, y, z, up_x, up_y, up_z)
  if settings.planar then return false end
  local from_x, from_y, from_z = world_position(object, "lookAt")
  local zx, zy, zz = from_x - x, from_y - y, from_z - z
  local size = sqrt(zx * zx + zy * zy + zz * zz)
  if size <= 1e-12 then return true end
  zx, zy, zz = zx / size, zy / size, zz / size
  if not up_x then up_x, up_y, up_z = 0, 1, 0 end
  local xx, xy, xz = up_y * zz - up_z * zy, up_z * zx - up_x * zz, up_x * zy - up_y * zx
  size = sqrt(xx * xx + xy * xy + xz * xz)
  if size <= 1e-30 then return false end
  xx, xy, xz = xx / size, xy / size, xz / size
  local yx, yy, yz = zy * xz - zz * xy, zz * xx - zx * xz, zx * xy - zy * xx
  local a, b, c, w = 1 + xx - yy - zz, 1 - xx + yy - zz, 1 - xx - yy + zz, 1 + xx + yy + zz
  if a >= b and a >= c and a >= w then
    x, y, z, w = a, xy + yx, zx + xz, yz - zy
  elseif b >= c and b >= w then
    x, y, z, w = xy + yx, b, yz + zy, zx - xz
  elseif c >= w then
    x, y, z, w = zx + xz, yz + zy, c, xy - yx
  else
    x, y, z = yz - zy, zx - xz, xy - yx
  end
  local parent = object.parent
  if parent then
    local outer = parent.frame or frame_of(parent)
    x, y, z, w = multiply(-outer[4], -outer[5], -outer[6], outer[7], x, y, z, w)
  end
  size = sqrt(x * x + y * y + z * z + w * w)
  set_rotation(object, x / size, y / size, z / size, w / size)
  return true
end

return poses
