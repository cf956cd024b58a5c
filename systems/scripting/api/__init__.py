"""The declared functions that belong to no feature."""

MODULES = tuple(f"{__name__}.{name}" for name in ("objects", "poses", "bodies", "queries", "game", "draw", "private"))
