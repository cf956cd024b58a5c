"""The limit on soft vertices, which is checked before any are made."""

import contextlib
from collections.abc import Iterable, Sequence
from typing import Any

from jostle.components import Cloth, Cube, Hull, JostleError, Mesh, Shape, SoftBody
from jostle.components.blueprint import Blueprint
from jostle.components.limits import MAX_SOFT_VERTICES
from jostle.components.shapes import SHAPES_2D
from jostle.components.spatial import ONE
from jostle.systems.base.files import GameFolder
from jostle.systems.features.soft_bodies.meshes import mesh_of, ring_count
from jostle.systems.world.node import Node
from jostle.systems.world.world import World


def vertex_count(components: Iterable[Any], folder: GameFolder) -> int:
    """Of an object with these components. Of two of one kind, the later counts."""
    by_key: dict[str, Any] = {part.key: part for part in components if isinstance(part, Shape | SoftBody | Cloth)}
    shape, soft, cloth = (by_key.get(kind.key) for kind in (Shape, SoftBody, Cloth))
    if cloth is not None:
        return int((cloth.segments[0] + 1) * (cloth.segments[1] + 1))
    if shape is None or soft is None or not soft.enabled:
        return 0
    if isinstance(shape, SHAPES_2D):
        raise JostleError(f'A soft body is 3D, so it cannot be a {shape.type}. Make its shape a "{shape.instead}".')
    if isinstance(shape, Mesh | Hull):
        return len(mesh_of(shape, soft, ONE, folder).rest)
    return int(soft.resolution**3 if isinstance(shape, Cube) else 2 + ring_count(shape, soft) * soft.radial_segments)


class Budget:
    """Disabled bodies count too, so that enabling one never fails."""

    def __init__(self, world: World) -> None:
        self._folder = world.folder
        self._counts: dict[Node, int] = {}
        self._total = 0
        self._changed = world.watch("soft_body", "cloth")
        world.vetoes.append(self._check_new)
        for key in ("soft_body", "cloth", "shape"):
            world.checks.setdefault(key, []).append(self._check_change)

    def refresh(self) -> None:
        for node in self._changed.drain() if self._changed else ():
            # One that is refused gets a warning when its body is built.
            with contextlib.suppress(JostleError):
                self.admit(node)

    def admit(self, node: Node) -> None:
        """Counts an object as it now is."""
        self._total -= self._counts.pop(node, 0)
        if node.alive and (count := vertex_count(node.components.values(), self._folder)):
            _check(self._total + count)
            self._counts[node] = count
            self._total += count

    def _check_new(self, entries: Sequence[Blueprint]) -> None:
        self.refresh()
        total = self._total
        for entry in entries:
            total += vertex_count(entry.components, self._folder)
            _check(total, entry.identity.id)

    def _check_change(self, component: Any, node: Node | None) -> None:
        if node is not None:
            self.refresh()
            count = vertex_count([*node.components.values(), component], self._folder)
            _check(self._total - self._counts.get(node, 0) + count, node.id)


def _check(total: int, id: str | None = None) -> None:
    if total > MAX_SOFT_VERTICES:
        culprit = f'"{id}"' if id else "this object"
        raise JostleError(
            f"A game holds at most {MAX_SOFT_VERTICES:,} soft vertices, and {culprit} would make {total:,}. "
            "Use fewer soft bodies, or lower their segments, resolution or vertex_budget."
        )
