-- The lava that chases the hero up the last shaft.
local SPEED, HEAD_START, TOP = 1.4, 5, 33
local rising = false

function onMessage(name, data)
    if name == "rise" then
        rising = true
        game.shakeCamera(0.35, 1.8)
        timer.delay(1.8, true, function() game.shakeCamera(0.07, 0.7) end)
    elseif rising then
        gameObject.setPosition(0, data.below - HEAD_START)
    end
end

function update(dt)
    if not rising or not gameObject.getObject("figure").isEnabled() then return end
    local hero, level = gameObject.getObject("hero"), gameObject.getPosition().y
    local lead = hero.getPosition().y - level
    -- It hurries when it is far behind, so that it stays in sight.
    gameObject.setPosition(0, math.min(TOP, level + (SPEED + 1.5 * math.max(0, lead - HEAD_START - 1)) * dt))
    if lead < 0.1 then hero.send("burnt") end
end
