"""Paths over the static colliders, and the agents that follow them."""
