-- The slider's motor draws the plunger back. With the motor off, its spring fires the ball.
function update()
    if input.wasPressed("plunge") then
        gameObject.set("joint", "motor.max_force", 500)
    elseif input.wasReleased("plunge") then
        gameObject.set("joint", "motor.max_force", 0)
        audio.play("assets/sounds/plunger.wav")
    end
end
