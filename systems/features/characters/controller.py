"""One step of one character."""

import math

from jostle.components import Character, PhysicsSettings
from jostle.components.spatial import ZERO, Vec
from jostle.systems.base import vectors
from jostle.systems.features.characters import pushing, swimming
from jostle.systems.features.characters.depenetration import depenetrate
from jostle.systems.features.characters.ledge import Ledge
from jostle.systems.features.characters.obstacle import Hit
from jostle.systems.features.characters.sliding import slide
from jostle.systems.features.characters.state import CharacterState, limited
from jostle.systems.features.characters.walking import NEAR, tread, walk, wedged
from jostle.systems.physics.fluids import FluidVolume
from jostle.systems.physics.motion import Motions
from jostle.systems.physics.surfaces import surface_velocity_along

_CEILING = -0.6
"""A normal whose Y is below this ends a jump. A jump slides past anything steeper."""
_USUAL_RADIUS, _USUAL_GRAVITY = Character().radius, -PhysicsSettings().gravity[1]


class Controller:
    """Holds what all characters share in one step."""

    def __init__(self, motions: Motions, volumes: list[FluidVolume], gravity: float, metre: float, dt: float) -> None:
        self._motions, self._volumes, self._gravity, self._metre, self._dt = motions, volumes, gravity, metre, dt

    def read_ground(self, mover: CharacterState) -> None:
        """Notes how the ground moves, before the obstacles are gathered."""
        mover.ground_velocity, mover.nearby.shifted = ZERO, None
        if mover.ground is None:
            return
        solid, point, normal, _ = mover.ground
        velocity = ZERO
        if solid.role == "rigid" and solid.motion == "kinematic":
            feet = (mover.position[0], point[1], mover.position[2])
            velocity = vectors.scaled(pushing.carried_by(solid, feet), 1 / self._dt)
        elif solid.motion == "dynamic":
            x, y, z = velocity = pushing.mean_velocity(solid, point, self._dt)
            # The engine has yet to move it. Against its old pose the capsule would stay in its way and pin it.
            mover.nearby.shifted = solid, vectors.scaled((x, max(y, 0.0), z), self._dt)
        if solid.surface_velocity != ZERO:
            normal = tread(mover, mover.ground, point[1] + mover.nearby.radius / 10) or normal
            velocity = vectors.add(velocity, surface_velocity_along(solid, normal))
        mover.ground_velocity = limited(mover.in_plane(velocity))

    def step(self, mover: CharacterState) -> None:
        dt, start = self._dt, mover.position
        mover.collisions, mover.pushed = [], {}
        wet = swimming.immersion(mover, self._volumes) if self._volumes else None
        mover.swimming = wet is not None and wet.share >= swimming.SWIMS_FROM
        gravity = self._gravity * mover.solid.gravity_factor
        if wet:
            gravity *= 1 - wet.share * swimming.buoyancy(mover, wet.water)
        if mover.growth > 0 and mover.ground:
            mover.position = vectors.add(start, (0.0, mover.growth, 0.0))
        mover.growth = 0.0
        if not mover.nearby.all_still:
            _judge_ledges(mover)
        if mover.ground and (mover.ground.solid.motion != "static" or mover.ground_velocity != ZERO):
            self._ride(mover, mover.ground)
        # A metre is longer or shorter where the character's size and gravity both say so.
        metre = sorted((self._metre, mover.nearby.radius / _USUAL_RADIUS, abs(self._gravity) / _USUAL_GRAVITY))[1]
        if not mover.nearby.all_still:
            pushing.yield_to_bodies(mover, dt, metre)
        depenetrate(mover)
        mover.just_placed = False
        # Seen from above, the wall at the bottom of the screen is no floor to keep to.
        floats = mover.lock_2d and not (self._gravity or mover.velocity[1]) and mover.velocity[0] != 0
        if mover.ground and (mover.velocity[1] > 0 or gravity > 0 or floats):
            # The ride has already covered the ground's share of this step.
            ridden = mover.ground_velocity
            mover.leave_ground()
            self._fall(mover, gravity, wet, ridden)
        elif mover.ground:
            self._walk(mover, mover.ground)
        else:
            self._fall(mover, gravity, wet, ZERO)
        (x, y, z), before = mover.position, mover.actual if mover.collisions else ZERO
        mover.actual = ((x - start[0]) / dt, (y - start[1]) / dt, (z - start[2]) / dt)
        if mover.collisions:
            pushing.push_bodies(mover, before, self._motions, dt, metre)
        ground = mover.ground
        if ground and ground.solid.motion == "dynamic":
            pushing.apply_weight(mover, ground, self._motions, gravity, dt)
        else:
            mover.bearing, mover.load = None, 0.0
        firm = ground is not None and ground.solid.motion != "dynamic" and ground.solid.surface_velocity == ZERO
        mover.resting = firm and mover.position == start and mover.velocity == ZERO and not wet

    def _ride(self, mover: CharacterState, ground: Hit) -> None:
        carrier, carry = ground.solid, vectors.scaled(mover.ground_velocity, self._dt)
        if carrier.motion == "dynamic":
            carry = (carry[0], max(carry[1], 0.0), carry[2])
        # A platform that moves takes its walls along. A belt's stay where they are.
        blocks = None if carrier.surface_velocity != ZERO and carry[1] <= 0 else lambda solid: solid is not carrier
        mover.position, hits = slide(mover, mover.position, carry, blocks)
        mover.collisions += hits
        mover.ground = ground._replace(point=vectors.add(ground.point, carry))
        spin = float(carrier.node.world.state.velocity[carrier.slot, 4])
        if spin and carrier.role == "rigid" and not mover.lock_2d:
            turn = vectors.quat_from_turn((0.0, spin * self._dt, 0.0))
            mover.turn_to(vectors.normalised(vectors.multiply(turn, mover.rotation)))

    def _walk(self, mover: CharacterState, ground: Hit) -> None:
        x, y, z = mover.velocity
        if y:
            mover.velocity = (x, 0.0, z)
        if mover.lock_2d:
            z = 0.0
        mover.approach = vectors.add((x, 0.0, z), mover.ground_velocity)
        mover.ground = walk(mover, ground, (x * self._dt, 0.0, z * self._dt))
        if mover.ground is None:
            mover.leave_ground()

    def _fall(self, mover: CharacterState, gravity: float, wet: swimming.Immersion | None, ridden: Vec) -> None:
        dt, start, (x, before, z) = self._dt, mover.position, mover.velocity
        rise = before + gravity * dt
        if wet:
            mean_rise = rise = swimming.drag(mover, wet, rise, dt)
        else:
            # The mean over the step makes a jump as high at any rate.
            mean_rise = (before + rise) / 2
        mover.velocity = limited((x, rise, z))
        mover.approach = limited(mover.in_plane(vectors.add((x, mean_rise, z), mover.drift)))
        travel = vectors.scaled(vectors.sub(mover.approach, ridden), dt)
        mover.position, hits = slide(mover, start, travel, in_air=True)
        mover.collisions += hits
        if travel[1] > 0 or gravity > 0:
            self._hit_ceiling(mover, hits, (mover.position[1] - start[1]) / dt)
            return
        ground = mover.nearby.support(mover.position, NEAR if hits else 1.5)
        if ground and ground.normal[1] >= mover.min_ground_y:
            mover.land(ground)
        elif held := wedged(mover, start, mover.position, hits):
            mover.land(held[1])

    def _hit_ceiling(self, mover: CharacterState, hits: list[Hit], achieved: float) -> None:
        x, rise, z = mover.velocity
        for solid, _, normal, _ in hits:
            if rise > 0 and (normal[1] < _CEILING or (normal[1] < -1e-3 and achieved < rise / 10)):
                mass = solid.mass_along(normal) if solid.motion == "dynamic" else math.inf
                rise *= mover.mass / (mover.mass + mass)
        mover.velocity = (x, rise, z)


def _judge_ledges(mover: CharacterState) -> None:
    nearby = mover.nearby
    for obstacle in nearby.obstacles:
        if type(obstacle) is Ledge and (solid := obstacle.solid).motion != "static":
            carry = pushing.carried_by(solid, mover.position) if solid.motion == "kinematic" else ZERO
            carry = nearby.shifted[1] if nearby.shifted and nearby.shifted[0] is solid else carry
            obstacle.judge(vectors.add(mover.position, carry))
