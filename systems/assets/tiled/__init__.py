"""Reads the maps of the Tiled editor, in TMX or JSON."""
