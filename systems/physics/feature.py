from jostle.systems.physics.crowding import Crowding
from jostle.systems.physics.system import Physics
from jostle.systems.world.app import App


def install(app: App) -> None:
    physics, add = app[Physics], app.add_processor
    app.add(physics.filters)
    add("kinematics", app.add(Crowding(physics.solids)))
    add("kinematics", physics.dynamics.prepare)
    add("physics", physics.dynamics.step, name="engine")
    add("events", physics.contacts, name="contacts", when=(physics.contacts.in_use,))
    add("events", physics.deferred, name="casts", when=(physics.deferred.queued,))
    add("cast_callbacks", physics.deferred.deliver, name="callbacks", when=(physics.deferred.computed,))
    add(
        "cleanup", physics.motions.drop_paused_forces, name="destroy", while_paused=True, when=(physics.motions.forced,)
    )
