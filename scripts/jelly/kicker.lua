-- Kicks the ball back up whenever it lands here.
function init()
    gameObject.registerForCollisions()
    game.state.kicks = 0
end

function onTriggerEnter(other)
    local ball = gameObject.getObjectByName("Jelly Ball")
    if other.id ~= ball.getId() then return end
    -- A moment later it lies squashed on the floor, and the kick has no fall to undo.
    timer.delay(0.15, false, function()
        local home = gameObject.getPosition() - ball.getPosition()
        local wanted = vmath.vector3(home.x * 0.7, 7, home.z * 0.7)
        -- Each vertex weighs a kilogram, so this ball weighs 162.
        ball.addImpulse((wanted - ball.getLinearVelocity()) * ball.getMass())
        game.state.kicks = game.state.kicks + 1
    end)
end
