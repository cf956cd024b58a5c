"""The Lua host."""
