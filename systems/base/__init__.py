"""Vectors and arrays, the slot table, files and the journal."""
