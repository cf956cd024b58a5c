-- Sends in the waves, keeps the score and the HUD, and ends the game.
local fight = require("fight")

-- Each letter is an enemy, in the order in which they come, and a space is a pause.
local KINDS = { g = "goblin", s = "sapper", O = "ogre" }
local WAVES = {
    { "ggg  gg", "Strike three times for a spin. Roll out of a red ring." },
    { "gggg s  ggg s", "Strike a sapper, and his bomb is yours." },
    { "ggO  ggg  s gg", "Jump over the ogre's quake. Strike in the air to slam." },
    { "gggggg ss   gggg sss  ggg", "They must take the stairs or the ramp. You can jump." },
    { "OggggO  ss  gggg  sOs  gggg", "The last of them!" },
}
local CROWD = 12 -- The most that fight at once.

local wave, waiting, score, streak, health = 0, 0, 0, 0, 1
local begun, over

local function write(id, words)
    gameObject.getObject(id).set("text", "value", words)
end

local function announce(heading, hint)
    local banner = gameObject.getObject("banner")
    write("banner-heading", heading)
    write("banner-hint", hint)
    banner.set("widget", "opacity", 1)
    banner.setScale(0.5)
    tween.to(banner, "scale", vmath.vector3(1), 0.35, { easing = "out_back" })
    tween.to(banner, "widget.opacity", 0, 0.5, { delay = 3.5 })
end

local function multiplier()
    return math.min(1 + streak // 3, 5)
end

local function finish(won)
    over = true
    game.state.outcome = won and "won" or "lost"
    local best = game.load("best") or 0
    game.save("best", math.max(score, best))
    write("ending-heading", won and "Victory!" or "You fell")
    local record = score > best and "A new best!" or "Best " .. best
    write("ending-score", string.format("%s\nScore %d\n%s", won and "The keep stands." or "In wave " .. wave, score, record))
    audio.play(won and "assets/sounds/win.wav" or "assets/sounds/lose.wav")
    tween.cancel(gameObject.getObject("banner"))
    gameObject.getObject("banner").set("widget", "opacity", 0)
    for _, enemy in ipairs(fight.enemies()) do enemy.send("cheer") end
    local hero = gameObject.getObject("hero")
    if won then
        hero.send("won")
        gameObject.spawn("confetti", hero.getPosition() + vmath.vector3(0, 4, 0))
        tween.to(gameObject.getObject("camera"), "camera.distance", 5.5, 2, { easing = "in_out_sine" })
    end
    -- The wait keeps a last, frantic press off the buttons.
    timer.delay(1.6, false, function() gameObject.getObject("ending").setEnabled(true) end)
end

local function send_in(letters)
    local gates = gameObject.getObjectsByTag("gate")
    local turn = math.random(#gates)
    waiting = #letters:gsub(" ", "")
    for letter in letters:gmatch(".") do
        while #fight.enemies() >= CROWD do timer.wait(0.5) end
        if over then return end
        if KINDS[letter] then
            turn = turn % #gates + 1
            local at = gates[turn].getPosition() - gates[turn].getForward() * 1.1 + vmath.vector3(0, 1.25, 0)
            gameObject.spawn("smoke", at)
            local inwards = gates[turn].getRotation() * vmath.quat_rotation_y(math.pi)
            gameObject.spawn(KINDS[letter], at, inwards, { haste = 0.9 + 0.1 * wave })
            waiting = waiting - 1
        end
        timer.wait(KINDS[letter] and 0.35 or 1.2)
    end
end

local function battle()
    for number, plan in ipairs(WAVES) do
        wave, game.state.wave = number, number
        announce("Wave " .. wave, plan[2])
        audio.play("assets/skirmish/horn.wav", { volume = 0.35 })
        send_in(plan[1])
        while #fight.enemies() > 0 do timer.wait(0.1) end
        if over then return end
        if wave == #WAVES then return finish(true) end
        announce("Wave cleared", "")
        audio.play("assets/sounds/bonus.wav")
        gameObject.getObject("hero").send("heal", 15)
        timer.wait(2.5)
    end
end

function init()
    game.state.outcome, game.state.wave = nil, 0
end

function update()
    if game.state.started and not begun then
        begun = true
        gameObject.getObject("portrait").setEnabled(false)
        timer.run(battle)
    end
    write("wave", string.format("Wave %d of %d      %d left", wave, #WAVES, waiting + #fight.enemies()))
end

local function count_kill(points, at)
    points = points * multiplier()
    score, streak = score + points, streak + 1
    write("score", score)
    local label = gameObject.spawn("points", at + vmath.vector3(0, 1.8, 0))
    label.set("text", "value", "+" .. points)
    tween.to(label, "position.y", at.y + 3, 0.8, { easing = "out_quad", onComplete = function() label.destroy() end })
    -- The worse he is hurt, the likelier a heart.
    if math.random() < 0.35 * (1 - health) then gameObject.spawn("heart", at + vmath.vector3(0, 0.7, 0)) end
end

local function show_health(share)
    if share < health then
        streak = 0
        gameObject.getObject("pain").set("widget", "opacity", 0.2)
        tween.to(gameObject.getObject("pain"), "widget.opacity", 0, 0.35)
    end
    health = share
    gameObject.getObject("health-left").set("image", "fill", share)
    tween.to(gameObject.getObject("health-lost"), "image.fill", share, 0.4, { delay = 0.3 })
    if share == 0 then finish(false) end
end

function onMessage(name, data)
    if over then return end
    if name == "slain" then count_kill(data.points, data.at) else show_health(data) end
    write("streak", multiplier() > 1 and "Unhurt: x" .. multiplier() or "")
end
