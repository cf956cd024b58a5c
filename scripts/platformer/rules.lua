-- Coins, slimes, springs, checkpoints, lives and the goal.
local CONFETTI = { "#f0524f", "#ffc83d", "#3fe0f0", "#ff4f9a", "#ffffff" }
local score, coins, lives, ended = 0, 0, 5, false
local all_coins, checkpoint, goal_x
local started_at -- The clock waits for the title to go.

local function write(id, words)
    gameObject.getObject(id).set("text", "value", words)
end

local function seconds()
    return math.floor(game.getTime() - (started_at or game.getTime()))
end

local function award(points, sound)
    score = score + points
    write("score", string.format("Score %d\nCoins %d of %d\nLives %d", score, coins, all_coins, lives))
    if sound then audio.play("assets/sounds/" .. sound .. ".wav") end
end

local function finish(result)
    ended = true
    local best = math.max(score, game.load("best") or 0)
    game.save("best", best)
    write("banner", string.format("%s %d points\nBest %d. R plays again.", result, score, best))
    print(string.format("%s %d points, %d coins, %d lives", result, score, coins, lives))
end

local function lose_life()
    gameObject.resetPhysicsState(checkpoint)
    if ended then return end
    local figure = gameObject.getObject("figure")
    figure.set("material", "flash", 1)
    tween.to(figure, "material.flash", 0, 0.8, { whilePaused = true })
    game.shakeCamera(0.3, 0.4)
    lives = lives - 1
    award(0, "lose")
    if lives == 0 then
        finish("Game over!")
        game.setPaused(true)
    end
end

local function bounce(speed)
    gameObject.setCharacterVelocity(gameObject.getCharacterVelocity().x, speed, 0)
end

local function win(place)
    local time_bonus = math.max(0, 120 - seconds()) * 10
    award(lives * 200 + time_bonus, "win")
    finish("You win!")
    for number = 1, 40 do
        local piece = gameObject.spawn("confetti", place + vmath.vector3(number / 10 - 2, math.random(), -0.6))
        piece.set("material", "color", CONFETTI[number % #CONFETTI + 1])
        piece.setLinearVelocity(number / 4 - 5, math.random(6, 13), 0)
    end
end

function init()
    gameObject.registerForCollisions()
    all_coins, checkpoint = #gameObject.getObjectsByTag("coin"), gameObject.getPosition()
    goal_x = gameObject.getObject("star").getPosition().x
    award(0)
end

local function start()
    started_at = game.getTime()
    write("banner", "Reach the star!\nCoins, stomped slimes and speed all score.")
    timer.delay(4, false, function() write("banner", "") end)
end

function update()
    if input.wasPressed("restart") then game.restart() end
    if gameObject.getPosition().y < checkpoint.y - 12 then lose_life() end
    if game.state.started and not started_at then start() end
    if ended then return end
    write("clock", seconds() .. " s")
    gameObject.getObject("way").set("image", "fill", vmath.clamp(gameObject.getPosition().x / goal_x, 0, 1))
end

function onTriggerEnter(other)
    local thing = gameObject.getObject(other.id)
    if thing.hasTag("goal") then
        thing.destroy()
        win(other.position)
    elseif thing.hasTag("spring") then
        bounce(20)
        gameObject.spawn("dust", other.position)
        audio.play("assets/sounds/plunger.wav")
    elseif ended then
        return
    elseif thing.hasTag("coin") then
        thing.destroy()
        gameObject.spawn("glitter", other.position)
        coins = coins + 1
        award(100, "coin")
    elseif thing.hasTag("checkpoint") and other.position.x > checkpoint.x then
        checkpoint = other.position
        tween.to(thing.getChildren()[1], "material.color", "#f0524f", 0.3)
        gameObject.spawn("glitter", other.position + vmath.vector3(0.5, 1.2, -1))
        award(50, "bonus")
    elseif thing.hasTag("slime") and gameObject.getCharacterVelocity().y < 0 then
        thing.destroy()
        gameObject.spawn("goo", other.position)
        game.shakeCamera(0.1, 0.2)
        bounce(12)
        award(200, "bumper")
    elseif thing.hasTag("slime") then
        lose_life()
    end
end
