"""The settings of Rapier's solver."""

import rapier3d as rp

from jostle.components.limits import MAX_SPEED
from jostle.systems.physics.tolerances import PREDICTION, RAPIER_OVERLAP, RECYCLING

SUBSTEPS = 4


def configure(world: rp.PhysicsWorld, dt: float, length_unit: float = 1.0, time_unit: float = 1.0) -> None:
    """Gives a world the solver's settings."""
    parameters = world.integration_parameters
    parameters.dt, parameters.length_unit = dt, length_unit
    parameters.normalized_max_linear_velocity = MAX_SPEED / min(length_unit, 1.0)
    # Its own sweep stalls a ball at each facet of a curved ramp. The time-of-impact pass does that work.
    parameters.max_ccd_substeps = 0
    # Events follow the contacts that Rapier predicts and recycles, so both must stay close to a real touch.
    parameters.normalized_prediction_distance = PREDICTION / time_unit**2
    parameters.normalized_contact_recycle_distance = RECYCLING
    parameters.normalized_allowed_linear_error = RAPIER_OVERLAP
    # A contact is a spring, which gives by a fixed distance under a body's weight. It is made stiffer for small bodies,
    # and damped as much more, so that it parts large ones no faster.
    stiffer = 2 / time_unit if time_unit < 1 else 1
    # With one pass, stiff contacts let a tall stack of large bodies sway.
    parameters.num_internal_pgs_iterations = 1 if time_unit == 1 else 2
    parameters.contact_softness = rp.SpringCoefficients(30 * stiffer, 10 * stiffer)
    parameters.static_contact_softness = rp.SpringCoefficients(60 * stiffer, 10 * stiffer)
