"""One step of all soft bodies. This is the module that brings in numba."""

import sys
from typing import Any

import numpy as np

from jostle.systems.base.arrays import Mask, Slots
from jostle.systems.features.soft_bodies.contacts import note_contacts
from jostle.systems.features.soft_bodies.coupling import Coupling, Proxies
from jostle.systems.features.soft_bodies.kernels.detect import collide_pieces, collide_soft_bodies, collide_supports
from jostle.systems.features.soft_bodies.kernels.jit import is_compiled, preload
from jostle.systems.features.soft_bodies.kernels.nearest import fit_tree
from jostle.systems.features.soft_bodies.kernels.shape_matching import begin_round, begin_step, end_step
from jostle.systems.features.soft_bodies.kernels.solve import advance
from jostle.systems.features.soft_bodies.kernels.water import apply_water
from jostle.systems.features.soft_bodies.neighbours import Candidates, Neighbours, islands, overlapping
from jostle.systems.features.soft_bodies.pool import Pool
from jostle.systems.features.soft_bodies.records import CONTACT, NONE, PAIR, WATER, Table
from jostle.systems.geometry.convex import Box
from jostle.systems.geometry.placed import Placed
from jostle.systems.physics.fluids import FluidVolume
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.system import Physics

_STILL, _DRIFTING = 0.01, 0.001
"""A body counts as still while no vertex, and not its mean, is faster than these, in metres a second."""
_SLEEP_AFTER = 0.5
_MAX_NEAR = 4096
"""Triangles that one point is tested against."""
_MAX_CONTACTS = 1_000_000


