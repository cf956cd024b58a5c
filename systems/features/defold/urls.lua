-- Defold's URLs.
local args = require "arguments"
local context = require "context"
local data = require "data"
local game_object = require "game_object"
local guards = require "guards"
local host = require "host"
local objects = require "objects"
local types = require "types"
local urls = {}
local hash, text = data.hash, args.text

local Url = { __metatable = "url", __name = "url" }
urls.Url = Url
types.exporters[Url] = function(name, url)
  return text(name, url.path) .. (url.fragment and "#" .. text(name, url.fragment) or "")
end
function Url.__eq(a, b) return a.path == b.path and a.fragment == b.fragment end
function Url.__concat(a, b) return tostring(a) .. tostring(b) end
function Url.__tostring(url)
  return "url: [main:" .. text("url", url.path) .. (url.fragment and "#" .. text("url", url.fragment) or "") .. "]"
end

function urls.new(id, fragment)
  return setmetatable({ socket = hash("main"), path = hash("/" .. id), fragment = fragment and hash(fragment) }, Url)
end
function urls.of(object) return urls.new(object.id) end

-- An id is looked for among the object's siblings in its prefab, and then in the scene.
local function nearest_id(path)
  if string.sub(path, 1, 1) == "/" then return string.sub(path, 2) end
  local scope = context.script.object.id
  while scope do
    if objects.find(scope .. "/" .. path) then return scope .. "/" .. path end
    scope = string.match(scope, "^(.*)/")
  end
  return path
end

-- The id and the component name in any form of URL. Spawned ids hold a "#" and digits, which is not a component.
function urls.parse(name, value)
  if value == nil then return context.script.object.id end
  if types.records[value] then return types.records[value].id end
  if debug.getmetatable(value) == Url then
    return nearest_id(text(name, value.path)), value.fragment and text(name, value.fragment)
  end
  local path = string.gsub(text(name, value), "^main:", "")
  local before, fragment = string.match(path, "^(.*)#([^#/]*)$")
  if before and not game_object.find_id(path) and not string.find(fragment, "^%d+$") then path = before else fragment = nil end
  return (path == "" or path == ".") and context.script.object.id or nearest_id(path), fragment ~= "" and fragment or nil
end

function urls.resolve(name, value)
  if value == nil then return context.script.object end
  local id, fragment = urls.parse(name, value)
  return objects.find(id) or guards.call(host.require, id), fragment
end

return urls
