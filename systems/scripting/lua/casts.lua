-- The first hit of a ray or a ball, found in Lua by the rules of `Queries.closest`.
local grid = require "grid"
local guards = require "guards"
local host = require "host"
local narrow_phase = require "narrow_phase"
local proxies = require "proxies"
local quaternions = require "quaternions"
local casts = {}
local sqrt = math.sqrt
local cast, cast_at_ball, unpack_pose, rotate = narrow_phase.cast, narrow_phase.cast_at_ball, proxies.unpack_pose, quaternions.rotate
local BALL, PART, WHOLE = narrow_phase.BALL, narrow_phase.PART, narrow_phase.WHOLE
local SEEN <const> = 1 -- where a proxy has the serial number of the last cast that met it, since several cells list it

-- The cast under way, and its first hit so far.
local ox, oy, oz, dx, dy, dz, radius, inverse, epoch
local caster, category, mask, triggers, initial, ignored
local best, first, nx, ny, nz
local ux, uy, uz -- the normal of a plane that holds its path
local serial = 0
local doubtful -- for each proxy that only Python can test, the fraction at which its box is met

local function is_ignored(solid)
  for at = 1, #ignored, 8 do
    local entity = string.unpack("j", ignored, at)
    if entity == solid.entity or entity == solid.owner then return true end
  end
end

-- Of equals, the oldest solid wins, and then its first part.
local function consider(proxy, fraction, x, y, z)
  if fraction > best or fraction == 0 and not initial then return end
  if fraction == best and first then
    local age = proxy.solid.entity - first.solid.entity
    if age > 0 or age == 0 and proxy.part > first.part then return end
  end
  best, first, nx, ny, nz = fraction, proxy, x, y, z
end

local function in_frame(proxy)
  local qx, qy, qz, qw = proxy.qx, proxy.qy, proxy.qz, -proxy.qw
  local x, y, z = rotate(qx, qy, qz, qw, ox - proxy.x, oy - proxy.y, oz - proxy.z)
  return x, y, z, rotate(qx, qy, qz, qw, dx, dy, dz)
end

local function test_exactly(proxy)
  local solid, shape = proxy.solid, proxy.shape
  if solid.entity == caster or solid.owner == caster or solid.category & mask == 0 or solid.mask & category == 0
    or solid.trigger and not triggers or ignored and is_ignored(solid) then
    return
  end
  local fraction, x, y, z
  if shape.kind == BALL then
    fraction, x, y, z = cast_at_ball(ox - proxy.x, oy - proxy.y, oz - proxy.z, dx, dy, dz, shape.radius + radius, radius > 0)
  elseif proxy.qx == 0 and proxy.qy == 0 and proxy.qz == 0 then
    fraction, x, y, z = cast(shape, ox - proxy.x, oy - proxy.y, oz - proxy.z, dx, dy, dz, radius, best)
  else
    local px, py, pz, vx, vy, vz = in_frame(proxy)
    fraction, x, y, z = cast(shape, px, py, pz, vx, vy, vz, radius, best)
    if fraction and x then x, y, z = rotate(proxy.qx, proxy.qy, proxy.qz, proxy.qw, x, y, z) end
  end
  if not fraction then return end
  if shape.kind < PART then return consider(proxy, fraction, x, y, z) end
  doubtful = doubtful or {}
  if not doubtful[proxy] then doubtful[proxy], doubtful[#doubtful + 1] = fraction, proxy end
end

-- Most proxies are ruled out by the ball that holds them, and most of those by its distance from one plane.
local function test(list)
  local ox, oy, oz, ux, uy, uz, radius, serial, epoch = ox, oy, oz, ux, uy, uz, radius, serial, epoch
  for index = 1, #list do
    local proxy = list[index]
    if proxy[SEEN] ~= serial then
      proxy[SEEN] = serial
      if proxy.epoch < epoch then unpack_pose(proxy) end
      local x, y, z, reach = proxy.x - ox, proxy.y - oy, proxy.z - oz, proxy.reach + radius
      local aside = x * ux + y * uy + z * uz
      if aside <= reach and -aside <= reach then
        local dx, dy, dz = dx, dy, dz
        local along = (x * dx + y * dy + z * dz) * inverse
        if along > 0 then
          if along > best then along = best end
          x, y, z = x - dx * along, y - dy * along, z - dz * along
        end
        if x * x + y * y + z * z <= reach * reach then test_exactly(proxy) end
      end
    end
  end
  return best
end

local function is_nearer(a, b) return doubtful[a] < doubtful[b] end

-- False if a whole solid is in the way.
local function settle_doubts()
  if doubtful[2] then table.sort(doubtful, is_nearer) end
  for _, proxy in ipairs(doubtful) do
    if doubtful[proxy] > best then break end
    if proxy.shape.kind == WHOLE then return false end
    local fraction, x, y, z = guards.ask(host.cast_at_part, proxy.solid.slot, proxy.part - 1, radius, in_frame(proxy))
    if fraction then consider(proxy, fraction, rotate(proxy.qx, proxy.qy, proxy.qz, proxy.qw, x, y, z)) end
  end
  return true
end

-- Gives the entity, the fraction, the shape's number and the normal. Nil is a miss, and false leaves it to Python.
-- The filter is as in results.py, and `passed` holds packed entities. Call `proxies.refresh` first.
function casts.closest(x, y, z, along_x, along_y, along_z, size, own, own_category, own_mask, with_triggers, with_initial, passed)
  ox, oy, oz, dx, dy, dz, radius, epoch = x, y, z, along_x, along_y, along_z, size, proxies.epoch
  caster, category, mask, triggers, initial, ignored = own, own_category, own_mask, with_triggers, with_initial, passed
  inverse, best, first, doubtful = 1 / (along_x * along_x + along_y * along_y + along_z * along_z + 1e-300), 1.0, nil, nil
  -- Upright, since worlds are wide; but a path in a 2D game's plane needs one that cuts across that.
  local across = along_z == 0 and along_y or along_z
  local per = 1 / (sqrt(along_x * along_x + across * across) + 1e-100)
  ux, uy, uz, serial = across * per, 0.0, -along_x * per, serial + 1
  if along_z == 0 then uy, uz = uz, 0.0 end
  grid.along(test, x, y, z, along_x, along_y, along_z, size)
  if doubtful and not settle_doubts() then return false end
  if not first then return nil end
  if best == 0 then return first.solid.entity, 0.0, size > 0 and 0 or -1, 0.0, 0.0, 0.0 end
  return first.solid.entity, best, first.number, nx, ny, nz
end

return casts
