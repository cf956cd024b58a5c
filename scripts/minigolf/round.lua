-- The score card. It lives in game.state, which outlasts the change of scene from hole to hole.
local PARS, MOST_STROKES = { 3, 3, 4 }, 8
local VERDICTS = { [-2] = "Eagle!", [-1] = "Birdie!", [0] = "Par", "Bogey", "Double bogey" }
local hole, card = properties.hole, nil

local function write(id, words)
    gameObject.getObject("round/" .. id).set("text", "value", words)
end

local function sum(list)
    local total = 0
    for _, number in ipairs(list) do total = total + number end
    return total
end

local function add_strokes(count)
    card[hole] = math.min(card[hole] + count, MOST_STROKES)
    write("hole", string.format("Hole %d of %d\nPar %d", hole, #PARS, PARS[hole]))
    write("strokes", string.format("Strokes %d\nTotal %d", card[hole], sum(card)))
end

local function finish(verdict, sound)
    game.state.holed = true
    print(string.format("Hole %d: %d strokes. %s", hole, card[hole], verdict))
    if hole < #PARS then
        write("banner", verdict .. "\nSpace: next hole")
    else
        local best = math.min(sum(card), game.load("best") or sum(card))
        game.save("best", best)
        local result = string.format("Round over: %d strokes, par %d", sum(card), sum(PARS))
        write("banner", string.format("%s\n%s\nBest %d. R plays again.", verdict, result, best))
        print(result)
        sound = "win"
    end
    audio.play("assets/sounds/" .. sound .. ".wav")
end

function init()
    if hole == 1 then game.state.card = {} end
    card, game.state.holed = game.state.card or {}, false
    for number = 1, hole do card[number] = card[number] or 0 end
    add_strokes(0)
end

function update()
    if input.wasPressed("r") then
        game.loadScene("assets/scenes/minigolf.toml")
    elseif game.state.holed and hole < #PARS and input.wasPressed("space") then
        game.loadScene("assets/scenes/minigolf/hole-" .. hole + 1 .. ".toml")
    end
end

function onMessage(name)
    if game.state.holed then return end
    if name == "stroke" then
        add_strokes(1)
        write("banner", "")
    elseif name == "lost" then
        add_strokes(1)
        write("banner", "Lost ball: one more stroke")
        audio.play("assets/sounds/splash.wav")
    elseif name == "holed" then
        local flag = gameObject.getObject("cup/flag")
        flag.set("material", "flash", 1)
        tween.to(flag, "material.flash", 0, 0.8)
        gameObject.spawn("cheer", flag.getWorldPosition())
        finish(card[hole] == 1 and "Hole in one!" or VERDICTS[card[hole] - PARS[hole]] or "In at last", "bonus")
    elseif name == "at_rest" and card[hole] == MOST_STROKES then
        finish("Out of strokes", "lose")
    end
end
