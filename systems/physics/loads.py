"""Finds where heavy bodies hang from light ones or press on them, which an iterative solver is slow to resolve.

An engine that can is asked for more substeps in those islands alone. Any other is told what it gets wrong.
"""

import math
from collections.abc import Callable, Collection
from itertools import islice

import numpy as np

from jostle.systems.base import arrays, vectors
from jostle.systems.base.arrays import NO_SLOTS, Array, Mask, Slots
from jostle.systems.base.memo import memo
from jostle.systems.physics.backend import SolvedContact
from jostle.systems.physics.blows import Blows
from jostle.systems.physics.broadphase import Broadphase, overlapping_pairs, swept
from jostle.systems.physics.capabilities import Need
from jostle.systems.physics.chains import Chain
from jostle.systems.physics.engine_choice import EngineChooser
from jostle.systems.physics.joint_sync import JointSync
from jostle.systems.physics.pinches import Pinches, taking_turns
from jostle.systems.physics.solid import Solid
from jostle.systems.physics.solids import Solids
from jostle.systems.physics.spaces import Spaces
from jostle.systems.world.node import Node

_LOADED, _HEAVILY_LOADED = 0.5, 4.0
"""Strains: a link's flutter in radians a step, squared. Beyond the first a swinging chain stretches by about a tenth
on Bullet, and beyond the second on pymunk, and on Rapier with its usual substeps."""
_SPAN_TENSION = 4
"""A shallow span is pulled this many times as hard as what rests on it weighs."""
_HEAVY, _HEAVY_IF_FORCED = 12, 2
"""The least ratios of masses that need more substeps. One whose velocity is set presses harder than it weighs."""
_VERY_HEAVY = 150
"""Beyond this ratio a light body is crushed before that can be seen, so `auto` does not wait for it."""
_BEARABLE_PUSH = 5
"""In a body's own weights. One that is pushed harder counts as heavier."""
_MOST_REFINEMENT = 32
"""Times the usual substeps."""
_CONTACT_REFINEMENT = 4
_MOST_IN_A_HEAP = 64
"""A larger heap of touching bodies gets no more substeps for its contacts."""
_RECOUNT_STEPS = 30
_CRUSHED = 0.3
"""An overlap of this many inner radii that still deepens is one that the solver cannot hold."""
_OPPOSED, _LONGEST_PINNED = -0.7, 16
_BLOW_STEPS, _BEARABLE_BLOW = 6, 90
"""How long a blow's island is refined, and the hardness up to which pymunk and Bullet stop a stack whole."""
_STILL = 0.02
"""In inner radii a second."""
_CRUSHING, _RAMMING = Need("heavy bodies on light ones"), Need("contacts between very different masses")


