"""Wiring: the game, its schedule, scene files and the commands."""
