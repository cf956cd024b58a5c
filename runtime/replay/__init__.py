"""Recording, replaying and rewinding."""
