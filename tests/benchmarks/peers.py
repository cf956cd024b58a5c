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
