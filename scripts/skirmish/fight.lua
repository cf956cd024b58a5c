-- What the knight and his enemies share: aiming, landing blows, and showing them.
local fight = {}

function fight.level(vector)
    return vmath.vector3(vector.x, 0, vector.z)
end

function fight.feet(fighter)
    return fighter.getPosition() - vmath.vector3(0, fighter.get("character", "height") / 2, 0)
end

-- Sets a character's level velocity, and leaves its fall alone.
function fight.move(fighter, velocity)
    fighter.setCharacterVelocity(velocity.x, fighter.getCharacterVelocity().y, velocity.z)
end

function fight.face(fighter, direction, share)
    local turn = vmath.quat_rotation_y(math.atan(-direction.x, -direction.z))
    fighter.setRotation(vmath.slerp(share or 1, fighter.getRotation(), turn))
end

-- Whether a fighter stands within `radius` of a point on the ground, on the same floor, with no wall between.
function fight.within(fighter, point, radius)
    local offset, knee = fight.feet(fighter) - point, vmath.vector3(0, 1, 0)
    return math.abs(offset.y) < 1.4
        and vmath.length(fight.level(offset)) < radius + fighter.get("character", "radius")
        and not game.castRay(point + knee, point + offset + knee, { layers = "default" })
end

function fight.hit(fighter, from, damage, force)
    local away = vmath.normalize(fight.level(fighter.getPosition() - from))
    fighter.send("hit", { damage = damage, push = away * force })
end

function fight.enemies()
    local living = {}
    for _, enemy in ipairs(gameObject.getObjectsByTag("enemy")) do
        if not enemy.getVar("dead") then living[#living + 1] = enemy end
    end
    return living
end

function fight.flash(fighter)
    fighter.set("material", "flash", 1)
    tween.to(fighter, "material.flash", 0, 0.22)
end

function fight.sound(name, at, pitch, volume)
    pitch = (pitch or 1) * (0.92 + 0.16 * math.random())
    return audio.play("assets/skirmish/" .. name .. ".wav", { at = at, pitch = pitch, volume = volume, range = 45 })
end

-- A ring or a slash that grows to `radius` as it fades. A tween ends with its object, so it belongs to the effect.
function fight.wave(prefab, at, rotation, radius, seconds)
    local effect = gameObject.spawn(prefab, at, rotation, nil, radius * 0.6)
    tween.to(effect, "scale", vmath.vector3(radius), seconds, { easing = "out_cubic" })
    tween.to(effect, "material.opacity", 0, seconds, { onComplete = function() effect.destroy() end })
end

-- Something heavy has struck the ground.
function fight.quake(at, radius)
    at = at + vmath.vector3(0, 0.12, 0)
    gameObject.spawn("dust", at)
    fight.wave("ring", at, nil, radius, 0.35)
    audio.play("assets/sounds/boom.wav", { at = at, pitch = 1.5, volume = 0.7 })
    game.shakeCamera(0.22, 0.35)
end

return fight
