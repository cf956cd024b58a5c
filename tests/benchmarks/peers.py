"""The other engines' side of compare.py. It runs under their own Python, and so imports nothing of Jostle.

python peers.py NAME < data.json
"""

import json
import os
import sys
import time

DT = 1 / 60


def panda_world(poses, gravity):
    from panda3d.bullet import BulletBoxShape, BulletRigidBodyNode, BulletWorld
    from panda3d.core import NodePath, Quat, Vec3

    world, root, paths = BulletWorld(), NodePath("root"), []
    world.set_gravity(Vec3(0, gravity, 0))
    floor, cube = BulletBoxShape(Vec3(400, 0.5, 400)), BulletBoxShape(Vec3(0.5))
    for shape, mass, (x, y, z, i, j, k, w) in [(floor, 0, (0, -0.5, 0, 0, 0, 0, 1)), *((cube, 1000, p) for p in poses)]:
        body = BulletRigidBodyNode("body")
        body.add_shape(shape)
        body.set_mass(mass)
        body.set_friction(0.2**0.5)
        paths.append(root.attach_new_node(body))
        paths[-1].set_pos_quat(Vec3(x, y, z), Quat(w, i, j, k))
        world.attach(body)
    world.do_physics(DT, 0)
    return world, paths


def panda_cubes(data):
    world, paths = panda_world(data["poses"], -9.81)
    started = time.process_time()
    for _ in range(300):
        world.do_physics(DT, 0)
        poses = [(path.get_pos(), path.get_quat()) for path in paths]
    spent = time.process_time() - started
    assert max(position.y for position, _ in poses) < 12
    return spent / 300


def panda_rays(data):
    from panda3d.core import Point3

    world, _paths = panda_world(data["poses"], 0)
    started = time.process_time()
    for _ in range(10):
        results = (world.ray_test_closest(Point3(x, 30, z), Point3(x, -10, z)) for x, z in data["rays"])
        hits = [(hit.node, hit.hit_pos, hit.hit_normal, hit.hit_fraction) for hit in results if hit.has_hit()]
        assert len(hits) == 10_000
    return (time.process_time() - started) / 10


def panda_horde(scene):
    """The scene's boxes and balls, with the balls' script in Python."""
    from panda3d import bullet
    from panda3d.core import NodePath, Point3, Vec3

    world, root, hunters = bullet.BulletWorld(), NodePath("root"), []
    world.set_gravity(Vec3(0, -9.81, 0))
    for entry in scene["objects"]:
        body, shape = bullet.BulletRigidBodyNode("body"), entry["shape"]
        path = root.attach_new_node(body)
        path.set_pos(*entry["position"])
        body.set_friction(0.2**0.5)
        if "body" in entry:
            body.add_shape(bullet.BulletSphereShape(shape["radius"]))
            body.set_mass(1)
            body.set_angular_factor(Vec3(0))
            body.set_deactivation_enabled(False)
            hunters.append((path, body, -path.get_x()))
        else:
            body.add_shape(bullet.BulletBoxShape(Vec3(*shape["size"]) / 2))
        world.attach(body)
    sensor = bullet.BulletGhostNode("sensor")
    sensor.add_shape(bullet.BulletSphereShape(1.5))
    sensor_path = root.attach_new_node(sensor)
    for step in range(70):
        if step == 10:
            started = time.process_time()
        for path, body, goal in hunters:
            here = path.get_pos()
            way = Vec3(goal - here.x, 0, 7.5 - here.z).normalized()
            ahead = world.ray_test_closest(here, Point3(here + way * 10))
            if ahead.has_hit() and ahead.get_hit_fraction() * 10 < 2:
                way = Vec3(-way.z, 0, way.x)
            sensor_path.set_pos(here)
            pace = 3 / (1 + 0.1 * len({touch.get_node1() for touch in world.contact_test(sensor).get_contacts()}))
            body.set_linear_velocity(Vec3(way.x * pace, body.get_linear_velocity().y, way.z * pace))
        world.do_physics(DT, 0)
    assert abs(hunters[0][0].get_x() + 45.7) < 0.5
    return (time.process_time() - started) / 60


def ursina_movers(_):
    from ursina import Entity, Ursina

    class Mover(Entity):
        def update(self):
            position = self.position
            self.position = (position.x + DT, position.y, position.z)

    app = Ursina(window_type="none", development_mode=False)
    movers = [Mover(model="cube") for _ in range(5000)]
    started = time.process_time()
    for _ in range(30):
        app.step()
    assert movers[0].x > 0.4
    return (time.process_time() - started) / 30


def ursina_launch(_):
    from ursina import Entity, Ursina

    app = Ursina(size=(1280, 720), development_mode=False)
    Entity(model="cube", scale=(20, 1, 20), y=-2)
    Entity(model="sphere")
    app.step()
    app.graphicsEngine.sync_frame()


if __name__ == "__main__":
    print("\nseconds", globals()[sys.argv[1]](json.load(sys.stdin)), flush=True)
    os._exit(0)
