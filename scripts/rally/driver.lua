-- Laps by itself until a key is pressed, and then follows the keys.
local CORNERING, ON_ICE, BRAKING = 7.5, 3, 3.5

local passed, laps, lapBegan, best = 4, 0, 0, nil
local playing, stuckFor = false, 0

local function ahead(count)
    local road = game.state.road
    return road[(passed + count - 1) % #road + 1]
end

-- The fastest that it can go now and still slow down for every bend in sight.
local function safeSpeed(position)
    local limit = math.huge
    for count = 0, 12 do
        local a, b, c = ahead(count).position, ahead(count + 1).position, ahead(count + 2).position
        local bend = vmath.length(vmath.normalize(c - b) - vmath.normalize(b - a)) / vmath.length(b - a)
        local grip = ahead(count).icy and ON_ICE or CORNERING
        limit = math.min(limit, math.sqrt(grip / (bend + 1e-4) + 2 * BRAKING * vmath.length(a - position)))
    end
    return limit
end

local function autopilot(position, speed)
    local aim = vmath.normalize(ahead(3).position - position)
    local spare = safeSpeed(position) - speed
    gameObject.setVehicleInput(math.max(0, spare), 4 * vmath.dot(aim, gameObject.getRight()), -spare / 2, 0)
end

local function recover()
    local at, facing = ahead(0).position, ahead(0).facing
    gameObject.resetPhysicsState(at.x, 2, at.z, facing.x, facing.y, facing.z, facing.w)
    stuckFor = 0
end

local function countLaps(position)
    if vmath.length(ahead(1).position - position) < vmath.length(ahead(0).position - position) then
        passed = passed + 1
    end
    if passed >= 4 + (laps + 1) * #game.state.road then
        local time = game.getTime() - lapBegan
        laps, lapBegan, best = laps + 1, game.getTime(), math.min(best or time, time)
        print(string.format("Lap %d in %.1f s", laps, time))
    end
end

function update(dt)
    local position = gameObject.getPosition()
    local speed = vmath.dot(gameObject.getLinearVelocity(), gameObject.getForward())
    local forward, right = input.getAxis("reverse", "accelerate"), input.getAxis("left", "right")
    local handbrake = input.isDown("handbrake")
    playing = playing or forward ~= 0 or right ~= 0 or handbrake
    if playing then
        local braking = forward * speed < -1
        gameObject.setVehicleInput(braking and 0 or forward, right, braking and 1 or 0, handbrake and 1 or 0)
    else
        autopilot(position, speed)
        stuckFor = speed < 1 and stuckFor + dt or 0
    end
    if input.wasPressed("recover") or stuckFor > 2 or position.y < -10 then
        recover()
    end

    countLaps(position)
    local dash = string.format("%.0f km/h   Lap %d   %.1f s", math.abs(speed) * 3.6, laps + 1, game.getTime() - lapBegan)
    gameObject.getObject("dash").set("text", "value", best and string.format("%s   Best %.1f s", dash, best) or dash)
end
