"""One character controller, above the engine seam."""
