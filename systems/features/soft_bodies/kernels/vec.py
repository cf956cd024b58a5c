"""Vector arithmetic on tuples, compiled for the kernels."""

import math

from jostle.components.spatial import Vec
from jostle.systems.base import vectors
from jostle.systems.features.soft_bodies.kernels.jit import inner

add, sub = inner(vectors.add), inner(vectors.sub)
scaled, add_scaled = inner(vectors.scaled), inner(vectors.add_scaled)
times, dot, cross = inner(vectors.times), inner(vectors.dot), inner(vectors.cross)


@inner
def length(a: Vec) -> float:
    return math.sqrt(a[0] * a[0] + a[1] * a[1] + a[2] * a[2])
