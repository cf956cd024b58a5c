local collected = 0

function onMessage(name)
  if name == "collected" then collected = collected + 1 end
end

function update(dt)
  local left = #gameObject.getObjectsByTag("coin")
  if left > 0 then
    gameObject.set("text", "value", string.format("Coins: %d of %d", collected, collected + left))
  else
    gameObject.set("text", "value", "You win! Press R to play again.")
  end

  if input.wasPressed("restart") then game.restart() end
end
