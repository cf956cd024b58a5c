-- Throws itself at a crate, again and again.
local SECONDS_IN_THE_AIR = 0.65
local home

local function throw()
    local crates = gameObject.getObjectsByTag("crate")
    local target = crates[math.random(#crates)].getPosition()
    target.y = math.max(target.y, 0.5)
    gameObject.resetPhysicsState(home)
    local velocity = (target - home) / SECONDS_IN_THE_AIR - physics.get_gravity() * SECONDS_IN_THE_AIR / 2
    gameObject.addImpulse(velocity * gameObject.getMass())
end

function init()
    home = gameObject.getPosition()
    gameObject.setVar("home", home)
    timer.delay(properties.delay, false, function()
        throw()
        timer.delay(4, true, throw)
    end)
end

function update(dt)
    if input.wasPressed("space") then throw() end
end
