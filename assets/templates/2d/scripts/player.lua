local start

function init()
  start = gameObject.getPosition()
end

local function is_on_ground()
  return #gameObject.raycast({ 0, -1, 0 }, 0.65, { ignoreSensors = true }) > 0
end

function update(dt)
  -- Ease towards the wanted speed, and leave the rest to physics.
  local velocity = gameObject.getLinearVelocity()
  local wanted = input.getAxis("left", "right") * properties.speed
  velocity.x = vmath.lerp(math.min(1, 10 * dt), velocity.x, wanted)
  if input.wasPressed("jump") and is_on_ground() then velocity.y = properties.jump_speed end
  gameObject.setLinearVelocity(velocity)

  if gameObject.getPosition().y < -10 then gameObject.resetPhysicsState(start) end
end
