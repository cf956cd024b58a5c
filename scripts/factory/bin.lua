-- Counts what falls into a bin, and ships the oldest parcel when the bin is full. The bin's name is its colour.
local ROOM = 3
local kind
local held = {}

function init()
    gameObject.registerForCollisions()
    kind = gameObject.getParent().getName()
    for _, wall in ipairs(gameObject.getParent().getChildren()) do
        wall.set("material", "color", game.state.colors[kind])
    end
end

function onTriggerEnter(other)
    local parcel = gameObject.getObject(other.id)
    if not parcel.getVar("kind") or parcel.getVar("counted") then
        return
    end
    parcel.setVar("counted", true)
    local column = parcel.getVar("kind") == kind and "sorted" or "astray"
    game.state[column] = game.state[column] + 1
    gameObject.getObject("tally").set("text", "value", ("Sorted %d, astray %d"):format(game.state.sorted, game.state.astray))
    table.insert(held, parcel)
    if #held > ROOM then
        table.remove(held, 1).destroy()
    end
end
