-- Lays the snow on the upper slope.

local ACROSS, ALONG, DEEP = 30, 25, 4
local SPACING, SLOPE = 1.1, 0.5

function init()
    for row = 1, ALONG do
        local z = -25 - row * SPACING
        for column = 1, ACROSS do
            for layer = 1, DEEP do
                local x = (column - (ACROSS + 1) / 2) * SPACING + (math.random() - 0.5) * 0.2
                local kind = math.random() < 0.35 and "block" or "ball"
                gameObject.spawn(kind, { x, -z * SLOPE + layer * SPACING, z })
            end
        end
    end
end

function update()
    if input.wasPressed("space") then
        game.restart()
    end
end
