from jostle.systems.features.defold import activation, bodies, damping, gravity, queries, scripts, settings, shapes
from jostle.systems.features.defold.contacts import ContactMessages
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.system import Physics
from jostle.systems.scripting.host import Host
from jostle.systems.world.app import App


def install(app: App) -> None:
    physics, hosts = app[Physics], app.all(Host)

    def end_handle(old: Solid | None, new: Solid | None) -> None:
        if new is None and old is not None and old.node.active and hosts and old.node in hosts[0].records:
            hosts[0].notices.append((b"invalidate_handle", hosts[0].records[old.node]))

    for module in (activation, bodies, damping, gravity, queries, scripts, shapes):
        app.add(module.private)
    physics.solids.listeners.append(end_handle)
    physics.solids.adjusters.append(lambda solid: settings.adjust(physics, solid))
    timers = app.add(activation.Deactivation(physics, hosts))
    messages = ContactMessages(physics, hosts)
    app.add_processor("kinematics", timers.before_step, name="kinematics")
    app.add_processor("kinematics", lambda dt: gravity.apply_gravity(physics), name="kinematics")
    app.add_processor("after_physics", timers.after_step, name="kinematics")
    app.add_processor("events", messages.note_events, name="callbacks")
    app.add_processor("callbacks", messages.deliver, name="callbacks")
