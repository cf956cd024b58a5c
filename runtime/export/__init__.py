"""`jostle export`: a game, Jostle, its libraries and a Python, as a folder and an archive for each system."""
