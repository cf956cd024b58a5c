-- Runs the course by itself until a key is pressed, and then follows the keys.
local SPEED, JUMP, SWIM = 4.5, 8, 3

local function place(id)
    return gameObject.getObject(id).getPosition()
end

-- Each leg ends at an X. Then the runner may jump, or wait until the way is open.
local ROUTE = {
    { x = 10.7, jump = true },
    { x = 29.3, open = function() return place("ferry").x < 31.7 end },
    { x = 31.6, open = function() return place("ferry").x > 36.5 end },
    { x = 63.3, open = function() return place("lift").y < 1.1 end },
    { x = 65.6, open = function() return place("lift").y > 5 end },
    { x = 70, open = function() return false end },
}

local start, checkpoint, began, finished
local leg, arrived, playing = 1, false, false

local function autopilot(position)
    local goal = ROUTE[leg]
    arrived = arrived or position.x >= goal.x
    if not arrived then
        return vmath.normalize(vmath.vector3(1, 0, -position.z)), false
    end
    if goal.open and not goal.open() then
        return vmath.vector3(), false
    end
    leg, arrived = leg + 1, false
    return vmath.vector3(1, 0, 0), goal.jump
end

local function keys()
    local way = vmath.vector3(input.getAxis("left", "right"), 0, input.getAxis("away", "towards"))
    return vmath.length(way) > 1 and vmath.normalize(way) or way, input.isDown("jump")
end

local function restart()
    checkpoint, began, finished, leg, arrived = start, game.getTime(), false, 1, false
    gameObject.resetPhysicsState(start.x, start.y, start.z)
end

function init()
    gameObject.registerForCollisions()
    start = gameObject.getPosition()
    restart()
end

function update()
    local position = gameObject.getPosition()
    local way, jump = keys()
    playing = playing or jump or vmath.length(way) > 0
    if not playing then
        way, jump = autopilot(position)
    end

    local rise = gameObject.getCharacterVelocity().y
    if jump and gameObject.isGrounded() then
        rise = JUMP
    elseif jump and gameObject.isSwimming() then
        rise = SWIM
    end
    local speed = gameObject.isSwimming() and SPEED / 2 or SPEED
    gameObject.setCharacterVelocity(way.x * speed, rise, way.z * speed)
    if vmath.length(way) > 0 then
        local facing = vmath.quat_rotation_y(math.atan(-way.x, -way.z))
        gameObject.setRotation(vmath.slerp(0.25, gameObject.getRotation(), facing))
    end

    if position.y < -8 then
        gameObject.resetPhysicsState(checkpoint.x, checkpoint.y, checkpoint.z)
    end
    if not finished then
        gameObject.getObject("clock").set("text", "value", string.format("%.1f s", game.getTime() - began))
    end
end

function onTriggerEnter(other)
    checkpoint = other.position
    if other.id == "goal" and not finished then
        finished = true
        local result = string.format("Finished in %.1f s", game.getTime() - began)
        gameObject.getObject("clock").set("text", "value", result)
        print(result)
        timer.delay(3, false, restart)
    end
end
