-- Shows the title until the player starts, opens and closes the pause menu, and plays the music.
-- `game.state.started` says whether the title has gone. It outlasts a restart and a change of scene.
--
-- Properties, each optional:
--   title, tagline, keys   The title screen's words.
--   actions                The game's actions. Each starts the game, and also does what it always does.
--   music                  A file to loop.
--   first_scene            Where "Start again" leads. With none, the scene restarts.
local was_paused -- A game may pause itself, as when it is over. Closing the menu leaves it so.

local function show_title(shown)
    game.state.started = not shown
    gameObject.getObject("title").setEnabled(shown)
    for _, part in ipairs(gameObject.getObjectsByTag("hud")) do
        part.set("widget", "opacity", shown and 0 or 1)
    end
end

local function show_pause_menu(shown)
    if shown then was_paused = game.isPaused() end
    game.setPaused(shown or was_paused)
    gameObject.getObject("pause").setEnabled(shown)
    gameObject.getObject("title").setEnabled(not shown and not game.state.started)
end

local function wants_to_start()
    for _, action in ipairs(properties.actions or {}) do
        if input.wasPressed(action) then return true end
    end
    return input.wasPressed("play")
end

function init()
    for id, words in pairs({ name = properties.title, tagline = properties.tagline, keys = properties.keys }) do
        gameObject.getObject("title-" .. id).set("text", "value", words)
    end
    show_title(not game.state.started)
    if properties.music then audio.play(properties.music, { loop = true, bus = "music", fade = 0.5 }) end
end

function update()
    local open = gameObject.getObject("pause").isEnabled()
    if input.wasPressed("pause") or open and input.wasPressed("pad_b") then
        show_pause_menu(not open)
    elseif not open and not game.state.started and wants_to_start() then
        show_title(false)
    end
end

function onMessage(name)
    if name == "play" then
        show_title(false)
    elseif name == "resume" then
        show_pause_menu(false)
    elseif name == "restart" and properties.first_scene then
        game.loadScene(properties.first_scene)
    elseif name == "restart" then
        game.restart()
    end
end
