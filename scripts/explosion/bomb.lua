-- Builds a round tower about itself, and blows it apart.
local COLORS = { "#c4573a", "#d9764a", "#e39b5f" }
local ROWS, BRICKS_A_ROW, TOWER_RADIUS = 8, 14, 3.3

local function explode()
    local centre = gameObject.getPosition()
    for _, id in ipairs(gameObject.sphereQuery(properties.radius)) do
        local other = gameObject.getObject(id)
        local away = other.getPosition() - centre
        local strength = math.max(0, 1 - vmath.length(away) / properties.radius) * (0.8 + 0.4 * math.random())
        other.addImpulse((vmath.normalize(away) + vmath.vector3(0, 0.5, 0)) * properties.impulse * strength)
    end
    gameObject.setScale(properties.radius)
    gameObject.set("material", "color", "#ffb347")
    gameObject.set("material", "opacity", 0.6)
    tween.to(gameObject, "material.opacity", 0, 0.4)
end

function init()
    for row = 1, ROWS do
        for place = 1, BRICKS_A_ROW do
            local turn = vmath.quat_rotation_y((place + row / 2) / BRICKS_A_ROW * 2 * math.pi)
            local brick = gameObject.spawn("brick", vmath.rotate(turn, vmath.vector3(0, 0.6 * row - 0.3, TOWER_RADIUS)), turn)
            brick.set("material", "color", COLORS[math.random(#COLORS)])
        end
    end
    tween.to(gameObject, "material.color", "#ff3b1f", 1.5, { easing = "in_quad", onComplete = explode })
    timer.delay(12, false, game.restart)
end

function update(dt)
    if input.wasPressed("space") then explode() end
    if input.wasPressed("r") then game.restart() end
end
