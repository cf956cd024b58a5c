-- A hierarchical hash grid. Each level's cells are eight times as wide as the last one's, and a proxy is listed in the
-- finest level where it covers few cells. A query hands `test` each list that it comes near, so it may meet a proxy twice.
local grid = {}
local pack, unpack_bytes, huge = string.pack, string.unpack, math.huge

local COARSER, MOST_LEVELS, MOST_CELLS = 8, 16, 48
local FEW <const> = 4
local MOST_INDEX <const> = 1 << 30
local SHORT <const> = 8 -- a cast that crosses fewer cells is not worth clipping
local ALONG_X <const> = 2003006009 -- cells that share a key only share a list
local ALONG_Y <const> = 1000003
local SPAN = "Bi4i4i4i4i4i4"
-- Where the origin lies in its cell, as in proxies.py: what stands on the ground, or lies in a 2D game's plane, is in one layer.
local SHIFT_X <const> = 0.5
local SHIFT_Y <const> = 0.125
local SHIFT_Z <const> = 0.5

local size, levels, used

function grid.reset(cell_size) size, levels, used = cell_size, {}, {} end

-- x0 to z1 bound the cells that have ever been used. The last level has no cells, and takes what fits no other.
local function new_level(number)
  levels[number] = { scale = 1.0 / COARSER ^ number, cells = number < MOST_LEVELS and {}, all = {},
    x0 = huge, y0 = huge, z0 = huge, x1 = -huge, y1 = -huge, z1 = -huge }
  used = {}
  for each = MOST_LEVELS, 0, -1 do used[#used + 1] = levels[each] end
  return levels[number]
end

function grid.remove(proxy)
  local number, x0, y0, z0, x1, y1, z1 = unpack_bytes(SPAN, proxy.span)
  local cells, all = levels[number].cells, levels[number].all
  local last = all[#all]
  all[proxy.index], last.index = last, proxy.index
  all[#all] = nil
  for x = x0, x1 do
    for y = y0, y1 do
      for key = x * ALONG_X + y * ALONG_Y + z0, x * ALONG_X + y * ALONG_Y + z1 do
        local list = cells[key]
        local count = #list
        local at = count
        while list[at] ~= proxy do at = at - 1 end
        list[at] = list[count]
        list[count] = nil
        if count == 1 then cells[key] = nil end
      end
    end
  end
end

local function insert(proxy, level, x0, y0, z0, x1, y1, z1)
  local cells, all = level.cells, level.all
  all[#all + 1], proxy.index = proxy, #all + 1
  if x0 < level.x0 then level.x0 = x0 end
  if y0 < level.y0 then level.y0 = y0 end
  if z0 < level.z0 then level.z0 = z0 end
  if x1 > level.x1 then level.x1 = x1 end
  if y1 > level.y1 then level.y1 = y1 end
  if z1 > level.z1 then level.z1 = z1 end
  for x = x0, x1 do
    for y = y0, y1 do
      for key = x * ALONG_X + y * ALONG_Y + z0, x * ALONG_X + y * ALONG_Y + z1 do
        local list = cells[key]
        if list then list[#list + 1] = proxy else cells[key] = { proxy } end
      end
    end
  end
end

-- Lists a proxy, or moves it, to a box with this centre and half size.
function grid.place(proxy, x, y, z, hx, hy, hz)
  local x0, y0, z0 = ((x - hx) / size + SHIFT_X) // 1, ((y - hy) / size + SHIFT_Y) // 1, ((z - hz) / size + SHIFT_Z) // 1
  local x1, y1, z1 = ((x + hx) / size + SHIFT_X) // 1, ((y + hy) / size + SHIFT_Y) // 1, ((z + hz) / size + SHIFT_Z) // 1
  local number = 0
  while not ((x1 - x0 + 1) * (y1 - y0 + 1) * (z1 - z0 + 1) <= MOST_CELLS and x0 * x0 + y0 * y0 + z0 * z0 < MOST_INDEX ^ 2) do
    number = number + 1
    if number == MOST_LEVELS then
      x0, y0, z0, x1, y1, z1 = 0, 0, 0, -1, -1, -1
      break
    end
    x0, y0, z0, x1, y1, z1 = x0 // COARSER, y0 // COARSER, z0 // COARSER, x1 // COARSER, y1 // COARSER, z1 // COARSER
  end
  local span = pack(SPAN, number, x0, y0, z0, x1, y1, z1)
  if span == proxy.span then return end
  if proxy.span then grid.remove(proxy) end
  proxy.span = span
  insert(proxy, levels[number] or new_level(number), x0 | 0, y0 | 0, z0 | 0, x1 | 0, y1 | 0, z1 | 0)
end

-- The cells of a box, in a level's own units. Gives what `test` gave last. With more cells than proxies, it tests those.
local function visit(level, test, x0, y0, z0, x1, y1, z1)
  if x0 < level.x0 then x0 = level.x0 end
  if y0 < level.y0 then y0 = level.y0 end
  if z0 < level.z0 then z0 = level.z0 end
  x1, y1, z1 = x1 // 1, y1 // 1, z1 // 1
  if x1 > level.x1 then x1 = level.x1 end
  if y1 > level.y1 then y1 = level.y1 end
  if z1 > level.z1 then z1 = level.z1 end
  x0, y0, z0 = x0 // 1, y0 // 1, z0 // 1
  if not (x0 <= x1 and y0 <= y1 and z0 <= z1) then return nil end
  if (x1 - x0 + 1.0) * (y1 - y0 + 1) * (z1 - z0 + 1) > 2 * #level.all then return test(level.all) end
  local cells, result = level.cells, nil
  y0, z0, y1, z1 = (y0 | 0) * ALONG_Y, z0 | 0, (y1 | 0) * ALONG_Y, z1 | 0
  for x = (x0 | 0) * ALONG_X, (x1 | 0) * ALONG_X, ALONG_X do
    for xy = x + y0, x + y1, ALONG_Y do
      for key = xy + z0, xy + z1 do
        local list = cells[key]
        if list then result = test(list) end
      end
    end
  end
  return result
end

-- What a box with this centre and half size may touch.
function grid.around(test, x, y, z, hx, hy, hz)
  x, y, z, hx, hy, hz = x / size + SHIFT_X, y / size + SHIFT_Y, z / size + SHIFT_Z, hx / size, hy / size, hz / size
  for number = 1, #used do
    local level = used[number]
    if #level.all <= FEW or not level.cells then
      test(level.all)
    else
      local scale = level.scale
      visit(level, test, (x - hx) * scale, (y - hy) * scale, (z - hz) * scale, (x + hx) * scale, (y + hy) * scale, (z + hz) * scale)
    end
  end
end

local function clip(low, high, span, enter, leave)
  low, high = low * span, high * span
  if span < 0 then low, high = high, low end
  return low > enter and low or enter, high < leave and high or leave
end

-- Steps the leading corner of a cube of half size `r` from cell to cell, and visits the cells that each step uncovers.
local function walk(level, test, best, x, y, z, dx, dy, dz, r)
  local enter, leave, sx, sy, sz = 0.0, best, 1, 1, 1
  if dx < 0 then sx, dx = -1, -dx end
  if dy < 0 then sy, dy = -1, -dy end
  if dz < 0 then sz, dz = -1, -dz end
  -- The fraction that a cell takes. A slight speed stands for none, and keeps every product finite.
  local span_x, span_y, span_z = 1 / (dx + 1e-100), 1 / (dy + 1e-100), 1 / (dz + 1e-100)
  if dx + dy + dz > SHORT or x * x + y * y + z * z > MOST_INDEX * MOST_INDEX then
    enter, leave = clip(level.x0 - r - x, level.x1 + 1 + r - x, sx * span_x, enter, leave)
    enter, leave = clip(level.y0 - r - y, level.y1 + 1 + r - y, sy * span_y, enter, leave)
    enter, leave = clip(level.z0 - r - z, level.z1 + 1 + r - z, sz * span_z, enter, leave)
    if enter > leave then return best end
  end
  local budget, cost = 2 * #level.all, (2 * r + 1) * (2 * r + 1)
  if cost > budget then return test(level.all) end

  local lead_x, lead_y, lead_z = x + sx * (dx * enter + r), y + sy * (dy * enter + r), z + sz * (dz * enter + r)
  local cx, cy, cz = lead_x // 1 | 0, lead_y // 1 | 0, lead_z // 1 | 0
  local next_x = enter + (sx > 0 and cx + 1 - lead_x or lead_x - cx) * span_x
  local next_y = enter + (sy > 0 and cy + 1 - lead_y or lead_y - cy) * span_y
  local next_z = enter + (sz > 0 and cz + 1 - lead_z or lead_z - cz) * span_z
  if r == 0 then
    local cells, key = level.cells, cx * ALONG_X + cy * ALONG_Y + cz
    sx, sy = sx * ALONG_X, sy * ALONG_Y
    for _ = 0, budget do
      local list = cells[key]
      if list then
        best = test(list)
        if best < leave then leave = best end
      end
      if next_x <= next_z and next_x <= next_y then
        if next_x > leave then return best end
        next_x, key = next_x + span_x, key + sx
      elseif next_z <= next_y then
        if next_z > leave then return best end
        next_z, key = next_z + span_z, key + sz
      else
        if next_y > leave then return best end
        next_y, key = next_y + span_y, key + sy
      end
    end
    return test(level.all)
  end
  local at, axis = enter, 0
  for _ = 0, budget // cost do
    local x0, y0, z0, x1, y1, z1 = cx, cy, cz, cx, cy, cz
    if axis ~= 1 then if sx > 0 then x0 = x + dx * at - r else x1 = x - dx * at + r end end
    if axis ~= 2 then if sy > 0 then y0 = y + dy * at - r else y1 = y - dy * at + r end end
    if axis ~= 3 then if sz > 0 then z0 = z + dz * at - r else z1 = z - dz * at + r end end
    best = visit(level, test, x0, y0, z0, x1, y1, z1) or best
    if next_x <= next_y and next_x <= next_z then
      at, next_x, cx, axis = next_x, next_x + span_x, cx + sx, 1
    elseif next_y <= next_z then
      at, next_y, cy, axis = next_y, next_y + span_y, cy + sy, 2
    else
      at, next_z, cz, axis = next_z, next_z + span_z, cz + sz, 3
    end
    if at > leave or at > best then return best end
  end
  return test(level.all)
end

-- What a ray or a ball may meet, roughly in order. `test` gives the fraction past which nothing matters any more.
function grid.along(test, x, y, z, dx, dy, dz, radius)
  local best, per = 1.0, 1 / size
  x, y, z = x * per + SHIFT_X, y * per + SHIFT_Y, z * per + SHIFT_Z
  for number = 1, #used do
    local level = used[number]
    if #level.all <= FEW or not level.cells then
      best = test(level.all)
    else
      local scale = level.scale
      local rate = per * scale
      best = walk(level, test, best, x * scale, y * scale, z * scale, dx * rate, dy * rate, dz * rate, radius * rate)
    end
  end
end

return grid
