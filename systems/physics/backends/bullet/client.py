"""pybullet without its banner, and the solver's settings."""

import os
from typing import Any

from jostle.systems.physics.tolerances import REST_OVERLAP

CONTACT_ERP = 0.12
"""The share of an overlap that the solver undoes in one step. With more, tall stacks sway."""
Point = tuple[Any, ...]
"""A row of `getContactPoints`."""
A, B, ON_A, ON_B, NORMAL, DISTANCE, FORCE = 1, 2, 5, 6, 7, 8, 9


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


def solver_settings(dt: float, length_unit: float = 1.0, *, locked_bodies: bool = False) -> dict[str, Any]:
    """The arguments of `setPhysicsEngineParameter`."""
    return {
        "fixedTimeStep": dt,
        # The contacts of a locked body start each step from nothing, and so need longer.
        "numSolverIterations": 80 if locked_bodies else 50,
        # Islands that are solved in a batch all stop iterating together, and so would depend on each other.
        "minimumSolverIslandSize": 1,
        "deterministicOverlappingPairs": 1,
        "warmStartingFactor": 0.9,
        "solverResidualThreshold": 1e-8 * length_unit**2,
        "contactERP": CONTACT_ERP,
        "contactSlop": REST_OVERLAP * length_unit,
        # Overlaps of over 0.04 units are undone without adding speed. If all were, stacks would fall.
        "useSplitImpulse": 1,
        "splitImpulsePenetrationThreshold": -0.04 * length_unit,
        # Both sides' masks must agree.
        "collisionFilterMode": 0,
        # Boxes then lie flat on triangles, where they would rock from one point to the next.
        "enableSAT": 1,
        "enableFileCaching": 0,
    }
