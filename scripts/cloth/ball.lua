-- Drops the ball on the sheet every few seconds.
local function drop()
    gameObject.resetPhysicsState(2 + math.random(), 6, math.random() - 0.5)
end

function init()
    timer.delay(6, true, drop)
end

function update(dt)
    if input.wasPressed("space") then drop() end
end
