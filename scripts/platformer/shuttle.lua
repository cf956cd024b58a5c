-- Goes `travel` metres and back, every `seconds`.
function init()
    local far_end = gameObject.getPosition() + vmath.vector3(properties.travel)
    tween.to(gameObject, "position", far_end, properties.seconds, { loop = "pingpong", easing = "in_out_sine" })
end
