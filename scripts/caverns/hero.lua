-- Running, jumping and climbing, and what happens to the hero on touching things.
local RUN, CLIMB, FASTEST_FALL = 7, 5, 20
local JUMP, BOUNCE, SPRING = 18.6, 19, 26
local GROUND_GRIP, AIR_GRIP = 80, 55 -- Accelerations.
local COYOTE_TIME = 0.1 -- A jump still works this long after running off an edge.
local JUMP_BUFFER = 0.12 -- A press this long before landing still counts.

local figure, rules, title, home
local coyote, buffer, regrab = 0, 0, 0 -- Seconds left of each.
local ladders, climbing = {}, false
local can_cut = false -- Whether letting go of the button shortens this flight.
local fall_speed, facing, frozen = 0, 0, false

local function play(sound, volume)
    audio.play("assets/sounds/" .. sound .. ".wav", { volume = volume, pitch = 0.95 + 0.1 * math.random() })
end

local function squash(width)
    figure.setScale(width, 1 / width)
    tween.to(figure, "scale", { 1, 1 }, 0.18)
end

local function launch(speed, cut)
    gameObject.setCharacterVelocity(gameObject.getCharacterVelocity().x, speed)
    coyote, buffer, climbing, can_cut = 0, 0, false, cut
    squash(0.75)
end

local function freeze()
    frozen, climbing = true, false
    gameObject.set("body", "gravity_factor", 0)
    gameObject.setCharacterVelocity(0, 0)
end

local function die()
    if frozen then return end
    freeze()
    figure.setEnabled(false)
    gameObject.spawn("blast", gameObject.getPosition())
    game.shakeCamera(0.3, 0.35)
    play("ouch")
    rules.send("fell")
    timer.run(function()
        timer.wait(0.5)
        local flood = gameObject.getObject("flood")
        if flood then flood.send("retreat", { below = home.y }) end
        timer.wait(0.1)
        gameObject.resetPhysicsState(home)
        figure.setEnabled(true)
        frozen, coyote, buffer, fall_speed = false, 0, 0, 0
        squash(0.5)
    end)
end

function init()
    figure, rules, title = gameObject.getObject("figure"), gameObject.getObject("rules"), gameObject.getObject("title")
    for _, object in ipairs(gameObject.getObject("level").getMapObjects()) do
        if object.class == "start" then home = object.position end
    end
    gameObject.resetPhysicsState(home)
    gameObject.registerForCollisions()
end

-- Takes hold of a ladder or lets go, and gives the X of the one that is held.
local function hold_ladder(climb, grounded)
    local _, x = next(ladders)
    if not x or grounded and climb <= 0 then
        climbing = false
    elseif math.abs(climb) > 0.5 and regrab <= 0 then
        climbing, can_cut = true, false
    end
    return climbing and x
end

local function animate(run, velocity, grounded)
    if run * facing <= 0 and run ~= 0 then
        facing = run > 0 and 1 or -1
        figure.set("sprite", "flip_x", facing < 0)
        tween.to(gameObject.getObject("camera"), "camera.offset", { 2 * facing, 0.2 }, 0.9, { easing = "in_out_sine" })
    end
    if climbing then
        figure.playAnimation("climb", { speed = math.abs(velocity.y) / CLIMB })
    elseif grounded then
        figure.playAnimation(run == 0 and "idle" or "run")
    else
        figure.playAnimation(velocity.y > 0 and "jump" or "fall")
    end
end

function update(dt)
    if frozen or game.isPaused() or title.isEnabled() then return end
    local run, climb = input.getAxis("left", "right"), input.getAxis("down", "up")
    local position, grounded = gameObject.getPosition(), gameObject.isGrounded()
    local feet = position - vmath.vector3(0, 0.45)
    if grounded and fall_speed > 10 then
        squash(1.3)
        gameObject.spawn("dust", feet)
        play("thud", 0.6)
    end

    if climb < -0.7 and gameObject.dropThrough() then grounded = false end
    local was_climbing = climbing
    local ladder = hold_ladder(climb, grounded)
    if was_climbing and not ladder then gameObject.setCharacterVelocity(0, 0) end

    local rising = gameObject.getCharacterVelocity().y > 0
    coyote = (grounded and not rising or ladder) and COYOTE_TIME or coyote - dt
    buffer = input.wasPressed("jump") and JUMP_BUFFER or buffer - dt
    regrab = regrab - dt
    if buffer > 0 and coyote > 0 then
        regrab = ladder and 0.25 or 0
        if grounded then gameObject.spawn("dust", feet) end
        launch(JUMP, true)
        play("jump", 0.6)
    end

    local velocity = gameObject.getCharacterVelocity()
    if climbing then
        -- Climbing draws the hero to the ladder's middle. Left or right alone steps off it.
        velocity.x = climb == 0 and 2 * run or 15 * (ladder - position.x)
        velocity.y = CLIMB * climb
    else
        local grip = (grounded and GROUND_GRIP or AIR_GRIP) * dt
        velocity.x = velocity.x + vmath.clamp(RUN * run - velocity.x, -grip, grip)
        velocity.y = math.max(velocity.y, -FASTEST_FALL)
    end
    local cut = can_cut and velocity.y > 0 and not input.isDown("jump")
    gameObject.set("body", "gravity_factor", climbing and 0 or cut and 3 or 1)
    gameObject.setCharacterVelocity(velocity)
    fall_speed = -velocity.y
    animate(run, velocity, grounded)
end

local function meet_creature(creature)
    if fall_speed > 0 and gameObject.getPosition().y > creature.getPosition().y then
        creature.send("stomped")
        launch(BOUNCE, true)
        game.shakeCamera(0.1, 0.15)
        play("stomp")
    else
        die()
    end
end

-- By tag. A map tags what it makes with its class and its layer.
local touches = { Hazards = die, beetle = die, slime = meet_creature, bat = meet_creature }

function touches.ladder(ladder)
    local bounds = ladder.getBounds()
    ladders[ladder.getId()] = (bounds.lower.x + bounds.upper.x) / 2
end

function touches.gem(gem)
    gameObject.spawn("sparkle", gem.getWorldPosition())
    gem.destroy()
    rules.send("gem")
end

function touches.spring(spring)
    spring.playAnimation("bounce", { restart = true })
    launch(SPRING, false)
    play("spring")
end

function touches.checkpoint(lantern)
    if lantern.get("sprite", "animation") == "lit" then return end
    home = lantern.getWorldPosition()
    lantern.playAnimation("lit")
    gameObject.spawn("light", home)
    gameObject.spawn("sparkle", home)
    play("bonus")
end

function touches.heart(heart)
    gameObject.spawn("blast", heart.getWorldPosition())
    heart.destroy()
    gameObject.getObject("flood").send("rise")
    rules.send("heart")
end

function touches.door()
    freeze()
    tween.to(figure, "material.opacity", 0, 0.4)
    rules.send("door")
end

function onTriggerEnter(other)
    if frozen then return end
    local thing = gameObject.getObject(other.id)
    for tag, touch in pairs(touches) do
        if thing.hasTag(tag) then touch(thing) end
    end
end

function onTriggerExit(other) ladders[other.id] = nil end

function onMessage(name)
    if name == "burnt" then die() end
    if name == "rest" then freeze() end
end
