-- Running, jumping and swimming.
local RUN, SWIM, JUMP = 7, 4, 12
local GRACE = 0.1 -- A jump still counts this many seconds too early, or too late.
local grounded_at, pressed_at, fall_speed = -1, -1, 0
local figure

local function at_feet(effect)
    gameObject.spawn(effect, gameObject.getPosition() - vmath.vector3(0, 0.5, 0))
end

function init()
    figure = gameObject.getObject("figure")
end

function update(dt)
    if game.isPaused() then return end
    local now, swimming = game.getTime(), gameObject.isSwimming()
    local velocity, way = gameObject.getCharacterVelocity(), input.getAxis("left", "right")
    velocity.x = vmath.lerp(12 * dt, velocity.x, way * (swimming and SWIM or RUN))

    if gameObject.isGrounded() then
        if fall_speed > 8 then at_feet("dust") end
        grounded_at = now
    end
    fall_speed = -velocity.y
    if input.wasPressed("jump") then pressed_at = now end
    if now - pressed_at < GRACE and (swimming or now - grounded_at < GRACE) then
        velocity.y, grounded_at, pressed_at = JUMP, -1, -1
        figure.setScale(0.75, 1.3, 0.75)
        tween.to(figure, "scale", 1, 0.3)
        at_feet(swimming and "spray" or "dust")
        audio.play("assets/sounds/jump.wav")
    elseif swimming and input.isDown("dive") then
        velocity.y = -SWIM
    elseif input.wasReleased("jump") and velocity.y > 0 and velocity.y < JUMP then
        velocity.y = velocity.y / 2 -- A short press makes a short hop.
    end
    gameObject.setCharacterVelocity(velocity)

    if swimming and not gameObject.getVar("wet") then
        at_feet("spray")
        audio.play("assets/sounds/splash.wav")
    end
    gameObject.setVar("wet", swimming or (gameObject.getVar("wet") and not gameObject.isGrounded()))

    local waddle = gameObject.isGrounded() and math.sin(now * 22) * velocity.x or 0
    figure.setEuler(0, velocity.x * 10, waddle)
end
