-- Scatters clouds and distant islands behind the level.
function init()
    for x = -30, 160, 16 do
        local level = x / 10
        gameObject.spawn("cloud", { x, level + math.random(3, 7), -45 }).setScale(2 + math.random())
        gameObject.spawn("cloud", { x + 8, level - math.random(14, 19), -18 }).setScale(2 + math.random())
        gameObject.spawn("far-island", { x + 9, level - math.random(4, 16), -38 }).setScale(0.7 + math.random() / 2)
    end
end
