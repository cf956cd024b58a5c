"""Vehicles on ray-cast wheels, above the engine seam."""
