"""What the Lua library may ask of Python. Each public method is one call; Lua has checked its arguments."""
