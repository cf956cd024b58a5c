-- Rolls barrels across, then drops the boulder, then starts over.
local dropped = false

local function roll()
    gameObject.spawn("barrel", { -9, 4.5, math.random() * 0.6 - 0.3 })
end

local function drop()
    if not dropped then
        dropped = true
        gameObject.spawn("boulder", { 0.4, 8, 0 })
        timer.delay(6, false, function()
            game.restart()
        end)
    end
end

function init()
    roll()
    timer.delay(1.5, true, roll)
    timer.delay(7.5, false, drop)
end

function update()
    if input.wasPressed("space") then
        drop()
    end
end
