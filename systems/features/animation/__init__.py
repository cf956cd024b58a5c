"""Playback of named clips, which sprites and models share."""
