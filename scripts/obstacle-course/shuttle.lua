-- Goes back and forth by `travel`, and waits at each end.
local home

function init()
    home = gameObject.getPosition()
end

function update()
    local swing = 0.5 - 0.65 * math.cos(2 * math.pi * game.getTime() / properties.period)
    local along = math.max(0, math.min(1, swing))
    local x, y, z = table.unpack(properties.travel)
    gameObject.setPosition(home + vmath.vector3(x, y, z) * (along * along * (3 - 2 * along)))
end
