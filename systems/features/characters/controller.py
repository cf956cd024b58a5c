"""One step of one character."""

import math

from jostle.components.spatial import ZERO, Vec
from jostle.systems.base import vectors
from jostle.systems.features.characters import pushing, swimming
from jostle.systems.features.characters.obstacle import Touch
from jostle.systems.features.characters.recovery import recover
from jostle.systems.features.characters.sliding import fly, slide
from jostle.systems.features.characters.walker import Walker, limited
from jostle.systems.features.characters.walking import NEAR, tread, walk, wedged
from jostle.systems.features.water.volumes import WaterVolume
from jostle.systems.physics.motion import Motions
from jostle.systems.physics.surfaces import belt_along

_CEILING = -0.6
"""A normal whose Y is below this ends a jump. A jump slides past anything steeper."""


class Controller:
    """Holds what all characters share in one step."""

    def __init__(self, motions: Motions, volumes: list[WaterVolume], gravity: float, metre: float, dt: float) -> None:
        self._motions, self._volumes, self._gravity, self._metre, self._dt = motions, volumes, gravity, metre, dt

    def read_ground(self, walker: Walker) -> None:
        """Notes how the ground moves, before the surroundings are gathered."""
        walker.ground_velocity, walker.surroundings.shifted = ZERO, None
        if walker.ground is None:
            return
        solid, point, normal, _ = walker.ground
        velocity = ZERO
        if solid.role == "rigid" and solid.motion == "kinematic":
            feet = (walker.position[0], point[1], walker.position[2])
            velocity = vectors.scaled(pushing.carried_by(solid, feet), 1 / self._dt)
        elif solid.motion == "dynamic":
            x, y, z = velocity = solid.velocity_at(point)
            # It has yet to move. Seen where it is, the capsule would be put back in its way and hold it down.
            walker.surroundings.shifted = solid, vectors.scaled((x, max(y, 0.0), z), self._dt)
        if solid.belt != ZERO:
            normal = tread(walker, walker.ground, point[1] + walker.surroundings.radius / 10) or normal
            velocity = vectors.add(velocity, belt_along(solid, normal))
        walker.ground_velocity = limited(walker.in_plane(velocity))

    def step(self, walker: Walker) -> None:
        dt, start = self._dt, walker.position
        walker.bumps, walker.pushed = [], {}
        wet = swimming.immersion(walker, self._volumes) if self._volumes else None
        walker.swimming = wet is not None and wet.share >= swimming.SWIMS_FROM
        gravity = self._gravity * walker.solid.gravity_factor
        if wet:
            gravity *= 1 - wet.share * swimming.buoyancy(walker, wet.water)
        if walker.ground and (walker.ground.solid.motion != "static" or walker.ground_velocity != ZERO):
            self._ride(walker, walker.ground)
        pushing.give_way(walker, dt, self._metre)
        recover(walker)
        walker.just_placed = False
        if walker.ground and (walker.velocity[1] > 0 or gravity > 0):
            # The ride has already covered the ground's share of this step.
            ridden = walker.ground_velocity
            walker.leave_ground()
            self._fly(walker, gravity, wet, ridden)
        elif walker.ground:
            self._walk(walker, walker.ground)
        else:
            self._fly(walker, gravity, wet, ZERO)
        (x, y, z), before = walker.position, walker.actual
        walker.actual = ((x - start[0]) / dt, (y - start[1]) / dt, (z - start[2]) / dt)
        if walker.bumps:
            pushing.push_bodies(walker, before, self._motions, dt, self._metre)
        ground = walker.ground
        if ground and ground.solid.motion == "dynamic":
            pushing.weigh_on(walker, ground, self._motions, gravity, dt)
        else:
            walker.bearing, walker.load = None, 0.0
        walker.resting = (walker.position == start and walker.velocity == ZERO and not wet and ground is not None) and (
            ground.solid.motion != "dynamic" and ground.solid.belt == ZERO
        )

    def _ride(self, walker: Walker, ground: Touch) -> None:
        carrier, carry = ground.solid, vectors.scaled(walker.ground_velocity, self._dt)
        if carrier.motion == "dynamic":
            carry = (carry[0], max(carry[1], 0.0), carry[2])
        # A platform that moves takes its walls along. A belt's stay where they are.
        blocks = None if carrier.belt != ZERO and carry[1] <= 0 else lambda solid: solid is not carrier
        walker.position, touches = slide(walker, walker.position, carry, blocks)
        walker.bumps += touches
        walker.ground = ground._replace(point=vectors.add(ground.point, carry))
        spin = float(carrier.node.world.state.velocity[carrier.slot, 4])
        if spin and carrier.role == "rigid" and not walker.lock_2d:
            turn = vectors.quat_from_turn((0.0, spin * self._dt, 0.0))
            walker.turn_to(vectors.normalised(vectors.multiply(turn, walker.rotation)))

    def _walk(self, walker: Walker, ground: Touch) -> None:
        x, _, z = walker.velocity
        walker.velocity = (x, 0.0, z)
        if walker.lock_2d:
            z = 0.0
        walker.approach = vectors.add((x, 0.0, z), walker.ground_velocity)
        walker.ground = walk(walker, ground, (x * self._dt, 0.0, z * self._dt))
        if walker.ground is None:
            walker.leave_ground()

    def _fly(self, walker: Walker, gravity: float, wet: swimming.Immersion | None, ridden: Vec) -> None:
        dt, start, (x, before, z) = self._dt, walker.position, walker.velocity
        rise = before + gravity * dt
        if wet:
            mean_rise = rise = swimming.drag(walker, wet, rise, dt)
        else:
            # The mean over the step makes a jump as high at any rate.
            mean_rise = (before + rise) / 2
        walker.velocity = limited((x, rise, z))
        walker.approach = limited(walker.in_plane(vectors.add((x, mean_rise, z), walker.drift)))
        travel = vectors.scaled(vectors.sub(walker.approach, ridden), dt)
        walker.position, touches = fly(walker, start, travel)
        walker.bumps += touches
        if travel[1] > 0 or gravity > 0:
            self._meet_ceiling(walker, touches, (walker.position[1] - start[1]) / dt)
            return
        ground = walker.surroundings.support(walker.position, NEAR if touches else 1.5)
        if ground and ground.normal[1] >= walker.flat_enough:
            walker.land(ground)
        elif held := wedged(walker, start, walker.position, touches):
            walker.land(held[1])

    def _meet_ceiling(self, walker: Walker, touches: list[Touch], achieved: float) -> None:
        x, rise, z = walker.velocity
        for solid, _, normal, _ in touches:
            if rise > 0 and (normal[1] < _CEILING or (normal[1] < -1e-3 and achieved < rise / 10)):
                mass = solid.mass.mass if solid.motion == "dynamic" else math.inf
                rise *= walker.mass / (walker.mass + mass)
        walker.velocity = (x, rise, z)
