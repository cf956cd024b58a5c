"""The settings of Rapier's solver."""

import rapier3d as rp

from jostle.components.limits import MAX_SPEED
from jostle.systems.physics.tolerances import PREDICTION, RECYCLING

SUBSTEPS = 4
_PARTING_SPEED = 3.0
_WARM_START_IF_STIFF = 0.97
"""Stiff contacts lose the damping that keeps a tall stack from swaying. This gives it back."""


def configure(
    world: rp.PhysicsWorld, dt: float, length_unit: float = 1.0, time_unit: float = 1.0, zoom: float = 1.0
) -> None:
    """Rapier's own unit of length is the tier's. What would show on larger bodies follows the metre."""
    parameters, metre = world.integration_parameters, length_unit / time_unit**2
    parameters.dt, parameters.length_unit = dt, length_unit * zoom
    parameters.normalized_max_linear_velocity = MAX_SPEED / min(length_unit, 1.0)
    parameters.normalized_max_corrective_velocity = _PARTING_SPEED * metre / length_unit
    # Its own sweep stalls a ball at each facet of a curved ramp. The time-of-impact pass does that work.
    parameters.max_ccd_substeps = 0
    # Events follow the contacts that Rapier predicts and recycles, so both must stay close to a real touch.
    parameters.normalized_prediction_distance = PREDICTION * metre / length_unit
    parameters.normalized_contact_recycle_distance = RECYCLING
    # A contact is a spring, which gives by a fixed distance under each body's weight: too far for a small pile.
    # Damping grows with the stiffness, so that large bodies part no faster.
    stiffer = 2 / time_unit if time_unit < 1 else 1
    parameters.contact_softness = rp.SpringCoefficients(30 * stiffer, 10 * stiffer)
    parameters.static_contact_softness = rp.SpringCoefficients(60 * stiffer, 10 * stiffer)
    parameters.warmstart_coefficient = _WARM_START_IF_STIFF if time_unit < 1 else 1.0
