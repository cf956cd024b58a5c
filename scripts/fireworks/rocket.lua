-- Climbs to `properties.target`, and bursts as one of several kinds of shell.
local COLORS = { "#ff3d5a", "#ff8a2a", "#4dff88", "#38c8ff", "#6a7bff", "#d65cff", "#ff5cc0" }

local function spawn(prefab, fields, rotation)
    local made = gameObject.spawn(prefab, gameObject.getPosition(), rotation)
    for field, value in pairs(fields or {}) do made.set("particles", field, value) end
    return made
end

local function any_color() return COLORS[math.random(#COLORS)] end
local function fading(color) return { "#ffe8c8", color, color, color, color, color, color, color } end

local SHELLS = {
    function(color) -- A peony, with a heart of another colour.
        spawn("stars", { color = fading(color) })
        spawn("stars", { color = fading(any_color()), speed = { 9, 11 }, burst = 140 })
    end,
    function(color) -- A ring about a ball.
        local tilt = vmath.quat_rotation_z(math.random() * 2 - 1) * vmath.quat_rotation_x(0.6 + 0.6 * math.random())
        spawn("stars", { color = fading(color), spread = { 88, 92 }, speed = { 33, 34 }, burst = 170 }, tilt)
        spawn("stars", { color = fading(any_color()), speed = { 12, 14 }, burst = 200 })
    end,
    function(color) -- Glitter.
        spawn("stars", { color = fading(color), life = { 0.9, 1.3 } })
        spawn("glitter")
        audio.play("assets/sounds/crackle.wav", { at = gameObject, range = 300, fade = 0.5, pitch = 0.6 })
    end,
    function(color) -- A willow: comets, spread evenly over a ball by the golden angle.
        for index = 1, 44 do
            local up, turn = 1 - (index - 0.5) / 22, index * 2.4
            local ring, speed = math.sqrt(1 - up * up), 24 + 3 * math.random()
            local velocity = { ring * math.cos(turn) * speed, up * speed + 3, ring * math.sin(turn) * speed }
            gameObject.spawn("comet", gameObject.getPosition(), nil, { velocity = velocity })
        end
        spawn("stars", { color = fading(color), speed = { 6, 9 }, burst = 90 })
    end,
}

local function burst()
    local color = any_color()
    SHELLS[math.random(#SHELLS)](color)
    local flash = spawn("flash", { color = color })
    flash.set("light", "color", color)
    tween.to(flash, "light.intensity", 0, 1.1, { easing = "out_quad" })
    spawn("smoke")
    audio.play("assets/sounds/boom.wav", { at = gameObject, range = 300, volume = 0.7, pitch = 0.7 + 0.5 * math.random() })
    gameObject.destroy()
end

function init()
    local x, y, z = table.unpack(properties.target)
    tween.to(gameObject, "position.x", x, 1.3)
    tween.to(gameObject, "position.z", z, 1.3)
    tween.to(gameObject, "position.y", y, 1.3, { easing = "out_quad", onComplete = burst })
    audio.play("assets/sounds/launch.wav", { at = gameObject, range = 300, volume = 0.25, pitch = 0.8 + 0.4 * math.random() })
end
