"""Rigid bodies: the rules, the backend interface, and one folder for each engine."""
