-- What a ball or an upright box touches, found in Lua by the rules of `Queries.overlap_shape`.
local grid = require "grid"
local guards = require "guards"
local host = require "host"
local narrow_phase = require "narrow_phase"
local proxies = require "proxies"
local quaternions = require "quaternions"
local overlaps = {}
local distance, unpack_pose, rotate, sqrt, abs = narrow_phase.distance, proxies.unpack_pose, quaternions.rotate, math.sqrt, math.abs
local BALL, BOX, CAPSULE, PART, WHOLE = narrow_phase.BALL, narrow_phase.BOX, narrow_phase.CAPSULE, narrow_phase.PART, narrow_phase.WHOLE

local TOUCHING <const> = 1e-8

-- The query under way. `probe` is its box, as a shape.
local ox, oy, oz, reach, epoch, touches, found, count, undecided
local probe, serial = { kind = BOX, hx = 0, hy = 0, hz = 0 }, 0

local function ball_touches(proxy, x, y, z)
  local shape = proxy.shape
  if shape.kind == BALL then return x * x + y * y + z * z <= (reach + shape.radius + TOUCHING) ^ 2 end
  if proxy.qx ~= 0 or proxy.qy ~= 0 or proxy.qz ~= 0 then x, y, z = rotate(proxy.qx, proxy.qy, proxy.qz, -proxy.qw, x, y, z) end
  if shape.kind == BOX then
    x, y, z = (x < 0 and -x or x) - shape.hx, (y < 0 and -y or y) - shape.hy, (z < 0 and -z or z) - shape.hz
    return (x > 0 and x * x or 0) + (y > 0 and y * y or 0) + (z > 0 and z * z or 0) <= (reach + TOUCHING) * (reach + TOUCHING)
  end
  local near = distance(shape, x - shape.cx, y - shape.cy, z - shape.cz) - reach - shape.radius
  if shape.kind < PART or near > shape.margin then return near <= TOUCHING end
  if shape.kind == PART then return guards.ask(host.ball_touches_part, proxy.solid.slot, proxy.part - 1, reach, x, y, z) end
  undecided = true
end

local function box_touches(proxy, x, y, z)
  local shape, qx, qy, qz, qw = proxy.shape, proxy.qx, proxy.qy, proxy.qz, proxy.qw
  local gap = distance(probe, x, y, z)
  if shape.kind == BALL then return gap <= shape.radius + TOUCHING end
  if gap > shape.reach then return false end
  if gap == 0 and shape.kind < PART then return true end
  -- The box around its core, which for an upright box or capsule is the core itself.
  local ax, ay, az = rotate(qx, qy, qz, qw, shape.hx, 0, 0)
  local bx, by, bz = rotate(qx, qy, qz, qw, 0, shape.hy, 0)
  local cx, cy, cz = rotate(qx, qy, qz, qw, 0, 0, shape.hz)
  local mx, my, mz = rotate(qx, qy, qz, qw, shape.cx, shape.cy, shape.cz)
  gap = distance(probe, math.max(abs(x - mx) - abs(ax) - abs(bx) - abs(cx), 0), math.max(abs(y - my) - abs(ay) - abs(by) - abs(cy), 0),
    math.max(abs(z - mz) - abs(az) - abs(bz) - abs(cz), 0)) - shape.radius
  if gap > shape.margin then return false end
  if qx == 0 and qz == 0 and (shape.kind == CAPSULE or shape.kind == BOX and qy == 0) then return gap <= TOUCHING end
  if shape.kind ~= WHOLE then
    return guards.ask(host.box_touches_part, proxy.solid.slot, proxy.part - 1, probe.hx, probe.hy, probe.hz, -x, -y, -z, qx, qy, qz, qw)
  end
  undecided = true
end

local function test(list)
  local ox, oy, oz, reach, epoch, serial = ox, oy, oz, reach, epoch, serial
  for index = 1, #list do
    local proxy = list[index]
    if proxy.epoch < epoch then unpack_pose(proxy) end
    local x, y, z, both = ox - proxy.x, oy - proxy.y, oz - proxy.z, reach + proxy.reach
    if x * x + y * y + z * z <= both * both then
      local solid = proxy.solid
      -- A proxy is listed in several cells, and a solid may have several proxies.
      if solid.found ~= serial and solid.found ~= proxy.part - serial and solid.mask ~= 0 then
        if touches(proxy, x, y, z) then
          solid.found, count = serial, count + 1
          found[count] = solid.entity
        else
          solid.found = proxy.part - serial
        end
      end
    end
  end
end

local function search(x, y, z, hx, hy, hz)
  ox, oy, oz, epoch, serial, found, count, undecided = x, y, z, proxies.epoch, serial + (1 << 20), {}, 0, false
  grid.around(test, x, y, z, hx, hy, hz)
  if undecided then return false end
  if count > 2 then
    table.sort(found)
  elseif count == 2 and found[1] > found[2] then
    found[1], found[2] = found[2], found[1]
  end
  return found
end

-- These give a list of entities, oldest first, or false to leave it to Python. Call `proxies.refresh` first.
function overlaps.ball(x, y, z, radius)
  reach, touches = radius, ball_touches
  return search(x, y, z, radius, radius, radius)
end

function overlaps.box(x, y, z, hx, hy, hz)
  reach, touches, probe.hx, probe.hy, probe.hz = sqrt(hx * hx + hy * hy + hz * hz), box_touches, hx, hy, hz
  return search(x, y, z, hx, hy, hz)
end

return overlaps
