"""What a joint needs of an engine."""

from collections.abc import Iterator

from jostle.components import Joint
from jostle.components.spatial import Quat
from jostle.systems.base import vectors
from jostle.systems.features.joints.planar import leaves_plane
from jostle.systems.physics.backend import Capability
from jostle.systems.physics.rules import PhysicsRules

_TYPES: dict[str, Capability] = {"slider": "slider joints", "distance": "distance joints", "cone": "cone joints"}
_SETTINGS: dict[str, Capability] = {
    "limits": "joint limits",
    "motor": "joint motors",
    "spring": "joint springs",
    "break_force": "breakable joints",
}


class JointRules(PhysicsRules):
    key, affects_solid = Joint.key, False

    def needs(self, component: Joint, rotation: Quat | None) -> Iterator[Capability]:
        yield "joints"
        if component.type in _TYPES:
            yield _TYPES[component.type]
        yield from (capability for name, capability in _SETTINGS.items() if getattr(component, name) is not None)
        if rotation and leaves_plane(component.type, vectors.rotate(rotation, vectors.unit(component.axis))):
            yield "joints out of the plane"
