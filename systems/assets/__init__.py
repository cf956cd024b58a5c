"""Readers of the files that a game brings."""
