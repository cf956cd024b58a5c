"""The window, and pictures of a game without one. Only a window or a picture imports pyglet."""
