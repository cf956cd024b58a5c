-- A bumper or a slingshot: it flashes, scores and throws the ball away.
local color

function init()
    gameObject.registerForCollisions()
    color = gameObject.get("material", "color")
end

function onCollisionEnter(other)
    local ball = gameObject.getObject(other.id)
    -- The normal points from the ball towards this object.
    ball.addImpulse(-other.normal * properties.speed * ball.getMass())
    gameObject.getObject("table").send("points", properties.points)
    gameObject.set("material", "color", "#ffffff")
    tween.to(gameObject, "material.color", color, 0.3)
    audio.play("assets/sounds/bumper.wav", { pitch = 0.8 + 0.4 * math.random() })
end
