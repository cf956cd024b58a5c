"""Models that are drawn apart from colliders, their clips, and what is attached to their nodes."""
