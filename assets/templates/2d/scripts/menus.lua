-- game.state outlasts a restart and a change of scene, so the title shows only once.
local function show_menus()
  gameObject.getObject("title").setEnabled(not game.state.started and not game.isPaused())
  gameObject.getObject("pause").setEnabled(game.isPaused())
end

local function start()
  game.state.started = true
  show_menus()
end

local function pause(paused)
  game.setPaused(paused)
  show_menus()
end

function init()
  local volume = game.load("volume") or 1
  gameObject.getObject("volume").set("slider", "value", volume)
  audio.setVolume("master", volume)
  show_menus()
end

function update(dt)
  if input.wasPressed("pause") then pause(not game.isPaused()) end
  if game.state.started or game.isPaused() then return end
  for _, action in ipairs(properties.start_on) do
    if input.wasPressed(action) then start() end
  end
end

function onMessage(name, value)
  if name == "play" then
    start()
  elseif name == "resume" then
    pause(false)
  elseif name == "volume" then
    audio.setVolume("master", value)
    game.save("volume", value)
  end
end
