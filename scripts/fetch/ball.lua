local coin, score = gameObject.getObjectByName("coin"), gameObject.getObjectByName("score")

-- Two to four metres from the ball, and between the walls.
local function placeCoin()
    local x = gameObject.getPosition().x
    local offset = (2 + 2 * math.random()) * (math.random() < 0.5 and -1 or 1)
    coin.setPosition(math.abs(x + offset) < 5.5 and x + offset or x - offset, 0.5, 0)
end

function init()
    game.state.coins = 0
    placeCoin()
end

function update(dt)
    gameObject.addForce(30 * input.getAxis("left", "right"), 0, 0)
    if math.abs(coin.getPosition().x - gameObject.getPosition().x) < 0.8 then
        game.state.coins = game.state.coins + 1
        score.set("text", "value", "Coins: " .. game.state.coins)
        placeCoin()
    end
end
