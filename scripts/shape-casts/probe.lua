-- Sweeps this object's shape down while turning it, and shows it where the sweep stops.
local TRAVEL = vmath.vector3(0, -8, 0)
local top, shape

local function query_shape()
    local kinds, kind = bullet3d.shape, gameObject.get("shape", "type")
    if kind == "cube" then return { type = kinds.SHAPE_TYPE_BOX, dimensions = gameObject.get("shape", "size") } end
    if kind == "hull" then return { type = kinds.SHAPE_TYPE_HULL, vertices = gameObject.get("shape", "vertices") } end
    local diameter = 2 * gameObject.get("shape", "radius")
    if kind == "sphere" then return { type = kinds.SHAPE_TYPE_SPHERE, diameter = diameter } end
    return { type = kinds.SHAPE_TYPE_CAPSULE, diameter = diameter, height = 2 * gameObject.get("shape", "half_height") }
end

function init()
    top, shape = gameObject.getPosition(), query_shape()
end

function lateUpdate(dt)
    local sway = math.sin(game.getTime() * 0.8)
    shape.position, shape.rotation = top + vmath.vector3(sway, 0, 0), vmath.quat()
    shape.target_rotation = vmath.quat_rotation_z(2 * sway)
    local hit = bullet3d.world.cast_shape_closest(bullet3d.get_world(), shape, TRAVEL)
    gameObject.setPosition(shape.position + TRAVEL * hit.fraction)
    gameObject.setRotation(vmath.slerp(hit.fraction, shape.rotation, shape.target_rotation))
    draw.line(shape.position, gameObject.getPosition(), gameObject.get("material", "color"))
    draw.line(hit.point, hit.point + hit.normal * 1.5)
    draw.sphere(hit.point, 0.08)
end
