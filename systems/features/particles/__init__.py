"""Sparks, smoke and rain: rows of arrays, which no other system sees."""
