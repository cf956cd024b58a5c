-- Fires rockets from the barges, at random places and at the pointer.
local V = vmath.vector3

local function fire(target)
    local barge = math.max(-1, math.min(1, math.floor(target.x / 32 + 0.5)))
    gameObject.spawn("rocket", V(32 * barge, 0.5, 0), nil, { target = { target.x, target.y, target.z } })
end

local function salvo(count)
    for index = 1, count do
        local across = count > 1 and (index - 0.5) / count or math.random()
        fire(V(84 * across - 42, 26 + 20 * math.random(), -12 * math.random()))
        timer.wait(0.15)
    end
end

function init()
    timer.run(function()
        while true do
            salvo(4)
            for _ = 1, 8 do
                timer.wait(0.3 + 0.6 * math.random())
                salvo(math.random(2))
            end
            timer.wait(1.2)
        end
    end)
end

function update(dt)
    if input.wasPressed("space") then timer.run(salvo, 6) end
    if input.wasPressed("mouse_left") then
        local origin, direction = input.getMouseRay()
        local target = origin + direction * vmath.length(gameObject.getPosition() - origin)
        fire(V(target.x, math.max(target.y, 10), target.z))
    end
end
