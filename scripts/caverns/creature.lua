-- Goes to and fro within its rectangle in the map, until it is stomped on.
-- Properties: speed; bob, how far it flutters up and down; returns_after, in seconds, for one that the player needs.
local middle, reach, hero
local along, way, alive = 0, -1, true

function init()
    middle, reach = gameObject.getPosition(), gameObject.get("map_object", "size")[1] / 2 - 0.5
    hero = gameObject.getObject("hero")
    gameObject.set("sprite", "flip_x", true)
end

function update(dt)
    -- It sleeps out of sight, so the player always meets it at the same point of its round.
    if not alive or math.abs(hero.getPosition().x - middle.x) > reach + 14 then return end
    along = along + way * properties.speed * dt
    if along * way > reach then
        way = -way
        gameObject.set("sprite", "flip_x", way < 0)
    end
    gameObject.setPosition(middle.x + along, middle.y + (properties.bob or 0) * math.sin(4 * game.getTime()))
end

local function set_alive(value)
    alive = value
    gameObject.set("collider", "visual_only", not alive)
    gameObject.playAnimation(alive and "go" or "flat")
end

function onMessage()
    set_alive(false)
    gameObject.spawn("splat", gameObject.getWorldPosition())
    timer.run(function()
        tween.to(gameObject, "material.opacity", 0, 0.2, { delay = 0.2 })
        timer.wait(properties.returns_after or 0.4)
        if not properties.returns_after then return gameObject.destroy() end
        tween.to(gameObject, "material.opacity", 1, 0.4)
        timer.wait(0.4)
        set_alive(true)
    end)
end