class Loads:
    def __init__(self, solids: Solids, broadphase: Broadphase, joints: JointSync, chooser: EngineChooser) -> None:
        self._solids, self._broadphase, self._joints, self._chooser = solids, broadphase, joints, chooser
        self._world, self._state = solids.world, solids.world.state
        self._masses: Array = self._state.column(self, "_masses", reset=False)
        """Zero unless the body is dynamic."""
        self._inners: Array = self._state.column(self, "_inners", reset=False)
        self._is_ram: Mask = self._state.column(self, "_is_ram", dtype=bool, reset=False)
        self._blows = Blows(solids, broadphase)
        self._struck: dict[Solid, tuple[int, int]] = {}
        """Each body that deals a hard blow, until which step its island is refined, and by how much."""
        self._in_file: Collection[int] = ()
        self.busy = False
        self._unsorted, self._thinnest = False, math.inf
        self._bodies = self._rams = self._heavy = self._light = NO_SLOTS
        """The dynamic bodies, the kinematic; those that are heavy beside the lightest, and the reverse."""
        self._driven = self._forced = NO_SLOTS
        """The bodies whose velocity was set for this step, and those that lost much of it in the last."""
        self._chain_of: dict[Solid, Chain] = {}
        self._chains: dict[Chain, None] = {}
        """Those with a link that can flutter."""
        self._pressing = NO_SLOTS
        """Each pair as one number. A pair stays until it parts."""
        self._in_heap: dict[int, bool] = {}
        self._counted_in = 0
        self._unaided = NO_SLOTS, NO_SLOTS
        """The heavy and the light body of each pair that presses in this step, with no more substeps."""
        self._overlaps: dict[tuple[Solid, Solid], list[float]] = {}
        """Of each pair that is sinking in, step by step."""
        self._refinements: dict[Solid, int] = {}
        self._loads: dict[Solid, float] = {}
        self._sent: tuple[Spaces | None, dict[Solid, int], dict[Solid, float]] = (None, {}, {})
        self._pinches = Pinches(solids, broadphase, joints, self._chain_of)
        solids.listeners.append(self._solid_changed)

    def is_due(self, driven: Collection[Node]) -> bool:
        """Whether this step need call the other methods."""
        return bool(self.busy or self._joints.wanted or self._blows.is_due(driven))

    def measure(self, dt: float, driven: Collection[Node]) -> None:
        """Call this before the step's engine is chosen, with the objects whose velocity was set."""
        if self._unsorted:
            self._sort()
        self._driven = (
            np.array([node.slot for node in driven if node.alive], np.intp) if driven and len(self._light) else NO_SLOTS
        )
        self._loads = self._pinches.loads()
        self._refinements = dict.fromkeys(self._loads, _CONTACT_REFINEMENT)
        if self._joints.rejoined:
            self._find_chains()
        if self._struck or self._blows.is_due(driven):
            self._refine_blows(driven, dt)
        heavy, light = self._unaided = self._find_pressing(dt)
        resting: dict[Chain, dict[Solid, None]] = {}
        if len(heavy):
            by_slot = self._solids.by_slot
            for load, link in zip(heavy.tolist(), light.tolist(), strict=True) if self._chain_of else ():
                if (chain := self._chain_of.get(by_slot[link])) and chain is not self._chain_of.get(by_slot[load]):
                    resting.setdefault(chain, {})[by_slot[load]] = None
            self._refine_contacts(heavy, light)
        for chain in self._chains:
            if self._state.awake[chain.weakest.slot] or chain in resting:
                self._refine_chain(chain, sum(load.mass.mass for load in resting.get(chain, ())), dt)
            elif chain.weakest in self._sent[1]:
                self._refinements[chain.weakest] = self._sent[1][chain.weakest]

    def send(self, spaces: Spaces, *, regrouped: bool) -> None:
        """`regrouped` says that some body has gone to another space."""
        if self._blows.in_file or self._in_file:
            self._in_file = self._blows.lately_in_file(_BLOW_STEPS)
            for paths in (space.impacts.paths for space in spaces.all):
                paths.set_in_file({slot for slot in self._in_file if slot in paths.solids})
        if (sent := (spaces, self._refinements, self._loads)) != self._sent or regrouped:
            if spaces is not self._sent[0]:
                self._unaided, self._overlaps = (NO_SLOTS, NO_SLOTS), {}
            self._sent = sent
            spaces.refine(self._refinements, self._loads)

    def review(self, spaces: Spaces, before: Array, dt: float) -> None:
        """Call this after the engine's step, with the velocities that it began with."""
        state, pinches, driven = self._state, self._pinches, self._driven
        if len(driven):
            least = np.min([space.engine.units[driven, 1] for space in spaces.all], axis=0)
            driven = driven[arrays.lengths(before[driven, :3] - state.velocity[driven, :3]) > least]
        self._forced = driven
        if len(self._unaided[0]) or self._overlaps:
            self._look_for_crushing(spaces, *self._unaided)
        pinches.stall_motors(spaces)
        if rams := len(self._rams) and len(self._bodies) and not pinches.warned:
            pinches.warn_of_crushing(spaces, self._rams, self._bodies, self._thinnest, dt)
        self.busy = bool(rams or len(self._light) or self._chains or self._refinements or self._in_file)

    def _solid_changed(self, old: Solid | None, new: Solid | None) -> None:
        if old is not None and old.role == "rigid" and old.motion != "static":
            self._masses[old.slot], self._is_ram[old.slot], self._unsorted, self.busy = 0, False, True, True
            if new is not old:
                self._blows.remove(old)
        if new is not None and new.role == "rigid" and new.motion != "static":
            self._is_ram[new.slot], self._unsorted, self.busy = not new.dynamic, True, True
            if new.dynamic:
                self._masses[new.slot], self._inners[new.slot] = new.mass.mass, new.inner
                if new is not old:
                    self._blows.add(new)

    def _sort(self) -> None:
        self._bodies, self._rams, self._unsorted = self._masses.nonzero()[0], self._is_ram.nonzero()[0], False
        bodies, masses = self._bodies, self._masses[self._bodies]
        self._heavy = bodies[masses > _HEAVY * masses.min(initial=np.inf)]
        self._light = bodies[masses * _HEAVY_IF_FORCED < masses.max(initial=0)]
        self._thinnest = float(self._inners[bodies].min(initial=np.inf))

    def _find_chains(self) -> None:
        starts, self._joints.rejoined = self._joints.rejoined, {}
        olds = {link: old for link in starts if (old := self._chain_of.pop(link, None))}
        for old in olds.values():
            self._chains.pop(old, None)
        found: set[Solid] = set()
        for start in starts:
            if start in self._joints.on and start not in found:
                chain = Chain(start, self._joints.on)
                if start in olds:
                    # The pieces of a chain that has snapped are still as taut as it was.
                    chain.acceleration = olds[start].acceleration
                found.update(chain.links)
                self._chain_of.update(dict.fromkeys(chain.links, chain))
                if chain.flutter:
                    self._chains[chain] = None

    def _refine_chain(self, chain: Chain, load: float, dt: float) -> None:
        first, last = (self._state.velocity[chain.heaviest[end].slot, :3].tolist() for end in (0, -1))
        # It swings about its anchor, or else whirls about its middle.
        speed = math.hypot(*first) if chain.anchors else math.dist(first, last) / 2
        # The limits on strain allow for a swing from level, in which this comes to gravity.
        swing = speed * speed / (4 * chain.length)
        chain.acceleration = max(chain.acceleration, swing, math.hypot(*self._world.physics.gravity))
        strain = chain.acceleration * (chain.mass + _SPAN_TENSION * load) * chain.flutter * dt * dt
        if strain > _LOADED:
            who, factor = f'"{chain.weakest.node.id}"', math.ceil(math.sqrt(strain))
            self._chooser.need(Need("heavily loaded chains" if strain > _HEAVILY_LOADED else "loaded chains"), who)
            if factor > 2 * _MOST_REFINEMENT:
                self._chooser.need(Need("overloaded chains"), who)
            if strain > _HEAVILY_LOADED:
                self._refine(chain.weakest, factor)
        if chain.anchors > 1 and len(chain.links) > 2:
            # A span that had stretched would snap taut when a load brought the substeps, and throw it.
            self._refine(chain.weakest, _CONTACT_REFINEMENT)

    def _refine_blows(self, driven: Collection[Node], dt: float) -> None:
        step = self._world.step
        self._struck = {ram: entry for ram, entry in self._struck.items() if entry[0] > step}
        for ram, wall, heaviest, lightest, hardness in self._blows.find(driven, self._masses, dt):
            crushes = heaviest.mass.mass > _HEAVY * lightest.mass.mass
            if hardness > _BEARABLE_BLOW and crushes:
                self._chooser.report(_CRUSHING.capability, heaviest, lightest)
            elif hardness > _BEARABLE_BLOW:
                self._chooser.report("hard blows through a stack", ram, wall)
            if not self._is_in_heap(ram.slot):
                self._struck[ram] = step + _BLOW_STEPS, _MOST_REFINEMENT if crushes else self._contact_refinement(ram)
        for ram, (_, factor) in self._struck.items():
            self._refine(ram, factor)

    def _contact_refinement(self, solid: Solid) -> int:
        """The contacts of a small body are stiffer, and so need more."""
        return math.ceil(_CONTACT_REFINEMENT / solid.units(self._world.physics.gravity).time ** 2)

    def _refine(self, solid: Solid, factor: int) -> None:
        self._refinements[solid] = min(max(factor, self._refinements.get(solid, 1)), _MOST_REFINEMENT)

    def _find_pressing(self, dt: float) -> tuple[Slots, Slots]:
        """Pairs of a heavy body and a light one that it has moved against, and is still next to."""
        masses, state = self._masses, self._state
        heavy, forced = self._heavy, self._forced
        heavy = np.union1d(heavy, forced) if len(forced) else heavy
        if not len(heavy) or not len(heavy := heavy[state.awake[heavy]]):
            return NO_SLOTS, NO_SLOTS
        keys = self._near_light(heavy, dt)
        heavy, light = keys >> 32, keys & 0xFFFFFFFF
        if len(keys):
            arms = state.pose[light, :3] - state.pose[heavy, :3]
            own = state.velocity[heavy, :3] + np.cross(state.velocity[heavy, 3:], arms)
            relative = own - state.velocity[light, :3]
            moving = np.minimum(arrays.dot(own, own), arrays.dot(relative, relative))
            kept = (moving > (_STILL * self._inners[light]) ** 2) | np.isin(keys, self._pressing)
            weights = masses[heavy]
            if pull := math.hypot(*self._world.physics.gravity):
                weights = np.maximum(weights, arrays.lengths(state.force[heavy, :3]) / (_BEARABLE_PUSH * pull))
            ramming = kept & (weights > _VERY_HEAVY * masses[light]) & (arrays.dot(own, arms) > 0)
            if ramming.any() and not self._chooser.has(_RAMMING):
                ramming &= arrays.dot(own, own) > np.square(state.velocity[light, :3]).sum(axis=1)
                for index in ramming.nonzero()[0].tolist():
                    a, b = self._solids.by_slot[heavy[index]], self._solids.by_slot[light[index]]
                    if self._solids.filters.collide(a, b):
                        self._chooser.need(_RAMMING, f'"{a.node.id}" with "{b.node.id}"')
            heavy, light, keys = heavy[kept], light[kept], keys[kept]
        self._pressing = keys
        return heavy, light

    def _near_light(self, heavy: Slots, dt: float) -> Slots:
        """Each pair as one number. A weight also reaches a light body through ever lighter ones between them."""
        self._broadphase.refresh()
        masses, boxes, forced, fronts, found = self._masses, self._broadphase.boxes, self._forced, heavy, []
        candidates = self._light[masses[self._light] * _HEAVY_IF_FORCED < masses[heavy].max()]
        around = boxes[:, candidates] - self._inners[candidates] / 10
        while len(fronts):
            travel = self._state.velocity[fronts, :3].T * dt
            rows, columns = overlapping_pairs(swept(boxes[:, fronts], travel), around)
            heavy, fronts, light = heavy[rows], fronts[rows], candidates[columns]
            ratios = np.where(np.isin(heavy, forced), _HEAVY_IF_FORCED, _HEAVY) if len(forced) else _HEAVY
            apart = masses[heavy] > masses[light] * ratios
            found.append(heavy[apart] << 32 | light[apart])
            onward = masses[fronts] > _HEAVY_IF_FORCED * masses[light]
            heavy, fronts = heavy[onward], light[onward]
        return np.unique(np.concatenate(found)) if len(found) > 1 else found[0]

    def _refine_contacts(self, heavy: Slots, light: Slots) -> None:
        by_slot, unaided = self._solids.by_slot, np.ones(len(heavy), bool)
        if not self._is_crushing_wrong():
            apart = [load for load in np.unique(heavy).tolist() if not self._is_in_heap(load)]
            for index in np.isin(heavy, apart).nonzero()[0].tolist() if apart else ():
                if self._may_touch(a := by_slot[heavy[index]], b := by_slot[light[index]]):
                    unaided[index], self._loads[b] = False, max(a.mass.mass, self._loads.get(b, 0.0))
                    self._refine(a, self._contact_refinement(b))
        self._unaided = heavy[unaided], light[unaided]

    def _is_crushing_wrong(self) -> bool:
        return self._sent[0] is None or _CRUSHING.capability in self._sent[0].main.engine.gets_wrong

    def _may_touch(self, a: Solid, b: Solid) -> bool:
        return self._sent[0] is not None and self._sent[0].of(b).engine.may_touch(a, b)

    def _is_in_heap(self, slot: int) -> bool:
        if (period := self._world.step // _RECOUNT_STEPS) != self._counted_in:
            self._in_heap, self._counted_in = {}, period
        if slot not in self._in_heap:
            dynamic = self._bodies
            boxes, reached = self._broadphase.boxes[:, dynamic] - self._inners[dynamic] / 10, dynamic == slot
            fresh = reached.copy()
            while fresh.any() and np.count_nonzero(reached) <= _MOST_IN_A_HEAP:
                touching = overlapping_pairs(boxes[:, fresh], boxes)[1]
                fresh[:] = False
                fresh[touching] = ~reached[touching]
                reached |= fresh
            self._in_heap.update(dict.fromkeys(dynamic[reached].tolist(), bool(fresh.any())))
        return self._in_heap[slot]

    def _look_for_crushing(self, spaces: Spaces, heavy: Slots, light: Slots) -> None:
        """Reading contacts is slow, so each heavy body's light ones take turns. One that sinks in is read again."""
        by_slot, before, self._overlaps = self._solids.by_slot, self._overlaps, {}
        need = _CRUSHING if self._is_crushing_wrong() else Need("heavy bodies on light ones in a heap")
        if self._chooser.has(need):
            return
        boxes = self._broadphase.boxes
        rows, others = overlapping_pairs(boxes[:, light] + self._inners[light] * _CRUSHED / 2, boxes)
        # Under so great a weight, a body is squeezed out sideways before it is seen to sink in.
        doomed = (self._masses[heavy] > _VERY_HEAVY * self._masses[light]) & (need == _CRUSHING)
        sunk = np.union1d(rows[others != light[rows]], doomed.nonzero()[0])
        turns, contacts = sunk[taking_turns(heavy[sunk], self._world.step)].tolist(), memo(spaces.solved_contacts)
        for a, b in dict.fromkeys([*before, *((by_slot[heavy[turn]], by_slot[light[turn]]) for turn in turns)]):
            # A chain's strain tells of its links.
            if by_slot.get(a.slot) is not a or by_slot.get(b.slot) is not b or self._chain_of.get(b) in self._chains:
                continue
            overlap = max((-contact.gap / b.inner for contact in contacts(b)), default=0.0)
            pinned = need == _CRUSHING and a.mass.mass > _VERY_HEAVY * b.mass.mass and _is_pinned(contacts, b, a)
            depths = before.get((a, b), [_CRUSHED])
            # A mere landing deepens for one step too.
            if (pinned or (overlap > depths[-1] and len(depths) > 2)) and self._may_touch(a, b):
                self._chooser.need(need, f'"{a.node.id}" on "{b.node.id}"')
            elif overlap > depths[-1]:
                self._overlaps[a, b] = [*depths, overlap]


def _is_pinned(contacts: Callable[[Solid], list[SolvedContact]], light: Solid, heavy: Solid) -> bool:
    """Whether something firm holds a body up against this one, perhaps through a row of other light ones."""
    row, pushes = [heavy, light], {contact.normal for contact in contacts(light) if contact.b is heavy}
    for body in islice(row, 1, _LONGEST_PINNED):
        for _, behind, _, normal, *_ in contacts(body):
            if behind not in row and any(vectors.dot(push, normal) < _OPPOSED for push in pushes):
                if not behind.dynamic or _HEAVY * behind.mass.mass > heavy.mass.mass:
                    return True
                row.append(behind)
    return False
