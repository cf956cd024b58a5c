-- On the ball. Point to aim, hold to swing, and let go to putt.
local HARDEST, SWING_SECONDS = 11, 1.5
local swing, lie

local function tell(name)
    gameObject.getObject("round").send(name)
end

-- The level direction from the ball to whatever is under the pointer.
local function aim()
    local origin, direction = input.getMouseRay()
    local hit = physics.raycast(origin, origin + direction * 100, { "default" })
    local point = hit and hit.position or origin - direction * (origin.y / direction.y) -- or where Y is 0
    local way = point - gameObject.getPosition()
    way.y = 0
    return vmath.normalize(way)
end

local function show_arrow(way, power)
    local arrow, bar = gameObject.getObject("round/arrow"), gameObject.getObject("round/power")
    bar.setEnabled(swing ~= nil)
    arrow.setEnabled(way ~= nil)
    if not way then return end
    arrow.setPosition(gameObject.getPosition())
    arrow.lookAt(gameObject.getPosition() + way)
    arrow.setScale(1, 1, 1 + 2.5 * power)
    local color = { 1, 1 - 0.8 * power, math.max(0, 1 - 4 * power) }
    arrow.set("material", "color", color)
    bar.set("image", "color", color)
    bar.set("image", "fill", power)
end

function init()
    gameObject.registerForCollisions()
    lie = gameObject.getPosition()
end

function update(dt)
    local at_rest = vmath.length(gameObject.getLinearVelocity()) < 0.05
    if gameObject.getPosition().y < -0.9 then
        gameObject.spawn("spray", gameObject.getPosition())
        gameObject.resetPhysicsState(lie)
        tell("lost")
    elseif at_rest and input.isDown("mouse_left") and not game.state.holed then
        swing = (swing or 0) + dt / SWING_SECONDS
    end
    if not at_rest or game.state.holed or game.isPaused() then
        swing = nil
        return show_arrow(nil)
    end

    -- The power rises, and falls again if the button is held too long.
    local way, power = aim(), 1 - math.abs((swing or 0) % 2 - 1)
    show_arrow(way, power)
    if swing and input.wasReleased("mouse_left") then
        swing, lie = nil, gameObject.getPosition()
        gameObject.addImpulse(way * HARDEST * power * gameObject.getMass())
        audio.play("assets/sounds/knock.wav", { pitch = 1.5 })
        gameObject.spawn("turf", lie)
        tell("stroke")
    elseif not swing then
        tell("at_rest")
    end
end

function onCollisionEnter(_, impact)
    if impact.speed > 1 then audio.play("assets/sounds/knock.wav", { volume = 0.5 }) end
    if impact.speed > 5 then game.shakeCamera(0.05, 0.2) end
end

function onTriggerEnter(other)
    if other.id == "cup" then tell("holed") end
end
