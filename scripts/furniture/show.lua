-- Labels the two chairs, and drops them again every few seconds.
local INK = "#3a3530"

function init()
    timer.delay(7, false, function()
        game.restart()
    end)
end

function update()
    draw.text("compound = true", vmath.vector3(-1.8, 0, 1.9), INK, 24)
    draw.text("compound = false", vmath.vector3(1.8, 0, 1.9), INK, 24)
end
