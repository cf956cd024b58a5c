-- Rays, balls and points against one shape in its own frame, by the rules of physics/queries/narrow_phase.py.
-- A shape is a core, which is a box or a cylinder of half size hx, hy, hz, swollen by `radius`.
local narrow_phase = {}
local sqrt = math.sqrt

-- As in proxies.py. Of the last two, Lua knows only a box, whose centre is at cx, cy, cz: Python tests a part that is
-- a hull or a mesh, and takes over a query that comes to a whole solid.
local BALL, BOX, CAPSULE, CYLINDER, PART, WHOLE = 0, 1, 2, 3, 4, 5
narrow_phase.BALL, narrow_phase.BOX, narrow_phase.CAPSULE, narrow_phase.PART, narrow_phase.WHOLE = BALL, BOX, CAPSULE, PART, WHOLE
local SWEEP_TOLERANCE = 1e-6

-- From the core to a point, and the outward normal. Inside, the distance is 0 and the normal is the nearest face's.
local function distance(shape, x, y, z)
  local sx, sy, sz, flat = x < 0 and -1.0 or 1.0, y < 0 and -1.0 or 1.0, z < 0 and -1.0 or 1.0, 1.0
  local a, b, c = x * sx - shape.hx, y * sy - shape.hy, z * sz - shape.hz
  local cylinder = shape.kind == CYLINDER
  if cylinder then
    flat = sqrt(x * x + z * z) + 1e-300
    a, c, sx = flat - shape.hx, -math.huge, x / flat
  end
  local size = 0.0
  if a > 0 or b > 0 or c > 0 then
    a, b, c = a > 0 and a or 0.0, b > 0 and b or 0.0, c > 0 and c or 0.0
    size = sqrt(a * a + b * b + c * c) + 1e-300
    a, b, c = a / size, b / size, c / size
  elseif a > b and a > c then
    a, b, c = 1.0, 0.0, 0.0
  else
    a, b, c = 0.0, b > c and 1.0 or 0.0, b > c and 0.0 or 1.0
  end
  return size, a * sx + 0.0, b * sy + 0.0, (cylinder and a * z / flat or c * sz) + 0.0
end
narrow_phase.distance = distance

-- The fraction at which a ray comes within `reach` of the origin, and the normal. It is 0 if the ray starts there.
function narrow_phase.cast_at_ball(x, y, z, dx, dy, dz, reach, swept)
  local start = swept and reach + SWEEP_TOLERANCE or reach
  if x * x + y * y + z * z <= start * start then return 0.0 end
  local closing, speed = -(x * dx + y * dy + z * dz), dx * dx + dy * dy + dz * dz
  if closing <= 0 or speed == 0 then return nil end
  -- Measured from the nearest approach, which keeps its precision when the origin is far away.
  local middle = closing / speed
  x, y, z = x + dx * middle, y + dy * middle, z + dz * middle
  local room = reach * reach - x * x - y * y - z * z
  if room < 0 then return nil end
  local back = sqrt(room / speed)
  if middle <= back then return 0.0 end
  return middle - back, (x - dx * back) / reach, (y - dy * back) / reach, (z - dz * back) / reach
end

-- Where a ray enters a box about the origin, no later than `leave`, and through which axis. That is 0 from inside.
local function enter_box(x, y, z, dx, dy, dz, hx, hy, hz, leave)
  local enter, axis = 0.0, 0
  if dy < 0 then y, dy = -y, -dy end
  if y < -hy then enter, axis = (-hy - y) / (dy + 0.0), 2 end
  if y > hy or enter > leave then return nil end
  if dx < 0 then x, dx = -x, -dx end
  if dz < 0 then z, dz = -z, -dz end
  if x > hx or z > hz then return nil end
  if x < -hx and (-hx - x) / (dx + 0.0) >= enter then enter, axis = (-hx - x) / (dx + 0.0), 1 end
  if z < -hz and (-hz - z) / (dz + 0.0) > enter then enter, axis = (-hz - z) / (dz + 0.0), 3 end
  if enter > leave or dx > 0 and (hx - x) / dx < enter or dy > 0 and (hy - y) / dy < enter or dz > 0 and (hz - z) / dz < enter then
    return nil
  end
  return enter, axis
end

-- The same as `cast_at_ball`, for any shape and no later than `leave`. For what Lua cannot test, where its box is met.
function narrow_phase.cast(shape, x, y, z, dx, dy, dz, radius, leave)
  local kind, reach = shape.kind, radius + shape.radius
  if kind == BOX and radius == 0 then
    local enter, axis = enter_box(x, y, z, dx, dy, dz, shape.hx, shape.hy, shape.hz, leave)
    if axis == 1 then return enter, dx > 0 and -1.0 or 1.0, 0.0, 0.0 end
    if axis == 2 then return enter, 0.0, dy > 0 and -1.0 or 1.0, 0.0 end
    return enter, 0.0, 0.0, dz > 0 and -1.0 or 1.0
  end
  local pad = reach + 2 * SWEEP_TOLERANCE
  local enter = enter_box(x - shape.cx, y - shape.cy, z - shape.cz, dx, dy, dz, shape.hx + pad, shape.hy + pad, shape.hz + pad, leave)
  if not enter or kind >= PART then return enter end
  -- Conservative advancement, from a start that is near enough to keep its precision.
  x, y, z = x + dx * enter, y + dy * enter, z + dz * enter
  local gone, touching, exact = 0.0, radius > 0 and SWEEP_TOLERANCE or 0.0, 1e-13 * (shape.reach + radius)
  for round = 1, 64 do
    local gap, nx, ny, nz = distance(shape, x + dx * gone, y + dy * gone, z + dz * gone)
    gap = gap - reach
    if enter + gone == 0 then
      if gap <= touching then return 0.0 end
    elseif gap <= exact then
      return enter + gone, nx, ny, nz
    end
    local closing = -(nx * dx + ny * dy + nz * dz)
    if closing <= 0 or enter + gone + gap / closing > leave or round == 64 then
      return gap <= touching and enter + gone or nil, nx, ny, nz
    end
    gone = gone + gap / closing
  end
end

return narrow_phase
