function init()
  game.state.starts = (game.state.starts or 0) + 1
  print("start", game.getStep(), math.random(1000), game.load("best"), game.load("place"))
end

function update()
  gameObject.addForce(60 * input.getAxis("left", "pad_right_trigger"), 0, 0)
  if input.wasPressed("jump") then gameObject.addImpulse(0, 1, 0) end
  if input.wasReleased("jump") then game.save("best", game.load("best") + 1) end
  if game.getStep() % 5 == 0 then
    local place, size, moved = gameObject.getPosition(), input.getScreenSize(), input.getMouseDelta()
    game.state["at " .. game.getStep()] = {
      place.x, place.y, place.z, input.getMousePosition().x, moved.x, input.getScroll(), size.x, game.load("best"),
    }
  end
end
