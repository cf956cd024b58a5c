-- Drops when it is hit. The table raises it again.
function init()
    gameObject.registerForCollisions()
end

function onCollisionEnter()
    gameObject.setEnabled(false)
    gameObject.getObject("table").send("target_down")
    gameObject.spawn("sparks", gameObject.getWorldPosition())
    audio.play("assets/sounds/knock.wav")
end
