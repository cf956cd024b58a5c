"""Rapier, the faster 3D engine."""
