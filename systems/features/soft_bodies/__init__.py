"""Soft bodies and cloth: one position-based solver, above the engines."""
