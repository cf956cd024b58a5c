-- The knight. He is free to run and jump, or busy with one action, which has the name of its clip.
local fight = require("fight")

local SPEED, JUMP, ROLL_SPEED, FULL_HEALTH = 6.5, 9.5, 12, 100
local MEMORY = 0.25 -- Seconds for which an early press is kept.
-- A blow lands at `lands` seconds, on enemies whose direction has at least the cosine `arc` to his own.
local BLOWS = {
    attack = { lands = 0.09, ends = 0.27, reach = 2.1, arc = 0.1, damage = 1, force = 5, tilt = 0.25, next = "backhand" },
    backhand = { lands = 0.09, ends = 0.27, reach = 2.1, arc = 0.1, damage = 1, force = 5, tilt = -0.25, next = "spin" },
    spin = { lands = 0.2, ends = 0.55, reach = 2.7, arc = -1, damage = 2, force = 11 },
}
local SECONDS = { roll = 0.4, hit = 0.25, dive = 0.8, slam = 0.35 }

local health, action, clock = FULL_HEALTH, nil, 0
local velocity = vmath.vector3()
local pressed = { attack = -1, jump = -1, roll = -1 }
local next_blow, combo_until, safe_until, roll_after = "attack", 0, 0, 0

local function begin(name, blend)
    action, clock = name, 0
    gameObject.playAnimation(name, { loop = name == "cheer", blend = blend or 0.05, restart = true })
end

local function take(name)
    if game.getTime() > pressed[name] then return false end
    pressed[name] = -1
    return true
end

local function set_health(value)
    health = vmath.clamp(value, 0, FULL_HEALTH)
    gameObject.getObject("battle").send("health", health / FULL_HEALTH)
end

-- Where the player is steering, as the camera sees it.
local function steering()
    local right = gameObject.getObject("camera").getRight()
    local ahead = vmath.vector3(right.z, 0, -right.x)
    local way = right * input.getAxis("left", "right") + ahead * input.getAxis("back", "forward")
    return vmath.length(way) > 1 and vmath.normalize(way) or way
end

-- Turns to the enemy that is nearest, favouring the way that he is steered, and steps up to it.
local function swing(way)
    local aim = vmath.length(way) > 0.2 and vmath.normalize(way) or gameObject.getForward()
    local best, direction, gap = math.huge, aim, 1
    for _, enemy in ipairs(fight.enemies()) do
        local offset = enemy.getPosition() - gameObject.getPosition()
        local towards, distance = vmath.normalize(fight.level(offset)), vmath.length(offset)
        local cost = distance - 1.5 * vmath.dot(towards, aim)
        if distance < 4 and cost < best then best, direction, gap = cost, towards, distance - 1.2 end
    end
    fight.face(gameObject, direction)
    velocity = direction * vmath.clamp(gap * 8, 0, 14)
    begin(game.getTime() < combo_until and next_blow or "attack")
    next_blow, combo_until = BLOWS[action].next or "attack", game.getTime() + 0.7
    fight.sound("swing", gameObject, action == "spin" and 0.7 or 1, 0.7)
end

local function land(blow)
    local feet, forward = fight.feet(gameObject), gameObject.getForward()
    for _, enemy in ipairs(fight.enemies()) do
        local towards = vmath.normalize(fight.level(enemy.getPosition() - feet))
        if vmath.dot(towards, forward) >= blow.arc - 0.01 and fight.within(enemy, feet, blow.reach) then
            fight.hit(enemy, feet, blow.damage, blow.force)
            game.shakeCamera(0.05 * blow.damage, 0.15)
        end
    end
end

