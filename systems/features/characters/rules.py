from collections.abc import Iterable

from jostle.components import Body, Character, Collider
from jostle.components.spatial import ORIGIN, Quat
from jostle.systems.geometry.forms import capsule_form
from jostle.systems.physics.backend import Capability
from jostle.systems.physics.rules import PhysicsRules
from jostle.systems.physics.solid import Part, Solid
from jostle.systems.world.node import Node

_DEFAULT = Character()


class CharacterRules(PhysicsRules):
    key, replaces_collider, role, needs_3d = Character.key, True, "capsule", "characters without lock_2d"
    push_warning = (
        '"{id}" is a character, which has no rigid body, so forces and velocities do not affect it. '
        "Use setCharacterVelocity in Lua, or character_velocity in Python."
    )
    child_warning = (
        '"{parent}" has no collider, because the character "{id}" is its child. '
        "Take the character out of it: a character rides what it stands on without being its child."
    )

    def parts(self, node: Node, collider: Collider) -> tuple[Part, ...]:
        character, (x, y, z) = node.get(Character) or _DEFAULT, node.scale
        form = capsule_form(character.radius * max(x, z), character.height * y)
        return (Part(form, ORIGIN, collider.friction, collider.restitution),)

    def mass(self, node: Node) -> float:
        return (node.get(Character) or _DEFAULT).mass

    def needs(self, component: Character, rotation: Quat | None) -> Iterable[Capability]:
        return () if component.lock_2d else super().needs(component, rotation)

    def adjust(self, solid: Solid) -> None:
        # In 2D a body beside the character has lock_2d by default, which must not overrule the character's own.
        by_body = solid.lock_2d and solid.node.world.physics.dimensions == 3
        solid.lock_2d = by_body or (solid.node.get(Character) or _DEFAULT).lock_2d
        if (body := solid.node.get(Body)) and body.lock_position:
            solid.node.world.journal.warn(
                f'"{solid.node.id}" is a character, so body.lock_position does not hold it. Set character.lock_2d.'
            )
