-- A gusty wind along +X. The pinned edge takes none of the push.
function update(dt)
    local time, mass = game.getTime(), gameObject.getMass()
    local strength = 34 + 10 * math.sin(0.9 * time)
    gameObject.addForce(mass * strength, mass * 4, mass * 9 * math.sin(2.3 * time))
    -- Twisting it to and fro sends ripples down its length.
    gameObject.addTorque(mass * 4 * math.sin(5 * time), mass * 22 * math.sin(11 * time), 0)
end
