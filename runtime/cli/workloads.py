"""The scenes that `jostle bench` times."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from jostle.runtime.api.game import Game

Table = dict[str, Any]
_CUBE, _FLOOR = {"type": "cube"}, {"position": [0, -0.5, 0], "shape": {"type": "cube", "size": [800, 1, 800]}}
GRID_SPACING, BALL_RADIUS, BOX_WIDTH = 1.8, 0.25, 30.0


@dataclass(frozen=True)
class Workload:
    description: str
    scene: Callable[[], Table]
    engine: str = "rapier"
    steps: int = 300
    settle: int = 1
    """Steps that are not timed. The first one hands the bodies to the engine."""

    def start(self, engine: str | None = None) -> Game:
        game = Game(self.scene(), engine=engine or self.engine, keep_saves=False)
        game.step(self.settle)
        return game


def tumbling_poses() -> list[list[float]]:
    """A 10 by 10 by 10 grid, each cube turned at random."""
    rng, poses = random.Random(1), []
    for index in range(1000):
        x, y, z = (GRID_SPACING * place for place in (index % 10 - 4.5, index // 100 + 1, index // 10 % 10 - 4.5))
        turn = [rng.gauss(0, 1) for _ in range(4)]
        poses.append([x, y, z, *(part / math.hypot(*turn) for part in turn)])
    return poses


def ball_places() -> list[tuple[float, float]]:
    rng = random.Random(2)
    return [((index % 50 - 24.5) * 0.58 + rng.uniform(-0.03, 0.03), 0.4 + index // 50 * 0.55) for index in range(2000)]


def _spread(count: int, spacing: float, height: float, **keys: Any) -> list[Table]:
    side = math.ceil(math.sqrt(count))
    places = (((n % side - side / 2) * spacing, height, (n // side - side / 2) * spacing) for n in range(count))
    return [{"position": list(place), **keys} for place in places]


def _lua(source: str) -> Table:
    return {"source": source}


def _cubes(**keys: Any) -> Table:
    cubes = [
        {"position": pose[:3], "rotation": pose[3:], "shape": _CUBE, "body": {}, **keys} for pose in tumbling_poses()
    ]
    return {"objects": [_FLOOR, *cubes]}


def _listening_cubes() -> Table:
    return _cubes(
        script=_lua("""local touching = 0
        function init() gameObject.registerForCollisions() end
        function onCollisionEnter(other) touching = touching + 1 end
        function onCollisionExit(other) touching = touching - 1 end""")
    )


def _movers() -> Table:
    script = _lua("""function update(dt)
        local position = gameObject.getPosition()
        gameObject.setPosition(position.x + dt, position.y, position.z)
    end""")
    return {"objects": _spread(5000, 2, 0, shape=_CUBE, collider={"visual_only": True}, script=script)}


def resting(count: int) -> Table:
    return {"objects": [_FLOOR, *_spread(count, 2, 0.5, shape=_CUBE, body={})]}


def _balls() -> Table:
    walls = [
        {"position": [side * (BOX_WIDTH + 1) / 2, 20, 0], "shape": {"type": "cube", "size": [1, 40, 2]}}
        for side in (-1, 1)
    ]
    ball = {"shape": {"type": "sphere", "radius": BALL_RADIUS}, "body": {"lock_2d": True}}
    return {"objects": [_FLOOR, *walls, *({"position": [x, y, 0], **ball} for x, y in ball_places())]}


def _rays() -> Table:
    caster = _lua("""function update()
        local world, down, cast = bullet3d.get_world(), vmath.vector3(0, -40, 0), bullet3d.world.cast_ray_closest
        local hits = 0
        for x = 0, 99 do
            for z = 0, 99 do
                if cast(world, vmath.vector3(x * 0.18 - 9, 30, z * 0.18 - 9), down) then hits = hits + 1 end
            end
        end
        assert(hits == 10000)
    end""")
    return {"physics": {"gravity": [0, 0, 0]}, "objects": [*_cubes()["objects"], {"script": caster}]}


def _churn(count: int) -> Table:
    spawner = _lua("""local last = {}
    function update()
        for index = 1, 20 do
            if last[index] then last[index].destroy() end
            last[index] = gameObject.spawn("shot", { 2 * index, 10 + game.getStep() % 2 * 2, 0 })
        end
    end""")
    scene = resting(count)
    return {"prefabs": {"shot": {"shape": _CUBE, "body": {}}}, "objects": [*scene["objects"], {"script": spawner}]}


def _crates() -> Table:
    water = {"position": [0, -5, 0], "water": {"size": [400, 10, 400], "current": [0.5, 0, 0]}}
    return {"objects": [water, *_spread(500, 3, 0, shape=_CUBE, body={}, rotation=[20, 30, 10])]}


def _walkers() -> Table:
    walker = _lua("""function update()
        local heading, fall = game.getTime(), gameObject.getCharacterVelocity().y
        gameObject.setCharacterVelocity(2 * math.cos(heading), fall, 2 * math.sin(heading))
    end""")
    return {"objects": [_FLOOR, *_spread(50, 3, 0.9, character={}, script=walker)]}


def _soft_spheres() -> Table:
    pusher = _lua(
        "function update() gameObject.addForce(400 * math.cos(game.getTime()), 0, 400 * math.sin(game.getTime())) end"
    )
    return {"objects": [_FLOOR, *_spread(20, 3, 0.6, shape={"type": "sphere"}, soft_body={}, script=pusher)]}


WORKLOADS = {
    "cubes": Workload("1,000 tumbling cubes", _cubes),
    "scripted-cubes": Workload("the same, each listening for collisions", _listening_cubes),
    "movers": Workload("5,000 visual-only objects that move themselves", _movers, steps=100),
    "sleepers": Workload("10,000 sleeping cubes", lambda: resting(10_000), settle=150),
    "balls": Workload("2,000 locked balls settling in a box", _balls, engine="pymunk"),
    "rays": Workload("10,000 closest-hit rays from Lua", _rays, steps=10),
    "churn-1k": Workload("20 spawns and destroys a step among 1,000 at rest", lambda: _churn(1000), settle=150),
    "churn-10k": Workload("the same among 10,000", lambda: _churn(10_000), settle=150),
    "crates": Workload("500 floating crates", _crates),
    "characters": Workload("50 walking characters", _walkers),
    "soft-spheres": Workload("20 soft spheres, pushed around", _soft_spheres),
}
