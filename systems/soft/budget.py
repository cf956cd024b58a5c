"""The limit on soft vertices, which is checked before any are made."""

from collections.abc import Iterable
from typing import Any

from jostle.components import Cloth, Cube, Hull, JostleError, Mesh, Shape, SoftBody
from jostle.components.limits import MAX_SOFT_VERTICES
from jostle.components.spatial import ONE
from jostle.systems.files import GameFolder
from jostle.systems.soft.cages import cage_of, ring_count


def vertex_count(components: Iterable[Any], folder: GameFolder) -> int:
    """Of an object with these components. Of two of one kind, the later counts."""
    shape = soft = cloth = None
    for component in components:
        if isinstance(component, Shape):
            shape = component
        elif isinstance(component, SoftBody):
            soft = component
        elif isinstance(component, Cloth):
            cloth = component
    if cloth is not None:
        return (cloth.segments[0] + 1) * (cloth.segments[1] + 1)
    if shape is None or soft is None or not soft.enabled:
        return 0
    if isinstance(shape, Mesh | Hull):
        return len(cage_of(shape, soft, ONE, folder).rest)
    return soft.resolution**3 if isinstance(shape, Cube) else 2 + ring_count(shape, soft) * soft.radial_segments


def check_total(objects: Iterable[Iterable[Any]], folder: GameFolder, existing: int = 0) -> None:
    """`objects` holds the components of each new one."""
    total = existing
    for components in objects:
        total += vertex_count(components, folder)
        if total > MAX_SOFT_VERTICES:
            raise JostleError(
                f"A game holds at most {MAX_SOFT_VERTICES:,} soft vertices, and this would make {total:,} or more. "
                "Use fewer soft bodies, or lower their segments, resolution or vertex_budget."
            )
