"""Tile maps from Tiled: their cells, colliders, prefabs and drawing."""
