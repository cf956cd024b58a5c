"""Keys, mouse and game pads."""
