-- Drops a parcel of some colour on the ramp, every so often.
local KINDS = { "red", "green", "blue" }

local function drop()
    local kind = KINDS[math.random(#KINDS)]
    local askew = gameObject.getRotation() * vmath.quat_rotation_y(math.random() * 0.4 - 0.2)
    local parcel = gameObject.spawn("parcel", gameObject.getPosition(), askew)
    parcel.setLinearVelocity(gameObject.getRight() * 2)
    parcel.set("material", "color", game.state.colors[kind])
    parcel.setVar("kind", kind)
end

function init()
    game.state.colors = { red = "#e5533d", green = "#4cae68", blue = "#3f87e0" }
    game.state.sorted, game.state.astray = 0, 0
    drop()
    timer.delay(1.3, true, drop)
end
