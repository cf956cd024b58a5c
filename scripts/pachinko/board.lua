-- Sets out the pins and the pockets, and keeps the balls coming.
local COLORS = { "#ff7a6b", "#ffc857", "#7bdff2", "#b79cff", "#f5f7fa" }
local POCKETS = 7

local function drop()
    local ball = gameObject.spawn("ball", { math.random() * 3 - 1.5, 11.6 + math.random() * 0.4, 0 })
    ball.set("material", "color", COLORS[math.random(#COLORS)])
end

function init()
    for row = 0, 8 do
        local shift = row % 2 / 2
        for column = -5 + shift, 5 - shift do
            gameObject.spawn("pin", { column * 0.84, 10.4 - row * 0.72, 0 })
        end
    end
    game.state.caught = {}
    for number = 1, POCKETS do
        local x = (number - 4) * 1.2
        game.state.caught[number] = 0
        gameObject.spawn("pocket", { x, 0.25, 0 }, nil, { number = number })
        if number < POCKETS then
            gameObject.spawn("rail", { x + 0.6, 0.85, 0 })
        end
    end
    timer.delay(0.1, true, drop)
end

function update()
    if input.wasPressed("space") then
        for _ = 1, 12 do
            drop()
        end
    end
end
