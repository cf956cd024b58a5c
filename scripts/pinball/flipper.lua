-- The hinge's motor drives the flipper against one limit or the other.
function update()
    if game.isPaused() then return end
    local speed = input.isDown(properties.action) and properties.speed or -properties.speed / 2
    gameObject.set("joint", "motor.velocity", speed)
    if input.wasPressed(properties.action) then
        audio.play("assets/sounds/flipper.wav")
    end
end
