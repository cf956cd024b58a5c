"""The engine for scenes whose bodies are all locked to the XY plane."""
