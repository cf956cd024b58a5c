-- The rules: serves the balls, keeps the score and ends the game.
local BALLS, ON_PLUNGER, ABOVE_LANES = 3, { 5, 1.8, 0 }, { 0.5, 16.2, 0 }
local MIDDLE = { 0, 7, 0.4 }
local score, multiplier, ball_number = 0, 1, 0
local best = game.load("best") or 0
local targets, standing, banner_timer
local saved_below -- A ball that is lost before the score reaches this comes back, once.

local function write(id, words)
    gameObject.getObject(id).set("text", "value", words)
end

local function announce(words, sound, seconds)
    write("banner", words)
    local banner = gameObject.getObject("banner")
    banner.setScale(0.5)
    tween.to(banner, "scale", 1, 0.3, { easing = "out_back" })
    if sound == "lose" then game.shakeCamera(0.2, 0.4) else gameObject.spawn("fanfare", MIDDLE) end
    audio.play("assets/sounds/" .. sound .. ".wav")
    timer.cancel(banner_timer)
    banner_timer = seconds and timer.delay(seconds, false, function() write("banner", "") end)
end

local function add_points(points)
    score = score + points * multiplier
    write("score", score)
    write("status", string.format("Ball %d of %d\nPoints x%d\nBest %d", ball_number, BALLS, multiplier, best))
end

local function serve()
    ball_number, multiplier, saved_below = ball_number + 1, 1, score + 500
    gameObject.spawn("ball", ON_PLUNGER)
    add_points(0)
end

local function raise_targets()
    for _, target in ipairs(targets) do target.setEnabled(true) end
    standing = #targets
end

local function lose_ball()
    if score < saved_below then
        saved_below = 0
        gameObject.spawn("ball", ON_PLUNGER)
        announce("Ball saved", "bonus", 1.2)
    elseif ball_number < BALLS then
        serve()
        announce("Ball " .. ball_number, "lose", 1.2)
    else
        announce(score > best and "A new best!\nR plays again" or "Game over\nR plays again", "win")
        game.save("best", math.max(score, best))
        print("Game over: " .. score .. " points")
    end
end

function init()
    targets = gameObject.getObjectsByTag("target")
    raise_targets()
    serve()
end

function update()
    if input.wasPressed("restart") then game.restart() end
    local balls = gameObject.getObjectsByTag("ball")
    for _, ball in ipairs(balls) do
        local fast = vmath.length(ball.getLinearVelocity()) > 8
        if fast ~= ball.get("particles", "emitting") then ball.set("particles", "emitting", fast) end
        if ball.getPosition().y < -0.8 then
            ball.destroy()
            if #balls == 1 then lose_ball() end
            break
        end
    end
end

function onMessage(name, points)
    if name == "points" then
        add_points(points)
    elseif name == "lanes_lit" then
        multiplier = multiplier + 1
        add_points(500)
        announce("Points x" .. multiplier, "bonus", 1.2)
    elseif name == "target_down" then
        standing = standing - 1
        add_points(250)
        if standing == 0 then
            gameObject.spawn("ball", ABOVE_LANES).setLinearVelocity(math.random() * 4 - 2, 0, 0)
            announce("Multiball!", "bonus", 1.2)
            timer.delay(4, false, raise_targets)
        end
    end
end
