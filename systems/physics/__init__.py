"""Rigid bodies: the rules, the engine seam, and one folder for each engine."""
