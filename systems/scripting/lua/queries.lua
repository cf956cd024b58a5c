-- The fast paths of the queries in api/queries.py. Each gives whether it has the answer, and then the answer.
local casts = require "casts"
local game_object = require "game_object"
local guards = require "guards"
local host = require "host"
local objects = require "objects"
local overlaps = require "overlaps"
local poses = require "poses"
local proxies = require "proxies"
local queries = {}
local refresh, closest, world, by_entity, sqrt = proxies.refresh, casts.closest, poses.world, objects.by_entity, math.sqrt

local ALL_LAYERS, MOST_MASKS = 0xFFFF, 100
local masks, known_masks = {}, 0

local function mask_of(layers)
  if known_masks >= MOST_MASKS then masks, known_masks = {}, 0 end
  masks[layers], known_masks = guards.query(host.layer_mask, layers), known_masks + 1
  return masks[layers]
end

function queries.raycast(object, dx, dy, dz, length, ignore, ignore_sensors, ignore_self)
  local x, y, z = world(object)
  local size = sqrt(dx * (dx + 0.0) + dy * (dy + 0.0) + dz * (dz + 0.0))
  if size < 1e-12 or not refresh() then return false end
  length = length + 0.0
  dx, dy, dz = dx * length / size, dy * length / size, dz * length / size
  local entity, fraction = closest(x, y, z, dx, dy, dz, 0.0, ignore_self ~= false and object.entity, ALL_LAYERS, ALL_LAYERS,
    not ignore_sensors, true, ignore)
  if not entity then return entity == nil, {} end
  return true, game_object.hits(entity, fraction, fraction * length, x + dx * fraction, y + dy * fraction, z + dz * fraction)
end

function queries.cast(x, y, z, to_x, to_y, to_z, radius, layers, ignore)
  local mask = not layers and ALL_LAYERS or masks[layers] or mask_of(layers)
  if not refresh() then return false end
  x, y, z, radius = x + 0.0, y + 0.0, z + 0.0, radius + 0.0
  local dx, dy, dz = to_x - x, to_y - y, to_z - z
  local entity, fraction, _, nx, ny, nz = closest(x, y, z, dx, dy, dz, radius, false, ALL_LAYERS, mask, false, false, ignore)
  if not entity then return entity == nil end
  return true, game_object.cast_hit(entity, fraction * sqrt(dx * dx + dy * dy + dz * dz),
    x + dx * fraction - nx * radius, y + dy * fraction - ny * radius, z + dz * fraction - nz * radius, nx, ny, nz)
end

local function ids(list)
  if not list then return false end
  for index = 1, #list do list[index] = (by_entity[list[index]] or objects.get(list[index])).id end
  return true, list
end

function queries.sphere(object, radius)
  local x, y, z = world(object)
  return ids(refresh() and overlaps.ball(x, y, z, radius + 0.0))
end

function queries.box(object, hx, hy, hz)
  local x, y, z = world(object)
  return ids(refresh() and overlaps.box(x, y, z, hx + 0.0, hy + 0.0, hz + 0.0))
end

return queries
