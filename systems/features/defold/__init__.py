"""Defold's Lua API: go, msg, factory, physics, bullet3d, on_message and on_input."""
