"""What Python programs use: the game, its objects and its queries."""
