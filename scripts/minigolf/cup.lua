-- Tugs at a ball that is over the hole, so that a slightly firm putt still drops.
local REACH, PULL = 0.65, 16

function update()
    local ball = gameObject.getObject("ball")
    local way = gameObject.getPosition() - ball.getPosition()
    if vmath.length(way) < REACH and not game.state.holed and not game.isPaused() then
        ball.addForce(vmath.normalize(way) * PULL * ball.getMass())
    end
end
