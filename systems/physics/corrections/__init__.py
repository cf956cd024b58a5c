"""What is put right after an engine's solver, by physical effect."""
