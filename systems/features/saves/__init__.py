"""What a game keeps between runs."""