local function act(dt)
    local before, blow = clock, BLOWS[action]
    clock = clock + dt
    if action ~= "roll" then velocity = velocity * math.exp(-8 * dt) end
    if blow and before < blow.lands and clock >= blow.lands then
        local tilt = gameObject.getRotation() * vmath.quat_rotation_z(blow.tilt or 0)
        fight.wave(blow.tilt and "slash" or "ring", gameObject.getPosition(), tilt, blow.reach + 0.2, 0.22)
        land(blow)
    elseif action == "dive" and gameObject.isGrounded() then
        begin("slam")
        fight.quake(fight.feet(gameObject), 3.4)
        land({ reach = 3.2, arc = -1, damage = 1, force = 12 })
    elseif action == "dive" then
        gameObject.setCharacterVelocity(0, clock < 0.16 and 2 or -22, 0)
    end
    -- A roll or a jump cuts short a blow that has landed.
    local escaping = blow and clock > blow.lands and math.max(pressed.roll, pressed.jump) > game.getTime()
    if escaping or clock >= (blow and blow.ends or SECONDS[action] or math.huge) then action = nil end
end

local function roam(dt, way)
    local grounded, moving = gameObject.isGrounded(), vmath.length(way) > 0.15
    velocity = vmath.lerp(1 - math.exp((grounded and -16 or -6) * dt), velocity, way * SPEED)
    if moving then fight.face(gameObject, way, 1 - math.exp(-18 * dt)) end
    if grounded and game.getTime() > roll_after and take("roll") then
        velocity = (moving and vmath.normalize(way) or gameObject.getForward()) * ROLL_SPEED
        roll_after, safe_until = game.getTime() + 0.6, math.max(safe_until, game.getTime() + SECONDS.roll)
        fight.face(gameObject, velocity)
        fight.sound("swing", gameObject, 0.5, 0.6)
        begin("roll")
    elseif grounded and take("jump") then
        gameObject.setCharacterVelocity(0, JUMP, 0)
        audio.play("assets/sounds/jump.wav", { at = gameObject, pitch = 0.7, volume = 0.4 })
    elseif take("attack") then
        if grounded then swing(way) else begin("dive") end
    elseif not grounded then
        gameObject.playAnimation("jump", { loop = false, blend = 0.1, restart = false })
    else
        local pace = moving and math.max(vmath.length(way), 0.5) or 1
        gameObject.playAnimation(moving and "run" or "idle", { loop = true, blend = 0.15, speed = pace })
    end
end

function init()
    gameObject.registerForCollisions()
end

-- He bounces off a head, where nothing could reach him. A dive hurts its owner.
function onCollisionEnter(other)
    local enemy = gameObject.getObject(other.id)
    if not (enemy and enemy.hasTag("enemy") and other.normal.y > 0.5) or health == 0 then return end
    if action == "dive" then
        fight.hit(enemy, gameObject.getPosition() - gameObject.getForward(), 2, 6)
        action = nil
    end
    velocity = -gameObject.getForward() * 9
    gameObject.setCharacterVelocity(velocity.x, 7, velocity.z)
end

function update(dt)
    if game.isPaused() or not game.state.started then return end
    for name in pairs(pressed) do
        if input.wasPressed(name) then pressed[name] = game.getTime() + MEMORY end
    end
    if action then act(dt) else roam(dt, steering()) end
    fight.move(gameObject, velocity)
    gameObject.getObject("feet").set("particles", "emitting", gameObject.isGrounded() and vmath.length(velocity) > 4)
end

function onMessage(name, data)
    if health == 0 or action == "cheer" then return end
    if name == "won" then
        fight.face(gameObject, -gameObject.getObject("camera").getForward())
        begin("cheer", 0.3)
    elseif name == "heal" then
        set_health(health + data)
        gameObject.spawn("healing", gameObject.getPosition())
    elseif name == "hit" and game.getTime() >= safe_until then
        set_health(health - data.damage)
        velocity, safe_until = data.push, game.getTime() + 0.6
        fight.face(gameObject, -data.push)
        fight.flash(gameObject)
        fight.sound("hurt", gameObject)
        gameObject.spawn("wound", gameObject.getPosition())
        game.shakeCamera(0.2, 0.3)
        begin(health > 0 and "hit" or "death")
    end
end
