"""The extension point of physics: a feature subclasses `PhysicsRules` and passes it to `Physics.add_rules`."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from jostle.components import Collider
from jostle.components.body import Motion
from jostle.components.spatial import ZERO, Quat, Vec
from jostle.systems.geometry.placed import Bounds
from jostle.systems.physics.backend import Capability
from jostle.systems.physics.solid import Part, Role, Solid
from jostle.systems.world.node import Node

Components = Mapping[str, Any]
"""Of an object or a blueprint, by key."""


class PhysicsRules:
    """What one component means to physics. The defaults change nothing."""

    key: ClassVar[str]
    replaces_collider: ClassVar[bool] = False
    """Whether `role` and `parts` take the place of the object's shape."""
    role: ClassVar[Role | None] = None
    """None leaves the object with no collider."""
    motion: ClassVar[Motion | None] = None
    """Of the object and its children, where it has no body."""
    affects_solid: ClassVar[bool] = True
    """Whether a change to the component rebuilds the object's solid."""
    needs_3d: ClassVar[str] = ""
    """If only a 3D engine will do, what the refusal says that the object needs."""
    push_warning: ClassVar[str] = ""
    """For a push that does nothing. In the warnings, {id} and {parent} are filled in."""
    child_warning: ClassVar[str] = ""
    """For a parent that loses its own collider to this child."""
    member_warning: ClassVar[str] = ""
    """For a part of a compound."""

    def applies(self, components: Components) -> bool:
        return True

    def parts(self, node: Node, collider: Collider) -> tuple[Part, ...]:
        return ()

    def mass(self, node: Node) -> float | None:
        """In place of the body's."""
        return None

    def surface_velocity(self, component: Any) -> Vec:
        """In the object's frame."""
        return ZERO

    def adjust(self, solid: Solid) -> None:
        """Changes a solid that has just been built, before anything else sees it."""

    def bounds(self, node: Node) -> Bounds | None:
        """Of an object that has no collider."""
        return None

    def needs(self, component: Any, rotation: Quat | None) -> Iterable[Capability]:
        """Of an engine. `rotation` is the object's in the world, where that is known."""
        return ("three dimensions",) if self.needs_3d else ()

    def push(self, solid: Solid, linear: Vec, angular: Vec, *, instant: bool) -> None:
        """No engine holds a soft solid, so rules with that role must take its pushes and velocities."""
        raise NotImplementedError

    def set_velocity(self, solid: Solid, linear: Vec | None, angular: Vec | None) -> None:
        raise NotImplementedError
