"""Volumes that report what enters and leaves them."""
