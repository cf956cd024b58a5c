-- Weaves gently upstream to hold the boat's place in the current, until the player takes the helm.
local THRUST, RUDDER = 16000, 14000
local steered = false

local function clamp(value)
    return math.max(-1, math.min(1, value))
end

local function hold_station(forward)
    local place, velocity = gameObject.getPosition(), gameObject.getLinearVelocity()
    local lane = 2 + 1.5 * math.sin(game.getTime() * 0.3)
    local heading = 0.4 * clamp((lane - place.z) * 0.4 - velocity.z * 0.8)
    local turn = 4 * (heading - forward.z) - 4 * gameObject.getAngularVelocity().y
    return clamp(0.15 + 0.2 * (place.x - 2) + 0.6 * velocity.x), clamp(turn)
end

function update()
    local forward = gameObject.getForward()
    local throttle, turn = input.getAxis("astern", "ahead"), input.getAxis("starboard", "port")
    steered = steered or throttle ~= 0 or turn ~= 0
    if not steered then
        throttle, turn = hold_station(forward)
    end
    gameObject.addForce(forward * (throttle * THRUST))
    gameObject.addTorque(0, turn * RUDDER, 0)
end
