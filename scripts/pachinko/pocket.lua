-- Counts the balls that fall in, and takes them away.
function init()
    gameObject.registerForCollisions()
end

function onTriggerEnter(other)
    local ball = gameObject.getObject(other.id)
    if ball and ball.hasTag("ball") then
        local caught = game.state.caught
        caught[properties.number] = caught[properties.number] + 1
        gameObject.getObject("tally").set("text", "value", "Pockets\n" .. table.concat(caught, "  "))
        ball.destroy()
    end
end
