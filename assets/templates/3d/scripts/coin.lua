function init()
  gameObject.registerForCollisions()
end

function update(dt)
  gameObject.setEuler(90, game.getTime() * 120, 0)
end

function onTriggerEnter(other)
  if other.id == "player" then
    gameObject.getObject("score").send("collected")
    audio.play("sounds/coin.wav")
    gameObject.destroy()
  end
end
