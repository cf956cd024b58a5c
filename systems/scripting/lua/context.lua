-- The mutable state that the whole library shares: what is running, and the game's clock.
local settings = require "settings"

return {
  script = nil, -- the instance whose code is running
  depth = 0, -- of nested callbacks
  serial = 0, -- counts outermost callbacks, so that short ones never read the clock
  stop = nil, -- why the running callback must end; while set, nothing can catch the error
  interrupted = false, -- by Ctrl-C
  rethrown = nil, -- an error on its way out of a coroutine, with its place
  flush = nil, -- set while writes are queued for Python
  flush_poses = nil, -- set while poses are among them
  changes = 0, -- counts the times that Python has had a chance to change anything
  indexed = false, -- whether Python has had no chance to change a solid since proxies.lua last asked
  counted = 0, -- the kilobytes in use when a script was last charged
  metering = true, -- whether this callback is charged: if it loops or collects, and while the heap is large
  ceiling = settings.max_kilobytes, -- higher during an audit
  audit = nil, -- see memory.lua
  timings = nil, -- seconds by file, while profiling
  step = settings.step,
  time = 0,
  game_state = {},
}
