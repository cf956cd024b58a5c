-- Builds a pyramid of crates.
function init()
    local base = gameObject.getPosition()
    for row = 1, properties.rows do
        local count = properties.rows - row + 1
        for place = 1, count do
            gameObject.spawn("crate", base + vmath.vector3(0, row - 0.5, (place - (count + 1) / 2) * 1.08))
        end
    end
end
