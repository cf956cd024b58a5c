"""Rays, sweeps, overlaps and contact tests."""