class Stepper:
    def __init__(self, physics: Physics) -> None:
        self._physics, self._world, self._state = physics, physics.world, physics.world.state
        self.coupling, self._neighbours = Coupling(physics), Neighbours(physics)
        self._contacts: Table = np.zeros(1024, CONTACT)
        self._found = np.zeros(_MAX_NEAR, np.intp)
        self._waters: Table = np.zeros(0, WATER)
        self._water_boxes = np.zeros((6, 0))
        self._loaded = False
        if sys.stderr and sys.stderr.isatty() and not is_compiled(advance):
            print("Compiling the soft-body solver. This takes some seconds, once.", file=sys.stderr)

    def step(self, pool: Pool, changed: set[int], volumes: list[FluidVolume], dt: float) -> None:
        """`changed` are the slots of the solids that came, went or were rebuilt since the last one."""
        bodies = pool.bodies
        self.coupling.begin_step()
        self._neighbours.look(changed)
        sleepers = (bodies["enabled"] & bodies["asleep"]).nonzero()[0]
        for index in [*self._neighbours.disturbed(pool, sleepers), *self._read_waters(pool, sleepers, volumes)]:
            pool.members[index].wake()
        chosen, candidates = self._gather(pool, dt)
        if len(chosen):
            gravity = self._world.physics.gravity
            for number, which in overlapping(bodies["reach"][chosen].T, self._water_boxes) if volumes else ():
                apply_water(bodies, int(chosen[number]), pool.arrays, self._waters, which, gravity, dt)
            for rounds, group, met in _by_rounds(bodies, chosen, candidates):
                self._solve(pool, group, met, rounds, dt)
            end_step(bodies, chosen, pool.x, pool.previous, pool.vertices, dt)
            self._publish(pool, chosen)
            self._let_sleep(pool, chosen, candidates, dt)

    def _gather(self, pool: Pool, dt: float) -> tuple[Slots, Candidates]:
        """The bodies to step, which include the sleepers that they may run into, and what each may meet."""
        bodies = pool.bodies
        chosen = fresh = (bodies["enabled"] > bodies["asleep"]).nonzero()[0]
        candidates = Candidates([], [])
        while len(fresh):
            for index in fresh[bodies["pinned"][fresh] > 0].tolist():
                pool.members[index].move_pins(dt)
            begin_step(bodies, fresh, pool.x, pool.previous, pool.vertices, self._world.physics.gravity, dt)
            candidates = self._neighbours.candidates(pool, chosen)
            asleep = bodies["asleep"].tolist()
            if not (woken := sorted({other for _, other in candidates.soft if asleep[other]})):
                break
            for index in woken:
                pool.members[index].wake()
            fresh = np.array(woken, np.intp)
            chosen = np.sort(np.concatenate([chosen, fresh]))
        return chosen, candidates

    def _read_waters(self, pool: Pool, sleepers: Slots, volumes: list[FluidVolume]) -> list[int]:
        """Returns the sleepers in water that has changed."""
        if not (volumes or len(self._waters)):
            return []
        waters = np.zeros(len(volumes), WATER)
        for index, (_, water, pose, half) in enumerate(volumes):
            density = -1 if water.density is None else water.density
            drags = (water.linear_drag, water.angular_drag)
            waters[index] = (water.buoyancy, density, *drags, pose[:3], half, water.current, pose[3:])
        if waters.tobytes() == self._waters.tobytes():
            return []
        bounds = np.array([Placed(Box(volume.half), volume.pose).bounds() for volume in volumes]).reshape(-1, 2, 3)
        before, self._water_boxes = self._water_boxes, np.concatenate([bounds[:, 0], -bounds[:, 1]], axis=1).T
        self._waters = waters
        met = overlapping(pool.bodies["reach"][sleepers].T, np.concatenate([before, self._water_boxes], axis=1))
        return [int(sleepers[number]) for number, _ in met]

    def _solve(self, pool: Pool, chosen: Slots, candidates: Candidates, rounds: int, dt: float) -> None:
        # What can be pushed comes first, and what cannot move last.
        met = sorted(candidates.solid, key=lambda entry: (not entry[1].dynamic, entry[1].motion == "static"))
        near = dict.fromkeys(solid for _, solid in met)
        leaning = self._neighbours.supports([solid for solid in near if solid.dynamic or solid.role == "capsule"])
        proxies = self.coupling.proxies(list(near | dict.fromkeys(other for _, other in leaning)), dt)
        pairs, supports = _pairs_of(candidates.soft, met, leaning, proxies)
        solids = (proxies.rigids, proxies.pieces, self.coupling.buffers.arrays)
        bodies, span, between = pool.bodies, dt / rounds, len(candidates.soft)
        if not self._loaded:
            # Otherwise each would stall the step in which a body first meets water, a mesh or another body.
            self._loaded, search = True, (self._found, span, self._contacts)
            preload(collide_soft_bodies, bodies, pool.arrays, pairs, between, search)
            preload(collide_supports, solids, supports, search, 0)
            preload(fit_tree, pool.x, *pool.arrays[3:])
            preload(apply_water, bodies, 0, pool.arrays, self._waters, 0, self._world.physics.gravity, dt)
        for _ in range(rounds):
            begin_round(bodies, chosen, pool.x, pool.vertices, self._world.physics.gravity, span, dt)
            while True:
                search = (self._found, span, out := self._contacts)
                count = collide_soft_bodies(bodies, pool.arrays, pairs, between, search) if between else 0
                count = collide_pieces(bodies, pool.arrays, pairs, between, solids, search, count)
                if len(supports):
                    count = collide_supports(solids, supports, search, count)
                if count <= len(out) or len(out) == _MAX_CONTACTS:
                    break
                self._contacts = np.zeros(min(2 * count, _MAX_CONTACTS), CONTACT)
            advance(bodies, chosen, pool.arrays, pool.tets, proxies.rigids, pairs, out[:count], span)
        self.coupling.write_back(proxies, dt)
        note_contacts(self._physics, pool, chosen, pairs, proxies)

    def _publish(self, pool: Pool, chosen: Slots) -> None:
        state, physics = self._state, self._physics
        rows = pool.bodies if len(chosen) == len(pool.bodies) else pool.bodies[chosen]
        slots = rows["slot"].copy()
        # Triggers sweep along these paths, which the engine's step drew up before soft bodies had moved.
        moved, starts = physics.dynamics.paths
        rigid = np.ones(state.count, bool)
        rigid[slots] = False
        others = rigid[moved]
        moved, starts = np.concatenate([moved[others], slots]), np.concatenate([starts[others], state.pose[slots]])
        order = moved.argsort()
        physics.dynamics.paths = (moved[order], starts[order])
        poses = np.concatenate([rows["centre"], rows["rotation"]], axis=1)
        state.pose[slots] = state.previous[slots] = pool.bodies["pose"][chosen] = poses
        state.velocity[slots] = np.concatenate([rows["velocity"], rows["spin"]], axis=1)
        self._world.hierarchy.simulated(slots)
        middles = (rows["local_lower"] + rows["local_upper"]) / 2
        boxes: Any = zip(chosen.tolist(), middles.tolist(), (rows["local_upper"] - middles).tolist(), strict=True)
        for index, middle, half in boxes:
            member = pool.members[index]
            member.form.forget()
            member.form.centre, member.form.half = tuple(middle), tuple(half)
            physics.broadphase.reshape(physics.solids.of[member.node])

    def _let_sleep(self, pool: Pool, chosen: Slots, candidates: Candidates, dt: float) -> None:
        """Bodies that touch fall asleep together, and only among solids that are at rest."""
        bodies, metre = pool.bodies, 1 / self._world.physics.scale
        still = bodies["fastest"] < _STILL * np.minimum(bodies["size"], metre)
        if not np.count_nonzero(still):
            bodies["sleep_time"] = 0
            return
        still &= np.abs(bodies["velocity"]).max(axis=1) < _DRIFTING * metre
        bodies["sleep_time"] = (bodies["sleep_time"] + dt) * still * bodies["may_sleep"]
        ready: Mask = bodies["sleep_time"] >= _SLEEP_AFTER
        if not ready[chosen].any():
            return
        ready[self._neighbours.disturbed(pool, chosen)] = False
        ready[[index for index, solid in candidates.solid if solid.dynamic and self._state.awake[solid.slot]]] = False
        labels = islands(len(bodies), candidates)
        restless = set(labels[chosen[~ready[chosen]]].tolist())
        for index in chosen.tolist():
            if labels[index] not in restless:
                pool.members[index].sleep()


