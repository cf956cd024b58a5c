"""Sparks, smoke and rain: arrays, which no other system sees."""
