"""Joints: from a component, through its authored frames, to a link in the engine."""
