-- The score, the menus, the music, and the way from level to level.
-- Properties: the level's name and music, and the next scene. The ending has no next.
-- `game.state.run` carries the score between scenes. Until there is one, the title shows.
local run, music
local streak, last_gem = 0, -1

local function object(id) return gameObject.getObject(id) end
local function write(id, ...) object(id).set("text", "value", string.format(...)) end
local function clock(seconds) return string.format("%d:%02d", seconds // 60, seconds % 60) end
local function new_run() return { gems = 0, total = 0, falls = 0, seconds = 0 } end

local function fade(id, opacity, delay)
    tween.to(object(id), "widget.opacity", opacity, 0.4, { delay = delay, whilePaused = true })
end

local function announce(words)
    write("banner", words)
    object("banner").set("widget", "opacity", 1)
    fade("banner", 0, 1.8)
end

local function show_hud(shown)
    object("hud").setEnabled(shown)
    object("clock").setEnabled(shown)
    for _, sign in ipairs(gameObject.getObjectsByTag("sign")) do sign.setEnabled(shown) end
end

local function show_menu(id, shown)
    object(id).setEnabled(shown)
    game.setPaused(shown)
end

local function show_score()
    write("gems", "%d/%d", run.gems, run.total)
    write("falls", "%d", run.falls)
    write("clock", clock(run.seconds))
end

local function begin()
    run = game.state.run
    run.total = run.total + #gameObject.getObjectsByTag("gem")
    show_hud(true)
    show_score()
    announce(properties.name)
end

local function finish()
    local result = game.state.run or new_run()
    local best = math.min(result.seconds, game.load("best_seconds") or math.huge)
    if game.state.run then game.save("best_seconds", best) end
    write("results", "The Heart is yours.\n\nGems %d/%d    Falls %d\nTime %s    Best %s",
        result.gems, result.total, result.falls, clock(result.seconds), clock(best))
    print(string.format("Escaped with %d of %d gems and %d falls", result.gems, result.total, result.falls))
    audio.play("assets/sounds/win.wav")
    object("hero").send("rest")
    -- The wait keeps a last jump from pressing a button.
    timer.delay(1, false, function() object("ending").setEnabled(true) end)
end

function init()
    music = audio.play(properties.music, { loop = true, bus = "music", fade = 1 })
    fade("curtain", 0)
    show_hud(false)
    if not properties.next then
        finish()
    elseif game.state.run then
        begin()
    else
        object("title").setEnabled(true)
    end
end

function update(dt)
    if not run then return end
    if input.wasPressed("pause") or game.isPaused() and input.wasPressed("pad_b") then
        show_menu("pause", not game.isPaused())
    end
    run.seconds = run.seconds + dt
    if run.seconds % 1 < dt then write("clock", clock(run.seconds)) end
end

local on = { quit = game.quit }

function on.play()
    game.state.run = new_run()
    show_menu("title", false)
    begin()
end

function on.resume() show_menu("pause", false) end

function on.again()
    game.state.run = new_run()
    game.loadScene("assets/scenes/caverns.toml")
end

function on.fell()
    run.falls = run.falls + 1
    show_score()
end

-- Gems taken in quick succession ring higher and higher.
function on.gem()
    streak = game.getTime() - last_gem < 1.2 and math.min(streak + 1, 6) or 0
    run.gems, last_gem = run.gems + 1, game.getTime()
    show_score()
    audio.play("assets/sounds/coin.wav", { pitch = 2 ^ (streak / 6), volume = 0.7 })
end

function on.heart()
    announce("Climb!")
    audio.play("assets/sounds/boom.wav")
    audio.set(music, { pitch = 1.26, fade = 1 })
end

function on.door()
    audio.stop(music, { fade = 0.6 })
    audio.play("assets/sounds/bonus.wav")
    fade("curtain", 1, 0.3)
    timer.delay(0.8, false, function() game.loadScene(properties.next) end)
end

function onMessage(name) on[name]() end
