-- Coins, slimes, springs, checkpoints, lives and the goal.
local CONFETTI = { "#f0524f", "#ffc83d", "#3fe0f0", "#ff4f9a", "#ffffff" }
local score, coins, lives, ended = 0, 0, 5, false
local all_coins, checkpoint

local function write(id, words)
    gameObject.getObject(id).set("text", "value", words)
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
    local time_bonus = math.max(0, 120 - math.floor(game.getTime())) * 10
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
    award(0)
    write("banner", "Reach the star!\nCoins, stomped slimes and speed all score.")
    timer.delay(4, false, function() write("banner", "") end)
end

function update()
    if input.wasPressed("restart") then game.restart() end
    if gameObject.getPosition().y < checkpoint.y - 12 then lose_life() end
    if not ended then write("clock", math.floor(game.getTime()) .. " s") end
end

function onTriggerEnter(other)
    local thing = gameObject.getObject(other.id)
    if thing.hasTag("goal") then
        thing.destroy()
        win(other.position)
    elseif thing.hasTag("spring") then
        bounce(20)
        audio.play("assets/sounds/plunger.wav")
    elseif ended then
        return
    elseif thing.hasTag("coin") then
        thing.destroy()
        coins = coins + 1
        award(100, "coin")
    elseif thing.hasTag("checkpoint") and other.position.x > checkpoint.x then
        checkpoint = other.position
        tween.to(thing.getChildren()[1], "material.color", "#f0524f", 0.3)
        award(50, "bonus")
    elseif thing.hasTag("slime") and gameObject.getCharacterVelocity().y < 0 then
        thing.destroy()
        bounce(12)
        award(200, "bumper")
    elseif thing.hasTag("slime") then
        lose_life()
    end
end
