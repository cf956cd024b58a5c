"""Buoyancy, drag and currents."""
