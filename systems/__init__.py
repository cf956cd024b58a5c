"""Behaviour over components: what happens in a step."""
