-- Sends whatever falls off the table back to where it began.
function init()
    game.state.respawns = 0
    gameObject.registerForCollisions()
end

function onTriggerEnter(other)
    local fallen = gameObject.getObject(other.id)
    fallen.resetPhysicsState(fallen.getVar("home"), vmath.quat())
    game.state.respawns = game.state.respawns + 1
end

function update(dt)
    gameObject.getObject("score").set("text", "value", string.format(
        "Space throws every ball. Right-drag to look around.\n%d hits, %d respawns", game.state.hits or 0, game.state.respawns))
end
