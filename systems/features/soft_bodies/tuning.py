"""From a body's settings to the solver's numbers.

A vertex weighs a kilogram at any size, so stiffness is scaled to the body: one setting then feels alike on all.
"""

import math

import numpy as np

from jostle.components import Cloth, SoftBody
from jostle.components.soft_body import USUAL_COMPLIANCE
from jostle.systems.base import arrays
from jostle.systems.features.soft_bodies.meshes import RestMesh
from jostle.systems.features.soft_bodies.records import EDGE, SUBSTEPS, TET, Table
from jostle.systems.features.soft_bodies.shells import volume_of

_EXIT_GAP = 0.01
"""The gap, in metres, at which a contact ends."""
_EARTH = 9.81
_RECOVERY_SPEED = 2.0
_WAVE_SPEED = {"lattice": 40.0, "shell": 30.0, "sheet": 90.0}
"""How fast a wave runs along the edges of a body of one metre, in metres a second."""
_SAG = {"lattice": 0.01, "shell": 0.002}
"""How far its weight would pull a vertex against shape matching alone, as a share of the body's size."""
_AUTO_PRESSURE = 4.0
"""Times the weight and the size."""
_BULK = 10.0
_DAMPING = 0.2
"""Times the frequency of shape matching."""
_LAG = 0.3
"""Times how long a wave takes to cross the body."""
_LOAD_DAMPING = {"lattice": 0.5, "shell": 0.5, "sheet": 2.0}
"""Like rubber, a body loses more when it is pressed harder. In seconds a metre."""
_ROLLING = 0.08
"""The patch that a body rests on resists its rolling, with a lever of this share of its radius."""
_LIMP_DAMPING = 1.5
_CRUMPLE = 50.0
"""How much more easily a sheet's edges shorten than stretch."""
_FOLD = 500.0
_FIRMEST = 10.0
_TAUTEST = 30.0
"""Times the usual stiffness of a shell's skin. A stiffer one, under pressure, gains energy as it lands."""


def tune(
    record: Table, mesh: RestMesh, settings: SoftBody | Cloth, gravity: float, metres: float, dt: float
) -> tuple[Table, Table]:
    """Fills in a body's record and returns its edges and cells. `metres` is the length of a world unit."""
    rest = mesh.rest
    record["bulk"] = record["stiffness"] = record["damping"] = record["inflation"] = record["rolling"] = 0
    # A slow step rate gets more rounds, so that a body is as stiff as at the usual one.
    record["iterations"] = rounds = settings.solver_iterations * min(max(round(60 * dt), 1), 8)
    kind = "lattice" if len(mesh.tets) else "shell" if mesh.closed else "sheet"
    extents = np.sort(np.ptp(rest, axis=0))
    volume = volume_of(rest, mesh.triangles) if mesh.closed else 0.0
    size = max(float(extents[:2].mean() if mesh.closed else extents[1:].mean()), 1e-9)
    gravity = max(gravity, _EARTH / metres)
    margin = min(0.02 / metres, 0.02 * size) if settings.vertex_radius is None else settings.vertex_radius

    edges = np.zeros(len(mesh.edges), EDGE)
    edges["a"], edges["b"] = mesh.edges.T
    lengths = edges["length"] = np.linalg.norm(rest[edges["a"]] - rest[edges["b"]], axis=1)
    spacing = max(float(np.median(lengths[: mesh.skin_edges])), 1e-9)
    wave_speed = _WAVE_SPEED[kind] / _EARTH**0.5 * math.sqrt(gravity * max(size, 1 / metres))
    usual = (np.maximum(lengths, spacing / 4) / wave_speed) ** 2
    edges["stretch"] = usual * (settings.edge_compliance / USUAL_COMPLIANCE)

    tets = np.zeros(len(mesh.tets), TET)
    firmness = pressure = 0.0
    if isinstance(settings, SoftBody) and kind == "lattice":
        give = settings.volume_compliance / USUAL_COMPLIANCE
        firmness, pressure = 1 / max(give, 1 / _FIRMEST), settings.pressure or 0.0
        tets["a"], tets["b"], tets["c"], tets["d"] = mesh.tets.T
        b, c, d = (rest[mesh.tets[:, corner]] - rest[mesh.tets[:, 0]] for corner in (1, 2, 3))
        tets["volume"] = arrays.dot(b, arrays.cross(c, d))
        tets["compliance"] = give * (tets["volume"] / wave_speed) ** 2
        edges["squeeze"] = edges["stretch"] / firmness
    elif isinstance(settings, SoftBody) and kind == "shell":
        enough = _AUTO_PRESSURE * len(rest) * gravity * size
        given = enough if settings.pressure is None else settings.pressure
        firmness, pressure = min((given / enough) ** 1.5, _FIRMEST), max(given - enough, 0.0)
        edges["stretch"] = np.maximum(edges["stretch"], usual / _TAUTEST)
        record["bulk"] = _BULK * enough * firmness / volume
        # It is the pressure that keeps a skin taut. With none it wrinkles like cloth.
        edges["squeeze"] = np.maximum(edges["stretch"], usual * (1 / max(firmness, 1e-9) - 1))
    else:
        edges["squeeze"] = edges["stretch"] + usual * _CRUMPLE
        if count := len(mesh.folds):
            folds = edges[-count:]
            folds["stretch"] = folds["squeeze"] = folds["stretch"] + usual[-count:] * _FOLD
        a, b, c = (rest[mesh.triangles[:, corner]] for corner in range(3))
        area = float(np.linalg.norm(arrays.cross(b - a, c - a), axis=1).sum()) / 2
        volume = area * 2 * max(margin, 0.005 * size)

    if mesh.closed:
        record["stiffness"] = stiffness = firmness * gravity / (_SAG[kind] * size)
        record["damping"] = _DAMPING * math.sqrt(stiffness)
        record["rolling"] = _ROLLING * size / 2 / float((rest**2).sum() * 2 / 3)
        # No more than stretches the skin by about half.
        substep = dt / (rounds * SUBSTEPS)
        record["inflation"] = min(pressure, float((lengths**2 / (edges["stretch"] + 8 * substep**2)).sum()) / 4)
    record["damping"] += _LIMP_DAMPING
    record["lag"], record["load_damping"] = _LAG * size / wave_speed, _LOAD_DAMPING[kind] * metres / len(rest)
    record["closed"], record["firm"], record["pinned"] = mesh.closed, firmness > 0.05, len(mesh.pinned) > 0
    record["size"], record["spacing"], record["volume"] = size, spacing, max(volume, 1e-30)
    # With no margin at all, a vertex could not tell which side of a triangle it is on.
    record["margin"] = max(margin, 1e-3 * min(size, 1 / metres))
    record["exit_gap"], record["recovery"] = min(_EXIT_GAP / metres, 0.05 * size), _RECOVERY_SPEED / metres
    return edges, tets
