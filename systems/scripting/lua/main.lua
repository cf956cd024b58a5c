-- Loads the library. Each of these adds to the scripts' globals, or to the entries that Python calls.
for _, name in ipairs({ "sandbox", "dates", "vmath", "game_state", "modules", "scripts" }) do require(name) end
require("guards").arm()
return require "entry"
