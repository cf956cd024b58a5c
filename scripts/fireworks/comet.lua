-- Flies off at `properties.velocity`, slows and sinks. Its particles are its trail.
local DRAG, GRAVITY = 1.3, vmath.vector3(0, -6, 0)
local velocity = vmath.vector3(table.unpack(properties.velocity))

function init()
    timer.delay(1.3 + 0.6 * math.random(), false, function() gameObject.set("particles", "emitting", false) end)
end

function update(dt)
    velocity = velocity + (GRAVITY - velocity * DRAG) * dt
    gameObject.setPosition(gameObject.getPosition() + velocity * dt)
end
