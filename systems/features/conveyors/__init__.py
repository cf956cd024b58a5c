"""Surfaces that carry things by friction."""
