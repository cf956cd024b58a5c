-- Drops a crate on each soft body in turn.
local turn = 0

local function drop()
    local jellies = gameObject.getObjectsByTag("jelly")
    local below = jellies[turn % #jellies + 1].getPosition()
    turn = turn + 1
    local crate = gameObject.spawn("crate", vmath.vector3(below.x, 5, below.z), vmath.quat_rotation_y(math.random()))
    timer.delay(6, false, function() crate.destroy() end)
end

function init()
    timer.delay(1.5, true, drop)
    timer.delay(30, false, game.restart)
end

function update(dt)
    if input.wasPressed("space") then
        for _, jelly in ipairs(gameObject.getObjectsByTag("jelly")) do
            jelly.addImpulse(0, 6 * jelly.getMass(), 0)
        end
    end
    if input.wasPressed("r") then game.restart() end
end
