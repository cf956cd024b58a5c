-- Drops crates as the control panel says, and keeps the HUD up to date.
local MOST = 12
local crates = {}
local find = gameObject.getObject

local function show_count()
    find("count").set("text", "value", string.format("%d of %d", #crates, MOST))
    find("clear").set("button", "disabled", #crates == 0)
    tween.to(find("load"), "image.fill", #crates / MOST, 0.3, { easing = "out_quad" })
end

local function drop()
    if #crates == MOST then table.remove(crates, 1).destroy() end
    local crate = gameObject.spawn("crate", vmath.vector3(math.random() * 5 - 2.5, 6, math.random() * 4 - 2))
    crate.set("transform", "scale", find("size").get("slider", "value"))
    crate.set("collider", "restitution", find("bounce").get("slider", "value"))
    if find("tumble").get("button", "pressed") then crate.setAngularVelocity(3, 1, 2) end
    crate.getChildren()[1].set("text", "value", find("name").get("text_input", "value"))
    crates[#crates + 1] = crate
    show_count()
end

local function clear()
    while #crates > 0 do table.remove(crates).destroy() end
    show_count()
    find("drop").focus()
end

local function switch_pause()
    game.setPaused(not game.isPaused())
    find("menu").setEnabled(game.isPaused())
    find("dialog").setScale(0.7, 0.7, 0.7)
    tween.to(find("dialog"), "scale", 1, 0.25, { easing = "out_back", whilePaused = true })
end

local ACTIONS = { drop = drop, clear = clear, pause = switch_pause }

function init()
    find("drop").focus()
end

function onMessage(name)
    ACTIONS[name]()
end

function update()
    if input.wasPressed("pause") then switch_pause() end
end