def _by_rounds(bodies: Table, chosen: Slots, candidates: Candidates) -> list[tuple[int, Slots, Candidates]]:
    """Bodies that can push each other are stepped together, with the most iterations that any of them has."""
    rounds = bodies["iterations"][chosen]
    if len(set(rounds.tolist())) == 1:
        return [(int(rounds[0]), chosen, candidates)]
    labels, most = islands(len(bodies), candidates), np.zeros(len(bodies), np.intp)
    np.maximum.at(most, labels[chosen], rounds)
    of, groups = most[labels], []
    for count in np.unique(of[chosen]).tolist():
        soft = [pair for pair in candidates.soft if of[pair[0]] == count]
        solid = [pair for pair in candidates.solid if of[pair[0]] == count]
        groups.append((count, chosen[of[chosen] == count], Candidates(soft, solid)))
    return groups


def _pairs_of(
    soft: list[tuple[int, int]], met: list[tuple[int, Solid]], leaning: list[tuple[Solid, Solid]], proxies: Proxies
) -> tuple[Table, Slots]:
    """The same candidates, piece by piece."""
    firsts = proxies.first_piece.tolist()
    pieces = {solid: range(firsts[index], firsts[index + 1]) for index, solid in enumerate(proxies.solids)}
    rows = [(first, second, NONE) for first, second in soft]
    rows += [(index, NONE, piece) for index, solid in met for piece in pieces[solid]]
    pairs = np.zeros(len(rows), PAIR)
    if rows:
        pairs["soft"], pairs["other"], pairs["piece"] = zip(*rows, strict=True)
    pairs["gap"] = np.inf
    both_ways = dict.fromkeys(pair for a, b in leaning for pair in ((a, b), (b, a)))
    supports = [(one, two) for a, b in both_ways for one in pieces[a] for two in pieces[b]]
    return pairs, np.array(supports, np.intp).reshape(-1, 2)
