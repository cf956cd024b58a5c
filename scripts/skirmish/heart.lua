-- Heals the knight when he comes near. It lasts for 20 seconds.
local age = 0

function init()
    tween.to(gameObject, "position.y", gameObject.getPosition().y + 0.3, 1.4, { loop = "pingpong", easing = "in_out_sine" })
end

function update(dt)
    age = age + dt
    gameObject.setEuler(0, 160 * age, 0)
    gameObject.set("material", "visible", age < 16 or age * 5 % 1 < 0.6)
    local hero = gameObject.getObject("hero")
    if vmath.length(hero.getPosition() - gameObject.getPosition()) < 1.3 then
        hero.send("heal", 20)
        audio.play("assets/sounds/bonus.wav", { volume = 0.6 })
        gameObject.destroy()
    elseif age > 20 then
        gameObject.destroy()
    end
end
