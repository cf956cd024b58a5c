"""pybullet without its banner, and the solver's settings."""

import os
from typing import Any


def _import_quietly() -> Any:
    """The banner is written by C code, so only the file descriptor can silence it."""
    try:
        kept = os.dup(2)
    except OSError:
        kept = None
    try:
        if kept is not None:
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), 2)
        import pybullet
    finally:
        if kept is not None:
            os.dup2(kept, 2)
            os.close(kept)
    return pybullet


pb = _import_quietly()

CONTACT_ERP = 0.12
"""The share of an overlap that one step undoes. With more, tall stacks sway."""
SLOP, DEEP = 5e-4, 0.005
"""In length units: the overlap of a body at rest, and one whose undoing would visibly throw it."""


def solver_settings(dt: float, length_unit: float = 1.0, *, locked_bodies: bool = False) -> dict[str, Any]:
    """The arguments of `setPhysicsEngineParameter`."""
    return {
        "fixedTimeStep": dt,
        # The contacts of a locked body start each step from nothing, and so need longer.
        "numSolverIterations": 80 if locked_bodies else 50,
        "warmStartingFactor": 0.9,
        "solverResidualThreshold": 1e-8 * length_unit**2,
        "contactERP": CONTACT_ERP,
        "contactSlop": SLOP * length_unit,
        # Overlaps of over 0.04 are undone without adding speed. Were all, stacks would fall.
        "useSplitImpulse": 1,
        # Both sides' masks must agree.
        "collisionFilterMode": 0,
        # Boxes then lie flat on triangles, where they would rock from one point to the next.
        "enableSAT": 1,
        "enableFileCaching": 0,
    }
