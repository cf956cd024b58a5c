-- Drops one load after another, and clears each away once the current has taken it out of sight.
local LOADS = { "plank", "crate", "barrel", "ingot", "barrel", "crate" }
local dropped = 0

local function drop()
    local name = LOADS[dropped % #LOADS + 1]
    local tilt = name == "plank" and 0 or math.random() - 0.5
    local place = gameObject.getPosition() - vmath.vector3(0, name == "plank" and 1 or 0, 0)
    local load = gameObject.spawn(name, place, vmath.quat_rotation_x(tilt))
    dropped = dropped + 1
    timer.delay(30, false, function()
        load.destroy()
    end)
end

function init()
    drop()
    timer.delay(2.2, true, drop)
end
