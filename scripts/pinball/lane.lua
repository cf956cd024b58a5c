-- A lamp that the ball rolls over. Lighting all of them raises the multiplier.
local function light(lane, lit)
    lane.setVar("lit", lit)
    tween.to(lane, "material.opacity", lit and 1 or 0.2, lit and 0.05 or 1)
end

function init()
    gameObject.registerForCollisions()
end

function onTriggerEnter(other)
    if not gameObject.getObject(other.id).hasTag("ball") then return end
    light(gameObject, true)
    gameObject.getObject("table").send("points", 50)
    gameObject.spawn("sparks", gameObject.getWorldPosition())
    audio.play("assets/sounds/coin.wav")

    local lanes = gameObject.getObjectsByTag("lane")
    for _, lane in ipairs(lanes) do
        if not lane.getVar("lit") then return end
    end
    for _, lane in ipairs(lanes) do light(lane, false) end
    gameObject.getObject("table").send("lanes_lit")
end
