"""Corrections to what an engine's solver did, named for the physical effect. None imports an engine."""
