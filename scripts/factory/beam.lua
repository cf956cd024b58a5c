-- When a parcel of its colour breaks the beam, the junction under it runs sideways for a moment.
local junction

function init()
    gameObject.registerForCollisions()
    junction = gameObject.getObject(properties.kind .. "-junction")
end

function onTriggerEnter(other)
    if gameObject.getObject(other.id).getVar("kind") == properties.kind then
        junction.set("conveyor", "velocity", { 0, 0, 2.6 })
        timer.delay(0.75, false, function()
            junction.set("conveyor", "velocity", { 2, 0, 0 })
        end)
    end
end
