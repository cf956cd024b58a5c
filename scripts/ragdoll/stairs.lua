-- Shoves a doll off the top stair every so often, and clears the oldest away.
local SHIRTS = { "#e5533d", "#f2b134", "#4cae68", "#9b6bd6", "#3f87e0" }
local MOST = 6
local dolls, sent = {}, 0

local function send()
    sent = sent + 1
    local doll = gameObject.spawn("doll", { (sent % 3 - 1) * 1.7, 3.3, -3.8 })
    for _, part in ipairs(doll.getChildren()) do
        if part.get("body", "mass") then
            -- The higher parts get more of the shove, so the doll pitches forwards.
            part.setLinearVelocity(math.random() - 0.5, 0.5, 0.6 + 1.6 * part.getPosition().y)
        end
        if part.hasTag("shirt") then
            part.set("material", "color", SHIRTS[sent % #SHIRTS + 1])
        end
    end
    table.insert(dolls, doll)
    if #dolls > MOST then
        table.remove(dolls, 1).destroy()
    end
end

function init()
    send()
    timer.delay(1.2, true, send)
end

function update()
    if input.wasPressed("space") then
        send()
    end
end
