"""Fields that change smoothly over time."""
