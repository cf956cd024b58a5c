"""Flat pictures, and their frame animations."""
