-- Lua's copy of the solids, for queries that never call Python: see proxies.py. A solid is a list of proxies, one for
-- each part. Poses that come in bulk stay packed until a query comes near.
local context = require "context"
local entry = require "entry"
local grid = require "grid"
local guards = require "guards"
local host = require "host"
local objects = require "objects"
local poses = require "poses"
local quaternions = require "quaternions"
local writes = require "writes"
local proxies = { epoch = 0, traced = false }
local unpack_bytes, abs, rotate, multiply = string.unpack, math.abs, quaternions.rotate, quaternions.multiply
local positions, transforms = writes.positions, writes.transforms

local SHAPE, OFFSET, NO_OFFSET = "dddddddddd", "ddddddd", string.pack("ddddddd", 0, 0, 0, 0, 0, 0, 1)
local FEW_WRITES = 16

local by_slot, packed, usable = {}, "", false
local shapes = setmetatable({}, { __mode = "v" })

local function set_pose(proxy, x, y, z, qx, qy, qz, qw)
  local offset = proxy.offset
  if offset then
    local dx, dy, dz = rotate(qx, qy, qz, qw, offset[1], offset[2], offset[3])
    x, y, z = x + dx, y + dy, z + dz
    qx, qy, qz, qw = multiply(qx, qy, qz, qw, offset[4], offset[5], offset[6], offset[7])
  end
  proxy.x, proxy.y, proxy.z, proxy.qx, proxy.qy, proxy.qz, proxy.qw, proxy.epoch = x, y, z, qx, qy, qz, qw, proxies.epoch
end

-- For a proxy whose epoch is past.
function proxies.unpack_pose(proxy) set_pose(proxy, unpack_bytes("ddddddd", packed, proxy.solid.slot * 56 + 1)) end

-- It is listed by the ball that holds all its parts, so that turning changes no list.
local function move(solid, x, y, z, qx, qy, qz, qw)
  local reach = solid.reach
  for index = 1, #solid do
    set_pose(solid[index], x, y, z, qx, qy, qz, qw)
    grid.place(solid[index], x, y, z, reach, reach, reach)
  end
end

local function fix(proxy, ...)
  set_pose(proxy, ...)
  local shape, qx, qy, qz, qw = proxy.shape, proxy.qx, proxy.qy, proxy.qz, proxy.qw
  local cx, cy, cz, hx, hy, hz = shape.cx, shape.cy, shape.cz, shape.hx, shape.hy, shape.hz
  if qx ~= 0 or qy ~= 0 or qz ~= 0 then
    local ax, ay, az = rotate(qx, qy, qz, qw, hx, 0, 0)
    local bx, by, bz = rotate(qx, qy, qz, qw, 0, hy, 0)
    hx, hy, hz = rotate(qx, qy, qz, qw, 0, 0, hz)
    hx, hy, hz = abs(ax) + abs(bx) + abs(hx), abs(ay) + abs(by) + abs(hy), abs(az) + abs(bz) + abs(hz)
    cx, cy, cz = rotate(qx, qy, qz, qw, cx, cy, cz)
  end
  local pad = shape.radius + shape.margin
  grid.place(proxy, proxy.x + cx, proxy.y + cy, proxy.z + cz, hx + pad, hy + pad, hz + pad)
  proxy.epoch = math.maxinteger
end

local function shape_of(bytes)
  local shape = shapes[bytes]
  if not shape then
    local kind, cx, cy, cz, hx, hy, hz, radius, reach, margin = unpack_bytes(SHAPE, bytes)
    shape = { kind = kind | 0, cx = cx, cy = cy, cz = cz, hx = hx, hy = hy, hz = hz, radius = radius, reach = reach, margin = margin }
    shapes[bytes] = shape
  end
  return shape
end

-- A solid without parts is gone. One without a reach is fixed, and Python sends it anew if it moves.
-- A proxy has sixteen named fields, and one more would double its size, so the mark of casts.lua is its first item.
local function replace(rows, at)
  local slot, count, entity, owner, category, mask, trigger, reach, x, y, z, qx, qy, qz, qw
  slot, count, entity, owner, category, mask, trigger, reach, x, y, z, qx, qy, qz, qw, at = unpack_bytes("jjjjjjjdddddddd", rows, at)
  for _, proxy in ipairs(by_slot[slot] or {}) do grid.remove(proxy) end
  local solid = { slot = slot, entity = entity, owner = owner, category = category, mask = mask, trigger = trigger > 0,
    reach = reach > 0 and reach, found = 0 }
  by_slot[slot] = count > 0 and solid or nil
  for part = 1, count do
    local number, shape, offset
    number, shape, offset, at = unpack_bytes("jc80c56", rows, at)
    shape = shape_of(shape)
    solid[part] = { 0, x = 0, y = 0, z = 0, reach = shape.reach, epoch = 0, qx = 0, qy = 0, qz = 0, qw = 1, shape = shape, solid = solid,
      offset = offset ~= NO_OFFSET and { unpack_bytes(OFFSET, offset) }, part = part, number = number, span = false, index = 0 }
    if not solid.reach then fix(solid[part], x, y, z, qx, qy, qz, qw) end
  end
  if solid.reach then move(solid, x, y, z, qx, qy, qz, qw) end
  return at
end

function entry.mirror_solids(cell_size, all_poses, solids, moves)
  if cell_size then
    by_slot = {}
    grid.reset(cell_size)
  end
  if all_poses then packed, proxies.epoch = all_poses, proxies.epoch + 1 end
  local at = 1
  while at <= #solids do at = replace(solids, at) end
  for row = 1, #moves, 64 do
    local slot, x, y, z, qx, qy, qz, qw = unpack_bytes("dddddddd", moves, row)
    move(by_slot[slot], x, y, z, qx, qy, qz, qw)
  end
end

-- Follows a queued write without sending it. False if that takes Python, or has already called it.
local function follow(slot, scaled)
  local object, solid = objects.by_slot[slot], by_slot[slot]
  if objects.recall(object, host.bears_solids) or not context.indexed then return false end
  if not solid then return true end
  if scaled or not solid.reach then return false end
  move(solid, poses.world(object))
  return context.indexed
end

local function follow_writes()
  local moved, turned = positions.followed, transforms.followed
  if (positions.count - moved) // 4 + (transforms.count - turned) // 7 > FEW_WRITES then return false end
  for at = moved + 1, positions.count, 4 do
    if not follow(positions[at]) then return false end
  end
  for at = turned + 1, transforms.count, 7 do
    if not follow(transforms[at], transforms[at + 1] == writes.SCALE) then return false end
  end
  positions.followed, transforms.followed = positions.count, transforms.count
  return true
end

-- Brings the copy up to date. False if the world is too large to have one.
function proxies.refresh()
  if context.flush_poses and context.indexed and usable and follow_writes() then return true end
  if context.flush_poses then context.flush_poses() end
  while not context.indexed do
    context.indexed = true
    usable, proxies.traced = guards.query(host.update_proxies)
  end
  return usable
end

return proxies
