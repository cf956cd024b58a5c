"""The benchmark scenes as bare loops on each engine, with Jostle's solver settings, reading every pose back."""

import time

from jostle.components import PhysicsSettings
from jostle.runtime.cli.workloads import BALL_RADIUS, BOX_WIDTH, ball_places, tumbling_poses

DT, STEPS, FRICTION = 1 / 60, 300, 0.2


def timed(step, clock=time.process_time):
    step()
    started = clock()
    for _ in range(STEPS):
        step()
    return (clock() - started) / STEPS


def rapier_query(kind, floor):
    """Seconds for one of the queries of calls.py, in the same world."""
    import rapier3d as rp
    import trimesh
    from calls import PROBES, WAYS, crowd

    world = rp.PhysicsWorld(gravity=(0, 0, 0), auto_update_query=False)
    entries, way = crowd(1, floor), WAYS[floor]
    if floor == "mesh":
        mesh = trimesh.load(entries.pop(0)["shape"]["file"])
        world.add_collider(rp.Collider.trimesh(mesh.vertices.astype("float32"), mesh.faces.astype("uint32")))
    for entry in entries:
        size = entry["shape"].get("size")
        shape = rp.Collider.cuboid(*(side / 2 for side in size)) if size else rp.Collider.ball(0.5)
        world.add_collider(shape.translation(tuple(entry["position"])))
    world.update_query_pipeline()
    tree, ball, reach = world.query_pipeline, rp.SharedShape.ball(0.3), rp.SharedShape.ball(1.5)
    options, box = rp.ShapeCastOptions(1.0), rp.SharedShape.cuboid(1.5, 1, 1)

    def pose(place):
        return rp.Isometry3(rp.Vec3(*place), rp.Rotation3.identity())

    query = {
        "ray": lambda place: tree.cast_ray_and_get_normal(rp.Ray(place, way), 1.0, True),
        "overlap": lambda place: tree.intersect_shape(pose(place), reach, lambda handle: True),
        "box": lambda place: tree.intersect_shape(pose(place), box, lambda handle: True),
        "sweep": lambda place: tree.cast_shape(pose(place), way, ball, options),
    }[kind]
    return timed(lambda: [query(place) for place in PROBES]) / len(PROBES)


def lua():
    """The movers' script with nothing of Jostle: no checks, no guards, and no world to tell."""
    from lupa import lua54

    return timed(
        lua54.LuaRuntime().execute("""collectgarbage("generational")
        local Vector, updates = {}, {}
        for index = 1, 5000 do
            local place, own = { 0.0, 0.0, 0.0 }, {}
            function own.getPosition() return setmetatable({ x = place[1], y = place[2], z = place[3] }, Vector) end
            function own.setPosition(x, y, z) place[1], place[2], place[3] = x, y, z end
            updates[index] = load([[return function(dt)
                local position = gameObject.getPosition()
                gameObject.setPosition(position.x + dt, position.y, position.z)
            end]], "mover", "t", { gameObject = own })()
        end
        return function() for index = 1, #updates do updates[index](1 / 60) end end""")
    )


def rapier(clock=time.process_time):
    import rapier3d as rp

    from jostle.systems.physics.backends.rapier.builders import isometry
    from jostle.systems.physics.backends.rapier.solver import configure

    world = rp.PhysicsWorld(gravity=(0, -9.81, 0), auto_update_query=False)
    configure(world, DT)
    world.set_num_threads(1)
    world.add_body(
        rp.RigidBody.fixed().translation((0, -0.5, 0)), [rp.Collider.cuboid(400, 0.5, 400).friction(FRICTION)]
    )
    cube = rp.Collider.cuboid(0.5, 0.5, 0.5).friction(FRICTION).density(1000)
    builders = (rp.RigidBody.dynamic().position(isometry(pose)).angular_damping(0.05) for pose in tumbling_poses())
    bodies = [world.rigid_bodies[world.add_body(builder, [cube])] for builder in builders]

    def step():
        world.step()
        return [(body.translation.to_tuple(), body.rotation.to_tuple()) for body in bodies]

    return timed(step, clock)


def bullet():
    from jostle.systems.physics.backends.bullet.client import pb, solver_settings

    pb.connect(pb.DIRECT)
    pb.setGravity(0, -9.81, 0)
    pb.setPhysicsEngineParameter(**solver_settings(DT))

    def box(shape, mass, pose):
        body = pb.createMultiBody(mass, shape, -1, pose[:3], pose[3:], useMaximalCoordinates=True)
        sleep = pb.ACTIVATION_STATE_ENABLE_SLEEPING
        pb.changeDynamics(
            body, -1, lateralFriction=FRICTION**0.5, linearDamping=0, angularDamping=0.05, activationState=sleep
        )
        return body

    box(pb.createCollisionShape(pb.GEOM_BOX, halfExtents=(400, 0.5, 400)), 0, (0, -0.5, 0, 0, 0, 0, 1))
    cube = pb.createCollisionShape(pb.GEOM_BOX, halfExtents=(0.5, 0.5, 0.5))
    bodies = [box(cube, 1000, pose) for pose in tumbling_poses()]

    def step():
        pb.stepSimulation()
        return [pb.getBasePositionAndOrientation(body) for body in bodies]

    return timed(step)


def pymunk():
    import pymunk as pm
    from pymunk import batch

    from jostle.systems.physics.backends.pymunk.solver import new_space, substeps_in

    space, side = new_space(PhysicsSettings()), BOX_WIDTH / 2
    for left, bottom, right, top in ((-400, -1, 400, 0), (-side - 1, 0, -side, 40), (side, 0, side + 1, 40)):
        space.add(pm.Poly(space.static_body, [(left, bottom), (right, bottom), (right, top), (left, top)]))
    for place in ball_places():
        mass = 4188.79 * BALL_RADIUS**3
        body = pm.Body(mass, 0.4 * mass * BALL_RADIUS**2)
        body.position = place
        space.add(body, pm.Circle(body, BALL_RADIUS))
    for shape in space.shapes:
        shape.friction = FRICTION**0.5
    poses, substeps = batch.Buffer(), substeps_in(DT)

    def step():
        for _ in range(substeps):
            space.step(DT / substeps)
        poses.clear()
        batch.get_space_bodies(
            space, batch.BodyFields.BODY_ID | batch.BodyFields.POSITION | batch.BodyFields.ANGLE, poses
        )

    return timed(step)
