"""The solver's settings, apart from the engine so that a benchmark can give a bare space the same ones."""

import math

import pymunk

from jostle.components import PhysicsSettings
from jostle.systems.physics.tolerances import PYMUNK_OVERLAP, PYMUNK_SLEEP_SPEED

ITERATIONS = 20
SUBSTEP_RATE = 120
"""With fewer substeps a second, or fewer iterations, a heavy body sinks into a light one."""
IDLE_SECONDS = 0.5
SWAYING = 0.016
"""A thickness over gravity. With the usual iterations, a tower of boxes that are thinner sways until it falls."""


def substeps_in(dt: float, tier: int = 0) -> int:
    return max(1, math.ceil(dt * SUBSTEP_RATE - 1e-6)) * (1, 2, 8)[min(tier, 2)]


def new_space(settings: PhysicsSettings, tier: int = 0) -> pymunk.Space:
    """In world units, since pymunk has no unit of its own."""
    space = pymunk.Space()
    space.gravity, space.iterations = settings.gravity[:2], ITERATIONS * (3 if tier else 1)
    fit_tolerances(space)
    space.sleep_time_threshold = max(IDLE_SECONDS, 2 / settings.rate)
    space.collision_bias = 0.8**SUBSTEP_RATE
    space.solver_mode = pymunk.SolverMode.AUTO
    return space


def fit_tolerances(space: pymunk.Space, length_unit: float = 1.0, speed_unit: float = 1.0) -> None:
    space.collision_slop = PYMUNK_OVERLAP * length_unit
    space.idle_speed_threshold = PYMUNK_SLEEP_SPEED * speed_unit
