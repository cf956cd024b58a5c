from jostle.systems.features.joints.rules import JointRules
from jostle.systems.features.joints.system import Joints
from jostle.systems.physics.system import Physics
from jostle.systems.rendering.extensions import Drawing
from jostle.systems.scripting.system import Scripting
from jostle.systems.world.app import App
from jostle.systems.world.node import Node


def install(app: App) -> None:
    app[Physics].add_rules(JointRules())
    joints = app.add(Joints(app[Physics]))
    broken: list[tuple[Node, float]] = []

    def announce(dt: float) -> None:
        while broken:
            node, force = broken.pop(0)
            app[Scripting].send(node, "joint_broken", {"force": force}, sender=node.id, now=True)

    app.add_processor("forces", joints)
    app.add_processor("after_physics", lambda dt: broken.extend(joints.find_broken(dt)))
    app.add_processor("callbacks", announce, name="callbacks")
    app.add(Drawing(f"{__package__}.drawing:JointDrawing"))
