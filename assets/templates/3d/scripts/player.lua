local start

function init()
  start = gameObject.getPosition()
end

local function is_on_ground()
  return #gameObject.raycast({ 0, -1, 0 }, 0.6, { ignoreSensors = true }) > 0
end

function update(dt)
  if game.isPaused() then return end
  local wish = vmath.vector3(input.getAxis("left", "right"), 0, input.getAxis("forward", "back"))
  if vmath.length(wish) > 1 then wish = vmath.normalize(wish) end
  local mass = gameObject.getMass()
  gameObject.addForce(wish * (properties.acceleration * mass))

  if input.wasPressed("jump") and is_on_ground() then
    gameObject.addImpulse(0, properties.jump_speed * mass, 0)
  end

  if gameObject.getPosition().y < -10 then gameObject.resetPhysicsState(start) end
end
