"""Shapes and the exact tests between them, the same on every engine."""
