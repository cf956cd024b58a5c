-- Waits at the left end of its rectangle in the map. When it is stood on, it goes to the right end and back.
local SPEED = 4
local left, right
local waiting = true

function init()
    local middle, reach = gameObject.getPosition(), gameObject.get("map_object", "size")[1] / 2 - 1.5
    left, right = middle.x - reach, middle.x + reach
    gameObject.setPosition(left, middle.y)
    gameObject.registerForCollisions()
end

local function glide(x, seconds)
    tween.to(gameObject, "position.x", x, seconds, { easing = "in_out_sine" })
    timer.wait(seconds)
end

function onCollisionEnter(other)
    if not waiting or other.id ~= "hero" then return end
    waiting = false
    timer.run(function()
        glide(right, (right - left) / SPEED)
        timer.wait(1)
        glide(left, (right - left) / SPEED / 2)
        waiting = true
    end)
end
