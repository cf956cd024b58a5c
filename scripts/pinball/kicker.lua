-- A bumper or a slingshot: it flashes, scores and throws the ball away.
function init()
    gameObject.registerForCollisions()
end

function onCollisionEnter(other)
    local ball = gameObject.getObject(other.id)
    -- The normal points from the ball towards this object.
    ball.addImpulse(-other.normal * properties.speed * ball.getMass())
    gameObject.getObject("table").send("points", properties.points)
    gameObject.set("material", "flash", 1)
    tween.to(gameObject, "material.flash", 0, 0.3)
    gameObject.spawn("sparks", other.contactPoint)
    game.shakeCamera(0.006 * properties.speed, 0.15)
    audio.play("assets/sounds/bumper.wav", { pitch = 0.8 + 0.4 * math.random() })
end
