function init()
  gameObject.registerForCollisions()
end

function onTriggerEnter(other)
  if other.id == "player" then
    gameObject.getObject("score").send("collected")
    gameObject.destroy()
  end
end
