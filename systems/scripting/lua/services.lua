-- input, game, audio and draw.
local args = require "arguments"
local context = require "context"
local data = require "data"
local entry = require "entry"
local game_object = require "game_object"
local G = require "globals"
local guards = require "guards"
local host = require "host"
local objects = require "objects"
local ordering = require "ordering"
local runaways = require "runaways"
local types = require "types"
local call, text, vector, vector3 = guards.call, args.text, args.vector, types.vector3

local PICK_RANGE = 1e5
local input = {}
G.input = input

-- Input holds still within a step, so a thousand scripts that ask the same question ask Python once.
local answered_at, answers = nil, nil
local function key_state(function_name, name)
  if answered_at ~= context.step then answered_at, answers = context.step, {} end
  name = text(function_name, name)
  answers[name] = answers[name] or { call(host.key_state, name) }
  return answers[name]
end

function input.isDown(name) return key_state("input.isDown", name)[1] end
function input.wasPressed(name) return key_state("input.wasPressed", name)[2] end
function input.wasReleased(name) return key_state("input.wasReleased", name)[3] end

function input.getAxis(negative, positive)
  return key_state("input.getAxis", positive)[4] - key_state("input.getAxis", negative)[4]
end

local function pointer(first)
  local x, y = select(first, call(host.pointer))
  return vector3(x, y, 0)
end
function input.getMousePosition() return pointer(1) end
function input.getMouseDelta() return pointer(3) end
function input.getScreenSize() return pointer(5) end
function input.getScroll() return (select(7, call(host.pointer))) end
function input.captureMouse(wanted) call(host.capture_mouse, args.flag("input.captureMouse", wanted, true)) end

function input.getMouseRay()
  local x, y, z, dx, dy, dz = call(host.mouse_ray)
  return vector3(x, y, z), vector3(dx, dy, dz)
end

-- The solid thing under the pointer.
function input.pick()
  local origin, direction = input.getMouseRay()
  runaways.count_cast()
  local travel = direction * PICK_RANGE
  local entity, fraction, _, nx, ny, nz = call(host.closest_ray, origin.x, origin.y, origin.z, travel.x, travel.y, travel.z,
    0xFFFF, 0xFFFF, false, false)
  return entity and { object = game_object.proxy(objects.get(entity)), point = origin + travel * fraction, normal = vector3(nx, ny, nz) }
end

local game = setmetatable({}, {
  __metatable = false,
  __index = function(_, name) return name == "state" and context.game_state or nil end,
  __newindex = function(own, name, value)
    if name == "state" then context.game_state = args.table("game.state", value) else rawset(own, name, value) end
  end,
})
G.game = game

function game.getTime() return context.time end
function game.getStep() return context.step end
function game.loadScene(path) call(host.load_scene, text("game.loadScene", path), context.script.program.file) end
function game.restart() call(host.restart) end
function game.quit() call(host.quit) end
function game.setPaused(paused) call(host.set_paused, args.flag("game.setPaused", paused)) end
function game.isPaused() return (call(host.is_paused)) end
function game.save(key, value) call(host.save, text("game.save", key), data.export("game.save", value)) end
function game.load(key) return (call(host.load, text("game.load", key))) end

function entry.set_state(state) context.game_state = state end

-- An entry that cannot be copied is left out, with a warning, and the others are kept.
function entry.get_state(warn)
  local state = {}
  for _, key in ipairs(ordering.keys(context.game_state)) do
    local function lost(what)
      if warn then host.warn(string.format("game.state[%s] did not outlive the scene whole: %s", args.show(key), what)) end
    end
    local ok, copy = pcall(data.export, "game.state", { [key] = rawget(context.game_state, key) }, function(kind)
      lost("it holds a " .. kind .. ". Keep only plain data there.")
    end)
    if ok then state[key] = copy[key] else lost(tostring(copy)) end
  end
  return state
end

G.audio = {}

function G.audio.play(path, options)
  options = args.options("audio.play", options, "volume pitch loop")
  return (call(host.play_sound, text("audio.play", path), context.script.program.file,
    args.number("audio.play's volume", options.volume or 1, 0, 100), args.number("audio.play's pitch", options.pitch or 1, 0.01, 100),
    args.flag("audio.play's loop", options.loop, false)))
end

function G.audio.stop(handle) call(host.stop_sound, handle ~= nil and args.whole("audio.stop", handle, 0, math.maxinteger) or nil) end

local function color(name, value)
  if value == nil then return 1, 1, 1 end
  if type(value) == "table" and value.r == nil then
    local r, g, b = vector(name, value)
    if math.min(r, g, b) >= 0 and math.max(r, g, b) <= 1 then return r, g, b end
  end
  return call(host.read_color, data.export(name, value))
end

G.draw = {}

function G.draw.line(from, to, tint)
  local x, y, z = vector("draw.line's start", from)
  local ex, ey, ez = vector("draw.line's end", to)
  call(host.draw_line, x, y, z, ex, ey, ez, color("draw.line's colour", tint))
end

function G.draw.sphere(centre, radius, tint)
  local x, y, z = vector("draw.sphere's centre", centre)
  call(host.draw_sphere, x, y, z, args.number("draw.sphere's radius", radius or 0.1, 0), color("draw.sphere's colour", tint))
end

-- Two numbers are pixels; three are a place in the world.
function G.draw.text(words, place, tint, size)
  words = text("draw.text", type(words) == "number" and tostring(words) or words)
  local on_screen = args.table("draw.text's position", place).z == nil and place[3] == nil
  local x, y, z = vector("draw.text's position", on_screen and { place.x or place[1], place.y or place[2], 0 } or place)
  call(host.draw_text, words, x, y, not on_screen and z or nil, args.number("draw.text's size", size or 18, 1, 500),
    color("draw.text's colour", tint))
end
