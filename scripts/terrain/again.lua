-- Puts its object back at the start every few seconds.

function init()
    local position, rotation = gameObject.getWorldPosition(), gameObject.getWorldRotation()
    timer.delay(7, true, function()
        gameObject.resetPhysicsState(position, rotation)
    end)
end
