-- Trembles when it is stood on, falls to pieces, and grows back.
local whole = true

function init() gameObject.registerForCollisions() end

function onCollisionEnter(other)
    if not whole or other.id ~= "hero" then return end
    whole = false
    timer.run(function()
        for shake = 1, 10 do
            gameObject.set("sprite", "pivot", { 0.5 + shake % 2 / 16, 0.5 })
            timer.wait(0.05)
        end
        gameObject.set("collider", "visual_only", true)
        gameObject.set("material", "opacity", 0)
        gameObject.spawn("rubble", gameObject.getWorldPosition())
        audio.play("assets/sounds/crumble.wav", { at = gameObject })
        timer.wait(1.2)
        tween.to(gameObject, "material.opacity", 1, 0.2)
        gameObject.set("collider", "visual_only", false)
        whole = true
    end)
end
