local start

function init()
  start = gameObject.getPosition()
end

function update(dt)
  if game.isPaused() then return end
  local run = input.getAxis("left", "right")
  local grounded = gameObject.isGrounded()

  -- Gravity adds up in the velocity's Y, so keep it unless jumping. Letting go early makes a lower jump.
  local rise = gameObject.getCharacterVelocity().y
  if input.wasPressed("jump") and grounded then rise = properties.jump_speed end
  if input.wasReleased("jump") and rise > 0 then rise = rise / 2 end
  if input.wasPressed("down") then gameObject.dropThrough() end
  gameObject.setCharacterVelocity(run * properties.speed, rise)

  if run ~= 0 then gameObject.set("sprite", "flip_x", run < 0) end
  if grounded then
    gameObject.playAnimation(run == 0 and "idle" or "run")
  else
    gameObject.playAnimation(rise > 0 and "jump" or "fall")
  end

  if gameObject.getPosition().y < -10 then gameObject.resetPhysicsState(start) end
end
