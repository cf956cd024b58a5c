"""Bots that play a game many times, and report what goes wrong."""
