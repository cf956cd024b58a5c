"""The scenes that `jostle bench` times."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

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


def _one_ball() -> Table:
    body = {"velocity": [3, 0, 0], "angular_damping": 0}
    return {"objects": [_FLOOR, {"position": [0, 0.5, 0], "shape": {"type": "sphere"}, "body": body}]}


def _box(position: list[float], size: list[float], **keys: Any) -> Table:
    return {"position": position, "shape": {"type": "cube", "size": size}, **keys}


def _pillars() -> list[Table]:
    places = ([12 * (n % 10) - 54, 1.5, 12 * (n // 10) - 54] for n in range(100))
    return [_box([0, -0.5, 0], [200, 1, 200]), *(_box(place, [2, 3, 2]) for place in places)]


def _hunters(count: int, height: float, kind: str, **keys: Any) -> Table:
    """Each heads for the far side, turns at whatever is ahead, and slows down in a crowd."""
    script = _lua(f"""local goal
    function init() goal = -gameObject.getPosition().x end
    function update()
        local here = gameObject.getPosition()
        local way = vmath.normalize(vmath.vector3(goal - here.x, 0, 7.5 - here.z))
        local ahead = gameObject.raycast(way, 10)[1]
        if ahead and ahead.distance < 2 then way = vmath.vector3(-way.z, 0, way.x) end
        local pace = 3 / (1 + 0.1 * #gameObject.sphereQuery(1.5))
        gameObject.set{kind}Velocity(way.x * pace, gameObject.get{kind}Velocity().y, way.z * pace)
    end""")
    places = ([4 * (n % 25) - 48.3, height, 4 * (n // 25) - 39.7] for n in range(count))
    return {"objects": [*_pillars(), *({"position": place, "script": script, **keys} for place in places)]}


def _horde() -> Table:
    return _hunters(
        500, 0.4, "Linear", shape={"type": "sphere", "radius": 0.4}, body={"mass": 1, "lock_rotation": True}
    )


def _chase(chasing: bool) -> Table:
    """100 characters among 200 boxes on a 100 m level. They chase one that runs round it, or each walks in a circle."""
    rng, boxes = random.Random(3), []
    for n in range(200):
        place = [6.6 * (n % 15) - 46.2 + rng.uniform(-1, 1), 1, 7 * (n // 15) - 45.5 + rng.uniform(-1, 1)]
        boxes.append(_box(place, [rng.uniform(1, 3), 2, rng.uniform(0.3, 3)], rotation=[0, rng.uniform(0, 180), 0]))
    lap = _lua("""local corner = 0
    function onArrive()
        corner = corner + 1
        gameObject.set("agent", "destination", { 43 * math.cos(2 * corner), 0, 43 * math.sin(2 * corner) })
    end""")
    runner = {"destination": [43, 0, 0], "speed": 4, "stop_distance": 3}
    hero = {"id": "hero", "position": [3.3, 0.9, 0], "character": {}, "agent": runner, "script": lap}
    circle = _lua("""function update()
        local heading, fall = game.getTime() / 2, gameObject.getCharacterVelocity().y
        gameObject.setCharacterVelocity(3 * math.cos(heading), fall, 3 * math.sin(heading))
    end""")
    keys = {"agent": {"target": "hero"}} if chasing else {"script": circle}
    places = ([6.6 * (n % 10 * 13 // 9) - 42.9, 0.9, 7 * (n // 10 * 11 // 9) - 42] for n in range(100))
    crowd = [{"position": place, "character": {}, **keys} for place in places]
    return {"objects": [_box([0, -0.5, 0], [100, 1, 100]), *boxes, *[hero] * chasing, *crowd]}


def _shooter() -> Table:
    turret = _lua("""local wait = math.random()
    function update(dt)
        local enemies = gameObject.getObjectsByTag("enemy")
        target = target or enemies[math.random(#enemies)]
        gameObject.lookAt(target)
        wait = wait - dt
        if wait > 0 then return end
        local forward = gameObject.getForward()
        gameObject.spawn("bullet", gameObject.getPosition() + forward).setLinearVelocity(forward * 40)
        wait, target = 0.25, nil
    end""")
    bullet = _lua("""function init()
        gameObject.registerForCollisions()
        timer.delay(1.5, false, function() gameObject.destroy() end)
    end
    function onCollisionEnter(other) gameObject.getObject(other.id).send("hit") gameObject.destroy() end""")
    enemy = _lua("""local phase, glow = math.random() * 6, 0
    function update(dt)
        local turn = game.getTime() + phase
        gameObject.setLinearVelocity(3 * math.cos(turn), gameObject.getLinearVelocity().y, 3 * math.sin(turn))
        glow = math.max(glow - 3 * dt, 0)
        gameObject.set("material", "color", { 1, 1 - glow, 1 - glow })
    end
    function onMessage() glow, game.state.hits = 1, (game.state.hits or 0) + 1 end""")
    score = _lua('function update() gameObject.set("text", "value", "Hits: " .. (game.state.hits or 0)) end')
    shot = {"shape": {"type": "sphere", "radius": 0.1}, "body": {"mass": 0.05, "gravity_factor": 0}, "script": bullet}
    upright = {"shape": {"type": "capsule"}, "body": {"mass": 70, "lock_rotation": True}}
    enemies = _spread(100, 5, 1.01, tags=["enemy"], material={}, script=enemy, **upright)
    turrets = _spread(25, 12, 4, shape=_CUBE, collider={"visual_only": True}, script=turret)
    hud = {"text": {"value": ""}, "script": score}
    return {"prefabs": {"bullet": shot}, "objects": [*_pillars(), *enemies, *turrets, hud]}


def _swarm() -> Table:
    drone = _lua("""function update()
        local here, clock = gameObject.getPosition(), game.getTime()
        local pull = vmath.normalize(vmath.vector3(30 * math.cos(clock), 30 * math.sin(clock), 0) - here)
        for _, id in ipairs(gameObject.sphereQuery(0.8)) do
            pull = pull + (here - gameObject.getObject(id).getPosition()) * 0.5
        end
        gameObject.setLinearVelocity(pull * 4)
    end""")
    flat = {"shape": {"type": "sphere", "radius": 0.3}, "body": {"lock_2d": True}, "script": drone}
    drones = [{"position": [2 * (n % 25) - 24.5, 2 * (n // 25) - 19.5, 0], **flat} for n in range(500)]
    pickup = {"shape": {"type": "sphere"}, "collider": {"trigger": True}}
    pickup["script"] = _lua("function init() gameObject.registerForCollisions() end function onTriggerEnter() end")
    pickups = [{"position": [4 * (n % 20) - 38, 6 * (n // 20) - 27, 0], **pickup} for n in range(200)]
    return {"physics": {"gravity": [0, 0, 0]}, "objects": [*drones, *pickups]}


def _decoration() -> Table:
    look: Table = {"shape": _CUBE, "collider": {"visual_only": True}}
    pulse = _lua("""function init()
        tween.to(gameObject, "scale", { 2, 2, 2 }, 1, { loop = "pingpong" })
        tween.to(gameObject, "position.y", 3, 2, { loop = "pingpong", easing = "in_out_sine" })
    end""")
    spin = _lua("function update() gameObject.setEuler(0, 90 * game.getTime(), 10) end")
    arm: Table = {**look, "position": [1, 0, 0], "script": spin}
    lift = _lua("function update() gameObject.setLinearVelocity(0, math.sin(game.getTime()), 0) end")
    return {
        "objects": [
            *_spread(500, 3, 1, script=pulse, **look),
            *_spread(200, 6, 8, script=spin, children=[{**arm, "children": [{**arm, "children": [arm]}]}], **look),
            *_spread(100, 4, 16, shape=_CUBE, body={"motion": "kinematic"}, script=lift),
        ]
    }


WORKLOADS = {
    "horde": Workload("500 bodies that each cast a ray, count neighbours and steer", _horde, steps=60, settle=10),
    "walkers": Workload(
        "200 characters that do the same", lambda: _hunters(200, 0.9, "Character", character={}), steps=60, settle=10
    ),
    "chasers": Workload("100 agents chasing a runner among 200 boxes", lambda: _chase(True), steps=900, settle=30),
    "strollers": Workload("100 characters walking among those boxes", lambda: _chase(False), steps=300, settle=30),
    "shooter": Workload("25 turrets firing at 100 enemies", _shooter, steps=120, settle=90),
    "swarm": Workload("500 flat drones among 200 pickups", _swarm, engine="pymunk", steps=60, settle=10),
    "decoration": Workload("1,000 tweens, 800 turning links and 100 lifts", _decoration, steps=60, settle=10),
    "one-ball": Workload("one rolling ball", _one_ball, steps=2000),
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
