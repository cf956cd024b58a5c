"""Vehicles on sprung wheels, above the engine seam."""
