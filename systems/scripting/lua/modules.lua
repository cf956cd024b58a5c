-- Compiles scripts' files, and gives scripts `require`.
local args = require "arguments"
local context = require "context"
local entry = require "entry"
local errors = require "errors"
local G = require "globals"
local guards = require "guards"
local host = require "host"
local instances = require "instances"
local reload = require "reload"
local traversal = require "traversal"
local modules = {}

modules.loaded = {}
local compiled = 0

-- A file is compiled once. The prefix gives each run of it other globals, and keeps the line numbers.
local function compile(source, file)
  local code = string.gsub(source, "^#[^\n]*", "")
  return guards.load("local select = select; local _ENV = ...; return (function(...) " .. code .. "\nend)(select(2, ...))",
    "@" .. file, { select = select })
end

function entry.compile(source, file)
  -- The bare text first, so that a stray `end` cannot pair up with the prefix.
  local chunk, problem = load((string.gsub(source, "^#[^\n]*", "")), "=", "t", {})
  if chunk then chunk, problem = compile(source, file) end
  compiled = compiled + 1
  local program = { chunk = chunk, number = compiled, file = file, always_self = string.sub(file, -7) == ".script", allocated = 0 }
  instances.programs[program] = true
  return program, problem
end

-- Modules have globals of their own, and see the gameObject of whichever script calls them.
local Module = { __metatable = false }
function Module.__index(_, name)
  if name == "gameObject" or name == "properties" then return context.script.env[name] end
  if G[name] == nil and type(name) == "string" and context.script.env and rawget(context.script.env, name) ~= nil then
    errors.warn(host.explain_global(name, context.script.program.file))
  end
  return G[name]
end

-- The file of the running script, or else of a module, that has a global of this name.
function entry.owner_of_global(name)
  if context.script and context.script.env and rawget(context.script.env, name) ~= nil then return context.script.program.file end
  for path in traversal.pairs(modules.loaded) do
    if rawget(reload.module_globals(path), name) ~= nil then return path end
  end
  return nil
end

local loading = {}

local function run_module(path, source, name, env)
  local program, problem = entry.compile(source, path)
  if problem then errors.fail("%s%s", path, problem) end
  local value = program.chunk(env, name)
  reload.module_loaded(path, env, value)
  return value == nil or value
end

function G.require(name)
  local script = context.script
  local path = guards.call(host.module_path, script.program.file, script.object.id, args.text("require", name))
  if modules.loaded[path] == nil then
    for index, open in ipairs(loading) do
      if open == path then
        errors.fail("require: modules need each other: %s -> %s. Move what they share into a third.",
          table.concat(loading, " -> ", index), path)
      end
    end
    local depth = #loading + 1
    loading[depth] = path
    local _ <close> = setmetatable({}, { __close = function() loading[depth] = nil end })
    local env = setmetatable({}, Module)
    env._G = env
    modules.loaded[path] = run_module(path, guards.call(host.read_source, path), name, env)
  end
  return modules.loaded[path]
end

function entry.reload_module(path, source)
  modules.loaded[path] = reload.module(path, modules.loaded[path], function(env) return run_module(path, source, path, env) end)
end

return modules
