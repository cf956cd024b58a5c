-- Casts a ring of rays, draws them, and turns away from whatever is near ahead.
local RAYS, RANGE, SPEED = 180, 14, 2.5
local NEAR, FAR = vmath.vector3(1, 0.25, 0.2), vmath.vector3(0.2, 0.6, 1)
local turning = 0

function update(dt)
    local world, origin, forward = bullet3d.get_world(), gameObject.getPosition(), gameObject.getForward()
    local nearest, nearest_side = RANGE, 0
    for index = 1, RAYS do
        local angle = (index / RAYS - 0.5) * 2 * math.pi
        local ray = vmath.rotate(vmath.quat_rotation_y(angle), forward) * RANGE
        -- The rover needs no filter: a ray does not hit the shape that it starts in.
        local hit = bullet3d.world.cast_ray_closest(world, origin, ray)
        if hit then
            draw.line(origin, hit.point, vmath.lerp(hit.fraction, NEAR, FAR))
            local distance = hit.fraction * RANGE
            if math.cos(angle) > 0 and math.abs(math.sin(angle)) * distance < 0.8 and distance < nearest then
                nearest, nearest_side = distance, angle > 0 and 1 or -1
            end
        end
    end
    -- It keeps to one way round until the road is clear, or it would dither in corners.
    if nearest > 3 then turning = 0 elseif turning == 0 then turning = -nearest_side end
    gameObject.setAngularVelocity(0, 2 * turning, 0)
    gameObject.setLinearVelocity(forward * SPEED * vmath.clamp((nearest - 0.9) / 2, 0, 1))
end
