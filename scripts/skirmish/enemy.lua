-- An enemy chases the knight with its agent, and lets go of that while it attacks, reels or dies.
--
-- Properties:
--   health, damage, points
--   reach    The distance at which it attacks.
--   pitch    Of its voice.
--   tempo    The speed of its clips.
--   haste    Multiplies its tempo. It rises with each wave.
--   quake    The radius that its club shakes. Such an enemy is too heavy to be knocked back.
--   blast    The radius of its bomb, which hurts both sides.
local fight = require("fight")

local BLOW_LANDS, ATTACK_ENDS = 0.6, 1.1 -- Seconds into the clip.
local tempo = (properties.tempo or 1) * (properties.haste or 1)
local health, state, clock = properties.health, nil, 0
local slide = vmath.vector3()
local hero, warning

local function enter(name, clip)
    state, clock = name, 0
    gameObject.set("agent", "target", name == "chase" and "hero" or "none")
    gameObject.playAnimation(clip, { loop = name == "chase" or name == "cheer", blend = 0.08, speed = tempo, restart = true })
    if warning then warning.destroy() end
    warning = nil
end

local function target_of_club()
    return fight.feet(gameObject) + gameObject.getForward() * properties.reach * 0.55
end

local function warn(at, radius, seconds)
    warning = gameObject.spawn("warning", at + vmath.vector3(0, 0.08, 0), nil, nil, 0.2 * radius)
    tween.to(warning, "scale", vmath.vector3(radius), seconds / 2, { easing = "out_cubic" })
end

local function attack()
    enter(properties.blast and "fuse" or "attack", properties.blast and "cheer" or "attack")
    slide = vmath.vector3()
    fight.face(gameObject, hero.getPosition() - gameObject.getPosition())
    fight.sound("growl", gameObject, properties.pitch, 0.6)
    if properties.blast then
        warn(fight.feet(gameObject), properties.blast, 0.8)
    else
        warn(target_of_club(), properties.quake or 0.9, BLOW_LANDS / tempo)
    end
end

local function strike()
    local at = target_of_club()
    warning.destroy()
    warning = nil
    if properties.quake then fight.quake(at, properties.quake) else fight.sound("swing", gameObject, 0.8, 0.5) end
    -- A quake runs along the ground, so a jump clears it.
    if fight.within(hero, at, properties.quake or 0.9) and (hero.isGrounded() or not properties.quake) then
        fight.hit(hero, gameObject.getPosition(), properties.damage, properties.quake and 16 or 7)
    end
end

local function explode()
    local at = fight.feet(gameObject)
    gameObject.setVar("dead", true)
    gameObject.spawn("blast", gameObject.getPosition())
    fight.quake(at, properties.blast)
    audio.play("assets/sounds/boom.wav", { at = at })
    for _, enemy in ipairs(fight.enemies()) do
        if fight.within(enemy, at, properties.blast) then fight.hit(enemy, at, 5, 13) end
    end
    -- One that the knight has struck is his weapon.
    if health > 0 and fight.within(hero, at, properties.blast - 0.4) then fight.hit(hero, at, properties.damage, 14) end
    gameObject.destroy()
end

function init()
    hero = gameObject.getObject("hero")
    gameObject.set("agent", "speed", gameObject.get("agent", "speed") * (0.88 + 0.24 * math.random()))
    tween.to(gameObject, "material.flash", 0, 0.5)
    fight.sound("growl", gameObject, properties.pitch)
    if properties.blast then
        audio.play("assets/skirmish/fuse.wav", { at = gameObject, loop = true, range = 26, volume = 0.4 })
    end
    enter("chase", "run")
end

function update(dt)
    if game.isPaused() then return end
    local before = clock
    clock = clock + dt * tempo
    if state == "chase" then
        local near = vmath.length(hero.getPosition() - gameObject.getPosition()) < properties.reach + 0.4
        if near and fight.within(hero, fight.feet(gameObject), properties.reach - 0.35) then return attack() end
        local waiting = gameObject.getAgentStatus() ~= "moving"
        gameObject.playAnimation(waiting and "idle" or "run", { loop = true, blend = 0.2, speed = tempo })
        return
    end
    slide = slide * math.exp((gameObject.isGrounded() and -9 or -1.5) * dt)
    fight.move(gameObject, slide)
    if state == "attack" and before < BLOW_LANDS and clock >= BLOW_LANDS then
        strike()
    elseif state == "attack" and clock > ATTACK_ENDS or state == "reel" and clock > 0.4 then
        enter("chase", "run")
    elseif state == "fuse" and clock > 0.8 or state == "dead" and properties.blast and clock > 0.5 then
        explode()
    elseif state == "fuse" then
        gameObject.set("material", "flash", clock * 8 % 1)
    elseif state == "dead" and clock > 1 then
        gameObject.spawn("smoke", fight.feet(gameObject))
        gameObject.destroy()
    end
end

function onDestroy()
    if warning then warning.destroy() end
end

function onMessage(name, data)
    if state == "dead" then return end
    if name == "cheer" then
        slide = vmath.vector3()
        return enter("cheer", "cheer")
    end
    health = math.max(health - data.damage, 0)
    fight.flash(gameObject)
    fight.sound("strike", gameObject)
    gameObject.spawn("sparks", gameObject.getPosition())
    local bar = gameObject.getObject(gameObject.getId() .. "/bar")
    if bar then
        bar.setEnabled(health > 0)
        bar.getChildren()[1].set("image", "fill", health / properties.health)
    end
    if properties.quake and health > 0 then return end

    fight.face(gameObject, -data.push)
    slide = properties.quake and data.push * 0.2 or data.push
    if health > 0 then return enter("reel", "hit") end
    enter("dead", "death")
    if properties.blast then slide = vmath.normalize(slide) * 11 end
    gameObject.setCharacterVelocity(slide.x, 6, slide.z)
    gameObject.setVar("dead", true)
    gameObject.set("collider", "collides_with", { "default", "props" })
    fight.sound("yelp", gameObject, properties.pitch * 0.8, 0.6)
    gameObject.getObject("battle").send("slain", { points = properties.points, at = fight.feet(gameObject) })
end
