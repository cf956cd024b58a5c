-- On a slider. It sets the volume of the bus `properties.bus`, and keeps it in the saves.
local key = properties.bus .. "_volume"

function init()
    local volume = game.load(key) or gameObject.get("slider", "value")
    gameObject.set("slider", "value", volume)
    audio.setVolume(properties.bus, volume)
end

function onChange(volume)
    audio.setVolume(properties.bus, volume)
    game.save(key, volume)
    if properties.sample then audio.play(properties.sample, { bus = properties.bus }) end
end
