-- Flashes when a ball hits it.
local WOOD = "#d9a05b"

function init()
    gameObject.setVar("home", gameObject.getPosition() + vmath.vector3(0, 3, 0))
    gameObject.registerForCollisions()
end

function onCollisionEnter(other, impact)
    if impact.speed > 2 and gameObject.getObject(other.id).hasTag("ball") then
        gameObject.set("material", "color", "#fff3d6")
        tween.to(gameObject, "material.color", WOOD, 0.6)
        game.state.hits = (game.state.hits or 0) + 1
    end
end
