-- Lays the road through some corners, and leaves its points in game.state.road for the driver.
local CORNERS = {
    { -40, 35 }, { -40, 0 }, { -40, -35 }, { -30, -62 }, { 5, -60 }, { 12, -25 },
    { 45, -20 }, { 55, 15 }, { 35, 55 }, { 0, 62 }, { -35, 65 },
}
local PIECES = 8
local ICY_CORNER, CRATES_AT = 8, 76

local function corner(index)
    local x, z = table.unpack(CORNERS[(index - 1) % #CORNERS + 1])
    return vmath.vector3(x, 0, z)
end

-- A cubic B-spline, which rounds each corner off.
local function curve(index, t)
    local a, b, c, d = corner(index - 1), corner(index), corner(index + 1), corner(index + 2)
    return (a * (1 - t) ^ 3 + b * (3 * t ^ 3 - 6 * t ^ 2 + 4) + c * (1 + 3 * (t + t ^ 2 - t ^ 3)) + d * t ^ 3) / 6
end

local function above(point, height)
    return point + vmath.vector3(0, height, 0)
end

function init()
    local road = {}
    for index = 1, #CORNERS * PIECES do
        local near, piece = (index - 1) // PIECES + 1, (index - 1) % PIECES
        local from, to = curve(near, piece / PIECES), curve(near, (piece + 1) / PIECES)
        local way = vmath.normalize(to - from)
        local side = vmath.vector3(-way.z, 0, way.x)
        local facing = vmath.quat_rotation_y(math.atan(-way.x, -way.z))
        local icy = near == ICY_CORNER
        road[index] = { position = from, facing = facing, icy = icy }

        gameObject.spawn(icy and "ice" or "gravel", (from + to) / 2, facing).setScale(1, 1, vmath.length(to - from) + 1.5)
        if index % 3 == 0 then
            gameObject.spawn("marker", above(from + side * 5.7, 0.4))
            gameObject.spawn("marker", above(from - side * 5.7, 0.4))
            gameObject.spawn("tree", above(from + side * (index % 2 == 0 and 12 or -13), 1.5))
        end
        if index == CRATES_AT then
            for row = 0, 2 do
                for column = row / 2 - 1.5, 1.5 - row / 2 do
                    gameObject.spawn("crate", above(from + side * column, 0.5 + 0.9 * row), facing)
                end
            end
        end
    end
    game.state.road = road
end
